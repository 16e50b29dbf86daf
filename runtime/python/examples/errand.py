"""The task that the examples share. In Lanternfall: leave home, cross the town, enter the shop."""

from typing import Any

import cartwright
from cartwright import Ending, Reward, Task

POSITION = ["player.map", "player.x", "player.y"]
SHOP = 3


def at_home() -> cartwright.Snapshot:
    """Plays the opening with composite actions, until the player may leave the house."""
    with cartwright.Console(cartwright.LANTERNFALL_GB) as game:
        game.advance(120)
        game.press("start")
        game.select_menu_entry("NEW GAME")
        game.enter_text("Robin")
        game.advance_dialog()
        game.walk_to(3, 3, "home")
        game.talk_to(x=2, y=3)
        game.advance_dialog()
        game.select_menu_entry("YES")
        game.advance_dialog()
        return game.snapshot()


def options() -> dict[str, Any]:
    """For gymnasium.make or make_vec, beside `rom`."""
    return {
        "start": at_home(),
        "actions": ["up", "down", "left", "right"],
        "frameskip": 32,  # time for a turn and one step
        "hold_frames": 12,
        "obs_type": "fields",
        "fields": POSITION,
        "task": Task(
            Reward(POSITION, 0.1, on="novelty"),
            Ending(("player.map", "==", SHOP), reward=10),
        ),
        "max_episode_steps": 100,
    }
