"""The examples of the manual, as they are written, with an installed command in an empty folder.
Our own cartridges stand in for the games that they name, where that is possible."""

import hashlib
import importlib
import importlib.util
import json
import re
import shlex
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPSConnection
from pathlib import Path

import pytest
import tiny_roms as tiny
from harness import (
    GAME_GB,
    GAME_GBA,
    TOP,
    Server,
    cartwright,
    cartwright_json,
    outside_file,
    outside_rom,
)
from hosting import Guest
from manual import EXAMPLES, take, taken
from mcp_pipe import Pipe
from PIL import Image
from story import to_keyboard, to_loft, to_shop
from test_libbet import LIBBET

pytestmark = pytest.mark.once

NOT_RUN = {
    "scripts/demo ": "These set up the machine, and run the tests.",
    "scripts/bench": "Benchmarks are not tests.",
    "xargs sudo apt-get": "test_python_packaging.py installs with pip on a machine that is set up.",
    "PLAYPROOF_RETROARCH_CORE=": "It is Playproof's own test, in its checkout.",
}


def test_no_example_is_left_out():
    for module in "test_install", "test_tutorial":
        importlib.import_module(module)
    left = [each for each in EXAMPLES if each not in taken]
    assert [each for each in left if not each[2].startswith(tuple(NOT_RUN))] == []


@pytest.fixture
def store(tmp_path):
    """The installed command's own."""
    return tmp_path / "data/cartwright/savestates"


@pytest.fixture
def shell(prefix, tmp_path, monkeypatch):
    """Runs shell text beside game.gb and game.gba. Returns what it printed."""
    shutil.copy(GAME_GB, tmp_path / "game.gb")
    shutil.copy(GAME_GBA, tmp_path / "game.gba")
    shutil.copytree(TOP / "scripts", tmp_path / "scripts")
    for name in "tests", "profiles":
        (tmp_path / name).symlink_to(TOP / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}:{Path(sys.executable).parent}", prepend=":")
    monkeypatch.setenv("no_proxy", "*")

    def run(text, status=0, input=""):
        done = subprocess.run(
            ["sh", "-ec", text], input=input, capture_output=True, text=True, timeout=1200
        )
        assert done.returncode == status, f"{text}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


