"""Pokémon Red (USA): its profile, its actions and its play script, on both Game Boy cores."""

import shutil

import pytest
from harness import TOP, cartwright_json, outside_rom
from pokemon_checks import run_script, wander, watch_every_frame

RED = "5ca7ba01642a3b27b0cc0b5349b52792795b62d3ed977e98a09390659af96b7b"
SCRIPT = TOP / "scripts/play/red.lua"
on_both_cores = pytest.mark.parametrize("core", ["mgba", "gambatte"])


@pytest.fixture
def rom():
    return outside_rom(RED, "red.gb")


def win(rom, core, store, seed=0):
    options = ("--core", core, "--store", store, "--run", "red")
    result = run_script(SCRIPT, rom, *options, arguments=["--seed", seed])
    assert result["badges"] == ["BOULDERBADGE"]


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
@on_both_cores
def test_random_walks_arrive_or_stop_for_a_true_reason(rom, core, store):
    win(rom, core, store)
    walked = wander(rom, store, "red", 1000)
    print(walked)
    assert walked["faults"] == []
    assert walked["outcomes"]["arrived"] > 900
    assert len(walked["maps"]) > 10
