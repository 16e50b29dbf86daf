/* The libretro driver on gambatte: regions, exact states, the clock and battery saves. */
#include "drivers/libretro/catalog.h"
#include "tests/unit/driving.h"
#include "tests/unit/lockstep.h"

#include <unistd.h>

static const cw_driver *const driver = &cw_libretro_driver;

enum { START = 1700000000, DAY = 86400, RAM_SIZE = 0x8000, FOOTER_SIZE = 48 };
enum { PLAIN = 0x00, MBC1 = 0x03, MBC2 = 0x06, MBC3_CLOCK = 0x10, MBC5_NO_BATTERY = 0x1A };

/* A game that notices everything. It stirs the timers and the LCD's position into memory, keeps
 * the LCD off while B is held, and copies the cartridge clock to C000. */
// clang-format off
static const uint8_t restless[] = {
    0x3E, 0x0A, 0xEA, 0x00, 0x00,       /* enable cartridge RAM */
    0x3E, 0x03, 0xEA, 0x00, 0x21,       /* ROM bank 3 */
    0x3E, 0x05, 0xE0, 0x70, 0xE0, 0x07, /* work RAM bank 5; start the timer */
    0x3E, 0x77, 0xEA, 0x00, 0xD0,       /* D000 = 77 */
    0x3E, 0x01, 0xE0, 0x4F,             /* video RAM bank 1 */
    0xAF, 0xE0, 0x4F,                   /* and bank 0 again */
    /* loop: */
    0x3E, 0x10, 0xE0, 0x00, 0xF0, 0x00, /* read the buttons */
    0xE0, 0x80,                         /* FF80 = buttons */
    0xE6, 0x02, 0x0F, 0x0F, 0xF6, 0x11, /* LCD on unless B is held */
    0xE0, 0x40,
    0xF0, 0x04, 0x83, 0x07, 0x5F,       /* stir in DIV, */
    0xF0, 0x05, 0x83, 0x07, 0x5F,       /* TIMA, */
    0xF0, 0x44, 0x83, 0x07, 0x5F,       /* LY */
    0xF0, 0x41, 0x83, 0x07, 0x5F,       /* and STAT */
    0xE0, 0x81,                         /* FF81 = the mix */
    0x2C, 0x26, 0xC1, 0x77,             /* also into C1xx */
    0x26, 0x80, 0x77,                   /* and the tiles at 80xx */
    0xAF, 0xEA, 0x00, 0x60, 0x3C, 0xEA, 0x00, 0x60, /* latch the clock */
    0x01, 0x00, 0xC0,                   /* for each of its five registers: */
    0x79, 0xC6, 0x08, 0xEA, 0x00, 0x40, /*   select it */
    0xFA, 0x00, 0xA0, 0x02,             /*   and copy it to C000 on */
    0x0C, 0x79, 0xFE, 0x05, 0x20, 0xF0,
    0x3E, 0x02, 0xEA, 0x00, 0x40,       /* cartridge RAM bank 2 */
    0x7B, 0xEA, 0x01, 0xA0,             /* A001 = the mix */
    0x06, 0x00, 0x05, 0x20, 0xFD,       /* idle for nine lines */
    0xC3, 0x6C, 0x01,                   /* to loop */
};
// clang-format on

static cw_image *make_cartridge(uint8_t type, cw_system system) {
    static uint8_t rom[0x10000] = {[0x101] = 0xC3, 0x50, 0x01, [0x104] = 0xCE, 0xED, 0x66, 0x66};
    memcpy(rom + 0x150, restless, sizeof restless);
    rom[0x143] = system == CW_SYSTEM_GBC ? 0x80 : 0;
    rom[0x147] = type;
    rom[0x148] = 1;
    rom[0x149] = type == PLAIN || type == MBC2 ? 0 : 3;
    return fixture_image(rom, sizeof rom, system);
}

static cw_core_options options_for(const cw_image *image) {
    return (cw_core_options){
        .image = image, .core = "gambatte", .speed = CW_SPEED_EXACT, .clock_unix = START};
}

