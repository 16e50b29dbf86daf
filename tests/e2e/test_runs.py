import contextlib
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import threading

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, TOP, Refusal, Server, cartwright, cartwright_json
from PIL import Image
from story import to_loft

each_console = pytest.mark.parametrize("rom, core", CONSOLES)


def runs(store):
    return {run["name"]: run for run in cartwright_json("runs", "list", "--store", store)}


def edit(path, *statements):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        for statement in statements:
            database.execute(statement)


def random_action(chooser):
    button = chooser.choice(["a", "a", "start", "up", "down", "left", "right", "b"])
    return chooser.choice(
        [("press", {"buttons": [button]})] * 16
        + [
            ("advance", {"frames": chooser.randrange(1, 900)}),
            ("advance_clock", {"seconds": chooser.randrange(1, 9999)}),
            ("checkpoint", {"label": "here"}),
            ("restore", {"id": "cp-1"}),
            ("notes", {"text": str(chooser.random())}),
            ("reset", {}),
        ]
    )


def survive_kills(store, rom, core, kills):
    """Kills at random moments. After each, the action that was cut off is sent again."""
    chooser, answered, pending = random.Random(kills), [], None
    for _ in range(kills):
        game = Server(rom, "--core", core, "--store", store, "--run", "r")
        killer = threading.Timer(chooser.uniform(0, 0.06), game.process.kill)
        with contextlib.suppress(EOFError, BrokenPipeError, json.JSONDecodeError):
            if chooser.random() < 0.8:  # otherwise the kill falls on the start-up
                assert game.history(limit=1)["total"] - len(answered) in (0, 1)
            killer.start()
            while True:
                method, params = pending = pending or random_action(chooser)
                result = game.call(method, **params, action_id=f"n{len(answered)}")
                answered.append((method, params, result))
                pending = None
        killer.join()
        game.kill()

    with (
        Server(rom, "--core", core, "--store", store, "--run", "r") as game,
        Server(rom, "--core", core, "--store", store, "--run", "straight") as straight,
    ):
        method, params = pending or random_action(chooser)
        answered.append(
            (method, params, game.call(method, **params, action_id=f"n{len(answered)}"))
        )
        assert game.history(limit=1)["total"] == len(answered)
        for method, params, result in answered:
            assert straight.call(method, **params).get("frame") == result.get("frame")
        assert (game.digest(), game.notes()) == (straight.digest(), straight.notes())
    assert cartwright_json("replay", "r", "--store", store, timeout=3000)["identical"]


@each_console
def test_no_kill_loses_an_answered_action(store, rom, core):
    survive_kills(store, rom, core, 8)


@pytest.mark.heavy
@each_console
def test_500_kills_lose_no_answered_action(store, rom, core):
    survive_kills(store, rom, core, 500)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_the_run_keeps_its_settings(serve, stop):
    game = serve(GAME_GB, "--run", "r", "--core", "gambatte", "--clock", "2030-05-06")
    assert not game.status()["resumed"]
    before = to_loft(game).digest()
    game.process.send_signal(stop)
    assert game.process.wait(timeout=60) == 0
    game = serve(GAME_GB, "--run", "r")
    status = game.status()
    assert status["resumed"] and status["core"]["name"] == "gambatte"
    assert status["clock"].startswith("2030-05-06") and game.digest() == before


def test_options_that_conflict_are_refused(serve, store, tmp_path):
    serve(GAME_GB, "--run", "r").close()
    (tmp_path / "x.sav").write_bytes(bytes(8192))
    for *options, named in [
        (GAME_GBA, "another ROM"),
        (GAME_GB, "--core", "gambatte", "--core"),
        (GAME_GB, "--speed", "turbo", "--speed"),
        (GAME_GB, "--clock", "2030-01-01", "--clock"),
        (GAME_GB, "--save", tmp_path / "x.sav", "--save"),
        (GAME_GB, "--profile", "none", "--profile"),
    ]:
        done = cartwright("serve", *options, "--run", "r", "--store", store, status=2, input="")
        assert named in done.stderr
    game = serve(GAME_GB, "--run", "r", "--speed", "reference", "--clock", "2024-01-01T12:00:00Z")
    (entry,) = game.history()["entries"]
    assert (entry["method"], entry["params"]["to"]["speed"]) == ("upgrade", "reference")


