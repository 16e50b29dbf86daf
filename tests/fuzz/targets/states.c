/* Each driver's load_state. A refused state changes nothing, an accepted one runs or fails only its
 * console, and the good state then brings the console back. libmgba neither hangs nor crashes.
 *
 * States are too large to mutate well, so an input is a list of patches to a good snapshot. Its
 * checksums are then made right. */
#include "drivers/mgba/machine.h"
#include "tests/fuzz/target.h"
#include "tests/unit/driving.h"

#include <xxhash.h>

typedef struct patch {
    uint8_t landmark,
        scale; /* the offset counts from a landmark, and is shifted right by `scale` */
    uint16_t offset;
    uint8_t value, cuts; /* one value of `cuts` in 256 ends the state there instead */
} patch;

typedef struct subject {
    cw_play *play;
    GBytes *good;
    GArray *landmarks;     /* of size_t: where the state's parts begin */
    size_t mgba, libretro; /* where that driver's state begins, or 0 */
} subject;

enum {
    MGBA_PREAMBLE = 8,
    MGBA_HEADING = 12,
    RETRO_CHECKSUM = 8,
    RETRO_CHECKED = 16,
    RETRO_HEADER = 120
};

static uint32_t number_at(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static void find_landmarks(subject *self) {
    size_t size;
    const uint8_t *data = g_bytes_get_data(self->good, &size);
    const uint8_t *mgba = memmem(data, size, "CWMG", 4), *retro = memmem(data, size, "CWLR", 4);
    self->landmarks = g_array_new(false, false, sizeof(size_t));
    g_array_append_val(self->landmarks, (size_t){0});
    if (mgba) {
        self->mgba = (size_t)(mgba - data);
        for (size_t at = self->mgba + MGBA_PREAMBLE; at < size;
             at += MGBA_HEADING + number_at(data + at + 8))
            g_array_append_val(self->landmarks, at);
        return;
    }
    self->libretro = (size_t)(retro - data);
    size_t machine = self->libretro + RETRO_HEADER;
    size_t parts[] = {self->libretro, machine, machine + 16 + number_at(data + machine + 4)};
    g_array_append_vals(self->landmarks, parts, G_N_ELEMENTS(parts));
}

/* It lasts until the next is taken. */
static GBytes *state_of(cw_play *play) {
    if (!cw_play_snapshot(play, play->scratch, NULL))
        g_error("A console cannot be saved");
    return cw_snapshot_view(play->scratch);
}

static GBytes *patched(const subject *self, GBytes *input) {
    size_t size = g_bytes_get_size(self->good), input_size;
    uint8_t *state = g_memdup2(g_bytes_get_data(self->good, NULL), size);
    const uint8_t *patches = g_bytes_get_data(input, &input_size);
    for (size_t i = 0; i + sizeof(patch) <= input_size; i += sizeof(patch)) {
        patch next;
        memcpy(&next, patches + i, sizeof next);
        size_t at = g_array_index(self->landmarks, size_t, next.landmark % self->landmarks->len) +
                    (next.offset >> next.scale % 12);
        if (at < size && next.cuts == 'C')
            size = at;
        else if (at < size)
            state[at] = next.value;
    }
    if (self->mgba && size > self->mgba)
        drive_mend_checksum(state + self->mgba, size - self->mgba);
    size_t checked = self->libretro + RETRO_CHECKED;
    if (self->libretro && size >= checked)
        memcpy(state + self->libretro + RETRO_CHECKSUM,
               &(uint64_t){XXH3_64bits(state + checked, size - checked)}, sizeof(uint64_t));
    return g_bytes_new_take(size < g_bytes_get_size(self->good) ? g_realloc(state, size) : state,
                            size);
}

static void assert_good(const subject *self) {
    g_autoptr(GBytes) now = state_of(self->play);
    g_assert(g_bytes_equal(now, self->good));
}

static bool feed(subject *self, const char *cart, const char *core, GBytes *input) {
    if (!self->play) {
        static bool containing;
        if (!containing)
            cw_contain_core_faults();
        containing = true;
        g_setenv("CARTWRIGHT_CORE_TIMEOUT", "5", true);
        self->play = fuzz_open(cart, core, "none");
        g_autoptr(GBytes) start = state_of(self->play);
        self->good = g_bytes_new(g_bytes_get_data(start, NULL), g_bytes_get_size(start));
        find_landmarks(self);
    }
    g_autoptr(GBytes) state = patched(self, input);
    cw_error error;
    bool loaded = cw_play_load(self->play, state, &error);
    if (!loaded && !fuzz_refused(&error) && error.status != CW_CORE_CRASHED)
        assert_good(self);
    else if (!loaded && self->mgba)
        g_assert(strstr(error.message, CW_MGBA_UNSOUND));
    if (loaded && !cw_play_step(self->play, &(cw_input){.frames = 2}, 1, &error))
        g_assert(error.status == CW_CORE_CRASHED && !self->mgba);
    if (!cw_play_load(self->play, self->good, &error))
        g_error("%s", error.message);
    assert_good(self);
    return loaded;
}

/* These change only the frame count. */
static void seed(GPtrArray *seeds) {
    const patch harmless[] = {{.offset = 24, .value = 1}, {.offset = 25, .value = 1}};
    g_ptr_array_add(seeds, g_bytes_new(harmless, sizeof harmless));
}

/* With another version in its third block, a GBA's state is loaded from the core's own block. */
static void seed_gba(GPtrArray *seeds) {
    const patch foreign[] = {{.landmark = 3, .offset = MGBA_HEADING + 4, .value = '9'},
                             {.landmark = 4, .offset = MGBA_HEADING + 0x20, .value = 1}};
    g_ptr_array_add(seeds, g_bytes_new(foreign, sizeof foreign));
    seed(seeds);
}

#define STATE_TARGET(name, cart, core, seed, rounds)                                               \
    static bool feed_##name(GBytes *input) {                                                       \
        static subject self;                                                                       \
        return feed(&self, CARTS cart, core, input);                                               \
    }                                                                                              \
    const fuzz_target fuzz_##name = {#name, seed, feed_##name, rounds}

STATE_TARGET(state_gb, "lanternfall.gb", "mgba", seed, 500);
STATE_TARGET(state_gba, "lanternfall.gba", "mgba", seed_gba, 200);
STATE_TARGET(state_gambatte, "lanternfall.gb", "gambatte", seed, 150);
STATE_TARGET(state_nestopia, "pylon.nes", "nestopia", seed, 60);
