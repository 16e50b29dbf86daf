"""Profiles that read pixels only."""

import json
import shutil
import sqlite3
import struct

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, TOP, cartwright, cartwright_json
from PIL import Image

SHIPPED = TOP / "profiles/lanternfall-screen"
BUTTONS = ["a", "b", "select", "start", "right", "left", "up", "down"]

# Plays the inputs, and prints the dialog at every other frame where it has changed.
READER = """local last
for line in io.lines(arg[1]) do
  local frames, button = line:match("(%d+) ?(%a*)")
  frames = tonumber(frames)
  while frames > 0 do
    local count = math.min(2, frames)
    frames = frames - count
    assert(button == "" and game.advance(count) or game.press(button, count, 0))
    local dialog, refusal = game.observe("dialog")
    local text = dialog and dialog.data.text:gsub("\\n", "|") or ""
    if text ~= last and (dialog or refusal.code == "wrong_scene") then
      print(text)
      last = text
    end
  end
end"""


def inputs_of(store):
    (path,) = (path for path in store.iterdir() if path.read_bytes().startswith(b"SQLite"))
    with sqlite3.connect(path) as database:
        blobs = [blob for (blob,) in database.execute("SELECT inputs FROM journal ORDER BY seq")]
    for held, _, frames in struct.iter_unpack("<HHI", b"".join(filter(None, blobs))):
        yield f"{frames} {BUTTONS[held.bit_length() - 1] if held else ''}\n"


def pages(readings):
    """Each text as it stood when it was last seen growing."""
    texts = [text.rstrip("| ") for text in readings] + [""]
    return [
        text for text, after in zip(texts, texts[1:], strict=False) if not after.startswith(text)
    ]


@pytest.mark.once
@pytest.mark.parametrize(
    "rom, core",
    [
        (GAME_GB, "mgba"),
        pytest.param(GAME_GB, "gambatte", marks=pytest.mark.heavy),
        pytest.param(GAME_GBA, "mgba", marks=pytest.mark.heavy),
    ],
)
def test_the_screen_reads_the_same_dialog_as_ram_over_the_whole_game(rom, core, tmp_path, store):
    cartwright("run", TOP / "scripts/play/lanternfall.lua", rom, "--core", core, "--store", store)
    (tmp_path / "inputs").write_text("".join(inputs_of(store)))
    (tmp_path / "read.lua").write_text(READER)

    def read(*options):
        command = ("run", "read.lua", rom, "--core", core, "--no-run", *options, "--", "inputs")
        return cartwright(*command, cwd=tmp_path).stdout.splitlines()

    by_ram, by_screen = read(), read("--profile", SHIPPED)
    assert len(pages(by_ram)) > 35
    assert pages(by_screen) == pages(by_ram)


def to_first_page(game):
    game.advance(frames=120)
    for button, frames in [("start", 16), ("a", 90), ("a", 16), ("start", 16), ("a", 200)]:
        game.press(buttons=[button], settle_frames=frames)
    return game


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "screen")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def verify(folder, status):
    return cartwright_json("profile", "verify", folder, GAME_GB, status=status)


def reasons(report):
    return {field["path"]: field["reason"] for field in report["fields"] if not field["proven"]}


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_dialog_is_read_and_advanced_and_a_map_is_refused(rom, core, serve):
    assert serve(rom, "--core", core).status()["profile"]["id"] == "lanternfall"
    game = to_first_page(serve(rom, "--core", core, "--profile", SHIPPED))
    assert game.status()["mode"] == "screen"
    for kind in ("scene", "dialog"):
        answer = game.observe(kind=kind)
        assert (answer["source"], answer["verified"]) == ("screen", True)
    assert game.refusal("walk_to", x=1, y=1).code == "semantic_state_unavailable"
    result = game.advance_dialog()
    assert (result["completed"], result["outcome"]) == (True, "closed")
    assert " ".join(result["transcript"]) == "A! Come downstairs, quickly!"
    assert game.refusal("advance_dialog").code == "wrong_scene"


