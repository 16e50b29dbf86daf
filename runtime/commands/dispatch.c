/* What every call goes through: may it run now, was it done before, and how is it recorded. */
#include "runtime/commands/command.h"

#include "runtime/actions/world.h"
#include "runtime/commands/policy.h"

bool cw_command_served(const cw_play *play, const cw_command *command) {
    return !command->needs || cw_profile_has(play->profile, command->hook);
}

static bool is_raw(const cw_call *call) {
    return cw_assist_for(call->play, call->request->rights) == CW_ASSIST_RAW;
}

json_t *cw_commands_available(const cw_call *call) {
    cw_play *play = call->play;
    const GPtrArray *list = cw_commands_of(play)->list;
    cw_scene scene;
    cw_scene_read(play->profile, &play->console->memory, &scene, NULL);
    json_t *names = json_array();
    bool alive = cw_console_alive(play->console, NULL);
    for (guint i = 0; i < list->len; i++) {
        const cw_command *command = list->pdata[i];
        if (!cw_policy_allows(play, call->request->rights, command))
            continue;
        if (alive ? cw_command_served(play, command) &&
                        (!command->fits || command->fits(command, scene))
                  : command->without_core)
            json_array_append_new(names, json_string_nocheck(command->name));
    }
    return names;
}

void cw_call_add_scene(cw_call *call) {
    cw_profile *profile = call->play->profile;
    const cw_memory *memory = &call->play->console->memory;
    json_t *scene = cw_scene_observe(profile, memory);
    json_object_set_new_nocheck(call->result, "scene", scene);
    json_auto_t *player = json_object_get(scene, "profile_error")
                              ? NULL
                              : cw_profile_ask(profile, memory, CW_HOOK_PLAYER, NULL, NULL);
    if (player)
        json_object_set_new_nocheck(call->result, "position", cw_position_of(player));
    if (profile && !profile->verified)
        cw_json_set_flag(call->result, "verified", false);
}

bool cw_call_refuse_unavailable(cw_call *call, const char *needs) {
    const cw_play *play = call->play;
    cw_json_set_text(call->result, "needs", needs);
    if (strcmp(needs, "overworld") == 0 && cw_profile_has(play->profile, CW_HOOK_PLAYER))
        return cw_fail(call->error, CW_SEMANTIC_STATE_UNAVAILABLE,
                       "The profile %s gives the player's position, but lacks the `world.%s` that "
                       "this needs. Use screenshot and press.",
                       play->profile->id, call->command && call->command->needs ? "map" : "camera");
    if (play->profile)
        return cw_fail(call->error, CW_SEMANTIC_STATE_UNAVAILABLE,
                       "The profile %s does not decode what this needs (%s). Use screenshot and "
                       "press.",
                       play->profile->id, needs);
    if (play->mode_reason.status == CW_PROFILE_ERROR)
        return cw_fail(call->error, CW_PROFILE_ERROR,
                       "The profile did not load. Use screenshot and press. %s",
                       play->mode_reason.message);
    return cw_fail(call->error, CW_SEMANTIC_STATE_UNAVAILABLE,
                   "No verified %s for this ROM. Use screenshot and press. %s", needs,
                   play->mode_reason.message);
}

static bool refuse_unknown(cw_call *call) {
    /* Profiles define these, so without one they are unavailable, and not unknown. */
    static const char *const usual[] = {"use_move", "switch_member", "use_item", "flee",
                                        "buy",      "heal",          NULL};
    const char *method = call->request->method;
    if (g_strv_contains(usual, method) && !is_raw(call))
        return cw_call_refuse_unavailable(call, method);
    json_auto_t *names = cw_commands_available(call);
    g_autofree char *text = cw_json_join(names, NULL);
    return cw_fail(call->error, CW_UNKNOWN_COMMAND, "Unknown command \"%.64s\". Available now: %s.",
                   method, text);
}

