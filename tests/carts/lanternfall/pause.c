// The start menu, and the party and bag menus, which battles use too.
#include "game.h"

enum { ENTRY_PARTY, ENTRY_BAG, ENTRY_SAVE, ENTRY_CLOCK };

u8 choose_member(void) {
    const Creature *member = game.vault.at->party;
    menu_begin();
    for (u8 left = game.vault.at->party_count; left; left--, member++)
        menu_add(species_infos[member->species].name, member->hp);
    return menu_run(MENU_PARTY, 0);
}

static u8 choose_item(void) {
    const Vault *vault = game.vault.at;
    u8 choice;
    menu_begin();
    for (u8 i = 0; i < vault->bag_count; i++)
        menu_add(item_infos[vault->bag[i].item].name, bag_quantity(vault->bag[i].item));
    menu_add(T("CANCEL"), 0);
    choice = menu_run(MENU_BAG, 0);
    return choice < vault->bag_count ? vault->bag[choice].item : 0;
}

u8 use_bag(Creature *target) {
    u8 item = choose_item(), healing = item_infos[item].healing;
    u8 missing = target->max_hp - target->hp;
    if (!item)
        return 0;
    if (!healing || !missing) {
        say(T("That would do no good now."));
        return 0;
    }
    text_number = healing < missing ? healing : missing;
    text_name = species_infos[target->species].name;
    target->hp += text_number;
    bag_set(item, bag_quantity(item) - 1);
    battle_redraw();
    say(T("* got back # HP."));
    return 1;
}

static void show_party(void) {
    const Creature *member;
    u8 choice;
    if (!game.vault.at->party_count) {
        say(T("Nobody travels with you yet."));
        return;
    }
    choice = choose_member();
    if (choice == CANCELLED)
        return;
    member = &game.vault.at->party[choice];
    text_name = species_infos[member->species].name;
    text_number = member->level;
    say(T("* is at level #."));
}

static void draw_two_digits(u8 column, u8 number) {
    draw_number(column + 1, TEXT_TOP + 3, number);
}

static void draw_status(void) {
    platform_read_clock();
    draw_box(0, TEXT_TOP, SCREEN_COLUMNS, 5);
    draw_string(1, TEXT_TOP + 1, map_infos[game.player.map].name);
    draw_number(SCREEN_COLUMNS - 3, TEXT_TOP + 1, money());
    draw_string(SCREEN_COLUMNS - 2, TEXT_TOP + 1, T("$"));
    if (!game.clock.valid)
        return;
    draw_string(1, TEXT_TOP + 3, T("2000-00-00  00:00"));
    draw_two_digits(3, game.clock.year);
    draw_two_digits(6, game.clock.month);
    draw_two_digits(9, game.clock.day);
    draw_two_digits(13, game.clock.hour);
    draw_two_digits(16, game.clock.minute);
}

static void show_clock(void) {
    text_number = game.clock.hour;
    say(game.clock.valid ? T("The clock is at hour #.") : T("The clock has stopped."));
}

void pause_run(void) {
    u8 choice = 0;
    for (;;) {
        draw_status();
        menu_begin();
        menu_add(T("PARTY"), 0);
        menu_add(T("BAG"), 0);
        menu_add(T("SAVE"), 0);
        menu_add(T("CLOCK"), 0);
        menu_add(T("EXIT"), 0);
        choice = menu_run(MENU_START, choice);
        switch (choice) {
        case ENTRY_PARTY: show_party(); break;
        case ENTRY_BAG: use_bag(game.vault.at->party); break;
        case ENTRY_CLOCK: show_clock(); break;
        case ENTRY_SAVE:
            if (!ask(T("Save the game?")))
                break;
            save_game();
            say(T("@ saved the game."));
            return;
        default: text_close(); return;
        }
    }
}
