// Boxes, strings, and the message box, which wraps words to the width of the screen.
#include "game.h"

enum { LINE_WIDTH = SCREEN_COLUMNS - 2, SPACE = CHAR_BASE + GLYPH_SPACE, JINGLE_FRAMES = 90 };

const char *text_name;
u16 text_number;

void draw_glyph(u8 column, u8 row, u8 glyph) {
    video_fill(column, row, 1, glyph);
}

void draw_box(u8 column, u8 row, u8 width, u8 height) {
    for (u8 i = 0; i < height; i++) {
        u8 left = i == 0 ? GLYPH_BOX : i == height - 1 ? GLYPH_BOX + 6 : GLYPH_BOX + 3;
        draw_glyph(column, row + i, left);
        video_fill(column + 1, row + i, width - 2, left + 1);
        draw_glyph(column + width - 1, row + i, left + 2);
    }
}

void erase_box(u8 column, u8 row, u8 width, u8 height) {
    while (height--)
        video_erase(column, row++, width);
}

void draw_string(u8 column, u8 row, const char *string) {
    while (*string)
        draw_glyph(column++, row, *string++ - CHAR_BASE);
}

void draw_number(u8 last_column, u8 row, u16 number) {
    do {
        draw_glyph(last_column--, row, GLYPH_ZERO + number % 10);
        number /= 10;
    } while (number);
}

static void append(char character) {
    if (game.text.length < TEXT_SIZE - 1)
        game.text.chars[game.text.length++] = character;
}

static void append_number(u16 number) {
    if (number >= 10)
        append_number(number / 10);
    append(CHAR_BASE + GLYPH_ZERO + number % 10);
}

static void expand(const char *message) {
    for (; *message; message++) {
        if (*message == CHAR_HERO)
            expand(game.vault.at->name);
        else if (*message == CHAR_NAME)
            expand(text_name);
        else if (*message == CHAR_NUMBER)
            append_number(text_number);
        else
            append(*message);
    }
}

// Turns spaces into ends of lines and pages. A page has two lines.
static void wrap(void) {
    char *chars = game.text.chars;
    u8 line_start = 0, last_space = 0, second_line = 0;
    for (u8 i = 0; chars[i]; i++) {
        if (chars[i] == CHAR_PAGE) {
            line_start = i + 1;
            second_line = 0;
            continue;
        }
        if (chars[i] == SPACE)
            last_space = i;
        if (i - line_start >= LINE_WIDTH) {
            chars[last_space] = second_line ? CHAR_PAGE : CHAR_LINE;
            second_line = !second_line;
            line_start = last_space + 1;
        }
    }
}

static void await_button(u8 state) {
    game.text.state = state;
    draw_glyph(SCREEN_COLUMNS - 2, SCREEN_ROWS - 1, GLYPH_MORE);
    while (!(await_input() & (KEY_A | KEY_B))) {
    }
    sound_beep(BEEP_SELECT);
}

static void print_page(void) {
    u8 column = 1, row = TEXT_TOP + 1;
    game.text.state = TEXT_PRINTING;
    game.text.page_start = game.text.printed;
    draw_box(0, TEXT_TOP, SCREEN_COLUMNS, 5);
    for (;;) {
        char character = game.text.chars[game.text.printed];
        if (character == CHAR_END || character == CHAR_PAGE)
            return;
        game.text.printed++;
        if (character == CHAR_LINE) {
            column = 1;
            row += 2;
            continue;
        }
        draw_glyph(column++, row, character - CHAR_BASE);
        wait_frames(game.input.held & (KEY_A | KEY_B) ? 1 : 2);
    }
}

void prompt(const char *message) {
    game.text.serial++;
    game.text.length = 0;
    game.text.printed = 0;
    expand(message);
    game.text.chars[game.text.length] = CHAR_END;
    wrap();
    print_page();
    while (game.text.printed < game.text.length) {
        await_button(TEXT_MORE);
        game.text.printed++;
        print_page();
    }
    game.text.state = TEXT_PROMPT;
}

void text_close(void) {
    game.text.state = TEXT_CLOSED;
    if (game.scene == SCENE_BATTLE)
        draw_box(0, TEXT_TOP, SCREEN_COLUMNS, 5);
    else
        erase_box(0, TEXT_TOP, SCREEN_COLUMNS, 5);
}

void say(const char *message) {
    prompt(message);
    await_button(TEXT_LAST);
    text_close();
}

void announce(const char *message) {
    prompt(message);
    game.text.state = TEXT_TIMED;
    sound_play(TUNE_JINGLE);
    wait_frames(JINGLE_FRAMES);
    text_close();
}
