-- Getting past the opening film and the title, for play scripts and proofs. No profile loads this.

local title = {}

local MAX_PRESSES = 200

---@param game cartwright.Game
---@param wanted fun(scene: table): boolean
local function press_start_until(game, wanted)
  for _ = 1, MAX_PRESSES do
    if wanted(assert(game.observe("scene")).data) then
      return
    end
    assert(game.press("start", 2, 20))
  end
  error("the game does not start")
end

---@param game cartwright.Game
function title.reach(game)
  press_start_until(game, function(scene)
    return scene.screen == "title"
  end)
end

---@param game cartwright.Game
function title.leave(game)
  press_start_until(game, function(scene)
    return scene.mode ~= "unknown"
  end)
end

return title
