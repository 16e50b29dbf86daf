#include "runtime/profile/footprint.h"

enum { MAX_SIZE = 256 * 1024 };

typedef struct __attribute__((packed)) span {
    uint32_t address, size;
    int32_t bank;
    uint8_t bytes[];
} span;

static span *span_at(const cw_footprint *footprint, size_t offset) {
    return (span *)(footprint->data + offset);
}

void cw_footprint_restart(cw_footprint *footprint) {
    footprint->size = footprint->last = 0;
    footprint->spoiled = false;
}

void cw_footprint_clear(cw_footprint *footprint) {
    g_free(footprint->data);
    *footprint = (cw_footprint){0};
}

static bool reserve(cw_footprint *footprint, size_t more) {
    size_t needed = footprint->size + more;
    footprint->spoiled |= needed > MAX_SIZE;
    if (!footprint->spoiled && needed > footprint->capacity) {
        footprint->capacity = 2 * needed;
        footprint->data = g_realloc(footprint->data, footprint->capacity);
    }
    return !footprint->spoiled;
}

void cw_footprint_add(cw_footprint *footprint, uint32_t address, int bank, const uint8_t *bytes,
                      size_t size) {
    if (!reserve(footprint, sizeof(span) + size))
        return;
    span *last = span_at(footprint, footprint->last);
    if (!footprint->size || last->bank != bank || address - last->address > last->size) {
        last = span_at(footprint, footprint->last = footprint->size);
        *last = (span){address, 0, bank};
    }
    size_t offset = address - last->address;
    memcpy(last->bytes + offset, bytes, size);
    last->size = MAX(last->size, (uint32_t)(offset + size));
    footprint->size = footprint->last + sizeof(span) + last->size;
}

static bool span_fits(const span *read, const cw_memory *memory) {
    for (size_t done = 0, left; done < read->size; done += left) {
        const uint8_t *now =
            cw_memory_at(memory, read->address + (uint32_t)done, read->bank, &left);
        if (!now || memcmp(now, read->bytes + done, MIN(left, read->size - done)) != 0)
            return false;
    }
    return true;
}

bool cw_footprint_fits(const cw_footprint *footprint, const cw_memory *memory) {
    for (size_t at = 0; at < footprint->size; at += sizeof(span) + span_at(footprint, at)->size)
        if (!span_fits(span_at(footprint, at), memory))
            return false;
    return !footprint->spoiled;
}
