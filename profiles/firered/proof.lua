-- Follows the route to the Boulder Badge, and checks what it meets on the way.

local Prover = require("lib.gen3.proof")
local like = require("lib.proof").like
local route = require("route")

local labels, any = Prover.labels, like.any
local TOWN, FOREST = "pallet_town_3_0", "viridian_forest_1_0"

---@type table<string, fun(prover: gen3.Prover, ...: any)>
local at = { gender = Prover.gender, keyboard = Prover.keyboard }

function at.rival(prover)
  prover:shows("names for the rival", { menu = { entries = labels("NEW NAME", "GREEN", "GARY", "KAZ", "TORU") } })
end

function at.bedroom(prover)
  prover:bedroom(labels("BAG", "Robin", "SAVE", "OPTION", "EXIT"))
  local stairs = { x = 10, y = 2, direction = "left", to = { map = "pallet_town_4_0", x = 10, y = 2 } }
  prover:shows("the bedroom", { overworld = { width = 12, height = 9, exits = { stairs }, connections = {} } })
  prover:press("l", 60)
  prover:shows("the help", { scene = { mode = "unknown" }, overworld = false })
  while prover.player:look("scene").mode == "unknown" do
    prover:press("a", 20) -- past its greeting
    prover:press("l", 60)
  end
end

function at.town(prover)
  prover:door(TOWN, 15, 7)
  prover:sign(9, 11, "PALLET TOWN\nShades of your journey await!")
  local lab = { x = 16, y = 13, to = { map = "pallet_town_4_3", x = 6, y = 12 } }
  prover:town({ position = { map = TOWN }, map_name = "PALLET TOWN", exits = { any, any, lab } }, 5)
  prover:terrain("its trees, houses and water", {
    [0] = "############..##########",
    [7] = "##..S#D###...S#D###...##",
    [18] = "##.....~~~~...........##",
  })
  prover:meets("its people", { [2] = { wanders = true }, [3] = false, [1003] = { x = 9, y = 11 }, [1005] = false })
end

function at.starter(prover)
  prover:starter("SQUIRTLE", { "TACKLE", "TAIL WHIP" }, { 35, 30 })
  local oak = { x = 6, y = 3, wanders = false }
  local mark = prover:meets("the laboratory", { [0] = false, [4] = oak, [6] = false, [7] = { kind = "item" } })
  prover.proof.check("the things on its tables stand as they were put there", function()
    for _, object in ipairs(mark.fields.objects:list()) do
      if object.flags & 1 == 1 and (object.id == 7 or object.id == 9 or object.id == 10) then
        like(object.movement, mark.fields.progress.people[object.id - 1].movement)
      end
    end
    return true
  end)
end

function at.parcel(prover)
  prover.player:read_on()
  prover:bag("OAK'S PARCEL", "key_items", labels("USE", "REGISTER", "CANCEL"))
end

function at.mart(prover)
  local shelf = labels("POKé BALL", "POTION", "ANTIDOTE", "PARLYZ HEAL", "CANCEL")
  prover:shop(shelf, "SEE YA!")
end

---Gives the first member a potion, and lets the scene play that shows it.
---@param prover gen3.Prover
local function potion(prover)
  prover:press("start")
  for _, entry in ipairs({ "BAG", "POTION", "USE" }) do
    prover:select(entry)
  end
  local choosing = prover.proof.mark()
  prover:press("a", 0)
  prover:wait_until(function()
    return prover.game.observe("dialog")
  end)
  prover:shows("an item's own scene", { dialog = { text = "POTION was used on\nSQUIRTLE." } })
  prover.proof.check("it has no memory while the member is chosen", function()
    local has_text = pcall(function()
      return choosing.fields.item_scene.text
    end)
    return choosing.fields.item_scene.address == 0 and not has_text
  end)
  prover.player:read_on()
  prover:close_menus(2)
end

function at.center(prover, grass, center)
  local player = prover.player
  prover:meets("the nurse", { { role = "nurse", x = 7, y = 2, unseen = false } })
  player:talk(1)
  prover:shows("her question", { menu = { kind = "choice", entries = labels("YES", "NO") } })
  player:choose("NO")
  prover:bag("POTION", "items", labels("USE", "GIVE", "TOSS", "CANCEL"))
  player:go("viridian_city_3_1", 26, 28)
  local connections = {
    { direction = "up", map = "route_2_3_20", offset = -12 },
    { direction = "down", map = "route_1_3_19", offset = -12 },
    { direction = "left", map = "route_22_3_41", offset = -10 },
  }
  prover:shows("Viridian City", { overworld = { connections = connections } })
  local far_tree, far_item = { kind = "tree", x = 18, y = 5, unseen = true }, { kind = "item", wanders = false }
  local walker = { wanders = true }
  prover:meets("far from the screen", { [7] = walker, [8] = far_tree, [9] = far_item })
  prover:things()
  prover:wild_battle(grass, "TAIL WHIP")
  potion(prover)
  player:heal(center)
  prover:party_menu(labels("POKéDEX", "POKéMON", "BAG", "Robin", "SAVE", "OPTION", "EXIT"))
  prover:switch(grass)
  prover:watch_for_level_up()
  prover:watch_for_new_move({ "TACKLE", "TAIL WHIP", "BUBBLE", "WITHDRAW", "CANCEL" })
  prover:watch_for_trainer()
end

function at.forest(prover, center)
  prover:meets("a sign, and no hidden item", { [1000] = { x = 39, y = 59 }, [1006] = false })
  prover:poison({ { map = FOREST, x = 17, y = 58 }, { map = FOREST, x = 25, y = 58 } }, "WEEDLE", "TAIL WHIP", center)
end

function at.badge(prover)
  prover:shows("the badge", { inventory = { badges = { "BOULDER BADGE" } } })
  prover:save_and_continue(labels("CONTINUE", "NEW GAME"))
  for _ = 1, 2 do
    assert(prover.game.advance(400))
    prover:wait_until(function()
      return not prover.game.fields.lagging
    end)
    local mark = prover:shows("the journal plays", { scene = { mode = "cutscene" }, inventory = false, player = false })
    prover.proof.check("it says so", function()
      return mark.fields.journal == 2
    end)
  end
  prover.player:read_on()
  local inventory = { badges = { "BOULDER BADGE" } }
  prover:shows("the game goes on", { inventory = inventory, player = { map = "pewter_city_6_2" } })
end

return Prover.following(route, at)
