"""The manual says what the product does, and the tree is laid out as it says."""

import functools
import re
import shlex

import pytest
from harness import TOP, cartwright
from manual import PAGES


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


@pytest.mark.once
def test_every_subcommands_help_has_an_example_that_parses():
    assert {"run", "serve", "profile verify", "checkpoint pin"} <= set(helps())
    for name, text in helps().items():
        examples = commands(text.partition("Example:")[2])
        assert "--json" in text and name in map(subcommand, examples)
        for words in examples:
            check_parses(words)


@pytest.mark.once
def test_every_command_in_the_manual_parses():
    found = [words for page in PAGES for words in commands(page.read_text())]
    assert len(found) > 30
    for words in found:
        check_parses(words)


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
