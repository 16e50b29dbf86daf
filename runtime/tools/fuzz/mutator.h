/* Makes up inputs, a step at a time. The search looks at RAM after each step. */
#ifndef CW_FUZZ_MUTATOR_H
#define CW_FUZZ_MUTATOR_H

#include "runtime/tools/fuzz/fuzz.h"

/* The seed movie, with the frame at which each of its inputs ends. */
typedef struct cw_guide {
    const cw_movie *movie;
    uint32_t *ends;
} cw_guide;

void cw_guide_init(cw_guide *guide, const cw_movie *movie);
/* Appends up to `frames` of the movie from `*frame`, and moves that on. */
void cw_guide_copy(const cw_guide *guide, uint32_t *frame, uint32_t frames, GArray *step);

/* How a try plays: a few buttons often get further than all of them. */
typedef struct cw_style {
    uint16_t buttons[CW_MAX_PLAYERS];
    uint16_t favourite; /* a button that is pressed more than all the others, or zero */
    int longest_hold, repeat_percent;
} cw_style;

enum { CW_PROVEN_STYLES = 8 };

/* The styles that last found something new. */
typedef struct cw_repertoire {
    cw_style styles[CW_PROVEN_STYLES];
    uint32_t count;
} cw_repertoire;

typedef struct cw_mutator {
    GRand *random;
    cw_mutation allowed;
    int players;
    cw_style style;
    cw_input last;
    uint32_t frames_to_hold; /* of the last press, still to come */
} cw_mutator;

/* A number from 0 to `limit` - 1. */
static inline uint32_t cw_mutator_below(cw_mutator *mutator, uint32_t limit) {
    return (uint32_t)((uint64_t)g_rand_int(mutator->random) * limit >> 32);
}

void cw_mutator_choose_style(cw_mutator *mutator, const cw_repertoire *proven);
void cw_mutator_praise_style(const cw_mutator *mutator, cw_repertoire *proven);
/* Every button alike, on every controller. */
void cw_mutator_drop_style(cw_mutator *mutator);

/* These append one step. */
void cw_mutator_improvise(cw_mutator *mutator, GArray *step);
/* A short press that mostly confirms, or else `cancel_percent` of the time backs out. */
void cw_mutator_hurry(cw_mutator *mutator, uint32_t cancel_percent, GArray *step);
/* The seed movie's next frames, changed at the rate. */
void cw_mutator_follow(cw_mutator *mutator, const cw_guide *guide, uint32_t *frame, GArray *step);
/* A tap of the nth button or pair of buttons, counting through every controller. False after the
 * last. */
bool cw_mutator_tap(const cw_mutator *mutator, int number, bool in_pairs, uint32_t frames,
                    GArray *step);

#endif
