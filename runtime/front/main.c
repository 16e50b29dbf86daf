#include "runtime/front/subcommands.h"

#include <signal.h>

#define ADDRESS_OF(name) &cw_##name##_subcommand,
const cw_subcommand *const cw_subcommands[] = {CW_SUBCOMMANDS(ADDRESS_OF) NULL};

static bool in_group(const cw_subcommand *subcommand, const char *group) {
    return g_str_has_prefix(subcommand->name, group) && subcommand->name[strlen(group)] == ' ';
}

/* `group` is a first word, such as "runs", or NULL for everything. */
static void print_usage(FILE *out, const char *group) {
    fputs("Cartwright lets programs play cartridge games.\n\n"
          "Usage: cartwright SUBCOMMAND [ARGUMENT...] [OPTION...]\n\n",
          out);
    const char *example = group ? NULL : "cartwright demo";
    for (size_t i = 0; cw_subcommands[i]; i++) {
        if (group && !in_group(cw_subcommands[i], group))
            continue;
        const char *summary = cw_subcommands[i]->summary;
        const char *stop = strstr(summary, ". ") ?: summary + strlen(summary);
        fprintf(out, "  %-18s %.*s\n", cw_subcommands[i]->name,
                (int)MIN((size_t)(stop + 1 - summary), strcspn(summary, "\n")), summary);
        example = example ?: cw_subcommands[i]->example;
    }
    fprintf(out,
            "\nEach has --help and --json. Exit status: 0 done, 1 the thing checked failed, 2 bad "
            "input.\n\nExample:\n  %s\n",
            example);
}

static bool asks_for_help(const char *word) {
    static const char *const words[] = {"--help", "-h", "help", NULL};
    return word && g_strv_contains(words, word);
}

static int run(int count, const char **words) {
    const char *first = count > 0 ? words[0] : "", *second = count > 1 ? words[1] : NULL;
    g_autofree char *both = g_strjoin(" ", first, second, NULL);
    const char *group = NULL;
    for (size_t i = 0; cw_subcommands[i]; i++) {
        int used = strcmp(cw_subcommands[i]->name, first) == 0 ? 1 : 2;
        if (used == 1 || strcmp(cw_subcommands[i]->name, both) == 0)
            return cw_subcommand_run(cw_subcommands[i], count - used, words + used);
        group = in_group(cw_subcommands[i], first) ? first : group;
    }
    /* Playproof's client takes us for Python, and names the script that we stand in for. */
    if (g_str_has_suffix(first, "/retroarch/worker.py"))
        return cw_subcommand_run(&cw_playproof_subcommand, count - 1, words + 1);
    if (strcmp(first, "--version") == 0)
        return printf("cartwright %s\n", cw_version()) < 0;
    if (asks_for_help(group ? second : first)) {
        print_usage(stdout, group);
        return CW_EXIT_DONE;
    }
    if (group ? second != NULL : count > 0)
        fprintf(stderr, "cartwright: There is no subcommand \"%s\". See `cartwright %s%s--help`.\n",
                group ? both : first, group ?: "", group ? " " : "");
    else
        print_usage(stderr, group);
    return CW_EXIT_BAD_INPUT;
}

int main(int count, const char **words) {
    /* A closed pipe or a file size limit is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cw_contain_core_faults();
    if (count > 2 && strcmp(words[1], "help") == 0) { /* `help runs list` is `runs list --help` */
        memmove(words + 1, words + 2, (size_t)(count - 2) * sizeof *words);
        words[count - 1] = "--help";
    }
    int status = run(count - 1, words + 1);
    return fflush(stdout) != 0 && status == CW_EXIT_DONE ? CW_EXIT_FAILED : status;
}
