/* The man page and the shells' completions, made from the table of subcommands. */
#include "runtime/front/subcommands.h"

static const char page_head[] =
    ".SH NAME\ncartwright \\- let programs play cartridge games\n"
    ".SH SYNOPSIS\n.B cartwright\n.I SUBCOMMAND\n[\\fIARGUMENT\\fR...] [\\fIOPTION\\fR...]\n"
    ".SH DESCRIPTION\n"
    "Cartwright acts in a game, waits until the game is ready, and says what happened.\n"
    "Results go to standard output, and progress to standard error.\n"
    ".SH SUBCOMMANDS\n";

static const char page_tail[] =
    ".SH EXIT STATUS\n0 done, 1 the thing checked failed, 2 bad input.\n"
    ".SH FILES\n"
    ".TP\n.I $XDG_DATA_HOME/cartwright/savestates\nThe runs, unless \\-\\-store names a folder.\n"
    ".TP\n.I $XDG_DATA_HOME/cartwright/profiles\nYour own profiles.\n"
    ".SH SEE ALSO\nThe manual is in\n.IR /usr/share/doc/cartwright ,\n"
    "or the same folder under another prefix.\n";

/* `markup`, then `text` as one line that roff takes literally. */
static void add_line(GString *page, const char *markup, const char *text) {
    g_string_append_printf(page, "%s\\&", markup);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter == '-')
            g_string_append(page, "\\-");
        else if (letter == '\n')
            g_string_append(page, "\n\\&");
        else if (letter > '~')
            g_string_append_printf(page, "\\[u%04X]", letter);
        else if (strchr("\\'`\"~^", *at))
            g_string_append_printf(page, "\\N'%u'", letter);
        else
            g_string_append_c(page, *at);
    }
    g_string_append_c(page, '\n');
}

static void add_subcommand(GString *page, const cw_subcommand *subcommand) {
    g_autofree char *usage = cw_subcommand_usage(subcommand);
    g_autoptr(GPtrArray) options = cw_subcommand_options(subcommand);
    add_line(page, ".SS ", usage);
    add_line(page, "", subcommand->summary);
    for (guint i = 0; i < options->len; i++) {
        const cw_option *option = options->pdata[i];
        g_autofree char *form = g_strjoin(" ", option->name, option->value, NULL);
        add_line(page, ".TP\n.B \\-\\-", form);
        add_line(page, "", option->help);
    }
    add_line(page, ".PP\nExample:\n.IP\n", subcommand->example);
}

static int manual(cw_invocation *call) {
    g_autoptr(GString) page = g_string_new("");
    g_string_printf(page, ".TH CARTWRIGHT 1 \"\" \"Cartwright %s\"\n.nh\n.ad l\n%s", cw_version(),
                    page_head);
    for (size_t i = 0; cw_subcommands[i]; i++)
        add_subcommand(page, cw_subcommands[i]);
    g_string_append(page, page_tail);
    return cw_finish(call, json_pack("{ss}", "roff", page->str), "%s", g_strchomp(page->str));
}

const cw_subcommand cw_manual_subcommand = {
    .name = "manual",
    .arguments = "",
    .summary = "Print the man page.",
    .example = "cartwright manual | man -l -",
    .run = manual,
};

/* Takes `word`. */
static void offer(GPtrArray *words, char *word, const char *begun) {
    if (g_str_has_prefix(word, begun) &&
        !g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
        g_ptr_array_add(words, word);
    else
        g_free(word);
}

/* `typed` has `count` whole words, and then the one that is begun. */
static void offer_for(GPtrArray *words, const cw_subcommand *subcommand, const char *const *typed,
                      guint count) {
    g_auto(GStrv) name = g_strsplit(subcommand->name, " ", -1);
    guint matched = 0;
    while (matched < count && g_strcmp0(name[matched], typed[matched]) == 0)
        matched++;
    if (name[matched] && matched == count)
        offer(words, g_strdup(name[matched]), typed[count]);
    if (name[matched] || *typed[count] != '-')
        return;
    g_autoptr(GPtrArray) options = cw_subcommand_options(subcommand);
    for (guint i = 0; i < options->len; i++)
        offer(words, g_strconcat("--", ((cw_option *)options->pdata[i])->name, NULL), typed[count]);
}

static int complete(cw_invocation *call) {
    const char *const *typed = *call->passed_on ? call->passed_on : (const char *const[]){"", NULL};
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; cw_subcommands[i]; i++)
        offer_for(words, cw_subcommands[i], typed, g_strv_length((char **)typed) - 1);
    json_t *list = json_array();
    for (guint i = 0; i < words->len; i++) {
        json_array_append_new(list, json_string(words->pdata[i]));
        if (!call->json)
            puts(words->pdata[i]);
    }
    return cw_finish(call, list, NULL);
}

const cw_subcommand cw_complete_subcommand = {
    .name = "complete",
    .arguments = "",
    .summary = "List what the last word after -- can become. The shells' completions ask this.",
    .example = "cartwright complete -- profile v",
    .passes_on = true,
    .run = complete,
};
