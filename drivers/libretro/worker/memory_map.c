/* The regions of any core: what its memory map lists as writable, and the RAM that it only
 * points to. The core's memory is private to this process, so the driver sees copies. */
#include "drivers/libretro/worker/machine.h"

#include <string.h>

static const struct memory_type {
    unsigned id;
    uint64_t flag;
    const char *name;
    cw_region_kind kind;
    uint32_t unmapped_address; /* where it is shown if the core does not say where it lies */
} types[] = {
    {RETRO_MEMORY_SYSTEM_RAM, RETRO_MEMDESC_SYSTEM_RAM, "wram", CW_REGION_RAM, 0},
    {RETRO_MEMORY_SAVE_RAM, RETRO_MEMDESC_SAVE_RAM, "sram", CW_REGION_RAM, 0x80000000},
    {RETRO_MEMORY_VIDEO_RAM, RETRO_MEMDESC_VIDEO_RAM, "vram", CW_REGION_DEVICE, 0xC0000000},
};

static size_t total_size(const cw_region *region) {
    return (size_t)region->size * region->bank_count;
}

static bool holds(const cw_region *region, const uint8_t *data) {
    return (uintptr_t)data - (uintptr_t)region->data < total_size(region);
}

static cw_region region_of_type(const struct memory_type *type) {
    const uint8_t *data = cw_host.core.get_memory_data(type->id);
    size_t size = data ? cw_host.core.get_memory_size(type->id) : 0;
    return (cw_region){.name = type->name,
                       .kind = type->kind,
                       .address = type->unmapped_address,
                       .size = size <= CW_RETRO_MAX_BYTES ? size : 0,
                       .bank_count = 1,
                       .data = data};
}

/* How far a descriptor's memory runs on without a break. Some cores give the length of all banks,
 * though other memory begins after the first. */
static size_t unbroken_size(const struct retro_memory_descriptor *descriptor) {
    size_t breaks = descriptor->select | descriptor->disconnect;
    size_t size = breaks ? breaks & -breaks : descriptor->len;
    for (unsigned i = 0; i < cw_host.memory_map->len; i++) {
        const struct retro_memory_descriptor *other =
            &g_array_index(cw_host.memory_map, struct retro_memory_descriptor, i);
        if (other->start > descriptor->start && other->ptr != descriptor->ptr)
            size = MIN(size, other->start - descriptor->start);
    }
    return size;
}

/* Memory that is scattered over the address space shows its first stretch, and the rest as banks.
 * The size is zero for what cannot be shown. */
static cw_region region_of_descriptor(const struct retro_memory_descriptor *descriptor) {
    size_t stretch = unbroken_size(descriptor);
    size_t length = descriptor->len ? descriptor->len : stretch;
    size_t size = MIN(stretch, length);
    if (!size || length > CW_RETRO_MAX_BYTES || descriptor->start > UINT32_MAX - size ||
        descriptor->flags & RETRO_MEMDESC_CONST)
        return (cw_region){0};
    cw_region region = {.name = "ram",
                        .kind = CW_REGION_RAM,
                        .address = descriptor->start,
                        .size = size,
                        .bank_count = length / size,
                        .mapped_bank = length > size && !descriptor->disconnect ? -1 : 0,
                        .data = (const uint8_t *)descriptor->ptr + descriptor->offset};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        cw_region whole = region_of_type(&types[i]);
        if (descriptor->flags & types[i].flag || holds(&whole, region.data)) {
            region.name = whole.name;
            region.kind = whole.kind;
            break;
        }
    }
    return region;
}

static int larger_first(const void *a, const void *b) {
    const cw_region *first = a, *second = b;
    if (first->size != second->size)
        return first->size > second->size ? -1 : 1;
    return (first->address > second->address) - (first->address < second->address);
}

/* Adds a region unless it mirrors one that is listed, or takes its addresses. */
static void add_unless_listed(GArray *regions, cw_region region) {
    for (unsigned i = 0; i < regions->len; i++) {
        const cw_region *listed = &g_array_index(regions, cw_region, i);
        if (holds(listed, region.data) || holds(&region, listed->data) ||
            region.address - listed->address < listed->size ||
            listed->address - region.address < region.size)
            return;
    }
    if (region.size)
        g_array_append_val(regions, region);
}

static GArray *list_regions(void) {
    g_autoptr(GArray) mapped = g_array_new(FALSE, FALSE, sizeof(cw_region));
    for (unsigned i = 0; cw_host.memory_map && i < cw_host.memory_map->len; i++) {
        cw_region region = region_of_descriptor(
            &g_array_index(cw_host.memory_map, struct retro_memory_descriptor, i));
        g_array_append_val(mapped, region);
    }
    g_array_sort(mapped, larger_first);

    GArray *regions = g_array_new(FALSE, FALSE, sizeof(cw_region));
    for (unsigned i = 0; i < mapped->len; i++)
        add_unless_listed(regions, g_array_index(mapped, cw_region, i));
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        add_unless_listed(regions, region_of_type(&types[i]));
    return regions;
}

void cw_memory_map_show(void) {
    g_autoptr(GArray) regions = list_regions(); /* a core may change its map at any time */
    cw_retro_bytes *copies = &cw_host.shared->memory;
    copies->size = 0;
    for (unsigned i = 0; i < regions->len; i++) {
        cw_region region = g_array_index(regions, cw_region, i);
        if (total_size(&region) > sizeof copies->data - copies->size)
            continue;
        region.data = memcpy(copies->data + copies->size, region.data, total_size(&region));
        copies->size += total_size(&region);
        cw_host_show_region(region);
    }
}
