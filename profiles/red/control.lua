-- What the game is doing. Red keeps no variable for that, and its menus and text boxes are loops
-- that wait inside the routine that opened them. So this reads the return addresses on the stack.
--
-- The main loop runs at the stack's base, and `main_call` is always the live return address into
-- it. Deeper words may be left over, but each caller named here overwrites its own with its next
-- call. Every address follows a `call` in the routine of pret/pokered that is named beside it.

local control = {}

local ENTER_MAP, MAP_LOOP, MAP_LOOP_WALKS, MAP_LOOP_END, PLAY_END = 0x03A6, 0x03FF, 0x04EB, 0x062C, 0x0997

---@alias red.Activity "title"|"start"|"speech"|"loading"|"idle"|"walking"|"event"|"talk"|"battle"

---@type table<integer, red.Activity>
local MAIN_CALLS = {
  [0x041A] = "event", -- JoypadOverworld, which runs the map's script
  [0x0625] = "event", -- ApplyOutOfBattlePoisonDamage
  [0x046E] = "talk", -- CheckForHiddenEventOrBookshelfOrCardKeyDoor
  [0x0499] = "talk", -- DisplayTextID
  [0x0578] = "battle", -- NewBattle, on a turn
  [0x062F] = "battle", -- NewBattle, after a step
  [0x5D5A] = "speech", -- OakSpeech
  [0x5D5F] = "start", -- StartNewGame's pause
  [0x5D78] = "start", -- SpecialEnterMap's pause
}
local TITLE_FIRST, TITLE_LAST = 0x443B, 0x4459 -- DisplayTitleScreen's loop
local MAIN_MENU = 0x5B87

---@param m cartwright.View
---@return red.Activity?
function control.activity(m)
  local call = m.main_call
  local activity = MAIN_CALLS[call]
  if activity then
    return activity
  elseif call >= MAP_LOOP and call <= MAP_LOOP_END then
    return call <= MAP_LOOP_WALKS and "idle" or "walking"
  elseif call >= ENTER_MAP and call <= PLAY_END then
    return "loading"
  elseif call == MAIN_MENU then
    return "speech"
  end
  return call >= TITLE_FIRST and call <= TITLE_LAST and "title" or nil
end

---The value for the outermost of these return addresses that is on the stack.
---@generic T
---@param m cartwright.View
---@param callers table<integer, T>
---@return T?
function control.inside(m, callers)
  local stack = m.stack:list()
  for i = #stack, 1, -1 do
    local found = callers[stack[i]]
    if found then
      return found
    end
  end
end

local PLACED = { idle = true, walking = true, event = true, talk = true }

---Whether the map's number and the player's tile belong together. A door changes the number first.
---@param m cartwright.View
---@return boolean
function control.is_placed(m)
  return PLACED[control.activity(m)] == true
end

---@param m cartwright.View
---@return boolean
function control.is_playing(m)
  local activity = control.activity(m)
  return PLACED[activity] or activity == "battle" or activity == "loading"
end

---@param m cartwright.View
---@return boolean
function control.is_fighting(m)
  return control.activity(m) == "battle" and m.battle_kind ~= 0
end

local ADDING_MEMBER = { [0x733F] = true } -- _AddPartyMon, while it asks for a nickname

---A new member is counted long before it is written.
---@param m cartwright.View
---@return boolean
function control.has_whole_party(m)
  return control.is_playing(m) and not control.inside(m, ADDING_MEMBER)
end

-- The kind of menu for each caller of HandleMenuInput, and for two loops of the same sort.
control.MENUS = {
  [MAIN_MENU] = "title",
  [0x6966] = "names", -- ChoosePlayerName
  [0x69AD] = "names", -- ChooseRivalName
  [0x2AF5] = "start", -- RedisplayStartMenu
  [0x2C87] = "list", -- DisplayListMenuIDLoop
  [0x1467] = "party", -- HandlePartyMenuInput
  [0x710B] = "member", -- StartMenu_Pokemon
  [0x5136] = "member", -- PartyMenuOrRockOrRun
  [0x737A] = "item", -- StartMenu_Item
  [0x7527] = "clerk", -- DoBuySellQuitMenu
  [0x75F3] = "yes_no", -- DisplayTwoOptionMenu, with NO first
  [0x760A] = "yes_no",
  [0x4F68] = "battle", -- DisplayBattleMenu, in its left column
  [0x4FA8] = "battle",
  [0x5336] = "moves", -- SelectMenuItem
  [0x6F7C] = "forget_move", -- TryingToLearn
  [0x7953] = "pc", -- PlayerPCMenu
  [0x7E58] = "pc", -- PCMainMenu
  [0x2D8C] = "quantity", -- DisplayChooseQuantityMenu
  [0x660B] = "keyboard", -- DisplayNamingScreen
  [0x6612] = "keyboard",
}
-- The other callers: Bill's PC, the Pokédex, link play, the slots, prizes, drinks, fossils and boards.
local UNDECODED = "5567 5792 78C5 6C51 40AF 421D 557C 5609 56B1 56D5 5C55 73DE 676A 4F35 4456 504A 57DA 5C72 5D3E"
for caller in UNDECODED:gmatch("%x+") do
  control.MENUS[tonumber(caller, 16)] = "undecoded"
end

-- The callers of WaitForTextScrollButtonPress, which runs this routine on each turn of its loop.
control.WAITING_ROUTINE = 0x2D
control.WAITS = {
  [0x29DF] = "text", -- AfterDisplayingTextID
  [0x38A2] = "text", -- ManualTextScroll
  [0x5411] = "text", -- GainExperience
  [0x5DDF] = "text", -- ItemUseMedicine
  [0x5EFF] = "text",
  [0x6571] = "text", -- PrintItemUseTextAndRemoveItem
  [0x6787] = "text", -- FoundHiddenItemText
  [0x5C0F] = "text", -- DisplayMonFrontSpriteInBox
  [0x6A7A] = "undecoded", -- StatusScreen
  [0x6C74] = "undecoded",
}
control.LAST_DEX_PAGE = { [0x4426] = "text" } -- ShowPokedexDataInternal

control.BATTLE_PROPER = { [0x7033] = true } -- _InitBattleCommon, once the two sides are shown
control.LOADING_FOE = { [0x49AD] = true, [0x6F93] = true } -- EnemySendOutFirstMon, InitWildBattle

return control
