#include "runtime/play/play.h"

#include "runtime/console/clock.h"

const char *cw_assist_name(cw_assist assist) {
    static const char *const names[] = {"raw", "state", "full"};
    return names[assist];
}

cw_assist cw_settings_assist(const json_t *settings) {
    cw_assist assist = CW_ASSIST_RAW;
    while (assist < CW_ASSIST_FULL &&
           g_strcmp0(cw_assist_name(assist), cw_json_text(settings, "assist")) != 0)
        assist++;
    return assist;
}

json_t *cw_settings_rom(const cw_rom *rom) {
    return json_pack("{ss ss ss}", "sha256", rom->sha256, "title", rom->title, "system",
                     rom->image.extension);
}

json_t *cw_settings_core(const cw_core *core) {
    return json_pack("{so so}", "name", cw_json_string(core->name), "version",
                     cw_json_string(core->version));
}

json_t *cw_settings_profile(const cw_profile *profile) {
    return profile ? json_pack("{ss si}", "id", profile->id, "version", profile->version)
                   : json_null();
}

static json_t *describe_hints(const cw_speed_hints *hints) {
    json_t *skip = json_array();
    for (int i = 0; i < CW_MAX_SKIPPED_ROUTINES && hints->skip[i]; i++)
        json_array_append_new(skip, json_integer(hints->skip[i]));
    return json_pack("{sI so}", "idle_loop", (json_int_t)hints->idle_loop, "skip", skip);
}

void cw_settings_describe(json_t *settings, const cw_play *play) {
    const cw_console *console = play->console;
    json_object_set_new(settings, "rom", cw_settings_rom(console->rom));
    json_object_set_new(settings, "core", cw_settings_core(console->core));
    cw_json_set_text(settings, "speed", cw_speed_name(console->speed));
    if (console->speed == CW_SPEED_TURBO)
        json_object_set_new(settings, "hints", describe_hints(&console->hints));
    cw_json_set_text(settings, "assist", cw_assist_name(cw_settings_assist(settings)));
    json_t *profile = cw_settings_profile(play->profile);
    if (play->profile) {
        cw_json_set_text(profile, "sha256", play->profile->digest);
        cw_json_set_flag(profile, "verified", play->profile->verified);
    }
    json_object_set_new(settings, "profile", profile);
}

const char *cw_core_named_by_stranger(const char *name) {
    return name && !strpbrk(name, "/.") ? name : NULL;
}

cw_console_options cw_settings_console(const json_t *settings) {
    cw_console_options options = {.speed = cw_speed_named(cw_json_text(settings, "speed"))};
    options.core =
        cw_core_named_by_stranger(cw_json_text(json_object_get(settings, "core"), "name"));
    cw_clock_parse(cw_json_text(settings, "clock") ?: "", &options.clock_unix, NULL);
    const json_t *hints = json_object_get(settings, "hints");
    options.hints.idle_loop = (uint32_t)cw_json_int(hints, "idle_loop", 0);
    for (size_t i = 0; i < CW_MAX_SKIPPED_ROUTINES; i++)
        options.hints.skip[i] =
            (uint32_t)json_integer_value(json_array_get(json_object_get(hints, "skip"), i));
    return options;
}

bool cw_settings_check_rom(const json_t *settings, const cw_rom *rom, const char *what,
                           cw_error *error) {
    const json_t *recorded = json_object_get(settings, "rom");
    const char *sha256 = cw_json_text(recorded, "sha256") ?: "unknown";
    return strcmp(sha256, rom->sha256) == 0 ||
           cw_fail(
               error, CW_CHECKPOINT_MISMATCH,
               "\"%s\" belongs to another ROM: %.16s, with the SHA-256 %.64s. That of %s is %s.",
               what, cw_json_text(recorded, "title") ?: "", sha256, rom->path, rom->sha256);
}

const char *cw_local_path(const json_t *local, const char *key) {
    const char *path = cw_json_text(local, key);
    return path && g_file_test(path, G_FILE_TEST_EXISTS) ? path : NULL;
}
