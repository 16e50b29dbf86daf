-- Plays Pokémon Red from power-on to the Boulder Badge, by observations and composite actions.
--
--   cartwright run scripts/play/red.lua red.gb -- --seed 3 --picture badge.png
--
-- --seed N         wait N frames longer on the title screen, which changes the luck
-- --picture FILE   where to leave a picture of the end

local game = require("cartwright")
local pokemon = require("lib.pokemon")

local options = require("lib.options")({ seed = 0, picture = "" })
local player = pokemon.player("red", { moves = { "WATER GUN", "BUBBLE", "TACKLE" } })

local LAB = "pallet_town_hall_40"
local VIRIDIAN_CENTER = { map = "viridian_city_center_41", x = 3, y = 3 }
local PEWTER_CENTER = { map = "pewter_city_center_58", x = 3, y = 3 }
local ROUTE_1_GRASS = { { map = "route_1", x = 12, y = 7 }, { map = "route_1", x = 16, y = 7 } }
local ROUTE_2_GRASS = { { map = "route_2", x = 2, y = 4 }, { map = "route_2", x = 6, y = 4 } }

local function begin()
  while player:look("scene").screen ~= "title" do
    pokemon.wait(10)
  end
  pokemon.wait(options.seed)
  repeat
    assert(game.press("start"))
  until player:look("scene").mode == "menu"
  player:choose("NEW GAME")
  player:choose("NEW NAME")
  player:type("Robin")
  player:choose("BLUE")
end

local function get_a_partner()
  player:go("pallet_town", 10, 2)
  player:head_for({ map = "pallet_town", x = 10, y = 1 }) -- Oak leads the way from here
  player:go(LAB, 7, 4)
  player:talk(7, 3)
  player:choose("YES")
  player:choose("NO") -- no nickname
end

local function deliver_the_parcel()
  player:go("viridian_city_mart_42", 2, 5)
  player:go(LAB, 5, 3)
  player:talk(5, 2)
end

begin()
get_a_partner()
deliver_the_parcel()
player:train(8, ROUTE_1_GRASS, VIRIDIAN_CENTER)
player:heal(VIRIDIAN_CENTER)
player:heal(PEWTER_CENTER)
player:go("pewter_city_mart_56", 2, 5)
player:buy("POTION", math.min(3, player:look("inventory").money // 300))
local level = 11
repeat -- a lost battle leads back to the Center
  player:train(level, ROUTE_2_GRASS, PEWTER_CENTER)
  player:heal(PEWTER_CENTER)
  player:go("pewter_city_gym_54", 4, 2)
  player:talk(4, 1)
  level = level + 1
until #player:look("inventory").badges > 0

return pokemon.finish(options.picture)
