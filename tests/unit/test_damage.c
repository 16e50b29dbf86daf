/* States with right checksums over wrong values, and a core that crashes, on the mgba driver. */
#include "drivers/mgba/machine.h"
#include "tests/unit/driving.h"
#include "tests/unit/gb_program.h"

#include <mgba/internal/gb/gb.h>
#include <mgba/internal/gb/io.h>
#include <mgba/internal/gb/serialize.h>
#include <mgba/internal/gba/gba.h>
#include <mgba/internal/sm83/sm83.h>

enum { REGISTER_BYTES = offsetof(struct GBSerializedState, vram), TRIES_A_PROGRAM = 40 };
enum { LIVE_VERSION_TEXT_AT = 4, GBA_REGISTER_BYTES = 0x600, AGES = 1 << 30 };

static cw_core *open_at(const cw_image *image, cw_speed speed) {
    return drive_open(&cw_mgba_driver, &(cw_core_options){.image = image, .speed = speed});
}

static cw_block block_of(const GByteArray *state, const char *tag) {
    cw_blocks blocks;
    cw_block block = {0};
    assert_true(cw_blocks_open(&blocks, state->data, state->len, NULL));
    cw_blocks_find(&blocks, tag, &block);
    return block;
}

static bool run_two_frames(cw_core *core, uint32_t *frames_run, cw_error *error) {
    return core->driver->run(core, &(cw_input){{CW_BUTTON_A}, 2}, 1, frames_run, error);
}

/* The core's own block of a GBA counts if the state says that another version wrote it. */
static cw_block choose_registers(const GByteArray *state, bool is_gba, GRand *dice) {
    static const char *const gb_tags[] = {"CORE", "CORE", "MORE", "MAPR"};
    cw_block block = block_of(state, is_gba ? "LIVE" : gb_tags[g_rand_int_range(dice, 0, 4)]);
    if (!is_gba)
        return (cw_block){block.data, .size = MIN(block.size, REGISTER_BYTES)};
    if (g_rand_boolean(dice))
        return block;
    ((uint8_t *)block.data)[LIVE_VERSION_TEXT_AT] ^= 1;
    return (cw_block){block_of(state, "CORE").data, .size = GBA_REGISTER_BYTES};
}

/* Returns whether the core took the state and ran. */
static bool try_altered(const cw_image *image, const GByteArray *sound, GRand *dice) {
    g_autoptr(GByteArray) state = g_byte_array_append(g_byte_array_new(), sound->data, sound->len);
    cw_block block = choose_registers(state, image->system == CW_SYSTEM_GBA, dice);
    for (int i = 0; i < 3; i++)
        ((uint8_t *)block.data)[g_rand_int_range(dice, 0, (int)block.size)] = g_rand_int(dice);
    drive_mend_checksum(state->data, state->len);

    cw_core *core = open_at(image, g_rand_boolean(dice) ? CW_SPEED_EXACT : CW_SPEED_REFERENCE);
    cw_error error;
    uint32_t frames_run;
    bool ran = core->driver->load_state(core, state->data, state->len, &error) &&
               run_two_frames(core, &frames_run, &error);
    assert_true(ran || error.status == CW_CHECKPOINT_CORRUPT ||
                strstr(error.message, CW_MGBA_UNSOUND)); /* and so no signal was needed */
    core->driver->close(core);
    return ran;
}

static void altered_states_run_or_are_refused(void **state) {
    (void)state;
    cw_contain_core_faults();
    uint32_t programs = fixture_seed_count(16), ran = 0;
    for (uint32_t seed = 0; seed < programs; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        cw_image *image =
            seed % 4 ? gb_random_program(seed) : fixture_image_from_file(GAME_GBA, CW_SYSTEM_GBA);
        cw_core *bystander = open_at(image, CW_SPEED_EXACT);
        drive_run(bystander, 0, 4);
        g_autoptr(GByteArray) before = drive_save(bystander);
        for (int i = 0; i < TRIES_A_PROGRAM; i++)
            ran += try_altered(image, before, dice);
        g_autoptr(GByteArray) after = drive_save(bystander);
        assert_memory_equal(before->data, after->data, before->len);
        bystander->driver->close(bystander);
        fixture_image_free(image);
    }
    assert_in_range(ran, 1, programs * TRIES_A_PROGRAM - 1);
}

/* A machine that is altered in place saves a state with right checksums. */
static void assert_not_taken(const cw_image *image, cw_core *altered, cw_status status) {
    g_autoptr(GByteArray) state = drive_save(altered);
    cw_core *core = open_at(image, CW_SPEED_EXACT);
    g_autoptr(GByteArray) before = drive_save(core);
    cw_error error;
    assert_false(core->driver->load_state(core, state->data, state->len, &error));
    assert_int_equal(error.status, status);
    if (status == CW_CHECKPOINT_CORRUPT) {
        g_autoptr(GByteArray) after = drive_save(core);
        assert_memory_equal(before->data, after->data, before->len);
    }
    core->driver->close(core);
    altered->driver->close(altered);
}

