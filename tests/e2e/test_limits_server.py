"""The limits of a server, and of a client with --connect."""

import http.server
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from caps import MIB, capped, refusal_of
from harness import GAME_GB, Refusal, cartwright, cartwright_json

pytestmark = pytest.mark.once  # the sanitizers' own memory is past any cap


def test_consoles_and_their_names(host):
    # The cap counts each thread's whole stack.
    operator = host("serve", GAME_GB, "--no-run", **capped(memory=4096 * MIB)).guest("operator")
    with pytest.raises(Refusal, match="64 bytes"):
        operator.start(console="x" * 65)
    for number in range(31):
        operator.start(console=f"{number:64}")
    with pytest.raises(Refusal, match="32 consoles"):
        operator.start(console="one more")
    assert operator.advance(frames=3, console=f"{30:64}")["frame"] == 3


def test_connections(host):
    server = host("serve", GAME_GB, "--no-run", **capped(memory=4096 * MIB))
    answers = [server.guest("viewer").fetch("GET", "/")[0] for _ in range(257)]
    assert answers == [200] * 256 + [503]


@pytest.mark.heavy
def test_the_names_that_a_server_remembers(host):
    caps = capped(memory=4096 * MIB, seconds=120)
    operator = host("serve", GAME_GB, "--no-run", "--profile", "none", **caps).guest("operator")
    for name in map(str, range(4095)):
        operator.start(console=name), operator.stop(console=name)
    with pytest.raises(Refusal, match="4096 names"):
        operator.start(console="one more")


@pytest.mark.heavy
@pytest.mark.parametrize("option", ["--max-connections", "--max-consoles"])
def test_the_ceiling_of_an_option(host, option):
    server = host("serve", GAME_GB, "--no-run", option, 4096, **capped(memory=65536 * MIB))
    assert server.guest("agent").advance(frames=1)["frame"] == 1
    assert "4096" in refusal_of("serve", GAME_GB, "--no-run", "--listen", 0, option, 4097)


def test_a_token(host):
    def given(size):
        return os.environ | {"CARTWRIGHT_AGENT_TOKEN": "t" * size}

    server = host("serve", GAME_GB, "--no-run", env=given(200))
    assert server.tokens["agent"] == "t" * 200 and server.guest("agent").status()["frame"] == 0
    refused = cartwright_json("serve", GAME_GB, "--no-run", "--listen", 0, env=given(201), status=2)
    assert "16 to 200" in refused["error"]["message"]


@pytest.mark.heavy
def test_silence_within_a_request(host):
    address, port = host("serve", GAME_GB, "--no-run").address.split(":")
    with socket.create_connection((address, int(port)), timeout=30) as silent:
        silent.sendall(b"POST /rpc HTTP/1.1\r\n")
        assert b"200 OK" not in silent.makefile("rb").read()


@pytest.mark.heavy
def test_silence_between_requests(host):
    server = host("serve", GAME_GB, "--no-run")
    prompt, late = server.guest("agent"), server.guest("agent")
    prompt.status(), late.status()
    time.sleep(45)
    assert prompt.advance(frames=1)["frame"] == 1
    late.connection.sock.settimeout(45)
    assert late.connection.sock.recv(1) == b""


@pytest.mark.heavy
def test_the_wait_for_a_connection(tmp_path):
    """A listener that never accepts gives no TLS handshake."""
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        (tmp_path / "ask.lua").write_text("game.status()")
        url = f"https://127.0.0.1:{deaf.getsockname()[1]}/#token=any"
        done = cartwright("run", tmp_path / "ask.lua", "--connect", url, status=2, timeout=30)
    assert "connection_failed" in done.stderr and "time" in done.stderr


@contextmanager
def relay(server, reply):
    """The URL of a relay to `server`. `reply(handler, answer)` passes on what `digest` gives."""

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            answer = server.guest("agent").fetch("POST", self.path, request)[1]
            self.send_response(200)
            self.end_headers()
            with suppress(ConnectionError):
                reply(self, answer) if b'"digest"' in request else self.wfile.write(answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Relay) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}/#token=any"
        finally:
            listener.shutdown()


def ask_through(url, folder, **options):
    (folder / "ask.lua").write_text(
        "local result, refusal = game.digest() return result or refusal"
    )
    words = "run", folder / "ask.lua", "--connect", url
    return cartwright_json(*words, stdin=subprocess.DEVNULL, **capped(memory=640 * MIB), **options)


@pytest.mark.heavy
def test_the_size_of_an_answer(host, tmp_path):
    def ask(size):
        with relay(server, lambda to, answer: to.wfile.write(answer.ljust(size))) as url:
            return str(ask_through(url, tmp_path)["result"])

    server = host("serve", GAME_GB, "--no-run")
    assert server.guest("agent").digest()["ram"] in ask(256 * MIB)
    refused = ask(256 * MIB + 1)
    assert "connection_failed" in refused and "256 MiB" in refused


@pytest.mark.heavy
def test_the_wait_for_an_answer(host, tmp_path):
    began = time.monotonic()
    with relay(host("serve", GAME_GB, "--no-run"), lambda to, _: to.rfile.read()) as url:
        refused = str(ask_through(url, tmp_path, timeout=660)["result"])
    assert "connection_failed" in refused and "timed out" in refused
    assert time.monotonic() - began >= 600
