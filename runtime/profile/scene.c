#include "runtime/profile/scene.h"

static const char *const mode_names[] = {"unknown", "overworld", "dialog",  "menu",
                                         "naming",  "battle",    "cutscene"};
static const char *const focus_names[] = {"none", "map", "text", "menu", "keyboard"};

const char *cw_mode_name(cw_mode mode) {
    return mode_names[mode];
}

static int index_of(const char *name, const char *const *names, int count) {
    int i = 0;
    while (i < count && g_strcmp0(name, names[i]) != 0)
        i++;
    return i;
}

cw_mode cw_mode_named(const char *name) {
    return index_of(name, mode_names, CW_MODE_COUNT);
}

typedef struct reading {
    cw_profile *profile;
    const cw_memory *memory;
    cw_scene scene;
    json_t **extras; /* where the profile's whole answer goes, or NULL */
} reading;

static void read_body(lua_State *lua, void *context) {
    static const cw_focus usual_focus[CW_MODE_COUNT] = {[CW_MODE_OVERWORLD] = CW_FOCUS_MAP,
                                                        [CW_MODE_DIALOG] = CW_FOCUS_TEXT,
                                                        [CW_MODE_MENU] = CW_FOCUS_MENU,
                                                        [CW_MODE_NAMING] = CW_FOCUS_KEYBOARD};
    reading *job = context;
    cw_profile_push_answer(lua, job->profile, job->memory, CW_HOOK_SCENE, NULL);
    lua_getfield(lua, 1, "mode");
    cw_mode mode = cw_mode_named(lua_tostring(lua, -1));
    if (mode == CW_MODE_COUNT) {
        luaL_error(lua, "`scene` must give a `mode`: unknown, overworld, dialog, menu, naming, "
                        "battle or cutscene");
        return;
    }
    cw_focus focus = usual_focus[mode];
    if (lua_getfield(lua, 1, "focus") != LUA_TNIL &&
        (focus = index_of(lua_tostring(lua, -1), focus_names, CW_FOCUS_COUNT)) == CW_FOCUS_COUNT)
        luaL_error(lua, "a scene's `focus` must be none, map, text, menu or keyboard");
    lua_getfield(lua, 1, "printing");
    lua_getfield(lua, 1, "input_ready");
    cw_error error;
    if (job->extras && !(*job->extras = cw_lua_to_json(lua, 1, &error)))
        luaL_error(lua, "in what `scene` returned: %s", error.message);
    job->scene = (cw_scene){mode, focus, lua_toboolean(lua, -1), lua_toboolean(lua, -2)};
}

static bool read_scene(reading *job, cw_error *error) {
    cw_error failure;
    if (!cw_profile_has(job->profile, CW_HOOK_SCENE) ||
        cw_sandbox_run(job->profile->sandbox, read_body, job, &failure) ||
        failure.status != CW_PROFILE_ERROR)
        return true;
    return cw_fail(error, CW_PROFILE_ERROR, "%s", failure.message);
}

bool cw_scene_read(cw_profile *profile, const cw_memory *memory, cw_scene *scene, cw_error *error) {
    reading job = {.profile = profile, .memory = memory};
    bool done = read_scene(&job, error);
    *scene = job.scene;
    return done;
}

json_t *cw_scene_observe(cw_profile *profile, const cw_memory *memory) {
    json_auto_t *extras = NULL;
    reading job = {.profile = profile, .memory = memory, .extras = &extras};
    cw_error error;
    bool done = read_scene(&job, &error);
    json_t *data = json_object();
    cw_json_set_text(data, "mode", mode_names[job.scene.mode]);
    cw_json_set_flag(data, "input_ready", job.scene.input_ready);
    if (job.scene.mode != CW_MODE_UNKNOWN) {
        bool game_acts = job.scene.focus == CW_FOCUS_NONE;
        cw_json_set_text(data, "focus", focus_names[job.scene.focus]);
        cw_json_set_text(data, "control", game_acts ? "game" : "player");
    }
    if (!done)
        cw_json_set_text(data, "profile_error", error.message);
    json_object_update_missing(data, extras);
    return data;
}

const char *cw_scene_describe(cw_scene scene) {
    static const char *const by_mode[] = {
        "a screen that is not decoded", "the map", "a text box", "a menu", "a keyboard", "a battle",
        "a scene that plays by itself"};
    if (scene.mode == CW_MODE_BATTLE && scene.focus == CW_FOCUS_MENU)
        return "a battle, with a menu open";
    return by_mode[scene.mode];
}
