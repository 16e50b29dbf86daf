// Lists and grids of entries. The cursor stops at the ends and never wraps.
#include "game.h"

typedef struct {
    u8 column, row, width, columns, rows, shows_values, cancellable;
} Layout;

static const Layout layouts[] = {
    {0, 0, 0, 0, 0, 0, 0},
    {SCREEN_COLUMNS / 2 - 10, TEXT_TOP, 12, 1, 2, 0, 0}, // MENU_TITLE
    {SCREEN_COLUMNS - 6, TEXT_TOP - 5, 6, 1, 2, 0, 1},   // MENU_YES_NO
    {SCREEN_COLUMNS - 8, 0, 8, 1, 5, 0, 1},              // MENU_START
    {SCREEN_COLUMNS - 15, TEXT_TOP - 5, 15, 1, 2, 1, 1}, // MENU_PARTY
    {SCREEN_COLUMNS - 15, TEXT_TOP - 9, 15, 1, 4, 1, 1}, // MENU_BAG
    {SCREEN_COLUMNS - 15, TEXT_TOP - 9, 15, 1, 4, 1, 1}, // MENU_SHOP
    {0, TEXT_TOP, SCREEN_COLUMNS, 2, 2, 0, 0},           // MENU_BATTLE
    {0, TEXT_TOP, SCREEN_COLUMNS, 2, 2, 0, 1},           // MENU_MOVES
};

// The planted glitch: these presses, in the start menu with no other between, overflow the purse.
static const u8 dial_code[] = {KEY_LEFT,   KEY_SELECT, KEY_RIGHT,  KEY_RIGHT,
                               KEY_SELECT, KEY_UP,     KEY_SELECT, KEY_LEFT};

static const Layout *layout;

static void turn_dial(u8 pressed) {
    game.dial = pressed == dial_code[game.dial] ? game.dial + 1 : 0;
    if (game.dial == sizeof dial_code) {
        game.dial = 0;
        game.glitched = 1;
        set_money(0xFFFF);
    }
}

static u8 entry_column(u8 index) {
    return layout->column + (layout->columns == 2 && (index & 1) ? SCREEN_COLUMNS / 2 : 1);
}

static u8 entry_row(u8 index) {
    return layout->row + 1 + (layout->columns == 2 ? index & 2 : (index - game.menu.scroll) * 2);
}

static void draw_cursor(u8 glyph) {
    draw_glyph(entry_column(game.menu.cursor), entry_row(game.menu.cursor), glyph);
}

static void draw_entries(void) {
    u8 end = game.menu.scroll + game.menu.rows * game.menu.columns;
    u8 last_column = layout->column + layout->width - 2;
    draw_box(layout->column, layout->row, layout->width, game.menu.rows * 2 + 1);
    for (u8 i = game.menu.scroll; i < end && i < game.menu.count; i++) {
        draw_string(entry_column(i) + 1, entry_row(i), game.menu.labels[i]);
        if (layout->shows_values && game.menu.values[i])
            draw_number(last_column, entry_row(i), game.menu.values[i]);
    }
    if (end < game.menu.count)
        draw_glyph(last_column - 3, layout->row + game.menu.rows * 2, GLYPH_MORE);
}

static u8 scroll_to_cursor(void) {
    u8 before = game.menu.scroll;
    if (game.menu.cursor < before)
        game.menu.scroll = game.menu.cursor;
    else if (game.menu.columns == 1 && game.menu.cursor >= before + game.menu.rows)
        game.menu.scroll = game.menu.cursor - game.menu.rows + 1;
    return game.menu.scroll != before;
}

static void move_cursor(u8 pressed) {
    u8 target = game.menu.cursor;
    if (pressed & KEY_UP)
        target -= game.menu.columns;
    else if (pressed & KEY_DOWN)
        target += game.menu.columns;
    else if (game.menu.columns == 2)
        target = pressed & KEY_LEFT ? target & 2 : target | 1;
    if (target >= game.menu.count)
        return;
    draw_cursor(GLYPH_SPACE);
    game.menu.cursor = target;
    if (scroll_to_cursor())
        draw_entries();
    draw_cursor(GLYPH_CURSOR);
}

static u8 await_choice(void) {
    for (;;) {
        u8 pressed = await_repeating_input();
        if (game.menu.kind == MENU_START && pressed) {
            turn_dial(pressed);
            if (pressed & KEY_START)
                return CANCELLED;
        }
        if (pressed & KEY_A)
            return game.menu.cursor;
        if ((pressed & KEY_B) && game.menu.cancellable)
            return CANCELLED;
        if (pressed & KEY_DIRECTIONS)
            move_cursor(pressed);
    }
}

void menu_begin(void) {
    game.menu.count = 0;
}

void menu_add(const char *label, u8 value) {
    char *out = game.menu.labels[game.menu.count];
    do {
        *out++ = *label;
    } while (*label++);
    game.menu.values[game.menu.count++] = value;
}

u8 menu_run(u8 kind, u8 cursor) {
    u8 choice;
    layout = &layouts[kind];
    game.menu.kind = kind;
    game.menu.columns = layout->columns;
    game.menu.rows =
        game.menu.count < layout->rows && layout->columns == 1 ? game.menu.count : layout->rows;
    game.menu.cancellable = layout->cancellable;
    game.menu.cursor = cursor;
    game.menu.scroll = 0;
    scroll_to_cursor();
    draw_entries();
    draw_cursor(GLYPH_CURSOR);
    game.input.slow = kind == MENU_SHOP || kind == MENU_TITLE;
    choice = await_choice();
    game.input.slow = 0;
    stir_random();
    sound_beep(BEEP_SELECT);
    game.menu.kind = MENU_CLOSED;
    if (layout->columns == 2) {
        text_close();
    } else {
        erase_box(layout->column, layout->row, layout->width, game.menu.rows * 2 + 1);
        battle_redraw();
    }
    return choice;
}

u8 ask(const char *question) {
    u8 choice;
    prompt(question);
    menu_begin();
    menu_add(T("YES"), 0);
    menu_add(T("NO"), 0);
    choice = menu_run(MENU_YES_NO, 0);
    text_close();
    return choice == 0;
}
