import hashlib
import zipfile

import pytest
from harness import GAME_GB, GAME_GBA, cartwright, cartwright_json

GB, GBA = GAME_GB.read_bytes(), GAME_GBA.read_bytes()


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("name", ["GAME.GB", "game.gba", "game.bin", "no extension", "Poké é.Zip"])
@pytest.mark.parametrize("data, system", [(GB, "gb"), (GBA, "gba")], ids=["gb", "gba"])
def test_a_rom_is_known_by_its_contents(tmp_path, name, data, system):
    (tmp_path / name).write_bytes(data)
    info = cartwright_json("info", tmp_path / name)
    assert info["rom"]["sha256"] == hashlib.sha256(data).hexdigest()
    assert (info["rom"]["system"], info["mode"]) == (system, "ram")


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_a_zip_may_hold_more_than_the_rom(tmp_path, core):
    files = {
        "README.md": "# Read me\n" * 500,
        "__MACOSX/._GAME.GB": b"\0\5\x16\7" + bytes(4000),
        "folder/": "",
        "folder/Jeu é.GB": GB,
        "game.sav": bytes(8192),
    }
    info = cartwright_json("info", zipped(tmp_path / "game.dat", files), "--core", core)
    assert info["rom"]["sha256"] == hashlib.sha256(GB).hexdigest()


def bad_roms(folder):
    def plain(name, data):
        (folder / name).write_bytes(data)
        return folder / name

    huge = plain("huge.gba", GBA)
    with huge.open("ab") as file:
        file.truncate(2**33)
    whole = zipped(folder / "whole.zip", {"a.gb": GB}).read_bytes()
    return [
        (folder / "absent.gb", "No such file"),
        (folder, "a folder"),
        (plain("empty.gb", b""), "is empty"),
        (plain("short.gb", GB[:40000]), "has 40000 bytes, and its header says 65536"),
        (plain("text.gba", b"hello\n" * 9000), "is not a ROM"),
        (plain("text.txt", b"hello\n" * 9000), "ending in .txt"),
        (plain("big.gba", GBA.ljust(32 * 2**20 + 1, b"\0")), "at most 32 MiB"),
        (huge, "too large"),
        (zipped(folder / "none.zip", {"a.txt": "x"}), "holds no ROM"),
        (zipped(folder / "two.zip", {"a.gb": GB, "é.gba": GBA}), "(a.gb, é.gba)"),
        (zipped(folder / "bomb.zip", {"a.gb": GB.ljust(40 * 2**20, b"\0")}), "limit is 8 MiB"),
        (plain("cut.zip", whole[: len(whole) // 2]), "Cannot unpack"),
    ]


def test_a_bad_rom_is_refused_with_its_cause(tmp_path, store):
    for path, cause in bad_roms(tmp_path):
        done = cartwright("serve", path, "--store", store, status=2, input="")
        assert cause in done.stderr and done.stdout == ""
    assert cartwright_json("runs", "list", "--store", store) == []


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--speed", "warp"], "warp"),
        (["--clock", "01/02/2024"], "ISO 8601"),
        (["--clock", "1999-01-01"], "2000 to 2099"),
        (["--core", "nonesuch"], "nonesuch"),
        (["--profile", "/no/such/folder"], "profile.lua"),
        (["--save", "/no/such.sav"], "battery save"),
        (["--colour"], "--colour"),
        (["extra"], "Too many"),
    ],
)
def test_a_bad_option_is_named(arguments, cause):
    assert cause in cartwright("info", GAME_GB, *arguments, status=2).stderr


def test_another_revision_is_visual_and_gives_both_digests(tmp_path):
    revised = GB[:-1] + bytes([GB[-1] ^ 1])
    (tmp_path / "revised.gb").write_bytes(revised)
    info = cartwright_json("info", tmp_path / "revised.gb")
    assert (info["mode"], info["profile"]) == ("visual", None)
    assert hashlib.sha256(revised).hexdigest() in info["mode_reason"]
    assert hashlib.sha256(GB).hexdigest() in info["mode_reason"]


@pytest.mark.parametrize("text", ["2030-05-06", "20300506", "2030-05-06 00:00", "20300506T000000Z"])
def test_a_clock_is_read_in_each_of_its_forms(text):
    assert cartwright_json("info", GAME_GB, "--clock", text)["clock"] == "2030-05-06T00:00:00Z"
