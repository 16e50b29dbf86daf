-- Plays recorded inputs a frame at a time, and observes everything after each frame. It returns the
-- impossible values that it saw, and the digests, which observing must not have changed.
-- arg[1] is a file with a line for each span of input: its frames, then its buttons.

local game = require("cartwright")

local MAX_FAULTS, FRAMES_A_STEP = 20, 8
local frame, faults, served, refused, jumps = 0, {}, {}, {}, {}

local function expect(holds, what, ...)
  if not holds and #faults < MAX_FAULTS then
    faults[#faults + 1] = ("frame %d: " .. what):format(frame, ...)
  end
end

local function expect_text(text, what)
  expect(type(text) == "string" and not text:find("\u{FFFD}"), "%s is %s", what, text)
end

local function expect_name(name, what)
  expect_text(name, what)
  expect(name ~= "", "%s is empty", what)
end

local function expect_within(value, least, most, what)
  expect(value >= least and value <= most, "%s is %d", what, value)
end

-- A value that is served while the game is busy must be the one from before, or the one after.
local settled, meanwhile = {}, {}
local function expect_no_blip(what, value, at_rest)
  meanwhile[what] = meanwhile[what] or {}
  if not at_rest then
    meanwhile[what][value] = true
    return
  end
  for seen in pairs(meanwhile[what]) do
    local before = settled[what] or seen
    expect(seen == value or seen == before, "%s was %s between %s and %s", what, seen, before, value)
  end
  settled[what], meanwhile[what] = value, {}
end

local function expect_member(member)
  expect_name(member.species, "a species")
  expect_within(member.level, 1, 100, "a level")
  expect_within(member.max_hp, 1, 999, "a most of HP")
  expect_within(member.hp, 0, member.max_hp, "HP")
  expect_within(#member.moves, 1, 4, "the number of moves")
  for i, move in ipairs(member.moves) do
    expect_name(move, "a move")
    expect_within(member.pp and member.pp[i] or 0, 0, 64, "PP")
  end
end

local checks = {}
local all_fainted = false

function checks.party(party, scene)
  local names, hp = {}, 0
  expect_within(#party.members, 0, 6, "the party's size")
  for i, member in ipairs(party.members) do
    expect_member(member)
    names[i], hp = member.species .. " " .. (member.nickname or ""), hp + member.hp
  end
  all_fainted = all_fainted or (#names > 0 and hp == 0)
  expect_no_blip("the party", table.concat(names, ", "), scene.input_ready)
end

function checks.inventory(inventory, scene)
  local items = {}
  for i, item in ipairs(inventory.items) do
    expect_name(item.name, "an item")
    expect_within(item.quantity, 1, 999, "a quantity")
    items[i] = item.quantity .. " " .. item.name
  end
  expect_within(inventory.money, 0, 999999, "the money")
  expect_no_blip("the money", inventory.money, scene.input_ready)
  expect_no_blip("the bag", table.concat(items, ", "), scene.input_ready)
  expect_no_blip("the badges", #inventory.badges, scene.input_ready)
end

function checks.battle(battle, scene)
  if battle.own then
    expect_member(battle.own)
  end
  if battle.foe then
    expect_name(battle.foe.species, "the foe")
    expect_within(battle.foe.level, 1, 100, "the foe's level")
    expect_within(battle.foe.hp_percent, 0, 100, "the foe's bar")
    local dialog = game.observe("dialog") -- a demonstration never waits for input, but names its foe
    local announced = dialog and dialog.data.text:find("Wild " .. battle.foe.species, 1, true)
    expect_no_blip("the foe", battle.foe.species .. battle.foe.level, scene.input_ready or announced)
  end
end

function checks.menu(menu)
  for _, entry in ipairs(menu.entries) do
    expect_name(entry.label, "an entry")
  end
end

local last_line = ""
function checks.dialog(dialog, scene)
  expect_text(dialog.text, "the text")
  expect(scene.mode ~= "overworld", "the map has the text %s", dialog.text)
  local line = dialog.text:match("[^\n]*")
  local is_remnant = #line > 3 and #line < #last_line and last_line:sub(-#line) == line
  expect(not is_remnant, "the text %s is what is left of %s", line, last_line)
  last_line = line
end

local function leads_to(from, to)
  for _, way in ipairs(from.exits or {}) do
    if way.to and way.to.map == to.map and math.abs(way.to.x - to.x) + math.abs(way.to.y - to.y) <= 1 then
      return true
    end
  end
  for _, connection in ipairs(from.connections or {}) do
    if connection.map == to.map then
      return true
    end
  end
end

local last_view, last_view_frame
function checks.overworld(view)
  local at, was = view.position, last_view and last_view.position
  expect_within(at.x, 0, view.width - 1, "x")
  expect_within(at.y, 0, view.height - 1, "y")
  expect(view.facing, "the player faces nowhere")
  local steps = was and was.map == at.map and math.abs(at.x - was.x) + math.abs(at.y - was.y)
  if steps and steps <= 1 + (frame - last_view_frame) // FRAMES_A_STEP then
    local tile = last_view.text_map[at.y + 1]:sub(at.x + 1, at.x + 1)
    expect(tile ~= "#", "the player is in a wall at %d,%d on %s", at.x, at.y, at.map)
  elseif was and not leads_to(last_view, at) then
    jumps[#jumps + 1] = not all_fainted and ("%s to %s"):format(was.map, at.map) or nil
    all_fainted = false
  end
  last_view, last_view_frame = view, frame
end

local KINDS = { "party", "inventory", "battle", "menu", "dialog", "overworld" }
local NEEDED_FOR = { menu = "menu", dialog = "text", overworld = "map" }

local function observe_all()
  local scene = assert(game.observe("scene")).data
  expect(not scene.profile_error, "%s", scene.profile_error)
  for _, kind in ipairs(KINDS) do
    local seen, refusal = game.observe(kind)
    local tally = seen and served or refused
    tally[kind] = (tally[kind] or 0) + 1
    if seen then
      checks[kind](seen.data, scene)
    elseif kind ~= "dialog" or refusal.code ~= "semantic_state_unavailable" then -- a page that is a picture
      expect(refusal.code == "wrong_scene" or refusal.code == "state_in_transition", "%s", refusal.message)
      expect(not (scene.input_ready and scene.focus == NEEDED_FOR[kind]), "%s waits, but is refused", kind)
    end
  end
end

for line in io.lines(arg[1]) do
  local buttons = {}
  for button in line:gmatch("%a+") do
    buttons[#buttons + 1] = button
  end
  for _ = 1, tonumber(line:match("%d+")) do
    frame = assert(#buttons > 0 and game.press(buttons, 1, 0) or game.advance(1)).frame
    observe_all()
  end
end

return { faults = faults, jumps = jumps, served = served, refused = refused, digest = assert(game.digest()) }
