"""The limits of contracts, discovery documents, traces, movies and the fuzzer."""

import hashlib
import json
import shutil
import wave

import pytest
import tiny_roms as tiny
from caps import KIB, MIB, capped, refusal_of, vast_game
from harness import GAME_GB, cartwright, cartwright_json
from movies import fm2
from test_movies import archive, bk2

pytestmark = pytest.mark.once  # the sanitizers' own memory is past any cap
FRAMES = 0xC100  # where COUNTER counts them, in three bytes with the highest first
COUNTER = tiny.game_boy(tiny.wait(1), bytes.fromhex("2102c1 34 2006 2d 34 2002 2d 34 c35001"))


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def discovery(folder, rom, channels, inputs=0):
    document = {
        "schemaVersion": 1,
        "romMd5": hashlib.md5(rom.read_bytes()).hexdigest(),
        "exploration": {"inputs": ["none"] * inputs},
        "channels": [{"addresses": [FRAMES + i]} for i in range(channels)],
    }
    return written(folder / "discovery.json", json.dumps(document))


@pytest.fixture
def counter(tmp_path):
    return written(tmp_path / "counter.gb", COUNTER)


# ---- Contracts and discovery documents ----


def test_a_contract(serve, counter, tmp_path, store):
    with serve(counter, "--run", "r") as game:
        game.advance(frames=2400)
    path = tmp_path / "goal.json"
    derive = "contract", "derive", path, "r", "--store", store, "--discovery"
    assert "64 channels" in refusal_of(*derive, discovery(tmp_path, counter, 65))
    cartwright(*derive, discovery(tmp_path, counter, 64), **capped())
    derived = json.loads(path.read_text())

    def verify(milestones, frames):
        changes = {
            "milestones": [{"field": "ch_c101", "at_least": 1}] * milestones,
            "reference": {"frames": frames},
        }
        written(path, json.dumps(derived | changes).ljust(MIB))
        return "contract", "verify", path, "r", counter, "--store", store

    assert cartwright_json(*verify(256, 10**8), **capped())["earned"] == 256
    assert "100000000" in refusal_of("contract", "calibrate", path, counter, "--frames", 10**8 + 1)
    assert "1 to 256 milestones" in refusal_of(*verify(257, 10**8))
    assert "1 to 100000000 frames" in refusal_of(*verify(256, 10**8 + 1))


def test_the_fields_that_a_contract_is_derived_from(serve, tmp_path, store):
    with serve(GAME_GB, "--run", "r") as game:
        game.advance(frames=200)

    def derive(count):
        fields = ",".join(["won"] * (count - 1) + ["scene"])
        return "contract", "derive", tmp_path / "c.json", "r", "--store", store, "--fields", fields

    assert "at most 512 fields" in refusal_of(*derive(513))
    assert cartwright_json(*derive(512), **capped())["milestones"]


@pytest.mark.heavy
def test_the_rises_that_a_contract_is_derived_from(serve, counter, tmp_path, store):
    """512 times a number that rises at each reading, which is every 8 frames."""
    document = discovery(tmp_path, counter, 1)
    written(
        document, document.read_text().replace(f"[{FRAMES}]", str([FRAMES + i for i in range(3)]))
    )
    with serve(counter, "--run", "r") as game:
        for _ in range(19):
            game.advance(frames=3600)

    def derive(count):
        source = "--discovery", document, "--fields", ",".join(["ch_c100_c101_c102"] * count)
        return "contract", "derive", tmp_path / "c.json", "r", "--store", store, *source

    assert "more than 4194304 times" in refusal_of(*derive(512), seconds=30)
    assert len(cartwright_json(*derive(32), **capped(seconds=30))["milestones"]) == 256


@pytest.mark.parametrize("channels, inputs", [(65, 1), (1, 20_001)])
def test_too_much_in_a_discovery_document(counter, tmp_path, channels, inputs):
    read = "--read-playproof", discovery(tmp_path, counter, channels, inputs)
    refusal = refusal_of("profile", "discover", counter, "--play", "wait 1", *read)
    assert "64 channels or 20000 inputs" in refusal


