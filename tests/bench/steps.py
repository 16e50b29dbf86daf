"""Frames a second in 24-frame steps, through `serve` with its journal, against the peers.

Each game is booted by 300 presses of START and A, then timed over the same presses: a direction or
B, held for 8 frames and released for 16. The best of three rounds counts.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from _common import (
    BOOT,
    GAME_GB,
    GAME_GBA,
    Server,
    heading,
    outside_games,
    pipeline,
    presses,
    row,
    wander,
)
from pyboy import PyBoy

ROUNDS = 3


def ours(rom, speed, steps):
    with tempfile.TemporaryDirectory() as store:
        with Server(rom, "--speed", speed, "--store", store) as game:
            pipeline(game, presses(BOOT))
            seconds = min(pipeline(game, presses(wander(steps))) for _ in range(ROUNDS))
            return steps * 24 / seconds, game.digest()


def pyboy(rom, steps):
    """Sound off, and only the last frame drawn."""

    def play(buttons):
        start = time.perf_counter()
        for button in buttons:
            console.button_press(button)
            console.tick(8, False, False)
            console.button_release(button)
            console.tick(16, True, False)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(rom, Path(folder) / "game.gb")
        console = PyBoy(str(copy), window="null", sound_emulated=False, log_level="ERROR")
        console.set_emulation_speed(0)
        play(BOOT)
        seconds = min(play(wander(steps)) for _ in range(ROUNDS))
        console.stop(save=False)
    return steps * 24 / seconds


def compare(rom, steps):
    (reference, wanted), (exact, got) = ours(rom, "reference", steps), ours(rom, "exact", steps)
    assert got == wanted, f"exact differs from reference on {rom}"
    return reference, exact


def mean(ratios):
    free = [ratio for rom, ratio in ratios.items() if rom.parent.name != "local"]
    return f"**{statistics.geometric_mean(free):.1f}×**"


def game_boy(roms):
    heading("Game Boy", "reference", "PyBoy", "exact", "against reference", "against PyBoy")
    against_stock, against_peer = {}, {}
    for rom in roms:
        (reference, exact), peer = compare(rom, 300), pyboy(rom, 300)
        against_stock[rom], against_peer[rom] = exact / reference, exact / peer
        rates = (f"{rate:,.0f}" for rate in (reference, peer, exact))
        row(rom.name, *rates, f"{exact / reference:.1f}×", f"{exact / peer:.1f}×")
    row("geometric mean of the free games", "", "", "", mean(against_stock), mean(against_peer))


def advance(roms):
    heading("GBA", "reference", "exact", "against reference", "turbo, against reference")
    ratios = {}
    for rom in roms:
        reference, exact = compare(rom, 120)
        ratios[rom] = exact / reference
        turbo = (
            f"{ours(rom, 'turbo', 120)[0] / reference:.1f}×" if rom.parent.name == "local" else ""
        )
        row(rom.name, f"{reference:,.0f}", f"{exact:,.0f}", f"{ratios[rom]:.1f}×", turbo)
    row("geometric mean of the free games", "", "", mean(ratios), "")


if __name__ == "__main__":
    games = [rom for rom in outside_games() if rom.name != "libbet-older.gb"]
    game_boy([rom for rom in games if rom.suffix != ".gba"] or [GAME_GB])
    advance([rom for rom in games if rom.suffix == ".gba"] or [GAME_GBA])
