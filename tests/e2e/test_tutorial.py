"""The tutorial's steps, as they are written, and the profiles that were made by them."""

import contextlib
import hashlib
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIN, GAME_GB, TOP, cartwright, cartwright_json, outside_rom
from manual import EXAMPLES, take

TAKEN = [
    text for language in ("sh", "console", "text", "lua") for text in take("tutorial", language)
]
STEPS = [(language, text) for page, language, text in EXAMPLES if text in TAKEN]


def quit_from_a_terminal(script, **options):
    keyboard, terminal = pty.openpty()
    ends = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(["sh", "-ec", script], **ends, **options) as process:
        os.close(terminal)
        with open(keyboard, "r+b", buffering=0) as user, contextlib.suppress(OSError):
            user.read(1)
            user.write(b"q")
            user.read()  # until the terminal is closed
    assert process.returncode == 0


@pytest.mark.once
def test_the_steps_give_what_the_tutorial_shows(tmp_path):
    shutil.copy(GAME_GB, tmp_path / "game.gb")
    environment = {**os.environ, "PATH": f"{Path(BIN).parent}:{os.environ['PATH']}"}
    profile, proof = tmp_path / "mine/profile.lua", tmp_path / "mine/proof.lua"
    variables = printed = ""
    shown = 0
    for language, text in STEPS:
        if language == "sh" and re.match(r"\w+=", text):
            variables += text
        elif language == "sh":
            command = ["sh", "-ec", variables + text]
            printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        elif language == "console":
            quit_from_a_terminal(variables + text, cwd=tmp_path, env=environment)
        elif language == "text":
            assert [line for line in text.splitlines() if line not in printed] == [], printed
            shown += 1
        elif language == "lua" and "DIGEST" in text:
            for address in re.findall(r'(0x\w+)[^\n]*"profile discover"', text):
                assert address in profile.read_text()
            profile.write_text(
                text.replace("DIGEST", hashlib.sha256(GAME_GB.read_bytes()).hexdigest())
            )
        elif language == "lua":
            proof.write_text(proof.read_text().removesuffix("end\n") + text + "end\n")
    assert shown == 5


@pytest.mark.parametrize("name", ["gbhack", "minicraft"])
def test_the_proofs_give_the_shipped_receipts(name, tmp_path):
    copy = shutil.copytree(TOP / "profiles" / name, tmp_path / name)
    rom = outside_rom(re.search(r'sha256 = "(\w+)"', (copy / "profile.lua").read_text())[1], name)
    receipt = (copy / "verified.json").read_text()
    (copy / "verified.json").unlink()
    assert cartwright_json("profile", "verify", copy, rom)["verified"]
    assert (copy / "verified.json").read_text() == receipt


def test_the_editor_definitions_know_every_command_and_type():
    types = "".join(path.read_text() for path in (TOP / "profiles/types").glob("*.lua"))
    commands = re.findall(r"^## (\w+)$", cartwright("commands").stdout, re.M)
    assert len(commands) > 20
    assert [name for name in commands if f"@field {name} fun" not in types] == []
    lua = "".join(path.read_text() for path in (TOP / "profiles").rglob("*.lua"))
    defined = set(re.findall(r"@(?:class|alias) (cartwright\.\w+)", lua))
    assert set(re.findall(r"cartwright\.[A-Z]\w+", lua)) - defined == set()