@pytest.mark.heavy
def test_a_request_to_the_playproof_worker():
    request = json.dumps({"id": 1, "method": "evidence"})
    lines = "".join(request.ljust(size) + "\n" for size in (128 * MIB, 128 * MIB + 1, 0))
    answers = cartwright("playproof", input=lines, **capped()).stdout.splitlines()
    within, beyond, after = (json.loads(answer)["error"] for answer in answers)
    assert "`boot` first" in within and "128 MiB" in beyond and after == within


@pytest.mark.heavy
def test_the_largest_discovery_document(tmp_path):
    rom = written(tmp_path / "game.gb", tiny.platformer())
    read = "--read-playproof", discovery(tmp_path, rom, 64, 20_000)
    words = "profile", "discover", rom, "--play", "wait 10", *read
    assert len(cartwright_json(*words, **capped(seconds=120))["channels"]) == 64


@pytest.mark.heavy
def test_the_states_that_verifying_keeps(serve, store, tmp_path):
    rom, *core = vast_game(tmp_path, 8 * MIB)
    verify = "runs", "verify", "r", rom, *core, "--store", store
    caps = {"memory": 2048 * MIB, "seconds": 120}
    with serve(rom, *core, "--run", "r") as game:
        ids = [game.advance(frames=1) and game.checkpoint()["id"] for _ in range(128)]
        for checkpoint in ids[:20]:
            game.restore(id=checkpoint)
        assert cartwright_json(*verify, **capped(**caps))["used"]["restores"] == 20
        for checkpoint in ids[20:]:
            game.restore(id=checkpoint)
    assert "1024 MiB" in refusal_of(*verify, **caps)
    shutil.rmtree(store)


# ---- Traces ----


def trace_of(path, ram, **about):
    about |= {"format": 1, "rom": {"sha256": "0" * 64}, "core": {"name": "any"}}
    return written(path, json.dumps({"frame": 1, "trace": about, "inputs": [], "ram": ram}))


def test_the_banks_of_a_trace(tmp_path):
    path = trace_of(tmp_path / "trace", [[0, bank, "00" * KIB] for bank in range(1024)])
    assert cartwright_json("diff", path, path, **capped())["parts"]["ram"]["compared"] == MIB
    trace_of(path, [[0, bank, "00"] for bank in range(1025)])
    assert "1,024 banks" in refusal_of("diff", path, path)


@pytest.mark.parametrize("count", [65_536, 65_537])
def test_the_fields_that_a_trace_names(tmp_path, count):
    fields = [{"name": "a", "offset": 0, "size": 1, "count": count, "first": 1, "stride": 1}]
    first = trace_of(tmp_path / "a", [[0, 0, "00" * count]], fields=fields)
    second = trace_of(tmp_path / "b", [[0, 0, "01" * count]], fields=fields)
    parts = cartwright_json("diff", first, second, status=1, **capped())["parts"]
    assert (parts["ram"]["differing"], parts["fields"]["differing"]) == (count, 65_536)


@pytest.mark.heavy
def test_the_line_and_the_ram_of_a_trace(tmp_path):
    caps = {"memory": 1024 * MIB, "seconds": 30}
    small, path = trace_of(tmp_path / "small", [[0, 0, "00"]]), tmp_path / "large"
    line = trace_of(path, [[0, bank, "00" * MIB] for bank in range(64)]).read_bytes()
    report = cartwright_json(
        "diff", written(path, line.ljust(144 * MIB)), small, status=0, **capped(**caps)
    )
    assert report["unshared_bytes"] == 64 * MIB - 1
    assert "144 MiB" in refusal_of("diff", written(path, line.ljust(144 * MIB + 1)), small, **caps)
    one_more = line.replace(b"]]}", b'], [0, 64, "00"]]}')
    assert "64 MiB" in refusal_of("diff", written(path, one_more), small, **caps)
    path.unlink()


