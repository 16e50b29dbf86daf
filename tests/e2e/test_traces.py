"""`cartwright trace` and `diff`, and sound in `replay`."""

import array
import base64
import importlib.util
import io
import json
import subprocess
import sys
import wave

import pytest
import tiny_roms as tiny
from harness import CONSOLES, GAME_GB, GAME_GBA, GAME_NES, TOP, cartwright, cartwright_json
from PIL import Image

PLAY = "wait 70; press start 4 6; press a+down 2 8"
EVERYTHING = "--screen", "--registers", "--audio"


def trace(rom, *options):
    return [json.loads(line) for line in cartwright("trace", rom, *options).stdout.splitlines()]


def save(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def diff(folder, first, second, *options, status=1):
    files = save(folder / "a", first), save(folder / "b", second)
    return cartwright_json("diff", *files, *options, status=status)


def ram_after(lines):
    return {
        (address + i, bank): byte
        for line in lines
        for address, bank, text in line["ram"]
        for i, byte in enumerate(bytes.fromhex(text))
    }


def screen_after(lines):
    text = next(line["screen"] for line in reversed(lines) if line["screen"] != "same")
    return Image.open(io.BytesIO(base64.b64decode(text)))


def samples(path):
    with wave.open(str(path)) as file:
        assert (file.getnchannels(), file.getsampwidth()) == (2, 2)
        return file.getframerate(), array.array("h", file.readframes(file.getnframes()))


@pytest.fixture(scope="module")
def traced():
    return cartwright("trace", GAME_GB, "--play", PLAY, *EVERYTHING).stdout


@pytest.fixture
def lines(traced):
    return [json.loads(line) for line in traced.splitlines()]


def play(game):
    game.advance(frames=70)
    game.press(buttons=["start"], hold_frames=4, settle_frames=6)
    game.press(buttons=["a", "down"], hold_frames=2, settle_frames=8)
    return game


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_a_trace_holds_what_a_server_shows_and_repeats_at_either_speed(rom, core, serve, store):
    lines = trace(rom, "--core", core, "--play", PLAY, *EVERYTHING)
    assert [line["frame"] for line in lines] == list(range(1, 91))
    assert [line["inputs"] for line in lines[73:75]] == [["start"], []]
    assert len({line["audio"] for line in lines}) > 20
    game = play(serve(rom, "--core", core, "--run", "r"))
    start, ram = 0x02000000 if rom == GAME_GBA else 0xC000, ram_after(lines)
    held = bytes(ram[start + i, 0] for i in range(4096))
    assert held.hex() == game.read_memory(address=start, length=4096)["hex"].lower()
    if core == "mgba":
        assert screen_after(lines).tobytes() == game.picture(scale=1).tobytes()
    assert lines == trace(rom, "--run", "r", "--store", store, "--speed", "reference", *EVERYTHING)


def test_a_window_and_each_source_of_inputs_give_the_same_frames(lines, tmp_path):
    window = trace(GAME_GB, "--play", PLAY, "--from", 75, "--frames", 85, *EVERYTHING)
    report = diff(tmp_path, lines, window)
    assert (report["frames"], report["unshared_frames"]) == (11, [79, 0])
    assert "first_difference" not in report and not report["identical"]
    (tmp_path / "steps").write_bytes(b"\xef\xbb\xbf# go\r\n" + PLAY.replace(";", "\r\n").encode())
    assert trace(GAME_GB, "--steps", tmp_path / "steps", *EVERYTHING) == lines
    assert trace(GAME_GB, "--play", PLAY.replace(";", " # so; far\n"), *EVERYTHING) == lines
    assert trace(GAME_GB, "--inputs", tmp_path / "a", *EVERYTHING) == lines


def test_a_run_is_traced_through_its_restores(serve, store, tmp_path):
    game = serve(GAME_GB, "--run", "r")
    game.advance(frames=30)
    game.checkpoint(label="here")
    game.advance(frames=20)
    game.restore(id="here")
    game.advance(frames=20)
    lines = trace(GAME_GB, "--run", "r", "--store", store)
    assert len(lines) == 70 and lines[50]["after"] == ["restore"]
    assert ram_after(lines) == ram_after(lines[:50])
    refused = cartwright("trace", GAME_GB, "--inputs", save(tmp_path / "t", lines), status=2)
    assert "before frame 51" in refused.stderr


def test_diff_names_the_frame_the_field_and_the_pixel(lines, traced, tmp_path):
    assert diff(tmp_path, lines, lines, status=0)["identical"]
    other = [json.loads(line) for line in traced.splitlines()]
    people = next(field for field in lines[0]["trace"]["fields"] if field["name"] == "people")
    address = people["offset"] + 8 + 3
    other[79]["ram"].append([address, 0, "7e"])
    spotted = screen_after(lines)
    spotted.putpixel((30, 40), (1, 2, 3))
    png = io.BytesIO()
    spotted.save(png, "PNG")
    other[-1]["screen"] = base64.b64encode(png.getvalue()).decode()

    report = diff(tmp_path, lines, other, "--picture", tmp_path / "d.png")
    assert report["first_difference"] == {"frame": 80, "part": "ram"}
    ram, screen = report["parts"]["ram"], report["parts"]["screen"]
    name = "people[2].x"
    where = {"frame": 80, "address": address, "field": name, "values": [0, 0x7E]}
    assert ram["first_difference"] == report["parts"]["fields"]["first_difference"] == where
    assert (ram["frames_agreeing"], ram["differing"]) == (79, 11) and 0.9999 < ram["share"] < 1
    assert [screen["first_difference"][key] for key in ("frame", "x", "y")] == [90, 30, 40]
    picture = Image.open(tmp_path / "d.png").convert("RGB")
    assert [picture.getpixel((x, 40)) for x in (194, 358)] == [(1, 2, 3), (255, 0, 0)]
    text = cartwright("diff", tmp_path / "a", tmp_path / "b", status=1).stdout
    assert f'frame 80, at 0x{address:04X}, field "{name}"' in text and "pixel 30,40" in text


def test_a_field_is_named_by_its_bits_and_through_its_pointer(lines, tmp_path):
    bits = [{"name": f"bit{n}", "offset": 1, "size": 1, "mask": 1 << n} for n in range(2)]
    target = {"offset": 0, "members": bits}
    about = {
        **lines[0]["trace"],
        "fields": [{"name": "p", "size": 2, "offset": 8, "target": target}],
    }
    start = {"frame": 1, "trace": about, "inputs": [], "ram": [[8, 0, "0a0000000000"]]}
    first, second = (
        [start, {"frame": 2, "inputs": [], "ram": [[8, 0, "0c"], [13, 0, flags]]}]
        for flags in ("01", "03")
    )
    assert diff(tmp_path, first, second)["parts"]["ram"]["first_difference"]["field"] == "p.bit1"


def test_two_cores_agree_on_our_game_once_it_has_started(lines, tmp_path):
    other = trace(GAME_GB, "--core", "gambatte", "--play", PLAY, *EVERYTHING)
    parts = diff(tmp_path, lines, other, "--from", 10)["parts"]
    assert parts["screen"]["share"] == parts["fields"]["share"] == 1
    assert parts["audio"]["share"] == 0


@pytest.mark.skipif(not importlib.util.find_spec("pyboy"), reason="PyBoy is not installed")
@pytest.mark.once
def test_pyboy_writes_the_same_format(lines, tmp_path):
    command = [sys.executable, TOP / "scripts/pyboy_trace.py", GAME_GB, save(tmp_path / "t", lines)]
    other = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    report = diff(tmp_path, lines[:70], other[:70], "--from", 50)
    assert report["unshared_bytes"] == 0
    assert report["parts"]["screen"]["share"] == report["parts"]["inputs"]["share"] == 1


def test_a_trace_saved_on_windows_reads_the_same(traced, tmp_path):
    (tmp_path / "a").write_text(traced)
    (tmp_path / "b").write_bytes(b"\xef\xbb\xbf" + traced.replace("\n", "\r\n\r\n").encode())
    cartwright("diff", tmp_path / "a", tmp_path / "b")


@pytest.mark.parametrize(
    "line, change, cause",
    [
        (1, {"trace": None}, "needs `trace`"),
        (3, {"frame": 9}, "go up by one"),
        (3, {"inputs": ["jump"]}, "Unknown button"),
        (3, {"inputs": "a"}, "list of buttons"),
        (3, {"ram": [[0xCFFF, 0, "0000"]]}, "within one bank"),
        (3, {"ram": [[0xC000, 0, "zz"]]}, "`ram`"),
        (3, {"ram": [[-1, 0, "00"]]}, "`ram`"),
        (3, {"ram": [[n, 9, "00"] for n in range(1025)]}, "1,024 banks"),
        (1, {"screen": "same"}, "PNG"),
        (3, {"registers": {"a": "1"}}, "`registers`"),
        (90, {"audio": 4}, "`audio`"),
    ],
)
def test_a_malformed_line_is_refused_by_name(lines, tmp_path, line, change, cause):
    good = save(tmp_path / "good", lines[:5])
    lines[line - 1].update(change)
    message = cartwright("diff", good, save(tmp_path / "bad", lines), status=2).stderr
    assert f"bad is malformed at line {line}:" in message and cause in message


def test_what_is_no_trace_of_this_rom_is_refused_by_name(lines, traced, tmp_path):
    def refusal(*arguments):
        return cartwright(*arguments, status=2, cwd=tmp_path).stderr

    save(tmp_path / "good", lines)
    (tmp_path / "cut").write_text(traced[:-9])
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "tiny.gb").write_bytes(tiny.game_boy())
    cartwright("trace", "tiny.gb", "--frames", 2, "--out", "foreign", cwd=tmp_path)
    assert "cut is malformed at line 90" in refusal("diff", "good", "cut")
    assert "empty is empty" in refusal("diff", "empty", "good")
    assert "tiny.gb is malformed at line 1" in refusal("diff", "good", "tiny.gb")
    assert "foreign is of another ROM" in refusal("diff", "good", "foreign")
    assert "good is of another ROM" in refusal("trace", "tiny.gb", "--inputs", "good")
    assert "no screens" in refusal("diff", "foreign", "foreign", "--picture", "p.png")
    assert "exists" in refusal("trace", "tiny.gb", "--out", "good")
    assert "no frame 5" in refusal("trace", "tiny.gb", "--play", "wait 2", "--from", 5)
    assert "registers" in refusal("trace", GAME_NES, "--registers")
    lines[0]["trace"]["format"] = 2
    assert "Upgrade" in refusal("diff", "good", save(tmp_path / "later", lines))


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_a_window_of_sound_is_a_slice_of_the_run_s(rom, core, serve, store, tmp_path):
    play(serve(rom, "--core", core, "--run", "r")).close()
    replay = "replay", "r", "--store", store, "--wav"
    cartwright(*replay, tmp_path / "all.wav")
    cartwright(*replay, tmp_path / "end.wav", "--from", 2, "--speed", "reference")
    cartwright("trace", rom, "--core", core, "--play", PLAY, "--wav", tmp_path / "trace.wav")
    (rate, whole), (_, end) = samples(tmp_path / "all.wav"), samples(tmp_path / "end.wav")
    assert len(whole) / 2 / rate == pytest.approx(90 / 59.73, abs=0.04)
    assert len(end) / 2 / rate == pytest.approx(20 / 59.73, abs=0.002)
    assert end == whole[-len(end) :] and max(end) - min(end) > 2000
    assert samples(tmp_path / "trace.wav") == (rate, whole)


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_a_tone_has_its_pitch_on_its_side(core, tmp_path):
    left_only, period_for_512_hz = tiny.store(0xFF25, [0x20]), [0x00, 0x87]
    rom = tiny.game_boy(left_only, tiny.store(0xFF16, [0x80, 0xF0, *period_for_512_hz]))
    (tmp_path / "tone.gb").write_bytes(rom)
    options = "--core", core, "--from", 31, "--frames", 90, "--wav", "tone.wav"
    cartwright("trace", "tone.gb", *options, cwd=tmp_path)
    rate, both = samples(tmp_path / "tone.wav")
    left, right = both[::2], both[1::2]
    middle = sum(left) / len(left)
    rises = sum(a < middle <= b for a, b in zip(left, left[1:], strict=False))
    assert rises * rate / len(left) == pytest.approx(512, abs=2)
    assert max(right) - min(right) < (max(left) - min(left)) / 20


@pytest.mark.once
def test_a_video_has_sound_of_its_own_length(serve, store, tmp_path):
    play(serve(GAME_GB, "--run", "r")).close()
    (tmp_path / "out").mkdir()
    video = tmp_path / "out/a b.mp4"
    cartwright("replay", "r", "--store", store, "--video", video, "--scale", 1)
    assert list(video.parent.iterdir()) == [video]
    decode = ["ffmpeg", "-v", "error", "-i", video, "-ar", "8000", "-ac", "1", "-f", "s16le", "-"]
    sound = array.array("h", subprocess.check_output(decode))
    assert len(sound) / 8000 == pytest.approx(90 / 59.73, abs=0.08) and max(sound) > 1000
