// What people, signs and the lantern say and do.
#include "game.h"

static void step_aside(Person *person, u8 flag) {
    game.flags |= flag;
    person_step(person, RIGHT);
    world_wait(16);
    person->facing = DOWN;
    view_update();
}

static void mother(void) {
    if (!(game.flags & FLAG_PARTNER)) {
        say(T("@! The great lantern has gone out.|The boats cannot find their way home."));
        if (!ask(T("Will you go and light it?"))) {
            say(T("Think it over, dear."));
            return;
        }
        game.flags |= FLAG_PARTNER;
        party_add(WICKIT, 5);
        bag_set(TONIC, bag_quantity(TONIC) + 2);
        announce(T("WICKIT joined @!"));
        say(T("Take two TONICS, and buy LAMP OIL at the shop."));
        return;
    }
    party_heal();
    say(T("Rest a moment. There, good as new!"));
    if (!bag_quantity(LAMP_OIL) && money() < item_infos[LAMP_OIL].price) {
        set_money(item_infos[LAMP_OIL].price);
        say(T("Spent it all? This is for the oil."));
    }
}

static void warden(Person *person) {
    if (game.flags & FLAG_GATE) {
        say(T("The tower is due north."));
    } else if (!(game.flags & FLAG_PARTNER)) {
        say(T("Nobody goes north alone. See your mother first."));
    } else if (!bag_quantity(LAMP_OIL)) {
        say(T("No LAMP OIL, no way through."));
    } else {
        say(T("Oil and a friend! You may pass."));
        game.vault.at->badges |= BADGE_GATE;
        announce(T("@ got the GATE BADGE!"));
        step_aside(person, FLAG_GATE);
    }
}

static void stroller(void) {
    platform_read_clock();
    if (game.clock.valid && (game.clock.hour < 6 || game.clock.hour >= 18))
        say(T("What a dark night, with no lantern!"));
    else
        say(T("A fine day, but dusk will come."));
}

static void buy(u8 item) {
    u8 price = item_infos[item].price, owned = bag_quantity(item);
    text_name = item_infos[item].name;
    text_number = price;
    if (!ask(T("* for #$. Buy it?")))
        return;
    if (money() < price) {
        say(T("You are short of coins."));
    } else if (owned >= 99) {
        say(T("You cannot carry more."));
    } else {
        set_money(money() - price);
        bag_set(item, owned + 1);
        say(T("Thank you kindly!"));
    }
}

static void clerk(void) {
    for (;;) {
        u8 choice;
        text_number = money();
        prompt(T("What will it be? You have #$."));
        menu_begin();
        for (u8 item = TONIC; item < ITEM_END; item++)
            menu_add(item_infos[item].name, item_infos[item].price);
        menu_add(T("CANCEL"), 0);
        choice = menu_run(MENU_SHOP, 0);
        if (choice >= ITEM_END - TONIC)
            break;
        buy(TONIC + choice);
    }
    say(T("Come again!"));
}

static void moth(Person *person) {
    say(T("A GLIMMOTH is looking for the light."));
    game.flags |= FLAG_MOTH;
    party_add(GLIMMOTH, 5);
    party_heal();
    person->script = 0;
    view_update();
    announce(T("GLIMMOTH joined @!"));
    say(T("Its glow heals the party."));
}

static void keeper(Person *person) {
    if (game.flags & FLAG_KEEPER) {
        say(T("Go on. Light it."));
        return;
    }
    say(T("My GLOOMOWL put out the flame.|Show it that yours burns brighter!"));
    if (battle_run(GLOOMOWL, 7, 1) != BATTLE_WON)
        return;
    say(T("Bright indeed. The lantern is yours."));
    game.vault.at->badges |= BADGE_FLAME;
    announce(T("@ got the FLAME BADGE!"));
    step_aside(person, FLAG_KEEPER);
}

static void lantern(void) {
    if (!ask(T("Pour the LAMP OIL and light it?")))
        return;
    bag_set(LAMP_OIL, bag_quantity(LAMP_OIL) - 1);
    announce(T("WICKIT leaps to the wick!"));
    game.won = 1;
}

static void gust(void) {
    if (game.flags & FLAG_GUST)
        return;
    game.flags |= FLAG_GUST;
    say(T("A cold wind blows from the tower."));
}

void story_run(u8 script, Person *speaker) {
    switch (script) {
    case SCRIPT_MOTHER: mother(); break;
    case SCRIPT_WARDEN: warden(speaker); break;
    case SCRIPT_STROLLER: stroller(); break;
    case SCRIPT_CLERK: clerk(); break;
    case SCRIPT_MOTH: moth(speaker); break;
    case SCRIPT_KEEPER: keeper(speaker); break;
    case SCRIPT_VILLAGE_SIGN: say(T("TALLOW VILLAGE|We leave a light on for you.")); break;
    case SCRIPT_SHOP_SIGN: say(T("SHOP: oil, tea and tonics.")); break;
    case SCRIPT_MEADOW_SIGN: say(T("MOTH MEADOW|Ledges are the quick way home.")); break;
    case SCRIPT_BOOKS: say(T("Tide tables, and a book on moths.")); break;
    case SCRIPT_GUST: gust(); break;
    default: lantern(); break;
    }
}
