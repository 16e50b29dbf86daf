"""What reading 50 fields and matching 50 templates cost, beside a step at reference speed."""

import ctypes
import hashlib
import random
import tempfile
import time
from pathlib import Path

from _common import BIN, GAME_GB, heading, row
from PIL import Image

COUNT = 50
library = ctypes.CDLL(str(Path(BIN).parent / "libcartwright.so"))
library.cw_rom_open.restype = library.cw_play_open.restype = ctypes.c_void_p
library.cw_play_call.restype = ctypes.c_char_p
error = ctypes.create_string_buffer(2048)


class Options(ctypes.Structure):
    _fields_ = [
        ("core", ctypes.c_char_p),
        ("profile", ctypes.c_char_p),
        ("draft", ctypes.c_bool),
        ("speed", ctypes.c_int),
        ("rest", ctypes.c_void_p * 16),
    ]


class Screen(ctypes.Structure):
    _fields_ = [("rgba", ctypes.c_void_p), ("width", ctypes.c_int), ("height", ctypes.c_int)]


library.cw_play_screen.restype = Screen


def step(play, frames):
    assert library.cw_play_step(play, (ctypes.c_uint32 * 2)(0, frames), ctypes.c_size_t(1), error)


def open_at_title(profile):
    rom = ctypes.c_void_p(library.cw_rom_open(bytes(GAME_GB), error))
    options = Options(profile=str(profile).encode(), draft=True, speed=1)
    play = ctypes.c_void_p(library.cw_play_open(rom, ctypes.byref(options), error))
    step(play, 120)
    return play


def cost_us(work, times):
    def batch():
        start = time.process_time()
        for _ in range(times):
            work()
        return (time.process_time() - start) / times * 1e6

    return min(batch() for _ in range(5))


def write_profile(folder, mode, fields, top=""):
    digest = hashlib.sha256(GAME_GB.read_bytes()).hexdigest()
    (folder / "profile.lua").write_text(
        f'{top} return {{ id = "bench", version = 1, mode = "{mode}", '
        f'roms = {{ {{ sha256 = "{digest}" }} }}, fields = {{ {", ".join(fields)} }} }}'
    )


def read_us(folder, names, times):
    """The cost of one typed call that reads these numbers, and their values."""
    play = open_at_title(folder)
    handles = (ctypes.c_int * len(names))(
        *(library.cw_play_field(play, name.encode(), error) for name in names)
    )
    values, valid = (ctypes.c_int64 * len(names))(), (ctypes.c_bool * len(names))()
    count = ctypes.c_size_t(len(names))
    cost = cost_us(
        lambda: library.cw_play_read_fields(play, handles, count, values, valid, error), times
    )
    assert all(valid), error.raw[4:].partition(b"\0")[0]
    return cost, list(values)


def fields_us(folder, guard):
    fields = [
        f'f{i} = {{ type = "u16", address = {0xC100 + 2 * i}, source = "", {guard} }}'
        for i in range(COUNT)
    ]
    write_profile(folder, "ram", fields, "local function ready(m) return m.f4 >= 0 end")
    return read_us(folder, [f"f{i}" for i in range(COUNT)], 5000)[0]


def templates_us(folder, title, shift):
    """All of them match, so every pixel is compared. `shift` makes them match by tolerance only."""
    chooser, fields = random.Random(1), []
    for i in range(COUNT):
        x, y = chooser.randrange(160 - 32), chooser.randrange(64)
        title.crop((x, y, x + 32, y + 32)).point(lambda v: v ^ shift).save(folder / f"{i}.png")
        fields.append(f't{i} = {{ type = "template", file = "{i}.png", x = {x}, y = {y} }}')
    total = " + ".join(f"(m.t{i} and 1 or 0)" for i in range(COUNT))
    fields.append(f'seen = {{ type = "derived", read = function(m) return {total} end }}')
    write_profile(folder, "screen", fields)
    cost, values = read_us(folder, ["seen"], 300)
    assert values == [COUNT]
    return cost


def main():
    play = open_at_title("none")
    pixels = ctypes.string_at(library.cw_play_screen(play).rgba, 160 * 144 * 4)
    title = Image.frombytes("RGBA", (160, 144), pixels).convert("RGB")
    reference = cost_us(lambda: step(play, 24), 30)
    heading("On a Game Boy", "µs", "of a reference step", "limit")
    row("A 24-frame step at reference speed", f"{reference:.0f}", "100%", "")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for label, cost, limit in [
            ("50 fields", fields_us(folder, ""), "1%"),
            ("50 fields behind a `valid` function", fields_us(folder, "valid = ready"), "1%"),
            ("50 templates of 32 by 32, exact", templates_us(folder, title, 0), "10%"),
            ("50 templates of 32 by 32, within tolerance", templates_us(folder, title, 3), "10%"),
        ]:
            row(label, f"{cost:.1f}", f"{cost / reference:.2%}", limit)


if __name__ == "__main__":
    main()
