/* The batch from C, where the sanitizers see it. tests/python/ has the rest. */
#include "tests/unit/fixtures.h"

#include "runtime/play/batch.h"

static void rewards_compare_valid_readings_only(void **state) {
    (void)state;
    cw_term term = {CW_TERM_CHANGE, {"score"}, 2};
    cw_ending ending = {{{"lives", CW_BELOW | CW_EQUAL, 0}, {"mode", CW_EQUAL, 3}}, -7};
    cw_scorer *scorer = cw_scorer_new(&(cw_task){&term, 1, &ending, 1, 0});
    static const struct {
        int64_t values[3];
        bool valid[3];
        bool ended;
        int reward;
    } steps[] = {
        {{50, 1, 3}, {1, 1, 1}, false, 0}, /* the first valid reading is the baseline */
        {{0, 0, 3}, {0, 0, 1}, false, 0},
        {{53, 0, 2}, {1, 1, 1}, false, 6},
        {{52, 0, 3}, {1, 1, 1}, true, -9},
    };
    cw_scorer_begin(scorer, (int64_t[3]){0}, (bool[3]){0});
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        bool ended;
        double reward = cw_scorer_step(scorer, steps[i].values, steps[i].valid, &ended);
        assert_true(reward == steps[i].reward);
        assert_int_equal(ended, steps[i].ended);
    }
    cw_scorer_free(scorer);
}

static void count_job(void *counts, int index, bool on_caller) {
    (void)on_caller;
    ((int *)counts)[index]++;
}

static void a_round_runs_each_job_once(void **state) {
    (void)state;
    int counts[7] = {0};
    cw_pool *pool = cw_pool_new(3, G_N_ELEMENTS(counts), NULL);
    for (int round = 1; round <= 5000; round++) {
        cw_pool_run(pool, count_job, counts);
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            assert_int_equal(counts[i], round);
    }
    cw_pool_free(pool);
}

enum { COUNT = 3, DEPTH = 2, HEIGHT = 50, WIDTH = 70 };

/* A digest of all that the batch wrote over a few episodes. */
static char *play_episodes(int threads) {
    cw_rom *rom = cw_rom_open(GAME_GB, NULL);
    cw_term term = {CW_TERM_NOVELTY, {"scene", "menu.kind"}, 1};
    cw_batch_options options = {.count = COUNT,
                                .threads = threads,
                                .sticky = 0.25,
                                .noop_max = 30,
                                .max_steps = 8,
                                .autoreset = CW_AUTORESET_SAME_STEP,
                                .task = {&term, 1},
                                .width = WIDTH,
                                .height = HEIGHT,
                                .fields = (const char *[]){"scene"},
                                .field_count = 1,
                                .frame_stack = DEPTH};
    cw_error error;
    g_autoptr(cw_batch) batch = cw_batch_open(rom, &options, &error);
    cw_rom_close(rom);
    assert_non_null(batch);
    static struct {
        uint8_t screens[2][COUNT * DEPTH * HEIGHT * WIDTH * 3];
        int64_t values[COUNT * DEPTH];
        double rewards[COUNT];
        bool truncated[COUNT];
    } out;
    memset(&out, 0, sizeof out);
    cw_batch_output output = {{out.screens[0], out.values, NULL},
                              .rewards = out.rewards,
                              .truncated = out.truncated,
                              .final.screens = out.screens[1]};
    assert_false(cw_batch_step(batch, (int64_t[COUNT]){0}, &output, &error));
    assert_int_equal(error.status, CW_RESET_NEEDED);
    cw_reset resets[COUNT] = {{.seeded = true}, {.seeded = true, 1}, {.seeded = true, 2}};
    assert_true(cw_batch_reset(batch, resets, &output, &error));

    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    double total = 0;
    for (int step = 1; step <= 20; step++) {
        assert_true(cw_batch_step(batch, (int64_t[]){7, step % 9, 5}, &output, &error));
        assert_int_equal(out.truncated[2], step % 8 == 0);
        total += out.rewards[0];
        g_checksum_update(digest, (const uint8_t *)&out, sizeof out);
    }
    assert_true(total > 0);
    return g_strdup(g_checksum_get_string(digest));
}

static void threads_change_nothing(void **state) {
    (void)state;
    g_autofree char *alone = play_episodes(1), *together = play_episodes(3);
    assert_string_equal(alone, together);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewards_compare_valid_readings_only),
        cmocka_unit_test(a_round_runs_each_job_once),
        cmocka_unit_test(threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