#define ASSERT_NOT_TAKEN(status, ...)                                                              \
    do {                                                                                           \
        cw_core *core = open_at(image, CW_SPEED_REFERENCE);                                        \
        drive_run(core, 0, 20);                                                                    \
        board = ((cw_mgba *)core)->mcore->board;                                                   \
        __VA_ARGS__;                                                                               \
        assert_not_taken(image, core, status);                                                     \
    } while (0)
#define ASSERT_REFUSED(...) ASSERT_NOT_TAKEN(CW_CHECKPOINT_CORRUPT, __VA_ARGS__)

static void game_boys_that_would_hang_or_stray_do_not_run(void **state) {
    (void)state;
    cw_image *image = fixture_image_from_file(GAME_GB, CW_SYSTEM_GB);
    struct GB *board;
    ASSERT_REFUSED(board->timer.event.when -= AGES);
    ASSERT_REFUSED(board->timer.nextDiv = AGES);
    ASSERT_REFUSED(board->audio.sampleEvent.when -= AGES);
    ASSERT_REFUSED(board->cpuBlocked = true);
    ASSERT_REFUSED(board->model = GB_MODEL_AGB);
    ASSERT_REFUSED(board->memory.hdmaRemaining = 16);
    ASSERT_REFUSED(board->memory.isHdma = true, board->memory.hdmaDest = GB_BASE_IO);
    ASSERT_REFUSED(mTimingDeschedule(&board->timing, &board->video.modeEvent));
    ASSERT_REFUSED(board->memory.io[GB_REG_TIMA] = 0xFF,
                   mTimingSchedule(&board->timing, &board->timer.irq, 12));
    ASSERT_NOT_TAKEN(CW_CORE_CRASHED, board->timer.timaPeriod = UINT32_MAX);
    ASSERT_NOT_TAKEN(CW_CORE_CRASHED, board->sio.remainingBits = AGES);
    ASSERT_NOT_TAKEN(CW_CORE_CRASHED, board->audio.playingCh4 = true,
                     board->audio.ch4.lastEvent -= AGES);
    fixture_image_free(image);
}

static void gbas_that_would_hang_or_stray_are_refused(void **state) {
    (void)state;
    cw_image *image = fixture_image_from_file(GAME_GBA, CW_SYSTEM_GBA);
    struct GBA *board;
    ASSERT_REFUSED(board->cpu->executionMode = MODE_THUMB, board->cpu->prefetch[1] = AGES);
    ASSERT_REFUSED(board->memory.activeRegion = -1);
    ASSERT_REFUSED(board->timers[3].flags = GBATimerFlagsFillEnable(0),
                   board->timers[3].lastEvent = AGES);
    ASSERT_REFUSED(board->timers[3].flags = GBATimerFlagsSetPrescaleBits(0, 15));
    ASSERT_REFUSED(board->audio.sampleInterval = AGES);
    ASSERT_REFUSED(board->audio.psg.ch1.envelope.duty = 4);
    ASSERT_REFUSED(memset(&board->audio.psg.ch3.enable, 2, 1));
    fixture_image_free(image);
}

static void a_hang_fails_the_core(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* it takes two seconds, none of them in our code */
#endif
    cw_contain_core_faults();
    cw_image *image = fixture_image_from_file(GAME_GB, CW_SYSTEM_GB);
    cw_core *core = open_at(image, CW_SPEED_REFERENCE);
    ((struct GB *)((cw_mgba *)core)->mcore->board)->cpuBlocked = true;
    cw_error error;
    uint32_t frames_run;
    assert_false(run_two_frames(core, &frames_run, &error));
    assert_int_equal(error.status, CW_CORE_CRASHED);
    assert_non_null(strstr(error.message, "hung"));
    core->driver->close(core);
    fixture_image_free(image);
}

static void a_crash_fails_the_core_for_good(void **state) {
    (void)state;
    cw_contain_core_faults();
    cw_image *image = fixture_image_from_file(GAME_GB, CW_SYSTEM_GB);
    cw_core *core = open_at(image, CW_SPEED_REFERENCE);
    struct GB *gb = ((cw_mgba *)core)->mcore->board;
    drive_run(core, 0, 30);
    uint8_t *ram = g_steal_pointer(&gb->memory.wram);
    cw_error error;
    uint32_t frames_run;
    assert_false(run_two_frames(core, &frames_run, &error));
    assert_int_equal(error.status, CW_CORE_CRASHED);
    assert_int_equal(frames_run, 0);

    gb->memory.wram = ram;
    assert_false(run_two_frames(core, &frames_run, &error));
    core->driver->close(core);
    fixture_image_free(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(game_boys_that_would_hang_or_stray_do_not_run),
        cmocka_unit_test(gbas_that_would_hang_or_stray_are_refused),
        cmocka_unit_test(altered_states_run_or_are_refused),
        cmocka_unit_test(a_hang_fails_the_core),
        cmocka_unit_test(a_crash_fails_the_core_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
