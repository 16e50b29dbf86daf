"""Python's values in the forms that the extension module takes, and back."""

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import invalid

StrPath = str | os.PathLike[str]
Speed = Literal["reference", "exact", "turbo"]
Assist = Literal["raw", "state", "full"]
Chord = str | Iterable[str]

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def choice(name: str, value: _Key, choices: Mapping[_Key, _Value]) -> _Value:
    for key, meaning in choices.items():
        if key == value:
            return meaning
    known = ", ".join(repr(key) for key in choices if key is not None)
    raise invalid(f"`{name}` is one of {known}, not {value!r}.")


def whole(name: str, value: Any, least: int = 1) -> int:
    """A C int. The library checks the upper bound, but would take a zero for its default."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"`{name}` must be a whole number, not {value!r}.")
    if not least <= value < 2**31:
        raise invalid(f"`{name}` must be at least {least} and less than 2**31, not {value}.")
    return operator.index(value)


def texts(name: str, value: str | Iterable[str]) -> tuple[str, ...]:
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(item, str) for item in items):
        raise TypeError(f"`{name}` must be a string or a list of strings, not {value!r}.")
    return items


def chord(name: str, buttons: Chord) -> str:
    return buttons if isinstance(buttons, str) else "+".join(texts(name, buttons)) or "noop"


def encoded(name: str, value: StrPath | None) -> bytes | None:
    if not isinstance(value, str | bytes | os.PathLike | None):
        raise TypeError(f"`{name}` must be a string or a path, not {value!r}.")
    return None if value is None else os.fsencode(value)


def path(name: str, value: StrPath | None) -> bytes | None:
    """As a shell would take it: a leading ~ is the home folder."""
    text = encoded(name, value)
    return text and os.path.expanduser(text)


def rom_path(rom: StrPath) -> bytes:
    if not (text := path("rom", rom)):
        raise invalid("`rom` must be the path of a ROM, such as cartwright.LANTERNFALL_GB.")
    return text


def play_options(
    *,
    core: StrPath | None,
    profile: StrPath | None,
    speed: Speed | None,
    clock: str | None,
    save: StrPath | None,
    store: StrPath | None,
    start: StrPath | None = None,
    run: str | None = None,
    draft: bool = False,
    record: bool = False,
    durable: bool = False,
    assist: Assist | None = None,
) -> tuple[object, ...]:
    return (
        path("core", core),
        path("profile", profile),
        encoded("clock", clock),
        path("save", save),
        path("start", start),
        path("store", store),
        encoded("run", run),
        choice("speed", speed, _native.SPEEDS),
        draft,
        record,
        durable,
        encoded("assist", assist),
    )


def picture(screen: tuple[bytearray, int, int]) -> NDArray[np.uint8]:
    pixels, height, width = screen
    return np.ndarray((height, width, 3), np.uint8, pixels)
