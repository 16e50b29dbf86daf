"""The outside test suites, as rungs: each is a ROM and the options that its suite prescribes.

File names choose the hardware and the reference picture here, as the suites intend. The verdict is
`cartwright testrom`'s alone.
"""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import BIN, ROMS

# Mooneye's and SameSuite's marks for models that --mode does not offer.
OTHER_MODELS = re.compile(r"-(S|sgb2?|mgb|dmg0|A|cgb0|cgbB|cgb0B)$")


@dataclass(frozen=True)
class Rung:
    suite: str
    name: str
    rom: Path
    options: tuple = ()
    seconds: int = 120
    at_breakpoint: bool = False
    unfit: str = ""  # why no core can be judged on it

    @property
    def cycles(self):
        return self.seconds * {".gba": 1 << 24, ".nes": 1789773}.get(self.rom.suffix, 1 << 22)


def _roms(folder):
    for rom in sorted((ROMS / folder).rglob("*")):
        if rom.suffix in (".gb", ".gbc", ".gba", ".nes"):
            yield str(rom.relative_to(ROMS / folder).with_suffix("")), rom


def _blargg():
    for name, rom in _roms("tests-blargg"):
        mode = "cgb" if name.startswith(("cgb_sound", "interrupt_time")) else "dmg"
        pictures = (ROMS / "tests-blargg/expected" / name).parent.glob(f"{rom.stem}-*{mode}*.png")
        has_ram = rom.read_bytes()[0x149]
        judge = ("--judge", "ram" if has_ram else "serial")
        judge = next((("--reference", picture) for picture in pictures), judge)
        yield Rung("Blargg", name, rom, ("--mode", mode, *judge), 70)


def _by_registers(suite, folder, mode, seconds):
    for name, rom in _roms(folder):
        other = OTHER_MODELS.search(name) or name.startswith("sgb/")
        options = ("--mode", mode, "--judge", "registers")
        yield Rung(suite, name, rom, options, seconds, unfit="another model" if other else "")


def _by_picture(suite, folder, endings):
    for name, rom in _roms(folder):
        pictures = {mode: rom.with_name(rom.stem + ending) for ending, mode in endings.items()}
        pictures.update({"cgb": rom.with_suffix(".png")} if rom.suffix == ".gbc" else {})
        found = {mode: picture for mode, picture in pictures.items() if picture.exists()}
        for mode, picture in found.items():
            options = ("--mode", mode, "--reference", picture)
            yield Rung(suite, f"{name} ({mode})", rom, options, 3, at_breakpoint=True)
        if not found:
            yield Rung(suite, name, rom, unfit="no reference picture")


def _clock():
    # These pictures have an LCD's dull green, which is 61 from the palette's.
    for name, rom in _roms("tests-rtc"):
        options = ("--reference", rom.with_suffix(".png"), "--tolerance", 64)
        yield Rung("clock", name, rom, options, 30)


def _by_itself(suite, folder, only_on_screen):
    for name, rom in _roms(folder):
        unfit = "no reference picture" if name.startswith(only_on_screen) else ""
        yield Rung(suite, name, rom, unfit=unfit)


def game_boy_rungs():
    return [
        *_blargg(),
        *_by_registers("Mooneye", "tests-mooneye", "dmg", 120),
        *_by_registers("SameSuite", "tests-samesuite", "cgb", 20),
        *_by_picture("acid2", "tests-acid2", {"-dmg.png": "dmg", "-cgb.png": "cgb"}),
        *_by_picture("Mealybug", "tests-mealybug", {"_dmg_blob.png": "dmg", "_cgb_c.png": "cgb"}),
        *_clock(),
    ]


def rungs_by_core():
    game_boy = game_boy_rungs()
    return {
        "mgba": [*game_boy, *_by_itself("GBA", "tests-gba", "ppu/")],
        "gambatte": game_boy,
        "nestopia": list(_by_itself("NES", "tests-nes", "nestest")),
    }


def climb(rung, core, *more):
    """The result of one rung. A core without breakpoints is judged by the screen that stays."""
    if rung.unfit:
        return {"verdict": "not judged", "message": rung.unfit}

    def attempt(*options):
        command = [BIN, "testrom", rung.rom, "--headless", "--json", "--core", core]
        command += ["--max-cycles", rung.cycles, *rung.options, *more, *options]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    if rung.at_breakpoint:
        with tempfile.TemporaryDirectory() as folder:
            result = attempt("--screenshot-on-breakpoint", Path(folder, "screen.png"))
        if result["verdict"] != "not judged":
            return result
    return attempt()
