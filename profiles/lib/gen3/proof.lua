-- The checks that FireRed's and Emerald's proofs both make along their routes. What a check expects is
-- what the screen shows, what the game says, or what the buttons just pressed must do.

local Player = require("lib.pokemon_player")
local like = require("lib.proof").like
local title = require("lib.gen3.title")

local MAX_STEPS = 2000
local STANDS_STILL = { [1] = true, [8] = true }

---@class gen3.Prover
---@field game cartwright.Game
---@field proof cartwright.Proof
---@field player cartwright.PokemonPlayer
---@field before_any_battle cartwright.Mark
local Prover = {}
Prover.__index = Prover

---A proof that follows a route from power-on.
---@param route fun(player: cartwright.PokemonPlayer, pause: function)
---@param at table<string, fun(prover: gen3.Prover, ...: any)> what to do at each of its pauses
---@return fun(game: cartwright.Game, proof: cartwright.Proof)
function Prover.following(route, at)
  return function(game, proof)
    local self = setmetatable({ game = game, proof = proof, player = Player.new(game) }, Prover)
    title.reach(game)
    self:shows("the title", { scene = { mode = "unknown", screen = "title" }, inventory = false, battle = false })
    title.leave(game)
    route(self.player, function(name, ...)
      at[name](self, ...)
    end)
  end
end

---@param ... string
---@return table[] entries of a menu
function Prover.labels(...)
  local entries = {}
  for i, label in ipairs({ ... }) do
    entries[i] = { label = label }
  end
  return entries
end

local labels = Prover.labels

---Checks observations as they are now: each kind is like its table or, for `false`, refused.
---@param label string
---@param wanted table<string, table|false>
---@return cartwright.Mark
function Prover:shows(label, wanted)
  local mark = self.proof.mark()
  self.proof.check(label, function()
    for kind, data in pairs(wanted) do
      if data then
        like(assert(mark.observe(kind)), data)
      elseif mark.observe(kind) then
        error("there is a " .. kind)
      end
    end
    return true
  end)
  return mark
end

---Checks some of those on the map, by their ids. `false` is for one who is not there.
---@param label string
---@param wanted table<integer, table|false>
---@return cartwright.Mark
function Prover:meets(label, wanted)
  local mark = self.proof.mark()
  self.proof.check(label, function()
    local by_id = {}
    for _, person in ipairs(assert(mark.observe("people"))) do
      by_id[person.id], person.unseen = person, person.unseen or false
    end
    for id, person in pairs(wanted) do
      like(by_id[id] or false, person)
    end
    return true
  end)
  return mark
end

---Checks that the ROM has the things that stand on this map, and that one of them can be taken away.
function Prover:things()
  local mark = self.proof.mark()
  self.proof.check("the ROM has a map's things as they are loaded", function()
    local m, can_go = mark.fields, false
    local events = m.maps[m.progress.map_group][m.progress.map_number].events
    for i = 0, events.people_count - 1 do
      local listed, loaded = events.people[i], m.progress.people[i]
      if STANDS_STILL[loaded.movement] and loaded.hidden_by ~= 0 then
        for _, key in ipairs({ "looks", "x", "y", "hidden_by" }) do
          like(listed[key], loaded[key])
        end
        can_go = true
      end
    end
    return can_go
  end)
end

---@param button string
---@param settle_frames? integer
function Prover:press(button, settle_frames)
  assert(self.game.press(button, 2, settle_frames))
end

---@param entry string|integer
function Prover:select(entry)
  assert(assert(self.game.select_menu_entry(entry)).completed)
end

---Lets single frames pass until something holds.
---@param holds fun(): any
function Prover:wait_until(holds)
  for _ = 1, MAX_STEPS do
    if holds() then
      return
    end
    assert(self.game.advance(1))
  end
  error("what the proof waits for does not happen")
end

---@param count integer
function Prover:close_menus(count)
  for _ = 1, count do
    self:press("b")
  end
  self.player:read_on()
end

function Prover:gender()
  self:shows("boy or girl", { menu = { entries = labels("BOY", "GIRL"), cursor = 1 } })
  self:press("down")
  self:shows("the cursor on GIRL", { menu = { cursor = 2 } })
