"""Libbet v0.08: a real game's profile, on both Game Boy cores."""

import shutil

import pytest
from harness import TOP, cartwright, cartwright_json, outside_rom

LIBBET = "3607412031c8287cf878299ce96e581e85b852dde703806343b95576fa3ff1a9"
OLDER = "079d161bf2bff4f3baec01339b4f6f02ff6f966c69456885a165b97aac11fa12"
SCRIPT = TOP / "scripts/play/libbet.lua"
on_both_cores = pytest.mark.parametrize("core", ["mgba", "gambatte"])


@pytest.fixture
def rom():
    return outside_rom(LIBBET, "libbet.gb")


@on_both_cores
def test_the_proof_gives_the_shipped_receipt(rom, core, tmp_path):
    shipped = TOP / "profiles/libbet"
    copy = shutil.copytree(shipped, tmp_path / "libbet")
    (copy / "verified.json").unlink()
    assert cartwright_json("profile", "verify", copy, rom, "--core", core)["verified"]
    assert (copy / "verified.json").read_text() == (shipped / "verified.json").read_text()


@on_both_cores
def test_the_script_clears_floors(rom, core, store, serve):
    options = ("--core", core, "--store", store, "--run", "floors")
    cartwright("run", SCRIPT, rom, *options, "--", "--floors", 3)
    floor = serve(rom, "--run", "floors").look("overworld")
    assert (floor["floor"], floor["score"]) == (4, 0)
    assert floor["position"] == {"map": "floor_4", "x": 3, "y": 3}


@on_both_cores
def test_no_position_is_served_outside_play(rom, core, serve):
    game = serve(rom, "--core", core)
    game.advance(frames=60)  # the logo borrows the position's bytes
    assert game.refusal("observe", kind="overworld").code == "state_in_transition"
    game.advance(frames=400)
    assert game.refusal("observe", kind="overworld").code == "wrong_scene"
    game.press(buttons=["select"], settle_frames=60)
    assert game.look("scene")["mode"] == "cutscene"
    assert "score" not in game.look("fields")


def test_another_revision_is_visual_and_says_why(serve):
    game = serve(outside_rom(OLDER, "libbet-older.gb"))
    status = game.status()
    assert status["mode"] == "visual"
    assert LIBBET in status["mode_reason"]
    assert OLDER in status["mode_reason"]
    assert game.refusal("observe", kind="overworld").code == "semantic_state_unavailable"
