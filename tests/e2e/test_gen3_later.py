"""FireRed and Emerald away from their scripts' routes. Each test begins from an edited save."""

import functools

import pytest
from gen3_saves import Save
from harness import Server, cartwright, outside_rom
from pokemon_checks import GEN3_DIGESTS, leave_title, read_on

pytestmark = pytest.mark.once

MARTS = {"firered": ("cerulean_city_7_7", 4, 3), "emerald": ("mauville_city_10_7", 3, 3)}
CENTERS = {"firered": ("cerulean_city_7_3", 7, 4), "emerald": ("mauville_city_10_5", 7, 4)}
GRASS = {"firered": ("route_2_3_20", 3, 4), "emerald": ("route_103_0_18", 11, 14)}
# Where to stand, and one of the twins who stand near.
TWINS = {"firered": (("route_14_3_32", 13, 53), 14), "emerald": (("route_104_0_19", 27, 17), 23)}


@pytest.fixture(params=GEN3_DIGESTS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def first_save(tmp_path_factory):
    @functools.cache
    def play(name, rom):
        folder = tmp_path_factory.mktemp(name)
        with Server(rom, "--speed", "turbo", "--store", folder, "--run", name) as game:
            leave_title(game)
            while (mode := read_on(game)["mode"]) != "overworld":
                game.enter_text(text="A") if mode == "naming" else game.select_menu_entry(entry=1)
            game.press(buttons=["start"])
            choose(game, "SAVE", "YES")
            game.checkpoint(label="saved")
        cartwright("checkpoint", "export", name, "saved", folder / "first.sav", "--store", folder)
        return (folder / "first.sav").read_bytes()

    return play


@pytest.fixture
def rom(name):
    return outside_rom(GEN3_DIGESTS[name], f"{name}.gba")


@pytest.fixture
def save(name, rom, first_save):
    return Save(name, rom.read_bytes(), first_save(name, rom))


@pytest.fixture
def start(rom, save, serve, tmp_path):
    def at(*place):
        save.stand(*place)
        game = serve(rom, "--no-run", "--speed", "turbo", "--save", save.write(tmp_path / "it.sav"))
        leave_title(game)
        read_on(game)
        choose(game, "CONTINUE")
        assert game.look("overworld")["position"]["map"] == place[0]
        return game

    return at


def choose(game, *entries):
    for entry in entries:
        assert game.select_menu_entry(entry=entry)["completed"]
        read_on(game)


def bag(game):
    return {item["name"]: item["quantity"] for item in game.look("inventory")["items"]}


def lead(game):
    return game.look("party")["members"][0]


def meet_wild(game):
    here = game.look("overworld")["position"]
    for step in range(1, 500):
        if game.walk_to(x=here["x"] + step % 2 * 3, y=here["y"])["outcome"] == "battle_started":
            return read_on(game)
    pytest.fail("the grass is empty")


def ends(result):
    return result["outcome"], result["scene"]["mode"]


def test_an_open_shop_refuses_before_any_press(name, save, start):
    save.set_money(1000)
    game = start(*MARTS[name])
    assert ends(game.buy(item="MASTER BALL")) == ("invalid_argument", "overworld")
    game.talk_to(id=1)
    read_on(game)
    choose(game, "BUY")
    assert "POKé BALL" in game.refusal("buy", item="MASTER BALL").data["choices"]
    assert game.refusal("buy", item="CANCEL").code == "invalid_argument"
    assert game.refusal("buy", item="poke ball", quantity=6).data["cost"] == 1200
    assert ends(game.buy(item="poke ball", quantity=5)) == ("bought", "overworld")
    assert (bag(game), game.look("inventory")["money"]) == ({"POKé BALL": 5}, 0)


@pytest.mark.parametrize("name", ["firered"])
def test_each_clerk_of_a_floor_is_asked(save, start):
    save.set_money(9000)
    game = start("celadon_city_10_1", 4, 7)
    assert [game.buy(item=item)["outcome"] for item in ("TM05", "REVIVE")] == ["bought"] * 2
    assert bag(game) == {"TM05": 1, "REVIVE": 1, "TM CASE": 1}


@pytest.mark.parametrize("name", ["emerald"])
def test_a_sale_shows_no_list_price(save, start):
    save.set_money(15000)
    save.hold_sale()
    game = start("slateport_city_0_1", 5, 49)
    game.talk_to(id=25)
    read_on(game)
    choose(game, "BUY")
    assert game.look("menu")["entries"][0] == {"id": 1, "label": "PROTEIN"}
    assert game.buy(item="PROTEIN", quantity=3)["outcome"] == "bought"
    assert game.look("inventory")["money"] == 15000 - 3 * 9800 // 2
    game.talk_to(id=25)
    read_on(game)
    assert ends(game.buy(item="PROTEIN")) == ("declined", "overworld")


def test_an_egg_is_carried_through_healing_and_battle(name, save, start):
    save.add_member("MEWTWO", 20, ["POUND"], hp=1)
    save.add_member("PICHU", 5, ["CHARM"], egg=True)
    assert start(*CENTERS[name]).heal()["outcome"] == "healed"
    game = start(*GRASS[name])
    meet_wild(game)
    assert "egg" in game.refusal("switch_member", member=2).message


def test_machines_are_taught_and_a_move_is_forgotten(name, save, start):
    save.add_member("MAGIKARP", 5, ["SPLASH"])
    save.add_member("MEW", 20, ["POUND", "GROWL"])
    for item in ("TM39", "TM05", "HM01") + ("TM CASE",) * (name == "firered"):
        save.give(item, 1)
    game = start(*CENTERS[name])
    assert ends(game.use_item(item="TM39", member="MAGIKARP")) == ("declined", "overworld")
    taught = game.use_item(item="TM39", member="MEW")
    assert ends(taught) == ("used", "overworld")
    assert "MEW learned ROCK TOMB!" in taught["transcript"]
    assert ends(game.use_item(item="HM01", member=2)) == ("used", "overworld")
    assert game.use_item(item="TM05", member=2)["menu"]["kind"] == "yes_no"
    choose(game, "YES", "GROWL")
    assert game.look("party")["members"][1]["moves"] == ["POUND", "ROAR", "ROCK TOMB", "CUT"]


def test_items_of_each_kind_are_used_on_the_map(name, save, start):
    save.add_member("PIKACHU", 10, ["GROWL", "TACKLE"], hp=5, pp=1)
    save.add_member("CHARMANDER", 15, ["SCRATCH"])
    items = ("ORAN BERRY", "ETHER", "RARE CANDY", "THUNDERSTONE", "REPEL", "POKé BALL", "NUGGET")
    for item in items + ("BERRY POUCH",) * (name == "firered"):
        save.give(item, 1)
    game = start(*CENTERS[name])
    for item in ("POKé BALL", "NUGGET"):
        assert ends(game.use_item(item=item)) == ("declined", "overworld")
    game.press(buttons=["down"], hold_frames=12, settle_frames=0)  # in the middle of a step
    assert ends(game.use_item(item="oran berry")) == ("used", "overworld")
    assert lead(game)["hp"] == 15
    assert ends(game.use_item(item="REPEL")) == ("used", "overworld")
    assert ends(game.use_item(item="THUNDERSTONE")) == ("used", "overworld")
    assert ends(game.use_item(item="RARE CANDY", member=2)) == ("used", "overworld")
    assert [member["species"] for member in game.look("party")["members"]] == [
        "RAICHU",
        "CHARMELEON",
    ]
    assert game.use_item(item="ETHER")["menu"]["kind"] == "pick_move"
    choose(game, "TACKLE")
    assert lead(game)["pp"] == [1, 11]


def test_items_of_each_kind_are_used_in_a_battle(name, save, start):
    save.add_member("MEWTWO", 50, ["SPLASH"], hp=50)
    save.add_member("ABRA", 5, ["TELEPORT"], hp=0)
    cases = ("BERRY POUCH", "TM CASE") * (name == "firered")
    for item in ("X ATTACK", "ORAN BERRY", "REVIVE", "NUGGET", "TM39", "POKé DOLL", *cases):
        save.give(item, 1)
    game = start(*GRASS[name])
    meet_wild(game)
    for item in ("NUGGET", "TM39", "REVIVE"):
        assert game.use_item(item=item)["outcome"] == "declined"
        assert game.look("menu")["kind"] == "battle"
    for item, member in (("X ATTACK", 1), ("ORAN BERRY", 1), ("REVIVE", "ABRA")):
        assert game.use_item(item=item, member=member)["menu"]["kind"] == "battle"
        assert item not in bag(game)
    assert ends(game.use_item(item="POKé DOLL")) == ("battle_ended", "overworld")


def test_fainting_leads_to_the_next_member_and_then_home(name, save, start):
    save.add_member("VOLTORB", 5, ["MEMENTO"], stats=200)
    save.add_member("GASTLY", 5, ["SPLASH"], hp=1, pp=0)
    game = start(*GRASS[name])
    meet_wild(game)
    assert game.use_move(move="MEMENTO")["menu"]["kind"] == "yes_no"
    choose(game, "YES")
    assert "fainted" in game.refusal("switch_member", member="VOLTORB").message
    assert game.switch_member(member="GASTLY")["menu"]["kind"] == "battle"
    lost = game.use_move(move=1)
    assert "GASTLY used STRUGGLE!" in lost["transcript"]
    assert ends(lost) == ("battle_ended", "overworld")
    assert lost["position"]["map"] != GRASS[name][0]


def test_a_double_battle_is_fought_by_name(name, save, start):
    save.add_member("MEWTWO", 90, ["PSYCHIC", "SPLASH", "SUPER FANG"])
    save.add_member("VOLTORB", 90, ["SPLASH", "MEMENTO"], stats=999)
    save.add_member("SNORLAX", 90, ["SPLASH"])
    save.add_member("ONIX", 90, ["SPLASH"])
    place, twin = TWINS[name]
    game = start(*place)
    game.talk_to(id=twin)
    read_on(game)
    assert len(game.refusal("use_move", move="PSYCHIC", target="DITTO").data["choices"]) == 3
    assert "already" in game.refusal("switch_member", member="VOLTORB").message
    game.use_move(move="SUPER FANG", target="second_foe")
    assert game.look("battle")["own"]["species"] == "VOLTORB"
    game.use_move(move="SPLASH")
    battle = game.look("battle")
    assert battle["foe"]["hp_percent"] == 100 and 45 < battle["second_foe"]["hp_percent"] < 55

    assert game.switch_member(member="SNORLAX")["menu"]["kind"] == "battle"
    assert game.switch_member(member="SNORLAX")["outcome"] == "declined"
    assert game.use_move(move="MEMENTO", target=1)["menu"]["kind"] == "party"
    assert game.switch_member(member="MEWTWO")["menu"]["kind"] == "battle"
    battle = game.look("battle")
    assert (battle["own"]["species"], battle["partner"]["species"]) == ("SNORLAX", "MEWTWO")
    game.use_move(move="SPLASH")
    game.use_move(move="SUPER FANG", target="partner")
    game.use_move(move="SPLASH")
    game.use_move(move="PSYCHIC", target="foe")
    assert game.look("battle")["own"]["hp"] < 150
    assert "targets" in game.refusal("use_move", move=1, target="foe").message
    game.use_move(move="SPLASH")
    assert ends(game.use_move(move="PSYCHIC")) == ("battle_ended", "overworld")


@pytest.mark.parametrize(
    "name, place, goal, mechanic",
    [
        ("firered", ("vermilion_city_3_5", 19, 22), (14, 26), "cut"),
        ("firered", ("route_17_3_35", 10, 0), (10, 100), "bicycle"),
        ("emerald", ("route_111_0_26", 19, 103), (18, 97), "rock_smash"),
        # By land the way leads past rocks on another map.
        ("emerald", ("route_103_0_18", 11, 14), (60, 12), "surf"),
    ],
)
def test_a_mechanic_that_is_not_handled_is_named(start, place, goal, mechanic):
    refusal = start(*place).refusal("walk_to", x=goal[0], y=goal[1])
    assert (refusal.code, refusal.data["mechanic"]) == ("unsupported_mechanic", mechanic)


@pytest.mark.parametrize(
    "name, bicycle, town",
    [
        ("firered", "BICYCLE", ("cerulean_city_3_3", 22, 21)),
        ("emerald", "MACH BIKE", ("mauville_city_0_2", 22, 7)),
        ("emerald", "ACRO BIKE", ("mauville_city_0_2", 22, 7)),
    ],
)
def test_a_rider_arrives_too(save, start, bicycle, town):
    save.give(bicycle, 1)
    game = start(*town)
    assert ends(game.use_item(item=bicycle)) == ("used", "overworld")
    _, x, y = town
    for goal in ({"x": x - 7, "y": y + 1}, {"x": x, "y": y}):
        assert game.walk_to(**goal)["position"] == {"map": town[0], **goal}
