import os
import signal
from pathlib import Path

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, Refusal
from story import continue_game, save_game, to_loft

each_console = pytest.mark.parametrize("rom, core", CONSOLES)


@each_console
def test_a_press_spends_exactly_its_frames(serve, rom, core):
    game = serve(rom, "--core", core, "--profile", "none")
    game.advance(frames=120)
    assert game.press(buttons=["B"]) == {"frame": 144, "frames_used": 24, "screen_changed": False}
    result = game.press(buttons=["Start", "select"], hold_frames=5, settle_frames=6, repeat=1)
    assert result == {"frame": 155, "frames_used": 11, "screen_changed": True}
    assert game.press(buttons=["up"], hold_frames=2, settle_frames=0, repeat=3)["frames_used"] == 6


def test_without_a_profile_only_the_scene_answers(serve):
    game = serve(GAME_GB, "--profile", "none")
    assert game.look("scene") == {"mode": "unknown", "input_ready": False}
    kinds = ("overworld", "dialog", "menu", "party", "inventory", "battle", "fields")
    calls = [("observe", {"kind": kind}) for kind in kinds] + [
        ("walk_to", {"x": 1, "y": 1}),
        ("talk_to", {"id": 1}),
        ("advance_dialog", {}),
        ("select_menu_entry", {"entry": "YES"}),
        ("enter_text", {"text": "A"}),
        ("use_move", {"move": "EMBER"}),
        ("screenshot", {"grid": True}),
    ]
    for method, params in calls:
        refusal = game.refusal(method, **params)
        assert refusal.code == "semantic_state_unavailable" and refusal.data["needs"]
        assert "press" in refusal.data["available"] and "walk_to" not in refusal.data["available"]


@each_console
def test_looking_changes_nothing(serve, rom, core):
    quiet, watched = serve(rom, "--core", core), serve(rom, "--core", core)
    for button in ["b", "b", "b", "b", "b", "start", "a", "a", "right", "a", "start", "a"]:
        assert quiet.press(buttons=[button]) == watched.press(buttons=[button])
        for method in ("screenshot", "status", "checkpoint", "snapshot", "digest"):
            watched.call(method)
        watched.look("fields")
    assert quiet.digest() == watched.digest()


def test_a_screenshot_scales_without_smoothing(serve):
    game = serve(GAME_GBA)
    game.advance(frames=60)
    small, large = game.picture(), game.picture(scale=3)
    assert (small.size, large.size) == ((240, 160), (720, 480))
    assert small.resize(large.size, 0).tobytes() == large.tobytes()
    assert len(small.getcolors(256)) > 4


@each_console
def test_memory_reads_the_cartridge(serve, rom, core):
    game = serve(rom, "--core", core)
    start = 0x08000000 if rom == GAME_GBA else 0
    assert game.read_memory(address=start, length=0x8000)["hex"] == rom.read_bytes()[:0x8000].hex()
    if rom == GAME_GB:
        banked = game.read_memory(address="0x4000", length=16, bank=2)
        assert banked["hex"] == rom.read_bytes()[0x8000:0x8010].hex()


@each_console
def test_reset_keeps_the_save_the_clock_and_the_frame_count(serve, rom, core):
    game = to_loft(serve(rom, "--core", core))
    game.walk_to(x=4, y=4)
    save_game(game)
    game.advance_clock(seconds=7200)
    before = game.status()
    result = game.reset()
    assert result["frame"] == before["frame"] and game.status()["clock"] == before["clock"]
    assert continue_game(game).look("overworld")["position"] == {"map": "loft", "x": 4, "y": 4}
    game.press(buttons=["start"])
    assert game.select_menu_entry(entry="CLOCK")["transcript"] == ["The clock is at hour 14."]
    assert game.restore(id=result["left"])["frame"] == before["frame"]
    assert game.look("scene")["mode"] == "overworld"


@each_console
def test_the_time_zone_does_not_reach_the_game(serve, rom, core):
    digests = []
    for zone in ("UTC", "Pacific/Kiritimati", "America/St_Johns"):
        clock = "2031-07-05T23:59:00+02:00"
        game = serve(rom, "--core", core, "--clock", clock, env={**os.environ, "TZ": zone})
        to_loft(game).press(buttons=["start"])
        assert game.select_menu_entry(entry="CLOCK")["transcript"] == ["The clock is at hour 21."]
        digests.append(game.digest())
    assert digests[0] == digests[1] == digests[2]


@each_console
def test_a_snapshot_goes_back_exactly(serve, rom, core):
    game = to_loft(serve(rom, "--core", core, "--no-run"))
    before, snapshot = game.digest(), game.snapshot()["id"]
    game.walk_to(x=6, y=1)
    after = game.digest()
    assert game.restore_snapshot(id=snapshot) == {"frame": before["frame"]}
    assert game.digest() == before
    game.walk_to(x=6, y=1)
    assert game.digest() == after
    game.drop_snapshot(id=snapshot)
    assert game.refusal("restore_snapshot", id=snapshot).code == "invalid_argument"


def test_a_dead_worker_is_reported_until_a_restore(serve):
    game = serve(GAME_GB, "--core", "gambatte")
    game.advance(frames=100)
    game.checkpoint(label="alive")
    before = game.digest()
    tasks = Path(f"/proc/{game.process.pid}/task").glob("*/children")
    (worker,) = [int(pid) for children in tasks for pid in children.read_text().split()]
    os.kill(worker, signal.SIGKILL)
    for method, params in [("advance", {"frames": 1})] * 2 + [("digest", {}), ("reset", {})]:
        with pytest.raises(Refusal) as caught:
            game.call(method, **params)
        assert caught.value.code == "core_crashed"
    assert "press" not in game.status()["available"]
    game.restore(id="alive")
    assert game.digest() == before
