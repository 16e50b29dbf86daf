-- The actions of every Pokémon profile, written over its observations alone:
--
--   actions = require("lib.pokemon_actions")({ people = world.people, labels = { ... } })
--
-- They expect these kinds of menu:
--   battle, moves, target   a turn's main menu, the moves, and whom to hit in a double battle
--   party, member           the party in its order, and what to do with one of it
--   start, bag, item        the pause menu, the items, and what to do with one
--   clerk, shop, quantity   buy or sell, the wares with their `price`, and entry N for N pieces
--   yes_no                  YES first
-- A member may have `nickname`, and `pp` in the order of its `moves`. A battle's `own` has `slot`,
-- its place in the party. The outcome `declined` means that the game would not do it, and said why.

---@class cartwright.PokemonHooks
---@field labels table<"fight"|"bag"|"party"|"run"|"switch"|"use"|"buy"|"start_bag", string|integer>
---@field people cartwright.Hook everyone on the map; the `role` "nurse" or "clerk" marks those who serve
---@field open_pocket? fun(game: cartwright.Game, item: table) turns the open bag to an item of the inventory

local MAX_MENU_DEPTH = 8
local MAX_FADE_FRAMES, POLL_FRAMES = 240, 4 -- between two menus the screen may be neither

---A step that did not complete ends the action with its outcome.
---@param result? table
---@param refusal? table
---@return table
local function step(result, refusal)
  assert(result, refusal)
  if result.completed == false then
    error({ stopped = result.outcome })
  end
  return result
end

---@param game cartwright.Game
---@param kind string
---@return table
local function look(game, kind)
  return assert(game.observe(kind)).data
end

---Reads on to the next choice, and returns its menu if it has one.
---@param game cartwright.Game
---@return table? menu
local function read_on(game)
  local scene = look(game, "scene")
  for _ = 1, MAX_FADE_FRAMES // POLL_FRAMES do
    if scene.mode ~= "unknown" then
      break
    end
    step(game.advance(POLL_FRAMES))
    scene = look(game, "scene")
  end
  if scene.mode == "unknown" then
    error({ stopped = "scene_changed" })
  elseif scene.mode ~= "overworld" and not (scene.input_ready and scene.focus ~= "text") then
    scene = step(game.advance_dialog()).scene
  end
  return scene.focus == "menu" and look(game, "menu") or nil
end

---Chooses an entry, and returns the kind of the menu that follows, and that menu.
---@param game cartwright.Game
---@param entry string|integer
---@return string? kind
---@return table? menu
local function choose(game, entry)
  step(game.select_menu_entry(entry))
  local menu = read_on(game)
  return menu and menu.kind, menu
end

---@param game cartwright.Game
---@return string?
local function open_kind(game)
  local menu = game.observe("menu")
  return menu and menu.data.kind
end

---Closes menus until the map or the battle's main menu shows.
---@param game cartwright.Game
local function back_out(game)
  for _ = 1, MAX_MENU_DEPTH do
    local menu = read_on(game)
    if not menu or menu.kind == "battle" then
      return
    end
    step(game.press("b"))
  end
  error({ stopped = "choice_open" })
end

---How a turn has left the battle.
---@param game cartwright.Game
---@return table
local function turn_result(game)
  local menu = read_on(game)
  local scene = look(game, "scene")
  local goes_on = scene.mode == "battle" or scene.mode == "naming"
  return { outcome = goes_on and "choice_open" or "battle_ended", menu = menu }
end

---@param game cartwright.Game
---@param other? string a further kind of menu that will do
---@return string kind
local function require_battle_menu(game, other)
  local kind = open_kind(game)
  if not kind or (kind ~= "battle" and kind ~= other) then
    refuse("wrong_scene", "The battle's main menu is not open. Use advance_dialog, answer the question, or press b.")
  end
  return kind
end

---"POKé BALL" and " poke ball" are one name.
---@param name string
---@return string
local function fold(name)
  return (name:gsub("é", "E"):gsub("É", "E"):upper():gsub("[^%w\128-\255]", ""))
end

---@param names string[]
---@param wanted string|integer a name, or a place from 1
---@param what string such as "moves"
---@return integer
local function place_of(names, wanted, what)
  for i, name in ipairs(names) do
    if wanted == i or (type(wanted) == "string" and fold(name) == fold(wanted)) then
      return i
    end
  end
  local choices = #names > 0 and table.concat(names, ", ") or "none"
  return refuse("invalid_argument", ("%s is not among the %s: %s."):format(wanted, what, choices), { choices = names })
end

---@param list table[]
---@param key string
---@return string[]
local function column(list, key)
  local values = {}
  for i, element in ipairs(list) do
    values[i] = element[key]
  end
  return values
