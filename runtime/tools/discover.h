/* Blind discovery: what in RAM follows the buttons, what counts, and what marks play.
 *
 * discover.c experiments and fills a tally for each byte, discover_rank.c judges the tallies, and
 * discover_playproof.c reads and writes Playproof's document. Nothing here knows a game.
 */
#ifndef CW_DISCOVER_H
#define CW_DISCOVER_H

#include "runtime/tools/ram.h"
#include "runtime/tools/steps.h"

/* The inputs that are tried against doing nothing. The last may be a jump. */
enum { CW_TRY_RIGHT, CW_TRY_LEFT, CW_TRY_DOWN, CW_TRY_UP, CW_TRY_A, CW_TRIES };
enum { CW_DIRECTIONS = CW_TRY_A };

typedef struct cw_changes {
    uint16_t rises, falls;
} cw_changes;

/* What was seen of the number that begins at one byte. */
typedef struct cw_tally {
    cw_changes tried[CW_TRIES]; /* against the control */
    uint32_t distance;          /* the sum of those differences, for the directions */
    uint64_t values;            /* one bit for each value that they gave, modulo 61 */
    uint16_t in_sprites;        /* how often it then lay in a copy of the sprite table */
    uint8_t after[CW_DIRECTIONS];
    uint16_t unlike_after; /* how often a direction gave another value than the first time */

    cw_changes played, idle; /* from one moment to the next, in random play and without input */
    uint16_t largest_rise;

    uint16_t strays;           /* samples of play in which it was not as at the start */
    uint16_t outside, changes; /* samples before play in which it was not; how often it changed */
} cw_tally;

typedef enum cw_role_found {
    CW_FOUND_X,
    CW_FOUND_Y,
    CW_FOUND_FACING,
    CW_FOUND_COUNTS_UP,
    CW_FOUND_COUNTS_DOWN,
    CW_FOUND_TIMER,
    CW_FOUND_SCENE,
    CW_FOUND_ROLES,
} cw_role_found;

typedef struct cw_candidate {
    cw_role_found role;
    size_t index; /* in the row of RAM */
    int width;
    double score; /* from 0 to 1, within its role */
} cw_candidate;

typedef struct cw_discovery {
    cw_console *console; /* borrowed */
    cw_ram *ram;
    uint32_t seed;
    GArray *opening; /* of cw_step: from where the console was to the start of play */
    GArray *walk;    /* of cw_step: from there through the trials */
    GArray *random;  /* of cw_step: from there again, for what counts */
    GByteArray *first_state, *start_state;
    uint8_t *start;       /* the RAM at the start of play */
    cw_tally *tallies[2]; /* of 8 and of 16 bits */
    int trials;           /* in which the screen answered a direction */
    uint8_t *on_stack;    /* for each byte, whether it probably is */
    int play_samples, outside_samples;
    GArray *candidates; /* of cw_candidate, best first, with x and y in turn at the head */
} cw_discovery;

cw_discovery *cw_discovery_new(cw_console *console, uint32_t seed, cw_error *error);
void cw_discovery_free(cw_discovery *discovery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_discovery, cw_discovery_free)

/* Fills `opening` by pressing start and A until the screen answers the directions best. */
bool cw_discovery_find_opening(cw_discovery *discovery, cw_error *error);
/* Plays `opening`, experiments, and ranks. If `random` is filled already, it plays that. */
bool cw_discovery_run(cw_discovery *discovery, cw_error *error);

/* Puts the console into one of the discovery's states. */
bool cw_discovery_load(const cw_discovery *discovery, const GByteArray *state, cw_error *error);
/* Plays a step and, from the same state, as many frames without it. Fills both rows of RAM, and
 * leaves the console after the step. */
bool cw_discovery_try(const cw_discovery *discovery, cw_step step, uint8_t *control, uint8_t *tried,
                      cw_error *error);

static inline int cw_row_value(const uint8_t *row, size_t index, int width) {
    return row[index] | (width > 1 ? row[index + 1] << 8 : 0);
}

/* The shorter way round from one row's number to the other's. */
static inline int cw_row_difference(const uint8_t *from, const uint8_t *to, size_t index,
                                    int width) {
    int difference = cw_row_value(to, index, width) - cw_row_value(from, index, width);
    return width > 1 ? (int16_t)difference : (int8_t)difference;
}

/* ---- discover_rank.c ---- */

void cw_discovery_rank(cw_discovery *discovery);
/* NULL if there is none. */
const cw_candidate *cw_discovery_best(const cw_discovery *discovery, cw_role_found role);
/* A new {address, bank, type, role, score, value, evidence}. */
json_t *cw_candidate_describe(const cw_discovery *discovery, const cw_candidate *candidate);

/* ---- discover_playproof.c ---- */

/* One input as Playproof times it. */
static inline cw_step cw_playproof_step(uint16_t button) {
    return (cw_step){button, 2, 8};
}

enum { CW_MAX_CHANNEL_BYTES = 4 };

/* Where a channel's bytes lie: each in the first bank that has its address. */
typedef struct cw_channel {
    cw_number_type type;
    uint32_t addresses[CW_MAX_CHANNEL_BYTES];
    int banks[CW_MAX_CHANNEL_BYTES];
} cw_channel;

/* Returns what is wrong with the channel, or NULL. */
const char *cw_channel_parse(const cw_ram *ram, const json_t *channel, cw_channel *parsed);
/* False while its bytes are no decimal number. */
bool cw_channel_read(const cw_channel *channel, const cw_memory *memory, int64_t *value);
/* "ch_c581_c582". The caller frees it. */
char *cw_channel_id(const json_t *channel);
/* A new {addresses, decode}. */
json_t *cw_channel_copy(const json_t *channel);

/* The whole document, checked. */
json_t *cw_playproof_load(const char *path, const cw_rom *rom, const cw_ram *ram, cw_error *error);
/* Takes a document's inputs as `random`, and returns a new list of its channels. */
json_t *cw_playproof_read(cw_discovery *discovery, const char *path, cw_error *error);
/* A new document, with each of those `channels` (or NULL) and the bytes that count up as they
 * behave here. The former also get `confirmed`: whether they only rose. */
json_t *cw_playproof_document(const cw_discovery *discovery, json_t *channels, cw_error *error);

#endif
