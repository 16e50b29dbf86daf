/* Playing a console a frame at a time, and writing a line of JSON for each. docs/formats.md has
 * the format. */
#ifndef CW_TRACE_WRITER_H
#define CW_TRACE_WRITER_H

#include "runtime/play/play.h"

enum { CW_TRACE_FORMAT = 1 };

typedef struct cw_trace_options {
    const char *path; /* or NULL for stdout. The file is made at the first line. */
    const char *wav;  /* or NULL */
    bool screen, registers, audio;
    int64_t first, last; /* frames, counted from 1 as they are played. It stops after the last. */
    const cw_profile *profile; /* or NULL */
} cw_trace_options;

typedef struct cw_tracer cw_tracer;

/* Refuses if the core cannot show what is asked for. `play` and `options` are borrowed. */
cw_tracer *cw_tracer_new(cw_play *play, const cw_trace_options *options, cw_error *error);
void cw_tracer_free(cw_tracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_tracer, cw_tracer_free)

bool cw_tracer_play(cw_tracer *tracer, const cw_input *inputs, size_t count, cw_error *error);
/* Plays a run's journal, on a console that is as the run began. */
bool cw_tracer_play_run(cw_tracer *tracer, cw_run *run, cw_error *error);
/* Completes the files. `*lines` is how many were written. */
bool cw_tracer_finish(cw_tracer *tracer, int64_t *lines, cw_error *error);

#endif
