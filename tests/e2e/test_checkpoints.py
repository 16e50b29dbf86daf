import contextlib
import hashlib
import sqlite3

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, cartwright, cartwright_json
from story import continue_game, save_game, to_loft

each_console = pytest.mark.parametrize("rom, core", CONSOLES)


@pytest.fixture
def tool(store):
    return lambda *arguments, **options: cartwright_json(*arguments, "--store", store, **options)


@each_console
def test_a_restore_brings_everything_back(serve, rom, core):
    game = to_loft(serve(rom, "--core", core))
    checkpoint = game.checkpoint(label="unsaved", notes="in the loft")
    before = game.digest(), game.screenshot(), game.status()["clock"]
    save_game(game)
    game.advance_clock(seconds=5000)
    game.notes(text="saved")
    later = game.digest()

    result = game.restore(id="unsaved")
    assert (result["frame"], result["notes"]) == (checkpoint["frame"], "in the loft")
    assert (game.digest(), game.screenshot(), game.status()["clock"]) == before
    game.reset()
    game.advance(frames=120)
    game.press(buttons=["start"])
    assert [entry["label"] for entry in game.look("menu")["entries"]] == ["NEW GAME"]
    assert game.restore(id=result["left"])["notes"] == "saved" and game.digest() == later


def test_a_reused_label_means_its_newest_checkpoint(serve):
    game = serve(GAME_GB)
    old = game.checkpoint(label="x")
    game.advance(frames=9)
    game.checkpoint(label="x")
    assert (game.restore(id=old["id"])["frame"], game.restore(id="x")["frame"]) == (0, 9)
    assert game.refusal("restore", id="y").code == "invalid_argument"
    assert game.refusal("checkpoint", label="cp-1").code == "invalid_argument"


def test_a_console_without_a_run_starts_one_for_a_checkpoint(serve, tool):
    game = serve(GAME_GB, "--no-run")
    game.advance(frames=99)
    assert (game.status()["run"], game.checkpoints(), tool("runs", "list")) == (None, [], [])
    game.checkpoint()
    game.press(buttons=["start"])
    assert tool("replay", game.status()["run"])["identical"]


@pytest.mark.once
def test_autosaves_are_pruned_but_not_those_that_are_named(serve, tool):
    game = serve(GAME_GB, "--run", "r")
    for _ in range(2):
        game.advance(frames=3600)
    restored = game.restore(id=game.checkpoints()[-1]["id"])["id"]
    game.checkpoint(label="mine")
    for _ in range(40):
        game.advance(frames=3600)
    game.close()
    kinds = [item["kind"] for item in tool("checkpoint", "list", "r")]
    assert kinds == ["start", "auto", "left", "manual"] + ["auto"] * 16
    assert tool("checkpoint", "prune", "r") == {"removed": 15}
    assert restored in [item["id"] for item in tool("checkpoint", "list", "r")]
    assert tool("replay", "r")["identical"]


def test_equal_states_are_stored_once_and_damage_is_refused(serve, tool):
    game = serve(GAME_GB, "--run", "r")
    game.advance(frames=100)
    ids = [game.checkpoint()["id"] for _ in range(5)]
    game.advance(frames=100)
    with contextlib.closing(sqlite3.connect(tool("runs", "list")[0]["file"])) as database, database:
        assert database.execute("SELECT count(DISTINCT state) FROM checkpoints").fetchone() == (2,)
        database.execute(
            "UPDATE blobs SET zstd = substr(zstd, 1, 99) WHERE sha256 IN"
            " (SELECT state FROM checkpoints WHERE id = 2)"
        )
    assert game.refusal("restore", id=ids[0]).code == "checkpoint_corrupt"
    assert len(game.checkpoints()) == 6