def session(text):
    """Each command of a `console` example, with what it is shown to print."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n)*)", text, re.M)


# ---- Pages whose commands are all run, in their order ----


def record_marathon(folder, store):
    with Server(GAME_GBA, "--store", store, "--run", "marathon") as game:
        for _ in range(200):
            game.advance(frames=1)


def record_attempt(folder, store):
    agent = folder / "scripts/play/libbet.lua"
    agent.write_text(
        """game.advance(120) game.press("start") game.select_menu_entry("NEW GAME")
        game.enter_text("Al") game.advance_dialog()
        game.walk_to(3, 3, "home") game.talk_to({ x = 2, y = 3 }) game.advance_dialog()
        game.select_menu_entry("YES") game.advance_dialog()"""
    )
    shutil.copy(GAME_GB, folder / "libbet.gb")
    cartwright("run", agent, GAME_GB, "--store", store, "--run", "attempt")


def save_frames(folder, store):
    with Server(GAME_GB, "--no-run") as game:
        to_keyboard(game).enter_text(text="Ann")
        game.picture().save(folder / "frame-1.png")
        game.press(buttons=["a"])
        game.picture().save(folder / "frame-2.png")
    cartwright("profile", "new", GAME_GB, folder / "game", "--screen")


def make_test_roms(folder, store):
    (folder / "instr_timing.gb").write_bytes(tiny.game_boy(tiny.send(b"Passed")))
    (folder / "dmg-acid2.gb").write_bytes(tiny.game_boy(tiny.fill_screen(3)))
    Image.new("RGB", (160, 144), "black").save(folder / "dmg-acid2.png")
    (suite := folder / "mooneye/acceptance").mkdir(parents=True)
    (suite / "test.gb").write_bytes(tiny.game_boy(tiny.FIBONACCI, tiny.BREAKPOINT))


def bring_firered(folder, store):
    for name in "firered.gba", "hack.gba", "hack.elf":
        (folder / name).symlink_to(outside_file(f"local/firered{Path(name).suffix}"))


def page(name, prepare, leaves, containing="", **marks):
    return pytest.param(take(name, "sh", containing), prepare, leaves, id=name, **marks)


@pytest.mark.parametrize(
    "examples, prepare, leaves",
    [
        page("runs", record_marathon, "game.sav marathon.mp4"),
        page("contracts", record_attempt, "goal.json claim.cwrun"),
        page("screen-profiles", save_frames, "game/box.png game/font.json"),
        page("movies", None, "round.bk2"),
        page("mcp", None, "data/cartwright/savestates"),
        page("test-roms", make_test_roms, "serial.txt"),
        page("traces", record_marathon, "theme.wav", "--wav"),
        page("pokemon", bring_firered, "data/cartwright/savestates", marks=pytest.mark.heavy),
        page("authoring", bring_firered, "hack/verified.json", "--from", marks=pytest.mark.heavy),
    ],
)
def test_a_pages_commands(examples, prepare, leaves, shell, tmp_path, store):
    if prepare:
        prepare(tmp_path, store)
    shell("".join(examples))
    assert [name for name in leaves.split() if not (tmp_path / name).exists()] == []


# ---- Playing ----

(AGENT,), (RUN_AGENT,) = take("README", "lua"), take("README", "sh", "agent.lua")
(SCRIPT,), (REQUEST,) = take("playing", "lua"), take("playing", "console")


def test_the_readmes_script_prints_what_its_comments_say(shell, prefix):
    Path("agent.lua").write_text(AGENT)
    Path("build").symlink_to(prefix / "bin")
    assert shell(RUN_AGENT).split() == " ".join(re.findall(r"--> (.*)", AGENT)).split()


def test_a_script_and_a_request(shell):
    Path("example.lua").write_text(SCRIPT)
    assert "walk_to" in shell("cartwright run example.lua game.gb")
    ((command, shown),) = session(REQUEST)
    assert shell(command) == shown


def test_each_mcp_clients_line_holds_the_same_command():
    lines = re.findall(r"^\| .*`(.*/path/to/.*)` \|$", (TOP / "docs/mcp.md").read_text(), re.M)
    assert len(lines) == 5
    for line in lines:
        if "{" in line:
            entry = json.loads(line[line.index("{") : line.rindex("}") + 1])
            entry = entry.get("mcpServers", {"cartwright": entry})["cartwright"]
            words = [entry["command"], *entry["args"]]
        else:
            words = shlex.split(line[line.index("/path") :])
        assert words == ["/path/to/cartwright", "mcp", "/path/to/game.gba"]


(AS_PYTHON,) = take("playproof", "sh", "export ")


def test_playproof_finds_its_worker(shell):
    client = """"$PLAYPROOF_PYTHON" playproof/retroarch/worker.py in out &
        until [ -e ready ]; do kill -0 $!; sleep 0.01; done
        exec 3>in; echo '{"id": 1, "method": "shutdown"}' >&3; cat out; wait $!"""
    assert json.loads(shell(AS_PYTHON + client))["result"] == {"bye": True}


# ---- Hosting: on loopback and a free port, whatever the page names ----

(FIRST_STEPS,), (WITH_TLS, CLIENTS) = take("hosting", "console"), take("hosting", "sh")


def on_loopback(*texts):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = r"0\.0\.0\.0(?=:)|(?<=//)games\.example\.org"
    return port, *(re.sub(places, "127.0.0.1", text).replace("8765", str(port)) for text in texts)


@contextmanager
def serving(command):
    """Gives the lines that it prints first, and each role's token."""
    with subprocess.Popen(["sh", "-c", "exec " + command], stdout=subprocess.PIPE, text=True) as it:
        try:
            printed = "".join(it.stdout.readline() for _ in range(3))
            yield printed, dict(re.findall(r"^(\w+) .*#token=(\w+)", printed, re.M))
        finally:
            it.send_signal(signal.SIGTERM)


def test_hosting_and_playing_there(shell):
    _, steps, clients = on_loopback(FIRST_STEPS, CLIENTS)
    (serve, shown), (curl, _) = session(steps)
    with serving(serve) as (printed, tokens):
        assert re.sub("=.*", "", printed) == re.sub("=.*", "", shown)
        script = re.sub(r"\w+…", tokens["agent"], clients.splitlines()[0])
        assert "Won in" in shell(script)
        assert json.loads(shell(f"AGENT_TOKEN={tokens['agent']}; {curl}"))["result"]["frames_used"]


