/* A profile's own actions, such as use_move: Lua that calls other commands under one budget. */
#include "runtime/commands/command.h"
#include "runtime/commands/lua_game.h"

enum { CALL_INSTRUCTIONS = 50000, MAX_MEMO_SIZE = 64 * 1024, MAX_NESTING = 32 };

typedef struct acting {
    cw_caller caller;
    cw_call *call;
    cw_caller **slot;
    uint32_t frames_before;
} acting;

static json_t *call_within(cw_caller *caller, const char *method, const json_t *params,
                           cw_error *error) {
    acting *job = (acting *)caller;
    cw_call *call = job->call;
    cw_spending *spent = call->action.spent;
    job->frames_before = spent->frames;
    cw_request request = {method, params, .sandbox = CW_IN_PROFILE, .outer = &call->action};
    json_t *answer = cw_command_call(call->play, &request, error);
    spent->profile->fields->reading++;
    return answer;
}

static void after_call(cw_caller *caller, lua_State *lua) {
    acting *job = (acting *)caller;
    cw_action *action = &job->call->action;
    const cw_spending *spent = action->spent;
    if (spent->frames > job->frames_before)
        cw_sandbox_refill(spent->profile->sandbox);
    cw_sandbox_charge(lua, CALL_INSTRUCTIONS);
    if (!cw_console_alive(spent->console, NULL))
        cw_lua_refuse(lua, CW_CORE_CRASHED, "%s", spent->console->crash.message);
    if (atomic_load(spent->interrupted))
        cw_action_stop(action, "interrupted");
    else if (spent->ran_out &&
             (spent->frames >= action->frame_limit || spent->presses >= action->press_limit))
        cw_action_stop(action, "budget_spent");
    if (action->outcome)
        luaL_error(lua, "the action has ended");
}

static void keep_memo(lua_State *lua, cw_play *play, int game) {
    json_t **memo = cw_lua_new_json_box(lua);
    cw_error error;
    lua_getfield(lua, game, "memo");
    if (!(*memo = cw_lua_to_json(lua, -1, &error)))
        luaL_error(lua, "in `game.memo`: %s", error.message);
    if (json_dumpb(*memo, NULL, 0, JSON_COMPACT) > MAX_MEMO_SIZE)
        luaL_error(lua, "`game.memo` may hold at most %d bytes", MAX_MEMO_SIZE);
    cw_play_set_side(play, "memo", json_object_size(*memo) ? json_incref(*memo) : NULL);
}

static void take_result(lua_State *lua, cw_call *call, int index) {
    json_t **result = cw_lua_new_json_box(lua);
    cw_error error;
    if (!(*result = cw_lua_to_json(lua, index, &error)))
        luaL_error(lua, "in what `%s` returned: %s", call->command->name, error.message);
    json_object_update(call->result, *result);
    call->action.outcome = cw_json_text(call->result, "outcome") ?: "done";
    call->action.completed = !json_is_false(json_object_get(call->result, "completed"));
}

static void act_body(lua_State *lua, void *context) {
    acting *job = context;
    cw_call *call = job->call;
    cw_profile *profile = call->play->profile;
    if (profile->sandbox->depth > MAX_NESTING)
        luaL_error(lua, "actions call each other too deeply");
    job->slot = cw_lua_push_game(lua, &job->caller);
    /* Anchored until the next action at this depth, so that `slot` outlives an error. */
    lua_pushfstring(lua, "cartwright.game.%d", profile->sandbox->depth);
    lua_pushvalue(lua, 1);
    lua_settable(lua, LUA_REGISTRYINDEX);

    profile->fields->reading++;
    cw_fields_push_view(lua, profile->fields, &call->play->console->memory);
    lua_setfield(lua, 1, "fields");
    const json_t *memo = json_object_get(call->play->side, "memo");
    if (memo)
        cw_lua_push_json(lua, memo);
    else
        lua_newtable(lua);
    lua_setfield(lua, 1, "memo");

    lua_getfield(lua, LUA_REGISTRYINDEX, "cartwright.actions");
    lua_getfield(lua, -1, call->command->name);
    lua_pushvalue(lua, 1);
    cw_lua_push_json(lua, call->params);
    lua_call(lua, 2, 1);
    int result = lua_gettop(lua);
    if (call->action.outcome)
        return;
    if (!call->request->outer)
        keep_memo(lua, call->play, 1);
    take_result(lua, call, result);
}

