/* On the Game Boy, exact speed and saved states change nothing: not a byte of the machine. */
#include "tests/unit/driving.h"
#include "tests/unit/gb_program.h"
#include "tests/unit/lockstep.h"

static lockstep_plan plan_of(lockstep_mode mode, int steps) {
    return (lockstep_plan){
        .driver = &cw_mgba_driver, .mode = mode, .steps = steps, .same_states = true};
}

static bool agrees_on(cw_image *image, lockstep_plan plan, uint32_t seed) {
    plan.options.image = image;
    plan.seed = seed;
    bool agreed = lockstep_agrees(&plan);
    fixture_image_free(image);
    return agreed;
}

static void check_random_programs(lockstep_mode mode, uint32_t first_seed, uint32_t count) {
    lockstep_plan plan = plan_of(mode, 16);
    plan.max_step_frames = 3;
    int failures = 0;
    for (uint32_t seed = first_seed; seed < first_seed + count; seed++)
        failures += !agrees_on(gb_random_program(seed), plan, seed);
    assert_int_equal(failures, 0);
}

static void random_programs_run_the_same_at_both_speeds(void **state) {
    (void)state;
    check_random_programs(LOCKSTEP_PLAY, 0, fixture_seed_count(150));
}

static void random_programs_move_between_cores_and_speeds(void **state) {
    (void)state;
    check_random_programs(LOCKSTEP_SWITCH_SPEED, 1000000, fixture_seed_count(40));
}

static void random_programs_rewind(void **state) {
    (void)state;
    check_random_programs(LOCKSTEP_REWIND, 2000000, fixture_seed_count(40));
}

static void noise_under_any_mapper_ends_its_frames_and_restores(void **state) {
    (void)state;
    static const uint8_t MAPPERS[] = {0x00, 0x03, 0x06, 0x0D, 0x10, 0x13, 0x1B, 0x1E,
                                      0x20, 0x22, 0x77, 0xFC, 0xFD, 0xFE, 0xFF};
    static const uint8_t RAM_SIZES[] = {0, 1, 3, 0x99};
    static const size_t ROM_SIZES[] = {0x150, 0x4001, 0x8000, 0xC000, 0x10000, 0x12345, 0x20000};
    int failures = 0;
    for (uint32_t seed = 0; seed < fixture_seed_count(60); seed++) {
        lockstep_plan plan = plan_of(seed % 3 ? LOCKSTEP_SWITCH_SPEED : LOCKSTEP_REWIND, 4);
        plan.max_step_frames = 2;
        gb_header header = {MAPPERS[seed % 15], RAM_SIZES[seed % 4], seed / 4 % 2};
        failures += !agrees_on(gb_noise(header, ROM_SIZES[seed % 7], seed), plan, seed);
    }
    assert_int_equal(failures, 0);
}

static void our_game_runs_the_same_whatever_is_done_with_its_states(void **state) {
    (void)state;
    for (lockstep_mode mode = LOCKSTEP_PLAY; mode <= LOCKSTEP_REWIND; mode++) {
        lockstep_plan plan = plan_of(mode, mode == LOCKSTEP_PLAY ? 300 : 60);
        assert_true(agrees_on(fixture_image_from_file(GAME_GB, CW_SYSTEM_GB), plan, mode));
    }
}

/* The core's clock has 32 bits and 140,448 ticks a frame. */
static void the_speeds_agree_while_the_tick_count_wraps(void **state) {
    (void)state;
    enum { HALF_RANGE_FRAMES = 15290, WATCHED_FRAMES = 200 };
    cw_image *image = fixture_image_from_file(GAME_GB, CW_SYSTEM_GB);
    cw_core_options options = {.image = image, .speed = CW_SPEED_REFERENCE};
    cw_core *reference = drive_open(&cw_mgba_driver, &options);
    options.speed = CW_SPEED_EXACT;
    cw_core *exact = drive_open(&cw_mgba_driver, &options);
    for (int half = 1; half <= 2; half++) {
        drive_run(exact, 0, HALF_RANGE_FRAMES - WATCHED_FRAMES * half / 2);
        g_autoptr(GByteArray) saved = drive_save(exact);
        assert_true(cw_mgba_driver.load_state(reference, saved->data, saved->len, NULL));
        drive_run(reference, CW_BUTTON_A, WATCHED_FRAMES);
        drive_run(exact, CW_BUTTON_A, WATCHED_FRAMES);
        g_autoptr(GByteArray) expected = drive_save(reference);
        g_autoptr(GByteArray) actual = drive_save(exact);
        assert_int_equal(memcmp(expected->data, actual->data, expected->len), 0);
    }
    cw_mgba_driver.close(reference);
    cw_mgba_driver.close(exact);
    fixture_image_free(image);
}

static void outside_games_run_the_same_for_100000_frames(void **state) {
    (void)state;
    lockstep_plan plan = plan_of(LOCKSTEP_PLAY, 8200);
    lockstep_outside_roms(&plan, CW_SYSTEM_GB, "games-*");
    lockstep_outside_roms(&plan, CW_SYSTEM_GB, "l*");
}

static void outside_games_survive_every_use_of_a_state(void **state) {
    (void)state;
    for (lockstep_mode mode = LOCKSTEP_SAVE; mode <= LOCKSTEP_REWIND; mode++) {
        lockstep_plan plan = plan_of(mode, 2000);
        plan.seed = mode;
        lockstep_outside_roms(&plan, CW_SYSTEM_GB, "games-*");
        lockstep_outside_roms(&plan, CW_SYSTEM_GB, "l*");
    }
}

static void outside_test_roms_run_the_same(void **state) {
    (void)state;
    lockstep_plan plan = plan_of(LOCKSTEP_PLAY, 320);
    lockstep_outside_roms(&plan, CW_SYSTEM_GB, "tests-*");
    plan = plan_of(LOCKSTEP_SWITCH_SPEED, 100);
    plan.max_step_frames = 4;
    lockstep_outside_roms(&plan, CW_SYSTEM_GB, "tests-*");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_run_the_same_at_both_speeds),
        cmocka_unit_test(random_programs_move_between_cores_and_speeds),
        cmocka_unit_test(random_programs_rewind),
        cmocka_unit_test(noise_under_any_mapper_ends_its_frames_and_restores),
        cmocka_unit_test(our_game_runs_the_same_whatever_is_done_with_its_states),
        cmocka_unit_test(the_speeds_agree_while_the_tick_count_wraps),
        cmocka_unit_test(outside_games_run_the_same_for_100000_frames),
        cmocka_unit_test(outside_games_survive_every_use_of_a_state),
        cmocka_unit_test(outside_test_roms_run_the_same),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
