"""Reading, converting and playing movies, beside FCEUX where it is installed."""

import os
import random
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from _common import BIN, TOP, heading, row

PYLON = TOP / "tests/carts/pylon.nes"
FCEUX = shutil.which("fceux", path=os.environ["PATH"] + ":/usr/games")
PLAYED = 5_000
TO_THE_END = """
emu.speedmode("maximum")
while emu.framecount() < movie.length() do emu.frameadvance() end
io.open("ended", "w"):close()
os.exit(0)
"""


def write_movie(path, frames):
    dice = random.Random(1)
    pads = ["R.......", ".L.....A", "..D...B.", "...U....", "....T...", "........"]
    lines = (f"|0|{dice.choice(pads)}|{dice.choice(pads)}||\n" * 5 for _ in range(frames // 5))
    path.write_text("version 3\nport0 1\nport1 1\nport2 0\n" + "".join(lines))


def seconds(folder, *command):
    """On the clock, and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    environment = {**os.environ, "HOME": str(folder), "SDL_AUDIODRIVER": "dummy"}
    subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, check=command[0] == BIN
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{time.perf_counter() - start:.2f}", f"{cpu:.2f}"


def main(folder):
    heading("Movie", "Frames", "Seconds", "Of CPU")
    for frames in (10_000, 2_000_000):
        write_movie(folder / "a.fm2", frames)
        for what, *words in (
            ("read an .fm2", "info", "a.fm2"),
            (".fm2 to .bk2", "export", "a.fm2", "a.bk2", "--force"),
            ("read a .bk2", "info", "a.bk2"),
        ):
            row(what, f"{frames:,}", *seconds(folder, BIN, "movie", *words))
    write_movie(folder / "a.fm2", PLAYED)
    playing = (BIN, "movie", "play", "a.fm2", PYLON, "--store", "store")
    row("play into a run", f"{PLAYED:,}", *seconds(folder, *playing))
    if FCEUX:
        (folder / "end.lua").write_text(TO_THE_END)
        options = ("--sound", "0", "--playmov", "a.fm2", "--loadlua", "end.lua", PYLON)
        playing = ("xvfb-run", "-a", "timeout", "-s", "KILL", "60", FCEUX, *options)
        spent = seconds(folder, *playing)
        assert (folder / "ended").exists(), "FCEUX did not reach the end within a minute"
        row("play in FCEUX", f"{PLAYED:,}", *spent)


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
