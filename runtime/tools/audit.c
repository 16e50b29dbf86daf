/* The journal is read twice: to check its chain and learn which moments it goes back to, and then
 * to play it. A moment is a frame count with the digests that the journal gives for it. These only
 * choose among the audit's own snapshots, so a lie in them gains nothing. */
#include "runtime/tools/audit.h"

#include "runtime/commands/policy.h"
#include "runtime/console/clock.h"

enum { MAX_KEPT_BYTES = 1024 * CW_MIB };

/* One state at a moment. Several can have the same RAM and screen, and differ elsewhere. */
typedef struct kept_state {
    uint8_t sha256[CW_SHA256_SIZE];
    GBytes *packed;
    void *memory; /* the onlooker's */
} kept_state;

typedef struct moment {
    int64_t restores_left;
    GArray *states; /* of kept_state, oldest first */
} moment;

typedef struct audit {
    cw_run *run;
    const cw_audit_options *options;
    cw_onlooker *onlooker;
    cw_play *play;
    json_t *settings; /* those of the first entry */
    GBytes *first_blob;
    uint64_t first_frame;
    cw_chain chain;
    GHashTable *moments; /* by key_of */
    size_t kept_bytes;
    bool compares; /* the core is the recorded one */
    cw_assist assist;
    int64_t entries, frames, compared;
    json_t *used, *rejected;
} audit;

bool cw_onlooker_play(cw_onlooker *onlooker, cw_play *play, const cw_input *inputs, size_t count,
                      cw_error *error) {
    cw_input slice[CW_LOOK_FRAMES];
    size_t parts = 0;
    uint32_t due = CW_LOOK_FRAMES - cw_play_frame(play) % CW_LOOK_FRAMES;
    if (onlooker->satisfied)
        return cw_console_run(play->console, inputs, count, error);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t left = inputs[i].frames; left > 0;) {
            cw_input *part = &slice[parts++];
            *part = inputs[i];
            part->frames = MIN(left, due);
            left -= part->frames;
            if ((due -= part->frames) > 0)
                continue;
            if (!cw_console_run(play->console, slice, parts, error) ||
                !onlooker->look(onlooker, play, error))
                return false;
            parts = 0;
            due = CW_LOOK_FRAMES;
        }
    }
    return !parts || (cw_console_run(play->console, slice, parts, error) &&
                      onlooker->look(onlooker, play, error));
}

json_t *cw_audit_start(const json_t *settings) {
    return json_pack("{ss* ss*}", "save_sha256", cw_json_text(settings, "save_sha256"),
                     "start_sha256", cw_json_text(settings, "start_sha256"));
}

/* Ends the reading of the journal. */
static G_GNUC_PRINTF(4, 5) bool reject(audit *job, int64_t seq, const char *code,
                                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    job->rejected = json_pack("{sI ss so}", "seq", (json_int_t)seq, "code", code, "message",
                              cw_json_string(message));
    return false;
}

static void clear_state(void *item) {
    kept_state *state = item;
    g_bytes_unref(state->packed);
    g_free(state->memory);
}

static void free_moment(void *item) {
    g_array_unref(((moment *)item)->states);
    g_free(item);
}

static GBytes *key_of(const cw_entry *entry) {
    struct {
        uint64_t frame;
        cw_digests digests;
    } key = {.frame = entry->frame};
    if (entry->digests)
        key.digests = *entry->digests;
    return g_bytes_new(&key, sizeof key);
}

/* An upgrade carries the state too, but goes nowhere. */
static bool is_restore(const cw_entry *entry) {
    return entry->seq > 0 && entry->blob && strcmp(entry->method, "upgrade") != 0;
}

static bool survey_entry(const cw_entry *entry, void *context, cw_error *error) {
    audit *job = context;
    if (!cw_chain_follow(&job->chain, entry, error))
        return reject(job, entry->seq, "journal_altered", "%s", error->message);
    if (entry->seq == 0) {
        job->settings = json_loads(entry->params, 0, NULL);
        job->first_frame = entry->frame;
        job->first_blob = entry->blob ? g_bytes_new(entry->blob, CW_SHA256_SIZE) : NULL;
    }
    if (!is_restore(entry))
        return true;
    g_autoptr(GBytes) key = key_of(entry);
    moment *target = g_hash_table_lookup(job->moments, key);
    if (!target) {
        target = g_new0(moment, 1);
        target->states = g_array_new(false, false, sizeof(kept_state));
        g_array_set_clear_func(target->states, clear_state);
        g_hash_table_insert(job->moments, g_bytes_ref(key), target);
    }
    target->restores_left++;
    return true;
}

