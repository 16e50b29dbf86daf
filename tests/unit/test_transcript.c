#include "runtime/actions/transcript.h"
#include "tests/unit/fixtures.h"

/* `glimpses` and `pages` have "|" between their items. A glimpse under a menu begins with ">". */
static void expect(const char *glimpses, const char *pages) {
    cw_transcript transcript = {0};
    g_auto(GStrv) seen = g_strsplit(glimpses, "|", -1);
    for (char **text = seen; *text; text++)
        if (**text == '>')
            cw_transcript_see_question(&transcript, *text + 1);
        else
            cw_transcript_see(&transcript, *text);
    json_auto_t *list = cw_transcript_since(&transcript, 0);
    g_autofree char *joined = cw_json_join(list, NULL);
    g_autoptr(GString) wanted = g_string_new(pages);
    g_string_replace(wanted, "|", ", ", 0);
    assert_string_equal(joined, wanted->str);
    cw_transcript_clear(&transcript);
}

static void text_that_prints_is_one_page(void **state) {
    (void)state;
    expect("|H|Hi |Hi you\n|Hi you\nthere|Hi you\nthere", "Hi you there");
}

static void text_that_scrolls_is_not_repeated(void **state) {
    (void)state;
    expect("one\ntwo|two|two\nth|two\nthree|three\nfour", "one two three four");
}

static void a_repeated_message_counts_twice(void **state) {
    (void)state;
    expect("Hit!||Hit!|H|Hit!", "Hit!|Hit!|Hit!");
}

static void a_question_that_shows_again_under_its_menu_counts_once(void **state) {
    (void)state;
    expect("So\nis it?||>So\nis it?|>So\nis it?|Good.", "So is it?|Good.");
    expect("Hello.||>Is it?", "Hello.|Is it?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_that_prints_is_one_page),
        cmocka_unit_test(text_that_scrolls_is_not_repeated),
        cmocka_unit_test(a_repeated_message_counts_twice),
        cmocka_unit_test(a_question_that_shows_again_under_its_menu_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
