/* The RAM that a trace has shown so far, bank by bank. */
#ifndef CW_TRACE_RAM_H
#define CW_TRACE_RAM_H

#include "drivers/support.h"

typedef struct cw_trace_bank {
    uint32_t address, size;
    int bank;
    uint8_t *bytes;
} cw_trace_bank;

/* An empty array of cw_trace_bank, which owns their bytes. */
GArray *cw_trace_ram_new(void);

size_t cw_trace_ram_size(const GArray *ram);

/* The bank that holds `address`, or NULL. With CW_BANK_MAPPED, the first that does. */
cw_trace_bank *cw_trace_ram_find(const GArray *ram, uint32_t address, int bank);

/* Where these bytes go. They lie within a known bank, or are all of a new or a grown one.
 * NULL if they are neither, or if the RAM would pass its limits. */
uint8_t *cw_trace_ram_place(GArray *ram, uint32_t address, int bank, size_t size);

#endif
