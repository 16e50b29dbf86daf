/* Reading a trace a frame at a time. Each line is checked, and a refusal names the file and line.
 */
#ifndef CW_TRACE_READER_H
#define CW_TRACE_READER_H

#include "runtime/console/json.h"
#include "runtime/profile/bitmap.h"
#include "runtime/tools/trace/ram.h"

#include <stdio.h>

typedef struct cw_trace {
    char *path;
    FILE *file;
    GString *text;
    int64_t line_number;
    json_t *about; /* the first line's `trace` */

    bool ended; /* if so, what follows is still the last frame */
    int64_t frame;
    uint16_t buttons[CW_MAX_PLAYERS];
    GArray *ram;
    cw_bitmap *screen; /* or NULL, as are `registers` and `audio`, on all lines or on none */
    const json_t *registers;
    const char *audio;
    bool ram_changed, screen_changed; /* by this line */
    json_t *line;
} cw_trace;

/* Opens a trace at its first frame. */
cw_trace *cw_trace_open(const char *path, cw_error *error);
/* Moves on to the next frame, or sets `ended`. */
bool cw_trace_next(cw_trace *trace, cw_error *error);
void cw_trace_close(cw_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_trace, cw_trace_close)

/* Refuses unless the trace is of the ROM with this digest. `other` says whose that is. */
bool cw_trace_check_rom(const cw_trace *trace, const char *sha256, const char *other,
                        cw_error *error);
const char *cw_trace_rom(const cw_trace *trace, const char *key);

/* Appends the inputs of the whole trace to an array of cw_input. Refuses one that is more than
 * buttons from frame 1 on. */
bool cw_trace_read_inputs(cw_trace *trace, GArray *inputs, cw_error *error);

#endif
