-- Libbet and the Magic Floor v0.08, by Damian Yerrick and Martin Korth.

local rules = require("rules")

-- The game has no scene variable. Each scene sets up the LCD in its own way, and the LCD is off
-- while a floor is made, when the position runs all over it.
local LCD_FLOOR, LCD_PAGE = 0xE3, 0x81
local IN_DOORWAY = 255
local FACINGS = { [0] = "right", "left", "up", "down" }
local POSES_AT_REST = { [0] = true, [10] = true, [11] = true, [21] = true, [22] = true, [33] = true, [34] = true }

---@param m cartwright.View
---@return boolean
local function floor_shown(m)
  return m.lcd == LCD_FLOOR
end

---@param m cartwright.View
---@return boolean
local function playing(m)
  return floor_shown(m) and m.demo == 0
end

---@param m cartwright.View
---@return boolean
local function on_floor(m)
  return playing(m) and m.y ~= IN_DOORWAY
end

---@param address integer
---@param symbol string
---@param valid fun(m: cartwright.View): boolean
---@return cartwright.Field
local function byte(address, symbol, valid)
  return { type = "u8", address = address, valid = valid, source = symbol .. " in the source of v0.08" }
end

local fields = {
  lcd = { type = "u8", address = 0xFF40, source = "the Game Boy's LCDC register" },
  demo = byte(0xC580, "attract_mode", floor_shown),
  floor_index = byte(0xC57F, "cur_floor", playing),
  floor = {
    type = "derived",
    read = function(m)
      return m.floor_index + 1
    end,
  },
  cells = byte(0xC4A8, "floor_map", playing),
  width = byte(0xC4E8, "floor_width", playing),
  height = byte(0xC4E9, "floor_height", playing),
  x = byte(0xC4EA, "cursor_x", on_floor),
  y = byte(0xC4EB, "cursor_y", on_floor),
  max_score = byte(0xC4EC, "max_score", playing),
  score = byte(0xC4ED, "cur_score", playing),
  exit_x = byte(0xC4EE, "exit_x", playing),
  exit_open = byte(0xC4EF, "exit_open", playing),
  pose = byte(0xC599, "roll_frame", playing),
  facing = byte(0xC59C, "cursor_facing", playing),
}
fields.cells.count, fields.cells.first = 64, 0
fields.floor.progress, fields.score.progress, fields.exit_open.progress = true, true, true

---@type table<string, cartwright.Hook>
local observe = {}

function observe.scene(m)
  if m.lcd == LCD_PAGE then
    return { mode = "unknown", screen = "page", input_ready = true } -- the title, the instructions or the results
  elseif not on_floor(m) then
    return { mode = "cutscene" }
  end
  return { mode = "overworld", input_ready = POSES_AT_REST[m.pose] and not rules.is_dead_end(m, m.x, m.y) }
end

function observe.overworld(m)
  local untraced = {}
  for _, place in ipairs(rules.reachable(m)) do
    for _, move in ipairs(rules.moves_from(m, place.x, place.y)) do
      untraced[#untraced + 1] = move.scores and move or nil
    end
  end
  return {
    floor = m.floor,
    score = m.score,
    max_score = m.max_score,
    shades = rules.shades(m),
    door = { x = m.exit_x, open = m.exit_open ~= 0 },
    untraced = untraced, -- the moves that would score, nearest first
  }
end

---@type table<string, cartwright.Hook>
local world = {}

function world.player(m)
  if m.lcd == LCD_PAGE or floor_shown(m) and not playing(m) then
    return nil
  end
  return { map = "floor_" .. m.floor, x = m.x, y = m.y, facing = FACINGS[m.facing] }
end

---The fields as they are now, under the names that `rules` reads.
---@param game cartwright.Game
---@return table
local function floor_now(game)
  local now = assert(game.observe("fields")).data
  local cells = {}
  for i, value in ipairs(now.cells or {}) do
    cells[i - 1] = value
  end
  now.cells = cells
  return now
end

---@param game cartwright.Game
local function wait_until_ready(game)
  while not assert(game.observe("scene")).data.input_ready do
    assert(game.advance(1))
  end
end

---@param game cartwright.Game
---@param move {direction: string, jump: boolean?}
local function make(game, move)
  assert(game.press({ move.direction, move.jump and "a" or nil }, 3, 2))
  wait_until_ready(game)
end

---@type table<string, cartwright.Action>
local actions = {
  roll = {
    help = "Roll one cell or jump two, and wait until Libbet rests. Rolling up into the open door ends the floor.",
    params = {
      { name = "direction", type = "string", required = true, help = "up, down, left or right." },
      { name = "jump", type = "boolean", help = "Jump instead." },
    },
    scenes = { "overworld" },
    run = function(game, params)
      local move = { direction = params.direction:lower(), jump = params.jump or false }
      if not ({ up = true, down = true, left = true, right = true })[move.direction] then
        refuse("invalid_argument", "The direction is up, down, left or right.")
      end
      wait_until_ready(game)
      local before = floor_now(game)
      make(game, move)
      local after = floor_now(game)
      if after.floor ~= before.floor then
        return { completed = true, outcome = "floor_cleared" }
      end
      for _, legal in ipairs(rules.moves_from(before, before.x, before.y)) do
        if legal.direction == move.direction and legal.jump == move.jump then
          local arrived = after.x == legal.to.x and after.y == legal.to.y
          return { completed = arrived, outcome = arrived and "arrived" or "no_response" }
        end
      end
      return { completed = false, outcome = "blocked" }
    end,
  },
  roll_to = {
    help = "Go to a cell of this floor by the fewest moves.",
    params = {
      { name = "x", type = "integer", required = true, help = "From 0, at the left." },
      { name = "y", type = "integer", required = true, help = "From 0, at the far wall." },
    },
    scenes = { "overworld" },
    run = function(game, params)
      wait_until_ready(game)
      for _, place in ipairs(rules.reachable(floor_now(game))) do
        if place.x == params.x and place.y == params.y then
          for _, move in ipairs(place.route) do
            local result = assert(game.roll(move.direction, move.jump))
            if result.outcome ~= "arrived" then
              return { completed = false, outcome = result.outcome }
            end
          end
          return { completed = true, outcome = "arrived" }
        end
      end
      refuse("no_path", "No rolls and jumps let Libbet rest on that cell.")
    end,
  },
}

return {
  id = "libbet",
  version = 1,
  name = "Libbet and the Magic Floor",
  roms = {
    { name = "v0.08", title = "LIBBET", sha256 = "3607412031c8287cf878299ce96e581e85b852dde703806343b95576fa3ff1a9" },
  },
  fields = fields,
  observe = observe,
  world = world,
  actions = actions,
}
