"""finish.py gb|gba DIR OUTDIR: completes the image that was linked in DIR."""

import sys
from pathlib import Path

BANK = 0x4000


def finish_gb(work: Path, out: Path) -> None:
    art = (work / "art.bin").read_bytes()
    if len(art) > BANK:
        raise ValueError(f"the art takes {len(art)} bytes, more than its bank")
    rom = bytearray(((work / "linked.bin").read_bytes() + art).ljust(4 * BANK, b"\xff"))
    # Emulators know an image by the first four bytes of the boot logo. The rest is not ours.
    rom[0x104:0x134] = bytes.fromhex("ceed6666").ljust(0x30, b"\0")
    rom[0x134:0x147] = b"LANTERNFALL".ljust(0x13, b"\0")
    # MBC3 with timer, RAM and battery; 64 KiB of ROM; 8 KiB of RAM; overseas; no licensee; rev. 0.
    rom[0x147:0x150] = bytes([0x10, 1, 2, 1, 0, 0, 0, 0, 0])
    rom[0x14D] = -(sum(rom[0x134:0x14D]) + 0x19) & 0xFF
    rom[0x14E:0x150] = (sum(rom) & 0xFFFF).to_bytes(2, "big")
    (out / "lanternfall.gb").write_bytes(rom)

    definitions = [line.split() for line in (work / "linked.noi").read_text().splitlines()]
    symbols = sorted(
        (int(words[2], 16), words[1][1:])
        for words in definitions
        if words[0] == "DEF" and words[1].startswith("_")
    )
    lines = [f"{int(BANK <= at < 2 * BANK):02X}:{at:04X} {name}\n" for at, name in symbols]
    (out / "lanternfall.sym").write_text("".join(lines))


def finish_gba(work: Path, out: Path) -> None:
    rom = bytearray((work / "linked.bin").read_bytes())
    rom[0xBD] = -(sum(rom[0xA0:0xBD]) + 0x19) & 0xFF
    size = 1 << (len(rom) - 1).bit_length()
    (out / "lanternfall.gba").write_bytes(rom.ljust(size, b"\xff"))


if __name__ == "__main__":
    {"gb": finish_gb, "gba": finish_gba}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
