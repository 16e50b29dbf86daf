"""No fault in a profile takes raw play away."""

import shutil

import pytest
from harness import CONSOLES, GAME_GB, TOP, cartwright_json

TEMPLATE = """
%s
return {
  id = "test", version = 1, roms = { { sha256 = ("0"):rep(64) } },
  fields = { frames = { type = "u16", address = 0xC109, source = "ram.h" } },
  observe = { scene = function(m) %s return { mode = "overworld", input_ready = true } end,
              party = function(m) %s end },
  actions = { act = { help = "", run = function(game) %s end } },
}
"""

FAULTS = {
    "throws": "error('boom')",
    "throws a table": "error({})",
    "loops": "while true do end",
    "loops around pcall": "while true do pcall(function() while true do end end) end",
    "allocates": "local t = {} while true do t[#t + 1] = ('x'):rep(1e6) .. #t end",
    "recurses": "local function f() return 1 + f() end f()",
    "backtracks": "local _ = ('a'):rep(1e4):find('a*a*a*a*b')",
    "repeats nothing": "local _ = (''):rep(math.maxinteger)",
    "finalizes": "setmetatable({}, { __gc = function() while true do end end })",
    "opens a file": "io.open('x')",
    "starts a process": "os.execute('true')",
    "loads bytecode": "load(string.dump(print))",
    "requires a path": "require('../x')",
    "writes memory": "m.frames = 1",
    "reads an undeclared field": "local _ = m.nothing",
}


@pytest.fixture
def draft(tmp_path, serve):
    def start(*arguments, top="", scene="", party="return {}", act=""):
        (tmp_path / "profile.lua").write_text(TEMPLATE % (top, scene, party, act))
        return serve(GAME_GB, "--profile", tmp_path, "--draft", *arguments)

    return start


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_faulty_observation_is_a_profile_error(draft, fault):
    game = draft(party=fault)
    assert game.refusal("observe", kind="party").code == "profile_error"
    assert game.press(buttons=["a"])["scene"]["mode"] == "overworld"


@pytest.mark.parametrize("fault", ["error('boom')", "while true do end", "syntax error here"])
def test_a_profile_that_does_not_load_leaves_visual_mode(draft, fault):
    game = draft(top=fault)
    assert game.status()["mode"] == "visual" and "profile.lua:" in game.status()["mode_reason"]
    assert game.refusal("observe", kind="party").code == "profile_error"
    assert game.press(buttons=["a"])["frames_used"] == 24


def test_a_faulty_scene_still_answers_and_buttons_work(draft):
    game = draft(scene="error('boom')")
    scene = game.look("scene")
    assert scene["mode"] == "unknown" and "boom" in scene["profile_error"]
    assert game.press(buttons=["a"])["frames_used"] == 24
    assert game.refusal("act").code == "profile_error"


def test_a_value_that_holds_itself_is_refused(draft):
    game = draft(party="local t = {} t.t = t return t")
    assert "holds itself" in game.refusal("observe", kind="party").message


def test_a_failure_after_a_frame_is_a_result_that_says_how_far(draft):
    result = draft(act="game.advance(7) error('boom')").act()
    assert (result["completed"], result["outcome"]) == (False, "profile_error")
    assert result["frames_used"] == 7 and "boom" in result["error"]["message"]


def test_an_action_cannot_outlast_its_budget(draft):
    game = draft(act="while true do pcall(game.advance, 7) end")
    result = game.act(max_frames=100)
    assert (result["outcome"], result["frames_used"]) == ("budget_spent", 100)


def test_an_action_cannot_restore_or_read_memory(draft):
    codes = "select(2, game.reset()).code, select(2, game.read_memory(0)).code"
    game = draft(act=f"return {{ codes = {{ {codes} }} }}")
    assert game.act()["codes"] == ["not_permitted"] * 2


def test_the_memo_goes_with_checkpoints_and_not_with_a_reset(draft):
    act = "game.memo.n = (game.memo.n or 0) + 1 return { n = game.memo.n }"
    game = draft("--run", "r", act=act)
    assert [game.act()["n"], game.checkpoint(label="one")["frame"], game.act()["n"]] == [1, 0, 2]
    game.kill()
    game = draft("--run", "r", act=act)
    assert game.act()["n"] == 3
    game.restore(id="one")
    assert game.act()["n"] == 2
    game.reset()
    assert game.act()["n"] == 1


def test_a_draft_says_that_it_is_not_verified(draft):
    game = draft()
    assert game.observe(kind="fields")["verified"] is False
    assert game.press(buttons=["a"])["verified"] is game.act()["verified"] is False
    assert game.status()["verified"] is False


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_the_committed_receipt_is_what_the_proof_gives(tmp_path, rom, core):
    shipped = TOP / "profiles/lanternfall"
    copy = shutil.copytree(shipped, tmp_path / "copy")
    assert cartwright_json("profile", "verify", copy, rom, "--core", core)["verified"]
    assert (copy / "verified.json").read_text() == (shipped / "verified.json").read_text()
