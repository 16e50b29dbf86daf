/* The methods of Playproof's RetroArch worker. */
#include "runtime/front/playproof/session.h"

#include "runtime/console/buttons.h"

#include <unistd.h>

enum {
    DIRECTIONS = CW_BUTTON_UP | CW_BUTTON_DOWN | CW_BUTTON_LEFT | CW_BUTTON_RIGHT,
    ACTIONS = CW_BUTTON_A | CW_BUTTON_B | CW_BUTTON_X | CW_BUTTON_Y,
    GAME_BOY_PAD = DIRECTIONS | CW_BUTTON_A | CW_BUTTON_B | CW_BUTTON_START | CW_BUTTON_SELECT,
    LISTED_ACTIONS = 3,
};

void cw_playproof_clear(cw_playproof *session) {
    cw_play_close(session->play);
    cw_snapshot_free(session->booted);
    json_decref(session->channels);
    json_decref(session->buttons);
    *session = (cw_playproof){.generation = session->generation};
}

static json_t *refuse(cw_error *error, const char *message) {
    cw_error_set(error, CW_INVALID_ARGUMENT, "%s", message);
    return NULL;
}

static json_t *describe_place(const cw_playproof *session) {
    return json_pack("{sI sI}", "gen", (json_int_t)session->generation, "frame",
                     (json_int_t)cw_play_frame(session->play));
}

/* Any chord is taken, but only these are advertised. */
static json_t *list_inputs(cw_playproof *session, const json_t *params, cw_error *error) {
    (void)params, (void)error;
    json_t *words = json_pack("[s]", "NOOP"), *first, *second;
    json_array_extend(words, session->buttons);
    size_t i, j;
    json_array_foreach(session->buttons, i, first) {
        int left = cw_button_named(json_string_value(first)) & DIRECTIONS ? LISTED_ACTIONS : 0;
        json_array_foreach(session->buttons, j, second)
            if (cw_button_named(json_string_value(second)) & ACTIONS && left-- > 0)
                json_array_append_new(words, json_sprintf("%s+%s", json_string_value(first),
                                                          json_string_value(second)));
    }
    return json_pack("{so sO}", "inputs", words, "buttons", session->buttons);
}

static bool choose_buttons(cw_playproof *session, const json_t *names, cw_error *error) {
    uint16_t available = cw_play_buttons(session->play), listed = 0;
    session->button_bits = available & GAME_BOY_PAD;
    if (json_array_size(names) &&
        !cw_buttons_from_json(names, available, &session->button_bits, error))
        return false;
    session->buttons = cw_buttons_to_json(json_array_size(names) ? 0 : session->button_bits);
    for (size_t i = 0; i < json_array_size(names); i++) {
        uint16_t button = cw_button_named(json_string_value(json_array_get(names, i)));
        json_auto_t *name = cw_buttons_to_json(button & ~listed);
        json_array_extend(session->buttons, name);
        listed |= button;
    }
    return true;
}

static bool read_frames(const json_t *params, const char *key, int64_t min, uint32_t *frames,
                        cw_error *error) {
    const json_t *given = json_object_get(params, key);
    int64_t value = given && !json_is_null(given) ? cw_json_int(params, key, -1) : *frames;
    *frames = (uint32_t)value;
    return (value >= min && value <= CW_MAX_STEP_FRAMES) ||
           cw_fail(error, CW_BOUND_EXCEEDED, "`%s` must be a whole number from %" PRId64 " to %d.",
                   key, min, CW_MAX_STEP_FRAMES);
}

static json_t *describe_boot(cw_playproof *session, const json_t *params, uint32_t boot_frames) {
    const cw_rom *rom = session->play->console->rom;
    g_autofree char *core = g_path_get_basename(cw_json_text(params, "core"));
    g_autofree char *content = g_path_get_basename(cw_json_text(params, "content"));
    json_t *ids = json_array(), *channel, *identity = cw_playproof_observe(session);
    size_t i;
    json_array_foreach(session->channels, i, channel)
        json_array_append(ids, json_object_get(channel, "id"));
    json_object_del(identity, "evidence");
    json_object_update_new(identity, describe_place(session));
    json_object_update_new(identity, list_inputs(session, NULL, NULL));
    json_object_update_new(identity,
                           json_pack("{ss ss ss ss so si si si s[] sI si sb}", "core", core,
                                     "content", content, "contentSha", rom->sha256, "status",
                                     "GET_STATUS PAUSED cartwright", "channels", ids, "frames",
                                     session->step_frames, "pressFrames", session->press_frames,
                                     "bootFrames", boot_frames, "clearRegions", "seed",
                                     (json_int_t)cw_json_int(params, "seed", 0), "pid",
                                     (int)getpid(), "screenImage", session->with_image));
    return identity;
}