static cw_core *open_with_save(const cw_image *image, const void *save, size_t size) {
    cw_core_options options = options_for(image);
    options.save = save;
    options.save_size = size;
    return drive_open(driver, &options);
}

static cw_core *open_blank(const cw_image *image) {
    return open_with_save(image, NULL, 0);
}

static void assert_same(const cw_core *first, const cw_core *second) {
    g_autofree char *difference = lockstep_difference(first, second, false);
    if (difference)
        fail_msg("%s", difference);
}

static void assert_lockstep(lockstep_mode mode, int steps, uint8_t type, cw_system system) {
    cw_image *image = make_cartridge(type, system);
    assert_true(lockstep_agrees(&(lockstep_plan){.driver = driver,
                                                 .options = options_for(image),
                                                 .mode = mode,
                                                 .steps = steps,
                                                 .max_step_frames = 6,
                                                 .seed = type,
                                                 .same_states = true}));
    fixture_image_free(image);
}

static void saving_and_moving_change_nothing(void **state) {
    (void)state;
    static const uint8_t types[] = {PLAIN, MBC1, MBC2, MBC3_CLOCK, MBC5_NO_BATTERY};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        assert_lockstep(LOCKSTEP_SWITCH_SPEED, 20, types[i], i % 2 ? CW_SYSTEM_GBC : CW_SYSTEM_GB);
    assert_lockstep(LOCKSTEP_SAVE, 100, MBC3_CLOCK, CW_SYSTEM_GB);
    assert_lockstep(LOCKSTEP_REWIND, 100, MBC3_CLOCK, CW_SYSTEM_GBC);
}

static void outside_games_restore_exactly(void **state) {
    (void)state;
    lockstep_plan plan = {.driver = driver, .options = options_for(NULL), .steps = 2000};
    for (const char *const *folder = (const char *[]){"games-gb", "libbet", "local", NULL}; *folder;
         folder++) {
        plan.mode = LOCKSTEP_SAVE;
        plan.same_states = false;
        lockstep_outside_roms(&plan, CW_SYSTEM_GB, *folder);
        plan.mode = LOCKSTEP_MOVE;
        plan.same_states = true;
        lockstep_outside_roms(&plan, CW_SYSTEM_GB, *folder);
    }
}

static void outside_test_roms_restore_exactly(void **state) {
    (void)state;
    lockstep_outside_roms(&(lockstep_plan){.driver = driver,
                                           .options = options_for(NULL),
                                           .mode = LOCKSTEP_MOVE,
                                           .steps = 40,
                                           .max_step_frames = 8,
                                           .same_states = true},
                          CW_SYSTEM_GB, "tests-*");
}

static void grouping_of_frames_changes_nothing(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GBC);
    cw_core *whole = open_blank(image), *single = open_blank(image);
    const cw_input inputs[] = {{{0}, 70}, {{CW_BUTTON_B}, 9}, {{CW_BUTTON_A}, 1}, {{0}, 0}};
    uint32_t frames;
    assert_true(driver->run(whole, inputs, G_N_ELEMENTS(inputs), &frames, NULL));
    assert_int_equal(frames, 80);
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        for (uint32_t frame = 0; frame < inputs[i].frames; frame++)
            drive_run(single, inputs[i].buttons[0], 1);
    assert_same(whole, single);
    g_autoptr(GByteArray) first = drive_save(whole), second = drive_save(single);
    assert_memory_equal(first->data, second->data, first->len);
    driver->close(whole);
    driver->close(single);
    fixture_image_free(image);
}

static void a_long_dark_screen_restores_exactly(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GB);
    cw_core *straight = open_blank(image), *moved = open_blank(image);
    drive_run(straight, CW_BUTTON_B, 31000); /* past the wrap of the core's cycle counter */
    g_autoptr(GByteArray) saved = drive_save(straight);
    assert_true(driver->load_state(moved, saved->data, saved->len, NULL));
    for (int i = 0; i < 8; i++) {
        assert_same(straight, moved);
        drive_run(straight, i < 3 ? CW_BUTTON_B : 0, 1);
        drive_run(moved, i < 3 ? CW_BUTTON_B : 0, 1);
    }
    driver->close(straight);
    driver->close(moved);
    fixture_image_free(image);
}