static bool survey(audit *job, cw_error *error) {
    cw_run *run = job->run;
    json_auto_t *newest = cw_checkpoint_list(run, INT64_MAX, 1, error);
    if (!newest || !cw_run_rewind(run, error) ||
        !cw_journal_read(run, INT64_MIN, run->head, survey_entry, job, error))
        return false;
    return cw_json_int(json_array_get(newest, 0), "seq", 0) <= run->head ||
           reject(job, run->head, "journal_altered",
                  "The journal was cut short: it ends before the run's last checkpoint.");
}

static const char *describe_start(const json_t *start) {
    return json_object_get(start, "start_sha256")  ? "a stored state"
           : json_object_get(start, "save_sha256") ? "a battery save"
                                                   : "a blank cartridge";
}

/* A run that began when a command first needed one has a state for its start, and no file. At frame
 * 0 that should be the state at power-on, which is then played in its place. */
static bool check_start(audit *job, const json_t *start) {
    const json_t *wanted = job->options->start;
    bool from_state = g_strcmp0(cw_json_text(job->settings, "start"), "power_on") != 0;
    if (wanted && !json_equal(start, wanted)) {
        const char *is = describe_start(start), *should = describe_start(wanted);
        return reject(job, 0, "other_start", "The run begins with %s, and the contract with %s.",
                      is, is == should ? "another" : should);
    }
    return !from_state || json_object_get(start, "start_sha256") ||
           (job->first_frame == 0 && json_object_size(start) == 0) ||
           reject(job, 0, "foreign_state",
                  "The run begins in mid-game, from a state that no recorded inputs lead to.");
}

static bool check_own_start(const audit *job, const json_t *start, cw_error *error) {
    const char *needed = cw_json_text(start, "start_sha256");
    if (g_strcmp0(needed, cw_json_text(job->play->settings, "start_sha256")) == 0)
        return true;
    return cw_fail(error, CW_INVALID_ARGUMENT,
                   needed ? "The run begins from a stored state, which is not taken from the run. "
                            "Give your own copy with --start: its SHA-256 is %.64s."
                          : "The run begins at power-on. Leave out --start.%s",
                   needed ?: "");
}

static bool insert_save(audit *job, const char *expected, cw_console_options *like,
                        cw_error *error) {
    char sha256[CW_SHA256_HEX_SIZE] = "";
    const uint8_t *digest = job->first_blob ? g_bytes_get_data(job->first_blob, NULL) : NULL;
    if (digest)
        cw_hex(digest, CW_SHA256_SIZE, sha256);
    if (!digest || strcmp(sha256, expected) != 0)
        return reject(job, 0, "other_start", "The run does not hold the battery save it names.");
    g_autoptr(GBytes) save = cw_blob_get(job->run, digest, error);
    if (save && g_bytes_get_size(save) > CW_MAX_SAVE_SIZE)
        return cw_fail(error, CW_BOUND_EXCEEDED, "The run's battery save is too large.");
    cw_console *blank = job->play->console;
    like->save = save;
    like->hints = blank->hints;
    cw_console *console = save ? cw_console_open(blank->rom, like, error) : NULL;
    if (console) {
        job->play->console = console;
        cw_console_close(blank);
    }
    return console;
}

/* Turbo skips the routines that the auditor's own profile names, never those that the run does. */
static bool open_console(audit *job, cw_rom *rom, cw_error *error) {
    const cw_play_options *own = &job->options->play;
    json_auto_t *start = cw_audit_start(job->settings);
    if (!cw_settings_check_rom(job->settings, rom, job->run->name, error) ||
        !check_start(job, start))
        return false;
    cw_console_options like = cw_settings_console(job->settings);
    like.core = own->core ?: like.core;
    like.speed = like.speed == CW_SPEED_TURBO ? like.speed : own->speed;
    g_autofree char *clock = cw_clock_format(like.clock_unix ?: CW_CLOCK_DEFAULT);
    cw_play_options options = {.core = like.core,
                               .profile = own->profile,
                               .speed = like.speed,
                               .clock = own->start ? NULL : clock,
                               .start = own->start,
                               .store = own->store};
    const char *save = cw_json_text(start, "save_sha256");
    return (job->play = cw_play_open(rom, &options, error)) && check_own_start(job, start, error) &&
           (!save || own->start || insert_save(job, save, &like, error));
}

static void count(json_t *object, const char *key, int64_t more) {
    cw_json_set_int(object, key, cw_json_int(object, key, 0) + more);
}

