/* A machine that needs only the libretro API.
 *
 * Saving disturbs many cores, and loading leaves out details, so neither may happen at a moment
 * that the caller chooses. Every ANCHOR_FRAMES frames, every console saves the core's state and
 * loads it again: the anchor. Our state is the last anchor and the inputs since. Saving it does
 * not touch the core, and loading it takes the very steps that the saved console took.
 */
#include "drivers/libretro/worker/machine.h"

#include <string.h>

enum { ANCHOR_FRAMES = 60 };

typedef struct history {
    GByteArray *anchor; /* empty if the core cannot save */
    uint16_t buttons[ANCHOR_FRAMES][CW_MAX_PLAYERS];
    size_t frames;
} history;

static history past;

static void drop_anchor(void) {
    size_t size = cw_host.core.serialize_size();
    if (size > CW_RETRO_MAX_BYTES - sizeof(cw_machine_header) - sizeof past.buttons)
        size = 0;
    g_byte_array_set_size(past.anchor, size);
    if (size)
        memset(past.anchor->data, 0, size); /* cores leave gaps unwritten */
    if (size && !(cw_host.core.serialize(past.anchor->data, size) &&
                  cw_host.core.unserialize(past.anchor->data, size)))
        g_byte_array_set_size(past.anchor, 0);
    past.frames = 0;
}

static bool import_save(const cw_retro_bytes *save, cw_error *error) {
    void *memory = cw_host.core.get_memory_data(RETRO_MEMORY_SAVE_RAM);
    size_t size = memory ? cw_host.core.get_memory_size(RETRO_MEMORY_SAVE_RAM) : 0;
    if (!size || save->size > size)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The save has %zu bytes, but the core %s takes %zu for this cartridge.",
                       save->size, cw_host.shared->library, size);
    memcpy(memory, save->data, save->size);
    return true;
}

static bool power_on(const cw_retro_bytes *battery_save, cw_error *error) {
    if (battery_save->size && !import_save(battery_save, error))
        return false;
    past.anchor = g_byte_array_new();
    drop_anchor();
    return true;
}

static void run_frame(const uint16_t buttons[CW_MAX_PLAYERS], bool is_last) {
    (void)is_last; /* the last frame may have no picture of its own, so all are kept */
    cw_host_run_frame(buttons);
    memcpy(past.buttons[past.frames++], buttons, sizeof *past.buttons);
    if (past.frames == ANCHOR_FRAMES)
        drop_anchor();
}

static bool show(void) {
    cw_memory_map_show();
    return false;
}

static bool save_state(cw_error *error) {
    if (!past.anchor->len)
        return cw_fail(error, CW_CORE_UNAVAILABLE, "The core %s cannot save its state.",
                       cw_host.shared->library);
    cw_retro_bytes *state = &cw_host.shared->state;
    cw_machine_header header = {CW_MACHINE_ANY_CORE, past.anchor->len,
                                past.frames * sizeof *past.buttons};
    memcpy(state->data + sizeof header, past.anchor->data, header.core_size);
    memcpy(state->data + sizeof header + header.core_size, past.buttons, header.extra_size);
    cw_machine_seal(state, header);
    return true;
}

/* Brings the core to the end of `events`, at which the clock read `clock`. */
static bool relive(const history *events, cw_retro_clock clock) {
    cw_host.shared->clock = clock;
    cw_host.shared->clock.frames -= events->frames;
    if (!events->anchor->len ||
        !cw_host.core.unserialize(events->anchor->data, events->anchor->len)) {
        cw_host.shared->clock = clock;
        return false;
    }
    cw_video_keep_frames(false);
    for (size_t i = 0; i < events->frames; i++)
        cw_host_run_frame(events->buttons[i]);
    cw_video_keep_frames(true);
    return true;
}

static bool load_state(const cw_retro_bytes *state, cw_retro_clock clock, cw_error *error) {
    const cw_machine_header *header = cw_machine_header_of(state);
    history loaded = {0};
    if (header->kind == CW_MACHINE_ANY_CORE)
        loaded.frames = header->extra_size / sizeof *loaded.buttons;
    if (loaded.frames >= ANCHOR_FRAMES)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state holds too many frames of input.");
    const uint8_t *anchor = cw_machine_core_state(state);
    loaded.anchor = g_byte_array_append(g_byte_array_new(), anchor, header->core_size);
    memcpy(loaded.buttons, anchor + header->core_size, loaded.frames * sizeof *loaded.buttons);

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

static void export_save(cw_retro_bytes *out) {
    const void *memory = cw_host.core.get_memory_data(RETRO_MEMORY_SAVE_RAM);
    size_t size = cw_host.core.get_memory_size(RETRO_MEMORY_SAVE_RAM);
    out->size = memory && size <= sizeof out->data ? size : 0;
    if (out->size)
        memcpy(out->data, memory, out->size);
}

const cw_retro_machine cw_any_core_machine = {
    .power_on = power_on,
    .run_frame = run_frame,
    .show = show,
    .save_state = save_state,
    .load_state = load_state,
    .export_save = export_save,
    .clock_moved = drop_anchor, /* the frames before the move must not be replayed after it */
};