def test_a_second_process_is_told_who_holds_the_run(serve, store):
    game = serve(GAME_GB, "--run", "r")
    game.status()
    for command in (["serve", GAME_GB, "--run", "r"], ["runs", "delete", "r"]):
        done = cartwright(*command, "--store", store, status=2, input="")
        assert f"in use by process {game.process.pid}" in done.stderr


def test_an_action_id_acts_once(serve):
    game = serve(GAME_GB, "--run", "r")
    first = game.advance(frames=10, action_id="x")
    game.advance(frames=5)
    game.kill()
    game = serve(GAME_GB, "--run", "r")
    assert game.advance(frames=10, action_id="x") == first and game.status()["frame"] == 15
    assert "another action" in game.refusal("advance", frames=11, action_id="x").message


def test_history_pages(serve):
    game = serve(GAME_GB)
    for frames in range(1, 8):
        game.advance(frames=frames)
    game.refusal("advance", frames=0)
    game.notes()

    def page(**params):
        return [entry["params"]["frames"] for entry in game.history(**params)["entries"]]

    assert (page(limit=3), page(limit=3, before=5)) == ([5, 6, 7], [2, 3, 4])
    assert (page(limit=2, after=0), page(after=7)) == ([1, 2], [])


@pytest.mark.parametrize("name", ["../../up", "a'; DROP TABLE journal;--", "-é /%s", "."])
def test_a_name_is_only_a_name(serve, store, tmp_path, name):
    game = serve(GAME_GB, f"--run={name}")
    checkpoint = game.checkpoint(label=name)
    assert game.restore(id=name)["id"] == checkpoint["id"]
    game.close()
    assert list(runs(store)) == [name]
    assert [path.parent for path in tmp_path.rglob("*") if path.is_file()] == [store]


@each_console
def test_a_live_run_moves_to_another_store(serve, store, tmp_path, rom, core):
    game = to_loft(serve(rom, "--core", core, "--run", "r"))
    file, other = tmp_path / "r.cwrun", tmp_path / "other"
    cartwright("runs", "export", "r", file, "--store", store)
    assert str(rom.parent).encode() not in file.read_bytes()
    assert "exists" in cartwright("runs", "export", "r", file, "--store", store, status=2).stderr
    cartwright("runs", "import", file, "--store", other)
    assert "already" in cartwright("runs", "import", file, "--store", other, status=2).stderr
    with Server(shutil.copy(rom, tmp_path / "moved"), "--store", other, "--run", "r") as moved:
        assert moved.digest() == game.digest()
        assert moved.walk_to(x=6, y=1) == game.walk_to(x=6, y=1)
        assert moved.digest() == game.digest()
    assert cartwright_json("replay", file, rom)["identical"]


def test_forks_are_independent(serve, store):
    game = serve(GAME_GB, "--run", "r")
    game.advance(frames=100)
    game.checkpoint(label="early")
    game.advance(frames=50)
    cartwright("runs", "fork", "r", "whole", "--store", store)
    cartwright("runs", "fork", "r", "part", "--at", "early", "--store", store)
    game.close()
    cartwright("runs", "delete", "r", "--store", store)
    assert {name: run["frame"] for name, run in runs(store).items()} == {"whole": 150, "part": 100}
    assert serve(GAME_GB, "--run", "part").advance(frames=1)["frame"] == 101
    assert cartwright_json("replay", "part", "--store", store)["identical"]


@pytest.mark.parametrize(
    "change, seq",
    [
        ("UPDATE journal SET inputs = x'0100000014000000' WHERE seq = 2", 2),
        ("UPDATE journal SET result = '{}' WHERE seq = 3", 3),
        ("DELETE FROM journal WHERE seq = 2", 3),
    ],
)
def test_an_altered_journal_is_found(serve, store, tmp_path, change, seq):
    game = serve(GAME_GB, "--run", "r")
    for _ in range(4):
        game.advance(frames=20)
    game.close()
    edit(runs(store)["r"]["file"], change)
    report = cartwright_json("replay", "r", "--store", store, status=1)
    assert (report["identical"], report["first_difference"]["seq"]) == (False, seq)
    done = cartwright("runs", "import", runs(store)["r"]["file"], "x", "--store", store, status=2)
    assert "altered" in done.stderr