static void regions_are_those_of_mgba(void **state) {
    (void)state;
    for (cw_system system = CW_SYSTEM_GB; system <= CW_SYSTEM_GBC; system++) {
        cw_image *image = make_cartridge(MBC5_NO_BATTERY, system);
        cw_core_options options = options_for(image);
        cw_core *ours = open_blank(image), *theirs = drive_open(&cw_mgba_driver, &options);
        assert_memory_equal(ours->screen.rgba, "\0\0\0\xFF", 4);
        drive_run(ours, CW_BUTTON_A, 5);
        drive_run(theirs, CW_BUTTON_A, 5);
        assert_int_equal(ours->buttons, theirs->buttons);
        assert_int_equal(ours->players, 1);
        assert_int_equal(ours->region_count, theirs->region_count);
        for (int i = 0; i < ours->region_count; i++) {
            const cw_region *a = &ours->regions[i], *b = &theirs->regions[i];
            assert_string_equal(a->name, b->name);
            assert_true(a->kind == b->kind && a->address == b->address && a->size == b->size);
            assert_true(a->first_bank == b->first_bank && a->bank_count == b->bank_count);
            if (a->address != 0xA000) /* which bank that is depends on the very cycle */
                assert_int_equal(a->mapped_bank, b->mapped_bank);
        }
        assert_int_equal(*drive_memory(ours, 0xD000), 0x77);
        assert_int_equal(*drive_memory(ours, 0xFF80) & 0xF, 0xE);
        assert_int_equal(*drive_memory(ours, 0xFF44), 144);
        assert_int_equal(drive_region(ours, 0x4000)->mapped_bank, 3);
        assert_int_equal(drive_region(ours, 0xA000)->mapped_bank, 2);
        driver->close(ours);
        theirs->driver->close(theirs);
        fixture_image_free(image);
    }
}

static void a_damaged_state_is_refused(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GB);
    cw_image *other_image = make_cartridge(PLAIN, CW_SYSTEM_GB);
    cw_core *core = open_blank(image), *twin = open_blank(image), *other = open_blank(other_image);
    g_autoptr(GByteArray) saved = drive_save(core), foreign = drive_save(other);
    drive_run(core, 0, 5);
    drive_run(twin, 0, 5);
    cw_error error;
    for (size_t at = 0; at < saved->len; at += 1 + at / 4) {
        assert_false(driver->load_state(core, saved->data, at, &error));
        saved->data[at] ^= 1;
        assert_false(driver->load_state(core, saved->data, saved->len, &error));
        assert_int_equal(error.status, CW_CHECKPOINT_CORRUPT);
        saved->data[at] ^= 1;
    }
    assert_false(driver->load_state(core, foreign->data, foreign->len, &error));
    assert_int_equal(error.status, CW_CHECKPOINT_CORRUPT);
    assert_same(core, twin);
    drive_run(core, 0, 5);
    drive_run(twin, 0, 5);
    assert_same(core, twin);
    driver->close(core);
    driver->close(twin);
    driver->close(other);
    fixture_image_free(image);
    fixture_image_free(other_image);
}

/* Seconds, minutes, hours, the day's low byte, and flags, as the game reads them. */
static void assert_game_time(cw_core *core, const uint8_t expected[5]) {
    drive_run(core, 0, 2);
    assert_memory_equal(drive_memory(core, 0xC000), expected, 5);
}

