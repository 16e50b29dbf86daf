-- Menus and the keyboard. The cursor is the arrow on the screen, so an entry is always seen under it.

local belongings = require("belongings")
local charset = require("charset")
local control = require("control")
local text = require("text")

local menus = {}

local WIDTH, SCREEN_ADDRESS = text.WIDTH, 0xC3A0
local HOLLOW_ARROW, ARROW, TOP_LEFT = 0xEC, 0xED, 0x79
local PRICED_LIST, COUNTED_LIST, PLAIN_LIST = 2, 3, 4
local MOVES_TOP = 12

---The kind of the menu that waits for a button, and the arrow's column and row.
---@param m cartwright.View
---@return string? kind
---@return integer? x
---@return integer? y
function menus.waiting(m)
  local at = m.cursor_address - SCREEN_ADDRESS
  local tile = m.screen[at]
  if tile ~= ARROW and tile ~= HOLLOW_ARROW then
    return nil
  end
  local kind = control.inside(m, control.MENUS)
  if (kind == "quantity") ~= (tile == HOLLOW_ARROW) then
    return nil
  elseif kind == "list" and m.list_kind < PRICED_LIST then
    kind = "undecoded" -- the boxes of Bill's PC
  end
  return kind, at % WIDTH, at // WIDTH
end

---@alias red.MenuReader fun(m: cartwright.View, x: integer, y: integer): table

---A column of labels, as they stand on the screen.
---@param m cartwright.View
---@param x integer
---@param y integer
---@param shape { top: integer?, count: integer?, spacing: integer? }
---@return table
local function column(m, x, y, shape)
  local top, spacing, entries = shape.top or m.menu_top, shape.spacing or 2, {}
  for i = 1, shape.count or m.menu_last + 1 do
    entries[i] = text.label(m, x + 1, top + (i - 1) * spacing)
  end
  return { entries = entries, cursor = (y - top) // spacing + 1 }
end

---@type table<string, red.MenuReader>
local readers = {}

-- These two let the cursor step past their ends, and then wrap it themselves.
function readers.start(m, x, y)
  return column(m, x, y, { count = m.menu_last })
end

function readers.moves(m, x, y)
  local menu = column(m, x, y, { top = m.menu_top + 1, count = m.menu_last - 1, spacing = 1 })
  menu.kind = m.menu_top ~= MOVES_TOP and "pick_move" or nil -- for MIMIC, or an item
  return menu
end

function readers.forget_move(m, x, y)
  return column(m, x, y, { spacing = 1 })
end

function readers.battle(m, x, y)
  local in_safari = m.screen[12 * WIDTH + 8] ~= TOP_LEFT
  local left, right, entries = in_safari and 1 or 9, in_safari and 13 or 15, {}
  for row = 14, 16, 2 do
    entries[#entries + 1] = text.label(m, left + 1, row, right - 1)
    entries[#entries + 1] = text.label(m, right + 1, row)
  end
  return { entries = entries, columns = 2, cursor = y - 13 + (x == right and 1 or 0) }
end

function readers.party(m, _, y)
  local entries = {}
  for i, member in ipairs(belongings.party(m).members) do
    entries[i] = { label = member.nickname, level = member.level, hp = member.hp, max_hp = member.max_hp }
  end
  return { entries = entries, cursor = y // 2 + 1 }
end

function readers.list(m, _, y)
  local list = m.list --[[@as any]] -- the field, and not the method
  local kind, entries = m.list_kind, {}
  local stride = kind == COUNTED_LIST and 2 or 1
  for i = 1, list[0] do
    local item = list[(i - 1) * stride + 1]
    entries[i] = {
      label = text.item_name(m, item),
      quantity = kind == COUNTED_LIST and list[2 * i] or nil,
      price = kind == PRICED_LIST and text.item_price(m, item) or nil,
    }
  end
  entries[#entries + 1] = "CANCEL"
  local is_bag = list:bytes(0, #m.bag) == m.bag:bytes()
  return {
    kind = kind == PRICED_LIST and "shop" or kind == PLAIN_LIST and "list" or is_bag and "bag" or "stored_items",
    entries = entries,
    cursor = m.list_scroll + (y - m.menu_top) // 2 + 1,
  }
end

---Up raises the number, so the first entry lies lowest.
function readers.quantity(m)
  local most, entries = m.max_quantity, {}
  for i = 1, most do
    entries[i] = { label = tostring(i), row = most + 1 - i }
  end
  return { entries = entries, cursor = m.quantity }
end

---@type cartwright.Hook
function menus.menu(m)
  local kind, x, y = menus.waiting(m)
  if not kind or kind == "keyboard" or kind == "undecoded" or not control.activity(m) then
    return nil
  end
  ---@cast x integer
  ---@cast y integer
  local menu = readers[kind] and readers[kind](m, x, y) or column(m, x, y, {})
  if not menu.entries[menu.cursor] then
    refuse("state_in_transition", "The cursor is on its way. Advance a few frames and ask again.")
  end
  menu.kind = menu.kind or kind
  return menu
end

local KEY_ROWS, KEY_COLUMNS, UPPER_PAGE, LOWER_PAGE, CAPITAL_A = 5, 9, 56, 0, 0x80
local NO_LETTER = { [0xE1] = true, [0xE2] = true, [0xF0] = true } -- two letters on one tile: PK, MN, ED

---@param m cartwright.View
---@param start integer
---@return string[][]
local function keyboard_page(m, start)
  local rows = {}
  for row = 1, KEY_ROWS do
    rows[row] = m.keyboard_pages:list(start + (row - 1) * KEY_COLUMNS, KEY_COLUMNS)
    for i, tile in ipairs(rows[row]) do
      rows[row][i] = NO_LETTER[tile] and "" or charset[tile]
    end
  end
  return rows
end

---@type cartwright.Hook
function menus.keyboard(m)
  local kind, x, y = menus.waiting(m)
  if kind ~= "keyboard" then
    return nil
  end
  return {
    text = m.typed,
    max_length = #m.screen:bytes(3 * WIDTH + 10, 10):match("^[\x76\x77]*"), -- the line under the name
    pages = { keyboard_page(m, UPPER_PAGE), keyboard_page(m, LOWER_PAGE) },
    page = m.screen[5 * WIDTH + 2] == CAPITAL_A and 1 or 2,
    row = (y - 3) // 2,
    column = (x + 1) // 2,
    buttons = { page = { "select" }, delete = { "b" }, submit = { "start" } },
  }
end

return menus