end

function Prover:keyboard()
  local capitals = { { "A", "B", "C", "D", "E", "F", " ", "." }, like.any, like.any, like.any }
  local empty = { text = "", page = 2, row = 1, column = 1, max_length = 7, pages = { like.any, capitals, like.any } }
  self:shows("an empty keyboard", { keyboard = empty, scene = { mode = "naming", input_ready = true } })
  assert(self.game.enter_text("A7♀y", false))
  self:shows("keys of three pages", { keyboard = { text = "A7♀y", page = 3, row = 4, column = 6 } })
  for _, move in ipairs({ { "up", row = 3, column = 6 }, { "left", row = 3, column = 5 } }) do
    assert(self.game.press(move[1], 1, 0))
    self:shows("the frame in which the cursor moves", { keyboard = { row = move.row, column = move.column } })
    assert(self.game.advance(4))
  end
  self:press("select", 4)
  self:shows("a page turning", { scene = { mode = "naming", input_ready = false } })
end

---@param start_menu table[]
function Prover:bedroom(start_menu)
  local here = self.player:look("overworld").position
  self.before_any_battle = self:shows("a new game", {
    scene = { mode = "overworld", input_ready = true },
    inventory = { name = "Robin", money = 3000, items = {}, badges = {} },
    party = { members = {} },
    dialog = false,
  })
  assert(self.game.press("down", 12, 0))
  self:shows("in a step down", { scene = { input_ready = false }, player = { y = here.y + 1, facing = "down" } })
  assert(self.game.advance(30))
  assert(self.game.press("left", 1, 0))
  self:shows("turning", { scene = { mode = "overworld", input_ready = false }, player = { facing = "left" } })
  assert(self.game.press("left", 11, 0))
  self:shows("in a step left", { player = { x = here.x - 1, y = here.y + 1 } })
  assert(self.game.advance(30))
  self:press("start")
  self:shows("the first start menu", { scene = { mode = "menu" }, menu = { entries = start_menu, cursor = 1 } })
  self:close_menus(1)
end

---@param x integer
---@param y integer
---@param page string all that a sign there says
function Prover:sign(x, y, page)
  assert(self.game.talk_to(nil, x, y))
  self:shows("a sign", { scene = { mode = "dialog", input_ready = true }, dialog = { text = page, waiting = true } })
  self.player:read_on()
  self:press("a", 20)
  self:shows("it is being printed", { scene = { input_ready = false }, dialog = { text = page, waiting = false } })
  self.player:read_on()
end

