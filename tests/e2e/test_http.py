import base64
import json
import os
import shutil
import socket
import ssl
import subprocess
import time

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, TOP, Refusal, cartwright
from hosting import begin_game, news_until
from mcp_pipe import fields_of
from websockets.exceptions import ConnectionClosedOK, InvalidStatus

STATUS = b'{"jsonrpc":"2.0","id":1,"method":"status"}'


def code_of(call, **params):
    with pytest.raises(Refusal) as caught:
        call(**params)
    return caught.value.code


def test_a_request_needs_a_token_and_our_host_and_origin(host):
    server = host("serve", GAME_GBA, "--allow-host", "games.example", listen="0")
    assert server.address.startswith("127.0.0.1:")
    guest = server.guest("viewer")
    for expected, headers in [
        (200, {}),
        (200, {"Origin": f"http://{server.address}"}),
        (200, {"Host": "localhost:1"}),
        (200, {"Host": "games.example", "Origin": "https://games.example"}),
        (401, {"Authorization": None}),
        (401, {"Authorization": "Bearer "}),
        (401, {"Authorization": "Bearer " + server.tokens["viewer"][:-1]}),
        (403, {"Host": "elsewhere.example"}),
        (403, {"Host": "127.0.0.1.elsewhere.example"}),
        (403, {"Origin": "http://elsewhere.example"}),
        (403, {"Origin": "http://127.0.0.1:1"}),
        (403, {"Origin": "null"}),
    ]:
        status, body = guest.fetch("POST", "/rpc", STATUS, **headers)
        assert (status, "result" in json.loads(body)) == (expected, expected == 200), headers
    assert guest.fetch("GET", "/openrpc.json", Authorization=None)[0] == 401
    assert guest.fetch("GET", "/../CMakeLists.txt")[0] == 404
    with (
        pytest.raises(InvalidStatus, match="403"),
        server.watch("viewer", origin="http://a.example"),
    ):
        pass
    server.tokens["viewer"] = "wrong"
    with pytest.raises(InvalidStatus, match="401"), server.watch("viewer"):
        pass


def test_roles(host):
    server = host("serve", GAME_GBA, "--grant", "reset")
    viewer, agent, operator = map(server.guest, ("viewer", "agent", "operator"))
    assert "press" not in viewer.status()["available"]
    assert viewer.refusal("press", buttons=["a"]).code == "not_permitted"
    assert viewer.refusal("reset").code == "not_permitted"
    for method in ("pause", "take_over", "stop", "start", "shutdown", "snapshot", "read_memory"):
        assert agent.refusal(method).code == "not_permitted"
    agent.reset()
    operator.advance(frames=1)
    assert [entry.get("actor") for entry in viewer.history()["entries"]] == [None, "operator"]

    described = {one["name"]: one for one in agent.call("rpc.discover")["methods"]}
    assert {"use_move", "reset", "consoles"} <= described.keys() and "stop" not in described
    assert described["press"]["params"][0]["name"] == "buttons"
    assert json.loads(agent.fetch("GET", "/openrpc.json")[1]) == agent.call("rpc.discover")


def test_raw_hides_what_the_operator_did_with_the_profile(host):
    server = host("serve", GAME_GBA, "--assist", "raw")
    agent, operator = server.guest("agent"), server.guest("operator")
    begin_game(operator)
    assert "position" in operator.press(buttons=["down"], action_id="step")
    retried = agent.press(buttons=["down"], action_id="step")
    assert retried.keys() == {"frame", "frames_used", "screen_changed"}
    frame = agent.status()["frame"]
    with server.watch("agent") as watching:
        news = news_until(watching, lambda one: one["type"] == "state" and one["frame"] == frame)
    clash = agent.refusal("advance", frames=1, action_id="new game")
    seen = str([agent.history(), agent.consoles(), agent.status(), clash.message, clash.data, news])
    for secret in ("NEW GAME", "Robin", "'scene'", "position", "transcript", "'id': 'lanternfall'"):
        assert secret in str([operator.history(), operator.status()]) and secret not in seen


