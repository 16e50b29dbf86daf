#!/usr/bin/env python3
"""Plays the inputs of a Cartwright trace on PyBoy, and prints PyBoy's trace for `cartwright diff`.

It needs PyBoy and Pillow, and nothing of Cartwright's. The new trace has the screen, the registers
and the audio if the given one has them.
"""

import argparse
import base64
import hashlib
import io
import json
import os
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pyboy import PyBoy

BUTTONS = {"a", "b", "select", "start", "up", "down", "left", "right"}
GREYS = (0xFFFFFF, 0xAAAAAA, 0x555555, 0x000000)
RAM_BANKS = {1: 1, 2: 1, 3: 4, 4: 16, 5: 8}  # by the header's code

Line = dict[str, Any]


def boot_rom(color: bool) -> bytes:
    """Hands over at once, as the other cores do. PyBoy's own shows a logo for a second."""
    ports = {0x26: 0x80, 0x24: 0x77, 0x25: 0xF3, 0x47: 0xFC, 0x40: 0x91}
    code = b"".join(bytes([0x3E, value, 0xE0, port]) for port, value in ports.items())
    code += bytes.fromhex("31feff")  # ld sp
    # AF through the stack, whose bytes are then cleared; BC, DE and HL.
    code += bytes.fromhex("018011" if color else "01b001") + bytes.fromhex("c5f1 010000 c5c1")
    code += bytes.fromhex("010000 1156ff 210d00" if color else "011300 11d800 214d01")
    return (code.ljust(0xFE, b"\0") + b"\xe0\x50").ljust(0x900 if color else 0x100, b"\0")


def read_ram(console: PyBoy, rom: bytes) -> Iterator[tuple[int, int, bytes]]:
    memory = console.memory

    def banked(bank: int, start: int, size: int) -> tuple[int, int, bytes]:
        last = start + size - 1  # which PyBoy leaves out of a bank's slices
        return start, bank, bytes([*memory[bank, start:last], memory[bank, last]])

    yield 0xC000, 0, bytes(memory[0xC000:0xD000])
    if rom[0x143] & 0x80:
        yield from (banked(bank, 0xD000, 0x1000) for bank in range(1, 8))
    else:
        yield 0xD000, 1, bytes(memory[0xD000:0xE000])
    yield 0xFF80, 0, bytes(memory[0xFF80:0xFFFF])
    yield from (banked(bank, 0xA000, 0x2000) for bank in range(RAM_BANKS.get(rom[0x149], 0)))


def changes(before: bytes | None, now: bytes) -> Iterator[tuple[int, int]]:
    """Where each stretch of changed bytes begins and ends."""
    if before is None:
        yield 0, len(now)
    elif before != now:
        differs = np.frombuffer(before, np.uint8) != np.frombuffer(now, np.uint8)
        edges = np.flatnonzero(np.diff(differs, prepend=False, append=False)).tolist()
        yield from zip(edges[::2], edges[1::2], strict=True)


def read_registers(console: PyBoy) -> dict[str, int]:
    held = console.register_file
    named = {name: getattr(held, name.upper()) for name in (*"afbcde", "sp", "pc")}
    return {**named, "h": held.HL >> 8, "l": held.HL & 0xFF}


def encode_screen(console: PyBoy) -> str:
    png = io.BytesIO()
    console.screen.image.convert("RGB").save(png, "PNG", compress_level=1)
    return base64.b64encode(png.getvalue()).decode()


def trace(console: PyBoy, rom: bytes, given: list[Line]) -> Iterator[Line]:
    about = {**given[0]["trace"], "core": {"name": "pyboy", "version": version("pyboy")}}
    known: dict[tuple[int, int], bytes] = {}
    held: set[str] = set()
    pixels = b""
    for wanted in given:
        for button in sorted(held ^ set(wanted["inputs"])):
            (console.button_release if button in held else console.button_press)(button)
        held = set(wanted["inputs"])
        console.tick(1, True, "audio" in wanted)

        line: Line = {"frame": wanted["frame"], **({} if known else {"trace": about})}
        line.update(inputs=wanted["inputs"], ram=[])
        for address, bank, now in read_ram(console, rom):
            for start, end in changes(known.get((address, bank)), now):
                line["ram"].append([address + start, bank, now[start:end].hex()])
            known[address, bank] = now
        if "registers" in wanted:
            line["registers"] = read_registers(console)
        if "audio" in wanted:
            line["audio"] = hashlib.sha256(console.sound.ndarray.tobytes()).hexdigest()[:16]
        if "screen" in wanted:
            before, pixels = pixels, console.screen.ndarray.tobytes()
            line["screen"] = "same" if pixels == before else encode_screen(console)
        yield line


def read_trace(path: Path, rom: bytes) -> list[Line]:
    with path.open(encoding="utf-8-sig") as file:
        lines = (json.loads(text) for text in file if text.strip())
        given = [{**line, **{key: 0 for key in ("ram", "screen") if key in line}} for line in lines]
    about = given[0]["trace"]["rom"]
    if about["sha256"] != hashlib.sha256(rom).hexdigest():
        raise ValueError("it is of another ROM")
    if about["system"] not in ("gb", "gbc"):
        raise ValueError("it is not of a Game Boy")
    for number, line in enumerate(given, 1):
        if line["frame"] != number or "after" in line or not BUTTONS.issuperset(line["inputs"]):
            raise ValueError(f"line {number} is not plain play from frame 1 on")
    return given


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rom", type=Path)
    parser.add_argument("trace", type=Path)
    arguments = parser.parse_args()
    try:
        rom = arguments.rom.read_bytes()
        given = read_trace(arguments.trace, rom)
    except (OSError, ValueError) as failure:
        parser.error(f"cannot play {arguments.trace}: {failure}")
    except (LookupError, TypeError):
        parser.error(f"{arguments.trace} is not a trace")

    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # PyBoy logs to stdout
    with out, tempfile.NamedTemporaryFile() as boot:
        Path(boot.name).write_bytes(boot_rom(bool(rom[0x143] & 0x80)))
        # Given no path, PyBoy neither reads nor writes a save beside the ROM.
        console = PyBoy(
            io.BytesIO(rom),
            bootrom=boot.name,
            window="null",
            color_palette=GREYS,
            log_level="ERROR",
        )
        console.set_emulation_speed(0)
        for line in trace(console, rom, given):
            print(json.dumps(line, separators=(",", ":")), file=out)
        console.stop(save=False)


if __name__ == "__main__":
    main()
