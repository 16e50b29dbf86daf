"""The manual says what the product does, and the tree is laid out as it says."""

import re
import subprocess

import pytest
from harness import BIN, GAME_GB, TOP, cartwright

PAGES = [TOP / "README.md", *sorted((TOP / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (TOP / page).read_text(), re.S)


def test_the_reference_is_current():
    assert (TOP / "docs/commands.md").read_text() == cartwright("commands").stdout


def test_help_is_found_as_people_ask_for_it():
    assert cartwright("help", "runs", "fork").stdout == cartwright("runs", "fork", "-h").stdout
    assert cartwright("help", "runs").stdout.endswith("cartwright runs list\n")
    (refusal,) = cartwright("runs", "lst", status=2).stderr.splitlines()
    assert "`cartwright runs --help`" in refusal
    (run,) = re.findall(r"  --run .*", cartwright("profile", "search", "--help").stdout)
    assert "only read" in run


@pytest.mark.parametrize(
    "command, option, cause",
    [
        ("info ROM", "--run r", "unknown option"),
        ("commands ROM", "--save s", "unknown option"),
        ("profile search ROM", "--draft", "unknown option"),
        ("profile discover ROM", "--profile p", "unknown option"),
        ("profile watch DIR ROM", "--profile p", "unknown option"),
        ("replay RUN", "--to 3", "needs --video or --wav"),
        ("replay RUN --wav w --from 4", "--to 3", "from 4 to"),
        ("movie play MOVIE ROM", "--scale 2", "needs --screenshot or --video"),
        ("testrom ROM", "--tolerance 2", "needs --reference"),
    ],
)
def test_an_option_without_an_effect_is_refused(command, option, cause):
    said = cartwright(*command.split(), *option.split(), status=2).stderr
    assert option.split()[0] in said and cause in said


@pytest.mark.parametrize("page", ["README.md", "docs/playing.md"])
def test_the_lua_examples_run(page, tmp_path):
    (source,) = blocks(page, "lua")
    (tmp_path / "example.lua").write_text(source)
    assert cartwright("run", "example.lua", GAME_GB, "--no-run", cwd=tmp_path).stdout


def test_the_shell_example_prints_what_it_shows():
    command, shown = blocks("docs/playing.md", "console")[0].removeprefix("$ ").split("\n", 1)
    script = command.replace("cartwright", '"$0"')
    assert subprocess.check_output(["sh", "-c", script, BIN], cwd=TOP, text=True) == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_includes_point_one_way():
    layers = [
        "drivers",
        "console",
        "profile",
        "actions store",
        "play",
        "commands",
        "tools",
        "front",
    ]
    level = {name: i for i, names in enumerate(layers) for name in names.split()}
    wrong = []
    for name in level:
        folder = TOP / name if name == "drivers" else TOP / "runtime" / name
        for source in folder.rglob("*.[ch]"):
            text = source.read_text()
            for used in re.findall(r'#include "(?:runtime/)?(\w+)/', text):
                if used != name and level.get(used, -1) >= level[name]:
                    wrong.append((source.name, used))
            if name != "drivers" and re.search(r'#include ["<](mgba|libretro|drivers/\w+/)', text):
                wrong.append((source.name, "a core"))
    assert wrong == []
