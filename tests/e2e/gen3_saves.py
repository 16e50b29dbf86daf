"""Edits a battery save of FireRed or Emerald, so that a test can begin anywhere with anything."""

import struct
from dataclasses import dataclass

SECTOR, PAYLOAD, SIGNATURE = 4096, 3968, 0x08012025
ITEM_SIZE, SPECIES_SIZE, MOVE_SIZE = 44, 11, 13


@dataclass
class Layout:
    party: int
    money: int
    key: int
    pockets: list  # where each begins, in the order of the items' pocket numbers
    flags: int
    has_pokemon: int
    news: int
    items: int  # in the ROM, like the next two
    species: int
    moves: int


LAYOUTS = {
    "firered": Layout(
        0x34, 0x290, 0xF20, [0x310, 0x3B8, 0x430, 0x464, 0x54C], 0xEE0, 0x828, 0,
        0x3DB028, 0x245EE0, 0x247094,
    ),
    "emerald": Layout(
        0x234, 0x490, 0xAC, [0x560, 0x650, 0x690, 0x790, 0x5D8], 0x1270, 0x860, 0x2B50,
        0x5839A0, 0x3185C8, 0x31977C,
    ),
}  # fmt: skip
LETTERS = {" ": 0, "é": 0x1B, "-": 0xAE} | {
    chr(ord(first) + i): code + i
    for first, code, n in [("0", 0xA1, 10), ("A", 0xBB, 26)]
    for i in range(n)
}


def spell(name):
    return bytes(LETTERS[letter] for letter in name) + b"\xff"


class Save:
    def __init__(self, game, rom, data):
        self.layout, self.rom, self.data = LAYOUTS[game], rom, bytearray(data)
        self.sectors = {}
        for at in range(0, 28 * SECTOR, SECTOR):
            number, _, signature = struct.unpack_from("<HHI", data, at + 0xFF4)
            if signature == SIGNATURE:
                self.sectors[number] = at
        self.trainer = self.data[self.sectors[0] :][:PAYLOAD]
        self.progress = bytearray().join(data[self.sectors[n] :][:PAYLOAD] for n in (1, 2, 3, 4))
        (self.key,) = struct.unpack_from("<I", self.trainer, self.layout.key)

    def number_of(self, name, table, size):
        return next(n for n in range(512) if self.rom.startswith(spell(name), table + n * size))

    def stand(self, map_id, x, y):
        group, number = map(int, map_id.split("_")[-2:])
        struct.pack_into("<BBbxhh", self.progress, 0xC, group, number, -1, x, y)
        self.trainer[9] |= 1  # the game goes on from that place

    def set_flag(self, flag):
        self.progress[self.layout.flags + flag // 8] |= 1 << flag % 8

    def set_money(self, money):
        struct.pack_into("<I", self.progress, self.layout.money, money ^ self.key)

    def hold_sale(self):
        self.progress[self.layout.news : self.layout.news + 4] = bytes([1, 2, 1, 0])

    def give(self, name, quantity):
        item = self.number_of(name, self.layout.items, ITEM_SIZE)
        at = self.layout.pockets[self.rom[self.layout.items + item * ITEM_SIZE + 26] - 1]
        while any(self.progress[at : at + 2]):
            at += 4
        struct.pack_into("<HH", self.progress, at, item, quantity ^ self.key & 0xFFFF)

    def add_member(self, species, level, moves, *, hp=None, stats=None, pp=30, egg=False):
        """A personality that 24 divides leaves the encrypted blocks in their plain order."""
        layout, stats = self.layout, stats or 3 * level
        slot = self.progress[layout.party]
        personality, (owner,) = 24 * (slot + 1), struct.unpack_from("<I", self.trainer, 10)
        numbers = [self.number_of(move, layout.moves, MOVE_SIZE) for move in moves] + [0] * 3
        kind = self.number_of(species, layout.species, SPECIES_SIZE)
        plain = struct.pack("<HHIxB2x", kind, 0, level**3, 100)
        plain += struct.pack("<4H4s12x4xI4x", *numbers[:4], bytes([pp] * len(moves)), egg << 30)
        secret = [word ^ personality ^ owner for word in struct.unpack("<12I", plain)]
        checksum = sum(struct.unpack("<24H", plain)) & 0xFFFF
        struct.pack_into(
            "<II10sBB7sxH2x12I4xBB7H", self.progress, layout.party + 4 + 100 * slot,
            personality, owner, spell(species), 2, 6 if egg else 2, bytes(self.trainer[:7]),
            checksum, *secret, level, 0xFF, stats if hp is None else hp, *[stats] * 6,
        )  # fmt: skip
        self.progress[layout.party] += 1
        self.set_flag(layout.has_pokemon)

    def write(self, path):
        whole = self.trainer + self.progress
        for number in range(5):
            at, part = self.sectors[number], whole[number * PAYLOAD :][:PAYLOAD]
            total = sum(struct.unpack(f"<{PAYLOAD // 4}I", part)) & 0xFFFFFFFF
            self.data[at : at + PAYLOAD] = part
            struct.pack_into("<H", self.data, at + 0xFF6, (total + (total >> 16)) & 0xFFFF)
        path.write_bytes(self.data)
        return path
