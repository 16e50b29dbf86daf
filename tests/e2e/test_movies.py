"""Movies in and out: our own runs, files as emulators and people write them, and bad ones."""

import base64
import gzip
import hashlib
import io
import re
import struct
import zipfile
import zlib

import pytest
from harness import CONSOLES, GAME_GB, GAME_GBA, GAME_NES, TOP, cartwright, cartwright_json
from movies import GLITCH, GLITCHED, PylonRam, fm2, frames_of

SEEDS = TOP / "tests/carts/seeds"
NES = GAME_NES.read_bytes()
BOOTS = 0x80000002

# A round begins, then the second player walks left.
LINES = ["|0|........|........||"] * 6 + ["|0|....T...|........||", "|0|........|.L......||"]
NES_KEY = "LogKey:#Power|Reset|#P1 Up|P1 Down|P1 Left|P1 Right|P1 Start|P1 Select|P1 B|P1 A|"
GB_LOG = "LogKey:#Up|Down|Left|Right|Start|Select|B|A|Power|\n|.......A.|\n"


def archive(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return out.getvalue()


def bk2(header="Platform NES", log=f"[Input]\n{NES_KEY}\n|..|....S...|\n[/Input]\n", **others):
    named = {"settings": "SyncSettings.json", "state": "Core.bin", "subtitles": "Subtitles.txt"}
    members = {named[key]: data for key, data in others.items()}
    return archive({"Header.txt": header, "Input Log.txt": log, **members})


def vbm(pads, rom=GAME_GB, start=0, controllers=1, options=0, extra=b""):
    image = rom.read_bytes()
    title, checksum = (0xA0, 0xBD) if rom == GAME_GBA else (0x134, 0x14D)
    frames = len(pads) // controllers.bit_count()
    header = struct.pack(
        "<4s4I4B12x12sBB6x2I192s",
        *(b"VBM\x1a", 1, 0, frames, 7, start, controllers, rom == GAME_GBA, options),
        *(image[title : title + 12], 1, image[checksum], 256, 256 + len(extra), b"An author"),
    )
    return header + extra + struct.pack(f"<{len(pads)}H", *pads)


@pytest.fixture
def saved(tmp_path):
    def write(contents, name="movie"):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write


def play(movie, rom, *options, **expected):
    return cartwright_json("movie", "play", movie, rom, "--no-run", *options, **expected)


def refusal(*arguments):
    return cartwright_json("movie", *arguments, status=2)["error"]["message"]


@pytest.fixture
def after(serve, store):
    """A server that stands where a movie ends."""

    def start(movie, rom, *options):
        run = cartwright_json("movie", "play", movie, rom, "--store", store, *options)["run"]
        return serve(rom, "--run", run)

    return start


# ---- Our own runs ----


@pytest.mark.parametrize("rom, core", [*CONSOLES, pytest.param(GAME_NES, "nestopia", id="nes")])
def test_a_run_is_exported_without_what_restores_undid(serve, store, tmp_path, rom, core):
    game = serve(rom, "--core", core, "--run", "mine", "--clock", "2031-05-06T21:00:00Z")
    tap = {"hold_frames": 4, "settle_frames": 6}
    game.advance(frames=100)
    game.checkpoint(label="title")
    game.press(buttons=["b"], **tap)
    game.restore(id="title")
    game.press(buttons=["start"], **tap)
    snapshot = game.snapshot()["id"]
    game.advance(frames=33)
    game.restore_snapshot(id=snapshot)
    game.reset()
    game.press(buttons=["down", "a"], **tap)
    end = game.digest()

    for extension in ["bk2"] + {GAME_NES: ["fm2"], GAME_GBA: ["gbmv"]}.get(rom, []):
        movie = tmp_path / f"mine.{extension}"
        report = cartwright_json("movie", "export", "mine", movie, "--store", store)
        assert (report["console_frames"], report["power_cycles"]) == (120, 1)
        played = play(movie, rom)
        assert played["sync"] == "held" and played["caveats"] == []
        assert {key: played[key] for key in end} == end


def test_an_exported_run_is_a_movie(serve, store, tmp_path):
    serve(GAME_GB, "--run", "mine").advance(frames=9)
    cartwright("runs", "export", "mine", tmp_path / "mine.cwrun", "--store", store)
    assert play(tmp_path / "mine.cwrun", GAME_GB)["sync"] == "held"


def test_a_run_that_is_more_than_buttons_is_no_movie(serve, store, tmp_path):
    game = serve(GAME_GB, "--run", "mine")
    game.advance(frames=5)
    game.checkpoint(label="before")
    game.advance_clock(seconds=60)
    assert "moves the cartridge clock" in refusal("info", "mine", "--store", store)
    game.restore(id="before")
    assert cartwright_json("movie", "info", "mine", "--store", store)["frames"] == 5

    state = tmp_path / "before.cwcheckpoint"
    cartwright("checkpoint", "export", "mine", "before", state, "--store", store)
    serve(GAME_GB, "--run", "later", "--start", state).advance(frames=1)
    assert "starts from a saved state" in refusal("info", "later", "--store", store)


@pytest.mark.parametrize("extension", ["fm2", "bk2"])
def test_the_second_controller_and_the_battery_save_travel(serve, store, saved, after, extension):
    save = saved(b"\x5a\xa5\x07".ljust(8192, b"\0"), "pylon.sav")
    game = serve(GAME_NES, "--run", "mine", "--save", save)
    game.advance(frames=5)
    for player, button in [(1, "start"), *((2, button) for button in GLITCH)]:
        game.press(buttons=[button], player=player, hold_frames=1, settle_frames=1)
    movie = save.with_suffix(f".{extension}")
    report = cartwright_json("movie", "export", "mine", movie, "--store", store)
    assert (report["system"], report["players"], report["battery_save"]) == ("nes", 2, True)
    again = after(movie, GAME_NES)
    assert again.read_memory(address=GLITCHED, length=1)["hex"] == "01"
    assert again.read_memory(address=BOOTS, length=1)["hex"] == "08"


@pytest.mark.parametrize(
    "seed, rom, glitched",
    [
        ("pylon.fm2", GAME_NES, GLITCHED),
        ("lanternfall-gb.bk2", GAME_GB, 0xC110),
        ("lanternfall-gba.bk2", GAME_GBA, 0x02000010),
    ],
)
def test_the_seed_movies_hold_sync_and_miss_the_glitches(after, seed, rom, glitched):
    assert play(SEEDS / seed, rom)["sync"] == "held"
    assert after(SEEDS / seed, rom).read_memory(address=glitched, length=1)["hex"] == "00"


def test_sync_is_claimed_only_where_it_was_checked(saved):
    seed = (SEEDS / "pylon.fm2").read_text()
    assert play(saved(fm2(LINES)), GAME_NES)["sync"] == "unchecked"
    assert play(saved(seed), GAME_NES, "--frames", 50)["sync"] == "unchecked"
    assert play(SEEDS / "lanternfall-gb.bk2", GAME_GB, "--core", "gambatte")["sync"] == "unchecked"
    cut = play(saved(seed.rsplit("|0|", 1)[0]), GAME_NES)
    assert cut["sync"] == "unchecked" and "edited or cut" in cut["caveats"][0]
    other_save = saved(b"\x5a\xa5\x07".ljust(8192, b"\0"), "pylon.sav")
    assert play(saved(seed), GAME_NES, "--save", other_save, status=1)["sync"] == "lost"


def test_a_movie_names_no_core_by_its_path(saved):
    movie = saved(fm2(LINES, 'comment cartwright {"core":"./core.so"}'))
    assert "core" not in cartwright_json("movie", "info", movie)


# ---- Other emulators' files ----


@pytest.mark.parametrize("command, warm", [(1, 1), (2, 0)], ids=["reset", "power"])
def test_the_reset_button_keeps_ram_and_a_power_cycle_does_not(saved, after, store, command, warm):
    movie = saved(fm2([*LINES, f"|{command}|........|........||", *LINES[:5]]))
    game = after(movie, GAME_NES, "--run", "mine")
    ram = PylonRam.of(game)
    assert (ram.warm, ram.frames, ram.scene) == (warm, 2, 0)
    assert game.read_memory(address=BOOTS, length=1)["hex"] == "02"
    assert cartwright_json("replay", "mine", "--store", store)["identical"]
    used = cartwright_json("runs", "verify", "mine", "--store", store)["used"]
    assert (used["resets"], used["composite_actions"]) == (1, {})
    cartwright("movie", "export", "mine", movie.with_suffix(".fm2"), "--store", store)
    assert frames_of(movie.with_suffix(".fm2")) == frames_of(movie)


def binary_frames(lines):
    def pad(text):
        return sum(0x80 >> i for i, letter in enumerate(text) if letter != ".")

    return b"|" + b"".join(bytes([0, pad(line[3:11]), pad(line[12:20])]) for line in lines)


CLEAN = fm2(LINES)
SAME_AS_CLEAN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "code page": fm2(LINES, "comment author Zoë").encode("cp1252"),
    "no last line end": CLEAN.rstrip(),
    "blank lines and spaces": CLEAN.replace("\n", " \n\n"),
    "comments": "# a | remark\n" + CLEAN.replace("||\n", "|| jump\ncomment a|b\n; c|d\n"),
    "no optional key": "version 3\n" + "\n".join(LINES),
    "other letters": fm2([re.sub("[TL]", "x", line).replace(".", " ") for line in LINES]),
    "four score": fm2([line[:-1] + "........|........||" for line in LINES], "fourscore 1"),
    "binary": fm2([], "binary 1").encode() + binary_frames(LINES),
    "project": fm2([], f"binary 1\nlength {len(LINES)}").encode() + binary_frames(LINES) + b"more",
    "zipped": archive({"readme.txt": "Hello", "a/Rün.FM2": CLEAN, "__MACOSX/a/._Run.FM2": "x"}),
    "bk2 as saved by hand": archive(
        {
            "run/header.txt": "\ufeff# a remark\r\nPlatform  NES \r\n",
            "run/Input Log.txt": "\ufeff; no key\r\n"
            + "|..|........|........|\r\n" * 5
            + "|..|....S...|........|\r\n\r\n|..|........|..L.....|",
        }
    ),
    "bk2 in another order": bk2(
        log="LogKey:#P2 Left|#Reset|P1 Start|\n" + "|.|..|\n" * 5 + "|.|.S|\n|L|..|\n"
    ),
}


