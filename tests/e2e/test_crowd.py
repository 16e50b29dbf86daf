"""Agents, an operator and viewers at once, and the fuzzer's workers. Made for ThreadSanitizer."""

import random
from concurrent.futures import ThreadPoolExecutor

from harness import GAME_GB, GAME_GBA, Refusal, cartwright_json
from hosting import news_until

CONSOLES = ["main", "two", "three"]
ROUNDS = 30


def agent(server, dice):
    guest = server.guest("agent")
    guest.headers["Cartwright-Client"] = "shared"
    return [
        lambda at: guest.press(buttons=[dice.choice(["a", "start", "down"])], console=at),
        lambda at: guest.advance(frames=20, console=at),
        lambda at: guest.advance_dialog(max_frames=60, console=at),
        lambda at: guest.checkpoint(label="here", console=at),
        lambda at: guest.interrupt(console=at),
    ]


def operator(server, dice):
    guest = server.guest("operator")
    return [
        lambda at: (guest.take_over(console=at), guest.reset(console=at), guest.resume(console=at)),
        lambda at: guest.restore(id="here", console=at),
        lambda at: (guest.stop(console=at), guest.start(console=at)),
        lambda at: guest.consoles(),
    ]


def viewer(server, dice):
    guest = server.guest("viewer")

    def watch(at):
        with server.watch("viewer", at, max_queue=None) as socket:
            news_until(socket, lambda message: message["type"] == "console")
            guest.screenshot(console=at)

    return [watch, lambda at: guest.history(console=at), lambda at: guest.call("rpc.discover")]


def test_every_run_replays_after_a_crowd(host, store):
    server = host("serve", GAME_GB, "--roms", GAME_GBA.parent, "--max-connections", 32)
    first = server.guest("operator")
    first.start(console="two")
    first.start(console="three", rom=GAME_GBA.name)
    for at in CONSOLES:
        first.checkpoint(label="here", console=at)

    def take_part(seed, role):
        dice = random.Random(seed)
        deeds = role(server, dice)
        for _ in range(ROUNDS):
            try:
                dice.choice(deeds)(dice.choice(CONSOLES))
            except Refusal as refusal:
                assert refusal.code in ("operator_has_control", "wrong_scene"), refusal

    roles = [agent, agent, agent, operator, viewer, viewer]
    with server.watch("operator", max_queue=None), ThreadPoolExecutor(len(roles)) as pool:
        list(pool.map(take_part, range(len(roles)), roles))
    server.close()
    runs = cartwright_json("runs", "list", "--store", store)
    assert len(runs) == len(CONSOLES) and sum(run["actions"] for run in runs) > ROUNDS
    for run in runs:
        assert cartwright_json("replay", run["name"], "--store", store)["identical"]


def test_the_fuzzers_workers_share_a_search_and_stop_for_its_goal(store):
    goal = "--goal", "scene == 2 and keyboard.row == 2"
    limits = "--workers", 3, "--frames", 200_000
    report = cartwright_json("fuzz", GAME_GB, *goal, "--find", "none", *limits, "--store", store)
    (finding,) = report["findings"]
    assert cartwright_json("replay", finding["run"], "--store", store)["identical"]
