#include "runtime/profile/bitmap.h"

#include "runtime/console/picture.h"

#include <stdlib.h>

#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#endif
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>

static size_t offset_of(int width, int x, int y) {
    return ((size_t)y * width + x) * 4;
}

cw_bitmap *cw_bitmap_new(int width, int height) {
    cw_bitmap *bitmap = g_malloc0(sizeof *bitmap + offset_of(width, 0, height));
    bitmap->width = width;
    bitmap->height = height;
    return bitmap;
}

cw_bitmap *cw_bitmap_decode(GBytes *png, const char *path, cw_error *error) {
    const uint8_t *data = g_bytes_get_data(png, NULL) ?: "";
    int size = (int)g_bytes_get_size(png), width = 0, height = 0;
    bool is_png = stbi_info_from_memory(data, size, &width, &height, NULL);
    if (is_png && MAX(width, height) > CW_MAX_BITMAP_SIDE) {
        cw_error_set(error, CW_BOUND_EXCEEDED,
                     "The picture %s is %d by %d, and the limit is %d a side. Cut it from a "
                     "screenshot of scale 1.",
                     path, width, height, CW_MAX_BITMAP_SIDE);
        return NULL;
    }
    uint8_t *pixels = is_png ? stbi_load_from_memory(data, size, &width, &height, NULL, 4) : NULL;
    if (!pixels) {
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "The picture %s is damaged, far too large or no PNG. Save it again as a PNG.",
                     path);
        return NULL;
    }
    cw_bitmap *bitmap = cw_bitmap_new(width, height);
    for (size_t i = 0; i < offset_of(width, 0, height); i += 4)
        if (pixels[i + 3] >= 128) {
            memcpy(bitmap->rgba + i, pixels + i, 3);
            bitmap->rgba[i + 3] = 255;
        }
    stbi_image_free(pixels);
    return bitmap;
}

cw_bitmap *cw_bitmap_read(const char *path, cw_error *error) {
    g_autoptr(GBytes) png = cw_file_read(path, "picture", CW_MAX_PNG_SIZE, error);
    return png ? cw_bitmap_decode(png, path, error) : NULL;
}

bool cw_bitmap_write(const cw_bitmap *bitmap, const char *path, cw_error *error) {
    g_autoptr(GBytes) png = cw_rgba_png(cw_bitmap_view(bitmap));
    return cw_file_write_bytes(path, png, error);
}

void cw_bitmap_paste(cw_bitmap *onto, int x, int y, cw_screen from, cw_rect part) {
    for (int row = 0; row < part.height; row++)
        memcpy(onto->rgba + offset_of(onto->width, x, y + row),
               from.rgba + offset_of(from.width, part.x, part.y + row), (size_t)part.width * 4);
}

int cw_bitmap_count_shown(const cw_bitmap *bitmap, cw_rect part) {
    int shown = 0;
    for (int y = part.y; y < part.y + part.height; y++)
        for (int x = part.x; x < part.x + part.width; x++)
            shown += bitmap->rgba[offset_of(bitmap->width, x, y) + 3] != 0;
    return shown;
}

/* Without a branch, so that the compiler can take several pixels at a time. */
static int count_misses(const uint8_t *wanted, const uint8_t *seen, int width, int tolerance) {
    int misses = 0;
    for (int i = 0; i < width * 4; i += 4)
        misses += (wanted[i + 3] != 0) & ((abs(wanted[i] - seen[i]) > tolerance) |
                                          (abs(wanted[i + 1] - seen[i + 1]) > tolerance) |
                                          (abs(wanted[i + 2] - seen[i + 2]) > tolerance));
    return misses;
}

bool cw_bitmap_matches(const cw_bitmap *bitmap, cw_rect part, cw_screen screen, int x, int y,
                       cw_leeway leeway, int64_t *work) {
    if (!cw_rect_within((cw_rect){x, y, part.width, part.height}, screen))
        return false;
    for (int row = 0; row < part.height && leeway.misses >= 0; row++) {
        const uint8_t *wanted = bitmap->rgba + offset_of(bitmap->width, part.x, part.y + row);
        const uint8_t *seen = screen.rgba + offset_of(screen.width, x, y + row);
        *work += part.width;
        if (memcmp(wanted, seen, (size_t)part.width * 4) != 0)
            leeway.misses -= count_misses(wanted, seen, part.width, leeway.tolerance);
    }
    return leeway.misses >= 0;
}
