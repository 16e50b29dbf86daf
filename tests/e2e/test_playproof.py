"""The worker, started and spoken to as Playproof's client does it."""

import base64
import contextlib
import hashlib
import io
import json
import subprocess
import time

import pytest
from harness import BIN, GAME_GB, GAME_NES
from PIL import Image

CHANNELS = [
    {"id": "column", "address": 0x0A},
    {"id": "both", "addresses": [0x0A, 0x0B], "decode": "bcd"},
]
PYLON = {"core": "nestopia", "content": str(GAME_NES), "channels": CHANNELS, "bootFrames": 10}


@contextlib.contextmanager
def worker(folder):
    folder.mkdir(exist_ok=True)
    process = subprocess.Popen([BIN, "/any/retroarch/worker.py", folder / "in", folder / "out"])
    while not (folder / "ready").exists():
        assert process.poll() is None
        time.sleep(0.01)
    with open(folder / "in", "w") as requests, open(folder / "out") as answers:

        def call(method, **params):
            print(json.dumps({"id": 7, "method": method, "params": params}), file=requests)
            requests.flush()
            answer = json.loads(answers.readline())
            assert answer["id"] == 7
            if not answer["ok"]:
                raise RuntimeError(answer["error"])
            return answer["result"]

        yield call
        assert call("shutdown") == {"bye": True}
    assert process.wait(timeout=30) == 0


def test_steps_give_evidence_that_resets_and_restores_repeat(tmp_path):
    with worker(tmp_path) as call:
        identity = call("boot", **PYLON, frames=10, inputs=["Right", "start", "a"])
        assert identity["contentSha"] == hashlib.sha256(GAME_NES.read_bytes()).hexdigest()
        assert identity["inputs"] == ["NOOP", "right", "start", "a", "right+a"]
        assert (identity["gen"], identity["frame"]) == (1, 10)
        booted = call("evidence")
        assert call("evidence") == booted and booted["engineState"]["emuFrame"] == 10
        column = call("step", input="START")["evidence"]["engineState"]["column"]
        saved = call("snapshot")
        moved = call("step", input="right + nonsense")
        assert moved["evidence"]["engineState"]["column"] == column + 1
        assert call("restore", state=saved["bytes"]) == {"gen": 1, "frame": 20}
        assert call("step", input="right") == moved
        # A button that the boot did not list presses nothing.
        assert call("step", input="left")["evidence"]["engineState"]["column"] == column + 1
        assert call("reset") == {"gen": 2, "frame": 10}
        assert call("evidence") == booted


@pytest.mark.parametrize("core", ["mgba", "gambatte"])
def test_two_processes_agree_on_every_screen(tmp_path, core):
    boot = {"core": core, "content": str(GAME_GB), "frames": 10, "screenImage": True}
    boot["pressFrames"] = 4  # the game reads its buttons every fourth frame
    with worker(tmp_path / "a") as first, worker(tmp_path / "b") as second:
        for call in (first, second):
            call("boot", **boot)
        hashes = set()
        for word in ["start", "a", "down", "right"] * 10:
            step = first("step", input=word)
            assert second("step", input=word) == step
            hashes.add(step["evidence"]["frameHash"])
        assert len(hashes) > 5
        image = Image.open(io.BytesIO(base64.b64decode(step["frameImage"]["base64"])))
        assert hashlib.sha256(image.tobytes()).hexdigest() == step["evidence"]["frameHash"]
        assert first("frame") == {"text": step["frameText"], "image": step["frameImage"]}


def test_a_bad_request_is_refused_and_changes_nothing(tmp_path):
    with worker(tmp_path) as call:
        with pytest.raises(RuntimeError, match="`boot` first"):
            call("step", input="a")
        call("boot", **PYLON)
        before = call("evidence")
        for method, params, cause in [
            ("restore", {"state": "bm8gc3RhdGU="}, "not what this worker's"),
            ("rewind", {}, 'Unknown method "rewind"'),
            ("boot", {**PYLON, "channels": [{"id": "far", "address": 0x9000}]}, r"\(far\) is not"),
            ("boot", {**PYLON, "inputs": ["l2"]}, 'Unknown button "l2"'),
            ("boot", {**PYLON, "frames": 0}, "`frames` must be"),
            ("boot", {**PYLON, "clearRegions": [[0, 16]]}, "Leave out `clearRegions`"),
            ("boot", {**PYLON, "core": "gambatte"}, "another system"),
        ]:
            with pytest.raises(RuntimeError, match=cause):
                call(method, **params)
        assert call("evidence") == before
