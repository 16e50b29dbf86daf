"""`cartwright fuzz`. Every search has a budget of frames and, with one worker, a fixed course."""

import json
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BIN, GAME_GB, GAME_GBA, GAME_NES, TOP, cartwright, cartwright_json, outside_rom
from PIL import Image
from pokemon_checks import RED_DIGEST

SEEDS = TOP / "tests/carts/seeds"
GLITCHES = {
    "gb": (GAME_GB, SEEDS / "lanternfall-gb.bk2", "--goal", "u8(0xC110) == 1"),
    "gba": (GAME_GBA, SEEDS / "lanternfall-gba.bk2", "--goal", "money == 65535"),
    "nes": (GAME_NES, SEEDS / "pylon.fm2", "--goal", "u8(0x15) == 1"),
}
NAMING = "--goal", "scene == 2 and keyboard.row == 2"


@pytest.fixture
def fuzz(store):
    def search(*arguments, frames=20_000, seed=1, workers=1, status=0):
        limits = "--frames", frames, "--seed", seed, "--workers", workers
        return cartwright_json("fuzz", *arguments, *limits, "--store", store, status=status)

    return search


def file_of(report, key, number=0):
    return Path(report["folder"], report["findings"][number][key])


def cartridge(path, code):
    """A Game Boy program that counts frames at 0xC000, and runs `code` with the pressed buttons
    (A 1, B 2, SELECT 4, START 8) in the register A. Its picture is the palette's first colour."""
    wait = "f044 fe90 28fa f044 fe90 20fa"  # for the next frame
    read = "2100c0 34 3e10 e000 f000 f000 2f e60f"
    loop = bytes.fromhex(f"{wait} {read} {code}")
    image = bytearray(32768)
    image[0x100:0x108] = bytes.fromhex("00 c35001 ceed6666")
    image[0x150 : 0x150 + len(loop) + 3] = loop + bytes.fromhex("c35001")
    path.write_bytes(image)
    return path


@pytest.mark.once
def test_the_planted_glitch_is_found_from_the_seed_where_random_play_misses_it(fuzz):
    report = fuzz(*GLITCHES["gb"], frames=1_000_000)
    (finding,) = report["findings"]
    assert finding["kind"] == "goal" and finding["frames_searched"] > 0
    assert finding["frames"] < finding["frames_before_minimising"]
    assert not fuzz(*GLITCHES["gb"], "--random", frames=report["frames"], status=1)["findings"]


@pytest.mark.heavy
@pytest.mark.parametrize("system, frames", [("gb", 10**7), ("gba", 5 * 10**6), ("nes", 10**5)])
def test_nine_seeds_of_ten_find_each_planted_glitch(store, system, frames):
    command = [BIN, "fuzz", *GLITCHES[system], "--frames", str(frames), "--store", store]
    searches = (subprocess.run([*command, "--workers=1", f"--seed={n}"]) for n in range(1, 11))
    assert sum(search.returncode == 0 for search in searches) >= 9


@pytest.mark.heavy
@pytest.mark.parametrize("novelty", [[], ["--novelty", "map,x,y"]], ids=["default", "fields"])
def test_it_reaches_five_times_the_tiles_of_random_play_in_red(fuzz, novelty):
    task = outside_rom(RED_DIGEST, "Red"), "--count", "map,x,y", "--find", "none"
    searched = fuzz(*task, *novelty, frames=6_000_000)
    assert searched["counted"] >= 5 * fuzz(*task, "--random", frames=6_000_000)["counted"]


def test_a_finding_is_a_run_a_movie_and_a_picture(fuzz, store, serve):
    report = fuzz(GAME_GBA, *NAMING)
    (finding,) = report["findings"]
    assert finding["frames"] < min(150, finding["frames_before_minimising"])
    assert cartwright_json("replay", finding["run"], "--store", store)["identical"]
    assert cartwright_json("movie", "info", file_of(report, "movie"))["frames"] == finding["frames"]
    game = serve(GAME_GBA, "--run", finding["run"])
    assert game.status()["frame"] == finding["frames"]
    assert game.look("fields")["keyboard"]["row"] == 2
    saved = Image.open(file_of(report, "picture"))
    assert saved.convert("RGB").tobytes() == game.picture(scale=2).convert("RGB").tobytes()
    assert "polyline" in ElementTree.parse(Path(report["folder"], "cells.svg")).getroot()[-1].tag


