-- A play script's own options, which follow `--`:
--
--   local options = require("lib.options")({ seed = 0, picture = "" })

---A default that is a number makes its option a whole number from 0.
---@generic T: table
---@param defaults T
---@return T
return function(defaults)
  local options, names = {}, {}
  for name, value in pairs(defaults) do
    options[name], names[#names + 1] = value, "--" .. name
  end
  table.sort(names)
  for i = 1, #arg, 2 do
    local name, value = arg[i]:match("^%-%-(.+)"), arg[i + 1]
    if defaults[name] == nil then
      error(("There is no option %s. The options are: %s."):format(arg[i], table.concat(names, ", ")), 0)
    elseif not value then
      error(arg[i] .. " needs a value.", 0)
    elseif type(defaults[name]) == "number" then
      options[name] = value:find("^%d+$") and math.tointeger(tonumber(value))
        or error(("%s needs a whole number from 0, not %s."):format(arg[i], value), 0)
    else
      options[name] = value
    end
  end
  return options
end
