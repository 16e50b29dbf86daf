#include "runtime/tools/fuzz/archive.h"

#include "runtime/tools/fuzz/heap.h"

#include <math.h>
#include <stdlib.h>

enum {
    WEIGHED_KEYS = 12,   /* of a state's cells, those that can set its cost */
    SEED_SPREAD = 6,     /* a state of the seed movie ranks with a byte of so many values */
    KEPT_OVERHEAD = 120, /* its places in the queues and the list, and the allocator's share */
    EVICTION_DRAWS = 6,
    SORTS_PER_TURNOVER = 8,
    CHECKS_PER_PICK = 4,
    GRADES = 144,
    DRY_SURVEYS = 8,  /* of each cell of the fields */
    SPREAD_FLOOR = 4, /* so that a byte of eight values is not far behind a flag */
};
static const double PICK_COST = 1.5, STAGE_WORTH = 0.25;

void cw_archive_init(cw_archive *archive, size_t ram_size, size_t memory) {
    *archive = (cw_archive){
        .kept = g_ptr_array_new(), .memory = memory, .random = g_rand_new_with_seed(0)};
    for (int queue = 0; queue < CW_QUEUES; queue++)
        archive->queues[queue] = g_array_new(false, false, sizeof(cw_bid));
    cw_cells_init(&archive->cells, ram_size, memory);
}

cw_foothold cw_foothold_copy(const cw_foothold *state) {
    cw_paged_hold(state->packed);
    cw_trail_hold(state->trail);
    return *state;
}

void cw_foothold_clear(cw_foothold *state) {
    cw_paged_clear(&state->packed);
    g_clear_pointer(&state->trail, cw_trail_drop);
}

static size_t size_of(const cw_kept *kept) {
    return sizeof *kept + kept->key_count * sizeof *kept->keys + KEPT_OVERHEAD;
}

static void drop(cw_archive *archive, cw_kept *kept) {
    for (int queue = 0; queue < CW_QUEUES; queue++)
        cw_heap_remove(archive->queues[queue], kept->places[queue]);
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
        g_array_unref(archive->queues[queue]);
    g_rand_free(archive->random);
    cw_cells_clear(&archive->cells);
}

size_t cw_archive_bytes(const cw_archive *archive) {
    return cw_cells_bytes(&archive->cells) + archive->kept_bytes + archive->shared_bytes;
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

/* New ground first, and then the highest stage. */
static double map_cost(const cw_kept *kept, const cw_cell *cell) {
    bool is_due =
        cell->key & CW_FIELDS_CELL && kept->state.reach.at_rest && !kept->picks[CW_QUEUE_MAP];
    return is_due ? (double)cell->surveyed * CW_MAX_FUZZED_RAM - kept->state.reach.stage : INFINITY;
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
        bool furthest = cw_cell_lead(cell, kept->state.reach) == 0;
        int spread = cw_cells_spread(&archive->cells, cell->key);
        if (soonest)
            bid_soonest(kept, cell, spread);
        if (furthest) {
            bid(kept, CW_QUEUE_FAR, cell->key, far_cost(kept, cell, spread));
            bid(kept, CW_QUEUE_MAP, cell->key, map_cost(kept, cell));
        }
        if (soonest || furthest)
            held[count++] = cell->key;
    }
    kept->first_key = at - count;
    memcpy(kept->keys + kept->first_key, held, count * sizeof *held);
    return count > 0 || kept->on_seed;
}

static void line_up(cw_archive *archive, cw_kept *kept, cw_queue queue, guint place) {
    cw_heap_put(archive->queues[queue], place,
                (cw_bid){kept->costs[queue], kept->state.reach.frames, &kept->places[queue], kept});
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
            line_up(archive, kept, queue, kept->places[queue]);
    return true;
}

static cw_kept *any_kept(cw_archive *archive) {
    return archive->kept->pdata[g_rand_int_range(archive->random, 0, (int)archive->kept->len)];
}

