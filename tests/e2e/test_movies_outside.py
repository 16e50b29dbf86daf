"""Movies against the world outside: FCEUX as the oracle, and other people's published runs."""

import os
import random
import shutil
import subprocess
import zipfile

import pytest
from harness import GAME_NES, ROMS, _absent, cartwright, cartwright_json
from movies import GLITCH, GLITCHED, frames_of

RAM_SIZE = 0x800
STACK = slice(0x100, 0x200)

# Writes work RAM after every frame, then leaves. FCEUX may resume a script without a frame.
WATCH = """
local out = io.open("ram.bin", "wb")
emu.speedmode("maximum")
%s
while emu.framecount() < frames do
  local before = emu.framecount()
  act(before)
  emu.frameadvance()
  if emu.framecount() > before then out:write(memory.readbyterange(0, 0x800)) end
end
out:close()
out = io.open("boots", "w")
out:write(memory.readbyte(0x6002))
out:close()
movie.stop()
os.exit(0)
"""
PLAYBACK = "local frames, act = movie.length(), function() end"
RECORDING = """
movie.record("theirs.fm2", 0)
math.randomseed(1)
local frames, buttons = 600, { "up", "down", "left", "right", "A", "B", "select" }
local function act(frame)
  if frame == 200 then emu.softreset() elseif frame == 400 then emu.poweron() end
  joypad.set(1, { [buttons[math.random(7)]] = true, start = frame % 200 == 20 })
  joypad.set(2, { [buttons[math.random(7)]] = true })
end
"""


def fceux(folder, script, rom, *options):
    """The RAM after each of its frames."""
    program = shutil.which("fceux", path=os.environ["PATH"] + ":/usr/games")
    assert program, "install the packages in scripts/lib/heavy-packages.txt"
    (folder / "watch.lua").write_text(WATCH % script)
    # It answers a movie that it refuses with a dialog, which only a kill ends.
    command = ["xvfb-run", "-a", "timeout", "-s", "KILL", "60", program]
    subprocess.run(
        [*command, "--sound", "0", *options, "--loadlua", "watch.lua", rom],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "SDL_AUDIODRIVER": "dummy"},
        capture_output=True,
    )
    ram = (folder / "ram.bin").read_bytes()
    return [ram[at : at + RAM_SIZE] for at in range(0, len(ram), RAM_SIZE)]


def ram_of(game):
    return bytes.fromhex(game.read_memory(address=0, length=RAM_SIZE)["hex"])


def plain(ram):
    """Without the stack, where an interrupt leaves the very instruction that it met."""
    return ram[: STACK.start] + ram[STACK.stop :]


@pytest.mark.heavy
@pytest.mark.parametrize("region", ["ntsc", "pal"])
def test_our_fm2_is_frame_exact_in_fceux_and_shows_the_glitch(serve, store, tmp_path, region):
    rom, save = tmp_path / "pylon.nes", tmp_path / "start.sav"
    image = bytearray(GAME_NES.read_bytes())
    if region == "pal":
        image[7], image[10], image[12] = 0x08, 0x70, 1  # in a NES 2.0 header
    rom.write_bytes(image)
    save.write_bytes(b"\x5a\xa5\x07".ljust(8192, b"\0"))
    game = serve(rom, "--run", "mine", "--save", save)
    dice, ours = random.Random(1), []

    def frame(buttons=(), player=1):
        if buttons:
            game.press(buttons=buttons, player=player, hold_frames=1, settle_frames=0)
        else:
            game.advance(frames=1)
        ours.append(ram_of(game))

    def wander():
        for _ in range(10):
            frame()
        frame(["start"])
        for _ in range(100):
            frame(dice.sample(["up", "down", "left", "right", "a"], 2), dice.randint(1, 2))

    wander()
    power_cycle = len(ours)
    game.reset()
    wander()
    for button in ["start", *GLITCH]:
        frame()
        frame([button], 2)
    assert ours[-1][GLITCHED] == 1 and ours[-2][GLITCHED] == 0

    cartwright("movie", "export", "mine", tmp_path / "ours.fm2", "--store", store)
    theirs = fceux(tmp_path, PLAYBACK, rom, "--playmov", "ours.fm2")
    del theirs[power_cycle + 1], theirs[0]
    assert len(theirs) == len(ours)
    # Until Pylon has cleared it, RAM is what each emulator fills it with.
    frames = [i for i in range(len(ours)) if i not in (0, power_cycle)]
    assert [i for i in frames if plain(ours[i]) != plain(theirs[i])] == []
    assert (tmp_path / "boots").read_text() == "9"


