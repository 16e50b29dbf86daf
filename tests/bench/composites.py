"""What composite actions add to the cost of their frames.

A play script runs at reference speed, and `cartwright replay` then plays the same inputs with no
action around them. The difference in processor time also holds the script and its observations.
What a run of one command takes is subtracted from both, as the cost of starting.
"""

import json
import operator
import resource
import sys
import tempfile

from _common import FIRST_FRAMES, heading, row, scripted_games, stay_on_one_core
from harness import TOP, cartwright

ROUNDS = 3


def timed(*arguments):
    """The command's result, and the processor time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = cartwright(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return json.loads(done.stdout), sum(after[:2]) - sum(before[:2])


def measure(rom, script, frames):
    with tempfile.TemporaryDirectory() as store:
        options = ("--store", store, "--speed", "reference", "--json")
        script = TOP / f"scripts/play/{script}.lua"
        _, played = timed("run", FIRST_FRAMES, rom, "--run", "it", *options, "--", script, frames)
        replay, replayed = timed("replay", "it", *options)
    assert replay["identical"]
    return replay["frames"], played, replayed


def best_of(rom, script, frames):
    return map(min, zip(*(measure(rom, script, frames) for _ in range(ROUNDS)), strict=True))


def main():
    stay_on_one_core()
    heading("Game", "frames", "replay, µs a frame", "actions, µs a frame", "added")
    for rom in scripted_games():
        script, limit = rom.stem, 25000 if rom.suffix == ".gb" else 8000
        if sys.argv[1:] and rom.name not in sys.argv[1:]:
            continue
        whole, start_up = best_of(rom, script, limit), best_of(rom, script, 1)
        frames, played, replayed = map(operator.sub, whole, start_up)
        costs = (f"{seconds / frames * 1e6:.1f}" for seconds in (replayed, played))
        row(rom.name, frames, *costs, f"{played / replayed - 1:.1%}")


if __name__ == "__main__":
    main()
