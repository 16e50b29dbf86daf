/* From the user's options to a play: a new one, or a run resumed with what it recorded. */
#include "runtime/play/play.h"

#include "runtime/console/clock.h"
#include "runtime/profile/catalog.h"
#include "runtime/profile/receipt.h"

/* The options, with their files read. */
typedef struct request {
    cw_rom *rom;
    const cw_play_options *options;
    cw_console_options console;
    const char *profile;
    GBytes *start;
    bool was_draft; /* the run that is resumed had this profile as a draft */
} request;

static void note_digest(json_t *settings, const char *key, GBytes *bytes) {
    char sha256[CW_SHA256_HEX_SIZE];
    if (!bytes)
        return;
    cw_sha256_hex(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), sha256);
    cw_json_set_text(settings, key, sha256);
}

static void note_clock(json_t *settings, int64_t instant) {
    g_autofree char *text = cw_clock_format(instant);
    cw_json_set_text(settings, "clock", text);
}

/* Notes in the play's settings what the user asked for. */
static bool read_request(request *asked, cw_play *play, cw_error *error) {
    const cw_play_options *options = asked->options;
    cw_console_options *console = &asked->console;
    if ((unsigned)options->speed > CW_SPEED_TURBO)
        return cw_fail(error, CW_INVALID_ARGUMENT, "The speed is reference, exact or turbo.");
    if (options->assist) {
        cw_json_set_text(play->settings, "assist", options->assist);
        if (strcmp(options->assist, cw_assist_name(cw_settings_assist(play->settings))) != 0)
            return cw_fail(error, CW_INVALID_ARGUMENT,
                           "The assist level is raw, state or full, not \"%s\".", options->assist);
    }
    if (options->start && (options->save || options->clock))
        return cw_fail(
            error, CW_INVALID_ARGUMENT,
            "A start state brings its own battery save and clock; give neither with it.");
    if ((options->clock && !cw_clock_parse(options->clock, &console->clock_unix, error)) ||
        (options->save &&
         !(console->save = cw_file_read(options->save, "battery save", CW_MAX_SAVE_SIZE, error))) ||
        (options->start &&
         !(asked->start = cw_checkpoint_read(play->store, options->start, error))))
        return false;
    if (console->save && g_bytes_get_size(console->save) == 0)
        return cw_fail(error, CW_INVALID_ARGUMENT, "The battery save %s is empty.", options->save);
    if (options->clock)
        note_clock(play->settings, console->clock_unix);
    note_digest(play->settings, "save_sha256", console->save);
    note_digest(play->settings, "start_sha256", asked->start);
    return true;
}

static void note_paths(json_t *local, const request *asked) {
    const char *core = asked->console.core, *profile = asked->profile;
    cw_json_set_text(local, "rom", asked->rom->path);
    if (core && (strchr(core, '/') || g_str_has_suffix(core, ".so"))) {
        g_autofree char *path = g_canonicalize_filename(core, NULL);
        cw_json_set_text(local, "core", path);
    }
    if (profile && strcmp(profile, "none") != 0) {
        g_autofree char *path = g_canonicalize_filename(profile, NULL);
        cw_json_set_text(local, "profile", path);
    }
}

/* Declares the profile's fields and passes it through the gate, or drops it and says why. */
static void admit_profile(cw_play *play, const request *asked) {
    cw_profile *profile = play->profile;
    cw_error *reason = &play->mode_reason;
    if (!cw_profile_declare(profile, &play->console->memory, reason) ||
        (!asked->options->draft && !cw_receipt_apply(profile, asked->rom, reason) &&
         !asked->was_draft))
        g_clear_pointer(&play->profile, cw_profile_free);
    else
        cw_error_set(reason, CW_OK, "The profile %s in %s%s %s.", profile->id,
                     profile->sandbox->dir,
                     play->profile_from_user ? ", your own, overrides any installed one and" : "",
                     profile->verified ? "is verified for this ROM"
                                       : "is a draft: nothing that it says is verified");
}

static bool open_parts(cw_play *play, request *asked, cw_error *error) {
    cw_choice choice;
    bool draft = asked->options->draft || asked->was_draft;
    if (!cw_catalog_choose(asked->rom, asked->profile, draft, &choice, error))
        return false;
    play->profile = choice.profile;
    play->mode_reason = choice.reason;
    play->profile_from_user = choice.from_user;
    note_paths(play->local, asked);

    bool takes_hints = play->profile && !play->resumed && asked->console.speed == CW_SPEED_TURBO;
    cw_console_options hinted = asked->console;
    hinted.hints = takes_hints ? play->profile->hints : hinted.hints;
    if (!(play->console = cw_console_open(asked->rom, &hinted, error)))
        return false;
    if (play->profile)
        admit_profile(play, asked);
    if (takes_hints && !play->profile) { /* hints count only if the receipt covers them */
        cw_console_close(play->console);
        play->console = cw_console_open(asked->rom, &asked->console, error);
    }
    return play->console;
}

static bool open_new(cw_play *play, request *asked, cw_error *error) {
    const cw_play_options *options = asked->options;
    if (!open_parts(play, asked, error) ||
        (asked->start && !cw_play_import(play, asked->start, options->start, error)))
        return false;
    note_clock(play->settings, cw_console_clock(play->console));
    if (g_strcmp0(options->profile, "none") == 0)
        cw_json_set_flag(play->settings, "visual_only", true);
    if (!play->run && options->record && !(play->run = cw_play_new_run(play, asked->rom, error)))
        return false;
    return !play->run || cw_play_start_run(play, !asked->start, asked->console.save, error);
}