def test_consoles_start_pause_and_stop(host, tmp_path):
    roms = tmp_path / "roms"
    roms.mkdir()
    shutil.copy(GAME_GB, roms / "small game.gb")
    shutil.copy(GAME_GB, tmp_path / "roms-other.gb")
    (roms / "link.gb").symlink_to(GAME_GB)
    server = host("serve", GAME_GBA, "--roms", roms, "--max-consoles", 3)
    agent, operator = server.guest("agent"), server.guest("operator")
    for name in ("../roms-other.gb", str(GAME_GB), "link.gb", "absent.gb"):
        assert code_of(operator.start, console="b", rom=name) == "not_permitted"
    assert operator.start(console="b", rom="small game.gb")["rom"]["system"] == "gb"
    assert operator.start(console="c", assist="state")["assist"] == "state"
    assert code_of(operator.start, console="d") == "bound_exceeded"
    assert code_of(agent.status, console="d") == "invalid_argument"

    agent.advance(frames=9, console="c")
    assert [agent.status(console=name)["frame"] for name in ("main", "b", "c")] == [0, 0, 9]
    for method, why in [("pause", "paused"), ("take_over", "taken over")]:
        operator.call(method)
        refusal = agent.refusal("advance", frames=1)
        assert refusal.code == "operator_has_control" and why in refusal.message
        assert agent.notes() == {"notes": ""}
    operator.resume()
    agent.advance(frames=1)

    operator.stop(console="c")
    assert code_of(agent.status, console="c") == "operator_has_control"
    assert [one["control"] for one in agent.consoles()] == ["running", "running", "stopped"]
    assert operator.start(console="c")["assist"] == "state"
    assert agent.status(console="c")["frame"] == 9
    for name in ("b", "c", "main"):
        operator.shutdown(console=name)
    assert server.process.wait(timeout=30) == 0


def test_limits_refuse_clearly(host):
    server = host("serve", GAME_GBA, "--max-connections", 2)
    first, second, third = (server.guest("agent") for _ in range(3))
    first.status(), second.status()
    status, body = third.fetch("POST", "/rpc", STATUS)
    assert status == 503 and b"--max-connections" in body
    assert first.send(b"{")["error"]["code"] == -32700
    deep = b'{"id":1,"method":"press","params":' + b'{"a":' * 2000 + b"1" + b"}" * 2001
    assert first.send(deep)["error"]["data"]["code"] == "invalid_argument"
    for guest, big in [(first, b" " * 2**21), (second, iter([b" " * 2**16] * 32))]:
        status, body = guest.fetch("POST", "/rpc", big)
        assert status == 413 and b"1 MiB" in body
    assert any(third.fetch("POST", "/rpc", STATUS)[0] == 200 or time.sleep(0.05) for _ in range(99))


def test_bad_options_are_named(host, store):
    taken = host("serve", GAME_GB).address
    for options, complaint in [
        (["--listen", taken], "in use"),
        (["--listen", "127.0.0.1:99999"], "--listen takes"),
        (["--listen", "0", "--tls-cert", TOP / "LICENSE"], "certificate"),
        (["--roms", TOP], "needs --listen"),
    ]:
        assert (
            complaint in cartwright("serve", GAME_GBA, "--store", store, *options, status=2).stderr
        )
    weak = os.environ | {"CARTWRIGHT_AGENT_TOKEN": ""}
    done = cartwright("serve", GAME_GBA, "--no-run", "--listen", "0", status=2, env=weak)
    assert "CARTWRIGHT_AGENT_TOKEN" in done.stderr


def test_tls(host, tmp_path):
    cert, key, script = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "step.lua"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    server = host("serve", GAME_GBA, "--tls-cert", cert, "--tls-key", key)
    script.write_text("assert(game.advance(5))")
    cartwright("run", script, "--connect", server.link("agent"), "--tls-ca", cert)
    untrusted = cartwright("run", script, "--connect", server.link("agent"), status=2)
    assert "certificate" in untrusted.stderr
    assert server.guest("viewer", ssl.create_default_context(cafile=cert)).status()["frame"] == 5


