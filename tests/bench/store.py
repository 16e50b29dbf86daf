"""What the journal costs, how long resuming takes, and whether memory stays flat."""

import ctypes
import os
import tempfile
import time
from pathlib import Path

from _common import (
    BIN,
    BOOT,
    GAME_GB,
    GAME_GBA,
    Server,
    heading,
    pipeline,
    presses,
    row,
    status_kb,
    wander,
)


def step_us(rom, steps, *options):
    with Server(rom, "--profile", "none", *options) as game:
        pipeline(game, presses(BOOT))
        return min(pipeline(game, presses(wander(steps))) for _ in range(3)) / steps * 1e6


def journal(store):
    heading("Journal, pipelined", "µs a step", "of a reference step")
    for rom in (GAME_GB, GAME_GBA):
        cost = step_us(rom, 4000, "--store", store) - step_us(rom, 4000, "--no-run")
        reference = step_us(rom, 200, "--no-run", "--speed", "reference")
        row(rom.name, f"{cost:.0f}", f"{cost / reference:.1%}")


def resume(store):
    heading("Resume", "after a clean stop, ms", "after a kill, ms", "store, MB")
    for actions in (1000, 1000000):
        options = ("--store", store, "--run", actions, "--profile", "none")
        with Server(GAME_GB, *options) as game:
            for _ in range(actions // 1000):
                pipeline(game, [("advance", {"frames": 1})] * 1000)
        size = max(path.stat().st_size for path in Path(store).iterdir())

        def reopen(options=options):
            start = time.perf_counter()
            game = Server(GAME_GB, *options)
            assert game.status()["resumed"]
            return game, (time.perf_counter() - start) * 1000

        clean, killed = [], []
        for _ in range(5):
            game, milliseconds = reopen()
            clean.append(milliseconds)
            pipeline(game, presses(wander(290)))  # just short of an autosave
            game.kill()
            game, milliseconds = reopen()
            killed.append(milliseconds)
            game.close()
        row(f"{actions:,} actions", f"{min(clean):.0f}", f"{min(killed):.0f}", f"{size / 1e6:.1f}")


def own_kb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def open_and_close(count, core, store):
    library = ctypes.CDLL(str(Path(BIN).with_name("libcartwright.so")))
    library.cw_rom_open.restype = library.cw_play_open.restype = ctypes.c_void_p
    options = (ctypes.c_char_p * 16)(core.encode())  # cw_play_options: `core` comes first,
    options[6], options[7] = store.encode(), core.encode()  # and these are `store` and `run`
    for _ in range(count):
        rom = ctypes.c_void_p(library.cw_rom_open(bytes(GAME_GB), None))
        play = ctypes.c_void_p(library.cw_play_open(rom, options, None))
        assert play.value and library.cw_play_step(play, (ctypes.c_uint32 * 2)(0, 5), 1, None) & 1
        library.cw_play_close(play)
        library.cw_rom_close(rom)
    return own_kb()


def memory(store):
    heading("Resident memory", "after a tenth, MB", "at the end, MB")
    with Server(GAME_GB, "--store", store) as game:
        game.advance(frames=200)
        restores = [("restore_snapshot", {"id": game.snapshot()["id"]})] * 10000
        sizes = []
        for _ in range(10):
            pipeline(game, restores)
            sizes.append(f"{status_kb(game) / 1000:.1f}")
        row("100,000 restores of a snapshot, journaled", sizes[0], sizes[-1])
    for core in ("mgba", "gambatte"):
        sizes = [open_and_close(count, core, store) for count in (100, 900)]
        row(f"1,000 times open and close, {core}", *(f"{size / 1000:.1f}" for size in sizes))
    large = Path(store) / "large.gba"
    large.write_bytes(GAME_GBA.read_bytes().ljust(32 * 2**20, b"\1"))
    with Server(large, "--store", store) as game:
        pipeline(game, presses(BOOT))
        row("a console on a 32 MiB ROM, at its peak", "", f"{status_kb(game, 'VmHWM') / 1000:.1f}")


if __name__ == "__main__":
    for measure in (journal, resume, memory):
        with tempfile.TemporaryDirectory() as folder:
            measure(folder)
