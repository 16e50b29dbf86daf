"""Gymnasium promises that an environment's randomness comes from its `np_random`."""

from typing import Any

from gymnasium import Env
from gymnasium.vector import VectorEnv


class Seeder:
    """Keeps the library's own generators in step with an environment's `np_random`."""

    _followed: object = None

    def new_seed(self, env: Env[Any, Any] | VectorEnv[Any, Any, Any]) -> int | None:
        """A seed for them, or None if `np_random` is the one that it was at the last call."""
        if env.np_random is self._followed:
            return None
        self._followed = env.np_random
        known = env.np_random_seed
        return known if known is not None and known >= 0 else int(env.np_random.integers(2**63))