def test_hosting_with_tls(shell):
    shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -out fullchain.pem -keyout privkey.pem"
    )
    port, serve, clients = on_loopback(WITH_TLS, CLIENTS)
    _, client = clients.splitlines()
    with serving(serve) as (_, tokens):
        trust = ssl.create_default_context(cafile="fullchain.pem")
        operator = Guest(HTTPSConnection("127.0.0.1", port, context=trust), tokens["operator"])
        operator.headers["Host"] = "games.example.org"
        operator.start(console="two")
        call = {"name": "advance", "arguments": {"frames": 7}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        command = re.sub(r"\w+…", tokens["agent"], client) + " --tls-ca fullchain.pem"
        shell(command, input=json.dumps(request) + "\n")
        assert operator.status(console="two")["frame"] == 7
        operator.close()


# ---- Tools ----

(COMPARE,), (ON_PYBOY,) = take("traces", "sh", "cartwright diff"), take("traces", "sh", "pyboy_")
(CONTRACT,), (FUZZ,) = take("contracts", "json"), take("fuzzing", "console")


def test_comparing_two_cores(shell):
    shell(COMPARE, status=1)  # they do not boot alike
    assert Image.open("difference.png").width > 2 * 160


@pytest.mark.heavy
@pytest.mark.skipif(not importlib.util.find_spec("pyboy"), reason="PyBoy is not installed")
def test_tracing_on_pyboy(shell):
    shell(COMPARE.splitlines()[0] + "\n" + ON_PYBOY)
    assert cartwright_json("diff", "mgba.jsonl", "pyboy.jsonl", status=1)["frames"] == 224


def test_the_contract_is_read(shell, store):
    """Lanternfall's fields stand in for Libbet's."""
    record_attempt(Path(), store)
    text = CONTRACT.replace(LIBBET, hashlib.sha256(GAME_GB.read_bytes()).hexdigest())
    for theirs, ours in ("libbet", "lanternfall"), ("score", "money"), ('"floor"', '"player.x"'):
        text = text.replace(theirs, ours)
    Path("goal.json").write_text(text)
    verify = "cartwright contract verify goal.json attempt game.gb --json"
    assert json.loads(shell(verify))["earned"] == 2


def test_the_contract_is_earned_on_libbet(shell):
    Path("libbet.gb").symlink_to(outside_rom(LIBBET, "libbet.gb"))
    Path("goal.json").write_text(CONTRACT)
    shell("cartwright run scripts/play/libbet.lua libbet.gb --run attempt")
    verify = "cartwright contract verify goal.json attempt libbet.gb --json"
    assert json.loads(shell(verify))["earned"] == 2


@pytest.mark.heavy
def test_fuzzing(shell):
    ((command, _),) = session(FUZZ)
    shell(command)
    assert Path("glitch/goal-1.fm2").exists() and Path("glitch/goal-1.png").exists()


# ---- Profiles ----

(SEARCH,), (MISTAKE,) = take("authoring", "sh", "profile search"), take("authoring", "text")
(SCENES,) = take("screen-profiles", "lua")
PROFILE, ACTIONS, PROOF = take("profiles", "lua")


def test_searching_between_checkpoints(shell, serve):
    with serve(GAME_GB, "--run", "play") as game:
        to_shop(game).checkpoint(label="before shop")
        for entry in "LAMP OIL", "YES":
            game.select_menu_entry(entry=entry)
            game.advance_dialog()
        game.checkpoint(label="after shop")
    assert "180" in shell(SEARCH)


def test_a_mistake_is_reported_as_shown(shell):
    Path("game").mkdir()
    lines = [""] * 41
    lines[11] = "local function byte(at) return { type = 'u8', address = at, source = 'x' } end"
    lines[40] = PROFILE.replace("\n", " ").replace("fields = {", "fields = { hp = byte(0xFEB0),")
    Path("game/profile.lua").write_text("\n".join(lines).replace("...", "0" * 64))
    status = cartwright_json("info", GAME_GB, "--profile", "game", "--draft")
    assert MISTAKE.removesuffix("...\n") in status["mode_reason"].replace(f"{Path.cwd()}/", "")


def test_the_scenes_of_a_screen_profile(serve, tmp_path, store):
    folder = shutil.copytree(TOP / "profiles/lanternfall-screen", tmp_path / "screen")
    shipped = (folder / "profile.lua").read_text()
    (folder / "profile.lua").write_text(
        f"local profile = (function()\n{shipped}\nend)()\nprofile.{SCENES}return profile"
    )
    with serve(GAME_GB, "--run", "r") as game:
        to_keyboard(game).enter_text(text="Ann")
        game.checkpoint(label="named")
        from_ram = game.advance_dialog()["transcript"]
    cartwright("checkpoint", "export", "r", "named", folder / "named", "--store", store)
    game = serve(GAME_GB, "--profile", folder, "--draft", "--start", folder / "named")
    result = game.advance_dialog()
    assert (result["outcome"], result["transcript"]) == ("closed", from_ram)


def test_the_profile_its_action_and_its_proof_verify(tmp_path, serve):
    profile, actions, proof = PROFILE, ACTIONS, PROOF
    digest = hashlib.sha256(GAME_GB.read_bytes()).hexdigest()
    profile = profile.replace("...", digest).replace("0xC0A0", "0xC11E")
    (tmp_path / "profile.lua").write_text(profile.removesuffix("}\n") + actions + "}\n")
    opening = """game.advance(120) game.press("start", 8, 16) game.press("a", 8, 90)
      game.press("a", 8, 16) game.press("start", 8, 16) game.press("a", 8, 200)
      game.press("a", 8, 90) game.press("a", 8, 90)
    """
    (tmp_path / "proof.lua").write_text(proof.replace("\n", "\n" + opening, 1))
    cartwright("profile", "verify", tmp_path, GAME_GB)
    assert serve(GAME_GB, "--profile", tmp_path).refusal("use_move", move="A").code == "wrong_scene"


(MCP_RESULT,) = take("mcp", "json")


def test_the_mcp_result_has_the_shape_shown(store):
    shown = json.loads(MCP_RESULT)
    with Server(GAME_GBA, "--store", store, "--run", "r") as game:
        to_loft(game).walk_to(map="home", x=3, y=4)
    with Pipe(GAME_GBA, "--store", store, "--run", "r") as game:
        game.use("status")
        result = game.call("tools/call", name="walk_to", arguments={"x": 3, "y": 3})
    given = json.loads(result["content"][0]["text"])
    assert list(given) == list(shown)
    assert list(given["game_content"]) == list(shown["game_content"])
    for key in ("scene", "position"):
        assert given["game_content"][key] == shown["game_content"][key]
