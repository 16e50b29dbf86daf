/* Game Boy cartridges on the mgba driver: banks, battery saves, the clock, and odd programs. */
#include "tests/unit/driving.h"
#include "tests/unit/gb_program.h"

enum { MBC1 = 0x01, MBC1_BATTERY = 0x03, MBC2_BATTERY = 0x06, MBC3_CLOCK = 0x10, HUC3 = 0xFE };
enum { RAM_2K = 1, RAM_8K = 2, RAM_32K = 3 };
enum { START = 1700000000, MINUTE = 60, HOUR = 3600, DAY = 86400 };

#define STOP_HERE 0x18, 0xFE
#define STORE(address, value) 0x3E, (value), 0xEA, (address)&0xFF, (address) >> 8
#define COPY(to, from) 0xFA, (from)&0xFF, (from) >> 8, 0xEA, (to)&0xFF, (to) >> 8
#define ENABLE_RAM STORE(0x0000, 0x0A)
#define COPY_CLOCK(n) STORE(0x4000, 8 + (n)), COPY(0xC000 + (n), 0xA000)

/* Keeps the seconds, minutes, hours and days at 0xC000. */
static const uint8_t SHOW_CLOCK[] = {ENABLE_RAM,
                                     STORE(0x6000, 0),
                                     STORE(0x6000, 1),
                                     COPY_CLOCK(0),
                                     COPY_CLOCK(1),
                                     COPY_CLOCK(2),
                                     COPY_CLOCK(3),
                                     0xC3,
                                     0x50,
                                     0x01};

typedef struct console {
    cw_image *image;
    cw_core *core;
    cw_error error;
} console;

static int set_up(void **state) {
    *state = g_new0(console, 1);
    return 0;
}

static void switch_off(console *c) {
    if (c->core)
        cw_mgba_driver.close(c->core);
    c->core = NULL;
}

static void insert(console *c, cw_image *image) {
    switch_off(c);
    if (c->image)
        fixture_image_free(c->image);
    c->image = image;
}

static int tear_down(void **state) {
    insert(*state, NULL);
    g_free(*state);
    return 0;
}

static bool switch_on_at(console *c, cw_speed speed, int64_t clock, const void *save, size_t size) {
    switch_off(c);
    cw_core_options options = {
        .image = c->image, .speed = speed, .clock_unix = clock, .save = save, .save_size = size};
    c->core = cw_mgba_driver.open(&options, &c->error);
    return c->core;
}

static bool switch_on(console *c, const void *save, size_t size) {
    return switch_on_at(c, CW_SPEED_EXACT, START, save, size);
}

static GByteArray *export_save(const console *c) {
    GByteArray *save = g_byte_array_new();
    assert_true(cw_mgba_driver.export_save(c->core, save, NULL));
    return save;
}

static void assert_clock_shows(console *c, int days, int hours, int minutes, int seconds) {
    drive_run(c->core, 0, 2);
    const uint8_t expected[] = {seconds, minutes, hours, days};
    assert_memory_equal(drive_memory(c->core, 0xC000), expected, sizeof expected);
}

static void regions_follow_the_banks(void **state) {
    console *c = *state;
    const uint8_t code[] = {
        ENABLE_RAM,          STORE(0x4000, 2), STORE(0xA001, 0x11), STORE(0xFF70, 5),
        STORE(0xD002, 0x22), STORE(0x2000, 0), STORE(0xFF90, 0x33), STOP_HERE};
    insert(c, gb_program((gb_header){0x1B, RAM_32K, true}, code, sizeof code));
    assert_true(switch_on(c, NULL, 0));
    assert_memory_equal(c->core->screen.rgba, "\0\0\0\xFF", 4);
    drive_run(c->core, 0, 1);
    assert_int_equal(drive_region(c->core, 0xA000)->data[2 * 0x2000 + 1], 0x11);
    assert_int_equal(*drive_memory(c->core, 0xA001), 0x11);
    assert_int_equal(drive_region(c->core, 0xD000)->mapped_bank, 5);
    assert_int_equal(drive_region(c->core, 0xD000)->bank_count, 7);
    assert_int_equal(*drive_memory(c->core, 0xD002), 0x22);
    assert_int_equal(*drive_memory(c->core, 0xFF90), 0x33);
    assert_memory_equal(drive_memory(c->core, 0x4150), code, sizeof code);
}

