-- Plays Lanternfall to its ending. What each check expects is what the screen shows at its marks.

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

  ---Checks that a field goes from zero to `value` after the cause, and that the money is then refused.
  ---@param field string
  ---@param value integer
  ---@param cause fun()
  local function raises(field, value, cause)
    local calm = proof.mark()
    cause()
    for _ = 1, 400 do
      assert(game.advance(1))
      if game.fields[field] == value then
        break
      end
    end
    local raised = proof.mark()
    proof.check(field .. " is raised while the belongings cannot be read", function()
      return calm.fields[field] == 0
        and calm.observe("inventory") ~= nil
        and raised.fields[field] == value
        and raised.observe("inventory") == nil
    end)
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
  game.press("select")
  game.press("down")
  shows("the first page again", "keyboard", { page = 1, row = 3, column = 5 })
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
  game.press("left", 2)
  shows("a tap only turns", "overworld", { position = { x = 6, y = 2 }, facing = "left" })
  raises("vault_moving", 4, function()
    game.press("up", 12, 0)
  end)
  game.advance(60)
  shows("home", "overworld", {
    position = { map = "home", x = 7, y = 2 },
    occupants = { { x = 2, y = 3 } },
    exits = { { x = 7, y = 1, to = { map = "loft" } }, { x = 3, y = 6, to = { map = "tallow" } } },
  })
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
  shows("still one partner", "party", { members = { { species = "WICKIT" } } })
  local aside = proof.mark()
  proof.check("the warden stands aside, and each person has a script of their own", function()
    local people = aside.fields.people
    return people[1].x == 10 and people[1].script == 2 and people[2].script == 3
  end)

  go(7, 17, "moth_meadow")
  shows("the meadow", "overworld", { connections = { { direction = "down", map = "tallow", offset = 2 } } })
  local meadow = proof.mark()
  proof.check("a map has no offset towards an edge that joins nothing", function()
    return meadow.fields.map_infos[2].south_x == 0 and meadow.fields.map_infos[4].north_x == 0
  end)
  local before_grass = game.snapshot().id
  for wait = 1, 6 do -- each wait brings another foe
    game.restore_snapshot(before_grass)
    game.advance(wait * 7)
    assert(game.walk_to(7, 4).outcome == "battle_started")
    shows("a wild battle", "battle", { kind = "wild", foe = { hp_percent = 100 }, own = { species = "WICKIT" } })
  end
  fight()
  go(7, 4)
  assert(game.talk_to(1))
  read_on()
  shows("a second member", "party", { members = { { species = "WICKIT" }, { species = "GLIMMOTH" } } })
  go(3, 4, "tower_top")
  assert(game.talk_to(1))
  read_on()
  read_on()
  shows("the keeper", "battle", { kind = "trainer", foe = { species = "GLOOMOWL", level = 7, hp_percent = 100 } })
  local first_out = proof.mark()
  proof.check("the first member is out", function()
    return first_out.fields.battle.active == 0
  end)
  shows("a grid", "menu", { kind = "battle", columns = 2 })
  assert(game.select_menu_entry("PARTY"))
  assert(game.select_menu_entry("GLIMMOTH"))
  read_on()
  local before = proof.mark()
  local said = table.concat(assert(game.use_move("GUST")).transcript, " ")
  local after = proof.mark()
  proof.check("each side loses what the text says", function()
    local was, is = before.fields, after.fields
    return is.battle.foe_max_hp == 30
      and is.battle.against_keeper == 1
      and was.battle.foe_hp - is.battle.foe_hp == tonumber(said:match("Your GUST hits for (%d+)"))
      and was.vault.party[2].hp - is.vault.party[2].hp == tonumber(said:match("hits for %d+!.*hits for (%d+)"))
  end)
  shows("the second member is out", "battle", { own = { species = "GLIMMOTH", level = 5, max_hp = 24 } })
  fight()
  shows("both badges", "inventory", { badges = { "GATE BADGE", "FLAME BADGE" } })
  assert(game.talk_to(nil, 3, 1))
  local unlit = proof.mark()
  assert(game.select_menu_entry("YES"))
  local lit = proof.mark()
  proof.check("lighting the lantern wins", function()
    return unlit.fields.won == 0 and lit.fields.won == 1
  end)

  raises("busy", 1, game.reset) -- setting up takes longer than a frame
end
