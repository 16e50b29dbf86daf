/* The play's life, and the typed calls of the hot path. */
#include "runtime/play/play.h"

#include "runtime/console/buttons.h"

const char *cw_version(void) {
    return CW_VERSION;
}

cw_play *cw_play_new(const char *store) {
    cw_play *play = g_new0(cw_play, 1);
    play->store = cw_store_dir(store);
    play->side = json_object();
    play->side_text = g_string_new("");
    play->settings = json_object();
    play->local = json_object();
    play->spent.inputs = g_array_new(false, false, sizeof(cw_input));
    play->scratch = cw_snapshot_new();
    return play;
}

void cw_play_close(cw_play *play) {
    if (!play)
        return;
    cw_play_autosave(play);
    if (play->commands)
        play->free_commands(play->commands);
    cw_run_close(play->run);
    cw_profile_free(play->profile);
    cw_console_close(play->console);
    cw_transcript_clear(&play->spent.transcript);
    g_array_unref(play->spent.inputs);
    cw_snapshot_free(play->scratch);
    json_decref(play->side);
    json_decref(play->settings);
    json_decref(play->local);
    g_string_free(play->side_text, true);
    g_free(play->store);
    g_free(play);
}

void cw_play_set_side(cw_play *play, const char *key, json_t *value) {
    json_auto_t *taken = value;
    json_t *before = json_object_get(play->side, key);
    if (before == value || json_equal(before, value))
        return;
    if (value)
        json_object_set(play->side, key, taken);
    else
        json_object_del(play->side, key);
    g_string_truncate(play->side_text, 0);
    if (json_object_size(play->side))
        cw_json_append(play->side_text, play->side);
    play->side_changed = true;
}

void cw_play_load_side(cw_play *play, const char *text, size_t size) {
    if (size == play->side_text->len && memcmp(text, play->side_text->str, size) == 0)
        return;
    json_auto_t *side = json_loadb(text, size, 0, NULL);
    json_object_clear(play->side);
    json_object_update(play->side, side);
    g_string_append_len(g_string_truncate(play->side_text, 0), text, (gssize)size);
}

bool cw_play_reset(cw_play *play, cw_error *error) {
    if (!cw_console_reset(play->console, error))
        return false;
    cw_play_set_side(play, "memo", NULL);
    return true;
}

void cw_play_interrupt(cw_play *play) {
    atomic_store(&play->interrupted, true);
}

static bool check_inputs(const cw_core *core, const cw_input *inputs, size_t count,
                         cw_error *error) {
    uint64_t frames = 0;
    for (size_t i = 0; i < count; i++) {
        frames += inputs[i].frames;
        for (int player = 0; player < CW_MAX_PLAYERS; player++)
            if (inputs[i].buttons[player] & ~(player < core->players ? core->buttons : 0))
                return cw_fail(error, CW_INVALID_ARGUMENT,
                               "Input %zu holds a button that this system lacks for player %d.", i,
                               player + 1);
    }
    return (frames >= 1 && frames <= CW_MAX_STEP_FRAMES) ||
           cw_fail(error, CW_BOUND_EXCEEDED, "A step takes 1 to %d frames, not %" PRIu64 ".",
                   CW_MAX_STEP_FRAMES, frames);
}

bool cw_play_run(cw_play *play, const char *method, const cw_input *inputs, size_t count,
                 cw_error *error) {
    if (!play->run)
        return cw_console_run(play->console, inputs, count, error);
    if (!cw_play_begin(play, error))
        return false;
    cw_action action = cw_action_begin(&play->spent, NULL, CW_MAX_STEP_FRAMES, 0, NULL, error);
    bool done = cw_action_run(&action, inputs, count);
    cw_deed deed = {.method = method, .params = "{}", .result = "{}"};
    return play->spent.frames > 0 && cw_play_record(play, &deed, error) && done;
}

bool cw_play_step(cw_play *play, const cw_input *inputs, size_t count, cw_error *error) {
    return check_inputs(play->console->core, inputs, count, error) &&
           cw_play_run(play, CW_STEP_METHOD, inputs, count, error);
}

uint64_t cw_play_frame(const cw_play *play) {
    return play->console->frame;
}

uint16_t cw_play_buttons(const cw_play *play) {
    return play->console->core->buttons;
}

bool cw_play_chord(const cw_play *play, const char *chord, uint16_t *buttons, cw_error *error) {
    return cw_buttons_from_text(g_ascii_strcasecmp(chord, "noop") ? chord : "",
                                cw_play_buttons(play), buttons, error);
}

bool cw_play_alive(const cw_play *play, cw_error *error) {
    return cw_console_alive(play->console, error);
}

cw_screen cw_play_screen(const cw_play *play) {
    return play->console->memory.screen;
}

const cw_region *cw_play_regions(const cw_play *play, int *count) {
    *count = play->console->memory.region_count;
    return play->console->memory.regions;
}

static bool need_profile(const cw_play *play, cw_error *error) {
    return play->profile || cw_fail(error, play->mode_reason.status, "There are no fields. %s",
                                    play->mode_reason.message);
}

int cw_play_field(cw_play *play, const char *path, cw_error *error) {
    return need_profile(play, error) ? cw_profile_field(play->profile, path, error) : -1;
}

bool cw_play_read_fields(cw_play *play, const int *fields, size_t count, int64_t *values,
                         bool *valid, cw_error *error) {
    return need_profile(play, error) && cw_console_alive(play->console, error) &&
           cw_profile_read_fields(play->profile, &play->console->memory, fields, count, values,
                                  valid, error);
}
