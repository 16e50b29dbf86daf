#include "runtime/tools/fuzz/seat.h"

#include "runtime/store/run.h"

#include <xxhash.h>

enum { PACKING_LEVEL = -5, PAGE = 2048, WORD = sizeof(uint64_t), LOCKUP_FRAMES = 1800 };
/* What states cost, in frames of a light game. */
enum { LOAD_FRAMES = 20, SLOW_LOAD_FRAMES = 45, PACK_FRAMES = 30 };

static size_t touched_size(const cw_seat *seat) {
    return seat->ram->size / 8 + 1;
}

static bool add_fields(cw_seat *seat, char **paths, cw_field_set *fields, cw_error *error) {
    for (; paths && *paths; paths++) {
        if (fields == &seat->novel && g_ascii_strcasecmp(*paths, "ram") == 0) {
            seat->ram_is_novel = true;
            continue;
        }
        if (fields->count == CW_MAX_CELL_FIELDS)
            return cw_fail(error, CW_BOUND_EXCEEDED, "A cell is made of %d fields at most.",
                           CW_MAX_CELL_FIELDS);
        if ((fields->handles[fields->count++] = cw_play_field(seat->play, *paths, error)) < 0)
            return false;
    }
    return true;
}

bool cw_seat_open(cw_seat *seat, const cw_fuzz_options *options, cw_error *error) {
    *seat = (cw_seat){.marked = g_byte_array_new(),
                      .scratch = g_byte_array_new(),
                      .packer = ZSTD_createCCtx(),
                      .unpacker = ZSTD_createDCtx()};
    if (!(seat->play = cw_movie_open_play(options->seed, options->rom, &options->play, error)))
        return false;
    seat->console = seat->play->console;
    if (!(seat->ram = cw_ram_new(&seat->console->memory, error)))
        return false;
    if (seat->ram->size > CW_MAX_FUZZED_RAM)
        return cw_fail(error, CW_BOUND_EXCEEDED, "The fuzzer watches less than 8 MiB of RAM.");
    seat->row = cw_ram_copy(seat->ram, &seat->console->memory, NULL);
    seat->touched = g_malloc0(touched_size(seat));
    seat->keys = g_new(cw_cell_key, seat->ram->size + 1);
    return add_fields(seat, options->novelty, &seat->novel, error) &&
           add_fields(seat, options->count, &seat->counted, error) &&
           (!options->goal || (seat->goal = cw_goal_new(seat->play, options->goal, error)));
}

void cw_seat_close(cw_seat *seat) {
    if (!seat->marked)
        return;
    cw_goal_free(seat->goal);
    cw_play_close(seat->play);
    g_free(seat->ram);
    g_free(seat->row);
    g_free(seat->touched);
    g_free(seat->keys);
    g_byte_array_unref(seat->marked);
    g_byte_array_unref(seat->scratch);
    ZSTD_freeCCtx(seat->packer);
    ZSTD_freeDCtx(seat->unpacker);
}

bool cw_seat_run(cw_seat *seat, const cw_input *inputs, size_t count, bool watched,
                 cw_error *error) {
    const cw_profile *profile = seat->play->profile;
    uint64_t before = seat->console->frame;
    seat->console->core->unwatched = !watched && !(profile && profile->fields->of_screen);
    bool done = cw_movie_run(seat->console, inputs, count, error);
    seat->frames_run += seat->console->frame - before;
    return done;
}

/* ---- Looking ---- */

static void note_changes(cw_seat *seat, size_t index, const uint8_t *now, size_t size) {
    for (size_t end = index + size; index < end; index++, now++) {
        if (seat->row[index] == *now)
            continue;
        seat->row[index] = *now;
        seat->keys[seat->changed_count++] = cw_ram_cell(index, *now);
        seat->reach.stage += !(seat->touched[index / 8] >> index % 8 & 1);
        seat->touched[index / 8] |= 1 << index % 8;
    }
}

static void compare_page(cw_seat *seat, size_t start, const uint8_t *now, size_t size) {
    const uint8_t *before = seat->row + start;
    if (memcmp(before, now, size) == 0)
        return;
    size_t at = 0;
    for (; at + WORD <= size; at += WORD)
        if (memcmp(before + at, now + at, WORD) != 0)
            note_changes(seat, start + at, now + at, WORD);
    note_changes(seat, start + at, now + at, size - at);
}

bool cw_seat_read(cw_seat *seat, const cw_field_set *fields, cw_cell_key *key, cw_error *error) {
    int64_t values[CW_MAX_CELL_FIELDS];
    bool valid[CW_MAX_CELL_FIELDS];
    if (!cw_play_read_fields(seat->play, fields->handles, fields->count, values, valid, error))
        return false;
    *key = (cw_cell_key)XXH3_64bits(values, fields->count * sizeof *values) | CW_FIELDS_CELL;
    if (fields == &seat->counted && memchr(valid, false, fields->count))
        *key = 0;
    return true;
}

bool cw_seat_look(cw_seat *seat, cw_error *error) {
    seat->changed_count = 0;
    seat->reach.frames = (uint32_t)seat->console->frame;
    for (const cw_span *span = seat->ram->spans; span < seat->ram->spans + seat->ram->span_count;
         span++) {
        size_t size = 0;
        const uint8_t *now = cw_memory_at(&seat->console->memory, span->address, span->bank, &size);
        size = now ? MIN(size, span->size) : 0;
        for (size_t at = 0; at < size; at += PAGE)
            compare_page(seat, span->start + at, now + at, MIN(PAGE, size - at));
    }
    if (seat->novel.count && !cw_seat_read(seat, &seat->novel, &seat->fields_key, error))
        return false;
    seat->keys[seat->changed_count] = seat->fields_key;
    return true;
}

