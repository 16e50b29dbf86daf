#include "drivers/mgba/blocks.h"

static const char MAGIC[4] = "CWMG";
enum { FORMAT = 1 };

typedef struct preamble {
    char magic[4];
    uint32_t format;
} preamble;

typedef struct heading {
    char tag[4];
    uint32_t version;
    uint32_t size;
} heading;

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

void cw_blocks_begin(GByteArray *out) {
    preamble start = {.format = FORMAT};
    memcpy(start.magic, MAGIC, sizeof MAGIC);
    g_byte_array_append(out, (const uint8_t *)&start, sizeof start);
}

uint8_t *cw_blocks_reserve(GByteArray *out, const char tag[4], uint32_t version, size_t size) {
    heading head = {.version = version, .size = size};
    memcpy(head.tag, tag, sizeof head.tag);
    size_t at = out->len;
    g_byte_array_set_size(out, at + sizeof head + size);
    memcpy(out->data + at, &head, sizeof head);
    return out->data + at + sizeof head;
}

void cw_blocks_add(GByteArray *out, const char tag[4], uint32_t version, const void *data,
                   size_t size) {
    uint8_t *bytes = cw_blocks_reserve(out, tag, version, size);
    if (size)
        memcpy(bytes, data, size);
}

bool cw_blocks_open(cw_blocks *blocks, const uint8_t *state, size_t size, cw_error *error) {
    preamble start;
    if (size < sizeof start || memcmp(state, MAGIC, sizeof MAGIC) != 0)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "This is not a state of the mgba core.");
    memcpy(&start, state, sizeof start);
    if (start.format != FORMAT)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The state has format %u, and this Cartwright reads format %d. Upgrade it.",
                       start.format, FORMAT);
    *blocks = (cw_blocks){state + sizeof start, size - sizeof start};
    for (size_t at = 0; at < blocks->size;) {
        heading head = {0};
        size_t left = blocks->size - at;
        memcpy(&head, blocks->data + at, MIN(left, sizeof head));
        if (left < sizeof head + head.size)
            return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state is cut short.");
        at += sizeof head + head.size;
    }
    return true;
}

bool cw_blocks_find(const cw_blocks *blocks, const char tag[4], cw_block *block) {
    heading head;
    for (size_t at = 0; at < blocks->size; at += sizeof head + head.size) {
        memcpy(&head, blocks->data + at, sizeof head);
        if (memcmp(head.tag, tag, sizeof head.tag) == 0) {
            *block = (cw_block){blocks->data + at + sizeof head, head.size, head.version};
            return true;
        }
    }
    return false;
}

bool cw_blocks_require(const cw_blocks *blocks, const char tag[4], uint32_t version, size_t size,
                       cw_block *block, cw_error *error) {
    if (!cw_blocks_find(blocks, tag, block))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state lacks its %.4s block.", tag);
    if (block->version > version)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The state's %.4s block has version %u, and this Cartwright reads up to "
                       "%u. Upgrade it.",
                       tag, block->version, version);
    if (size != CW_BLOCK_ANY_SIZE && block->size != size)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The state's %.4s block has %zu bytes, not %zu.", tag, block->size, size);
    return true;
}
