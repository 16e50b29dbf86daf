/* Probes change nothing in the machine, and read the same at every speed. */
#include "tests/unit/driving.h"
#include "tests/unit/gb_program.h"
#include "tests/unit/gba_program.h"

enum { ALL = CW_PROBE_SOUND | CW_PROBE_REGISTERS | CW_PROBE_SERIAL | CW_PROBE_BREAKPOINTS };

static lockstep_plan probed(unsigned first_probes, lockstep_mode mode, int steps) {
    return (lockstep_plan){.driver = &cw_mgba_driver,
                           .mode = mode,
                           .steps = steps,
                           .max_step_frames = 3,
                           .same_states = true,
                           .probes = ALL,
                           .first_probes = first_probes};
}

static bool agrees_on(const cw_image *image, lockstep_plan plan, uint32_t seed) {
    plan.options.image = image;
    plan.seed = seed;
    return lockstep_agrees(&plan);
}

/* Noise, a square wave, and the ROM's own bytes through a sound FIFO. */
static cw_image *gba_noisemaker(void) {
    static const uint16_t settings[][2] = {
        {0x84, 0x80},   {0x80, 0xFF77}, {0x82, 0x0B06}, {0x78, 0xF000},  {0x7C, 0x8031},
        {0x68, 0xF080}, {0x6C, 0x8600}, {0x88, 0x4200}, {0x100, 0xFB00}, {0x102, 0x80}};
    GByteArray *rom = gba_program();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        gba_store(rom, 2, GBA_IO + settings[i][0], settings[i][1]);
    size_t again = rom->len;
    gba_store(rom, 2, GBA_IO + 0xC6, 0);
    gba_dma(rom, 1, GBA_ROM + 0xC0, GBA_IO + 0xA0, 4, 0xB640);
    gba_await_line(rom, 160);
    gba_branch(rom, 0xE, again);
    return gba_image(rom, 0);
}

static void random_programs_read_the_same_at_both_speeds(void **state) {
    (void)state;
    int failures = 0;
    for (uint32_t seed = 0; seed < fixture_seed_count(30); seed++) {
        cw_image *image = gb_random_program(seed);
        failures += !agrees_on(image, probed(ALL, LOCKSTEP_PLAY, 12), seed);
        failures += !agrees_on(image, probed(0, LOCKSTEP_SWITCH_SPEED, 6), seed);
        fixture_image_free(image);
    }
    assert_int_equal(failures, 0);
}

static void neither_speed_nor_saving_changes_the_sound(void **state) {
    (void)state;
    cw_image *images[] = {fixture_image_from_file(GAME_GB, CW_SYSTEM_GB),
                          fixture_image_from_file(GAME_GBA, CW_SYSTEM_GBA), gba_noisemaker()};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        lockstep_plan plan = probed(ALL, LOCKSTEP_SAVE, 40);
        plan.same_states = false; /* which would save the first core too */
        assert_true(agrees_on(images[i], plan, 1));
        assert_true(agrees_on(images[i], probed(0, LOCKSTEP_SWITCH_SPEED, 20), 2));
        fixture_image_free(images[i]);
    }
}

static cw_core *open_listening(const cw_image *image) {
    cw_core *core =
        drive_open(&cw_mgba_driver, &(cw_core_options){.image = image, .speed = CW_SPEED_EXACT});
    cw_mgba_driver.probe(core, CW_PROBE_SOUND);
    return core;
}

static double power_of(cw_sound sound) {
    double sum = 0;
    for (size_t i = 0; i < sound.count; i++)
        sum += (double)sound.samples[i][0] * sound.samples[i][0];
    return sum / (double)sound.count;
}

static void a_restored_machine_is_as_loud_and_forgets_what_it_played(void **state) {
    (void)state;
    cw_image *images[] = {fixture_image_from_file(GAME_GB, CW_SYSTEM_GB),
                          fixture_image_from_file(GAME_GBA, CW_SYSTEM_GBA), gba_noisemaker()};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++) {
        cw_core *straight = open_listening(images[i]), *fresh = open_listening(images[i]);
        cw_core *used = open_listening(images[i]);
        drive_run(straight, 0, 50);
        drive_run(used, CW_BUTTON_START, 77);
        g_autoptr(GByteArray) saved = drive_save(straight);
        assert_true(cw_mgba_driver.load_state(fresh, saved->data, saved->len, NULL));
        assert_true(cw_mgba_driver.load_state(used, saved->data, saved->len, NULL));
        cw_core *all[] = {straight, fresh, used};
        for (size_t core = 0; core < G_N_ELEMENTS(all); core++)
            drive_run(all[core], 0, 60);
        cw_sound expected = straight->readings.sound, sound = fresh->readings.sound;
        assert_in_range(sound.count, 32900, 32940); /* 60 frames at 32,768 Hz */
        assert_true(power_of(expected) > 1e5);
        assert_in_range((int)(100 * power_of(sound) / power_of(expected)), 85, 115);
        assert_memory_equal(sound.samples, used->readings.sound.samples,
                            sound.count * sizeof *sound.samples);
        for (size_t core = 0; core < G_N_ELEMENTS(all); core++)
            cw_mgba_driver.close(all[core]);
        fixture_image_free(images[i]);
    }
}

static void only_ld_b_b_is_a_breakpoint(void **state) {
    (void)state;
    static const uint8_t code[] = {
        0x06, 0x07, 0x40,             /* ld b,7; ld b,b */
        0x06, 0x40, 0xCB, 0x40,       /* ld b,$40; bit 0,b */
        0x21, 0x00, 0xC0, 0x70, 0x7E, /* ld hl,$C000; ld [hl],b; ld a,[hl] */
        0x18, 0xF5,                   /* again, from ld b,$40 */
    };
    cw_image *image = gb_program((gb_header){0}, code, sizeof code);
    for (cw_speed speed = CW_SPEED_REFERENCE; speed <= CW_SPEED_EXACT; speed++) {
        cw_core *core =
            drive_open(&cw_mgba_driver, &(cw_core_options){.image = image, .speed = speed});
        cw_mgba_driver.probe(core, CW_PROBE_BREAKPOINTS);
        drive_run(core, 0, 2);
        assert_string_equal(core->readings.breakpoint.each[2].name, "b");
        assert_int_equal(core->readings.breakpoint.each[2].value, 7);
        drive_run(core, 0, 2);
        assert_int_equal(core->readings.breakpoint.count, 0);
        cw_mgba_driver.close(core);
    }
    fixture_image_free(image);
}

static void outside_game_boy_games_sound_the_same(void **state) {
    (void)state;
    lockstep_plan plan = probed(ALL, LOCKSTEP_PLAY, 1000);
    lockstep_outside_roms(&plan, CW_SYSTEM_GB, "games-*");
    lockstep_outside_roms(&plan, CW_SYSTEM_GB, "l*");
}

static void outside_gba_games_sound_the_same(void **state) {
    (void)state;
    lockstep_plan plan = probed(ALL, LOCKSTEP_PLAY, 400);
    lockstep_outside_roms(&plan, CW_SYSTEM_GBA, "games-*");
    lockstep_outside_roms(&plan, CW_SYSTEM_GBA, "local");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_read_the_same_at_both_speeds),
        cmocka_unit_test(neither_speed_nor_saving_changes_the_sound),
        cmocka_unit_test(a_restored_machine_is_as_loud_and_forgets_what_it_played),
        cmocka_unit_test(only_ld_b_b_is_a_breakpoint),
        cmocka_unit_test(outside_game_boy_games_sound_the_same),
        cmocka_unit_test(outside_gba_games_sound_the_same),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