static bool act(cw_call *call) {
    cw_sandbox *sandbox = call->play->profile->sandbox;
    acting job = {{call_within, after_call}, .call = call};
    if (!cw_sandbox_run(sandbox, act_body, &job, call->error))
        json_object_update(call->result, sandbox->details);
    if (job.slot)
        *job.slot = NULL;
    return true;
}

static bool fits_modes(const cw_command *command, cw_scene scene) {
    return command->modes & 1U << scene.mode;
}

static bool read_param(const json_t *declared, cw_param *param) {
    static const char *const types[] = {[CW_PARAM_INTEGER] = "integer",
                                        [CW_PARAM_FLAG] = "boolean",
                                        [CW_PARAM_TEXT] = "string",
                                        [CW_PARAM_TEXTS] = "strings",
                                        [CW_PARAM_ID] = "id"};
    *param = (cw_param){.name = cw_json_text(declared, "name"),
                        .help = cw_json_text(declared, "help"),
                        .required = cw_json_flag(declared, "required")};
    while (g_strcmp0(types[param->type], cw_json_text(declared, "type")) != 0)
        if (++param->type == G_N_ELEMENTS(types))
            return false;
    if (param->type == CW_PARAM_INTEGER) {
        param->min = cw_json_int(declared, "min", INT32_MIN);
        param->max = cw_json_int(declared, "max", INT32_MAX);
    }
    param->otherwise = cw_json_int(declared, "default", cw_json_flag(declared, "default"));
    return param->name && param->help;
}

static const char *read_command(cw_commands *commands, const json_t *declared,
                                cw_command *command) {
    if (cw_command_built_in(command->name))
        return "that name is a command already";
    const json_t *params = json_object_get(declared, "params");
    cw_param *list = g_new0(cw_param, json_array_size(params) + 1);
    g_ptr_array_add(commands->owned, list);
    command->params = list;
    for (size_t i = 0; i < json_array_size(params); i++)
        if (!read_param(json_array_get(params, i), &list[i]))
            return "each parameter needs a `name`, a `help` and a `type`: integer, boolean, "
                   "string, strings or id";
    const json_t *scenes = json_object_get(declared, "scenes");
    for (size_t i = 0; i < json_array_size(scenes); i++)
        command->modes |= 1U << cw_mode_named(json_string_value(json_array_get(scenes, i)));
    command->fits = scenes ? fits_modes : NULL;
    return command->modes >> CW_MODE_COUNT ? "`scenes` must list modes, such as \"battle\"" : NULL;
}

bool cw_add_profile_commands(cw_commands *commands, const cw_profile *profile, cw_error *error) {
    const char *name;
    json_t *declared;
    json_object_foreach(profile->actions, name, declared) {
        cw_command *command = g_new(cw_command, 1);
        g_ptr_array_add(commands->owned, command);
        g_ptr_array_add(commands->list, command);
        *command =
            (cw_command){.name = name,
                         .help = cw_json_text(declared, "help"),
                         .returns = "What every composite action returns, and its own fields.",
                         .kind = CW_COMPOSITE,
                         .role = CW_ROLE_AGENT,
                         .sandbox = CW_IN_SANDBOX,
                         .handle = act};
        const char *fault = read_command(commands, declared, command);
        if (fault)
            return cw_fail(error, CW_PROFILE_ERROR, "%s/profile.lua: the action %s: %s.",
                           profile->sandbox->dir, name, fault);
    }
    return true;
}
