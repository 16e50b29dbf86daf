import json

import pytest
from harness import GAME_GB, cartwright

STATUS = b'{"jsonrpc":"2.0","id":"x","method":"status"}'


@pytest.mark.parametrize(
    "line, number, code",
    [
        (b"{nope", -32700, "invalid_argument"),
        (b'{"id":1,"method":"st\xffatus"}', -32700, "invalid_argument"),
        (b"[" * 100000, -32700, "invalid_argument"),
        (b'{"id":1,"method":"status","method":"reset"}', -32700, "invalid_argument"),
        (b"[]", -32600, "invalid_argument"),
        (b"42", -32600, "invalid_argument"),
        (b'{"jsonrpc":"1.0","id":1,"method":"status"}', -32600, "invalid_argument"),
        (b'{"id":1,"method":"' + b"x" * 3 * 2**20 + b'"}', -32600, "bound_exceeded"),
        (b'{"id":1,"method":"jump"}', -32601, "unknown_command"),
        (b'{"id":1,"method":"advance","params":7}', -32000, "invalid_argument"),
    ],
    ids=range(10),
)
def test_a_bad_message_gets_one_error_and_the_server_goes_on(serve, line, number, code):
    game = serve(GAME_GB, "--no-run")
    error = game.send(line + b"\n")["error"]
    assert (error["code"], error["data"]["code"]) == (number, code)
    assert game.status()["frame"] == 0


def test_lines_as_people_save_them_give_the_same_answers():
    clean = cartwright("serve", GAME_GB, "--no-run", input=(STATUS.decode() + "\n") * 2).stdout
    untidy = f"\ufeff{STATUS.decode()}\r\n\r\n  {STATUS.decode()}"
    assert cartwright("serve", GAME_GB, "--no-run", input=untidy).stdout == clean
    assert [json.loads(line)["id"] for line in clean.splitlines()] == ["x", "x"]


def test_batches_notifications_and_positions(serve):
    game = serve(GAME_GB, "--no-run")
    batch = [{"method": "advance", "params": [5]}, {"id": 2, "method": "advance", "params": [7]}]
    answers = game.send(json.dumps(batch).encode() + b"\n")
    assert answers == [{"jsonrpc": "2.0", "id": 2, "result": {"frame": 12, "frames_used": 7}}]


def test_nothing_is_done_after_shutdown():
    lines = '{"id":1,"method":"shutdown"}\n{"id":2,"method":"advance","params":[1]}\n'
    assert len(cartwright("serve", GAME_GB, "--no-run", input=lines).stdout.splitlines()) == 1


@pytest.mark.parametrize(
    "method, params, code, named",
    [
        ("press", {"buttons": ["a", "strat"]}, "invalid_argument", "strat"),
        ("press", {"buttons": ["l"]}, "invalid_argument", "no button"),
        ("press", {"buttons": []}, "invalid_argument", "buttons"),
        ("press", {}, "invalid_argument", "buttons"),
        ("press", {"buttons": ["a"], "hold": 3}, "invalid_argument", "hold"),
        ("press", {"buttons": ["a"], "hold_frames": 0}, "bound_exceeded", "1 to 240"),
        ("press", {"buttons": ["a"], "hold_frames": 241}, "bound_exceeded", "1 to 240"),
        ("press", {"buttons": ["a"], "settle_frames": 601}, "bound_exceeded", "0 to 600"),
        ("press", {"buttons": ["a"], "repeat": 17}, "bound_exceeded", "1 to 16"),
        ("press", {"buttons": ["a"], "player": 2}, "bound_exceeded", "player"),
        ("advance", {"frames": 3601}, "bound_exceeded", "3600"),
        ("advance", {"frames": 1e300}, "bound_exceeded", "3600"),
        ("advance", {"frames": 1.5}, "invalid_argument", "whole number"),
        ("advance", {"frames": "5"}, "invalid_argument", "whole number"),
        ("screenshot", {"scale": 9}, "bound_exceeded", "scale"),
        ("read_memory", {"address": 0x10000}, "address_unavailable", "0x10000"),
        ("read_memory", {"address": "8000"}, "invalid_argument", "0xC000"),
        ("read_memory", {"address": 0x4000, "bank": 99}, "address_unavailable", "bank"),
        ("observe", {"kind": "weather"}, "invalid_argument", "weather"),
        ("advance_clock", {"seconds": 3_100_000_000}, "bound_exceeded", "2099"),
    ],
)
def test_a_bad_parameter_is_named_and_changes_nothing(serve, method, params, code, named):
    refusal = serve(GAME_GB, "--no-run").refusal(method, **params)
    assert refusal.code == code and named in refusal.message
