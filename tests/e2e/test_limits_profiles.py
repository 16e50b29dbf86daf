"""The limits of a profile, its pictures and its proof."""

import json
import shutil

import pytest
from caps import KIB, MIB, capped, padded, refusal_of
from harness import GAME_GB, GAME_GBA, TOP, Refusal, cartwright, cartwright_json
from PIL import Image

pytestmark = pytest.mark.once  # the sanitizers' own memory is past any cap

PROFILE = """
local function nest(levels, inner, wrap)
  for _ = 1, levels do inner = wrap(inner) end
  return inner
end
local function list(count, item)
  local items = {}
  for i = 1, count do items[i] = item end
  return items
end
local rom, fields, party, memo, map = { sha256 = ("0"):rep(64) }, {}, function() end, nil, nil
local byte = { type = "u8", address = 0xC109, source = "ram.h" }
%s
return {
  id = "test", version = 1, roms = { rom }, fields = next(fields) and fields or { x = byte },
  observe = { scene = function() return { mode = "overworld", input_ready = true } end,
              party = function() return { members = party() } end },
  world = { player = function() return { map = "a", x = 0, y = 0, facing = "up" } end,
            map = function() return { name = "A", rows = map or { "." } } end },
  actions = { act = { help = "", run = function(game) game.memo.text = memo end } },
}
"""

# What the profile does with N; an N that works; one just past the limit; and the refusal's words.
IN_A_PROFILE = {
    "file": ("-- {text}", 4 * MIB - KIB, 4 * MIB, "4 MiB"),
    "instructions": ("party = function() for _ = 1, {n} do end end", 19e6, 21e6, "instructions"),
    "memory": ("kept = {{}} for i = 1, {n} do kept[i] = ('x'):rep(2^20) end", 56, 64, "memory"),
    "fields": ("for i = 1, {n} do fields['f' .. i] = byte end", 4096, 4097, "4096 fields"),
    "nested fields": (
        "fields.x = nest({n} - 1, {{ type = 'u8', offset = 0 }}, function(inner) return"
        " {{ type = 'struct', offset = 0, members = {{ x = inner }} }} end)"
        " fields.x.offset, fields.x.address, fields.x.source = nil, 0xC000, 'ram.h'",
        16,
        17,
        "16 deep",
    ),
    "text field": (
        "fields.x = {{ type = 'text', length = {n}, address = 0xC000, source = 'ram.h' }}",
        4096,
        4097,
        "4096",
    ),
    "array": (
        "fields.x = {{ type = 'u8', count = {n}, address = 0xC000, source = 'ram.h' }}",
        4096,
        MIB + 1,
        "1048576",
    ),
    "levels": (
        "party = function() return nest({n}, 0, function(x) return {{ x }} end) end",
        32,
        33,
        "too deeply",
    ),
    "values": ("party = function() return list({n} - 2, true) end", 1e6, 1e6 + 1, "a million"),
    "text": ("party = function() return ('x'):rep({n}) end", 15 * MIB, 16 * MIB + 1, "16 MiB"),
    "memo": ("memo = ('x'):rep({n} - #'{{\"text\":\"\"}}')", 64 * KIB, 64 * KIB + 1, "65536"),
    "map's height": ("map = list({n}, '.')", 1024, 1025, "1024 by 1024"),
    "map": ("map = list(1024, ('.'):rep({n}))", 1024, 1025, "1024 by 1024"),
}


def use_profile(serve, folder, source):
    """Returns the first complaint, or None."""
    (folder / "profile.lua").write_text(PROFILE % source)
    with serve(GAME_GB, "--profile", folder, "--draft", "--no-run", **capped()) as game:
        assert game.advance(frames=1)["frame"] == 1
        if (status := game.status())["mode"] == "visual":
            return status["mode_reason"]
        try:
            game.look("party"), game.look("overworld"), game.act()
        except Refusal as refusal:
            return refusal.message


@pytest.mark.parametrize("case", IN_A_PROFILE.values(), ids=IN_A_PROFILE)
def test_in_a_profile(serve, tmp_path, case):
    source, *sizes, words = case
    within, past = (
        source.format(n=int(n), text="x" * int(n) * ("{text}" in source)) for n in sizes
    )
    assert use_profile(serve, tmp_path, within) is None
    assert words in use_profile(serve, tmp_path, past)


