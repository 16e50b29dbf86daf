#include "runtime/tools/fuzz/archive.h"

#include <math.h>
#include <stdlib.h>

enum {
    WEIGHED_KEYS = 12,   /* of a state's cells, those that can set its cost */
    SEED_SPREAD = 6,     /* a state of the seed movie ranks with a byte of so many values */
    KEPT_OVERHEAD = 300, /* its places in the queues and the list, and the allocator's share */
    EVICTION_DRAWS = 6,
    CHECKS_PER_PICK = 4,
    SPREAD_FLOOR = 4, /* so that a byte of eight values is not far behind a flag */

};
static const double PICK_COST = 1.5, STAGE_WORTH = 0.25;

void cw_archive_init(cw_archive *archive, size_t ram_size, size_t memory) {
    *archive =
        (cw_archive){.kept = g_ptr_array_new(),
                     .queues = {g_sequence_new(NULL), g_sequence_new(NULL), g_sequence_new(NULL)},
                     .memory = memory,
                     .random = g_rand_new_with_seed(0)};
    cw_cells_init(&archive->cells, ram_size, memory);
}

cw_foothold cw_foothold_copy(const cw_foothold *state) {
    g_bytes_ref(state->packed);
    cw_trail_hold(state->trail);
    return *state;
}

void cw_foothold_clear(cw_foothold *state) {
    g_clear_pointer(&state->packed, g_bytes_unref);
    g_clear_pointer(&state->trail, cw_trail_drop);
}

static size_t size_of(const cw_kept *kept) {
    return sizeof *kept + kept->key_count * sizeof *kept->keys +
           g_bytes_get_size(kept->state.packed) + KEPT_OVERHEAD;
}

static void drop(cw_archive *archive, cw_kept *kept) {
    for (int queue = 0; queue < CW_QUEUES; queue++)
        g_sequence_remove(kept->places[queue]);
    g_ptr_array_remove_index_fast(archive->kept, kept->index);
    if (kept->index < archive->kept->len)
        ((cw_kept *)archive->kept->pdata[kept->index])->index = kept->index;
    archive->kept_bytes -= size_of(kept);
    cw_foothold_clear(&kept->state);
    g_free(kept);
}

void cw_archive_clear(cw_archive *archive) {
    if (!archive->kept)
        return;
    while (archive->kept->len)
        drop(archive, archive->kept->pdata[0]);
    g_ptr_array_unref(archive->kept);
    for (int queue = 0; queue < CW_QUEUES; queue++)
        g_sequence_free(archive->queues[queue]);
    g_rand_free(archive->random);
    cw_cells_clear(&archive->cells);
}

size_t cw_archive_bytes(const cw_archive *archive) {
    return cw_cells_bytes(&archive->cells) + archive->kept_bytes + archive->trail_bytes;
}

/* ---- Costs ---- */

static double taps_cost(int spread, uint32_t visits, uint32_t sweeps) {
    return ldexp((spread + SPREAD_FLOOR) * sqrt(MAX(visits, 1)), 2 * (int)MIN(sweeps, 100));
}

static double rare_cost(int spread, uint32_t visits, uint32_t picks) {
    double breadth = spread + SPREAD_FLOOR;
    return breadth * breadth * (MAX(visits, 1) + 2.0 * picks);
}

/* A logarithm, so that a new highest stage leaves the order of the others as it is. Earlier stages'
 * visits count only against bytes: a story often leads back to the most trodden places. */
static double far_cost(const cw_kept *kept, const cw_cell *cell, int spread) {
    double commonness = cell->key & CW_FIELDS_CELL ? 1 : sqrt(spread * (cell->visits + 1.0));
    return log(commonness * MAX(cell->stage_visits, 1)) + PICK_COST * kept->picks[CW_QUEUE_FAR] -
           STAGE_WORTH * kept->state.reach.stage;
}

static void bid(cw_kept *kept, cw_queue queue, cw_cell_key key, double cost) {
    if (cost < kept->costs[queue]) {
        kept->costs[queue] = cost;
        kept->leads[queue] = key;
    }
}