static bool conflict(const cw_play *play, const char *option, const char *recorded,
                     cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT,
                   "--%s conflicts with the run \"%s\", which has %s. Leave it out to resume, or "
                   "give a new name to start another run.",
                   option, play->run->name, recorded ?: "none");
}

/* `play->settings` holds what the user asked for. */
static bool check_options(const cw_play *play, const request *asked, const json_t *recorded,
                          cw_error *error) {
    static const char *const fixed[][2] = {{"clock", "clock"},
                                           {"save", "save_sha256"},
                                           {"start", "start_sha256"},
                                           {"assist", "assist"}};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        const char *given = cw_json_text(play->settings, fixed[i][1]);
        const char *kept = cw_json_text(recorded, fixed[i][1]);
        if (given && g_strcmp0(given, kept) != 0)
            return conflict(play, fixed[i][0], kept, error);
    }
    const char *speed = cw_json_text(recorded, "speed"), *profile = asked->options->profile;
    cw_speed given = asked->options->speed;
    if (given && (given == CW_SPEED_TURBO) != (cw_speed_named(speed) == CW_SPEED_TURBO))
        return conflict(play, "speed", speed, error);
    if (profile && (strcmp(profile, "none") == 0) != cw_json_flag(recorded, "visual_only"))
        return conflict(play, "profile", cw_json_text(json_object_get(recorded, "profile"), "id"),
                        error);
    return cw_settings_check_rom(recorded, asked->rom, play->run->name, error);
}

static bool check_parts(const cw_play *play, const request *asked, const json_t *recorded,
                        cw_error *error) {
    const char *core = cw_json_text(json_object_get(recorded, "core"), "name");
    const char *profile = cw_json_text(json_object_get(recorded, "profile"), "id");
    if (g_strcmp0(core, play->console->core->name) != 0)
        return conflict(play, "core", core, error);
    if (asked->options->profile && profile && play->profile &&
        strcmp(profile, play->profile->id) != 0)
        return conflict(play, "profile", profile, error);
    return true;
}

/* A newer core may not replay what an older one did, so the entry carries the state itself. */
static bool record_upgrade(cw_play *play, const json_t *recorded, bool new_core, bool diverged,
                           cw_error *error) {
    json_auto_t *change = json_pack("{sO sO}", "from", recorded, "to", play->settings);
    g_autoptr(GString) params = g_string_new("");
    cw_json_append(params, change);
    if (!cw_play_begin(play, error) || !cw_play_snapshot(play, play->scratch, error))
        return false;
    g_autoptr(GBytes) state = new_core ? cw_snapshot_view(play->scratch) : NULL;
    cw_deed deed = {"upgrade", params->str, diverged ? "{\"diverged\":true}" : "{}",
                    .loaded = state};
    if (!cw_database_begin(play->run->database, true, error) ||
        !cw_run_set_meta(play->run, "settings", play->settings, error) ||
        !cw_play_record(play, &deed, error))
        return false;
    cw_play_autosave(play);
    return true;
}

static bool resume(cw_play *play, request *asked, cw_error *error) {
    const cw_play_options *options = asked->options;
    cw_run *run = play->run;
    json_auto_t *recorded = cw_run_meta(run, "settings", error);
    json_auto_t *local = recorded ? cw_run_meta(run, "local", error) : NULL;
    if (!local || !check_options(play, asked, recorded, error))
        return false;
    g_bytes_unref(asked->console.save);
    asked->console = cw_settings_console(recorded);
    asked->console.core = options->core ?: cw_local_path(local, "core") ?: asked->console.core;
    asked->console.speed = options->speed ?: asked->console.speed;
    asked->profile = cw_json_flag(recorded, "visual_only")
                         ? "none"
                         : options->profile ?: cw_local_path(local, "profile");
    asked->was_draft =
        !options->profile && cw_local_path(local, "profile") &&
        json_is_false(json_object_get(json_object_get(recorded, "profile"), "verified"));
    play->resumed = true;
    if (!open_parts(play, asked, error) || !check_parts(play, asked, recorded, error))
        return false;

    json_object_update(play->settings, recorded);
    cw_settings_describe(play->settings, play);
    bool new_core =
        !json_equal(json_object_get(recorded, "core"), json_object_get(play->settings, "core"));
    bool diverged = false;
    play->astray = true; /* so that a console that fails to catch up is not autosaved */
    if (!cw_play_catch_up(play, run, new_core ? &diverged : NULL, error) ||
        (!json_equal(local, play->local) && !cw_run_set_meta(run, "local", play->local, error)))
        return false;
    play->astray = false;
    if (json_equal(recorded, play->settings) ||
        record_upgrade(play, recorded, new_core, diverged, error))
        return true;
    play->astray = true;
    return false;
}

cw_play *cw_play_open(cw_rom *rom, const cw_play_options *options, cw_error *error) {
    static const cw_play_options defaults;
    options = options ?: &defaults;
    g_autoptr(cw_play) play = cw_play_new(options->store);
    play->durable = options->durable;
    request asked = {.rom = rom,
                     .options = options,
                     .console = {.core = options->core, .speed = options->speed},
                     .profile = options->profile};
    bool opened = read_request(&asked, play, error) &&
                  (!options->run || (play->run = cw_run_open(play->store, options->run,
                                                             CW_CREATE_OR_WRITE, error))) &&
                  (play->run && play->run->head >= 0 ? resume : open_new)(play, &asked, error);
    g_bytes_unref(asked.console.save);
    g_bytes_unref(asked.start);
    return opened ? g_steal_pointer(&play) : NULL;
}
