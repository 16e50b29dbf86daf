"""Long checks that hold for any Pokémon profile. Each takes a finished run of its play script."""

import contextlib
import json
import sqlite3
import struct

from harness import TOP, cartwright, cartwright_json

SCRIPTS = TOP / "tests/e2e/pokemon"
BUTTONS = "a b select start right left up down r l".split()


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


def wander(rom, store, run, walks, seed=1):
    """Goes on with a run by random walks. See pokemon/wander.lua."""
    options = ("--store", store, "--run", run)
    return run_script(SCRIPTS / "wander.lua", rom, *options, arguments=[walks, seed])
