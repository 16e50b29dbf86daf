import json
import signal
import subprocess

import pytest
from harness import BIN, GAME_GB, cartwright, cartwright_json


@pytest.fixture
def command(tmp_path, store):
    def write(source):
        (tmp_path / "agent.lua").write_bytes(source.encode())
        return ["run", tmp_path / "agent.lua", GAME_GB, "--store", store, "--run", "r"]

    return write


def test_refusals_are_values(command):
    done = cartwright(
        *command("""
        local result, refusal = game.press("strat")
        assert(result == nil and refusal.parameter == "buttons")
        print(refusal.code, select(2, game.jump()).code, select(2, game.advance(print)).code)
        assert(game.advance(0))"""),
        status=1,
    )
    assert done.stdout == "invalid_argument\tunknown_command\tinvalid_argument\n"
    assert "bound_exceeded: `frames`" in done.stderr and "agent.lua:5" in done.stderr


def test_every_way_of_calling_is_the_same(command):
    done = cartwright(
        *command("""
        local game = require("cartwright")
        for _, result in ipairs({
          game.press("a", 2, 3),
          game:press({ "a" }, 2, 3),
          game.press("a", { hold_frames = 2, settle_frames = 3 }),
          game.press({ buttons = { "A" }, hold_frames = 4 / 2, settle_frames = 3 }),
        }) do io.write(result.frames_used) end""")
    )
    assert done.stdout == "5555"


def test_arguments_modules_and_the_result(command, tmp_path):
    (tmp_path / "twice.lua").write_text("return function(x) return x .. x end")
    source = "\ufeff#!/usr/bin/env lua\r\nprint('log')\r\nreturn { require('twice')(arg[2]), ... }"
    done = cartwright(*command(source), "--json", "--", "--json", "é", cwd="/")
    assert json.loads(done.stdout)["result"] == ["éé", "--json", "é"] and done.stderr == "log\n"


def test_exit_statuses(command):
    assert "agent.lua:1" in cartwright(*command("local local"), status=2).stderr
    cartwright(*command("pcall(os.exit, 7) error('went on')"), status=7)
    assert cartwright(*command("game.shutdown() print('went on')")).stdout == ""
    assert cartwright(*command("pcall(game.shutdown) print('went on')")).stdout == ""


@pytest.mark.parametrize("loop", ["pcall(game.advance, 10)", ""])
def test_a_signal_stops_a_script_cleanly(command, store, loop):
    arguments = command(f"game.advance(1) print('going') while true do {loop} end")
    with subprocess.Popen([BIN, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"going\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 128 + signal.SIGINT
    (run,) = cartwright_json("runs", "list", "--store", store)
    newest = cartwright_json("checkpoint", "list", "r", "--store", store)[-1]
    assert newest["frame"] == run["frame"] > 0


def test_a_result_keeps_its_digits(command):
    assert cartwright_json(*command("return { 1234567.5, 0.1 }"))["result"] == [1234567.5, 0.1]


def test_print_shows_a_table_as_json(command):
    source = """
        local loop = {} loop.self = loop
        local own = setmetatable({}, { __tostring = function() return "own" end })
        print(game.advance(2), { 1, "a" }, own)
        print(loop)"""
    plain, loop = cartwright(*command(source)).stdout.splitlines()
    assert plain == '{"frame":2,"frames_used":2}\t[1,"a"]\town'
    assert loop.startswith("table: ")


def test_a_rom_before_the_script_is_told_the_order():
    refusal = cartwright("run", GAME_GB, "agent.lua", "--no-run", status=2).stderr
    assert f"cartwright run agent.lua {GAME_GB}" in refusal
