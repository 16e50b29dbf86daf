/* The Game Boy and Game Boy Color side of the libmgba driver. */
#include "drivers/mgba/machine.h"

#include <mgba/internal/gb/gb.h>
#include <mgba/internal/gb/serialize.h>
#include <mgba/internal/sm83/sm83.h>

typedef struct gb_machine {
    cw_mgba base;
    struct GBSerializedState scratch;
} gb_machine;

static bool open_gb(cw_mgba *machine, const cw_core_options *options, cw_error *error) {
    struct mCore *mcore = machine->mcore;
    struct GB *gb = mcore->board;
    if (!cw_mgba_load_rom(machine, machine->image->size, GB_SIZE_CART_MAX, error))
        return false;
    gb->model = machine->rom_view[0x143] & 0x80 ? GB_MODEL_CGB : GB_MODEL_DMG;
    gb->video.sgbBorders = false;
    mcore->reset(mcore);
    if (options->save_size && gb->sramSize)
        memcpy(gb->memory.sram, options->save, MIN(options->save_size, gb->sramSize));
    return true;
}

static void run_frame(cw_mgba *machine, uint16_t buttons, uint64_t frames_left) {
    struct SM83Core *cpu = machine->mcore->cpu;
    machine->mcore->setKeys(machine->mcore, buttons);
    machine->mcore->runFrame(machine->mcore);
    while (cpu->executionState != SM83_CORE_FETCH)
        SM83Tick(cpu);
    if (frames_left == 0)
        cw_mgba_make_opaque(machine);
}

static void list_regions(cw_mgba *machine) {
    struct GB *gb = machine->mcore->board;
    const struct GBMemory *memory = &gb->memory;
    bool color = gb->model >= GB_MODEL_CGB;
    int rom_banks = MAX(2, memory->romSize / 0x4000);
    cw_mgba_add_flat_region(machine, "wram", CW_REGION_RAM, 0xC000, 0x1000, memory->wram);
    cw_mgba_add_region(machine, (cw_region){"wram", CW_REGION_RAM, 0xD000, 0x1000, 1, color ? 7 : 1,
                                            memory->wramCurrentBank, memory->wram + 0x1000});
    cw_mgba_add_flat_region(machine, "hram", CW_REGION_RAM, 0xFF80, GB_SIZE_HRAM, memory->hram);
    if (gb->sramSize) {
        uint32_t size = MIN(gb->sramSize, 0x2000);
        cw_mgba_add_region(machine,
                           (cw_region){"sram", CW_REGION_RAM, 0xA000, size, 0, gb->sramSize / size,
                                       memory->sramCurrentBank, memory->sram});
    }
    cw_mgba_add_flat_region(machine, "rom", CW_REGION_ROM, 0, 0x4000, memory->rom);
    cw_mgba_add_region(machine, (cw_region){"rom", CW_REGION_ROM, 0x4000, 0x4000, 0, rom_banks,
                                            memory->currentBank, memory->rom});
    cw_mgba_add_region(machine, (cw_region){"vram", CW_REGION_DEVICE, 0x8000, 0x2000, 0, 1 + color,
                                            gb->video.vramCurrentBank, gb->video.vram});
    cw_mgba_add_flat_region(machine, "oam", CW_REGION_DEVICE, 0xFE00, GB_SIZE_OAM,
                            gb->video.oam.raw);
    cw_mgba_add_flat_region(machine, "io", CW_REGION_DEVICE, 0xFF00, GB_SIZE_IO, memory->io);
}

static void save(cw_mgba *machine, GByteArray *out) {
    struct GBSerializedState *state = &((gb_machine *)machine)->scratch;
    struct GB *gb = machine->mcore->board;
    memset(state, 0, sizeof *state);
    machine->mcore->saveState(machine->mcore, state);
    cw_blocks_add(out, "CORE", 1, state, sizeof *state);
    cw_blocks_add(out, "SRAM", 1, gb->memory.sram, gb->sramSize);
}

static bool import(cw_mgba *machine, const cw_mgba_import *file, cw_error *error) {
    struct GB *gb = machine->mcore->board;
    if (!machine->mcore->loadState(machine->mcore, file->state))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The mgba core refuses this state.");
    if (file->save_size && gb->sramSize)
        memcpy(gb->memory.sram, file->save, MIN(file->save_size, gb->sramSize));
    return true;
}

static bool load(cw_mgba *machine, const cw_blocks *blocks, cw_error *error) {
    struct GBSerializedState *state = &((gb_machine *)machine)->scratch;
    cw_block core, sram;
    if (!cw_blocks_require(blocks, "CORE", 1, sizeof *state, &core, error) ||
        !cw_blocks_require(blocks, "SRAM", 1, CW_BLOCK_ANY_SIZE, &sram, error))
        return false;
    memcpy(state, core.data, sizeof *state);
    return import(machine, &(cw_mgba_import){state, sram.data, sram.size}, error);
}

static void export_save(cw_mgba *machine, GByteArray *out) {
    struct GB *gb = machine->mcore->board;
    g_byte_array_append(out, gb->memory.sram, gb->sramSize);
}

const cw_mgba_system cw_mgba_gb = {
    .platform = mPLATFORM_GB,
    .size = sizeof(gb_machine),
    .width = GB_VIDEO_HORIZONTAL_PIXELS,
    .height = GB_VIDEO_VERTICAL_PIXELS,
    .buttons = 0xFF,
    .cycles_per_frame = GB_VIDEO_TOTAL_LENGTH,
    .cycles_per_second = 1 << 22,
    .state_crc_offset = offsetof(struct GBSerializedState, romCrc32),
    .open = open_gb,
    .run_frame = run_frame,
    .list_regions = list_regions,
    .save = save,
    .load = load,
    .import = import,
    .export_save = export_save,
};
