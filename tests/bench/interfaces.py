"""What stdio, MCP and HTTP add to a step, and whether a full server stays well.

python tests/bench/interfaces.py             # with a load of half a minute
python tests/bench/interfaces.py --soak 600  # with ten minutes of it
"""

import argparse
import asyncio
import contextlib
import ctypes
import itertools
import json
import os
import socket
import statistics
import tempfile
import time
from pathlib import Path

from _common import BIN, FIRST_FRAMES, GAME_GBA, Server, heading, row, scripted_games, status_kb
from harness import TOP, cartwright
from hosting import Host, begin_game
from mcp_pipe import Pipe
from websockets.asyncio.client import connect

STEPS = 200
CONSOLES, VIEWERS = 32, 64
WALK = ["left", "right", "up", "down"]


def step(number):
    """24 frames of walking about the first room."""
    return {"buttons": [WALK[number % len(WALK)]], "hold_frames": 8, "settle_frames": 16}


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


class InProcess(Server):
    """The same command through the C library, recorded like the others."""

    def __init__(self, rom, store, run):
        self.library = library = ctypes.CDLL(str(Path(BIN).with_name("libcartwright.so")))
        library.cw_rom_open.restype = library.cw_play_open.restype = ctypes.c_void_p
        library.cw_play_call.restype = ctypes.c_char_p
        self.error = ctypes.create_string_buffer(2048)
        image = ctypes.c_void_p(library.cw_rom_open(bytes(rom), self.error))
        options = Options(speed=1, store=store.encode(), run=run.encode())
        self.play = ctypes.c_void_p(library.cw_play_open(image, ctypes.byref(options), self.error))

    def kill(self):
        self.close()

    def raw(self, method, params):
        return self.library.cw_play_call(self.play, method, params, self.error)

    def close(self, status=0):
        self.library.cw_play_close(self.play)


# Each of these returns how to encode a step, how to send it, and who serves it. Only sending is
# timed, so that the figures are the server's and the kernel's, and not a Python client's.


def through_library(stack, rom, store):
    game = stack.enter_context(InProcess(rom, store, "through_library"))
    return (
        lambda params: json.dumps(params).encode(),
        lambda data: game.raw(b"press", data),
        os.getpid(),
    )


def with_observation(stack, rom, store):
    """An MCP result holds the map too. This is what decoding it costs, with no interface."""
    game = stack.enter_context(InProcess(rom, store, "with_observation"))

    def send(data):
        return game.raw(b"press", data) + game.raw(b"observe", b'["overworld"]')

    return lambda params: json.dumps(params).encode(), send, os.getpid()


def over_pipe(process):
    def send(line):
        process.stdin.write(line)
        process.stdin.flush()
        return process.stdout.readline()

    return send


def options(store, run):
    return ["--store", store, "--run", run, "--speed", "reference"]


def through_stdio(stack, rom, store):
    game = stack.enter_context(Server(rom, *options(store, "through_stdio")))
    return (
        lambda params: request("press", params) + b"\n",
        over_pipe(game.process),
        game.process.pid,
    )


def through_mcp(stack, rom, store):
    process = stack.enter_context(Pipe(rom, *options(store, "through_mcp"), "--no-images")).process

    def encode(params):
        return request("tools/call", {"name": "press", "arguments": params}) + b"\n"

    return encode, over_pipe(process), process.pid


def through_http(stack, rom, store):
    host = Host("serve", rom, *options(store, "through_http"))
    stack.enter_context(contextlib.closing(host))
    name, port = host.address.split(":")
    connection = stack.enter_context(socket.create_connection((name, int(port))))
    head = f"POST /rpc HTTP/1.1\r\nHost: {name}\r\nAuthorization: Bearer {host.tokens['agent']}\r\n"

    def encode(params):
        body = request("press", params)
        return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body

    def send(data):
        connection.sendall(data)
        return connection.recv(65536)

    return encode, send, host.process.pid


def processor_clock(pid):
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return clock.value


