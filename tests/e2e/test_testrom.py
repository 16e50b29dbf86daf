"""`cartwright testrom`: each judge on ROMs made here, and the outside suites."""

import json
import re
from dataclasses import replace

import pytest
import suites
import tiny_roms as tiny
from harness import TOP, cartwright, cartwright_json
from PIL import Image
from tiny_roms import BREAKPOINT, FAILURE, FIBONACCI, game_boy, send, wait

FRAME = 70224


@pytest.fixture
def trial(tmp_path):
    def run(rom, verdict, *options, name="rom", limit=("--max-frames", 60), status=None):
        (tmp_path / name).write_bytes(rom)
        status = int(verdict != "passed") if status is None else status
        result = cartwright_json(
            "testrom", name, "--headless", *limit, *options, status=status, cwd=tmp_path
        )
        assert result["verdict"] == verdict, result
        return result

    return run


def picture(tmp_path, color, size=(160, 144)):
    Image.new("RGB", size, color).save(tmp_path / "reference.png")
    return "--reference", "reference.png"


def test_serial_output_is_judged_and_logged_whole(trial, tmp_path):
    text = b"one\n\nPassed all\xff tests\n"
    rom = game_boy(BREAKPOINT, send(text[:11]), wait(5), send(text[11:]))
    result = trial(rom, "passed", "--serial-log", "log")
    assert (result["judge"], result["message"]) == ("serial", "one Passed all tests")
    assert (tmp_path / "log").read_bytes() == text
    trial(game_boy(send(b"Passed 1, Failed 2")), "failed", "--speed", "reference")


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_cartridge_ram_is_judged_once_the_test_has_ended(trial, tmp_path, core):
    rom = game_boy(tiny.report_in_ram(0, b"fine"))
    result = trial(rom, "passed", "--core", core, "--cart-ram-out", "ram")
    assert (result["judge"], result["message"]) == ("ram", "Status 0: fine")
    ram = (tmp_path / "ram").read_bytes()
    assert len(ram) == 8192 and ram.startswith(b"\0" + tiny.SIGNATURE + b"fine")
    trial(rom, "timed out", "--core", core, "--judge", "ram", limit=("--max-frames", 15))
    trial(game_boy(tiny.report_in_ram(3)), "failed", "--core", core)


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_registers_are_judged_and_written(trial, tmp_path, core):
    trial(game_boy(wait(3), FIBONACCI, BREAKPOINT), "passed", "--core", core, "--state-out", "s")
    state = json.loads((tmp_path / "s").read_text())
    assert [state["registers"][name] for name in "bcdehl"] == [3, 5, 8, 13, 21, 34]
    assert state["cycles"] == state["frames"] * FRAME
    trial(game_boy(FAILURE, BREAKPOINT), "failed", "--core", core)
    trial(game_boy(BREAKPOINT, bytes.fromhex("00 18fd")), "failed", "--core", core)


def test_a_breakpoint_alone_fails_only_a_rom_that_is_known_to_report_by_registers(trial):
    trial(game_boy(BREAKPOINT), "timed out")
    trial(game_boy(BREAKPOINT), "failed", "--judge", "registers")
    trial(game_boy(FIBONACCI), "timed out")


def test_one_judge_s_failure_outweighs_another_s_pass(trial):
    trial(game_boy(send(b"Passed"), FAILURE, BREAKPOINT), "failed")


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_the_screen_must_stay_the_reference(trial, tmp_path, core):
    rom = game_boy(tiny.fill_screen(3), wait(3), tiny.fill_screen(1))
    trial(rom, "passed", "--core", core, *picture(tmp_path, "#aaaaaa"))
    trial(rom, "failed", "--core", core, *picture(tmp_path, "#000000"))
    Image.new("RGB", (160, 144), "#aaaaaa").save(tmp_path / "reference.png")
    with Image.open(tmp_path / "reference.png") as spotted:
        spotted.putpixel((7, 9), (85, 85, 85))
        spotted.save(tmp_path / "spotted.png")
    result = trial(rom, "failed", "--core", core, "--reference", "spotted.png")
    assert result["message"] == "1 of 23040 pixels differ from the reference, first at 7,9."


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_colours_are_the_palette_s_own(trial, tmp_path, core):
    red = b"".join(tiny.store(0xFF69, [byte]) for byte in b"\x1f\0" * 4)
    rom = game_boy(wait(1), tiny.store(0xFF68, [0x80]), red, color=True)
    trial(rom, "passed", "--core", core, *picture(tmp_path, "#ff0000"))
    trial(rom, "failed", "--core", core, *picture(tmp_path, "#f70000"))
    trial(rom, "passed", "--core", core, *picture(tmp_path, "#f70000"), "--tolerance", 8)


def test_the_screenshot_is_of_the_breakpoint(trial, tmp_path):
    rom = game_boy(tiny.fill_screen(3), wait(20), BREAKPOINT, tiny.fill_screen(0))
    shot = "--screenshot-on-breakpoint", "shot.png", "--force"
    trial(rom, "not judged", *shot, status=0)
    assert Image.open(tmp_path / "shot.png").getcolors() == [(23040, (0, 0, 0))]
    trial(rom, "passed", *shot, *picture(tmp_path, "black"))
    trial(rom, "failed", *shot, *picture(tmp_path, "white"))
    trial(game_boy(tiny.fill_screen(0)), "timed out", *shot, *picture(tmp_path, "white"))


