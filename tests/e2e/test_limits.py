"""The limits of files, requests and a console."""

import json
import os
import sqlite3
import subprocess
import time
import zipfile
from contextlib import closing

import pytest
from caps import KIB, MIB, capped, padded, refusal_of, vast_game
from harness import GAME_GB, GAME_GBA, TOP, Refusal, cartwright, cartwright_json
from test_cores import HANGS, MOCK, mock_image

pytestmark = pytest.mark.once  # the sanitizers' own memory is past any cap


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
        (["serve", GAME_GB, "--listen", "0", "--tls-cert", TOP / "LICENSE", "--tls-key", "{}"], 1),
        (["profile", "discover", GAME_GB, "--read-playproof", "{}"], 16),
        (["movie", "info", "{}"], 256),
        (["trace", GAME_GB, "--steps", "{}"], 16),
        (["fuzz", GAME_GB, "--goal", "{}"], 4),
        (["contract", "calibrate", "{}", GAME_GB], 1),
    ],
    ids="ROM save checkpoint script certificate key discovery movie steps goal contract".split(),
)
def test_a_file_too_large_is_refused_unread(tmp_path, store, arguments, limit):
    file = padded(tmp_path / "large.lua", limit * MIB + 1)
    if "--tls-key" in arguments or "fuzz" in arguments:
        arguments = [*arguments, "--store", store]
    words = [file if word == "{}" else word for word in arguments]
    assert f"limit is {limit} MiB" in refusal_of(*words, memory=128 * MIB)


@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_long_script(tmp_path, end):
    source = "local n = 0\n" + "n = n + 1\n" * 500_000 + "return n"
    (tmp_path / "long.lua").write_text(source, newline=end)
    done = cartwright_json("run", tmp_path / "long.lua", GAME_GB, "--no-run", **capped())
    assert done["result"] == 500_000


def test_the_result_of_a_script(tmp_path):
    (tmp_path / "long.lua").write_text("return ('x'):rep(arg[1])")
    words = "run", tmp_path / "long.lua", GAME_GB, "--no-run", "--json", "--"
    assert len(json.loads(cartwright(*words, 16 * MIB, **capped()).stdout)["result"]) == 16 * MIB
    refused = json.loads(cartwright(*words, 16 * MIB + 1, status=1, **capped()).stdout)
    assert not refused["ok"] and "16 MiB" in refused["error"]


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
    assert game.send(b"[" * 2048 + b"]" * 2048 + b"\n")[0]["error"]["code"] == -32600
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


# ---- A console ----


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


@pytest.mark.heavy
def test_the_longest_action(serve, tmp_path):
    (tmp_path / "profile.lua").write_text(
        """local profile = inherit("lanternfall")
        profile.actions = { idle = { help = "", run = function(game)
          while game.advance(3600) do end
        end } }
        return profile"""
    )
    game = serve(GAME_GB, "--profile", tmp_path, "--draft", **capped(seconds=120))
    result = game.idle(max_frames=216_000)
    assert (result["outcome"], result["frames_used"]) == ("budget_spent", 216_000)


@pytest.mark.heavy
@pytest.mark.parametrize("fate, cause", [("pause", "hung"), ("abort", "crashed")])
def test_the_trial_of_a_state(serve, store, tmp_path, fate, cause):
    """No state is known that gets past the checks, so a library gives the trial its fate."""
    with serve(GAME_GB, "--run", "r") as game:
        game.checkpoint(label="any")
    cartwright("checkpoint", "export", "r", "any", tmp_path / "any.cwcp", "--store", store)
    source = f"__attribute__((constructor)) void doom() {{ pthread_atfork(0, 0, (void *){fate}); }}"
    headers = [f"--include={name}.h" for name in ("pthread", "stdlib", "unistd")]
    build = ["cc", "-shared", "-fPIC", *headers, "-xc", "-", "-o", tmp_path / "doom.so"]
    subprocess.run(build, input=source, text=True, check=True)
    words = "serve", GAME_GB, "--no-run", "--start", tmp_path / "any.cwcp"
    doomed = {**os.environ, "LD_PRELOAD": str(tmp_path / "doom.so")}
    refusal = cartwright_json(*words, status=2, env=doomed, timeout=60)["error"]
    assert refusal["code"] == "checkpoint_corrupt" and f"trial it {cause}" in refusal["message"]


@pytest.mark.heavy
def test_a_frame_of_a_libretro_core(tmp_path):
    began = time.monotonic()
    words = "cores", mock_image(tmp_path, HANGS), "--core", MOCK
    assert "hung, and was stopped" in cartwright(*words, status=1, timeout=60).stderr
    assert time.monotonic() - began >= 20


def test_a_large_checkpoint(serve, store, tmp_path):
    rom, *core = vast_game(tmp_path, 4 * MIB)
    with serve(rom, *core, "--run", "r", **capped(memory=1024 * MIB)) as game:
        game.advance(frames=3)
        there = game.digest()
    cartwright("checkpoint", "export", "r", "latest", tmp_path / "large.cwcp", "--store", store)
    start = "--no-run", "--start", tmp_path / "large.cwcp"
    assert serve(rom, *core, *start, **capped(memory=1024 * MIB)).digest() == there


@pytest.mark.heavy
def test_the_state_of_a_libretro_core(serve, tmp_path):
    caps = capped(memory=2048 * MIB, seconds=60)
    with serve(*vast_game(tmp_path, 63 * MIB), "--no-run", **caps) as game:
        game.advance(frames=1)
        assert game.restore_snapshot(id=game.snapshot()["id"])["frame"] == 1
    game = serve(*vast_game(tmp_path, 64 * MIB - KIB), "--no-run", **caps)
    assert "64 MiB" in game.refusal("snapshot").message
