-- Follows the route to the Stone Badge, and checks what it meets on the way.

local Prover = require("lib.gen3.proof")
local like = require("lib.proof").like
local route = require("route")

local labels, any = Prover.labels, like.any
local TOWN, WOODS = "littleroot_town_0_9", "petalburg_woods_24_11"
local SAFARI_ZONE = 26 -- its group of maps
local TWIN, met_twins = 23, false

---@type table<string, fun(prover: gen3.Prover, ...: any)>
local at = { gender = Prover.gender, keyboard = Prover.keyboard }

function at.bedroom(prover)
  prover:bedroom(labels("BAG", "Robin", "SAVE", "OPTION", "EXIT"))
  local stairs = { x = 7, y = 1, to = { map = "littleroot_town_1_0", x = 8, y = 2 } }
  prover:shows("the bedroom", { overworld = { width = 9, height = 8, exits = { stairs }, connections = {} } })
  prover:meets("its screen and its clock", { [1000] = { read_facing = "up" }, [1002] = { x = 5, y = 1 } })
end

function at.town(prover)
  prover:door(TOWN, 14, 8)
  prover:sign(15, 13, "LITTLEROOT TOWN\n“A town that can't be shaded any hue.”")
  local lab = { x = 7, y = 16, to = { map = "littleroot_town_1_4", x = 6, y = 12 } }
  prover:town({ position = { map = TOWN }, map_name = "LITTLEROOT TOWN", exits = { any, any, lab } }, 4)
  prover:terrain("its trees and houses", { [0] = "##########..########", [8] = "..###D#S....S#D###.." })
  prover:meets("its people", { [2] = { wanders = true }, [4] = false, [1003] = { x = 12, y = 8 }, [1004] = false })
end

function at.starters(prover)
  prover:shows("three balls", { menu = { entries = labels("TREECKO", "TORCHIC", "MUDKIP"), cursor = 2 } })
end

function at.starter(prover)
  prover:starter("MUDKIP", { "TACKLE", "GROWL" }, { 35, 40 })
  prover:meets("the laboratory", { [2] = { x = 6, y = 4, wanders = false }, [4] = false })
end

function at.mart(prover)
  local shelf = labels("POKé BALL", "POTION", "ANTIDOTE", "PARLYZ HEAL", "AWAKENING", "CANCEL")
  prover:shop(shelf, "QUIT")
end

function at.center(prover, grass, center)
  local player = prover.player
  prover:meets("the nurse", { { role = "nurse", x = 7, y = 2, unseen = false } })
  player:go("oldale_town_2_3", 10, 4)
  player:talk(3)
  prover:shows("the Cable Club", { menu = { kind = "choice", entries = labels("TRADE CENTER", "COLOSSEUM", "EXIT") } })
  player:choose("EXIT")
  prover:bag("POTION", "items", labels("USE", "GIVE", "TOSS", "CANCEL"))
  prover:bag("POKé BALL", "balls", labels("GIVE", "TOSS", "CANCEL"))
  player:go("oldale_town_0_10", 6, 18)
  prover:wild_battle(grass, "GROWL")
  local far_tree, far_item = { kind = "tree", x = 67, y = 7, unseen = true }, { kind = "item", wanders = false }
  prover:meets("far from the screen", { [2] = false, [13] = far_item, [14] = far_tree, [6] = { wanders = true } })
  prover:things()
  prover:terrain("grass, ledges and water", { [5] = "##,,,,vvvvvvv#,,,,########~~######~~~###" })
  player:heal(center)
  prover:party_menu(labels("POKéDEX", "POKéMON", "BAG", "Robin", "SAVE", "OPTION", "EXIT"))
  prover:switch(grass)
  prover:watch_for_level_up()
  prover:watch_for_new_move({ "TACKLE", "GROWL", "MUD-SLAP", "WATER GUN", "CANCEL" })
  prover:watch_for_trainer()
end

function at.city(prover)
  local connections = {
    { direction = "left", map = "route_104_0_19", offset = 50 },
    { direction = "right", map = "route_102_0_17", offset = -10 },
  }
  local mark = prover:shows("Petalburg City", { overworld = { connections = connections } })
  prover.proof.check("a part of the Safari Zone borders on the next", function()
    local link = mark.fields.maps[SAFARI_ZONE][0].connections.links[0]
    return link.group == SAFARI_ZONE and link.number == 1
  end)
end

function at.father(prover)
  local game = prover.game
  prover:shows("the player's own party", { party = { members = { { species = "MUDKIP" }, any } } })
  assert(game.talk_to(1))
  repeat
    local result = assert(game.advance_dialog({ max_frames = 100 }))
  until table.concat(result.transcript):find("POKéMON hide in tall grass")
  prover:shows("Wally's turn", { party = false })
  prover.player:read_on()
  prover:shows("the party is back", { party = { members = { { species = "MUDKIP" }, any } } })
end

---@param prover gen3.Prover
local function twins(prover)
  local battle = { double = true, own = { slot = 1 }, partner = { slot = 2 }, foe = { species = "SEEDOT", level = 6 } }
  battle.second_foe = { species = "LOTAD", level = 6 }
  prover:shows("a double battle", { battle = battle })
  prover:select("FIGHT")
  prover:select("TACKLE")
  local entries = { any, { label = "LOTAD" }, any }
  prover:shows("whom to hit", { menu = { kind = "target", entries = entries, selected = "SEEDOT" } })
  prover:select("LOTAD")
  prover:shows("the partner's turn", { battle = { own = { slot = 2 } }, menu = { kind = "battle" } })
end

function at.forest(prover, center)
  local player = prover.player
  prover:poison({ { map = WOODS, x = 21, y = 34 }, { map = WOODS, x = 27, y = 34 } }, "WURMPLE", "GROWL", center)
  local take_turn = player.take_turn
  function player.take_turn(_, to_win)
    if player:look("battle").double then
      player.take_turn, met_twins = take_turn, true
      twins(prover)
    end
    take_turn(player, to_win)
  end
end

function at.rustboro(prover, center)
  if not met_twins then
    prover.player:challenge({ TWIN }, { map = "route_104_0_19", x = 27, y = 16 }, center)
  end
end

function at.badge(prover)
  prover:shows("the badge", { inventory = { badges = { "STONE BADGE" } } })
  prover:save_and_continue(labels("CONTINUE", "NEW GAME", "OPTION"))
  assert(prover.game.advance(200))
  local inventory = { badges = { "STONE BADGE" } }
  prover:shows("the game goes on", { inventory = inventory, player = { map = "rustboro_city_11_3" } })
end

return Prover.following(route, at)
