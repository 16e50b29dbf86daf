/* The container of a saved state. All numbers are little-endian.
 *
 *     "CWMG"  format:u32  { tag:4 bytes  version:u32  size:u32  bytes }...
 *
 * A reader skips tags that it does not know, so adding a block needs no new version. A block whose
 * meaning changes gets a higher version of its own.
 */
#ifndef CW_MGBA_BLOCKS_H
#define CW_MGBA_BLOCKS_H

#include "drivers/support.h"

/* A state whose framing has been checked. It borrows its bytes. */
typedef struct cw_blocks {
    const uint8_t *data;
    size_t size;
} cw_blocks;

typedef struct cw_block {
    const uint8_t *data; /* at no particular alignment */
    size_t size;
    uint32_t version;
} cw_block;

#define CW_BLOCK_ANY_SIZE SIZE_MAX

void cw_blocks_begin(GByteArray *out);
/* Appends a block and returns its bytes, to be filled before `out` grows again. */
uint8_t *cw_blocks_reserve(GByteArray *out, const char tag[4], uint32_t version, size_t size);
void cw_blocks_add(GByteArray *out, const char tag[4], uint32_t version, const void *data,
                   size_t size);

bool cw_blocks_open(cw_blocks *blocks, const uint8_t *state, size_t size, cw_error *error);
/* Whether the state has this block. */
bool cw_blocks_find(const cw_blocks *blocks, const char tag[4], cw_block *block);
/* Fails with CW_CHECKPOINT_CORRUPT if the block is absent, newer than `version` or not of `size`.
 */
bool cw_blocks_require(const cw_blocks *blocks, const char tag[4], uint32_t version, size_t size,
                       cw_block *block, cw_error *error);

#endif
