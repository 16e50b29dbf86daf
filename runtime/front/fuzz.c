/* `cartwright fuzz`: its options, and its progress in the terminal. */
#include "runtime/tools/fuzz/fuzz.h"

#include "runtime/console/buttons.h"
#include "runtime/console/clock.h"
#include "runtime/front/http/http.h"
#include "runtime/front/http/wall.h"
#include "runtime/front/subcommands.h"

#include <unistd.h>

enum {
    DEFAULT_MEMORY = 256 * CW_MIB,
    DEFAULT_LOOK_AHEAD = 600,
    DEFAULT_MAX_FINDINGS = 20,
    MAX_WORKERS = 1024,
    TERMINAL_US = 250 * 1000,
    LOG_US = 10 * G_USEC_PER_SEC,
    SPARK_WIDTH = 16,
};
static const double DEFAULT_MUTATION_RATE = 0.1;

/* ---- Options ---- */

/* The items of a list with commas, or NULL. */
static char **read_list(const cw_invocation *call, const char *name, const char *otherwise) {
    const char *text = cw_option_text(call, name) ?: otherwise;
    char **items = text ? g_strsplit(*text ? text : " ", ",", -1) : NULL;
    for (char **item = items; item && *item; item++)
        g_strstrip(*item);
    return items;
}

static bool read_memory(cw_invocation *call, size_t *memory) {
    static const char units[] = "KMG";
    const char *text = cw_option_text(call, "memory");
    if (!text)
        return true;
    char *end;
    double size = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_ascii_strup(end, -1));
    const char *power = strchr(units, *unit ?: 'M');
    bool known =
        power && (!*unit || g_strv_contains((const char *[]){"", "B", "IB", NULL}, unit + 1));
    size *= known ? 1024 << 10 * (power - units) : 0;
    if (!(size >= CW_MIB && size <= 1024.0 * 1024 * CW_MIB))
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "--memory takes a size from 1M to 1024G, such as 512M; not \"%s\".", text);
    *memory = (size_t)size;
    return true;
}

static bool read_mutation(cw_invocation *call, cw_mutation *mutation) {
    int64_t player = 0, look_ahead = DEFAULT_LOOK_AHEAD;
    if (!cw_option_int(call, "player", 1, CW_MAX_PLAYERS, &player) ||
        !cw_option_int(call, "look-ahead", 1, CW_MAX_STEP_FRAMES, &look_ahead))
        return false;
    const char *rate = cw_option_text(call, "mutation-rate");
    char *end = NULL;
    *mutation =
        (cw_mutation){0, (int)player, rate ? g_ascii_strtod(rate, &end) : DEFAULT_MUTATION_RATE,
                      (uint32_t)look_ahead};
    if (rate && (*end || !(mutation->rate > 0 && mutation->rate <= 1)))
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "--mutation-rate must be above 0 and at most 1, not \"%s\".", rate);
    g_auto(GStrv) buttons = read_list(call, "buttons", NULL);
    for (char **name = buttons; name && *name; name++) {
        if (!cw_button_named(*name))
            return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                           "--buttons: there is no button \"%s\".", *name);
        mutation->buttons |= cw_button_named(*name);
    }
    return true;
}

static bool read_kinds(cw_invocation *call, cw_fuzz_options *options) {
    g_auto(GStrv) names =
        read_list(call, "find", options->goal ? "crash,lockup" : "crash,lockup,scene");
    options->finds[CW_FINDING_GOAL] = options->goal;
    for (char **name = names; *name; name++) {
        int kind = 0;
        while (kind < CW_FINDING_KINDS && g_ascii_strcasecmp(*name, cw_finding_names[kind]) != 0)
            kind++;
        if (kind == CW_FINDING_GOAL && !options->goal)
            return cw_fail(&call->error, CW_INVALID_ARGUMENT, "--find goal needs --goal.");
        if (kind < CW_FINDING_KINDS)
            options->finds[kind] = true;
        else if (g_ascii_strcasecmp(*name, "none") != 0)
            return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                           "--find takes goal, crash, lockup, scene or none; not \"%s\".", *name);
    }
    return true;
}

