"""Test ROMs of a few instructions, which report as the outside suites do."""

import struct

BREAKPOINT = bytes.fromhex("40")
FIBONACCI = bytes.fromhex("010503 110d08 212215")
FAILURE = bytes.fromhex("014242 114242 214242")
SIGNATURE = b"\xde\xb0\x61"


def game_boy(*code, color=False, title=b"TINY"):
    """A cartridge with RAM that runs the code, and then waits for ever."""
    rom = bytearray(0x8000)
    rom[0x100:0x108] = bytes.fromhex("00c35001 ceed6666")
    rom[0x134 : 0x134 + len(title)] = title
    rom[0x143], rom[0x147], rom[0x149] = 0x80 * color, 0x02, 0x02
    program = b"".join(code) + bytes.fromhex("18fe")
    rom[0x150 : 0x150 + len(program)] = program
    return bytes(rom)


def store(address, data):
    return b"".join(struct.pack("<BBBH", 0x3E, v, 0xEA, address + i) for i, v in enumerate(data))


def wait(frames):
    """Counts the starts of vblank, in D."""
    return bytes([0x16, frames]) + bytes.fromhex("f044 fe90 28fa f044 fe90 20fa 15 20f1")


def send(text):
    until_sent = bytes.fromhex("f002 87 38fb")
    return b"".join(store(0xFF01, [byte, 0x81]) + until_sent for byte in text)


def report_in_ram(status, text=b""):
    running = store(0, [0x0A]) + store(0xA000, b"\x80" + SIGNATURE + text + b"\0")
    return running + wait(20) + store(0xA000, [status])


def fill_screen(shade):
    return store(0xFF47, [shade * 0x55])


def gba(register, value, *, evaluates=True):
    evaluation = [0xE92D1FFF, 0xE1B0C000 | register, 0xE3A00001, 0xE8BD1FFF] if evaluates else []
    words = [0xE3A00000 | register << 12 | value, *evaluation, 0xEAFFFFFE]
    return struct.pack("<I", 0xEA00002E).ljust(0xC0, b"\0") + struct.pack(f"<{len(words)}I", *words)


def nes(status):
    """Without a battery. It asks for the reset button, and reports only after that."""

    def put(address, data):
        return b"".join(
            struct.pack("<BBBH", 0xA9, v, 0x8D, address + i) for i, v in enumerate(data)
        )

    park = bytes.fromhex("b8 50fe")
    first = put(0x6000, b"\x81" + SIGNATURE + b"after reset\0") + park
    program = bytes.fromhex("78 ad0060 c981 f0") + bytes([len(first)]) + first
    program += put(0x6000, [status]) + park
    vectors = struct.pack("<3H", 0xC000, 0xC000, 0xC000)
    header = b"NES\x1a\x02\x01\x10".ljust(16, b"\0")
    return header + 2 * (program.ljust(0x4000 - 6, b"\0") + vectors) + bytes(0x2000)


def platformer():
    """Right and left move 0xC100 and shade the screen. 0xC102 follows a slope, and A lifts it."""
    walk = "3e20 e000 f000 f000 2100c1 cb47 2001 34 cb4f 2001 35 7e cb37 e047"
    jump = "0f0f e603 c664 47 3e10 e000 f000 f000 cb47 78 2002 d614 ea02c1"
    return game_boy(wait(1), bytes.fromhex(walk + jump + "c35001"))
