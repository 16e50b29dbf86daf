#include "tests/unit/driving.h"

cw_core *drive_open(const cw_driver *driver, const cw_core_options *options) {
    cw_error error;
    cw_core *core = driver->open(options, &error);
    if (!core)
        fail_msg("%s", error.message);
    return core;
}

void drive_run(cw_core *core, uint16_t buttons, uint32_t frames) {
    cw_error error;
    uint32_t frames_run;
    if (!core->driver->run(core, &(cw_input){{buttons}, frames}, 1, &frames_run, &error))
        fail_msg("%s", error.message);
    assert_int_equal(frames_run, frames);
}

GByteArray *drive_save(cw_core *core) {
    cw_error error;
    GByteArray *state = g_byte_array_new();
    if (!core->driver->save_state(core, state, &error))
        fail_msg("%s", error.message);
    return state;
}

const cw_region *drive_region(const cw_core *core, uint32_t address) {
    for (int i = 0; i < core->region_count; i++)
        if (address - core->regions[i].address < core->regions[i].size)
            return &core->regions[i];
    fail_msg("no region holds %x", address);
    g_assert_not_reached();
}

const uint8_t *drive_memory(const cw_core *core, uint32_t address) {
    const cw_region *region = drive_region(core, address);
    assert_true(region->mapped_bank >= region->first_bank);
    return region->data + (region->mapped_bank - region->first_bank) * region->size +
           (address - region->address);
}
