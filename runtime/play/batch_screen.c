/* Screens as learners take them: without alpha, in colour or gray, at any size. */
#include "runtime/play/batch.h"

/* The plain loops below are written for the compiler to turn into vector code. */
#ifdef __x86_64__
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

/* The weights of ITU-R BT.601, in 256ths. */
static inline uint8_t luma(uint8_t red, uint8_t green, uint8_t blue) {
    return (uint16_t)(77 * red + 150 * green + 29 * blue + 128) >> 8;
}

WIDE static void pack(const uint8_t *restrict rgba, size_t count, int channels,
                      uint8_t *restrict out) {
    if (channels == 1) {
        for (size_t i = 0; i < count; i++)
            out[i] = luma(rgba[4 * i], rgba[4 * i + 1], rgba[4 * i + 2]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t channel = 0; channel < 3; channel++)
            out[3 * i + channel] = rgba[4 * i + channel];
}

WIDE static void halve_row(const uint8_t *restrict upper, size_t width, uint8_t *restrict out) {
    const uint8_t *lower = upper + 8 * width;
    for (size_t x = 0; x < width; x++)
        for (size_t channel = 0; channel < 4; channel++) {
            size_t at = 8 * x + channel;
            out[4 * x + channel] = (upper[at] + upper[at + 4] + lower[at] + lower[at + 4] + 2) >> 2;
        }
}

/* Part `i` of `parts` begins at edges[i], and is at least one pixel long. */
static void divide(int length, int parts, int *edges) {
    for (int i = 0; i <= parts; i++)
        edges[i] = i * length / parts;
}

static void average_row(cw_screen screen, const int *rows, const int *columns, int width,
                        uint8_t *out) {
    int bottom = MAX(rows[1], rows[0] + 1);
    for (int i = 0; i < width; i++, out += 4) {
        int right = MAX(columns[i + 1], columns[i] + 1);
        uint32_t area = (bottom - rows[0]) * (right - columns[i]), sums[4] = {0};
        for (int y = rows[0]; y < bottom; y++)
            for (int x = columns[i]; x < right; x++)
                for (int channel = 0; channel < 4; channel++)
                    sums[channel] += screen.rgba[4 * ((size_t)y * screen.width + x) + channel];
        for (int channel = 0; channel < 3; channel++)
            out[channel] = (sums[channel] + area / 2) / area;
    }
}

void cw_screen_convert(cw_screen screen, int width, int height, int channels, uint8_t *out) {
    size_t row_size = (size_t)width * channels;
    if (width == screen.width && height == screen.height) {
        pack(screen.rgba, (size_t)width * height, channels, out);
        return;
    }
    if (cw_screen_bytes(screen) == 0) {
        memset(out, 0, row_size * height);
        return;
    }
    g_autofree uint8_t *row = g_malloc0_n(width, 4);
    g_autofree int *rows = g_new(int, height + 1), *columns = g_new(int, width + 1);
    divide(screen.height, height, rows);
    divide(screen.width, width, columns);
    for (int y = 0; y < height; y++, out += row_size) {
        if (2 * width == screen.width && 2 * height == screen.height)
            halve_row(screen.rgba + (size_t)rows[y] * screen.width * 4, width, row);
        else
            average_row(screen, rows + y, columns, width, row);
        pack(row, width, channels, out);
    }
}