static void a_save_goes_in_and_comes_out(void **state) {
    console *c = *state;
    const uint8_t code[] = {ENABLE_RAM, COPY(0xA001, 0xA000), STOP_HERE};
    insert(c, gb_program((gb_header){MBC1_BATTERY, RAM_8K, false}, code, sizeof code));
    uint8_t save[0x2000] = {42};
    save[0x1FFF] = 7;
    assert_true(switch_on(c, save, sizeof save));
    drive_run(c->core, 0, 1);
    g_autoptr(GByteArray) exported = export_save(c);
    save[1] = 42;
    assert_int_equal(exported->len, sizeof save);
    assert_memory_equal(exported->data, save, sizeof save);
}

static void a_save_that_does_not_fit_is_refused(void **state) {
    console *c = *state;
    static const uint8_t save[0x8000];
    const size_t sizes[] = {1, 0x800, 0x1FFF, 0x2001, 0x2000 + 47, 0x8000};
    insert(c, gb_program((gb_header){MBC3_CLOCK, RAM_8K, false}, SHOW_CLOCK, sizeof SHOW_CLOCK));
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *cause =
            g_strdup_printf("%zu bytes, but this cartridge has 8192", sizes[i]);
        assert_false(switch_on(c, save, sizes[i]));
        assert_int_equal(c->error.status, CW_INVALID_ARGUMENT);
        assert_non_null(strstr(c->error.message, cause));
    }
}

static void a_cartridge_without_a_battery_has_no_save(void **state) {
    console *c = *state;
    static const uint8_t save[0x2000], code[] = {STOP_HERE};
    insert(c, gb_program((gb_header){MBC1 + 1, RAM_8K, false}, code, sizeof code));
    assert_false(switch_on(c, save, sizeof save));
    assert_non_null(strstr(c->error.message, "no battery"));
    assert_true(switch_on(c, NULL, 0));
    g_autoptr(GByteArray) exported = export_save(c);
    assert_int_equal(exported->len, 0);
}