def enter_first_room(rom, store, runs):
    """Leaves runs of these names where the game's play script would first walk."""
    script = TOP / f"scripts/play/{rom.stem}.lua"
    cartwright(
        "run", FIRST_FRAMES, rom, "--store", store, "--run", "first", "--", script, "walk_to"
    )
    for run in runs:
        cartwright("runs", "fork", "first", run, "--store", store)


def time_steps(rom):
    """Microseconds for each step through each interface, by the wall's clock and by the server's
    processor time. The interfaces take turns, to share the noise."""
    ways = [through_library, through_stdio, through_http, through_mcp, with_observation]
    wall, processor = [[] for _ in ways], [[] for _ in ways]
    # A store in memory sets the disk's sync aside.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as store, contextlib.ExitStack() as stack:
        enter_first_room(rom, store, [way.__name__ for way in ways])
        senders = [way(stack, rom, store) for way in ways]
        for number, way in itertools.product(range(STEPS), range(len(ways))):
            encode, send, pid = senders[way]
            data, clock = encode(step(number)), processor_clock(pid)
            used, start = time.clock_gettime(clock), time.perf_counter()
            answer = send(data)
            wall[way].append((time.perf_counter() - start) * 1e6)
            processor[way].append((time.clock_gettime(clock) - used) * 1e6)
            assert b"frames_used" in answer, answer
    return {"round trip": wall, "processor": processor}


def print_overheads():
    added_by = ["stdio", "HTTP", "MCP with the map, no image", "The map alone"]
    heading("24-frame `reference` press", "Time", "C library", *added_by)
    for rom in scripted_games():
        for clock, (base, *others) in time_steps(rom).items():
            usual = statistics.median(base)
            added = [statistics.median(map(float.__sub__, one, base)) for one in others]
            cells = [f"{extra:+.0f} µs ({extra / usual:.1%})" for extra in added]
            row(rom.name, clock, f"{usual:.0f} µs", *cells)


async def play(host, console, counts):
    """An agent at the game's own pace."""
    guest = host.guest("agent")
    for number in itertools.count():
        await asyncio.to_thread(guest.press, console=console, **step(number))
        counts["actions"] += 1
        await asyncio.sleep(24 / 60)


async def view(host, console, stay, counts):
    """A viewer who reloads the page every `stay` pictures."""
    while True:
        async with connect(host.socket_url("viewer", console), proxy=None) as watching:
            for _ in range(stay):
                while not isinstance(message := await watching.recv(), bytes):
                    assert "error" not in json.loads(message), message
                counts["pictures"] += 1


async def load(host, seconds):
    counts, memory = {"actions": 0, "pictures": 0}, []
    names = [f"console-{number}" for number in range(CONSOLES)]
    operator = host.guest("operator")
    for name in names:
        operator.start(console=name, rom=GAME_GBA.name)
        begin_game(operator, console=name)
    jobs = [play(host, name, counts) for name in names]
    jobs += [view(host, names[n % CONSOLES], 300 + 7 * n, counts) for n in range(VIEWERS)]
    tasks = [asyncio.create_task(job) for job in jobs]
    for _ in range(10):
        await asyncio.sleep(seconds / 10)
        memory.append(status_kb(host) / 1024)
    errors = [task.exception() for task in tasks if task.done()]
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    return counts, errors, memory


def print_load(seconds):
    with tempfile.TemporaryDirectory() as store:
        host = Host("serve", "--roms", GAME_GBA.parent, "--store", store)
        with contextlib.closing(host):
            counts, errors, memory = asyncio.run(load(host, seconds))
    heading(f"{CONSOLES} consoles, {VIEWERS} viewers", "Actions", "Pictures", "Errors", "MiB")
    sizes = " ".join(f"{size:.0f}" for size in memory)
    row(f"{seconds} s, in tenths", counts["actions"], counts["pictures"], len(errors), sizes)
    if errors:
        raise errors[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--soak", type=int, default=30, metavar="SECONDS", help="0 leaves it out")
    soak = parser.parse_args().soak
    print_overheads()
    if soak:
        print_load(soak)
