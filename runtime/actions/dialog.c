/* advance_dialog: presses A only while a text box waits for it, so it never answers a question
 * and never reopens a conversation. */
#include "runtime/actions/engines.h"

/* A game may ignore presses for as long as a jingle plays. */
enum { MAX_IGNORED_PRESSES = 80, UNKNOWN_FRAMES = 300, BOX_GONE_FRAMES = 60, POLL_FRAMES = 2 };

static bool end_at_choice(cw_action *action) {
    cw_spending *spent = action->spent;
    json_auto_t *menu =
        cw_profile_ask(spent->profile, &spent->console->memory, CW_HOOK_MENU, NULL, NULL);
    if (menu && spent->scene.focus == CW_FOCUS_MENU)
        json_object_set_new(action->fields, "menu", cw_menu_normalize(menu, NULL));
    return cw_action_succeed(action, "choice_open");
}

/* Waits as long as the budget lasts for a scene that is decoded, but not for one that is not. */
static bool wait_for_turn(cw_action *action) {
    const cw_scene *scene = &action->spent->scene;
    for (int unknown_frames = 0;;) {
        if (!cw_action_settle(action, POLL_FRAMES * 8))
            return false;
        if (scene->input_ready && scene->mode != CW_MODE_UNKNOWN)
            return cw_action_settle(action, CW_RESPONSE_FRAMES);
        unknown_frames = scene->mode == CW_MODE_UNKNOWN ? unknown_frames + POLL_FRAMES * 8 : 0;
        /* A screen profile may know the text box, and not the game behind it. */
        if (action->spent->profile->fields->of_screen && unknown_frames > BOX_GONE_FRAMES)
            return cw_action_succeed(action, "closed");
        if (unknown_frames > UNKNOWN_FRAMES)
            return cw_action_stop(action, "scene_changed");
    }
}

static bool press_on(cw_action *action, int *ignored) {
    cw_spending *spent = action->spent;
    g_autofree char *before = g_strdup(spent->transcript.last_seen);
    int steady_before = spent->steady_polls;
    if (!cw_action_tap(action, CW_BUTTON_A) || !wait_for_turn(action))
        return false;
    bool same = spent->steady_polls > steady_before + spent->profile->release_frames / 2 &&
                g_strcmp0(before, spent->transcript.last_seen) == 0;
    *ignored = same ? *ignored + 1 : 0;
    return *ignored < MAX_IGNORED_PRESSES || cw_action_stop(action, "no_response");
}

/* Some games free the player for a moment between two parts of a scene. */
static bool end_on_map(cw_action *action) {
    const cw_spending *spent = action->spent;
    return spent->steady_polls * POLL_FRAMES < spent->profile->calm_frames
               ? cw_action_hold(action, 0, POLL_FRAMES)
               : cw_action_succeed(action, "closed");
}

static bool go_on(cw_action *action, bool began_in_battle, int *ignored) {
    const cw_scene *scene = &action->spent->scene;
    if (!scene->input_ready)
        return wait_for_turn(action);
    if (scene->mode == CW_MODE_BATTLE && !began_in_battle)
        return cw_action_succeed(action, "battle_started");
    switch (scene->focus) {
    case CW_FOCUS_TEXT: return press_on(action, ignored);
    case CW_FOCUS_MENU:
    case CW_FOCUS_KEYBOARD: return end_at_choice(action);
    case CW_FOCUS_MAP: return end_on_map(action);
    default: return cw_action_succeed(action, "scene_changed");
    }
}

void cw_advance_dialog(cw_action *action) {
    const cw_scene *scene = &action->spent->scene;
    bool began_in_battle = scene->mode == CW_MODE_BATTLE;
    int ignored = 0;
    if (scene->focus == CW_FOCUS_MENU && scene->input_ready)
        end_at_choice(action);
    else if (wait_for_turn(action))
        while (go_on(action, began_in_battle, &ignored))
            continue;
}
