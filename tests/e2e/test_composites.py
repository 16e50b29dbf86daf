"""The faults that agents meet in real games, each on our own."""

import random

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, Refusal
from story import go, to_gate, to_keyboard, to_loft, to_question, to_shop, to_village


@pytest.fixture
def game(serve):
    return serve(GAME_GB, "--no-run")


def test_a_bump_is_not_a_move(game):
    to_loft(game).walk_to(x=2, y=5)
    before = game.digest()["ram"]
    result = game.press(buttons=["down"])
    assert (result["moved"], result["position"]) == (False, {"map": "loft", "x": 2, "y": 5})
    assert game.digest()["ram"] != before
    assert game.press(buttons=["up"], hold_frames=12)["moved"]


@pytest.mark.parametrize("frames", [1, 2, 3, 17, 50, 101])
def test_waiting_counts_against_the_budget(game, frames):
    start = to_loft(game).status()["frame"]
    result = game.walk_to(map="home", x=3, y=3, max_frames=frames)
    assert (result["completed"], result["outcome"]) == (False, "budget_spent")
    assert result["frames_used"] == frames == game.status()["frame"] - start


def test_a_walk_that_ran_out_of_presses_can_go_on(game):
    result = to_loft(game).walk_to(x=6, y=4, max_inputs=2)
    assert (result["outcome"], result["inputs_used"]) == ("budget_spent", 2)
    assert game.walk_to(x=6, y=4)["position"] == {"map": "loft", "x": 6, "y": 4}


def test_a_door_as_the_target_is_taken(game):
    result = to_loft(game).walk_to(x=6, y=1)
    assert (result["outcome"], result["through_exit"]) == ("arrived", True)
    assert result["position"] == {"map": "home", "x": 7, "y": 2}


def test_a_hopeless_target_is_refused_with_what_is_possible(game):
    to_village(game)
    assert game.refusal("walk_to", x=20, y=3).data["bounds"] == {"width": 20, "height": 16}
    assert game.refusal("walk_to", x=-1, y=3).code == "invalid_argument"
    assert "no map" in game.refusal("walk_to", map="moon", x=1, y=1).message
    water = game.refusal("walk_to", x=13, y=13)
    assert (water.code, water.data["blocked_by"]["kind"]) == ("no_path", "water")
    assert water.data["nearest_reachable"] == {"map": "tallow", "x": 12, "y": 13}
    for target in ({"x": 9, "y": 2}, {"map": "moth_meadow", "x": 7, "y": 17}):
        blocker = game.refusal("walk_to", **target).data["blocked_by"]
        assert (blocker["kind"], blocker["x"], blocker["y"]) == ("person", 9, 5)


def test_a_message_stops_a_walk_which_then_goes_on(game):
    result = to_gate(game).walk_to(map="moth_meadow", x=7, y=16)
    assert (result["completed"], result["outcome"]) == (False, "dialog_opened")
    assert result["position"] == {"map": "moth_meadow", "x": 7, "y": 18}
    assert game.refusal("walk_to", x=7, y=16).code == "wrong_scene"
    assert game.advance_dialog()["transcript"] == ["A cold wind blows from the tower."]
    assert game.walk_to(x=7, y=16)["outcome"] == "arrived"


def test_ledges_lead_one_way(game):
    go(to_gate(game), map="moth_meadow", x=3, y=5)
    down = game.walk_to(x=3, y=15)
    assert (down["outcome"], down["inputs_used"] <= 8) == ("arrived", True)
    assert game.walk_to(x=3, y=13)["outcome"] == "battle_started"  # the long way, by the grass


def test_spin_tiles_are_planned_with(game):
    go(to_gate(game), map="moth_meadow", x=7, y=4)
    game.talk_to(id=1)
    game.advance_dialog()
    assert go(game, map="tower", x=8, y=1)["position"] == {"map": "tower", "x": 8, "y": 1}
    assert game.refusal("walk_to", x=2, y=5).code == "no_path"  # an arrow: nobody stops on it


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_random_walks_around_a_wanderer_arrive(serve, rom, core):
    game = to_village(serve(rom, "--core", core, "--no-run"))
    chooser = random.Random(5)
    for _ in range(25):
        x, y = chooser.randrange(5, 12), chooser.randrange(9, 13)
        assert game.walk_to(x=x, y=y)["position"] == {"map": "tallow", "x": x, "y": y}
    for _ in range(5):
        assert game.talk_to(id=2)["outcome"] == "talking"
        assert game.advance_dialog()["transcript"] == ["A fine day, but dusk will come."]
        game.walk_to(x=4, y=10)


def test_talking_needs_someone_there(game):
    to_village(game)
    assert game.refusal("talk_to", id=9).data["occupants"]
    assert game.refusal("talk_to", x=5, y=10).code == "invalid_argument"
    assert game.refusal("talk_to", x=5).code == "invalid_argument"
    assert game.talk_to(x=0, y=10)["outcome"] == "no_response"


def test_text_left_in_ram_is_no_dialog(game):
    to_loft(game)
    assert game.read_memory(address=0xC100 + 200)["hex"] == "80"  # the A of the name
    assert game.refusal("observe", kind="dialog").code == "wrong_scene"
    assert game.refusal("advance_dialog").code == "wrong_scene"


