#include "runtime/front/cli.h"

#include <float.h>
#include <glib/gstdio.h>
#include <popt.h>
#include <stdlib.h>

static const struct {
    int group;
    cw_option option;
} shared_options[] = {
    {CW_TAKES_CORE, {"core", "NAME", "mgba, gambatte, another libretro core's name, or PATH.so"}},
    {CW_TAKES_CORE, {"speed", "SPEED", "reference, exact (the default) or turbo"}},
    {CW_TAKES_PROFILE,
     {"profile", "DIR", "a profile's folder, or none; by default chosen by digest"}},
    {CW_TAKES_PROFILE, {"draft", NULL, "serve the profile although it is not verified"}},
    {CW_TAKES_START, {"clock", "ISO8601", "the clock at power-on (2024-01-01T12:00:00Z)"}},
    {CW_TAKES_START, {"save", "FILE", "start with this battery save, which is never written to"}},
    {CW_TAKES_START,
     {"start", "STATE", "start from a checkpoint file, a pin or an mGBA savestate"}},
    {CW_TAKES_STORE, {"store", "DIR", "the folder that holds the runs"}},
    {CW_TAKES_RUN, {"run", "NAME", "start a run with this name, or resume it"}},
    {CW_TAKES_RUN, {"no-run", NULL, "record nothing until a command needs a run"}},
    {CW_TAKES_FORCE, {"force", NULL, "replace the output file if it exists"}},
    {0, {"json", NULL, "print the result as JSON"}},
    {0, {"help", NULL, "print this help"}},
};

static gboolean have_one_name(const void *a, const void *b) {
    return strcmp(((const cw_option *)a)->name, ((const cw_option *)b)->name) == 0;
}

GPtrArray *cw_subcommand_options(const cw_subcommand *subcommand) {
    GPtrArray *options = g_ptr_array_new();
    for (const cw_option *option = subcommand->options; option && option->name; option++)
        g_ptr_array_add(options, (void *)option);
    for (size_t i = 0; i < G_N_ELEMENTS(shared_options); i++)
        if ((shared_options[i].group & subcommand->takes) == shared_options[i].group &&
            !g_ptr_array_find_with_equal_func(options, &shared_options[i].option, have_one_name,
                                              NULL))
            g_ptr_array_add(options, (void *)&shared_options[i].option);
    return options;
}

char *cw_subcommand_usage(const cw_subcommand *subcommand) {
    return g_strdup_printf("cartwright %s %s%s[OPTION...]%s", subcommand->name,
                           subcommand->arguments, *subcommand->arguments ? " " : "",
                           subcommand->passes_on ? " [-- ARGUMENT...]" : "");
}

static void print_help(const cw_subcommand *subcommand, const GPtrArray *options) {
    g_autofree char *usage = cw_subcommand_usage(subcommand);
    printf("Usage: %s\n\n%s\n\nOptions:\n", usage, subcommand->summary);
    for (guint i = 0; i < options->len; i++) {
        const cw_option *option = options->pdata[i];
        g_autofree char *form = g_strjoin(" ", option->name, option->value, NULL);
        printf("  --%-20s  %s\n", form, option->help);
    }
    printf("\nExample:\n  %s\n", subcommand->example);
}

static struct poptOption *popt_table(const GPtrArray *options) {
    struct poptOption *table = g_new0(struct poptOption, options->len + 1);
    for (guint i = 0; i < options->len; i++) {
        const cw_option *option = options->pdata[i];
        table[i] = (struct poptOption){.longName = option->name,
                                       .shortName = strcmp(option->name, "help") == 0 ? 'h' : 0,
                                       .argInfo = option->value ? POPT_ARG_STRING : POPT_ARG_NONE,
                                       .val = (int)i + 1};
    }
    return table;
}

static bool read_options(cw_invocation *call, poptContext parser, const GPtrArray *options) {
    int code;
    while ((code = poptGetNextOpt(parser)) > 0) {
        const cw_option *option = options->pdata[code - 1];
        g_autofree char *value = poptGetOptArg(parser);
        /* A path need not be UTF-8, and these never become JSON text. */
        json_object_set_new(call->options, option->name,
                            option->value ? json_string_nocheck(value) : json_true());
    }
    call->json = cw_option_flag(call, "json");
    return code == -1 || cw_fail(&call->error, CW_INVALID_ARGUMENT, "%s: %s. See --help.",
                                 poptBadOption(parser, 0), poptStrerror(code));
}