@pytest.mark.heavy
def test_ten_minutes_of_steps_trace_and_sound(tmp_path):
    steps = written(tmp_path / "steps", "press a 1 1\n" * 18_000)
    trace, sound = tmp_path / "trace", tmp_path / "sound.wav"
    caps = capped(seconds=60)
    cartwright("trace", GAME_GB, "--steps", steps, "--out", trace, "--wav", sound, **caps)
    assert cartwright_json("diff", trace, trace, **caps)["frames"] == 36_000
    with wave.open(str(sound)) as file:
        assert file.getnframes() == pytest.approx(36_000 * 70_224 / 128, abs=600)


# ---- Movies. test_movies.py has their sizes and their frames. ----


def test_the_other_lines_of_a_movie(tmp_path):
    def movie(lines):
        comments = "\n".join(["comment x"] * (lines - 4))
        return written(tmp_path / "m.fm2", fm2(["|0|........|........||"], comments))

    assert len(cartwright_json("movie", "info", movie(100_000), **capped())["comments"]) == 99_996
    assert "100000 lines" in refusal_of("movie", "info", movie(100_001))


def test_the_columns_of_a_movie(tmp_path):
    def movie(columns):
        key = "".join(f"Key {i}|" for i in range(columns))
        return written(
            tmp_path / "m.bk2", bk2(log=f"LogKey:#{key}\n" + f"|{'.' * columns}|\n" * 999)
        )

    assert cartwright_json("movie", "info", movie(1024), **capped())["frames"] == 999
    assert "1024 columns" in refusal_of("movie", "info", movie(1025))


def test_the_settings_of_a_movie(tmp_path):
    path = written(tmp_path / "m.bk2", bk2(settings="{".ljust(MIB - 1) + "}"))
    assert cartwright_json("movie", "info", path, **capped())["frames"] == 1
    assert "1 MiB" in refusal_of("movie", "info", written(path, bk2(settings="{".ljust(MIB) + "}")))


def test_the_entries_of_a_zipped_movie(tmp_path):
    def movie(entries):
        others = {f"{i}.txt": "" for i in range(entries - 1)}
        return written(
            tmp_path / "m.zip", archive(others | {"m.fm2": fm2(["|0|........|........||"])})
        )

    assert cartwright_json("movie", "info", movie(1000), **capped())["frames"] == 1
    assert "1000 entries" in refusal_of("movie", "info", movie(1001))


# ---- The fuzzer ----


def search(store, *arguments, frames=200):
    return (
        "fuzz",
        *arguments,
        "--workers",
        1,
        "--find",
        "none",
        "--frames",
        frames,
        "--store",
        store,
    )


def test_the_fields_of_a_cell_and_the_workers(store):
    def novelty(count):
        return search(store, GAME_GB, "--novelty", ",".join(["scene"] * count))

    assert cartwright_json(*novelty(16), **capped())["cells"] > 0
    assert "16 fields" in refusal_of(*novelty(17))
    assert "1024" in refusal_of("fuzz", GAME_GB, "--workers", 1025, "--store", store)


@pytest.mark.heavy
def test_the_ram_that_the_fuzzer_watches(tmp_path, store):
    rest, caps = KIB, {"memory": 2048 * MIB, "seconds": 60}  # its battery RAM
    within = search(store, *vast_game(tmp_path, 8 * MIB - rest - 1))
    assert cartwright_json(*within, **capped(**caps))["frames"] >= 200
    assert "8 MiB" in refusal_of(*search(store, *vast_game(tmp_path, 8 * MIB - rest)), **caps)


# ---- Test ROMs ----


def test_a_folder_of_test_roms_is_searched_to_any_depth(tmp_path):
    (folder := tmp_path.joinpath(*"d" * 40)).mkdir(parents=True)
    for place in tmp_path, folder:
        written(place / "test.gb", tiny.game_boy(tiny.send(b"Passed")))
    assert cartwright("testrom", tmp_path, "--headless", **capped()).stdout.count("test.gb") == 2
