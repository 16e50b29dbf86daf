#include "runtime/front/http/station.h"

enum { FEED_HISTORY = 30, MAX_REFUSED_PARAMS_SIZE = 2048 };

static const char *const control_names[] = {"stopped", "running", "paused", "taken_over"};

cw_station *cw_station_new(const char *name) {
    cw_station *station = g_new0(cw_station, 1);
    station->name = g_strdup(name);
    station->watch = cw_watch_new();
    g_mutex_init(&station->lock);
    g_cond_init(&station->turn);
    return station;
}

static cw_play *take_turn_for(cw_station *station, const char *client) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&station->lock);
    for (uint64_t ticket = station->next_ticket++; station->serving != ticket;)
        g_cond_wait(&station->turn, &station->lock);
    station->client = client;
    return station->play;
}

cw_play *cw_station_take_turn(cw_station *station) {
    return take_turn_for(station, NULL);
}

void cw_station_end_turn(cw_station *station) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&station->lock);
    station->client = NULL;
    if (++station->serving != station->next_ticket)
        g_cond_broadcast(&station->turn);
}

bool cw_station_is_raw(const cw_station *station, cw_role role) {
    return role != CW_ROLE_OPERATOR && station->assist == CW_ASSIST_RAW;
}

json_t *cw_station_describe(cw_station *station, cw_role role) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&station->lock);
    json_t *summary =
        json_pack("{ss ss}", "console", station->name, "control", control_names[station->control]);
    json_object_update(summary, station->about);
    if (cw_station_is_raw(station, role))
        json_object_set_new(summary, "profile", json_null());
    return summary;
}

char *cw_profile_pair(const json_t *status) {
    const json_t *profile = json_object_get(status, "profile");
    return json_is_object(profile)
               ? g_strdup_printf("%s@%" PRId64, cw_json_text(profile, "id") ?: "?",
                                 cw_json_int(profile, "version", 0))
               : g_strdup("none");
}

/* During a turn. */
static void change(cw_station *station, cw_play *play, cw_control control) {
    g_mutex_lock(&station->lock);
    station->play = play;
    station->control = control;
    g_mutex_unlock(&station->lock);
    json_t *summary = cw_station_describe(station, CW_ROLE_OPERATOR);
    cw_json_set_text(summary, "type", "console");
    cw_watch_set_summary(station->watch, summary);
}

static json_t *ask(cw_play *play, const char *method, json_t *params) {
    json_auto_t *taken = params;
    return cw_command_call(play, &(cw_request){method, .params = taken}, &(cw_error){0});
}

static void recall_history(cw_station *station, cw_play *play) {
    json_auto_t *history = ask(play, "history", json_pack("[i]", FEED_HISTORY));
    const json_t *entries = json_object_get(history, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *event = json_incref(json_array_get(entries, i));
        cw_json_set_text(event, "type", "action");
        cw_watch_add_event(station->watch, event);
    }
}

void cw_station_start(cw_station *station, cw_play *play) {
    static const char *const keys[] = {"rom", "core", "profile", "run", "assist", "buttons"};
    json_auto_t *status = ask(play, "status", NULL);
    json_t *about = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(about, keys[i], json_object_get(status, keys[i]));

    cw_station_take_turn(station);
    cw_watch_begin(station->watch, play);
    g_mutex_lock(&station->lock);
    json_decref(station->about);
    station->about = about;
    station->assist = cw_settings_assist(play->settings);
    g_free(station->rom_path);
    station->rom_path = g_strdup(play->console->rom->path);
    g_mutex_unlock(&station->lock);
    change(station, play, CW_RUNNING);
    recall_history(station, play);
    cw_station_end_turn(station);
}

bool cw_station_interrupt(cw_station *station, const char *client) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&station->lock);
    bool applies = station->play && (!client || g_strcmp0(station->client, client) == 0);
    if (applies)
        cw_play_interrupt(station->play);
    return applies;
}

/* During a turn. */
static void close_play(cw_station *station, cw_play *play) {
    cw_watch_jump(station->watch, play);
    change(station, NULL, CW_STOPPED);
    cw_play_close(play);
}

void cw_station_stop(cw_station *station) {
    cw_station_interrupt(station, NULL);
    cw_play *play = cw_station_take_turn(station);
    if (play)
        close_play(station, play);
    cw_station_end_turn(station);
}

