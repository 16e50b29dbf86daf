/* One worker's console, and what it senses: the cells that it enters, the goal, and a lock-up. */
#ifndef CW_FUZZ_SEAT_H
#define CW_FUZZ_SEAT_H

#include "runtime/profile/scene.h"
#include "runtime/tools/fuzz/cells.h"
#include "runtime/tools/fuzz/fuzz.h"
#include "runtime/tools/fuzz/goal.h"
#include "runtime/tools/fuzz/pages.h"
#include "runtime/tools/ram.h"

#include <zstd.h>

enum { CW_MAX_CELL_FIELDS = 16 };

typedef struct cw_field_set {
    int handles[CW_MAX_CELL_FIELDS];
    size_t count;
    bool has_place; /* the player's map and tile, while it rests there */
} cw_field_set;

static inline bool cw_field_set_is_empty(const cw_field_set *fields) {
    return !fields->count && !fields->has_place;
}

typedef struct cw_seat {
    cw_play *play;
    cw_console *console;
    cw_goal *goal; /* or NULL */
    cw_ram *ram;
    bool ram_is_novel;
    bool seeks_rest; /* or no state counts as at rest */
    cw_field_set novel, counted;
    bool loads_slowly; /* its core has been seen to replay frames */
    uint64_t frames_run;
    uint64_t state_frames; /* about how many frames it could have run instead of handling states */

    /* As of the last look. */
    uint8_t *row;     /* all of RAM */
    uint8_t *touched; /* a bit for each byte that has changed since power-on */
    cw_reach reach;
    cw_cell_key *keys; /* the bytes that had changed, then perhaps the novel fields */
    size_t changed_count;
    cw_cell_key fields_key;
    cw_scene scene; /* unknown unless it seeks rest or counts places */

    /* A state is `touched`, followed by the console's own. */
    cw_desk desk; /* the last one packed or unpacked; for the caller to initialise */
    GByteArray *marked, *scratch;
    cw_reach marked_reach;
    bool *strayed; /* for each piece of `row`: whether it may differ from the marked state's */
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
} cw_seat;

/* The console stands at the seed movie's power-on. */
bool cw_seat_open(cw_seat *seat, const cw_fuzz_options *options, cw_error *error);
void cw_seat_close(cw_seat *seat);

/* The screen is current afterwards only if `watched`. */
bool cw_seat_run(cw_seat *seat, const cw_input *inputs, size_t count, bool watched,
                 cw_error *error);
bool cw_seat_look(cw_seat *seat, cw_error *error);
/* The cells that the last look found it to have entered. */
const cw_cell_key *cw_seat_entered(const cw_seat *seat, size_t *count);
bool cw_seat_is_in(const cw_seat *seat, cw_cell_key key);
/* A key for the fields' present values, where one in transition reads as zero. For the counted
 * fields it is then zero itself. */
bool cw_seat_read(cw_seat *seat, const cw_field_set *fields, cw_cell_key *key, cw_error *error);

/* Puts the present state on the desk. */
bool cw_seat_pack(cw_seat *seat, cw_error *error);
/* These set the state that cw_seat_rewind goes to: a packed one, or the present. */
bool cw_seat_unpack(cw_seat *seat, cw_paged packed, cw_reach reach, cw_error *error);
bool cw_seat_mark(cw_seat *seat, cw_error *error);
bool cw_seat_rewind(cw_seat *seat, cw_error *error);

/* Plays on to see whether any button, or time itself, changes the picture: for half a minute or,
 * if `briefly`, with one press of each. */
bool cw_seat_is_locked_up(cw_seat *seat, bool briefly, bool *locked, cw_error *error);

#endif