@pytest.mark.heavy
def test_the_fuzzers_fm2_shows_the_glitch_in_fceux(store, tmp_path):
    task = GAME_NES, GAME_NES.parent / "seeds/pylon.fm2", "--goal", f"u8({GLITCHED}) == 1"
    limits = "--frames", 100_000, "--seed", 1, "--workers", 1
    cartwright("fuzz", *task, *limits, "--store", store, "--out", tmp_path, timeout=900)
    assert fceux(tmp_path, PLAYBACK, GAME_NES, "--playmov", "goal-1.fm2")[-1][GLITCHED] == 1


@pytest.mark.heavy
def test_a_movie_that_fceux_records_is_frame_exact_here(serve, store, tmp_path):
    theirs = fceux(tmp_path, RECORDING, GAME_NES)
    movie = tmp_path / "theirs.fm2"
    report = cartwright_json("movie", "info", movie, GAME_NES)
    assert (report["players"], report["resets"], report["power_cycles"]) == (2, 1, 1)
    assert "md5" in report["rom"] and report["frames"] == len(theirs) == 600
    ours = [ram for ram, line in zip(theirs, frames_of(movie), strict=True) if line[1] == "0"][1:]
    for frames in (5, 20, 21, 199, 203, 222, 398, 402, 500, 597):
        options = ("--store", store, "--run", frames, "--frames", frames)
        cartwright("movie", "play", movie, GAME_NES, *options)
        assert plain(ram_of(serve(GAME_NES, "--run", frames))) == plain(ours[frames - 1]), frames


# The frames that each file has, and its system.
PUBLISHED = {
    "coinfall.gbmv": (3292, "gba"),
    "cybercoaster.bk2": (13027, "nes"),
    "emma-at-the-farm-M6865.bk2": (42427, "nds"),
    "bram-stokers-dracula-M6135.bk2": (11720, "gb"),
    "honoo-no-toukyuuji-dodge-danpei-M7197.bk2": (156251, "gb"),
    "boxing-fever-M7065.bk2": (35377, "gba"),
    "castlevania-harmony-of-dissonance-M2448.vbm": (72858, "gba"),
    "castlevania-harmony-of-dissonance-M2548.vbm": (26922, "gba"),
    "serious-sam-advance-M7123.gbmv": (73290, "gba"),
    "super-monkey-ball-jr-M2924.bk2": (6529, "gba"),
    "the-wild-M2116.vbm": (103143, "gba"),
    "pok-mon-pinball-M6441.bk2": (10431, "gbc"),
    "super-mario-bros-deluxe-M5450.bk2": (17901, "gbc"),
    "adventure-island-iv-M3296.fm2": (59897, "nes"),
    "armadillo-M2622.fm2": (65924, "nes"),
    "battle-kid-2-mountain-of-torment-M6517.fm2": (16845, "nes"),
    "blaster-master-M6603.fm2": (92935, "nes"),
    "castlevania-M4840.bk2": (36788, "nes"),
    "mighty-bomb-jack-M5847.fm2": (21606, "nes"),
    "super-c-M7154.fm2": (46528, "nes"),
}


def outside(name):
    return next(ROMS.glob(f"*/{name}"), None) or _absent(name)


def pressed(path):
    """Which columns of each frame are at work, read without Cartwright."""
    if path.suffix == ".fm2":
        return frames_of(path)
    lines = zipfile.ZipFile(path).read("Input Log.txt").decode().splitlines()
    marks = str.maketrans(dict.fromkeys(map(chr, range(ord("A"), ord("z") + 1)), "x"))
    return [line.rstrip("|").translate(marks) for line in lines if line.startswith("|")]


@pytest.mark.once
@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_movie_survives_export_and_import(tmp_path, name):
    movie = outside(name)
    report = cartwright_json("movie", "info", movie)
    assert (report["frames"], report["system"]) == PUBLISHED[name]
    copy = tmp_path / name.replace(".vbm", ".bk2")
    again = cartwright_json("movie", "export", movie, copy)
    differing = {key for key in report if report[key] != again[key]}
    assert differing == ({"format", "emulator"} if movie.suffix == ".vbm" else set())
    assert movie.suffix == ".vbm" or pressed(copy) == pressed(movie)


@pytest.mark.heavy
def test_cybercoaster_stays_in_sync_to_its_ending(serve, store, tmp_path):
    movie, rom = outside("cybercoaster.bk2"), outside("cybercoaster.nes")
    cartwright("movie", "play", movie, rom, "--store", store, "--run", "tas")
    game = serve(rom, "--run", "tas")
    game.advance(frames=200)
    # Only the congratulations fill the screen with one blue.
    picture = game.picture(scale=1).convert("RGB")
    count, (red, _, blue) = max(picture.getcolors())
    assert count > 0.9 * picture.width * picture.height and blue > 200 and red < 20
