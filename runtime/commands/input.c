/* Raw play: buttons and time. No fault in a profile stops these. */
#include "runtime/commands/command.h"

#include "runtime/actions/world.h"
#include "runtime/console/buttons.h"
#include "runtime/console/clock.h"

enum {
    MAX_REPEAT = 16,
    BLIND_SETTLE_FRAMES = 16,
    MAX_SETTLE_FRAMES = 600,
    POLL_FRAMES = 2,
    READY_POLLS = 2,
};

static bool release(cw_action *action, uint32_t frames) {
    return cw_action_run_raw(action, &(cw_input){.frames = frames}, 1);
}

/* Waits until the profile says that input is ready, or a fixed time while it cannot say. */
static bool settle(cw_action *action) {
    cw_spending *spent = action->spent;
    int ready_polls = 0;
    for (uint32_t waited = POLL_FRAMES; waited <= MAX_SETTLE_FRAMES; waited += POLL_FRAMES) {
        cw_scene scene;
        if (!release(action, POLL_FRAMES))
            return false;
        if (!cw_scene_read(spent->profile, &spent->console->memory, &scene, NULL))
            return waited >= BLIND_SETTLE_FRAMES || release(action, BLIND_SETTLE_FRAMES - waited);
        ready_polls = scene.input_ready && scene.mode != CW_MODE_UNKNOWN ? ready_polls + 1 : 0;
        if (scene.mode == CW_MODE_UNKNOWN
                ? waited >= BLIND_SETTLE_FRAMES
                : ready_polls >= READY_POLLS && waited >= (uint32_t)spent->profile->release_frames)
            break;
    }
    return true;
}

static bool press_all(cw_call *call, cw_input hold) {
    cw_action *action = &call->action;
    bool waits_for_game = cw_profile_has(call->play->profile, CW_HOOK_SCENE) &&
                          !json_object_get(call->params, "settle_frames");
    cw_input inputs[] = {
        hold,
        {.frames = (uint32_t)cw_json_int(call->params, "settle_frames", BLIND_SETTLE_FRAMES)}};
    for (int64_t left = cw_json_int(call->params, "repeat", 1); left > 0; left--)
        if (!cw_action_count_press(action) ||
            !cw_action_run_raw(action, inputs, waits_for_game || !inputs[1].frames ? 1 : 2) ||
            (waits_for_game && !settle(action)))
            return false;
    return true;
}

static void add_frames(cw_call *call) {
    cw_json_set_int(call->result, "frame", (int64_t)call->play->console->frame);
    cw_json_set_int(call->result, "frames_used", cw_action_frames(&call->action));
}

static bool press(cw_call *call) {
    cw_console *console = call->play->console;
    cw_profile *profile = call->play->profile;
    int64_t player = cw_json_int(call->params, "player", 1);
    if (player > console->core->players)
        return cw_fail(call->error, CW_BOUND_EXCEEDED,
                       "`player` must be at most %d: this system has no more controllers.",
                       console->core->players);
    cw_input hold = {.frames = (uint32_t)cw_json_int(call->params, "hold_frames", 0)};
    if (!cw_console_alive(console, call->error) ||
        !cw_buttons_from_json(json_object_get(call->params, "buttons"), console->core->buttons,
                              &hold.buttons[player - 1], call->error))
        return false;

    uint8_t screen_before[CW_DIGEST_SIZE];
    memcpy(screen_before, cw_console_screen_digest(console), CW_DIGEST_SIZE);
    json_auto_t *before = cw_profile_ask(profile, &console->memory, CW_HOOK_PLAYER, NULL, NULL);
    bool done = press_all(call, hold);
    add_frames(call);
    cw_json_set_flag(call->result, "screen_changed",
                     memcmp(screen_before, cw_console_screen_digest(console), CW_DIGEST_SIZE) != 0);
    if (profile)
        cw_call_add_scene(call);
    const json_t *position = json_object_get(call->result, "position");
    if (before && position) {
        json_auto_t *was = cw_position_of(before);
        cw_json_set_flag(call->result, "moved", !json_equal(was, position));
    }
    return done;
}

static const char *const button_names[] = {"up",     "down", "left", "right", "a", "b", "start",
                                           "select", "l",    "r",    "x",     "y", NULL};

const cw_command cw_press_command = {
    .name = "press",
    .help = "Hold some buttons together, then release them and let the game settle.",
    .returns = "`frame`, `frames_used`, `screen_changed`; with a profile also `scene` and, where "
               "the game has them, `position` and `moved`.",
    .params =
        (const cw_param[]){
            {"buttons", CW_PARAM_TEXTS, "One chord, of the buttons that the system has.", true,
             .max = CW_BUTTON_COUNT, .choices = button_names},
            {"hold_frames", CW_PARAM_INTEGER, "How long to hold.", .min = 1, .max = 240,
             .otherwise = 8},
            {"settle_frames", CW_PARAM_INTEGER,
             "How long to wait afterwards. By default, until the profile says that input is ready "
             "(600 frames at most), or 16 frames when the scene is unknown.",
             .max = MAX_SETTLE_FRAMES},
            {"repeat", CW_PARAM_INTEGER, "How many times to hold and settle.", .min = 1,
             .max = MAX_REPEAT, .otherwise = 1},
            {"player", CW_PARAM_INTEGER, "Which controller.", .min = 1, .max = CW_MAX_PLAYERS,
             .otherwise = 1},
            {0}},
    .kind = CW_ACTION,
    .role = CW_ROLE_AGENT,
    .sandbox = CW_IN_SANDBOX,
    .shares_commit = true,
    .handle = press,
};

static bool advance(cw_call *call) {
    if (!cw_console_alive(call->play->console, call->error))
        return false;
    bool done = release(&call->action, (uint32_t)cw_json_int(call->params, "frames", 0));
    add_frames(call);
    return done;
}

const cw_command cw_advance_command = {
    .name = "advance",
    .help = "Let frames pass with no button held. There are about 60 to a second.",
    .returns = "`frame`, `frames_used`.",
    .params =
        (const cw_param[]){{"frames", CW_PARAM_INTEGER, "How many.", true, 1, .max = 3600}, {0}},
    .kind = CW_ACTION,
    .role = CW_ROLE_AGENT,
    .sandbox = CW_IN_SANDBOX,
    .shares_commit = true,
    .handle = advance,
};

static bool advance_clock(cw_call *call) {
    cw_console *console = call->play->console;
    if (!cw_console_advance_clock(console, cw_json_int(call->params, "seconds", 0), call->error))
        return false;
    g_autofree char *clock = cw_clock_format(cw_console_clock(console));
    cw_json_set_int(call->result, "frame", (int64_t)console->frame);
    cw_json_set_text(call->result, "clock", clock);
    return true;
}

const cw_command cw_advance_clock_command = {
    .name = "advance_clock",
    .help = "Move the cartridge's clock forward, without running a frame.",
    .returns = "`frame`, `clock`.",
    .params = (const cw_param[]){{"seconds", CW_PARAM_INTEGER, "How far.", true, 1,
                                  .max = CW_CLOCK_LAST - CW_CLOCK_FIRST},
                                 {0}},
    .kind = CW_ACTION,
    .role = CW_ROLE_AGENT,
    .sandbox = CW_IN_PROOF,
    .handle = advance_clock,
};
