"""Collects rollouts on a Ray cluster. Each round starts from the best state of the one before.

    ray start --head
    python runtime/python/examples/ray_rollouts.py

Every node needs the package. The ROM and the snapshots travel through Ray's object store.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import cartwright
import errand
import numpy as np
import ray


class Rollout(NamedTuple):
    observations: list[Any]
    rewards: Any  # steps by environments
    best: cartwright.Snapshot  # the last state of the environment with the most reward


class Collector:
    """One vector environment, which lives as long as its actor."""

    def __init__(self, rom: bytes, options: dict[str, Any], num_envs: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "game.gb")
            path.write_bytes(rom)
            self.envs = cartwright.GameVectorEnv(path, num_envs, num_threads=1, **options)

    def collect(self, start: cartwright.Snapshot, seed: int, steps: int) -> Rollout:
        self.envs.reset(seed=seed, options={"start": start})
        self.envs.action_space.seed(seed)
        results = [self.envs.step(self.envs.action_space.sample()) for _ in range(steps)]
        rewards = np.stack([result[1] for result in results])
        best = self.envs.snapshot(int(rewards.sum(axis=0).argmax()))
        return Rollout([result[0] for result in results], rewards, best)


def collect_rounds(workers: int, rounds: int, num_envs: int = 8, steps: int = 50) -> list[Rollout]:
    options = errand.options()
    rom = ray.put(cartwright.LANTERNFALL_GB.read_bytes())
    actor: Any = ray.remote(num_cpus=1)(Collector)
    collectors = [actor.remote(rom, options, num_envs) for _ in range(workers)]
    start, rollouts = options["start"], list[Rollout]()
    for number in range(rounds):
        seeds = range(len(rollouts) * num_envs, (len(rollouts) + workers) * num_envs, num_envs)
        jobs = [c.collect.remote(start, s, steps) for c, s in zip(collectors, seeds, strict=True)]
        rollouts += ray.get(jobs)
        best = max(rollouts[-workers:], key=lambda rollout: rollout.rewards.sum(axis=0).max())
        print(f"Round {number + 1}: best return {best.rewards.sum(axis=0).max():.1f}")
        start = best.best
    return rollouts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", default="auto", help="of the cluster's head")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    ray.init(arguments.address)
    collect_rounds(int(ray.cluster_resources()["CPU"]), arguments.rounds)


if __name__ == "__main__":
    main()
