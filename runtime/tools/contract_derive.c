/* From a reference run to milestones: each new high of a counter, and each new value of a place,
 * along the line of play on which the run ends. */
#include "runtime/tools/contract.h"
#include "runtime/tools/discover.h"

enum { MAX_GAUGES = 512, PER_COUNTER = 8, MAX_EVENTS = 1 << 22, MAX_PLACES = CW_MAX_MILESTONES };

/* The events form a tree, since restores make branches. */
typedef struct event {
    int previous; /* or -1 */
    int gauge;
    int64_t value;
} event;

typedef struct course {
    bool known, fell; /* it has had a value; it went down after it had risen */
    int rises;
    int64_t last, highest;
} course;

typedef struct line_of_play {
    int newest_event;
    course courses[];
} line_of_play;

typedef struct deriving {
    cw_onlooker onlooker;
    const cw_derive_options *options;
    json_t *source; /* {profile} or {channels} */
    json_t *names;  /* the counters, then the places */
    size_t counters;
    bool guesses; /* nobody has said which numbers mean progress */
    cw_gauges *gauges;
    GArray *events;
} deriving;

static void add_names(json_t *names, char **given) {
    for (; given && *given; given++)
        if (*g_strstrip(*given))
            json_array_append_new(names, cw_json_string(*given));
}

static json_t *read_channels(const char *path, const cw_console *console, cw_error *error) {
    g_autofree cw_ram *ram = cw_ram_new(&console->memory, error);
    json_auto_t *document = ram ? cw_playproof_load(path, console->rom, ram, error) : NULL;
    json_t *channels = document ? json_object() : NULL, *channel;
    size_t i;
    json_array_foreach(json_object_get(document, "channels"), i, channel) {
        g_autofree char *id = cw_channel_id(channel);
        json_object_set_new(channels, id, cw_channel_copy(channel));
    }
    return channels;
}

static bool choose_names(deriving *job, cw_play *play, const json_t *channels) {
    const cw_derive_options *options = job->options;
    bool marked = true;
    if (options->counters || options->places) {
        add_names(job->names, options->counters);
    } else if (channels) {
        const char *id;
        json_t *channel;
        json_object_foreach((json_t *)channels, id, channel)
            json_array_append_new(job->names, json_string(id));
    } else {
        json_auto_t *paths = cw_gauges_of_profile(play, &marked);
        json_array_extend(job->names, paths);
    }
    job->guesses = !marked;
    job->counters = json_array_size(job->names);
    add_names(job->names, options->places);
    return json_array_size(job->names) <= MAX_GAUGES;
}

static bool begin(cw_onlooker *onlooker, cw_play *play, cw_error *error) {
    deriving *job = (deriving *)onlooker;
    const char *document = job->options->discovery;
    if (!document && !play->profile)
        return cw_fail(error, CW_SEMANTIC_STATE_UNAVAILABLE,
                       "A contract needs a verified profile, or a document from `cartwright "
                       "profile discover` with --discovery. %s",
                       play->mode_reason.message);
    json_t *channels = document ? read_channels(document, play->console, error) : NULL;
    if (document && !channels)
        return false;
    json_object_set_new(job->source, document ? "channels" : "profile",
                        channels ?: cw_settings_profile(play->profile));
    if (!choose_names(job, play, channels))
        return cw_fail(error, CW_BOUND_EXCEEDED, "Name at most %d fields.", MAX_GAUGES);
    onlooker->memory_size = sizeof(line_of_play) + json_array_size(job->names) * sizeof(course);
    line_of_play *line = onlooker->memory = g_malloc0(onlooker->memory_size);
    line->newest_event = -1;
    return (job->gauges = cw_gauges_new(play, job->names, channels, error));
}

static const event *event_at(const deriving *job, int index) {
    return index < 0 ? NULL : &g_array_index(job->events, event, index);
}

static bool was_visited(const deriving *job, int newest, int gauge, int64_t value) {
    for (const event *seen = event_at(job, newest); seen; seen = event_at(job, seen->previous))
        if (seen->gauge == gauge && seen->value == value)
            return true;
    return false;
}

/* Whether the value is a milestone. A counter that falls before it has risen starts from there:
 * that is the game clearing its memory. A place keeps its first value in `highest`. */
