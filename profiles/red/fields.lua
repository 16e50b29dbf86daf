-- Where Pokémon Red keeps things. Each `source` is the name of a symbol in pret/pokered.

local charset = require("charset")
local control = require("control")

local TEXT_END = 0x50

---@param offset integer
---@return cartwright.Field
local function byte(offset)
  return { type = "u8", offset = offset }
end

---The game keeps its amounts with the high byte first.
---@param offset integer
---@return cartwright.Field
local function amount(offset)
  return { type = "u16", offset = offset, big_endian = true }
end

---@param count integer
---@param offset? integer
---@return cartwright.Field
local function bytes(count, offset)
  return { type = "u8", count = count, first = 0, offset = offset }
end

---@param length integer
---@param count? integer
---@return cartwright.Field
local function text(length, count)
  return { type = "text", length = length, count = count, charset = charset, terminator = TEXT_END }
end

---@param members table<string, cartwright.Field>
---@param count? integer
---@param stride? integer
---@return cartwright.Field
local function struct(members, count, stride)
  return { type = "struct", members = members, count = count, stride = stride }
end

---@param offset? integer
---@param target cartwright.Field
---@param bank? "given"
---@return cartwright.Field
local function rom_pointer(offset, target, bank)
  target.bank = bank
  return { type = "pointer", offset = offset, region = "rom", to = target }
end

---@param field cartwright.Field
---@param count integer
---@return cartwright.Field
local function from_zero(field, count)
  field.count, field.first = count, 0
  return field
end

---@param field cartwright.Field
---@return cartwright.Field
local function hidden(field)
  field.hidden = true
  return field
end

---@param symbol string
---@param address integer|integer[] in ROM, its bank comes first
---@param field? cartwright.Field one byte by default
---@return cartwright.Field
local function at(symbol, address, field)
  field = field or { type = "u8" }
  field.address, field.source = address, "pret/pokered: " .. symbol
  return field
end

---@param valid fun(m: cartwright.View): boolean
---@param field cartwright.Field
---@return cartwright.Field
local function only(valid, field)
  field.valid = valid
  return field
end

local playing, placed, fighting = control.is_playing, control.is_placed, control.is_fighting

-- Each neighbour takes 11 bytes, so the pointer to the events is the element of `events` whose
-- index is the number of neighbours.
local map_header = struct({
  tileset = byte(0),
  height = byte(1),
  width = byte(2),
  blocks = rom_pointer(3, bytes(1300)),
  sides = byte(9),
  neighbours = {
    type = "struct",
    offset = 10,
    count = 4,
    stride = 11,
    members = { map = byte(0), y = { type = "s8", offset = 7 }, x = { type = "s8", offset = 8 } },
  },
  events = { type = "pointer", offset = 10, count = 5, first = 0, stride = 11, region = "rom", to = bytes(256) },
})

local sprite = { picture = byte(0), y = byte(0x104), x = byte(0x105), gait = byte(0x106) }
local foe = { hp = amount(1), slot = byte(3), max_hp = amount(15) }
local place = { name = rom_pointer(1, text(20)) }
local doors = { tileset = byte(0), tiles = rom_pointer(1, bytes(4)) }

