-- Watches the demo, then clears three floors. Floors are random, so the checks hold for any: each
-- move must have the effect that the rules give it, and the screen must agree.

local like = require("lib.proof").like

local SIZES = { { 2, 2 }, { 2, 7 }, { 4, 4 }, { 6, 4 } }
local SCORE_DIGITS = { 112, 136, 16, 8 }

---@param game cartwright.Game
---@param proof cartwright.Proof
return function(game, proof)
  ---@param label string
  ---@param wanted table
  local function scene_is(label, wanted)
    local mark = proof.mark()
    proof.check(label, function()
      return like(mark.observe("scene"), wanted)
    end)
  end

  ---@param number integer
  local function check_new_floor(number)
    local mark, width, height = proof.mark(), table.unpack(SIZES[number])
    proof.check(("floor %d begins at the bottom, with no score"):format(number), function()
      local data = assert(mark.observe("overworld"))
      return #data.shades == height
        and #data.shades[1] == width
        and like(data, {
          position = { map = "floor_" .. number, x = width // 2, y = height - 1 },
          facing = "up",
          score = 0,
          door = { open = false },
        })
    end)
  end

  ---@param move libbet.Move
  local function check_scoring(move)
    local before = proof.mark()
    assert(game.roll(move.direction, move.jump).outcome == "arrived")
    game.advance(40) -- the screen flashes when the door opens
    local after = proof.mark()
    proof.check("a new track moves Libbet, scores one, and changes the digits", function()
      local was, is = assert(before.observe("overworld")), assert(after.observe("overworld"))
      return like(was.untraced[1], { x = move.x, y = move.y, direction = move.direction, jump = move.jump })
        and like(is, { position = move.to, score = was.score + 1 })
        and like(is.door, { x = was.door.x, open = is.score * 10 >= is.max_score * 9 })
        and (is.facing == move.direction or is.position.y == #is.shades - 1)
        and before.area(table.unpack(SCORE_DIGITS)) ~= after.area(table.unpack(SCORE_DIGITS))
    end)
  end

  ---@return table
  local function look()
    return assert(game.observe("overworld")).data
  end

  ---Stops short of the last track, which may end the floor by itself.
  local function trace_all_but_one()
    while look().score < look().max_score - 1 or not look().door.open do
      local move = look().untraced[1]
      if #look().untraced > 0 and (move.x ~= look().position.x or move.y ~= look().position.y) then
        assert(game.roll_to(move.x, move.y).completed)
      else
        check_scoring(move)
      end
    end
  end

  local function leave()
    local x = look().door.x
    assert(game.roll_to(x, 0).completed)
    local at_door = proof.mark()
    assert(game.roll("up").outcome == "floor_cleared")
    proof.check("the way out is at the door, after nine tenths of the tracks", function()
      local data = assert(at_door.observe("overworld"))
      return like(data, { position = { x = data.door.x, y = 0 }, door = { open = true } })
        and data.max_score - data.score <= 1
    end)
  end

  game.advance(60)
  scene_is("the logo", { mode = "cutscene" })
  game.advance(400)
  scene_is("the title", { screen = "page" })
  game.press("select", 4, 60)
  local demo = proof.mark()
  proof.check("the demo is nobody's game", function()
    return demo.fields.demo ~= 0 and demo.observe("scene").mode == "cutscene" and not demo.observe("overworld")
  end)
  game.press("start", 4, 30)
  game.press("start", 4, 60)
  scene_is("the first floor", { mode = "overworld", input_ready = true })
  for number = 1, 3 do
    check_new_floor(number)
    game.advance(900) -- achievements cover the score for a while
    if number == 3 then
      local move = look().untraced[1]
      assert(game.roll_to(move.x, move.y).completed)
      game.press({ move.direction, move.jump and "a" or nil }, 3, 4)
      scene_is("a move takes no input", { mode = "overworld", input_ready = false })
      game.advance(200)
      scene_is("at rest", { mode = "overworld", input_ready = true })
    end
    trace_all_but_one()
    leave()
  end
  check_new_floor(4)
end