def test_a_glyph_that_is_unknown_ambiguous_or_unproven_is_never_guessed(copy, serve):
    def first_line(*options):
        game = to_first_page(serve(GAME_GB, "--profile", copy, *options))
        return game.look("fields")["text"].split("\n")[0]

    edit(copy / "proof.lua", ', keys = "ABCDEFGHI\\nJKLMNOPQR\\nSTUVWXYZ\\n.,!?\'-:/$"', "")
    edit(
        copy / "proof.lua",
        'sub(1, 19):gsub("\\n", " ") == "A! Come downstairs,"',
        'sub(5, 7) == "ome"',
    )
    assert '"A", "B", "C"' in reasons(verify(copy, 1))["gb/font.png"]
    assert "Come" not in first_line() and "\ufffdome" in first_line()

    sheet = Image.open(copy / "gb/font.png")
    sheet.paste(sheet.crop((0, 0, 8, 8)), (16, 0))  # C is gone, and looks like A
    sheet.save(copy / "gb/font.png")
    assert "edited" in serve(GAME_GB, "--profile", copy).status()["mode_reason"]
    assert first_line("--draft") == "\ufffd! \ufffdome"


def test_an_ambiguous_scene_is_unknown(copy, serve):
    edit(copy / "profile.lua", 'shows = { "naming" }', 'shows = { "more" }')
    scene = to_first_page(serve(GAME_GB, "--profile", copy, "--draft")).look("scene")
    assert scene == {"mode": "unknown", "input_ready": False, "ambiguous": True}


def test_swapped_templates_and_glyphs_fail_the_proof(copy):
    listed = json.loads((copy / "gb/font.json").read_text())
    listed["glyphs"][1:3] = "CB"
    (copy / "gb/font.json").write_text(json.dumps(listed))
    assert [failure["check"] for failure in verify(copy, 1)["failures"]][0] == "capitals"
    shutil.copy(SHIPPED / "gb/font.json", copy / "gb")
    shutil.copy(copy / "gb/cursor.png", copy / "gb/more.png")
    assert not verify(copy, 1)["receipt"]


def test_a_template_is_not_proven_by_checks_that_cannot_tell_it(copy):
    shutil.copy(copy / "gb/title.png", copy / "gb/twin.png")
    extra = (
        'twin = template("twin", { x = 56, y = 16 }), idle = template("naming", { x = 0, y = 0 }),'
    )
    edit(copy / "profile.lua", "    keys = {", extra + " keys = {")
    edit(copy / "proof.lua", "{ box = false,", "{ twin = true, idle = false, box = false,")
    found = reasons(verify(copy, 1))
    assert "matches everywhere" in found["twin"] and "never recognised" not in found["twin"]
    assert "never recognised" in found["idle"]
    assert "with the picture of twin" in found["title"]


@pytest.mark.parametrize(
    "spoil, said",
    [
        (lambda path: path.write_bytes(path.read_bytes()[:60]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: Image.new("1", (4000, 4000)).save(path), "4000 by 4000, and the limit"),
        (lambda path: Image.new("RGB", (64, 64)).save(path), "outside the screen"),
        (lambda path: Image.new("RGBA", (8, 8)).save(path), "all transparent"),
        (lambda path: path.unlink(), "put it there"),
    ],
)
def test_a_bad_picture_is_reported_with_its_line(copy, spoil, said):
    spoil(copy / "gb/more.png")
    lines = (copy / "profile.lua").read_text().splitlines()
    line = 1 + next(i for i, text in enumerate(lines) if "more = " in text)
    message = verify(copy, 1)["error"]["message"]
    assert message.startswith(f"{copy}/profile.lua:{line}: more: ") and said in message


def test_a_picture_saved_in_another_png_format_keeps_the_receipt(copy, serve):
    Image.open(copy / "gb/more.png").convert("L").save(copy / "gb/more.png")
    assert serve(GAME_GB, "--profile", copy).status()["mode"] == "screen"


def test_templates_are_cut_with_masks_and_glyphs_are_learned(tmp_path, serve):
    game = to_first_page(serve(GAME_GB, "--profile", "none"))
    game.picture().save(tmp_path / "one.png")
    game.press(buttons=["a"], settle_frames=90)
    game.picture().save(tmp_path / "two.png")

    def run(*arguments, status=0):
        return cartwright_json("profile", *arguments, cwd=tmp_path, status=status)

    masked = run("cut", "box.png", "one.png", "two.png", "--at", "0,104", "--size", "160x40")[
        "masked"
    ]
    box = Image.open(tmp_path / "box.png")
    assert 0 < masked == box.getchannel("A").histogram()[0] < 1000
    assert "error" in run("cut", "off.png", "one.png", "--at", "160,0", "--size", "8x8", status=2)

    learn = ("glyphs", "font.png", "one.png", "--at", "8,112", "--pitch", "8,16")
    assert run(*learn, "A! Come")["learned"] == 7
    assert run(*learn, "A! Come", "downstairs,") == {"learned": 9, "glyphs": 16}
    assert 'looks like "A"' in run(*learn, "B!", status=2)["error"]["message"]
