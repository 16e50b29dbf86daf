/* Playing a journal's entries again: to resume a run, to undo an action, and to replay. */
#include "runtime/play/play.h"

static bool check_inputs(const cw_entry *entry, cw_error *error) {
    uint64_t frames = 0;
    for (size_t i = 0; i < entry->input_count; i++)
        frames += entry->inputs[i].frames;
    return frames <= CW_MAX_STEP_FRAMES ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT,
                   "Entry %" PRId64 " of the journal holds more frames than an action can spend.",
                   entry->seq);
}

static bool run_inputs(cw_console *console, const cw_entry *entry, cw_frame_sink *sink,
                       void *context, cw_error *error) {
    if (!sink)
        return cw_console_run(console, entry->inputs, entry->input_count, error);
    for (size_t i = 0; i < entry->input_count; i++) {
        cw_input one = entry->inputs[i];
        one.frames = 1;
        for (uint32_t frame = 0; frame < entry->inputs[i].frames; frame++)
            if (!cw_console_run(console, &one, 1, error) || !sink(console, context, error))
                return false;
    }
    return true;
}

static bool load_blob(cw_play *play, cw_run *run, const uint8_t *sha256, cw_error *error) {
    g_autoptr(GBytes) state = cw_blob_get(run, sha256, error);
    return state && cw_play_load(play, state, error);
}

static bool advance_clock(cw_console *console, const cw_entry *entry, cw_error *error) {
    json_auto_t *params = json_loads(entry->params, 0, NULL);
    return cw_console_advance_clock(console, MAX(cw_json_int(params, "seconds", 0), 0), error);
}

bool cw_play_apply(cw_play *play, cw_run *run, const cw_entry *entry, cw_frame_sink *sink,
                   void *context, cw_error *error) {
    bool done = true;
    if (entry->blob)
        done = load_blob(play, run, entry->blob, error);
    else if (entry->input_count)
        done = check_inputs(entry, error) && run_inputs(play->console, entry, sink, context, error);
    else if (strcmp(entry->method, "reset") == 0)
        done = cw_play_reset(play, error);
    else if (strcmp(entry->method, "advance_clock") == 0)
        done = advance_clock(play->console, entry, error);
    if (done && entry->side)
        cw_play_load_side(play, entry->side, strlen(entry->side));
    return done;
}

const char *cw_play_difference(cw_play *play, const cw_entry *entry) {
    if (play->console->frame != entry->frame)
        return "frame";
    if (!entry->digests)
        return NULL;
    const cw_digests *now = cw_console_digests(play->console);
    if (memcmp(now->ram, entry->digests->ram, CW_DIGEST_SIZE) != 0)
        return "RAM";
    return memcmp(now->screen, entry->digests->screen, CW_DIGEST_SIZE) != 0 ? "screen" : NULL;
}

typedef struct catching_up {
    cw_play *play;
    cw_run *run;
    const cw_checkpoint *from;
    bool *diverged;
} catching_up;

static bool catch_up_with(const cw_entry *entry, void *context, cw_error *error) {
    const catching_up *job = context;
    cw_play *play = job->play;
    uint64_t before = play->console->frame;
    if (entry->seq > job->from->seq) {
        if (!cw_play_apply(play, job->run, entry, NULL, NULL, error))
            return false;
        play->unsaved_entries++;
        play->unsaved_frames += entry->input_count ? (int64_t)(entry->frame - before) : 0;
    }
    const char *difference = entry->seq == job->run->head ? cw_play_difference(play, entry) : NULL;
    if (job->diverged)
        *job->diverged = difference;
    return !difference || job->diverged ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT,
                   "The run \"%s\" does not come back to its last action: the %s differs. "
                   "`cartwright runs fork --at cp-%" PRId64 "` goes on from its last checkpoint.",
                   job->run->name, difference, job->from->id);
}

bool cw_play_catch_up(cw_play *play, cw_run *run, bool *diverged, cw_error *error) {
    g_autoptr(cw_checkpoint) from = cw_checkpoint_load(run, NULL, error);
    play->unsaved_entries = play->unsaved_frames = 0;
    return from && cw_play_load(play, from->state, error) &&
           cw_journal_read(run, from->seq, run->head, catch_up_with,
                           &(catching_up){play, run, from, diverged}, error);
}

typedef struct beginning {
    cw_run *run;
    json_t *settings;
    GBytes *blob;
} beginning;

static bool read_beginning(const cw_entry *entry, void *context, cw_error *error) {
    beginning *start = context;
    start->settings = json_loads(entry->params, 0, NULL);
    return !entry->blob || (start->blob = cw_blob_get(start->run, entry->blob, error));
}

cw_play *cw_play_open_like(cw_run *run, cw_rom *rom, const cw_play_options *options,
                           bool as_it_began, cw_error *error) {
    beginning start = {.run = run};
    bool read = as_it_began ? cw_journal_read(run, 0, 0, read_beginning, &start, error)
                            : (start.settings = cw_run_meta(run, "settings", error)) != NULL;
    json_auto_t *settings = start.settings;
    g_autoptr(GBytes) blob = start.blob;
    json_auto_t *local = read ? cw_run_meta(run, "local", error) : NULL;
    if (!local || !cw_settings_check_rom(settings, rom, run->name, error))
        return NULL;

    bool from_state = g_strcmp0(cw_json_text(settings, "start"), "power_on") != 0;
    cw_console_options like = cw_settings_console(settings);
    like.core = options->core ?: cw_local_path(local, "core") ?: like.core;
    like.speed = like.speed == CW_SPEED_TURBO ? like.speed : options->speed ?: like.speed;
    like.save = from_state ? NULL : blob;
    g_autoptr(cw_play) play = cw_play_new(options->store);
    if (!(play->console = cw_console_open(rom, &like, error)) ||
        (from_state && blob && !cw_play_load(play, blob, error)))
        return NULL;
    return g_steal_pointer(&play);
}
