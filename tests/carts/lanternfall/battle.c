// One creature against another, a turn each, the player first.
#include "game.h"

enum { ENTRY_FIGHT, ENTRY_BAG, ENTRY_PARTY, ENTRY_RUN };
enum { LEVEL_MAX = 40, BAR_CELLS = 9, MARGIN = (SCREEN_COLUMNS - 20) / 2 };
enum { FOE_COLUMN = MARGIN + 13, FOE_ROW = (SCREEN_ROWS - 18) / 2 };
enum { OWN_COLUMN = MARGIN + 1, OWN_ROW = TEXT_TOP - PORTRAIT_SIDE };

static Creature *own(void) {
    return &game.vault.at->party[game.battle.active];
}

static void draw_gauge(const Creature *creature, u8 column, u8 row, u8 height) {
    u8 halves = ((u16)creature->hp * (BAR_CELLS * 2) + creature->max_hp - 1) / creature->max_hp;
    draw_box(column, row, 13, height);
    draw_string(column + 1, row + 1, species_infos[creature->species].name);
    draw_string(column + (creature->level < 10 ? 10 : 9), row + 1, T("L"));
    draw_number(column + 11, row + 1, creature->level);
    draw_string(column + 1, row + 2, T("HP"));
    for (u8 i = 0; i < BAR_CELLS; i++) {
        u8 filled = halves < 2 ? halves : 2;
        draw_glyph(column + 3 + i, row + 2, GLYPH_BAR + filled);
        halves -= filled;
    }
}

static void draw_foe(void) {
    video_portrait(0, game.battle.foe.species - 1, FOE_COLUMN, FOE_ROW);
    draw_gauge(&game.battle.foe, MARGIN / 2, FOE_ROW, 4);
}

static void draw_own(void) {
    enum { COLUMN = SCREEN_COLUMNS - 13 - MARGIN / 2, ROW = TEXT_TOP - 5 };
    video_portrait(1, own()->species - 1, OWN_COLUMN, OWN_ROW);
    draw_gauge(own(), COLUMN, ROW, 5);
    draw_number(COLUMN + 8, ROW + 3, own()->hp);
    draw_string(COLUMN + 9, ROW + 3, T("/"));
    draw_number(COLUMN + 11, ROW + 3, own()->max_hp);
}

void battle_redraw(void) {
    if (game.scene != SCENE_BATTLE)
        return;
    draw_foe();
    draw_own();
}

static void say_of(const Creature *creature, const char *message) {
    text_name = species_infos[creature->species].name;
    say(message);
}

static void strike(const Creature *attacker, Creature *target, u8 move, u8 bonus) {
    u8 at_foe = target == &game.battle.foe;
    u8 damage = move_infos[move].power + attacker->level / 2 + (random_byte() & 1) + bonus;
    text_name = move_infos[move].name;
    text_number = damage;
    target->hp = damage < target->hp ? target->hp - damage : 0;
    sound_beep(BEEP_HIT);
    erase_box(at_foe ? FOE_COLUMN : OWN_COLUMN, at_foe ? FOE_ROW : OWN_ROW, PORTRAIT_SIDE,
              PORTRAIT_SIDE);
    wait_frames(6);
    if (at_foe)
        draw_foe();
    else
        draw_own();
    say(at_foe ? T("Your * hits for #!") : T("The foe's * hits for #!"));
}

static void send_out(u8 index) {
    game.battle.active = index;
    draw_own();
    say_of(own(), T("Go, *!"));
}

// Returns party_count when all have fainted.
static u8 first_standing(void) {
    u8 index = 0;
    while (index < game.vault.at->party_count && !game.vault.at->party[index].hp)
        index++;
    return index;
}

