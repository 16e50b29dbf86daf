/* The Game Boy's row in the driver: power, frames and regions. */
#include "drivers/mgba/gb/lane.h"

#include <mgba/internal/gb/serialize.h>

/* A frame ends at vblank, or a frame's time after the LCD went off. Switching it off and on again
 * can stretch one to three frames' time, and a program that keeps doing so would never end it. */
enum { WATCHDOG_TICKS = 4 * 2 * GB_VIDEO_TOTAL_LENGTH };

static void end_overdue_frame(struct mTiming *timing, void *context, uint32_t late) {
    cw_gb *self = context;
    struct GBVideo *video = &self->gb->video;
    if (video->frameCounter != self->frame_at_start)
        return;
    if (self->cpu->executionState != SM83_CORE_FETCH || video->mode == 3) {
        mTimingSchedule(timing, &self->watchdog, self->cpu->tMultiplier);
        return;
    }
    mTimingDeschedule(timing, &video->frameEvent);
    video->frameEvent.callback(timing, video, late);
    self->frame_cut_short = true;
}

/* Two writes that games do not make, and that the core does not survive.
 *
 * Hardware ignores the boot ROM's switch once it is thrown. The core takes 0xFF there to mean that
 * a boot ROM is mapped, and later frees a pointer into the cartridge.
 *
 * The core refuses an HDMA from video RAM, but lets one that is running go on to the new, unmasked
 * destination, which can be its own registers. */
static void store_guarded(struct SM83Core *cpu, uint16_t address, int8_t value) {
    struct GBMemory *memory = &((struct GB *)cpu->master)->memory;
    if (address != (GB_BASE_IO | GB_REG_BANK))
        GBStore8(cpu, address, value);
    if (address == (GB_BASE_IO | GB_REG_HDMA5) && memory->hdmaSource >> 13 == GB_BASE_VRAM >> 13)
        memory->isHdma = false;
}

static bool open_gb(cw_mgba *machine, const cw_core_options *options, cw_error *error) {
    cw_gb *self = (cw_gb *)machine;
    self->gb = machine->mcore->board;
    self->cpu = machine->mcore->cpu;
    self->watchdog = (struct mTimingEvent){
        .context = self, .callback = end_overdue_frame, .name = "watchdog", .priority = 0x80};
    self->cpu->memory.store8 = store_guarded;
    if (!cw_gb_insert_cartridge(self, options, error))
        return false;
    if (machine->speed != CW_SPEED_REFERENCE && machine->tested_version)
        self->lane = cw_gb_lane_new(self->gb);
    return true;
}

static void close_gb(cw_mgba *machine) {
    cw_gb_lane_free(((cw_gb *)machine)->lane);
}

/* An LCD shows white until it has run for a whole frame. */
static void blank_screen(cw_gb *self) {
    memset(self->base.pixels, 0xFF,
           sizeof(color_t[GB_VIDEO_VERTICAL_PIXELS][GB_VIDEO_HORIZONTAL_PIXELS]));
    if (self->lane)
        cw_gb_painter_forget(self->lane->painter);
}

static void run_frame(cw_mgba *machine, uint16_t buttons, uint64_t frames_left) {
    cw_gb *self = (cw_gb *)machine;
    struct GB *gb = self->gb;
    self->frame_at_start = gb->video.frameCounter;
    self->frame_cut_short = false;
    mTimingSchedule(&gb->timing, &self->watchdog, WATCHDOG_TICKS);
    machine->mcore->setKeys(machine->mcore, buttons);
    if (self->lane) {
        cw_gb_lane_run_frame(self->lane, frames_left == 0);
    } else {
        if (machine->core.readings.probes & CW_PROBE_BREAKPOINTS)
            cw_gb_run_frame_watching(self);
        else
            machine->mcore->runFrame(machine->mcore);
        if (frames_left == 0)
            cw_mgba_make_opaque(machine);
    }
    mTimingDeschedule(&gb->timing, &self->watchdog);
    if (self->frame_cut_short)
        blank_screen(self);
}

static void add_banked(cw_gb *self, cw_region region, int first_bank, size_t total_size,
                       const uint8_t *mapped) {
    uintptr_t offset = (uintptr_t)mapped - (uintptr_t)region.data;
    region.first_bank = first_bank;
    region.bank_count = total_size / region.size;
    region.mapped_bank = offset < total_size ? first_bank + (int)(offset / region.size) : -1;
    cw_mgba_add_region(&self->base, region);
}

