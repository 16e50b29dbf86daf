-- Plays Lanternfall to its ending. What each check expects is what the screen shows at its marks.

---Whether `value` holds all that `wanted` does. Lists must be equally long.
local like = require("lib.proof").like

---@param game cartwright.Game
---@param proof cartwright.Proof
return function(game, proof)
  ---Checks an observation as it is now.
  ---@param label string
  ---@param kind string
  ---@param wanted table
  local function shows(label, kind, wanted)
    local mark = proof.mark()
    proof.check(label, function()
      return like(assert(mark.observe(kind)), wanted)
    end)
  end

  local function read_on()
    assert(game.advance_dialog())
  end

  local function fight()
    read_on()
    while game.observe("scene").data.mode == "battle" do
      assert(game.use_move(game.observe("battle").data.own.moves[1]))
    end
  end

  ---@param x integer
  ---@param y integer
  ---@param map? string
  local function go(x, y, map)
    for _ = 1, 30 do
      local result = assert(game.walk_to(x, y, map))
      if result.completed then
        return
      end
      (result.outcome == "battle_started" and fight or read_on)()
    end
    error("did not arrive")
  end

  ---Presses nothing until a frame ends with the field at a value other than zero.
  ---@param field string
  ---@param button? string
  local function catch_raised(field, button)
    local calm = proof.mark()
    for _ = 1, 400 do
      if game.fields[field] ~= 0 then
        break
      end
      assert(button and game.press(button, 1, 0) or game.advance(1))
    end
    local raised = proof.mark()
    proof.check(field .. " is raised only while the belongings cannot be read", function()
      return calm.fields[field] == 0 and calm.fields.money ~= nil and raised.fields[field] ~= 0
    end)
    return raised
  end

  game.advance(120)
  shows("the title", "scene", { mode = "unknown", screen = "title" })
  game.press("start")
  shows("the title's menu", "menu", { kind = "title", entries = { { label = "NEW GAME" } }, cursor = 1 })
  assert(game.select_menu_entry("NEW GAME"))
  shows("an empty keyboard", "keyboard", { text = "", page = 1, row = 1, column = 1 })
  assert(game.enter_text("Ann", false))
  local rows = { like.any, { "j", "k", "l", "m", "n", "o", "p", "q", "r" }, like.any, like.any }
  shows("a typed name", "keyboard", { text = "Ann", page = 2, row = 2, column = 5, pages = { like.any, rows } })
  assert(game.enter_text("Ann"))
  shows("the first page", "dialog", { waiting = true })
  read_on()
  shows("the loft", "scene", { mode = "overworld", input_ready = true })
  shows("the loft", "overworld", {
    position = { map = "loft", x = 2, y = 3 },
    facing = "down",
    text_map = { "##S#####", "......D.", ".#......", "..@.....", "........", "#......#" },
    exits = { { x = 6, y = 1, to = { map = "home", x = 7, y = 2 } } },
  })
  game.press("right", 2, 0)
  shows("turning takes no input", "scene", { mode = "overworld", input_ready = false })
  go(6, 2)
  shows("a walk to the stairs", "overworld", { position = { x = 6, y = 2 } })
  game.press("up", 12, 0)
  local moving = catch_raised("vault_moving")
  proof.check("the belongings move for four frames", function()
    return moving.fields.vault_moving == 4 and not moving.observe("inventory")
  end)
  game.advance(60)
  shows("home", "overworld", { position = { map = "home", x = 7, y = 2 }, occupants = { { x = 2, y = 3 } } })
  shows("no party yet", "party", { members = {} })
  shows("the purse", "inventory", { name = "Ann", money = 300, items = {}, badges = {} })

  assert(game.talk_to(1))
  read_on()
  shows("a question", "menu", { kind = "yes_no", entries = { { label = "YES" }, { label = "NO" } }, columns = 1 })
  assert(game.select_menu_entry("YES"))
  read_on()
  local moves = { "EMBER", "TACKLE", "FLARE" }
  shows("a partner", "party", { members = { { species = "WICKIT", level = 5, hp = 26, max_hp = 26, moves = moves } } })

  go(7, 8, "tallow")
  shows("the village", "overworld", {
    map_name = "TALLOW",
    width = 20,
    height = 16,
    connections = { { direction = "up", map = "moth_meadow", offset = -2 } },
    occupants = { { x = 9, y = 5, wanders = false }, { wanders = true }, { x = 7, y = 7 }, { x = 12, y = 8 } },
  })
  assert(game.talk_to(nil, 7, 7))
  shows("a sign", "dialog", { text = "TALLOW VILLAGE" })
  game.press("a", 2, 0)
  game.press("b", 1, 3)
  game.press("up")
  local page = proof.mark()
  proof.check("the sign's second page", function()
    return page.observe("dialog").text:gsub("\n", " ") == "We leave a light on for you."
  end)
  read_on()

  go(2, 3, "shop")
  assert(game.talk_to(1))
  read_on()
  game.press("down", { ["repeat"] = 5 })
  local shelf = { like.any, like.any, like.any, like.any, like.any, like.any, like.any, { label = "CANCEL" } }
  shelf[1], shelf[6] = { label = "TONIC", price = 40 }, { label = "LAMP OIL", price = 120 }
  shows("a scrolled list", "menu", { kind = "shop", cursor = 6, entries = shelf })
  assert(game.select_menu_entry("LAMP OIL"))
  assert(game.select_menu_entry("YES"))
  read_on()
  assert(game.select_menu_entry("CANCEL"))
  read_on()
  go(9, 6, "tallow")
  assert(game.talk_to(1))
  read_on()
  local items = { { name = "TONIC", quantity = 2 }, { name = "LAMP OIL", quantity = 1 } }
  shows("oil and a badge", "inventory", { money = 180, items = items, badges = { "GATE BADGE" } })

  go(7, 17, "moth_meadow")
  shows("the meadow", "overworld", { connections = { { direction = "down", map = "tallow", offset = 2 } } })
  assert(game.walk_to(7, 4).outcome == "battle_started")
  shows("a wild battle", "battle", { kind = "wild", foe = { hp_percent = 100 }, own = { species = "WICKIT" } })
  fight()
  go(7, 4)
  assert(game.talk_to(1))
  read_on()
  go(3, 4, "tower_top")
  assert(game.talk_to(1))
  read_on()
  read_on()
  shows("the keeper", "battle", { kind = "trainer", foe = { species = "GLOOMOWL", level = 7, hp_percent = 100 } })
  shows("a grid", "menu", { kind = "battle", columns = 2 })
  assert(game.select_menu_entry("PARTY"))
  assert(game.select_menu_entry("GLIMMOTH"))
  read_on()
  local before = proof.mark()
  local said = table.concat(assert(game.use_move("GUST")).transcript, " ")
  local after = proof.mark()
  proof.check("each side loses what the text says", function()
    local was, is = before.fields, after.fields
    return was.battle.foe_max_hp == 30
      and was.battle.foe_hp - is.battle.foe_hp == tonumber(said:match("Your GUST hits for (%d+)"))
      and was.vault.party[2].hp - is.vault.party[2].hp == tonumber(said:match("hits for %d+!.*hits for (%d+)"))
  end)
  shows("the second member is out", "battle", { own = { species = "GLIMMOTH", level = 5, max_hp = 24 } })
  fight()
  assert(game.talk_to(nil, 3, 1))
  local unlit = proof.mark()
  assert(game.select_menu_entry("YES"))
  local lit = proof.mark()
  proof.check("lighting the lantern wins", function()
    return unlit.fields.won == 0 and lit.fields.won == 1
  end)

  game.reset()
  game.advance(120)
  game.press("start")
  game.press("a", 4, 0)
  catch_raised("busy")
end
