"""The Gymnasium vector environment: a native batch on a pool of threads."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._arguments import StrPath, choice, picture, whole
from ._batch import Arrays, Batch, Options, or_default, reset_options
from ._errors import Refusal, invalid
from ._native import Snapshot
from ._seeds import Seeder

_MODES: dict[AutoresetMode | str, AutoresetMode] = {mode.value: mode for mode in AutoresetMode}


def _row(observations: Any, index: int) -> Any:
    if isinstance(observations, dict):
        return {name: part[index].copy() for name, part in observations.items()}
    return observations[index].copy()


class GameVectorEnv(VectorEnv[Any, ArrayLike, NDArray[Any]]):
    """`gymnasium.make_vec("cartwright/Game-v0", num_envs, rom=...)`. It pickles as its options.

    With `copy=False` every call writes its observations into the same arrays.
    """

    metadata = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        rom: StrPath,
        num_envs: int = 1,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        self._initialize = partial(
            GameVectorEnv.__init__,
            rom=rom,
            num_envs=num_envs,
            num_threads=num_threads,
            autoreset_mode=autoreset_mode,
            copy=copy,
            **options,
        )
        mode = choice("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), _MODES)
        self.num_envs = whole("num_envs", num_envs)
        threads = or_default("num_threads", num_threads)
        self._batch = batch = Batch(rom, options, self.num_envs, threads, mode.value)
        self._seeder = Seeder()
        self._shape = (self.num_envs,)
        self._all = np.ones(self._shape, np.bool_)
        self._reused = None if copy else batch.new_observation(self._shape)
        self._final = (
            batch.new_observation(self._shape) if mode is AutoresetMode.SAME_STEP else None
        )
        self.single_observation_space = batch.observation_space()
        self.single_action_space = spaces.Discrete(len(batch.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = batch.options["render_mode"]
        self.metadata = self.metadata | {
            "autoreset_mode": mode,
            "render_fps": batch.steps_per_second,
        }

    def __getstate__(self) -> dict[str, Any]:
        return {"initialize": self._initialize, "spec": self.spec}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state["initialize"](self)
        self.spec = state["spec"]

    def _observations(self) -> tuple[Any, Arrays]:
        return self._reused or self._batch.new_observation(self._shape)

    def _for_each(self, name: str, values: Sequence[Any]) -> Sequence[Any]:
        if len(values) != self.num_envs:
            raise invalid(f"`{name}` has {len(values)} items for {self.num_envs} environments.")
        return values

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if isinstance(seed, Sequence | np.ndarray):
            seeds = self._for_each("seed", list(seed))
        else:
            seeds = [seed] * self.num_envs
        if not all(s is None or (isinstance(s, int | np.integer) and s >= 0) for s in seeds):
            raise invalid(f"A seed is a whole number from 0, or a list of those, not {seed!r}.")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        if (first := self._seeder.new_seed(self)) is None:
            return seeds
        is_list = isinstance(seed, Sequence | np.ndarray)
        return [s if is_list and s is not None else first + i for i, s in enumerate(seeds)]

    def _infos(self, frames: NDArray[np.int64], faults: dict[int, Refusal]) -> dict[str, Any]:
        infos: dict[str, Any] = {"frame": frames, "_frame": self._all.copy()}
        for index, fault in faults.items():
            self._add_info(infos, {"error": fault}, index)
        return infos

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Environment i gets the seed `seed + i`.

        `options` may hold a `reset_mask`, and a `start` for all or for each.
        """
        mask, start = reset_options(options, "reset_mask", "start")
        mask = self._all if mask is None else np.asarray(mask)
        if mask.shape != self._shape or mask.dtype != np.bool_:
            raise invalid(f"`reset_mask` must be {self.num_envs} booleans, not {mask!r}.")
        given = self._batch.snapshots(start) or (None,)
        starts = given * self.num_envs if len(given) == 1 else self._for_each("start", given)
        resets = zip(self._seeds(seed), starts, strict=True)
        chosen = tuple(each if wanted else None for each, wanted in zip(resets, mask, strict=True))
        observations, arrays = self._observations()
        frames = np.empty(self._shape, np.int64)
        faults = self._batch.native.reset(chosen, (*arrays, frames))
        for fault in faults.values():
            if fault.code.startswith("checkpoint_"):  # the caller's start, and no accident
                raise fault
        return observations, self._infos(frames, faults)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """An environment that fails is truncated, with its Refusal in `infos["error"]`."""
        shape = self._shape
        chosen = np.asarray(actions)
        if chosen.shape != shape or chosen.dtype.kind not in "iu":
            raise invalid(
                f"The actions must be whole numbers in the shape {shape}, "
                f"not {chosen.dtype} in the shape {chosen.shape}."
            )
        observations, arrays = self._observations()
        frames, rewards = np.empty(shape, np.int64), np.empty(shape, np.float64)
        terminated, truncated = np.empty(shape, np.bool_), np.empty(shape, np.bool_)
        arrays += (frames, rewards, terminated, truncated)
        if self._final:
            final_frames = np.empty(shape, np.int64)
            arrays += (*self._final[1], final_frames)
        faults = self._batch.native.step(np.ascontiguousarray(chosen, np.int64), arrays)
        infos = self._infos(frames, faults)
        if self._final:
            for index in np.flatnonzero(terminated | truncated).tolist():
                final_info = {"frame": int(final_frames[index])}
                final = {"final_obs": _row(self._final[0], index), "final_info": final_info}
                self._add_info(infos, final, index)
        return observations, rewards, terminated, truncated, infos

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        screens = (picture(self._batch.native.screen(i)) for i in range(self.num_envs))
        return tuple(screens) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_batch"):  # Gymnasium may close one whose options were refused
            self._batch.native.close()

    def get_action_meanings(self) -> list[str]:
        """The chord of each action."""
        return list(self._batch.actions)

    def snapshot(self, index: int) -> Snapshot:
        """One environment's console, for a Console or as the `start` of other episodes."""
        return self._batch.native.snapshot(index)

    def save_episode(
        self, run: str, index: int, *, finished: bool = False, store: StrPath | None = None
    ) -> None:
        """Saves an environment's present episode, or its last `finished` one, as a new run."""
        self._batch.save_episode(run, index, finished, store)
