"""A verified profile's answers are kept while their bytes stand. A draft's never are."""

import random

import pytest
from harness import CONSOLES, TOP, Refusal, outside_games
from story import to_shop

KINDS = ("scene", "overworld", "dialog", "menu", "keyboard", "party", "inventory", "battle")
BUTTONS = ("up", "down", "left", "right", "a", "a", "b", "start")


def seen(game, kind):
    try:
        return game.look(kind)
    except Refusal as refusal:
        return refusal.code, refusal.message


def compare(verified, draft, steps, most_frames):
    assert verified.status()["profile"] and draft.observe(kind="scene")["verified"] is False
    chooser, different = random.Random(steps), set()
    earlier = [game.snapshot()["id"] for game in (verified, draft)]
    for step in range(steps):
        press = {"buttons": [chooser.choice(BUTTONS)], "hold_frames": 2}
        press["settle_frames"] = chooser.randrange(most_frames)
        for game, snapshot in zip((verified, draft), earlier, strict=True):
            game.press(**press)
            if step == steps // 2:
                game.restore_snapshot(id=snapshot)
        answers = [seen(verified, kind) for kind in KINDS]
        assert answers == [seen(draft, kind) for kind in KINDS], f"at step {step}"
        different.add(repr(answers))
    assert len(different) > 20, "the game must have moved"


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_kept_answers_are_those_of_a_fresh_reading(serve, rom, core):
    draft = ("--profile", TOP / "profiles/lanternfall", "--draft")
    games = [to_shop(serve(rom, "--core", core, "--no-run", *more)) for more in ((), draft)]
    compare(*games, steps=250, most_frames=12)


@pytest.mark.heavy
@pytest.mark.parametrize("rom", outside_games(), ids=lambda rom: rom.name)
def test_kept_answers_on_outside_games(serve, rom):
    verified = serve(rom, "--no-run")
    profile = verified.status()["profile"] or pytest.skip("it has no profile")
    draft = serve(rom, "--no-run", "--profile", TOP / "profiles" / profile["id"], "--draft")
    for game in (verified, draft):
        for button in ["start", "a"] * 150:
            game.press(buttons=[button], settle_frames=16)
    compare(verified, draft, steps=600, most_frames=30)