return {
  main_call = at("wStack, its first word", 0xDFFD, { type = "u16" }),
  stack = hidden(at("wStack", 0xDF7F, { type = "u16", count = 64 })),
  last_routine = at("wPredefID", 0xCC4E),
  buttons_seen = at("hJoyLast", 0xFFB1),
  buttons_taken = at("hJoy5", 0xFFB5),
  buttons_ignored = at("wJoyIgnore", 0xCD6B),
  control_flags = at("wStatusFlags5", 0xD730),
  step_left = at("wWalkCounter", 0xCFC5),
  window_top = at("hWY", 0xFFB0),
  screen = at("wTileMap", 0xC3A0, bytes(360)),

  menu_top = at("wTopMenuItemY", 0xCC24),
  menu_last = at("wMaxMenuItem", 0xCC28),
  cursor_address = at("wMenuCursorLocation", 0xCC30, { type = "u16" }),
  list = at("wListPointer", 0xCF8B, { type = "pointer", region = "wram", to = bytes(101) }),
  list_kind = at("wListMenuID", 0xCF94),
  list_scroll = at("wListScrollOffset", 0xCC36),
  quantity = at("wItemQuantity", 0xCF96),
  max_quantity = at("wMaxItemQuantity", 0xCF97),
  typed = at("wStringBuffer", 0xCF4B, text(11)),

  map = only(placed, at("wCurMap", 0xD35E)),
  y = only(placed, at("wYCoord", 0xD361)),
  x = only(placed, at("wXCoord", 0xD362)),
  facing = only(placed, at("wSpritePlayerStateData1FacingDirection", 0xC109)),
  blocks = only(placed, at("wOverworldMap", 0xC6E8, bytes(1300))),
  warps = only(placed, at("wNumberOfWarps", 0xD3AE, bytes(129))),
  sprite_count = only(placed, at("wNumSprites", 0xD4E1)),
  sprites = hidden(at("wSprite01StateData1", 0xC110, struct(sprite, 15, 16))),
  toggles = hidden(at("wToggleableObjectList", 0xD5CE, bytes(33))),
  toggled_off = hidden(at("wToggleableObjectFlags", 0xD5A6, bytes(32))),

  -- A battle can borrow the name, as the old man's lesson does.
  name = only(placed, at("wPlayerName", 0xD158, text(11))),
  money = only(playing, at("wPlayerMoney", 0xD347, { type = "bcd", length = 3, big_endian = true })),
  badges = only(playing, at("wObtainedBadges", 0xD356, { type = "u8", progress = true })),
  bag = only(playing, at("wNumBagItems", 0xD31D, bytes(41))),
  party_count = only(playing, at("wPartyCount", 0xD163, { type = "u8", progress = true })),
  nicknames = only(control.has_whole_party, at("wPartyMonNicks", 0xD2B5, text(11, 6))),
  party = only(
    control.has_whole_party,
    at(
      "wPartyMons",
      0xD16B,
      struct({
        species = byte(0),
        hp = amount(1),
        status = byte(4),
        moves = bytes(4, 8),
        pp = bytes(4, 29),
        level = { type = "u8", offset = 33, progress = true },
        max_hp = amount(34),
      }, 6, 44)
    )
  ),

  battle_kind = at("wIsInBattle", 0xD057),
  fighter_slot = only(fighting, at("wPlayerMonNumber", 0xCC2F)),
  have_fought = only(fighting, at("wPartyGainExpFlags", 0xD058)),
  fighter = only(
    fighting,
    at(
      "wBattleMon",
      0xD014,
      struct({ hp = amount(1), status = byte(4), moves = bytes(4, 8), max_hp = amount(15), pp = bytes(4, 25) })
    )
  ),
  foe_name = only(fighting, hidden(at("wEnemyMonNick", 0xCFDA, text(11)))),
  foe = only(fighting, hidden(at("wEnemyMon", 0xCFE5, struct(foe)))),
  -- The level in wEnemyMon changes places with the player's while the foe attacks.
  foe_level = only(fighting, hidden(at("wEnemyMonUnmodifiedLevel", 0xCD23))),

  species_names = at("MonsterNames", { 0x07, 0x421E }, text(10, 190)),
  move_names = at("MoveNames", { 0x2C, 0x4000 }, bytes(1600)),
  item_names = at("ItemNames", { 0x01, 0x472B }, bytes(900)),
  item_prices = at("ItemPrices", { 0x01, 0x4608 }, { type = "bcd", length = 3, big_endian = true, count = 97 }),
  machine_prices = at("TechnicalMachinePrices", { 0x1E, 0x7FA7 }, bytes(25)),
  keyboard_pages = at("LowerCaseAlphabet", { 0x01, 0x679E }, bytes(101)),

  map_banks = at("MapHeaderBanks", { 0x03, 0x423D }, bytes(248)),
  map_headers = at("MapHeaderPointers", 0x01AE, from_zero(rom_pointer(nil, map_header, "given"), 248)),
  outdoor_names = at("ExternalMapEntries", { 0x1C, 0x5313 }, from_zero(struct(place), 37)),
  indoor_names = at(
    "InternalMapEntries",
    { 0x1C, 0x5382 },
    struct({ maps_below = byte(0), name = rom_pointer(2, text(20)) }, 60)
  ),
  tilesets = at(
    "Tilesets",
    { 0x03, 0x47BE },
    from_zero(
      struct({
        bank = byte(0),
        blocks = rom_pointer(1, bytes(4096), "given"),
        passable = rom_pointer(5, bytes(32)),
        counters = bytes(3, 7),
        grass = byte(10),
      }, nil, 12),
      24
    )
  ),
  ledges = at("LedgeTiles", { 0x06, 0x66CF }, struct({ facing = byte(0), from = byte(1), tile = byte(2) }, 8, 4)),
  cliffs = at("TilePairCollisionsLand", 0x0C7E, bytes(33)),
  stair_tiles = at("WarpTileIDPointers", { 0x03, 0x44CC }, from_zero(rom_pointer(nil, bytes(8)), 24)),
  door_tiles = at("DoorTileIDPointers", { 0x06, 0x662C }, struct(doors, 13)),
  carpet_tiles = at("WarpTileListPointers", { 0x03, 0x4477 }, from_zero(rom_pointer(nil, bytes(8)), 4)),
}
