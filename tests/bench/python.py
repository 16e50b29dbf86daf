"""The Python package against the C API and PyBoy: 24-frame steps with the screen observed.

Each pair takes turns in short blocks, so that a busy machine slows both alike.
"""

import ctypes
import importlib.metadata
import io
import multiprocessing
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARTWRIGHT_BIN", TOP / "build/cartwright")).resolve().parent
LOCAL = Path(os.environ.get("CARTWRIGHT_ROMS", Path.home() / ".cache/cartwright/roms")) / "local"
sys.path.insert(0, str(BUILD / "python"))

import cartwright  # noqa: E402

GB = LOCAL / "red.gb" if (LOCAL / "red.gb").exists() else cartwright.LANTERNFALL_GB
GBA = LOCAL / "firered.gba" if (LOCAL / "firered.gba").exists() else cartwright.LANTERNFALL_GBA
BUTTONS = ["noop", "up", "down", "left", "right", "a", "b"]
# Blind presses that get through a game's opening, and then close what they left open.
OPENING = ([5] * 7 + [7]) * 100 + [6] * 40
STEADY = {"noop_max": 0, "repeat_action_probability": 0}
RANDOM = np.random.default_rng(0)


def opening(rom):
    with cartwright.GameEnv(rom, **STEADY) as env:
        env.reset()
        for action in OPENING:
            env.step(action)
        return env.snapshot()


class PyBoyEnv(gymnasium.Env):
    """As people write it, with the sound off and only the last frame drawn."""

    observation_space = gymnasium.spaces.Box(0, 255, (144, 160, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(len(BUTTONS))

    def __init__(self, rom, state=None):
        from pyboy import PyBoy

        self.pyboy = PyBoy(str(rom), window="null", sound_emulated=False, log_level="ERROR")
        self.pyboy.set_emulation_speed(0)
        if state:
            self.load(state)

    def reset(self, *, seed=None, options=None):
        return self.pyboy.screen.ndarray[:, :, :3], {}

    def step(self, action):
        if action:
            self.pyboy.button([*BUTTONS, "start"][action], 8)
        self.pyboy.tick(24, True, False)
        return self.pyboy.screen.ndarray[:, :, :3], 0.0, False, False, {}

    def save(self):
        file = io.BytesIO()
        self.pyboy.save_state(file)
        return file.getvalue()

    def load(self, state):
        self.pyboy.load_state(io.BytesIO(state))

    def close(self):
        self.pyboy.stop(save=False)


def race(works, shape, blocks, clock=time.thread_time):
    """For each work, its seconds for a step in each block. All get the same actions."""
    seconds = [[] for _ in works]
    for block in range(blocks):
        actions = RANDOM.integers(len(BUTTONS), size=shape)
        for index in np.roll(range(len(works)), block):
            began = clock()
            works[index](actions)
            seconds[index].append((clock() - began) / actions.size)
    return np.array(seconds)


def each(step):
    def work(actions):
        for action in actions.tolist() if actions.ndim == 1 else actions:
            step(action)

    return work


def row(work, rom, ours, other, theirs, result, target):
    costs = (f"{statistics.median(seconds) * 1e6:,.1f} µs" for seconds in (ours, theirs))
    print(
        f"| {work} | {rom.name} | {next(costs)} | {other} | {next(costs)} | {result} | {target} |"
    )


def times(slow, fast):
    return f"{statistics.median(slow / fast):.2f}×"


def load_baseline(folder):
    source, library = Path(__file__).with_name("python_baseline.c"), folder / "baseline.so"
    flags = [f"-I{TOP}/runtime/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lcartwright"]
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library, *flags], check=True)
    baseline, pointer = ctypes.CDLL(str(library)), ctypes.c_void_p
    baseline.baseline_open.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t]
    baseline.baseline_open.restype = pointer
    baseline.baseline_steps.argtypes = [pointer, pointer, ctypes.c_size_t, pointer]
    baseline.baseline_steps.restype = ctypes.c_bool
    return baseline


