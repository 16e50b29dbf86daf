#include "runtime/tools/fuzz/seat.h"

#include "runtime/store/run.h"

#include <xxhash.h>

enum { PACKING_LEVEL = -5, WORD = sizeof(uint64_t), LINE = 64, LOCKUP_FRAMES = 1800 };
/* What states cost, in frames of a light game. */
enum { LOAD_FRAMES = 20, SLOW_LOAD_FRAMES = 45, PACK_FRAMES = 30 };

/* So that the console's state after it is aligned. */
static size_t touched_size(const cw_seat *seat) {
    return (seat->ram->size / 8 / LINE + 1) * LINE;
}

static size_t piece_count(const cw_seat *seat) {
    return seat->ram->size / CW_PIECE + 1;
}

static bool knows_places(const cw_seat *seat) {
    const cw_profile *profile = seat->play->profile;
    return cw_profile_has(profile, CW_HOOK_SCENE) && cw_profile_has(profile, CW_HOOK_PLAYER);
}

static bool add_fields(cw_seat *seat, char **paths, cw_field_set *fields, cw_error *error) {
    for (; paths && *paths; paths++) {
        if (fields == &seat->novel && g_ascii_strcasecmp(*paths, "ram") == 0) {
            seat->ram_is_novel = true;
            continue;
        }
        if (g_ascii_strcasecmp(*paths, "place") == 0) {
            if (!(fields->has_place = knows_places(seat)))
                return cw_fail(error, CW_SEMANTIC_STATE_UNAVAILABLE,
                               "No verified profile tells the player's place in this game.");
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
    seat->strayed = g_new0(bool, piece_count(seat));
    seat->keys = g_new(cw_cell_key, seat->ram->size + 1);
    seat->ram_is_novel = !options->novelty;
    seat->novel.has_place = !options->novelty && !options->seed->frames && knows_places(seat);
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
    g_free(seat->strayed);
    cw_desk_clear(&seat->desk);
    g_byte_array_unref(seat->marked);
    g_byte_array_unref(seat->scratch);
    ZSTD_freeCCtx(seat->packer);
    ZSTD_freeDCtx(seat->unpacker);
}

static void set_watched(cw_seat *seat, bool watched) {
    const cw_profile *profile = seat->play->profile;
    seat->console->core->unwatched = !watched && !(profile && profile->fields->of_screen);
}

bool cw_seat_run(cw_seat *seat, const cw_input *inputs, size_t count, bool watched,
                 cw_error *error) {
    uint64_t before = seat->console->frame;
    set_watched(seat, watched);
    bool done = cw_movie_run(seat->console, inputs, count, error);
    seat->frames_run += seat->console->frame - before;
    return done;
}

/* ---- Looking ---- */

static void note_change(cw_seat *seat, size_t index, uint8_t now) {
    seat->row[index] = now;
    seat->keys[seat->changed_count++] = cw_ram_cell(index, now);
    seat->reach.stage += !(seat->touched[index / 8] >> index % 8 & 1);
    seat->touched[index / 8] |= 1 << index % 8;
}

static uint64_t difference_at(const uint8_t *before, const uint8_t *now, size_t at) {
    uint64_t words[2];
    memcpy(&words[0], before + at, WORD);
    memcpy(&words[1], now + at, WORD);
    return words[0] ^ words[1];
}

static void compare_line(cw_seat *seat, size_t start, const uint8_t *now) {
    uint64_t any = 0;
    for (size_t at = 0; at < LINE; at += WORD)
        any |= difference_at(seat->row + start, now, at);
    for (size_t at = 0; any && at < LINE; at += WORD)
        for (uint64_t left = difference_at(seat->row + start, now, at); left;) {
            size_t byte = __builtin_ctzll(left) / 8;
            note_change(seat, start + at + byte, now[at + byte]);
            left &= ~(UINT64_C(0xFF) << 8 * byte);
        }
}

static void compare_piece(cw_seat *seat, size_t start, const uint8_t *now, size_t size) {
    if (memcmp(seat->row + start, now, size) == 0)
        return;
    seat->strayed[start / CW_PIECE] = true;
    size_t at = 0;
    for (; at + LINE <= size; at += LINE)
        compare_line(seat, start + at, now + at);
    for (; at < size; at++)
        if (seat->row[start + at] != now[at])
            note_change(seat, start + at, now[at]);
}

static void restore_piece(cw_seat *seat, size_t start, const uint8_t *now, size_t size) {
    if (!seat->strayed[start / CW_PIECE])
        return;
    memcpy(seat->row + start, now, size);
    memcpy(seat->touched + start / 8, seat->marked->data + start / 8,
           (start + size + 7) / 8 - start / 8);
}

typedef void piece_visitor(cw_seat *seat, size_t start, const uint8_t *now, size_t size);

/* Leaves out those that the core knows not to have changed since the last time. */
static inline void visit_pieces(cw_seat *seat, piece_visitor *visit) {
    const cw_core *core = seat->console->core;
    for (const cw_span *span = seat->ram->spans; span < seat->ram->spans + seat->ram->span_count;
         span++) {
        size_t size = 0;
        const uint8_t *now = cw_memory_at(&seat->console->memory, span->address, span->bank, &size);
        size = now ? MIN(size, span->size) : 0;
        bool *written = now == core->tracked_ram ? core->written : NULL;
        for (size_t at = 0; at < size; at += CW_PIECE)
            if (!written || written[at / CW_PIECE])
                visit(seat, span->start + at, now + at, MIN(CW_PIECE, size - at));
        if (written)
            memset(written, false, size / CW_PIECE);
    }
}

static bool is_at_rest(const cw_seat *seat) {
    return seat->scene.mode == CW_MODE_OVERWORLD && seat->scene.input_ready;
}

static uint64_t read_place(const cw_seat *seat) {
    json_auto_t *player =
        cw_profile_ask(seat->play->profile, &seat->console->memory, CW_HOOK_PLAYER, NULL, NULL);
    const char *map = cw_json_text(player, "map");
    uint64_t tile =
        (uint64_t)cw_json_int(player, "x", 0) << 32 ^ (uint64_t)cw_json_int(player, "y", 0);
    return map ? XXH3_64bits_withSeed(map, strlen(map), tile) : 0;
}

bool cw_seat_read(cw_seat *seat, const cw_field_set *fields, cw_cell_key *key, cw_error *error) {
    int64_t values[CW_MAX_CELL_FIELDS];
    bool valid[CW_MAX_CELL_FIELDS];
    if (fields->count &&
        !cw_play_read_fields(seat->play, fields->handles, fields->count, values, valid, error))
        return false;
    bool rests = fields == &seat->counted ? is_at_rest(seat) : seat->reach.at_rest;
    uint64_t place = fields->has_place && rests ? read_place(seat) : 0;
    *key = (cw_cell_key)XXH3_64bits_withSeed(values, fields->count * sizeof *values, place) |
           CW_FIELDS_CELL;
    if (fields == &seat->counted &&
        (memchr(valid, false, fields->count) || (fields->has_place && !place)))
        *key = 0;
    return true;
}

bool cw_seat_look(cw_seat *seat, cw_error *error) {
    seat->changed_count = 0;
    seat->reach.frames = (uint32_t)seat->console->frame;
    visit_pieces(seat, compare_piece);
    seat->scene = (cw_scene){0};
    if (seat->seeks_rest || seat->counted.has_place)
        cw_scene_read(seat->play->profile, &seat->console->memory, &seat->scene, NULL);
    seat->reach.at_rest = seat->seeks_rest && is_at_rest(seat);
    if (!cw_field_set_is_empty(&seat->novel) &&
        !cw_seat_read(seat, &seat->novel, &seat->fields_key, error))
        return false;
    seat->keys[seat->changed_count] = seat->fields_key;
    return true;
}

const cw_cell_key *cw_seat_entered(const cw_seat *seat, size_t *count) {
    size_t skipped = seat->ram_is_novel ? 0 : seat->changed_count;
    *count = seat->changed_count - skipped + !cw_field_set_is_empty(&seat->novel);
    return seat->keys + skipped;
}

bool cw_seat_is_in(const cw_seat *seat, cw_cell_key key) {
    return key & CW_FIELDS_CELL ? key == seat->fields_key
                                : seat->row[cw_cell_index(key)] == (uint8_t)key;
}

/* ---- States ---- */

static bool save(cw_seat *seat, GByteArray *state, cw_error *error) {
    g_byte_array_append(g_byte_array_set_size(state, 0), seat->touched, (guint)touched_size(seat));
    set_watched(seat, false);
    return cw_console_save_state(seat->console, state, error);
}

/* A libretro core's state holds its picture, and parts that shift, so its pages are seldom shared.
 */
static bool compresses(const cw_seat *seat) {
    return seat->console->core->path;
}

static void compress(cw_seat *seat, GByteArray *state) {
    size_t size = state->len, room = ZSTD_compressBound(size);
    uint8_t *packed = g_byte_array_set_size(state, (guint)(size + room))->data + size;
    size = ZSTD_compressCCtx(seat->packer, packed, room, state->data, size, PACKING_LEVEL);
    g_assert(!ZSTD_isError(size));
    memmove(state->data, packed, size);
    g_byte_array_set_size(state, (guint)size);
}

bool cw_seat_pack(cw_seat *seat, cw_error *error) {
    if (!save(seat, seat->scratch, error))
        return false;
    seat->state_frames += seat->loads_slowly ? 1 : PACK_FRAMES;
    if (compresses(seat))
        compress(seat, seat->scratch);
    cw_desk_fold(&seat->desk, &seat->scratch);
    return true;
}

static bool decompress(cw_seat *seat, const GByteArray *packed, GByteArray *state) {
    unsigned long long size = ZSTD_getFrameContentSize(packed->data, packed->len);
    return size <= CW_MAX_BLOB_SIZE &&
           ZSTD_decompressDCtx(seat->unpacker, g_byte_array_set_size(state, (guint)size)->data,
                               size, packed->data, packed->len) == size;
}

static void note_mark(cw_seat *seat, cw_reach reach) {
    seat->marked_reach = reach;
    memset(seat->strayed, true, piece_count(seat));
}

bool cw_seat_unpack(cw_seat *seat, cw_paged packed, cw_reach reach, cw_error *error) {
    cw_desk_unfold(&seat->desk, packed);
    note_mark(seat, reach);
    const GByteArray *flat = seat->desk.flat;
    if (!compresses(seat))
        g_byte_array_append(g_byte_array_set_size(seat->marked, 0), flat->data, flat->len);
    return ((!compresses(seat) || decompress(seat, flat, seat->marked)) &&
            seat->marked->len > touched_size(seat)) ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT, "A state of the search is damaged.");
}

bool cw_seat_mark(cw_seat *seat, cw_error *error) {
    note_mark(seat,
              (cw_reach){(uint32_t)seat->console->frame, seat->reach.stage, seat->reach.at_rest});
    return save(seat, seat->marked, error);
}

bool cw_seat_rewind(cw_seat *seat, cw_error *error) {
    size_t skipped = touched_size(seat);
    seat->reach = seat->marked_reach;
    if (!cw_console_load_state(seat->console, seat->marked->data + skipped,
                               seat->marked->len - skipped, seat->reach.frames, error))
        return false;
    seat->loads_slowly |= seat->console->core->frames_to_anchor > 0;
    if (seat->loads_slowly)
        seat->state_frames += seat->console->core->frames_to_anchor ? SLOW_LOAD_FRAMES : 1;
    else
        seat->state_frames += LOAD_FRAMES;
    visit_pieces(seat, restore_piece);
    memset(seat->strayed, false, piece_count(seat));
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
