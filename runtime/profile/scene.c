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

static bool is_set(const json_t *answer, const char *key) {
    const json_t *value = json_object_get(answer, key);
    return value && !json_is_false(value);
}

static bool understand(const json_t *answer, cw_scene *scene, cw_error *error) {
    static const cw_focus usual_focus[CW_MODE_COUNT] = {[CW_MODE_OVERWORLD] = CW_FOCUS_MAP,
                                                        [CW_MODE_DIALOG] = CW_FOCUS_TEXT,
                                                        [CW_MODE_MENU] = CW_FOCUS_MENU,
                                                        [CW_MODE_NAMING] = CW_FOCUS_KEYBOARD};
    cw_mode mode = cw_mode_named(cw_json_text(answer, "mode"));
    if (mode == CW_MODE_COUNT)
        return cw_fail(error, CW_PROFILE_ERROR,
                       "The profile failed: `scene` must give a `mode`: unknown, overworld, "
                       "dialog, menu, naming, battle or cutscene");
    const json_t *given = json_object_get(answer, "focus");
    cw_focus focus = given
                         ? (cw_focus)index_of(json_string_value(given), focus_names, CW_FOCUS_COUNT)
                         : usual_focus[mode];
    if (focus == CW_FOCUS_COUNT)
        return cw_fail(error, CW_PROFILE_ERROR,
                       "The profile failed: a scene's `focus` must be none, map, text, menu or "
                       "keyboard");
    *scene = (cw_scene){mode, focus, is_set(answer, "input_ready"), is_set(answer, "printing")};
    return true;
}

/* `*answer` becomes the profile's whole answer, or NULL. */
static bool read_scene(cw_profile *profile, const cw_memory *memory, cw_scene *scene,
                       json_t **answer, cw_error *error) {
    *scene = (cw_scene){0};
    if (!cw_profile_has(profile, CW_HOOK_SCENE))
        return true;
    cw_error failure;
    json_auto_t *given = cw_profile_ask(profile, memory, CW_HOOK_SCENE, NULL, &failure);
    if (!given)
        return failure.status != CW_PROFILE_ERROR ||
               cw_fail(error, CW_PROFILE_ERROR, "%s", failure.message);
    return understand(given, scene, error) && (*answer = json_incref(given));
}

bool cw_scene_read(cw_profile *profile, const cw_memory *memory, cw_scene *scene, cw_error *error) {
    json_auto_t *answer = NULL;
    return read_scene(profile, memory, scene, &answer, error);
}

json_t *cw_scene_observe(cw_profile *profile, const cw_memory *memory) {
    json_auto_t *extras = NULL;
    cw_scene scene;
    cw_error error;
    bool done = read_scene(profile, memory, &scene, &extras, &error);
    json_t *data = json_object();
    cw_json_set_text(data, "mode", mode_names[scene.mode]);
    cw_json_set_flag(data, "input_ready", scene.input_ready);
    if (scene.mode != CW_MODE_UNKNOWN) {
        bool game_acts = scene.focus == CW_FOCUS_NONE;
        cw_json_set_text(data, "focus", focus_names[scene.focus]);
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