end

---@param game cartwright.Game
---@param wanted string|integer a nickname, a species, or a place from 1
---@return integer place
---@return table member
local function find_member(game, wanted)
  local members = look(game, "party").members
  for i, member in ipairs(members) do
    if type(wanted) == "string" and member.nickname and fold(member.nickname) == fold(wanted) then
      return i, member
    end
  end
  local place = place_of(column(members, "species"), wanted, "members of the party")
  return place, members[place]
end

---Some games put the fighter first while the party's menu is open.
---@param game cartwright.Game
---@param place integer where the member was before
---@param member table
---@return integer
local function place_now(game, place, member)
  local members, found = look(game, "party").members, nil
  for i, other in ipairs(members) do
    local same = other.species == member.species and other.nickname == member.nickname
    if same and other.level == member.level and other.hp == member.hp and (not found or i == place) then
      found = i
    end
  end
  return found or place
end

---@param game cartwright.Game
---@param name string
---@return integer
local function carried(game, name)
  local count = 0
  for _, item in ipairs(look(game, "inventory").items) do
    count = count + (fold(item.name) == fold(name) and item.quantity or 0)
  end
  return count
end

---@param game cartwright.Game
---@param hooks cartwright.PokemonHooks
---@param role string
---@return table? menu the one that the greeting leads to
local function approach(game, hooks, role)
  for _, person in ipairs(hooks.people(game.fields)) do
    if person.role == role then
      step(game.talk_to(person.id))
      return read_on(game)
    end
  end
  local place = role == "nurse" and "Pokémon Center" or "mart"
  return refuse("invalid_argument", ("There is no %s on this map. Walk into a %s first."):format(role, place))
end

---@alias cartwright.PokemonAction fun(game: cartwright.Game, params: table, hooks: cartwright.PokemonHooks): table

---@type cartwright.PokemonAction
local function use_move(game, params, hooks)
  local kind = require_battle_menu(game, "moves")
  local own = look(game, "battle").own
  local place = place_of(own.moves, params.move, "moves")
  if own.pp and own.pp[place] == 0 and math.max(table.unpack(own.pp)) > 0 then
    refuse("invalid_argument", own.moves[place] .. " has no PP left.", { choices = own.moves, pp = own.pp })
  end
  -- The moves are not offered to a member that cannot choose one.
  if kind == "moves" or choose(game, hooks.labels.fight) == "moves" then
    local menu
    kind, menu = choose(game, own.moves[place])
    if kind == "target" then
      choose(game, params.target or menu.cursor)
    elseif kind == "moves" then
      back_out(game)
      return { completed = false, outcome = "declined" }
    end
  end
  return turn_result(game)
end

---@type cartwright.PokemonAction
local function switch_member(game, params, hooks)
  local kind = require_battle_menu(game, "party")
  local place, member = find_member(game, params.member)
  if member.hp == 0 then
    refuse("invalid_argument", member.species .. " has fainted.")
  elseif look(game, "battle").own.slot == place then
    refuse("invalid_argument", member.species .. " is in the battle already.")
  end
  if kind == "battle" then
    choose(game, hooks.labels.party)
  end
  kind = choose(game, place_now(game, place, member))
  if kind == "member" then
    choose(game, hooks.labels.switch)
  end
  local battle = game.observe("battle")
  if open_kind(game) == "party" and battle and battle.data.own.hp > 0 then
    back_out(game)
    return { completed = false, outcome = "declined" }
  end
  return turn_result(game)
end

---@type cartwright.PokemonAction
local function flee(game, _, hooks)
  require_battle_menu(game)
  if look(game, "battle").kind == "trainer" then
    refuse("invalid_argument", "There is no running from a trainer. Use use_move.")
  end
  choose(game, hooks.labels.run)
  local result = turn_result(game)
  result.completed = result.outcome == "battle_ended"
  return result
end

---@type cartwright.PokemonAction
local function use_item(game, params, hooks)
  local in_battle = look(game, "scene").mode == "battle"
  if in_battle then
    require_battle_menu(game)
  end
  local items = look(game, "inventory").items
  local item = items[place_of(column(items, "name"), params.item, "items in the bag")]
  local place, member
  if params.member then
    place, member = find_member(game, params.member)
  end
  local before = carried(game, item.name)
  if not in_battle then
    step(game.press("start"))
  end
  choose(game, in_battle and hooks.labels.bag or hooks.labels.start_bag)
  if hooks.open_pocket then
    hooks.open_pocket(game, item)
  end
  local entries = look(game, "menu").entries
  local kind = choose(game, place_of(column(entries, "label"), item.name, "items in the bag"))
  if kind == "item" then
    kind = choose(game, hooks.labels.use)
  end
  if kind == "party" and carried(game, item.name) == before then
    kind = choose(game, member and place_now(game, place, member) or in_battle and look(game, "battle").own.slot or 1)
  end
  local used = carried(game, item.name) < before
  local came_back = kind == "bag" or kind == "start" or (kind == "party" and not (in_battle and used))
  if came_back then
    back_out(game)
  end
  if came_back and not used then
    return { completed = false, outcome = "declined" }
  elseif in_battle then
    return turn_result(game)
  end
  local menu = read_on(game)
  return { outcome = menu and "choice_open" or "used", menu = menu }
