/* walk_to and talk_to: follow a planned route, check each step, and plan again when one goes
 * otherwise. A step that keeps failing is struck from the plans. */
#include "runtime/actions/engines.h"
#include "runtime/actions/route.h"

enum {
    STEP_HOLD_FRAMES = 24, /* time to turn and set off */
    WAIT_FRAMES = 16,      /* for someone to move on */
    WAIT_STRIKE = 1,
    MISSTEP_STRIKE = CW_STRIKE_OUT / 3,
    MAX_TALK_ATTEMPTS = 24,
    MAX_IGNORED_GREETINGS = 2,
};

static const uint16_t buttons[] = {[CW_UP] = CW_BUTTON_UP,
                                   [CW_DOWN] = CW_BUTTON_DOWN,
                                   [CW_LEFT] = CW_BUTTON_LEFT,
                                   [CW_RIGHT] = CW_BUTTON_RIGHT};

typedef struct walker {
    cw_action *action;
    cw_world *world;
    cw_player player;
    const cw_map *fresh_map; /* the one whose tiles were read last */
    GArray *steps;
} walker;

static bool locate(walker *job) {
    json_auto_t *described = cw_action_ask(job->action, CW_HOOK_PLAYER, NULL);
    return described && cw_world_player(job->world, described, &job->player, job->action->error);
}

static bool look_around(walker *job) {
    cw_map *map = job->player.spot.map;
    if (map != job->fresh_map && !cw_world_refresh_map(job->world, map, job->action->error))
        return false;
    job->fresh_map = map;
    return cw_world_refresh_people(job->world, map, job->action->error);
}

static bool is_free(const cw_scene *scene) {
    return scene->focus == CW_FOCUS_MAP && scene->input_ready;
}

static bool same_pose(const cw_player *a, const cw_player *b) {
    return cw_spot_equal(a->spot, b->spot) && a->facing == b->facing;
}

/* Holds a direction until the game reacts, and no longer, so that one press is one step. */
static bool push(walker *job, cw_direction direction) {
    cw_action *action = job->action;
    cw_player before = job->player;
    if (!cw_action_count_press(action))
        return false;
    for (int held = 0; held < STEP_HOLD_FRAMES && same_pose(&before, &job->player); held += 2) {
        if (!cw_action_hold(action, buttons[direction], 2))
            return false;
        if (!is_free(&action->spent->scene))
            break;
        if (!locate(job))
            return false;
    }
    return cw_action_await(action, CW_FOCUS_MAP) && locate(job);
}

/* The player has not moved: someone is in the way, or the map is wrong. */
static bool after_bump(walker *job, cw_direction direction) {
    cw_spot here = job->player.spot, ahead = cw_spot_beside(here, direction);
    if (!look_around(job))
        return false;
    if (cw_spot_on_map(ahead) && cw_spot_person(ahead)) {
        cw_world_strike(job->world, here, direction, WAIT_STRIKE);
    } else {
        cw_world_strike(job->world, here, direction, MISSTEP_STRIKE);
        job->fresh_map = NULL;
    }
    return cw_action_hold(job->action, 0, WAIT_FRAMES) &&
           cw_action_await(job->action, CW_FOCUS_MAP) && locate(job);
}

typedef enum progress { ENDED, AS_PLANNED, PLAN_AGAIN } progress;

static progress take_step(walker *job, const cw_route_step *step) {
    cw_player before = job->player;
    if (!push(job, step->direction))
        return ENDED;
    bool only_turned =
        cw_spot_equal(before.spot, job->player.spot) && before.facing != job->player.facing;
    if (only_turned && !push(job, step->direction))
        return ENDED;
    cw_spot now = job->player.spot;
    if (cw_spot_equal(now, before.spot))
        return after_bump(job, step->direction) ? PLAN_AGAIN : ENDED;
    /* Some games walk the player out of the door that an exit leads to. */
    if (step->is_exit && (step->to.map ? now.map == step->to.map : now.map != before.spot.map))
        return AS_PLANNED;
    if (cw_spot_equal(now, step->to))
        return AS_PLANNED;
    cw_world_strike(job->world, before.spot, step->direction, MISSTEP_STRIKE);
    return PLAN_AGAIN;
}

