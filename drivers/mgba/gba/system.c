/* The table through which the driver reaches the Game Boy Advance. */
#include "drivers/mgba/gba/board.h"

#include <mgba/internal/gba/serialize.h>

static bool open_gba(cw_mgba *machine, const cw_core_options *options, cw_error *error) {
    cw_gba *board = (cw_gba *)machine;
    board->gba = machine->mcore->board;
    board->cpu = machine->mcore->cpu;
    board->stock.memory = board->cpu->memory;
    board->fast = machine->tested_version && machine->speed != CW_SPEED_REFERENCE;
    if (!cw_gba_insert_cartridge(board, error))
        return false;
    cw_gba_connect_battery(board);
    machine->mcore->reset(machine->mcore);
    cw_gba_fit_clock(board);
    if (options->save_size) {
        if (!cw_gba_battery_fits(board, options->save, options->save_size, error))
            return false;
        cw_gba_fill_battery(board, options->save, options->save_size);
    }
    cw_gba_install_guards(board);
    cw_gba_install_picture(board);
    cw_gba_install_events(board);
    if (board->fast)
        cw_gba_open_lane(board);
    return true;
}

static void close_gba(cw_mgba *machine) {
    cw_gba *board = (cw_gba *)machine;
    cw_gba_eject_cartridge(board);
    cw_gba_close_lane(board);
}

/* The core's own runFrame also ends a frame that has run a line over time, with its picture
 * unfinished. */
static void run_frame_in_core(cw_gba *board) {
    uint32_t frame = board->gba->video.frameCounter;
    while (board->gba->video.frameCounter == frame)
        ARMRunLoop(board->cpu);
}

static void run_frame(cw_mgba *machine, uint16_t buttons, uint64_t frames_left) {
    cw_gba *board = (cw_gba *)machine;
    board->drawing = !board->fast || frames_left == 0;
    cw_gba_renew_guards(board);
    machine->mcore->setKeys(machine->mcore, buttons);
    if (board->fast)
        cw_gba_run_frame_in_lane(board);
    else
        run_frame_in_core(board);
    if (frames_left == 0)
        cw_mgba_make_opaque(machine);
}

static void list_regions(cw_mgba *machine) {
    struct GBA *gba = machine->mcore->board;
    const struct GBAMemory *memory = &gba->memory;
    cw_mgba_add_flat_region(machine, "ewram", CW_REGION_RAM, BASE_WORKING_RAM, SIZE_WORKING_RAM,
                            memory->wram);
    cw_mgba_add_flat_region(machine, "iwram", CW_REGION_RAM, BASE_WORKING_IRAM, SIZE_WORKING_IRAM,
                            memory->iwram);
    cw_gba_list_battery((cw_gba *)machine);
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

static int mixing_rate(const cw_mgba *machine) {
    const struct GBAAudio *audio = &((const cw_gba *)machine)->gba->audio;
    return 32768 << GBARegisterSOUNDBIASGetResolution(audio->soundbias);
}

static cw_registers registers(const cw_mgba *machine) {
    static const char *const names[] = {"r0", "r1", "r2",  "r3",  "r4",  "r5", "r6", "r7",
                                        "r8", "r9", "r10", "r11", "r12", "sp", "lr"};
    const struct ARMCore *cpu = ((const cw_gba *)machine)->cpu;
    cw_registers all = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cw_registers_add(&all, names[i], cpu->gprs[i]);
    uint32_t prefetched = cpu->executionMode == MODE_THUMB ? WORD_SIZE_THUMB : WORD_SIZE_ARM;
    cw_registers_add(&all, "pc", cpu->gprs[ARM_PC] - prefetched);
    cw_registers_add(&all, "cpsr", cpu->cpsr.packed);
    return all;
}

const cw_mgba_system cw_mgba_gba = {
    .platform = mPLATFORM_GBA,
    .size = sizeof(cw_gba),
    .width = GBA_VIDEO_HORIZONTAL_PIXELS,
    .height = GBA_VIDEO_VERTICAL_PIXELS,
    .buttons = 0x3FF,
    .cycles_per_frame = VIDEO_TOTAL_LENGTH,
    .cycles_per_second = GBA_ARM7TDMI_FREQUENCY,
    .state_crc_offset = offsetof(struct GBASerializedState, romCrc32),
    .open = open_gba,
    .close = close_gba,
    .run_frame = run_frame,
    .list_regions = list_regions,
    .save = cw_gba_save,
    .load = cw_gba_load,
    .import = cw_gba_import,
    .export_save = cw_gba_export_battery,
    .probes = CW_PROBE_SOUND | CW_PROBE_REGISTERS,
    .probe = cw_gba_choose_mixer,
    .mixing_rate = mixing_rate,
    .registers = registers,
};
