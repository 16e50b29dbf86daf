/* Pictures made from a screen: enlarged, labelled with tile coordinates, and written as PNG. */
#ifndef CW_PICTURE_H
#define CW_PICTURE_H

#include "drivers/support.h"

/* Rows without padding, three bytes a pixel. One block, for g_free. */
typedef struct cw_picture {
    int width;
    int height;
    uint8_t rgb[];
} cw_picture;

/* Tile (x, y) has its top left corner at the screen pixel (left, top). */
typedef struct cw_grid {
    int tile_size;
    int x, y;
    int left, top;
} cw_grid;

cw_picture *cw_picture_from_screen(cw_screen screen, int scale);

/* Rules a picture of that scale into tiles, and writes "x,y" in each. */
void cw_picture_draw_grid(cw_picture *picture, int scale, const cw_grid *grid);

GBytes *cw_picture_png(const cw_picture *picture);
/* The same with the fourth byte of each pixel, as its alpha. */
GBytes *cw_rgba_png(cw_screen pixels);
GBytes *cw_screen_png(cw_screen screen, int scale);

#endif
