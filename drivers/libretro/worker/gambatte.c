/* The gambatte machine. After every call it shares a fresh state: the core's own, in which the
 * regions lie, and the objects that make it exact. Saving then needs no round trip. */
#include "drivers/libretro/worker/gambatte.h"

#include "drivers/libretro/folder.h"

#include <string.h>

enum { LCDC = 0x40, STAT = 0x41, LY = 0x44, LYC = 0x45, VBK = 0x4F, SVBK = 0x70 };
enum { LINE_CYCLES = 456, VISIBLE_LINES = 144, HUC1 = 0xFF, IDLE_UPDATE_FRAMES = 16 };

static size_t core_size;

static uint8_t *core_state(void) {
    return cw_host.shared->state.data + sizeof(cw_machine_header);
}

bool cw_gambatte_is_known(void) {
    return cw_host_is_gambatte() && g_str_equal(cw_host.shared->version, "v0.5.0") &&
           cw_host.image_size >= 2 * (size_t)CW_GB_ROM_BANK;
}

static void serialize(void) {
    cw_gambatte_hold_machine();
    cw_host.core.serialize(core_state(), core_size);
    cw_gambatte_put_machine_back();
}

static bool learn_layout(void) {
    if (!cw_gambatte_find_objects())
        return false;
    core_size = cw_host.core.serialize_size();
    serialize();
    return cw_gambatte_index_fields(core_state(), core_size) &&
           cw_gambatte_find_idle_units(core_state(), core_size);
}

static bool power_on(const cw_retro_bytes *battery_save, cw_error *error) {
    if (!cw_host_load_game(error))
        return false;
    /* Gambatte uses no files, and what is gone cannot be left behind. */
    cw_retro_remove_folder(cw_host.folder);
    if (!learn_layout())
        return cw_fail(error, CW_CORE_UNAVAILABLE,
                       "%s is not built as gambatte v0.5.0 is known to be. Use the package "
                       "libretro-gambatte.",
                       cw_host.core_path);
    cw_host.shared->has_registers = true;
    if (battery_save->size && !cw_gambatte_import_save(core_state(), battery_save, error))
        return false;
    return cw_host.core.unserialize(core_state(), core_size);
}

static void run_frame(const uint16_t buttons[CW_MAX_PLAYERS], bool is_last) {
    cw_video_keep_frames(is_last);
    cw_host_hold(buttons);
    cw_host_run_frame();
    if (cw_host.shared->clock.frames % IDLE_UPDATE_FRAMES == 0)
        cw_gambatte_update_idle_units();
}

/* The core writes whatever is on its stack for the registers that a mapper does not have. */
static void clear_absent_registers(uint8_t *state) {
    uint8_t type = cw_host.image[CW_GB_CARTRIDGE_TYPE];
    if ((type >= 0x01 && type <= 0x03) || type == HUC1)
        return;
    cw_gambatte_set(state, "rambmod", 0);
    if (type < 0x0F)
        cw_gambatte_set(state, "rambank", 0);
    if (type == 0x00)
        cw_gambatte_set(state, "rombank", 1);
}

/* The core works out LY, STAT's low bits and wave RAM only when the game reads them. */
static const uint8_t *current_io(const uint8_t *state, const uint8_t *stored) {
    uint8_t *io = memcpy(cw_host.shared->memory.data, stored, 0x80);
    memcpy(io + 0x30, state + cw_gambatte_field_named("waveram").offset, 0x10);
    if (io[LCDC] & 0x80) {
        io[LY] = cw_gambatte_get(state, "vcycles") / LINE_CYCLES;
        io[STAT] |= (io[LY] >= VISIBLE_LINES) | (io[LY] == io[LYC]) << 2;
    }
    return io;
}

static int mapped_ram_bank(const uint8_t *state, int bank_count) {
    uint32_t bank = cw_gambatte_get(state, "rambank");
    if (cw_gambatte_has_clock() && (bank & 0xF) >= 0x8 && (bank & 0xF) <= 0xC)
        return -1; /* a register of the clock is there */
    if (cw_host.image[CW_GB_CARTRIDGE_TYPE] == HUC1 && !cw_gambatte_get(state, "rambmod"))
        return 0;
    return bank & (bank_count - 1);
}

static void show_fixed(const char *name, cw_region_kind kind, uint32_t address, uint32_t size,
                       const uint8_t *data) {
    cw_host_show_region((cw_region){name, kind, address, size, 0, 1, 0, data});
}

