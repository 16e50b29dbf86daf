#include "runtime/console/memory.h"

const cw_region *cw_memory_region(const cw_memory *memory, uint32_t address) {
    for (int i = 0; i < memory->region_count; i++)
        if (address - memory->regions[i].address < memory->regions[i].size)
            return &memory->regions[i];
    return NULL;
}

const uint8_t *cw_memory_at(const cw_memory *memory, uint32_t address, int bank, size_t *left) {
    const cw_region *region = cw_memory_region(memory, address);
    if (!region)
        return NULL;
    int index = 0;
    if (region->bank_count > 1) {
        bank = bank == CW_BANK_MAPPED ? region->mapped_bank : bank;
        index = bank - region->first_bank;
        if (bank < 0 || index < 0 || index >= region->bank_count)
            return NULL;
    }
    uint32_t offset = address - region->address;
    *left = region->size - offset;
    return region->data + (size_t)index * region->size + offset;
}

size_t cw_memory_read(const cw_memory *memory, uint32_t address, int bank, void *out, size_t size) {
    size_t done = 0, left;
    const uint8_t *bytes;
    while (done < size && (bytes = cw_memory_at(memory, address + (uint32_t)done, bank, &left))) {
        size_t part = MIN(left, size - done);
        memcpy((uint8_t *)out + done, bytes, part);
        done += part;
    }
    return done;
}

char *cw_memory_describe(const cw_memory *memory) {
    GString *text = g_string_new(memory->region_count ? "" : "none");
    for (int i = 0; i < memory->region_count; i++) {
        const cw_region *region = &memory->regions[i];
        g_string_append_printf(text, "%s%s 0x%04X-0x%04X", i ? ", " : "", region->name,
                               region->address, region->address + region->size - 1);
        if (region->bank_count > 1)
            g_string_append_printf(text, " (banks %d-%d)", region->first_bank,
                                   region->first_bank + region->bank_count - 1);
    }
    return g_string_free(text, false);
}

/* Points a ROM window at the image, which outlives the core that the window came from. */
static void borrow_rom(cw_region *region, const cw_image *image) {
    if (region->bank_count == 1 && region->size > image->size)
        region->size = (uint32_t)image->size;
    size_t start = MIN((size_t)region->first_bank * region->size, image->size - region->size);
    region->data = image->data + start;
    region->bank_count = MIN(region->bank_count, (int)((image->size - start) / region->size));
}

cw_memory *cw_memory_record(const cw_memory *memory, const cw_image *image) {
    typedef struct recording {
        cw_memory memory;
        cw_region regions[CW_MAX_REGIONS];
        char names[CW_MAX_REGIONS][16];
        uint8_t bytes[];
    } recording;
    size_t size = cw_screen_bytes(memory->screen);
    for (int i = 0; i < memory->region_count; i++)
        if (memory->regions[i].kind != CW_REGION_ROM)
            size += cw_region_bytes(&memory->regions[i]);

    recording *copy = g_malloc(sizeof *copy + size);
    copy->memory = *memory;
    copy->memory.regions = copy->regions;
    copy->memory.screen.rgba = copy->bytes;
    uint8_t *next = mempcpy(copy->bytes, memory->screen.rgba, cw_screen_bytes(memory->screen));
    for (int i = 0; i < memory->region_count; i++) {
        cw_region *region = &copy->regions[i];
        *region = memory->regions[i];
        g_strlcpy(copy->names[i], region->name, sizeof copy->names[i]);
        region->name = copy->names[i];
        if (region->kind == CW_REGION_ROM) {
            borrow_rom(region, image);
        } else {
            region->data = next;
            next = mempcpy(next, memory->regions[i].data, cw_region_bytes(region));
        }
    }
    return &copy->memory;
}
