#include "runtime/tools/pixels.h"

#include "runtime/console/memory.h"

#include <stdlib.h>

enum { GAP = 4 };

static int brightness(const uint8_t *pixel) {
    return (pixel[0] + 2 * pixel[1] + pixel[2]) / 4;
}

static int shade(const uint8_t *pixel) {
    return (brightness(pixel) + 42) / 85;
}

static bool alike(const uint8_t *a, const uint8_t *b, cw_pixel_rule rule) {
    if (!a[3] || memcmp(a, b, 4) == 0 ||
        (rule.likeness == CW_ALIKE_IN_SHADE && shade(a) == shade(b)))
        return true;
    int ignored_bits = rule.likeness == CW_ALIKE_IN_COLOR ? 3 : 0;
    for (int i = 0; i < 3; i++)
        if ((a[i] ^ b[i]) >> ignored_bits && abs(a[i] - b[i]) > rule.tolerance)
            return false;
    return true;
}

static bool same_size(cw_screen first, cw_screen second) {
    return first.width == second.width && first.height == second.height;
}

cw_pixel_difference cw_pixels_compare(cw_screen first, cw_screen second, cw_pixel_rule rule) {
    cw_pixel_difference found = {.total = first.width * first.height};
    if (!same_size(first, second))
        return (cw_pixel_difference){.count = found.total, .total = found.total};
    const size_t row = (size_t)first.width * 4;
    for (int y = 0; y < first.height; y++) {
        const uint8_t *a = first.rgba + y * row, *b = second.rgba + y * row;
        if (memcmp(a, b, row) == 0)
            continue;
        for (int x = 0; x < first.width; x++, a += 4, b += 4)
            if (!alike(a, b, rule) && found.count++ == 0)
                found.x = x, found.y = y;
    }
    return found;
}

static cw_rect whole(cw_screen screen) {
    return (cw_rect){0, 0, screen.width, screen.height};
}

cw_bitmap *cw_pixels_side_by_side(cw_screen first, cw_screen second, cw_pixel_rule rule) {
    g_autofree cw_bitmap *marks = cw_bitmap_new(first.width, first.height);
    for (size_t i = 0; i < cw_screen_bytes(first); i += 4) {
        uint8_t pale = 192 + brightness(first.rgba + i) / 4;
        bool agrees = same_size(first, second) && alike(first.rgba + i, second.rgba + i, rule);
        memcpy(marks->rgba + i,
               agrees ? (uint8_t[]){pale, pale, pale, 255} : (uint8_t[]){255, 0, 0, 255}, 4);
    }
    int third = first.width + GAP + second.width + GAP;
    cw_bitmap *picture = cw_bitmap_new(third + first.width, MAX(first.height, second.height));
    cw_bitmap_paste(picture, 0, 0, first, whole(first));
    cw_bitmap_paste(picture, first.width + GAP, 0, second, whole(second));
    cw_bitmap_paste(picture, third, 0, cw_bitmap_view(marks), whole(first));
    return picture;
}
