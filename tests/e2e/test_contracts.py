"""Contracts and claims: what honest runs earn, and what doctored ones do not."""

import contextlib
import hashlib
import json
import shutil
import sqlite3
import struct

import pytest
import story
from harness import (
    GAME_GB,
    GAME_GBA,
    GAME_NES,
    TOP,
    Server,
    cartwright,
    cartwright_json,
    outside_rom,
)
from test_libbet import LIBBET

COLUMNS = "seq, frame, method, params, result, actor, action_id, side, inputs, blob, digests"


def export(store, name):
    cartwright("runs", "export", name, store / f"{name}.cwrun", "--store", store)
    return store / f"{name}.cwrun"


def reference(folder, rom, script):
    """A run by one of our scripts as a file, and its contract."""
    cartwright("run", TOP / "scripts/play" / script, rom, "--store", folder, "--run", "reference")
    cartwright("contract", "derive", folder / "goal.json", "reference", "--store", folder)
    return export(folder, "reference"), folder / "goal.json"


@pytest.fixture(scope="module")
def won(tmp_path_factory):
    return reference(tmp_path_factory.mktemp("won"), GAME_GB, "lanternfall.lua")


def edited(contract, folder, **changes):
    path = folder / "edited.json"
    path.write_text(json.dumps({**json.loads(contract.read_text()), **changes}))
    return path


@pytest.fixture
def companion(won, tmp_path):
    """A short contract: leave the loft, and accept the first companion."""
    milestones = [
        {"field": "player.map", "at_least": 1},
        {"field": "vault.party_count", "equals": 1},
    ]
    return edited(won[1], tmp_path, milestones=milestones)


def accept_companion(game):
    story.to_question(game).select_menu_entry(entry="YES")
    game.advance_dialog()
    return game


def verify(contract, run, *options, rom=GAME_GB, status=0):
    return cartwright_json("contract", "verify", contract, run, rom, *options, status=status)


def rejection(*arguments, **options):
    report = verify(*arguments, **options, status=1)
    assert not report["accepted"]
    return report["rejected"]["code"], report["earned"]


def doctored(file, folder, sql, *values, rechain=True):
    """A copy with this change and, as a forger would leave it, a chain that matches."""
    copy = shutil.copy(file, folder / "doctored.cwrun")
    with contextlib.closing(sqlite3.connect(copy)) as database, database:
        assert database.execute(sql, values).rowcount
        rows = database.execute(f"SELECT {COLUMNS} FROM journal ORDER BY seq").fetchall()
        chain = bytes(32)
        for seq, frame, *rest in rows if rechain else []:
            message = b""
            for part in (chain, struct.pack("<q", seq), struct.pack("<q", frame), *rest):
                data = part.encode() if isinstance(part, str) else part
                message += b"\xff" * 4 if data is None else struct.pack("<I", len(data)) + data
            chain = hashlib.sha256(message).digest()
            database.execute("UPDATE journal SET chain = ? WHERE seq = ?", (chain, seq))
    return copy


def idle_for(frames, rom, store):
    with Server(rom, "--store", store, "--run", "idle") as game:
        for done in range(0, frames, 3600):
            game.advance(frames=min(3600, frames - done))
    return export(store, "idle")


def without_start_button(run, folder):
    """The first press becomes a wait of the same length."""
    with contextlib.closing(sqlite3.connect(run)) as database:
        query = "SELECT seq, inputs FROM journal WHERE method = 'press' ORDER BY seq"
        presses = database.execute(query).fetchall()
    for seq, inputs in presses:
        waits = b"".join(bytes(4) + inputs[at + 4 : at + 8] for at in range(0, len(inputs), 8))
        sql = "UPDATE journal SET inputs = ? WHERE seq = ?"
        run = shutil.move(doctored(run, folder, sql, waits, seq), folder / "waits.cwrun")
    return run


