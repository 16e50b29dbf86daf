/* The Game Boy Advance side of the libmgba driver. */
#include "drivers/mgba/machine.h"

#include <mgba-util/vfs.h>
#include <mgba/internal/gba/gba.h>
#include <mgba/internal/gba/serialize.h>

typedef struct gba_machine {
    cw_mgba base;
    struct GBASerializedState scratch; /* blocks are not aligned, and the core needs that */
} gba_machine;

static bool open_gba(cw_mgba *machine, const cw_core_options *options, cw_error *error) {
    struct mCore *mcore = machine->mcore;
    if (!cw_mgba_load_rom(machine, machine->image->size, machine->image->size, error))
        return false;
    if (options->save_size)
        mcore->loadSave(mcore, VFileMemChunk(options->save, options->save_size));
    mcore->reset(mcore);
    return true;
}

static void run_frame(cw_mgba *machine, uint16_t buttons, uint64_t frames_left) {
    machine->mcore->setKeys(machine->mcore, buttons);
    machine->mcore->runFrame(machine->mcore);
    if (frames_left == 0)
        cw_mgba_make_opaque(machine);
}

static size_t save_size(const struct GBA *gba) {
    return gba->memory.savedata.data ? GBASavedataSize(&gba->memory.savedata) : 0;
}

static void list_regions(cw_mgba *machine) {
    struct GBA *gba = machine->mcore->board;
    const struct GBAMemory *memory = &gba->memory;
    cw_mgba_add_flat_region(machine, "ewram", CW_REGION_RAM, BASE_WORKING_RAM, SIZE_WORKING_RAM,
                            memory->wram);
    cw_mgba_add_flat_region(machine, "iwram", CW_REGION_RAM, BASE_WORKING_IRAM, SIZE_WORKING_IRAM,
                            memory->iwram);
    if (save_size(gba))
        cw_mgba_add_flat_region(machine, "sram", CW_REGION_RAM, BASE_CART_SRAM, save_size(gba),
                                memory->savedata.data);
    cw_mgba_add_flat_region(machine, "rom", CW_REGION_ROM, BASE_CART0, machine->image->size,
                            machine->image->data);
    cw_mgba_add_flat_region(machine, "io", CW_REGION_DEVICE, BASE_IO, sizeof memory->io,
                            memory->io);
    cw_mgba_add_flat_region(machine, "palette", CW_REGION_DEVICE, BASE_PALETTE_RAM,
                            SIZE_PALETTE_RAM, gba->video.palette);
    cw_mgba_add_flat_region(machine, "vram", CW_REGION_DEVICE, BASE_VRAM, SIZE_VRAM,
                            gba->video.vram);
    cw_mgba_add_flat_region(machine, "oam", CW_REGION_DEVICE, BASE_OAM, SIZE_OAM,
                            gba->video.oam.raw);
}

static void save(cw_mgba *machine, GByteArray *out) {
    struct GBASerializedState *state = &((gba_machine *)machine)->scratch;
    struct GBA *gba = machine->mcore->board;
    memset(state, 0, sizeof *state);
    machine->mcore->saveState(machine->mcore, state);
    cw_blocks_add(out, "CORE", 1, state, sizeof *state);
    cw_blocks_add(out, "SRAM", 1, gba->memory.savedata.data, save_size(gba));
}

static bool import(cw_mgba *machine, const cw_mgba_import *file, cw_error *error) {
    struct GBA *gba = machine->mcore->board;
    if (!machine->mcore->loadState(machine->mcore, file->state))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The mgba core refuses this state.");
    if (file->save_size && save_size(gba))
        memcpy(gba->memory.savedata.data, file->save, MIN(file->save_size, save_size(gba)));
    return true;
}

static bool load(cw_mgba *machine, const cw_blocks *blocks, cw_error *error) {
    struct GBASerializedState *state = &((gba_machine *)machine)->scratch;
    cw_block core, sram;
    if (!cw_blocks_require(blocks, "CORE", 1, sizeof *state, &core, error) ||
        !cw_blocks_require(blocks, "SRAM", 1, CW_BLOCK_ANY_SIZE, &sram, error))
        return false;
    memcpy(state, core.data, sizeof *state);
    return import(machine, &(cw_mgba_import){state, sram.data, sram.size}, error);
}

static void export_save(cw_mgba *machine, GByteArray *out) {
    struct GBA *gba = machine->mcore->board;
    g_byte_array_append(out, gba->memory.savedata.data, save_size(gba));
}

const cw_mgba_system cw_mgba_gba = {
    .platform = mPLATFORM_GBA,
    .size = sizeof(gba_machine),
    .width = GBA_VIDEO_HORIZONTAL_PIXELS,
    .height = GBA_VIDEO_VERTICAL_PIXELS,
    .buttons = 0x3FF,
    .cycles_per_frame = VIDEO_TOTAL_LENGTH,
    .cycles_per_second = 1 << 24,
    .state_crc_offset = offsetof(struct GBASerializedState, romCrc32),
    .open = open_gba,
    .run_frame = run_frame,
    .list_regions = list_regions,
    .save = save,
    .load = load,
    .import = import,
    .export_save = export_save,
};
