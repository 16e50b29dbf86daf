/* The GBA machine as a whole: speeds, states, pictures, and ROMs that misbehave. */
#include "drivers/mgba/machine.h"
#include "tests/unit/gba_program.h"

#include <mgba-util/vfs.h>
#include <mgba/core/serialize.h>

enum { ALWAYS = 14, END_OF_FRAME = 161 };

static void assert_same(const cw_core *first, const cw_core *second) {
    g_autofree char *difference = lockstep_difference(first, second, false);
    if (difference)
        fail_msg("%s", difference);
}

static int load_game(void **state) {
    *state = fixture_image_from_file(GAME_GBA, CW_SYSTEM_GBA);
    return 0;
}

static int free_game(void **state) {
    fixture_image_free(*state);
    return 0;
}

static void our_game_agrees_at_both_speeds(void **state) {
    assert_true(gba_agrees(*state, LOCKSTEP_PLAY, 100, 24, 1));
    for (lockstep_mode mode = LOCKSTEP_PLAY; mode <= LOCKSTEP_REWIND; mode++)
        assert_true(gba_agrees(*state, mode, 60, 6, 2 + mode));
}

static gpointer play_alone(gpointer image) {
    cw_core *core = gba_open(image, CW_SPEED_EXACT, NULL);
    uint32_t frames;
    for (int step = 0; step < 40; step++)
        core->driver->run(core, &(cw_input){{1 << step % 8}, 5}, 1, &frames, NULL);
    return core;
}

static void cores_on_threads_keep_to_themselves(void **state) {
    cw_core *alone = play_alone(*state);
    GThread *threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("core", play_alone, *state);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        cw_core *core = g_thread_join(threads[i]);
        assert_same(alone, core);
        core->driver->close(core);
    }
    alone->driver->close(alone);
}

static uint8_t *find_block(GByteArray *state, const char *tag, size_t *size) {
    cw_blocks blocks;
    cw_block block;
    assert_true(cw_blocks_open(&blocks, state->data, state->len, NULL));
    assert_true(cw_blocks_find(&blocks, tag, &block));
    *size = block.size;
    return state->data + (block.data - state->data);
}

static void a_damaged_state_changes_nothing(void **state) {
    cw_core *core = play_alone(*state);
    g_autoptr(GByteArray) damaged = gba_state(core);
    gba_run(core, 3);
    g_autoptr(GByteArray) before = gba_state(core);
    size_t size;
    uint8_t *variables = find_block(damaged, "LIVE", &size);
    for (size_t at = 0; at < size; at += 7) {
        cw_error error;
        variables[at] ^= 0x40;
        assert_false(core->driver->load_state(core, damaged->data, damaged->len, &error));
        assert_int_equal(error.status, CW_CHECKPOINT_CORRUPT);
        variables[at] ^= 0x40;
    }
    assert_false(core->driver->load_state(core, damaged->data, damaged->len - 1, NULL));
    g_autoptr(GByteArray) after = gba_state(core);
    assert_int_equal(after->len, before->len);
    assert_memory_equal(after->data, before->data, after->len);
    core->driver->close(core);
}

static void assert_goes_on_alike(cw_core *original, cw_core *copy) {
    gba_run(original, 30);
    gba_run(copy, 30);
    const char *const names[] = {"ewram", "sram", "vram"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const cw_region *region = gba_region(original, names[i]);
        assert_memory_equal(gba_region(copy, names[i])->data, region->data, region->size);
    }
    assert_memory_equal(copy->screen.rgba, original->screen.rgba, 4 * 240 * 160);
    original->driver->close(original);
    copy->driver->close(copy);
}

/* That is how a state looks to any libmgba but the one that wrote it. */
static void a_state_loads_without_its_variables(void **state) {
    cw_core *original = play_alone(*state), *copy = gba_open(*state, CW_SPEED_EXACT, NULL);
    g_autoptr(GByteArray) saved = gba_state(original);
    uint8_t *tag = memmem(saved->data, saved->len, "LIVE", 4);
    tag[0] = '-';
    assert_true(copy->driver->load_state(copy, saved->data, saved->len, NULL));
    assert_goes_on_alike(original, copy);
}

static void mgba_savestates_import(void **state) {
    const int flags[] = {SAVESTATE_SAVEDATA, SAVESTATE_ALL};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        cw_core *original = play_alone(*state), *copy = gba_open(*state, CW_SPEED_EXACT, NULL);
        struct VFile *file = VFileMemChunk(NULL, 0);
        assert_true(
            mCoreSaveStateNamed(((cw_mgba *)original)->mcore, file, flags[i] & ~SAVESTATE_RTC));
        size_t size = file->size(file);
        const uint8_t *bytes = file->map(file, size, MAP_READ);
        if (!(flags[i] & SAVESTATE_SCREENSHOT)) /* mGBA leaks on a cut PNG */
            assert_false(copy->driver->import_state(copy, bytes, size / 100, NULL));
        assert_true(copy->driver->import_state(copy, bytes, size, NULL));
        copy->driver->advance_clock(copy, original->driver->clock_unix(original) - GBA_CLOCK_START,
                                    NULL);
        file->close(file);
        assert_goes_on_alike(original, copy);
    }
}

