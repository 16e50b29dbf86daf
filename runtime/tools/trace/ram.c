#include "runtime/tools/trace/ram.h"

#include "runtime/console/files.h"
#include "runtime/console/memory.h"

enum { MAX_BANKS = 1024, MAX_BYTES = 64 * CW_MIB };

static void clear_bank(void *bank) {
    g_free(((cw_trace_bank *)bank)->bytes);
}

GArray *cw_trace_ram_new(void) {
    GArray *ram = g_array_new(FALSE, FALSE, sizeof(cw_trace_bank));
    g_array_set_clear_func(ram, clear_bank);
    return ram;
}

cw_trace_bank *cw_trace_ram_find(const GArray *ram, uint32_t address, int bank) {
    for (guint i = 0; i < ram->len; i++) {
        cw_trace_bank *known = &g_array_index(ram, cw_trace_bank, i);
        if (address - known->address < known->size &&
            (bank == known->bank || bank == CW_BANK_MAPPED))
            return known;
    }
    return NULL;
}

size_t cw_trace_ram_size(const GArray *ram) {
    size_t size = 0;
    for (guint i = 0; i < ram->len; i++)
        size += g_array_index(ram, cw_trace_bank, i).size;
    return size;
}

uint8_t *cw_trace_ram_place(GArray *ram, uint32_t address, int bank, size_t size) {
    cw_trace_bank *known = cw_trace_ram_find(ram, address, bank);
    if (known && size <= known->size - (address - known->address))
        return known->bytes + (address - known->address);
    if (!size || size > MAX_BYTES - cw_trace_ram_size(ram) || size - 1 > UINT32_MAX - address ||
        (known ? known->address != address : ram->len == MAX_BANKS))
        return NULL;
    if (!known) {
        g_array_append_vals(ram, &(cw_trace_bank){.address = address, .bank = bank}, 1);
        known = &g_array_index(ram, cw_trace_bank, ram->len - 1);
    }
    known->size = size;
    return known->bytes = g_realloc(known->bytes, size);
}