static void show_regions(const uint8_t *state) {
    const uint8_t *vram = state + cw_gambatte_field_named("vram").offset;
    const uint8_t *sram = state + cw_gambatte_field_named("sram").offset;
    const uint8_t *wram = state + cw_gambatte_field_named("wram").offset;
    const uint8_t *top = state + cw_gambatte_field_named("hram").offset; /* from FE00 on */
    const uint8_t *io = current_io(state, top + 0x100);
    bool color = cw_gambatte_field_named("wram").size > 0x2000;
    int rom_banks = cw_host.image_size / CW_GB_ROM_BANK;
    int rom_bank = cw_gambatte_mapped_rom_bank();
    size_t sram_size = cw_gambatte_cartridge_ram_size();
    int sram_banks = MAX(sram_size / CW_GB_RAM_BANK, 1);

    show_fixed("wram", CW_REGION_RAM, 0xC000, 0x1000, wram);
    cw_host_show_region((cw_region){"wram", CW_REGION_RAM, 0xD000, 0x1000, 1, color ? 7 : 1,
                                    color ? MAX(io[SVBK] & 7, 1) : 1, wram + 0x1000});
    show_fixed("hram", CW_REGION_RAM, 0xFF80, 0x7F, top + 0x180);
    if (sram_size)
        cw_host_show_region((cw_region){"sram", CW_REGION_RAM, 0xA000, sram_size / sram_banks, 0,
                                        sram_banks, mapped_ram_bank(state, sram_banks), sram});
    show_fixed("rom", CW_REGION_ROM, 0, CW_GB_ROM_BANK, cw_host.image);
    cw_host_show_region((cw_region){"rom", CW_REGION_ROM, 0x4000, CW_GB_ROM_BANK, 0, rom_banks,
                                    rom_bank < rom_banks ? rom_bank : -1, cw_host.image});
    cw_host_show_region((cw_region){"vram", CW_REGION_DEVICE, 0x8000, 0x2000, 0, color ? 2 : 1,
                                    color ? io[VBK] & 1 : 0, vram});
    show_fixed("oam", CW_REGION_DEVICE, 0xFE00, 0xA0, top);
    show_fixed("io", CW_REGION_DEVICE, 0xFF00, 0x80, io);
}

static void show_registers(const uint8_t *state) {
    static const char *const names[] = {"a", "f", "b", "c", "d", "e", "h", "l", "sp", "pc"};
    cw_registers *registers = &cw_host.shared->registers;
    registers->count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cw_registers_add(registers, names[i], cw_gambatte_get(state, names[i]));
}

static bool show(void) {
    uint8_t *state = core_state();
    serialize();
    clear_absent_registers(state);
    size_t objects_size = cw_gambatte_save_objects(state + core_size);
    cw_machine_seal(&cw_host.shared->state,
                    (cw_machine_header){CW_MACHINE_GAMBATTE, core_size, objects_size});
    show_regions(state);
    if (cw_host.shared->probes & CW_PROBE_REGISTERS)
        show_registers(state);
    return true;
}

/* Video, cartridge and work RAM lie one after the other in the core. */
static void load_memory(const uint8_t *state) {
    cw_gambatte_field vram = cw_gambatte_field_named("vram");
    cw_gambatte_field sram = cw_gambatte_field_named("sram");
    cw_gambatte_field wram = cw_gambatte_field_named("wram");
    uint8_t *work_ram = cw_host.core.get_memory_data(RETRO_MEMORY_SYSTEM_RAM);
    memcpy(work_ram - sram.size - vram.size, state + vram.offset, vram.size);
    memcpy(work_ram - sram.size, state + sram.offset, sram.size);
    memcpy(work_ram, state + wram.offset, wram.size);
}

static bool load_state(const cw_retro_bytes *state, cw_retro_clock clock, cw_error *error) {
    const cw_machine_header *header = cw_machine_header_of(state);
    const uint8_t *saved = cw_machine_core_state(state);
    if (header->kind != CW_MACHINE_GAMBATTE ||
        !cw_gambatte_has_same_fields(saved, header->core_size))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The state is for another cartridge, or from a later gambatte.");
    if (cw_gambatte_load_objects(saved + core_size, header->extra_size))
        load_memory(saved);
    else
        cw_host.core.unserialize(saved, core_size);
    cw_host.shared->clock = clock;
    return true;
}

static void export_save(cw_retro_bytes *out) {
    cw_gambatte_export_save(core_state(), out);
}

const cw_retro_machine cw_gambatte_machine = {
    .power_on = power_on,
    .run_frame = run_frame,
    .show = show,
    .load_state = load_state,
    .export_save = export_save,
};