static cw_kept *fresh_head(cw_archive *archive, cw_queue queue) {
    for (;;) {
        cw_kept *head = g_array_index(archive->queues[queue], cw_bid, 0).owner;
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
    cw_cell *cell = cw_cells_find(&archive->cells, kept->leads[queue]);
    if (cell && queue == CW_QUEUE_MAP) {
        archive->surveys_of_old_ground = cell->surveyed ? archive->surveys_of_old_ground + 1 : 0;
        cell->surveyed = true;
    }
    if (cell && queue == CW_QUEUE_TAPS) {
        *round = MAX(*round, cell->sweeps);
        cw_cell_sweep(cell);
    }
    return kept;
}

bool cw_archive_map_is_dry(const cw_archive *archive) {
    return archive->surveys_of_old_ground > DRY_SURVEYS * archive->cells.field_cells;
}

bool cw_archive_offers(cw_archive *archive, cw_queue queue) {
    return fresh_head(archive, queue)->costs[queue] < INFINITY;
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
        bool tells =
            keys[i] & CW_FIELDS_CELL
                ? won
                : won & CW_WINS_SOONER && cw_cells_spread(&archive->cells, keys[i]) <= telling;
        wins |= won | (tells ? CW_WINS_TELLING : 0);
    }
    return wins;
}

/* A number from 0 to GRADES - 1 that rises with the cell's cost, four to a doubling. The fields go
 * first, so that they are always weighed. */
static uint8_t grade_of(const cw_cells *cells, const cw_cell *cell) {
    if (cell->key & CW_FIELDS_CELL)
        return 0;
    uint64_t cost = (uint64_t)rare_cost(cw_cells_spread(cells, cell->key), cell->visits, 0);
    guint bits = g_bit_storage(cost);
    return 4 * bits + (cost << 3 >> bits & 3);
}

/* Claims the cells that the reach wins. The result has their keys, the rarest first. */
static cw_kept *claim(cw_cells *cells, const cw_cell_key *keys, size_t count, cw_reach reach) {
    g_autofree uint8_t *grades = g_malloc(count);
    uint32_t starts[GRADES + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        cw_cell *cell = cw_cells_enter(cells, keys[i]);
        grades[i] = GRADES;
        if (!cell || !cw_cell_wins(cell, reach))
            continue;
        cw_cell_claim(cell, reach);
        grades[i] = grade_of(cells, cell);
        starts[grades[i] + 1]++;
    }
    for (int grade = 0; grade < GRADES; grade++)
        starts[grade + 1] += starts[grade];
    cw_kept *kept = g_malloc(sizeof *kept + starts[GRADES] * sizeof *keys);
    *kept = (cw_kept){.key_count = starts[GRADES]};
    for (size_t i = 0; i < count; i++)
        if (grades[i] < GRADES)
            kept->keys[starts[grades[i]]++] = keys[i];
    return kept;
}

cw_kept *cw_archive_keep(cw_archive *archive, const cw_foothold *state, const cw_cell_key *keys,
                         size_t count, bool on_seed) {
    cw_kept *kept = claim(&archive->cells, keys, count, state->reach);
    if (!kept->key_count && !on_seed) {
        g_free(kept);
        return NULL;
    }
    kept->state = cw_foothold_copy(state);
    kept->on_seed = on_seed;
    kept->index = archive->kept->len;
    archive->top_stage = MAX(archive->top_stage, state->reach.stage);
    archive->admitted++;
    archive->kept_bytes += size_of(kept);
    weigh(archive, kept);
    g_ptr_array_add(archive->kept, kept);
    for (int queue = 0; queue < CW_QUEUES; queue++)
        line_up(archive, kept, queue, archive->queues[queue]->len);
    return kept;
}

void cw_archive_sort(cw_archive *archive) {
    for (int queue = 0; queue < CW_QUEUES; queue++)
        cw_heap_sort(archive->queues[queue]);
}

guint cw_kept_rank(const cw_kept *kept) {
    guint rank = G_MAXUINT;
    for (int queue = 0; queue < CW_QUEUES; queue++)
        if (kept->costs[queue] < INFINITY)
            rank = MIN(rank, kept->places[queue]);
    return rank;
}

void cw_archive_trim(cw_archive *archive) {
    while (cw_archive_bytes(archive) > archive->memory && archive->kept->len > 1) {
        if (archive->evicted % (archive->kept->len / SORTS_PER_TURNOVER + 1) == 0)
            cw_archive_sort(archive);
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
