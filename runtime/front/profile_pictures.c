/* cartwright profile cut, and profile glyphs: a screen profile's pictures, from screenshots. */
#include "runtime/front/subcommands.h"
#include "runtime/profile/font.h"
#include "runtime/profile/sandbox.h"

/* Two numbers, as in "8,112" or "8x8". Leaves them as they are if an optional one is not given. */
static bool read_pair(cw_invocation *call, const char *name, bool required, int min, int max,
                      int *first, int *second) {
    const char *text = cw_option_text(call, name);
    g_auto(GStrv) parts = g_strsplit_set(text ?: "", ",xX", 0);
    gint64 values[2];
    bool valid = g_strv_length(parts) == 2;
    for (int i = 0; i < 2 && valid; i++)
        valid = g_ascii_string_to_signed(g_strstrip(parts[i]), 10, min, max, &values[i], NULL);
    if (valid) {
        *first = (int)values[0];
        *second = (int)values[1];
    }
    return valid || (!text && !required) ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT,
                   "--%s needs two numbers from %d to %d, such as 8,16.", name, min, max);
}

static bool check_png_name(const char *path, cw_error *error) {
    g_autofree char *extension = cw_rom_extension(path);
    return strcmp(extension, "png") == 0 ||
           cw_fail(error, CW_INVALID_ARGUMENT, "The picture to write must end in .png, unlike %s.",
                   path);
}

/* The first frame gives the pixels, and each further one masks those that it shows otherwise. */
static bool take_frame(cw_bitmap *template, cw_rect area, const char *path, bool first,
                       cw_error *error) {
    g_autofree cw_bitmap *frame = cw_bitmap_read(path, error);
    if (!frame)
        return false;
    if (!cw_rect_within(area, cw_bitmap_view(frame)))
        return cw_fail(error, CW_INVALID_ARGUMENT, "That area is not within %s, which is %d by %d.",
                       path, frame->width, frame->height);
    g_autofree cw_bitmap *part = cw_bitmap_new(area.width, area.height);
    cw_bitmap_paste(first ? template : part, 0, 0, cw_bitmap_view(frame), area);
    for (int i = 0; !first && i < area.width * area.height * 4; i += 4)
        if (memcmp(template->rgba + i, part->rgba + i, 4) != 0)
            memset(template->rgba + i, 0, 4);
    return true;
}

static int cut(cw_invocation *call) {
    const char *path = call->arguments[0];
    cw_rect area = {0};
    if (!read_pair(call, "at", true, 0, CW_MAX_BITMAP_SIDE, &area.x, &area.y) ||
        !read_pair(call, "size", true, 1, CW_MAX_BITMAP_SIDE, &area.width, &area.height) ||
        !check_png_name(path, &call->error) || !cw_check_output(call, path))
        return CW_EXIT_BAD_INPUT;
    g_autofree cw_bitmap *template = cw_bitmap_new(area.width, area.height);
    for (int i = 1; i < call->argument_count; i++)
        if (!take_frame(template, area, call->arguments[i], i == 1, &call->error))
            return CW_EXIT_BAD_INPUT;
    int shown = cw_bitmap_count_shown(template, cw_bitmap_whole(template));
    if (!shown)
        cw_error_set(&call->error, CW_INVALID_ARGUMENT, "The frames share no pixel in that area.");
    if (!shown || !cw_bitmap_write(template, path, &call->error))
        return CW_EXIT_BAD_INPUT;
    g_autofree char *name = g_path_get_basename(path);
    int masked = area.width * area.height - shown;
    return cw_finish(call,
                     json_pack("{so si si si}", "file", cw_json_string(path), "x", area.x, "y",
                               area.y, "masked", masked),
                     "Wrote %s, with %d pixels masked. Declare it as\n"
                     "  { type = \"template\", file = \"%s\", x = %d, y = %d }",
                     path, masked, name, area.x, area.y);
}

