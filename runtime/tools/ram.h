/* All of a console's RAM, with every bank, as one row of bytes; and the numbers that it can hold.
 */
#ifndef CW_RAM_H
#define CW_RAM_H

#include "runtime/console/json.h"
#include "runtime/console/memory.h"

/* One bank of one window. */
typedef struct cw_span {
    size_t start; /* in the row */
    uint32_t size, address;
    int bank; /* CW_BANK_MAPPED where there is only one */
} cw_span;

typedef struct cw_ram {
    size_t size;
    bool aligned; /* the CPU reads a number only at a multiple of its width */
    int span_count;
    cw_span spans[];
} cw_ram;

typedef struct cw_number_type {
    int width;
    bool is_signed, is_bcd, big_endian;
} cw_number_type;

/* One block, for g_free. Refuses if the core shows no RAM. */
cw_ram *cw_ram_new(const cw_memory *memory, cw_error *error);
/* Copies the RAM into `row`, or with NULL into a new row, and returns it. Three zeros follow. */
uint8_t *cw_ram_copy(const cw_ram *ram, const cw_memory *memory, uint8_t *row);

const cw_span *cw_ram_span(const cw_ram *ram, size_t index);
/* The index of an address, in the first bank that has it. False if it is not in RAM. */
bool cw_ram_index(const cw_ram *ram, uint32_t address, size_t *index);
/* Whether a number of this width can begin there. */
bool cw_ram_fits(const cw_ram *ram, size_t index, int width);
/* A new {address, bank}; the latter only in a banked window. */
json_t *cw_ram_describe(const cw_ram *ram, size_t index);
/* "0xC0A0" or "0xD000 bank 2", from that description. The caller frees it. */
char *cw_ram_format(const json_t *described);

/* False if the bytes are no decimal number. */
bool cw_number_decode(cw_number_type type, const uint8_t *bytes, int64_t *value);

#endif
