-- What proofs share.

---Whether `value` holds all that `wanted` does. A list must also be as long as the wanted one.
---`like.any` stands for any value. On a difference it raises, and says where.
---@class cartwright.Like
---@field any table
---@overload fun(value: any, wanted: any): boolean
local like = { any = {} }

---@param value any
---@param wanted any
---@param path string
local function compare(value, wanted, path)
  if wanted == like.any then
    return
  elseif type(wanted) ~= "table" or type(value) ~= "table" then
    if value ~= wanted then
      error(("%s is %s, not %s"):format(path, tostring(value), tostring(wanted)), 0)
    end
    return
  end
  compare(#value, #wanted, "the length of " .. path)
  for key, part in pairs(wanted) do
    compare(value[key], part, path .. "." .. key)
  end
end

setmetatable(like --[[@as table]], {
  __call = function(_, value, wanted)
    compare(value, wanted, "data")
    return true
  end,
})

return { like = like }