@pytest.mark.parametrize(
    "core, color", [("mgba", True), ("mgba", False), ("gambatte", True)], ids=str
)
def test_the_mode_chooses_the_hardware(trial, core, color):
    on_color_hardware = bytes.fromhex("fe11 2809") + FAILURE + bytes.fromhex("2009") + FIBONACCI
    rom = game_boy(on_color_hardware, BREAKPOINT, color=color)
    trial(rom, "passed", "--core", core, "--mode", "cgb")
    trial(rom, "failed", "--core", core, "--mode", "dmg")
    trial(rom, "passed" if color else "failed", "--core", core)


def test_what_a_core_cannot_show_is_not_judged(trial, tmp_path):
    rom, gambatte = game_boy(send(b"Passed"), BREAKPOINT), ("--core", "gambatte")
    result = trial(rom, "not judged", *gambatte, "--serial-log", "log")
    assert "serial port" in result["message"] and result["unwritten"] == ["serial-log"]
    assert not (tmp_path / "log").exists()
    result = trial(rom, "not judged", *gambatte, "--screenshot-on-breakpoint", "shot.png")
    assert "breakpoints" in result["message"]
    assert "plain Game Boy" in trial(rom, "not judged", *gambatte, "--mode", "cgb")["message"]


def test_a_gba_rom_is_judged_by_the_register_that_it_evaluates(trial):
    trial(tiny.gba(12, 0), "passed")
    assert trial(tiny.gba(7, 230), "failed")["message"] == "r7 holds 230."
    trial(tiny.gba(12, 0, evaluates=False), "timed out")


def test_a_nes_rom_shows_its_ram_without_a_battery_and_gets_its_reset(trial):
    assert trial(tiny.nes(0), "passed")["message"] == "Status 0: after reset"
    trial(tiny.nes(2), "failed", limit=("--max-cycles", 10**6))


def test_a_verdict_depends_on_no_name_title_or_limit(trial):
    reports = {
        "passed": [send(b"Passed"), tiny.report_in_ram(0), FIBONACCI + BREAKPOINT],
        "failed": [send(b"Failed"), tiny.report_in_ram(1), FAILURE + BREAKPOINT],
    }
    guises = [("Passed cpu_instrs.gb", b"CPU_INSTRS", 30 * FRAME), ("x.GBC", b"", 10**9 + 7)]
    for verdict, codes in reports.items():
        for code in codes:
            results = [
                trial(game_boy(code, title=title), verdict, name=name, limit=("--max-cycles", most))
                for name, title, most in guises
            ]
            assert len({(result["message"], result["frames"]) for result in results}) == 1


def test_the_limit_stops_a_silent_rom_and_cuts_no_report_short(trial):
    assert trial(game_boy(), "timed out", limit=("--max-cycles", 5 * FRAME + 1))["frames"] == 6
    rom = game_boy(send(b"Passed"), wait(4), send(b", then Failed"))
    trial(rom, "failed", limit=("--max-cycles", 2 * FRAME))


def test_a_folder_is_tried_whole(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.gb").write_bytes(b"no ROM")
    (tmp_path / "b.GB").write_bytes(game_boy(send(b"Passed")))
    (tmp_path / "deep/c.gba").write_bytes(tiny.gba(12, 1))
    (tmp_path / "readme.txt").write_text("Passed")
    results = cartwright_json("testrom", tmp_path, status=2)
    assert [result["verdict"] for result in results] == ["refused", "passed", "failed"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("a.gb --mode sgb", "dmg or cgb"),
        ("b.gba --mode dmg", "for Game Boy ROMs"),
        ("a.gb --max-cycles 0", "--max-cycles"),
        ("a.gb --judge screen", "--reference"),
        ("a.gb --judge name", "serial, ram"),
        ("a.gb --reference a.gb", "no PNG"),
        ("a.gb --reference clear.png", "transparent"),
        ("a.gb --serial-log a.gb", "exists"),
        ("a.gb b.gba --state-out s", "one ROM"),
        ("absent.gb", "absent.gb"),
    ],
)
def test_bad_input_is_refused_by_name(tmp_path, arguments, cause):
    (tmp_path / "a.gb").write_bytes(game_boy())
    (tmp_path / "b.gba").write_bytes(tiny.gba(0, 0))
    Image.new("RGBA", (160, 144)).save(tmp_path / "clear.png")
    assert cause in cartwright("testrom", *arguments.split(), status=2, cwd=tmp_path).stderr


def published_shortfalls(core):
    section = (
        (TOP / "docs/test-rom-results.md").read_text().split(f"## {core} ")[1].split("\n## ")[0]
    )
    rows = re.findall(r"^\| (\w+) \| (failed|timed out|not judged).*? \| (.*) \|$", section, re.M)
    return {
        (suite, name): verdict
        for suite, verdict, names in rows
        for name in re.findall("`(.*?)`", names)
    }


def disguise(rung, folder):
    """The same test under another name, without a title, and with another limit."""
    rom = bytearray(rung.rom.read_bytes())
    title = {".gba": slice(0xA0, 0xAC), ".nes": slice(0)}.get(rung.rom.suffix, slice(0x134, 0x143))
    rom[title] = bytes(len(rom[title]))
    path = folder / f"unnamed{rung.rom.suffix}"
    path.write_bytes(rom)
    return replace(rung, rom=path, seconds=rung.seconds + 3)


@pytest.mark.heavy
@pytest.mark.once
@pytest.mark.parametrize("core", ["mgba", "gambatte", "nestopia"])
def test_the_outside_suites_give_the_published_verdicts_in_disguise(core, tmp_path):
    rungs = suites.rungs_by_core()[core]
    if not rungs:
        pytest.skip("the outside test suites are absent")
    published = published_shortfalls(core)
    expected = {(r.suite, r.name): published.get((r.suite, r.name), "passed") for r in rungs}
    found = {(r.suite, r.name): suites.climb(disguise(r, tmp_path), core)["verdict"] for r in rungs}
    assert found == expected