def check_reference_idle_and_doctored(run, contract, rom, folder):
    same = verify(contract, run, rom=rom)
    assert same["earned"] == same["of"] and same["entries_compared"] == same["entries"] > 20
    other = verify(contract, run, "--core", "gambatte", rom=rom)
    assert (other["core"]["name"], other["recorded_core"]["name"]) == ("gambatte", "mgba")
    assert (other["earned"], other["entries_compared"]) == (same["of"], 0)
    assert rejection(contract, idle_for(same["frames"], rom, folder), rom=rom) == ("not_earned", 0)
    forged = without_start_button(run, folder)
    assert rejection(contract, forged, rom=rom) == ("not_reproduced", 0)
    assert rejection(contract, forged, "--core", "gambatte", rom=rom) == ("not_earned", 0)
    return same


@pytest.mark.once
def test_a_contract_holds_on_both_cores_and_against_idle_and_doctored_runs(won, tmp_path):
    run, contract = won
    milestones = json.loads(contract.read_text())["milestones"]
    assert milestones[-1] == {"field": "won", "at_least": 1}
    assert [each["at_least"] for each in milestones if each["field"] == "vault.badges"] == [1, 3]
    report = check_reference_idle_and_doctored(run, contract, GAME_GB, tmp_path)
    assert report["used"]["composite_actions"]["walk_to"] > 5
    assert report["chain"] == cartwright_json("replay", run, GAME_GB)["chain"]


def test_libbets_first_floor(tmp_path):
    rom = outside_rom(LIBBET, "libbet.gb")
    run, contract = reference(tmp_path, rom, "libbet.lua")
    calibrated = cartwright_json("contract", "calibrate", contract, rom)
    assert calibrated["milestones"] == [{"field": "floor", "at_least": 2}]
    check_reference_idle_and_doctored(run, contract, rom, tmp_path)


@pytest.mark.parametrize(
    "sql, cause",
    [
        ("UPDATE journal SET result = '{}' WHERE seq = 9", "entry 9 does not match its hash"),
        ("DELETE FROM journal WHERE seq = 9", "entry 9 is missing"),
        ("DELETE FROM journal WHERE seq > 9", "cut short"),
    ],
)
def test_an_altered_journal_is_named(won, tmp_path, sql, cause):
    copy = doctored(won[0], tmp_path, sql, rechain=False)
    rejected = verify(won[1], copy, status=1)["rejected"]
    assert rejected["code"] == "journal_altered" and cause in rejected["message"]


@pytest.mark.parametrize("span", [(0x800, 0, 1), (0, 1, 1), (0, 0, 2**32 - 1)])
def test_inputs_that_no_pad_gives_are_rejected(won, tmp_path, span):
    sql = "UPDATE journal SET inputs = ? WHERE seq = 1"
    copy = doctored(won[0], tmp_path, sql, struct.pack("<HHI", *span))
    assert rejection(won[1], copy) == ("impossible_action", 0)


def test_restores_go_back_to_the_verifiers_own_states(companion, serve, store, tmp_path):
    game = story.to_question(serve(GAME_GB, "--run", "r", "--clock", "2030-05-06T07:08:09Z"))
    game.checkpoint(label="asked")
    snapshot = game.snapshot()["id"]
    game.advance_clock(seconds=90)  # the same RAM and screen, in another state
    game.restore_snapshot(id=snapshot)
    game.reset()
    game.restore(id="asked")
    game.select_menu_entry(entry="YES")
    game.advance_dialog()
    game.close()
    run = doctored(export(store, "r"), tmp_path, "DELETE FROM blobs")
    for core in ("mgba", "gambatte"):
        used = verify(companion, run, "--core", core)["used"]
        assert (used["restores"], used["resets"], used["clock_seconds"]) == (2, 1, 90)


