"""What mGBA, gambatte and PyBoy agree on, given the same inputs: the tables of docs/agreement.md.

The time that each takes to write its traces goes to stderr.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from _common import BIN, GAME_GB, heading, outside_games, row, wander

PYBOY_TRACE = Path(__file__).resolve().parents[2] / "scripts/pyboy_trace.py"
CORES = ["mgba", "gambatte", "pyboy"]
PLAY = "; ".join(["wait 240", *(f"press {b}" for b in ["start", "a"] * 5 + wander(30))])
FRAMES = 1200


def write_traces(rom, folder, seconds):
    for core in CORES:
        if core == "pyboy":
            command = [sys.executable, PYBOY_TRACE, rom, folder / "mgba"]
        else:
            command = [BIN, "trace", rom, "--core", core, "--play", PLAY]
            command += ["--screen", "--registers", "--audio"]
        before = sum(os.times()[2:4])
        with open(folder / core, "w") as out:
            subprocess.run(command, stdout=out, stderr=subprocess.DEVNULL, check=True)
        seconds[core] += sum(os.times()[2:4]) - before


def compare(first, second):
    done = subprocess.run([BIN, "diff", first, second, "--json"], stdout=subprocess.PIPE)
    report = json.loads(done.stdout)
    assert report["frames"] == FRAMES and report["parts"]["inputs"]["share"] == 1
    return report["parts"]


def cells(parts):
    for name in ("ram", "fields", "screen", "registers"):
        part = parts.get(name)
        yield f"{part['frames_agreeing']} ({int(part['share'] * 1000) / 10}%)" if part else ""
    yield parts["audio"]["frames_agreeing"]


def main():
    roms = [GAME_GB, *(rom for rom in outside_games() if rom.suffix != ".gba")]
    tables = {pair: [] for pair in itertools.combinations(CORES, 2)}
    seconds = Counter()
    for rom in roms:
        with tempfile.TemporaryDirectory() as name:
            write_traces(rom, Path(name), seconds)
            for pair, rows in tables.items():
                rows.append([rom.name, *cells(compare(*(Path(name, core) for core in pair)))])
    for pair, rows in tables.items():
        heading(" and ".join(pair), "RAM", "fields", "screen", "registers", "audio")
        for line in rows:
            row(*line)
    for core, spent in seconds.items():
        print(f"{core}: {len(roms) * FRAMES / spent:.0f} frames a second of CPU", file=sys.stderr)


main()
