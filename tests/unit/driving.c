#include "tests/unit/driving.h"

#include "drivers/mgba/machine.h"

#include <mgba-util/crc32.h>
#include <mgba/internal/gb/serialize.h>

#include <xxhash.h>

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

void drive_mend_checksum(uint8_t *state, size_t size) {
    const size_t registers = offsetof(struct GBSerializedState, vram);
    cw_blocks all;
    cw_block live, core, more, mapper, sums;
    if (!cw_blocks_open(&all, state, size, NULL))
        return;
    if (cw_blocks_find(&all, "LIVE", &live) && live.size >= sizeof(uint32_t)) {
        uint32_t sum = doCrc32(live.data + sizeof sum, live.size - sizeof sum);
        memcpy(state + (live.data - state), &sum, sizeof sum);
    } else if (cw_blocks_find(&all, "CORE", &core) && core.size >= registers &&
               cw_blocks_find(&all, "MORE", &more) && cw_blocks_find(&all, "MAPR", &mapper) &&
               cw_blocks_require(&all, "SUMS", 1, sizeof(uint64_t), &sums, NULL)) {
        uint64_t sum = XXH3_64bits(core.data, registers) ^ XXH3_64bits(more.data, more.size);
        sum += XXH3_64bits(mapper.data, mapper.size);
        memcpy(state + (sums.data - state), &sum, sizeof sum);
    }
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
