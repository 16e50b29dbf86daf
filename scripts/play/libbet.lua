-- Plays Libbet and the Magic Floor v0.08 by its profile.
--
--   cartwright run scripts/play/libbet.lua libbet.gb -- --floors 2
--
-- --floors N   how many floors to clear, from 1 (the default) to all 6

local game = require("cartwright")

local floors = #arg == 0 and 1 or #arg == 2 and arg[1] == "--floors" and math.tointeger(tonumber(arg[2]))
if not floors or floors < 1 or floors > 6 then
  io.stderr:write("The only option is --floors N, from 1 to 6.\n")
  os.exit(2)
end

local status = assert(game.status())
if not status.profile or status.profile.id ~= "libbet" then
  io.stderr:write("This script needs Libbet's profile. ", status.mode_reason, "\n")
  os.exit(2)
end

---@param kind string
---@return table
local function look(kind)
  return assert(game.observe(kind)).data
end

---Makes the nearest new track or, with none left, heads for the door.
---@param floor table
---@return table result
local function next_move(floor)
  local move = floor.untraced[1] or { x = floor.door.x, y = 0, direction = "up" }
  if move.x ~= floor.position.x or move.y ~= floor.position.y then
    return assert(game.roll_to(move.x, move.y))
  end
  return assert(game.roll(move.direction, move.jump))
end

local function clear_floor()
  local floor = look("overworld")
  print(("Floor %d: %s"):format(floor.floor, table.concat(floor.shades, " ")))
  for _ = 1, 1000 do
    local result = next_move(floor)
    if result.outcome == "floor_cleared" then
      print(("Cleared floor %d at frame %d."):format(floor.floor, game.status().frame))
      return
    end
    assert(result.completed, result.outcome)
    floor = look("overworld")
  end
  error("the floor did not end")
end

while look("scene").mode ~= "overworld" do
  assert(look("scene").screen == "page" and game.press("start", 4, 16) or game.advance(16))
end
for _ = 1, floors do
  clear_floor()
end
return { floors_cleared = floors }
