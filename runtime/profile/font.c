#include "runtime/profile/font.h"

#include "runtime/console/json.h"

enum { SHEET_COLUMNS = 16 };

cw_font *cw_font_new(int width, int height) {
    cw_font *font = g_new(cw_font, 1);
    *font = (cw_font){cw_bitmap_new(width * SHEET_COLUMNS, 0), width, height,
                      g_ptr_array_new_with_free_func(g_free), .misread = CW_NO_GLYPH};
    return font;
}

void cw_font_free(cw_font *font) {
    if (!font)
        return;
    g_free(font->sheet);
    g_ptr_array_unref(font->texts);
    g_free(font);
}

char *cw_font_list_path(const char *sheet_path) {
    const char *dot = strrchr(sheet_path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - sheet_path) : strlen(sheet_path);
    return g_strdup_printf("%.*s.json", (int)stem, sheet_path);
}

static cw_rect cell_of(const cw_font *font, int glyph) {
    int columns = MAX(font->sheet->width / font->width, 1);
    return (cw_rect){glyph % columns * font->width, glyph / columns * font->height, font->width,
                     font->height};
}

static void resize_sheet(cw_font *font, const cw_bitmap *from, int height) {
    cw_bitmap *sheet = cw_bitmap_new(from->width, height);
    cw_bitmap_paste(sheet, 0, 0, cw_bitmap_view(from), cw_bitmap_whole(from));
    g_free(font->sheet);
    font->sheet = sheet;
}

static bool add_texts(cw_font *font, const json_t *texts, const char *path, cw_error *error) {
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        cw_rect cell = cell_of(font, (int)i);
        if (!text || !cw_rect_within(cell, cw_bitmap_view(font->sheet)) ||
            !cw_bitmap_count_shown(font->sheet, cell))
            return cw_fail(error, CW_INVALID_ARGUMENT,
                           "Glyph %zu in %s %s. List one text for each cell that the sheet fills.",
                           i + 1, path, text ? "is not on the sheet" : "is no text");
        g_ptr_array_add(font->texts, g_strdup(text));
    }
    return true;
}

cw_font *cw_font_parse(const cw_bitmap *sheet, const char *list, const char *list_path,
                       cw_error *error) {
    json_error_t malformed;
    json_auto_t *parsed = json_loads(list, 0, &malformed);
    if (!parsed) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "%s:%d: %s. Make it JSON again.", list_path,
                     malformed.line, malformed.text);
        return NULL;
    }
    int64_t width = cw_json_int(parsed, "width", 0), height = cw_json_int(parsed, "height", 0);
    const json_t *texts = json_object_get(parsed, "glyphs");
    if (MIN(width, height) < 1 || MAX(width, height) > CW_MAX_GLYPH_SIDE ||
        !json_array_size(texts) || json_array_size(texts) > CW_MAX_GLYPHS) {
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "%s must give a `width` and a `height` from 1 to %d, and 1 to %d `glyphs`.",
                     list_path, CW_MAX_GLYPH_SIDE, CW_MAX_GLYPHS);
        return NULL;
    }
    g_autoptr(cw_font) font = cw_font_new((int)width, (int)height);
    resize_sheet(font, sheet, sheet->height);
    return add_texts(font, texts, list_path, error) ? g_steal_pointer(&font) : NULL;
}

bool cw_font_write(const cw_font *font, const char *sheet_path, cw_error *error) {
    json_t *texts = json_array();
    for (guint i = 0; i < font->texts->len; i++)
        json_array_append_new(texts, json_string(font->texts->pdata[i]));
    json_auto_t *list =
        json_pack("{si si so}", "width", font->width, "height", font->height, "glyphs", texts);
    g_autoptr(GString) text = g_string_new("");
    cw_json_append(text, list);
    g_string_append_c(text, '\n');
    g_autofree char *list_path = cw_font_list_path(sheet_path);
    /* The sheet first: a cell without a text does no harm. */
    return cw_bitmap_write(font->sheet, sheet_path, error) &&
           cw_file_write(list_path, text->str, text->len, error);
}

int cw_font_find(const cw_font *font, cw_screen screen, int x, int y, int tolerance,
                 int64_t *work) {
    int found = CW_NO_GLYPH;
    for (int i = 0; i < (int)font->texts->len; i++) {
        if (!cw_bitmap_matches(font->sheet, cell_of(font, i), screen, x, y,
                               (cw_leeway){.tolerance = tolerance}, work))
            continue;
        if (found != CW_NO_GLYPH && strcmp(font->texts->pdata[found], font->texts->pdata[i]) != 0)
            return CW_NO_GLYPH;
        found = found == CW_NO_GLYPH ? i : found;
    }
    return found;
}

bool cw_font_learn(cw_font *font, cw_screen screen, int x, int y, const char *text,
                   cw_error *error) {
    cw_rect from = {x, y, font->width, font->height};
    if (!cw_rect_within(from, screen))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The cell of \"%s\" at %d,%d is not on the frame of %d by %d.", text, x, y,
                       screen.width, screen.height);
    int known = cw_font_find(font, screen, x, y, 0, &(int64_t){0});
    if (known != CW_NO_GLYPH)
        return strcmp(font->texts->pdata[known], text) == 0 ||
               cw_fail(error, CW_INVALID_ARGUMENT,
                       "The cell at %d,%d looks like \"%s\", so it cannot be \"%s\". Check the "
                       "text and where it begins.",
                       x, y, (char *)font->texts->pdata[known], text);
    cw_rect cell = cell_of(font, (int)font->texts->len);
    if (font->texts->len == CW_MAX_GLYPHS || cell.y + cell.height > CW_MAX_BITMAP_SIDE)
        return cw_fail(error, CW_BOUND_EXCEEDED, "The sheet is full, with %u glyphs.",
                       font->texts->len);
    if (cell.y + cell.height > font->sheet->height)
        resize_sheet(font, font->sheet, cell.y + cell.height);
    cw_bitmap_paste(font->sheet, cell.x, cell.y, screen, from);
    g_ptr_array_add(font->texts, g_strdup(text));
    return true;
}
