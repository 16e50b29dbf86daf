-- Lanternfall, Cartwright's own game, on Game Boy and Game Boy Advance.

local fields = require("fields")

local FADE, TITLE, NAMING, WORLD, BATTLE, ENDING = 0, 1, 2, 3, 4, 5
local TEXT_CLOSED, TEXT_PROMPT = 0, 5
local NO_MAP = 255
local FACINGS = { [0] = "down", "up", "left", "right" }
local TILES = { [0] = ".", "#", "~", ",", "v", "=", "D", "o", "d", "u", "l", "r" }
local MENUS = { "title", "yes_no", "start", "party", "bag", "shop", "battle", "moves" }
local MENU_VALUES = { party = "hp", bag = "quantity", shop = "price" }
local BADGES = { "GATE BADGE", "FLAME BADGE" }

local CHARACTERS = {} ---@type table<string, string>
for byte = 0, 255 do
  CHARACTERS[string.char(byte)] = fields.charset[byte] or "\u{FFFD}"
end

---@type table<string, cartwright.Hook>
local observe = {}

function observe.scene(m)
  if m.busy ~= 0 then
    return { mode = "cutscene" }
  end
  local scene, ready = m.scene, m.input_accepted == 1
  if scene == FADE then
    return { mode = "cutscene" }
  elseif scene == NAMING then
    return { mode = "naming", input_ready = ready }
  end
  local focus = m.menu.kind ~= 0 and "menu" or m.text.state ~= TEXT_CLOSED and "text" or nil
  if scene == BATTLE then
    return { mode = "battle", focus = focus, input_ready = ready }
  elseif focus then
    return { mode = focus == "menu" and "menu" or "dialog", input_ready = ready }
  elseif scene == WORLD then
    return { mode = "overworld", input_ready = ready }
  end
  return { mode = "unknown", screen = ({ [TITLE] = "title", [ENDING] = "ending" })[scene] }
end

function observe.dialog(m)
  local text = m.text
  if text.state == TEXT_CLOSED then
    return nil -- though the characters are still there
  end
  return {
    text = text.chars:bytes(text.page_start, text.printed - text.page_start):gsub(".", CHARACTERS),
    waiting = text.state ~= TEXT_PROMPT and m.input_accepted == 1,
  }
end

function observe.menu(m)
  local menu = m.menu
  local kind = MENUS[menu.kind]
  if not kind then
    return nil
  end
  local entries = {}
  for i = 1, menu.count do
    entries[i] = { label = menu.labels[i] }
    if MENU_VALUES[kind] and entries[i].label ~= "CANCEL" then
      entries[i][MENU_VALUES[kind]] = menu.values[i]
    end
  end
  return { kind = kind, entries = entries, cursor = menu.cursor + 1, columns = menu.columns }
end

function observe.keyboard(m)
  if m.busy == 0 and m.scene ~= NAMING then
    return nil
  end
  local keyboard, pages = m.keyboard, {}
  for page = 1, 2 do
    pages[page] = {}
    for row = 1, 4 do
      pages[page][row] = {}
      for column = 1, 9 do
        pages[page][row][column] = fields.charset[m.keyboard_pages[(page - 1) * 37 + (row - 1) * 9 + column - 1]]
      end
    end
  end
  return {
    text = keyboard.typed,
    max_length = 7,
    pages = pages,
    page = keyboard.page + 1,
    row = keyboard.row + 1,
    column = keyboard.column + 1,
    buttons = { page = { "select" }, delete = { "b" }, submit = { "start", "a" } },
  }
end

---Before a game is begun or continued, the belongings are nobody's.
---@param m cartwright.View
---@return cartwright.View
local function belongings(m)
  local vault = m.vault
  if vault.name == "" then
    refuse("wrong_scene", "No game has begun yet.")
  end
  return vault
end

