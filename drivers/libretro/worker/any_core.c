/* A machine that needs only the libretro API.
 *
 * Saving disturbs many cores, and loading leaves out details, so neither may happen at a moment
 * that the caller chooses. At fixed intervals, every console saves the core's state and loads it
 * again: the anchor. Our state is the last anchor and the inputs since. Saving it does not touch
 * the core, and loading it takes the very steps that the saved console took.
 */
#include "drivers/libretro/worker/gambatte.h"

#include <string.h>

/* Anchors cost play a few percent. Longer intervals would make loading slower. */
enum { SHORT_INTERVAL = 90, LONG_INTERVAL = 450, LARGE_STATE = 2 << 20 };

typedef struct frame_input {
    uint16_t buttons[CW_MAX_PLAYERS];
    uint32_t unused;
    int64_t added_seconds;
} frame_input;

typedef struct history {
    GByteArray *anchor; /* empty if the core cannot save */
    frame_input inputs[LONG_INTERVAL];
    size_t frames;
} history;

static history past;

/* A call's last frame may have no picture of its own, so all are copied, but for these cores. */
static const char *const always_drawing[] = {"bsnes-mercury", "desmume", "nestopia", NULL};
static bool draws_every_frame;

static size_t interval(void) {
    return past.anchor->len < LARGE_STATE ? SHORT_INTERVAL : LONG_INTERVAL;
}

static bool fits(size_t state_size) {
    return state_size <= CW_RETRO_MAX_BYTES - sizeof(cw_machine_header) - sizeof past.inputs;
}

static void drop_anchor(void) {
    size_t size = cw_host.core.serialize_size(), old_size = past.anchor->len;
    if (!fits(size))
        size = 0;
    g_byte_array_set_size(past.anchor, size);
    if (size > old_size)
        memset(past.anchor->data + old_size, 0, size - old_size); /* cores leave gaps unwritten */
    if (size && !(cw_host.core.serialize(past.anchor->data, size) &&
                  cw_host.core.unserialize(past.anchor->data, size)))
        g_byte_array_set_size(past.anchor, 0);
    past.frames = 0;
}

/* A core that says it cannot save at first runs until it can, and its first frame follows that. */
static void warm_up(void) {
    for (int i = 0; cw_host.saves_only_after_running && !past.anchor->len && i < LONG_INTERVAL;
         i++) {
        cw_host_run_frame();
        cw_host.shared->clock.frames = 0;
        drop_anchor();
    }
}

static bool power_on(const cw_retro_bytes *battery_save, cw_error *error) {
    if (!cw_battery_load_game(battery_save, error))
        return false;
    draws_every_frame = g_strv_contains(always_drawing, cw_host.shared->library);
    past.anchor = g_byte_array_new();
    drop_anchor();
    warm_up();
    return true;
}

static void run_frame(const uint16_t buttons[CW_MAX_PLAYERS], bool is_last) {
    cw_video_keep_frames(is_last || !draws_every_frame);
    cw_host_hold(buttons); /* first, as some cores run on into this frame in order to save */
    if (past.frames >= interval())
        drop_anchor();
    cw_host_run_frame();
    frame_input *input = &past.inputs[past.frames++];
    memcpy(input->buttons, buttons, sizeof input->buttons);
    input->added_seconds = cw_host.shared->clock.added_seconds;
}

static bool show(void) {
    cw_host.shared->frames_to_anchor =
        past.frames > 1 ? interval() + 1 - MIN(past.frames, interval()) : 0;
    cw_memory_map_show();
    return false;
}

static bool save_state(cw_error *error) {
    if (!past.anchor->len && !fits(cw_host.core.serialize_size()))
        return cw_fail(error, CW_CORE_UNAVAILABLE, "The state of the core %s does not fit %d MiB.",
                       cw_host.shared->library, CW_RETRO_MAX_BYTES >> 20);
    if (!past.anchor->len)
        return cw_fail(error, CW_CORE_UNAVAILABLE, "The core %s cannot save its state.",
                       cw_host.shared->library);
    cw_retro_bytes *state = &cw_host.shared->state;
    cw_machine_header header = {CW_MACHINE_ANY_CORE, past.anchor->len,
                                past.frames * sizeof *past.inputs};
    memcpy(state->data + sizeof header, past.anchor->data, header.core_size);
    memcpy(state->data + sizeof header + header.core_size, past.inputs, header.extra_size);
    cw_machine_seal(state, header);
    return true;
}

/* Brings the core to the end of `events`, at which the clock read `end`. */
static bool relive(const history *events, cw_retro_clock end) {
    cw_retro_clock *clock = &cw_host.shared->clock;
    *clock = (cw_retro_clock){end.start_unix, events->inputs[0].added_seconds,
                              end.frames - events->frames};
    bool loaded =
        events->anchor->len && cw_host.core.unserialize(events->anchor->data, events->anchor->len);
    cw_video_keep_frames(false);
    for (size_t i = 0; loaded && i < events->frames; i++) {
        clock->added_seconds = events->inputs[i].added_seconds;
        cw_host_hold(events->inputs[i].buttons);
        cw_host_run_frame();
    }
    cw_video_keep_frames(true);
    *clock = end;
    return loaded;
}

static bool load_state(const cw_retro_bytes *state, cw_retro_clock clock, cw_error *error) {
    const cw_machine_header *header = cw_machine_header_of(state);
    history loaded = {0};
    if (header->kind == CW_MACHINE_ANY_CORE)
        loaded.frames = header->extra_size / sizeof *loaded.inputs;
    if (loaded.frames > G_N_ELEMENTS(loaded.inputs))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state holds too many frames of input.");
    const uint8_t *anchor = cw_machine_core_state(state);
    loaded.anchor = g_byte_array_append(g_byte_array_new(), anchor, header->core_size);
    memcpy(loaded.inputs, anchor + header->core_size, loaded.frames * sizeof *loaded.inputs);
    if (cw_host_is_gambatte())
        cw_gambatte_upgrade_state(loaded.anchor);

    cw_retro_clock before = cw_host.shared->clock;
    if (relive(&loaded, clock)) {
        g_byte_array_unref(past.anchor);
        past = loaded;
        return true;
    }
    g_byte_array_unref(loaded.anchor);
    relive(&past, before); /* the core may have refused halfway */
    return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The core %s %s refuses this state.",
                   cw_host.shared->library, cw_host.shared->version);
}

const cw_retro_machine cw_any_core_machine = {
    .power_on = power_on,
    .run_frame = run_frame,
    .show = show,
    .save_state = save_state,
    .load_state = load_state,
    .export_save = cw_battery_export,
};
