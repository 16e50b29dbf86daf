-- Maps, and who stands on them. A map's id is its place's name, its group and its number: "route_1_3_19".

local text = require("lib.gen3.text")

local MARGIN = 7 -- the live grid and its objects count from this far outside the map
local PLAYER = 255
local ACTIVE, INVISIBLE = 1 << 0, 1 << 13
local DOOR = 0x69
local FIRST_SIGN_ID = 1000
local FIRST_LASTING_FLAG = 0x20 -- those below it are cleared with each change of map
local OBSTACLES = { tree = "t", rock = "k", boulder = "B" }
local DIRECTIONS = { "down", "up", "left", "right" }
local SIGN_FACINGS = { [0] = false, "up", "down", "right", "left" } -- other kinds are hidden items

local LEGEND = {
  ["~"] = { name = "water", needs = "surf" },
  ["w"] = { name = "waterfall", needs = "waterfall" },
  ["b"] = { name = "slope or rail", needs = "bicycle" },
  ["t"] = { name = "tree", needs = "cut" },
  ["k"] = { name = "rock", needs = "rock_smash" },
  ["B"] = { name = "boulder", needs = "strength" },
  ["i"] = { name = "ice", slide = true },
  ["E"] = { name = "carries you right", push = "right", once = true },
  ["W"] = { name = "carries you left", push = "left", once = true },
  ["N"] = { name = "carries you up", push = "up", once = true },
  ["Z"] = { name = "carries you down", push = "down", once = true },
}

---@param runs table<integer, string> symbols for consecutive behaviors, by the first; a space skips one
---@param symbols table<integer, string>
---@return table<integer, string>
local function spread(runs, symbols)
  for first, run in pairs(runs) do
    for i = 1, #run do
      symbols[first + i - 1] = run:sub(i, i) ~= " " and run:sub(i, i) or nil
    end
  end
  return symbols
end

-- By a tile's behavior: what it is if it can be entered, and if it cannot.
local OPEN_TILES = { [0x02] = ",", [0x10] = "~~~w~~   ~", [0x22] = "~", [0x40] = "EWNZEWNZi", [0x50] = "~~~~" }
local SOLID_TILES = spread({ [0x38] = "><^v", [0x80] = "=" }, {})
local FENCES = {
  [0x30] = { "right" },
  [0x31] = { "left" },
  [0x32] = { "up" },
  [0x33] = { "down" },
  [0x34] = { "up", "right" },
  [0x35] = { "up", "left" },
  [0x36] = { "down", "right" },
  [0x37] = { "down", "left" },
  [0xC0] = { "up", "down" },
  [0xC1] = { "left", "right" },
  [DOOR] = { "up", "left", "right" },
}

---@param rows string[]
---@param x integer
---@param y integer
---@param symbol string
local function draw(rows, x, y, symbol)
  local row = rows[y + 1]
  if row and x >= 0 and x < #row then
    rows[y + 1] = row:sub(1, x) .. symbol .. row:sub(x + 2)
  end
end

---@param movement integer
---@return boolean
local function wanders(movement)
  return movement >= 2 and movement <= 6 or movement >= 0x19 and movement <= 0x34
end