---@param m cartwright.View
---@param member cartwright.View
---@return table
local function describe_member(m, member)
  local moves = {}
  for _, move in ipairs(member.moves) do
    moves[#moves + 1] = move ~= 0 and m.moves[move].name or nil
  end
  local species = m.species[member.species].name
  return { species = species, level = member.level, hp = member.hp, max_hp = member.max_hp, moves = moves }
end

function observe.party(m)
  local vault, members = belongings(m), {}
  for i = 1, vault.party_count do
    members[i] = describe_member(m, vault.party[i])
  end
  return { members = members }
end

function observe.inventory(m)
  local vault, items, badges = belongings(m), {}, {}
  for i = 1, vault.bag_count do
    local slot = vault.bag[i]
    items[i] = { name = m.items[slot.item].name, quantity = slot.quantity ~ (m.vault_key & 0xFF) }
  end
  for i, badge in ipairs(BADGES) do
    badges[#badges + 1] = vault.badges & i ~= 0 and badge or nil
  end
  return { name = vault.name, money = m.money, items = items, badges = badges }
end

function observe.battle(m)
  if m.busy == 0 and m.scene ~= BATTLE then
    return nil
  end
  local battle = m.battle
  local bar = (battle.foe_hp * 18 + battle.foe_max_hp - 1) // battle.foe_max_hp -- as it is drawn
  return {
    kind = battle.against_keeper == 1 and "trainer" or "wild",
    own = describe_member(m, m.vault.party[battle.active + 1]),
    foe = { species = m.species[battle.foe_species].name, level = battle.foe_level, hp_percent = bar * 100 // 18 },
  }
end

---@param m cartwright.View
---@param number integer
---@return string
local function map_id(m, number)
  return (m.map_infos[number].name:lower():gsub(" ", "_"))
end

---@param m cartwright.View
---@param number integer
---@return string[]
local function map_rows(m, number)
  local shape, symbols, rows = m.map_shapes[number], {}, {}
  for tile, kind in ipairs(m.tile_kinds:list()) do
    symbols[string.char(tile - 1)] = TILES[kind]
  end
  for y = 0, shape.height - 1 do
    rows[y + 1] = m.map_tiles:bytes(shape.start + y * shape.width, shape.width):gsub(".", symbols)
  end
  return rows
end

---@param m cartwright.View
---@param number integer
---@return cartwright.Map
local function describe_map(m, number)
  local info, exits, connections = m.map_infos[number], {}, {}
  for i = 0, #m.warps - 1 do
    local warp = m.warps[i]
    if warp.map == number then
      local to = { map = map_id(m, warp.to_map), x = warp.to_x, y = warp.to_y }
      exits[#exits + 1] = { x = warp.x, y = warp.y, to = to }
    end
  end
  if info.north ~= NO_MAP then
    connections[#connections + 1] = { direction = "up", map = map_id(m, info.north), offset = info.north_x }
  end
  if info.south ~= NO_MAP then
    connections[#connections + 1] = { direction = "down", map = map_id(m, info.south), offset = info.south_x }
  end
  return { name = info.name, rows = map_rows(m, number), exits = exits, connections = connections }
end

---@type table<string, cartwright.Hook>
local world = {}

function world.player(m)
  if m.busy == 0 and m.scene ~= WORLD and m.scene ~= FADE then
    return nil
  end
  local player = m.player
  return { map = map_id(m, player.map), x = player.x, y = player.y, facing = FACINGS[player.facing] }
end

function world.map(m, id)
  for number = 0, #m.map_infos - 1 do
    if map_id(m, number) == id then
      return describe_map(m, number)
    end
  end
end

function world.people(m)
  local people = {}
  for slot, person in ipairs(m.people) do
    if person.script ~= 0 then
      people[#people + 1] = { id = slot, kind = "person", x = person.x, y = person.y, wanders = person.wanders == 1 }
    end
  end
  for i = 0, #m.spots - 1 do
    local spot = m.spots[i]
    if spot.map == m.player.map and spot.underfoot == 0 then
      people[#people + 1] = { id = 10 + i, kind = "sign", x = spot.x, y = spot.y, solid = false }
    end
  end
  return people
end

---Reads on until the player must choose again.
---@param game cartwright.Game
---@return table
local function finish_turn(game)
  local result = assert(game.advance_dialog())
  return { completed = result.completed, outcome = result.outcome == "closed" and "battle_ended" or result.outcome }
end

---@param game cartwright.Game
local function require_battle_menu(game)
  local menu = game.observe("menu")
  if not menu or menu.data.kind ~= "battle" then
    refuse("wrong_scene", "The battle's main menu is not open. Use advance_dialog, or press b.")
  end
end

---@type table<string, cartwright.Action>
local actions = {
  use_move = {
    help = "Attack with a move, and read on to the next choice.",
    params = { { name = "move", type = "string", required = true, help = "The move's name." } },
    scenes = { "battle" },
    run = function(game, params)
      require_battle_menu(game)
      local moves = assert(game.observe("battle")).data.own.moves
      for _, move in ipairs(moves) do
        if move == params.move:upper() then
          assert(game.select_menu_entry("FIGHT"))
          assert(game.select_menu_entry(move))
          return finish_turn(game)
        end
      end
      refuse("invalid_argument", "The moves are: " .. table.concat(moves, ", ") .. ".", { moves = moves })
    end,
  },
  flee = {
    help = "Try to run from a wild battle.",
    scenes = { "battle" },
    run = function(game)
      require_battle_menu(game)
      assert(game.select_menu_entry("RUN"))
      return finish_turn(game)
    end,
  },
}

return {
  id = "lanternfall",
  version = 1,
  name = "Lanternfall",
  roms = {
    {
      name = "Game Boy",
      title = "LANTERNFALL",
      sha256 = "a0744aa2f629750c13853362479621ca79ec194ee5e2321a215b80439731fd0e",
      constants = { work_ram = "wram", hero_left = 72, hero_top = 64 },
      addresses = {
        game = 0xC100,
        tile_kinds = 0x07D8,
        map_shapes = 0x07FC,
        map_tiles = 0x081F,
        map_infos = 0x0BF7,
        warps = 0x0C67,
        spots = 0x0CD3,
        species_infos = 0x0CF1,
        move_infos = 0x0D57,
        item_infos = 0x0DBF,
        keyboard_pages = 0x3CE3,
      },
    },
    {
      name = "Game Boy Advance",
      title = "LANTERNFALL",
      sha256 = "ff16ae9fd40741c60f7a0a577368bf440d8d7428d1476f5782b87be4c8325247",
      constants = { work_ram = "ewram", hero_left = 112, hero_top = 72 },
      addresses = {
        game = 0x02000000,
        tile_kinds = 0x080135C3,
        map_shapes = 0x080135A0,
        map_tiles = 0x080131D0,
        map_infos = 0x08013158,
        warps = 0x0801311C,
        spots = 0x080130CE,
        species_infos = 0x08013068,
        move_infos = 0x08013000,
        item_infos = 0x08012F90,
        keyboard_pages = 0x08013D84,
      },
    },
  },
  fields = fields.declare,
  observe = observe,
  world = function(rom)
    function world.camera(m)
      if m.input_accepted ~= 1 and m.text.state == TEXT_CLOSED then
        refuse("state_in_transition", "The view may be between two tiles. Advance a few frames.")
      end
      return { x = m.player.x, y = m.player.y, left = rom.constants.hero_left, top = rom.constants.hero_top }
    end
    return world
  end,
  actions = actions,
  input = { hold_frames = 4, release_frames = 8 }, -- the shop reads the buttons every fourth frame, and lags
}
