/* A run as a movie: the entries that lead to its last state, found by following each restore back
 * to the entry whose state it loaded. */
#include "runtime/tools/movie/format.h"

#include <xxhash.h>

/* What the first reading keeps of an entry. */
typedef struct trace {
    uint64_t state;     /* a hash of its frame and digests */
    int32_t checkpoint; /* the one that it restored, or -1 */
    bool loads, counts;
} trace;

typedef struct tracing {
    cw_run *run;
    cw_movie *movie;
    cw_chain chain;
    GArray *traces;
    bool power_waits; /* for the next frame */
    bool is_turbo, has_ending;
    cw_digests ending;
} tracing;

static bool refuse(const tracing *job, int64_t seq, const char *cause, cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT,
                   "The run \"%s\" is no movie, which has only buttons from power-on: its entry "
                   "%" PRId64 " %s.",
                   job->run->name, seq, cause);
}

static bool read_start(tracing *job, const cw_entry *entry, cw_error *error) {
    cw_movie *movie = job->movie;
    json_auto_t *settings = json_loads(entry->params, 0, NULL);
    const json_t *rom = json_object_get(settings, "rom");
    if (g_strcmp0(cw_json_text(settings, "start"), "power_on") != 0)
        return refuse(job, 0, "starts from a saved state", error);
    cw_console_options console = cw_settings_console(settings);
    cw_movie_set_system(movie, cw_json_text(rom, "system") ?: "");
    movie->players = cw_movie_system_named(movie->system)->players;
    movie->clock_unix = console.clock_unix;
    cw_movie_set_core(movie, console.core);
    json_object_set(movie->digests, "sha256", json_object_get(rom, "sha256"));
    cw_movie_tell(movie, "emulator", "Cartwright");
    cw_movie_tell(movie, "game", cw_json_text(rom, "title"));
    if ((job->is_turbo = console.speed == CW_SPEED_TURBO))
        cw_movie_caution(movie, "The run had the speed turbo, which a movie does not.");
    return !entry->blob || (movie->save = cw_blob_get(job->run, entry->blob, error));
}

static bool trace_entry(const cw_entry *entry, void *context, cw_error *error) {
    tracing *job = context;
    if (!cw_chain_follow(&job->chain, entry, error))
        return false;
    bool loads = entry->blob && entry->seq > 0;
    json_auto_t *result = loads ? json_loads(entry->result, 0, NULL) : NULL;
    int64_t checkpoint = cw_checkpoint_number(cw_json_text(result, "id") ?: "");
    size_t size = entry->digests ? sizeof *entry->digests : 0;
    trace next = {XXH3_64bits_withSeed(entry->digests, size, entry->frame),
                  (int32_t)MIN(checkpoint, INT32_MAX), .loads = loads};
    g_array_append_val(job->traces, next);
    return entry->seq > 0 || read_start(job, entry, error);
}

/* The earlier entry that ended in the state that entry `seq` loaded, or -1. A checkpoint knows
 * its own; a snapshot's is the latest with the same frame, RAM and screen. */
static int64_t origin_of(const tracing *job, int64_t seq) {
    const trace *traces = (const trace *)job->traces->data;
    g_autofree char *id = g_strdup_printf("cp-%d", traces[seq].checkpoint);
    g_autoptr(cw_checkpoint) checkpoint =
        traces[seq].checkpoint >= 0 ? cw_checkpoint_load(job->run, id, NULL) : NULL;
    int64_t origin = checkpoint && checkpoint->seq >= 0 ? MIN(checkpoint->seq, seq - 1) : seq - 1;
    while (origin >= 0 && traces[origin].state != traces[seq].state)
        origin--;
    return origin;
}

static bool mark_path(tracing *job, cw_error *error) {
    trace *traces = (trace *)job->traces->data;
    for (int64_t seq = (int64_t)job->traces->len - 1, before; seq > 0; seq = before) {
        traces[seq].counts = true;
        if ((before = traces[seq].loads ? origin_of(job, seq) : seq - 1) < 0)
            return refuse(job, seq, "loads a state from elsewhere", error);
    }
    return true;
}

static void append_inputs(tracing *job, const cw_entry *entry) {
    for (size_t i = 0; i < entry->input_count; i++) {
        cw_input input = entry->inputs[i];
        if (job->power_waits && input.frames) {
            cw_movie_append(job->movie,
                            &(cw_input){{input.buttons[0] | CW_MOVIE_POWER, input.buttons[1]}, 1},
                            1);
            input.frames--;
            job->power_waits = false;
        }
        cw_movie_append(job->movie, &input, 1);
    }
}

static bool append_entry(const cw_entry *entry, void *context, cw_error *error) {
    tracing *job = context;
    if (!g_array_index(job->traces, trace, entry->seq).counts)
        return true;
    if (strcmp(entry->method, "advance_clock") == 0)
        return refuse(job, entry->seq, "moves the cartridge clock", error);
    job->power_waits |= !entry->input_count && strcmp(entry->method, "reset") == 0;
    append_inputs(job, entry);
    /* A movie ends with a frame, so the ending is that of the last entry that ran one. */
    if (entry->input_count && (job->has_ending = entry->digests))
        job->ending = *entry->digests;
    return true;
}

/* The other digests and the console's region, if the ROM is still where the run found it. A run
 * can come from a stranger, so the core is the installed one, whatever path the run names. */
static void note_rom(cw_movie *movie, cw_run *run) {
    json_auto_t *local = cw_run_meta(run, "local", NULL);
    const char *path = cw_local_path(local, "rom");
    g_autoptr(cw_rom) rom = path ? cw_rom_open(path, NULL) : NULL;
    g_autoptr(cw_console) console = rom && cw_movie_check_rom(movie, rom, NULL)
                                        ? cw_console_open(rom, &(cw_console_options){0}, NULL)
                                        : NULL;
    if (console)
        cw_movie_note_rom(movie, console);
}

cw_movie *cw_movie_of_run(cw_run *run, cw_error *error) {
    g_autoptr(cw_movie) movie = cw_movie_blank();
    g_autoptr(GArray) traces = g_array_new(false, false, sizeof(trace));
    tracing job = {.run = run, .movie = movie, .traces = traces};
    if (!cw_journal_read(run, INT64_MIN, run->head, trace_entry, &job, error) ||
        !mark_path(&job, error) ||
        !cw_journal_read(run, 1, (int64_t)traces->len - 1, append_entry, &job, error))
        return NULL;
    if (job.has_ending && !job.is_turbo)
        movie->ending = cw_movie_ending_of(&job.ending);
    note_rom(movie, run);
    return g_steal_pointer(&movie);
}
