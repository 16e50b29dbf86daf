"""Ways to points in Lanternfall's story, for a Server. Each goes there from power-on."""


def to_keyboard(game):
    game.advance(frames=120)
    game.press(buttons=["start"])
    game.select_menu_entry(entry="NEW GAME")
    return game


def to_loft(game):
    to_keyboard(game).enter_text(text="Al")
    game.advance_dialog()
    return game


def to_question(game):
    to_loft(game).walk_to(map="home", x=3, y=3)
    game.talk_to(x=2, y=3)
    game.advance_dialog()
    return game


def to_village(game):
    to_question(game).select_menu_entry(entry="YES")
    game.advance_dialog()
    game.walk_to(map="tallow", x=4, y=10)
    return game


def to_shop(game):
    to_village(game).walk_to(map="shop", x=4, y=4)
    game.talk_to(x=2, y=1)
    game.advance_dialog()
    return game


def to_gate(game):
    to_shop(game)
    for entry in ("LAMP OIL", "YES", "CANCEL"):
        game.select_menu_entry(entry=entry)
        game.advance_dialog()
    game.walk_to(map="tallow", x=9, y=6)
    game.talk_to(x=9, y=5)
    game.advance_dialog()
    return game


def go(game, **target):
    """Walks there, through whatever interrupts."""
    for _ in range(50):
        result = game.walk_to(**target)
        if result["completed"]:
            return result
        assert result["outcome"] in ("battle_started", "dialog_opened"), result
        game.advance_dialog()
        while game.look("scene")["mode"] == "battle":
            game.use_move(move="FLARE")
    raise AssertionError(f"never arrived at {target}")


def save_game(game):
    game.press(buttons=["start"])
    game.select_menu_entry(entry="SAVE")
    game.select_menu_entry(entry="YES")
    game.advance_dialog()


def continue_game(game):
    game.advance(frames=120)
    game.press(buttons=["start"])
    game.select_menu_entry(entry="CONTINUE")
    return game