static void small_chips_take_the_saves_of_other_emulators(void **state) {
    console *c = *state;
    const uint8_t code[] = {ENABLE_RAM, COPY(0xC000, 0xA003), STOP_HERE};
    const uint8_t cells[512] = {[3] = 0x09}, pairs[256] = {[1] = 0x90}, small[0x800] = {[3] = 0xF9};
    const struct {
        gb_header header;
        const uint8_t *save;
        size_t size, exported_size;
    } cases[] = {
        {{MBC2_BATTERY, 0, false}, cells, sizeof cells, 512},
        {{MBC2_BATTERY, 0, false}, pairs, sizeof pairs, 512},
        {{MBC1_BATTERY, RAM_2K, false}, small, sizeof small, 0x2000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        insert(c, gb_program(cases[i].header, code, sizeof code));
        assert_true(switch_on(c, cases[i].save, cases[i].size));
        drive_run(c->core, 0, 1);
        assert_int_equal(*drive_memory(c->core, 0xC000), 0xF9);
        assert_int_equal(*drive_memory(c->core, 0xA003), 0xF9);
        g_autoptr(GByteArray) exported = export_save(c);
        assert_int_equal(exported->len, cases[i].exported_size);
        assert_int_equal(exported->data[3], 0xF9);
    }
}

static void the_clock_counts_frames_and_what_is_added(void **state) {
    console *c = *state;
    insert(c, gb_program((gb_header){MBC3_CLOCK, RAM_8K, false}, SHOW_CLOCK, sizeof SHOW_CLOCK));
    assert_true(switch_on(c, NULL, 0));
    drive_run(c->core, 0, 200);
    assert_clock_shows(c, 0, 0, 0, 3);
    g_autoptr(GByteArray) earlier = drive_save(c->core);
    assert_true(cw_mgba_driver.advance_clock(c->core, 2 * DAY + 3 * HOUR + 4 * MINUTE, NULL));
    assert_clock_shows(c, 2, 3, 4, 3);
    assert_int_equal(cw_mgba_driver.clock_unix(c->core),
                     START + 2 * DAY + 3 * HOUR + 4 * MINUTE + 3);

    assert_true(switch_on_at(c, CW_SPEED_REFERENCE, 5, NULL, 0));
    assert_true(cw_mgba_driver.load_state(c->core, earlier->data, earlier->len, NULL));
    assert_clock_shows(c, 0, 0, 0, 3);
    assert_int_equal(cw_mgba_driver.clock_unix(c->core), START + 3);
}

static void a_clock_footer_of_either_length_is_read(void **state) {
    console *c = *state;
    /* No RAM, so the file is the footer: the running time, the latched one, and when it was. */
    const uint32_t footer[12] = {10, 20, 3, 4, 0, 1, 1, 1, 1, 0, START - HOUR};
    insert(c, gb_program((gb_header){0x0F, 0, false}, SHOW_CLOCK, sizeof SHOW_CLOCK));
    for (size_t size = 44; size <= 48; size += 4) {
        assert_true(switch_on(c, footer, size));
        assert_clock_shows(c, 4, 4, 20, 10);
    }
    assert_true(switch_on_at(c, CW_SPEED_EXACT, START - DAY, footer, sizeof footer));
    assert_clock_shows(c, 4, 3, 20, 10);
}

static void a_power_cycle_keeps_a_clock_that_was_never_latched(void **state) {
    console *c = *state;
    insert(c, gb_program((gb_header){MBC3_CLOCK, RAM_8K, false}, SHOW_CLOCK, sizeof SHOW_CLOCK));
    assert_true(switch_on(c, NULL, 0));
    assert_true(cw_mgba_driver.advance_clock(c->core, DAY + 5, NULL));
    g_autoptr(GByteArray) before = drive_save(c->core);
    g_autoptr(GByteArray) save = export_save(c);
    g_autoptr(GByteArray) after = drive_save(c->core);
    assert_memory_equal(before->data, after->data, before->len);

    const uint32_t footer[12] = {5, 0, 0, 1, 0, 5, 0, 0, 1, 0, START + DAY + 5};
    assert_int_equal(save->len, 0x2000 + sizeof footer);
    assert_memory_equal(save->data + 0x2000, footer, sizeof footer);
    assert_true(switch_on_at(c, CW_SPEED_EXACT, START + DAY + 5, save->data, save->len));
    assert_clock_shows(c, 1, 0, 0, 5);
}

static void another_mappers_clock_goes_out_and_in(void **state) {
    console *c = *state;
    const uint8_t code[] = {STOP_HERE};
    insert(c, gb_program((gb_header){HUC3, RAM_8K, false}, code, sizeof code));
    assert_true(switch_on(c, NULL, 0));
    g_autoptr(GByteArray) save = export_save(c);
    assert_int_equal(save->len, 0x2000 + 136);
    save->data[0x2000 + 8] = 0x21;
    assert_true(switch_on(c, save->data, save->len));
    g_autoptr(GByteArray) again = export_save(c);
    assert_memory_equal(again->data, save->data, save->len);
}

static void an_lcd_that_never_finishes_a_frame_shows_white(void **state) {
    console *c = *state;
    const uint8_t code[] = {STORE(0xFF47, 0xFF), STORE(0xFF40, 0), STORE(0xFF40, 0x91), 0x18, -12};
    insert(c, gb_program((gb_header){0}, code, sizeof code));
    for (cw_speed speed = CW_SPEED_REFERENCE; speed <= CW_SPEED_EXACT; speed++) {
        assert_true(switch_on_at(c, speed, START, NULL, 0));
        drive_run(c->core, 0, 3);
        assert_memory_equal(c->core->screen.rgba, "\xFF\xFF\xFF\xFF", 4);
    }
}

static void the_boot_rom_cannot_be_switched_back_on(void **state) {
    console *c = *state;
    const uint8_t code[] = {STORE(0xFF50, 0xFF), STORE(0xFF50, 1), STORE(0xFF50, 0xFF),
                            STORE(0xFF70, 3), STOP_HERE};
    insert(c, gb_program((gb_header){MBC1, 0, true}, code, sizeof code));
    assert_true(switch_on(c, NULL, 0));
    drive_run(c->core, 0, 1);
    assert_int_equal(drive_region(c->core, 0xD000)->mapped_bank, 3);
    g_autoptr(GByteArray) saved = drive_save(c->core);
    assert_true(cw_mgba_driver.load_state(c->core, saved->data, saved->len, NULL));
}

static void an_hdma_cannot_be_turned_on_work_ram(void **state) {
    console *c = *state;
    const uint8_t code[] = {STORE(0xC000, 0x5A), STORE(0xFF51, 0x00), STORE(0xFF55, 0xFF),
                            STORE(0xFF51, 0x80), STORE(0xFF52, 0),    STORE(0xFF53, 0xC0),
                            STORE(0xFF54, 0),    STORE(0xFF55, 0x90), STOP_HERE};
    insert(c, gb_program((gb_header){MBC1, 0, true}, code, sizeof code));
    assert_true(switch_on(c, NULL, 0));
    drive_run(c->core, 0, 2);
    assert_int_equal(*drive_memory(c->core, 0xC000), 0x5A);
}

static void a_locked_or_stopped_cpu_still_has_frames(void **state) {
    console *c = *state;
    const uint8_t endings[][2] = {{0xD3, 0x00}, {0x10, 0x00}, {0xF3, 0x76}};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        const uint8_t code[] = {STORE(0xFF47, 0xFF), endings[i][0], endings[i][1], 0x18, -4};
        insert(c, gb_program((gb_header){0}, code, sizeof code));
        assert_true(switch_on(c, NULL, 0));
        drive_run(c->core, 0, 60);
        assert_int_equal(cw_mgba_driver.clock_unix(c->core), START + 1);
    }
}

