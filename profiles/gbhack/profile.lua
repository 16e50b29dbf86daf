-- GBHack v1.0.1, by statico. Its menus leave no mark outside the stack, so the scene stays unknown.

---The hero has no health before a game and after death, and no place until the dungeon is made.
---@param m cartwright.View
---@return boolean
local function alive(m)
  return m.hp > 0 and m.x > 0
end

---@type cartwright.Profile
return {
  id = "gbhack",
  version = 1,
  roms = {
    {
      sha256 = "f93a27e8b6272771bbba96105a2754f27ffc3f8317d71c063bdbd60dd0d74527",
      title = "GBHACK",
    },
  },
  fields = {
    x = { type = "u8", address = 0xC98C, valid = alive, source = "profile discover" },
    y = { type = "u8", address = 0xC98D, valid = alive, source = "profile discover" },
    hp = { type = "s8", address = 0xC98E, valid = alive, source = "profile search" },
    turn = { type = "u16", address = 0xC99B, valid = alive, source = "profile search" },
  },
  world = {
    player = function(m)
      return { map = "dungeon", x = m.x, y = m.y } -- on whichever level
    end,
  },
}
