-- From a map's blocks to the rows, barriers and exits that walk_to plans on.
--
-- A block is 2 by 2 steps, and a step 2 by 2 tiles, of which the game tests the lower left one.

local atlas = require("atlas")

local terrain = {}

local OVERWORLD, FOREST, HALL, GYM, SHIP, DOCK, CAVE, FACILITY, PLATEAU = 0, 3, 5, 7, 13, 14, 17, 22, 23
local FACINGS = { [0] = "down", [4] = "up", [8] = "left", [12] = "right" }
local STEPS = { down = { 0, 1 }, up = { 0, -1 }, left = { -1, 0 }, right = { 1, 0 } }
local LEDGES = { down = "v", up = "^", left = "<", right = ">" }

-- Tiles that the game's code names, and no table of the ROM. They count where they are not passable.
local SHORE = { ["\x14"] = "~", ["\x32"] = "~", ["\x48"] = "~" }
local WATER = { ["\x14"] = "~" }
local OBSTACLES = {
  [OVERWORLD] = { ["\x14"] = "~", ["\x32"] = "~", ["\x48"] = "~", ["\x3D"] = "T" },
  [GYM] = { ["\x14"] = "~", ["\x50"] = "T" },
  [FOREST] = SHORE,
  [PLATEAU] = SHORE,
  [HALL] = WATER,
  [SHIP] = WATER,
  [DOCK] = WATER,
  [CAVE] = WATER,
  [FACILITY] = WATER,
}
local SPINNERS = { [GYM] = "\x3C\x3D\x4C\x4D", [FACILITY] = "\x20\x21\x30\x31" }

-- Where a door is taken by walking on to a carpet's tile, and not off the map's edge.
local CARPET_TILESETS = { [OVERWORLD] = true, [SHIP] = true, [DOCK] = true, [PLATEAU] = true }
local CARPET_MAPS = { [0x61] = false, [0x52] = true, [0xC7] = true, [0xC8] = true, [0xCA] = true }

terrain.FACINGS = FACINGS
terrain.LEGEND = {
  ["~"] = { name = "water", needs = "surf" },
  T = { name = "small tree", needs = "cut" },
  ["%"] = { name = "spinner", needs = "spinner tiles" },
}

---@param list cartwright.View
---@param last string the byte that ends it
---@return string
local function tiles_until(list, last)
  local tiles = list:bytes()
  return tiles:sub(1, (tiles:find(last, 1, true) or 0) - 1)
end

---@param tiles string
---@param tile string
---@return boolean
local function has(tiles, tile)
  return tile ~= "" and tiles:find(tile, 1, true) ~= nil
end

---Each tile's character in the rows.
---@param m cartwright.View
---@param number integer a tileset's
---@return table<string, string>
local function symbols_of(m, number)
  local tileset, symbols = m.tilesets[number], {}
  local passable, counters = tiles_until(tileset.passable, "\xFF"), tileset.counters:bytes()
  for byte = 0, 255 do
    local tile = string.char(byte)
    if has(passable, tile) then
      symbols[tile] = byte == tileset.grass and "," or has(SPINNERS[number] or "", tile) and "%" or "."
    else
      symbols[tile] = has(counters, tile) and "=" or (OBSTACLES[number] or {})[tile] or "#"
    end
  end
  return symbols
end

---The tested tile of each step.
---@param m cartwright.View
---@param number integer a tileset's
---@param block_rows string[]
---@return string[]
local function tiles_of(m, number, block_rows)
  local tileset = m.tilesets[number]
  local blocks, halves, rows = tileset.blocks(tileset.bank), {}, {}
  for half, first in ipairs({ 4, 12 }) do
    halves[half] = setmetatable({}, {
      __index = function(known, block)
        local at = block:byte() * 16 + first
        known[block] = string.char(blocks[at], blocks[at + 2])
        return known[block]
      end,
    })
  end
  for y, row in ipairs(block_rows) do
    rows[2 * y - 1], rows[2 * y] = row:gsub(".", halves[1]), (row:gsub(".", halves[2]))
  end
  return rows
end

---@param tiles string[]
---@param x integer
---@param y integer
---@param direction? string one step that way
---@return string tile empty off the map
local function tile_at(tiles, x, y, direction)
  if direction then
    x, y = x + STEPS[direction][1], y + STEPS[direction][2]
  end
  return x >= 0 and tiles[y + 1] and tiles[y + 1]:sub(x + 1, x + 1) or ""
end

