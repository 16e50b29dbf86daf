/* The cartridge: its ROM, made safe for the core, and its battery save.
 *
 * Cartridge RAM is the core's own anonymous memory, never a file: the core remaps a save file
 * when it appends a clock to it, and is then left with pointers into the old mapping. */
#include "drivers/mgba/gb/gb.h"

#include <mgba-util/crc32.h>
#include <mgba-util/vfs.h>
#include <mgba/internal/gb/mbc.h>

enum { SMALLEST_ROM = 2 * GB_SIZE_CART_BANK0, SMALLEST_RAM_CHIP = 0x800, GBX_FOOTER = 0x40 };

/* The clock that follows the RAM in a save file. Each kind ends with a 64-bit Unix time. */
typedef struct clock_footer {
    size_t size;
    void (*read)(struct GB *gb);
    void (*write)(struct GB *gb);
} clock_footer;

static clock_footer footer_of(const struct GB *gb) {
    switch (gb->memory.mbcType) {
    case GB_MBC3_RTC:
        return (clock_footer){sizeof(struct GBMBCRTCSaveBuffer), GBMBCRTCRead, GBMBCRTCWrite};
    case GB_HuC3:
        return (clock_footer){sizeof(struct GBMBCHuC3SaveBuffer), GBMBCHuC3Read, GBMBCHuC3Write};
    case GB_TAMA5:
        return (clock_footer){sizeof(struct GBMBCTAMA5SaveBuffer), GBMBCTAMA5Read, GBMBCTAMA5Write};
    default: return (clock_footer){0};
    }
}

/* The core reads and writes footers only through its save file, so it is lent one. A cartridge
 * without RAM would keep that file as its RAM. */
static void with_save_file(struct GB *gb, void (*use)(struct GB *), uint8_t *file, size_t size) {
    uint8_t *ram = gb->memory.sram, *bank = gb->memory.sramBank;
    int bank_number = gb->memory.sramCurrentBank;
    gb->sramVf = VFileFromMemory(file, size);
    use(gb);
    gb->memory.sram = ram;
    gb->memory.sramBank = bank;
    gb->memory.sramCurrentBank = bank_number;
    gb->sramVf->close(gb->sramVf);
    gb->sramVf = NULL;
}

/* An MBC3 footer has the running registers, then the latched ones, then the time at which the
 * first were true. The core dates the second set instead, so both are made the same. */
static void latch_mbc3_footer(uint8_t *footer) {
    const size_t set = offsetof(struct GBMBCRTCSaveBuffer, latchedSec);
    memcpy(footer + set, footer, set);
}

static const struct GBCartridge *header(const struct GB *gb) {
    return (const struct GBCartridge *)&gb->memory.rom[0x100];
}

static bool has_battery(const struct GB *gb) {
    static const uint8_t WITHOUT[] = {0x00, 0x01, 0x02, 0x05, 0x08, 0x0B, 0x0C,
                                      0x11, 0x12, 0x19, 0x1A, 0x1C, 0x1D};
    if (footer_of(gb).size)
        return true;
    return gb->sramSize && !memchr(WITHOUT, header(gb)->type, sizeof WITHOUT);
}

const uint8_t *cw_gb_cartridge_ram(cw_gb *self, size_t *size) {
    const uint8_t *ram = self->gb->memory.sram;
    *size = self->gb->sramSize;
    if (self->gb->memory.mbcType != GB_MBC2)
        return ram;
    *size = CW_GB_MBC2_CELLS; /* of four bits each, which the core keeps in pairs */
    for (int i = 0; i < CW_GB_MBC2_CELLS; i++)
        self->mbc2_cells[i] = 0xF0 | ram[i / 2] >> i % 2 * 4;
    return self->mbc2_cells;
}

void cw_gb_export_save(cw_mgba *machine, GByteArray *out) {
    cw_gb *self = (cw_gb *)machine;
    if (!has_battery(self->gb))
        return;
    size_t start = out->len, ram_size;
    const uint8_t *ram = cw_gb_cartridge_ram(self, &ram_size);
    g_byte_array_append(out, ram, ram_size);

    clock_footer footer = footer_of(self->gb);
    if (!footer.size)
        return;
    g_byte_array_set_size(out, out->len + footer.size);
    with_save_file(self->gb, footer.write, out->data + start, ram_size + footer.size);
    if (self->gb->memory.mbcType == GB_MBC3_RTC) {
        int64_t now = cw_mgba_now(machine);
        latch_mbc3_footer(out->data + start + ram_size);
        memcpy(out->data + out->len - sizeof now, &now, sizeof now);
    }
}

static bool is_footer_size(const struct GB *gb, size_t size) {
    const size_t mbc3 = sizeof(struct GBMBCRTCSaveBuffer);
    /* Some emulators write a 32-bit time, and some a footer for any MBC3. */
    if (gb->memory.mbcType == GB_MBC3_RTC || gb->memory.mbcType == GB_MBC3)
        return size == 0 || size == mbc3 || size == mbc3 - sizeof(uint32_t);
    return size == 0 || size == footer_of(gb).size;
}

/* How much of a save file is RAM, or -1 if the file does not fit this cartridge. */
static ssize_t ram_in_save(const struct GB *gb, size_t size) {
    size_t other = gb->memory.mbcType == GB_MBC2 ? CW_GB_MBC2_CELLS
                   : header(gb)->ramSize == 1    ? MIN(SMALLEST_RAM_CHIP, gb->sramSize)
                                                 : gb->sramSize;
    if (size >= gb->sramSize && is_footer_size(gb, size - gb->sramSize))
        return gb->sramSize;
    return size >= other && is_footer_size(gb, size - other) ? (ssize_t)other : -1;
}

