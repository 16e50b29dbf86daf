-- Plays Lanternfall from power-on to its ending, by observations and composite actions.
--
--   cartwright run scripts/play/lanternfall.lua tests/carts/lanternfall.gba -- --picture end.png
--
-- --picture FILE   where to leave a picture of the ending
-- --seed N         wait N frames longer on the title screen, which changes the luck

local game = require("cartwright")
local options = require("lib.options")({ seed = 0, picture = "" })

---@param kind string
---@return table
local function look(kind)
  return assert(game.observe(kind)).data
end

local last_page

---Prints what the game said during an action, and passes the result on.
---@param result? table
---@param refusal? table
---@return table
local function hear(result, refusal)
  assert(result, refusal)
  for _, page in ipairs(result.transcript or {}) do
    if page ~= last_page then
      print(('    "%s"'):format(page))
    end
    last_page = page
  end
  assert(not result.error, result.error and result.error.message)
  return result
end

local function fight()
  local foe = look("battle").foe
  print(("A battle against %s, level %d."):format(foe.species, foe.level))
  hear(game.advance_dialog())
  while look("scene").mode == "battle" do
    local moves = look("battle").own.moves
    hear(game.use_move(moves[3] or moves[1]))
  end
end

---Reads on, and fights if it comes to that.
---@return string outcome
local function read_on()
  local outcome = look("scene").mode == "battle" and "battle_started" or hear(game.advance_dialog()).outcome
  if outcome == "battle_started" then
    fight()
  end
  return outcome
end

---@param map string
---@param x integer
---@param y integer
local function go(map, x, y)
  print(("Walking to %d,%d in %s."):format(x, y, map))
  for _ = 1, 100 do
    local result = hear(game.walk_to({ x = x, y = y, map = map }))
    if result.completed then
      return
    end
    assert(result.outcome == "battle_started" or result.outcome == "dialog_opened", result.outcome)
    read_on()
  end
  error("never arrived")
end

---@param x integer
---@param y integer
local function talk(x, y)
  hear(game.talk_to({ x = x, y = y }))
  read_on()
end

---@param entry string
local function choose(entry)
  print(("Choosing %s."):format(entry))
  if hear(game.select_menu_entry(entry)).scene.mode == "dialog" then
    read_on()
  end
end

local status = assert(game.status())
assert(status.profile and status.profile.id == "lanternfall", status.mode_reason)
print(("Playing %s (%s) on %s."):format(status.rom.title, status.rom.system, status.core.name))

assert(game.advance(120 + options.seed))
assert(game.press("start"))
choose("NEW GAME")
print("Typing a name.")
hear(game.enter_text("Robin"))
read_on()

go("home", 3, 3)
talk(2, 3)
choose("YES")

go("shop", 2, 3)
talk(2, 1)
choose("LAMP OIL")
choose("YES")
choose("CANCEL")

go("tallow", 9, 6)
talk(9, 5)
go("moth_meadow", 7, 4)
talk(7, 3)

repeat -- a lost battle leads home
  go("tower_top", 3, 4)
  talk(3, 3)
until #look("inventory").badges == 2

talk(3, 1)
print("Choosing YES.")
hear(game.select_menu_entry("YES"))
assert(look("fields").won == 1, "the game was not won")
assert(game.press("a"))
if options.picture ~= "" then
  assert(game.save_screenshot(options.picture, { scale = 3 }))
end
hear(game.advance_dialog())

local frame = assert(game.status()).frame
local where = options.picture ~= "" and " The ending is in " .. options.picture .. "." or ""
print(("Won in %d frames.%s"):format(frame, where))
return { won = true, frame = frame }
