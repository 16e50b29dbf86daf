"""Other people's games, through `serve`: the speeds agree, and so do restores."""

import json
import os
import random

import pytest
from harness import cartwright, outside_games

pytestmark = pytest.mark.heavy

STEPS = 2000
GAMES = [
    pytest.param(rom, core, id=f"{rom.name}-{core}")
    for rom in outside_games()
    for core in (["mgba"] if rom.suffix == ".gba" else ["mgba", "gambatte"])
]


def digests(rom, *options, zone="UTC", buttons=True, between=(), steps=STEPS):
    chooser, requests = random.Random(1), []
    for _ in range(steps):
        button = chooser.choice(["a", "a", "b", "start", "up", "down", "left", "right"])
        press = ("press", {"buttons": [button], "hold_frames": 8, "settle_frames": 16})
        requests += [press if buttons else ("advance", {"frames": 24}), *between, ("digest", {})]
    lines = "".join(json.dumps({"id": m, "method": m, "params": p}) + "\n" for m, p in requests)
    done = cartwright(
        "serve", rom, *options, input=lines, env={**os.environ, "TZ": zone}, timeout=900
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(answers) == len(requests) and all("result" in answer for answer in answers)
    return [answer["result"] for answer in answers if answer["id"] == "digest"]


@pytest.mark.parametrize("rom, core", GAMES)
def test_speeds_processes_and_time_zones_agree(rom, core):
    options = ["--core", core, "--no-run"]
    exact = digests(rom, *options)
    assert exact[:200] != digests(rom, *options, buttons=False, steps=200)
    assert exact == digests(rom, *options, "--speed", "reference", zone="Asia/Kathmandu")


@pytest.mark.parametrize("rom, core", GAMES)
def test_a_checkpoint_into_a_fresh_core_after_every_step_changes_nothing(rom, core, store):
    options = ["--core", core, "--store", store]
    moves = [("checkpoint", {"label": "x"}), ("reset", {}), ("restore", {"id": "x"})]
    assert digests(rom, *options) == digests(rom, *options, between=moves)
