// The naming screen: four rows of nine keys over a row of PAGE, DEL and OK, each three keys wide.
// The cursor wraps. B deletes, SELECT turns the page and START moves to OK.
#include "game.h"

#define keyboard game.shared.keyboard

enum { COLUMNS = 9, KEY_ROWS = 4, DEAF_FRAMES = 30 };
enum { LEFT_EDGE = (SCREEN_COLUMNS - 20) / 2, TOP_EDGE = (SCREEN_ROWS - 18) / 2 };
enum { COLUMN_DELETE = 3, COLUMN_OK = 6 };

const char keyboard_pages[2][KEY_ROWS * COLUMNS + 1] = {
    T("ABCDEFGHIJKLMNOPQRSTUVWXYZ .,!?'-:/$"),
    T("abcdefghijklmnopqrstuvwxyz0123456789"),
};

static void draw_cursor(u8 glyph) {
    u8 column = keyboard.row == KEY_ROWS ? keyboard.column - keyboard.column % 3u : keyboard.column;
    draw_glyph(LEFT_EDGE + 1 + column * 2, TOP_EDGE + 7 + keyboard.row * 2, glyph);
}

static void draw_name(void) {
    video_fill(LEFT_EDGE + 6, TOP_EDGE + 3, HERO_NAME_MAX, GLYPH_BLANK);
    draw_string(LEFT_EDGE + 6, TOP_EDGE + 3, keyboard.typed);
}

static void show_page(u8 page) {
    keyboard.page = page;
    copy_bytes(keyboard.keys, keyboard_pages[page], sizeof keyboard.keys);
    for (u8 row = 0; row < KEY_ROWS; row++)
        for (u8 column = 0; column < COLUMNS; column++)
            draw_glyph(LEFT_EDGE + 2 + column * 2, TOP_EDGE + 7 + row * 2,
                       keyboard.keys[row][column] - CHAR_BASE);
}

static void delete_last(void) {
    if (keyboard.length)
        keyboard.typed[--keyboard.length] = CHAR_END;
    draw_name();
}

static void move_cursor(u8 pressed) {
    u8 stride = keyboard.row == KEY_ROWS ? 3 : 1;
    draw_cursor(GLYPH_SPACE);
    if (pressed & KEY_START) {
        keyboard.row = KEY_ROWS;
        keyboard.column = COLUMN_OK;
    } else if (pressed & (KEY_UP | KEY_DOWN)) {
        keyboard.row = (u8)(keyboard.row + (pressed & KEY_UP ? KEY_ROWS : 1)) % (KEY_ROWS + 1u);
    } else {
        stride = pressed & KEY_LEFT ? COLUMNS - stride : stride;
        keyboard.column = (u8)(keyboard.column + stride) % (u8)COLUMNS;
    }
    draw_cursor(GLYPH_CURSOR);
}

// Returns whether the name is done. OK refuses an empty one.
static u8 press_key(void) {
    sound_beep(BEEP_SELECT);
    if (keyboard.row < KEY_ROWS) {
        char key = keyboard.keys[keyboard.row][keyboard.column];
        if (keyboard.length < HERO_NAME_MAX)
            keyboard.typed[keyboard.length++] = key;
        draw_name();
    } else if (keyboard.column >= COLUMN_OK) {
        return keyboard.length;
    } else if (keyboard.column >= COLUMN_DELETE) {
        delete_last();
    } else {
        show_page(!keyboard.page);
    }
    return 0;
}

void keyboard_run(void) {
    fill_bytes(&keyboard, 0, sizeof keyboard);
    video_load_picture(PICTURE_SKY);
    draw_box(LEFT_EDGE + 2, TOP_EDGE, 16, 5);
    draw_string(LEFT_EDGE + 5, TOP_EDGE + 1, T("Your name?"));
    draw_box(LEFT_EDGE, TOP_EDGE + 5, 20, 13);
    draw_string(LEFT_EDGE + 2, TOP_EDGE + 15, T("PAGE  DEL   OK"));
    show_page(0);
    draw_name();
    draw_cursor(GLYPH_CURSOR);
    fade_in(SCENE_NAMING);
    wait_frames(DEAF_FRAMES);
    for (;;) {
        u8 pressed = await_repeating_input();
        if (pressed & KEY_A) {
            if (press_key())
                break;
        } else if (pressed & KEY_B) {
            delete_last();
        } else if (pressed & KEY_SELECT) {
            show_page(!keyboard.page);
        } else if (pressed) {
            move_cursor(pressed);
        }
    }
    copy_bytes(game.vault.at->name, keyboard.typed, sizeof keyboard.typed);
    fade_out();
}
