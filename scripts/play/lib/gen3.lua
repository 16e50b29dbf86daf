-- What the FireRed and Emerald scripts share.

local game = require("cartwright")
local pokemon = require("lib.pokemon")

local profiles = debug.getinfo(1, "S").source:match("^@(.*/)") .. "../../../profiles/"

---@param profile string
---@return table result
return function(profile)
  local options = require("lib.options")({ seed = 0, picture = "" })
  local title = dofile(profiles .. "lib/gen3/title.lua")
  local player = pokemon.player(profile, {})
  title.reach(game)
  pokemon.wait(options.seed)
  title.leave(game)
  dofile(profiles .. profile .. "/route.lua")(player, function() end)
  return pokemon.finish(options.picture)
end
