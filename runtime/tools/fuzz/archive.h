/* The kept states, and which of them to build on next. Callers take turns, under the search's lock.
 *
 * A state stays while it is the soonest or the furthest way into some cell. It stands in each
 * queue, by a cost that only ever rises, so that the head of a queue needs just one fresh look.
 */
#ifndef CW_FUZZ_ARCHIVE_H
#define CW_FUZZ_ARCHIVE_H

#include "runtime/console/json.h"
#include "runtime/tools/fuzz/cells.h"
#include "runtime/tools/fuzz/pages.h"
#include "runtime/tools/fuzz/trail.h"

typedef enum cw_queue {
    CW_QUEUE_TAPS, /* cells from which each button has not yet been tried: along sequences */
    CW_QUEUE_RARE, /* the soonest ways into seldom entered cells: around them */
    CW_QUEUE_FAR,  /* the highest stages: onwards through the game */
    CW_QUEUE_MAP,  /* the furthest at rest in cells of fields, once each: across the map */
    CW_QUEUES,
} cw_queue;

/* A place to play on from. */
typedef struct cw_foothold {
    cw_paged packed; /* see cw_seat_pack */
    cw_trail *trail;
    cw_reach reach;
    uint32_t seed_frame; /* where in the seed movie its inputs go on */
} cw_foothold;

typedef struct cw_kept {
    cw_foothold state;
    bool on_seed; /* kept without a cell, so that all of the seed movie is mutated */
    uint32_t picks[CW_QUEUES];
    double costs[CW_QUEUES];
    cw_cell_key leads[CW_QUEUES]; /* the cell that sets each cost, or zero */
    guint places[CW_QUEUES];
    guint index;
    uint32_t first_key, key_count; /* the keys before the first are lost to other states */
    cw_cell_key keys[];            /* the rarest first */
} cw_kept;

typedef struct cw_archive {
    cw_cells cells;
    GPtrArray *kept;           /* the first is power-on, which always stays */
    GArray *queues[CW_QUEUES]; /* heaps */
    uint32_t top_stage;
    size_t memory, kept_bytes;
    atomic_size_t shared_bytes; /* of trails and pages */
    uint64_t admitted, evicted;
    uint64_t surveys_of_old_ground; /* in a row */
    GRand *random;
} cw_archive;

void cw_archive_init(cw_archive *archive, size_t ram_size, size_t memory);
void cw_archive_clear(cw_archive *archive);
size_t cw_archive_bytes(const cw_archive *archive);

/* Counts a visit to each cell, and returns what a state that entered them would win. A byte
 * of up to `telling` values is telling. */
int cw_archive_visit(cw_archive *archive, const cw_cell_key *keys, size_t count, cw_reach reach,
                     int telling);
/* Keeps a copy of the state if it wins any of these cells, or is on the seed. The result is NULL
 * if it does not, and lasts until the next call. */
cw_kept *cw_archive_keep(cw_archive *archive, const cw_foothold *state, const cw_cell_key *keys,
                         size_t count, bool on_seed);
/* Drops the least promising states until the archive is inside its memory. */
void cw_archive_trim(cw_archive *archive);

/* Whether several stages have crossed the map, and opened no new ground. */
bool cw_archive_map_is_dry(const cw_archive *archive);
/* Whether any state is due for a turn of that queue. */
bool cw_archive_offers(cw_archive *archive, cw_queue queue);
/* The most promising state of a queue. `round` is how often it, or its cell, came before. */
const cw_kept *cw_archive_pick(cw_archive *archive, cw_queue queue, uint32_t *round);
void cw_archive_sort(cw_archive *archive);
/* A state's best place in any queue, from zero. It is rough, unless the queues were just sorted. */
guint cw_kept_rank(const cw_kept *kept);
/* Any state of the seed movie. */
const cw_kept *cw_archive_pick_seed(cw_archive *archive);

cw_foothold cw_foothold_copy(const cw_foothold *state);
void cw_foothold_clear(cw_foothold *state);

/* ---- archive_file.c ---- */

/* Replaces the file in one step. With `best`, it gets only so many states from the head of each
 * queue, and nothing of what was learned about the cells. */
bool cw_archive_write(cw_archive *archive, const char *path, const json_t *about, guint best,
                      cw_error *error);
/* New JSON: what was written as `about`. */
json_t *cw_archive_read_about(const char *path, cw_error *error);
/* Adds what a file holds. Its states must win their cells like any other. */
bool cw_archive_read(cw_archive *archive, const char *path, cw_error *error);

#endif
