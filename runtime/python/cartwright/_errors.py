"""Refusals as exceptions."""

import json
from typing import Any

import gymnasium


class Refusal(Exception):
    """A call that was refused. `code` is stable, and `fields` carry the detail."""

    def __init__(self, code: str, message: str, fields: dict[str, Any]) -> None:
        super().__init__(code, message, fields)
        self.code = code
        self.message = message
        self.fields = fields

    def __str__(self) -> str:
        return self.message


class InvalidArgument(Refusal, ValueError):
    """The codes `invalid_argument`, `bound_exceeded` and `rom_invalid`."""


class CoreCrashed(Refusal):
    """The code `core_crashed`. A restore, or an environment's reset, starts a new core."""


class ResetNeeded(Refusal, gymnasium.error.ResetNeeded):
    """The code `reset_needed`: an environment has no episode under way."""


_CLASSES: dict[str, type[Refusal]] = {
    "invalid_argument": InvalidArgument,
    "bound_exceeded": InvalidArgument,
    "rom_invalid": InvalidArgument,
    "core_crashed": CoreCrashed,
    "reset_needed": ResetNeeded,
}


def refusal(code: str, message: str, data: str = "{}") -> Refusal:
    fields = json.loads(data)
    fields.pop("code", None)
    return _CLASSES.get(code, Refusal)(code, message, fields)


def invalid(message: str) -> Refusal:
    return refusal("invalid_argument", message)
