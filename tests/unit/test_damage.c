/* States with right checksums over wrong values, and a core that crashes, on the mgba driver. */
#include "drivers/mgba/machine.h"
#include "tests/unit/driving.h"
#include "tests/unit/gb_program.h"

#include <mgba-util/crc32.h>
#include <mgba/internal/gb/gb.h>
#include <mgba/internal/gb/serialize.h>

#include <xxhash.h>

enum { REGISTER_BYTES = offsetof(struct GBSerializedState, vram), TRIES_A_PROGRAM = 20 };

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

static void mend_checksum(GByteArray *state) {
    cw_block live = block_of(state, "LIVE"), more = block_of(state, "MORE");
    cw_block mapper = block_of(state, "MAPR");
    if (live.data) {
        uint32_t sum = doCrc32(live.data + sizeof sum, live.size - sizeof sum);
        memcpy((void *)live.data, &sum, sizeof sum);
        return;
    }
    uint64_t sum = XXH3_64bits(block_of(state, "CORE").data, REGISTER_BYTES);
    sum = (sum ^ XXH3_64bits(more.data, more.size)) + XXH3_64bits(mapper.data, mapper.size);
    memcpy((void *)block_of(state, "SUMS").data, &sum, sizeof sum);
}

static bool run_two_frames(cw_core *core, uint32_t *frames_run, cw_error *error) {
    return core->driver->run(core, &(cw_input){{CW_BUTTON_A}, 2}, 1, frames_run, error);
}

/* Returns whether the core took the state and ran. */
static bool try_altered(const cw_image *image, const GByteArray *sound, GRand *dice) {
    static const char *const gb_tags[] = {"CORE", "MORE", "MAPR"};
    g_autoptr(GByteArray) state = g_byte_array_append(g_byte_array_new(), sound->data, sound->len);
    bool is_gba = image->system == CW_SYSTEM_GBA;
    cw_block block = block_of(state, is_gba ? "LIVE" : gb_tags[g_rand_int_range(dice, 0, 3)]);
    int size = (int)(is_gba ? block.size : MIN(block.size, REGISTER_BYTES));
    for (int i = 0; i < 3; i++)
        ((uint8_t *)block.data)[g_rand_int_range(dice, 0, size)] = g_rand_int(dice);
    mend_checksum(state);

    cw_core *core = open_at(image, g_rand_boolean(dice) ? CW_SPEED_EXACT : CW_SPEED_REFERENCE);
    cw_error error;
    uint32_t frames_run;
    bool ran = core->driver->load_state(core, state->data, state->len, &error) &&
               run_two_frames(core, &frames_run, &error);
    assert_true(ran || error.status == CW_CHECKPOINT_CORRUPT || error.status == CW_CORE_CRASHED);
    assert_true(ran || !strstr(error.message, "crashed")); /* which could have been a stray write */
    core->driver->close(core);
    return ran;
}

static void altered_states_run_or_are_refused(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* UBSan rightly objects to bools and clocks made of random bytes */
#endif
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
        cmocka_unit_test(altered_states_run_or_are_refused),
        cmocka_unit_test(a_crash_fails_the_core_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
