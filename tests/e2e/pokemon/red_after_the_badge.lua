-- Goes on from the Boulder Badge through what the play script never meets.

local game = require("cartwright")
local top = arg[0]:match("^(.*/)") .. "../../../"
local like = dofile(top .. "profiles/lib/proof.lua").like
local player = dofile(top .. "profiles/lib/pokemon_player.lua").new(game, { moves = { "BUBBLE", "TACKLE", "GUST" } })

local CENTER = { map = "pewter_city_center_58", x = 3, y = 3 }
local GRASS = { { map = "route_2", x = 2, y = 4 }, { map = "route_2", x = 6, y = 4 } }

local function refused(wanted, result, refusal)
  assert(not result, "it was not refused")
  like(refusal, wanted)
end

local function meet_one()
  for i = 1, 1000 do
    local tile = GRASS[i % 2 + 1]
    if assert(game.walk_to(tile.x, tile.y, tile.map)).outcome == "battle_started" then
      return assert(game.advance_dialog())
    end
  end
end

-- The tree on Route 2 only shortens the way to the sea.
refused({ code = "unsupported_mechanic", mechanic = "surf" }, game.walk_to(11, 12, "cinnabar_island"))
refused({ code = "unsupported_mechanic", mechanic = "cut" }, game.walk_to(6, 23, "viridian_city"))

player:heal(CENTER)
player:go("pewter_city_mart_56", 2, 5)
local money = player:look("inventory").money
like(game.buy("potion", 99), { outcome = "invalid_argument", scene = { mode = "overworld" } })
player:talk(1)
player:choose("BUY")
refused({ code = "invalid_argument", cost = 99 * 300 }, game.buy("potion", 99))
refused({ code = "invalid_argument" }, game.buy("master ball"))
like(game.buy("poke ball", 10), { outcome = "bought", bought = 10 })
like(player:look("inventory").money, money - 2000)
like(game.use_item("poke ball"), { outcome = "declined", completed = false, scene = { mode = "overworld" } })

meet_one()
while player:look("scene").mode == "battle" and player:look("menu").kind == "battle" do
  assert(game.use_item("poke ball"))
end
refused({ code = "state_in_transition" }, game.observe("party"))
assert(game.select_menu_entry("YES"))
like(player:look("keyboard").max_length, 10)
player:type("Second")
like(player:look("party").members[2].nickname, "Second")

-- The second member only ever lowers its foe's stats, until it faints.
repeat
  meet_one()
  refused({ code = "invalid_argument" }, game.switch_member(1))
  refused({ code = "invalid_argument" }, game.use_move("SURF"))
  local result = assert(game.switch_member("second"))
  while result.menu and result.menu.kind == "battle" do
    local own = player:look("battle").own
    result = game.use_move(#own.moves) or assert(game.use_move(1))
  end
until result.menu
like(player:look("battle").own, { nickname = "Second", hp = 0 })
assert(game.select_menu_entry("YES"))
refused({ code = "invalid_argument" }, game.switch_member(2))
like(game.switch_member("squirtle"), { outcome = "choice_open", menu = { kind = "battle" } })
player:read_on()

player:train(16, GRASS, CENTER)
like(game.use_item("TM34"), { outcome = "choice_open", menu = { kind = "yes_no" } })
player:choose("YES")
player:choose(1)
player:choose("YES")
like(player:look("menu").kind, "forget_move")
player:choose("TAIL WHIP")
local lead = player:look("party").members[1]
like(lead.moves, { "TACKLE", "BIDE", "BUBBLE", "WATER GUN" })
return lead.species
