#include "tests/unit/fixtures.h"

static void a_long_message_is_cut_between_characters(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("");
    for (int i = 0; i < 2000; i++)
        g_string_append(text, "é");
    cw_error error;
    assert_false(cw_fail(&error, CW_NO_PATH, "%s", text->str));
    assert_int_equal(strlen(error.message), sizeof error.message - 2);
    assert_true(g_utf8_validate(error.message, -1, NULL));
    assert_string_equal(cw_status_code(error.status), "no_path");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_message_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