def test_milestones_of_two_lines_of_play_do_not_add_up(won, serve, store, tmp_path):
    game = story.to_loft(serve(GAME_GB, "--run", "r"))
    start = game.look("fields")["player"]
    game.checkpoint(label="loft")
    game.walk_to(x=start["x"] - 1, y=start["y"])
    game.restore(id="loft")
    game.walk_to(x=start["x"] + 1, y=start["y"])
    game.close()
    left, right = ({"field": "player.x", "equals": start["x"] + step} for step in (-1, 1))
    run = export(store, "r")
    verify(edited(won[1], tmp_path, milestones=[left]), run)
    verify(edited(won[1], tmp_path, milestones=[right]), run)
    assert rejection(edited(won[1], tmp_path, milestones=[left, right]), run) == ("not_earned", 1)
    options = ("derive", tmp_path / "path.json", run, GAME_GB, "--visits", "player.x")
    derived = cartwright_json("contract", *options)["milestones"]
    assert right in derived and left not in derived


def test_a_state_from_elsewhere_earns_nothing(won, companion, serve, store, tmp_path):
    accept_companion(serve(GAME_GB, "--run", "honest")).close()
    state = tmp_path / "state.cwcp"
    cartwright("checkpoint", "export", "honest", "latest", state, "--store", store)
    serve(GAME_GB, "--run", "loads").close()
    cartwright("checkpoint", "import", "loads", state, "--label", "gift", "--store", store)
    serve(GAME_GB, "--run", "loads").restore(id="gift")
    assert rejection(companion, export(store, "loads")) == ("foreign_state", 0)

    game = serve(GAME_GB, "--run", "starts", "--start", state)
    game.walk_to(map="tallow", x=4, y=10)
    starts = export(store, "starts")
    assert rejection(companion, starts) == ("other_start", 0)
    assert "--start" in cartwright("runs", "verify", starts, GAME_GB, status=2).stderr
    own = ("--start", state)
    cartwright("contract", "derive", tmp_path / "c", starts, GAME_GB, "--visits=player.map", *own)
    assert verify(tmp_path / "c", starts, *own)["earned"] == 1

    late = accept_companion(serve(GAME_GB, "--no-run"))
    late.checkpoint()
    assert rejection(companion, export(store, late.status()["run"])) == ("foreign_state", 0)


def test_a_battery_save_counts_only_if_the_contract_names_it(companion, serve, store, tmp_path):
    story.save_game(accept_companion(serve(GAME_GB, "--run", "saver")))
    save, contract = tmp_path / "game.sav", tmp_path / "from-save.json"
    cartwright("checkpoint", "export", "saver", "latest", save, "--store", store)
    game = story.continue_game(serve(GAME_GB, "--run", "r", "--save", save))
    game.walk_to(map="tallow", x=4, y=10)
    run = export(store, "r")
    assert rejection(companion, run) == ("other_start", 0)
    cartwright("contract", "derive", contract, run, GAME_GB, "--visits", "player.map")
    assert verify(contract, run)["start"] == {
        "save_sha256": hashlib.sha256(save.read_bytes()).hexdigest()
    }
    assert "--save" in cartwright("contract", "calibrate", contract, GAME_GB, status=2).stderr


def test_a_runs_file_chooses_no_core_file_and_no_profile(won, tmp_path):
    core = tmp_path / "theirs_libretro.so"
    core.write_text("Loading this would fail.")
    paths = json.dumps({"core": str(core), "profile": str(tmp_path), "rom": str(GAME_GB)})
    run = doctored(won[0], tmp_path, "UPDATE meta SET value = ? WHERE key = 'local'", paths)
    run = shutil.move(run, tmp_path / "paths.cwrun")
    sql = "UPDATE journal SET params = json_set(params, '$.core.name', ?) WHERE seq = 0"
    run = doctored(run, tmp_path, sql, str(core))
    assert cartwright_json("runs", "verify", run, GAME_GB)["core"]["name"] == "mgba"
    assert cartwright_json("replay", run, GAME_GB)["identical"]
    assert "Give the ROM's path" in cartwright("runs", "verify", run, status=2).stderr


