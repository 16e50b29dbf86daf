-- The actions of every Pokémon profile, written over its observations alone:
--
--   actions = require("lib.pokemon_actions")({ people = world.people, labels = { ... } })
--
-- They expect these kinds of menu:
--   battle, moves, target   a turn's main menu, the moves, and whom to hit, each with its `who`
--   party, member           the party in its order, and what to do with one of it
--   start, bag, item        the pause menu, the items, and what to do with one
--   clerk, shop, quantity   buy or sell, the wares with their `price` if it is known, and entry N for N pieces
--   yes_no                  YES first
-- A member may have `nickname`, and `pp` in the order of its `moves`. A battle's `own` has `slot`,
-- its place in the party. The outcome `declined` means that the game would not do it, and said why.

---@class cartwright.PokemonHooks
---@field labels table<"fight"|"bag"|"party"|"run"|"switch"|"buy"|"start_bag", string|integer>
---@field people cartwright.Hook everyone on the map; the `role` "nurse" or "clerk" marks those who serve
---@field cases? table<string, string> for a `pocket` that the bag does not list, the item that opens it

local MAX_MENU_DEPTH = 8
local TARGETS = { "foe", "second_foe", "partner" }
local USES = { USE = true, OPEN = true, WALK = true }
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

---@param game cartwright.Game
---@param lasts fun(scene: table): boolean
---@return table scene
local function wait_while(game, lasts)
  local scene = look(game, "scene")
  for _ = 1, MAX_FADE_FRAMES // POLL_FRAMES do
    if not lasts(scene) then
      break
    end
    step(game.advance(POLL_FRAMES))
    scene = look(game, "scene")
  end
  return scene
end

---Reads on to the next choice, and returns its menu if it has one.
---@param game cartwright.Game
---@return table? menu
local function read_on(game)
  local scene = wait_while(game, function(seen)
    return seen.mode == "unknown"
  end)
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
    local advice = "Use advance_dialog, answer the question, or press b."
    return refuse("wrong_scene", "The battle's main menu is not open. " .. advice)
  end
  return kind
end