def test_replay_finds_where_another_core_differs(serve, store):
    to_loft(serve(GAME_GB, "--run", "r")).close()
    report = cartwright_json("replay", "r", "--store", store, "--core", "gambatte", status=1)
    assert report["first_difference"]["what"] in ("RAM", "screen")


def test_replay_writes_a_gif(serve, store, tmp_path):
    game = serve(GAME_GB, "--run", "r")
    game.advance(frames=60)
    game.press(buttons=["start"])
    cartwright("replay", "r", "--store", store, "--video=-a b.gif", cwd=tmp_path)
    gif = Image.open(tmp_path / "-a b.gif")
    assert gif.size == (320, 288) and gif.n_frames > 1


def test_a_full_disk_undoes_the_action_and_the_run_stays_whole(serve, store):
    game = serve(GAME_GB, "--run", "r")
    game.advance(frames=100)
    room = max(path.stat().st_size for path in store.iterdir()) + 20000
    limits = resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE, (room, -1))
    with pytest.raises(Refusal) as caught:
        for _ in range(100):
            before = game.digest()
            game.press(buttons=["start"])
    assert caught.value.code == "store_failed" and game.digest() == before
    for method, params in [("checkpoint", {"notes": "lost"}), ("reset", {})]:
        assert game.refusal(method, **params).code == "store_failed"
    resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE, limits)
    assert game.notes() == {"notes": ""}
    game.press(buttons=["start"])
    assert cartwright_json("replay", "r", "--store", store)["identical"]


def test_pipelined_actions_on_a_full_disk_are_each_kept_or_refused(serve, store):
    game = serve(GAME_GB, "--run", "r")
    game.advance(frames=100)
    room = max(path.stat().st_size for path in store.iterdir()) + 30000
    limits = resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE, (room, -1))
    requests = [{"id": n, "method": "advance", "params": [1]} for n in range(600)]
    requests[5]["params"] = [0]  # a refusal among them undoes none of the others
    lines = "".join(json.dumps(request) + "\n" for request in requests).encode()
    answers = [game.send(lines), *(game.send(b"") for _ in requests[1:])]
    assert [answer["id"] for answer in answers] == list(range(600))
    frames = [answer["result"]["frame"] for answer in answers if "result" in answer]
    assert frames == list(range(101, 101 + len(frames))) and len(frames) >= 5
    codes = [answer["error"]["data"]["code"] for answer in answers if "error" in answer]
    assert codes[0] == "bound_exceeded" and set(codes[1:]) == {"store_failed"}
    resource.prlimit(game.process.pid, resource.RLIMIT_FSIZE, limits)
    game.kill()
    assert serve(GAME_GB, "--run", "r").digest()["frame"] == frames[-1]


def test_a_store_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = cartwright("serve", GAME_GB, "--store", tmp_path / "file/store", status=2, input="")
    assert "store_failed" in done.stderr and "file/store" in done.stderr


def test_the_store_does_not_depend_on_the_working_folder(tmp_path):
    here = cartwright("replay", "no-such-run", status=2, cwd=tmp_path).stderr
    assert str(TOP / "savestates") in here and not os.listdir(tmp_path)


def test_a_newer_core_takes_the_run_over(serve, store):
    before = to_loft(game := serve(GAME_GB, "--run", "r")).digest()
    game.kill()
    older = "json_set(value, '$.core.version', '0.9', '$.profile.version', 0)"
    edit(runs(store)["r"]["file"], f"UPDATE meta SET value = {older} WHERE key = 'settings'")
    game = serve(GAME_GB, "--run", "r")
    (entry,) = game.history(limit=1)["entries"]
    assert (entry["method"], entry["params"]["from"]["core"]["version"]) == ("upgrade", "0.9")
    assert game.digest() == before
    assert cartwright_json("replay", "r", "--store", store)["identical"]


def test_a_later_format_is_refused(serve, store):
    serve(GAME_GB, "--run", "r").close()
    edit(runs(store)["r"]["file"], "PRAGMA user_version = 99")
    done = cartwright("serve", GAME_GB, "--run", "r", "--store", store, status=2, input="")
    assert "format 99" in done.stderr and len(list(store.iterdir())) == 1
    cartwright("runs", "delete", "r", "--store", store)
    assert not list(store.iterdir())


def test_an_empty_list_names_the_store(store):
    assert f"no runs in {store}." in cartwright("runs", "list", "--store", store).stdout
