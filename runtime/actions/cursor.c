/* Moving a cursor over a grid, and confirming what it is on. */
#include "runtime/actions/engines.h"

enum { MAX_STALLS = 6, MAX_MOVES = 1000 };

bool cw_steer(cw_action *action, cw_steering *steering, cw_cell at, cw_cell target,
              cw_focus focus) {
    /* A cursor that stays put has met a gap in the grid, or the press was lost. */
    bool stalled =
        steering->moves > 0 && at.row == steering->last.row && at.column == steering->last.column;
    steering->stalls = stalled ? steering->stalls + 1 : 0;
    steering->columns_first ^= stalled;
    steering->last = at;
    if (steering->stalls > MAX_STALLS || ++steering->moves > MAX_MOVES)
        return cw_action_stop(action, "no_response");

    uint16_t button = at.row < target.row ? CW_BUTTON_DOWN : CW_BUTTON_UP;
    if (at.row == target.row || (steering->columns_first && at.column != target.column))
        button = at.column < target.column ? CW_BUTTON_RIGHT : CW_BUTTON_LEFT;
    return cw_action_tap(action, button) && cw_action_await(action, focus);
}

bool cw_confirm(cw_action *action, uint16_t button, cw_hook hook, const json_t *before) {
    cw_spending *spent = action->spent;
    uint32_t start = spent->frames;
    int steady_before = spent->steady_polls;
    cw_scene scene = spent->scene;
    if (!cw_action_tap(action, button))
        return false;
    while (spent->frames - start < CW_RESPONSE_FRAMES) {
        if (spent->steady_polls <= steady_before || !spent->scene.input_ready ||
            spent->scene.focus != scene.focus)
            return true;
        json_auto_t *now =
            cw_profile_ask(spent->profile, &spent->console->memory, hook, NULL, NULL);
        if (!json_equal(now, before))
            return true;
        steady_before = spent->steady_polls;
        if (!cw_action_hold(action, 0, 2))
            return false;
    }
    return cw_action_stop(action, "no_response");
}