static bool follow(const deriving *job, line_of_play *line, size_t gauge, int64_t value) {
    course *so_far = &line->courses[gauge], before = *so_far;
    bool is_place = gauge >= job->counters;
    so_far->known = true;
    so_far->last = value;
    if (!before.known || (!is_place && !before.rises && value < before.highest))
        so_far->highest = value;
    if (is_place)
        return value != so_far->highest && value != before.last && before.rises < MAX_PLACES &&
               !was_visited(job, line->newest_event, (int)gauge, value);
    so_far->fell |= before.rises && value < before.last;
    if (value <= so_far->highest)
        return false;
    so_far->highest = value;
    return true;
}

static bool look(cw_onlooker *onlooker, cw_play *play, cw_error *error) {
    deriving *job = (deriving *)onlooker;
    line_of_play *line = onlooker->memory;
    if (!cw_gauges_read(job->gauges, play, error))
        return false;
    for (size_t i = 0; i < job->gauges->count; i++) {
        event next = {line->newest_event, (int)i, job->gauges->values[i]};
        if (!job->gauges->valid[i] || !follow(job, line, i, next.value))
            continue;
        line->courses[i].rises++;
        line->newest_event = (int)job->events->len;
        g_array_append_val(job->events, next);
    }
    return job->events->len <= MAX_EVENTS ||
           cw_fail(error, CW_PROFILE_ERROR,
                   "The fields rose more than %d times. Name fewer with --fields.", MAX_EVENTS);
}

/* Spreads `most` of a number's rises evenly, ending with the last. `rise` counts from 1. */
static bool is_chosen(int64_t rise, int64_t rises, int64_t most) {
    return rise * most / rises > (rise - 1) * most / rises;
}

static json_t *list_milestones(const deriving *job, int per_counter) {
    const line_of_play *line = job->onlooker.memory;
    g_autofree int *later = g_new0(int, job->gauges->count);
    json_t *milestones = json_array();
    for (const event *seen = event_at(job, line->newest_event); seen;
         seen = event_at(job, seen->previous)) {
        const course *whole = &line->courses[seen->gauge];
        bool is_place = (size_t)seen->gauge >= job->counters;
        int rise = whole->rises - later[seen->gauge]++;
        if (is_place ||
            (!(job->guesses && whole->fell) && is_chosen(rise, whole->rises, per_counter)))
            json_array_insert_new(
                milestones, 0,
                json_pack("{sO sI}", "field", json_array_get(job->names, (size_t)seen->gauge),
                          is_place ? "equals" : "at_least", (json_int_t)seen->value));
    }
    return milestones;
}

static bool add_contract(const deriving *job, const cw_rom *rom, json_t *report, cw_error *error) {
    json_auto_t *milestones = NULL;
    for (int most = PER_COUNTER; most > 0; most /= 2) {
        json_decref(milestones);
        if (json_array_size(milestones = list_milestones(job, most)) <= CW_MAX_MILESTONES)
            break;
    }
    if (json_array_size(milestones) > CW_MAX_MILESTONES)
        return cw_fail(error, CW_BOUND_EXCEEDED,
                       "The run gives more than %d milestones. Name fewer fields.",
                       CW_MAX_MILESTONES);
    json_t *contract =
        json_pack("{si so}", "format", CW_CONTRACT_FORMAT, "rom", cw_settings_rom(rom));
    json_object_update(contract, job->source);
    json_object_update_new(
        contract,
        json_pack("{sO s{sI ss ss ss* ss} sO}", "start", json_object_get(report, "start"),
                  "reference", "frames",
                  (json_int_t)MIN(cw_json_int(report, "frames", 0), CW_MAX_CONTRACT_FRAMES), "core",
                  cw_json_text(json_object_get(report, "core"), "name"), "speed",
                  cw_json_text(report, "speed"), "clock", cw_json_text(report, "clock"), "chain",
                  cw_json_text(report, "chain"), "milestones", milestones));
    json_object_set_new(report, "contract", contract);
    cw_json_set_flag(report, "guessed", job->guesses);
    return true;
}

json_t *cw_contract_derive(cw_run *run, cw_rom *rom, const cw_derive_options *options,
                           cw_error *error) {
    json_auto_t *source = json_object(), *names = json_array();
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(event));
    deriving job = {{begin, .look = look}, options, source, names, .events = events};
    json_auto_t *report =
        cw_audit(run, rom, &(cw_audit_options){options->play, .onlooker = &job.onlooker}, error);
    bool done =
        report && (!cw_json_flag(report, "accepted") || add_contract(&job, rom, report, error));
    cw_gauges_free(job.gauges);
    g_free(job.onlooker.memory);
    return done ? json_incref(report) : NULL;
}
