"""Libretro cores through the command line and `serve`, and what `cartwright cores` says of them."""

import os
import shutil
from pathlib import Path

import pytest
from harness import BIN, GAME_GB, GAME_NES, cartwright, cartwright_json, outside_file

MOCK = Path(BIN).parent / "test-cores/mock_libretro.so"
# As mock_trait numbers them.
OPAQUE, NEEDS_GPU, NEEDS_BIOS, HANGS, FORGETS, DRIFTS = 2, 3, 4, 6, 8, 9
VERDICTS = ("readable_memory", "answers_buttons", "repeatable_boots", "exact_restore")
COLUMN, SCENE = 0x0A, 0x04  # in Pylon's RAM

OUTSIDE = [
    "games-nes/alter_ego.nes",
    "games-nes/croom.nes",
    "games-nes/cybercoaster.nes",
    "games-nes/thwaite128.nes",
    "games-snes/questformoney.sfc",
    "tests-nds/rockwrestler.nds",
]


def mock_image(folder, trait):
    path = folder / "game.mock"
    path.write_bytes(bytes([trait, 1]))
    return path


def verdicts(row):
    return tuple(row["measured"][key] for key in VERDICTS)


def test_the_list_names_each_core_and_each_file_that_is_none(tmp_path):
    shutil.copy(MOCK, tmp_path)
    (tmp_path / "broken_libretro.so").write_text("no library")
    env = {**os.environ, "CARTWRIGHT_CORES": str(tmp_path)}
    mgba, broken, mock = cartwright_json("cores", env=env)
    assert (mgba["name"], mgba["path"], mgba["extensions"]) == ("mgba", None, ["gb", "gbc", "gba"])
    assert "broken_libretro.so is not a libretro core" in broken["error"]
    assert (mock["version"], mock["extensions"]) == ("1.0", ["mock", "mck"])
    assert "error" not in mock


def test_status_reports_what_was_measured_with_this_core_and_rom(serve):
    game = serve(GAME_GB, "--core", "gambatte")
    assert game.status()["core"]["measured"] is None
    rows = {row["name"]: row for row in cartwright_json("cores", GAME_GB, "--steps", 16)}
    assert verdicts(rows["mgba"]) == verdicts(rows["gambatte"]) == (True,) * 4
    assert rows["mgba"]["measured"]["ram_bytes"] == 0x2000 + 0x7F + 0x2000
    assert game.status()["core"]["measured"] == rows["gambatte"]["measured"]
    assert serve(GAME_GB, "--speed", "reference").status()["core"]["measured"] is None


def test_a_replaced_core_file_is_no_longer_measured(tmp_path):
    core, image = shutil.copy(MOCK, tmp_path), mock_image(tmp_path, 0)
    cartwright("cores", image, "--core", core)
    assert cartwright_json("info", image, "--core", core)["core"]["measured"]["exact_restore"]
    os.utime(core, (0, 0))
    assert cartwright_json("info", image, "--core", core)["core"]["measured"] is None


@pytest.mark.parametrize(
    "trait, expected",
    [
        (OPAQUE, (False, True, True, False)),
        (FORGETS, (True, True, True, False)),
        (DRIFTS, (True, None, False, False)),
    ],
)
def test_a_cores_faults_are_found(tmp_path, trait, expected):
    (row,) = cartwright_json("cores", mock_image(tmp_path, trait), "--core", MOCK)
    assert verdicts(row) == expected
    assert ("cannot save" in row["measured"].get("note", "")) == (trait == OPAQUE)


@pytest.mark.parametrize("subcommand", ["cores", "serve"])
def test_what_cannot_play_is_refused_by_name(tmp_path, subcommand):
    def complaint(rom, core):
        return cartwright(subcommand, rom, "--core", core, status=2, input="").stderr

    assert "needs a GPU" in complaint(mock_image(tmp_path, NEEDS_GPU), MOCK)
    assert "looked in vain for mock.bios" in complaint(mock_image(tmp_path, NEEDS_BIOS), MOCK)
    assert f"{GAME_GB} is not a libretro core" in complaint(GAME_NES, GAME_GB)
    assert "gambatte is for another system" in complaint(GAME_NES, "gambatte")
    assert "mgba core plays Game Boy" in complaint(GAME_NES, "mgba")


def test_a_core_that_hangs_is_stopped(tmp_path):
    env = {**os.environ, "CARTWRIGHT_CORE_TIMEOUT": "0.5"}
    done = cartwright("cores", mock_image(tmp_path, HANGS), "--core", MOCK, status=1, env=env)
    assert "hung, and was stopped" in done.stderr


def test_ds_homebrew_with_a_gba_loader_is_no_gba_cartridge(tmp_path):
    header = bytearray(0x200)
    header[:4], header[0xB2] = b"\x2e\0\0\xea", 0x96
    header[0x24:0x2C] = (0x02000000).to_bytes(4, "little") * 2
    (tmp_path / "game.bin").write_bytes(header)
    done = cartwright("info", tmp_path / "game.bin", "--core", "gambatte", status=2)
    assert "this is a .nds image" in done.stderr


def test_two_nes_consoles_play_and_checkpoint_side_by_side(serve):
    def columns(game):
        return bytes.fromhex(game.read_memory(address=COLUMN, length=2)["hex"])

    first, second = serve(GAME_NES, "--run", "first"), serve(GAME_NES)
    assert first.status()["core"]["name"] == "nestopia"
    for game in (first, second):
        game.advance(frames=10)
        game.press(buttons=["start"])
        assert game.read_memory(address=SCENE, length=1)["hex"] == "01"
    assert first.digest() == second.digest()
    one, two = columns(first)
    first.checkpoint(label="field")
    first.press(buttons=["right"], hold_frames=2)
    second.press(buttons=["left"], hold_frames=2, player=2)
    assert (columns(first), columns(second)) == (bytes([one + 1, two]), bytes([one, two - 1]))
    first.close()

    first = serve(GAME_NES, "--run", "first")
    first.restore(id="field")
    first.press(buttons=["left"], hold_frames=2, player=2)
    assert first.digest() == second.digest()


@pytest.mark.heavy
@pytest.mark.parametrize("name", OUTSIDE)
def test_an_outside_game_boots_answers_buttons_and_checkpoints(serve, name):
    def play(game, buttons):
        for button in buttons:
            game.press(buttons=[button], hold_frames=8, settle_frames=32)
        return game.digest()

    rom = outside_file(name)
    game, idle = serve(rom, "--run", "r"), serve(rom)
    for console in (game, idle):
        console.advance(frames=300)
    assert game.digest() == idle.digest()
    opening, later = ["start", "down", "a", "start", "a", "down"], ["right", "a", "down", "b"]
    played = play(game, opening)
    idle.advance(frames=40 * len(opening))
    assert played["screen"] != idle.digest()["screen"]
    assert len(game.picture().getcolors(1 << 16)) > 1
    game.checkpoint(label="here")
    ahead = play(game, later)
    game.close()

    game = serve(rom, "--run", "r")
    game.restore(id="here")
    assert game.digest() == played
    assert play(game, later) == ahead