def test_a_run_can_be_the_seed(fuzz, serve):
    game = serve(GAME_GB, "--run", "begun")
    game.advance(frames=120)
    game.press(buttons=["start"])
    game.select_menu_entry(entry="NEW GAME")
    game.close()
    assert fuzz(GAME_GB, "begun", *NAMING, "--buttons", "down")["goal_found"]
    assert not fuzz(GAME_GB, *NAMING, "--buttons", "down", frames=3000, status=1)["goal_found"]


@pytest.mark.once
def test_the_second_controller_is_mutated_unless_that_is_ruled_out(fuzz):
    task = GAME_NES, "--goal", "u8(0x07) == 0x40", "--find", "none"
    report = fuzz(*task, "--buttons", "b", frames=3000)
    pads = [line.split("|")[2:4] for line in file_of(report, "movie").open() if line[0] == "|"]
    assert {first for first, _ in pads} == {"........"} and pads[-1][1] == "......B."
    fuzz(*task, "--player", 1, "--look-ahead", 50, frames=500, status=1)


def test_one_worker_repeats_from_its_seed(fuzz):
    def course(seed):
        report = fuzz(GAME_GB, "--find", "none", frames=5000, seed=seed)
        return [report[key] for key in ("frames", "cells", "states", "archive_bytes")]

    assert course(7) == course(7) != course(8)


def test_counters_are_masked_as_noise(fuzz, tmp_path):
    report = fuzz(cartridge(tmp_path / "quiet.gb", "e047"), "--find", "none", frames=5000)
    assert (report["noisy_bytes"], report["cells"]) == (1, 0)


def test_fields_can_be_the_cells(fuzz):
    task = GAME_GB, "--find", "none", "--count", "player.map,player.x,player.y"
    report = fuzz(*task, "--novelty", "player.map, player.x, player.y", frames=30_000)
    assert report["counted"] > 30 and 0 <= report["cells"] - report["counted"] <= 1


@pytest.mark.once
@pytest.mark.parametrize("rom", [GAME_GB, GAME_GBA], ids=["gb", "gba"])
def test_from_power_on_it_surveys_the_map(fuzz, rom):
    def tiles(*way):
        return fuzz(rom, "--find", "none", "--count", "place", *way, frames=40_000)["counted"]

    assert tiles() >= 2 * tiles("--random") > 0


def test_a_survey_talks_to_whoever_is_in_its_way(fuzz):
    task = GAME_GB, "--novelty", "place", "--goal", "vault.party_count == 1"
    assert fuzz(*task, frames=15_000)["goal_found"]


def test_a_lock_up_is_found_and_a_pause_is_none(fuzz, tmp_path):
    # The buttons choose the colour, and A with B stops the program.
    hangs = cartridge(tmp_path / "hangs.gb", "fe03 28fe e047")
    report = fuzz(hangs, "--find", "lockup", "--max-findings", 1, "--look-ahead", 50, frames=6000)
    assert [(one["kind"], one["frames"] < 10) for one in report["findings"]] == [("lockup", True)]
    # Only SELECT changes anything, and the count of frames stands still.
    pauses = cartridge(tmp_path / "pauses.gb", "35 e604 0f e047")
    assert fuzz(pauses, "--find", "lockup", frames=5000)["findings"] == []


def test_a_crash_of_the_core_is_a_finding(fuzz, tmp_path):
    rom = tmp_path / "game.mock"
    rom.write_bytes(bytes([5, 1]).ljust(1024, b"\0"))
    core = Path(BIN).parent / "test-cores/mock_libretro.so"
    report = fuzz(rom, "--core", core, "--find", "crash", frames=30)
    assert [finding["kind"] for finding in report["findings"]] == ["crash"]


@pytest.mark.parametrize("profile", [[], ["--profile", "none"]], ids=["profile", "pictures"])
def test_scenes_are_found_once_and_not_if_the_seed_has_them(fuzz, profile):
    first = fuzz(GAME_GBA, *profile, "--max-findings", 2, frames=5000)
    assert [finding["kind"] for finding in first["findings"]] == ["scene", "scene"]
    seen = {file_of(first, "picture", number).read_bytes() for number in range(2)}
    second = fuzz(GAME_GBA, file_of(first, "movie", 1), *profile, "--max-findings", 1, frames=8000)
    assert len(seen) == 2 and file_of(second, "picture").read_bytes() not in seen