static void the_clock_follows_emulated_time(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GB);
    cw_core *core = open_blank(image);
    drive_run(core, 0, 200);
    assert_game_time(core, (uint8_t[]){3, 0, 0, 0, 0});
    g_autoptr(GByteArray) saved = drive_save(core);
    assert_true(driver->advance_clock(core, 300 * DAY + 3660, NULL));
    assert_int_equal(driver->clock_unix(core), START + 300 * DAY + 3663);
    assert_game_time(core, (uint8_t[]){3, 1, 1, 300 - 256, 1});
    assert_true(driver->load_state(core, saved->data, saved->len, NULL));
    assert_int_equal(driver->clock_unix(core), START + 3);
    assert_game_time(core, (uint8_t[]){3, 0, 0, 0, 0});
    driver->close(core);
    fixture_image_free(image);
}

/* Opens a copy of the installed core that differs in its bytes, and perhaps in its version. */
static cw_core *open_other_build(const cw_image *image, const char *version) {
    g_autofree char *installed = cw_retro_find_core("gambatte", NULL), *code = NULL, *copy = NULL;
    size_t size;
    assert_true(g_file_get_contents(installed, &code, &size, NULL));
    memcpy(memmem(code, size, "v0.5.0", 6), version, 6);
    close(g_file_open_tmp("gambatte-XXXXXX.so", &copy, NULL));
    assert_true(g_file_set_contents(copy, code, size + 1, NULL));
    cw_core_options options = options_for(image);
    options.core = copy;
    cw_core *core = drive_open(driver, &options);
    unlink(copy);
    assert_string_equal(core->version, version);
    return core;
}

static void a_state_carries_on_under_another_build(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GB);
    cw_core *core = open_blank(image);
    assert_true(driver->advance_clock(core, 3 * DAY, NULL));
    drive_run(core, 0, 70);
    g_autoptr(GByteArray) saved = drive_save(core);
    const char *const versions[] = {"v0.5.0", "v0.6.0"};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        cw_core *other = open_other_build(image, versions[i]);
        assert_true(driver->load_state(other, saved->data, saved->len, NULL));
        assert_memory_equal(drive_memory(other, 0xC000), drive_memory(core, 0xC000), 0x1000);
        assert_memory_equal(other->screen.rgba, core->screen.rgba, (size_t)160 * 144 * 4);
        drive_run(other, 0, 60);
        assert_game_time(other, (uint8_t[]){2, 0, 0, 3, 0});
        driver->close(other);
    }
    driver->close(core);
    fixture_image_free(image);
}

static void our_game_restores_exactly(void **state) {
    (void)state;
    cw_image *image = fixture_image_from_file(GAME_GB, CW_SYSTEM_GBC);
    assert_true(lockstep_agrees(&(lockstep_plan){.driver = driver,
                                                 .options = options_for(image),
                                                 .mode = LOCKSTEP_MOVE,
                                                 .steps = 100,
                                                 .same_states = true}));
    fixture_image_free(image);
}

static void a_save_brings_its_clock(void **state) {
    (void)state;
    static const struct {
        size_t footer_size;
        uint32_t flags;
        uint32_t saved_unix;
        uint8_t expected[5];
    } cases[] = {
        {0, 0, START, {0, 0, 0, 0, 0}},
        {48, 0, START, {10, 20, 3, 4, 0}},
        {44, 1, START - DAY - 5, {15, 20, 3, 5, 1}},
        {48, 0, START + DAY, {10, 20, 3, 4, 0}},          /* from the future */
        {48, 0x40, START - DAY, {10, 20, 3, 4, 0x40}},    /* halted */
        {48, 0, START - 512 * DAY, {10, 20, 3, 4, 0x80}}, /* overflowed since */
    };
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GB);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint8_t save[RAM_SIZE + FOOTER_SIZE] = {1, 2};
        save[RAM_SIZE - 1] = 3; /* in the initializer, this takes clang-tidy minutes */
        const uint32_t footer[12] = {10, 20, 3, 4, cases[i].flags, [10] = cases[i].saved_unix};
        memcpy(save + RAM_SIZE, footer, sizeof footer);
        cw_core *core = open_with_save(image, save, RAM_SIZE + cases[i].footer_size);
        g_autoptr(GByteArray) exported = g_byte_array_new();
        assert_true(driver->export_save(core, exported, NULL));
        assert_int_equal(exported->len, sizeof save);
        assert_memory_equal(exported->data, save, RAM_SIZE);
        assert_memory_equal(exported->data + RAM_SIZE + 40, &(int64_t){START}, 8);
        assert_game_time(core, cases[i].expected);
        driver->close(core);

        core = open_with_save(image, exported->data, exported->len);
        assert_game_time(core, cases[i].expected);
        driver->close(core);
    }
    fixture_image_free(image);
}

