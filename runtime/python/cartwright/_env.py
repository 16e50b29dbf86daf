"""The Gymnasium environment: a native batch of one."""

from functools import partial
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ._arguments import StrPath, picture
from ._batch import Batch, Options, reset_options
from ._errors import invalid
from ._native import Snapshot
from ._seeds import Seeder


class GameEnv(gymnasium.Env[Any, int | np.integer[Any]]):
    """`gymnasium.make("cartwright/Game-v0", rom=...)`. It pickles as its options."""

    metadata = {"render_modes": ["rgb_array"]}

    def __init__(self, rom: StrPath, **options: Unpack[Options]) -> None:
        self._initialize = partial(GameEnv.__init__, rom=rom, **options)
        self._batch = batch = Batch(rom, options, count=1, threads=1, autoreset="Disabled")
        self._seeder = Seeder()
        self._step = batch.native.step_one
        self._new_observation = batch.new_observation
        self.observation_space = batch.observation_space()
        self.action_space = gymnasium.spaces.Discrete(len(batch.actions))
        self.render_mode = batch.options["render_mode"]
        self.metadata = self.metadata | {"render_fps": batch.steps_per_second}

    def __getstate__(self) -> dict[str, Any]:
        return {"initialize": self._initialize, "spec": self.spec}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state["initialize"](self)
        self.spec = state["spec"]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options` may hold a `start` for this episode."""
        super().reset(seed=seed)
        starts = self._batch.snapshots(*reset_options(options, "start")) or (None,)
        if len(starts) > 1:
            raise invalid(f"An episode has one `start`, not {len(starts)}.")
        seed = self._seeder.new_seed(self)
        observation, arrays = self._new_observation()
        frames = np.empty(1, np.int64)
        if faults := self._batch.native.reset(((seed, starts[0]),), (*arrays, frames)):
            raise faults[0]
        return observation, {"frame": int(frames[0])}

    def step(self, action: int | np.integer[Any]) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, arrays = self._new_observation()
        return self._step(action, observation, arrays)

    def render(self) -> NDArray[np.uint8] | None:
        return picture(self._batch.native.screen(0)) if self.render_mode else None

    def close(self) -> None:
        self._batch.native.close()

    def get_action_meanings(self) -> list[str]:
        """The chord of each action."""
        return list(self._batch.actions)

    def snapshot(self) -> Snapshot:
        """The console's state, for a Console or as the `start` of other episodes."""
        return self._batch.native.snapshot(0)

    def save_episode(
        self, run: str, *, finished: bool = False, store: StrPath | None = None
    ) -> None:
        """Saves the present episode, or the last `finished` one, as a new run."""
        self._batch.save_episode(run, 0, finished, store)
