#include "runtime/tools/terminal.h"

enum { TEXT_COLUMNS = 36 };

/* The mean of a square of pixels, as 0xRRGGBB. */
static uint32_t colour_at(cw_screen screen, int left, int top, int side) {
    uint32_t sums[3] = {0}, count = 0;
    for (int y = top; y < MIN(top + side, screen.height); y++)
        for (int x = left; x < MIN(left + side, screen.width); x++, count++)
            for (int i = 0; i < 3; i++)
                sums[i] += screen.rgba[(y * screen.width + x) * 4 + i];
    return count ? sums[0] / count << 16 | sums[1] / count << 8 | sums[2] / count : 0;
}

/* A character is two squares: the upper half block, and its background. */
static void draw_row(GString *out, cw_screen screen, int top, int side) {
    uint32_t last[2] = {UINT32_MAX, UINT32_MAX};
    for (int x = 0; x < screen.width; x += side) {
        for (int half = 0; half < 2; half++) {
            uint32_t colour = colour_at(screen, x, top + half * side, side);
            if (colour != last[half])
                g_string_append_printf(out, "\033[%d;2;%u;%u;%um", half ? 48 : 38, colour >> 16,
                                       colour >> 8 & 255, colour & 255);
            last[half] = colour;
        }
        g_string_append(out, "\xE2\x96\x80");
    }
    g_string_append(out, "\033[0m ");
}

/* Returns the rest of the text. */
static const char *draw_line(GString *out, const char *text, int columns) {
    for (; *text && *text != '\n'; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if ((columns -= g_unichar_iswide(character) ? 2 : 1) < 0)
            return text;
        g_string_append_unichar(out, g_unichar_iscntrl(character) ? ' ' : character);
    }
    return text + (*text == '\n');
}

void cw_terminal_draw(GString *out, cw_screen screen, const char *text, int columns, int rows) {
    int room = MAX(columns - TEXT_COLUMNS, columns / 2 + 1);
    int side =
        MAX(MAX((screen.width + room - 1) / room, (screen.height + 2 * rows - 1) / (2 * rows)), 1);
    int width = (screen.width + side - 1) / side;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *rest = valid;
    g_string_truncate(out, 0);
    for (int row = 0; row < rows; row++) {
        g_string_append_printf(out, "\033[%d;1H", row + 1);
        if (row * 2 * side < screen.height)
            draw_row(out, screen, row * 2 * side, side);
        else
            g_string_append_printf(out, "%*s", width + 1, "");
        rest = draw_line(out, rest, columns - width - 2);
        g_string_append(out, "\033[K");
    }
}
