/* A Lua condition over a profile's fields and RAM, in the profiles' sandbox. */
#ifndef CW_FUZZ_GOAL_H
#define CW_FUZZ_GOAL_H

#include "runtime/play/play.h"

typedef struct cw_goal cw_goal;

/* `text` is an expression, a chunk that returns the answer or a function, or a .lua file's path.
 * The goal borrows the play. */
cw_goal *cw_goal_new(cw_play *play, const char *text, cw_error *error);
void cw_goal_free(cw_goal *goal);
/* Its Lua text, borrowed. */
const char *cw_goal_source(const cw_goal *goal);

/* It does not hold while a field that it reads is in transition, nor in the first frames, before a
 * game has cleared its RAM. */
bool cw_goal_check(cw_goal *goal, bool *holds, cw_error *error);

#endif
