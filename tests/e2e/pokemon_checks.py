"""What the tests of the Pokémon profiles share. The long checks take a play script's run."""

import contextlib
import json
import sqlite3
import struct

from harness import TOP, cartwright, cartwright_json

SCRIPTS = TOP / "tests/e2e/pokemon"
RED_DIGEST = "5ca7ba01642a3b27b0cc0b5349b52792795b62d3ed977e98a09390659af96b7b"
GEN3_DIGESTS = {
    "firered": "3d0c79f1627022e18765766f6cb5ea067f6b5bf7dca115552189ad65a5c3a8ac",
    "emerald": "a9dec84dfe7f62ab2220bafaef7479da0929d066ece16a6885f6226db19085af",
}
BUTTONS = "a b select start right left up down r l".split()


def leave_title(game):
    while game.look("scene")["mode"] == "unknown":
        game.press(buttons=["start"], hold_frames=2, settle_frames=20)


def read_on(game):
    """Reads until the player is free or has a choice, and returns that scene."""
    for _ in range(100):
        scene = game.look("scene")
        if scene["input_ready"] and scene["focus"] != "text" and scene["mode"] != "unknown":
            return scene
        if scene["mode"] in ("overworld", "unknown"):
            game.advance(frames=4)
        else:
            assert game.advance_dialog()["completed"]
    raise AssertionError(f"the game stays at {scene}")


def run_script(script, rom, *options, arguments=()):
    """What the script returns."""
    done = cartwright("run", script, rom, *options, "--json", "--", *arguments, timeout=3600)
    return json.loads(done.stdout)["result"]


def recorded_inputs(store):
    """The only run in the store, as a line for each span: its frames, then its buttons."""
    (run,) = cartwright_json("runs", "list", "--store", store)
    with contextlib.closing(sqlite3.connect(run["file"])) as database:
        rows = database.execute("SELECT inputs FROM journal ORDER BY seq").fetchall()
    for (inputs,) in rows:
        for held, _, frames in struct.iter_unpack("<HHI", inputs or b""):
            yield " ".join([str(frames), *(b for i, b in enumerate(BUTTONS) if held >> i & 1)])


def watch_every_frame(rom, core, store, folder):
    """Plays the store's run again, observing all on each frame. See pokemon/watch.lua."""
    inputs = folder / "inputs.txt"
    inputs.write_text("\n".join(recorded_inputs(store)))
    return run_script(SCRIPTS / "watch.lua", rom, "--core", core, "--no-run", arguments=[inputs])


def replay_at_reference(store, run):
    """Plays a run again on the plain core, which compares RAM and pixels at each entry."""
    options = ("--store", store, "--speed", "reference")
    report = cartwright_json("replay", run, *options, timeout=3600)
    print(report)
    assert report["identical"]
    assert report["frames"] == sum(int(span.split()[0]) for span in recorded_inputs(store)) > 50000


def wander(rom, store, run, walks, seed=1):
    """Goes on with a run by random walks. See pokemon/wander.lua."""
    options = ("--store", store, "--run", run)
    return run_script(SCRIPTS / "wander.lua", rom, *options, arguments=[walks, seed])
