/* Carries a stage across the map. From each tile it goes each way once, examines what is in the
 * way, and sits through what follows, since that is how stories go on. */
#include "runtime/tools/fuzz/search.h"

enum {
    STRIDE_FRAMES = 12, /* enough to turn and to start one step, but not two */
    POLL_FRAMES = 4,
    LONGEST_DELAY = 32,
    ATTEMPTS = 3,
    LONGEST_EVENT = 10000,
    BATTLE_CANCEL_PERCENT = 10,
    CANCEL_PERCENT = 40,
};

/* Plays until the player is at rest, or the look-ahead has gone by in menus. A battle that no words
 * led up to is mostly chance, and is left unless `fights`. */
static bool settle(cw_worker *worker, bool fights) {
    const cw_seat *seat = &worker->seat;
    uint32_t last = seat->reach.frames + LONGEST_EVENT, in_menus = 0;
    while (!worker->over && !seat->reach.at_rest && seat->reach.frames < last &&
           in_menus < worker->mutator.allowed.look_ahead_frames) {
        cw_mode mode = seat->scene.mode;
        fights |= mode == CW_MODE_DIALOG;
        if (mode == CW_MODE_BATTLE && !fights)
            break;
        if (mode == CW_MODE_OVERWORLD || mode == CW_MODE_CUTSCENE)
            cw_try_add_wait(worker, mode == CW_MODE_OVERWORLD ? POLL_FRAMES : 2 * POLL_FRAMES);
        else if (mode == CW_MODE_NAMING)
            cw_mutator_improvise(&worker->mutator, worker->step);
        else
            cw_mutator_hurry(&worker->mutator,
                             mode == CW_MODE_BATTLE ? BATTLE_CANCEL_PERCENT : CANCEL_PERCENT,
                             worker->step);
        uint32_t before = seat->reach.frames;
        if (!cw_try_advance(worker))
            return false;
        if (mode == CW_MODE_MENU || mode == CW_MODE_NAMING || mode == CW_MODE_UNKNOWN)
            in_menus += seat->reach.frames - before;
    }
    return true;
}

static void add_press(cw_worker *worker, uint16_t button, uint32_t frames) {
    const cw_mutation *allowed = &worker->mutator.allowed;
    cw_input press = {.frames = frames};
    press.buttons[allowed->player ? allowed->player - 1 : 0] = button & allowed->buttons;
    g_array_append_val(worker->step, press);
}

/* A delay changes the luck, and lets a passer-by move on. */
static bool stride(cw_worker *worker, uint16_t way, bool delays) {
    if (!cw_try_begin(worker))
        return false;
    if (delays)
        cw_try_add_wait(worker, 1 + cw_mutator_below(&worker->mutator, LONGEST_DELAY));
    add_press(worker, way, STRIDE_FRAMES);
    return cw_try_advance(worker) && settle(worker, false);
}

static bool examine(cw_worker *worker) {
    add_press(worker, CW_BUTTON_A, POLL_FRAMES);
    cw_try_add_wait(worker, POLL_FRAMES);
    return cw_try_advance(worker) && settle(worker, false);
}

bool cw_survey(cw_worker *worker) {
    const cw_seat *seat = &worker->seat;
    if (!seat->reach.at_rest)
        return settle(worker, true) && cw_try_end(worker);
    cw_cell_key place = seat->fields_key;
    for (uint16_t way = CW_BUTTON_RIGHT; way <= CW_BUTTON_DOWN && !worker->over; way <<= 1) {
        int attempt = 0;
        do
            if (!stride(worker, way, attempt > 0 || worker->round > 0))
                return false;
        while (!worker->over && seat->scene.mode == CW_MODE_BATTLE && ++attempt < ATTEMPTS);
        bool is_stopped = !worker->over && seat->reach.at_rest && seat->fields_key == place;
        if ((is_stopped && !examine(worker)) || !cw_try_end(worker))
            return false;
    }
    return true;
}
