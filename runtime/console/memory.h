/* A console's address space, live or recorded. Reading it never touches the machine. */
#ifndef CW_MEMORY_H
#define CW_MEMORY_H

#include "drivers/driver.h"

enum { CW_BANK_MAPPED = -1 }; /* whichever bank the CPU sees */

typedef struct cw_memory {
    const cw_region *regions;
    int region_count;
    cw_screen screen;
} cw_memory;

/* The window that holds `address`, or NULL. */
const cw_region *cw_memory_region(const cw_memory *memory, uint32_t address);

/* The byte at `address`, and in `*left` how many follow it in that bank; or NULL.
 * `bank` counts only in a window that has several. */
const uint8_t *cw_memory_at(const cw_memory *memory, uint32_t address, int bank, size_t *left);

/* Copies a range, which may cross windows. Returns how many bytes were there to copy. */
size_t cw_memory_read(const cw_memory *memory, uint32_t address, int bank, void *out, size_t size);

/* The windows as text for a message: "wram 0xC000-0xCFFF, ...". The caller frees it. */
char *cw_memory_describe(const cw_memory *memory);

/* A copy of the memory and the screen, in one block for g_free. ROM is not copied: it is
 * borrowed from `image`. */
cw_memory *cw_memory_record(const cw_memory *memory, const cw_image *image);

static inline size_t cw_region_bytes(const cw_region *region) {
    return (size_t)region->size * (size_t)region->bank_count;
}

static inline size_t cw_screen_bytes(cw_screen screen) {
    return (size_t)screen.width * (size_t)screen.height * 4;
}

#endif
