#include "runtime/commands/policy.h"

static const char hidden[] = "hidden";

const char *cw_role_name(cw_role role) {
    static const char *const names[] = {"viewer", "agent", "operator"};
    return names[role];
}

bool cw_grants_check(char **grants, cw_error *error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(1, NULL, true);
    g_ptr_array_add(known, (void *)hidden);
    for (const cw_command *const *command = cw_command_table; *command; command++)
        if ((*command)->role == CW_ROLE_OPERATOR)
            g_ptr_array_add(known, (void *)(*command)->name);
    g_autofree char *list = g_strjoinv(", ", (char **)known->pdata);
    for (; grants && *grants; grants++)
        if (!g_strv_contains((const char *const *)known->pdata, *grants))
            return cw_fail(error, CW_INVALID_ARGUMENT, "--grant takes %s; not \"%s\".", list,
                           *grants);
    return true;
}

static bool may(const cw_rights *rights, cw_role least, const char *name) {
    return !rights || rights->role >= least ||
           (rights->role == CW_ROLE_AGENT && rights->grants &&
            g_strv_contains((const char *const *)rights->grants, name));
}

cw_assist cw_assist_for(const cw_play *play, const cw_rights *rights) {
    return !rights || rights->role == CW_ROLE_OPERATOR ? CW_ASSIST_FULL
                                                       : cw_settings_assist(play->settings);
}

static cw_assist level_needed(const cw_command *command) {
    return command->kind == CW_COMPOSITE    ? CW_ASSIST_FULL
           : command == &cw_observe_command ? CW_ASSIST_STATE
                                            : CW_ASSIST_RAW;
}

bool cw_policy_allows(const cw_play *play, const cw_rights *rights, const cw_command *command) {
    return may(rights, command->role, command->name) &&
           cw_assist_for(play, rights) >= level_needed(command);
}

bool cw_policy_check_role(const cw_rights *rights, cw_role least, const char *name,
                          cw_error *error) {
    return may(rights, least, name) ||
           cw_fail(error, CW_NOT_PERMITTED, "`%s` is for the %s, and you are the %s.", name,
                   cw_role_name(least), cw_role_name(rights->role));
}

static bool refuse_level(cw_call *call, cw_assist level) {
    cw_json_set_text(call->result, "assist", cw_assist_name(level));
    return cw_fail(call->error, CW_NOT_PERMITTED, "This run's assist level is %s, which has no %s.",
                   cw_assist_name(level),
                   level == CW_ASSIST_RAW ? "decoded state and no composite actions. Use "
                                            "screenshot and press"
                                          : "composite actions. Use observe and press");
}

bool cw_policy_admit(cw_call *call) {
    const cw_rights *rights = call->request->rights;
    const cw_command *command = call->command;
    cw_assist level = cw_assist_for(call->play, rights);
    bool wants_hidden = command == &cw_observe_command && cw_json_flag(call->params, hidden);
    if (!cw_policy_check_role(rights, command->role, command->name, call->error) ||
        (wants_hidden && !cw_policy_check_role(rights, CW_ROLE_OPERATOR, hidden, call->error)))
        return false;
    if (command == &cw_observe_command &&
        (!call->params || g_strcmp0(cw_json_text(call->params, "kind"), "scene") == 0))
        return true; /* the scene always answers, if only with "unknown" */
    bool wants_grid = command == &cw_screenshot_command && cw_json_flag(call->params, "grid");
    return level >= (wants_grid ? CW_ASSIST_STATE : level_needed(command)) ||
           refuse_level(call, level);
}

bool cw_policy_handle(cw_call *call) {
    cw_play *play = call->play;
    if (cw_assist_for(play, call->request->rights) != CW_ASSIST_RAW)
        return call->command->handle(call);
    cw_profile *profile = g_steal_pointer(&play->profile);
    play->spent.profile = NULL;
    bool done = call->command->handle(call);
    play->profile = play->spent.profile = profile;
    return done;
}

json_t *cw_command_describe(const cw_command *command) {
    static const char *const kinds[] = {"query", "action", "composite"};
    return json_pack("{ss ss so ss so}", "name", command->name, "kind", kinds[command->kind],
                     "help", cw_json_string(command->help), "returns", command->returns, "params",
                     cw_params_schema(command));
}

json_t *cw_commands_describe(cw_play *play, const cw_rights *rights) {
    const GPtrArray *list = cw_commands_of(play)->list;
    json_t *allowed = json_array();
    for (guint i = 0; i < list->len; i++) {
        const cw_command *command = list->pdata[i];
        if (!cw_policy_allows(play, rights, command) || !cw_command_served(play, command))
            continue;
        json_t *described = cw_command_describe(command);
        json_t *params = json_object_get(json_object_get(described, "params"), "properties");
        if (command == &cw_observe_command && !may(rights, CW_ROLE_OPERATOR, hidden))
            json_object_del(params, hidden);
        if (cw_assist_for(play, rights) == CW_ASSIST_RAW)
            cw_strip_description(described);
        json_array_append_new(allowed, described);
    }
    return allowed;
}

bool cw_is_raw_command(const char *method) {
    const cw_command *command = cw_command_built_in(method);
    return command && level_needed(command) == CW_ASSIST_RAW;
}

bool cw_strip_description(json_t *described) {
    json_object_del(json_object_get(json_object_get(described, "params"), "properties"), "grid");
    return cw_is_raw_command(cw_json_text(described, "name"));
}

/* Whatever is not named goes, so that a new field is hidden until it is known to be harmless. */
static void keep_only(json_t *object, const char *const *keys) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value) {
        if (!g_strv_contains(keys, key))
            json_object_del(object, key);
    }
}

static void strip_result(json_t *result) {
    keep_only(result,
              (const char *const[]){"frame", "frames_used", "screen_changed", "id", "left", "notes",
                                    "clock", "error", "completed", "outcome", NULL});
}

void cw_strip_entry(json_t *entry) {
    bool is_raw = cw_is_raw_command(cw_json_text(entry, "method"));
    if (is_raw) {
        strip_result(json_object_get(entry, "result"));
        return;
    }
    keep_only(entry, (const char *const[]){"type", "seq", "frame", "actor", NULL});
    json_object_update_new(entry,
                           json_pack("{ss s{} s{}}", "method", "withheld", "params", "result"));
}

void cw_strip_answer(const char *method, json_t *answer, bool refused, const char *reason) {
    const cw_command *command = cw_command_built_in(method);
    json_t *available = json_object_get(answer, "available");
    for (size_t i = json_array_size(available); i-- > 0;)
        if (!cw_is_raw_command(json_string_value(json_array_get(available, i))))
            json_array_remove(available, i);
    if (refused) {
        json_object_del(answer, "scene");
    } else if (command == &cw_status_command) {
        json_object_del(answer, "verified");
        json_object_update_new(
            answer, json_pack("{ss ss sn}", "mode", "visual", "mode_reason", reason, "profile"));
    } else if (command == &cw_history_command) {
        const json_t *entries = json_object_get(answer, "entries");
        for (size_t i = 0; i < json_array_size(entries); i++)
            cw_strip_entry(json_array_get(entries, i));
    } else if (command && command->kind != CW_QUERY) {
        strip_result(answer);
    }
}
