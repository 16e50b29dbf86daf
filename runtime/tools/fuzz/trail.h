/* The inputs that lead from power-on to a state, as a tree in which paths share their beginnings.
 * A trail never changes, and any thread may hold one. NULL is the trail of power-on. */
#ifndef CW_FUZZ_TRAIL_H
#define CW_FUZZ_TRAIL_H

#include "drivers/support.h"

#include <stdatomic.h>

typedef struct cw_trail {
    struct cw_trail *before;
    atomic_size_t *account; /* counts the bytes of all the trails of a search */
    atomic_uint holders;
    uint32_t row; /* scratch, for whoever writes the tree to a file */
    uint32_t count;
    cw_input inputs[];
} cw_trail;

cw_trail *cw_trail_new(cw_trail *before, const cw_input *inputs, size_t count,
                       atomic_size_t *account);
cw_trail *cw_trail_hold(cw_trail *trail);
void cw_trail_drop(cw_trail *trail);

/* A new array of all its inputs, from power-on. */
GArray *cw_trail_inputs(const cw_trail *trail);

/* An empty array of cw_input. */
GArray *cw_inputs_new(void);
uint64_t cw_inputs_frames(const cw_input *inputs, size_t count);

static inline cw_input *cw_inputs_at(const GArray *inputs, size_t index) {
    return (cw_input *)(void *)inputs->data + index;
}

#endif
