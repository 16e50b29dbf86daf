#include "runtime/profile/sight.h"

enum { MAX_GALLERY_PIXELS = 16 * CW_MIB, PIXELS_PER_INSTRUCTION = 16, DEFAULT_TOLERANCE = 8 };

cw_gallery cw_gallery_new(void) {
    return (cw_gallery){.bitmaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .fonts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify)cw_font_free)};
}

void cw_gallery_clear(cw_gallery *gallery) {
    g_hash_table_unref(gallery->bitmaps);
    g_hash_table_unref(gallery->fonts);
}

static const cw_bitmap *load_bitmap(const cw_declaration *table, const char *name,
                                    cw_gallery *gallery) {
    cw_bitmap *bitmap = g_hash_table_lookup(gallery->bitmaps, name);
    if (bitmap)
        return bitmap;
    cw_error error;
    if (!(bitmap = cw_bitmap_read(cw_declaration_file(table, name), &error)))
        cw_declaration_fail(table, "%s", error.message);
    g_hash_table_insert(gallery->bitmaps, g_strdup(name), bitmap);
    size_t pixels = (size_t)bitmap->width * bitmap->height;
    if ((gallery->pixels += pixels) > MAX_GALLERY_PIXELS)
        cw_declaration_fail(table, "the pictures have more than %d pixels in all; cut them smaller",
                            MAX_GALLERY_PIXELS);
    /* The pixels count, and not the file: packing a PNG anew is no edit. */
    cw_sandbox_note_loaded(table->lua, name, bitmap, sizeof *bitmap + pixels * 4);
    return bitmap;
}

static cw_font *load_font(const cw_declaration *table, const char *name, cw_gallery *gallery) {
    lua_State *lua = table->lua;
    cw_font *font = g_hash_table_lookup(gallery->fonts, name);
    if (font)
        return font;
    const cw_bitmap *sheet = load_bitmap(table, name, gallery);
    char list_name[256];
    char *found = cw_font_list_path(name);
    g_strlcpy(list_name, found, sizeof list_name);
    g_free(found);
    const char *path = cw_declaration_file(table, list_name);
    cw_sandbox_push_text(lua, path, list_name);
    cw_error error;
    if (!(font = cw_font_parse(sheet, lua_tostring(lua, -1), path, &error)))
        cw_declaration_fail(table, "%s", error.message);
    g_hash_table_insert(gallery->fonts, g_strdup(name), font);
    return font;
}

static int required_int(const cw_declaration *table, const char *key, int min) {
    cw_declaration_require(table, key);
    return (int)cw_declaration_int(table, key, min, CW_MAX_BITMAP_SIDE, 0);
}

static int optional_size(const cw_declaration *table, const char *key, int otherwise) {
    return (int)cw_declaration_int(table, key, 1, CW_MAX_BITMAP_SIDE, otherwise);
}

static void declare_area(cw_sight *sight, const cw_declaration *table, int width, int height,
                         cw_screen screen) {
    sight->area =
        (cw_rect){required_int(table, "x", 0), required_int(table, "y", 0), width, height};
    sight->leeway.tolerance =
        (int)cw_declaration_int(table, "tolerance", 0, 127, DEFAULT_TOLERANCE);
    if (!cw_rect_within(sight->area, screen))
        cw_declaration_fail(table,
                            "%d by %d pixels at %d,%d reach outside the screen of %d by %d; move "
                            "it, or cut it from a screenshot of scale 1",
                            width, height, sight->area.x, sight->area.y, screen.width,
                            screen.height);
}

void cw_sight_declare_template(cw_sight *sight, const cw_declaration *table, cw_gallery *gallery,
                               cw_screen screen) {
    cw_declaration_require(table, "file");
    const cw_bitmap *bitmap = load_bitmap(table, cw_declaration_text(table, "file"), gallery);
    int shown = cw_bitmap_count_shown(bitmap, cw_bitmap_whole(bitmap));
    if (!shown)
        cw_declaration_fail(table, "its picture is all transparent, so it would always match");
    int width = optional_size(table, "width", 0), height = optional_size(table, "height", 0);
    if ((width && width < bitmap->width) || (height && height < bitmap->height))
        cw_declaration_fail(table, "the region must be at least as large as the picture, %d by %d",
                            bitmap->width, bitmap->height);
    sight->template = bitmap;
    sight->searches = width || height;
    sight->step_x = sight->step_y = optional_size(table, "step", 1);
    sight->leeway.misses = (int)cw_declaration_int(table, "misses", 0, shown - 1, 0);
    declare_area(sight, table, width ?: bitmap->width, height ?: bitmap->height, screen);
}

