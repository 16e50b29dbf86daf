"""The tools that take an author from a ROM to a verified RAM profile."""

import fcntl
import hashlib
import json
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import termios

import pytest
import tiny_roms
from harness import BIN, GAME_GB, GAME_GBA, TOP, cartwright, cartwright_json, outside_rom
from story import to_loft

X, Y, FACING, FRAMES = 0xC11E, 0xC11F, 0xC120, 0xC109  # tests/carts/lanternfall/ram.h
OPENING = "wait 120; press start; press a 8 90; press a; press start; press a 8 200" + (
    "; press a 8 90" * 2
)
PROOF = """return function(game, proof)
  game.advance(120) game.press("start", 8, 16) game.press("a", 8, 90) game.press("a", 8, 16)
  game.press("start", 8, 16) game.press("a", 8, 200) game.press("a", 8, 90) game.press("a", 8, 90)
  local moves = require("lib.trial")(game, proof)
  %s
end"""
STEP = 'moves("right", 16, 32, { x = 1 })'


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_profile(folder, field=f"address = {X}", entry="", checks=STEP, rom=GAME_GB):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "profile.lua").write_text(
        'return {\n  id = "mine", version = 1,\n'
        f'  roms = {{ {{ sha256 = "{sha256(rom)}", title = "LANTERNFALL", {entry} }} }},\n'
        f'  fields = {{\n    x = {{ type = "u8", source = "ram.h",\n      {field} }},\n  }},\n}}\n'
    )
    (folder / "proof.lua").write_text(PROOF % checks)
    return folder


def verify(folder, *options, rom=GAME_GB, status=0):
    return cartwright_json("profile", "verify", folder, rom, *options, status=status)


def revision(path, mark=1):
    """Our game with one unused byte changed."""
    path.write_bytes(GAME_GB.read_bytes()[:-1] + bytes([mark]))
    return path


@pytest.fixture
def mine(tmp_path):
    return tmp_path / "profiles/mine"


# ---- The gate ----


def test_a_wrong_address_is_caught(mine, serve):
    report = verify(write_profile(mine, f"address = {Y}"), status=1)
    assert [failure["check"] for failure in report["failures"]] == ["right changes x by +1"]
    assert re.search(r"It read x = (\d+), x = \1\.$", report["failures"][0]["reason"])
    assert "no field is judged" in cartwright("profile", "verify", mine, GAME_GB, status=1).stdout
    assert serve(GAME_GB, "--profile", mine).status()["mode"] == "visual"


@pytest.mark.parametrize(
    "checks, said",
    [
        ("", "It checks nothing"),
        ('proof.check("", function() return true end)', "No check reads it"),
        (
            'local a = proof.mark() game.press("right", 16, 32) local b = proof.mark()\n'
            'proof.check("", function() return a.fields.x + b.fields.x >= 0 end)',
            "still pass when its address is moved",
        ),
        (
            'local a = proof.mark() proof.check("", function() return a.fields.x == 2 end)',
            "one value",
        ),
    ],
    ids=["no check", "reads nothing", "always true", "one value"],
)
def test_a_proof_that_checks_nothing_is_caught(mine, serve, checks, said):
    report = verify(write_profile(mine, checks=checks), status=1)
    assert said in json.dumps(report) and not report["receipt"]
    assert serve(GAME_GB, "--profile", mine).status()["mode"] == "visual"