end

---@param game cartwright.Game
---@param params table
---@param shop table
---@return table
local function buy_from(game, params, shop)
  local wares = {}
  for _, entry in ipairs(shop.entries) do
    wares[#wares + 1] = entry.price and entry or nil
  end
  local ware = wares[place_of(column(wares, "label"), params.item, "wares")]
  local cost, money = ware.price * params.quantity, look(game, "inventory").money
  if cost > money then
    refuse("invalid_argument", ("That costs %d, and you have %d."):format(cost, money), { cost = cost, money = money })
  end
  local before = carried(game, ware.label)
  if choose(game, ware.id) == "quantity" and choose(game, params.quantity) == "yes_no" then
    choose(game, 1)
  end
  local bought = carried(game, ware.label) - before
  return { completed = bought == params.quantity, outcome = bought > 0 and "bought" or "declined", bought = bought }
end

---@type cartwright.PokemonAction
local function buy(game, params, hooks)
  local menu = game.observe("menu")
  menu = menu and menu.data
  if look(game, "scene").mode == "overworld" then
    menu = approach(game, hooks, "clerk")
  elseif not menu or (menu.kind ~= "clerk" and menu.kind ~= "shop") then
    refuse("wrong_scene", "Another menu is open. Press b to close it.")
  end
  if menu and menu.kind == "clerk" then
    menu = select(2, choose(game, hooks.labels.buy))
  end
  if not menu or menu.kind ~= "shop" then
    return { completed = false, outcome = "declined" }
  end
  local done, result = pcall(buy_from, game, params, menu)
  back_out(game)
  return done and result or error(result, 0)
end

---@type cartwright.PokemonAction
local function heal(game, _, hooks)
  if approach(game, hooks, "nurse") then
    choose(game, 1)
  end
  for _, member in ipairs(look(game, "party").members) do
    if member.hp < member.max_hp then
      return { completed = false, outcome = "declined" }
    end
  end
  return { outcome = "healed" }
end

local MEMBER_HELP = "A nickname, a species, or a place in the party from 1."

---@type table<string, cartwright.Action>
local ACTIONS = {
  use_move = {
    help = "Attack with a move, and read on to the next choice.",
    params = {
      { name = "move", type = "id", required = true, help = "The move's name, or its place from 1." },
      { name = "target", type = "id", help = "Whom to hit in a double battle." },
    },
    scenes = { "battle" },
    run = use_move,
  },
  switch_member = {
    help = "Send out another member of the party, also after one has fainted.",
    params = { { name = "member", type = "id", required = true, help = MEMBER_HELP } },
    scenes = { "battle" },
    run = switch_member,
  },
  use_item = {
    help = "Use an item from the bag, on the map or in a battle.",
    params = {
      { name = "item", type = "string", required = true, help = "The item's name." },
      { name = "member", type = "id", help = MEMBER_HELP .. " By default the one that fights, or the first." },
    },
    scenes = { "overworld", "battle" },
    run = use_item,
  },
  flee = { help = "Try once to run from a wild battle.", scenes = { "battle" }, run = flee },
  buy = {
    help = "Buy from the clerk on this map, and leave the counter.",
    params = {
      { name = "item", type = "string", required = true, help = "The item's name." },
      { name = "quantity", type = "integer", min = 1, max = 99, default = 1, help = "How many." },
    },
    scenes = { "overworld", "menu" },
    run = buy,
  },
  heal = { help = "Have the nurse on this map heal the party.", scenes = { "overworld" }, run = heal },
}

---@param hooks cartwright.PokemonHooks
---@return table<string, cartwright.Action>
return function(hooks)
  local actions = {}
  for name, action in pairs(ACTIONS) do
    actions[name] = { help = action.help, params = action.params, scenes = action.scenes }
    actions[name].run = function(game, params)
      local done, result = pcall(action.run, game, params, hooks)
      if not done and type(result) == "table" and rawget(result, "stopped") then
        return { completed = false, outcome = result.stopped }
      end
      return done and result or error(result, 0)
    end
  end
  return actions
end
