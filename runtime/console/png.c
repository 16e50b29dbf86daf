/* stb_image_write, with libdeflate in place of its own slow compressor and checksum. */
#include "runtime/console/picture.h"

#include <libdeflate.h>
#include <stdlib.h>

static unsigned char *compress(unsigned char *data, int size, int *compressed_size, int level) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    size_t bound = libdeflate_zlib_compress_bound(compressor, (size_t)size);
    unsigned char *out = g_malloc(bound);
    *compressed_size = (int)libdeflate_zlib_compress(compressor, data, (size_t)size, out, bound);
    libdeflate_free_compressor(compressor);
    return out;
}

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBIW_MALLOC g_malloc
#define STBIW_REALLOC g_realloc
#define STBIW_FREE g_free
#define STBIW_ZLIB_COMPRESS compress
#define STBIW_CRC32(data, size) libdeflate_crc32(0, data, (size_t)(size))
#include <stb/stb_image_write.h>

/* Tiled art repeats exactly, so it packs best with no filter. */
__attribute__((constructor)) static void configure(void) {
    stbi_write_force_png_filter = 0;
    stbi_write_png_compression_level = 2;
}

GBytes *cw_picture_png(const cw_picture *picture) {
    int size = 0;
    void *png = stbi_write_png_to_mem(picture->rgb, 0, picture->width, picture->height, 3, &size);
    return g_bytes_new_take(png, (size_t)size);
}

GBytes *cw_rgba_png(cw_screen pixels) {
    int size = 0;
    void *png = stbi_write_png_to_mem(pixels.rgba, 0, pixels.width, pixels.height, 4, &size);
    return g_bytes_new_take(png, (size_t)size);
}
