/* Comparing screens, also those of emulators that spell the same colours differently. */
#ifndef CW_PIXELS_H
#define CW_PIXELS_H

#include "runtime/profile/bitmap.h"

typedef enum cw_likeness {
    CW_ALIKE_IN_BYTES,
    CW_ALIKE_IN_COLOR, /* in the five bits a channel that the hardware has */
    CW_ALIKE_IN_SHADE, /* in the nearest of a plain Game Boy's four greys */
} cw_likeness;

typedef struct cw_pixel_rule {
    cw_likeness likeness;
    int tolerance; /* channels that are at most this far apart are alike too */
} cw_pixel_rule;

typedef struct cw_pixel_difference {
    int count, total;
    int x, y; /* the first */
} cw_pixel_difference;

/* A masked pixel of `first` is like any. Screens of two sizes differ everywhere. */
cw_pixel_difference cw_pixels_compare(cw_screen first, cw_screen second, cw_pixel_rule rule);

/* The two, and then a pale copy of the first in which what differs is red. */
cw_bitmap *cw_pixels_side_by_side(cw_screen first, cw_screen second, cw_pixel_rule rule);

#endif
