-- Cause and effect for proofs: a press, against as many frames without it.

---@param game cartwright.Game
---@param proof cartwright.Proof
---@return fun(buttons: string|string[], hold: integer, settle: integer, changes: table<string, integer>)
return function(game, proof)
  -- Checks that the press leaves each named field so much higher than doing nothing does.
  -- The game goes on from after the press.
  return function(buttons, hold, settle, changes)
    local state = assert(game.snapshot()).id
    assert(game.advance(hold + settle))
    local control = proof.mark()
    assert(game.restore_snapshot(state))
    assert(game.drop_snapshot(state))
    assert(game.press(buttons, hold, settle))
    local tried = proof.mark()
    local chord = type(buttons) == "table" and table.concat(buttons, "+") or buttons
    for name, change in pairs(changes) do
      proof.check(("%s changes %s by %+d"):format(chord, name, change), function()
        return tried.fields[name] - control.fields[name] == change
      end)
    end
  end
end