def test_a_question_is_never_answered(game):
    to_question(game)
    for _ in range(3):
        result = game.advance_dialog()
        assert (result["outcome"], result["frames_used"]) == ("choice_open", 0)
        assert [entry["label"] for entry in result["menu"]["entries"]] == ["YES", "NO"]
    game.select_menu_entry(entry="no")
    assert game.advance_dialog()["transcript"] == ["Think it over, dear."]
    assert game.look("scene")["mode"] == "overworld" and game.look("party") == {"members": []}


def test_text_that_closes_by_itself_is_in_the_transcript(game):
    assert to_question(game).select_menu_entry(entry=1)["transcript"][0] == "WICKIT joined Al!"


@pytest.mark.parametrize(
    "steps",
    ["game.press('a')", "game.press('a', 4, 600)", "game.press('a', 4, 0) game.advance(600)"],
)
def test_text_during_the_raw_input_of_an_action_is_in_its_transcript(serve, tmp_path, steps):
    (tmp_path / "profile.lua").write_text(f"""
        local profile = inherit("lanternfall")
        profile.actions = {{ agree = {{ help = "", run = function(game) {steps} end }} }}
        return profile""")
    game = to_question(serve(GAME_GB, "--profile", tmp_path, "--draft"))
    assert game.agree()["transcript"][1] == "WICKIT joined Al!"


@pytest.mark.parametrize("wait", [1, 2, 3, 4])
def test_a_scrolled_list_that_polls_every_fourth_frame(game, wait):
    to_shop(game).advance(frames=wait)
    assert "TONIC, BERRY" in game.refusal("select_menu_entry", entry="POTION").message
    result = game.select_menu_entry(entry="honey")
    assert (result["selected"]["price"], result["inputs_used"]) == (60, 7)
    assert game.look("dialog")["text"].startswith("HONEY for 60$")


def test_the_keyboard_checks_first_and_types_on_both_pages(game):
    to_keyboard(game)
    assert game.refusal("observe", kind="overworld").code == "wrong_scene"
    assert "é" in game.refusal("enter_text", text="Zoé").message
    assert game.refusal("enter_text", text="Abcdefgh").data["max_length"] == 7
    assert game.enter_text(text="xY z9!", submit=False)["outcome"] == "typed"
    assert game.enter_text(text="xYlo")["outcome"] == "submitted"
    assert game.look("inventory")["name"] == "xYlo"


def test_typing_waits_for_the_keyboard(game):
    game.advance(frames=120)
    game.press(buttons=["start"])
    game.press(buttons=["a"], settle_frames=0)
    while game.look("scene")["mode"] != "naming":
        game.advance(frames=1)
    assert not game.look("scene")["input_ready"]
    result = game.enter_text(text="A", submit=False)
    assert (result["text"], result["inputs_used"]) == ("A", 1)


@pytest.mark.parametrize("rom", [GAME_GB, GAME_GBA])
def test_belongings_are_right_or_refused_on_every_frame(serve, rom):
    game = to_village(serve(rom, "--no-run"))
    right, refusals = game.look("inventory"), 0
    for _ in range(110):
        game.press(buttons=["up"], hold_frames=1, settle_frames=0)
        try:
            assert game.look("inventory") == right
        except Refusal as refusal:
            assert refusal.code == "state_in_transition"
            assert "money" in game.observe(kind="fields")["in_transition"]
            refusals += 1
    assert refusals >= 4


def test_a_battle_shows_only_what_a_player_sees(game):
    go(to_gate(game), map="moth_meadow", x=7, y=16)
    assert game.walk_to(x=7, y=4)["outcome"] == "battle_started"
    game.advance_dialog()
    assert set(game.look("battle")["foe"]) == {"species", "level", "hp_percent"}
    assert "foe_hp" not in game.look("fields")["battle"]
    assert game.refusal("use_move", move="SURF").data["moves"] == ["EMBER", "TACKLE", "FLARE"]
    result = game.use_move(move="flare", max_frames=30)
    assert (result["outcome"], result["frames_used"]) == ("budget_spent", 30)


def test_the_grid_labels_the_tiles(game):
    plain, ruled = to_loft(game).picture(scale=3), game.picture(grid=True)
    left, top = 72 * 3, 64 * 3  # the player's tile, 2,3
    assert plain.getpixel((left + 47, top + 47)) == ruled.getpixel((left + 47, top + 47))

    def glyph(n):
        dots = [(left + 1 + n * 8 + x * 2, top + 1 + y * 2) for y in range(5) for x in range(3)]
        return "".join("#" if ruled.getpixel(dot) == (255, 255, 255) else "." for dot in dots)

    assert (glyph(0), glyph(2)) == ("###..#####..###", "###..####..####")


PRINTS_FOREVER = """
return {
  id = "slow", version = 1, roms = { { sha256 = string.rep("0", 64) } },
  observe = {
    scene = function() return { mode = "dialog", printing = true } end,
    dialog = function() return { text = "Wait" } end,
  },
}
"""


@pytest.mark.parametrize("max_inputs, presses", [(2000, 4), (10, 0)])
def test_text_is_hurried_only_with_presses_to_spare(serve, tmp_path, max_inputs, presses):
    (tmp_path / "profile.lua").write_text(PRINTS_FOREVER)
    game = serve(GAME_GB, "--no-run", "--draft", "--profile", tmp_path)
    result = game.advance_dialog(max_frames=64, max_inputs=max_inputs)
    assert (result["frames_used"], result["inputs_used"]) == (64, presses)
