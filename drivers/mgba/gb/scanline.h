/* Draws one whole scanline, four pixels at a time. */
#ifndef CW_MGBA_GB_SCANLINE_H
#define CW_MGBA_GB_SCANLINE_H

#include "drivers/mgba/gb/gb.h"

#define CW_GB_OPAQUE 0xFF000000u

enum { CW_GB_PALETTES = 16, CW_GB_SPRITE_Y_OFFSET = 16 };

typedef uint32_t cw_quad __attribute__((vector_size(16), aligned(4), may_alias));

/* Four colours, arranged so that two bit planes choose among them without a branch. */
typedef struct cw_gb_shades {
    cw_quad neither, low, high, both;
} cw_gb_shades;

/* Each palette twice: as it is, and for background tiles that stand in front of sprites. */
typedef cw_gb_shades cw_gb_inks[CW_GB_PALETTES][2];

typedef struct cw_gb_scanline {
    int y;
    int window_x; /* the screen's width if the line has no window */
    uint8_t window_y;
    uint64_t sprites; /* a bit for each one that crosses the line */
} cw_gb_scanline;

void cw_gb_mix_inks(cw_gb_inks inks, const struct GBVideoSoftwareRenderer *renderer, int palette);
void cw_gb_draw_scanline(const struct GBVideoSoftwareRenderer *renderer, cw_gb_inks inks,
                         const cw_gb_scanline *line);

#endif
