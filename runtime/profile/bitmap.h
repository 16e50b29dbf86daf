/* Pictures that a profile brings, and matching them against the screen. */
#ifndef CW_BITMAP_H
#define CW_BITMAP_H

#include "runtime/console/files.h"

enum { CW_MAX_BITMAP_SIDE = 2048, CW_MAX_PNG_SIZE = 4 * CW_MIB };

typedef struct cw_rect {
    int x, y, width, height;
} cw_rect;

/* Laid out as a screen. A pixel whose alpha is 0 is masked: it matches anything, and is all zeros.
 * Any other has the alpha 255. One block, for g_free. */
typedef struct cw_bitmap {
    int width, height;
    uint8_t rgba[];
} cw_bitmap;

/* How far the screen may be from a picture that it matches. */
typedef struct cw_leeway {
    int tolerance; /* in each of red, green and blue */
    int misses;    /* pixels that may be further off */
} cw_leeway;

/* All of it is masked. */
cw_bitmap *cw_bitmap_new(int width, int height);
/* `path` is for messages. */
cw_bitmap *cw_bitmap_decode(GBytes *png, const char *path, cw_error *error);
cw_bitmap *cw_bitmap_read(const char *path, cw_error *error);
bool cw_bitmap_write(const cw_bitmap *bitmap, const char *path, cw_error *error);

static inline cw_screen cw_bitmap_view(const cw_bitmap *bitmap) {
    return (cw_screen){bitmap->rgba, bitmap->width, bitmap->height};
}

static inline cw_rect cw_bitmap_whole(const cw_bitmap *bitmap) {
    return (cw_rect){0, 0, bitmap->width, bitmap->height};
}

static inline bool cw_rect_within(cw_rect rect, cw_screen screen) {
    return rect.x >= 0 && rect.y >= 0 && rect.width > 0 && rect.height > 0 &&
           rect.width <= screen.width - rect.x && rect.height <= screen.height - rect.y;
}

/* Copies a part of `from` to (x, y). It must lie within both. */
void cw_bitmap_paste(cw_bitmap *onto, int x, int y, cw_screen from, cw_rect part);
/* How many pixels of a part are not masked. */
int cw_bitmap_count_shown(const cw_bitmap *bitmap, cw_rect part);

/* Whether the screen shows that part of the bitmap at (x, y). Adds the pixels that it looked at to
 * `*work`. */
bool cw_bitmap_matches(const cw_bitmap *bitmap, cw_rect part, cw_screen screen, int x, int y,
                       cw_leeway leeway, int64_t *work);

#endif
