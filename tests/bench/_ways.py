"""One command through each interface.

A way takes an ExitStack and a Setting, and returns how to encode the parameters, how to send them,
and the process that serves them. Only sending is timed, so that the figures are the server's and
the kernel's, and not a Python client's.
"""

import contextlib
import ctypes
import itertools
import json
import os
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from _common import BIN, FIRST_FRAMES, Server
from harness import TOP, cartwright
from hosting import Host
from mcp_pipe import Pipe


@dataclass
class Setting:
    rom: Path
    store: str
    method: str
    speed: str
    run: str = "first"

    def options(self):
        return ["--store", self.store, "--run", self.run, "--speed", self.speed]


def enter_first_room(setting, script):
    """Leaves the setting's run where that play script would first walk."""
    where = ("--store", setting.store, "--run", setting.run)
    script = TOP / f"scripts/play/{script}.lua"
    cartwright("run", FIRST_FRAMES, setting.rom, *where, "--", script, "walk_to")


def forked(setting, name):
    cartwright("runs", "fork", setting.run, name, "--store", setting.store)
    return Setting(setting.rom, setting.store, setting.method, setting.speed, name)


def request(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


class Options(ctypes.Structure):
    """cw_play_options, with zeros for whatever follows."""

    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("core", "profile")),
        ("draft", ctypes.c_bool),
        ("speed", ctypes.c_int),
        *((name, ctypes.c_char_p) for name in ("clock", "save", "start", "store", "run")),
        ("rest", ctypes.c_char * 256),
    )


def open_library(stack, setting):
    """cw_play_call on a play that is recorded like the others."""
    library = ctypes.CDLL(str(Path(BIN).with_name("libcartwright.so")))
    library.cw_rom_open.restype = library.cw_play_open.restype = ctypes.c_void_p
    library.cw_play_call.restype = ctypes.c_char_p
    error = ctypes.create_string_buffer(2048)
    rom = ctypes.c_void_p(library.cw_rom_open(bytes(setting.rom), error))
    speed = ["reference", "exact"].index(setting.speed) + 1
    options = Options(speed=speed, store=setting.store.encode(), run=setting.run.encode())
    play = ctypes.c_void_p(library.cw_play_open(rom, ctypes.byref(options), error))
    assert play.value, error.raw
    stack.callback(library.cw_play_close, play)
    return lambda method, params: library.cw_play_call(play, method, params, error)


def through_library(stack, setting):
    call, method = open_library(stack, setting), setting.method.encode()
    return lambda params: json.dumps(params).encode(), lambda data: call(method, data), os.getpid()


def with_observation(stack, setting):
    """An MCP result holds the map too. This is what decoding it costs, with no interface."""
    call, method = open_library(stack, setting), setting.method.encode()

    def send(data):
        return call(method, data) + call(b"observe", b'["overworld"]')

    return lambda params: json.dumps(params).encode(), send, os.getpid()


def over_pipe(process, encode):
    def send(line):
        process.stdin.write(line)
        process.stdin.flush()
        return process.stdout.readline()

    return lambda params: encode(params) + b"\n", send, process.pid


def through_stdio(stack, setting):
    game = stack.enter_context(Server(setting.rom, *setting.options()))
    return over_pipe(game.process, lambda params: request(setting.method, params))


def through_mcp(stack, setting):
    pipe = stack.enter_context(Pipe(setting.rom, *setting.options(), "--no-images"))
    return over_pipe(
        pipe.process,
        lambda params: request("tools/call", {"name": setting.method, "arguments": params}),
    )


def through_http(stack, setting):
    host = stack.enter_context(contextlib.closing(Host("serve", setting.rom, *setting.options())))
    name, port = host.address.split(":")
    connection = stack.enter_context(socket.create_connection((name, int(port))))
    head = f"POST /rpc HTTP/1.1\r\nHost: {name}\r\nAuthorization: Bearer {host.tokens['agent']}\r\n"

    def encode(params):
        body = request(setting.method, params)
        return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body

    def send(data):
        connection.sendall(data)
        return connection.recv(65536)

    return encode, send, host.process.pid


def processor_clock(pid):
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return clock.value


def take_turns(ways, setting, steps, turn=1):
    """Microseconds for each step through each way, by the wall's clock and by the server's
    processor time. The ways take turns of `turn` steps, to share the noise."""
    wall, processor = [[] for _ in ways], [[] for _ in ways]
    with contextlib.ExitStack() as stack:
        senders = [way(stack, forked(setting, f"{way.__name__}-{len(steps)}")) for way in ways]
        for first, way in itertools.product(range(0, len(steps), turn), range(len(ways))):
            encode, send, pid = senders[way]
            for params in steps[first : first + turn]:
                data, clock = encode(params), processor_clock(pid)
                used, start = time.clock_gettime(clock), time.perf_counter()
                answer = send(data)
                wall[way].append((time.perf_counter() - start) * 1e6)
                processor[way].append((time.clock_gettime(clock) - used) * 1e6)
                assert b"frames_used" in answer, answer
    return {"round trip": wall, "processor": processor}
