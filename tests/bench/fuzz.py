"""The fuzzer against raw stepping and against random play.

    python tests/bench/fuzz.py                        speed, and memory for 20 seconds
    python tests/bench/fuzz.py memory --minutes 30    resident memory, at --memory 64M on all cores
    python tests/bench/fuzz.py glitches --seeds 10    the planted glitches
    python tests/bench/fuzz.py tiles --seeds 3        map tiles in Red

They need the command and libcartwright.so in build/. Times are the processor's, over all processes.
"""

import argparse
import ctypes
import json
import os
import random
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE
from types import SimpleNamespace

from _common import BIN, GAME_GB, GAME_GBA, heading, outside_games, row, status_kb, stay_on_one_core

CARTS = GAME_GB.parent
PYLON = CARTS / "pylon.nes"
OUTSIDE = {path.name: path for path in outside_games()}
GLITCHES = [
    (GAME_GB, "lanternfall-gb.bk2", "u8(0xC110) == 1", 10_000_000),
    (GAME_GBA, "lanternfall-gba.bk2", "u8(0x02000010) == 1", 5_000_000),
    (PYLON, "pylon.fm2", "u8(0x15) == 1", 150_000),
]
SPEED_FRAMES = {
    GAME_GB: 7_000_000,
    GAME_GBA: 4_000_000,
    PYLON: 30_000,
    OUTSIDE.get("red.gb"): 3_000_000,
    OUTSIDE.get("libbet.gb"): 3_000_000,
    OUTSIDE.get("firered.gba"): 200_000,
}


def processor_seconds(*whose):
    usages = map(resource.getrusage, whose or (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def command(store, *arguments):
    return [BIN, "fuzz", *map(str, arguments), "--store", store, "--json"]


def fuzz(*arguments):
    """One worker's report, with the processor's seconds."""
    with tempfile.TemporaryDirectory() as store:
        start = processor_seconds()
        done = subprocess.run(command(store, *arguments, "--workers", 1), capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout) | {"processor": processor_seconds() - start}


def step_while(rom, search):
    """The C API with no run and no profile: a random button for 8 frames and none for 16. Returns
    its frames, and the children's seconds without those of a libretro core of its own."""
    library = ctypes.CDLL(str(Path(BIN).with_name("libcartwright.so")))
    library.cw_rom_open.restype = library.cw_play_open.restype = ctypes.c_void_p
    steps = [(ctypes.c_uint32 * 4)(1 << button, 8, 0, 16) for button in range(8)]
    image = ctypes.c_void_p(library.cw_rom_open(bytes(rom), None))
    play = ctypes.c_void_p(library.cw_play_open(image, None, None))
    dice, frames = random.Random(1), 0
    while search.poll() is None:
        for step in dice.choices(steps, k=20):
            assert library.cw_play_step(play, step, ctypes.c_size_t(2), None) & 0xFF
            frames += 24
    searched = processor_seconds(resource.RUSAGE_CHILDREN)
    library.cw_play_close(play)
    library.cw_rom_close(image)
    return frames, searched


def speed(options):
    """Both share one core at the same time, so that its changing speed is the same for both."""
    cores = os.sched_getaffinity(0)
    stay_on_one_core()
    heading("Frames a second, one core", "raw stepping", "fuzzer", "share", "target")
    for rom, frames in SPEED_FRAMES.items():
        if not rom or options.only not in rom.name:
            continue
        with tempfile.TemporaryDirectory() as store:
            task = rom, "--goal", "frame < 0", "--frames", frames, "--seed", 1, "--workers", 1
            start, children = processor_seconds(), processor_seconds(resource.RUSAGE_CHILDREN)
            search = subprocess.Popen(command(store, *task), stdout=PIPE, stderr=DEVNULL)
            stepped, until = step_while(rom, search)
            ours = json.load(search.stdout)["frames"] / (until - children)
            raw = stepped / (processor_seconds() - start - (until - children))
        row(rom.name, f"{raw:,.0f}", f"{ours:,.0f}", f"{ours / raw:.0%}", "80%")
    os.sched_setaffinity(0, cores)


def memory(options):
    rom, samples = OUTSIDE.get("red.gb", GAME_GB), []
    seconds = round(options.minutes * 60)
    with tempfile.TemporaryDirectory() as store:
        limits = "--memory", options.memory, "--seconds", seconds
        search = subprocess.Popen(
            command(store, rom, "--goal", "frame < 0", *limits),
            stdout=PIPE,
            stderr=DEVNULL,
        )
        for _ in range(10):
            time.sleep(seconds * 0.098)
            samples.append(status_kb(SimpleNamespace(process=search)) / 1024)
        report = json.loads(search.communicate()[0])
    tenths = (f"{seconds * tenth / 10:.0f} s" for tenth in range(1, 11))
    heading(f"Resident MiB, --memory {options.memory}", *tenths, "frames", "states evicted")
    sizes = (f"{sample:.1f}" for sample in samples)
    row(rom.name, *sizes, f"{report['frames']:,}", f"{report['evicted']:,}")


def glitches(options):
    heading(
        "Planted glitch",
        "found",
        "frames, median",
        "frames, most",
        "processor seconds with minimising, most",
        "random play with those most frames",
    )
    seeds = range(1, options.seeds + 1)
    for rom, movie, goal, budget in GLITCHES:
        if options.only not in rom.name:
            continue
        task = rom, CARTS / "seeds" / movie, "--goal", goal
        reports = [fuzz(*task, "--seed", seed, "--frames", budget) for seed in seeds]
        frames = [report["frames"] for report in reports]
        blind = [fuzz(*task, "--seed", seed, "--frames", max(frames), "--random") for seed in seeds]
        found, by_luck = (sum(one["goal_found"] for one in each) for each in (reports, blind))
        row(
            rom.name,
            f"{found} of {len(seeds)}",
            f"{statistics.median(frames):,.0f}",
            f"{max(frames):,}",
            f"{max(report['processor'] for report in reports):.0f}",
            f"{by_luck} of {len(seeds)}",
        )


def tiles(options):
    ways = {
        "random play": ["--random"],
        "random play without START and SELECT": ["--random", "--buttons", "up,down,left,right,a,b"],
        "the search as it comes": [],
        "novelty from RAM alone": ["--novelty", "ram"],
        "novelty from `map,x,y`": ["--novelty", "map,x,y"],
    }
    task = OUTSIDE["red.gb"], "--count", "map,x,y", "--find", "none", "--frames", options.frames
    heading(f"Map tiles of Red in {options.frames:,} frames", "by seed", "against random play")
    means = []
    for name, way in ways.items():
        counts = [fuzz(*task, *way, "--seed", n + 1)["counted"] for n in range(options.seeds)]
        means.append(statistics.mean(counts))
        row(name, ", ".join(map(str, counts)), f"{means[-1] / means[0]:.1f}×")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, glitches, tiles)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--minutes", type=float, default=1 / 3)
    parser.add_argument("--only", default="", help="a part of the name of a game")
    parser.add_argument("--memory", default="64M")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--frames", type=int, default=6_000_000)
    given = parser.parse_args()
    for name in [given.part] if given.part else ["speed", "memory"]:
        parts[name](given)
