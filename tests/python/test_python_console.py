import base64
import copy
import io
import json
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import cartwright
import numpy as np
import pytest
from cartwright import Console, InvalidArgument, Refusal, Snapshot
from harness import BIN, CONSOLES, GAME_GB, GAME_GBA, TOP, Server
from harness import cartwright_json as command
from PIL import Image


@pytest.fixture
def game(home, tmp_path):
    with Console(GAME_GB, store=tmp_path) as console:
        console.restore(home)
        yield console


def test_the_typed_methods_are_those_of_the_command_table():
    generator = TOP / "runtime/python/tools/generate_commands.py"
    generated = subprocess.check_output([sys.executable, generator, BIN], text=True)
    committed = (TOP / "runtime/python/cartwright/_commands.py").read_text()
    assert generated == committed, "the top of _commands.py says how to write it again"
    assert {each["name"] for each in command("commands")} <= set(dir(Console))


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_it_answers_as_the_server_does(rom, core):
    with Console(rom, core=core) as game, Server(rom, "--no-run", "--core", core) as server:
        assert game.advance(np.int64(120)) == server.advance(frames=120)
        assert game.press("start") == server.press(buttons=["start"])
        assert game.observe("menu") == server.observe(kind="menu")
        game.step({"down"}, 30, 8)
        server.press(buttons=["down"], hold_frames=8, settle_frames=22)
        game.step("a", 1300, 240)
        server.press(buttons=["a"], hold_frames=240, settle_frames=0)
        server.advance(frames=1060)
        assert game.digest() == server.digest()
        assert game.frame == server.status()["frame"]


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_arrays_show_the_screen_and_ram_and_are_the_users_own(rom, core):
    with Console(rom, core=core) as game:
        game.advance(120)
        screen, ram = game.screen(), game.ram()
        picture = Image.open(io.BytesIO(base64.b64decode(game.screenshot()["png_base64"])))
        memory = game.read_memory(0x02000000 if rom == GAME_GBA else 0xC000, 1024)["hex"]
        assert bytes(game.ram("ewram" if rom == GAME_GBA else "wram")[:1024]) == bytes.fromhex(
            memory
        )
        kept = ram.copy()
        game.press("start")
        digest = game.digest()
        game.ram()[:] = game.screen()[:] = 0
        assert game.digest() == digest
    assert np.array_equal(screen, np.asarray(picture.convert("RGB")))
    assert np.array_equal(ram, kept)
    assert bytes.fromhex(memory) in bytes(ram)


def test_a_field_in_transition_is_none(game):
    assert game.fields("player.x", "battle.foe_level") == {"player.x": 3, "battle.foe_level": None}


def test_a_refusal_carries_its_code_and_fields_and_pickles(game):
    with pytest.raises(InvalidArgument, match="from 1 to 3600") as caught:
        game.advance(4000)
    again = pickle.loads(pickle.dumps(caught.value))
    assert type(again) is InvalidArgument and str(again) == str(caught.value)
    assert (again.code, again.fields["max"]) == ("bound_exceeded", 3600)


def test_a_profiles_own_action_is_a_method(game):
    with pytest.raises(Refusal) as caught:
        game.use_move("TACKLE")
    assert caught.value.code == "wrong_scene"
    assert "walk_to" in caught.value.fields["available"]


@pytest.mark.parametrize(
    "misuse, kind, message",
    [
        (lambda game: game.step("jump"), ValueError, 'Unknown button "jump"'),
        (lambda game: game.step("l"), ValueError, "has no button"),
        (lambda game: game.step(3), TypeError, "`buttons`"),
        (lambda game: game.step("a", 0), ValueError, "1 to 216000 frames"),
        (lambda game: game.step("a", 10**6), ValueError, "1 to 216000 frames"),
        (lambda game: game.step("a", 4, 5), ValueError, "not 4 and 5"),
        (lambda game: game.step("a", 1.5), TypeError, "float"),
        (lambda game: game.step(player_2="a"), ValueError, "player 2"),
        (lambda game: game.fields("nothing"), ValueError, 'no field "nothing"'),
        (lambda game: game.fields(3), TypeError, "must be str"),
        (lambda game: game.ram("nothing"), Refusal, "Its regions are: .*wram"),
        (lambda game: game.press(object()), TypeError, "cannot take"),
        (lambda game: game.restore(b"bytes"), TypeError, "cannot take"),
        (lambda game: game.jump(), Refusal, 'Unknown command "jump"'),
        (lambda game: copy.copy(game), TypeError, "snapshot"),
    ],
)
def test_misuse_is_named_and_changes_nothing(game, misuse, kind, message):
    before = game.digest()
    with pytest.raises(kind, match=message):
        misuse(game)
    assert game.digest() == before


