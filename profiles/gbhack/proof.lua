-- Plays from power-on. `moves` tries a press against doing nothing, and checks by how much
-- that changes the fields.

---@param game cartwright.Game
---@param proof cartwright.Proof
return function(game, proof)
  local moves = require("lib.trial")(game, proof)
  game.advance(72)
  local before = proof.mark()
  game.press("start", 8, 72)
  game.press("a", 8, 72)
  game.press("a", 8, 72)
  game.press("start", 8, 72)
  game.press("a", 8, 72)
  game.press("a", 8, 72)
  game.advance(72)
  local begun = proof.mark()
  local state = assert(game.snapshot()).id
  for _, button in ipairs({ "left", "left", "up", "start", "b", "select", "b", "b" }) do
    game.press(button, 8, 72)
  end
  local bitten = proof.mark()
  proof.check("health and turn are what the top line shows", function()
    local was, is = begun.fields, bitten.fields
    return not before.observe("overworld") and was.hp == 20 and was.turn == 0 and is.hp == 17 and is.turn == 5
  end)
  assert(game.restore_snapshot(state))
  moves("right", 16, 32, { x = 1 })
  moves("right", 16, 32, { x = 1 })
  game.press("right", 16, 32)
  moves("left", 16, 32, { x = -1 })
  moves("left", 16, 32, { x = -1 })
  game.press("up", 16, 32)
  game.press("right", 16, 32)
  game.press("right", 16, 32)
  game.press("left", 16, 32)
  game.press("down", 16, 32)
  game.press("down", 16, 32)
  moves("down", 16, 32, { y = 1 })
  game.press("left", 16, 32)
  game.press("left", 16, 32)
  game.press("left", 16, 32)
  game.press("left", 16, 32)
  moves("down", 16, 32, { y = 1 })
  game.press("down", 16, 32)
  game.press("down", 16, 32)
  game.press("down", 16, 32)
  moves("up", 16, 32, { y = -1 })
  game.press("left", 16, 32)
  moves("up", 16, 32, { y = -1 })
end
