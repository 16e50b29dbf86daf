"""Environments and snapshots in the workers of a Ray instance on the loopback address."""

import os
import sys
import tempfile

import cartwright
import numpy as np
import pytest
from manual import RAY_EXAMPLE

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def ray():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback, on Linux too
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
        ray = pytest.importorskip("ray")
        # That process asks the clouds' metadata services, even with usage statistics off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 * 2**20,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        yield ray
        ray.shutdown()


def test_snapshots_environments_and_refusals_travel(ray, home):
    def walk(env, start):
        env.reset(seed=5, options={"start": start})
        for action in [2, 2, 3, 5]:
            env.step(action)
        return env.snapshot()

    env = cartwright.GameEnv(cartwright.LANTERNFALL_GB)
    assert bytes(ray.get(ray.remote(walk).remote(env, home))) == bytes(walk(env, home))
    with pytest.raises(cartwright.Refusal, match="another ROM") as caught:
        ray.get(ray.remote(walk).remote(cartwright.GameEnv(cartwright.LANTERNFALL_GBA), home))
    assert caught.value.code == "checkpoint_mismatch"


def test_the_example_collects_what_one_process_does(ray):
    import errand
    from ray_rollouts import Collector, collect_rounds

    rollouts = collect_rounds(workers=2, rounds=2, num_envs=3, steps=20)
    options = errand.options()
    here = Collector(cartwright.LANTERNFALL_GB.read_bytes(), options, 3)
    expected = here.collect(options["start"], seed=3, steps=20)
    assert len(rollouts) == 4 and expected.rewards.any()
    assert np.array_equal(rollouts[1].rewards, expected.rewards)
    assert bytes(rollouts[1].best) == bytes(expected.best)


def test_fuzzing_actors_exchange_their_best_states(ray, tmp_path):
    from cartwright import fuzz
    from harness import cartwright_json

    task = {"rom": cartwright.LANTERNFALL_GB, "out": tmp_path / "out", "round_frames": 20_000}
    first = fuzz.on_ray(**task, rounds=2, options=["--find", "none"])
    assert first.rounds == 2 and all(report["imported"] > 0 for report in first.reports)

    second = fuzz.on_ray(**task, goal="money == 65535", rounds=100)
    assert second.goal_found and second.rounds < 100
    finding, store = second.findings[0], tmp_path / "store"
    cartwright_json("runs", "import", finding["run"], "found", "--store", store)
    replay = cartwright_json("replay", "found", "--rom", task["rom"], "--store", store)
    assert replay["identical"] and replay["frames"] == finding["frames"]
    assert finding["movie"].exists() and finding["picture"].exists()

    with pytest.raises(fuzz.SearchFailed, match='no field "mony"'):
        fuzz.on_ray(**task, goal="mony == 1")


def test_the_manuals_example(ray, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ray, "init", lambda: None)  # the instance on loopback is its cluster
    exec(RAY_EXAMPLE, {})
    printed = capsys.readouterr().out.split()
    assert printed and all(map(os.path.exists, printed))
