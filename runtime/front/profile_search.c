/* cartwright profile search: steps from the arguments, or line by line from standard input. */
#include "runtime/console/picture.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/search.h"
#include "runtime/tools/steps.h"

#include <unistd.h>

enum { FEW = 10 };

#define STEPS                                                                                      \
    "press BUTTONS [HOLD [SETTLE]], wait FRAMES, at CHECKPOINT, mark, changed, unchanged, up, "    \
    "down, by N, equals N, CHECKPOINT=N, undo, list, picture FILE.png"

typedef struct searching {
    cw_invocation *call;
    cw_play *play;
    cw_run *run; /* only read; or NULL */
    cw_search *search;
    int64_t limit;
} searching;

static void print_candidates(const searching *job, FILE *out) {
    json_auto_t *list = cw_search_list(job->search, (size_t)job->limit);
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *place = cw_ram_format(json_array_get(list, i));
        const char *type;
        json_t *value;
        fprintf(out, "%-16s", place);
        json_object_foreach(json_object_get(json_array_get(list, i), "values"), type, value)
            fprintf(out, "  %s %lld", type, json_integer_value(value));
        fputc('\n', out);
    }
    fprintf(out, "%zu of %zu addresses.\n", json_array_size(list), cw_search_count(job->search));
}

static bool go_to(const searching *job, const char *name, cw_error *error) {
    if (!job->run)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "Name the run of the checkpoint \"%s\" with --run.", name);
    g_autoptr(cw_checkpoint) checkpoint = cw_checkpoint_load(job->run, name, error);
    return checkpoint && cw_play_load(job->play, checkpoint->state, error);
}

static bool compare(const searching *job, cw_comparison comparison, const char *number,
                    cw_error *error) {
    gint64 operand = 0;
    bool is_hex = number && g_ascii_strncasecmp(number, "0x", 2) == 0;
    if (number && !g_ascii_string_to_signed(number + (is_hex ? 2 : 0), is_hex ? 16 : 10,
                                            -(int64_t)UINT32_MAX, UINT32_MAX, &operand, NULL))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "\"%s\" is no number of 32 bits. Write one such as 12, -1 or 0x1F.", number);
    cw_search_keep(job->search, comparison, operand);
    fprintf(stderr, "%zu left\n", cw_search_count(job->search));
    return true;
}

static bool save_picture(const searching *job, const char *path, cw_error *error) {
    g_autofree char *extension = cw_rom_extension(path);
    if (strcmp(extension, "png") != 0)
        return cw_fail(error, CW_INVALID_ARGUMENT, "A picture's name ends in .png, unlike %s.",
                       path);
    g_autoptr(GBytes) png = cw_screen_png(job->play->console->memory.screen, 1);
    return cw_file_write_bytes(path, png, error);
}

static bool is(const char *verb, const char *name) {
    return g_ascii_strcasecmp(verb, name) == 0;
}

static bool do_plain(const searching *job, const char *verb, cw_error *error) {
    static const char *const comparisons[] = {"changed", "unchanged", "up", "down"};
    for (cw_comparison i = 0; i < G_N_ELEMENTS(comparisons); i++)
        if (is(verb, comparisons[i]))
            return compare(job, i, NULL, error);
    if (is(verb, "mark"))
        cw_search_mark(job->search);
    else if (is(verb, "undo"))
        cw_search_undo(job->search);
    else if (is(verb, "list"))
        print_candidates(job, stderr);
    else
        return cw_fail(error, CW_INVALID_ARGUMENT, "\"%s\" is no step. The steps are: " STEPS ".",
                       verb);
    return true;
}

static bool do_step(const searching *job, const char *text, cw_error *error) {
    g_autofree char *verb = g_strndup(text, strcspn(text, " \t"));
    g_autofree char *rest = g_strstrip(g_strdup(text + strlen(verb)));
    const char *equals = strrchr(text, '=');
    cw_step step;
    if (is(verb, "press") || is(verb, "wait"))
        return cw_step_parse(text, cw_play_buttons(job->play), &step, error) &&
               cw_step_run(job->play->console, step, error);
    if (is(verb, "picture"))
        return save_picture(job, rest, error);
    if (equals) {
        g_autofree char *label = g_strstrip(g_strndup(text, (size_t)(equals - text)));
        return go_to(job, label, error) &&
               compare(job, CW_EQUALS, equals + 1 + strspn(equals + 1, " "), error);
    }
    if (is(verb, "at"))
        return go_to(job, rest, error);
    if (is(verb, "by") || is(verb, "equals"))
        return compare(job, is(verb, "by") ? CW_BY : CW_EQUALS, rest, error);
    return do_plain(job, text, error);
}

