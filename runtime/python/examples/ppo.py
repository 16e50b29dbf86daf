"""Trains PPO on an errand in Lanternfall, and plots its learning curve against a random policy.

pip install stable-baselines3 matplotlib
python runtime/python/examples/ppo.py --plot curve.png
"""

import argparse
from collections.abc import Callable
from typing import Any

import cartwright
import errand
import gymnasium
import numpy as np
import torch
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

ENVIRONMENTS = 8
EPISODES = 100


def make_env(**options: Any) -> gymnasium.Env[Any, Any]:
    """The position and whether it is valid, as categories that the policy sees one-hot."""
    return gymnasium.wrappers.TransformObservation(
        gymnasium.make("cartwright/Game-v0", rom=cartwright.LANTERNFALL_GB, **options),
        lambda seen: np.append(seen["fields"], seen["valid"].all()),
        gymnasium.spaces.MultiDiscrete([8, 32, 32, 2]),
    )


def evaluate(name: str, env: gymnasium.Env[Any, Any], policy: Callable[[Any], Any]) -> float:
    total, arrivals = 0.0, 0
    for episode in range(EPISODES):
        seen, _ = env.reset(seed=1000 + episode)
        arrived = out_of_time = False
        while not (arrived or out_of_time):
            seen, reward, arrived, out_of_time, _ = env.step(policy(seen))
            total += float(reward)
        arrivals += arrived
    print(f"{name}: mean return {total / EPISODES:.2f}, in the shop {arrivals} of {EPISODES} times")
    return total / EPISODES


def plot(path: str, envs: Any, random_return: float) -> None:
    steps = [np.cumsum(each) * ENVIRONMENTS for each in envs.env_method("get_episode_lengths")]
    returns = envs.env_method("get_episode_rewards")
    figure = Figure()
    axes = figure.subplots()
    axes.plot(np.concatenate(steps), np.concatenate(returns), ".", ms=2, label="PPO's episodes")
    axes.axhline(random_return, color="gray", label="a random policy's mean")
    axes.set(xlabel="steps", ylabel="return")
    axes.legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", default="curve.png")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    options = errand.options()
    envs = make_vec_env(make_env, ENVIRONMENTS, arguments.seed, env_kwargs=options)
    settings: dict[str, Any] = {
        "n_steps": 128,
        "batch_size": 256,
        "learning_rate": 1e-3,
        "ent_coef": 0.02,
    }
    model = PPO("MlpPolicy", envs, seed=arguments.seed, device="cpu", **settings)
    model.learn(arguments.steps)

    env = make_env(**options)
    env.action_space.seed(arguments.seed)
    random_return = evaluate("Random", env, lambda _: env.action_space.sample())
    evaluate("PPO", env, lambda seen: model.predict(seen)[0])
    plot(arguments.plot, envs, random_return)


if __name__ == "__main__":
    main()
