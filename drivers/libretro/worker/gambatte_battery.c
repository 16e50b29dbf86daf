/* Battery saves as mGBA, VBA and BGB write them: the cartridge's RAM and, for a clock, a footer of
 * little-endian words: five registers, the five as last latched, and the Unix time of the save in
 * 64 bits (or 32, in older files). */
#include "drivers/libretro/worker/gambatte.h"

#include <string.h>

enum { SECONDS, MINUTES, HOURS, DAYS_LOW, FLAGS, REGISTER_COUNT };
enum { DAY_256 = 0x01, HALTED = 0x40, OVERFLOWED = 0x80 };
enum { DAY = 86400, COUNTER_PERIOD = 512 * DAY, MBC2_SIZE = 512, SMALL_CHIP_SIZE = 2048 };

typedef struct clock_footer {
    uint32_t current[REGISTER_COUNT];
    uint32_t latched[REGISTER_COUNT];
    int64_t saved_unix;
} clock_footer;

enum { LONG_FOOTER = sizeof(clock_footer), SHORT_FOOTER = LONG_FOOTER - 4 };

static const char *const latch_labels[REGISTER_COUNT] = {"rtcs", "rtcm", "rtch", "rtcdl", "rtcdh"};

static bool is_mbc2(void) {
    uint8_t type = cw_host.image[CW_GB_CARTRIDGE_TYPE];
    return type == 0x05 || type == 0x06;
}

bool cw_gambatte_has_clock(void) {
    return cw_host.core.get_memory_size(RETRO_MEMORY_RTC) > 0;
}

size_t cw_gambatte_cartridge_ram_size(void) {
    return is_mbc2() ? MBC2_SIZE : cw_gambatte_field_named("sram").size;
}

static int64_t console_unix(void) {
    return cw_retro_clock_unix(&cw_host.shared->clock, cw_host.shared->frames_per_second);
}

/* The clock has run on since the save, unless the save is from the future. */
static void import_clock(uint8_t *state, const clock_footer *footer) {
    const uint32_t *now = footer->current;
    uint8_t flags = now[FLAGS] & (DAY_256 | HALTED | OVERFLOWED);
    int64_t days = (now[DAYS_LOW] & 0xFF) | (flags & DAY_256) << 8;
    int64_t counter = days * DAY + (now[HOURS] & 0x1F) * 3600 + (now[MINUTES] & 0x3F) * 60 +
                      (now[SECONDS] & 0x3F);
    if (!(flags & HALTED) && footer->saved_unix > 0 && footer->saved_unix < console_unix())
        counter += console_unix() - footer->saved_unix;
    if (counter >= COUNTER_PERIOD)
        flags |= OVERFLOWED;
    cw_gambatte_set(state, "rtcbase", CW_GAMBATTE_EPOCH - counter % COUNTER_PERIOD);
    cw_gambatte_set(state, "rtchalt", CW_GAMBATTE_EPOCH);
    for (int i = 0; i < FLAGS; i++)
        cw_gambatte_set(state, latch_labels[i], footer->latched[i]);
    cw_gambatte_set(state, "rtcdh", (flags & ~DAY_256) | (footer->latched[FLAGS] & DAY_256));
}

static clock_footer export_clock(const uint8_t *state) {
    clock_footer footer = {.saved_unix = console_unix()};
    for (int i = 0; i < REGISTER_COUNT; i++)
        footer.latched[i] = cw_gambatte_get(state, latch_labels[i]);
    uint32_t flags = footer.latched[FLAGS] & (HALTED | OVERFLOWED);
    uint32_t now = flags & HALTED ? cw_gambatte_get(state, "rtchalt") : cw_clock_now();
    uint32_t counter = now - cw_gambatte_get(state, "rtcbase");
    /* What the game would read: gambatte's day counter wraps a day early. */
    for (; counter > COUNTER_PERIOD - DAY; counter -= COUNTER_PERIOD - DAY)
        flags |= OVERFLOWED;
    footer.current[SECONDS] = counter % 60;
    footer.current[MINUTES] = counter / 60 % 60;
    footer.current[HOURS] = counter / 3600 % 24;
    footer.current[DAYS_LOW] = counter / DAY & 0xFF;
    footer.current[FLAGS] = flags | counter / DAY >> 8;
    return footer;
}

static bool has_battery(void) {
    return cw_host.core.get_memory_size(RETRO_MEMORY_SAVE_RAM) > 0 || cw_gambatte_has_clock();
}

bool cw_gambatte_import_save(uint8_t *state, const cw_retro_bytes *save, cw_error *error) {
    if (!has_battery())
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "This cartridge has no battery, so it takes no save.");
    uint8_t *ram = state + cw_gambatte_field_named("sram").offset;
    size_t ram_size = cw_gambatte_cartridge_ram_size();
    size_t footer_size = save->size % 256;
    if (footer_size != SHORT_FOOTER && footer_size != LONG_FOOTER)
        footer_size = 0;
    size_t size = save->size - footer_size;
    if (is_mbc2() && size == MBC2_SIZE / 2) { /* mGBA packs two of its four-bit cells in a byte */
        for (size_t i = 0; i < MBC2_SIZE; i++)
            ram[i] = 0xF0 | save->data[i / 2] >> i % 2 * 4;
        return true;
    }
    bool is_small_chip = cw_host.image[CW_GB_RAM_SIZE] == 1 && size == SMALL_CHIP_SIZE;
    if (size != ram_size && !is_small_chip)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The save has %zu bytes, but this cartridge has %zu bytes of RAM. It is "
                       "truncated, or from another game.",
                       size, ram_size);
    memcpy(ram, save->data, size);
    if (footer_size && cw_gambatte_has_clock()) {
        clock_footer footer = {0};
        memcpy(&footer, save->data + size, footer_size);
        import_clock(state, &footer);
    }
    return true;
}

void cw_gambatte_export_save(const uint8_t *state, cw_retro_bytes *out) {
    out->size = has_battery() ? cw_gambatte_cartridge_ram_size() : 0;
    memcpy(out->data, state + cw_gambatte_field_named("sram").offset, out->size);
    if (cw_gambatte_has_clock()) {
        clock_footer footer = export_clock(state);
        memcpy(out->data + out->size, &footer, sizeof footer);
        out->size += sizeof footer;
    }
}