static void a_save_must_fit_the_cartridge(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC1, CW_SYSTEM_GB);
    cw_core_options options = options_for(image);
    options.save = (uint8_t[1000]){0};
    options.save_size = 1000;
    cw_error error;
    assert_null(driver->open(&options, &error));
    assert_int_equal(error.status, CW_INVALID_ARGUMENT);
    assert_non_null(strstr(error.message, "1000 bytes"));
    fixture_image_free(image);
}

static void mbc2_saves_come_packed_or_not(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC2, CW_SYSTEM_GB);
    cw_core *packed = open_with_save(image, (uint8_t[256]){0x21, [255] = 0x43}, 256);
    g_autoptr(GByteArray) exported = g_byte_array_new();
    assert_true(driver->export_save(packed, exported, NULL));
    assert_int_equal(exported->len, 512);
    assert_memory_equal(exported->data, "\xF1\xF2\xF0", 3);
    assert_memory_equal(exported->data + 510, "\xF3\xF4", 2);
    cw_core *plain = open_with_save(image, exported->data, exported->len);
    assert_same(packed, plain);
    driver->close(packed);
    driver->close(plain);
    fixture_image_free(image);
}

static void saves_pass_between_the_two_drivers(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC3_CLOCK, CW_SYSTEM_GB);
    const cw_driver *const drivers[] = {driver, &cw_mgba_driver, driver};
    cw_core_options options = options_for(image);
    g_autoptr(GByteArray) save = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        cw_core *core = drive_open(drivers[i], &options);
        assert_true(drivers[i]->advance_clock(core, DAY + 60, NULL));
        assert_game_time(core, (uint8_t[]){0, i + 1, 0, i + 1, 0});
        assert_true(drivers[i]->export_save(core, g_byte_array_set_size(save, 0), NULL));
        options.save = save->data;
        options.save_size = save->len;
        options.clock_unix = drivers[i]->clock_unix(core);
        drivers[i]->close(core);
    }
    fixture_image_free(image);
}

static void no_battery_gives_no_save(void **state) {
    (void)state;
    cw_image *image = make_cartridge(MBC5_NO_BATTERY, CW_SYSTEM_GB);
    cw_core *core = open_blank(image);
    g_autoptr(GByteArray) exported = g_byte_array_new();
    assert_true(driver->export_save(core, exported, NULL));
    assert_int_equal(exported->len, 0);
    driver->close(core);
    fixture_image_free(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saving_and_moving_change_nothing),
        cmocka_unit_test(grouping_of_frames_changes_nothing),
        cmocka_unit_test(a_long_dark_screen_restores_exactly),
        cmocka_unit_test(regions_are_those_of_mgba),
        cmocka_unit_test(a_damaged_state_is_refused),
        cmocka_unit_test(the_clock_follows_emulated_time),
        cmocka_unit_test(a_save_brings_its_clock),
        cmocka_unit_test(a_save_must_fit_the_cartridge),
        cmocka_unit_test(mbc2_saves_come_packed_or_not),
        cmocka_unit_test(saves_pass_between_the_two_drivers),
        cmocka_unit_test(a_state_carries_on_under_another_build),
        cmocka_unit_test(our_game_restores_exactly),
        cmocka_unit_test(no_battery_gives_no_save),
        cmocka_unit_test(outside_games_restore_exactly),
        cmocka_unit_test(outside_test_roms_restore_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
