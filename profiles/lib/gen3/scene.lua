-- Who has the buttons. These games keep no such variable: it follows from which routines are running.
-- A game's `routines` name them: the screen's, each task's, and each battler's controller.

local fields = require("lib.gen3.fields")
local text = require("lib.gen3.text")

local SCRIPT_WAITS = 2
local KEYBOARD_TAKES_KEYS = 2
local LEARN_MOVE, STOP_LEARNING, YES_NO, LEVEL_UP, NICKNAME = 0x5A, 0x5B, 0x67, 0x6C, 0xF3
local EVOLUTION_OFFERS_MOVE, EVOLUTION_ASKS = 22, 4
local BUFFERS, LONGEST_PAGE = { "field_text", "battle_text" }, 160

-- What waits for a button without being a menu.
local NO_MENU = { prompt = true, undecoded = true, busy = true }
-- Menus that take input during a fade, with which a game may flash the targets of a move.
local FLASHES = { moves = true, target = true }

---@param game gen3.Game
---@return table
return function(game)
  local routines = game.routines
  local scene = {}

  ---@param address integer
  ---@return string?
  local function named(address)
    return routines[address - 1] -- the lowest bit only marks Thumb code
  end

  ---Tasks that take input in some of their states only.
  ---@type table<string, fun(m: cartwright.View, task: cartwright.View): string?>
  local gates = {
    start = function(m)
      local step = named(m.start_routine)
      return step == "saving" and named(m.save_routine) or step == "start" and step or nil
    end,
    script_yes_no = function(_, task)
      return task.data[2] >= 5 and "yes_no" or "busy"
    end,
    choice = function(m, task) -- some, such as the PC's, are put together as they open
      local listed = m.multichoices[task.data[7]]
      return listed and listed.count == m.menu_last + 1 and "choice" or "undecoded"
    end,
    after_text = function(m) -- it outlasts its text only if what follows waits for a button
      return not m.printing:bytes():find("\1", 1, true) and "prompt" or nil
    end,
    evolution = function(_, task)
      return task.data[0] == EVOLUTION_OFFERS_MOVE and task.data[6] == EVOLUTION_ASKS and "battle_yes_no" or nil
    end,
  }

  ---@param m cartwright.View
  ---@return string? waiter
  ---@return cartwright.View? task
  local function waiting_task(m)
    local active, tasks = m.task_active:bytes(), m.tasks
    local found, found_task
    local slot = active:find("\1", 1, true)
    while slot and found ~= "busy" do
      local task = tasks[slot - 1]
      local waiter = named(task.routine)
      if gates[waiter] then
        waiter = gates[waiter](m, task)
      end
      if waiter then
        found, found_task = waiter, task
      end
      slot = active:find("\1", slot + 1, true)
    end
    return found, found_task
  end

  ---@param m cartwright.View
  ---@return string? waiter
  ---@return integer? battler
  local function waiting_in_battle(m)
    for battler = 0, 2, 2 do
      local waiter = named(m.controllers[battler])
      if waiter then
        return waiter, battler
      end
    end
    local command = m.battle_command
    if command == LEVEL_UP then
      local step = m.battle_steps.level_up
      return (step == 6 or step == 8) and "prompt" or nil
    elseif command == LEARN_MOVE or command == STOP_LEARNING then
      return m.battle_steps.learning == 1 and "battle_yes_no" or nil
    elseif command == YES_NO or command == NICKNAME then
      return m.battle_question.state == 1 and "battle_yes_no" or nil
    end
  end

  ---@param m cartwright.View
  ---@param screen? string
  ---@return string? waiter a menu's name, or one of NO_MENU
  ---@return any whose the task or the battler
  local function waiting(m, screen)
    local waiter, whose = waiting_task(m)
    if waiter then
      return waiter, whose
    elseif screen == "battle" then
      return waiting_in_battle(m)
    elseif screen == "overworld" and m.script.mode == SCRIPT_WAITS and named(m.script.waits_in) == "prompt" then
      return "prompt"
    end
  end

  ---@param m cartwright.View
  ---@return boolean
  local function text_box_is_up(m)
    return m.text_box_corner == game.layout.text_box_tile
  end

  ---A box that is closed early leaves its printer active.
  ---@param m cartwright.View
  ---@param screen? string
  ---@return cartwright.View?
  local function active_printer(m, screen)
    local slot = m.printing:bytes():find("\1", screen == "overworld" and not text_box_is_up(m) and 2 or 1, true)
    return slot and m.printers[slot - 1]
  end

  ---@param printer? cartwright.View
  ---@return boolean
  local function waits_for_button(printer)
    local state = printer and printer.state or 0
    return state >= 1 and state <= 3
  end

  ---@param m cartwright.View
  ---@param printer cartwright.View
  ---@return cartwright.View? buffer in RAM, that it prints from
  ---@return integer? taken how many of its bytes
  local function buffer_of(m, printer)
    local next_byte = printer.next
    for _, name in ipairs(BUFFERS) do
      local buffer, taken = m[name], next_byte - game.rom.addresses[name]
      if taken >= 0 and taken <= #buffer then
        return buffer, taken
      end
    end
    if game.heap_text then
      local buffer, address = game.heap_text(m)
      if buffer and next_byte >= address and next_byte <= address + #buffer then
        return buffer, next_byte - address
      end
    end
  end

  ---A menu can open, and take a press, in the very frame in which a text ends. So a letter must be left.
  ---@param m cartwright.View
  ---@param printer cartwright.View
  ---@return boolean
  local function can_hurry(m, printer)
    local buffer, taken = buffer_of(m, printer)
    return buffer ~= nil and printer.state == 0 and text.charset[buffer[taken]] ~= nil and buffer[taken + 1] ~= text.END
  end

  ---@param m cartwright.View
  ---@return string? screen nil if it is not decoded
  function scene.screen(m)
    if not (game.covered and game.covered(m)) then
      return named(m.screen_routine)
    end
  end

  ---@param m cartwright.View
  ---@return string? name
  ---@return any whose
  function scene.menu(m)
    local screen = scene.screen(m)
    local waiter, whose = waiting(m, screen)
    if screen and not NO_MENU[waiter] then
      return waiter, whose
    end
  end

  ---@param m cartwright.View
  ---@return table
  function scene.observe(m)
    local screen = scene.screen(m)
    if screen == "title" or not screen then
      return { mode = "unknown", screen = screen }
    elseif screen == "loading" or screen == "overworld" and game.replaying and game.replaying(m) then
      return { mode = m.in_battle and "battle" or "cutscene" }
    end
    local calm = not m.lagging and not m.fading
    if screen == "naming" then
      return { mode = "naming", input_ready = calm and m.keyboard.state == KEYBOARD_TAKES_KEYS }
    elseif screen == "overworld" and m.controls_locked == 0 then
      return { mode = "overworld", input_ready = calm and m.stepping == 0 }
    end

    local waiter, battle = waiting(m, screen), m.in_battle and "battle"
    if waiter == "undecoded" then
      return { mode = "unknown" }
    elseif waiter and waiter ~= "prompt" then
      local ready = waiter ~= "busy" and (calm or FLASHES[waiter] and not m.lagging) or false
      return { mode = battle or "menu", focus = "menu", input_ready = ready }
    end
    local printer = active_printer(m, screen)
    if waiter or printer then
      local ready = waits_for_button(printer) or waiter ~= nil and not printer
      local printing = calm and not waiter and printer and can_hurry(m, printer) or nil
      return { mode = battle or "dialog", focus = "text", input_ready = calm and ready, printing = printing }
    end
    return { mode = battle or "cutscene" }
  end

  ---A text in ROM begins where the one before it ends.
  ---@param printer cartwright.View
  ---@return string?
  local function page_in_rom(printer)
    local bytes, first = printer.in_rom:bytes(), fields.ROM_TEXT_REACH
    while first > 1 and bytes:byte(first - 1) ~= text.END do
      first = first - 1
    end
    return text.page(bytes:sub(first), fields.ROM_TEXT_REACH - first + 1)
  end

  ---@param m cartwright.View
  ---@param printer cartwright.View
  ---@param finished boolean then its buffer may hold another text by now
  ---@return string?
  local function page_of(m, printer, finished)
    local buffer, taken = buffer_of(m, printer)
    if not (buffer and taken) then
      return printer.next >> 24 == 8 and not finished and page_in_rom(printer) or nil
    end
    local bytes = buffer:bytes(0, math.min(taken + LONGEST_PAGE, #buffer))
    return (not finished or bytes:byte(taken) == text.END) and text.page(bytes, taken) or nil
  end

  ---Gives each page whole from its first letter on, so that none is cut short between two looks.
  ---@param m cartwright.View
  ---@return table?
  function scene.dialog(m)
    local screen = scene.screen(m)
    if not screen or screen == "loading" or screen == "title" or screen == "overworld" and m.controls_locked == 0 then
      return nil
    end
    local printer, waiter, stays = active_printer(m, screen), nil, false
    if not printer then
      waiter = waiting(m, screen)
      local asks = waiter == "battle_yes_no" or screen == "speech" and (waiter == "yes_no" or waiter == "prompt")
      stays = asks or screen == "overworld" and text_box_is_up(m)
      if not stays and waiter ~= "prompt" then
        return nil
      end
    end
    local page = (printer or stays) and page_of(m, printer or m.printers[0], not printer)
    if not page then
      refuse("semantic_state_unavailable", "What is shown is not in memory as text. Use screenshot.")
    end
    return { text = page, waiting = waiter == "prompt" or waits_for_button(printer) }
  end

  return scene
end
