/* Playing a run that nobody vouches for, by its inputs alone.
 *
 * Nothing of the run's goes into the core but buttons, the clock and a battery save that the caller
 * expects. It names no file that is opened. A restore goes back to a snapshot that the audit took
 * itself, so whatever the audit sees was really reached by play.
 */
#ifndef CW_AUDIT_H
#define CW_AUDIT_H

#include "runtime/play/play.h"

/* Follows the game as it is played. */
typedef struct cw_onlooker {
    /* Called with the console once it is open, before any look. */
    bool (*begin)(struct cw_onlooker *self, cw_play *play, cw_error *error);
    /* Called at the start, every CW_LOOK_FRAMES frames, and after each action. */
    bool (*look)(struct cw_onlooker *self, cw_play *play, cw_error *error);
    /* What it knows of the game so far, which a restore takes back too. It holds no pointer. */
    void *memory;
    size_t memory_size;
    bool satisfied; /* it needs no more looks */
} cw_onlooker;

enum { CW_LOOK_FRAMES = 8 };

/* Runs the inputs, and lets the onlooker look whenever the frame count is due, and at the end. */
bool cw_onlooker_play(cw_onlooker *onlooker, cw_play *play, const cw_input *inputs, size_t count,
                      cw_error *error);

typedef struct cw_audit_options {
    cw_play_options play;  /* the auditor's own `core`, `speed`, `profile` and `start` count */
    cw_onlooker *onlooker; /* or NULL */
    const json_t *start;   /* what cw_audit_start must say of the run; NULL takes any */
    uint32_t grace_frames; /* idle, at the end, if the core is not the recorded one */
} cw_audit_options;

/* A new {save_sha256} or {start_sha256} from a play's or a run's settings; {} for a blank
 * cartridge. */
json_t *cw_audit_start(const json_t *settings);

/* Returns a new report: {run, accepted, core, recorded_core, start, clock, entries, frames,
 * entries_compared, used}, with `chain` or with `rejected`: {seq, code, message}. Returns NULL if
 * the run cannot be judged. */
json_t *cw_audit(cw_run *run, cw_rom *rom, const cw_audit_options *options, cw_error *error);

#endif
