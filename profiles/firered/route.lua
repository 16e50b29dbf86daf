-- From the title screen to the Boulder Badge, by observations and composite actions. The play script
-- follows it, and so does the proof, which looks around wherever `pause` is called.

local BEDROOM, TOWN, LAB = "pallet_town_4_1", "pallet_town_3_0", "pallet_town_4_3"
local VIRIDIAN_MART, ROUTE_2 = "viridian_city_5_3", "route_2_3_20"
local FOREST, GYM = "viridian_forest_1_0", "pewter_city_6_2"
local VIRIDIAN_CENTER = { map = "viridian_city_5_4", x = 7, y = 4 }
local PEWTER_CENTER = { map = "pewter_city_6_5", x = 7, y = 4 }
local SOUTH_GRASS = { { map = ROUTE_2, x = 9, y = 58 }, { map = ROUTE_2, x = 12, y = 58 } }
local NORTH_GRASS = { { map = ROUTE_2, x = 3, y = 4 }, { map = ROUTE_2, x = 7, y = 4 } }
local BUG_CATCHERS = { 3, 4, 9, 10 }
local OAK, SQUIRTLE, CAMPER, BROCK = 4, 6, 2, 1

---@param player cartwright.PokemonPlayer
---@param pause fun(name: string, ...: any)
return function(player, pause)
  player.moves = { "WATER GUN", "BUBBLE", "BITE", "TACKLE" }
  player:read_on()
  pause("gender")
  player:choose("GIRL")
  pause("keyboard")
  player:type("Robin")
  player:choose("YES")
  pause("rival")
  player:choose("GARY")
  player:choose("YES")
  player:go(BEDROOM, 6, 6)
  pause("bedroom")

  player:go(TOWN, 12, 2)
  pause("town")
  repeat -- Oak stops whoever makes for the grass
    player:head_for({ map = TOWN, x = 12, y = 0 })
  until player:look("overworld").position.map == LAB
  player:talk(SQUIRTLE)
  player:choose("YES")
  player:choose("NO")
  pause("starter")

  player:go(VIRIDIAN_MART, 4, 5)
  pause("parcel")
  player:go(LAB, 6, 4)
  player:talk(OAK)
  player:go(VIRIDIAN_MART, 4, 5)
  pause("mart")
  player:buy("POTION", 4)
  player:heal(VIRIDIAN_CENTER)
  pause("center", SOUTH_GRASS, VIRIDIAN_CENTER)

  player:train(8, SOUTH_GRASS, VIRIDIAN_CENTER)
  player:heal(VIRIDIAN_CENTER)
  player:go(FOREST, 29, 60)
  pause("forest", VIRIDIAN_CENTER)
  player:challenge(BUG_CATCHERS, { map = FOREST, x = 29, y = 60 }, VIRIDIAN_CENTER)
  player:heal(PEWTER_CENTER)
  player:train(12, NORTH_GRASS, PEWTER_CENTER)
  repeat -- a lost battle leads back to the Pokémon Center
    player:heal(PEWTER_CENTER)
    player:challenge({ CAMPER, BROCK }, { map = GYM, x = 6, y = 13 }, PEWTER_CENTER)
  until #player:look("inventory").badges == 1
  pause("badge")
end