static bool check_scene(cw_call *call) {
    const cw_command *command = call->command;
    if (!cw_action_look(&call->action))
        return false;
    cw_scene scene = call->play->spent.scene;
    if (!command->fits || command->fits(command, scene))
        return true;
    static const char *const advice[CW_FOCUS_COUNT] = {
        [CW_FOCUS_NONE] = "Use screenshot, and advance or press",
        [CW_FOCUS_MAP] = "Use walk_to or talk_to, or press start",
        [CW_FOCUS_TEXT] = "Use advance_dialog",
        [CW_FOCUS_MENU] = "Use select_menu_entry, or press b",
        [CW_FOCUS_KEYBOARD] = "Use enter_text"};
    return cw_fail(call->error, CW_WRONG_SCENE, "The game shows %s, where %s cannot act. %s.",
                   cw_scene_describe(scene), command->name, advice[scene.focus]);
}

/* Once a frame is spent, a failure is reported inside a result that says how far the action got. */
static void report_failure(cw_call *call) {
    const char *code = cw_status_code(call->error->status);
    json_object_set_new(call->result, "error",
                        json_pack("{ss ss}", "code", code, "message", call->error->message));
    cw_json_set_flag(call->result, "completed", false);
    cw_json_set_text(call->result, "outcome", code);
}

static void add_account(cw_call *call) {
    const cw_action *action = &call->action;
    const cw_spending *spent = action->spent;
    cw_json_set_int(call->result, "frame", (int64_t)spent->console->frame);
    cw_json_set_int(call->result, "frames_used", cw_action_frames(action));
    cw_json_set_int(call->result, "inputs_used", spent->presses - action->first_press);
    json_auto_t *transcript = cw_transcript_since(&spent->transcript, action->first_page);
    if (json_array_size(transcript) || call->command == &cw_advance_dialog_command)
        json_object_set(call->result, "transcript", transcript);
    cw_call_add_scene(call);
}

static bool run_composite(cw_call *call) {
    cw_action *action = &call->action;
    if (!check_scene(call))
        return false;
    call->command->handle(call);
    if (!action->outcome && cw_action_frames(action) == 0)
        return false;
    /* The outcome leads, since that is what a reader looks for. */
    json_auto_t *fields = call->result;
    call->result = json_object();
    cw_json_set_flag(call->result, "completed", action->completed);
    cw_json_set_text(call->result, "outcome", action->outcome);
    if (!action->outcome)
        report_failure(call);
    add_account(call);
    json_object_update_missing(call->result, fields);
    return true;
}

static bool act(cw_call *call) {
    call->action =
        cw_action_begin(&call->play->spent, call->request->outer,
                        (uint32_t)cw_json_int(call->params, "max_frames", CW_MAX_STEP_FRAMES),
                        (uint32_t)cw_json_int(call->params, "max_inputs", CW_CEILING_MAX_INPUTS),
                        call->result, call->error);
    if (call->command->kind == CW_COMPOSITE)
        return cw_console_alive(call->play->console, call->error) && run_composite(call);
    if (cw_policy_handle(call) || call->action.outcome)
        return true;
    if (cw_action_frames(&call->action) > 0)
        report_failure(call);
    return cw_action_frames(&call->action) > 0;
}

typedef struct retry {
    cw_call *call;
    const char *params;
    bool found;
} retry;

static bool answer_again(const cw_entry *entry, void *context, cw_error *error) {
    retry *job = context;
    bool shown = !is_raw(job->call) || cw_is_raw_command(entry->method);
    if (strcmp(entry->method, job->call->command->name) != 0 ||
        strcmp(entry->params, job->params) != 0)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The action_id \"%s\" was used for another action: %s %.200s. Give each "
                       "action its own.",
                       entry->action_id, shown ? entry->method : "one that is",
                       shown ? entry->params : "withheld");
    json_auto_t *result = json_loads(entry->result, 0, NULL);
    json_object_update(job->call->result, result);
    job->found = true;
    return true;
}

/* Takes the action_id out of the parameters, as a text to free. */
static char *take_action_id(json_t *params) {
    const json_t *given = json_object_get(params, "action_id");
    char *id = json_is_integer(given) ? g_strdup_printf("%lld", json_integer_value(given))
                                      : g_strdup(json_string_value(given));
    if (given)
        json_object_del(params, "action_id");
    return id;
}

