/* Play as a line of text, for the authoring tools: "wait 300; press start; press a+right 16 30". */
#ifndef CW_STEPS_H
#define CW_STEPS_H

#include "runtime/console/console.h"

/* Within the bounds of the commands `press` and, without buttons, `advance`. */
typedef struct cw_step {
    uint16_t buttons;
    uint32_t hold_frames, settle_frames;
} cw_step;

/* The parts between semicolons or lines, without the comments from # to a line's end. None is
 * empty. */
GStrv cw_steps_split(const char *line);

/* "press BUTTONS [HOLD [SETTLE]]" or "wait FRAMES". `available` are the system's buttons. */
bool cw_step_parse(const char *text, uint16_t available, cw_step *step, cw_error *error);
/* Appends all the steps of a line to an array of cw_step. */
bool cw_steps_parse(const char *line, uint16_t available, GArray *steps, cw_error *error);

/* Appends one frame to an array of cw_step. */
void cw_steps_add_frame(GArray *steps, uint16_t buttons);
/* The line that cw_steps_parse reads as these steps. The caller frees it. */
char *cw_steps_format(const GArray *steps);
/* "a+right". The caller frees it. */
char *cw_step_buttons(cw_step step, const char *separator);

bool cw_step_run(cw_console *console, cw_step step, cw_error *error);

#endif
