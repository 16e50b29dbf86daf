/* Writing what happens to the run: entries, checkpoints and autosaves. */
#include "runtime/play/play.h"

#include "runtime/console/clock.h"
#include "runtime/console/picture.h"

/* These bound how much a resume after a kill has to play again. */
enum { AUTOSAVE_FRAMES = 7200, AUTOSAVE_ENTRIES = 1000 };

static bool put_back(cw_play *play, cw_error *error) {
    play->astray =
        !cw_run_rewind(play->run, error) || !cw_play_catch_up(play, play->run, NULL, error);
    return !play->astray;
}

bool cw_play_begin(cw_play *play, cw_error *error) {
    if (play->astray && !put_back(play, error))
        return false;
    cw_transcript_clear(&play->spent.transcript);
    play->spent = (cw_spending){.console = play->console,
                                .profile = play->profile,
                                .inputs = g_array_set_size(play->spent.inputs, 0),
                                .interrupted = &play->interrupted};
    play->side_changed = false;
    atomic_store(&play->interrupted, false);
    return true;
}

void cw_play_abandon(cw_play *play) {
    if (play->run && !play->grouping)
        cw_database_rollback(play->run->database);
    if (play->run && play->side_changed)
        put_back(play, NULL);
}

static bool append(cw_play *play, const cw_deed *deed, cw_error *error) {
    cw_run *run = play->run;
    uint8_t blob[CW_SHA256_SIZE];
    if (deed->loaded && !(cw_database_begin(run->database, play->durable, error) &&
                          cw_blob_put(run, deed->loaded, blob, error)))
        return false;
    bool alive = cw_console_alive(play->console, NULL);
    cw_entry entry = {.frame = play->console->frame,
                      .method = deed->method,
                      .params = deed->params,
                      .result = deed->result,
                      .actor = deed->actor,
                      .action_id = deed->action_id,
                      .side = play->side_changed ? play->side_text->str : NULL,
                      .inputs = (const cw_input *)play->spent.inputs->data,
                      .input_count = play->spent.inputs->len,
                      .blob = deed->loaded ? blob : NULL,
                      .digests = alive ? cw_console_digests(play->console) : NULL};
    return cw_database_set_sync(run->database, play->durable, error) &&
           cw_journal_append(run, &entry, error);
}

static void autosave_if_due(cw_play *play) {
    if (play->unsaved_frames >= AUTOSAVE_FRAMES || play->unsaved_entries >= AUTOSAVE_ENTRIES)
        cw_play_autosave(play);
}

bool cw_play_record(cw_play *play, const cw_deed *deed, cw_error *error) {
    if (!play->run)
        return true;
    cw_database *database = play->run->database;
    cw_error failure;
    if ((play->grouping && !cw_database_begin(database, false, &failure)) ||
        !append(play, deed, &failure) ||
        (!play->grouping && !cw_database_commit(database, &failure))) {
        play->group_failed = play->grouping;
        put_back(play, NULL);
        return cw_fail(error, CW_STORE_FAILED, "%s The action was undone, and the run is whole.",
                       failure.message);
    }
    play->unsaved_frames += play->spent.frames;
    play->unsaved_entries++;
    if (!play->grouping)
        autosave_if_due(play);
    return true;
}

bool cw_play_open_group(cw_play *play) {
    play->grouping = play->run && !play->durable;
    return play->grouping;
}

bool cw_play_close_group(cw_play *play) {
    bool committed = !play->group_failed && cw_database_commit(play->run->database, NULL);
    play->grouping = play->group_failed = false;
    if (committed)
        autosave_if_due(play);
    else
        put_back(play, NULL);
    return committed;
}