static void bid_soonest(cw_kept *kept, const cw_cell *cell, int spread) {
    uint32_t sweeps = MAX(cell->sweeps, kept->picks[CW_QUEUE_TAPS]);
    bid(kept, CW_QUEUE_TAPS, cell->key, taps_cost(spread, cell->visits, sweeps));
    bid(kept, CW_QUEUE_RARE, cell->key,
        rare_cost(spread, cell->visits, kept->picks[CW_QUEUE_RARE]));
}

/* Works out a state's costs, and forgets the cells that it has lost. False if none is left. */
static bool weigh(const cw_archive *archive, cw_kept *kept) {
    for (int queue = 0; queue < CW_QUEUES; queue++) {
        kept->costs[queue] = INFINITY;
        kept->leads[queue] = 0;
    }
    if (kept->on_seed)
        bid_soonest(kept, &(cw_cell){0}, SEED_SPREAD);
    cw_cell_key held[WEIGHED_KEYS];
    uint32_t count = 0, at = kept->first_key;
    for (; at < kept->key_count && count < WEIGHED_KEYS; at++) {
        const cw_cell *cell = cw_cells_find(&archive->cells, kept->keys[at]);
        if (!cell)
            continue;
        bool soonest = cell->best.frames == kept->state.reach.frames;
        bool furthest = cell->best.stage == kept->state.reach.stage;
        int spread = cw_cells_spread(&archive->cells, cell->key);
        if (soonest)
            bid_soonest(kept, cell, spread);
        if (furthest)
            bid(kept, CW_QUEUE_FAR, cell->key, far_cost(kept, cell, spread));
        if (soonest || furthest)
            held[count++] = cell->key;
    }
    kept->first_key = at - count;
    memcpy(kept->keys + kept->first_key, held, count * sizeof *held);
    return count > 0 || kept->on_seed;
}

/* Among equals the later state goes first: it has more behind it. */
static int by_cost(const void *a, const void *b, void *queue) {
    const cw_kept *first = a, *second = b;
    double one = first->costs[GPOINTER_TO_INT(queue)],
           other = second->costs[GPOINTER_TO_INT(queue)];
    if (one != other)
        return one < other ? -1 : 1;
    return (first->state.reach.frames < second->state.reach.frames) -
           (first->state.reach.frames > second->state.reach.frames);
}

/* False if the state was dropped. */
static bool requeue(cw_archive *archive, cw_kept *kept) {
    double believed[CW_QUEUES];
    memcpy(believed, kept->costs, sizeof believed);
    if (!weigh(archive, kept)) {
        drop(archive, kept);
        return false;
    }
    for (int queue = 0; queue < CW_QUEUES; queue++)
        if (kept->costs[queue] != believed[queue])
            g_sequence_sort_changed(kept->places[queue], by_cost, GINT_TO_POINTER(queue));
    return true;
}

static cw_kept *any_kept(cw_archive *archive) {
    return archive->kept->pdata[g_rand_int_range(archive->random, 0, (int)archive->kept->len)];
}

static cw_kept *fresh_head(cw_archive *archive, cw_queue queue) {
    for (;;) {
        cw_kept *head = g_sequence_get(g_sequence_get_begin_iter(archive->queues[queue]));
        double believed = head->costs[queue];
        if (requeue(archive, head) && head->costs[queue] <= believed)
            return head;
    }
}

/* Sweeps count against the cell too, or each sooner way into it would be swept afresh. */
const cw_kept *cw_archive_pick(cw_archive *archive, cw_queue queue, uint32_t *round) {
    for (int i = 0; i < CHECKS_PER_PICK; i++)
        requeue(archive, any_kept(archive));
    cw_kept *kept = fresh_head(archive, queue);
    *round = kept->picks[queue]++;
    cw_cell *cell =
        queue == CW_QUEUE_TAPS ? cw_cells_find(&archive->cells, kept->leads[queue]) : NULL;
    if (cell) {
        *round = MAX(*round, cell->sweeps);
        cw_cell_sweep(cell);
    }
    return kept;
}

