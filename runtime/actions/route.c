/* Dijkstra's search over (map, tile, level). Costs are small, so the queue is a ring of buckets.
 * To tell why there is no route, it searches again through people, then through mechanics too. */
#include "runtime/actions/route.h"

enum {
    BUCKETS = 64,
    WANDERER_COST = 8,
    EXIT_COST = 4,
    OBSTACLE_COST = 40,
    MAX_SLIDE = 1000,
    MAX_MAPS = 1024,
};

typedef enum leave { ON_THIS_MAP, ON_ANY_MAP, THROUGH_PEOPLE, THROUGH_MECHANICS } leave;

/* Where one press of a direction ends. */
typedef struct move {
    cw_route_step step;
    int level, cost;
    cw_spot door;     /* the exit that it takes */
    cw_spot obstacle; /* the first that it needs leave to pass, if that has a map */
} move;

typedef struct node {
    move arrival;
    int parent, distance;
    int next_on_tile; /* another level's node, or zero */
    bool is_goal;
} node;

typedef struct search {
    cw_world *world;
    const cw_goal *goal;
    leave allowed;
    GArray *nodes;     /* the first is unused, so that zero means none */
    GPtrArray *firsts; /* by map number: for each tile, its first node */
    GArray *buckets[BUCKETS];
    int queued;
    cw_error failure; /* of a map that could not be read */
} search;

static node *node_at(const search *job, int index) {
    return &g_array_index(job->nodes, node, index);
}

static bool goal_holds(const cw_goal *goal, cw_spot spot) {
    for (int i = 0; i < goal->count; i++)
        if (cw_spot_equal(goal->spots[i], spot))
            return true;
    return false;
}

static cw_map *other_map(search *job, const char *id) {
    if (!id || job->allowed == ON_THIS_MAP || job->failure.status != CW_OK)
        return NULL;
    if (g_hash_table_size(job->world->maps) >= MAX_MAPS)
        return g_hash_table_lookup(job->world->maps, id);
    cw_error failure;
    cw_map *map = cw_world_map(job->world, id, &failure);
    if (!map && failure.status != CW_INVALID_ARGUMENT)
        job->failure = failure;
    return map;
}

/* The next tile, across the map's edge if a connection is there; without a map if there is none. */
static cw_spot neighbour(search *job, cw_spot from, cw_direction direction) {
    cw_spot to = cw_spot_beside(from, direction);
    if (cw_spot_on_map(to))
        return to;
    const json_t *connections = json_object_get(from.map->described, "connections");
    for (size_t i = 0; i < json_array_size(connections); i++) {
        const json_t *connection = json_array_get(connections, i);
        if (cw_direction_in(connection, "direction") != direction ||
            !(to.map = other_map(job, cw_json_text(connection, "map"))))
            continue;
        int offset = (int)CLAMP(cw_json_int(connection, "offset", 0), INT16_MIN, INT16_MAX);
        to.x = direction == CW_LEFT    ? to.map->width - 1
               : direction == CW_RIGHT ? 0
                                       : from.x + offset;
        to.y = direction == CW_UP ? to.map->height - 1 : direction == CW_DOWN ? 0 : from.y + offset;
        if (cw_spot_on_map(to))
            return to;
    }
    return (cw_spot){0};
}

static bool pass_obstacle(const search *job, move *going, cw_spot spot, leave needed) {
    if (job->allowed < needed)
        return false;
    going->cost += going->obstacle.map ? 0 : OBSTACLE_COST;
    going->obstacle = going->obstacle.map ? going->obstacle : spot;
    return true;
}

