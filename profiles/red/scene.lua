-- Which kind of screen shows, and whether a button would be taken. This runs every other frame of
-- an action, so it reads as little as it can, and its answers are made once.

local control = require("control")
local menus = require("menus")
local text = require("text")

local D_PAD, GAME_STEERS = 0xF0, 0xA0
local FIRST_FONT_TILE, UNDER_PLAYER, WINDOW_OFF = 0x60, 9 * text.WIDTH + 8, 144
local KEYBOARD_END_KEY, END_TILE = 13 * text.WIDTH + 18, 0xF0

---@param mode string
---@param focus? string
---@return table<boolean, table> by whether input is ready
local function both(mode, focus)
  return {
    [true] = { mode = mode, focus = focus, input_ready = true },
    [false] = { mode = mode, focus = focus, input_ready = false },
  }
end

local OVERWORLD, NAMING = both("overworld"), both("naming")
local CUTSCENE, UNKNOWN, TITLE = { mode = "cutscene" }, { mode = "unknown" }, { mode = "unknown", screen = "title" }
local IN_BATTLE = { menu = both("battle", "menu"), text = both("battle", "text"), none = { mode = "battle" } }
local OUTSIDE = { menu = both("menu"), text = both("dialog"), none = CUTSCENE }

---@param m cartwright.View
---@param page? string
---@return string?
local function awaited(m, page)
  if m.buttons_taken ~= 0 then -- the press that ended the last wait, and no wait has begun since
    return nil
  end
  return m.last_routine == control.WAITING_ROUTINE and control.inside(m, control.WAITS)
    or page == "dex" and control.inside(m, control.LAST_DEX_PAGE)
    or nil
end

---The game takes a press as new only after it has seen the last one end.
---@param m cartwright.View
---@param activity red.Activity
---@return table
local function scene_within(m, activity)
  local scenes = activity == "battle" and m.battle_kind ~= 0 and IN_BATTLE or OUTSIDE
  local menu, page = menus.waiting(m), text.page_kind(m)
  local wait = not menu and awaited(m, page)
  if menu == "undecoded" or wait == "undecoded" then
    return UNKNOWN
  elseif menu then
    return (menu == "keyboard" and NAMING or scenes.menu)[m.buttons_seen == 0]
  elseif wait or page then
    return scenes.text[wait == "text" and m.buttons_seen == 0]
  elseif m.window_top ~= WINDOW_OFF and m.screen[KEYBOARD_END_KEY] == END_TILE then
    return NAMING[false]
  elseif activity == "talk" and m.window_top ~= WINDOW_OFF and m.screen[UNDER_PLAYER] >= FIRST_FONT_TILE then
    local at_list = m.screen[2 * text.WIDTH + 4] == 0x79
    return at_list and scenes.menu[false] or UNKNOWN
  end
  return scenes.none
end

local scene = {}

---@type cartwright.Hook
function scene.scene(m)
  local activity = control.activity(m)
  if activity == "idle" or activity == "walking" then
    if m.control_flags & GAME_STEERS ~= 0 or m.buttons_ignored & D_PAD ~= 0 then
      return CUTSCENE
    end
    return OVERWORLD[activity == "idle" and m.step_left == 0]
  elseif activity == "loading" or activity == "start" then
    return CUTSCENE
  elseif not activity or activity == "title" then
    return activity and TITLE or UNKNOWN
  end
  return scene_within(m, activity)
end

local HAS_TEXT = { speech = true, event = true, talk = true, battle = true }

---@type cartwright.Hook
function scene.dialog(m)
  local kind = HAS_TEXT[control.activity(m)] and text.page_kind(m)
  local page, is_whole = text.page(m, kind)
  if not page then
    return nil
  end
  local waiting = awaited(m, kind) == "text"
  if not (is_whole or waiting or menus.waiting(m)) then
    refuse("state_in_transition", "The text box is being redrawn. Advance a few frames and ask again.")
  end
  return { text = page, waiting = waiting }
end

return scene
