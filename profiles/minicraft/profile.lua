-- Minicraft for GBA v1.2, by Vulcalien. Positions are in pixels, and served on the surface only:
-- each level keeps the player in a place of its own.

local SCENE_GAME, SURFACE = 0x08012D04, 0x0202D856
local FACINGS = { [0] = "up", "left", "down", "right" }

---@param m cartwright.View
---@return boolean
local function playing(m)
  return m.scene == SCENE_GAME
end

---@param m cartwright.View
---@return boolean
local function on_surface(m)
  return playing(m) and m.level == SURFACE
end

---@type cartwright.Profile
return {
  id = "minicraft",
  version = 1,
  roms = {
    {
      sha256 = "d5a9d032396d90de75ceacaa958a22a76bf0729a5aab6052c66ec83933526979",
      title = "MINICRAFTGBA",
    },
  },
  fields = {
    scene = { type = "u32", address = 0x03006A24, source = "profile search" },
    level = { type = "u32", address = 0x03006A6C, source = "profile search" },
    x = { type = "u16", address = 0x02033A58, valid = on_surface, source = "profile discover" },
    y = { type = "u16", address = 0x02033A5A, valid = on_surface, source = "profile discover" },
    facing = { type = "u8", address = 0x02033A5E, bits = { 0, 1 }, valid = on_surface, source = "profile discover" },
  },
  observe = {
    scene = function(m)
      return { mode = playing(m) and "overworld" or "unknown", input_ready = playing(m) }
    end,
  },
  world = {
    player = function(m)
      return { map = "surface", x = m.x, y = m.y, facing = FACINGS[m.facing] }
    end,
  },
}