static json_t *power_on(cw_playproof *session, const json_t *params, cw_error *error) {
    const char *content = cw_json_text(params, "content"),
               *bios = cw_json_text(params, "systemDir");
    cw_play_options options = {.core = cw_json_text(params, "core"), .profile = "none"};
    if (!content || !options.core)
        return refuse(error, "`boot` needs `core` and `content`.");
    if (json_array_size(json_object_get(params, "clearRegions")))
        return refuse(error, "Cartwright writes to no memory, and its boots repeat without that. "
                             "Leave out `clearRegions`.");
    if (bios)
        g_setenv("CARTWRIGHT_BIOS", bios, true);
    cw_input wait = {.frames = 60};
    session->step_frames = 4;
    session->press_frames = 2;
    session->with_image = cw_json_flag(params, "screenImage");
    session->booted = cw_snapshot_new();
    g_autoptr(cw_rom) rom = cw_rom_open(content, error);
    if (!rom || !read_frames(params, "frames", 1, &session->step_frames, error) ||
        !read_frames(params, "pressFrames", 1, &session->press_frames, error) ||
        !read_frames(params, "bootFrames", 0, &wait.frames, error) ||
        !(session->play = cw_play_open(rom, &options, error)) ||
        !choose_buttons(session, json_object_get(params, "inputs"), error) ||
        (wait.frames && !cw_play_step(session->play, &wait, 1, error)) ||
        !(session->channels = cw_playproof_channels(json_object_get(params, "channels"),
                                                    &session->play->console->memory, error)) ||
        !cw_play_snapshot(session->play, session->booted, error))
        return NULL;
    session->press_frames = MIN(session->press_frames, session->step_frames);
    session->generation++;
    return describe_boot(session, params, wait.frames);
}

static json_t *boot(cw_playproof *session, const json_t *params, cw_error *error) {
    cw_playproof fresh = {.generation = session->generation};
    json_t *identity = power_on(&fresh, params, error);
    cw_playproof_clear(identity ? session : &fresh);
    if (identity)
        *session = fresh;
    return identity;
}

static json_t *reset(cw_playproof *session, const json_t *params, cw_error *error) {
    (void)params;
    if (!cw_play_restore(session->play, session->booted, error))
        return NULL;
    session->generation++;
    return describe_place(session);
}

/* By Playproof's rule, a word that is no button presses nothing. */
static json_t *step(cw_playproof *session, const json_t *params, cw_error *error) {
    cw_input inputs[] = {{.frames = session->press_frames},
                         {.frames = session->step_frames - session->press_frames}};
    g_auto(GStrv) words = g_strsplit(cw_json_text(params, "input") ?: "", "+", -1);
    for (char **word = words; *word; word++)
        inputs[0].buttons[0] |= cw_button_named(g_strstrip(*word)) & session->button_bits;
    return cw_play_step(session->play, inputs, inputs[1].frames ? 2 : 1, error)
               ? cw_playproof_observe(session)
               : NULL;
}

static json_t *evidence(cw_playproof *session, const json_t *params, cw_error *error) {
    (void)params;
    json_auto_t *seen = cw_play_alive(session->play, error) ? cw_playproof_observe(session) : NULL;
    return json_incref(json_object_get(seen, "evidence"));
}

static json_t *frame(cw_playproof *session, const json_t *params, cw_error *error) {
    (void)params, (void)error;
    json_auto_t *seen = cw_playproof_observe(session);
    return json_pack("{sO sO*}", "text", json_object_get(seen, "frameText"), "image",
                     json_object_get(seen, "frameImage"));
}

static json_t *snapshot(cw_playproof *session, const json_t *params, cw_error *error) {
    (void)params;
    g_autoptr(cw_snapshot) taken = cw_snapshot_new();
    if (!cw_play_snapshot(session->play, taken, error))
        return NULL;
    g_autoptr(GBytes) plain = cw_snapshot_view(taken), packed = cw_pack(plain);
    g_autofree char *base64 =
        g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    return json_pack("{ss sI ss}", "bytes", base64, "frame",
                     (json_int_t)cw_play_frame(session->play), "encoding", "zstd");
}

static json_t *restore(cw_playproof *session, const json_t *params, cw_error *error) {
    const json_t *state = json_object_get(params, "state");
    size_t size;
    g_autofree uint8_t *packed =
        g_base64_decode(json_string_value(state) ?: cw_json_text(state, "bytes") ?: "", &size);
    g_autoptr(GBytes) plain = cw_unpack(packed, size);
    if (!plain)
        return refuse(error, "`state` is not what this worker's `snapshot` gave.");
    g_autoptr(cw_snapshot) given =
        cw_snapshot_from_bytes(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), error);
    return given && cw_play_restore(session->play, given, error) ? describe_place(session) : NULL;
}

json_t *cw_playproof_call(cw_playproof *session, const char *method, const json_t *params,
                          cw_error *error) {
    static const struct {
        const char *name;
        json_t *(*handle)(cw_playproof *session, const json_t *params, cw_error *error);
    } methods[] = {{"boot", boot},         {"reset", reset},         {"step", step},
                   {"evidence", evidence}, {"frame", frame},         {"inputs", list_inputs},
                   {"snapshot", snapshot}, {"checkpoint", snapshot}, {"restore", restore}};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (strcmp(method, methods[i].name) == 0)
            return session->play || methods[i].handle == boot
                       ? methods[i].handle(session, params, error)
                       : refuse(error, "Call `boot` first.");
    cw_error_set(error, CW_UNKNOWN_COMMAND, "Unknown method \"%.64s\".", method);
    return NULL;
}
