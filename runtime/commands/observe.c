/* observe: what the profile decodes. */
#include "runtime/commands/observe.h"

#include "runtime/actions/engines.h"
#include "runtime/actions/world.h"
#include "runtime/commands/command.h"

static cw_hook hook_of(const char *kind) {
    cw_hook hook = cw_hook_named(kind);
    return hook == CW_HOOK_OVERWORLD ? CW_HOOK_PLAYER : hook;
}

json_t *cw_observe(cw_profile *profile, const cw_memory *memory, const char *kind,
                   cw_error *error) {
    cw_hook hook = cw_hook_named(kind);
    if (hook == CW_HOOK_SCENE)
        return cw_scene_observe(profile, memory);
    if (hook == CW_HOOK_OVERWORLD)
        return cw_overworld_observe(profile, memory, error);
    if (hook == CW_HOOK_COUNT) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "There is no observation \"%.64s\".", kind);
        return NULL;
    }
    json_auto_t *data = cw_profile_ask(profile, memory, hook, NULL, error);
    return data && hook == CW_HOOK_MENU ? cw_menu_normalize(data, error) : json_incref(data);
}

static json_t *observe_fields(cw_call *call, json_t *in_transition) {
    json_auto_t *values = json_object();
    return cw_profile_dump_fields(call->play->profile, &call->play->console->memory,
                                  json_object_get(call->params, "names"),
                                  cw_json_flag(call->params, "hidden"), values, in_transition,
                                  call->error)
               ? json_incref(values)
               : NULL;
}

static bool observe(cw_call *call) {
    cw_profile *profile = call->play->profile;
    const cw_console *console = call->play->console;
    const char *kind = cw_json_text(call->params, "kind");
    bool of_fields = strcmp(kind, "fields") == 0, of_scene = strcmp(kind, "scene") == 0;
    if (!of_scene && (of_fields ? !profile : !cw_profile_has(profile, hook_of(kind))))
        return cw_call_refuse_unavailable(call, kind);
    if (!of_scene && !cw_console_alive(console, call->error))
        return false;
    profile = cw_console_alive(console, NULL) ? profile : NULL;

    json_auto_t *in_transition = json_array();
    json_t *data = of_fields ? observe_fields(call, in_transition)
                             : cw_observe(profile, &console->memory, kind, call->error);
    if (!data) {
        json_object_update(call->result, profile ? profile->sandbox->details : NULL);
        return false;
    }
    cw_json_set_text(call->result, "kind", kind);
    cw_json_set_int(call->result, "frame", (int64_t)console->frame);
    cw_json_set_text(call->result, "source", profile ? cw_profile_mode(profile) : "none");
    cw_json_set_flag(call->result, "verified", profile && profile->verified);
    json_object_set_new(call->result, "data", data);
    if (json_array_size(in_transition))
        json_object_set(call->result, "in_transition", in_transition);
    return true;
}

static const char *const kinds[] = {"scene", "overworld", "dialog", "menu",   "keyboard",
                                    "party", "inventory", "battle", "fields", NULL};

const cw_command cw_observe_command = {
    .name = "observe",
    .help = "Decoded game state. `scene` always answers; the others need a verified profile, and "
            "refuse when the game does not show them.",
    .returns = "`kind`, `frame`, `source`, `verified`, `data`. Fields that are not valid now are "
               "left out of `data` and named in `in_transition`.",
    .params =
        (const cw_param[]){
            {"kind", CW_PARAM_TEXT, "What to observe.", true, .choices = kinds},
            {"names", CW_PARAM_TEXTS,
             .help = "For `fields`: which. By default all the small ones."},
            {"hidden", CW_PARAM_FLAG, .help = "For `fields`: also those that a player cannot see."},
            {0}},
    .sandbox = CW_IN_SANDBOX,
    .shares_commit = true,
    .handle = observe,
};
