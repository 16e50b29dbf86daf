-- Plays to the first steps. The keyboard shows every glyph, in the order of the game's source.

local like = require("lib.proof").like

---@param game cartwright.Game
---@param proof cartwright.Proof
return function(game, proof)
  ---@param label string
  ---@param scene table
  ---@param fields table
  local function shows(label, scene, fields)
    local mark = proof.mark()
    proof.check(label, function()
      for name, value in pairs(fields) do
        like(mark.fields[name], value)
      end
      return like(mark.observe("scene"), scene)
    end)
  end

  game.advance(120)
  shows("the title", { screen = "title" }, { box = false, naming = false, cursors = {} })
  game.press("start", 8, 30)
  shows("the title's menu", { mode = "menu" }, { cursors = { like.any } })
  game.press("a", 8, 120)
  shows("capitals", { mode = "naming" }, { title = false, keys = "ABCDEFGHI\nJKLMNOPQR\nSTUVWXYZ\n.,!?'-:/$" })
  game.press("a", 8, 16)
  game.press("select", 8, 16)
  shows("small letters", { mode = "naming" }, { keys = "abcdefghi\njklmnopqr\nstuvwxyz0\n123456789" })
  game.press("start", 8, 16)
  game.press("a", 8, 0)
  for _ = 1, 300 do
    if game.observe("scene").data.mode == "dialog" then
      break
    end
    game.advance(1)
  end
  shows("text being printed", { mode = "dialog", input_ready = false }, { box = true, more = false })
  game.advance(120)
  local page = proof.mark()
  proof.check("the first page calls the name that was typed", function()
    local dialog = assert(page.observe("dialog"))
    return dialog.waiting and dialog.text:sub(1, 19):gsub("\n", " ") == "A! Come downstairs,"
  end)
  assert(game.advance_dialog({ max_frames = 600 }).outcome == "closed")
  local closed = proof.mark()
  proof.check("the loft has no text", function()
    return closed.observe("scene").mode == "unknown" and not closed.observe("dialog")
  end)
end