static void load_clock(cw_gb *self, const uint8_t *bytes, size_t size) {
    struct GB *gb = self->gb;
    clock_footer footer = footer_of(gb);
    if (!footer.size || !size)
        return;
    g_autofree uint8_t *file = g_malloc0(gb->sramSize + footer.size);
    memcpy(file + gb->sramSize, bytes, size);
    if (gb->memory.mbcType == GB_MBC3_RTC)
        latch_mbc3_footer(file + gb->sramSize);
    with_save_file(gb, footer.read, file, gb->sramSize + footer.size);
    /* A cartridge's clock never runs backwards: one saved in the future goes on from there. */
    int64_t now = cw_mgba_now(&self->base);
    if (gb->memory.rtcLastLatch > now || gb->memory.rtcLastLatch < 0)
        gb->memory.rtcLastLatch = now;
}

static bool load_save(cw_gb *self, const uint8_t *save, size_t size, cw_error *error) {
    struct GB *gb = self->gb;
    if (!has_battery(gb))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "This cartridge has no battery, so it takes no save. Is the save from "
                       "another game?");
    ssize_t ram_size = ram_in_save(gb, size);
    if (ram_size < 0) {
        size_t expected;
        cw_gb_cartridge_ram(self, &expected);
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The save has %zu bytes, but this cartridge has %zu bytes of RAM%s. Is the "
                       "save from another game, or a savestate?",
                       size, expected,
                       footer_of(gb).size ? ", which a clock footer may follow" : "");
    }
    if (gb->memory.mbcType == GB_MBC2 && ram_size == CW_GB_MBC2_CELLS) {
        for (int i = 0; i < CW_GB_MBC2_CELLS; i += 2)
            gb->memory.sram[i / 2] = (save[i] & 0xF) | save[i + 1] << 4;
    } else if (ram_size) {
        memcpy(gb->memory.sram, save, ram_size);
    }
    load_clock(self, save + ram_size, size - ram_size);
    return true;
}

/* The core masks bank numbers with the ROM's size, so that must be a power of two. It would also
 * trust the sizes in a GBX footer, which is therefore left off. */
static bool load_rom(cw_mgba *machine, cw_error *error) {
    const cw_image *image = machine->image;
    size_t size = image->size;
    if (size > GBX_FOOTER && memcmp(image->data + size - 4, "GBX!", 4) == 0)
        size -= GBX_FOOTER;
    if (size > GB_SIZE_CART_MAX)
        return cw_fail(error, CW_ROM_INVALID,
                       "The ROM has %zu bytes, and a Game Boy cartridge holds at most 8 MiB.",
                       size);
    size_t padded = MAX(SMALLEST_ROM, (size_t)1 << g_bit_storage(size - 1));
    if (!cw_mgba_map_rom(machine, padded, error))
        return false;
    memset(machine->rom_view + size, 0xFF, padded - size);
    struct mCore *mcore = machine->mcore;
    mcore->loadROM(mcore, VFileFromMemory(machine->rom_view, padded));
    if (padded != size) /* savestates name the ROM by the checksum of its file */
        ((struct GB *)mcore->board)->romCrc32 = doCrc32(image->data, size);
    return true;
}

/* Some of the core's mappers use RAM and banks that they never made sure of. */
static void complete_mapper(struct GB *gb) {
    struct GBMemory *memory = &gb->memory;
    bool needs_ram = memory->mbcType == GB_HuC3 || memory->mbcType == GB_UNL_PKJD;
    if (needs_ram && !memory->sram) {
        GBResizeSram(gb, GB_SIZE_EXTERNAL_RAM);
        GBMBCSwitchSramBank(gb, 0);
    }
    memory->sramBank1 = memory->sram;
    if (!memory->romBank1)
        memory->romBank1 = memory->romBank + GB_SIZE_CART_HALFBANK;
}

/* What a Game Boy Color's boot ROM gives a cartridge without colour that it does not know. */
static void give_default_colors(struct GB *gb) {
    static const uint32_t background[] = {0xFFFFFF, 0x7BFF31, 0x0063C6, 0};
    static const uint32_t sprites[] = {0xFFFFFF, 0xFF8484, 0x943939, 0};
    for (unsigned i = 0; i < G_N_ELEMENTS(gb->video.dmgPalette); i++)
        GBVideoSetPalette(&gb->video, i, (i < 4 ? background : sprites)[i % 4]);
}

static void choose_model(struct GB *gb, cw_model model) {
    bool has_color = header(gb)->cgb & 0x80;
    gb->model = (model ? model == CW_MODEL_CGB : has_color) ? GB_MODEL_CGB : GB_MODEL_DMG;
    if (cw_gb_is_color(gb) && !has_color)
        give_default_colors(gb);
}

bool cw_gb_insert_cartridge(cw_gb *self, const cw_core_options *options, cw_error *error) {
    struct GB *gb = self->gb;
    if (!load_rom(&self->base, error))
        return false;
    choose_model(gb, options->hardware.model);
    gb->video.sgbBorders = false;
    self->base.mcore->reset(self->base.mcore);
    complete_mapper(gb);
    return !options->save_size || load_save(self, options->save, options->save_size, error);
}
