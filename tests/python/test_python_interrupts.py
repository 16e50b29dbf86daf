"""Ctrl-C ends a call that would take minutes, and leaves the object usable."""

import signal
import subprocess
import sys
import time

import pytest
from harness import TOP

PROGRAM = """
import cartwright, numpy, signal, sys, unittest
signal.signal(signal.SIGINT, signal.default_int_handler)
ROM = cartwright.LANTERNFALL_GBA
{setup}
try:
    print(flush=True)
    {call}
except KeyboardInterrupt:
    {after}
    print("interrupted")
"""

CASES = {
    "step": (
        "game = cartwright.Console(ROM, speed='reference')",
        "game.step(frames=216000)",
        "assert game.advance(1)['frame'] < 216000",
    ),
    "composite": (
        "game = cartwright.Console(ROM, speed='reference', profile=sys.argv[1], draft=True)",
        "game.advance_dialog(max_frames=216000, max_inputs=20000)",
        "assert game.advance(1)['frame'] < 20000",
    ),
    "batch": (
        "envs = cartwright.GameVectorEnv(ROM, 200, frameskip=600, noop_max=0, speed='reference',"
        " num_threads=2); envs.reset()",
        "envs.step(numpy.zeros(200, int))",
        "unittest.TestCase().assertRaises(cartwright.ResetNeeded, envs.step, [0] * 200); "
        "envs.reset()",
    ),
    "episode": (
        "env = cartwright.GameEnv(ROM, frameskip=600, noop_max=0, store=sys.argv[1]); env.reset();"
        "[env.step(0) for _ in range(400)]",
        "env.save_episode('kept')",
        "env.reset(); env.save_episode('kept')",
    ),
}


@pytest.fixture
def endless_dialog(tmp_path):
    """A draft profile under which the game talks for ever."""
    (tmp_path / "profile.lua").write_text("""
        local page = 0
        return {
          id = "endless", version = 1, roms = { { sha256 = ("0"):rep(64) } }, fields = {},
          observe = {
            scene = function() return { mode = "dialog", input_ready = true } end,
            dialog = function() page = page + 1; return { text = "page " .. page // 16 } end,
          },
        }""")
    return tmp_path


@pytest.mark.parametrize("case", CASES)
def test_ctrl_c(case, endless_dialog, child_environment):
    setup, call, after = CASES[case]
    program = PROGRAM.format(setup=setup, call=call, after=after)
    command = [sys.executable, "-c", program, endless_dialog]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=child_environment, cwd=TOP) as child:
        try:
            child.stdout.readline()
            time.sleep(0.2)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == b"interrupted\n"
        finally:
            child.kill()