/* Fills video memory with noise, then changes one small thing a frame, at any line. */
static cw_image *fidgeting_picture(uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GByteArray *rom = gba_program();
    enum { NOISE = 0x2000 };
    gba_branch(rom, ALWAYS, rom->len + 4 + NOISE);
    uint32_t noise = GBA_ROM + rom->len;
    for (int i = 0; i < NOISE / 4; i++)
        gba_arm(rom, g_rand_int(random) & (i % 2 ? UINT32_MAX : g_rand_int(random)));
    for (uint32_t at = 0; at < 0x18000; at += NOISE)
        gba_dma(rom, 3, noise, GBA_VRAM + at, NOISE / 4, 0x400);
    gba_dma(rom, 3, noise, GBA_PALETTE, 0x100, 0x400);
    gba_dma(rom, 3, noise + 0x400, GBA_OAM, 0x20, 0x400);
    for (uint32_t address = 8; address < 0x56; address += 2)
        gba_store(rom, 2, GBA_IO + address, address == 0x4C && seed % 4 ? 0 : g_rand_int(random));
    uint32_t control = seed % 3 ? 0 : seed / 3 % 6;
    for (int frame = 0; frame < 40; frame++) {
        uint32_t value = g_rand_int(random), place = g_rand_int(random) & ~1U;
        if (frame % 4 == 0)
            gba_store(rom, 2, GBA_IO, control | (value & (frame % 20 == 8 ? 0xFFF0 : 0x1F40)));
        gba_await_line(rom, g_rand_int_range(random, 0, 228));
        if (frame % 4 == 1)
            gba_store(rom, 2, GBA_OAM + place % 0x80, value);
        else
            gba_dma(rom, 3, noise + value % 0x1000, GBA_VRAM + place % 0x17000, 1 << value % 9, 0);
        gba_await_line(rom, END_OF_FRAME);
    }
    return gba_image(rom, 0);
}

static void lines_are_drawn_when_they_change(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= 18; seed++) {
        cw_image *image = fidgeting_picture(seed);
        assert_true(gba_agrees(image, seed % 6 == 5 ? LOCKSTEP_MOVE : LOCKSTEP_PLAY, 40,
                               1 + seed % 2, seed));
        fixture_image_free(image);
    }
}

static void assert_frames_end(GByteArray *rom) {
    cw_image *image = gba_image(rom, 0);
    for (cw_speed speed = CW_SPEED_REFERENCE; speed <= CW_SPEED_EXACT; speed++) {
        cw_core *core = gba_open(image, speed, NULL);
        gba_run(core, 1);
        assert_int_equal(gba_region(core, "io")->data[6], 160);
        core->driver->close(core);
    }
    fixture_image_free(image);
}

static void endless_bios_calls_are_cut_short(void **state) {
    (void)state;
    const uint32_t huffman = 0x13, run_length = 0x14, sprite_matrices = 0x0F;
    const uint32_t calls[] = {huffman, run_length, sprite_matrices};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        GByteArray *rom = gba_program();
        gba_store(rom, 4, GBA_EWRAM, 0xFFFFFF28); /* a header for 16 MiB, followed by zeroes */
        size_t again = rom->len;
        gba_set(rom, 0, GBA_EWRAM);
        gba_set(rom, 1, GBA_ROM);
        gba_set(rom, 2, UINT32_MAX);
        gba_arm(rom, 0xEF000000 | calls[i] << 16);
        gba_branch(rom, ALWAYS, again);
        assert_frames_end(rom);
    }
}

static void a_loop_that_takes_no_time_ends_its_frame(void **state) {
    (void)state;
    GByteArray *rom = gba_program();
    gba_store(rom, 2, GBA_IO + 0x204, 0x401C); /* prefetching, 8 and 1 wait states */
    gba_set(rom, 1, GBA_IWRAM);
    size_t again = rom->len;
    for (int i = 0; i < 4; i++)
        gba_arm(rom, 0xE1010090); /* swp r0, r0, [r1] */
    gba_branch(rom, ALWAYS, again);
    assert_frames_end(rom);
}

static void a_rom_too_short_for_a_header_is_refused(void **state) {
    const cw_image *game = *state;
    cw_image *image = fixture_image(game->data, 100, CW_SYSTEM_GBA);
    cw_error error;
    assert_null(
        cw_mgba_driver.open(&(cw_core_options){.image = image, .speed = CW_SPEED_EXACT}, &error));
    assert_int_equal(error.status, CW_ROM_INVALID);
    fixture_image_free(image);
}