/* Once frames are spent, a refusal to plan is the outcome "blocked", with the same fields. */
static bool plan(walker *job, const cw_goal *goal, cw_spot target) {
    cw_action *action = job->action;
    if (cw_route_plan(job->world, &job->player, goal, target, job->steps, action->fields,
                      action->error))
        return true;
    if (action->error->status != CW_NO_PATH || cw_action_frames(action) == 0)
        return false;
    cw_json_set_text(action->fields, "message", action->error->message);
    return cw_action_stop(action, "blocked");
}

static progress follow_plan(walker *job) {
    for (guint i = 0; i < job->steps->len; i++) {
        const cw_route_step *step = &g_array_index(job->steps, cw_route_step, i);
        const cw_map *map = job->player.spot.map;
        progress result = take_step(job, step);
        if (result != AS_PLANNED)
            return result;
        if ((step->is_exit || job->player.spot.map != map) && i + 1 < job->steps->len)
            return PLAN_AGAIN;
    }
    return AS_PLANNED;
}

/* Plans before it waits, so that a hopeless goal is refused with no frame spent. */
static progress try_to_reach(walker *job, const cw_goal *goal, cw_spot target) {
    cw_player planned_from = job->player;
    if (!look_around(job) || !plan(job, goal, target))
        return ENDED;
    if (!is_free(&job->action->spent->scene)) {
        if (!cw_action_await(job->action, CW_FOCUS_MAP) || !locate(job))
            return ENDED;
        if (!cw_spot_equal(planned_from.spot, job->player.spot))
            return PLAN_AGAIN;
    }
    return follow_plan(job);
}

static bool check_on_map(cw_action *action, cw_spot spot) {
    if (cw_spot_on_map(spot))
        return true;
    json_object_set_new(action->fields, "bounds",
                        json_pack("{si si}", "width", spot.map->width, "height", spot.map->height));
    return cw_fail(action->error, CW_INVALID_ARGUMENT,
                   "%d,%d is off the map %s, where x is 0 to %d and y is 0 to %d.", spot.x, spot.y,
                   spot.map->id, spot.map->width - 1, spot.map->height - 1);
}

static bool walk(walker *job, const char *map_id, int x, int y) {
    cw_action *action = job->action;
    cw_map *map = map_id ? cw_world_map(job->world, map_id, action->error) : job->player.spot.map;
    cw_spot target = {map, x, y};
    if (!map || !check_on_map(action, target))
        return false;
    cw_goal goal = {{target}, 1, map == job->player.spot.map};
    progress result;
    while ((result = try_to_reach(job, &goal, target)) == PLAN_AGAIN)
        continue;
    if (result == ENDED)
        return false;
    if (!cw_spot_equal(job->player.spot, target))
        cw_json_set_flag(action->fields, "through_exit", true);
    return cw_action_succeed(action, "arrived");
}

/* The occupant with this id or, without one, at `spot`. */
static const json_t *find_occupant(cw_spot spot, const json_t *id) {
    for (size_t i = 0; i < json_array_size(spot.map->people); i++) {
        const json_t *person = json_array_get(spot.map->people, i);
        if (id ? json_equal(json_object_get(person, "id"), id)
               : cw_spot_equal(cw_spot_in(spot.map, person), spot))
            return person;
    }
    return NULL;
}

/* Where to stand to talk to `target` while facing `facing`. */
static cw_spot talking_spot(const cw_world *world, cw_spot target, cw_direction facing) {
    cw_spot spot = cw_spot_beside(target, cw_opposite(facing));
    return cw_spot_on_map(spot) && cw_world_tile(world, spot)->counter
               ? cw_spot_beside(spot, cw_opposite(facing))
               : spot;
}

/* The goal beside `target`, and in `*facing` the way to face if the player is there already. */
static cw_goal talking_goal(const walker *job, cw_spot target, cw_direction *facing) {
    cw_direction only = cw_direction_in(find_occupant(target, NULL), "read_facing");
    cw_goal goal = {0};
    *facing = CW_NO_DIRECTION;
    for (cw_direction direction = CW_UP; direction < CW_NO_DIRECTION; direction++) {
        cw_spot spot = talking_spot(job->world, target, direction);
        if (!cw_spot_on_map(spot) || (only != CW_NO_DIRECTION && direction != only) ||
            cw_spot_exit(spot, CW_NO_DIRECTION) || cw_spot_exit(spot, direction))
            continue;
        goal.spots[goal.count++] = spot;
        *facing = cw_spot_equal(spot, job->player.spot) ? direction : *facing;
    }
    return goal;
}

