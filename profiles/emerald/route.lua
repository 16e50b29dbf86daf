-- From the title screen to the Stone Badge, by observations and composite actions. The play script
-- follows it, and so does the proof, which looks around wherever `pause` is called.

local TOWN, BEDROOM, MAYS_ROOM = "littleroot_town_0_9", "littleroot_town_1_1", "littleroot_town_1_3"
local ROUTE_101, ROUTE_102 = "route_101_0_16", "route_102_0_17"
local ROUTE_103, ROUTE_116 = "route_103_0_18", "route_116_0_31"
local LAB, MART, WOODS = "littleroot_town_1_4", "oldale_town_2_4", "petalburg_woods_24_11"
local CITY, FATHERS_GYM, GYM = "petalburg_city_0_0", "petalburg_city_8_1", "rustboro_city_11_3"
local OLDALE_CENTER = { map = "oldale_town_2_2", x = 7, y = 4 }
local PETALBURG_CENTER = { map = "petalburg_city_8_4", x = 7, y = 4 }
local RUSTBORO_CENTER = { map = "rustboro_city_11_5", x = 7, y = 4 }
local SOUTH_GRASS = { { map = ROUTE_103, x = 11, y = 14 }, { map = ROUTE_103, x = 17, y = 14 } }
local NORTH_GRASS = { { map = ROUTE_116, x = 5, y = 14 }, { map = ROUTE_116, x = 13, y = 14 } }
local YOUNGSTERS, GYM_TRAINERS = { 2, 3, 9, 4 }, { 2, 3, 5, 1 }
local MAYS_BALL, BIRCHS_BAG, MAY, NORMAN = 16, 3, 2, 1

---@param player cartwright.PokemonPlayer
---@param pause fun(name: string, ...: any)
return function(player, pause)
  player.moves = { "WATER GUN", "MUD SHOT", "TACKLE", "MUD-SLAP" }
  player:read_on()
  player:choose("NEW GAME")
  pause("gender")
  player:choose("BOY")
  pause("keyboard")
  player:type("Robin")
  player:choose("YES")
  player:go("inside_of_truck_25_40", 3, 2)
  player:head_for({ map = "inside_of_truck_25_40", x = 4, y = 2 })

  player:go(BEDROOM, 5, 2)
  pause("bedroom")
  player:talk(5, 1)
  player:choose("CONFIRM")
  player:choose("YES")
  player:go(MAYS_ROOM, 4, 4)
  player:talk(MAYS_BALL)
  player:go(TOWN, 11, 3)
  pause("town")
  player:go(ROUTE_101, 8, 14)
  player:talk(BIRCHS_BAG)
  pause("starters")
  player:choose("MUDKIP")
  player.flees = false -- Birch would not have it
  player:choose("YES")
  player.flees = true
  player:choose("NO")
  player:choose("YES")
  pause("starter")

  player:train(7, SOUTH_GRASS, OLDALE_CENTER)
  repeat -- she leaves once she is beaten
    player:heal(OLDALE_CENTER)
    player:go(ROUTE_103, 10, 4)
    player:talk(MAY)
  until player:look("overworld").position.map == ROUTE_103
  player:go(LAB, 6, 5)
  player:go(MART, 3, 5)
  pause("mart")
  player:buy("POTION", 4)
  player:heal(OLDALE_CENTER)
  pause("center", SOUTH_GRASS, OLDALE_CENTER)

  player:challenge(YOUNGSTERS, { map = ROUTE_102, x = 48, y = 10 }, OLDALE_CENTER)
  player:heal(PETALBURG_CENTER)
  player:go(CITY, 15, 10)
  pause("city")
  player:go(FATHERS_GYM, 4, 108)
  pause("father")
  player:talk(NORMAN)
  player:go(WOODS, 16, 36)
  pause("forest", PETALBURG_CENTER)
  player:heal(RUSTBORO_CENTER)
  pause("rustboro", RUSTBORO_CENTER)
  player:train(12, NORTH_GRASS, RUSTBORO_CENTER)
  repeat -- a lost battle leads back to the Pokémon Center
    player:heal(RUSTBORO_CENTER)
    player:challenge(GYM_TRAINERS, { map = GYM, x = 5, y = 18 }, RUSTBORO_CENTER)
  until #player:look("inventory").badges == 1
  pause("badge")
end
