/* The composite actions that every profile gets from its observations. */
#include "runtime/commands/command.h"

#include "runtime/actions/engines.h"

#define RESULT "`completed`, `outcome`, `frame`, `frames_used`, `inputs_used`, `scene`"
#define COMPOSITE .kind = CW_COMPOSITE, .role = CW_ROLE_AGENT, .sandbox = CW_IN_SANDBOX

static int coordinate(const cw_call *call, const char *key) {
    return (int)cw_json_int(call->params, key, 0);
}

static bool fits_map(const cw_command *command, cw_scene scene) {
    (void)command;
    return scene.focus == CW_FOCUS_MAP;
}

static bool walk_to(cw_call *call) {
    cw_walk_to(&call->action, cw_json_text(call->params, "map"), coordinate(call, "x"),
               coordinate(call, "y"));
    return true;
}

const cw_command cw_walk_to_command = {
    .name = "walk_to",
    .help = "Walk to a tile, around whatever is in the way. A door or stairs there is taken. It "
            "stops for a battle or a conversation; call it again afterwards.",
    .returns = RESULT ", `position`; `through_exit` if it went through a door at the end.",
    .params = (const cw_param[]){{"x", CW_PARAM_INTEGER, "The column, from 0 at the left.", true,
                                  INT16_MIN, .max = INT16_MAX},
                                 {"y", CW_PARAM_INTEGER, "The row, from 0 at the top.", true,
                                  INT16_MIN, .max = INT16_MAX},
                                 {"map", CW_PARAM_TEXT,
                                  .help = "A map's id, to cross maps. By default the present one."},
                                 {0}},
    COMPOSITE,
    .needs = "overworld",
    .hook = CW_HOOK_MAP,
    .fits = fits_map,
    .handle = walk_to,
};

static bool talk_to(cw_call *call) {
    const json_t *id = json_object_get(call->params, "id");
    bool has_x = json_object_get(call->params, "x"), has_y = json_object_get(call->params, "y");
    if (id ? has_x || has_y : !has_x || !has_y)
        return cw_fail(call->error, CW_INVALID_ARGUMENT,
                       "talk_to needs either `id`, or `x` and `y`.");
    cw_talk_to(&call->action, id, coordinate(call, "x"), coordinate(call, "y"));
    return true;
}

const cw_command cw_talk_to_command = {
    .name = "talk_to",
    .help = "Walk up to a person, a sign or an object on this map, face it, and press A.",
    .returns = RESULT ", `position`, `transcript`.",
    .params = (const cw_param[]){{"id", CW_PARAM_ID, .help = "An occupant's id."},
                                 {"x", CW_PARAM_INTEGER, "Or the column of the thing.",
                                  .min = INT16_MIN, .max = INT16_MAX},
                                 {"y", CW_PARAM_INTEGER, "And its row.", .min = INT16_MIN,
                                  .max = INT16_MAX},
                                 {0}},
    COMPOSITE,
    .needs = "overworld",
    .hook = CW_HOOK_MAP,
    .fits = fits_map,
    .handle = talk_to,
};

static bool fits_dialog(const cw_command *command, cw_scene scene) {
    (void)command;
    return scene.mode != CW_MODE_UNKNOWN && scene.mode != CW_MODE_OVERWORLD;
}

static bool advance_dialog(cw_call *call) {
    const cw_spending *spent = call->action.spent;
    bool shows_text = spent->transcript.last_seen && *spent->transcript.last_seen;
    if (spent->scene.input_ready && !shows_text &&
        (spent->scene.mode == CW_MODE_MENU || spent->scene.mode == CW_MODE_NAMING))
        return cw_fail(call->error, CW_WRONG_SCENE, "The game shows %s, and no text to advance.",
                       cw_scene_describe(spent->scene));
    cw_advance_dialog(&call->action);
    return true;
}

const cw_command cw_advance_dialog_command = {
    .name = "advance_dialog",
    .help = "Read on through text and cutscenes until the player has control or must choose. It "
            "never answers a question.",
    .returns = RESULT ", `transcript` (a list of pages); `menu` when a choice is open.",
    COMPOSITE,
    .needs = "dialog",
    .hook = CW_HOOK_DIALOG,
    .fits = fits_dialog,
    .handle = advance_dialog,
};

static bool fits_menu(const cw_command *command, cw_scene scene) {
    (void)command;
    return scene.focus == CW_FOCUS_MENU;
}

static bool select_menu_entry(cw_call *call) {
    cw_select_menu_entry(&call->action, json_object_get(call->params, "entry"));
    return true;
}

const cw_command cw_select_menu_entry_command = {
    .name = "select_menu_entry",
    .help = "Move the open menu's cursor to an entry, and confirm it once it is seen there.",
    .returns = RESULT ", `selected`.",
    .params = (const cw_param[]){{"entry", CW_PARAM_ID, "Its id, or its label in any letter case.",
                                  .required = true},
                                 {0}},
    COMPOSITE,
    .needs = "menu",
    .hook = CW_HOOK_MENU,
    .fits = fits_menu,
    .handle = select_menu_entry,
};

static bool fits_keyboard(const cw_command *command, cw_scene scene) {
    (void)command;
    return scene.focus == CW_FOCUS_KEYBOARD;
}

static bool enter_text(cw_call *call) {
    cw_enter_text(&call->action, cw_json_text(call->params, "text"),
                  cw_json_flag(call->params, "submit"));
    return true;
}

const cw_command cw_enter_text_command = {
    .name = "enter_text",
    .help = "Make the on-screen keyboard hold this text, deleting what does not belong.",
    .returns = RESULT ", `text` as read back from the game.",
    .params =
        (const cw_param[]){{"text", CW_PARAM_TEXT, "The whole text.", .required = true},
                           {"submit", CW_PARAM_FLAG, "Confirm it afterwards.", .otherwise = true},
                           {0}},
    COMPOSITE,
    .needs = "keyboard",
    .hook = CW_HOOK_KEYBOARD,
    .fits = fits_keyboard,
    .handle = enter_text,
};