def test_the_maps_of_a_route(serve, tmp_path):
    row = """{ name = id, rows = { "." }, connections = {
      { direction = "right", map = tostring((tonumber(id) or 1) + 1), offset = 0 } } }"""
    source = PROFILE.replace("map = function()", "map = function(_, id)")
    (tmp_path / "profile.lua").write_text(
        source.replace('{ name = "A", rows = map or { "." } }', row) % ""
    )
    game = serve(GAME_GB, "--profile", tmp_path, "--draft", **capped())
    assert game.walk_to(x=0, y=0, map="1000", max_frames=1)["outcome"] == "budget_spent"
    assert game.refusal("walk_to", x=0, y=0, map="1026").code == "no_path"


def test_a_symbol_file(serve, tmp_path):
    source = "rom.symbols, byte.address = 'game.sym', 'name_199999'"
    (tmp_path / "game.sym").write_text("".join(f"00:c000 name_{i}\n" for i in range(200_000)))
    assert use_profile(serve, tmp_path, source) is None
    padded(tmp_path / "game.sym", 256 * MIB + 1)
    assert "256 MiB" in use_profile(serve, tmp_path, source)


@pytest.mark.parametrize(
    "step, limit, words",
    [
        ("proof.mark()", 2000, "2000 marks"),
        ("proof.check('true', function() return true end)", 10_000, "10000 checks"),
        pytest.param("game.advance(2500)", 2000, "5000000 frames", marks=pytest.mark.heavy),
    ],
    ids=["marks", "checks", "frames"],
)
def test_in_a_proof(tmp_path, step, limit, words):
    sha256 = cartwright_json("info", GAME_GB)["rom"]["sha256"]
    (tmp_path / "profile.lua").write_text(PROFILE % f"rom.sha256 = '{sha256}'")
    (tmp_path / "proof.lua").write_text(
        f"return function(game, proof) for _ = 1, {limit} do {step} end\n{step} end"
    )
    done = cartwright("profile", "verify", tmp_path, GAME_GB, status=1, **capped(seconds=120))
    assert "proof.lua:2" in done.stdout and words in done.stdout


def test_a_receipt(tmp_path):
    folder = shutil.copytree(TOP / "profiles/lanternfall", tmp_path / "lanternfall")
    receipt = (folder / "verified.json").read_bytes()
    (folder / "verified.json").write_bytes(receipt.ljust(4 * MIB))
    assert cartwright_json("info", GAME_GB, "--profile", folder, **capped())["mode"] == "ram"
    (folder / "verified.json").write_bytes(receipt.ljust(4 * MIB + 1))
    refused = cartwright_json("info", GAME_GB, "--profile", folder, **capped())
    assert "no readable verified.json" in refused["mode_reason"]


def test_the_longest_array_and_the_most_of_it_that_is_observed(serve, tmp_path):
    source = """for name, count in pairs({ most = 65536, more = 65537, longest = 1048576 }) do
      fields[name] = { type = "u8", count = count, address = 0x08000000, source = "the ROM" }
    end
    party = function(m) return { m.longest[1048576] } end"""
    profile = PROFILE.replace("party = function() return", "party = function(m) return")
    (tmp_path / "profile.lua").write_text(profile.replace("party()", "party(m)") % source)
    rom = padded(tmp_path / "game.gba", MIB - 1, GAME_GBA.read_bytes())
    rom.write_bytes(image := rom.read_bytes() + b"\x07")
    game = serve(rom, "--profile", tmp_path, "--draft", **capped())
    assert game.look("party")["members"] == [7]
    assert game.observe(kind="fields", names=["most"])["data"]["most"] == list(image[:65536])
    assert "65536 values" in game.refusal("observe", kind="fields", names=["more"]).message


def test_actions_that_call_each_other(serve, tmp_path):
    (tmp_path / "profile.lua").write_text(
        """local profile = inherit("lanternfall")
        profile.actions = { dive = { help = "", params = { { name = "levels", type = "integer",
          min = 1, max = 99, required = true, help = "" } }, run = function(game, params)
          if params.levels > 1 then assert(game.dive(params.levels - 1)) end
        end } }
        return profile"""
    )
    game = serve(GAME_GB, "--profile", tmp_path, "--draft", **capped())
    assert game.dive(levels=32)["completed"]
    assert "too deeply" in game.refusal("dive", levels=33).message