def test_bad_options_are_named(tmp_path):
    with pytest.raises(InvalidArgument, match="missing.gb"):
        Console(tmp_path / "missing.gb")
    with pytest.raises(InvalidArgument, match="`speed` is one of 'reference'"):
        Console(GAME_GB, speed="fast")
    with pytest.raises(TypeError, match="`rom`"):
        Console(3)
    with pytest.raises(ValueError, match="null byte"):
        Console(GAME_GB, run="a\0b", store=tmp_path)


@pytest.mark.parametrize("end", ["close", "shutdown"])
def test_use_after_close_is_an_error(game, home, end):
    getattr(game, end)()
    uses = [game.status, game.step, game.screen, game.ram, game.fields, game.snapshot]
    for use in [*uses, lambda: game.frame, lambda: game.restore(home)]:
        with pytest.raises(ValueError, match="closed"):
            use()


def test_a_snapshot_never_changes_and_goes_on_in_another_process(game, child_environment):
    snapshot = game.snapshot()
    kept = bytes(snapshot)
    for _ in range(3):
        game.step("down", 24)
        game.snapshot()
    assert bytes(snapshot) == kept
    program = """if True:
        import cartwright, json, pickle, sys
        with cartwright.Console(cartwright.LANTERNFALL_GB) as game:
            game.restore(pickle.load(sys.stdin.buffer))
            game.step("down", 72)
            print(json.dumps(game.digest()))"""
    answer = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps(snapshot), env=child_environment
    )
    assert json.loads(answer) == game.digest()


def test_a_damaged_or_foreign_snapshot_is_refused(home):
    with pytest.raises(Refusal, match="truncated or altered"):
        Snapshot(bytes(home)[:-1])
    with Console(GAME_GBA) as other, pytest.raises(Refusal, match="another ROM"):
        other.restore(home)


def test_only_a_run_writes_and_it_replays_and_resumes(home, tmp_path):
    store = tmp_path / "store"
    with Console(GAME_GB, store=store) as game:
        game.advance(10)
    assert not store.exists()
    with Console(GAME_GB, store=store, run="mine") as game:
        game.restore(home)
        game.checkpoint("home")
        game.step("down", 700)
        game.restore("home")
        game.step("right", 24)
        digest = game.digest()
    assert command("replay", "mine", "--store", store)["identical"]
    with Console(GAME_GB, store=store, run="mine") as game:
        assert game.digest() == digest


def test_a_crashed_core_shows_nothing_until_it_is_restored(mock_game):
    with Console(**mock_game("crashes")) as game:
        game.step(frames=2)
        before = game.snapshot()
        for use in (lambda: game.step(frames=20), game.screen, game.ram):
            with pytest.raises(cartwright.CoreCrashed):
                use()
        game.restore(before)
        assert game.screen()[0, 0].tolist() == [255, 0, 0]


def test_threads_that_share_a_console_take_turns(game):
    first = game.frame
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (game.step("a", 5), game.screen(), game.status()), range(200)))
    assert game.frame == first + 1000


def test_other_threads_run_while_it_emulates():
    game, go, seen = Console(GAME_GB, speed="reference"), threading.Event(), []
    watcher = threading.Thread(target=lambda: (go.wait(), seen.append("watcher")))
    watcher.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # the watcher runs only if the GIL is given up
    try:
        go.set()
        game.step(frames=1200)
        seen.append("player")
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert seen == ["watcher", "player"]


def test_an_assist_level_binds_the_caller_and_stays_with_the_run(tmp_path):
    for options in {"assist": "raw"}, {}:
        with Console(GAME_GB, store=tmp_path, run="r", **options) as game:
            assert game.status()["assist"] == "raw" and "scene" not in game.press("a")
            for call in game.ram, game.snapshot, game.reset, lambda: game.observe("menu"):
                with pytest.raises(Refusal) as refused:
                    call()
                assert refused.value.code == "not_permitted"
    with pytest.raises(InvalidArgument, match="raw, state or full"):
        Console(GAME_GB, assist="some")


def test_a_forked_process_leaves_its_parents_run_alone(tmp_path):
    with Console(GAME_GB, store=tmp_path, run="r") as game:
        game.advance(5)
        if (child := os.fork()) == 0:
            try:
                game.advance(100)
            except Refusal as refusal:
                game.close()
                os._exit(refusal.code != "store_failed")
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        assert command("runs", "list", "--store", tmp_path)[0]["in_use_by"]
        game.advance(5)
    assert command("replay", "r", "--store", tmp_path)["frames"] == 10