def test_a_client_that_vanishes_and_a_server_that_is_killed_leave_the_run_whole(host, store):
    server = host("serve", GAME_GBA)
    leaver, agent = server.guest("agent"), server.guest("agent")
    request = {"id": 1, "method": "advance", "params": {"frames": 600}}
    leaver.connection.request("POST", "/rpc", json.dumps(request), leaver.headers)
    leaver.close()
    assert any(agent.status()["frame"] == 600 or time.sleep(0.05) for _ in range(400))
    before = agent.digest()
    server.process.kill()
    server.close(status=-9)
    assert host("serve", GAME_GBA).guest("agent").digest() == before


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_a_viewer_sees_the_frames_between_and_ends_on_the_true_screen(host, rom, core):
    server = host("serve", rom, "--core", core)
    agent = server.guest("agent")
    begin_game(agent)
    with server.watch("viewer") as watching:
        news = news_until(watching, lambda one: one["type"] == "picture")
        assert "enter_text" in [one.get("method") for one in news]
        agent.refusal("enter_text", text="x")
        frame = agent.press(buttons=["down"], hold_frames=24)["frame"]
        news = news_until(watching, lambda one: one["type"] == "state" and one["frame"] == frame)
        assert news[-1]["decoded"]["overworld"] == agent.look("overworld")
        assert [one["code"] for one in news if one["type"] == "refusal"] == ["wrong_scene"]
        screen = base64.b64decode(agent.screenshot()["png_base64"])
        server.close()
        with pytest.raises(ConnectionClosedOK):
            news_until(watching, news.append)
    pictures = [one["png"] for one in news if one["type"] == "picture"]
    assert len(pictures) > 1 and pictures[-1] == screen


def test_a_stalled_viewer_changes_nothing(host, serve):
    server = host("serve", GAME_GBA)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    narrow.connect(("127.0.0.1", int(server.address.split(":")[1])))
    with server.watch("viewer", sock=narrow, max_queue=1):
        games = [server.guest("agent"), serve(GAME_GBA)]
        for game in games:
            begin_game(game)
            for _ in range(30):
                game.notes(text="x" * 200_000)
                game.press(buttons=["down"])
        assert games[0].digest() == games[1].digest()
        narrow.shutdown(socket.SHUT_RDWR)


def test_a_script_waits_for_the_operator(host, tmp_path):
    script = tmp_path / "wait.lua"
    script.write_text("repeat assert(game.advance(1)) until game.notes().notes == 'enough'")
    server = host("run", script, GAME_GBA)
    operator = server.guest("operator")
    operator.pause()
    while b"paused the game" not in server.process.stderr.readline():
        assert server.process.poll() is None
    operator.notes(text="enough")
    operator.resume()
    assert server.process.wait(timeout=30) == 0


def test_a_model_is_told_why_it_must_wait(host):
    server = host("mcp", GAME_GBA)
    server.guest("operator").take_over()
    press = {"name": "press", "arguments": {"buttons": ["a"]}}
    message = json.dumps({"id": 1, "method": "tools/call", "params": press})
    result = json.loads(server.process.communicate(message.encode(), timeout=30)[0])["result"]
    assert result["isError"] and "taken over" in fields_of(result["content"][0]["text"])["message"]
    assert server.process.returncode == 0


def test_ipv6(host):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    server = host("serve", GAME_GB, listen="[::1]:0")
    assert server.url.startswith("http://[::1]:")
    agent = server.guest("agent")
    with server.watch("viewer") as viewer:
        assert agent.advance(frames=9)["frame"] == 9
        news_until(viewer, lambda message: message["type"] == "action")
    assert agent.fetch("GET", "/", Host="other.example")[0] == 403
    cartwright("run", TOP / "scripts/play/lanternfall.lua", "--connect", server.link("agent"))
    taken = cartwright("serve", GAME_GB, "--no-run", "--listen", server.address, status=2)
    assert "in use" in taken.stderr


def test_a_reader_leaves_the_log_of_a_server_that_has_read_its_own_run(host, serve, store):
    store.mkdir()
    server = host("serve", GAME_GB, "--run", "r", "--roms", store)
    operator = server.guest("operator")
    (file,) = store.glob("*.run")
    with pytest.raises(Refusal):  # closing any descriptor of a file drops the process's locks on it
        operator.start(console="two", rom=file.name)
    cartwright("runs", "list", "--store", store)
    operator.advance(frames=7)
    server.process.kill()
    server.close(status=-9)
    assert serve(GAME_GB, "--run", "r").status()["frame"] == 7
