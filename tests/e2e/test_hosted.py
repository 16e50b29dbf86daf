import json
import os
import shutil

import pytest
from harness import GAME_GB, GAME_GBA, TOP, cartwright, cartwright_json
from hosting import begin_game
from mcp_pipe import Pipe

DEMO = TOP / "scripts/play/lanternfall.lua"

PROBE = """
assert(game.advance(120))
local _, menu = game.observe("menu")
local _, choice = game.select_menu_entry("NEW GAME")
local _, grid = game.screenshot({ grid = true })
return { press = game.press("start"), status = game.status(), scene = game.observe("scene").data,
  history = game.history(), codes = { menu.code, choice.code, grid.code }, why = menu.message }
"""


@pytest.fixture
def newer_profile(tmp_path):
    """Lanternfall's profile under a version that is not installed."""
    shutil.copytree(TOP / "profiles/lib", tmp_path / "profiles/lib")
    folder = shutil.copytree(TOP / "profiles/lanternfall", tmp_path / "profiles/lanternfall")
    source = (folder / "profile.lua").read_text()
    (folder / "profile.lua").write_text(source.replace("  version = ", "  version = 90 + ", 1))
    return folder


def test_the_demo_script_wins_as_it_does_at_home(host, serve):
    server = host("serve", GAME_GBA)
    away = cartwright_json("run", DEMO, "--connect", server.link("agent"))
    at_home = cartwright_json("run", DEMO, GAME_GBA, "--no-run")
    assert away["result"]["won"] and away["result"] == at_home["result"]
    assert server.guest("viewer").status()["frame"] == away["frame"]


def test_an_unknown_version_fails_closed(host, tmp_path, newer_profile):
    server = host("serve", GAME_GBA, "--profile", newer_profile, "--draft")
    script = tmp_path / "probe.lua"
    script.write_text(PROBE)
    seen = cartwright_json("run", script, "--connect", server.link("agent"))["result"]
    assert seen["codes"] == ["semantic_state_unavailable"] * 3 and "lanternfall@9" in seen["why"]
    assert seen["press"].keys() == {"frame", "frames_used", "screen_changed"}
    assert seen["status"]["mode"] == "visual" and seen["scene"]["mode"] == "unknown"
    assert "scene" not in json.dumps(seen["history"])

    script.write_text('assert(game.select_menu_entry("NEW GAME").completed)')
    cartwright("run", script, "--connect", server.link("agent"), "--profile", newer_profile)


def test_mcp_is_the_agent_and_notices_a_server_that_changed(host, newer_profile):
    fixed = os.environ | {"CARTWRIGHT_OPERATOR_TOKEN": "a-token-that-lasts"}
    server = host("serve", GAME_GBA, env=fixed)
    with Pipe("--connect", server.link("operator")) as game:
        game.use("advance", frames=120)
        assert game.use("press", buttons=["start"])["menu"]
        assert game.refused("reset")["code"] == "not_permitted"
        server.close()
        assert game.refused("advance", frames=1)["code"] == "connection_failed"
        host(
            "serve",
            GAME_GBA,
            "--profile",
            newer_profile,
            "--draft",
            listen=server.address,
            env=fixed,
        )
        refusal = game.refused("select_menu_entry", entry="NEW GAME")
        assert refusal["code"] == "semantic_state_unavailable" and "menu" not in refusal
        assert game.use("press", buttons=["a"]).keys() == {"frame", "frames_used", "screen_changed"}
        assert "walk_to" not in str(game.call("tools/list"))


def test_a_wrong_connection_is_named(host):
    server = host("serve", GAME_GBA)
    for arguments, complaint in [
        ([GAME_GB, "--connect", server.link("agent")], "another ROM"),
        (["--connect", server.url], "needs a token"),
        (["--connect", server.url + "#token=wrong"], "token is missing or wrong"),
        (["--connect", server.link("agent"), "--console", "b"], 'no console "b"'),
        (["--connect", server.link("agent"), "--assist", "raw"], "give it to the server"),
        ([], "ROM is missing"),
    ]:
        assert complaint in cartwright("run", DEMO, *arguments, status=2).stderr


def test_a_cancellation_reaches_the_server(host):
    server = host("serve", GAME_GBA, "--speed", "reference")
    operator = server.guest("operator")
    begin_game(operator)
    assert operator.interrupt() == {"interrupted": False}
    walk = {"name": "walk_to", "arguments": {"map": "shop", "x": 2, "y": 3}}
    messages = [
        {"id": "walk", "method": "tools/call", "params": walk},
        {"method": "notifications/cancelled", "params": {"requestId": "walk"}},
        {"id": "next", "method": "ping"},
    ]
    with Pipe("--connect", server.link("agent")) as game:
        assert game.send("".join(json.dumps(m) + "\n" for m in messages).encode())["id"] == "next"
        assert operator.history()["entries"][-1]["result"]["outcome"] == "interrupted"
        assert game.use("walk_to", **walk["arguments"])["outcome"] == "arrived"
