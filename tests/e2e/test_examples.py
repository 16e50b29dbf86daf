"""The examples of the manual and of --help. All must parse, and those that need only our own
cartridges are run, with Lanternfall standing in for the game that they name."""

import functools
import hashlib
import json
import re
import shlex
import shutil
import subprocess

import pytest
from harness import GAME_GB, GAME_GBA, TOP, Server, cartwright
from mcp_pipe import Pipe
from story import to_keyboard, to_loft
from test_manual import PAGES, blocks

pytestmark = pytest.mark.once

LOFT_SCRIPT = """game.advance(120) game.press("start") game.select_menu_entry("NEW GAME")
game.enter_text("Al") game.advance_dialog()
"""


@functools.cache
def helps():
    """Each subcommand's --help, by its name."""
    listing = cartwright("--help").stdout.split("\n\n")[2].splitlines()
    names = [re.fullmatch(r"  (\w+(?: \w+)?) +[A-Z].*\.", line)[1] for line in listing]
    return {name: cartwright(*name.split(), "--help").stdout for name in names}


def commands(text):
    """The words after `cartwright` in each command of the text's code blocks."""
    start = r"^(?: {2,4}|\$ )?(?:\w+=\S+ |echo .* \| |claude .* -- )?(?:build/)?cartwright (.*)"
    found = []
    for line in re.findall(start, text.replace("\\\n", " "), re.M):
        words = shlex.split(line, comments=True)
        ends = [i for i, word in enumerate(words) if word in ("|", "||", "<", ">")]
        found.append(words[: min(ends, default=None)])
    return found


def subcommand(words):
    return words[0] if words[0] in helps() else " ".join(words[:2])


def check_parses(words):
    name = subcommand(words)
    text = helps()[name]
    takes_value = {
        option: bool(value) for option, value in re.findall(r"^  (--\S+)( \S)?", text, re.M)
    }
    rest, count = iter(words[len(name.split()) :]), 0
    for word in rest:
        if word == "--":
            break
        if not word.startswith("--"):
            count += 1
        elif takes_value[word]:
            next(rest)
    usage = re.match(rf"Usage: cartwright {name} (.*?)\[OPTION", text)[1]
    count += "--connect" in words  # which stands for the ROM
    assert any(
        len(re.sub(r"\[.*\]", "", form).split()) <= count
        and (count <= len(form.split()) or "..." in form)
        for form in usage.split(" | ")
    ), words


def test_every_subcommands_help_has_an_example_that_parses():
    assert {"run", "serve", "profile verify", "checkpoint pin"} <= set(helps())
    for name, text in helps().items():
        examples = commands(text.partition("Example:")[2])
        assert "--json" in text and name in map(subcommand, examples)
        for words in examples:
            check_parses(words)


def test_every_command_in_the_manual_parses():
    found = [words for page in PAGES for words in commands(page.read_text())]
    assert len(found) > 30
    for words in found:
        check_parses(words)


# ---- Pages whose commands are run, in their order ----


def record_marathon(folder, store):
    with Server(GAME_GBA, "--store", store, "--run", "marathon") as game:
        for _ in range(200):
            game.advance(frames=1)


def record_attempt(folder, store):
    agent = folder / "scripts/play/libbet.lua"
    agent.parent.mkdir(parents=True)
    agent.write_text(
        LOFT_SCRIPT
        + """game.walk_to(3, 3, "home") game.talk_to({ x = 2, y = 3 }) game.advance_dialog()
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


@pytest.mark.parametrize(
    "page, prepare, leaves",
    [
        ("runs", record_marathon, "game.sav marathon.mp4"),
        ("traces", record_marathon, "gambatte.jsonl theme.wav"),
        ("contracts", record_attempt, "goal.json claim.cwrun"),
        ("screen-profiles", save_frames, "game/box.png game/font.json"),
        ("movies", None, "round.bk2"),
        ("mcp", None, "store"),
    ],
)
def test_a_pages_commands_run(page, prepare, leaves, tmp_path, store):
    shutil.copy(GAME_GB, tmp_path / "game.gb")
    shutil.copy(GAME_GBA, tmp_path / "game.gba")
    (tmp_path / "tests").symlink_to(TOP / "tests")
    if prepare:
        prepare(tmp_path, store)
    for words in commands((TOP / f"docs/{page}.md").read_text()):
        where = ["--store", store] if "  --store " in helps()[subcommand(words)] else []
        differs = words[0] == "diff"  # the cores do not boot alike
        cartwright(*words, *where, status=int(differs), cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert [name for name in leaves.split() if not (tmp_path / name).exists()] == []


# ---- Examples in other languages ----


def test_the_readmes_script_prints_what_its_comments_say(tmp_path):
    (source,) = blocks("README.md", "lua")
    (tmp_path / "agent.lua").write_text(source)
    printed = cartwright("run", tmp_path / "agent.lua", GAME_GBA, "--no-run").stdout
    assert printed.split() == " ".join(re.findall(r"--> (.*)", source)).split()


def test_the_profile_its_action_and_its_proof_verify(tmp_path, serve):
    profile, actions, proof = blocks("docs/profiles.md", "lua")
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


def test_the_mcp_result_has_the_shape_shown(store):
    (shown,) = map(json.loads, blocks("docs/mcp.md", "json"))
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