---@param tiles string[]
---@param tile string
---@param visit fun(x: integer, y: integer)
local function each_place_of(tiles, tile, visit)
  for y, row in ipairs(tiles) do
    local x = row:find(tile, 1, true)
    while x do
      visit(x - 1, y - 1)
      x = row:find(tile, x + 1, true)
    end
  end
end

---Some pairs of passable tiles lie at different heights.
---@param m cartwright.View
---@param tileset integer
---@param tiles string[]
---@return table[] barriers
local function cliffs_of(m, tileset, tiles)
  local barriers = {}
  for number, high, low in m.cliffs:bytes():gmatch("(.)(.)(.)") do
    each_place_of(number:byte() == tileset and tiles or {}, high, function(x, y)
      for facing = 0, 12, 4 do
        if tile_at(tiles, x, y, FACINGS[facing]) == low then
          barriers[#barriers + 1] = { x = x, y = y, direction = FACINGS[facing] }
        end
      end
    end)
  end
  return barriers
end

---@param rows string[]
---@param x integer
---@param y integer
---@param character string
local function draw(rows, x, y, character)
  rows[y + 1] = rows[y + 1]:sub(1, x) .. character .. rows[y + 1]:sub(x + 2)
end

---A ledge's tile is a ledge only beside certain tiles. Elsewhere it is a mountain's side.
---@param m cartwright.View
---@param tiles string[]
---@param rows string[]
local function draw_ledges(m, tiles, rows)
  for _, ledge in ipairs(m.ledges) do
    local direction, from = FACINGS[ledge.facing], string.char(ledge.from)
    local step = STEPS[direction]
    each_place_of(tiles, string.char(ledge.tile), function(x, y)
      if tile_at(tiles, x - step[1], y - step[2]) == from then
        draw(rows, x, y, LEDGES[direction])
      end
    end)
  end
end

---The tiles that take the player as soon as they are stepped on.
---@param m cartwright.View
---@param tileset integer
---@return string
local function doorways_of(m, tileset)
  local tiles = tiles_until(m.stair_tiles[tileset], "\xFF")
  for _, doors in ipairs(m.door_tiles) do
    tiles = doors.tileset == tileset and tiles .. tiles_until(doors.tiles, "\0") or tiles
  end
  return tiles
end

---The way to push on a warp that is no doorway, or nil if it is only a place to arrive.
---@param m cartwright.View
---@param by_carpet boolean
---@param tiles string[]
---@param warp red.Warp
---@return string?
local function way_out(m, by_carpet, tiles, warp)
  for facing = 0, 12, 4 do
    local ahead = tile_at(tiles, warp.x, warp.y, FACINGS[facing])
    if by_carpet and has(tiles_until(m.carpet_tiles[facing // 4], "\xFF"), ahead) then
      return FACINGS[facing]
    end
  end
  for facing = 0, 12, 4 do
    if tile_at(tiles, warp.x, warp.y, FACINGS[facing]) == "" then
      return FACINGS[facing]
    end
  end
end

---@param m cartwright.View
---@param number integer
---@param block_rows string[]
---@param warps red.Warp[]
---@return cartwright.Map
function terrain.describe(m, number, block_rows, warps)
  local header = atlas.header(m, number)
  local tileset = header.tileset
  local tiles, symbols = tiles_of(m, tileset, block_rows), symbols_of(m, tileset)
  local rows, exits, barriers = {}, {}, cliffs_of(m, tileset, tiles)
  for y, row in ipairs(tiles) do
    rows[y] = row:gsub(".", symbols)
  end
  if tileset == OVERWORLD then
    draw_ledges(m, tiles, rows)
  end

  local doorways, by_carpet = doorways_of(m, tileset), CARPET_MAPS[number]
  if by_carpet == nil then
    by_carpet = CARPET_TILESETS[tileset]
  end
  for _, warp in ipairs(warps) do
    local x, y = warp.x, warp.y
    local is_doorway = has(doorways, tile_at(tiles, x, y))
    local direction = not is_doorway and way_out(m, by_carpet, tiles, warp) or nil
    if tile_at(rows, x, y) == "." and (is_doorway or direction) then
      exits[#exits + 1] = { x = x, y = y, direction = direction, to = atlas.destination(m, number, warp) }
      draw(rows, x, y, "D")
    end
  end
  local connections = atlas.connections(m, header)
  return { name = atlas.name(m, number), rows = rows, exits = exits, barriers = barriers, connections = connections }
end

return terrain