static json_t *refuse_for_operator(const cw_station *station, cw_error *error) {
    static const char *const reasons[] = {
        [CW_STOPPED] = "The operator has stopped this console. Its run goes on after a `start`.",
        [CW_PAUSED] = "The operator has paused the game. Wait a few seconds, then try again; you "
                      "may look meanwhile.",
        [CW_TAKEN_OVER] = "The operator has taken over and is playing. Wait a few seconds, then "
                          "try again, and look first: the game will have moved on."};
    cw_control control = station->control;
    cw_error_set(error, CW_OPERATOR_HAS_CONTROL, "%s", reasons[control]);
    return json_pack("{ss ss}", "code", cw_status_code(error->status), "control",
                     control_names[control]);
}

json_t *cw_station_commands(cw_station *station, const cw_rights *rights, cw_error *error) {
    cw_play *play = cw_station_take_turn(station);
    json_t *list = play ? cw_commands_describe(play, rights) : NULL;
    if (!play)
        json_decref(refuse_for_operator(station, error));
    cw_station_end_turn(station);
    return list;
}

bool cw_station_set_control(cw_station *station, cw_control control, cw_error *error) {
    cw_play *play = cw_station_take_turn(station);
    if (play) {
        change(station, play, control);
        if (control != CW_RUNNING) /* whoever steps in needs to see the present */
            cw_watch_jump(station->watch, play);
    } else {
        json_decref(refuse_for_operator(station, error));
    }
    cw_station_end_turn(station);
    return play;
}

static void announce(cw_station *station, const cw_request *request, json_t *answer,
                     const cw_error *error) {
    json_t *event = json_object();
    cw_json_set_text(event, "type", error->status == CW_OK ? "action" : "refusal");
    cw_json_set_int(event, "frame", (int64_t)cw_play_frame(station->play));
    cw_json_set_text(event, "method", request->method);
    if (request->actor)
        cw_json_set_text(event, "actor", request->actor);
    if (error->status == CW_OK ||
        json_dumpb(request->params, NULL, 0, JSON_COMPACT) <= MAX_REFUSED_PARAMS_SIZE)
        json_object_set_nocheck(event, "params", (json_t *)request->params);
    if (error->status == CW_OK) {
        json_object_set_new_nocheck(event, "result", json_copy(answer));
    } else {
        cw_json_set_text(event, "code", cw_status_code(error->status));
        cw_json_set_text(event, "message", error->message);
    }
    cw_watch_add_event(station->watch, event);
}

static json_t *call_in_turn(cw_station *station, const cw_request *request, cw_error *error) {
    cw_play *play = station->play;
    const cw_command *command = cw_command_named(play, request->method);
    cw_role role = request->rights->role;
    bool only_reads = command && command->acts_with &&
                      json_object_size(request->params) + json_array_size(request->params) == 0;
    bool acts = command && command->kind != CW_QUERY && !only_reads && role != CW_ROLE_VIEWER;
    if (acts && !request->actor && station->control != CW_RUNNING)
        return refuse_for_operator(station, error);
    int64_t head = play->run ? play->run->head : -1;
    json_t *answer = cw_command_call(play, request, error);
    bool done = error->status == CW_OK, was_a_retry = done && play->run && play->run->head == head;
    /* An action that ran no frame may have changed anything, but for these two. */
    if (acts && done && !was_a_retry && command != &cw_notes_command &&
        command != &cw_checkpoint_command)
        cw_watch_follow(station->watch, play);
    if (acts ? !was_a_retry : role == CW_ROLE_AGENT && error->status == CW_NOT_PERMITTED)
        announce(station, request, answer, error);
    if (cw_commands_of(play)->shutting_down)
        close_play(station, play);
    return answer;
}

static bool is_expected(const cw_station *station, cw_role role, const char *expected) {
    g_autofree char *pair =
        cw_profile_pair(cw_station_is_raw(station, role) ? NULL : station->about);
    return strcmp(pair, expected) == 0;
}

json_t *cw_station_call(cw_station *station, const cw_request *request,
                        const char *expected_profile, const char *client, cw_error *error) {
    cw_role role = request->rights->role;
    json_t *answer;
    if (!take_turn_for(station, client)) {
        answer = refuse_for_operator(station, error);
    } else if (expected_profile && !is_expected(station, role, expected_profile)) {
        cw_error_set(error, CW_SEMANTIC_STATE_UNAVAILABLE,
                     "This console's profile is no longer %.64s. Ask for its `status`.",
                     expected_profile);
        answer = json_pack("{ss sb}", "code", cw_status_code(error->status), "profile_changed", 1);
    } else {
        answer = call_in_turn(station, request, error);
    }
    cw_station_end_turn(station);
    return answer;
}