/* Moves onto `spot` if it can be stood on. */
static bool enter(const search *job, move *going, cw_spot spot, bool from_any_level) {
    if (!spot.map)
        return false;
    const cw_tile *tile = cw_world_tile(job->world, spot);
    int level = spot.map->levels[cw_spot_index(spot)];
    from_any_level |= tile->needs || cw_world_tile(job->world, going->step.to)->needs ||
                      going->level == CW_LEVEL_ANY || going->level == CW_LEVEL_BRIDGE;
    if (!from_any_level && level != CW_LEVEL_ANY && level != CW_LEVEL_BRIDGE &&
        level != going->level)
        return false;
    if (tile->needs ? !pass_obstacle(job, going, spot, THROUGH_MECHANICS) : !tile->walk)
        return false;
    const json_t *person = cw_spot_person(spot);
    if (cw_json_flag(person, "wanders"))
        going->cost += WANDERER_COST;
    else if (person &&
             !pass_obstacle(job, going, spot,
                            cw_json_text(person, "needs") ? THROUGH_MECHANICS : THROUGH_PEOPLE))
        return false;
    going->step.to = spot;
    going->level = level == CW_LEVEL_BRIDGE ? going->level : level;
    going->cost += tile->cost;
    return true;
}

/* One tile, or two over a ledge. */
static bool advance(search *job, move *going, cw_direction direction) {
    cw_spot from = going->step.to;
    if (from.map->cells[cw_spot_index(from)] & CW_CELL_BARRIER << direction)
        return false;
    cw_spot next = neighbour(job, from, direction);
    if (next.map && cw_world_tile(job->world, next)->jump == direction)
        return enter(job, going, neighbour(job, next, direction), true);
    return enter(job, going, next, false);
}

static void take_exit(search *job, move *going, const json_t *way) {
    const json_t *to = json_object_get(way, "to");
    const char *id = cw_json_text(to, "map");
    going->door = going->step.to;
    bool stays = g_strcmp0(id, going->door.map->id) == 0;
    cw_spot landing = cw_spot_in(stays ? going->door.map : other_map(job, id), to);
    going->step.to = landing.map && cw_spot_on_map(landing) ? landing : (cw_spot){0};
    going->step.is_exit = true;
    going->level = CW_LEVEL_ANY;
    going->cost += EXIT_COST;
}

/* Follows forced movement to its end. False if it has none. */
static bool follow(search *job, move *going, cw_direction direction) {
    bool pushed = false;
    for (int i = 0; i < MAX_SLIDE; i++) {
        const cw_tile *tile = cw_world_tile(job->world, going->step.to);
        const json_t *way = cw_spot_exit(going->step.to, CW_NO_DIRECTION);
        if (way) {
            take_exit(job, going, way);
            return true;
        }
        if (tile->push != CW_NO_DIRECTION) {
            direction = tile->push;
            pushed = !tile->once;
        } else if (!tile->slide && (!pushed || tile->stop)) {
            return true;
        }
        if (!advance(job, going, direction))
            return true;
    }
    return false;
}

static bool plan_move(search *job, const move *from, cw_direction direction, move *going) {
    cw_spot spot = from->step.to;
    *going = (move){.step = {direction, spot, false}, .level = from->level};
    if (g_hash_table_size(job->world->strikes) &&
        cw_world_strike(job->world, spot, direction, 0) >= CW_STRIKE_OUT)
        return false;
    const json_t *way = cw_spot_exit(spot, direction);
    if (way)
        take_exit(job, going, way);
    return way || (advance(job, going, direction) && follow(job, going, direction));
}

static bool is_door(cw_spot spot) {
    return spot.map->cells[cw_spot_index(spot)] & CW_CELL_EXIT;
}

static bool reaches_goal(const cw_goal *goal, const move *going) {
    if (going->step.is_exit && goal_holds(goal, going->door) &&
        (goal->through_exit || (goal->count == 1 && cw_spot_exit(going->door, CW_NO_DIRECTION))))
        return true;
    return going->step.to.map && goal_holds(goal, going->step.to) &&
           !(goal->through_exit && is_door(going->step.to));
}

