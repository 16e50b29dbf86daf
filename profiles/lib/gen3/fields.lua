-- What FireRed and Emerald lay out alike. Each gives its own addresses, and proves them on its own ROM.

local text = require("lib.gen3.text")

local fields = {}

---@param type string
---@return fun(offset?: integer, count?: integer, stride?: integer): cartwright.Field
local function number(type)
  return function(offset, count, stride)
    return { type = type, offset = offset, count = count, stride = stride, first = count and 0 }
  end
end

local u8, u16, s16, u32 = number("u8"), number("u16"), number("s16"), number("u32")

---@param offset? integer
---@param length integer
---@return cartwright.Field
local function name(offset, length)
  return { type = "text", offset = offset, length = length, charset = text.charset, terminator = text.END }
end

---Arrays count from 0, as the games do.
---@param members table<string, cartwright.Field>
---@param count? integer
---@param stride? integer
---@param offset? integer
---@return cartwright.Field
local function struct(members, count, stride, offset)
  return { type = "struct", members = members, count = count, stride = stride, offset = offset, first = count and 0 }
end

---@param region string
---@return fun(offset?: integer, to: cartwright.Field, count?: integer, stride?: integer): cartwright.Field
local function pointer(region)
  return function(offset, to, count, stride)
    local field = number("pointer")(offset, count, stride)
    field.region, field.to = region, to
    return field
  end
end

local to_rom, to_ram = pointer("rom"), pointer("ewram")

---@param field cartwright.Field
---@return cartwright.Field
local function nullable(field)
  field.nullable = true
  return field
end

---@param field cartwright.Field
---@return cartwright.Field
local function hidden(field)
  field.hidden = true
  return field
end

---A frame can end in the middle of the game's logic: while it moves and re-encrypts the save blocks, or
---has a party member decrypted. The flag is down only while the main loop waits for the next frame.
---@param m cartwright.View
---@return boolean
local function at_rest(m)
  return not m.lagging
end

---@param symbol string a key of the ROM's `addresses`
---@param field cartwright.Field
---@return cartwright.Field
local function at(symbol, field)
  field.address, field.source = symbol, "the symbols and headers of pret's matching decompilation"
  return field
end

---@param symbol string
---@param field cartwright.Field
---@return cartwright.Field
local function resting(symbol, field)
  field.valid = at_rest
  return at(symbol, field)
end

---Pointers in ROM to texts in ROM.
---@param count integer
---@param stride integer
---@param offset? integer
---@return cartwright.Field
local function labels(count, stride, offset)
  return to_rom(offset, u8(nil, 32), count, stride)
end

---What can be done with an item: numbers of labels, which lie in ROM or in RAM.
---@param entries integer
---@return cartwright.Field
local function item_menu(entries)
  local in_rom, in_ram = to_rom(entries, u8(nil, 6)), to_ram(entries, u8(nil, 4))
  return struct({ address = u32(entries), in_rom = in_rom, in_ram = in_ram })
end

fields.kit = {
  item_menu = item_menu,
  u8 = u8,
  u16 = u16,
  u32 = u32,
  struct = struct,
  to_ram = to_ram,
  at = at,
  resting = resting,
  labels = labels,
  hidden = hidden,
}

fields.ROM_TEXT_REACH = 256

---@param layout gen3.Layout
---@return cartwright.Field
local function map_header(layout)
  local function tileset(offset)
    local attributes = to_rom(layout.attributes, u8(nil, 1024, layout.attribute_size))
    return to_rom(offset, struct({ behaviors = attributes }))
  end
  local shape = { width = u32(0), height = u32(4), blocks = to_rom(12, u16(nil, 65536)) }
  shape.primary, shape.secondary = tileset(16), tileset(20)
  local warp = struct({ x = s16(0), y = s16(2), to_warp = u8(5), to_number = u8(6), to_group = u8(7) }, 256, 8)
  local sign = struct({ x = u16(0), y = u16(2), kind = u8(5) }, 256, 12)
  local events = { people_count = u8(0), warp_count = u8(1), sign_count = u8(3) }
  local thing = struct({ looks = u8(1), x = s16(4), y = s16(6), hidden_by = u16(20) }, 64, 24)
  events.people, events.warps, events.signs = hidden(to_rom(4, thing)), to_rom(8, warp), to_rom(16, sign)
  local link = struct({ side = u8(0), shift = number("s32")(4), group = u8(8), number = u8(9) }, 16, 12)
  return struct({
    shape = to_rom(0, struct(shape)),
    events = to_rom(4, struct(events)),
    connections = nullable(to_rom(12, struct({ count = u32(0), links = to_rom(4, link) }))),
    place = u8(20),
  })
end

---@param layout gen3.Layout
---@return cartwright.Field
local function progress(layout)
  local person = { id = u8(0), looks = u8(1), x = s16(4), y = s16(6), movement = u8(9), hidden_by = u16(20) }
  return struct({
    map_group = u8(4),
    map_number = u8(5),
    money = u32(layout.money),
    bag_items = u16(layout.bag, 186, 4),
    bag_quantities = u16(layout.bag + 2, 186, 4),
    people = hidden(struct(person, 64, 24, layout.people)),
    flags = hidden(u8(layout.flags, 300)),
  })
end

