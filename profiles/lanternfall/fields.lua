-- Where Lanternfall keeps things. RAM is one struct, `game`, with the same offsets on both systems.

local RAM = "tests/carts/lanternfall/ram.h"
local ROM = "tests/carts/lanternfall/game.h, at the address in the build's symbols"

local charset = { [1] = "\n" }
local glyphs = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.,!?'-:/$ "
for i = 1, #glyphs do
  charset[0x7F + i] = glyphs:sub(i, i)
end

---@param offset integer
---@return cartwright.Field
local function byte(offset)
  return { type = "u8", offset = offset }
end

---@param offset integer
---@return cartwright.Field
local function progress(offset)
  return { type = "u8", offset = offset, progress = true }
end

---@param offset integer
---@param length integer
---@return cartwright.Field
local function text(offset, length)
  return { type = "text", offset = offset, length = length, charset = charset, terminator = 0 }
end

---RAM is half written while a frame's logic is under way. At power-on it is garbage, until the
---start-up code has cleared it.
---@param m cartwright.View
---@return boolean
local function started(m)
  return m.busy == 0 and m.scene <= 5
end

---@param m cartwright.View
---@return boolean
local function vault_at_rest(m)
  return started(m) and m.vault_moving == 0
end

---@param scene integer
---@return fun(m: cartwright.View): boolean
local function during(scene)
  return function(m)
    return started(m) and m.scene == scene
  end
end

local in_naming, in_world, in_battle = during(2), during(3), during(4)

---@param offset integer
---@param valid? fun(m: cartwright.View): boolean
---@param field cartwright.Field
---@return cartwright.Field
local function in_game(offset, valid, field)
  field.address, field.offset, field.valid, field.source = "game", offset, valid, RAM
  return field
end

---@param offset integer
---@param valid fun(m: cartwright.View): boolean
---@param members table<string, cartwright.Field>
---@return cartwright.Field
local function struct(offset, valid, members)
  return in_game(offset, valid, { type = "struct", members = members })
end

---A table in ROM, indexed from 0 as the game does.
---@param symbol string
---@param count integer
---@param stride integer
---@param members table<string, cartwright.Field>
---@return cartwright.Field
local function rom_table(symbol, count, stride, members)
  local field = { type = "struct", address = symbol, members = members, source = ROM }
  field.count, field.first, field.stride = count, 0, stride
  return field
end

---@param symbol string
---@param count integer
---@return cartwright.Field
local function rom_bytes(symbol, count)
  return { type = "u8", address = symbol, count = count, first = 0, source = ROM }
end

local vault = {
  money = { type = "u16", offset = 0 },
  badges = progress(2),
  bag_count = byte(3),
  party_count = progress(4),
  bag = { type = "struct", offset = 5, count = 8, members = { item = byte(0), quantity = byte(1) } },
  party = {
    type = "struct",
    offset = 21,
    count = 2,
    members = {
      species = byte(0),
      level = progress(1),
      hp = byte(2),
      max_hp = byte(3),
      moves = { type = "u8", offset = 4, count = 4 },
    },
  },
  name = text(37, 8),
}

---@param rom cartwright.Rom
---@return table<string, cartwright.Field>
local function fields(rom)
  return {
    vault = in_game(0, vault_at_rest, {
      type = "pointer",
      region = rom.constants.work_ram,
      to = { type = "struct", members = vault },
    }),
    vault_key = in_game(4, vault_at_rest, { type = "u16" }),
    vault_moving = in_game(6, nil, { type = "u8" }),
    busy = in_game(7, nil, { type = "u8" }),
    scene = in_game(8, nil, { type = "u8" }),
    won = in_game(14, started, { type = "u8", progress = true }),
    input_accepted = in_game(19, started, { type = "u8" }),
    money = {
      type = "derived",
      read = function(m)
        return m.vault.money ~ m.vault_key
      end,
    },
    player = struct(29, in_world, { map = byte(0), x = byte(1), y = byte(2), facing = byte(3) }),
    people = in_game(39, in_world, {
      type = "struct",
      count = 4,
      stride = 8,
      members = { script = byte(0), wanders = byte(2), x = byte(3), y = byte(4) },
    }),
    battle = struct(71, in_battle, {
      foe_species = byte(0),
      foe_level = byte(1),
      foe_hp = { type = "u8", offset = 2, hidden = true },
      foe_max_hp = { type = "u8", offset = 3, hidden = true },
      against_keeper = byte(9),
      active = byte(10),
    }),
    menu = struct(84, started, {
      kind = byte(0),
      count = byte(1),
      columns = byte(2),
      cursor = byte(4),
      values = { type = "u8", offset = 7, count = 8 },
      labels = { type = "text", offset = 15, count = 8, length = 12, charset = charset, terminator = 0 },
    }),
    text = struct(195, started, {
      state = byte(0),
      page_start = byte(2),
      printed = byte(3),
      chars = { type = "u8", offset = 5, count = 160, first = 0 },
    }),
    -- It lies over the map's grid.
    keyboard = struct(488, in_naming, { page = byte(0), column = byte(1), row = byte(2), typed = text(4, 8) }),

    tile_kinds = rom_bytes("tile_kinds", 36),
    map_tiles = rom_bytes("map_tiles", 976),
    keyboard_pages = rom_bytes("keyboard_pages", 74),
    map_shapes = rom_table("map_shapes", 7, 5, {
      width = byte(0),
      height = byte(1),
      start = { type = "u16", offset = 3 },
    }),
    map_infos = rom_table("map_infos", 7, 16, {
      name = text(0, 12),
      north = byte(12),
      south = byte(13),
      north_x = { type = "s8", offset = 14 },
      south_x = { type = "s8", offset = 15 },
    }),
    warps = rom_table("warps", 10, 6, {
      map = byte(0),
      x = byte(1),
      y = byte(2),
      to_map = byte(3),
      to_x = byte(4),
      to_y = byte(5),
    }),
    spots = rom_table("spots", 6, 5, { map = byte(0), x = byte(1), y = byte(2), underfoot = byte(4) }),
    species = rom_table("species_infos", 6, 17, { name = text(0, 12) }),
    moves = rom_table("move_infos", 8, 13, { name = text(0, 12) }),
    items = rom_table("item_infos", 8, 14, { name = text(0, 12) }),
  }
end

return { declare = fields, charset = charset }
