/* Every fuzz target without libFuzzer: its good inputs, what was once found, and a fixed series of
 * mutations. CARTWRIGHT_SEEDS sets how many, in hundredths of the usual number. */
#include "tests/fuzz/target.h"
#include "tests/unit/fixtures.h"

static guint below(GRand *dice, guint end) {
    return end ? (guint)g_rand_int_range(dice, 0, (gint32)end) : 0;
}

static void replace(GArray *bytes, guint at, guint length, const void *with, guint size) {
    g_array_remove_range(bytes, at, length);
    g_array_insert_vals(bytes, at, with, size);
}

static void mutate_once(GRand *dice, GArray *bytes, GBytes *other) {
    static const char *const words[] = {"\n",
                                        "\r\n",
                                        "|",
                                        "\"",
                                        "-1",
                                        "0",
                                        "4294967296",
                                        "9223372036854775807",
                                        "1e999",
                                        "null",
                                        "[]",
                                        "\xFF\xFF\xFF\x7F",
                                        "\xFF\xFF\xFF\xFF",
                                        "\xC3",
                                        "%s%n"};
    guint at = below(dice, bytes->len), length = below(dice, MIN(bytes->len - at, 16) + 1);
    const char *word = words[below(dice, G_N_ELEMENTS(words))];
    size_t size;
    const uint8_t *donor = g_bytes_get_data(other, &size);
    guint from = below(dice, (guint)size), letters = (guint)strlen(word);
    uint8_t byte = (uint8_t)g_rand_int(dice);
    switch (below(dice, 8)) {
    case 0: g_array_set_size(bytes, at); break;
    case 1: replace(bytes, at, length, "", 0); break;
    case 2: replace(bytes, at, 0, word, letters); break;
    case 3: replace(bytes, at, MIN(letters, bytes->len - at), word, letters); break;
    case 4: replace(bytes, at, length, donor + from, MIN((guint)size - from, 64)); break;
    default: replace(bytes, at, MIN(1, bytes->len), &byte, 1);
    }
}

static GBytes *mutation(GRand *dice, const GPtrArray *seeds) {
    GBytes *seed = seeds->pdata[below(dice, seeds->len)];
    g_autoptr(GArray) bytes = g_array_new(false, false, 1);
    g_array_append_vals(bytes, g_bytes_get_data(seed, NULL), (guint)g_bytes_get_size(seed));
    for (guint count = 1 + below(dice, 3); count; count--)
        mutate_once(dice, bytes, seeds->pdata[below(dice, seeds->len)]);
    return g_bytes_new(bytes->data, bytes->len); /* of the exact size, for ASan */
}

static void holds_its_properties(void **state) {
    const fuzz_target *target = *state;
    g_autoptr(GPtrArray) seeds = fuzz_seeds(target), findings = fuzz_findings(target);
    for (guint i = 0; i < seeds->len; i++)
        if (!target->feed(seeds->pdata[i]))
            fail_msg("the good input %u was refused", i);
    for (guint i = 0; i < findings->len; i++)
        target->feed(findings->pdata[i]);

    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    uint32_t rounds = MAX(target->rounds * fixture_seed_count(100) / 100, 40), accepted = 0;
    for (uint32_t round = 0; round < rounds; round++) {
        g_autoptr(GBytes) input = mutation(dice, seeds);
        accepted += target->feed(input);
    }
    /* Mutations that all pass, or all fail, would say little. */
    assert_in_range(accepted, 1, rounds - 1);
}

int main(void) {
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct CMUnitTest));
    for (const fuzz_target *const *target = fuzz_targets; *target; target++) {
        struct CMUnitTest test = {(*target)->name, holds_its_properties,
                                  .initial_state = (void *)*target};
        g_array_append_val(tests, test);
    }
    return _cmocka_run_group_tests("properties", (struct CMUnitTest *)tests->data, tests->len, NULL,
                                   NULL);
}
