#include "runtime/front/http/remote.h"

#include "runtime/front/http/station.h"

struct cw_remote {
    cw_client *client;
    cw_client *second_line;  /* for interrupting the first; it connects when it is used */
    const char *profile_dir; /* the user's --profile, or NULL */
    char *sha256;            /* of the ROM that the console must have, or NULL */
    char *pair;              /* what the server announced */
    char *distrust;          /* why nothing decoded is passed on; NULL if it is */
};

static bool has_pair(const char *dir, const char *pair) {
    cw_rom any = {0};
    g_autoptr(cw_profile) profile = cw_profile_load(dir, &any, NULL);
    json_auto_t *status = json_pack("{so}", "profile", cw_settings_profile(profile));
    g_autofree char *own = cw_profile_pair(status);
    return strcmp(own, pair) == 0;
}

static bool folder_has_pair(char *taken_folder, const char *pair) {
    g_autofree char *folder = taken_folder;
    g_autoptr(GPtrArray) dirs = cw_folder_list(folder, NULL);
    for (guint i = 0; i < dirs->len; i++)
        if (has_pair(dirs->pdata[i], pair))
            return true;
    return false;
}

static char *find_distrust(const cw_remote *remote, const json_t *status) {
    const char *pair = remote->pair, *dir = remote->profile_dir;
    if (g_strcmp0(dir, "none") == 0)
        return g_strdup("Profiles are switched off.");
    if (strcmp(pair, "none") == 0)
        return g_strdup(cw_json_text(status, "mode_reason") ?: "The server announces no profile.");
    if (dir ? has_pair(dir, pair)
            : folder_has_pair(cw_user_path(NULL, "profiles"), pair) ||
                  folder_has_pair(cw_data_path("profiles"), pair))
        return NULL;
    return g_strdup_printf("The server announces the profile %s, which this client does not know. "
                           "Install that version here, or name its folder with --profile.",
                           pair);
}

/* Returns the refusal's data, or NULL. */
static json_t *learn_profile(cw_remote *remote, cw_error *error) {
    json_auto_t *status = cw_client_call(remote->client, "status", NULL, NULL, error);
    if (error->status != CW_OK)
        return json_incref(status);
    const char *sha256 = cw_json_text(json_object_get(status, "rom"), "sha256") ?: "unknown";
    if (remote->sha256 && strcmp(remote->sha256, sha256) != 0) {
        cw_error_set(error, CW_CHECKPOINT_MISMATCH,
                     "The server plays another ROM: its SHA-256 is %.64s, and that of yours is %s.",
                     sha256, remote->sha256);
        return json_pack("{ss}", "code", cw_status_code(error->status));
    }
    g_free(remote->pair);
    g_free(remote->distrust);
    remote->pair = cw_profile_pair(status);
    remote->distrust = find_distrust(remote, status);
    return NULL;
}

static bool check_options(cw_invocation *call) {
    static const char *const servers[] = {"core", "speed",  "draft",  "clock", "save",  "start",
                                          "run",  "no-run", "assist", "grant", "listen"};
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++)
        if (json_object_get(call->options, servers[i]))
            return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                           "--%s does not go with --connect: give it to the server.", servers[i]);
    return true;
}

cw_remote *cw_remote_open(cw_invocation *call, const char *rom_path, bool as_agent) {
    g_autoptr(cw_rom) rom = NULL;
    if (!check_options(call) || (rom_path && !(rom = cw_rom_open(rom_path, &call->error))))
        return NULL;
    cw_remote *remote = g_new0(cw_remote, 1);
    remote->profile_dir = call->play.profile;
    remote->sha256 = rom ? g_strdup(rom->sha256) : NULL;
    g_autofree char *name = g_uuid_string_random();
    remote->client = cw_client_open(call, as_agent, name);
    remote->second_line = remote->client ? cw_client_open(call, as_agent, name) : NULL;
    json_auto_t *refusal = remote->client ? learn_profile(remote, &call->error) : NULL;
    if (remote->client && !refusal)
        return remote;
    cw_remote_close(remote);
    return NULL;
}

void cw_remote_close(cw_remote *remote) {
    if (!remote)
        return;
    cw_client_close(remote->client);
    cw_client_close(remote->second_line);
    g_free(remote->sha256);
    g_free(remote->pair);
    g_free(remote->distrust);
    g_free(remote);
}

void cw_remote_interrupt(cw_remote *remote) {
    json_decref(cw_client_call(remote->second_line, "interrupt", NULL, NULL, &(cw_error){0}));
}

static json_t *forward(cw_remote *remote, const char *method, const json_t *params,
                       cw_error *error) {
    return cw_client_call(remote->client, method, params, remote->pair, error);
}

static json_t *refuse_decoded(const cw_remote *remote, const char *needs, cw_error *error) {
    cw_error_set(error, CW_SEMANTIC_STATE_UNAVAILABLE, "%s Use screenshot and press.",
                 remote->distrust);
    return json_pack("{ss so s[sss]}", "code", cw_status_code(error->status), "needs",
                     cw_json_string(needs), "available", "press", "advance", "screenshot");
}

/* What `observe scene` says without a profile. */
static json_t *unknown_scene(cw_remote *remote, cw_error *error) {
    json_auto_t *status = forward(remote, "status", NULL, error);
    if (error->status != CW_OK)
        return json_incref(status);
    return json_pack("{ss sO* ss sb so}", "kind", "scene", "frame",
                     json_object_get(status, "frame"), "source", "none", "verified", false, "data",
                     cw_scene_observe(NULL, NULL));
}

static json_t *list_raw_commands(cw_remote *remote, cw_error *error) {
    json_t *list = forward(remote, "commands", NULL, error);
    for (size_t i = json_array_size(list); i-- > 0;)
        if (!cw_strip_description(json_array_get(list, i)))
            json_array_remove(list, i);
    return list;
}

static json_t *checked_params(const cw_command *command, const char *method, const json_t *params) {
    json_auto_t *details = json_object();
    return strcmp(command->name, method) == 0 ? cw_params_check(command, params, details, NULL)
                                              : NULL;
}

static json_t *call_raw(cw_remote *remote, const char *method, const json_t *params,
                        cw_error *error) {
    json_auto_t *observation = checked_params(&cw_observe_command, method, params);
    json_auto_t *screenshot = checked_params(&cw_screenshot_command, method, params);
    const char *kind = cw_json_text(observation, "kind");
    if (strcmp(method, "commands") == 0)
        return list_raw_commands(remote, error);
    if (g_strcmp0(kind, "scene") == 0)
        return unknown_scene(remote, error);
    if (!cw_is_raw_command(method) || cw_json_flag(screenshot, "grid")) {
        /* The server may have another profile by now. */
        json_auto_t *status = forward(remote, "status", NULL, error);
        return error->status != CW_OK ? json_incref(status)
                                      : refuse_decoded(remote, kind ?: method, error);
    }
    json_t *answer = forward(remote, method, params, error);
    cw_strip_answer(method, answer, error->status != CW_OK, remote->distrust);
    return answer;
}

json_t *cw_remote_call(cw_remote *remote, const char *method, const json_t *params,
                       cw_error *error) {
    json_t *answer = (remote->distrust ? call_raw : forward)(remote, method, params, error);
    if (error->status == CW_OK || !cw_json_flag(answer, "profile_changed"))
        return answer;
    json_decref(answer);
    return learn_profile(remote, error)
               ?: (remote->distrust ? call_raw : forward)(remote, method, params, error);
}
