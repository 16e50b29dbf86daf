#include "runtime/actions/action.h"

#include "runtime/console/buttons.h"

enum { POLL_FRAMES = 2, STEADY_POLLS = 2, TRANSITION_FRAMES = 240 };
enum { SPARE_PRESSES = 200, HURRY_FRAMES = 16 };

cw_action cw_action_begin(cw_spending *spent, const cw_action *outer, uint32_t max_frames,
                          uint32_t max_presses, json_t *fields, cw_error *error) {
    return (cw_action){
        .spent = spent,
        .first_frame = spent->frames,
        .first_press = spent->presses,
        .frame_limit = MIN(spent->frames + max_frames, outer ? outer->frame_limit : UINT32_MAX),
        .press_limit = MIN(spent->presses + max_presses, outer ? outer->press_limit : UINT32_MAX),
        .first_page = cw_transcript_mark(&spent->transcript),
        .is_inner = outer != NULL,
        .fields = fields,
        .error = error,
    };
}

bool cw_action_succeed(cw_action *action, const char *outcome) {
    action->completed = true;
    return cw_action_stop(action, outcome);
}

bool cw_action_stop(cw_action *action, const char *outcome) {
    action->outcome = outcome;
    return false;
}

/* Stops because the game has left the scene that the action needs, and names the new one. */
static bool stop_for_scene(cw_action *action) {
    switch (action->spent->scene.mode) {
    case CW_MODE_BATTLE: return cw_action_stop(action, "battle_started");
    case CW_MODE_DIALOG: return cw_action_stop(action, "dialog_opened");
    case CW_MODE_MENU:
    case CW_MODE_NAMING: return cw_action_stop(action, "choice_open");
    default: return cw_action_stop(action, "scene_changed");
    }
}

bool cw_action_blame(cw_action *action, cw_hook hook, const char *problem) {
    return cw_fail(action->error, CW_PROFILE_ERROR,
                   "The profile failed: in what `%s` returned, %s.", cw_hook_name(hook), problem);
}

static bool run_out(cw_action *action) {
    action->spent->ran_out = true;
    return cw_action_stop(action, "budget_spent");
}

static void log_input(cw_spending *spent, cw_input input) {
    cw_inputs_push(spent->inputs, input);
    spent->frames += input.frames;
    spent->released_frames = input.buttons[0] ? 0 : spent->released_frames + input.frames;
}

static bool run_logged(cw_action *action, const cw_input *inputs, size_t count) {
    cw_spending *spent = action->spent;
    uint64_t before = spent->console->frame;
    bool done = cw_console_run(spent->console, inputs, count, action->error);
    uint32_t left = (uint32_t)(spent->console->frame - before);
    for (size_t i = 0; i < count && left > 0; i++) {
        cw_input input = inputs[i];
        input.frames = MIN(input.frames, left);
        left -= input.frames;
        log_input(spent, input);
    }
    return done;
}

bool cw_action_run(cw_action *action, const cw_input *inputs, size_t count) {
    uint32_t left = action->frame_limit - action->spent->frames;
    size_t whole = 0;
    for (; whole < count && inputs[whole].frames <= left; whole++)
        left -= inputs[whole].frames;
    if (whole > 0 && !run_logged(action, inputs, whole))
        return false;
    if (whole == count)
        return true;
    cw_input part = inputs[whole];
    part.frames = left;
    return (left == 0 || run_logged(action, &part, 1)) && run_out(action);
}

bool cw_action_count_press(cw_action *action) {
    cw_spending *spent = action->spent;
    if (spent->presses >= action->press_limit || spent->frames >= action->frame_limit)
        return run_out(action);
    spent->presses++;
    return true;
}

static bool glimpse_text(cw_action *action, const cw_scene *scene) {
    cw_spending *spent = action->spent;
    cw_error failure;
    failure.status = CW_WRONG_SCENE;
    json_auto_t *dialog =
        scene->mode != CW_MODE_OVERWORLD && cw_profile_has(spent->profile, CW_HOOK_DIALOG)
            ? cw_profile_ask(spent->profile, &spent->console->memory, CW_HOOK_DIALOG, NULL,
                             &failure)
            : NULL;
    if (dialog && !cw_json_text(dialog, "text"))
        return cw_fail(action->error, CW_PROFILE_ERROR,
                       "The profile failed: `dialog` must give a `text`");
    if (dialog && scene->focus == CW_FOCUS_MENU)
        cw_transcript_see_question(&spent->transcript, cw_json_text(dialog, "text"));
    else if (dialog)
        cw_transcript_see(&spent->transcript, cw_json_text(dialog, "text"));
    if (dialog)
        return true;
    if (failure.status == CW_PROFILE_ERROR)
        return cw_fail(action->error, CW_PROFILE_ERROR, "%s", failure.message);
    if (failure.status == CW_WRONG_SCENE && spent->transcript.last_seen &&
        *spent->transcript.last_seen)
        cw_transcript_see(&spent->transcript, "");
    return true;
}

