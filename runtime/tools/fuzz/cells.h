/* The cells that a search has reached, and which bytes of RAM are noise.
 *
 * A cell is one value of one byte of RAM, or one combination of the chosen fields. The table has a
 * fixed size: when it is full, the cells of the most changeable bytes make room.
 */
#ifndef CW_FUZZ_CELLS_H
#define CW_FUZZ_CELLS_H

#include "drivers/support.h"

enum { CW_MAX_FUZZED_RAM = (1 << 23) - 1, CW_IDLE_SAMPLES = 16, CW_MAX_PULSES = 8 };

typedef uint32_t cw_cell_key; /* never zero */
#define CW_FIELDS_CELL UINT32_C(0x80000000)

static inline cw_cell_key cw_ram_cell(size_t index, uint8_t value) {
    return (cw_cell_key)(index + 1) << 8 | value;
}

static inline size_t cw_cell_index(cw_cell_key key) {
    return (key >> 8) - 1;
}

/* How a state was reached. Its stage is the number of bytes of RAM that have changed on the way,
 * which grows as a game unfolds. */
typedef struct cw_reach {
    uint32_t frames;
    uint32_t stage : 31;
    uint32_t at_rest : 1; /* on a map, and free to go. In a cell of fields it outranks a stage. */
} cw_reach;

typedef struct cw_cell {
    cw_cell_key key;
    cw_reach best;              /* the fewest frames, and the highest stage, of any kept state */
    uint32_t visits : 16;       /* how often play has entered it */
    uint32_t stage_visits : 11; /* the same, at the highest stage */
    uint32_t surveyed : 1;      /* at any stage */
    uint32_t sweeps : 4;        /* how often each button has been tapped from it */
} cw_cell;

/* What is known of one byte of RAM. */
typedef struct cw_byte_habits {
    uint8_t values;   /* that it has taken */
    uint8_t restless; /* idle spells in which it kept changing */
    uint8_t beating;  /* idle spells in which it never stood still */
    uint8_t is_noise;
} cw_byte_habits;

typedef struct cw_cells {
    cw_cell *table;
    size_t capacity;
    cw_byte_habits *habits;
    size_t ram_size;
    uint32_t idle_spells; /* halved with the habits, so that those follow the game */
    uint64_t field_cells;
    /* Bytes that change in every frame while the game lives, such as its main loop's counter. */
    uint32_t pulses[CW_MAX_PULSES];
    int pulse_count;
} cw_cells;

/* What a state would win if it were kept. */
enum {
    CW_WINS_FIRST = 1,
    CW_WINS_SOONER = 2,
    CW_WINS_FURTHER = 4,
    CW_WINS_TELLING = 8, /* any win of fields, or a sooner way into a byte with few values */
};

/* The table takes a quarter of `memory` at most. */
void cw_cells_init(cw_cells *cells, size_t ram_size, size_t memory);
void cw_cells_clear(cw_cells *cells);
size_t cw_cells_bytes(const cw_cells *cells);

/* NULL if it is not in the table, or is noise. */
cw_cell *cw_cells_find(const cw_cells *cells, cw_cell_key key);
/* Adds it if need be. NULL if it is noise, is no cell of this RAM, or finds no room. */
cw_cell *cw_cells_enter(cw_cells *cells, cw_cell_key key);
/* Above zero if the reach is further on than the cell's best, and zero if it is as far. */
int cw_cell_lead(const cw_cell *cell, cw_reach reach);
int cw_cell_wins(const cw_cell *cell, cw_reach reach);
void cw_cell_visit(cw_cell *cell, cw_reach reach);
void cw_cell_sweep(cw_cell *cell);
void cw_cell_claim(cw_cell *cell, cw_reach reach);
/* How many values its byte has taken: a flag says more than a coordinate. */
int cw_cells_spread(const cw_cells *cells, cw_cell_key key);

/* Learns from an idle spell: in how many of its CW_IDLE_SAMPLES each byte changed. */
void cw_cells_learn_noise(cw_cells *cells, const uint8_t *changes);
/* Fetches the cell's place ahead of its use: the table is far larger than a cache. */
void cw_cells_expect(const cw_cells *cells, cw_cell_key key);
void cw_cells_count(const cw_cells *cells, uint64_t *reached, uint64_t *noisy_bytes);

#endif
