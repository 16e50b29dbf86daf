"""Rewards and endings, declared over a profile's verified fields. The library computes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from . import _arguments, _native

Comparison = Literal["==", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Reward:
    """Pays `scale` for each unit by which a field, or the sum of several, has moved.

    `on` is "change" (signed), "increase", "decrease" (the size of a fall), "record" (above the
    episode's highest) or "novelty" (once for each new combination of the fields' values).
    """

    fields: str | Sequence[str]
    scale: float = 1.0
    on: Literal["change", "increase", "decrease", "record", "novelty"] = "change"


@dataclass(frozen=True, init=False)
class Ending:
    """Ends the episode, and pays `reward`, once all the conditions hold: ("won", "==", 1)."""

    conditions: tuple[tuple[str, Comparison, int], ...]
    reward: float

    def __init__(self, *conditions: tuple[str, Comparison, int], reward: float = 0.0) -> None:
        if not all(isinstance(each, tuple | list) and len(each) == 3 for each in conditions):
            raise TypeError(f'Write Ending(("won", "==", 1), reward=1), not Ending{conditions}.')
        object.__setattr__(self, "conditions", conditions)
        object.__setattr__(self, "reward", reward)


@dataclass(frozen=True, init=False)
class Task:
    """The sum of its rewards, plus `step_reward` at every step, until the first of its endings."""

    parts: tuple[Reward | Ending, ...]
    step_reward: float

    def __init__(self, *parts: Reward | Ending, step_reward: float = 0.0) -> None:
        if not all(isinstance(part, Reward | Ending) for part in parts):
            raise TypeError(f"The arguments of a Task are Rewards and Endings, not {parts}.")
        object.__setattr__(self, "parts", parts)
        object.__setattr__(self, "step_reward", step_reward)


def _term(reward: Reward) -> tuple[object, ...]:
    kind = _arguments.choice("on", str(reward.on), _native.TERMS)
    return kind, _arguments.texts("fields", reward.fields), reward.scale


def _ending(ending: Ending) -> tuple[object, ...]:
    conditions = tuple(
        (field, _arguments.choice("comparison", str(sign), _native.COMPARISONS), value)
        for field, sign, value in ending.conditions
    )
    return conditions, ending.reward


def batch_options(task: Task) -> dict[str, object]:
    if not isinstance(task, Task):
        raise TypeError(f"`task` must be a cartwright.Task, not {task!r}.")
    return {
        "terms": tuple(_term(part) for part in task.parts if isinstance(part, Reward)),
        "endings": tuple(_ending(part) for part in task.parts if isinstance(part, Ending)),
        "step_reward": task.step_reward,
    }
