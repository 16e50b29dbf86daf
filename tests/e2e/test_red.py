"""Pokémon Red (USA): its profile, its actions and its play script, on both Game Boy cores."""

import shutil

import pytest
from harness import TOP, cartwright_json, outside_rom
from pokemon_checks import RED_DIGEST, replay_at_reference, run_script, wander, watch_every_frame

SCRIPT = TOP / "scripts/play/red.lua"
on_both_cores = pytest.mark.parametrize("core", ["mgba", "gambatte"])


@pytest.fixture
def rom():
    return outside_rom(RED_DIGEST, "red.gb")


def win(rom, core, store, seed=0):
    options = ("--core", core, "--store", store, "--run", "red")
    result = run_script(SCRIPT, rom, *options, arguments=["--seed", seed])
    assert result["badges"] == ["BOULDERBADGE"]


@on_both_cores
def test_the_first_minutes_refuse_bad_input_before_any_press(rom, core, serve):
    game = serve(rom, "--core", core)
    assert game.status()["mode"] == "ram"
    assert game.refusal("observe", kind="party").code == "wrong_scene"
    while game.look("scene")["mode"] != "menu":
        game.press(buttons=["start"])
    assert "NEW GAME, OPTION" in game.refusal("select_menu_entry", entry="continue").message
    game.select_menu_entry(entry="new game")
    assert game.advance_dialog()["transcript"][-1] == "First, what is your name?"
    game.select_menu_entry(entry="NEW NAME")
    assert game.refusal("enter_text", text="R2").code == "invalid_argument"
    assert game.refusal("enter_text", text="Robinson").code == "bound_exceeded"
    assert game.refusal("observe", kind="overworld").code == "wrong_scene"
    assert game.enter_text(text="Jo-Ann♀")["outcome"] == "submitted"
    game.advance_dialog()
    game.select_menu_entry(entry=2)
    assert game.advance_dialog()["outcome"] == "closed"
    assert game.look("inventory")["name"] == "Jo-Ann♀"

    assert game.refusal("walk_to", x=8, y=0).data["bounds"] == {"width": 8, "height": 8}
    assert game.refusal("walk_to", x=0, y=0).data["blocked_by"]["kind"] == "wall"
    assert game.refusal("walk_to", x=5, y=16, map="pallet_town").data["mechanic"] == "surf"
    assert game.refusal("use_move", move="TACKLE").code == "wrong_scene"
    assert game.refusal("use_item", item="POTION").code == "invalid_argument"
    assert "no nurse" in game.refusal("heal").message
    assert game.walk_to(x=5, y=6, map="pallet_town")["outcome"] == "arrived"

    # Oak leads the player to his lab, where the game lets go for a moment before the talk begins.
    assert game.walk_to(x=10, y=30, map="route_1")["outcome"] == "dialog_opened"
    assert "Be patient" in game.advance_dialog()["transcript"][-1]


@pytest.mark.heavy
@on_both_cores
def test_fainting_learning_and_evolving_are_decoded(rom, core, store):
    win(rom, core, store)
    script = TOP / "tests/e2e/pokemon/red_after_the_badge.lua"
    assert run_script(script, rom, "--store", store, "--run", "red") == "WARTORTLE"


@pytest.mark.heavy
@on_both_cores
def test_the_proof_gives_the_shipped_receipt(rom, core, tmp_path):
    shipped = TOP / "profiles/red"
    copy = shutil.copytree(shipped, tmp_path / "red")
    (copy / "verified.json").unlink()
    assert cartwright_json("profile", "verify", copy, rom, "--core", core)["verified"]
    assert (copy / "verified.json").read_text() == (shipped / "verified.json").read_text()


@pytest.mark.heavy
@on_both_cores
@pytest.mark.parametrize("seed", range(10))
def test_the_script_wins_and_no_frame_shows_the_impossible(rom, core, seed, store, serve, tmp_path):
    win(rom, core, store, seed)
    seen = watch_every_frame(rom, core, store, tmp_path)
    print(seen)
    assert seen["faults"] == []
    assert seen["jumps"] == []
    assert len(seen["served"]) == 6
    assert seen["digest"] == serve(rom, "--run", "red").digest()


@pytest.mark.heavy
def test_a_playthrough_replays_at_reference_speed(rom, store):
    win(rom, "mgba", store)
    replay_at_reference(store, "red")


@pytest.mark.heavy
@on_both_cores
def test_random_walks_arrive_or_stop_for_a_true_reason(rom, core, store):
    win(rom, core, store)
    walked = wander(rom, store, "red", 1000)
    print(walked)
    assert walked["faults"] == []
    assert walked["outcomes"]["arrived"] > 900
    assert len(walked["maps"]) > 10