static bool greet(walker *job) {
    cw_action *action = job->action;
    const cw_scene *scene = &action->spent->scene;
    if (!cw_action_tap(action, CW_BUTTON_A))
        return false;
    for (int waited = 0; waited < CW_RESPONSE_FRAMES / 2 && is_free(scene); waited += 2)
        if (!cw_action_hold(action, 0, 2))
            return false;
    if (!cw_action_settle(action, CW_PATIENCE_FRAMES))
        return false;
    bool was_told = cw_transcript_mark(&action->spent->transcript) > action->first_page;
    if (scene->focus != CW_FOCUS_MAP || was_told)
        return cw_action_succeed(action, "talking");
    return locate(job);
}

static bool refuse_absent(walker *job, const char *problem) {
    json_t *occupants = json_array(), *person;
    size_t i;
    json_array_foreach(job->player.spot.map->people, i, person) {
        if (!cw_json_flag(person, "unseen"))
            json_array_append(occupants, person);
    }
    json_object_set_new(job->action->fields, "occupants", occupants);
    return cw_fail(job->action->error, CW_INVALID_ARGUMENT, "%s See `occupants` for who is here.",
                   problem);
}

static bool talk(walker *job, const json_t *wanted_id, int x, int y) {
    cw_action *action = job->action;
    cw_spot target = {job->player.spot.map, x, y};
    if ((!wanted_id && !check_on_map(action, target)) || !look_around(job))
        return false;
    const json_t *person = find_occupant(target, wanted_id);
    if (!person && (wanted_id || cw_world_tile(job->world, target)->walk))
        return refuse_absent(job, wanted_id ? "Nobody on this map has that id."
                                            : "There is nobody and nothing on that tile.");
    json_auto_t *id = json_incref(json_object_get(person, "id"));

    for (int attempt = 0, ignored = 0; attempt < MAX_TALK_ATTEMPTS; attempt++) {
        if (!look_around(job))
            return false;
        if (id && (person = find_occupant(target, id)))
            target = cw_spot_in(target.map, person);
        if ((id && !person) || !cw_spot_on_map(target))
            return refuse_absent(job, "They have left.");
        cw_direction facing;
        cw_goal goal = talking_goal(job, target, &facing);
        bool goes_on;
        if (facing == CW_NO_DIRECTION)
            goes_on = try_to_reach(job, &goal, target) != ENDED;
        else if (facing != job->player.facing)
            goes_on = push(job, facing);
        else if (!is_free(&action->spent->scene) || action->spent->released_frames == 0)
            goes_on = cw_action_await(action, CW_FOCUS_MAP) && locate(job);
        else
            goes_on = greet(job) &&
                      (cw_json_flag(person, "wanders") || ++ignored < MAX_IGNORED_GREETINGS ||
                       cw_action_stop(action, "no_response"));
        if (!goes_on)
            return false;
    }
    return cw_action_stop(action, "no_response");
}

static bool begin(walker *job, cw_action *action) {
    cw_spending *spent = action->spent;
    *job = (walker){.action = action, .steps = g_array_new(false, false, sizeof(cw_route_step))};
    job->world = cw_world_new(spent->profile, &spent->console->memory, action->error);
    if (!job->world || !locate(job))
        return false;
    job->fresh_map = job->player.spot.map;
    return true;
}

static void end(walker *job) {
    cw_world_free(job->world);
    g_array_unref(job->steps);
}

void cw_walk_to(cw_action *action, const char *map, int x, int y) {
    walker job;
    if (begin(&job, action))
        walk(&job, map, x, y);
    end(&job);
}

void cw_talk_to(cw_action *action, const json_t *id, int x, int y) {
    walker job;
    if (begin(&job, action))
        talk(&job, id, x, y);
    end(&job);
}