def single(baseline, rom, start):
    batch = baseline.baseline_open(bytes(rom), bytes(start), len(bytes(start)))
    assert batch
    env = gymnasium.make("cartwright/Game-v0", rom=rom, start=start, **STEADY)
    screen, _ = env.reset()

    def from_c(actions):
        assert baseline.baseline_steps(batch, actions.ctypes.data, len(actions), screen.ctypes.data)

    ours, theirs = race([each(env.step), from_c], 40, 100 if rom.suffix == ".gb" else 30)
    from_c(np.zeros(1, np.int64))
    assert np.array_equal(env.step(0)[0], screen)
    overhead = f"{statistics.median(ours / theirs) - 1:+.1%}"
    row("one environment", rom, ours, "C API", theirs, overhead, "within 5%")


def batches(rom, start, peer=None):
    envs = [cartwright.GameVectorEnv(rom, 16, num_threads=n, start=start, **STEADY) for n in (2, 1)]
    envs += [peer] if peer else []
    for env in envs:
        env.reset(seed=0)
    shape = (20 if rom.suffix == ".gb" else 4, 16)
    two, one, *others = race([each(env.step) for env in envs], shape, 20, time.perf_counter)
    work = "16 environments, two cores"
    row(work, rom, two, "one core", one, times(one, two), "1.85×")
    for theirs in others:
        row(work, rom, two, "PyBoy, AsyncVectorEnv", theirs, times(theirs, two), "5×")
    for env in envs:
        env.close()


def numeric_fields(game, count=4):
    if game.status()["mode"] != "ram":
        return []
    found = game.observe("fields")["data"].items()
    return [name for name, value in found if type(value) is int][:count]


def search(rom, start, peer):
    game = cartwright.Console(rom)
    game.restore(start)
    paths, states = numeric_fields(game), [start, peer.save()]

    def expand(action):
        game.restore(states[0])
        game.step(BUTTONS[action], 24, 8)
        readings = game.fields(*paths) if paths else game.ram("wram")[:4]
        states[0] = game.snapshot()
        return readings

    def expand_in_peer(action):
        peer.load(states[1])
        peer.step(action)
        readings = [peer.pyboy.memory[0xC000 + offset] for offset in range(4)]
        states[1] = peer.save()
        return readings

    ours, theirs = race([each(expand), each(expand_in_peer)], 20, 10)
    work = f"search: restore, step, {f'{len(paths)} fields' if paths else 'RAM'}, snapshot"
    row(work, rom, ours, "PyBoy", theirs, times(theirs, ours), "25×")

    works = [each(lambda _: game.restore(game.snapshot())), each(lambda _: peer.load(peer.save()))]
    ours, theirs = race(works, 20, 10)
    share = f"{statistics.median(ours / theirs):.2%}"
    row("snapshot and restore", rom, ours, "PyBoy", theirs, share, "under 1%")


def private_bytes(rom, start, count):
    """Of a process of its own, whose environments have played, with fields if there are any."""
    with cartwright.Console(rom) as game:
        game.restore(start)
        fields = numeric_fields(game)
    envs = cartwright.GameVectorEnv(rom, count, start=start, fields=fields, num_threads=1)
    envs.reset(seed=0)
    for _ in range(100):
        kept = envs.step(RANDOM.integers(len(BUTTONS), size=count))
    usage = Path("/proc/self/smaps_rollup").read_text()
    del kept
    return 1024 * sum(map(int, re.findall(r"Private_Dirty: +(\d+)", usage)))


def memory(rom, start):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        one, more = (pool.apply(private_bytes, (rom, start, count)) for count in (1, 17))
    cost = f"{(more - one) / 16e6:.2f} MB"
    print(f"| private memory of a further environment | {rom.name} | | | | {cost} | under 5 MB |")


def main(folder):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    starts = {rom: opening(rom) for rom in (GB, cartwright.LANTERNFALL_GB, GBA)}
    copy = shutil.copy(GB, folder)  # PyBoy reads and writes files beside the ROM
    peer = PyBoyEnv(copy)
    each(peer.step)(np.array(OPENING))
    state = peer.save()

    print(f"PyBoy {importlib.metadata.version('pyboy')}. Times are for one environment's step.\n")
    print("| Work | ROM | Cartwright | Against | Its time | Result | Target |\n" + "|---" * 7 + "|")
    baseline = load_baseline(folder)
    for rom, start in starts.items():
        single(baseline, rom, start)
    batches(GB, starts[GB], gymnasium.vector.AsyncVectorEnv([lambda: PyBoyEnv(copy, state)] * 16))
    batches(GBA, starts[GBA])
    search(GB, starts[GB], peer)
    for rom in GB, GBA:
        memory(rom, starts[rom])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
