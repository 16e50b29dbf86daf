/* One console with its profile and its run. The public handle, as the layers above see it.
 *
 * An action is: cw_play_begin, changes to the console, cw_play_record. It is acknowledged only
 * after the record is committed; if that fails, the console goes back to what the store holds.
 */
#ifndef CW_PLAY_H
#define CW_PLAY_H

#include "cartwright.h"
#include "runtime/actions/action.h"
#include "runtime/store/checkpoint.h"
#include "runtime/store/journal.h"

enum { CW_MAX_SAVE_SIZE = 16 * CW_MIB, CW_MAX_NOTES_SIZE = 256 * 1024 };

struct cw_play {
    cw_console *console;
    cw_profile *profile;  /* verified or a draft; NULL in visual mode */
    cw_error mode_reason; /* why it is what it is; the status is CW_OK with a profile */
    bool profile_from_user;

    /* What belongs to the state beside the machine: {notes, memo}. */
    json_t *side;
    GString *side_text; /* empty while `side` is */
    bool side_changed;  /* by the action under way */

    char *store;
    cw_run *run;      /* or NULL, until something needs one */
    json_t *settings; /* the run's identity */
    json_t *local;    /* the paths that it was opened with */
    bool resumed, durable;
    bool astray; /* the console is ahead of the store, and could not yet be put back */
    bool grouping, group_failed;             /* see cw_play_open_group */
    int64_t unsaved_frames, unsaved_entries; /* since the last checkpoint */

    cw_spending spent; /* by the action under way */
    atomic_bool interrupted;
    cw_snapshot *scratch;

    /* The command layer's own state, which it frees itself. */
    struct cw_commands *commands;
    void (*free_commands)(struct cw_commands *commands);
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_play, cw_play_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_snapshot, cw_snapshot_free)

/* ---- play.c ---- */

/* A play with no console yet. */
cw_play *cw_play_new(const char *store);

/* Sets a member of `side`, or removes it with NULL. Takes the value. */
void cw_play_set_side(cw_play *play, const char *key, json_t *value);
/* Replaces `side` with what this JSON text holds; an empty text is none. */
void cw_play_load_side(cw_play *play, const char *text, size_t size);

/* Runs inputs that are not checked, and journals them as one of these methods. */
#define CW_STEP_METHOD "step"
#define CW_MOVIE_METHOD "movie"
bool cw_play_run(cw_play *play, const char *method, const cw_input *inputs, size_t count,
                 cw_error *error);

/* A power cycle, which forgets the profile's memo. It is not recorded. */
bool cw_play_reset(cw_play *play, cw_error *error);

/* ---- snapshot.c ---- */

/* Puts a snapshot's bytes into the console, after checking them. It is not recorded. */
bool cw_play_load(cw_play *play, GBytes *snapshot, cw_error *error);
/* A view of cw_snapshot_bytes, which lasts as long as they do. */
GBytes *cw_snapshot_view(cw_snapshot *snapshot);

/* ---- settings.c: what a run records about how it was started ---- */

/* What an agent gets: screen and buttons; observations too; composite actions too. */
typedef enum cw_assist { CW_ASSIST_RAW, CW_ASSIST_STATE, CW_ASSIST_FULL } cw_assist;

const char *cw_assist_name(cw_assist assist);
cw_assist cw_settings_assist(const json_t *settings);

json_t *cw_settings_rom(const cw_rom *rom);
json_t *cw_settings_core(const cw_core *core);
/* {id, version}, or JSON null. */
json_t *cw_settings_profile(const cw_profile *profile);
/* Fills in the part of the settings that the open console and profile decide. */
void cw_settings_describe(json_t *settings, const cw_play *play);
/* A run or a contract may name an installed core, but never a file: that gives NULL. */
const char *cw_core_named_by_stranger(const char *name);
/* The console that the settings describe, but for its battery save. Texts are borrowed. */
cw_console_options cw_settings_console(const json_t *settings);
/* Refuses unless the settings are those of a run on this ROM. */
bool cw_settings_check_rom(const json_t *settings, const cw_rom *rom, const char *what,
                           cw_error *error);

/* The "rom", "core" or "profile" that a run was last opened with, if it is still there. */
const char *cw_local_path(const json_t *local, const char *key);

/* ---- record.c ---- */

/* What the journal says of an action, beside what the play knows itself. */
typedef struct cw_deed {
    const char *method, *params, *result;
    const char *actor, *action_id; /* or NULL */
    GBytes *loaded;                /* the snapshot that it restored, or NULL */
} cw_deed;

/* Starts an action's account. Refuses while the console cannot be put back after a failure. */
bool cw_play_begin(cw_play *play, cw_error *error);
bool cw_play_record(cw_play *play, const cw_deed *deed, cw_error *error);
/* Ends an action that was refused. */
void cw_play_abandon(cw_play *play);

/* Lets the actions that follow share one commit. The caller must acknowledge none of them until
 * cw_play_close_group succeeds; if that fails, all of them are undone. They may write nothing but
 * their entries. False, with nothing changed, if there is no run or each commit must be synced. */
bool cw_play_open_group(cw_play *play);
bool cw_play_close_group(cw_play *play);

/* Writes the first entry of `play->run`. `save` is the battery save of a power-on, if any. */
bool cw_play_start_run(cw_play *play, bool from_power_on, GBytes *save, cw_error *error);
/* Opens a run under a name made from the ROM's title and the time. It has not begun. */
cw_run *cw_play_new_run(const cw_play *play, const cw_rom *rom, cw_error *error);
/* Starts a run from the present state, unless there is one. */
bool cw_play_need_run(cw_play *play, cw_error *error);

/* The present state as a checkpoint, stored nowhere. */
cw_checkpoint *cw_play_capture(cw_play *play, const char *kind, cw_error *error);
/* Stores the present state as part of the action under way. `label` may be NULL. */
bool cw_play_checkpoint(cw_play *play, const char *kind, const char *label, int64_t *id,
                        cw_error *error);
/* An autosave in a transaction of its own, if anything happened since the last checkpoint. */
void cw_play_autosave(cw_play *play);

/* ---- resume.c ---- */

/* Called after each frame of an entry. Returns false to fail, having set the error. */
typedef bool cw_frame_sink(const cw_console *console, void *context, cw_error *error);

/* Does again what an entry of `run` did. `sink` may be NULL. */
bool cw_play_apply(cw_play *play, cw_run *run, const cw_entry *entry, cw_frame_sink *sink,
                   void *context, cw_error *error);
/* What differs between the console and the entry's record of it: "frame", "RAM", "screen", NULL. */
const char *cw_play_difference(cw_play *play, const cw_entry *entry);

/* Brings the console to the end of the run's journal, from its newest checkpoint. If `diverged` is
 * NULL it refuses when the result is not what was recorded; otherwise it says so there. */
bool cw_play_catch_up(cw_play *play, cw_run *run, bool *diverged, cw_error *error);

/* A play without a profile or a run of its own, set up as `run` is now or as it began; the latter
 * is also in the state of its first entry. */
cw_play *cw_play_open_like(cw_run *run, cw_rom *rom, const cw_play_options *options,
                           bool as_it_began, cw_error *error);

/* ---- import.c ---- */

/* Loads a checkpoint file, or a savestate of the core's own emulator, after a trial in a process
 * that can be thrown away. It is not recorded. `name` is for messages. */
bool cw_play_import(cw_play *play, GBytes *file, const char *name, cw_error *error);

#endif
