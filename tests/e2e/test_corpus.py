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


def digests(rom, *options, zone="UTC", buttons=True, between=()):
    chooser, requests = random.Random(1), []
    for _ in range(STEPS):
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
def test_every_way_of_playing_gives_the_same_digests(rom, core, store):
    options = ["--core", core, "--store", store]
    exact = digests(rom, *options)
    assert exact != digests(rom, *options, buttons=False)
    assert exact == digests(rom, *options, "--speed", "reference", zone="Asia/Kathmandu")
    through_checkpoints = [("checkpoint", {"label": "x"}), ("reset", {}), ("restore", {"id": "x"})]
    assert exact == digests(rom, *options, between=through_checkpoints)
