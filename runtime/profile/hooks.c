/* Asking a profile's functions. Each is a function of the memory that it reads, so a verified
 * profile is asked again only when some of those bytes have changed. */
#include "runtime/profile/profile.h"

/* Only `map` takes an argument. Its answers share these places, by the argument's hash. */
enum { MAP_PLACES = 64, PLACE_COUNT = CW_HOOK_COUNT + MAP_PLACES };

struct cw_kept_answer {
    char *argument;
    cw_footprint footprint;
    json_t *answer;  /* or NULL, for a refusal */
    json_t *details; /* of the refusal */
    cw_error refusal;
};

typedef struct question {
    cw_profile *profile;
    const cw_memory *memory;
    cw_hook hook;
    const char *argument;
    json_t *answer;
} question;

static void ask_body(lua_State *lua, void *context) {
    question *asked = context;
    cw_profile *profile = asked->profile;
    const char *name = cw_hook_name(asked->hook);
    profile->fields->reading++;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, profile->hooks[asked->hook]);
    cw_fields_push_view(lua, profile->fields, asked->memory);
    lua_pushstring(lua, asked->argument);
    lua_call(lua, 2, 1);
    if (lua_isnil(lua, -1))
        cw_lua_refuse(lua, CW_WRONG_SCENE, "The game shows no %s now.", name);
    if (!lua_istable(lua, -1))
        luaL_error(lua, "`%s` must return a table, not a %s", name, luaL_typename(lua, -1));
    cw_error error;
    if (!(asked->answer = cw_lua_to_json(lua, -1, &error)))
        luaL_error(lua, "in what `%s` returned: %s", name, error.message);
}

static cw_kept_answer *place_of(const question *asked) {
    cw_profile *profile = asked->profile;
    if (!profile->kept)
        profile->kept = g_new0(cw_kept_answer *, PLACE_COUNT);
    cw_kept_answer **place =
        &profile->kept[asked->argument ? CW_HOOK_COUNT + g_str_hash(asked->argument) % MAP_PLACES
                                       : asked->hook];
    if (!*place) {
        *place = g_new0(cw_kept_answer, 1);
        (*place)->footprint.spoiled = true;
    }
    return *place;
}

static void ask_anew(question *asked, cw_kept_answer *kept) {
    cw_profile *profile = asked->profile;
    cw_footprint_restart(&kept->footprint);
    profile->fields->footprint = &kept->footprint;
    bool answered = cw_sandbox_run(profile->sandbox, ask_body, asked, &kept->refusal);
    profile->fields->footprint = NULL;
    kept->footprint.spoiled |= !answered && kept->refusal.status == CW_PROFILE_ERROR;
    g_free(kept->argument);
    json_decref(kept->answer);
    json_decref(kept->details);
    kept->argument = g_strdup(asked->argument);
    kept->answer = asked->answer;
    kept->details = json_incref(profile->sandbox->details);
}

static json_t *ask_or_recall(question *asked, cw_error *error) {
    cw_kept_answer *kept = place_of(asked);
    if (g_strcmp0(kept->argument, asked->argument) != 0 ||
        !cw_footprint_fits(&kept->footprint, asked->memory))
        ask_anew(asked, kept);
    cw_sandbox *sandbox = asked->profile->sandbox;
    json_decref(sandbox->details);
    sandbox->details = json_incref(kept->details);
    if (!kept->answer && error)
        *error = kept->refusal;
    return json_incref(kept->answer);
}

json_t *cw_profile_ask(cw_profile *profile, const cw_memory *memory, cw_hook hook,
                       const char *argument, cw_error *error) {
    question asked = {profile, memory, hook, argument, NULL};
    if (!cw_profile_has(profile, hook))
        cw_error_set(error, CW_SEMANTIC_STATE_UNAVAILABLE, "No verified profile decodes the %s.",
                     cw_hook_name(hook));
    else if (profile->fields->gated)
        return ask_or_recall(&asked, error);
    else /* the verifier moves a draft's fields, and its author may print */
        cw_sandbox_run(profile->sandbox, ask_body, &asked, error);
    return asked.answer;
}

void cw_profile_forget_answers(cw_profile *profile) {
    for (size_t i = 0; profile->kept && i < PLACE_COUNT; i++) {
        g_autofree cw_kept_answer *kept = profile->kept[i];
        if (!kept)
            continue;
        g_free(kept->argument);
        cw_footprint_clear(&kept->footprint);
        json_decref(kept->answer);
        json_decref(kept->details);
    }
    g_clear_pointer(&profile->kept, g_free);
}