static void add_one_at(GByteArray *rom, uint32_t address) {
    gba_load(rom, 4, address);
    gba_arm(rom, 0xE2800001); /* add r0, r0, #1 */
    gba_arm(rom, 0xE5810000); /* str r0, [r1] */
}

/* Counts the turns of a loop, and the calls that it makes. Only the vblank interrupt is on. */
static cw_image *counting_loop(cw_speed_hints *hints) {
    GByteArray *rom = gba_program();
    gba_store(rom, 2, GBA_IO + 4, 8);
    gba_store(rom, 2, GBA_IO + 0x200, 1);
    size_t loop = rom->len;
    add_one_at(rom, GBA_EWRAM);
    gba_store(rom, 2, GBA_IO + 0x202, 1);
    gba_arm(rom, 0xEB000000); /* bl, over the next */
    gba_branch(rom, ALWAYS, loop);
    *hints = (cw_speed_hints){.idle_loop = GBA_ROM + loop, .skip = {GBA_ROM + rom->len}};
    add_one_at(rom, GBA_EWRAM + 4);
    gba_arm(rom, 0xE12FFF1E); /* bx lr */
    return gba_image(rom, 0);
}

static void count_under(const cw_core_options *options, uint32_t counts[2]) {
    cw_core *core = cw_mgba_driver.open(options, NULL);
    gba_run(core, 3);
    memcpy(counts, gba_region(core, "ewram")->data, 2 * sizeof *counts);
    core->driver->close(core);
}

static void only_turbo_takes_hints(void **state) {
    (void)state;
    cw_core_options options = {.speed = CW_SPEED_EXACT};
    cw_image *image = counting_loop(&options.hints);
    options.image = image;
    uint32_t counts[2];
    count_under(&options, counts);
    assert_true(counts[0] > 1000 && counts[1] > 1000);

    options.speed = CW_SPEED_TURBO;
    cw_core *core = cw_mgba_driver.open(&options, NULL);
    bool takes_hints = ((cw_mgba *)core)->tested_version;
    core->driver->close(core);
    if (takes_hints) {
        count_under(&options, counts);
        assert_true(counts[0] < 10 && counts[1] == 0);
    }
    for (lockstep_mode mode = LOCKSTEP_MOVE; mode <= LOCKSTEP_REWIND; mode++) {
        assert_true(lockstep_agrees(&(lockstep_plan){&cw_mgba_driver, options, CW_SPEED_TURBO, mode,
                                                     .steps = 6, .max_step_frames = 2,
                                                     .same_states = true}));
        options.hints.idle_loop = 0; /* so that frames end all round the loop */
    }
    fixture_image_free(image);
}

static void sweep(lockstep_mode mode, int steps, const char *folders) {
    lockstep_plan plan = {&cw_mgba_driver, {.clock_unix = GBA_CLOCK_START},
                          .mode = mode,    .steps = steps,
                          .seed = 1,       .same_states = mode == LOCKSTEP_SWITCH_SPEED};
    lockstep_outside_roms(&plan, CW_SYSTEM_GBA, folders);
}

#define SWEEP(name, mode, steps, folders)                                                          \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        sweep(mode, steps, folders);                                                               \
    }
SWEEP(outside_games_agree, LOCKSTEP_PLAY, 8100, "games-*")
SWEEP(local_games_agree, LOCKSTEP_PLAY, 8100, "local")
SWEEP(outside_games_move, LOCKSTEP_SWITCH_SPEED, 2000, "games-*")
SWEEP(local_games_move, LOCKSTEP_SWITCH_SPEED, 2000, "local")
SWEEP(test_roms_agree, LOCKSTEP_PLAY, 100, "tests-*")
SWEEP(test_roms_move, LOCKSTEP_SWITCH_SPEED, 100, "tests-*")

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_game_agrees_at_both_speeds),
        cmocka_unit_test(cores_on_threads_keep_to_themselves),
        cmocka_unit_test(a_damaged_state_changes_nothing),
        cmocka_unit_test(a_state_loads_without_its_variables),
        cmocka_unit_test(mgba_savestates_import),
        cmocka_unit_test(lines_are_drawn_when_they_change),
        cmocka_unit_test(endless_bios_calls_are_cut_short),
        cmocka_unit_test(a_loop_that_takes_no_time_ends_its_frame),
        cmocka_unit_test(a_rom_too_short_for_a_header_is_refused),
        cmocka_unit_test(only_turbo_takes_hints),
        cmocka_unit_test(outside_games_agree),
        cmocka_unit_test(local_games_agree),
        cmocka_unit_test(outside_games_move),
        cmocka_unit_test(local_games_move),
        cmocka_unit_test(test_roms_agree),
        cmocka_unit_test(test_roms_move),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, load_game, free_game);
}
