-- The opening of Lanternfall, with a look into the start menu that leaves the glitch alone.

local game = require("cartwright")

assert(game.advance(120))
assert(game.press("start"))
assert(game.select_menu_entry("NEW GAME"))
assert(game.enter_text("Ro"))
assert(game.advance_dialog())
for _, button in ipairs({ "start", "down", "down", "up", "b" }) do
  assert(game.press(button))
end
assert(assert(game.walk_to(6, 1)).completed)