static void a_rom_too_large_for_any_cartridge_is_refused(void **state) {
    console *c = *state;
    enum { SIZE = (8 << 20) + 1 };
    uint8_t *rom = g_malloc0(SIZE);
    insert(c, fixture_image(rom, SIZE, CW_SYSTEM_GB));
    g_free(rom);
    assert_false(switch_on(c, NULL, 0));
    assert_int_equal(c->error.status, CW_ROM_INVALID);
    assert_non_null(strstr(c->error.message, "8 MiB"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void exporting_a_clock_without_ram_changes_nothing(void **state) {
    console *c = *state;
    insert(c, gb_program((gb_header){.mapper = MBC3_CLOCK}, SHOW_CLOCK, sizeof SHOW_CLOCK));
    assert_true(switch_on_at(c, CW_SPEED_EXACT, START, NULL, 0));
    drive_run(c->core, 0, 2);
    g_autoptr(GByteArray) before = drive_save(c->core), save = g_byte_array_new();
    assert_true(cw_mgba_driver.export_save(c->core, save, &c->error));
    g_autoptr(GByteArray) after = drive_save(c->core);
    assert_memory_equal(before->data, after->data, before->len);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(regions_follow_the_banks),
        TEST(a_save_goes_in_and_comes_out),
        TEST(a_save_that_does_not_fit_is_refused),
        TEST(a_cartridge_without_a_battery_has_no_save),
        TEST(small_chips_take_the_saves_of_other_emulators),
        TEST(the_clock_counts_frames_and_what_is_added),
        TEST(a_clock_footer_of_either_length_is_read),
        TEST(a_power_cycle_keeps_a_clock_that_was_never_latched),
        TEST(exporting_a_clock_without_ram_changes_nothing),
        TEST(another_mappers_clock_goes_out_and_in),
        TEST(an_lcd_that_never_finishes_a_frame_shows_white),
        TEST(the_boot_rom_cannot_be_switched_back_on),
        TEST(an_hdma_cannot_be_turned_on_work_ram),
        TEST(a_locked_or_stopped_cpu_still_has_frames),
        TEST(a_rom_too_large_for_any_cartridge_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
