"""What our host adds to a libretro core's own time, for each 24-frame step.

The baseline is a bare host that calls retro_run in its own process, and keeps no picture, memory or
state. Ours is cw_play_step, with its worker process. Name cores as arguments to time only those.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from _common import BIN, GAME_GB, heading, row, stay_on_one_core
from harness import ROMS, TOP, cartwright_json

# The core, its game, and how many steps: about whole intervals between anchors.
TRIALS = [
    ("gambatte", GAME_GB, 750),
    ("gambatte", ROMS / "libbet/libbet.gb", 750),
    ("nestopia", ROMS / "games-nes/thwaite128.nes", 150),
    ("bsnes_mercury_balanced", ROMS / "games-snes/questformoney.sfc", 45),
    ("desmume", ROMS / "tests-nds/rockwrestler.nds", 38),
    ("desmume", ROMS / "games-nds/tic-tac-toe.nds", 75),
]


def build(folder):
    program, library = folder / "libretro_host", Path(BIN).resolve().parent
    glib = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True)
    includes = [f"-I{TOP}/runtime/include"]
    link = [f"-L{library}", f"-Wl,-rpath,{library}", "-lcartwright", *glib.split()]
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-O2", source, *includes, *link, "-o", program], check=True)
    return program


def main():
    stay_on_one_core()
    paths = {core["name"]: core["path"] for core in cartwright_json("cores")}
    heading("core", "game", "bare, ms a step", "ours", "added CPU time", "added wall time")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program = build(folder)
        for core, rom, steps in TRIALS:
            if core not in paths or not rom.exists() or core not in (sys.argv[1:] or [core]):
                continue
            copy = folder / rom.name  # a core may write beside its game
            copy.write_bytes(rom.read_bytes())
            command = [program, paths[core], copy, str(steps), "result"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            cpu, wall, our_cpu, our_wall = map(float, (folder / "result").read_text().split())
            times = (f"{1000 * seconds / steps:.2f}" for seconds in (cpu, our_cpu))
            row(core, rom.stem, *times, f"{our_cpu / cpu - 1:.1%}", f"{our_wall / wall - 1:.1%}")


if __name__ == "__main__":
    main()
