"""What composite actions add to the cost of their frames.

A play script runs at reference speed, beside `cartwright replay` of the same inputs with no action
around them. The two share one core at the same time, so that a change in its speed meets both. The
difference in processor time also holds the script, its observations and the journal. What a run of
one command takes is subtracted from both, as the cost of starting.
"""

import operator
import os
import subprocess
import sys
import tempfile

from _common import BIN, FIRST_FRAMES, heading, row, scripted_games, stay_on_one_core
from harness import TOP, cartwright, cartwright_json


def processor_seconds(process):
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, process.args
    return usage.ru_utime + usage.ru_stime


def measure(rom, frames):
    """The frames that were played, and the seconds of the script and of the replay."""
    with tempfile.TemporaryDirectory() as store:
        play = ("run", FIRST_FRAMES, rom, "--store", store)
        script = ("--", TOP / f"scripts/play/{rom.stem}.lua", frames)
        cartwright(*play, "--run", "recorded", *script)
        played = cartwright_json("replay", "recorded", "--store", store)["frames"]
        commands = (
            (*play, "--speed", "reference", *script),
            ("replay", "recorded", "--store", store, "--speed", "reference"),
        )
        both = [
            subprocess.Popen([BIN, *map(str, words)], stdout=subprocess.DEVNULL)
            for words in commands
        ]
        return played, *map(processor_seconds, both)


def main():
    stay_on_one_core()
    heading("Game", "frames", "replay, µs a frame", "actions, µs a frame", "added")
    for rom in scripted_games():
        if sys.argv[1:] and rom.name not in sys.argv[1:]:
            continue
        whole = measure(rom, 25000 if rom.suffix == ".gb" else 8000)
        frames, played, replayed = map(operator.sub, whole, measure(rom, 1))
        costs = (f"{seconds / frames * 1e6:.1f}" for seconds in (replayed, played))
        row(rom.name, frames, *costs, f"{played / replayed - 1:.1%}")


if __name__ == "__main__":
    main()
