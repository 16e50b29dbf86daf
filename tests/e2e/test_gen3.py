"""FireRed and Emerald. Everything here skips without the ROMs; whole playthroughs are heavy."""

import shutil

import pytest
from harness import TOP, cartwright_json, outside_rom
from pokemon_checks import (
    GEN3_DIGESTS,
    leave_title,
    replay_at_reference,
    run_script,
    wander,
    watch_every_frame,
)

BADGES = {"firered": "BOULDER BADGE", "emerald": "STONE BADGE"}
# Where the story moves the player without a door.
STORY_JUMPS = {
    "firered": set(),
    "emerald": {
        "inside_of_truck_25_40 to littleroot_town_0_9",
        "route_101_0_16 to route_101_0_16",
        "route_101_0_16 to littleroot_town_1_4",
        "route_102_0_17 to petalburg_city_8_1",
    },
}


@pytest.fixture(params=GEN3_DIGESTS)
def name(request):
    return request.param


@pytest.fixture
def rom(name):
    return outside_rom(GEN3_DIGESTS[name], f"{name}.gba")


def win(name, rom, *options, seed=0):
    script = TOP / f"scripts/play/{name}.lua"
    result = run_script(script, rom, *options, arguments=["--seed", seed])
    assert result["badges"] == [BADGES[name]]


def test_the_first_minutes_refuse_bad_input_before_any_press(name, rom, serve):
    game = serve(rom, "--speed", "turbo")
    assert game.status()["mode"] == "ram"
    leave_title(game)
    assert game.refusal("observe", kind="inventory").code == "state_in_transition"
    while (menu := game.advance_dialog()["menu"])["kind"] == "title":
        game.select_menu_entry(entry="new game")
    assert [entry["label"] for entry in menu["entries"]] == ["BOY", "GIRL"]
    assert "BOY, GIRL" in game.refusal("select_menu_entry", entry="DOG").message
    assert game.refusal("walk_to", x=1, y=1).code == "wrong_scene"

    game.select_menu_entry(entry="boy")
    game.advance_dialog()
    assert game.refusal("enter_text", text="A@").code == "invalid_argument"
    assert game.refusal("enter_text", text="Eightlet").code == "bound_exceeded"
    game.enter_text(text="Zo♀ 9")
    while (result := game.advance_dialog())["outcome"] == "choice_open":
        game.select_menu_entry(entry="YES" if result["menu"]["kind"] == "yes_no" else 2)
    assert game.look("inventory") == {"name": "Zo♀ 9", "money": 3000, "items": [], "badges": []}
    assert game.refusal("walk_to", x=99, y=1).data["bounds"]
    assert game.refusal("walk_to", x=0, y=0).data["nearest_reachable"]
    assert game.refusal("walk_to", x=1, y=1, map="route_1_3_250").code == "invalid_argument"
    assert game.refusal("heal").code == "wrong_scene"
    if name == "firered":
        across_the_sea = game.refusal("walk_to", x=14, y=12, map="cinnabar_island_3_8")
        assert across_the_sea.code == "unsupported_mechanic"


def test_without_its_profile_the_game_is_played_from_the_screen(rom, serve):
    game = serve(rom, "--profile", "none")
    assert game.press(buttons=["start"])["frames_used"] > 0
    assert game.refusal("walk_to", x=1, y=1).code == "semantic_state_unavailable"


@pytest.mark.heavy
def test_the_proof_gives_the_shipped_receipt(name, rom, tmp_path):
    shipped = TOP / "profiles" / name
    copy = shutil.copytree(shipped, tmp_path / name)
    (copy / "verified.json").unlink()
    assert cartwright_json("profile", "verify", copy, rom, timeout=3600)["verified"]
    assert (copy / "verified.json").read_text() == (shipped / "verified.json").read_text()


@pytest.mark.heavy
def test_a_playthrough_replays_at_reference_speed(name, rom, store):
    win(name, rom, "--store", store, "--run", name, "--speed", "exact")
    replay_at_reference(store, name)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(10))
def test_the_script_wins_and_no_frame_shows_the_impossible(name, rom, seed, store, serve, tmp_path):
    win(name, rom, "--store", store, "--run", name, seed=seed)
    seen = watch_every_frame(rom, "mgba", store, tmp_path)
    assert seen["faults"] == []
    assert set(seen["jumps"]) <= STORY_JUMPS[name]
    assert len(seen["served"]) == 6
    assert seen["digest"] == serve(rom, "--run", name).digest()


@pytest.mark.heavy
def test_random_walks_arrive_or_stop_for_a_true_reason(name, rom, store):
    win(name, rom, "--store", store, "--run", name, "--speed", "turbo")
    walked = wander(rom, store, name, 1000)
    assert walked["faults"] == []
    assert walked["outcomes"]["arrived"] > 900
    assert len(walked["maps"]) > 5


@pytest.mark.heavy
def test_an_evolution_ends_at_turbo_speed():
    rom = outside_rom(GEN3_DIGESTS["firered"], "firered.gba")
    script = TOP / "tests/e2e/pokemon/firered_evolution.lua"
    assert run_script(script, rom, "--no-run", "--speed", "turbo") == "WARTORTLE"
