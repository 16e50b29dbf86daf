"""The limits of environments and of a step."""

import subprocess
import sys

import cartwright
import pytest
from caps import MIB, capped
from harness import GAME_GB

STEADY = {"noop_max": 0, "repeat_action_probability": 0}

# Each option at its limit, beside what it needs to count.
LARGEST = {
    "frameskip": (3600, {}),
    "frame_stack": (64, {}),
    "actions": (["a"] * 256, {}),
    "downscale": ((2048, 2048), {}),
    "num_threads": (1024, {"num_envs": 1024, "frameskip": 1, "downscale": 8}),
    "num_envs": (4096, {"frameskip": 1, "downscale": 8}),
}

STEP = """import cartwright
envs = cartwright.GameVectorEnv({rom!r}, **{options!r})
envs.reset()
print(*set(envs.step([0] * envs.num_envs)[4]["frame"].tolist()))"""


@pytest.mark.heavy
@pytest.mark.parametrize("name", LARGEST)
def test_an_option_at_its_limit(name, child_environment):
    value, others = LARGEST[name]
    options = {"num_envs": 1, "frameskip": 24} | STEADY | others | {name: value}
    program = STEP.format(rom=str(GAME_GB), options=options)
    caps = capped(memory=16384 * MIB, seconds=60)  # it counts each thread's whole stack
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=child_environment, **caps
    )
    assert int(printed) == options["frameskip"]


@pytest.mark.parametrize(
    "name, limit", [("num_envs", 4096), ("num_threads", 1024), ("frameskip", 3600)]
)
def test_an_option_past_its_limit(name, limit):
    with pytest.raises(ValueError, match=f"from 1 to {limit}"):
        cartwright.GameVectorEnv(GAME_GB, **{name: limit + 1})


def test_the_terms_of_a_task():
    def env(fields, conditions):
        ending = cartwright.Ending(*[("scene", ">=", 0)] * conditions, reward=5)
        task = cartwright.Task(cartwright.Reward(["scene"] * fields, 0), ending)
        return cartwright.GameEnv(GAME_GB, task=task)

    (largest := env(8, 8)).reset()
    assert largest.step(0)[1:3] == (5, True)
    for counts in (9, 8), (8, 9):
        with pytest.raises(ValueError, match="at most 8"):
            env(*counts)


def test_a_step_past_its_limit():
    with cartwright.Console(GAME_GB) as game, pytest.raises(cartwright.Refusal, match="216000"):
        game.step("a", frames=216_001)
