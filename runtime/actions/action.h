/* An action under way: the frames and inputs that it has spent, and what it has seen.
 *
 * Every frame of every action passes through here, so budgets hold by construction. An engine's
 * steps return true to go on, and false once the action has ended: with an outcome, or with an
 * error. An error before the first frame is a refusal.
 */
#ifndef CW_ACTION_H
#define CW_ACTION_H

#include "runtime/actions/transcript.h"
#include "runtime/console/console.h"
#include "runtime/profile/scene.h"

#include <stdatomic.h>

/* The account that an action shares with those that a profile's own action calls. */
typedef struct cw_spending {
    cw_console *console;
    cw_profile *profile; /* NULL in visual mode */
    GArray *inputs;      /* of cw_input: every frame, in order */
    uint32_t frames, presses;
    uint32_t released_frames; /* since a button was last down */
    cw_scene scene;           /* after the last frame */
    int steady_polls;         /* how many polls in a row have seen that scene */
    bool ran_out;             /* a part of it has met its budget */
    cw_transcript transcript;
    const atomic_bool *interrupted;
} cw_spending;

typedef struct cw_action {
    cw_spending *spent;
    uint32_t first_frame, first_press; /* of `spent`, when this action began */
    uint32_t frame_limit, press_limit; /* likewise */
    size_t first_page;
    const char *outcome; /* NULL until it ends with one */
    bool completed;
    bool is_inner;  /* a profile's action has called it */
    json_t *fields; /* further fields of its result or refusal; borrowed */
    cw_error *error;
} cw_action;

/* How long an engine waits for a game that takes no input, and for the effect of a press. */
enum { CW_PATIENCE_FRAMES = 1800, CW_RESPONSE_FRAMES = 60 };

/* An action within `outer`'s budget, if there is one. */
cw_action cw_action_begin(cw_spending *spent, const cw_action *outer, uint32_t max_frames,
                          uint32_t max_presses, json_t *fields, cw_error *error);

static inline uint32_t cw_action_frames(const cw_action *action) {
    return action->spent->frames - action->first_frame;
}

/* These end the action, and return false. `outcome` must outlive it. */
bool cw_action_succeed(cw_action *action, const char *outcome);
bool cw_action_stop(cw_action *action, const char *outcome);

/* Runs raw inputs, and asks the profile nothing. */
bool cw_action_run(cw_action *action, const cw_input *inputs, size_t count);
/* The same, except that within another action it adds what it sees to the transcript. */
bool cw_action_run_raw(cw_action *action, const cw_input *inputs, size_t count);
/* Counts one press against the budget. */
bool cw_action_count_press(cw_action *action);

/* Reads the scene, and the text box for the transcript. */
bool cw_action_look(cw_action *action);
/* Holds `buttons`, or none, for some frames, and looks every other frame. */
bool cw_action_hold(cw_action *action, uint16_t buttons, uint32_t frames);
/* One press, as long as the profile says that a press takes. Call cw_action_settle before it. */
bool cw_action_tap(cw_action *action, uint16_t buttons);
/* Waits until the game steadily takes input, and would see a press as a new one. After
 * `max_frames` it goes on regardless: check `scene.input_ready`. */
bool cw_action_settle(cw_action *action, uint32_t max_frames);
/* Settles, and stops the action unless the buttons then go to `focus`. */
bool cw_action_await(cw_action *action, cw_focus focus);

/* A hook's answer as new JSON, waiting a little for a state in transition. NULL ends the action. */
json_t *cw_action_ask(cw_action *action, cw_hook hook, const char *argument);

/* Ends the action with a profile_error about what a hook returned. */
bool cw_action_blame(cw_action *action, cw_hook hook, const char *problem);

#endif
