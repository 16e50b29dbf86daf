"""Programs play cartridge games. Importing this registers "cartwright/Game-v0" with Gymnasium."""

from ._library import PREFIX as _PREFIX  # first, to name a system library that is missing

# isort: split
import gymnasium

from ._console import Console
from ._env import GameEnv
from ._errors import CoreCrashed, InvalidArgument, Refusal, ResetNeeded
from ._native import VERSION as __version__
from ._native import Snapshot
from ._tasks import Ending, Reward, Task
from ._vector import GameVectorEnv

__all__ = [
    "COMMAND",
    "LANTERNFALL_GB",
    "LANTERNFALL_GBA",
    "Console",
    "CoreCrashed",
    "Ending",
    "GameEnv",
    "GameVectorEnv",
    "InvalidArgument",
    "Refusal",
    "ResetNeeded",
    "Reward",
    "Snapshot",
    "Task",
    "__version__",
]

COMMAND = _PREFIX / "bin/cartwright"
LANTERNFALL_GB = _PREFIX / "share/cartwright/tests/carts/lanternfall.gb"
LANTERNFALL_GBA = LANTERNFALL_GB.with_suffix(".gba")

# The library checks actions and their order itself, so no wrapper need slow a step down.
gymnasium.register(
    "cartwright/Game-v0",
    entry_point="cartwright:GameEnv",
    vector_entry_point="cartwright:GameVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
