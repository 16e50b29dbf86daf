/* Planning the cheapest walk over a world's maps. */
#ifndef CW_ROUTE_H
#define CW_ROUTE_H

#include "runtime/actions/world.h"

/* A step with this many strikes against it is not planned again. */
enum { CW_STRIKE_OUT = 48 };

typedef struct cw_goal {
    cw_spot spots[4]; /* any of them will do; all are on one map */
    int count;
    bool through_exit; /* if a door is there, go through it */
} cw_goal;

typedef struct cw_route_step {
    cw_direction direction;
    cw_spot to; /* after any jump, slide or warp; no map if an exit leads somewhere unknown */
    bool is_exit;
} cw_route_step;

/* Fills `steps` (of cw_route_step). Without a route it refuses, and adds to `fields` what is in the
 * way and the nearest tile that can be reached. `target` is what the goal's spots are next to. */
bool cw_route_plan(cw_world *world, const cw_player *player, const cw_goal *goal, cw_spot target,
                   GArray *steps, json_t *fields, cw_error *error);

#endif
