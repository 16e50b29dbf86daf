-- What each tile of the font shows.

---@type table<integer, string>
local charset = {}

---@param first integer
---@param glyphs string divided by spaces
local function run(first, glyphs)
  for glyph in glyphs:gmatch("[^ ]+") do
    charset[first], first = glyph, first + 1
  end
end

run(0x6D, ":")
run(0x70, "‘ ’ “ ” · …")
run(0x80, "A B C D E F G H I J K L M N O P Q R S T U V W X Y Z ( ) : ; [ ]")
run(0xA0, "a b c d e f g h i j k l m n o p q r s t u v w x y z é 'd 'l 's 't 'v")
run(0xE0, "' PK MN - 'r 'm ? ! .")
run(0xEF, "♂ ¥ × . / , ♀ 0 1 2 3 4 5 6 7 8 9")
charset[0x7F] = " "
charset[0x54] = "POKé" -- in the ROM's names, one byte stands for these four tiles

return charset