bool cw_action_look(cw_action *action) {
    cw_spending *spent = action->spent;
    cw_scene before = spent->scene, *now = &spent->scene;
    if (!cw_scene_read(spent->profile, &spent->console->memory, now, action->error))
        return false;
    if (now->mode != before.mode || now->focus != before.focus ||
        now->input_ready != before.input_ready)
        spent->steady_polls = 0;
    return glimpse_text(action, now);
}

bool cw_action_run_raw(cw_action *action, const cw_input *inputs, size_t count) {
    if (!action->is_inner)
        return cw_action_run(action, inputs, count);
    cw_spending *spent = action->spent;
    for (size_t i = 0; i < count; i++)
        for (uint32_t done = 0; done < inputs[i].frames; done += POLL_FRAMES) {
            cw_input part = inputs[i];
            part.frames = MIN(POLL_FRAMES, part.frames - done);
            cw_scene scene;
            if (!cw_action_run(action, &part, 1))
                return false;
            cw_sandbox_refill(spent->profile->sandbox);
            if (cw_scene_read(spent->profile, &spent->console->memory, &scene, NULL) &&
                !glimpse_text(action, &scene))
                return false;
        }
    return true;
}

bool cw_action_hold(cw_action *action, uint16_t buttons, uint32_t frames) {
    cw_spending *spent = action->spent;
    for (uint32_t done = 0; done < frames; done += POLL_FRAMES) {
        if (atomic_load(spent->interrupted))
            return cw_action_stop(action, "interrupted");
        if (!cw_action_run(action, &(cw_input){{buttons}, MIN(POLL_FRAMES, frames - done)}, 1))
            return false;
        /* Frames bound a profile's action; its instructions are counted between them. */
        cw_sandbox_refill(spent->profile->sandbox);
        if (!cw_action_look(action))
            return false;
        spent->steady_polls++;
    }
    return true;
}

bool cw_action_tap(cw_action *action, uint16_t buttons) {
    return cw_action_count_press(action) &&
           cw_action_hold(action, buttons, (uint32_t)action->spent->profile->hold_frames);
}

/* Hurries text along, with presses that the budget can spare. A game can miss the start of a
 * press, so A comes up now and then. */
static bool wait_once(cw_action *action) {
    const cw_spending *spent = action->spent;
    bool hurries = spent->scene.printing && !spent->scene.input_ready &&
                   action->press_limit - spent->presses > SPARE_PRESSES &&
                   spent->frames % HURRY_FRAMES >= POLL_FRAMES;
    if (hurries && spent->released_frames > 0 && !cw_action_count_press(action))
        return false;
    return cw_action_hold(action, hurries ? CW_BUTTON_A : 0, POLL_FRAMES);
}

bool cw_action_settle(cw_action *action, uint32_t max_frames) {
    const cw_spending *spent = action->spent;
    for (uint32_t waited = 0; waited < max_frames; waited += POLL_FRAMES) {
        if (spent->scene.input_ready && spent->steady_polls >= STEADY_POLLS &&
            spent->released_frames >= (uint32_t)spent->profile->release_frames)
            break;
        if (!wait_once(action))
            return false;
    }
    return true;
}

bool cw_action_await(cw_action *action, cw_focus focus) {
    const cw_scene *scene = &action->spent->scene;
    if (!cw_action_settle(action, CW_PATIENCE_FRAMES))
        return false;
    if (scene->focus != focus)
        return stop_for_scene(action);
    return scene->input_ready || cw_action_stop(action, "no_response");
}

json_t *cw_action_ask(cw_action *action, cw_hook hook, const char *argument) {
    cw_spending *spent = action->spent;
    for (int waited = 0;; waited += POLL_FRAMES) {
        json_t *answer =
            cw_profile_ask(spent->profile, &spent->console->memory, hook, argument, action->error);
        if (answer || action->error->status != CW_STATE_IN_TRANSITION ||
            waited >= TRANSITION_FRAMES || !cw_action_hold(action, 0, POLL_FRAMES))
            return answer;
    }
}
