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
  local begun = proof.mark()
  proof.check("play begins", function()
    return before.observe("scene").mode == "unknown"
      and before.fields.level == 0
      and begun.observe("scene").mode == "overworld"
  end)
  local state = assert(game.snapshot()).id
  for _, direction in ipairs({ "left", "up", "right", "down" }) do
    game.press(direction, 8, 8)
    local turned = proof.mark()
    proof.check("the player faces " .. direction, function()
      return turned.observe("overworld").facing == direction
    end)
  end
  game.press("start", 8, 30)
  local paused = proof.mark()
  proof.check("the pause menu is no play", function()
    return paused.observe("scene").mode == "unknown"
  end)
  assert(game.restore_snapshot(state))
  moves("right", 16, 32, { x = 16 })
  moves("right", 16, 32, { x = 16 })
  game.press("right", 16, 32)
  moves("left", 16, 32, { x = -16 })
  moves("left", 16, 32, { x = -16 })
  moves("up", 16, 32, { y = -5 })
  game.press("right", 16, 32)
  game.press("right", 16, 32)
  game.press("left", 16, 32)
  moves("down", 16, 32, { y = 9 })
  game.press("right", 16, 32)
  game.press("left", 16, 32)
  game.press("left", 16, 32)
  game.press("left", 16, 32)
  game.press("right", 16, 32)
  game.press("right", 16, 32)
  game.press("right", 16, 32)
  moves("down", 16, 32, { y = 16 })
  moves("up", 16, 32, { y = -16 })
end