static bool act_and_record(cw_call *call) {
    cw_play *play = call->play;
    g_autofree char *action_id = take_action_id(call->params);
    if (action_id && (call->request->sandbox || !*action_id))
        return cw_fail(call->error, CW_INVALID_ARGUMENT,
                       "An action_id cannot be empty, or come from a profile or a proof.");
    if (call->request->outer)
        return act(call);
    if ((action_id && !cw_play_need_run(play, call->error)) || !cw_play_begin(play, call->error))
        return false;
    if (!play->run)
        return act(call);

    g_autoptr(GString) params = g_string_sized_new(256);
    cw_json_append(params, call->params);
    retry earlier = {call, params->str, false};
    if (action_id && !cw_journal_find(play->run, action_id, answer_again, &earlier, call->error))
        return false;
    if (earlier.found)
        return true;
    if (!act(call)) {
        cw_play_abandon(play);
        return false;
    }
    g_autoptr(GString) result = g_string_sized_new(256);
    cw_json_append(result, call->result);
    cw_deed deed = {call->command->name,  params->str, result->str,
                    call->request->actor, action_id,   call->loaded};
    if (cw_play_record(play, &deed, call->error))
        return true;
    json_object_clear(call->result);
    return false;
}

static bool run(cw_call *call) {
    const cw_command *command = call->command;
    if (!command)
        return refuse_unknown(call);
    if (call->request->sandbox && !(command->sandbox & call->request->sandbox))
        return cw_fail(call->error, CW_NOT_PERMITTED, "A profile or a proof cannot call %s.",
                       command->name);
    if (!cw_policy_admit(call))
        return false;
    if (!cw_command_served(call->play, command))
        return cw_call_refuse_unavailable(call, command->needs);
    if (!(call->params =
              cw_params_check(command, call->request->params, call->result, call->error)) ||
        !cw_policy_admit(call))
        return false;
    if (command->kind == CW_QUERY ||
        (command->acts_with && !json_object_get(call->params, command->acts_with)))
        return cw_policy_handle(call);
    return (!command->needs_run || cw_play_need_run(call->play, call->error)) &&
           act_and_record(call);
}

static json_t *refusal_data(cw_call *call) {
    cw_play *play = call->play;
    cw_status status = call->error->status;
    json_t *data = json_pack("{ss}", "code", cw_status_code(status));
    json_object_update_missing(data, call->result);
    bool is_about_scene = status == CW_SEMANTIC_STATE_UNAVAILABLE || status == CW_WRONG_SCENE ||
                          status == CW_UNKNOWN_COMMAND || status == CW_CORE_CRASHED ||
                          status == CW_NOT_PERMITTED;
    if (is_about_scene)
        json_object_set_new(data, "available", cw_commands_available(call));
    if (status == CW_WRONG_SCENE || status == CW_STATE_IN_TRANSITION)
        json_object_set_new(data, "scene", cw_scene_observe(play->profile, &play->console->memory));
    return data;
}

json_t *cw_command_call(cw_play *play, const cw_request *request, cw_error *error) {
    cw_call call = {.play = play,
                    .request = request,
                    .command = cw_command_named(play, request->method),
                    .result = json_object(),
                    .error = error};
    bool done = run(&call);
    json_t *answer = done ? json_incref(call.result) : refusal_data(&call);
    if (is_raw(&call))
        cw_strip_answer(request->method, answer, !done, "This run's assist level is raw.");
    error->status = done ? CW_OK : error->status;
    json_decref(call.params);
    json_decref(call.result);
    g_bytes_unref(call.loaded);
    return answer;
}

static const char *call_with_text(cw_play *play, cw_request request, const char *params,
                                  cw_error *error) {
    json_error_t malformed;
    json_auto_t *parsed = params ? json_loads(params, JSON_REJECT_DUPLICATES, &malformed) : NULL;
    json_auto_t *answer = NULL;
    if (params && !parsed) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "The parameters are not JSON: %s.",
                     malformed.text);
        answer = json_pack("{ss}", "code", cw_status_code(error->status));
    } else {
        request.params = parsed;
        answer = cw_command_call(play, &request, error);
    }
    GString *reply = g_string_truncate(cw_commands_of(play)->reply, 0);
    cw_json_append(reply, answer);
    return reply->str;
}

const char *cw_play_call(cw_play *play, const char *method, const char *params, cw_error *error) {
    return call_with_text(play, (cw_request){.method = method}, params, error);
}

const char *cw_play_call_as_agent(cw_play *play, const char *method, const char *params,
                                  cw_error *error) {
    static const cw_rights agent = {.role = CW_ROLE_AGENT};
    return call_with_text(play, (cw_request){method, .rights = &agent}, params, error);
}
