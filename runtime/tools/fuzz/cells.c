#include "runtime/tools/fuzz/cells.h"

#include <string.h>
#include <sys/mman.h>

enum {
    WAYS = 8, /* the places in which a cell can lie */
    CELLS_PER_BYTE = 4,
    HUGE_PAGE = 2 << 20,
    MIN_CAPACITY = 1 << 19,
    RANDOM_VALUES = 200, /* a byte that has taken this many is a counter or a random number */
    RESTLESS_CHANGES = 3,
    REMEMBERED_SPELLS = 128,
    MAX_STAGE_VISITS = (1 << 11) - 1,
    MAX_SWEEPS = (1 << 4) - 1,
};

void cw_cells_init(cw_cells *cells, size_t ram_size, size_t memory) {
    size_t capacity =
        MIN(MAX(ram_size * CELLS_PER_BYTE, MIN_CAPACITY), memory / 4 / sizeof(cw_cell));
    *cells = (cw_cells){.capacity = capacity / WAYS * WAYS, .ram_size = ram_size};
    size_t size = cells->capacity * sizeof(cw_cell);
    cells->table = g_aligned_alloc(size, 1, HUGE_PAGE);
    madvise(cells->table, size, MADV_HUGEPAGE); /* look-ups fall all over it */
    memset(cells->table, 0, size);
    cells->habits = g_new0(cw_byte_habits, ram_size);
}

void cw_cells_clear(cw_cells *cells) {
    g_aligned_free(cells->table);
    g_free(cells->habits);
}

size_t cw_cells_bytes(const cw_cells *cells) {
    return cells->capacity * sizeof *cells->table + cells->ram_size * sizeof *cells->habits;
}

static cw_cell *ways_of(const cw_cells *cells, cw_cell_key key) {
    uint64_t hash = (key * UINT64_C(0x9E3779B97F4A7C15)) >> 32;
    return cells->table + (hash * (cells->capacity / WAYS) >> 32) * WAYS;
}

static bool is_ignored(const cw_cells *cells, cw_cell_key key) {
    return !(key & CW_FIELDS_CELL) &&
           (cw_cell_index(key) >= cells->ram_size || cells->habits[cw_cell_index(key)].is_noise);
}

int cw_cells_spread(const cw_cells *cells, cw_cell_key key) {
    return key & CW_FIELDS_CELL ? 1 : MAX(cells->habits[cw_cell_index(key)].values, 1);
}

void cw_cells_expect(const cw_cells *cells, cw_cell_key key) {
    if (is_ignored(cells, key))
        return;
    __builtin_prefetch(ways_of(cells, key));
    __builtin_prefetch(ways_of(cells, key) + WAYS / 2);
}

cw_cell *cw_cells_find(const cw_cells *cells, cw_cell_key key) {
    if (is_ignored(cells, key))
        return NULL;
    cw_cell *ways = ways_of(cells, key);
    for (int i = 0; i < WAYS; i++)
        if (ways[i].key == key)
            return &ways[i];
    return NULL;
}

/* An empty way, or the one whose loss matters least, unless the newcomer matters less still. */
static cw_cell *make_room(const cw_cells *cells, cw_cell_key key) {
    cw_cell *ways = ways_of(cells, key), *worst = ways;
    for (cw_cell *cell = ways; cell < ways + WAYS; cell++) {
        if (!cell->key || is_ignored(cells, cell->key))
            return cell;
        int wider = cw_cells_spread(cells, cell->key) - cw_cells_spread(cells, worst->key);
        if (wider > 0 || (wider == 0 && cell->visits > worst->visits))
            worst = cell;
    }
    return key & CW_FIELDS_CELL || cw_cells_spread(cells, key) < cw_cells_spread(cells, worst->key)
               ? worst
               : NULL;
}

cw_cell *cw_cells_enter(cw_cells *cells, cw_cell_key key) {
    cw_cell *cell = cw_cells_find(cells, key);
    if (cell || is_ignored(cells, key) || !(cell = make_room(cells, key)))
        return cell;
    *cell = (cw_cell){.key = key, .best.frames = UINT32_MAX};
    if (key & CW_FIELDS_CELL) {
        cells->field_cells++;
    } else {
        cw_byte_habits *habits = &cells->habits[cw_cell_index(key)];
        habits->is_noise = ++habits->values >= RANDOM_VALUES;
    }
    return cell;
}

int cw_cell_lead(const cw_cell *cell, cw_reach reach) {
    int rest = cell->key & CW_FIELDS_CELL ? reach.at_rest - cell->best.at_rest : 0;
    return rest ?: (int)reach.stage - (int)cell->best.stage;
}

int cw_cell_wins(const cw_cell *cell, cw_reach reach) {
    return (cell->best.frames == UINT32_MAX ? CW_WINS_FIRST : 0) |
           (reach.frames < cell->best.frames ? CW_WINS_SOONER : 0) |
           (cw_cell_lead(cell, reach) > 0 ? CW_WINS_FURTHER : 0);
}

void cw_cell_visit(cw_cell *cell, cw_reach reach) {
    cell->visits += cell->visits < UINT16_MAX;
    cell->stage_visits += reach.stage >= cell->best.stage && cell->stage_visits < MAX_STAGE_VISITS;
}

void cw_cell_sweep(cw_cell *cell) {
    cell->sweeps += cell->sweeps < MAX_SWEEPS;
}

void cw_cell_claim(cw_cell *cell, cw_reach reach) {
    uint32_t fewest = MIN(cell->best.frames, reach.frames);
    if (cw_cell_lead(cell, reach) > 0) {
        cell->best = reach;
        cell->stage_visits = 1;
    }
    cell->best.frames = fewest;
}

/* Noise must be restless in a good share of the spells, since games reuse their bytes. */
void cw_cells_learn_noise(cw_cells *cells, const uint8_t *changes) {
    int halving = ++cells->idle_spells == REMEMBERED_SPELLS;
    uint32_t spells = cells->idle_spells >>= halving;
    cells->pulse_count = 0;
    for (size_t i = 0; i < cells->ram_size; i++) {
        cw_byte_habits *habits = &cells->habits[i];
        if (!(changes[i] | habits->restless))
            continue;
        habits->restless = (habits->restless + (changes[i] >= RESTLESS_CHANGES)) >> halving;
        habits->beating = (habits->beating + (changes[i] == CW_IDLE_SAMPLES)) >> halving;
        habits->is_noise = habits->values >= RANDOM_VALUES ||
                           (habits->restless >= 2 && habits->restless * 3U >= spells);
        if (habits->beating * 4U >= spells * 3 && cells->pulse_count < CW_MAX_PULSES)
            cells->pulses[cells->pulse_count++] = (uint32_t)i;
    }
}

void cw_cells_count(const cw_cells *cells, uint64_t *reached, uint64_t *noisy_bytes) {
    *reached = cells->field_cells;
    *noisy_bytes = 0;
    for (size_t i = 0; i < cells->ram_size; i++) {
        *reached += cells->habits[i].is_noise ? 0 : cells->habits[i].values;
        *noisy_bytes += cells->habits[i].is_noise;
    }
}
