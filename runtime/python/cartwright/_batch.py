"""What the single and the vector environment share: their options, spaces and arrays."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from . import _arguments, _native, _tasks
from ._arguments import Chord, Speed, StrPath, choice, whole
from ._console import Console
from ._errors import invalid
from ._native import Snapshot

Start = Snapshot | StrPath
Arrays = tuple[NDArray[Any] | None, ...]


class Options(TypedDict, total=False):
    """The options of both environments. docs/python.md describes them."""

    frameskip: int
    hold_frames: int | None
    actions: Sequence[Chord] | None
    repeat_action_probability: float
    noop_max: int
    start: Start | Sequence[Start] | None
    max_episode_steps: int | None
    task: _tasks.Task | None
    obs_type: Literal["screen", "fields", "both"] | None
    fields: Sequence[str]
    grayscale: bool
    downscale: int | tuple[int, int]
    frame_stack: int
    render_mode: Literal["rgb_array"] | None
    core: StrPath | None
    profile: StrPath | None
    speed: Speed | None
    clock: str | None
    save: StrPath | None
    store: StrPath | None


DEFAULTS: Options = {
    "frameskip": 24,
    "hold_frames": None,
    "actions": None,
    "repeat_action_probability": 0.25,
    "noop_max": 30,
    "start": None,
    "max_episode_steps": None,
    "task": None,
    "obs_type": None,
    "fields": (),
    "grayscale": False,
    "downscale": 1,
    "frame_stack": 1,
    "render_mode": None,
    "core": None,
    "profile": None,
    "speed": None,
    "clock": None,
    "save": None,
    "store": None,
}


def or_default(name: str, value: int | None) -> int:
    return 0 if value is None else whole(name, value)


def _with_defaults(given: Options) -> Options:
    if unknown := sorted(given.keys() - DEFAULTS.keys()):
        raise TypeError(f"There is no option `{unknown[0]}`. There are: {', '.join(DEFAULTS)}.")
    choice("render_mode", given.get("render_mode"), dict.fromkeys([None, "rgb_array"]))
    return DEFAULTS | given


def _shows_screen(obs_type: str | None, fields: tuple[str, ...]) -> bool:
    kinds = {None: (True, bool(fields)), "screen": (True, False)}
    kinds |= {"fields": (False, True), "both": (True, True)}
    shows_screen, shows_fields = choice("obs_type", obs_type, kinds)
    if shows_fields != bool(fields):
        needs = 'needs `fields`, such as ["money"]' if shows_fields else "takes no `fields`"
        raise invalid(f"obs_type={obs_type!r} {needs}.")
    return shows_screen


def _scaling(downscale: int | tuple[int, int]) -> dict[str, object]:
    if isinstance(downscale, tuple | list) and len(downscale) == 2:
        return {"downscale": 1, "size": tuple(whole("downscale", side) for side in downscale)}
    return {"downscale": whole("downscale", downscale), "size": (0, 0)}


def _stepping(options: Options) -> dict[str, object]:
    actions, chance = options["actions"], options["repeat_action_probability"]
    if isinstance(actions, str) or not isinstance(actions, Sequence | None):
        raise TypeError(f'`actions` must be a list such as ["noop", "up+a"], not {actions!r}.')
    if not hasattr(chance, "__float__"):
        raise TypeError(f"`repeat_action_probability` must be a number, not {chance!r}.")
    chords = None if actions is None else tuple(_arguments.chord("actions", a) for a in actions)
    return {
        "frames": whole("frameskip", options["frameskip"]),
        "hold_frames": or_default("hold_frames", options["hold_frames"]),
        "actions": chords,
        "sticky": chance,
        "noop_max": whole("noop_max", options["noop_max"], least=0),
        "max_steps": or_default("max_episode_steps", options["max_episode_steps"]),
    }


class Batch:
    """A native batch, with the spaces of one of its environments."""

    def __init__(
        self, rom: StrPath, given: Options, count: int, threads: int, autoreset: str
    ) -> None:
        self.rom = rom
        self.options = options = _with_defaults(given)
        self.fields = _arguments.texts("fields", options["fields"])
        shows_screen = _shows_screen(options["obs_type"], self.fields)
        depth = whole("frame_stack", options["frame_stack"])
        self.native = _native.Batch(
            rom=_arguments.rom_path(rom),
            play=_arguments.play_options(
                core=options["core"],
                profile=options["profile"],
                speed=options["speed"],
                clock=options["clock"],
                save=options["save"],
                store=options["store"],
            ),
            count=count,
            threads=threads,
            autoreset=_native.AUTORESETS[autoreset],
            starts=self.snapshots(options["start"]),
            screen=shows_screen,
            grayscale=options["grayscale"],
            fields=self.fields,
            frame_stack=depth,
            **_scaling(options["downscale"]),
            **_stepping(options),
            **_tasks.batch_options(_tasks.Task() if options["task"] is None else options["task"]),
        )
        height, width, self.actions, self.steps_per_second = self.native.shape()
        stack = (depth,) if depth > 1 else ()
        colours = () if options["grayscale"] else (3,)
        self.screen_shape = (*stack, height, width, *colours) if shows_screen else ()
        self.fields_shape = (*stack, len(self.fields)) if self.fields else ()

    def snapshots(self, start: Start | Sequence[Start] | None) -> tuple[Snapshot, ...]:
        if start is None:
            return ()
        if isinstance(start, str | bytes) or not isinstance(start, Sequence):
            return (self._snapshot(start),)
        if not start:
            raise invalid("`start` is an empty list. Leave it out to start from power-on.")
        return tuple(map(self._snapshot, start))

    def _snapshot(self, start: Any) -> Snapshot:
        if isinstance(start, Snapshot):
            return start
        core, store = self.options["core"], self.options["store"]
        with Console(self.rom, start=start, core=core, store=store, profile="none") as console:
            return console.snapshot()

    def observation_space(self) -> spaces.Space[Any]:
        parts: dict[str, spaces.Space[Any]] = {}
        if self.screen_shape:
            parts["screen"] = spaces.Box(0, 255, self.screen_shape, np.uint8)
        if not self.fields:
            return parts["screen"]
        limits = np.iinfo(np.int64)
        parts["fields"] = spaces.Box(limits.min, limits.max, self.fields_shape, np.int64)
        parts["valid"] = spaces.Box(0, 1, self.fields_shape, np.int8)
        return spaces.Dict(parts)

    def new_observation(self, lead: tuple[int, ...] = ()) -> tuple[Any, Arrays]:
        """An observation for the library to fill, and its screens, values and masks."""
        screens = np.empty(lead + self.screen_shape, np.uint8) if self.screen_shape else None
        if not self.fields:
            return screens, (screens, None, None)
        values = np.empty(lead + self.fields_shape, np.int64)
        valid = np.empty(lead + self.fields_shape, np.int8)
        observation: dict[str, Any] = {"fields": values, "valid": valid}
        if screens is not None:
            observation["screen"] = screens
        return observation, (screens, values, valid)

    def save_episode(self, run: str, index: int, finished: bool, store: StrPath | None) -> None:
        folder = _arguments.path("store", self.options["store"] if store is None else store)
        self.native.save_episode(run, index, finished, folder)


def reset_options(options: dict[str, Any] | None, *known: str) -> list[Any]:
    """The values of the known options, with None for those not given."""
    for name in options or ():
        choice("an option of reset", name, dict.fromkeys(known))
    return [(options or {}).get(name) for name in known]
