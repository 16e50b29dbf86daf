/* The public C API, as a program uses it. */
#include "cartwright.h"
#include "tests/unit/fixtures.h"

static cw_play *open_game(const char *path, const char *core) {
    cw_rom *rom = cw_rom_open(path, NULL);
    cw_play *play = cw_play_open(rom, &(cw_play_options){.core = core}, NULL);
    cw_rom_close(rom);
    assert_non_null(play);
    return play;
}

static char *digest_of(cw_play *play) {
    cw_error error;
    char *digest = g_strdup(cw_play_call(play, "digest", NULL, &error));
    assert_int_equal(error.status, CW_OK);
    return digest;
}

static void assert_alike(cw_play *a, cw_play *b) {
    g_autofree char *first = digest_of(a), *second = digest_of(b);
    assert_string_equal(first, second);
}

static void press(cw_play *play, uint16_t buttons) {
    assert_true(cw_play_step(play, (cw_input[]){{{buttons}, 8}, {{0}, 60}}, 2, NULL));
}

static void a_snapshot_moves_to_another_console_as_bytes(void **state) {
    cw_play *first = open_game(GAME_GB, *state), *second = open_game(GAME_GB, *state);
    cw_play *other_game = open_game(GAME_GBA, NULL);
    press(first, 0);
    press(first, CW_BUTTON_START);
    cw_snapshot *taken = cw_snapshot_new();
    cw_error error;
    assert_false(cw_play_restore(second, taken, &error));
    assert_true(cw_play_snapshot(first, taken, NULL));
    size_t size;
    const uint8_t *bytes = cw_snapshot_bytes(taken, &size);
    assert_null(cw_snapshot_from_bytes(bytes, size - 1, &error));
    assert_int_equal(error.status, CW_CHECKPOINT_CORRUPT);

    cw_snapshot *copy = cw_snapshot_from_bytes(bytes, size, NULL);
    assert_false(cw_play_restore(other_game, copy, &error));
    assert_int_equal(error.status, CW_CHECKPOINT_MISMATCH);
    assert_true(cw_play_restore(second, copy, NULL));
    assert_alike(first, second);
    press(first, CW_BUTTON_A);
    press(second, CW_BUTTON_A);
    assert_alike(first, second);
    cw_snapshot_free(taken);
    cw_snapshot_free(copy);
    cw_play_close(first);
    cw_play_close(second);
    cw_play_close(other_game);
}

static void a_field_in_transition_is_marked_and_the_others_are_read(void **state) {
    (void)state;
    cw_play *play = open_game(GAME_GBA, NULL);
    const char *paths[] = {"player.x", "money", "vault.party[2].hp", "map_shapes[2].width"};
    int fields[4];
    for (int i = 0; i < 4; i++)
        fields[i] = cw_play_field(play, paths[i], NULL);
    assert_int_equal(cw_play_field(play, "money", NULL), fields[1]);
    const char *wrong[] = {"", "player", "player.z", "vault.party[3].hp", "vault.name", "money[1]"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_int_equal(cw_play_field(play, wrong[i], NULL), -1);

    int64_t values[4];
    bool valid[4];
    press(play, 0);
    assert_true(cw_play_read_fields(play, fields, 4, values, valid, NULL));
    assert_memory_equal(valid, ((bool[]){false, true, true, true}), sizeof valid);
    assert_memory_equal(values, ((int64_t[]){0, 300, 0, 20}), sizeof values);
    assert_false(cw_play_read_fields(play, (int[]){99}, 1, values, valid, NULL));
    cw_play_close(play);
}

static void a_bad_step_spends_nothing(void **state) {
    (void)state;
    cw_play *play = open_game(GAME_GB, NULL);
    cw_error error;
    assert_false(cw_play_step(play, (cw_input[]){{{0}, 5}, {{CW_BUTTON_L}, 5}}, 2, &error));
    assert_int_equal(error.status, CW_INVALID_ARGUMENT);
    assert_false(cw_play_step(play, (cw_input[]){{{0}, UINT32_MAX}, {{0}, 2}}, 2, &error));
    assert_int_equal(error.status, CW_BOUND_EXCEEDED);
    assert_non_null(strstr(cw_play_call(play, "advance", "{", &error), "invalid_argument"));
    assert_int_equal(cw_play_frame(play), 0);
    cw_play_close(play);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_snapshot_moves_to_another_console_as_bytes, "mgba"),
        cmocka_unit_test_prestate(a_snapshot_moves_to_another_console_as_bytes, "gambatte"),
        cmocka_unit_test(a_field_in_transition_is_marked_and_the_others_are_read),
        cmocka_unit_test(a_bad_step_spends_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