// This and the next three return whether the turn is spent.
static u8 fight(void) {
    u8 choice;
    menu_begin();
    for (u8 i = 0; i < MOVES_MAX && own()->moves[i]; i++)
        menu_add(move_infos[own()->moves[i]].name, 0);
    choice = menu_run(MENU_MOVES, 0);
    if (choice == CANCELLED)
        return 0;
    strike(own(), &game.battle.foe, own()->moves[choice], 0);
    if (!game.battle.foe.hp)
        game.battle.outcome = BATTLE_WON;
    return 1;
}

static u8 swap(void) {
    u8 choice = choose_member();
    if (choice == CANCELLED || choice == game.battle.active || !game.vault.at->party[choice].hp)
        return 0;
    send_out(choice);
    return 1;
}

static u8 flee(void) {
    if (game.battle.against_keeper) {
        say(T("There is nowhere to run!"));
        return 0;
    }
    if (random_byte() < 64)
        say(T("The way is blocked!"));
    else
        game.battle.outcome = BATTLE_FLED;
    return 1;
}

static u8 player_turn(void) {
    u8 choice;
    menu_begin();
    menu_add(T("FIGHT"), 0);
    menu_add(T("BAG"), 0);
    menu_add(T("PARTY"), 0);
    menu_add(T("RUN"), 0);
    choice = menu_run(MENU_BATTLE, 0);
    if (choice == ENTRY_FIGHT)
        return fight();
    if (choice == ENTRY_RUN)
        return flee();
    return choice == ENTRY_BAG ? use_bag(own()) : swap();
}

static void foe_turn(void) {
    strike(&game.battle.foe, own(), game.battle.foe.moves[random_byte() & 1], game.battle.foe_grit);
    if (own()->hp)
        return;
    say_of(own(), T("* fainted!"));
    if (first_standing() == game.vault.at->party_count)
        game.battle.outcome = BATTLE_LOST;
    else
        send_out(first_standing());
}

static void grow(void) {
    Creature *member = own();
    if (member->level == LEVEL_MAX)
        return;
    text_number = ++member->level;
    member->max_hp += 2;
    member->hp += 2;
    draw_own();
    say_of(member, T("* grew to level #!"));
}

static void conclude(void) {
    if (game.battle.outcome == BATTLE_FLED) {
        say(T("You got away."));
    } else if (game.battle.outcome == BATTLE_LOST) {
        say(T("@ hurried home, a little wiser."));
        party_heal();
        grow(); // So that whoever keeps trying wins in the end.
    } else {
        erase_box(FOE_COLUMN, FOE_ROW, PORTRAIT_SIDE, PORTRAIT_SIDE);
        say_of(&game.battle.foe, T("* gave up!"));
        text_number = game.battle.foe.level * 10;
        if (money() < 60000u)
            set_money(money() + text_number);
        say(T("@ found #$."));
        grow();
    }
}

static void begin(u8 species, u8 level, u8 against_keeper) {
    sound_play(TUNE_BATTLE);
    fade_out();
    creature_create(&game.battle.foe, species, level);
    game.battle.foe_grit = random_byte() % 3u;
    game.battle.against_keeper = against_keeper;
    game.battle.active = first_standing();
    game.battle.turn = 0;
    game.battle.outcome = UNDECIDED;
    video_load_picture(PICTURE_BATTLE);
    draw_foe();
    draw_own();
    draw_box(0, TEXT_TOP, SCREEN_COLUMNS, 5);
    fade_in(SCENE_BATTLE);
    vault_move();
    say_of(&game.battle.foe, against_keeper ? T("* swoops down!") : T("A wild * appears!"));
}

u8 battle_run(u8 species, u8 level, u8 against_keeper) {
    begin(species, level, against_keeper);
    while (game.battle.outcome == UNDECIDED) {
        if (!player_turn())
            continue;
        if (game.battle.outcome == UNDECIDED)
            foe_turn();
        game.battle.turn++;
    }
    conclude();
    fade_out();
    sound_play(TUNE_WORLD);
    if (game.battle.outcome == BATTLE_LOST)
        world_warp(MAP_HOME, 3, 3);
    else
        world_enter();
    return game.battle.outcome;
}