---@param label string
---@param rows table<integer, string> how some rows of the text map begin, by their y
function Prover:terrain(label, rows)
  local mark = self.proof.mark()
  self.proof.check(label, function()
    local text_map = mark.observe("overworld").text_map
    for y, row in pairs(rows) do
      like(text_map[y + 1]:sub(1, #row):gsub("P", "."), row)
    end
    return true
  end)
end

---@param overworld table
---@param signs integer
function Prover:town(overworld, signs)
  local mark = self:shows("a town", { overworld = overworld })
  self.proof.check("its doors and signs are all there are, and its people move as they were meant to", function()
    local m = mark.fields
    local events = m.maps[m.progress.map_group][m.progress.map_number].events
    for _, object in ipairs(m.objects:list()) do
      if object.id == 2 and object.flags & 1 == 1 then
        local moves_so = object.movement == m.progress.people[1].movement
        return moves_so and events.warp_count == #overworld.exits and events.sign_count == signs
      end
    end
    return false
  end)
end

---Walks into a door from the tile below it, and out again.
---@param map string
---@param x integer
---@param y integer
function Prover:door(map, x, y)
  local game, proof = self.game, self.proof
  self.player:go(map, x, y + 1)
  local outside = self:shows("before a door", { player = { level = 3 }, inventory = {} })
  assert(game.press("up", 16, 0))
  self:wait_until(function()
    return game.fields.fading
  end)
  assert(game.advance(6))
  local fading = self:shows("through the door", { scene = { mode = "cutscene" }, player = { y = y, level = 0 } })
  self:wait_until(function()
    return game.fields.lagging
  end)
  local loading = self:shows("a frame that ends while a map loads", { inventory = false, party = false })
  self:wait_until(function()
    return game.observe("overworld")
  end)
  assert(game.advance(4))
  local dawning, dawned = proof.mark(), nil
  self:wait_until(function()
    dawned = game.fields.fading and proof.mark() or dawned
    return not game.fields.fading
  end)
  self.player:read_on()
  local inside = proof.mark()
  proof.check("the screen fades out, the game lags, and the screen fades in", function()
    assert(fading.pixel(8, 80) ~= outside.pixel(8, 80) and dawning.pixel(120, 40) ~= inside.pixel(120, 40))
    assert(dawned and dawned.fields.fading and dawned.pixel(120, 40) == inside.pixel(120, 40)) -- it ends later
    assert(fading.fields.fading and dawning.fields.fading and loading.fields.lagging)
    return not outside.fields.fading and not inside.fields.fading
  end)
  self.player:go(map, x, y + 1)
  proof.check("a map in ROM is the map that is loaded", function()
    local m = outside.fields
    local shape = m.maps[m.progress.map_group][m.progress.map_number].shape
    local live = m.grid.blocks:list((y + 7) * m.grid.width + 7, shape.width)
    return like(shape.blocks:list(y * shape.width, shape.width), live)
  end)
end

---@param species string
---@param moves string[]
---@param pp integer[]
function Prover:starter(species, moves, pp)
  local member = { species = species, nickname = species, level = 5, moves = moves, pp = pp }
  local mark = self:shows("the first partner", { party = { members = { member } } })
  self.proof.check("its health", function()
    local found = mark.observe("party").members[1]
    return found.hp == found.max_hp and found.hp >= 19 and found.hp <= 21 and not found.status
  end)
end

---Buys eight balls.
---@param shelf table[]
---@param leave string
function Prover:shop(shelf, leave)
  shelf[1].price, shelf[2].price = 200, 300
  local player, money = self.player, self.player:look("inventory").money
  local balls = player:carries("POKé BALL")
  player:talk(1)
  self:shows("the clerk's menu", { menu = { kind = "clerk", entries = labels("BUY", "SELL", leave) } })
  player:choose("BUY")
  self:press("down")
  local browsing = self:shows("the shelf", { menu = { kind = "shop", entries = shelf, cursor = 2 } })
  player:choose("POKé BALL")
  self:press("up")
  local counting = self:shows("two pieces", { menu = { kind = "quantity", cursor = 2 } })
  self.proof.check("as many are offered as the money buys", function()
    return browsing.fields.most_pieces == 0 and #counting.observe("menu").entries == money // 200
  end)
  player:choose(8)
  player:choose("YES")
  player:choose("CANCEL")
  player:choose(leave)
  local mark = self:shows("the price is paid", { inventory = { money = money - 1600 } })
  self.proof.check("eight more balls", function()
    for _, item in ipairs(mark.observe("inventory").items) do
      if item.name == "POKé BALL" then
        return item.quantity == balls + 8 and item.pocket == "balls"
      end
    end
    return false
  end)
end

---Opens the bag at an item, and checks what can be done with it.
---@param item string
---@param pocket string
---@param choices table[]
function Prover:bag(item, pocket, choices)
  self:press("start")
  self:select("BAG")
  self:select(item)
  self:shows("the choices for " .. item, { menu = { kind = "item", entries = choices, cursor = 1 } })
  self:press("b")
  self:shows("the pocket of " .. item, { menu = { kind = "bag", pocket = pocket, selected = item } })
  self:close_menus(2)
end

---Offers a potion to a healthy party of two.
---@param start_menu table[]
function Prover:party_menu(start_menu)
  self:press("start")
  self:shows("the whole start menu", { menu = { kind = "start", entries = start_menu } })
  self:select("POKéMON")
  self:press("down")
  self:shows("the second member", { menu = { kind = "party", cursor = 2 } })
  self:select(1)
  self:shows("a member's menu", { menu = { kind = "member", entries = labels("SUMMARY", "SWITCH", "ITEM", "CANCEL") } })
  self:press("b")
  self:shows("the first member", { menu = { kind = "party", cursor = 1 } })
  self:press("b")
  for _, entry in ipairs({ "BAG", "POTION", "USE", 1 }) do
    self:select(entry)
  end
  local mark = self:shows("a text in ROM", { dialog = { text = "It won't have any effect.", waiting = true } })
  self.proof.check("a printer that waits has only the text's end left", function()
    local printer = mark.fields.printers[mark.fields.printing:bytes():find("\1") - 1]
    return printer.in_rom[256] == 0xFF and printer.in_rom[255] == 9
  end)
  self.player:read_on()
  while self.player:look("scene").mode ~= "overworld" do
    self:close_menus(1)
  end
end

---Walks to and fro until a wild battle has opened.
---@param grass cartwright.Place[]
---@return string species as the game announces it
function Prover:encounter(grass)
  for walk = 1, MAX_STEPS do
    self.player:read_on()
    local place = grass[walk % #grass + 1]
    local result = assert(self.game.walk_to(place.x, place.y, place.map))
    local opening = result.outcome == "battle_started" and self.player:look("dialog").text
    local species = opening and opening:match("^Wild (.*) appeared!$")
    if species then
      return species
    end
  end
  error("the grass is empty")
end

---Checks the fighter against the party, which the game keeps apart.
---@param label string
---@param slot integer
function Prover:fighter(label, slot)
  local mark = self.proof.mark()
  self.proof.check(label, function()
    local member = mark.observe("party").members[slot]
    member.nickname, member.item, member.slot = nil, nil, slot
    return like(mark.observe("battle").own, member)
  end)
end

---@param grass cartwright.Place[]
---@param weak_move string the second move, which does no damage
function Prover:wild_battle(grass, weak_move)
  local game, player = self.game, self.player
  local species = self:encounter(grass)
  local opening = self:shows("a wild battle", {
    scene = { mode = "battle", focus = "text", input_ready = true },
    dialog = { text = "Wild " .. species .. " appeared!" },
    battle = { kind = "wild", double = false, foe = { species = species, hp_percent = 100 } },
  })
  self.proof.check("nobody has been sent out", function()
    return opening.observe("battle").own == nil
  end)
  assert(game.advance_dialog())
  self:shows("the battle's first choice", { menu = { kind = "battle", selected = "FIGHT" } })
  self:press("right")
  self:shows("the battle's menu", { menu = { kind = "battle", selected = "BAG" } })
  self:select("FIGHT")
  self:shows("the first move", { menu = { kind = "moves", selected = "TACKLE" } })
  self:press("right")
  self:shows("the moves", { menu = { kind = "moves", selected = weak_move } })
  assert(game.use_move(weak_move))
  self:fighter("the fighter after a turn", 1)
  local aimed, unaimed = self.proof.mark(), self.before_any_battle
  self.proof.check("a move is aimed at the foe", function()
    return unaimed.fields.target_cursor == 0 and aimed.fields.target_cursor == 1
  end)
  self:select(3)
  self:select(1)
  self:shows("a lone fighter's menu", { menu = { kind = "member", entries = labels("SUMMARY", "CANCEL") } })
  self:press("b")
  self:press("b")

  repeat
    assert(game.use_item("POKé BALL"))
  until player:look("menu").kind == "yes_no"
  self:press("down")
  self:shows("a nickname?", { menu = { kind = "yes_no", selected = "NO" }, scene = { mode = "battle" } })
  self:press("up")
  self:shows("yes", { menu = { selected = "YES" } })
  self:press("a", 4)
  self:shows("the question is answered", { menu = false })
  assert(game.advance_dialog())
  player:type("Second")
  local caught = self.proof.mark()
  self.proof.check("a catch", function()
    local level = opening.observe("battle").foe.level
    return like(caught.observe("party").members[2], { species = species, nickname = "Second", level = level })
  end)
end

---@param grass cartwright.Place[]
function Prover:switch(grass)
  self:encounter(grass)
  assert(self.game.advance_dialog())
  assert(self.game.switch_member("Second").completed)
  self:fighter("the second member is out", 2)
  assert(self.game.switch_member(1).completed)
  self:fighter("the first is back", 1)
  self.player:read_on()
end

---Lets a foe sting until the fighter is poisoned.
---@param grass cartwright.Place[]
---@param stinger string
---@param weak_move string
---@param center cartwright.Place
function Prover:poison(grass, stinger, weak_move, center)
  local game, player = self.game, self.player
  while true do
    local stings = self:encounter(grass) == stinger
    assert(game.advance_dialog())
    local own = player:look("battle").own
    while stings and own.hp > 8 and own.pp[2] > 0 do
      if table.concat(assert(game.use_move(weak_move)).transcript):find("was poisoned") then
        local poisoned = { status = "poisoned" }
        self:shows("poison", { battle = { own = poisoned }, party = { members = { poisoned, like.any } } })
        self:fighter("a poisoned fighter", 1)
        player:read_on()
        return player:heal(center)
      end
      own = player:look("battle").own
    end
    player:read_on()
    if own.hp <= 8 or own.pp[2] == 0 then
      player:heal(center)
    end
  end
end

---Plays turns a page at a time until it has seen both pages of new stats, which wait without a text.
function Prover:watch_for_level_up()
  local player, pages = self.player, 0
  function player.take_turn(_, to_win)
    local battle = player:look("battle")
    local move = player:best_move(battle.own, 1)
    if pages >= 2 or battle.double or battle.kind == "wild" and not to_win or not move or battle.own.hp < 10 then
      return Player.take_turn(player, to_win)
    end
    self:select("FIGHT")
    self:select(move)
    self:wait_until(function()
      local scene = player:look("scene")
      if scene.focus == "text" and scene.input_ready then
        if scene.mode == "battle" and not self.game.observe("dialog") then
          pages = pages + 1
          local grown = { level = battle.own.level + 1 }
          self:shows("new stats", { scene = scene, party = { members = { grown, like.any } } })
        end
        self:press("a", 2)
      end
      return scene.mode ~= "battle" or scene.focus == "menu"
    end)
  end
end

---Checks the questions of the first move that is learned in place of another.
---@param moves string[] those known by then
function Prover:watch_for_new_move(moves)
  local player, seen = self.player, false
  function player.answer(_, menu, question)
    if not seen and question:find("^Delete a move") then
      seen = true
      self:shows("delete a move?", { menu = { kind = "yes_no", selected = "YES" } })
      self:press("a", 4)
      self:shows("on the way to the moves", { menu = false })
      assert(self.game.advance(180))
      local entries = labels(table.unpack(moves))
      self:shows("the moves to forget", { menu = { kind = "forget_move", entries = entries, cursor = 1 } })
      self:press("down", 20)
      self:shows("the second move", { menu = { cursor = 2 } })
      menu = player:look("menu")
    end
    return Player.answer(player, menu, question)
  end
end

---Checks the first battle against a trainer from here on.
function Prover:watch_for_trainer()
  local player = self.player
  function player.fight(_, to_win)
    local battle = self.game.observe("battle")
    if battle and battle.data.kind == "trainer" and not battle.data.foe and player:look("scene").input_ready then
      player.fight = nil
      local mark = self:shows("a trainer", { battle = { kind = "trainer", double = false } })
      local species = table.concat(assert(self.game.advance_dialog()).transcript, " "):match("sent out (%u+)!")
      self:shows("the trainer's Pokémon", { battle = { foe = { species = species, hp_percent = 100 } } })
      self.proof.check("it is not known before it is sent out", function()
        return mark.observe("battle").foe == nil
      end)
    end
    Player.fight(player, to_win)
  end
end

---Saves, switches off and on, and chooses to continue.
---@param title_menu table[]
function Prover:save_and_continue(title_menu)
  self:press("start")
  self.player:choose("SAVE")
  self:shows("save the game?", { menu = { kind = "yes_no" }, dialog = { text = "Would you like to save the game?" } })
  self:press("a", 8)
  self:shows("saving", { menu = false })
  self.player:read_on()
  assert(self.game.reset())
  title.reach(self.game)
  title.leave(self.game)
  self.player:read_on()
  self:shows("a saved game", { menu = { kind = "title", entries = title_menu }, inventory = false })
  self:press("a", 0)
end

return Prover
