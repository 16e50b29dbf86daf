"""Each row of docs/limits.md: a large thing within it works, and one just past it is refused.

Every process here runs under a cap on its memory and its CPU time.
"""

import json
import os
import resource
import socket
import sqlite3
import zipfile
from contextlib import closing

import pytest
from harness import GAME_GB, GAME_GBA, Refusal, cartwright, cartwright_json

pytestmark = pytest.mark.once  # the sanitizers' own memory is past any cap
KIB, MIB = 2**10, 2**20


def capped(memory=512 * MIB, seconds=10):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return {"preexec_fn": cap}


def refusal_of(*arguments, status=2, **caps):
    return cartwright_json(*arguments, status=status, **capped(**caps))["error"]["message"]


def padded(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


# ---- Files ----


@pytest.mark.parametrize(
    "game, limit", [(GAME_GB, 8 * MIB), (GAME_GBA, 32 * MIB)], ids=["gb", "gba"]
)
def test_a_rom(tmp_path, serve, game, limit):
    rom = padded(tmp_path / game.name, limit, game.read_bytes())
    assert serve(rom, **capped()).advance(frames=5)["frame"] == 5
    assert f"{limit // MIB} MiB" in refusal_of("info", padded(rom, limit + 1, game.read_bytes()))


@pytest.mark.parametrize(
    "arguments, limit",
    [
        (["info", "{}"], 256),
        (["serve", GAME_GB, "--no-run", "--save", "{}"], 16),
        (["serve", GAME_GB, "--no-run", "--start", "{}"], 256),
        (["run", "{}", GAME_GB, "--no-run"], 64),
        (["serve", GAME_GB, "--no-run", "--listen", "0", "--tls-cert", "{}"], 1),
        (["profile", "discover", GAME_GB, "--read-playproof", "{}"], 16),
    ],
    ids=["any ROM", "battery save", "checkpoint", "script", "certificate", "discovery document"],
)
def test_a_file_too_large_is_refused_unread(tmp_path, arguments, limit):
    file = padded(tmp_path / "large.bin", limit * MIB + 1)
    words = [file if word == "{}" else word for word in arguments]
    assert f"limit is {limit} MiB" in refusal_of(*words, memory=128 * MIB)


@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_long_script(tmp_path, end):
    source = "local n = 0\n" + "n = n + 1\n" * 500_000 + "return n"
    (tmp_path / "long.lua").write_text(source, newline=end)
    done = cartwright_json("run", tmp_path / "long.lua", GAME_GB, "--no-run", **capped())
    assert done["result"] == 500_000


def test_the_entries_of_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        for number in range(999):
            archive.writestr(f"{number}.txt", "Read me")
        archive.write(GAME_GB, "game.gb")
    assert cartwright_json("info", tmp_path / "game.zip", **capped())["mode"] == "ram"
    with zipfile.ZipFile(tmp_path / "game.zip", "a") as archive:
        archive.writestr("one more.txt", "")
    assert "more than 1000 entries" in refusal_of("info", tmp_path / "game.zip")


def test_a_state_that_unpacks_past_the_limit(serve, store):
    with serve(GAME_GB, "--run", "r") as game:
        game.checkpoint(label="here")
    # A zstd frame that declares its size, and then repeats one byte in blocks of 128 KiB.
    block = (128 * KIB << 3 | 2).to_bytes(3, "little") + b"\0"
    size = (256 * MIB + 1).to_bytes(4, "little")
    bomb = b"\x28\xb5\x2f\xfd\x80\x38" + size + block * 2048 + b"\x0b\0\0\0"
    with closing(sqlite3.connect(*store.glob("*.run"))) as run, run:
        run.execute("UPDATE blobs SET zstd = ?", [bomb])
    words = ["serve", GAME_GB, "--run", "r", "--store", store]
    assert "damaged" in refusal_of(*words, memory=128 * MIB)


# ---- Requests ----


def test_a_message_and_a_batch(serve):
    game = serve(GAME_GB, **capped())
    request = b'{"id":1,"method":"advance","params":[1]'
    assert game.send(request.ljust(MIB - 1) + b"}\n")["result"]["frame"] == 1
    assert game.send(request.ljust(MIB) + b"}\n")["error"]["data"]["code"] == "bound_exceeded"
    assert game.send(b"[%s]\n" % b",".join([request + b"}"] * 1000))[-1]["result"]["frame"] == 1001
    assert "1000" in game.send(b"[%s]\n" % b",".join([request + b"}"] * 1001))["error"]["message"]
    assert game.send(b"[" * 2049 + b"]" * 2049 + b"\n")["error"]["code"] == -32700
    assert game.status()["frame"] == 1001


def test_the_answers_to_a_batch(serve):
    game = serve(GAME_GB, **capped())
    game.notes(text="n" * 256 * KIB)
    batch = [{"id": 1, "method": "notes"}] * 999 + [{"id": 2, "method": "advance", "params": [1]}]
    answers = game.send(json.dumps(batch).encode() + b"\n")
    assert ["result" in answer for answer in answers] == [True] * 128 + [False] * 872
    assert answers[-1]["error"]["data"]["code"] == "bound_exceeded"
    assert game.status()["frame"] == 0


@pytest.mark.parametrize(
    "method, name, limit",
    [("checkpoint", "label", 200), ("checkpoint", "action_id", 200), ("notes", "text", 256 * KIB)],
)
def test_a_text(serve, method, name, limit):
    game = serve(GAME_GB, **capped())
    game.call(method, **{name: "é" * (limit // 2)})
    assert game.refusal(method, **{name: "é" * (limit // 2) + "x"}).code == "bound_exceeded"


def test_a_runs_name(serve, store):
    assert serve(GAME_GB, "--run", "é" * 100, **capped()).status()["run"] == "é" * 100
    assert "200 bytes" in refusal_of("serve", GAME_GB, "--store", store, "--run", "x" * 201)


def test_the_clock(serve):
    game = serve(GAME_GBA, "--clock", "2099-12-31T23:59:58Z", **capped())
    game.advance_clock(seconds=1)
    assert game.refusal("advance_clock", seconds=1).code == "bound_exceeded"
    for outside in "1999-12-31T23:59:59Z", "2100-01-01T00:00:00Z":
        assert "2099" in refusal_of("serve", GAME_GBA, "--no-run", "--clock", outside)


def test_the_frames_of_an_action(serve):
    game = serve(GAME_GB, **capped())
    assert game.refusal("advance_dialog", max_frames=216_001).data["max"] == 216_000


@pytest.mark.heavy
def test_the_snapshots_of_a_console(serve):
    game = serve(GAME_GBA, "--no-run", **capped(memory=2048 * MIB, seconds=60))
    with pytest.raises(Refusal, match="1024 MiB"):
        for _ in range(4000):
            last = game.snapshot()["id"]
    game.drop_snapshot(id=last)
    assert game.snapshot()["id"] > 1000


# ---- Profiles ----

PROFILE = """
local function nest(levels, inner, wrap)
  for _ = 1, levels do inner = wrap(inner) end
  return inner
end
local function list(count, item)
  local items = {}
  for i = 1, count do items[i] = item end
  return items
end
local rom, fields, party, memo, map = { sha256 = ("0"):rep(64) }, {}, function() end, nil, nil
local byte = { type = "u8", address = 0xC109, source = "ram.h" }
%s
return {
  id = "test", version = 1, roms = { rom }, fields = next(fields) and fields or { x = byte },
  observe = { scene = function() return { mode = "overworld", input_ready = true } end,
              party = function() return { members = party() } end },
  world = { player = function() return { map = "a", x = 0, y = 0, facing = "up" } end,
            map = function() return { name = "A", rows = map or { "." } } end },
  actions = { act = { help = "", run = function(game) game.memo.text = memo end } },
}
"""

# What the profile does with N; an N that works; one just past the limit; and the refusal's words.
IN_A_PROFILE = {
    "file": ("-- {text}", 4 * MIB - KIB, 4 * MIB, "4 MiB"),
    "instructions": ("party = function() for _ = 1, {n} do end end", 19e6, 21e6, "instructions"),
    "memory": ("kept = {{}} for i = 1, {n} do kept[i] = ('x'):rep(2^20) end", 56, 64, "memory"),
    "fields": ("for i = 1, {n} do fields['f' .. i] = byte end", 4096, 4097, "4096 fields"),
    "nested fields": (
        "fields.x = nest({n} - 1, {{ type = 'u8', offset = 0 }}, function(inner) return"
        " {{ type = 'struct', offset = 0, members = {{ x = inner }} }} end)"
        " fields.x.offset, fields.x.address, fields.x.source = nil, 0xC000, 'ram.h'",
        16,
        17,
        "16 deep",
    ),
    "text field": (
        "fields.x = {{ type = 'text', length = {n}, address = 0xC000, source = 'ram.h' }}",
        4096,
        4097,
        "4096",
    ),
    "array": (
        "fields.x = {{ type = 'u8', count = {n}, address = 0xC000, source = 'ram.h' }}",
        4096,
        MIB + 1,
        "1048576",
    ),
    "levels": (
        "party = function() return nest({n}, 0, function(x) return {{ x }} end) end",
        32,
        33,
        "too deeply",
    ),
    "values": ("party = function() return list({n} - 2, true) end", 1e6, 1e6 + 1, "a million"),
    "text": ("party = function() return ('x'):rep({n}) end", 15 * MIB, 16 * MIB + 1, "16 MiB"),
    "memo": ("memo = ('x'):rep({n} - #'{{\"text\":\"\"}}')", 64 * KIB, 64 * KIB + 1, "65536"),
    "map": ("map = list(1024, ('.'):rep({n}))", 1024, 1025, "1024 by 1024"),
}


def use_profile(serve, folder, source):
    """Returns the first complaint, or None."""
    (folder / "profile.lua").write_text(PROFILE % source)
    with serve(GAME_GB, "--profile", folder, "--draft", "--no-run", **capped()) as game:
        assert game.advance(frames=1)["frame"] == 1
        if (status := game.status())["mode"] == "visual":
            return status["mode_reason"]
        try:
            game.look("party"), game.look("overworld"), game.act()
        except Refusal as refusal:
            return refusal.message


@pytest.mark.parametrize("case", IN_A_PROFILE.values(), ids=IN_A_PROFILE)
def test_in_a_profile(serve, tmp_path, case):
    source, *sizes, words = case
    within, past = (
        source.format(n=int(n), text="x" * int(n) * ("{text}" in source)) for n in sizes
    )
    assert use_profile(serve, tmp_path, within) is None
    assert words in use_profile(serve, tmp_path, past)


def test_the_maps_of_a_route(serve, tmp_path):
    row = """{ name = id, rows = { "." }, connections = {
      { direction = "right", map = tostring((tonumber(id) or 1) + 1), offset = 0 } } }"""
    source = PROFILE.replace("map = function()", "map = function(_, id)")
    (tmp_path / "profile.lua").write_text(
        source.replace('{ name = "A", rows = map or { "." } }', row) % ""
    )
    game = serve(GAME_GB, "--profile", tmp_path, "--draft", **capped())
    assert game.walk_to(x=0, y=0, map="1000", max_frames=1)["outcome"] == "budget_spent"
    assert game.refusal("walk_to", x=0, y=0, map="1026").code == "no_path"


def test_a_symbol_file(serve, tmp_path):
    source = "rom.symbols, byte.address = 'game.sym', 'name_199999'"
    (tmp_path / "game.sym").write_text("".join(f"00:c000 name_{i}\n" for i in range(200_000)))
    assert use_profile(serve, tmp_path, source) is None
    padded(tmp_path / "game.sym", 256 * MIB + 1)
    assert "256 MiB" in use_profile(serve, tmp_path, source)


@pytest.mark.parametrize(
    "step, limit, words",
    [
        ("proof.mark()", 2000, "2000 marks"),
        ("proof.check('true', function() return true end)", 10_000, "10000 checks"),
        pytest.param("game.advance(2500)", 2000, "5000000 frames", marks=pytest.mark.heavy),
    ],
    ids=["marks", "checks", "frames"],
)
def test_in_a_proof(tmp_path, step, limit, words):
    sha256 = cartwright_json("info", GAME_GB)["rom"]["sha256"]
    (tmp_path / "profile.lua").write_text(PROFILE % f"rom.sha256 = '{sha256}'")
    (tmp_path / "proof.lua").write_text(
        f"return function(game, proof) for _ = 1, {limit} do {step} end\n{step} end"
    )
    done = cartwright("profile", "verify", tmp_path, GAME_GB, status=1, **capped(seconds=120))
    assert "proof.lua:2" in done.stdout and words in done.stdout


# ---- A server ----


def test_consoles_and_their_names(host):
    # The cap counts each thread's whole stack.
    operator = host("serve", GAME_GB, "--no-run", **capped(memory=4096 * MIB)).guest("operator")
    with pytest.raises(Refusal, match="64 bytes"):
        operator.start(console="x" * 65)
    for number in range(31):
        operator.start(console=f"{number:64}")
    with pytest.raises(Refusal, match="32 consoles"):
        operator.start(console="one more")
    assert operator.advance(frames=3, console=f"{30:64}")["frame"] == 3


def test_connections(host):
    server = host("serve", GAME_GB, "--no-run", **capped(memory=4096 * MIB))
    answers = [server.guest("viewer").fetch("GET", "/")[0] for _ in range(257)]
    assert answers == [200] * 256 + [503]


@pytest.mark.heavy
def test_the_names_that_a_server_remembers(host):
    caps = capped(memory=4096 * MIB, seconds=120)
    operator = host("serve", GAME_GB, "--no-run", "--profile", "none", **caps).guest("operator")
    for name in map(str, range(4095)):
        operator.start(console=name), operator.stop(console=name)
    with pytest.raises(Refusal, match="4096 names"):
        operator.start(console="one more")


@pytest.mark.heavy
def test_silence_within_a_request(host):
    address, port = host("serve", GAME_GB, "--no-run").address.split(":")
    with socket.create_connection((address, int(port)), timeout=90) as silent:
        silent.sendall(b"POST /rpc HTTP/1.1\r\n")
        assert b"200 OK" not in silent.makefile("rb").read()
