"""`cartwright fuzz` across a Ray cluster. Each actor runs the command, a round at a time, and
between rounds the actors exchange their best states. The machines need share no files."""

import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import COMMAND

__all__ = ["Outcome", "SearchFailed", "on_ray"]

# An actor hears from so many others in a round, so that a large cluster's traffic stays linear.
_PARTNERS = 4
_FILES = "movie", "picture", "run"


class SearchFailed(RuntimeError):
    """The command refused its input or failed. The text is its own."""


@dataclass
class Outcome:
    """`findings` are as the command reports them, but `movie`, `picture` and `run` are paths."""

    goal_found: bool = False
    rounds: int = 0
    findings: list[dict[str, Any]] = field(default_factory=list)
    reports: list[dict[str, Any]] = field(default_factory=list)  # each actor's last


@dataclass
class _Round:
    report: dict[str, Any]
    best: bytes
    findings: list[tuple[dict[str, Any], dict[str, bytes]]]


class _Actor:
    def __init__(self, files: dict[str, bytes], arguments: list[str]) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="cartwright-fuzz-")
        self._folder = Path(self._temporary.name)
        self._arguments = arguments
        self._told = 0
        for name, data in files.items():
            (self._folder / name).write_bytes(data)

    def _run(self, *arguments: str) -> Any:
        command = [str(COMMAND), *arguments, "--store", "store", "--json"]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        answer = json.loads(done.stdout) if done.stdout else {"error": {"message": done.stderr}}
        if "error" in answer:
            raise SearchFailed(answer["error"]["message"])
        return answer

    def _files_of(self, finding: dict[str, Any]) -> dict[str, bytes]:
        run = f"{finding['name']}.cwrun"
        self._run("runs", "export", finding["run"], f"out/{run}", "--force")
        finding["run"] = run
        names = (finding[key] for key in _FILES if finding[key])
        return {name: (self._folder / "out" / name).read_bytes() for name in names}

    def search(self, others: list[bytes]) -> _Round:
        names = [f"other-{number}" for number in range(len(others))]
        for name, data in zip(names, others, strict=True):
            (self._folder / name).write_bytes(data)
        imports = ["--import", ",".join(names)] if names else []
        report = self._run(
            "fuzz", *self._arguments, *imports, "--out", "out", "--export", "best", "--force"
        )
        news, self._told = report["findings"][self._told :], len(report["findings"])
        best = (self._folder / "best").read_bytes()
        return _Round(report, best, [(finding, self._files_of(finding)) for finding in news])

    def close(self) -> None:
        self._temporary.cleanup()


def _write(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(data)
    partial.replace(path)


def _keep(out: Path, number: int, result: _Round, outcome: Outcome) -> None:
    _write(out / f"best-{number}.sqlite", result.best)
    for finding, files in result.findings:
        folder = Path(tempfile.mkdtemp(prefix=f"{finding['name']}-actor-{number}-", dir=out))
        for name, data in files.items():
            (folder / name).write_bytes(data)
        paths = {key: folder / finding[key] for key in _FILES if finding[key]}
        outcome.findings.append(finding | paths)
    outcome.goal_found |= result.report["goal_found"]


def _some_of(shared: list[bytes], chooser: random.Random) -> list[bytes]:
    return chooser.sample(shared, min(len(shared), _PARTNERS))


def on_ray(
    rom: str | os.PathLike[str],
    movie: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str],
    goal: str | None = None,
    actors: int = 2,
    cores_each: int = 1,
    rounds: int = 10,
    round_frames: int = 1_000_000,
    seed: int = 0,
    options: Sequence[str] = (),
    after_round: Callable[[Outcome], None] | None = None,
) -> Outcome:
    """Searches until the goal is found or the rounds are spent, on the cluster of `ray.init`.

    `movie` is a movie file or an exported run. `options` are further words for the command, such as
    ["--novelty", "place"]. `out` gets the findings and each actor's best states, from which a
    later call goes on.
    """
    import ray

    if min(actors, cores_each, rounds, round_frames) < 1:
        raise ValueError("actors, cores_each, rounds and round_frames must each be at least 1")
    given = {
        f"{stem}{Path(path).suffix}": path for stem, path in [("rom", rom), ("seed", movie)] if path
    }
    arguments = [*given, *options, "--workers", str(cores_each), "--frames", str(round_frames)]
    if goal and goal.lower().endswith(".lua"):
        given["goal.lua"], goal = goal, "goal.lua"
    arguments += ["--goal", goal] if goal else []
    files = ray.put({name: Path(path).read_bytes() for name, path in given.items()})
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)

    # An actor whose machine is lost starts again elsewhere, from what the others have shared.
    remote: Any = ray.remote(num_cpus=cores_each, max_restarts=3, max_task_retries=3)(_Actor)
    team = [remote.remote(files, [*arguments, "--seed", str(seed + n)]) for n in range(actors)]
    shared = [path.read_bytes() for path in sorted(folder.glob("best-*.sqlite"))]
    chooser, outcome = random.Random(seed), Outcome()
    try:
        while outcome.rounds < rounds and not outcome.goal_found:
            results = ray.get([actor.search.remote(_some_of(shared, chooser)) for actor in team])
            for number, result in enumerate(results):
                _keep(folder, number, result, outcome)
            shared = [result.best for result in results]
            outcome.reports = [result.report for result in results]
            outcome.rounds += 1
            if after_round:
                after_round(outcome)
    finally:
        ray.wait([actor.close.remote() for actor in team], num_returns=actors, timeout=5)
        for actor in team:
            ray.kill(actor)
    return outcome
