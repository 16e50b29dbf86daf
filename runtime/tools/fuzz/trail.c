#include "runtime/tools/fuzz/trail.h"

#include <string.h>

enum { ALLOCATOR_OVERHEAD = 16 };

static size_t size_of(size_t count) {
    return sizeof(cw_trail) + count * sizeof(cw_input);
}

cw_trail *cw_trail_new(cw_trail *before, const cw_input *inputs, size_t count,
                       atomic_size_t *account) {
    if (count == 0)
        return cw_trail_hold(before);
    cw_trail *trail = g_malloc(size_of(count));
    *trail = (cw_trail){cw_trail_hold(before), account, .holders = 1, .count = (uint32_t)count};
    memcpy(trail->inputs, inputs, count * sizeof *inputs);
    *account += size_of(count) + ALLOCATOR_OVERHEAD;
    return trail;
}

cw_trail *cw_trail_hold(cw_trail *trail) {
    if (trail)
        trail->holders++;
    return trail;
}

void cw_trail_drop(cw_trail *trail) {
    while (trail && --trail->holders == 0) {
        cw_trail *before = trail->before;
        *trail->account -= size_of(trail->count) + ALLOCATOR_OVERHEAD;
        g_free(trail);
        trail = before;
    }
}

GArray *cw_trail_inputs(const cw_trail *trail) {
    guint count = 0;
    for (const cw_trail *part = trail; part; part = part->before)
        count += part->count;
    GArray *inputs = g_array_set_size(cw_inputs_new(), count);
    for (; trail; trail = trail->before) {
        count -= trail->count;
        memcpy(cw_inputs_at(inputs, count), trail->inputs, trail->count * sizeof(cw_input));
    }
    return inputs;
}

GArray *cw_inputs_new(void) {
    return g_array_sized_new(false, false, sizeof(cw_input), 1);
}

uint64_t cw_inputs_frames(const cw_input *inputs, size_t count) {
    uint64_t frames = 0;
    for (size_t i = 0; i < count; i++)
        frames += inputs[i].frames;
    return frames;
}
