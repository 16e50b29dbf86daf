-- Walks to random tiles that the text map shows as reachable, through doors and over the map's
-- edges, and compares each result with what is observed afterwards. It returns a count of each
-- outcome, and every result that was not true. arg: the number of walks, and a seed.

local game = require("cartwright")
local Player = dofile(arg[0]:match("^(.*/)") .. "../../../profiles/lib/pokemon_player.lua")

local BUDGET, MAX_CALLS = 20000, 12
local player = Player.new(game)
local outcomes, faults, maps, stood_on = {}, {}, {}, {}
math.randomseed(tonumber(arg[2]))

local function pick(list)
  return list[math.random(#list)]
end

---A flood fill of its own, so that the planner does not choose its own targets.
local function reachable(view)
  local at = view.position
  local tiles, doors, seen = { at }, {}, { [at.y * 1024 + at.x] = true }
  for _, from in ipairs(tiles) do
    for _, step in ipairs({ { 0, 1 }, { 0, -1 }, { 1, 0 }, { -1, 0 } }) do
      local x, y = from.x + step[1], from.y + step[2]
      local tile = x >= 0 and (view.text_map[y + 1] or ""):sub(x + 1, x + 1)
      local list = (tile == "." or tile == ",") and tiles or tile == "D" and doors
      if list and not seen[y * 1024 + x] then
        seen[y * 1024 + x], list[#list + 1] = true, { map = at.map, x = x, y = y }
      end
    end
  end
  return tiles, doors
end

---A tile just over an edge that can be walked to. The neighbour's size comes from a refusal.
local function across(connection, tiles, view)
  local size = select(2, game.walk_to(-1, -1, connection.map)).bounds
  local direction, shift, beyond = connection.direction, connection.offset or 0, {}
  for _, tile in ipairs(tiles) do
    local x, y = tile.x, tile.y
    beyond[#beyond + 1] = direction == "up" and y == 0 and { x = x + shift, y = size.height - 1 }
      or direction == "down" and y == view.height - 1 and { x = x + shift, y = 0 }
      or direction == "left" and x == 0 and { x = size.width - 1, y = y + shift }
      or direction == "right" and x == view.width - 1 and { x = 0, y = y + shift }
      or nil
  end
  local target = #beyond > 0 and pick(beyond)
  return target and { map = connection.map, x = target.x, y = target.y, unseen = true }
end

local function choose_target()
  local view = player:look("overworld")
  local tiles, doors = reachable(view)
  local luck, connections = math.random(100), view.connections or {}
  maps[view.position.map], stood_on[#stood_on + 1] = true, view.position
  return luck <= 5 and pick(stood_on)
    or luck <= 25 and #connections > 0 and across(pick(connections), tiles, view)
    or luck <= 40 and #doors > 0 and pick(doors)
    or pick(tiles)
end

---Ends a battle or a conversation, saying no to whatever is offered.
local function regain_control()
  for _ = 1, 50 do
    if player:read_on().mode == "overworld" then
      return
    end
    assert(game.press("b"))
  end
  error("the game keeps asking")
end

local function is_at(target)
  local at = player:look("overworld").position
  return at.map == target.map and at.x == target.x and at.y == target.y
end

local function is_true(result, target)
  local mode = player:look("scene").mode
  if result.outcome == "arrived" then
    return is_at(target) ~= (result.through_exit == true)
  elseif result.outcome == "blocked" then
    return result.blocked_by ~= nil
  end
  return mode == ({ battle_started = "battle", dialog_opened = "dialog", choice_open = "menu" })[result.outcome]
end

---The last outcome, or nil for a tile on another map that turns out to be a wall or water.
local function walk(target)
  local outcome
  for _ = 1, MAX_CALLS do
    local before = assert(game.status()).frame
    local result, refusal = game.walk_to({ x = target.x, y = target.y, map = target.map, max_frames = BUDGET })
    local spent = assert(game.status()).frame - before
    local blocker = refusal and refusal.blocked_by
    if refusal and target.unseen and not (blocker and blocker.id) then
      return nil
    end
    outcome = result and result.outcome or refusal.code
    local holds = result and spent == result.frames_used and spent <= BUDGET and is_true(result, target)
      or (blocker and spent == 0)
    if not holds then
      local why = (result or refusal).message or ""
      faults[#faults + 1] = ("to %d,%d on %s: %s %s"):format(target.x, target.y, target.map, outcome, why)
    end
    regain_control()
    if not result or result.completed or outcome == "blocked" then
      break
    end
    outcomes["stops: " .. outcome] = (outcomes["stops: " .. outcome] or 0) + 1
  end
  return outcome
end

regain_control()
local walks = 0
while walks < tonumber(arg[1]) do
  local outcome = walk(choose_target())
  if outcome then
    walks, outcomes[outcome] = walks + 1, (outcomes[outcome] or 0) + 1
  end
end

local names = {}
for name in pairs(maps) do
  names[#names + 1] = name
end
table.sort(names)
return { outcomes = outcomes, faults = faults, maps = names }