static bool read_numbers(cw_invocation *call, cw_fuzz_options *options, int64_t *seconds) {
    int64_t workers = MIN(g_get_num_processors(), MAX_WORKERS),
            seed = g_random_int_range(0, 1000000);
    int64_t frames = 0, findings = DEFAULT_MAX_FINDINGS;
    bool read = cw_option_int(call, "workers", 1, MAX_WORKERS, &workers) &&
                cw_option_int(call, "seed", 0, UINT32_MAX, &seed) &&
                cw_option_int(call, "frames", 1, INT64_MAX / 2, &frames) &&
                cw_option_int(call, "seconds", 1, INT32_MAX, seconds) &&
                cw_option_int(call, "max-findings", 1, 10000, &findings);
    options->workers = (int)workers;
    options->random_seed = (uint32_t)seed;
    options->max_frames = (uint64_t)frames;
    options->max_findings = (int)findings;
    return read;
}

static bool check_start(cw_invocation *call) {
    if (call->play.start || call->play.speed == CW_SPEED_TURBO)
        return cw_fail(
            &call->error, CW_INVALID_ARGUMENT,
            "Findings are confirmed from power-on at reference speed, which rules out %s",
            call->play.start ? "--start. Give the movie or the run that leads there."
                             : "--speed turbo.");
    const char *export = cw_option_text(call, "export");
    return (cw_option_text(call, "listen") || cw_http_check_unused(call)) &&
           (!export || cw_check_output(call, export));
}

static cw_movie *empty_movie(cw_invocation *call, cw_rom *rom) {
    g_autoptr(cw_console) console =
        cw_console_open(rom, &(cw_console_options){.core = call->play.core}, &call->error);
    return console ? cw_movie_new(console) : NULL;
}

/* --save and --clock become the seed's own, so that every finding's movie carries them. */
static cw_movie *open_seed(cw_invocation *call, cw_rom *rom) {
    cw_play_options *play = &call->play;
    cw_error *error = &call->error;
    g_autoptr(cw_movie) seed = call->argument_count > 1
                                   ? cw_movie_open(play->store, call->arguments[1], error)
                                   : empty_movie(call, rom);
    if (!seed || !cw_movie_check_rom(seed, rom, error) ||
        (play->clock && !cw_clock_parse(play->clock, &seed->clock_unix, error)))
        return NULL;
    if (play->save) {
        g_bytes_unref(seed->save);
        if (!(seed->save = cw_file_read(play->save, "battery save", CW_MAX_SAVE_SIZE, error)))
            return NULL;
    }
    play->save = play->clock = NULL;
    g_autoptr(cw_play) trial = cw_movie_open_play(seed, rom, play, error);
    if (!trial)
        return NULL;
    cw_movie_weigh(seed, trial->console);
    for (size_t i = 0; i < json_array_size(seed->caveats); i++)
        fprintf(stderr, "cartwright: %s\n", json_string_value(json_array_get(seed->caveats, i)));
    return cw_movie_check_playable(seed, error) ? g_steal_pointer(&seed) : NULL;
}

static char *choose_folder(const cw_invocation *call) {
    if (cw_option_text(call, "out"))
        return g_canonicalize_filename(cw_option_text(call, "out"), NULL);
    g_autofree char *store = cw_store_dir(call->play.store);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s/fuzz/%s-%08x", store, time, g_random_int());
}

/* ---- Progress ---- */

static void append_sparkline(GString *line, const json_t *history) {
    size_t count = json_array_size(history);
    json_int_t cells[SPARK_WIDTH], most = 1;
    for (size_t i = 0; i < SPARK_WIDTH; i++) {
        const json_t *moment = json_array_get(history, (count - 1) * (i + 1) / SPARK_WIDTH);
        cells[i] = json_integer_value(json_array_get(moment, 2));
        most = MAX(most, cells[i]);
    }
    for (size_t i = 0; i < SPARK_WIDTH; i++)
        g_string_append_unichar(line, (gunichar)(0x2581 + 7 * cells[i] / most));
}

