import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, TOP, cartwright, cartwright_json
from PIL import Image


def test_the_demo_narrates_and_leaves_a_picture(tmp_path):
    said = cartwright("demo", cwd=tmp_path).stdout
    assert "Thank you, Robin!" in said and "Won in" in said
    assert Image.open(tmp_path / "lanternfall-ending.png").size == (720, 480)


@pytest.mark.parametrize("seed", [1, 7])
@pytest.mark.parametrize("rom, core", CONSOLES)
def test_one_script_wins_everywhere_and_replays(rom, core, seed, store):
    script = TOP / "scripts/play/lanternfall.lua"
    done = cartwright(
        "run", script, rom, "--core", core, "--store", store, "--run", "r", "--", "--seed", seed
    )
    assert "Won in" in done.stdout
    assert cartwright_json("replay", "r", "--store", store)["identical"]


@pytest.mark.once
@pytest.mark.parametrize("rom", [GAME_GB, GAME_GBA])
def test_a_playthrough_at_exact_speed_replays_at_reference_speed(rom, store):
    cartwright("run", TOP / "scripts/play/lanternfall.lua", rom, "--store", store, "--run", "r")
    assert cartwright_json("replay", "r", "--store", store, "--speed", "reference")["identical"]


def test_bench_compares_the_speeds():
    report = cartwright_json("bench", GAME_GB, "--steps", 5)
    assert [(row["rom"], row["identical"]) for row in report["roms"]] == [("lanternfall.gb", True)]
    assert report["geometric_mean"]["gb"] == pytest.approx(report["roms"][0]["ratio"])