static int *first_on_tile(search *job, cw_spot spot) {
    if ((guint)spot.map->number >= job->firsts->len)
        g_ptr_array_set_size(job->firsts, spot.map->number + 1);
    void **firsts = &job->firsts->pdata[spot.map->number];
    if (!*firsts)
        *firsts = g_new0(int, (size_t)spot.map->width *spot.map->height);
    return (int *)*firsts + cw_spot_index(spot);
}

static void offer(search *job, node found) {
    int index = 0;
    if (!found.is_goal) {
        int *first = first_on_tile(job, found.arrival.step.to);
        for (index = *first; index && node_at(job, index)->arrival.level != found.arrival.level;)
            index = node_at(job, index)->next_on_tile;
        if (index && node_at(job, index)->distance <= found.distance)
            return;
        found.next_on_tile = index ? node_at(job, index)->next_on_tile : *first;
        *first = index ? *first : (int)job->nodes->len;
    }
    if (!index)
        index = (int)g_array_set_size(job->nodes, job->nodes->len + 1)->len - 1;
    *node_at(job, index) = found;
    g_array_append_val(job->buckets[found.distance % BUCKETS], index);
    job->queued++;
}

static void expand(search *job, int index) {
    node from = *node_at(job, index);
    for (cw_direction direction = CW_UP; direction < CW_NO_DIRECTION; direction++) {
        node next = {.parent = index};
        if (!plan_move(job, &from.arrival, direction, &next.arrival))
            continue;
        next.distance = from.distance + MIN(next.arrival.cost, BUCKETS - 1);
        next.is_goal = reaches_goal(job->goal, &next.arrival);
        if (next.is_goal || next.arrival.step.to.map)
            offer(job, next);
    }
}

/* The goal's node, or zero. */
static int run(search *job, const cw_player *player, leave allowed) {
    job->allowed = allowed;
    job->queued = 0;
    g_array_set_size(job->nodes, 1);
    g_ptr_array_set_size(job->firsts, 0);
    for (int i = 0; i < BUCKETS; i++)
        g_array_set_size(job->buckets[i], 0);
    node start = {.arrival = {.step.to = player->spot, .level = player->level}};
    start.is_goal = reaches_goal(job->goal, &start.arrival);
    offer(job, start);
    for (int distance = 0; job->queued > 0; distance++) {
        GArray *bucket = job->buckets[distance % BUCKETS];
        for (guint i = 0; i < bucket->len; i++, job->queued--) {
            int index = g_array_index(bucket, int, i);
            if (node_at(job, index)->is_goal)
                return index;
            if (node_at(job, index)->distance == distance)
                expand(job, index);
        }
        g_array_set_size(bucket, 0);
    }
    return 0;
}

static void add_nearest(const search *job, cw_spot target, json_t *fields) {
    cw_spot nearest = {0};
    int least = INT_MAX;
    for (guint i = 1; i < job->nodes->len; i++) {
        cw_spot spot = node_at(job, (int)i)->arrival.step.to;
        int apart = abs(spot.x - target.x) + abs(spot.y - target.y);
        if (spot.map == target.map && apart < least) {
            nearest = spot;
            least = apart;
        }
    }
    if (nearest.map)
        json_object_set_new(fields, "nearest_reachable", cw_spot_to_json(nearest));
}

static bool refuse_for(const cw_world *world, cw_spot obstacle, json_t *fields, cw_error *error) {
    const cw_tile *tile = cw_world_tile(world, obstacle);
    const json_t *person = tile->needs ? NULL : cw_spot_person(obstacle);
    const char *what = person ? cw_json_text(person, "kind") ?: "person" : tile->name;
    const char *needs = person ? cw_json_text(person, "needs") : tile->needs;
    json_t *blocker = cw_spot_to_json(obstacle);
    cw_json_set_text(blocker, "kind", what);
    json_object_set(blocker, "id", json_object_get(person, "id"));
    json_object_set_new(fields, "blocked_by", blocker);
    if (!needs)
        return cw_fail(error, CW_NO_PATH, "There is no path: in the way at %d,%d on %s: %s.",
                       obstacle.x, obstacle.y, obstacle.map->id, what);
    cw_json_set_text(fields, "mechanic", needs);
    return cw_fail(error, CW_UNSUPPORTED_MECHANIC,
                   "The way needs %s (%s at %d,%d on %s), which walk_to does not use. Walk up to "
                   "it, and go on with press.",
                   needs, what, obstacle.x, obstacle.y, obstacle.map->id);
}