void cw_sight_declare_glyphs(cw_sight *sight, const cw_declaration *table, cw_gallery *gallery,
                             cw_screen screen) {
    cw_declaration_require(table, "sheet");
    cw_font *font = sight->font = load_font(table, cw_declaration_text(table, "sheet"), gallery);
    sight->step_x = optional_size(table, "column_width", font->width);
    sight->step_y = optional_size(table, "line_height", font->height);
    declare_area(sight, table,
                 (required_int(table, "columns", 1) - 1) * sight->step_x + font->width,
                 (optional_size(table, "rows", 1) - 1) * sight->step_y + font->height, screen);
}

static bool sees_template(lua_State *lua, const cw_sight *sight, cw_screen screen, int x, int y) {
    if (sight->forced)
        return sight->forced == CW_ALWAYS_SEEN;
    int64_t work = PIXELS_PER_INSTRUCTION;
    bool seen = cw_bitmap_matches(sight->template, cw_bitmap_whole(sight->template), screen, x, y,
                                  sight->leeway, &work);
    cw_sandbox_charge(lua, work / PIXELS_PER_INSTRUCTION);
    return seen;
}

static int64_t push_places(lua_State *lua, const cw_sight *sight, cw_screen screen) {
    cw_rect area = sight->area;
    int64_t count = 0;
    lua_newtable(lua);
    for (int y = area.y; y + sight->template->height <= area.y + area.height; y += sight->step_y)
        for (int x = area.x; x + sight->template->width <= area.x + area.width; x += sight->step_x)
            if (sees_template(lua, sight, screen, x, y)) {
                lua_createtable(lua, 0, 2);
                lua_pushinteger(lua, x);
                lua_setfield(lua, -2, "x");
                lua_pushinteger(lua, y);
                lua_setfield(lua, -2, "y");
                lua_rawseti(lua, -2, ++count);
            }
    return count;
}

static const char *read_cell(lua_State *lua, const cw_sight *sight, cw_screen screen, int x, int y,
                             bool gated) {
    const cw_font *font = sight->font;
    int64_t work = 0;
    int glyph = cw_font_find(font, screen, x, y, sight->leeway.tolerance, &work);
    cw_sandbox_charge(lua, 1 + work / PIXELS_PER_INSTRUCTION);
    if (glyph == CW_NO_GLYPH || sight->forced || (gated && !font->proven[glyph]))
        return CW_UNKNOWN_CHARACTER;
    const char *text = font->texts->pdata[glyph];
    if (glyph != font->misread)
        return text;
    for (guint i = 1; i < font->texts->len; i++) {
        const char *other = font->texts->pdata[(glyph + i) % font->texts->len];
        if (strcmp(other, text) != 0)
            return other;
    }
    return CW_UNKNOWN_CHARACTER;
}

static void trim(luaL_Buffer *text, char blank) {
    while (luaL_bufflen(text) && luaL_buffaddr(text)[luaL_bufflen(text) - 1] == blank)
        luaL_buffsub(text, 1);
}

static void push_text(lua_State *lua, const cw_sight *sight, cw_screen screen, bool gated) {
    cw_rect area = sight->area;
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (int y = area.y; y + sight->font->height <= area.y + area.height; y += sight->step_y) {
        for (int x = area.x; x + sight->font->width <= area.x + area.width; x += sight->step_x)
            luaL_addstring(&text, read_cell(lua, sight, screen, x, y, gated));
        trim(&text, ' ');
        luaL_addchar(&text, '\n');
    }
    trim(&text, '\n');
    luaL_pushresult(&text);
}

int64_t cw_sight_push(lua_State *lua, const cw_sight *sight, cw_screen screen, bool gated) {
    if (sight->font) {
        push_text(lua, sight, screen, gated);
        return g_str_hash(lua_tostring(lua, -1));
    }
    if (sight->searches)
        return push_places(lua, sight, screen);
    lua_pushboolean(lua, sees_template(lua, sight, screen, sight->area.x, sight->area.y));
    return lua_toboolean(lua, -1);
}