static char *summarise(const json_t *report, bool with_plot) {
    double seconds = json_number_value(json_object_get(report, "seconds"));
    GString *line = g_string_new("");
    g_string_printf(line, "%.0f s, %.2fM frames, %" PRId64 " cells", seconds,
                    (double)cw_json_int(report, "frames", 0) / 1e6,
                    cw_json_int(report, "cells", 0));
    if (with_plot)
        append_sparkline(g_string_append_c(line, ' '), json_object_get(report, "history"));
    if (json_object_get(report, "counted"))
        g_string_append_printf(line, ", %" PRId64 " counted", cw_json_int(report, "counted", 0));
    g_string_append_printf(line, ", %" PRId64 " MiB, %zu found",
                           cw_json_int(report, "archive_bytes", 0) / CW_MIB,
                           json_array_size(json_object_get(report, "findings")));
    if (cw_json_flag(report, "confirming_goal"))
        g_string_append(line, ", confirming the goal");
    return g_string_free(line, false);
}

static void print_finding(FILE *out, const json_t *report, const json_t *finding) {
    const char *detail = cw_json_text(finding, "detail") ?: "";
    g_autofree char *one_line = g_strdelimit(g_strdup(detail), "\n\r\033", ' ');
    fprintf(out, "%s%s%s: %" PRId64 " frames, %s/%s, run %s\n", cw_json_text(finding, "name"),
            *detail ? " " : "", one_line, cw_json_int(finding, "frames", 0),
            cw_json_text(report, "folder"),
            cw_json_text(finding, "movie") ?: cw_json_text(finding, "picture"),
            cw_json_text(finding, "run"));
}

/* Until the search ends, the time is up, or a signal comes. */
static void follow(cw_fuzz *fuzz, int64_t seconds) {
    bool terminal = isatty(STDERR_FILENO);
    const char *wipe = terminal ? "\r\033[K" : "";
    int64_t now = g_get_monotonic_time(), due = now;
    int64_t end = seconds ? now + seconds * G_USEC_PER_SEC : INT64_MAX;
    size_t told = 0;
    while (cw_fuzz_tend(fuzz) && !cw_stop_signal() && (now = g_get_monotonic_time()) < end) {
        if (now < due)
            continue;
        due = now + (terminal ? TERMINAL_US : LOG_US);
        json_auto_t *report = cw_fuzz_report(fuzz);
        const json_t *findings = json_object_get(report, "findings");
        fputs(wipe, stderr);
        for (; told < json_array_size(findings); told++)
            print_finding(stderr, report, json_array_get(findings, told));
        g_autofree char *line = summarise(report, terminal);
        fprintf(stderr, "%s%s", line, terminal ? "" : "\n");
    }
    fputs(wipe, stderr);
}

static int conclude(cw_invocation *call, cw_fuzz *fuzz) {
    json_t *report = cw_fuzz_report(fuzz);
    const json_t *findings = json_object_get(report, "findings");
    bool missed = cw_option_text(call, "goal") && !cw_json_flag(report, "goal_found");
    for (size_t i = 0; !call->json && i < json_array_size(findings); i++)
        print_finding(stdout, report, json_array_get(findings, i));
    g_autofree char *line = summarise(report, false);
    cw_finish(call, report, "%s.%s", line, missed ? " The goal was not reached." : "");
    return missed ? CW_EXIT_FAILED : CW_EXIT_DONE;
}

