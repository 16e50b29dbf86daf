/* A screen and some lines of text, drawn side by side with a terminal's escape codes. */
#ifndef CW_TERMINAL_H
#define CW_TERMINAL_H

#include "drivers/support.h"

/* Replaces `out` with what redraws a terminal of that size. `text` is wrapped and cut to fit, and
 * its control characters are shown as spaces. */
void cw_terminal_draw(GString *out, cw_screen screen, const char *text, int columns, int rows);

#endif
