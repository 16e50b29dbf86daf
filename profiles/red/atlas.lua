-- The maps as the ROM has them: their names, ids and events.
--
-- Towns and routes have their name as their id: "pallet_town". The ROM names no building, so an
-- indoor map has its place, its style and its number: "pewter_city_gym_54".

local atlas = { OUTDOOR_MAPS = 37 }

local MAPS = 248
local STYLES = "outside house mart forest house hall center gym house gate museum passage gate ship dock tower "
  .. "rooms cave store mansion lab club facility plateau"
local style_of = {}
for style in STYLES:gmatch("%a+") do
  style_of[#style_of + 1] = style
end

-- These numbers have no map, and their headers are garbage.
local UNUSED = {}
for number in ("0B 69 6A 6B 6D 6E 6F 70 72 73 74 75 CC CD CE E7 ED EE F1 F2 F3 F4"):gmatch("%x+") do
  UNUSED[tonumber(number, 16)] = true
end

---@param number integer
---@return boolean
function atlas.exists(number)
  return number < MAPS and not UNUSED[number]
end

---@param m cartwright.View
---@param number integer
---@return cartwright.View
function atlas.header(m, number)
  return m.map_headers[number](m.map_banks[number])
end

---The place that the town map shows for a map.
---@param m cartwright.View
---@param number integer
---@return string
function atlas.name(m, number)
  if number < atlas.OUTDOOR_MAPS then
    return m.outdoor_names[number].name
  end
  for _, group in ipairs(m.indoor_names) do
    if number < group.maps_below then
      return group.name
    end
  end
  error("no name for map " .. number)
end

local ids, numbers = {}, {}

---@param m cartwright.View
---@param number integer
---@return string
function atlas.id(m, number)
  if not ids[number] then
    local id = atlas.name(m, number):gsub("é", "e"):lower():gsub("'", ""):gsub("%W+", "_")
    if number >= atlas.OUTDOOR_MAPS then
      local style = style_of[atlas.header(m, number).tileset + 1]
      id = ("%s_%s%d"):format(id, id:find(style, 1, true) and "" or style .. "_", number)
    end
    ids[number], numbers[id] = id, number
  end
  return ids[number]
end

---@param m cartwright.View
---@param id string
---@return integer?
function atlas.number(m, id)
  for number = 0, numbers[id] and -1 or MAPS - 1 do
    if atlas.exists(number) and atlas.id(m, number) == id then
      break
    end
  end
  return numbers[id]
end

local SIDES = { { 8, "up" }, { 4, "down" }, { 2, "left" }, { 1, "right" } }

---@param m cartwright.View
---@param header cartwright.View
---@return table[]
function atlas.connections(m, header)
  local connections = {}
  for i, side in ipairs(SIDES) do
    if header.sides & side[1] ~= 0 then
      local neighbour = header.neighbours[#connections + 1]
      local offset = i <= 2 and neighbour.x or neighbour.y
      connections[#connections + 1] = { direction = side[2], map = atlas.id(m, neighbour.map), offset = offset }
    end
  end
  return connections
end

---@class red.Warp
---@field x integer
---@field y integer
---@field to_warp integer from 1
---@field to_map integer

---@param bytes cartwright.View
---@param at integer where their count lies
---@return red.Warp[]
function atlas.read_warps(bytes, at)
  local warps = {}
  for i = 1, bytes[at] do
    local y, x, to_warp, to_map = bytes:bytes(at + 4 * i - 3, 4):byte(1, 4)
    warps[i] = { x = x, y = y, to_warp = to_warp + 1, to_map = to_map }
  end
  return warps
end

---@param m cartwright.View
---@param number integer
---@return { warps: red.Warp[], signs: { x: integer, y: integer }[] }
function atlas.read_events(m, number)
  local header = atlas.header(m, number)
  local bytes = header.events[#atlas.connections(m, header)]
  local warps, signs = atlas.read_warps(bytes, 1), {}
  local at = 2 + 4 * #warps
  for i = 1, bytes[at] do
    signs[i] = { y = bytes[at + 3 * i - 2], x = bytes[at + 3 * i - 1] }
  end
  return { warps = warps, signs = signs }
end

local events = {}

---As `read_events`, which it calls once for each map.
---@param m cartwright.View
---@param number integer
---@return table
function atlas.events(m, number)
  events[number] = events[number] or atlas.read_events(m, number)
  return events[number]
end

local BACK_OUTSIDE = 0xFF

---Most doors lead "back outside". That is the outdoor map whose door of that index leads in here;
---a gate has two, and the one that enters nearer wins.
---@param m cartwright.View
---@param number integer
---@param warp red.Warp
---@return integer?
local function outside_of(m, number, warp)
  local best, least = nil, math.huge
  for outdoor = 0, atlas.OUTDOOR_MAPS - 1 do
    local door = atlas.exists(outdoor) and atlas.events(m, outdoor).warps[warp.to_warp]
    local entry = door and door.to_map == number and atlas.events(m, number).warps[door.to_warp]
    local distance = entry and math.abs(entry.x - warp.x) + math.abs(entry.y - warp.y)
    if distance and distance < least then
      best, least = outdoor, distance
    end
  end
  return best
end

---@param m cartwright.View
---@param number integer
---@param warp red.Warp
---@return cartwright.Place?
function atlas.destination(m, number, warp)
  local map = warp.to_map ---@type integer?
  if map == BACK_OUTSIDE then
    map = outside_of(m, number, warp)
  end
  local landing = map and atlas.exists(map) and atlas.events(m, map).warps[warp.to_warp]
  return map and landing and { map = atlas.id(m, map), x = landing.x, y = landing.y } or nil
end

return atlas
