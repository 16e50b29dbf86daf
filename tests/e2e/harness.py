"""What the end-to-end tests and the benchmarks share: the command, a client, and ROMs."""

import base64
import functools
import hashlib
import io
import json
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image

TOP = Path(__file__).resolve().parents[2]
BIN = os.environ.get("CARTWRIGHT_BIN", str(TOP / "build/cartwright"))
GAME_GB = TOP / "tests/carts/lanternfall.gb"
GAME_GBA = TOP / "tests/carts/lanternfall.gba"
GAME_NES = TOP / "tests/carts/pylon.nes"
ROMS = Path(os.environ.get("CARTWRIGHT_ROMS", Path.home() / ".cache/cartwright/roms"))

# Our own game on every core that plays it, for pytest.mark.parametrize("rom, core", ...).
CONSOLES = [
    pytest.param(GAME_GBA, "mgba", id="gba"),
    pytest.param(GAME_GB, "mgba", id="gb-mgba"),
    pytest.param(GAME_GB, "gambatte", id="gb-gambatte"),
]


def cartwright(*arguments, status=0, timeout=300, **options):
    """Runs the command to its end, and checks its exit status."""
    done = subprocess.run(
        [BIN, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def cartwright_json(*arguments, **options):
    return json.loads(cartwright(*arguments, "--json", **options).stdout)


class Refusal(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.message = error["message"]
        self.data = error["data"]
        self.code = self.data["code"]


class Server:
    """`cartwright serve` on stdio. Commands are methods: server.press(buttons=["a"])."""

    def __init__(self, rom, *arguments, **options):
        command = [BIN, "serve", str(rom), *map(str, arguments)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )

    def send(self, line):
        """Sends raw bytes, and returns the next answer."""
        self.process.stdin.write(line)
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        if not answer:
            raise EOFError(f"the server ended with {self.process.wait()}")
        return json.loads(answer)

    def call(self, method, /, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = self.send(json.dumps(request).encode() + b"\n")
        if "error" in answer:
            raise Refusal(answer["error"])
        return answer["result"]

    def __getattr__(self, method):
        return functools.partial(self.call, method)

    def refusal(self, method, /, **params):
        """The refusal of a call that must be refused, and must change nothing."""
        before = self.call("digest")
        with pytest.raises(Refusal) as caught:
            self.call(method, **params)
        assert self.call("digest") == before
        return caught.value

    def look(self, kind):
        return self.call("observe", kind=kind)["data"]

    def picture(self, **params):
        png = base64.b64decode(self.call("screenshot", **params)["png_base64"])
        return Image.open(io.BytesIO(png))

    def kill(self):
        self.process.kill()
        self.close(status=-9)

    def close(self, status=0):
        if self.process.stdout.closed:
            return
        self.process.communicate(timeout=60)
        assert self.process.returncode == status

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.kill() if failure else self.close()


def _absent(what):
    message = f"{what} is not in {ROMS}"
    if os.environ.get("CARTWRIGHT_REQUIRE_ROMS") == "1":
        pytest.fail(message)
    pytest.skip(message)


@functools.cache
def _roms_by_digest():
    files = (path for path in ROMS.glob("*/*") if path.suffix.lower() in (".gb", ".gbc", ".gba"))
    return {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in files}


def outside_rom(sha256, name):
    """The path of someone else's ROM, found by its digest. Skips the test if it is absent."""
    return _roms_by_digest().get(sha256) or _absent(name)


def outside_file(name):
    """A file of someone else's, by its path among the ROMs. Skips the test if it is absent."""
    return ROMS / name if (ROMS / name).exists() else _absent(name)


def outside_games():
    """Every Game Boy and GBA game that is there, test suites aside."""
    folders = ("games-gb", "libbet", "games-gba", "local")
    files = (path for folder in folders for path in sorted((ROMS / folder).glob("*")))
    return [path for path in files if path.suffix.lower() in (".gb", ".gbc", ".gba")]
