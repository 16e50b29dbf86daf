-- Text on the screen, and names in the ROM.

local charset = require("charset")

local text = { WIDTH = 20 }

local WIDTH = text.WIDTH
local BLANK, TOP_LEFT, BOTTOM_LEFT, BOTTOM_RIGHT = 0x7F, 0x79, 0x7D, 0x7E
local DEX_TOP_LEFT, DEX_BOTTOM_RIGHT = 0x63, 0x6E
local BOX_BOTTOM = "\x7D" .. ("\x7A"):rep(18) .. "\x7E"
local WINDOW_OFF = 144
local FIRST_HM, FIRST_TM = 0xC4, 0xC9

local glyphs = setmetatable({ ["\xEC"] = " ", ["\xED"] = " ", ["\xEE"] = " " }, { -- the arrows are no text
  __index = function()
    return "\u{FFFD}"
  end,
})
for tile, glyph in pairs(charset) do
  glyphs[string.char(tile)] = glyph
end

---@param tiles string
---@return string
function text.decode(tiles)
  local trimmed = tiles:match("^\x7F*(.*[^\x7F\xEC-\xEE])")
  return trimmed and (trimmed:gsub(".", glyphs)) or ""
end

---The text from a tile rightwards, up to a box's side or the column `last`.
---@param m cartwright.View
---@param x integer
---@param y integer
---@param last? integer
---@return string
function text.label(m, x, y, last)
  return text.decode(m.screen:bytes(y * WIDTH + x, (last or WIDTH - 1) - x + 1):match("^[^\x79-\x7E]*"))
end

---Which kind of page the screen holds. The tiles of a closed box stay for some frames.
---@param m cartwright.View
---@return "box"|"dex"|nil
function text.page_kind(m)
  if m.window_top == WINDOW_OFF then
    return nil
  end
  local screen = m.screen
  local corner = screen[18 * WIDTH - 1]
  if corner == BOTTOM_RIGHT then
    return screen[17 * WIDTH] == BOTTOM_LEFT and screen[12 * WIDTH] == TOP_LEFT and "box" or nil
  end
  return corner == DEX_BOTTOM_RIGHT and screen[0] == DEX_TOP_LEFT and "dex" or nil
end

-- A page is read every other frame, and mostly one line of it has changed, or none.
local last_tiles, last_page, last_is_whole = "", nil, false
local line_tiles, line_texts = {}, {}

-- Which rows of a box hold text, the top one in the lowest bit: none, one line, two, and the same
-- half a line into a scroll. A frame can also end while the box is being wiped or copied.
local WHOLE_SHAPES = { [0] = true, [2] = true, [10] = true, [1] = true, [5] = true }

---@param tiles string whole rows of the screen, the last being the box's edge
---@return string? page nil if a menu lies over the box
---@return boolean? is_whole
local function decode_page(tiles)
  local page, shape, indented = nil, 0, false
  for start = 2, #tiles - WIDTH, WIDTH do
    local line = tiles:sub(start, start + WIDTH - 3)
    if line ~= line_tiles[start] then
      line_tiles[start], line_texts[start] = line, not line:find("[\x79-\x7E]") and text.decode(line)
    end
    line = line_texts[start]
    if not line then
      return nil
    elseif line ~= "" then
      page = page and page .. "\n" .. line or line
      shape, indented = shape | 1 << start // WIDTH, indented or tiles:byte(start) == BLANK
    end
  end
  return page or "", WHOLE_SHAPES[shape] and not indented
end

---@param m cartwright.View
---@param kind? "box"|"dex" what `page_kind` gives
---@return string? page
---@return boolean? is_whole false if it looks half wiped
function text.page(m, kind)
  if not kind then
    return nil
  end
  local tiles = m.screen:bytes((kind == "box" and 13 or 11) * WIDTH)
  if tiles ~= last_tiles then
    last_tiles, last_page = tiles, nil
    if kind == "dex" or tiles:sub(-WIDTH) == BOX_BOTTOM then
      local page, is_whole = decode_page(tiles)
      last_page, last_is_whole = page, is_whole or false
    end
  end
  return last_page, last_is_whole or kind == "dex"
end

---The names of a table in ROM that ends each with a mark.
---@param view cartwright.View
---@return string[]
function text.read_names(view)
  local names = {}
  for name in view:bytes():gmatch("([^\x50]*)\x50") do
    names[#names + 1] = text.decode(name)
  end
  return names
end

local move_names, item_names

---@param m cartwright.View
---@return string[] by the move's number
function text.move_names(m)
  move_names = move_names or text.read_names(m.move_names)
  return move_names
end

---@param m cartwright.View
---@param item integer
---@return string
function text.item_name(m, item)
  if item >= FIRST_HM then
    return item >= FIRST_TM and ("TM%02d"):format(item - FIRST_TM + 1) or ("HM%02d"):format(item - FIRST_HM + 1)
  end
  item_names = item_names or text.read_names(m.item_names)
  return item_names[item] or refuse("state_in_transition", "The list of items is being changed.")
end

---@param m cartwright.View
---@param item integer
---@return integer?
function text.item_price(m, item)
  local machine = item - FIRST_TM
  if machine < 0 then
    return m.item_prices[item]
  end
  return (m.machine_prices[machine // 2] >> (machine % 2 == 0 and 4 or 0) & 15) * 1000
end

return text