static void note_settings(audit *job, const json_t *settings) {
    const cw_console *console = job->play->console;
    json_auto_t *core = cw_settings_core(console->core);
    bool was_turbo = cw_speed_named(cw_json_text(settings, "speed")) == CW_SPEED_TURBO;
    job->compares &= json_equal(core, json_object_get(settings, "core")) &&
                     was_turbo == (console->speed == CW_SPEED_TURBO);
    job->assist = MAX(job->assist, cw_settings_assist(settings));
}

static size_t size_of(const audit *job, const kept_state *state) {
    return g_bytes_get_size(state->packed) + job->onlooker->memory_size;
}

static const kept_state *find_state(const moment *target, const uint8_t *sha256) {
    for (guint i = 0; i < target->states->len; i++) {
        const kept_state *state = &g_array_index(target->states, kept_state, i);
        if (memcmp(state->sha256, sha256, CW_SHA256_SIZE) == 0)
            return state;
    }
    return NULL;
}

static bool keep_if_needed(audit *job, const cw_entry *entry, cw_error *error) {
    g_autoptr(GBytes) key = key_of(entry);
    moment *target = g_hash_table_lookup(job->moments, key);
    if (!target)
        return true;
    if (!cw_play_snapshot(job->play, job->play->scratch, error))
        return false;
    g_autoptr(GBytes) bytes = cw_snapshot_view(job->play->scratch);
    kept_state state;
    cw_sha256(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), state.sha256);
    if (find_state(target, state.sha256))
        return true;
    state.packed = cw_pack(bytes);
    state.memory = g_memdup2(job->onlooker->memory, job->onlooker->memory_size);
    g_array_append_val(target->states, state);
    return (job->kept_bytes += size_of(job, &state)) <= MAX_KEPT_BYTES ||
           cw_fail(error, CW_BOUND_EXCEEDED,
                   "The states that the run goes back to fill more than %d MiB at once.",
                   MAX_KEPT_BYTES / CW_MIB);
}

static bool go_back(audit *job, const cw_entry *entry, cw_error *error) {
    g_autoptr(GBytes) key = key_of(entry);
    moment *target = g_hash_table_lookup(job->moments, key);
    GArray *states = target ? target->states : NULL;
    if (!states || !states->len)
        return reject(job, entry->seq, "foreign_state",
                      "Entry %" PRId64 " loads a state that the run never reached by playing.",
                      entry->seq);
    const kept_state *state =
        find_state(target, entry->blob) ?: &g_array_index(states, kept_state, states->len - 1);
    g_autoptr(GBytes) bytes =
        cw_unpack(g_bytes_get_data(state->packed, NULL), g_bytes_get_size(state->packed));
    if (!cw_play_load(job->play, bytes, error))
        return false;
    if (state->memory)
        memcpy(job->onlooker->memory, state->memory, job->onlooker->memory_size);
    count(job->used, "restores", 1);
    if (--target->restores_left > 0)
        return true;
    for (guint i = 0; i < states->len; i++)
        job->kept_bytes -= size_of(job, &g_array_index(states, kept_state, i));
    return g_hash_table_remove(job->moments, key);
}

/* A movie can press the reset button, on a system that has one. */
static bool is_on_the_console(const cw_console *console, cw_input input) {
    const cw_core *core = console->core;
    uint16_t reset = console->rom->image.system == CW_SYSTEM_OTHER ? CW_INPUT_RESET : 0;
    return !(input.buttons[0] & ~(core->buttons | reset)) &&
           !(input.buttons[1] & ~(core->players > 1 ? core->buttons : 0));
}

static bool press(audit *job, const cw_entry *entry, cw_error *error) {
    uint64_t frames = 0;
    for (const cw_input *input = entry->inputs; input < entry->inputs + entry->input_count;
         input++) {
        if (!is_on_the_console(job->play->console, *input))
            return cw_fail(error, CW_INVALID_ARGUMENT, "It holds a button that this system lacks.");
        if (input->buttons[0] & CW_INPUT_RESET)
            count(job->used, "resets", input->frames);
        frames += input->frames;
    }
    if (frames > CW_MAX_STEP_FRAMES)
        return cw_fail(error, CW_BOUND_EXCEEDED, "It holds more frames than an action can spend.");
    job->frames += (int64_t)frames;
    if (entry->actor) {
        count(job->used, "operator_inputs", 1);
        count(job->used, "operator_frames", (int64_t)frames);
    }
    if (!cw_is_raw_command(entry->method) && strcmp(entry->method, CW_STEP_METHOD) != 0 &&
        strcmp(entry->method, CW_MOVIE_METHOD) != 0) {
        g_autofree char *method = g_utf8_make_valid(entry->method, -1);
        count(json_object_get(job->used, "composite_actions"), method, 1);
    }
    return !frames ||
           cw_onlooker_play(job->onlooker, job->play, entry->inputs, entry->input_count, error);
}

