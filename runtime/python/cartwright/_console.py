"""One console, with its profile and its run."""

import functools
import json
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from . import _arguments
from ._arguments import Assist, Chord, Speed, StrPath
from ._commands import Commands
from ._errors import refusal
from ._native import Play, Snapshot


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"A command cannot take {value!r}.")


_encode = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


class Console(Commands):
    """A ROM in an emulated machine. Every command is a method, a profile's own ones too.

    The options are those of the command line. Nothing is written to the store unless there is a
    `run`, `record` is set, or a command needs a run. Threads that share a console take turns.
    """

    def __init__(
        self,
        rom: StrPath,
        *,
        core: StrPath | None = None,
        profile: StrPath | None = None,
        draft: bool = False,
        speed: Speed | None = None,
        clock: str | None = None,
        save: StrPath | None = None,
        start: StrPath | None = None,
        store: StrPath | None = None,
        run: str | None = None,
        record: bool = False,
        durable: bool = False,
        assist: Assist | None = None,
    ) -> None:
        options = _arguments.play_options(
            core=core,
            profile=profile,
            draft=draft,
            speed=speed,
            clock=clock,
            save=save,
            start=start,
            store=store,
            run=run,
            record=record,
            durable=durable,
            assist=assist,
        )
        self._play = Play(_arguments.rom_path(rom), options)
        # As on the command line: the caller owns the console, unless they or the run speak of an
        # agent.
        self._as_agent = assist is not None
        self._as_agent |= run is not None and self.status()["assist"] != "full"

    def _check_owner(self, name: str) -> None:
        if self._as_agent:
            message = f"With an assist level, {name}() is the operator's. Use the commands."
            raise refusal("not_permitted", message)

    def close(self) -> None:
        """Ends the console and lets go of its run. Closing it again does nothing."""
        self._play.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Console cannot be pickled or copied. Its snapshot() can.")

    def call(self, method: str, /, *values: object, **params: object) -> Any:
        """Runs any command. `values` are its first parameters, in order."""
        result = json.loads(self._play.call(method, _encode([*values, params]), self._as_agent))
        if method == "shutdown":
            self.close()
        return result

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """A profile's own action, such as `use_move`. Calling an unknown one is refused."""
        if name.startswith("_"):
            raise AttributeError(f"A Console has no attribute {name!r}.")
        return functools.partial(self.call, name)

    def step(
        self,
        buttons: Chord = "",
        frames: int = 1,
        hold_frames: int | None = None,
        *,
        player_2: Chord = "",
    ) -> None:
        """Runs `frames` frames, with a chord such as "up+a" down for all or for the first few.

        Unlike `press`, it waits for nothing and asks the profile nothing.
        """
        self._play.step(
            _arguments.chord("buttons", buttons),
            _arguments.chord("player_2", player_2),
            frames,
            frames if hold_frames is None else hold_frames,
        )

    @property
    def frame(self) -> int:
        """Frames run so far."""
        return self._play.frame()

    def screen(self) -> NDArray[np.uint8]:
        """A copy of the screen: height by width by red, green and blue."""
        return _arguments.picture(self._play.screen())

    def ram(self, region: str | None = None) -> NDArray[np.uint8]:
        """A copy of all RAM, or of one region such as "wram" or "vram", with all its banks.

        Regions and banks follow each other in the order of their addresses.
        """
        self._check_owner("ram")
        regions = sorted(self._play.regions(region), key=lambda found: found[0])
        parts = [data for _, _, data in regions if data is not None]
        if not parts:
            names = ", ".join(dict.fromkeys(name for _, name, _ in regions)) or "none"
            message = f"The core shows no {region or 'RAM'}. Its regions are: {names}."
            raise refusal("address_unavailable", message)
        return np.frombuffer(bytearray().join(parts), np.uint8)

    def fields(self, *paths: str) -> dict[str, int | None]:
        """Reads numbers that the profile serves, such as "party[1].hp". None is in transition."""
        self._check_owner("fields")
        return self._play.read_fields(paths)

    def snapshot(self) -> Snapshot:
        """The whole state. It restores into any console of the same ROM and core."""
        self._check_owner("snapshot")
        return self._play.snapshot()

    def restore(self, id: str | Snapshot, *, action_id: str | int | None = None) -> dict[str, Any]:
        """Goes back to a snapshot, or to the checkpoint with this id or label."""
        if isinstance(id, Snapshot):
            return self.restore_snapshot(id, action_id=action_id)
        return super().restore(id, action_id=action_id)

    def restore_snapshot(
        self, id: int | Snapshot, *, action_id: str | int | None = None
    ) -> dict[str, Any]:
        """Goes back to a snapshot, or to the one that `call("snapshot")` gave this id."""
        if not isinstance(id, Snapshot):
            return super().restore_snapshot(id, action_id=action_id)
        if action_id is not None:
            raise TypeError("An action_id goes with an id or a label, not with a Snapshot.")
        self._check_owner("restore")
        return {"frame": self._play.restore(id)}