@pytest.mark.parametrize("name", ["profile.lua", "proof.lua", "game.sym"])
def test_an_edit_voids_the_receipt_and_line_ends_do_not(mine, serve, name):
    write_profile(mine, 'address = "hero_x"', 'symbols = "game.sym"')
    (mine / "game.sym").write_text(f"; made by a linker\n00:{X:04x} hero_x\n")
    assert verify(mine)["verified"]
    text = (mine / name).read_text()
    (mine / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert serve(GAME_GB, "--profile", mine).status()["mode"] == "ram"
    (mine / name).write_text(text + "\n")
    status = serve(GAME_GB, "--profile", mine).status()
    assert status["mode"] == "visual" and "edited" in status["mode_reason"]


def test_another_revision_is_caught(tmp_path, serve):
    other = revision(tmp_path / "other.gb")
    status = serve(other).status()
    assert status["mode"] == "visual"
    assert sha256(other) in status["mode_reason"] and sha256(GAME_GB) in status["mode_reason"]


def test_the_users_profile_overrides_and_two_of_them_are_an_error(tmp_path, serve):
    folder = tmp_path / "data/cartwright/profiles"
    verify(write_profile(folder / "one"))
    status = serve(GAME_GB).status()
    assert status["profile"]["id"] == "mine" and status["profile"]["from_user_folder"]
    assert "overrides" in status["mode_reason"]
    write_profile(folder / "two")
    said = cartwright("serve", GAME_GB, "--no-run", status=2, input="").stderr
    assert str(folder / "one") in said and str(folder / "two") in said


def test_a_second_core_must_pass_too_and_differences_are_named(mine):
    assert verify(write_profile(mine), "--second-core", "gambatte")["second_core"] == {
        "name": "gambatte",
        "disagreements": [],
    }
    apart = 'if game.status().core.name == "gambatte" then game.press("left", 16, 32) end '
    report = verify(write_profile(mine, checks=apart + STEP), "--second-core", "gambatte")
    assert report["second_core"]["disagreements"] == ["x"]
    failing = 'proof.check("core", function() return core == "mgba" end)'
    checks = f"local core = game.status().core.name {STEP} {failing}"
    report = verify(write_profile(mine, checks=checks), "--second-core", "gambatte", status=1)
    assert report["failures"][0]["check"] == "core, on gambatte" and not report["receipt"]


# ---- Mistakes ----


@pytest.mark.parametrize(
    "field, entry, line, remedy",
    [
        ("address = 0xFEB0", "", 5, "outside memory; this core shows: wram"),
        ("adress = 0xC000", "", 6, "unknown key `adress`; the keys here are"),
        ('address = "hero"', "", 5, 'unknown symbol "hero"; spell it as'),
        ('address = "twice"', 'symbols = "game.sym"', 5, "names several addresses; put"),
        ("address = 0x4000", "", 5, "give its `bank`"),
        ("address = 0xC000", 'symbols = "gone.sym"', 3, "no file gone.sym"),
        ("address = 0xC000", 'symbols = "proof.lua"', 3, "proof.lua:1 is no symbol. Write"),
        ("address = 0xC000", 'symbols = "cut.elf"', 3, "holds no symbols"),
    ],
)
def test_a_mistake_is_reported_with_file_line_and_remedy(mine, field, entry, line, remedy):
    write_profile(mine, field, entry)
    (mine / "game.sym").write_text("00:c000 twice\n00:c001 twice\n")
    (mine / "cut.elf").write_bytes(b"\x7fELF\1\1\1" + bytes(range(90)))
    message = verify(mine, status=1)["error"]["message"]
    assert message.startswith(f"{mine}/profile.lua:{line}: ") and remedy in message


def test_a_mistake_made_through_a_helper_names_both_lines(mine):
    write_profile(mine)
    (mine / "help.lua").write_text(
        'return function(at)\n  return { type = "u8", address = at, source = "" }\nend'
    )
    text = (mine / "profile.lua").read_text()
    (mine / "profile.lua").write_text(text.replace("  },\n}", 'y = require("help")(0xFEB0) } }'))
    message = verify(mine, status=1)["error"]["message"]
    assert message.startswith(f"{mine}/profile.lua:7, through {mine}/help.lua:2: y: ")


# ---- Symbols ----


def elf_with(name, value):
    """A 32-bit ELF file with one absolute symbol."""
    names = b"\0" + name + b"\0"
    symbols = bytes(16) + struct.pack("<IIIBBH", 1, value, 1, 0x11, 0, 0xFFF1)
    header = struct.pack(
        "<16sHHIIIIIHHHHHH", b"\x7fELF\1\1\1", 2, 40, 1, 0, 0, 52, 0, 52, 0, 0, 40, 3, 0
    )
    sections = bytes(40) + struct.pack("<10I", 0, 2, 0, 0, 172, 32, 2, 1, 4, 16)
    sections += struct.pack("<10I", 0, 3, 0, 0, 204, len(names), 0, 0, 1, 0)
    return header + sections + symbols + names


@pytest.mark.parametrize(
    "contents",
    [b"0200001e g 00000001 hero_x\n", b"0200001E\thero_x", elf_with(b"hero_x", 0x0200001E)],
    ids=["pret", "no$gba", "elf"],
)
def test_symbols_name_addresses_and_override_the_listed_ones(mine, contents):
    entry = 'symbols = "game", addresses = { hero_x = 0x02000100 }'
    write_profile(mine, 'address = "hero_x"', entry, rom=GAME_GBA)
    (mine / "game").write_bytes(contents)
    assert verify(mine, rom=GAME_GBA)["verified"]


def test_a_symbol_brings_its_bank(mine, serve):
    write_profile(mine, 'address = "far"', 'symbols = "game.sym"')
    (mine / "game.sym").write_text("01:4001 far\n")
    game = serve(GAME_GB, "--profile", mine, "--draft")
    assert game.observe(kind="fields", names=["x"])["data"]["x"] == GAME_GB.read_bytes()[0x4001]


# ---- profile new ----


@pytest.mark.parametrize("options", [[], ["--screen"]])
def test_a_new_profile_runs_and_is_never_overwritten(tmp_path, serve, options):
    assert cartwright_json("profile", "new", GAME_GB, *options, cwd=tmp_path) == {
        "dir": "lanternfall"
    }
    folder = tmp_path / "lanternfall"
    report = verify(folder, status=1)
    assert (report["checks"], report["failures"], report["receipt"]) == (1, [], False)
    assert serve(GAME_GB, "--profile", folder, "--draft").look("scene")["mode"] == "unknown"
    assert "exists" in cartwright("profile", "new", GAME_GB, folder, status=2).stderr


def test_a_hack_inherits_declarations_and_proves_them_after_each_build(tmp_path, mine, serve):
    verify(write_profile(mine, 'address = "x"', f"addresses = {{ x = {X} }}"))
    hack, rom = mine.parent / "hack", revision(tmp_path / "hack.gb")
    cartwright("profile", "new", rom, hack, "--from", "mine")
    assert serve(rom, "--profile", hack).status()["mode"] == "visual"
    assert verify(hack, rom=rom)["verified"]
    revision(rom, 2)
    assert serve(rom, "--profile", hack).status()["mode"] == "visual"
    assert verify(hack, "--rebuilt", rom=rom)["verified"]
    assert serve(rom, "--profile", hack).status()["profile"]["id"] == "hack"
    write_profile(mine, f"address = {Y}")
    assert "edited" in serve(rom, "--profile", hack).status()["mode_reason"]


@pytest.mark.once
def test_a_shipped_profile_can_be_inherited_with_its_modules(tmp_path):
    rom = revision(tmp_path / "hack.gb")
    cartwright("profile", "new", rom, tmp_path / "hack", "--from", "lanternfall")
    assert verify(tmp_path / "hack", rom=rom)["verified"]


# ---- profile search ----


def search(*arguments, **options):
    found = cartwright_json("profile", "search", GAME_GB, *arguments, **options)["candidates"]
    return {entry["address"]: entry["values"] for entry in found}


def test_search_narrows_by_actions():
    script = (
        f"{OPENING}\r\nmark # from here\r\npress right 16 32; up; wait 30; unchanged\r\n"
        "press down 16 32; unchanged; press left 16 32; by -1; equals 99; undo\r\n"
        "press left 16 32; down; press right 16 32; changed; equals 2"
    )
    assert search("--types", "u8", input=script) == {X: {"u8": 2}}


def test_search_reads_every_type():
    values = search("wait 420", "--types", "all", "--limit", 1000)[FRAMES]
    low, high = values["u16"] & 255, values["u16"] >> 8
    assert high == 1 and low >= 128
    assert (values["u8"], values["s8"]) == (low, low - 256)
    assert (values["u16be"], values["s16be"]) == (low * 256 + 1, low * 256 + 1 - 65536)
    later = search(f"wait {420 + 0x234 - values['u16']}", "--types", "all", "--limit", 1000)[FRAMES]
    assert (later["bcd1"], later["bcd2"], later["bcd2be"]) == (34, 234, 3402)


def test_search_finds_values_in_labelled_checkpoints_and_leaves_the_run(serve, store):
    game = to_loft(serve(GAME_GB, "--run", "walk"))
    for x in (5, 3, 4):
        game.walk_to(x=x, y=4)
        game.checkpoint(label=f"at {x}")
    history = game.history()
    found = search("--store", store, "--run", "walk", "at 5=5", "at 3=3", "at 4 = 4")
    assert found[X] == {"u8": 4} and len(found) < 4
    assert game.history() == history


@pytest.mark.parametrize(
    "step, said",
    [("jump", "is no step"), ("press q", "q"), ("by x", "no number"), ("a=1", "--run")],
)
def test_search_names_a_bad_step(step, said):
    assert said in cartwright("profile", "search", GAME_GB, step, status=2).stderr


# ---- profile discover ----


def leaders(report):
    return {(found["role"], found["address"]) for found in report["candidates"][:5]}


def test_discovery_finds_the_player_blind_and_writes_a_draft_that_verifies(tmp_path, mine, serve):
    path = tmp_path / "discovery.json"
    report = cartwright_json("profile", "discover", GAME_GB, mine, "--write-playproof", path)
    assert {("x", X), ("y", Y)} <= leaders(report)
    found = {(each["role"], each["address"]) for each in report["candidates"]}
    assert {("facing", FACING), ("timer", FRAMES)} <= found
    assert verify(mine)["verified"]

    document = json.loads(path.read_text())
    assert document["romMd5"] == hashlib.md5(GAME_GB.read_bytes()).hexdigest()
    best = document["channels"][0]
    assert best["values"] == sorted(best["values"]) and best["valueEnd"] > best["valueStart"]
    assert len(best["values"]) == len(document["exploration"]["inputs"]) + 1
    document["channels"] = [best, {"addresses": [X], "decode": "bin"}]
    path.write_text(json.dumps(document))
    options = ("--play", report["opening"], "--read-playproof", path)
    again = cartwright_json("profile", "discover", GAME_GB, tmp_path / "again", *options)
    assert [channel["confirmed"] for channel in again["channels"]] == [True, False]
    game = serve(GAME_GB, "--profile", tmp_path / "again", "--draft")
    assert best["id"] in game.look("fields")
    other = cartwright("profile", "discover", GAME_GBA, "--read-playproof", path, status=2)
    assert "another ROM" in other.stderr


def test_a_platform_games_draft_proves_its_height_by_jumping(tmp_path, mine, serve):
    rom = tmp_path / "platformer.gb"
    rom.write_bytes(tiny_roms.platformer())
    report = cartwright_json("profile", "discover", rom, mine, "--play", "wait 10")
    assert {("x", 0xC100), ("y", 0xC102)} <= leaders(report)
    assert verify(mine, rom=rom)["verified"]
    proof = (mine / "proof.lua").read_text()
    assert 'moves("a", 16, 0, { y = -20 })' in proof
    assert {abs(int(change)) for change in re.findall(r"x = (-?\d+)", proof)} == {16}
    game = serve(rom, "--profile", mine)
    assert "position" in game.look("overworld")
    assert "`world.map`" in str(game.refusal("walk_to", x=1, y=1))


@pytest.mark.once
def test_discovery_says_when_nothing_answers(tmp_path):
    dead = tmp_path / "dead.gb"
    image = bytearray(GAME_GB.read_bytes())
    image[0x100:0x103] = b"\xf3\x18\xfe"  # di, and a jump to itself
    dead.write_bytes(image)
    done = cartwright("profile", "discover", dead, tmp_path / "p", "--play", "wait 1", status=1)
    assert "--play" in done.stderr and not (tmp_path / "p").exists()


@pytest.mark.once
@pytest.mark.parametrize(
    "name", ["libbet", "gbhack", pytest.param("minicraft", marks=pytest.mark.heavy)]
)
def test_discovery_finds_what_the_verified_profiles_declare(name):
    text = (TOP / "profiles" / name / "profile.lua").read_text()
    rom = outside_rom(re.search(r'sha256 = "(\w+)"', text)[1], name)
    wanted = {(axis, int(re.search(rf" {axis} = .*?(0x\w+)", text)[1], 16)) for axis in "xy"}
    assert wanted <= leaders(cartwright_json("profile", "discover", rom))


# ---- profile watch ----


def test_watch_plays_shows_fields_and_reloads(mine, tmp_path):
    write_profile(mine)
    keyboard, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 30, 400, 0, 0))
    command = [BIN, "profile", "watch", mine, GAME_GB, "--play", OPENING, "--paused"]
    watch = subprocess.Popen(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, text=True, cwd=tmp_path
    )

    def wait_for(text):
        seen = b""
        while text.encode() not in seen:
            assert select.select([keyboard], [], [], 60)[0], f"never showed {text}"
            seen = seen[-200:] + os.read(keyboard, 1 << 16)

    try:
        wait_for("x = 2")
        os.write(keyboard, b"\x1b[C" + b"." * 30)
        wait_for("x = 3")
        write_profile(mine, "adress = 1")
        wait_for("unknown key `adress`")
        shutil.copy(write_profile(tmp_path / "frames", f"address = {FACING}") / "profile.lua", mine)
        wait_for("x = 3")
        os.write(keyboard, b"pq")
        wait_for("\x1b[?1049l")
        steps = watch.communicate(timeout=60)[0]
    finally:
        watch.kill()
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    assert watch.returncode == 0 and (tmp_path / "frame-1.png").exists()
    assert search(steps, "equals 3", "--limit", 1000)[X]["u8"] == 3
    assert "needs a terminal" in cartwright(*command[1:], status=2, input="").stderr