@pytest.mark.once
@pytest.mark.parametrize("contents", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_movie_as_people_save_it_plays_as_a_clean_one(saved, after, contents):
    ram = PylonRam.of(after(saved(contents, "the movié.DAT"), GAME_NES))
    assert (ram.frames, ram.scene, ram.columns) == (4, 1, (10, 20))


def test_conversion_keeps_frames_and_words(saved, tmp_path):
    movie = saved(
        fm2(LINES, "comment author Zoë\ncomment Fast!\nsubtitle 3 Go on\nrerecordCount 9")
    )
    cartwright("movie", "export", movie, tmp_path / "a.bk2", "--rom", GAME_NES)
    with zipfile.ZipFile(tmp_path / "a.bk2") as packed:
        assert hashlib.sha1(NES).hexdigest().upper() in packed.read("Header.txt").decode()
        assert packed.read("Input Log.txt").endswith(b"|..|........|..L.....|\n[/Input]\n")
    report = cartwright_json("movie", "export", tmp_path / "a.bk2", tmp_path / "a.fm2")
    assert frames_of(tmp_path / "a.fm2") == LINES
    assert (report["author"], report["comments"], report["rerecords"]) == ("Zoë", ["Fast!"], 9)
    assert report["subtitles"] == [{"frame": 3, "text": "Go on"}]
    assert "--force" in refusal("export", movie, tmp_path / "a.fm2")
    assert ".fm2, .bk2 or .gbmv" in refusal("export", movie, tmp_path / "a.vbm")
    assert "is for the NES" in refusal("export", SEEDS / "lanternfall-gb.bk2", tmp_path / "b.fm2")


@pytest.mark.parametrize("rom", [GAME_GB, GAME_GBA])
def test_a_vbm_plays_with_its_battery_save_and_resets(saved, after, rom):
    save = bytes(range(256)) * (128 if rom == GAME_GBA else 32)
    chips = bytes(0x2231) + struct.pack("<II", 0x10000, 0) + save.ljust(0x20000, b"\xff")
    packed = gzip.compress(chips if rom == GAME_GBA else save)
    movie = saved(vbm([0] * 20 + [0x800] + [0] * 60 + [0x41] * 4, rom, start=2, extra=packed))
    report = cartwright_json("movie", "info", movie, rom)
    assert (report["frames"], report["power_cycles"], report["author"]) == (85, 1, "An author")
    game = after(movie, rom)
    sram, state = (0x0E000000, 0x02000000) if rom == GAME_GBA else (0xA000, 0xC100)
    assert game.read_memory(address=sram + 0x1F10, length=2)["hex"] == "1011"
    assert "41" in game.read_memory(address=state + 17, length=5)["hex"]


@pytest.mark.parametrize(
    "digest",
    [
        hashlib.sha1(NES).hexdigest().upper(),
        "sha1:" + hashlib.sha1(NES[16:]).hexdigest(),
        hashlib.md5(NES[16:]).hexdigest(),
        f"{zlib.crc32(NES):08X}",
    ],
)
def test_each_kind_of_rom_hash_is_checked(saved, digest):
    movie = saved(bk2(f"Platform NES\nSHA1 {digest}"))
    cartwright("movie", "info", movie, GAME_NES)
    assert "another ROM" in refusal("info", movie, saved(NES[:-1] + b"\1", "other.nes"))


def test_another_rom_or_system_is_refused_before_a_run_begins(saved, store):
    other = saved(NES[:-1] + b"\1", "other.nes")
    movie = saved(fm2(LINES))
    assert hashlib.md5(NES[16:]).hexdigest() in refusal("play", movie, other, "--store", store)
    assert "is for nes" in refusal("play", movie, GAME_GB, "--store", store, "--anyway")
    assert cartwright_json("runs", "list", "--store", store) == []
    assert play(movie, other, "--anyway")["frame"] == len(LINES) - 1
    retitled = saved(GAME_GB.read_bytes().replace(b"LANTERN", b"LANTERM"), "other.gb")
    assert "another ROM" in refusal("info", saved(vbm([0])), retitled)


OBSTACLES = {
    "savestate of FCEUX": (fm2(LINES, "savestate base64:AAAA"), GAME_NES),
    "Zapper": (fm2(["|0|........|010 020 1 0 5||"] * 2, "port1 2"), GAME_NES),
    "third or fourth": (fm2(["|0|" + "R.......|" * 4 + "|"] * 2, "fourscore 1"), GAME_NES),
    "changes the disk": (fm2(["|4|........|........||"] * 2), GAME_NES),
    "microphone": (fm2(LINES, "microphone 1"), GAME_NES),
    "PAL": (fm2(LINES, "palFlag 1"), GAME_NES),
    "emulator's savestate": (bk2("Platform NES\nStartsFromSavestate True", state="x"), GAME_NES),
    "parts of frames": (bk2("Platform NES\nCore SubNESHawk"), GAME_NES),
    "P2 Paddle": (bk2(log="LogKey:#P1 A|#P2 Paddle|\n|.|   80,|\n|.|   81,|"), GAME_NES),
    "BIOS": (bk2("Platform GB", GB_LOG, settings='{"o":{"EnableBIOS":true}}'), GAME_GB),
    "Super Game Boy": (bk2("Platform SGB", GB_LOG), GAME_GB),
    "on a gbc": (bk2("Platform GB\nIsCGBMode 1", GB_LOG), GAME_GB),
    "console's BIOS": (vbm([0], GAME_GBA, options=1), GAME_GBA),
    "savestate of VisualBoyAdvance": (vbm([0], start=1), GAME_GB),
    "motion sensor": (vbm([0, 0x1000]), GAME_GB),
    "second controller": (vbm([0, 1], controllers=3), GAME_GB),
}


@pytest.mark.once
@pytest.mark.parametrize("cause", OBSTACLES)
def test_what_cannot_be_honoured_is_said_before_playing(saved, cause):
    contents, rom = OBSTACLES[cause]
    assert cause in refusal("play", saved(contents), rom, "--no-run")
    assert cause in cartwright("movie", "play", saved(contents), rom, "--no-run", "--anyway").stderr


def test_controls_that_we_lack_survive_in_their_own_format_only(saved, tmp_path):
    log = "[Input]\nLogKey:#P1 A|#P2 Paddle|P2 Fire|\n|A|   80,.|\n|A|  -81,F|\n[/Input]\n"
    cartwright("movie", "export", saved(bk2(log=log)), tmp_path / "a.bk2")
    assert zipfile.ZipFile(tmp_path / "a.bk2").read("Input Log.txt").decode() == log
    assert "would lose" in refusal("export", saved(bk2(log=log)), tmp_path / "a.fm2")


def test_a_subtitle_keeps_its_place(saved, tmp_path):
    line = "subtitle 3 10 20 99 FF00FF00 Go on\n"
    cartwright("movie", "export", saved(bk2(subtitles=line)), tmp_path / "a.bk2")
    assert zipfile.ZipFile(tmp_path / "a.bk2").read("Subtitles.txt").decode() == line


def test_opposite_directions_are_named_and_not_exported(saved, after, store, tmp_path):
    movie = saved(fm2([*LINES, "|0|RL.....A|........||"]))
    assert any(
        "From frame 7 it holds opposite" in text for text in play(movie, GAME_NES)["caveats"]
    )
    assert PylonRam.of(after(movie, GAME_NES, "--run", "mine")).held == (0x80, 0)
    cartwright("movie", "export", "mine", tmp_path / "a.fm2", "--store", store)
    assert frames_of(tmp_path / "a.fm2")[-1] == "|0|.......A|........||"


def bomb(size, stated):
    """A .bk2 whose log unpacks to `size` bytes, and says that it has `stated`."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as packed:
        packed.writestr("Input Log.txt", block * (size >> 20) + packer.flush())
    data = bytearray(out.getvalue())
    for start in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H", data, start, zipfile.ZIP_DEFLATED)
        struct.pack_into("<I", data, start + 14, stated)
    return bytes(data)


SHORT_SAVE = base64.b64encode(struct.pack("<II", 1, 8192) + b"short").decode()
BAD = {
    "is empty": b"",
    "is not an .fm2": NES,
    "version 1": "version 1\n|0|.............000 000 0|\n",
    "no frames": fm2([]),
    "line 12 is cut short": CLEAN[:-8],
    "line 13 has 7 buttons for controller 2": CLEAN + "|0|........|.......||\n",
    "line 13 is a frame without": CLEAN + "0|........|........||\n",
    "line 13 does not begin": CLEAN + "|x|........|........||\n",
    "8 of its 9 frames": fm2(LINES, "length 9"),
    "truncated within frame 7": fm2([], "binary 1").encode() + binary_frames(LINES)[:-1],
    "saveram is truncated": fm2(LINES, f"saveram base64:{SHORT_SAVE}"),
    "romChecksum": fm2(LINES, "romChecksum base64:AAAA"),
    "truncated or damaged": bk2()[:-30],
    "lacks [/Input]": bk2(log=f"[Input]\n{NES_KEY}\n|..|........|\n"),
    'line 2 of its input log is cut short before "P1 Start"': bk2(log=f"{NES_KEY}\n|..|...."),
    "does not end where its key does": bk2(log=f"{NES_KEY}\n|..|.........|"),
    "line 2 of its input log does not end": bk2(log=f"{NES_KEY}\n|..|........|U.......|"),
    'holds no "Input Log.txt"': archive({"Header.txt": "Platform NES"}),
    "names no Platform": bk2("Author A"),
    "holds no MovieSaveRam": bk2("Platform NES\nStartsFromSaveRam True"),
    "more than one movie": archive({"a.fm2": CLEAN, "b.fm2": CLEAN}),
    "beyond the limit of 256 MiB": bomb(257 << 20, 257 << 20),
    "beyond the limit of 16 MiB": vbm([0], start=2, extra=gzip.compress(bytes(17 << 20))),
    "more than 100000 lines": "comment\n" * 100001,
    "within its header": vbm([0])[:100],
    "2 of its 3 frames": vbm([0, 0, 0])[:-1],
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_movie_is_refused_with_its_line_or_cause(saved, cause):
    assert cause in refusal("info", saved(BAD[cause]))


@pytest.mark.heavy
def test_the_limits_hold_whatever_a_file_states(saved):
    assert "beyond the limit of 256 MiB" in refusal("info", saved(bomb(1024 << 20, 100)))
    header = fm2([], "binary 1\nport1 0").encode() + b"|"
    assert cartwright_json("movie", "info", saved(header + bytes(40_000_000)))["frames"] == 20e6
    wide = saved(fm2([], "binary 1").encode() + b"|" + bytes(39_000_000))
    assert "limit of 256 MiB" in refusal("export", wide, wide.with_suffix(".fm2"))
    assert "more than 20000000 frames" in refusal("info", saved(header + bytes(40_000_002)))