---@param layout gen3.Layout
---@return table<string, cartwright.Field>
function fields.declare(layout)
  local member = { personality = hidden(u32(0)), trainer = hidden(u32(4)), nickname = name(8, 10) }
  member.checksum, member.secret = hidden(u16(28)), hidden(u32(32, 12))
  member.status, member.level, member.hp, member.max_hp = u8(80), u8(84), u16(86), u16(88)
  member.level.progress = true
  local battler = { species = u16(0), moves = u16(12, 4), pp = u8(36, 4), hp = u16(40), level = u8(42) }
  battler.max_hp, battler.personality, battler.status = u16(44), u32(72), u8(76)
  local object = { flags = u16(0), looks = u8(5), movement = u8(6), id = u8(8), x = s16(16), y = s16(18) }
  object.level = { type = "u8", offset = 11, bits = { 0, 3 } }
  object.facing = { type = "u8", offset = 24, bits = { 0, 3 } }
  local list = struct({ label = to_ram(0, u8(nil, 20)), id = s16(4) }, 256, 8)
  local task = { routine = u32(0), data = s16(8, 16), list = to_ram(8, list) }
  local printer = { next = u32(0), state = u8(28) }
  printer.in_rom = to_rom(0, u8(-fields.ROM_TEXT_REACH, 2 * fields.ROM_TEXT_REACH))
  local keyboard = { typed = name(0x1800, 16), state = u8(0x1E10), page = u8(0x1E22) }
  keyboard.purpose = to_rom(0x1E28, struct({ max_length = u8(1) }))
  local multichoice = { labels = to_rom(0, labels(16, 8)), count = u8(4) }

  return {
    lagging = at("main", { type = "u8", offset = 0x1C, bit = 0 }),
    game_routine = at("main", u32(0)),
    screen_routine = at("main", u32(4)),
    in_battle = at("main", { type = "u8", offset = 0x439, bit = 1 }),
    fading = at("palette_fade", { type = "u8", offset = 7, bit = 7 }),
    task_active = at("tasks", u8(4, 16, 40)),
    tasks = at("tasks", struct(task, 16, 40)),
    controls_locked = at("controls_locked", u8()),
    script = at("script", struct({ mode = u8(1), waits_in = u32(4) })),
    stepping = at("avatar", u8(2)),

    printing = at("printers", u8(27, 32, 36)),
    printers = at("printers", struct(printer, 32, 36)),
    field_text = resting("field_text", u8(nil, 1000)),
    battle_text = resting("battle_text", u8(nil, 300)),
    text_box_corner = at("text_box_corner", u16()),

    menu_cursor = resting("menu", u8(2)),
    menu_last = at("menu", u8(4)),
    start_routine = at("start_routine", u32()),
    save_routine = at("save_routine", u32()),
    start_menu = resting("start_menu", u8(nil, 9)),
    start_labels = at("start_labels", labels(13, 8)),
    shop_labels = at("shop_labels", labels(3, 8)),
    multichoices = at("multichoices", struct(multichoice, 128, 8)),
    party_cursor = resting("party_menu", u8(9)),
    member_menu = resting("member_menu", to_ram(nil, u8(15, 8))),
    member_labels = at("member_labels", labels(33, 8)),
    pocket = resting("pocket", u8()),
    item_labels = at("item_labels", labels(15, 8)),
    keyboard = resting("keyboard", to_ram(nil, struct(keyboard))),
    key_cursor = resting("sprites", struct({ column = s16(0x2E), row = s16(0x30) })),
    keys = at("keys", u8(nil, 96)),

    battle_routine = at("battle_routine", u32()),
    battle_type = resting("battle_type", u32()),
    controllers = at("controllers", u32(nil, 4)),
    battle_command = at("battle_script", nullable(to_rom(nil, u8()))),
    battle_question = at("battle_communication", struct({ state = u8(0), cursor = u8(1) })),
    battle_steps = at("battle_scripting", struct({ level_up = u8(30), learning = u8(31) })),
    action_cursors = resting("action_cursors", u8(nil, 4)),
    move_cursors = resting("move_cursors", u8(nil, 4)),
    target_cursor = resting("target_cursor", u8()),
    battlers = hidden(resting("battlers", struct(battler, 4, 88))),

    party = resting("party", struct(member, 6, 100)),
    progress = resting("save_block_1", to_ram(nil, progress(layout))),
    badges = {
      type = "derived",
      source = "the flags in `progress`, one bit for each badge",
      progress = true,
      read = function(m)
        local first, flags = layout.first_badge_flag, m.progress.flags
        return (flags[first // 8] | flags[first // 8 + 1] << 8) >> first % 8 & 0xFF
      end,
    },
    trainer = resting("save_block_2", to_ram(nil, struct({ name = name(0, 8), key = hidden(u32(layout.key)) }))),
    objects = hidden(resting("objects", struct(object, 16, 36))),
    grid = resting("grid", struct({ width = u32(0), blocks = to_ram(8, u16(nil, 10240)) })),

    maps = at("map_groups", to_rom(nil, to_rom(nil, map_header(layout), 256), #layout.group_sizes)),
    places = at("places", labels(layout.place_count, layout.place_stride)),
    species = at("species_names", struct({ name = name(0, 11) }, 412)),
    moves = at("move_names", struct({ name = name(0, 13) }, 355)),
    items = at("items", struct({ name = name(0, 14), price = u16(16) }, 377, 44)),
  }
end

return fields