---@param game gen3.Game
---@param scene table
---@param belongings table
---@return table<string, any>
return function(game, scene, belongings)
  local layout = game.layout
  local open_tiles = spread(layout.tiles, spread(OPEN_TILES, {}))
  local world = { legend = LEGEND }

  ---@param m cartwright.View
  ---@param group integer
  ---@param number integer
  ---@return cartwright.View?
  local function header_of(m, group, number)
    return number < (layout.group_sizes[group + 1] or 0) and m.maps[group][number] or nil
  end

  ---@param m cartwright.View
  ---@param header cartwright.View
  ---@return string
  local function name_of(m, header)
    local place = m.places[header.place - layout.first_place]
    return place and text.label(place) or ""
  end

  ---@param m cartwright.View
  ---@param group integer
  ---@param number integer
  ---@return string
  local function id_of(m, group, number)
    local name = name_of(m, m.maps[group][number]):gsub("é", "e"):gsub("[.']", ""):lower()
    return ("%s_%d_%d"):format(name == "" and "map" or name:gsub("%W", "_"), group, number)
  end

  ---@param m cartwright.View
  ---@return cartwright.View?
  local function player_object(m)
    local objects = m.objects
    for slot = 0, 15 do
      local object = objects[slot]
      if object.id == PLAYER and object.flags & ACTIVE ~= 0 then
        return object
      end
    end
  end

  function world.player(m)
    local screen = scene.screen(m)
    if screen ~= "overworld" and (screen ~= "loading" or m.in_battle) then
      return nil
    end
    local object = screen == "overworld" and not (game.replaying and game.replaying(m)) and player_object(m)
    if not object then
      return refuse("state_in_transition", "The player is not on a map yet. Advance a few frames and ask again.")
    end
    local map = id_of(m, m.progress.map_group, m.progress.map_number)
    local facing = DIRECTIONS[object.facing]
    return { map = map, x = object.x - MARGIN, y = object.y - MARGIN, facing = facing, level = object.level }
  end

  function world.camera(m)
    local player = world.player(m)
    if player and (m.stepping ~= 0 or scene.observe(m).mode == "cutscene") then
      refuse("state_in_transition", "The view may be between two tiles. Advance a few frames.")
    end
    return player and { x = player.x, y = player.y, left = 112, top = 72 }
  end

  ---The player's own map is read from the live grid, in which scripts open and shut ways.
  ---@param m cartwright.View
  ---@param shape cartwright.View
  ---@param is_live boolean
  ---@return integer[][]
  local function read_blocks(m, shape, is_live)
    local width, rows = shape.width, {}
    local blocks, first, stride = shape.blocks, 0, width
    if is_live then
      blocks, stride = m.grid.blocks, m.grid.width
      first = MARGIN * stride + MARGIN
      if stride ~= width + 2 * MARGIN + 1 then
        refuse("semantic_state_unavailable", "The game has built this map itself. Use screenshot and press.")
      end
    end
    for y = 0, shape.height - 1 do
      rows[y + 1] = blocks:list(first + y * stride, width)
    end
    return rows
  end

  ---@param shape cartwright.View
  ---@return table<integer, { behavior: integer, symbol: string, level: string }> by block, filled when asked
  local function block_meanings(shape)
    local primary, secondary, split = shape.primary.behaviors, shape.secondary.behaviors, layout.primary_tiles
    return setmetatable({}, {
      __index = function(known, block)
        local tile = block & 0x3FF
        local behavior = tile < split and primary[tile] or secondary[tile - split]
        local symbol = SOLID_TILES[behavior] or block & 0xC00 ~= 0 and "#" or open_tiles[behavior] or "."
        known[block] = { behavior = behavior, symbol = symbol, level = ("%x"):format(block >> 12) }
        return known[block]
      end,
    })
  end

  ---@param m cartwright.View
  ---@param warp cartwright.View
  ---@return table? nil if the game decides only then, as in a lift
  local function destination(m, warp)
    local group, number = warp.to_group, warp.to_number
    local header = header_of(m, group, number)
    if header and warp.to_warp < header.events.warp_count then
      local landing = header.events.warps[warp.to_warp]
      return { map = id_of(m, group, number), x = landing.x, y = landing.y }
    end
  end

  ---A warp works only on a tile that behaves as one.
  ---@param m cartwright.View
  ---@param events cartwright.View
  ---@param blocks integer[][]
  ---@param meanings table
  ---@param rows string[] gets the doors drawn in
  ---@return table[]
  local function find_exits(m, events, blocks, meanings, rows)
    local exits = {}
    for i = 0, events.warp_count - 1 do
      local warp = events.warps[i]
      local x, y = warp.x, warp.y
      local block = blocks[y + 1] and blocks[y + 1][x + 1]
      local meaning = block and meanings[block]
      local way = meaning and (meaning.symbol ~= "#" or meaning.behavior == DOOR) and layout.warps[meaning.behavior]
      if way then
        exits[#exits + 1] = { x = x, y = y, direction = way ~= true and way or nil, to = destination(m, warp) }
        draw(rows, x, y, "D")
      end
    end
    return exits
  end

  ---On the player's map these are occupants. Elsewhere they are drawn as tiles, or a route would lead
  ---through them, and lead back to them after each interruption of the way around.
  ---@param m cartwright.View
  ---@param events cartwright.View
  ---@param rows string[]
  local function draw_obstacles(m, events, rows)
    for i = 0, events.people_count - 1 do
      local template = events.people[i]
      local thing = layout.things[template.looks]
      local symbol = thing and OBSTACLES[thing.kind]
      if symbol and not (template.hidden_by >= FIRST_LASTING_FLAG and belongings.flag(m, template.hidden_by)) then
        draw(rows, template.x, template.y, symbol)
      end
    end
  end

  ---@param m cartwright.View
  ---@param listed? cartwright.View
  ---@return table[]
  local function find_connections(m, listed)
    local connections = {}
    if not listed then
      return connections
    end
    for i = 0, listed.count - 1 do
      local link = listed.links[i]
      local direction, map = DIRECTIONS[link.side], id_of(m, link.group, link.number)
      connections[#connections + 1] = direction and { direction = direction, map = map, offset = -link.shift }
    end
    return connections
  end

  function world.map(m, id)
    local group_digits, number_digits = id:match("_(%d%d?)_(%d%d?%d?)$")
    if not group_digits then
      return nil
    end
    local group, number = tonumber(group_digits, 10), tonumber(number_digits, 10)
    local header = header_of(m, group, number)
    if not header or id_of(m, group, number) ~= id then
      return nil
    end
    local is_live = group == m.progress.map_group and number == m.progress.map_number
    local blocks = read_blocks(m, header.shape, is_live)
    local meanings, rows, levels, barriers = block_meanings(header.shape), {}, {}, {}
    for y, row in ipairs(blocks) do
      local symbols, heights = {}, {}
      for x = 1, #row do
        local meaning = meanings[row[x]]
        symbols[x], heights[x] = meaning.symbol, meaning.level
        if FENCES[meaning.behavior] then
          for _, side in ipairs(FENCES[meaning.behavior]) do
            barriers[#barriers + 1] = { x = x - 1, y = y - 1, direction = side }
          end
        end
      end
      rows[y], levels[y] = table.concat(symbols), table.concat(heights)
    end
    local map = { name = name_of(m, header), rows = rows, levels = levels, barriers = barriers }
    map.exits = find_exits(m, header.events, blocks, meanings, rows)
    if not is_live then
      draw_obstacles(m, header.events, rows)
    end
    map.connections = find_connections(m, header.connections)
    return map
  end

  ---@param person cartwright.View an object, or the template that it is made from
  ---@param margin integer
  ---@param unseen boolean
  ---@return table
  local function describe(person, margin, unseen)
    local thing = layout.things[person.looks] or {}
    local found = { id = person.id, x = person.x - margin, y = person.y - margin, unseen = unseen or nil }
    found.kind, found.needs, found.wanders = thing.kind or "person", thing.needs, wanders(person.movement)
    found.role = thing.role
    return found
  end

  -- The game keeps objects only near the screen. The others stand where they will appear, unseen.
  function world.people(m)
    local progress = m.progress
    local header, people, present = m.maps[progress.map_group][progress.map_number], {}, {}
    local events, width, height = header.events, header.shape.width, header.shape.height
    local function add(person)
      if person.x >= 0 and person.y >= 0 and person.x < width and person.y < height then
        people[#people + 1], present[person.id] = person, true
      end
    end
    for slot = 0, 15 do
      local object = m.objects[slot]
      if object.flags & ACTIVE ~= 0 and object.id ~= PLAYER then
        add(describe(object, MARGIN, object.flags & INVISIBLE ~= 0))
      end
    end
    for i = 0, events.people_count - 1 do
      local template = progress.people[i]
      if not present[template.id] and not belongings.flag(m, template.hidden_by) then
        add(describe(template, 0, true))
      end
    end
    table.sort(people, function(a, b)
      return a.id < b.id
    end)
    for i = 0, events.sign_count - 1 do
      local sign = events.signs[i]
      local facing = SIGN_FACINGS[sign.kind]
      if facing ~= nil then
        local id = FIRST_SIGN_ID + i
        add({ id = id, kind = "sign", x = sign.x, y = sign.y, solid = false, read_facing = facing or nil })
      end
    end
    return people
  end

  return world
end
