/* The bytes that one call of a profile read. While they stay the same, so does its answer. */
#ifndef CW_FOOTPRINT_H
#define CW_FOOTPRINT_H

#include "runtime/console/memory.h"

typedef struct cw_footprint {
    uint8_t *data; /* spans, each a header and its bytes */
    size_t size, capacity;
    size_t last;  /* where the last span begins */
    bool spoiled; /* the call depended on more than these bytes, or on too many */
} cw_footprint;

void cw_footprint_restart(cw_footprint *footprint);
void cw_footprint_clear(cw_footprint *footprint);
void cw_footprint_add(cw_footprint *footprint, uint32_t address, int bank, const uint8_t *bytes,
                      size_t size);
/* Whether `memory` holds the same bytes. */
bool cw_footprint_fits(const cw_footprint *footprint, const cw_memory *memory);

#endif