static bool read_play_options(cw_invocation *call, const cw_subcommand *subcommand) {
    const char *speed = cw_option_text(call, "speed");
    call->play = (cw_play_options){
        .core = cw_option_text(call, "core"),
        .profile = cw_option_text(call, "profile"),
        .draft = cw_option_flag(call, "draft"),
        .speed = cw_speed_named(speed),
        .clock = cw_option_text(call, "clock"),
        .save = cw_option_text(call, "save"),
        .start = cw_option_text(call, "start"),
        .store = cw_option_text(call, "store"),
        .run = cw_option_text(call, "run"),
        .record = (subcommand->takes & CW_TAKES_RUN) && !cw_option_flag(call, "no-run"),
    };
    if (call->play.run && cw_option_flag(call, "no-run"))
        return cw_fail(&call->error, CW_INVALID_ARGUMENT, "--run and --no-run exclude each other.");
    return !speed || call->play.speed ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT,
                   "Unknown --speed \"%s\". It is reference, exact or turbo.", speed);
}

static bool read_arguments(cw_invocation *call, poptContext parser,
                           const cw_subcommand *subcommand) {
    call->arguments = poptGetArgs(parser);
    while (call->arguments && call->arguments[call->argument_count])
        call->argument_count++;
    bool too_few = call->argument_count < subcommand->min_arguments;
    return (!too_few && call->argument_count <= subcommand->max_arguments) ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT,
                   "Too %s arguments. Usage: cartwright %s %s (see --help).",
                   too_few ? "few" : "many", subcommand->name, subcommand->arguments);
}

static void print_error(const cw_invocation *call) {
    fprintf(stderr, "cartwright: %s (%s)\n", call->error.message,
            cw_status_code(call->error.status));
    json_auto_t *error =
        json_pack("{s{ss ss}}", "error", "code", cw_status_code(call->error.status), "message",
                  call->error.message);
    if (call->json)
        cw_print_json(error);
}

int cw_subcommand_run(const cw_subcommand *subcommand, int count, const char **words) {
    int own = 0;
    while (own < count && !(subcommand->passes_on && strcmp(words[own], "--") == 0))
        own++;
    g_autoptr(GPtrArray) options = cw_subcommand_options(subcommand);
    g_autofree struct poptOption *table = popt_table(options);
    poptContext parser = poptGetContext(NULL, own, words, table, POPT_CONTEXT_KEEP_FIRST);
    json_auto_t *given = json_object();
    cw_invocation call = {.options = given, .passed_on = words + MIN(own + 1, count)};

    int status = CW_EXIT_BAD_INPUT;
    bool parsed = read_options(&call, parser, options);
    if (parsed && cw_option_flag(&call, "help")) {
        print_help(subcommand, options);
        status = CW_EXIT_DONE;
    } else if (parsed && read_arguments(&call, parser, subcommand) &&
               read_play_options(&call, subcommand)) {
        status = subcommand->run(&call);
    }
    if (status != CW_EXIT_DONE && call.error.status != CW_OK)
        print_error(&call);
    poptFreeContext(parser);
    return status;
}

const char *cw_option_text(const cw_invocation *call, const char *name) {
    return cw_json_text(call->options, name);
}

bool cw_option_flag(const cw_invocation *call, const char *name) {
    return cw_json_flag(call->options, name);
}

bool cw_option_int(cw_invocation *call, const char *name, int64_t min, int64_t max,
                   int64_t *value) {
    const char *text = cw_option_text(call, name);
    return !text || g_ascii_string_to_signed(text, 10, min, max, value, NULL) ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT,
                   "--%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\".", name,
                   min, max, text);
}

bool cw_option_applies(cw_invocation *call, const char *name, bool applies, const char *needs) {
    return applies || !json_object_get(call->options, name) ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT, "--%s needs %s.", name, needs);
}

int cw_exit_for_error(const cw_invocation *call) {
    return call->error.status == CW_CORE_CRASHED ? CW_EXIT_FAILED : CW_EXIT_BAD_INPUT;
}

void cw_print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DBL_DIG));
    putchar('\n');
}

int cw_finish(const cw_invocation *call, json_t *result, const char *format, ...) {
    if (call->json) {
        cw_print_json(result);
    } else if (format) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *line = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        puts(line);
    }
    json_decref(result);
    return CW_EXIT_DONE;
}

bool cw_check_output(cw_invocation *call, const char *path) {
    GStatBuf status;
    return g_stat(path, &status) != 0 || status.st_size == 0 || cw_option_flag(call, "force") ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT,
                   "%s exists. Choose another name, or replace it with --force.", path);
}

cw_play *cw_open_play(cw_invocation *call, const char *rom_path) {
    g_autoptr(cw_rom) rom = cw_rom_open(rom_path, &call->error);
    return rom ? cw_play_open(rom, &call->play, &call->error) : NULL;
}

cw_rom *cw_open_rom_of(cw_invocation *call, cw_run *run, const char *path) {
    json_auto_t *local = cw_run_meta(run, "local", &call->error);
    path = path ?: cw_local_path(local, "rom");
    if (local && !path && run->is_loose)
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "A run's file does not say where its ROM is. Give the ROM's path after it.");
    else if (local && !path)
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "The ROM of the run \"%s\" is not where it was. Give its path with --rom.",
                     run->name);
    return local && path ? cw_rom_open(path, &call->error) : NULL;
}
