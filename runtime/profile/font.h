/* A glyph sheet, NAME.png, with the text of each glyph in NAME.json. Glyphs are cells of one size,
 * in rows from the top left. */
#ifndef CW_FONT_H
#define CW_FONT_H

#include "runtime/profile/bitmap.h"

enum { CW_MAX_GLYPHS = 1024, CW_MAX_GLYPH_SIDE = 32, CW_NO_GLYPH = -1 };

typedef struct cw_font {
    cw_bitmap *sheet;
    int width, height; /* of a cell */
    GPtrArray *texts;  /* of each glyph; several may have the same */
    bool proven[CW_MAX_GLYPHS];
    int misread; /* the glyph that the verifier gives another's text, or CW_NO_GLYPH */
} cw_font;

cw_font *cw_font_new(int width, int height);
void cw_font_free(cw_font *font);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_font, cw_font_free)

/* NAME.json for NAME.png. The caller frees it. */
char *cw_font_list_path(const char *sheet_path);
/* From the sheet, which is copied, and the text of its list. `list_path` is for messages. */
cw_font *cw_font_parse(const cw_bitmap *sheet, const char *list, const char *list_path,
                       cw_error *error);
bool cw_font_write(const cw_font *font, const char *sheet_path, cw_error *error);

/* The glyph that the screen shows at (x, y): CW_NO_GLYPH if none does, or two with different
 * texts do. Adds the pixels that it looked at to `*work`. */
int cw_font_find(const cw_font *font, cw_screen screen, int x, int y, int tolerance, int64_t *work);

/* Adds the cell at (x, y) as a glyph, unless it is there. Refuses if it is there with another
 * text. */
bool cw_font_learn(cw_font *font, cw_screen screen, int x, int y, const char *text,
                   cw_error *error);

#endif