/* What is left when an entry has neither a state nor inputs. */
static bool do_the_rest(audit *job, const cw_entry *entry, cw_error *error) {
    int64_t before = cw_console_clock(job->play->console);
    cw_entry bare = {.method = entry->method, .params = entry->params};
    if (!cw_play_apply(job->play, NULL, &bare, NULL, NULL, error))
        return false;
    count(job->used, "resets", strcmp(entry->method, "reset") == 0);
    count(job->used, "clock_seconds", cw_console_clock(job->play->console) - before);
    if (strcmp(entry->method, "upgrade") == 0) {
        json_auto_t *change = json_loads(entry->params, 0, NULL);
        note_settings(job, json_object_get(change, "to"));
    }
    return true;
}

static bool act(audit *job, const cw_entry *entry, cw_error *error) {
    if (is_restore(entry))
        return go_back(job, entry, error);
    if ((entry->input_count ? press : do_the_rest)(job, entry, error))
        return true;
    return (error->status == CW_BOUND_EXCEEDED || error->status == CW_INVALID_ARGUMENT) &&
           reject(job, entry->seq, "impossible_action", "Entry %" PRId64 " cannot be played. %s",
                  entry->seq, error->message);
}

static bool play_entry(const cw_entry *entry, void *context, cw_error *error) {
    audit *job = context;
    if (entry->seq > 0 && !act(job, entry, error))
        return false;
    if (entry->side) /* so that our snapshots have the digests of the run's */
        cw_play_load_side(job->play, entry->side, strlen(entry->side));
    cw_entry claim = {.frame = entry->frame, .digests = job->compares ? entry->digests : NULL};
    const char *what = cw_play_difference(job->play, &claim);
    if (what)
        return reject(job, entry->seq, "not_reproduced",
                      "After entry %" PRId64 " the %s is not what the journal recorded.",
                      entry->seq, what);
    job->entries = entry->seq;
    job->compared += entry->seq > 0 && claim.digests;
    return keep_if_needed(job, entry, error);
}

static bool play_all(audit *job, cw_error *error) {
    cw_onlooker *onlooker = job->onlooker;
    note_settings(job, job->settings);
    if (onlooker->begin && !(onlooker->begin(onlooker, job->play, error) &&
                             onlooker->look(onlooker, job->play, error)))
        return false;
    cw_input grace = {.frames = job->options->grace_frames};
    return cw_journal_read(job->run, 0, job->run->head, play_entry, job, error) &&
           (job->compares || !grace.frames ||
            cw_onlooker_play(onlooker, job->play, &grace, 1, error));
}

static json_t *describe(const audit *job) {
    char chain[CW_SHA256_HEX_SIZE];
    cw_hex(job->chain.hash, CW_SHA256_SIZE, chain);
    json_t *report = json_pack("{ss sb sO*}", "run", job->run->name, "accepted", !job->rejected,
                               "rejected", job->rejected);
    if (job->rejected)
        return report;
    cw_json_set_text(job->used, "assist", cw_assist_name(job->assist));
    json_object_update_new(
        report,
        json_pack("{ss so sO? ss so ss? sI sI sI sO}", "chain", chain, "core",
                  cw_settings_core(job->play->console->core), "recorded_core",
                  json_object_get(job->settings, "core"), "speed",
                  cw_speed_name(job->play->console->speed), "start", cw_audit_start(job->settings),
                  "clock", cw_json_text(job->play->settings, "clock"), "entries",
                  (json_int_t)job->entries, "entries_compared", (json_int_t)job->compared, "frames",
                  (json_int_t)job->frames, "used", job->used));
    return report;
}

json_t *cw_audit(cw_run *run, cw_rom *rom, const cw_audit_options *options, cw_error *error) {
    cw_onlooker nobody = {.satisfied = true};
    g_autoptr(GHashTable) moments = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, free_moment);
    json_auto_t *used =
        json_pack("{si si si si si s{}}", "restores", 0, "resets", 0, "clock_seconds", 0,
                  "operator_inputs", 0, "operator_frames", 0, "composite_actions");
    audit job = {.run = run,
                 .options = options,
                 .onlooker = options->onlooker ?: &nobody,
                 .moments = moments,
                 .compares = true,
                 .used = used};
    bool played = survey(&job, error) && open_console(&job, rom, error) && play_all(&job, error);
    json_t *report = played || job.rejected ? describe(&job) : NULL;
    if (report)
        error->status = CW_OK;
    cw_play_close(job.play);
    json_decref(job.settings);
    json_decref(job.rejected);
    g_bytes_unref(job.first_blob);
    return report;
}
