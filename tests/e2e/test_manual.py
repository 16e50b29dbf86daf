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


def test_every_subcommand_has_help_with_an_example():
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", cartwright("--help").stdout, re.M)
    assert {"run", "serve", "profile verify", "checkpoint pin"} <= set(names)
    for name in names:
        text = cartwright(*name.split(), "--help").stdout
        assert "--json" in text and f"cartwright {name}" in text.partition("Example:")[2]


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
