-- The player, the maps and who stands on them.

local atlas = require("atlas")
local control = require("control")
local terrain = require("terrain")

local world = { legend = terrain.LEGEND }

local BORDER_BLOCKS, SPRITE_MARGIN = 3, 4
local WANDERS, LED_BY_SCRIPT, FIRST_SIGN_ID = 0xFE, 0x80, 100
local FIRST_OBJECT, BOULDER = 0x3D, 0x3F
local ROLES = { [0x26] = "clerk", [0x29] = "nurse" }
local BETWEEN_MAPS = "The player is between two maps. Advance a few frames and ask again."

local sizes = {}

---@type cartwright.Hook
function world.player(m)
  if not control.is_placed(m) then
    return control.activity(m) == "loading" and refuse("state_in_transition", BETWEEN_MAPS) or nil
  end
  local number, x, y = m.map, m.x, m.y
  if not sizes[number] and atlas.exists(number) then
    local header = atlas.header(m, number)
    sizes[number] = { width = 2 * header.width, height = 2 * header.height }
  end
  local size = sizes[number]
  if not size or x >= size.width or y >= size.height then
    refuse("state_in_transition", BETWEEN_MAPS)
  end
  return { map = atlas.id(m, number), x = x, y = y, facing = terrain.FACINGS[m.facing] }
end

---The player's own map is read from RAM, where a tree may have been cut or a lift sent elsewhere.
---@param m cartwright.View
---@param number integer
---@param live boolean
---@return string[]
local function block_rows(m, number, live)
  local header, rows = atlas.header(m, number), {}
  local width = header.width
  local border = live and BORDER_BLOCKS or 0
  local blocks = live and m.blocks or header.blocks
  for y = 1, header.height do
    rows[y] = blocks:bytes((y - 1 + border) * (width + 2 * border) + border, width)
  end
  return rows
end

---@param m cartwright.View
---@param number integer
---@param live boolean
---@return cartwright.Map
function world.read_map(m, number, live)
  local warps = live and atlas.read_warps(m.warps, 0) or atlas.events(m, number).warps
  return terrain.describe(m, number, block_rows(m, number, live), warps)
end

local known = {}

---@type cartwright.Hook
function world.map(m, id)
  local number = atlas.number(m, id)
  if not number then
    return nil
  end
  local live = control.is_placed(m) and m.map == number
  local key = live and id .. table.concat(block_rows(m, number, true)) .. m.warps:bytes(1, 4 * m.warps[0]) or id
  known[key] = known[key] or world.read_map(m, number, live)
  return known[key]
end

---The sprites that the story has taken off this map, or not put there yet.
---@param m cartwright.View
---@return table<integer, boolean>
local function absent_sprites(m)
  local toggles, flags, absent = m.toggles, m.toggled_off, {}
  for at = 0, #toggles - 2, 2 do
    local slot, flag = toggles[at], toggles[at + 1]
    if slot == 0xFF then
      break
    end
    absent[slot] = flags[flag // 8] >> flag % 8 & 1 == 1
  end
  return absent
end

---@type cartwright.Hook
function world.people(m)
  if m.control_flags & LED_BY_SCRIPT ~= 0 then -- whoever leads the player moves by pixels alone
    refuse("state_in_transition", "The game is moving people. Advance a few frames and ask again.")
  end
  local people, absent, sprites, own_x, own_y = {}, absent_sprites(m), m.sprites, m.x, m.y
  for slot = 1, m.sprite_count do
    local sprite = sprites[slot]
    local picture, x, y = sprite.picture, sprite.x - SPRITE_MARGIN, sprite.y - SPRITE_MARGIN
    if picture ~= 0 and not absent[slot] then
      people[#people + 1] = {
        id = slot,
        kind = picture == BOULDER and "boulder" or picture >= FIRST_OBJECT and "object" or "person",
        role = ROLES[picture],
        needs = picture == BOULDER and "strength" or nil,
        x = x,
        y = y,
        wanders = sprite.gait == WANDERS,
        unseen = (x < own_x - 4 or x > own_x + 5 or math.abs(y - own_y) > 4) or nil,
      }
    end
  end
  for i, sign in ipairs(atlas.events(m, m.map).signs) do
    people[#people + 1] = { id = FIRST_SIGN_ID + i, kind = "sign", x = sign.x, y = sign.y, solid = false }
  end
  return people
end

---@type cartwright.Hook
function world.camera(m)
  local player = world.player(m)
  if player and m.step_left ~= 0 then
    refuse("state_in_transition", "The view is between two tiles. Advance a few frames.")
  end
  return player and { x = player.x, y = player.y, left = 64, top = 64 }
end

return world
