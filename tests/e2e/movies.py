"""What the tests of movies share: writing an .fm2, and reading Pylon's RAM."""

import base64
import hashlib
import struct

from harness import GAME_NES

GLITCH = ["b", "select", "up", "a", "a", "left", "select", "b"]
GLITCHED = 0x15


def fm2(lines, keys=None):
    md5 = base64.b64encode(hashlib.md5(GAME_NES.read_bytes()[16:]).digest()).decode()
    header = ["version 3", f"romChecksum base64:{md5}", "port0 1", "port1 1"]
    return "\n".join([*header, *filter(None, [keys]), *lines, ""])


def frames_of(path):
    return [line for line in path.read_text().splitlines() if line.startswith("|")]


class PylonRam:
    def __init__(self, ram):
        (self.frames,) = struct.unpack_from("<H", ram)
        self.scene, self.warm = ram[0x04], ram[0x16]
        self.held, self.columns = tuple(ram[0x06:0x08]), tuple(ram[0x0A:0x0C])

    @classmethod
    def of(cls, game):
        return cls(bytes.fromhex(game.read_memory(address=0, length=32)["hex"]))
