"""A damaged ROM or state may fail its own console. The server and the other consoles play on."""

import ctypes
import hashlib
import random
import sqlite3
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from harness import GAME_GB, GAME_GBA, Refusal

XXHASH, ZSTD = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("libzstd.so.1")
XXHASH.XXH3_64bits.restype = ctypes.c_uint64


def xxh3(data):
    return XXHASH.XXH3_64bits(bytes(data), ctypes.c_size_t(len(data)))


def zstd(function, data, *level):
    out = ctypes.create_string_buffer(1 << 20)
    size = function(out, ctypes.c_size_t(len(out)), bytes(data), ctypes.c_size_t(len(data)), *level)
    return out.raw[:size]


def altered(snapshot, tag, offset, value):
    """A Game Boy's snapshot with one byte changed, and every checksum right."""
    view, blocks = memoryview(bytearray(snapshot)), {}
    at = snapshot.index(b"CWMG") + 8
    while at < len(view):
        name, _, size = struct.unpack_from("<4sII", view, at)
        blocks[name.decode()] = view[at + 12 : at + 12 + size]
        at += 12 + size
    blocks[tag][offset] = value
    registers = (xxh3(blocks["CORE"][:0x400]) ^ xxh3(blocks["MORE"])) + xxh3(blocks["MAPR"])
    struct.pack_into("<Q", blocks["SUMS"], 0, registers % 2**64)
    struct.pack_into("<Q", view, 16, xxh3(view[24:]))
    return bytes(view)


def alter_checkpoint(path, label, *change):
    with closing(sqlite3.connect(path)) as run, run:
        query = "SELECT zstd FROM blobs JOIN checkpoints ON sha256 = state WHERE label = ?"
        state = altered(
            zstd(ZSTD.ZSTD_decompress, *run.execute(query, [label]).fetchone()), *change
        )
        digest, packed = hashlib.sha256(state).digest(), zstd(ZSTD.ZSTD_compress, state, 1)
        run.execute("INSERT INTO blobs(sha256, zstd) VALUES(?, ?)", [digest, packed])
        run.execute("UPDATE checkpoints SET state = ? WHERE label = ?", [digest, label])


@pytest.mark.parametrize(
    "change, code",
    [
        pytest.param(("MORE", 0x11B, 0x3F), "core_crashed", id="a bank far outside the ROM"),
        pytest.param(("CORE", 0x157, 0x80), "checkpoint_corrupt", id="a timer long overdue"),
    ],
)
def test_an_altered_checkpoint_fails_only_its_console(host, serve, store, change, code):
    with serve(GAME_GB, "--run", "theirs") as game:
        game.advance(frames=100)
        game.checkpoint(label="bad")
        game.checkpoint(label="good")
        sound = game.digest()
    alter_checkpoint(*store.glob("*.run"), "bad", *change)
    server = host("serve", GAME_GB, "--speed", "reference")
    operator, agent = server.guest("operator"), server.guest("agent")
    operator.start(console="two", run="theirs")

    with ThreadPoolExecutor() as pool:
        failure = pool.submit(operator.restore, id="bad", console="two")
        agent.advance(frames=100)
    assert failure.exception().code == code
    assert agent.digest() == sound
    operator.restore(id="good", console="two")
    assert operator.digest(console="two") == sound


def test_damaged_roms_beside_a_sound_one(host, serve, tmp_path):
    dice = random.Random(1)
    operator = host("serve", GAME_GB, "--roms", tmp_path, "--no-run").guest("operator")
    played = 0
    for number in range(24):
        source = (GAME_GB, GAME_GBA)[number % 2]
        rom = bytearray(source.read_bytes())
        for _ in range(4 ** (number // 4 + 2)):
            rom[dice.randrange(0x150, 0x4000)] = dice.randrange(256)
        (tmp_path / f"{number}{source.suffix}").write_bytes(rom)
        try:
            operator.start(console="two", rom=f"{number}{source.suffix}")
            played += operator.advance(frames=10, console="two")["frames_used"] == 10
            operator.stop(console="two")
        except Refusal as refusal:
            assert refusal.code == "rom_invalid"
        operator.advance(frames=5)
    alone = serve(GAME_GB)
    alone.advance(frames=120)
    assert played > 12 and operator.digest() == alone.digest()
