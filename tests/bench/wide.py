"""Steps of 1 and of 600 frames through every interface, on small and large ROMs, and start-up.

All are at the default speed, are journaled, and draw their last frame. A store in memory sets the
disk's sync aside. PyBoy has its sound off, draws its last frame, and records nothing.
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _common import BIN, BOOT, GAME_GBA, heading, row, scripted_games, stay_on_one_core
from _ways import (
    Setting,
    enter_first_room,
    forked,
    request,
    take_turns,
    through_http,
    through_library,
    through_mcp,
    through_stdio,
)
from harness import cartwright
from pyboy import PyBoy

sys.path.insert(0, str(Path(BIN).with_name("python")))

from cartwright import Console

COUNTS = {1: 2000, 600: 20}
LUA = """local game = require("cartwright")
local frames, count, start = tonumber(arg[1]), tonumber(arg[2]), os.clock()
for _ = 1, count do assert(game.advance(frames)) end
print((os.clock() - start) / count * 1e6)"""
PYBOY = "from pyboy import PyBoy; PyBoy(%r, window='null', sound_emulated=False).tick(1)"


def through_python(stack, setting):
    game = stack.enter_context(Console(setting.rom, store=setting.store, run=setting.run))

    def send(frames):
        return b"frames_used" if game.advance(frames)["frames_used"] == frames else b""

    return lambda params: params["frames"], send, os.getpid()


def through_lua(setting, frames):
    script = Path(setting.store, "steps.lua")
    script.write_text(LUA)
    options = forked(setting, f"lua-{frames}").options()
    done = cartwright("run", script, setting.rom, *options, "--", frames, COUNTS[frames])
    return float(done.stdout.splitlines()[0])


def through_pyboy(rom, frames):
    with contextlib.redirect_stdout(sys.stderr):
        console = PyBoy(str(rom), window="null", sound_emulated=False, log_level="ERROR")
    console.set_emulation_speed(0)
    for button in BOOT * 3 + ["b"] * 40:
        console.button(button, 8)
        console.tick(24, False, False)
    start = time.perf_counter()
    for _ in range(COUNTS[frames]):
        console.tick(frames, True, False)
    seconds = time.perf_counter() - start
    console.stop(save=False)
    return seconds / COUNTS[frames] * 1e6


def least_ms(command, **options):
    def once():
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, **options)
        return time.perf_counter() - start

    return f"{min(once() for _ in range(5)) * 1000:.0f}"


def print_steps(rom, store):
    setting = Setting(rom, store, "advance", "exact")
    if rom.stem == "32MiB":  # no profile lists it
        line = request("advance", [300]).decode()
        cartwright("serve", rom, *setting.options(), input=line)
    else:
        enter_first_room(setting, rom.stem)
    ways = [through_library, through_python, through_stdio, through_http, through_mcp]
    for frames, count in COUNTS.items():
        times = take_turns(ways, setting, [{"frames": frames}] * count, count // 10)["round trip"]
        library, *others = (
            statistics.mean(each[1:]) for each in times
        )  # the first waits for start-up
        cells = [f"{each:,.0f}" for each in (library, through_lua(setting, frames), *others)]
        peer = f"{through_pyboy(rom, frames):,.0f}" if rom.suffix == ".gb" else ""
        row(rom.name, frames, *cells, peer)


def print_start(rom, store):
    line = json.dumps({"id": 1, "method": "advance", "params": [1]}).encode()
    ours = least_ms([BIN, "serve", rom, "--store", store], input=line)
    peer = least_ms([sys.executable, "-c", PYBOY % str(rom)]) if rom.suffix == ".gb" else ""
    row(rom.name, ours, peer)


def main():
    stay_on_one_core()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        large = Path(folder, "32MiB.gba")
        large.write_bytes(GAME_GBA.read_bytes().ljust(32 * 2**20, b"\1"))
        games = [rom for rom in scripted_games() if rom.stem != "emerald"]
        roms = [*(Path(shutil.copy(rom, folder)) for rom in games), large]
        heading("µs a step", "frames", "C", "Lua", "Python", "stdio", "HTTP", "MCP", "PyBoy")
        for rom in roms:
            print_steps(rom, tempfile.mkdtemp(dir=folder))
        heading("ms from starting a process to its exit after one frame", "serve", "PyBoy")
        for rom in roms:
            print_start(rom, tempfile.mkdtemp(dir=folder))


if __name__ == "__main__":
    main()