const cw_cell_key *cw_seat_entered(const cw_seat *seat, size_t *count) {
    size_t skipped = seat->ram_is_novel ? 0 : seat->changed_count;
    *count = seat->changed_count - skipped + (seat->novel.count > 0);
    return seat->keys + skipped;
}

bool cw_seat_is_in(const cw_seat *seat, cw_cell_key key) {
    return key & CW_FIELDS_CELL ? key == seat->fields_key
                                : seat->row[cw_cell_index(key)] == (uint8_t)key;
}

/* ---- States ---- */

static bool save(cw_seat *seat, GByteArray *state, cw_error *error) {
    if (!cw_console_save_state(seat->console, g_byte_array_set_size(state, 0), error))
        return false;
    g_byte_array_append(state, seat->touched, (guint)touched_size(seat));
    return true;
}

GBytes *cw_seat_pack(cw_seat *seat, cw_error *error) {
    GByteArray *state = seat->scratch;
    if (!save(seat, state, error))
        return NULL;
    seat->state_frames += seat->loads_slowly ? 1 : PACK_FRAMES;
    size_t size = state->len, room = ZSTD_compressBound(size);
    g_byte_array_set_size(state, (guint)(size + room));
    uint8_t *packed = state->data + size;
    size = ZSTD_compressCCtx(seat->packer, packed, room, state->data, size, PACKING_LEVEL);
    g_assert(!ZSTD_isError(size));
    return g_bytes_new(packed, size);
}

bool cw_seat_unpack(cw_seat *seat, GBytes *packed, cw_reach reach, cw_error *error) {
    size_t packed_size;
    const void *data = g_bytes_get_data(packed, &packed_size);
    unsigned long long size = ZSTD_getFrameContentSize(data, packed_size);
    seat->marked_reach = reach;
    return (size > touched_size(seat) && size <= CW_MAX_BLOB_SIZE &&
            ZSTD_decompressDCtx(seat->unpacker,
                                g_byte_array_set_size(seat->marked, (guint)size)->data, size, data,
                                packed_size) == size) ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT, "A state of the search is damaged.");
}

bool cw_seat_mark(cw_seat *seat, cw_error *error) {
    seat->marked_reach = (cw_reach){(uint32_t)seat->console->frame, seat->reach.stage};
    return save(seat, seat->marked, error);
}

bool cw_seat_rewind(cw_seat *seat, cw_error *error) {
    size_t size = seat->marked->len - touched_size(seat);
    seat->reach = seat->marked_reach;
    if (!cw_console_load_state(seat->console, seat->marked->data, size, seat->reach.frames, error))
        return false;
    seat->loads_slowly |= seat->console->core->frames_to_anchor > 0;
    if (seat->loads_slowly)
        seat->state_frames += seat->console->core->frames_to_anchor ? SLOW_LOAD_FRAMES : 1;
    else
        seat->state_frames += LOAD_FRAMES;
    memcpy(seat->touched, seat->marked->data + size, touched_size(seat));
    cw_ram_copy(seat->ram, &seat->console->memory, seat->row);
    return true;
}

/* ---- Lock-ups ---- */

/* Clears `*still` if the input changes the picture. */
static bool try_input(cw_seat *seat, cw_input input, const uint8_t *picture, bool *still,
                      cw_error *error) {
    if (*still && !cw_seat_run(seat, &input, 1, true, error))
        return false;
    *still &= memcmp(cw_console_screen_digest(seat->console), picture, CW_DIGEST_SIZE) == 0;
    return true;
}

/* A title screen or a pause answers to some button, and a cutscene moves. The holds grow, and share
 * no factor with the usual periods of blinking. */
bool cw_seat_is_locked_up(cw_seat *seat, bool briefly, bool *locked, cw_error *error) {
    enum { GAP = 7, CHORDS = CW_BUTTON_COUNT + 2 };
    uint8_t picture[CW_DIGEST_SIZE];
    if (!cw_seat_run(seat, &(cw_input){.frames = 1}, 1, true, error))
        return false;
    memcpy(picture, cw_console_screen_digest(seat->console), sizeof picture);
    uint64_t end = seat->console->frame + (briefly ? 1 : LOCKUP_FRAMES);
    *locked = true;
    for (uint32_t hold = 5; *locked && seat->console->frame < end; hold = 3 * hold + 2)
        for (int i = 0; *locked && i < CHORDS * seat->console->core->players; i++) {
            int chord = i % CHORDS;
            uint16_t buttons = chord < CW_BUTTON_COUNT    ? 1 << chord
                               : chord == CW_BUTTON_COUNT ? CW_BUTTON_A | CW_BUTTON_B
                                                          : CW_BUTTON_START | CW_BUTTON_SELECT;
            cw_input press = {.frames = hold};
            press.buttons[i / CHORDS] = buttons & seat->console->core->buttons;
            if (press.buttons[i / CHORDS] &&
                !(try_input(seat, press, picture, locked, error) &&
                  try_input(seat, (cw_input){.frames = GAP}, picture, locked, error)))
                return false;
        }
    return true;
}
