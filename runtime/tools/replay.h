/* Playing a run's whole journal again, to see that it is what it claims to be. */
#ifndef CW_REPLAY_H
#define CW_REPLAY_H

#include "runtime/play/play.h"

typedef struct cw_replay_options {
    cw_play_options play; /* `core` and `speed` count */
    const char *video;    /* a file for ffmpeg to write, or NULL */
    int scale;
    int64_t first, last; /* the entries that the video and the WAV file have */
    const char *wav;     /* or NULL */
} cw_replay_options;

/* Returns a new report: {run, identical, entries, frames, chain}, and if it is not identical
 * `first_difference`: {seq, method, frame, what, message}. */
json_t *cw_replay(cw_run *run, cw_rom *rom, const cw_replay_options *options, cw_error *error);

#endif
