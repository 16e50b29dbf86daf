"""One long run, with checkpoints, restores and viewers that come and go."""

import json
import os
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import GAME_GB, cartwright_json
from hosting import Host, begin_game, news_until

PARTS = 10
ACTIONS = int(os.environ.get("CARTWRIGHT_ENDURANCE_ACTIONS", 10_000_000))


class Reading(NamedTuple):
    memory_kib: int
    descriptors: int
    threads: int
    store_bytes: int
    cpu_s: float


def read(process, store):
    folder = Path(f"/proc/{process.pid}")
    status = dict(line.split(":") for line in (folder / "status").read_text().splitlines())
    return Reading(
        int(status["RssAnon"].split()[0]),
        len(os.listdir(folder / "fd")),
        int(status["Threads"]),
        cartwright_json("runs", "list", "--store", store)[0]["bytes"],
        sum(map(int, (folder / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK"),
    )


def wander(dice, size):
    """A batch of actions of one frame each."""
    requests = []
    while len(requests) < size:
        buttons = [dice.choice(["up", "down", "left", "right", "a", "b"])]
        params = {"buttons": buttons, "hold_frames": 1, "settle_frames": 0}
        requests += [{"id": 1, "method": "press", "params": params}]
        requests += 9 * [{"id": 1, "method": "advance", "params": {"frames": 1}}]
    return json.dumps(requests).encode()


def play(server, operator, batches, size, dice):
    """Every ten batches: two new viewers, a checkpoint and a restore."""
    with ExitStack() as viewers:
        for number, batch in enumerate(batches):
            if number % 10 == 0:
                viewers.close()
                viewers.enter_context(server.watch("agent", max_queue=None))
                reader = viewers.enter_context(server.watch("viewer", max_queue=None))
                operator.checkpoint(label=f"slot {dice.randrange(4)}")
            status, answers = operator.fetch("POST", "/rpc", batch)
            assert status == 200 and answers.count(b'"frames_used":1') == size, answers[:500]
            if number % 10 == 5:
                news_until(reader, lambda message: message["type"] == "picture")
                kept = [one for one in operator.checkpoints(limit=40) if one["kind"] == "manual"]
                chosen = dice.choice(kept)
                assert operator.restore(id=chosen["id"])["frame"] == chosen["frame"]


def endure(store, actions, batch_size):
    dice = random.Random(1)
    kinds = [wander(dice, batch_size) for _ in range(50)]
    server = Host("serve", GAME_GB, "--run", "long", "--store", store, "--max-connections", 8)
    readings = []
    try:
        operator = server.guest("operator")
        begin_game(operator)
        idle = read(server.process, store)
        for _ in range(PARTS):
            batches = dice.choices(kinds, k=actions // PARTS // batch_size)
            play(server, operator, batches, batch_size, dice)
            for _ in range(300):  # until the viewers' threads and sockets have gone
                now = read(server.process, store)
                if now.threads <= idle.threads and now.descriptors <= idle.descriptors:
                    break
                time.sleep(0.1)
            readings.append(now)
            print(now, flush=True)
        digest = operator.digest()
    finally:
        server.close()
    return readings, digest


def assert_flat(readings):
    assert len({(one.descriptors, one.threads) for one in readings}) == 1
    # The allocator has an arena for each processor, whose spare room comes and goes.
    memory = [one.memory_kib for one in readings]
    assert min(memory[-3:]) <= max(memory[:3]) + 256 * os.cpu_count()


@pytest.fixture
def store():
    """A server syncs every action, which on a disk would take most of the time."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder


@pytest.mark.once
def test_viewers_leave_nothing_behind(store):
    assert_flat(endure(store, 10_000, 10)[0])


@pytest.mark.once
@pytest.mark.heavy
def test_a_long_run_stays_flat_and_replays(store):
    readings, digest = endure(store, ACTIONS, 1000)
    assert_flat(readings)
    assert readings[-1].store_bytes / PARTS <= 1.1 * readings[1].store_bytes / 2

    replayed = cartwright_json("replay", "long", "--store", store, timeout=7200)
    print(replayed)
    assert replayed["identical"] and replayed["entries"] > ACTIONS
    server = Host("serve", GAME_GB, "--run", "long", "--store", store)
    try:
        assert server.guest("viewer").digest() == digest
    finally:
        server.close()