static cw_region window(const char *name, cw_region_kind kind, uint32_t address, uint32_t size,
                        const uint8_t *data) {
    return (cw_region){.name = name, .kind = kind, .address = address, .size = size, .data = data};
}

static void list_ram(cw_gb *self) {
    const struct GBMemory *memory = &self->gb->memory;
    const size_t bank = GB_SIZE_WORKING_RAM_BANK0;
    cw_mgba_add_flat_region(&self->base, "wram", CW_REGION_RAM, GB_BASE_WORKING_RAM_BANK0, bank,
                            memory->wram);
    add_banked(self,
               window("wram", CW_REGION_RAM, GB_BASE_WORKING_RAM_BANK1, bank, memory->wram + bank),
               1, cw_gb_is_color(self->gb) ? GB_SIZE_WORKING_RAM - bank : bank, memory->wramBank);
    cw_mgba_add_flat_region(&self->base, "hram", CW_REGION_RAM, GB_BASE_HRAM, GB_SIZE_HRAM,
                            memory->hram);
    size_t size;
    const uint8_t *ram = cw_gb_cartridge_ram(self, &size);
    if (size)
        add_banked(self,
                   window("sram", CW_REGION_RAM, GB_BASE_EXTERNAL_RAM,
                          MIN(size, GB_SIZE_EXTERNAL_RAM), ram),
                   0, size, ram == memory->sram ? memory->sramBank : ram);
}

/* Few mappers switch the lower window, so it lists only the bank that is there now. */
static void list_rom(cw_gb *self) {
    const struct GBMemory *memory = &self->gb->memory;
    const size_t bank = GB_SIZE_CART_BANK0;
    add_banked(self, window("rom", CW_REGION_ROM, GB_BASE_CART_BANK0, bank, memory->romBase),
               (memory->romBase - memory->rom) / bank, bank, memory->romBase);
    add_banked(self, window("rom", CW_REGION_ROM, GB_BASE_CART_BANK1, bank, memory->rom), 0,
               memory->romSize, memory->romBank);
}

static void list_regions(cw_mgba *machine) {
    cw_gb *self = (cw_gb *)machine;
    const struct GBVideo *video = &self->gb->video;
    list_ram(self);
    list_rom(self);
    add_banked(self,
               window("vram", CW_REGION_DEVICE, GB_BASE_VRAM, GB_SIZE_VRAM_BANK0, video->vram), 0,
               cw_gb_is_color(self->gb) ? GB_SIZE_VRAM : GB_SIZE_VRAM_BANK0, video->vramBank);
    cw_mgba_add_flat_region(machine, "oam", CW_REGION_DEVICE, GB_BASE_OAM, GB_SIZE_OAM,
                            video->oam.raw);
    cw_mgba_add_flat_region(machine, "io", CW_REGION_DEVICE, GB_BASE_IO, GB_SIZE_IO,
                            self->gb->memory.io);
}

static int mixing_rate(const cw_mgba *machine) {
    (void)machine;
    return 1 << 17;
}

const cw_mgba_system cw_mgba_gb = {
    .platform = mPLATFORM_GB,
    .size = sizeof(cw_gb),
    .width = GB_VIDEO_HORIZONTAL_PIXELS,
    .height = GB_VIDEO_VERTICAL_PIXELS,
    .buttons = 0xFF,
    .cycles_per_frame = GB_VIDEO_TOTAL_LENGTH,
    .cycles_per_second = 1 << 22,
    .state_crc_offset = offsetof(struct GBSerializedState, romCrc32),
    .open = open_gb,
    .close = close_gb,
    .run_frame = run_frame,
    .list_regions = list_regions,
    .save = cw_gb_save,
    .load = cw_gb_load,
    .import = cw_gb_import,
    .export_save = cw_gb_export_save,
    .probes = CW_PROBE_SOUND | CW_PROBE_REGISTERS | CW_PROBE_SERIAL | CW_PROBE_BREAKPOINTS,
    .probe = cw_gb_probe,
    .mixing_rate = mixing_rate,
    .registers = cw_gb_registers,
};
