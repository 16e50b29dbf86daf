"""What stdio, MCP and HTTP add to a step, and whether a full server stays well.

python tests/bench/interfaces.py             # with a load of half a minute
python tests/bench/interfaces.py --soak 600  # with ten minutes of it
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import os
import statistics
import tempfile

from _common import GAME_GBA, heading, row, scripted_games, status_kb, stay_on_one_core
from _ways import (
    Setting,
    enter_first_room,
    take_turns,
    through_http,
    through_library,
    through_mcp,
    through_stdio,
    with_observation,
)
from hosting import Host, begin_game
from websockets.asyncio.client import connect

STEPS = 200
CONSOLES, VIEWERS = 32, 64
WALK = ["left", "right", "up", "down"]


def step(number):
    """24 frames of walking about the first room."""
    return {"buttons": [WALK[number % len(WALK)]], "hold_frames": 8, "settle_frames": 16}


def time_steps(rom):
    ways = [through_library, through_stdio, through_http, through_mcp, with_observation]
    # A store in memory sets the disk's sync aside.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as store:
        setting = Setting(rom, store, "press", "reference")
        enter_first_room(setting, rom.stem)
        return take_turns(ways, setting, [step(number) for number in range(STEPS)])


def print_overheads():
    added_by = ["stdio", "HTTP", "MCP with the map, no image", "The map alone"]
    heading("24-frame `reference` press", "Time", "C library", *added_by)
    for rom in scripted_games():
        for clock, (base, *others) in time_steps(rom).items():
            usual = statistics.median(base)
            added = [statistics.median(map(float.__sub__, one, base)) for one in others]
            cells = [f"{extra:+.0f} µs ({extra / usual:.1%})" for extra in added]
            row(rom.name, clock, f"{usual:.0f} µs", *cells)


async def play(host, console, counts):
    """An agent at the game's own pace."""
    guest = host.guest("agent")
    for number in itertools.count():
        await asyncio.to_thread(guest.press, console=console, **step(number))
        counts["actions"] += 1
        await asyncio.sleep(24 / 60)


async def view(host, console, stay, counts):
    """A viewer who reloads the page every `stay` pictures."""
    while True:
        async with connect(host.socket_url("viewer", console), proxy=None) as watching:
            for _ in range(stay):
                while not isinstance(message := await watching.recv(), bytes):
                    assert "error" not in json.loads(message), message
                counts["pictures"] += 1


async def load(host, seconds):
    counts, memory = {"actions": 0, "pictures": 0}, []
    names = [f"console-{number}" for number in range(CONSOLES)]
    operator = host.guest("operator")
    for name in names:
        operator.start(console=name, rom=GAME_GBA.name)
        begin_game(operator, console=name)
    jobs = [play(host, name, counts) for name in names]
    jobs += [view(host, names[n % CONSOLES], 300 + 7 * n, counts) for n in range(VIEWERS)]
    tasks = [asyncio.create_task(job) for job in jobs]
    for _ in range(10):
        await asyncio.sleep(seconds / 10)
        memory.append(status_kb(host) / 1024)
    errors = [task.exception() for task in tasks if task.done()]
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    return counts, errors, memory


def print_load(seconds):
    with tempfile.TemporaryDirectory() as store:
        host = Host("serve", "--roms", GAME_GBA.parent, "--store", store)
        with contextlib.closing(host):
            counts, errors, memory = asyncio.run(load(host, seconds))
    heading(f"{CONSOLES} consoles, {VIEWERS} viewers", "Actions", "Pictures", "Errors", "MiB")
    sizes = " ".join(f"{size:.0f}" for size in memory)
    row(f"{seconds} s, in tenths", counts["actions"], counts["pictures"], len(errors), sizes)
    if errors:
        raise errors[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--soak", type=int, default=30, metavar="SECONDS", help="0 leaves it out")
    soak = parser.parse_args().soak
    cores = os.sched_getaffinity(0)
    stay_on_one_core()
    print_overheads()
    os.sched_setaffinity(0, cores)
    if soak:
        print_load(soak)