static bool do_line(const searching *job, const char *line, cw_error *error) {
    g_auto(GStrv) parts = cw_steps_split(line + cw_bom_size(line, strlen(line)));
    for (char **part = parts; *part; part++)
        if (!do_step(job, *part, error))
            return false;
    return true;
}

/* At a terminal a mistake costs only its line. */
static bool read_lines(const searching *job) {
    bool by_hand = isatty(STDIN_FILENO);
    g_autofree char *line = NULL;
    size_t size = 0;
    if (by_hand)
        fputs("Steps: " STEPS ". Ctrl-D ends.\n> ", stderr);
    for (int number = 1; getline(&line, &size, stdin) > 0; number++) {
        cw_error error;
        bool done = do_line(job, line, &error);
        if (!done && !by_hand)
            return cw_fail(&job->call->error, error.status, "Line %d: %s", number, error.message);
        if (!done)
            fprintf(stderr, "%s\n", error.message);
        else if (by_hand && cw_search_count(job->search) <= FEW)
            print_candidates(job, stderr);
        fputs(by_hand ? "> " : "", stderr);
    }
    return true;
}

/* A console at the end of the run, which is left as it is. */
static cw_play *open_at_end(cw_invocation *call, cw_run *run) {
    g_autoptr(cw_rom) rom = cw_rom_open(call->arguments[0], &call->error);
    g_autoptr(cw_play) play =
        rom ? cw_play_open_like(run, rom, &call->play, false, &call->error) : NULL;
    return play && cw_play_catch_up(play, run, NULL, &call->error) ? g_steal_pointer(&play) : NULL;
}

static bool do_all(const searching *job) {
    cw_invocation *call = job->call;
    for (int i = 1; i < call->argument_count; i++)
        if (!do_line(job, call->arguments[i], &call->error))
            return false;
    return call->argument_count > 1 || read_lines(job);
}

static int search(cw_invocation *call) {
    searching job = {.call = call, .limit = 20};
    const char *name = call->play.run;
    call->play.profile = "none";
    if (name && (call->play.start || call->play.save || call->play.clock))
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "A run brings its own state; give no --start, --save or --clock with it.");
    if (call->error.status || !cw_option_int(call, "limit", 1, 100000, &job.limit))
        return CW_EXIT_BAD_INPUT;
    g_autoptr(cw_run) run = job.run =
        name ? cw_run_open(call->play.store, name, CW_READ, &call->error) : NULL;
    g_autoptr(cw_play) play = job.play = run    ? open_at_end(call, run)
                                         : name ? NULL
                                                : cw_open_play(call, call->arguments[0]);
    const char *types = cw_option_text(call, "types") ?: "u8,u16,u32";
    g_autoptr(cw_search) found = job.search =
        play ? cw_search_new(&play->console->memory, types, &call->error) : NULL;
    if (!found || !do_all(&job))
        return cw_exit_for_error(call);
    if (!call->json)
        print_candidates(&job, stdout);
    cw_finish(call,
              json_pack("{sI so}", "count", (json_int_t)cw_search_count(found), "candidates",
                        cw_search_list(found, (size_t)job.limit)),
              NULL);
    return cw_search_count(found) ? CW_EXIT_DONE : CW_EXIT_FAILED;
}

const cw_subcommand cw_profile_search_subcommand = {
    .name = "profile search",
    .arguments = "ROM [STEP...]",
    .min_arguments = 1,
    .max_arguments = G_MAXINT,
    .summary =
        "Find the addresses that behave as you say. Without steps it reads them from "
        "standard input.\nA comparison looks back to the last one, or to `mark`.\nSteps: " STEPS
        ".",
    .example = "cartwright profile search game.gb 'wait 300; press start; mark; press right; up'",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_START,
    .options =
        (const cw_option[]){
            {"types", "LIST", "all, or some of u8 s8 u16 s16be u32 bcd2 bcd3be ... (u8,u16,u32)"},
            {"limit", "N", "how many addresses to list (20)"},
            {"run", "NAME", "begin at this run's end, with its checkpoints; it is only read"},
            {0}},
    .run = search,
};