const cw_kept *cw_archive_pick_seed(cw_archive *archive) {
    const cw_kept *kept;
    do
        kept = any_kept(archive);
    while (!kept->on_seed);
    return kept;
}

/* ---- Keeping ---- */

enum { LOOK_AHEAD = 16 }; /* keys whose cells are fetched before their turn */

int cw_archive_visit(cw_archive *archive, const cw_cell_key *keys, size_t count, cw_reach reach,
                     int telling) {
    int wins = 0;
    for (size_t i = 0; i < MIN(count, LOOK_AHEAD); i++)
        cw_cells_expect(&archive->cells, keys[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            cw_cells_expect(&archive->cells, keys[i + LOOK_AHEAD]);
        cw_cell *cell = cw_cells_enter(&archive->cells, keys[i]);
        if (!cell)
            continue;
        cw_cell_visit(cell, reach);
        int won = cw_cell_wins(cell, reach);
        if (won & CW_WINS_SOONER && cw_cells_spread(&archive->cells, keys[i]) <= telling)
            won |= CW_WINS_TELLING;
        wins |= won;
    }
    return wins;
}

static int by_number(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Fills `won` with each key below its cost, in the order of that cost, and returns their number. */
static size_t claim(cw_cells *cells, const cw_cell_key *keys, size_t count, cw_reach reach,
                    uint64_t *won) {
    size_t won_count = 0;
    for (size_t i = 0; i < count; i++) {
        cw_cell *cell = cw_cells_enter(cells, keys[i]);
        if (!cell || !cw_cell_wins(cell, reach))
            continue;
        cw_cell_claim(cell, reach);
        uint64_t cost = (uint64_t)rare_cost(cw_cells_spread(cells, keys[i]), cell->visits, 0);
        won[won_count++] = MIN(cost, UINT32_MAX) << 32 | keys[i];
    }
    qsort(won, won_count, sizeof *won, by_number);
    return won_count;
}

cw_kept *cw_archive_keep(cw_archive *archive, const cw_foothold *state, const cw_cell_key *keys,
                         size_t count, bool on_seed) {
    g_autofree uint64_t *won = g_new(uint64_t, count + 1);
    count = claim(&archive->cells, keys, count, state->reach, won);
    if (!count && !on_seed)
        return NULL;
    cw_kept *kept = g_malloc(sizeof *kept + count * sizeof *keys);
    *kept = (cw_kept){cw_foothold_copy(state), on_seed, .index = archive->kept->len,
                      .key_count = (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        kept->keys[i] = (cw_cell_key)won[i];
    archive->top_stage = MAX(archive->top_stage, state->reach.stage);
    archive->admitted++;
    archive->kept_bytes += size_of(kept);
    weigh(archive, kept);
    g_ptr_array_add(archive->kept, kept);
    for (int queue = 0; queue < CW_QUEUES; queue++)
        kept->places[queue] =
            g_sequence_insert_sorted(archive->queues[queue], kept, by_cost, GINT_TO_POINTER(queue));
    return kept;
}

guint cw_kept_rank(const cw_kept *kept) {
    int rank = G_MAXINT;
    for (int queue = 0; queue < CW_QUEUES; queue++)
        if (kept->costs[queue] < INFINITY)
            rank = MIN(rank, g_sequence_iter_get_position(kept->places[queue]));
    return (guint)rank;
}

void cw_archive_trim(cw_archive *archive) {
    while (cw_archive_bytes(archive) > archive->memory && archive->kept->len > 1) {
        cw_kept *worst = NULL;
        for (int i = 0; i < EVICTION_DRAWS; i++) {
            cw_kept *drawn = any_kept(archive);
            if (drawn->index > 0 && (!worst || cw_kept_rank(drawn) > cw_kept_rank(worst)))
                worst = drawn;
        }
        if (worst) {
            drop(archive, worst);
            archive->evicted++;
        }
    }
}
