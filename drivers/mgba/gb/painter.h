/* A quicker renderer with the pixels of the core's. It wraps that one, which keeps the registers
 * and the window's position, and draws any line that a register write has cut into pieces. A line
 * whose ingredients have not changed since it was last drawn is left as it is. */
#ifndef CW_MGBA_GB_PAINTER_H
#define CW_MGBA_GB_PAINTER_H

#include "drivers/mgba/gb/gb.h"

typedef struct cw_gb_painter cw_gb_painter;

/* Puts itself between the core and its renderer, until it is freed. */
cw_gb_painter *cw_gb_painter_new(struct GB *gb);
void cw_gb_painter_free(cw_gb_painter *painter);

/* What changes behind the core's back must be told: some bytes of the mapped bank of video RAM,
 * the sprites, or anything at all, the screen included. */
void cw_gb_painter_write_vram(cw_gb_painter *painter, unsigned offset, const uint8_t *bytes,
                              size_t count);
void cw_gb_painter_sprites_changed(cw_gb_painter *painter);
void cw_gb_painter_forget(cw_gb_painter *painter);

#endif
