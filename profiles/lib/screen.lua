-- What screen profiles share.

local screen = {}

---@class cartwright.SceneRule: cartwright.Scene
---@field shows string[] templates that must all be there
---@field lacks? string[] templates that must not

---@param m cartwright.View
---@param names string[]
---@param wanted boolean
---@return boolean
local function all_are(m, names, wanted)
  for _, name in ipairs(names) do
    local seen = m[name]
    if (seen == true or seen and #seen > 0) ~= wanted then
      return false
    end
  end
  return true
end

---Makes `observe.scene`. Its answer is the one rule that holds, or else an unknown scene.
---@param rules cartwright.SceneRule[]
---@return cartwright.Hook
function screen.scenes(rules)
  return function(m)
    local scene, holding = { mode = "unknown" }, 0
    for _, rule in ipairs(rules) do
      if all_are(m, rule.shows, true) and all_are(m, rule.lacks or {}, false) then
        holding = holding + 1
        for key, value in next, rule do
          scene[key] = value
        end
      end
    end
    scene.shows, scene.lacks = nil, nil
    return holding > 1 and { mode = "unknown", ambiguous = true } or scene
  end
end

return screen
