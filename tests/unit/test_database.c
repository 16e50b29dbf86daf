/* A run stored in the first format opens in this version, and would migrate to a later one. */
#include "runtime/play/play.h"
#include "runtime/store/runs.h"
#include "runtime/tools/replay.h"
#include "tests/unit/fixtures.h"

#include <ftw.h>
#include <stdio.h>

static const char *const FIXTURES[][2] = {
    {CW_TESTS_DIR "/carts/format-1/gb-mgba.cwrun", GAME_GB},
    {CW_TESTS_DIR "/carts/format-1/gb-gambatte.cwrun", GAME_GB},
    {CW_TESTS_DIR "/carts/format-1/gba-mgba.cwrun", GAME_GBA},
};

static int make_store(void **store) {
    return !(*store = g_dir_make_tmp(NULL, NULL));
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_store(void **store) {
    g_autofree char *path = *store;
    return nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static void expect_in_answer(cw_play *play, const char *method, const char *params,
                             const char *wanted) {
    cw_error error;
    const char *answer = cw_play_call(play, method, params, &error);
    if (error.status != CW_OK || !strstr(answer, wanted))
        fail_msg("%s answered %s", method, answer);
}

static void the_first_format_opens_whole(void **store) {
    for (size_t i = 0; i < G_N_ELEMENTS(FIXTURES); i++) {
        g_autofree char *name = cw_runs_import(*store, FIXTURES[i][0], NULL, NULL);
        assert_non_null(name);
        g_autoptr(cw_rom) rom = cw_rom_open(FIXTURES[i][1], NULL);
        g_autoptr(cw_play) play =
            cw_play_open(rom, &(cw_play_options){.store = *store, .run = name}, NULL);
        assert_non_null(play);
        expect_in_answer(play, "notes", NULL, "downstairs");
        expect_in_answer(play, "restore", "{\"id\": \"loft\"}", "\"notes\":\"in the loft\"");
        expect_in_answer(play, "walk_to", "[4, 4]", "{\"map\":\"loft\",\"x\":4,\"y\":4}");
        cw_error error;
        json_auto_t *report = cw_replay(play->run, rom, &(cw_replay_options){0}, &error);
        assert_true(cw_json_flag(report, "identical"));
    }
}

static int count(cw_database *database, const char *sql) {
    g_autoptr(cw_query) query = cw_database_query(database, NULL, sql, "");
    bool has_row;
    return cw_query_step(database, query, &has_row, NULL) ? sqlite3_column_int(query, 0) : -1;
}

static cw_database *open_with_step(const char *path, const char *step) {
    g_autofree const char **steps = g_new(const char *, cw_run_schema.count + 1);
    memcpy(steps, cw_run_schema.steps, cw_run_schema.count * sizeof(char *));
    steps[cw_run_schema.count] = step;
    return cw_database_open(path, &(cw_schema){steps, cw_run_schema.count + 1}, true, NULL);
}

static void an_older_store_is_migrated_whole_after_a_backup(void **store) {
    g_autofree char *name = cw_runs_import(*store, FIXTURES[0][0], NULL, NULL);
    g_autofree char *path = cw_run_path(*store, name);
    g_autofree char *backup_path = g_strdup_printf("%s.format-%d", path, cw_run_schema.count);
    assert_null(open_with_step(path, "DELETE FROM journal; this step fails half way"));
    g_autoptr(cw_database) later = open_with_step(path, "ALTER TABLE journal ADD mood DEFAULT 1");
    g_autoptr(cw_database) backup = cw_database_open(backup_path, &cw_run_schema, false, NULL);
    assert_true(later && backup);
    assert_true(count(backup, "SELECT count(*) FROM journal") > 5);
    assert_int_equal(count(later, "SELECT sum(mood) FROM journal"),
                     count(backup, "SELECT count(*) FROM journal"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_first_format_opens_whole, make_store, remove_store),
        cmocka_unit_test_setup_teardown(an_older_store_is_migrated_whole_after_a_backup, make_store,
                                        remove_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