const cw_subcommand cw_profile_cut_subcommand = {
    .name = "profile cut",
    .arguments = "TEMPLATE.png FRAME.png...",
    .min_arguments = 2,
    .max_arguments = G_MAXINT,
    .summary = "Cut a template from a screenshot. Given several, it masks the pixels in which they "
               "differ.",
    .example = "cartwright profile cut game/box.png one.png two.png --at 0,104 --size 160x8",
    .takes = CW_TAKES_FORCE,
    .options = (const cw_option[]){{"at", "X,Y", "its top left corner"},
                                   {"size", "WxH", "its width and height"},
                                   {0}},
    .run = cut,
};

static cw_font *open_font(cw_invocation *call, const char *path) {
    int width = 8, height = 8;
    if (!read_pair(call, "size", false, 1, CW_MAX_GLYPH_SIDE, &width, &height))
        return NULL;
    g_autofree char *list_path = cw_font_list_path(path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(list_path, G_FILE_TEST_EXISTS))
        return cw_font_new(width, height);
    g_autofree cw_bitmap *sheet = cw_bitmap_read(path, &call->error);
    g_autoptr(GString) list =
        sheet ? cw_file_read_text(list_path, "list of glyphs", CW_SANDBOX_FILE_SIZE, &call->error)
              : NULL;
    g_autoptr(cw_font) font =
        list ? cw_font_parse(sheet, list->str, list_path, &call->error) : NULL;
    if (!font || !cw_option_text(call, "size") || (font->width == width && font->height == height))
        return g_steal_pointer(&font);
    cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                 "The glyphs of %s are %dx%d. Leave out --size, or begin another sheet.", path,
                 font->width, font->height);
    return NULL;
}

static bool learn_lines(cw_invocation *call, cw_font *font, cw_screen frame) {
    int left, top, across = font->width, down = font->height;
    if (!read_pair(call, "at", true, 0, CW_MAX_BITMAP_SIDE, &left, &top) ||
        !read_pair(call, "pitch", false, 1, CW_MAX_BITMAP_SIDE, &across, &down))
        return false;
    for (int i = 2, y = top; i < call->argument_count; i++, y += down) {
        g_autofree char *line = g_utf8_normalize(call->arguments[i], -1, G_NORMALIZE_NFC);
        if (!line)
            return cw_fail(&call->error, CW_INVALID_ARGUMENT, "The text is not UTF-8.");
        int x = left;
        for (const char *at = line; *at; at = g_utf8_next_char(at), x += across) {
            char character[8];
            if (!cw_font_learn(font, frame, x, y, g_utf8_strncpy(character, at, 1), &call->error))
                return false;
        }
    }
    return font->texts->len || cw_fail(&call->error, CW_INVALID_ARGUMENT, "The text is empty.");
}

static int learn_glyphs(cw_invocation *call) {
    const char *path = call->arguments[0];
    g_autoptr(cw_font) font = check_png_name(path, &call->error) ? open_font(call, path) : NULL;
    g_autofree cw_bitmap *frame = font ? cw_bitmap_read(call->arguments[1], &call->error) : NULL;
    int known = font ? (int)font->texts->len : 0;
    if (!frame || !learn_lines(call, font, cw_bitmap_view(frame)) ||
        !cw_font_write(font, path, &call->error))
        return CW_EXIT_BAD_INPUT;
    int count = (int)font->texts->len;
    return cw_finish(call, json_pack("{si si}", "learned", count - known, "glyphs", count),
                     "Learned %d glyphs; %s has %d.", count - known, path, count);
}

const cw_subcommand cw_profile_glyphs_subcommand = {
    .name = "profile glyphs",
    .arguments = "SHEET.png FRAME.png LINE...",
    .min_arguments = 3,
    .max_arguments = G_MAXINT,
    .summary = "Add the glyphs of a screenshot to a sheet. Each LINE says what one line shows.",
    .example = "cartwright profile glyphs game/font.png frame.png 'Hello there!' --at 8,112",
    .options =
        (const cw_option[]){{"at", "X,Y", "the top left corner of the first glyph"},
                            {"size", "WxH", "of a glyph, for a new sheet (8x8)"},
                            {"pitch", "X,Y", "from one glyph and one line to the next (the size)"},
                            {0}},
    .run = learn_glyphs,
};