def test_the_archive_stays_inside_its_memory(fuzz):
    report = fuzz(GAME_GB, "--memory", "1M", "--find", "none", workers=2, frames=30_000)
    assert report["evicted"] > report["states"] > 10
    assert report["archive_bytes"] <= 2**20
    assert Path(report["folder"], "archive.sqlite").stat().st_size < 1.5 * 2**20


@pytest.mark.once
def test_it_goes_on_after_a_kill(fuzz, store, tmp_path):
    task = GAME_GB, "--find", "none", "--out", tmp_path / "out"
    search = subprocess.Popen([BIN, "fuzz", *task, "--store", store, "--workers", "1"])
    written = tmp_path / "out/report.json"
    try:
        assert any(written.exists() or time.sleep(0.05) for _ in range(1200))
        assert "Another search" in fuzz(*task, status=2)["error"]["message"]
    finally:
        search.send_signal(signal.SIGKILL)
        search.wait()
    before, after = json.loads(written.read_text()), fuzz(*task, frames=1)
    assert after["resumed"] and after["frames"] > before["frames"] > 0
    assert after["stage"] >= before["stage"] and after["cells"] > 0.9 * before["cells"]
    assert "another --novelty" in fuzz(*task, "--novelty", "won", status=2)["error"]["message"]


def test_another_search_builds_on_exported_states(fuzz, tmp_path):
    best = tmp_path / "best"
    far = fuzz(GAME_GB, "--find", "none", "--export", best, frames=10_000)
    task = GAME_GB, "--goal", "scene == 3", "--buttons", "select"
    report = fuzz(*task, "--import", best, frames=2000)
    assert report["goal_found"] and report["imported"] > 0 and report["stage"] >= far["stage"]
    assert "another ROM" in fuzz(GAME_GBA, "--import", best, status=2)["error"]["message"]
    best.write_bytes(best.read_bytes()[:-5000])
    assert "damaged" in fuzz(*task, "--import", best, status=2)["error"]["message"]


def test_a_goal_can_be_a_file_as_editors_save_it(fuzz, tmp_path):
    goal = tmp_path / "goal.lua"
    goal.write_bytes(
        b"\xef\xbb\xbf-- The title\r\nreturn function(m)\r\n  return m.scene == 1\r\nend"
    )
    assert fuzz(GAME_GB, "--goal", goal)["goal_found"]


def test_what_no_replay_bears_out_is_not_a_finding(fuzz, store):
    goal = "calls = (rawget(_ENV, 'calls') or 0) + 1 return calls > 50"
    assert "replay" in fuzz(GAME_GBA, "--goal", goal, status=2)["error"]["message"]
    assert cartwright_json("runs", "list", "--store", store) == []


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--goal", "money = 1"], "The goal failed: goal:1:"),
        (["--goal", "mony == 1"], 'no field "mony"'),
        (["--goal", "u8(0xC110)"], "not true or false"),
        (["--goal", "u8(0x123456) == 1"], "0x123456 is not in memory"),
        (["--novelty", "player.z"], 'no field "player.z"'),
        (["--novelty", "place", "--profile", "none"], "the player's place"),
        (["--memory", "lots"], "--memory takes a size"),
        (["--mutation-rate", "0,5"], "--mutation-rate"),
        (["--buttons", "a,l"], "this system lacks"),
        (["--player", "2"], "no controller 2"),
        (["--find", "bugs"], "--find takes"),
        (["--speed", "turbo"], "reference speed"),
        ([SEEDS / "pylon.fm2"], "another system"),
    ],
)
def test_bad_input_is_named(store, arguments, cause):
    done = cartwright("fuzz", GAME_GB, *arguments, "--frames", 2000, "--store", store, status=2)
    assert cause in done.stderr


def test_the_wall_needs_a_token_and_shows_each_worker(host):
    server = host("fuzz", GAME_GB, "--workers", 2, "--find", "none")
    viewer = server.guest("viewer")
    assert viewer.fetch("GET", "/wall", Authorization=None)[0] == 401
    viewer = server.guest("viewer")
    walls = (time.sleep(0.05) or json.loads(viewer.fetch("GET", "/wall")[1]) for _ in range(1200))
    assert any([bool(tile["png_base64"]) for tile in wall["tiles"]] == [True] * 2 for wall in walls)