@each_console
def test_a_checkpoint_moves_as_a_file_and_as_a_pin(serve, tool, store, tmp_path, rom, core):
    game = to_loft(serve(rom, "--core", core, "--run", "r"))
    game.checkpoint(label="loft", notes="kept")
    file = tmp_path / "loft.cwcheckpoint"
    tool("checkpoint", "export", "r", "loft", file)

    serve(rom, "--core", core, "--run", "other").close()
    tool("checkpoint", "import", "other", file)
    other = serve(rom, "--run", "other")
    assert other.status()["frame"] == 0 and other.restore(id="loft")["notes"] == "kept"
    assert other.digest() == game.digest()

    digest = tool("checkpoint", "pin", "r", "loft")["sha256"]
    assert digest == hashlib.sha256(file.read_bytes()).hexdigest()
    pinned = serve(rom, "--core", core, "--start", digest, "--run", "pinned")
    assert pinned.walk_to(x=6, y=1) == game.walk_to(x=6, y=1) and pinned.digest() == game.digest()
    assert tool("replay", "pinned")["identical"]
    (pin,) = (store / "pins").iterdir()
    pin.write_bytes(pin.read_bytes() + b"x")
    assert "altered" in tool("info", rom, "--start", digest, status=2)["error"]["message"]


def test_a_bad_checkpoint_file_is_refused_by_name(serve, tool, tmp_path):
    serve(GAME_GB, "--run", "gb").close()
    serve(GAME_GBA, "--run", "gba").close()
    serve(GAME_GB, "--run", "gambatte", "--core", "gambatte").close()
    tool("checkpoint", "export", "gb", "latest", tmp_path / "good")
    good = (tmp_path / "good").read_bytes()
    for run, data, code, cause in [
        ("gb", good[:-1], "checkpoint_corrupt", "truncated"),
        ("gb", good[:10], "checkpoint_corrupt", "truncated"),
        ("gb", good[:99] + bytes([good[99] ^ 1]) + good[100:], "checkpoint_corrupt", "altered"),
        ("gb", good[:8] + b"\2" + good[9:], "checkpoint_mismatch", "format 2"),
        ("gb", b"hello", "checkpoint_corrupt", "bad"),
        ("gba", good, "checkpoint_mismatch", "another ROM"),
        ("gambatte", good, "checkpoint_mismatch", "from the core mgba"),
    ]:
        (tmp_path / "bad").write_bytes(data)
        error = tool("checkpoint", "import", run, tmp_path / "bad", status=2)["error"]
        assert error["code"] == code and cause in error["message"]
        assert len(tool("checkpoint", "list", run)) == 1


@pytest.mark.parametrize(
    "rom, first, second, footer",
    [
        (GAME_GB, "mgba", "gambatte", 48),
        (GAME_GB, "gambatte", "mgba", 48),
        (GAME_GBA, "mgba", "mgba", 16),
    ],
)
def test_a_battery_save_moves_with_or_without_its_clock(
    serve, tool, tmp_path, rom, first, second, footer
):
    game = to_loft(serve(rom, "--core", first, "--run", "r", "--clock", "2040-03-04T19:00:00Z"))
    save_game(game)
    file, bare = tmp_path / "game.sav", tmp_path / "bare.sav"
    tool("checkpoint", "export", "r", "latest", file)
    data = file.read_bytes()
    assert len(data) % 256 == footer
    bare.write_bytes(data[:-footer])

    for save, hour in [(file, 19), (bare, 12)]:
        game = continue_game(serve(rom, "--core", second, "--save", save))
        assert game.look("inventory")["name"] == "Al"
        game.press(buttons=["start"])
        assert game.select_menu_entry(entry="CLOCK")["transcript"] == [
            f"The clock is at hour {hour}."
        ]
        game.advance_dialog()
        game.press(buttons=["b"])
        save_game(game)
        assert tool("replay", game.status()["run"])["identical"]
    assert file.read_bytes() == data
    bare.write_bytes(data[:1001])
    assert "1001" in cartwright("info", rom, "--core", second, "--save", bare, status=2).stderr


def test_a_battery_save_is_exported_without_the_rom(serve, tool, tmp_path):
    (tmp_path / "game.gb").write_bytes(GAME_GB.read_bytes())
    save_game(game := to_loft(serve(tmp_path / "game.gb", "--run", "r")))
    game.close()
    (tmp_path / "game.gb").unlink()
    tool("checkpoint", "export", "r", "latest", tmp_path / "game.sav")
    assert (tmp_path / "game.sav").read_bytes()[0] == 0x4C