static bool was_reached(const GPtrArray *firsts, cw_spot spot) {
    const int *tiles =
        spot.map && (guint)spot.map->number < firsts->len ? firsts->pdata[spot.map->number] : NULL;
    return tiles && tiles[cw_spot_index(spot)];
}

/* Searches with more leave, and gives the first obstacle beyond all that the last search reached.
 * One before that is only a short cut. */
static cw_spot find_obstacle(search *job, const cw_player *player, leave allowed) {
    g_autoptr(GPtrArray) reached = job->firsts;
    job->firsts = g_ptr_array_new_with_free_func(g_free);
    cw_spot first = {0};
    for (int i = run(job, player, allowed); i; i = node_at(job, i)->parent) {
        const move *arrival = &node_at(job, i)->arrival;
        if (first.map && was_reached(reached, arrival->step.to))
            break;
        first = arrival->obstacle.map ? arrival->obstacle : first;
    }
    return first;
}

static bool explain(search *job, const cw_player *player, cw_spot target, json_t *fields,
                    cw_error *error) {
    for (leave allowed = THROUGH_PEOPLE; allowed <= THROUGH_MECHANICS; allowed++) {
        cw_spot first = find_obstacle(job, player, allowed);
        if (first.map)
            return refuse_for(job->world, first, fields, error);
    }
    return cw_fail(error, CW_NO_PATH,
                   "There is no path to %d,%d on %s: walls or one-way ledges shut it off.",
                   target.x, target.y, target.map->id);
}

static bool can_be_stood_on(const cw_world *world, const cw_goal *goal) {
    for (int i = 0; i < goal->count; i++) {
        const cw_tile *tile = cw_world_tile(world, goal->spots[i]);
        if (tile->walk || tile->needs)
            return true;
    }
    return false;
}

static bool find(search *job, const cw_player *player, cw_spot target, GArray *steps,
                 json_t *fields, cw_error *error) {
    bool possible = can_be_stood_on(job->world, job->goal);
    int end = target.map == player->spot.map ? run(job, player, ON_THIS_MAP) : 0;
    if (!end && (possible || target.map != player->spot.map))
        end = run(job, player, ON_ANY_MAP);
    g_array_set_size(steps, 0);
    for (int i = end; i && node_at(job, i)->parent; i = node_at(job, i)->parent)
        g_array_prepend_val(steps, node_at(job, i)->arrival.step);
    if (end)
        return true;
    if (job->failure.status != CW_OK) /* the route may lead through that map */
        return cw_fail(error, job->failure.status, "%s", job->failure.message);
    add_nearest(job, target, fields);
    json_object_set_new(
        fields, "bounds",
        json_pack("{si si}", "width", target.map->width, "height", target.map->height));
    return possible ? explain(job, player, target, fields, error)
                    : refuse_for(job->world, target, fields, error);
}

bool cw_route_plan(cw_world *world, const cw_player *player, const cw_goal *goal, cw_spot target,
                   GArray *steps, json_t *fields, cw_error *error) {
    g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(node));
    search job = {.world = world, .goal = goal, .nodes = nodes};
    job.firsts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < BUCKETS; i++)
        job.buckets[i] = g_array_new(false, false, sizeof(int));
    bool found = find(&job, player, target, steps, fields, error);
    for (int i = 0; i < BUCKETS; i++)
        g_array_unref(job.buckets[i]);
    g_ptr_array_unref(job.firsts);
    return found;
}