---@param game cartwright.Game
---@return table battle one with `own`
local function require_fighter(game)
  local battle = look(game, "battle")
  if not battle.own then
    refuse("unsupported_mechanic", "Nobody fights in the Safari Zone. Use select_menu_entry.", { mechanic = "safari" })
  end
  return battle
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
---@return (string|integer)[] ids of at least one
local function staff(game, hooks, role)
  local ids = {}
  for _, person in ipairs(assert(hooks.people(game.fields))) do
    ids[#ids + 1] = person.role == role and person.id or nil
  end
  local advice = role == "nurse" and "Pokémon Center" or "mart, or open a seller's menu with talk_to"
  if #ids == 0 then
    refuse("wrong_scene", ("There is no %s on this map. Walk into a %s."):format(role, advice))
  end
  return ids
end

---@param game cartwright.Game
---@param id string|integer
---@return table? menu the one that the greeting leads to
local function approach(game, id)
  step(game.talk_to(id))
  return read_on(game)
end

---A press in the middle of a step is lost.
---@param game cartwright.Game
local function open_start_menu(game)
  wait_while(game, function(scene)
    return scene.mode == "overworld" and not scene.input_ready
  end)
  if look(game, "scene").mode == "overworld" then
    step(game.press("start"))
  end
  if open_kind(game) ~= "start" then
    error({ stopped = "scene_changed" })
  end
end

---Whether a battle waits for someone to be sent out in place of one that has fainted.
---@param game cartwright.Game
---@return boolean
local function has_fainted(game)
  local battle = game.observe("battle")
  local own, partner = battle and battle.data.own, battle and battle.data.partner
  return own and own.hp == 0 or partner and partner.hp == 0 or false
end

---@param battle table
---@param wanted string|integer one of TARGETS, its place among them, or a species
---@return string one of TARGETS
local function find_target(battle, wanted)
  local standing, named = {}, type(wanted) == "string" and fold(wanted)
  for place, who in ipairs(TARGETS) do
    local target = battle[who]
    if target and (target.hp or target.hp_percent) > 0 then
      if wanted == place or named == fold(who) or named == fold(target.species) then
        return who
      end
      standing[#standing + 1] = ("%s (%s)"):format(who, target.species)
    end
  end
  local message = ("%s is not among the targets: %s."):format(wanted, table.concat(standing, ", "))
  return refuse("invalid_argument", message, { choices = standing })
end

---@alias cartwright.PokemonAction fun(game: cartwright.Game, params: table, hooks: cartwright.PokemonHooks): table

---@type cartwright.PokemonAction
local function use_move(game, params, hooks)
  local kind = require_battle_menu(game, "moves")
  local battle = require_fighter(game)
  local own, target = battle.own, params.target and find_target(battle, params.target)
  local place = place_of(own.moves, params.move, "moves")
  if own.pp and own.pp[place] == 0 and math.max(table.unpack(own.pp)) > 0 then
    refuse("invalid_argument", own.moves[place] .. " has no PP left.", { choices = own.moves, pp = own.pp })
  end
  -- The moves are not offered to a member that cannot choose one.
  if kind == "moves" or choose(game, hooks.labels.fight) == "moves" then
    local next_kind, menu = choose(game, own.moves[place])
    if menu and next_kind == "target" then
      local entry = menu.cursor
      for _, other in ipairs(menu.entries) do
        entry = target and other.who == target and other.id or entry
      end
      choose(game, entry)
    elseif next_kind == "moves" then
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
  local battle = require_fighter(game)
  if not member.hp then
    refuse("invalid_argument", "An egg cannot fight.")
  elseif member.hp == 0 then
    refuse("invalid_argument", member.species .. " has fainted.")
  elseif battle.own.slot == place or battle.partner and battle.partner.slot == place then
    refuse("invalid_argument", member.species .. " is in the battle already.")
  end
  if kind == "battle" then
    choose(game, hooks.labels.party)
  end
  if choose(game, place_now(game, place, member)) == "member" then
    choose(game, hooks.labels.switch)
  end
  if open_kind(game) == "party" and not has_fainted(game) then
    back_out(game)
    return { completed = false, outcome = "declined" }
  end
  return turn_result(game)
end

---@type cartwright.PokemonAction
local function flee(game, _, hooks)
  require_battle_menu(game)
  if look(game, "battle").kind == "trainer" then
    refuse("wrong_scene", "There is no running from a trainer. Use use_move.")
  end
  choose(game, hooks.labels.run)
  local result = turn_result(game)
  result.completed = result.outcome == "battle_ended"
  return result
end

---@param game cartwright.Game
---@return string condition all that an item can change about the party
---@return integer fainted how many
local function condition(game)
  local parts, fainted = {}, 0
  for i, member in ipairs(look(game, "party").members) do
    local moves = table.concat(member.moves, " ") .. table.concat(member.pp or {}, " ")
    parts[i] = ("%s %s %s %s"):format(member.species, member.hp, member.status, moves)
    fainted = fainted + (member.hp == 0 and 1 or 0)
  end
  table.sort(parts) -- a battle's party menu has an order of its own
  return table.concat(parts, "\n"), fainted
end

---Chooses an item in the open bag, and uses it.
---@param game cartwright.Game
---@param name string
---@return string? kind of the menu that follows, or "item" if it has no use here
local function take_out(game, name)
  local kind, menu = choose(game, place_of(column(look(game, "menu").entries, "label"), name, "items in the bag"))
  for _, entry in ipairs(menu and kind == "item" and menu.entries or {}) do
    if USES[entry.label] then
      return (choose(game, entry.id))
    end
  end
  return kind
end

---@type cartwright.PokemonAction
local function use_item(game, params, hooks)
  local in_battle = look(game, "scene").mode == "battle"
  local fighter = in_battle and require_battle_menu(game) and require_fighter(game).own.slot
  local wanted = params.member or fighter
  local items = look(game, "inventory").items
  local item = items[place_of(column(items, "name"), params.item, "items in the bag")]
  local place, member
  if wanted then
    place, member = find_member(game, wanted)
  end
  local count_before, condition_before, fainted_before = carried(game, item.name), condition(game)
  local function turn_has_passed() -- and has felled someone, if the party's menu is open
    return in_battle and (carried(game, item.name) < count_before or select(2, condition(game)) > fainted_before)
  end
  if not in_battle then
    open_start_menu(game)
  end
  local kind = choose(game, in_battle and hooks.labels.bag or hooks.labels.start_bag)
  local case = hooks.cases and hooks.cases[item.pocket]
  if kind == "bag" and case then
    kind = take_out(game, case)
  end
  if kind == "bag" then
    kind = take_out(game, item.name)
  end
  if kind == "yes_no" and member and not in_battle then -- whether to teach a machine's move
    kind = choose(game, 1)
  end
  if kind == "party" and carried(game, item.name) == count_before and not turn_has_passed() then
    kind = choose(game, member and place_now(game, place, member) or 1)
  end
  if kind == "bag" or kind == "item" or kind == "start" or (kind == "party" and not turn_has_passed()) then
    back_out(game)
    if carried(game, item.name) == count_before and condition(game) == condition_before then
      return { completed = false, outcome = "declined" }
    end
  end
  if in_battle then
    return turn_result(game)
  end
  local menu = read_on(game)
  local began_battle = look(game, "scene").mode == "battle"
  return { outcome = began_battle and "battle_started" or menu and "choice_open" or "used", menu = menu }
end

---Refuses what cannot be bought from an open list, whose last entry closes it.
---@param game cartwright.Game
---@param params table
---@param shop table
---@return table entry
local function find_ware(game, params, shop)
  local labels = column(shop.entries, "label")
  labels[#labels] = nil
  local ware, money = shop.entries[place_of(labels, params.item, "wares")], look(game, "inventory").money
  local cost = ware.price and ware.price * params.quantity
  if ware.furniture then
    refuse("unsupported_mechanic", "Furniture is no item. Use select_menu_entry.", { mechanic = "furniture" })
  elseif cost and cost > money then
    refuse("invalid_argument", ("That costs %d, and you have %d."):format(cost, money), { cost = cost, money = money })
  end
  return ware
end

---@param game cartwright.Game
---@param ware table
---@param quantity integer
---@return table
local function buy_ware(game, ware, quantity)
  local before = carried(game, ware.label)
  local kind, menu = choose(game, ware.id)
  if menu and kind == "quantity" and quantity <= #menu.entries and choose(game, quantity) == "yes_no" then
    choose(game, 1)
  end
  back_out(game)
  local bought = carried(game, ware.label) - before
  return { completed = bought == quantity, outcome = bought > 0 and "bought" or "declined", bought = bought }
end

---Asks each clerk in turn, since only an open list tells what one sells.
---@type cartwright.PokemonAction
local function buy(game, params, hooks)
  local kind, refusal = open_kind(game), nil
  if kind == "shop" then
    return buy_ware(game, find_ware(game, params, look(game, "menu")), params.quantity)
  elseif kind ~= "clerk" and look(game, "scene").mode ~= "overworld" then
    refuse("wrong_scene", "Another menu is open. Press b to close it.")
  end
  for _, clerk in ipairs(kind == "clerk" and { false } or staff(game, hooks, "clerk")) do -- false: already spoken to
    local menu
    if clerk then
      menu = approach(game, clerk --[[@as string|integer]])
    else
      menu = read_on(game)
    end
    if menu and menu.kind ~= "clerk" then
      return { completed = false, outcome = "choice_open", menu = menu }
    elseif menu and choose(game, hooks.labels.buy) == "shop" then
      local found, ware = pcall(find_ware, game, params, look(game, "menu"))
      if found then
        return buy_ware(game, ware, params.quantity)
      end
      refusal = refusal and refusal.cost and refusal or ware
    end
    back_out(game)
  end
  return refusal and error(refusal, 0) or { completed = false, outcome = "declined" }
end

---@type cartwright.PokemonAction
local function heal(game, _, hooks)
  if approach(game, staff(game, hooks, "nurse")[1]) then
    choose(game, 1)
  end
  for _, member in ipairs(look(game, "party").members) do
    if member.hp ~= member.max_hp or member.status then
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
      { name = "target", type = "id", help = "In a double battle: foe, second_foe, partner, or a species." },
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