@pytest.mark.heavy
def test_the_cpu_time_of_a_call(serve, tmp_path):
    """A comparison of two long texts is one instruction."""
    source = """local a, b = ("x"):rep(2^22), ("x"):rep(2^22)
    party = function() while a <= b do end end"""
    (tmp_path / "profile.lua").write_text(PROFILE % source)
    game = serve(GAME_GB, "--profile", tmp_path, "--draft", **capped(seconds=13))
    refusal = game.refusal("observe", kind="party")
    assert refusal.code == "profile_error" and "10 s" in refusal.message
    assert game.advance(frames=1)["frame"] == 1


# ---- Pictures ----


def screen_profile(serve, folder, **fields):
    (folder / "profile.lua").write_text(
        f"""return {{ id = "test", version = 1, mode = "screen",
          roms = {{ {{ sha256 = ("0"):rep(64) }} }},
          fields = {{ {", ".join(f"{name} = {{ {keys} }}" for name, keys in fields.items())} }},
          observe = {{ scene = function() return {{ mode = "unknown" }} end }} }}"""
    )
    return serve(GAME_GB, "--profile", folder, "--draft", "--no-run", **capped())


@pytest.mark.heavy
def test_pictures(serve, tmp_path):
    def status(*names):
        for name in names:
            (tmp_path / f"{name}.json").write_text('{"width": 1, "height": 1, "glyphs": ["x"]}')
        keys = "type = 'glyphs', sheet = '{}.png', x = 0, y = 0, columns = 1"
        fields = {name: keys.format(name) for name in names}
        return screen_profile(serve, tmp_path, **fields).status()

    Image.new("1", (2048, 2048)).save(tmp_path / "a.png")
    padded(tmp_path / "a.png", 4 * MIB, png := (tmp_path / "a.png").read_bytes())
    padded(tmp_path / "heavy.png", 4 * MIB + 1, png)
    for name in "bcd":
        (tmp_path / f"{name}.png").write_bytes(png)
    for name, size in ("dot", (1, 1)), ("wide", (2049, 1)), ("tall", (1, 2049)):
        Image.new("1", size).save(tmp_path / f"{name}.png")
    assert status(*"abcd")["mode"] == "screen"
    assert "pixels in all" in status(*"abcd", "dot")["mode_reason"]
    assert "4 MiB" in status("heavy")["mode_reason"]
    assert all("2048 a side" in status(name)["mode_reason"] for name in ("wide", "tall"))


@pytest.mark.heavy
def test_glyphs(serve, tmp_path):
    """Each glyph differs from the screen only in its last pixel, so that all of it is compared."""

    def with_font(count=1024, side=32, size=4 * MIB):
        font = {"width": side, "height": side, "glyphs": [*"?" * 1023, *"a" * (count - 1023)]}
        (tmp_path / "font.json").write_text(json.dumps(font).ljust(size))
        keys = "type = 'glyphs', sheet = 'font.png', x = 0, y = 0, columns = 5, rows = 4"
        return screen_profile(serve, tmp_path, text=keys)

    blank = serve(GAME_GB, "--no-run").picture(scale=1).convert("RGB").getpixel((0, 0))
    sheet = Image.new("RGB", (512, 2048), blank)
    for glyph in range(1023):
        sheet.putpixel((glyph % 16 * 32 + 31, glyph // 16 * 32 + 31), (255, 0, 0))
    sheet.save(tmp_path / "font.png")
    assert with_font().look("fields")["text"] == "\n".join(["aaaaa"] * 4)
    assert "1 to 1024 `glyphs`" in with_font(count=1025).status()["mode_reason"]
    assert "from 1 to 32" in with_font(side=33).status()["mode_reason"]
    assert "4 MiB" in with_font(size=4 * MIB + 1).status()["mode_reason"]

    with_font()
    Image.new("RGB", (160, 144), "blue").save(tmp_path / "frame.png")
    words = "profile", "glyphs", tmp_path / "font.png", tmp_path / "frame.png", "b", "--at", "0,0"
    assert "full, with 1024 glyphs" in refusal_of(*words)