static int search(cw_invocation *call, const cw_fuzz_options *options, int64_t seconds) {
    g_autoptr(cw_fuzz) fuzz = cw_fuzz_open(options, &call->error);
    cw_http *http = NULL;
    cw_wall_show(fuzz);
    if (!fuzz || (cw_option_text(call, "listen") &&
                  !(http = cw_http_start(call, NULL, NULL, (char *[]){NULL}, stderr))))
        return cw_exit_for_error(call);
    fprintf(stderr, "Searching with --seed %u --out %s\n", options->random_seed, options->folder);
    cw_stop_on_signals(NULL, NULL);
    cw_fuzz_start(fuzz);
    follow(fuzz, seconds);
    bool done = cw_fuzz_finish(fuzz, &call->error);
    cw_wall_end();
    if (http)
        cw_http_finish(http);
    return done ? conclude(call, fuzz) : cw_exit_for_error(call);
}

static int fuzz_game(cw_invocation *call) {
    g_auto(GStrv) novelty = read_list(call, "novelty", NULL);
    g_auto(GStrv) count = read_list(call, "count", NULL);
    g_auto(GStrv) imports = read_list(call, "import", NULL);
    g_autofree char *folder = choose_folder(call);
    cw_fuzz_options options = {.folder = folder,
                               .goal = cw_option_text(call, "goal"),
                               .novelty = novelty,
                               .count = count,
                               .imports = imports,
                               .export = cw_option_text(call, "export"),
                               .random = cw_option_flag(call, "random"),
                               .memory = DEFAULT_MEMORY};
    int64_t seconds = 0;
    if (!check_start(call) || !read_memory(call, &options.memory) ||
        !read_mutation(call, &options.mutation) || !read_kinds(call, &options) ||
        !read_numbers(call, &options, &seconds))
        return CW_EXIT_BAD_INPUT;
    g_autoptr(cw_rom) rom = options.rom = cw_rom_open(call->arguments[0], &call->error);
    g_autoptr(cw_movie) seed = rom ? open_seed(call, rom) : NULL;
    options.seed = seed;
    options.play = call->play;
    return seed ? search(call, &options, seconds) : cw_exit_for_error(call);
}

static const cw_option options[] = {
    {"goal", "LUA", "stop when this holds: Lua over fields and u8(ADDRESS), or a .lua file"},
    {"find", "KIND,...", "crash, lockup, scene or none; all of them, but no scenes with a goal"},
    {"max-findings", "N", "how many of each kind to save (20)"},
    {"out", "DIR", "the folder for findings; a search that is in it goes on"},
    {"frames", "N", "stop after searching so many frames"},
    {"seconds", "N", "stop after so long"},
    {"novelty", "FIELD,...",
     "what makes a cell: ram, place or a profile's fields (ram; with no movie, also place)"},
    {"count", "FIELD,...", "count the combinations of these fields, without steering by them"},
    {"mutation-rate", "P", "the share of the movie's steps that are changed (0.1)"},
    {"look-ahead", "FRAMES", "the longest that a try goes on with nothing new (600)"},
    {"buttons", "NAME,...", "the buttons to press; by default all"},
    {"player", "N", "the only controller to mutate; by default each"},
    {"memory", "SIZE", "the most that the archive takes, such as 64M or 2G (256M)"},
    {"workers", "N", "by default one for each core"},
    {"seed", "N", "of the random choices; with one worker, the search repeats"},
    {"random", NULL, "play at random instead of searching, for comparison"},
    {"import", "FILE,...", "first take in what other searches exported"},
    {"export", "FILE", "at the end, write the best states for other searches"},
    CW_ADDRESS_OPTIONS,
    {0},
};

const cw_subcommand cw_fuzz_subcommand = {
    .name = "fuzz",
    .arguments = "ROM [MOVIE]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary =
        "Search for a goal, crashes, lock-ups and new scenes, around a movie or a run or from "
        "power-on. Each finding is minimised, confirmed, and saved as a run, a movie and a "
        "picture.",
    .example = "cartwright fuzz tests/carts/lanternfall.gb --goal 'money == 65535' --out glitch",
    .takes = CW_TAKES_CORE | CW_TAKES_GAME | CW_TAKES_STORE | CW_TAKES_FORCE,
    .options = options,
    .run = fuzz_game,
};
