-- Plays Pokémon Red to the Boulder Badge. Luck differs between cores, so a check expects what the
-- story fixes, what an action has just caused, or what the screen shows at its mark.

local Player = require("lib.pokemon_player")
local atlas = require("atlas")
local like = require("lib.proof").like
local text = require("text")
local world = require("world")

local LAB = "pallet_town_hall_40"
local VIRIDIAN_CENTER = { map = "viridian_city_center_41", x = 3, y = 3 }
local PEWTER_CENTER = { map = "pewter_city_center_58", x = 3, y = 3 }
local ROUTE_1_GRASS = { { map = "route_1", x = 12, y = 7 }, { map = "route_1", x = 16, y = 7 } }
local ROUTE_2_GRASS = { { map = "route_2", x = 2, y = 4 }, { map = "route_2", x = 6, y = 4 } }

local game, proof, player

---Checks an observation as it is now.
---@param label string
---@param kind string
---@param wanted table
local function shows(label, kind, wanted)
  local mark = proof.mark()
  proof.check(label, function()
    return like(assert(mark.observe(kind)), wanted)
  end)
end

---Checks the fields and the screen as they are now.
---@param label string
---@param check fun(m: cartwright.View, mark: table): boolean
local function holds(label, check)
  local mark = proof.mark()
  proof.check(label, function()
    return check(mark.fields, mark)
  end)
end

---Checks top-level fields as they are now.
---@param label string
---@param wanted table<string, integer>
local function reads(label, wanted)
  holds(label, function(m)
    for name, value in pairs(wanted) do
      like({ [name] = m[name] }, { [name] = value })
    end
    return true
  end)
end

---Holds a button, or none, a frame at a time until a condition holds.
---@param button? string
---@param condition fun(m: cartwright.View): any
local function until_frame(button, condition)
  for _ = 1, 3000 do
    if condition(game.fields) then
      return
    end
    assert(button and game.press(button, 1, 0) or game.advance(1))
  end
  error("it never happened")
end

---The first number in a row of the screen, from a column on.
---@param m cartwright.View
---@param x integer
---@param y integer
---@return integer?
local function number_at(m, x, y)
  return tonumber(text.decode(m.screen:bytes(y * text.WIDTH + x, text.WIDTH - x)):match("%d+"))
end

