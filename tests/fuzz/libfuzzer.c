/* libFuzzer's way in: CARTWRIGHT_FUZZ=TARGET fuzz_parser [-flag...] CORPUS. Without the variable it
 * lists the targets. */
#include "tests/fuzz/target.h"

#include <signal.h>
#include <stdio.h>

static const fuzz_target *chosen;

static void sow(const GPtrArray *inputs, const char *corpus, const char *prefix) {
    for (guint i = 0; i < inputs->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/%s-%u", corpus, prefix, i);
        cw_file_write(path, g_bytes_get_data(inputs->pdata[i], NULL) ?: "",
                      g_bytes_get_size(inputs->pdata[i]), NULL);
    }
}

/* g_error ends in a trap, on which libFuzzer would not keep the input. */
static void abort_instead(int signal_number) {
    (void)signal_number;
    abort();
}

CW_API int LLVMFuzzerInitialize(int *count, char ***arguments) {
    const char *name = g_getenv("CARTWRIGHT_FUZZ"), *corpus = (*arguments)[*count - 1];
    for (const fuzz_target *const *target = fuzz_targets; *target; target++)
        if (!name)
            puts((*target)->name);
        else if (strcmp(name, (*target)->name) == 0)
            chosen = *target;
    if (!chosen)
        exit(name != NULL);
    signal(SIGTRAP, abort_instead);
    if (g_file_test(corpus, G_FILE_TEST_IS_DIR)) {
        g_autoptr(GPtrArray) seeds = fuzz_seeds(chosen), findings = fuzz_findings(chosen);
        sow(seeds, corpus, "seed");
        sow(findings, corpus, "found");
    }
    return 0;
}

CW_API int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    chosen->feed(input);
    return 0;
}
