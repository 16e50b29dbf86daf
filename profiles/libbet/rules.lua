-- How Libbet moves. She rolls one cell or jumps two, onto the same shade or the next one. The first
-- move onto the next shade in each direction from a cell leaves a track, and scores.

local DEAD_END, FIRST_TRACK = 0x04, 0x10
local DIRECTIONS = { { "right", 1, 0 }, { "left", -1, 0 }, { "up", 0, -1 }, { "down", 0, 1 } }

---@class libbet.Move
---@field x integer where it begins
---@field y integer
---@field direction string
---@field jump boolean
---@field scores boolean
---@field to {x: integer, y: integer} where she comes to rest

local rules = {}

---@param m cartwright.View
---@param x integer
---@param y integer
---@return integer
local function cell(m, x, y)
  return m.cells[y * 8 + x]
end

---She falls through a cell from which there is no way back, and starts again at the bottom.
---@param m cartwright.View
---@param x integer
---@param y integer
---@return boolean
function rules.is_dead_end(m, x, y)
  return cell(m, x, y) & DEAD_END ~= 0
end

---@param m cartwright.View
---@return string[]
function rules.shades(m)
  local rows = {}
  for y = 0, m.height - 1 do
    rows[y + 1] = ""
    for x = 0, m.width - 1 do
      rows[y + 1] = rows[y + 1] .. (cell(m, x, y) & 3)
    end
  end
  return rows
end

---@param m cartwright.View
---@param x integer
---@param y integer
---@return libbet.Move[]
function rules.moves_from(m, x, y)
  local moves, here = {}, cell(m, x, y)
  for length = 1, 2 do
    for i, step in ipairs(DIRECTIONS) do
      local to = { x = x + step[2] * length, y = y + step[3] * length }
      local on_floor = to.x >= 0 and to.x < m.width and to.y >= 0 and to.y < m.height
      local rise = on_floor and (cell(m, to.x, to.y) - here) & 3
      if rise == 0 or rise == 1 then
        moves[#moves + 1] = {
          x = x,
          y = y,
          direction = step[1],
          jump = length == 2,
          scores = rise == 1 and here & (FIRST_TRACK << (i - 1)) == 0,
          to = rules.is_dead_end(m, to.x, to.y) and { x = m.width // 2, y = m.height - 1 } or to,
        }
      end
    end
  end
  return moves
end

---The cells that she can rest on, nearest first, each with the shortest way there.
---@param m cartwright.View
---@return {x: integer, y: integer, route: libbet.Move[]}[]
function rules.reachable(m)
  local found, seen = { { x = m.x, y = m.y, route = {} } }, { [m.y * 8 + m.x] = true }
  for _, from in ipairs(found) do
    for _, move in ipairs(rules.moves_from(m, from.x, from.y)) do
      local x, y = move.to.x, move.to.y
      if not seen[y * 8 + x] then
        local route = { table.unpack(from.route) }
        route[#route + 1], seen[y * 8 + x] = move, true
        found[#found + 1] = { x = x, y = y, route = route }
      end
    end
  end
  return found
end

return rules
