#include "runtime/tools/ram.h"

enum { PADDING = 3, GBA_WORK_RAM = 0x02000000 };

cw_ram *cw_ram_new(const cw_memory *memory, cw_error *error) {
    size_t banks = 0;
    for (int i = 0; i < memory->region_count; i++)
        banks += (size_t)memory->regions[i].bank_count;
    g_autofree cw_ram *ram = g_malloc0(sizeof *ram + banks * sizeof(cw_span));
    for (int i = 0; i < memory->region_count; i++) {
        const cw_region *region = &memory->regions[i];
        for (int bank = 0; region->kind == CW_REGION_RAM && bank < region->bank_count; bank++) {
            ram->spans[ram->span_count++] =
                (cw_span){ram->size, region->size, region->address,
                          region->bank_count > 1 ? region->first_bank + bank : CW_BANK_MAPPED};
            ram->size += region->size;
            ram->aligned |= region->address == GBA_WORK_RAM;
        }
    }
    if (ram->size)
        return g_steal_pointer(&ram);
    cw_error_set(error, CW_ADDRESS_UNAVAILABLE,
                 "This core shows no RAM. Use another core, or write a screen profile.");
    return NULL;
}

uint8_t *cw_ram_copy(const cw_ram *ram, const cw_memory *memory, uint8_t *row) {
    row = row ?: g_malloc0(ram->size + PADDING);
    for (const cw_span *span = ram->spans; span < ram->spans + ram->span_count; span++)
        cw_memory_read(memory, span->address, span->bank, row + span->start, span->size);
    return row;
}

const cw_span *cw_ram_span(const cw_ram *ram, size_t index) {
    const cw_span *span = ram->spans;
    while (index >= span->start + span->size)
        span++;
    return span;
}

bool cw_ram_index(const cw_ram *ram, uint32_t address, size_t *index) {
    for (const cw_span *span = ram->spans; span < ram->spans + ram->span_count; span++)
        if (address - span->address < span->size) {
            *index = span->start + (address - span->address);
            return true;
        }
    return false;
}

bool cw_ram_fits(const cw_ram *ram, size_t index, int width) {
    const cw_span *span = cw_ram_span(ram, index);
    size_t offset = index - span->start;
    return offset + (size_t)width <= span->size &&
           (!ram->aligned || width == 3 || offset % (size_t)width == 0);
}

json_t *cw_ram_describe(const cw_ram *ram, size_t index) {
    const cw_span *span = cw_ram_span(ram, index);
    json_t *described = json_object();
    cw_json_set_int(described, "address", span->address + (int64_t)(index - span->start));
    if (span->bank != CW_BANK_MAPPED)
        cw_json_set_int(described, "bank", span->bank);
    return described;
}

char *cw_ram_format(const json_t *described) {
    int64_t address = cw_json_int(described, "address", 0),
            bank = cw_json_int(described, "bank", -1);
    int digits = address > UINT16_MAX ? 8 : 4;
    return bank < 0 ? g_strdup_printf("0x%0*" PRIX64, digits, address)
                    : g_strdup_printf("0x%0*" PRIX64 " bank %" PRId64, digits, address, bank);
}

bool cw_number_decode(cw_number_type type, const uint8_t *bytes, int64_t *value) {
    *value = 0;
    for (int i = 0; i < type.width; i++) {
        int byte = bytes[type.big_endian ? i : type.width - 1 - i];
        if (type.is_bcd && (byte >> 4 > 9 || (byte & 15) > 9))
            return false;
        *value = type.is_bcd                ? *value * 100 + (byte >> 4) * 10 + (byte & 15)
                 : type.is_signed && i == 0 ? (int8_t)byte
                                            : *value * 256 + byte;
    }
    return true;
}
