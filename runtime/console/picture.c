#include "runtime/console/picture.h"

#include <stdio.h>

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5 };

cw_picture *cw_picture_from_screen(cw_screen screen, int scale) {
    size_t row_size = (size_t)screen.width * scale * 3;
    cw_picture *picture = g_malloc(sizeof *picture + row_size * screen.height * scale);
    picture->width = screen.width * scale;
    picture->height = screen.height * scale;
    const uint8_t *pixel = screen.rgba;
    uint8_t *out = picture->rgb;
    for (int y = 0; y < screen.height; y++) {
        for (int x = 0; x < screen.width; x++, pixel += 4)
            for (int i = 0; i < scale; i++)
                out = mempcpy(out, pixel, 3);
        for (int i = 1; i < scale; i++)
            out = mempcpy(out, out - row_size, row_size);
    }
    return picture;
}

static void fill(cw_picture *picture, int left, int top, int width, int height, uint8_t shade) {
    int from = MAX(left, 0), to = MIN(left + width, picture->width);
    for (int y = MAX(top, 0); from < to && y < MIN(top + height, picture->height); y++)
        memset(picture->rgb + ((size_t)y * picture->width + from) * 3, shade,
               (size_t)(to - from) * 3);
}

/* White on black, with each dot of a glyph `dot` pixels wide. */
static void draw_label(cw_picture *picture, int left, int top, int dot, const char *text) {
    /* One octal digit a row, for "0" to "9" and ",". */
    static const uint16_t glyphs[] = {075557, 026227, 071747, 071717, 055711, 074717,
                                      074757, 071122, 075757, 075717, 000024};
    int advance = (GLYPH_WIDTH + 1) * dot;
    fill(picture, left, top, (int)strlen(text) * advance + 1, GLYPH_HEIGHT * dot + 2, 0);
    for (; *text; text++, left += advance) {
        int glyph = glyphs[*text == ',' ? 10 : *text - '0'];
        for (int i = 0; i < GLYPH_WIDTH * GLYPH_HEIGHT; i++)
            if (glyph >> (GLYPH_WIDTH * GLYPH_HEIGHT - 1 - i) & 1)
                fill(picture, left + 1 + i % GLYPH_WIDTH * dot, top + 1 + i / GLYPH_WIDTH * dot,
                     dot, dot, 255);
    }
}

void cw_picture_draw_grid(cw_picture *picture, int scale, const cw_grid *grid) {
    int size = grid->tile_size * scale, dot = MAX(size / 24, 1);
    int first_column = -grid->left / grid->tile_size - 1;
    int first_row = -grid->top / grid->tile_size - 1;
    for (int row = first_row, top; (top = grid->top * scale + row * size) < picture->height; row++)
        for (int column = first_column, left;
             (left = grid->left * scale + column * size) < picture->width; column++) {
            fill(picture, left, top, size, 1, 0);
            fill(picture, left, top, 1, size, 0);
            if (grid->x + column < 0 || grid->y + row < 0)
                continue;
            char label[32];
            snprintf(label, sizeof label, "%d,%d", grid->x + column, grid->y + row);
            draw_label(picture, left, top, dot, label);
        }
}

GBytes *cw_screen_png(cw_screen screen, int scale) {
    g_autofree cw_picture *picture = cw_picture_from_screen(screen, scale);
    return cw_picture_png(picture);
}
