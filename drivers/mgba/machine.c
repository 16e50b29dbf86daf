#include "drivers/mgba/machine.h"

#include <mgba-util/vfs.h>

#include <errno.h>
#include <sys/mman.h>

bool cw_mgba_map_rom(cw_mgba *machine, size_t view_size, cw_error *error) {
    const int access = PROT_READ | PROT_WRITE;
    const cw_image *image = machine->image;
    view_size = MAX(view_size, image->size);
    void *view = mmap(NULL, view_size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (view != MAP_FAILED) {
        machine->rom_view = view;
        machine->rom_view_size = view_size;
        view = mmap(view, image->size, access, MAP_PRIVATE | MAP_FIXED, image->fd, 0);
    }
    if (view == MAP_FAILED)
        return cw_fail(error, CW_CORE_UNAVAILABLE, "Cannot map the ROM: %s.", g_strerror(errno));
    return true;
}

bool cw_mgba_load_rom(cw_mgba *machine, size_t rom_size, size_t view_size, cw_error *error) {
    if (!cw_mgba_map_rom(machine, view_size, error))
        return false;
    if (!machine->mcore->loadROM(machine->mcore, VFileFromMemory(machine->rom_view, rom_size)))
        return cw_fail(error, CW_ROM_INVALID, "The mgba core cannot load this ROM.");
    return true;
}

int64_t cw_mgba_now(const cw_mgba *machine) {
    const cw_mgba_system *system = machine->system;
    return machine->clock_start +
           (int64_t)(machine->frames * system->cycles_per_frame / system->cycles_per_second);
}

void cw_mgba_add_region(cw_mgba *machine, cw_region region) {
    g_assert(machine->core.region_count < CW_MAX_REGIONS);
    machine->core.regions[machine->core.region_count++] = region;
}

void cw_mgba_add_flat_region(cw_mgba *machine, const char *name, cw_region_kind kind,
                             uint32_t address, size_t size, const void *data) {
    cw_mgba_add_region(machine, (cw_region){name, kind, address, size, 0, 1, 0, data});
}

void cw_mgba_make_opaque(cw_mgba *machine) {
    enum { RUN = 16 }; /* a fixed inner loop, which compilers turn into vector code */
    uint32_t *end = machine->pixels + machine->system->width * machine->system->height;
    for (uint32_t *pixels = machine->pixels; pixels < end; pixels += RUN)
        for (int i = 0; i < RUN; i++)
            pixels[i] |= 0xFF000000;
}
