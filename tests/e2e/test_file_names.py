"""Paths as people have them, and text files as their editors save them, change nothing."""

import os
import shutil
import zipfile

import pytest
from harness import GAME_GB, TOP, cartwright, cartwright_json

SCRIPT = 'assert(require("début"))(game)\nassert(game.checkpoint("ici"))\nreturn game.digest()\n'
MODULE = 'return function(game)\n  game.advance(120)\n  assert(game.press("start").scene)\nend\n'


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
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        core,
        env=os.environ | {"LC_ALL": "C"},
    )
    assert odd == plain and plain[1] is True


def test_a_script_in_utf_16_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "agent.lua").write_text("game.advance(1)", encoding="utf-16")
    done = cartwright("run", tmp_path / "agent.lua", GAME_GB, "--no-run", status=2)
    assert "Save it as UTF-8" in done.stderr