---Compares both sides of a battle with their panels on the screen.
---@param label string
local function panels_agree(label)
  holds(label, function(m, mark)
    local bar = 0
    for x = 4, 9 do
      bar = bar + m.screen[2 * text.WIDTH + x] - 0x63 -- a tile for each length from 0 to 8 pixels
    end
    local own = { hp = number_at(m, 10, 10), max_hp = number_at(m, 15, 10), nickname = text.label(m, 10, 7) }
    local foe = { species = text.label(m, 1, 0, 10), level = number_at(m, 4, 1), hp_percent = bar * 100 // 48 }
    like({ m.fighter.hp, m.fighter.max_hp }, { own.hp, own.max_hp })
    return like(assert(mark.observe("battle")), { own = own, foe = foe })
  end)
end

local function prove_the_beginning()
  until_frame(nil, function()
    return game.observe("scene").data.screen == "title"
  end)
  shows("the title", "scene", { mode = "unknown", screen = "title" })
  repeat
    game.press("start")
  until player:look("scene").mode == "menu"
  shows("the first menu", "menu", { kind = "title", entries = { { label = "NEW GAME" }, { label = "OPTION" } } })
  holds("equal tiles are equal pixels", function(m, mark)
    local first_n, second_n, letter_e = mark.area(16, 16, 8, 8), mark.area(56, 32, 8, 8), mark.area(24, 16, 8, 8)
    return first_n == second_n and first_n ~= letter_e and like(m.screen:list(42, 2), { 0x8D, 0x84 })
  end)
  assert(game.select_menu_entry("NEW GAME"))
  shows("the first page", "dialog", { text = "Hello there!\nWelcome to the", waiting = true })
  reads("a page waits", { last_routine = 0x2D, buttons_seen = 0, buttons_taken = 0, window_top = 0 })
  game.press("a", 2, 6)
  reads("the press has been taken", { buttons_seen = 1, buttons_taken = 1 })
  game.advance(10)
  reads("and the next line is being printed", { buttons_seen = 0, buttons_taken = 1 })
  player:read_on()
  player:choose("NEW NAME")
  shows("an empty keyboard", "keyboard", { text = "", max_length = 7, page = 1, row = 1, column = 1 })
  reads("the keyboard prints at once", { control_flags = 0x40 })
  assert(game.enter_text("Ann", false))
  local rows = { like.any, { "j", "k", "l", "m", "n", "o", "p", "q", "r" }, like.any, like.any, like.any }
  shows("a typed name", "keyboard", { text = "Ann", page = 2, row = 2, column = 5, pages = { like.any, rows } })
  player:type("Ann")
  player:choose("BLUE")
end

local function prove_walking()
  shows("the bedroom", "overworld", {
    position = { map = "pallet_town_house_38", x = 3, y = 6 },
    map_name = "PALLET TOWN",
    exits = { { x = 7, y = 1, to = { map = "pallet_town_house_37", x = 7, y = 1 } } },
  })
  shows("the purse", "inventory", { name = "Ann", money = 3000, items = {}, badges = {} })
  shows("no party yet", "party", { members = {} })
  reads("standing", { step_left = 0, buttons_ignored = 0, control_flags = 0, window_top = 144, battle_kind = 0 })
  holds("the main loop is at the stack's base", function(m)
    return m.stack[64] == m.main_call and (m.main_call == 0x0402 or m.main_call == 0x0405)
  end)
  until_frame("right", function(m)
    return m.step_left ~= 0
  end)
  reads("a step has begun", { step_left = 7, buttons_seen = 0x10, last_routine = 0x35 })
  shows("a step takes no input", "scene", { mode = "overworld", input_ready = false })
  game.advance(30)
  shows("a step to the right", "overworld", { position = { x = 4, y = 6 }, facing = "right" })

  player:go("pallet_town", 5, 6)
  holds("the door above the player is one of the town's", function(m)
    local town, forest = m.door_tiles[1], m.door_tiles[2]
    return town.tiles[0] == m.screen[7 * text.WIDTH + 8]
      and town.tileset == atlas.header(m, m.map).tileset
      and forest.tileset == atlas.header(m, 51).tileset
  end)
  player:go("pallet_town", 10, 2)
  shows("the town", "overworld", {
    position = { map = "pallet_town", x = 10, y = 2 },
    width = 20,
    height = 18,
    connections = { { direction = "up", map = "route_1", offset = 0 }, { direction = "down", map = "sea_route_21" } },
  })
  assert(game.walk_to(10, 1).outcome == "dialog_opened")
  reads("Oak has stopped the player", { buttons_ignored = 0xFC })
  until_frame(nil, function(m)
    if game.observe("scene").data.input_ready then
      game.press("a", 4, 2)
    end
    return m.control_flags & 0x80 ~= 0
  end)
  reads("Oak leads the way", { control_flags = 0x80 })
  player:read_on()
end

---Checks who is on the map, seen or not, as "id:x,y" with a ~ for those who wander.
---@param label string
---@param wanted string
local function peopled(label, wanted)
  holds(label, function(m)
    local found = {}
    for i, person in ipairs(assert(world.people(m))) do
      found[i] = person.wanders and person.id .. "~" or ("%d:%d,%d"):format(person.id, person.x, person.y)
    end
    return like({ table.concat(found, " ") }, { wanted })
  end)
end

local function prove_the_partner()
  peopled("three balls", "1:4,3 2:6,3 3:7,3 4:8,3 5:5,2 6:2,1 7:3,1 9~ 10:2,10 11:8,10")
  holds("the rival is the first who can leave", function(m)
    return m.toggles[0] == 1
  end)
  player:talk(7, 3)
  shows("a question", "menu", { kind = "yes_no", entries = { { label = "YES" }, { label = "NO" } }, cursor = 1 })
  player:choose("YES")
  holds("a member that is counted but not written is refused", function(m, mark)
    return m.party_count == 1 and select(2, mark.observe("party")).code == "state_in_transition"
  end)
  player:choose("YES")
  player:type("Pip")
  peopled("one ball", "1:8,4 2:6,3 5:5,2 6:2,1 7:3,1 9~ 10:2,10 11:8,10")
  local moves = { "TACKLE", "TAIL WHIP" }
  local partner = { species = "SQUIRTLE", nickname = "Pip", level = 5, moves = moves, pp = { 35, 30 } }
  shows("a partner", "party", { members = { partner } })

  assert(game.walk_to(5, 6).outcome == "dialog_opened")
  assert(game.advance_dialog().outcome == "battle_started")
  holds("nobody has been sent out", function(m, mark)
    local battle = assert(mark.observe("battle"))
    return m.battle_kind == 2 and m.have_fought == 0 and m.foe.slot == 0xFF and not battle.foe and not battle.own
  end)
  assert(game.advance_dialog())
  shows("the rival", "battle", { kind = "trainer", own = partner, foe = { species = "BULBASAUR", level = 5 } })
  local grid = { { label = "FIGHT" }, { label = "PKMN" }, { label = "ITEM" }, { label = "RUN" } }
  shows("a grid", "menu", { kind = "battle", entries = grid, columns = 2, cursor = 1 })
  panels_agree("two at full health")
  assert(game.use_move("TAIL WHIP"))
  assert(game.use_move("TACKLE"))
  assert(game.use_move("TACKLE"))
  panels_agree("after three turns")
  holds("each move has cost a PP", function(m)
    return like(m.fighter.pp:list(), { 33, 29, 0, 0 }) and m.have_fought == 1 and m.foe.slot == 0
  end)
  player:read_on()
  peopled("the rival has left", "2:6,3 5:5,2 6:2,1 7:3,1 9~ 10:2,10 11:8,10")
end

local function prove_shopping()
  player:go("viridian_city_mart_42", 2, 5)
  shows("the parcel", "inventory", { items = { { name = "OAK's PARCEL", quantity = 1 } } })
  player:go(LAB, 5, 3)
  player:talk(5, 2)
  player:go("viridian_city_mart_42", 2, 5)
  peopled("a mart", "1:0,5 2~ 3:3,3")
  shows("the clerk", "overworld", { occupants = { { role = "clerk" }, { kind = "person" }, { kind = "person" } } })
  player:talk(0, 5)
  player:choose("BUY")
  game.press("down", { ["repeat"] = 3 })
  local shelf = { { label = "POKé BALL", price = 200 }, like.any, like.any, { price = 250 }, { label = "CANCEL" } }
  shows("a scrolled list", "menu", { kind = "shop", cursor = 4, entries = shelf })
  holds("the purse is on the screen", function(m)
    return m.money == number_at(m, 12, 1)
  end)
  player:choose("ANTIDOTE")
  game.press("up", { ["repeat"] = 2 })
  holds("three pieces", function(m, mark)
    return like(assert(mark.observe("menu")), { kind = "quantity", cursor = number_at(m, 8, 10) })
      and m.quantity == 3
      and m.max_quantity == 99
  end)
  player:choose(1)
  player:choose("YES")
  player:buy("POKé BALL", 7)
  local items = { { name = "ANTIDOTE", quantity = 1 }, { name = "POKé BALL", quantity = 7 } }
  shows("two purchases", "inventory", { items = items })
  game.press("start")
  player:choose("ITEM")
  shows("the bag", "menu", { kind = "bag", cursor = 1, entries = { { quantity = 1 }, { quantity = 7 }, like.any } })
  game.press("b", { ["repeat"] = 2 })
end

---Walks in the grass until a wild battle's main menu is open.
---@param grass cartwright.Place[]
---@param center cartwright.Place
local function meet_one(grass, center)
  for i = 1, 1000 do
    if player:read_on() and player:is_tired() then
      player:heal(center)
    end
    local tile = grass[i % 2 + 1]
    if assert(game.walk_to(tile.x, tile.y, tile.map)).outcome == "battle_started" then
      return assert(game.advance_dialog())
    end
  end
end

local function prove_a_second_member()
  player:heal(VIRIDIAN_CENTER)
  while #player:look("party").members < 2 do
    meet_one(ROUTE_1_GRASS, VIRIDIAN_CENTER)
    assert(game.use_move("TACKLE"))
    while player:look("scene").mode == "battle" and player:look("menu").kind == "battle" do
      assert(game.use_item("POKé BALL"))
    end
    player:read_on()
  end
  player:heal(VIRIDIAN_CENTER)
  meet_one(ROUTE_1_GRASS, VIRIDIAN_CENTER)
  assert(game.switch_member(2))
  reads("the second member is out", { battle_kind = 1, fighter_slot = 1, have_fought = 3 })
  panels_agree("the second member's panel")
  assert(game.select_menu_entry("FIGHT"))
  holds("its moves are on the screen", function(m, mark)
    local first = text.label(m, 6, 13)
    return text.read_names(m.move_names)[m.fighter.moves[0]] == first
      and mark.observe("menu").entries[1].label == first
  end)
  game.press("b")
  assert(game.select_menu_entry("PKMN"))
  holds("the party is on the screen", function(m, mark)
    local members = {}
    for i = 1, 2 do
      local y = 2 * i - 2
      members[i] = { nickname = text.label(m, 3, y, 12), level = number_at(m, 14, y) }
      members[i].hp, members[i].max_hp = number_at(m, 13, y + 1), number_at(m, 17, y + 1)
      like(m.party[i].hp, members[i].hp)
    end
    return like(assert(mark.observe("party")), { members = members })
  end)
  game.press("up")
  game.press("b")
  reads("the party's cursor is not the fighter", { fighter_slot = 1 })
  player:read_on()
end

local function prove_poison()
  local forest = { { map = "viridian_forest_51", x = 1, y = 6 }, { map = "viridian_forest_51", x = 1, y = 12 } }
  player:heal(PEWTER_CENTER)
  repeat
    meet_one(forest, PEWTER_CENTER)
    local battle = player:look("battle")
    while battle.foe.species == "WEEDLE" and not battle.own.status and battle.own.hp > 12 and battle.own.pp[2] > 0 do
      assert(game.use_move("TAIL WHIP"))
      battle = player:look("battle")
    end
  until battle.own.status == "poisoned" and battle.own.slot == 1
  holds("the panel says PSN", function(m)
    return text.label(m, 15, 8, 17) == "PSN" and m.fighter.status == 8 and m.party[1].status == 8
  end)
  player:read_on()
  assert(game.use_item("ANTIDOTE", "Pip").completed)
  holds("the antidote has worked", function(m)
    return m.party[1].status == 0
  end)
end

local function prove_the_badge()
  local level = 12
  repeat
    player:train(level, ROUTE_2_GRASS, PEWTER_CENTER)
    player:heal(PEWTER_CENTER)
    player:go("pewter_city_gym_54", 4, 2)
    player:talk(4, 1)
    level = level + 1
  until #player:look("inventory").badges > 0
  shows("the badge", "inventory", { badges = { "BOULDERBADGE" } })
  player:go("pewter_city_mart_56", 2, 5)
  player:talk(0, 5)
  player:choose("SELL")
  player:choose("TM34")
  holds("a machine sells for half its price", function(m)
    return text.item_price(m, 0xEA) == 2 * number_at(m, 12, 10) and m.quantity == 1 and m.max_quantity == 1
  end)
end

---@param rows string[]
---@param character string
---@return integer
local function count(rows, character)
  return select(2, table.concat(rows):gsub("%" .. character, ""))
end

-- For each map: its floor, grass, counters, ledges and cliffs, and how each exit is taken (in, up,
-- down). The play above has walked these maps, apart from the cave, through each sort of exit.
local MAP_SUMMARIES = {
  [0] = { 214, 4, 0, 0, 0, "iii" },
  [12] = { 449, 104, 0, 42, 0, "" },
  [13] = { 715, 84, 0, 52, 0, "ididii" },
  [37] = { 46, 0, 0, 0, 0, "ddi" },
  [41] = { 64, 0, 11, 0, 0, "dd" },
  [47] = { 48, 0, 8, 0, 0, "idd" },
  [51] = { 348, 365, 0, 0, 0, "uudddd" },
  [59] = { 1139, 0, 0, 0, 131, "ddiii" },
}

---The ROM's tables, read without the caches, against the ways that were walked.
local function prove_the_maps()
  holds("the mart in ROM is the mart in RAM", function(m)
    local map = world.read_map(m, m.map, true)
    return like(world.read_map(m, m.map, false), map) and map.rows[6]:sub(2, 3) == "=." and map.name == "PEWTER CITY"
  end)
  holds("the tables begin with their first entries", function(m)
    local carpets = {}
    for i = 0, 3 do
      carpets[i + 1] = m.carpet_tiles[i]:bytes():find("\xFF") - 1
    end
    return like(carpets, { 7, 2, 2, 2 })
      and like({ text.read_names(m.item_names)[1], text.read_names(m.move_names)[1] }, { "MASTER BALL", "POUND" })
      and like({ text.item_price(m, 0xC9), text.item_price(m, 0xCA) }, { 3000, 2000 })
      and like({ m.ledges[1].from, m.ledges[2].from }, { 0x2C, 0x39 })
  end)
  holds("names of places", function(m)
    local names = { atlas.name(m, 0), atlas.name(m, 12), atlas.name(m, 40), atlas.name(m, 41), atlas.name(m, 51) }
    return like(names, { "PALLET TOWN", "ROUTE 1", "PALLET TOWN", "VIRIDIAN CITY", "VIRIDIAN FOREST" })
  end)
  holds("a town's doors, signs and neighbours", function(m)
    local events, map = atlas.read_events(m, 1), world.read_map(m, 1, false)
    like(events.warps[1], { x = 23, y = 25, to_map = 41, to_warp = 1 })
    like(events.signs[1], { x = 17, y = 17 })
    return like(map.connections, {
      { direction = "up", map = "route_2", offset = -10 },
      { direction = "down", map = "route_1", offset = -10 },
      { direction = "left", map = "route_22", offset = -8 },
    })
  end)
  for number, wanted in pairs(MAP_SUMMARIES) do
    holds("the tiles and exits of map " .. number, function(m)
      local map, ways = world.read_map(m, number, false), {}
      for i, way in ipairs(map.exits) do
        ways[i] = (way.direction or "in"):sub(1, 1)
      end
      local rows = map.rows
      ---@type (integer|string)[]
      local found = { count(rows, "."), count(rows, ","), count(rows, "="), count(rows, "v"), #map.barriers }
      found[#found + 1] = table.concat(ways)
      return like(found, wanted)
    end)
  end
end

---@param given_game cartwright.Game
---@param given_proof cartwright.Proof
return function(given_game, given_proof)
  game, proof = given_game, given_proof
  player = Player.new(game, { moves = { "WATER GUN", "BUBBLE", "TACKLE", "GUST" } })
  prove_the_beginning()
  prove_walking()
  prove_the_partner()
  prove_shopping()
  player:train(8, ROUTE_1_GRASS, VIRIDIAN_CENTER)
  prove_a_second_member()
  player:train(9, ROUTE_1_GRASS, VIRIDIAN_CENTER)
  player:heal(VIRIDIAN_CENTER)
  prove_poison()
  prove_the_badge()
  prove_the_maps()
end
