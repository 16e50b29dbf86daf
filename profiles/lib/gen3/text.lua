-- The games' text: their character set, and the control codes between the characters.

local text = { END = 0xFF }

local SCROLL, CLEAR, COMMAND, PLACEHOLDER, NEWLINE = 0xFA, 0xFB, 0xFC, 0xFD, 0xFE
local BUTTON, SYMBOL = 0xF8, 0xF9
local UNKNOWN = "\u{FFFD}"

---@type table<integer, string>
local charset = { [0x34] = "Lv", [0x53] = "PK", [0x54] = "MN" }
for first, glyphs in pairs({
  [0x00] = " ÀÁÂÇÈÉÊËÌ",
  [0x0B] = "ÎÏÒÓÔŒÙÚÛÑßàá",
  [0x19] = "çèéêëì",
  [0x20] = "îïòóôœùúûñºª",
  [0x2D] = "&+",
  [0x35] = "=;",
  [0x51] = "¿¡",
  [0x5A] = "Í%()",
  [0x79] = "↑↓←→",
  [0x85] = "<>",
  [0xA1] = "0123456789!?.-·…“”‘'♂♀$,×/ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz▶:ÄÖÜäöü",
}) do
  for i, code in ipairs({ utf8.codepoint(glyphs, 1, -1) }) do
    charset[first + i - 1] = utf8.char(code)
  end
end
for i, part in ipairs({ "PO", "Ké", "BL", "OC", "K" }) do
  charset[0x54 + i] = part
end
text.charset = charset

-- How many bytes follow each command, where that is not one.
local ARGUMENTS = { [0] = 0, [4] = 3, [7] = 0, [9] = 0, [10] = 0, [11] = 2, [15] = 0, [16] = 2 }
for command = 21, 24 do
  ARGUMENTS[command] = 0
end
local GAPS = { [17] = " ", [18] = " ", [19] = " " }
local ESCAPES = {
  [BUTTON] = { [0] = "A", "B", "L", "R", "START", "SELECT", "↑", "↓", "←", "→", "↕", "↔", "+" },
  [SYMBOL] = { [0] = "↑", "↓", "←", "→", "+", "Lv", "PP", "ID", "No", "_" },
}

---The page that a box is filling once it has taken `taken` bytes, as far as the next wait for a button.
---@param bytes string
---@param taken integer
---@param player_name? string for the one placeholder that is ever left in a label
---@return string? page nil if the bytes end before that
function text.page(bytes, taken, player_name)
  local above, line, i = "", {}, 1
  while i <= #bytes do
    local byte, next_byte = bytes:byte(i, i + 1)
    if byte == text.END or (byte == SCROLL or byte == CLEAR) and i >= taken then
      return i >= taken and above .. table.concat(line) or nil
    elseif byte == NEWLINE or byte == SCROLL then
      above, line = (byte == NEWLINE and above or "") .. table.concat(line) .. "\n", {}
    elseif byte == CLEAR then
      above, line = "", {}
    elseif byte == COMMAND then
      line[#line + 1], i = GAPS[next_byte], i + 1 + (ARGUMENTS[next_byte] or 1)
    elseif byte == PLACEHOLDER then
      line[#line + 1], i = next_byte == 1 and player_name or UNKNOWN, i + 1
    elseif ESCAPES[byte] then
      line[#line + 1], i = ESCAPES[byte][next_byte] or UNKNOWN, i + 1
    else
      line[#line + 1] = charset[byte] or UNKNOWN
    end
    i = i + 1
  end
end

---@param bytes cartwright.View an array that begins with the label
---@param player_name? string
---@return string
function text.label(bytes, player_name)
  return (text.page(bytes:bytes() .. "\xFF", 0, player_name):gsub("\n", " "))
end

return text
