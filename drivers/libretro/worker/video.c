/* Frames are copied as the core hands them over, and only the last of a call becomes RGBA. */
#include "drivers/libretro/worker/host.h"

#include <string.h>

static struct {
    bool discard;
    bool arrived;
    bool unshown;
    uintptr_t buffer;
    unsigned width;
    unsigned height;
    enum retro_pixel_format format;
    _Alignas(64) uint8_t pixels[CW_RETRO_MAX_PIXELS * 4]; /* rows without padding */
} frame;

static bool fits(unsigned width, unsigned height) {
    return width && height && (uint64_t)width * height <= CW_RETRO_MAX_PIXELS;
}

void cw_video_refresh(const void *pixels, unsigned width, unsigned height, size_t pitch) {
    if (!pixels || pixels == RETRO_HW_FRAME_BUFFER_VALID || !width || !height)
        return;
    frame.arrived = true;
    frame.buffer = (uintptr_t)pixels;
    if (frame.discard)
        return;
    frame.unshown = true;
    frame.width = width;
    frame.height = height;
    frame.format = cw_host.pixel_format;
    size_t row = width * (frame.format == RETRO_PIXEL_FORMAT_XRGB8888 ? 4 : 2);
    for (unsigned y = 0; y < height && fits(width, height); y++)
        memcpy(frame.pixels + y * row, (const uint8_t *)pixels + y * pitch, row);
}

void cw_video_keep_frames(bool keep) {
    frame.discard = !keep;
}

bool cw_video_take_arrival(void) {
    bool arrived = frame.arrived;
    frame.arrived = false;
    return arrived;
}

uintptr_t cw_video_buffer(void) {
    return frame.buffer;
}

/* Repeats the top bits below, so that full intensity is 255. */
static inline uint16_t widen(uint16_t value, int bits) {
    value &= (1 << bits) - 1;
    return value << (8 - bits) | value >> (2 * bits - 8);
}

/* Works in halves of a pixel, which lets the compiler do eight at a time. */
static inline void convert_16(uint16_t *restrict out, const uint16_t *restrict in, size_t count,
                              int green_bits) {
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = widen(in[i] >> (5 + green_bits), 5) | widen(in[i] >> 5, green_bits) << 8;
        out[2 * i + 1] = widen(in[i], 5) | 0xFF00;
    }
}

static void convert_32(uint32_t *restrict out, const uint32_t *restrict in, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (in[i] >> 16 & 0xFF) | (in[i] & 0xFF00) | (in[i] & 0xFF) << 16 | 0xFF000000;
}

bool cw_video_show(void) {
    if (!frame.unshown)
        return true;
    if (!fits(frame.width, frame.height))
        return false;
    frame.unshown = false;
    void *out = cw_host.shared->rgba;
    const void *in = frame.pixels;
    size_t count = frame.width * frame.height;
    if (frame.format == RETRO_PIXEL_FORMAT_XRGB8888)
        convert_32(out, in, count);
    else if (frame.format == RETRO_PIXEL_FORMAT_RGB565)
        convert_16(out, in, count, 6);
    else
        convert_16(out, in, count, 5);
    cw_host.shared->width = frame.width;
    cw_host.shared->height = frame.height;
    return true;
}

bool cw_video_show_black(unsigned width, unsigned height) {
    if (!fits(width, height))
        return false;
    for (size_t i = 0; i < width * height; i++)
        cw_host.shared->rgba[4 * i + 3] = 0xFF;
    cw_host.shared->width = width;
    cw_host.shared->height = height;
    frame.unshown = false;
    return true;
}
