/* The fields of a screen profile: a template that is looked for, or a block of glyphs. */
#ifndef CW_SIGHT_H
#define CW_SIGHT_H

#include "runtime/profile/declaration.h"
#include "runtime/profile/font.h"

/* What the verifier makes a sight report, whatever the screen shows. */
typedef enum cw_forced { CW_AS_SEEN, CW_NEVER_SEEN, CW_ALWAYS_SEEN } cw_forced;

typedef struct cw_sight {
    const cw_bitmap *template; /* one of these two */
    cw_font *font;
    cw_rect area;  /* where the template or the text lies, or where the template is sought */
    bool searches; /* the latter */
    int step_x, step_y;
    cw_leeway leeway;
    cw_forced forced;
} cw_sight;

/* The files that a profile's sights have loaded, by their names. */
typedef struct cw_gallery {
    GHashTable *bitmaps, *fonts;
    size_t pixels;
} cw_gallery;

cw_gallery cw_gallery_new(void);
void cw_gallery_clear(cw_gallery *gallery);

/* These may raise. */
void cw_sight_declare_template(cw_sight *sight, const cw_declaration *table, cw_gallery *gallery,
                               cw_screen screen);
void cw_sight_declare_glyphs(cw_sight *sight, const cw_declaration *table, cw_gallery *gallery,
                             cw_screen screen);

/* Pushes a boolean, a list of places or a text, and returns a number that differs when they do.
 * With `gated`, a glyph that was not proven is an unknown one. */
int64_t cw_sight_push(lua_State *lua, const cw_sight *sight, cw_screen screen, bool gated);

#endif
