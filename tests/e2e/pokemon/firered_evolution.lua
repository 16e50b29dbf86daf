-- Wins the badge, and trains on until SQUIRTLE has evolved: that scene waits for a sound to play.

local top = arg[0]:match("^(.*/)") .. "../../../"
package.path = top .. "scripts/play/?.lua;" .. package.path
dofile(top .. "scripts/play/firered.lua")

local player = require("lib.pokemon").player("firered", { moves = { "WATER GUN", "BUBBLE", "TACKLE" } })
local grass = { { map = "route_2_3_20", x = 3, y = 4 }, { map = "route_2_3_20", x = 7, y = 4 } }
player:train(16, grass, { map = "pewter_city_6_5", x = 7, y = 4 })
return player:look("party").members[1].species
