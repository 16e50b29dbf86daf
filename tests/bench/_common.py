"""What the benchmarks share: the harness, a pipelined client, and tables."""

import json
import os
import random
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import BIN, GAME_GB, GAME_GBA, TOP, Server, outside_games  # noqa: E402

__all__ = ["BIN", "GAME_GB", "GAME_GBA", "Server", "outside_games"]

FIRST_FRAMES = Path(__file__).with_name("first_frames.lua")
BOOT = ["start", "a"] * 150


def stay_on_one_core():
    """For this process and its children. A virtual machine's cores differ in speed from moment to
    moment, by more than the few percent that are to be measured."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def scripted_games():
    """Our own game, and the commercial ones that are there and have a play script."""
    local = (rom for rom in outside_games() if rom.parent.name == "local")
    scripted = [rom for rom in local if (TOP / f"scripts/play/{rom.stem}.lua").exists()]
    return [GAME_GB, GAME_GBA, *scripted]


def wander(steps):
    """A direction or B for each step."""
    chooser = random.Random(1)
    return [chooser.choice(["up", "down", "left", "right", "b"]) for _ in range(steps)]


def presses(buttons, hold=8, settle=16):
    return [
        ("press", {"buttons": [button], "hold_frames": hold, "settle_frames": settle})
        for button in buttons
    ]


def pipeline(server, requests):
    """Sends all requests without waiting. Returns the seconds until the last answer."""
    lines = (json.dumps({"jsonrpc": "2.0", "id": 1, "method": m, "params": p}) for m, p in requests)
    data = "".join(line + "\n" for line in lines).encode()

    def write():
        server.process.stdin.write(data)
        server.process.stdin.flush()

    writer = threading.Thread(target=write)
    start = time.perf_counter()
    writer.start()
    for _ in requests:
        answer = server.process.stdout.readline()
        assert b'"result"' in answer[:40], answer
    writer.join()
    return time.perf_counter() - start


def status_kb(server, key="VmRSS"):
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