def test_the_operators_inputs_and_the_assist_level_are_reported(host, store):
    server = host("serve", GAME_GB, "--run", "r", "--assist", "raw")
    server.guest("agent").advance(frames=30)
    server.guest("operator").press(buttons=["start"], hold_frames=2, settle_frames=5)
    used = cartwright_json("runs", "verify", "r", "--store", store)["used"]
    assert (used["operator_inputs"], used["operator_frames"], used["assist"]) == (1, 7, "raw")
    assert used["composite_actions"] == {}


def test_calibration_drops_what_trivial_policies_earn(won, tmp_path):
    naming, win = {"field": "scene", "equals": 2}, {"field": "won", "at_least": 1}
    contract = edited(won[1], tmp_path, milestones=[win, naming])
    calibrate = ("contract", "calibrate", contract, GAME_GB, "--frames", 400)
    cartwright(*calibrate)
    calibrated = json.loads(contract.read_text())
    assert calibrated["milestones"] == [win]
    (dropped,) = calibrated["calibration"]["dropped"]
    assert dropped == {**naming, "earned_by": dropped["earned_by"]}
    assert dropped["earned_by"].startswith("tap")
    before = edited(won[1], tmp_path, milestones=[naming]).read_text()
    assert "earn every milestone" in cartwright(*calibrate, status=1).stderr
    assert contract.read_text() == before


def test_a_discovery_document_stands_in_for_a_profile(serve, store, tmp_path):
    for name, button in (("walks", "right"), ("stays", "a")):
        game = serve(GAME_NES, "--run", name)
        game.advance(frames=10)
        game.press(buttons=["start"])
        start = int(game.read_memory(address=0x0A, length=1)["hex"], 16)
        game.press(buttons=[button], hold_frames=2, repeat=3)
    contract, document = tmp_path / "goal.json", tmp_path / "found.json"
    derive = ("contract", "derive", contract, "walks", "--store", store)
    assert "--discovery" in cartwright(*derive, status=2).stderr
    md5 = hashlib.md5(GAME_NES.read_bytes()).hexdigest()
    channels = [{"addresses": [0x0A]}]
    document.write_text(json.dumps({"schemaVersion": 1, "romMd5": md5, "channels": channels}))
    milestones = cartwright_json(*derive, "--discovery", document)["milestones"]
    assert milestones[-1] == {"field": "ch_000a", "at_least": start + 3}
    verify(contract, export(store, "walks"), rom=GAME_NES)
    missed = rejection(contract, export(store, "stays"), rom=GAME_NES)
    assert missed == ("not_earned", len(milestones) - 3)


def test_a_bad_contract_or_run_is_refused_by_name(won, tmp_path):
    run, contract = won

    def complaint(contract, run=run, rom=GAME_GB):
        return cartwright("contract", "verify", contract, run, rom, status=2).stderr

    assert f'"{contract}" belongs to another ROM' in complaint(contract, rom=GAME_GBA)
    assert "is not a run" in complaint(contract, run=contract)
    assert "belongs to another ROM" in cartwright("runs", "verify", run, GAME_GBA, status=2).stderr
    (tmp_path / "cut.json").write_text(contract.read_text()[:200])
    assert "cut.json is not a contract: line" in complaint(tmp_path / "cut.json")
    for changes, cause in [
        ({"format": 2}, "later format"),
        ({"reference": {"frames": "9"}}, "in `reference`: Expected integer"),
        ({"milestones": []}, "1 to 256 milestones"),
        ({"mile_stones": []}, "mile_stones"),
        ({"milestones": [{"field": "won"}]}, "Milestone 1 of"),
        ({"milestones": [{"field": "won", "atleast": 1}]}, "atleast"),
        ({"milestones": [{"field": "won", "at_least": "1"}]}, "Expected integer"),
        ({"milestones": [{"field": "lost", "equals": 1}]}, 'no field "lost"'),
        ({"profile": {"id": "another"}}, "another profile"),
    ]:
        assert cause in complaint(edited(contract, tmp_path, **changes))
