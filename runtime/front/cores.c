/* cartwright cores: what is installed, and what each core can be trusted with. */
#include "runtime/console/trust.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/core_trial.h"

enum { DEFAULT_STEPS = 100, MAX_STEPS = 100000 };

static json_t *describe_installed(const cw_installed_core *core) {
    json_t *extensions = json_array();
    g_auto(GStrv) listed = g_strsplit(core->extensions, "|", -1);
    for (char **extension = listed; *extension; extension++)
        json_array_append_new(extensions, cw_json_string(*extension));
    return json_pack("{so so so so ss*}", "name", cw_json_string(core->name), "version",
                     cw_json_string(core->version), "path",
                     cw_json_string(*core->path ? core->path : NULL), "extensions", extensions,
                     "error", core->problem.status ? core->problem.message : NULL);
}

static json_t *list_installed(const char *extension) {
    g_autoptr(GArray) cores = cw_installed_cores(extension);
    cw_installed_core built_in = {.name = "mgba", .extensions = "gb|gbc|gba"};
    g_strlcpy(built_in.version, cw_mgba_version(), sizeof built_in.version);
    json_t *list = json_pack("[o]", describe_installed(&built_in));
    for (guint i = 0; i < cores->len; i++)
        json_array_append_new(list,
                              describe_installed(&g_array_index(cores, cw_installed_core, i)));
    return list;
}

static void print_installed(const json_t *cores) {
    printf("%-26s %-22s %s\n", "CORE", "VERSION", "TAKES");
    for (size_t i = 0; i < json_array_size(cores); i++) {
        const json_t *core = json_array_get(cores, i);
        g_autofree char *takes = cw_json_join(json_object_get(core, "extensions"), NULL);
        printf("%-26s %-22s %s\n", cw_json_text(core, "name"), cw_json_text(core, "version"),
               cw_json_text(core, "error") ?: takes);
    }
}

/* A new {name, version, memory, measured}. `core` may be NULL. */
static json_t *measure(cw_invocation *call, cw_rom *rom, const char *core, int64_t steps) {
    cw_console_options options = {.core = core, .speed = call->play.speed};
    g_autoptr(cw_console) console = cw_console_open(rom, &options, &call->error);
    json_t *measured = console ? cw_core_trial(console, (size_t)steps, &call->error) : NULL;
    if (!measured)
        return NULL;
    cw_error unkept;
    if (!cw_trust_keep(console, measured, &unkept))
        fprintf(stderr, "`status` will not know of this. %s\n", unkept.message);
    g_autofree char *memory = cw_memory_describe(&console->memory);
    json_t *row = cw_settings_core(console->core);
    cw_json_set_text(row, "memory", memory);
    json_object_set_new(row, "measured", measured);
    return row;
}

/* One core's failure does not hide the others. If all fail, the first's error is left set. */
static json_t *measure_all(cw_invocation *call, cw_rom *rom, int64_t steps) {
    json_auto_t *installed = call->play.core ? NULL : list_installed(rom->image.extension);
    json_auto_t *rows = json_array();
    cw_error first_failure = {CW_OK, ""};
    bool any = false;
    for (size_t i = 0; i < json_array_size(installed); i++) {
        json_t *core = json_array_get(installed, i);
        if (!cw_json_lists(json_object_get(core, "extensions"), rom->image.extension))
            continue;
        const char *name = cw_json_text(core, "name");
        fprintf(stderr, "Measuring %s.\n", name);
        json_t *row = measure(call, rom, cw_json_text(core, "path") ?: name, steps);
        any |= row != NULL;
        if (!row && first_failure.status == CW_OK)
            first_failure = call->error;
        json_array_append_new(rows, row
                                        ?: json_pack("{ss sO ss}", "name", name, "version",
                                                     json_object_get(core, "version"), "error",
                                                     call->error.message));
    }
    if (json_array_size(rows) == 0) /* the core that was named, or the advice on installing one */
        return json_pack("[o]", measure(call, rom, call->play.core, steps));
    call->error = first_failure;
    return any ? json_incref(rows) : NULL;
}

static const char *verdict(const json_t *measured, const char *key) {
    const json_t *value = json_object_get(measured, key);
    return json_is_true(value) ? "yes" : json_is_false(value) ? "no" : "unknown";
}

static void print_measured(const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *measured = json_object_get(row, "measured");
        printf("%s%s %s\n", i ? "\n" : "", cw_json_text(row, "name"), cw_json_text(row, "version"));
        if (measured)
            printf("  readable memory   %s: %s\n  answers buttons   %s\n  repeatable boots  %s\n"
                   "  exact restore     %s\n  speed             %" PRId64 " frames a second\n",
                   verdict(measured, "readable_memory"), cw_json_text(row, "memory"),
                   verdict(measured, "answers_buttons"), verdict(measured, "repeatable_boots"),
                   verdict(measured, "exact_restore"),
                   cw_json_int(measured, "frames_per_second", 0));
        const char *remark = cw_json_text(row, "error") ?: cw_json_text(measured, "note");
        if (remark)
            printf("  %s\n", remark);
    }
}

static int cores(cw_invocation *call) {
    int64_t steps = DEFAULT_STEPS;
    if (!cw_option_int(call, "steps", 2, MAX_STEPS, &steps))
        return CW_EXIT_BAD_INPUT;
    if (!call->argument_count &&
        (call->play.core || call->play.speed || cw_option_text(call, "steps"))) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT, "To measure a core, give a ROM too.");
        return CW_EXIT_BAD_INPUT;
    }
    if (!call->argument_count) {
        json_auto_t *installed = list_installed("");
        (call->json ? cw_print_json : print_installed)(installed);
        return CW_EXIT_DONE;
    }
    g_autoptr(cw_rom) rom = cw_rom_open(call->arguments[0], &call->error);
    json_auto_t *rows = rom ? measure_all(call, rom, steps) : NULL;
    if (!rows)
        return cw_exit_for_error(call);
    (call->json ? cw_print_json : print_measured)(rows);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_cores_subcommand = {
    .name = "cores",
    .arguments = "[ROM]",
    .max_arguments = 1,
    .summary = "List the cores or, with a ROM, measure what each can be trusted with. `status` "
               "then reports it.",
    .example = "cartwright cores game.nes",
    .takes = CW_TAKES_CORE,
    .options = (const cw_option[]){{"steps", "N", "how many steps of 24 frames to try (100)"}, {0}},
    .run = cores,
};
