"""Paths as people have them, and text files as their editors save them, change nothing."""

import hashlib
import json
import os
import shutil
import zipfile

import pytest
from harness import GAME_GB, TOP, cartwright, cartwright_json
from test_movies import GB_LOG, bk2

SCRIPT = 'assert(require("début"))(game)\nassert(game.checkpoint("ici"))\nreturn game.digest()\n'
MODULE = 'return function(game)\n  game.advance(120)\n  assert(game.press("start").scene)\nend\n'


def windows_text(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def play_through(folder, name, saved, core, **options):
    """Every kind of file goes in or out of `folder`. Returns what came of it."""

    def tool(*arguments):
        return cartwright_json(*arguments, "--store", folder / name("store"), **options)

    profile = shutil.copytree(TOP / "profiles", folder / "profiles") / "lanternfall"
    for file in [*profile.iterdir(), *profile.parent.glob("lib/*.lua")]:
        file.write_bytes(saved(file.read_text()))
    rom, script = folder / name("game.zip"), folder / name("agent.lua")
    with zipfile.ZipFile(rom, "w") as archive:
        archive.writestr(name("readme.txt"), saved("Read me\n"))
        archive.write(GAME_GB, name("game.gb"))
    script.write_bytes(saved(SCRIPT))
    (folder / "début.lua").write_bytes(saved(MODULE))
    state, save, run = (folder / name(file) for file in ("here.cwcp", "game.sav", "first.cwrun"))

    plays = ["run", script, rom, "--profile", profile, "--core", core]
    results = [tool(*plays, "--run", "first")["result"]]
    tool("checkpoint", "export", "first", "ici", state)
    tool("checkpoint", "export", "first", "ici", save)
    tool("runs", "export", "first", run)
    tool("runs", "import", run, "second")
    results += [tool("replay", "second", rom)["identical"], save.read_bytes()]
    return results + [tool(*plays, "--save", save)["result"], tool("info", rom)["mode"]]


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_odd_names_and_windows_text(tmp_path, core):
    plain = play_through(tmp_path / "plain", str, str.encode, core)
    odd = play_through(
        tmp_path / "Mes jeux (été) 100% #1?;'$x",
        lambda name: f"Zoë の {name.upper()}",
        windows_text,
        core,
        env=os.environ | {"LC_ALL": "C"},
    )
    assert odd == plain and plain[1] is True


def test_the_tools_take_windows_text_with_upper_case_names(tmp_path, store, serve):
    def saved(name, text):
        (tmp_path / name).write_bytes(windows_text(text))
        return tmp_path / name

    def tool(*arguments):
        return cartwright_json(*arguments, "--store", store)

    steps = saved("STEPS.TXT", "# début\nwait 3\npress a+b 1 1\n")
    trace = cartwright("trace", GAME_GB, "--steps", steps).stdout
    assert trace == cartwright("trace", GAME_GB, "--play", "wait 3; press a+b 1 1").stdout
    assert cartwright("trace", GAME_GB, "--inputs", saved("T.JSONL", trace)).stdout == trace

    goal = saved("GOAL.LUA", "-- début\nreturn function(m)\n  return frame > 40\nend\n")
    assert tool("fuzz", GAME_GB, "--goal", goal, "--frames", 500, "--workers", 1)["goal_found"]

    with serve(GAME_GB, "--run", "r") as game:
        game.send(windows_text('{"id": 1, "method": "advance", "params": [200]}\n'))
        assert game.status()["frame"] == 200
    md5, scene = hashlib.md5(GAME_GB.read_bytes()).hexdigest(), {"addresses": [0xC108]}
    document = json.dumps({"schemaVersion": 1, "romMd5": md5, "channels": [scene]}, indent=1)
    derive = "contract", "derive", tmp_path / "c.json", "r", "--discovery"
    broken = saved("D.JSON", document.replace("1,", "1,,", 1))
    assert "line 2" in cartwright(*derive, broken, "--store", store, status=2).stderr
    tool(*derive, saved("D.JSON", document))
    contract = saved("C.JSON", (tmp_path / "c.json").read_text())
    assert tool("contract", "verify", contract, "r", GAME_GB)["earned"] == 1


def test_a_movies_clock_may_be_written_with_a_point(tmp_path):
    settings = windows_text('{"o": {\n"InitialTime": 3600.0}}\n')
    (tmp_path / "M.BK2").write_bytes(bk2("Platform GB", GB_LOG, settings=settings))
    assert cartwright_json("movie", "info", tmp_path / "M.BK2")["clock"] == "2000-01-01T01:00:00Z"


def test_a_script_in_utf_16_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "agent.lua").write_text("game.advance(1)", encoding="utf-16")
    done = cartwright("run", tmp_path / "agent.lua", GAME_GB, "--no-run", status=2)
    assert "Save it as UTF-8" in done.stderr