cw_checkpoint *cw_play_capture(cw_play *play, const char *kind, cw_error *error) {
    cw_console *console = play->console;
    g_autoptr(GByteArray) save = g_byte_array_new();
    if (!cw_play_snapshot(play, play->scratch, error) ||
        !cw_console_export_save(console, save, error))
        return NULL;
    cw_checkpoint *checkpoint = g_new0(cw_checkpoint, 1);
    checkpoint->seq = -1;
    checkpoint->kind = g_strdup(kind);
    size_t size;
    const uint8_t *state = cw_snapshot_bytes(play->scratch, &size);
    checkpoint->state = g_bytes_new(state, size);
    checkpoint->save = save->len ? g_byte_array_free_to_bytes(g_steal_pointer(&save)) : NULL;
    checkpoint->picture = cw_screen_png(console->memory.screen, 1);
    g_autofree char *now = cw_clock_format(g_get_real_time() / G_USEC_PER_SEC);
    checkpoint->info =
        json_pack("{sI ss so so}", "frame", (json_int_t)console->frame, "created", now, "rom",
                  cw_settings_rom(console->rom), "core", cw_settings_core(console->core));
    return checkpoint;
}

bool cw_play_checkpoint(cw_play *play, const char *kind, const char *label, int64_t *id,
                        cw_error *error) {
    g_autoptr(cw_checkpoint) checkpoint = cw_play_capture(play, kind, error);
    if (!checkpoint)
        return false;
    checkpoint->seq = play->run->head;
    checkpoint->label = g_strdup(label);
    /* An autosave only shortens a resume: the journal holds all that it does. */
    bool syncs = play->durable || strcmp(kind, "auto") != 0;
    if (!cw_database_begin(play->run->database, syncs, error) ||
        !cw_checkpoint_add(play->run, checkpoint, error))
        return false;
    *id = checkpoint->id;
    play->unsaved_frames = play->unsaved_entries = 0;
    return true;
}

void cw_play_autosave(cw_play *play) {
    int64_t id;
    if (!play->run || play->astray || play->unsaved_entries == 0)
        return;
    if (!cw_play_checkpoint(play, "auto", NULL, &id, NULL) ||
        !cw_checkpoint_prune(play->run, CW_KEPT_AUTOSAVES, NULL, NULL) ||
        !cw_database_commit(play->run->database, NULL))
        cw_database_rollback(play->run->database); /* the next action reports the fault */
}

bool cw_play_start_run(cw_play *play, bool from_power_on, GBytes *save, cw_error *error) {
    cw_run *run = play->run;
    cw_settings_describe(play->settings, play);
    cw_json_set_text(play->settings, "start", from_power_on ? "power_on" : "state");
    g_autoptr(GString) settings = g_string_new("");
    cw_json_append(settings, play->settings);
    json_auto_t *name = json_string(run->name);
    if (!cw_play_begin(play, error) || !cw_play_snapshot(play, play->scratch, error))
        return false;
    g_autoptr(GBytes) state = cw_snapshot_view(play->scratch);
    cw_deed deed = {"start", settings->str, "{}", .loaded = from_power_on ? save : state};
    int64_t id;
    return cw_database_begin(run->database, play->durable, error) &&
           cw_run_set_meta(run, "name", name, error) &&
           cw_run_set_meta(run, "settings", play->settings, error) &&
           cw_run_set_meta(run, "local", play->local, error) && append(play, &deed, error) &&
           cw_play_checkpoint(play, "start", NULL, &id, error) &&
           cw_database_commit(run->database, error);
}

cw_run *cw_play_new_run(const cw_play *play, const cw_rom *rom, cw_error *error) {
    g_autofree char *title = g_ascii_strdown(*rom->title ? rom->title : "run", -1);
    g_strcanon(title, G_CSET_a_2_z G_CSET_DIGITS, '-');
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *name = g_strdup_printf("%s-%s-%08x", title, time, g_random_int());
    return cw_run_open(play->store, name, CW_CREATE_OR_WRITE, error);
}

bool cw_play_need_run(cw_play *play, cw_error *error) {
    if (play->run)
        return true;
    play->run = cw_play_new_run(play, play->console->rom, error);
    if (play->run && !cw_play_start_run(play, false, NULL, error))
        g_clear_pointer(&play->run, cw_run_close);
    return play->run;
}
