/* Measuring what a core can be trusted with, on one ROM. */
#ifndef CW_CORE_TRIAL_H
#define CW_CORE_TRIAL_H

#include "runtime/console/console.h"
#include "runtime/console/json.h"

enum { CW_TRIAL_STEP_FRAMES = 24 };

/* Plays the same steps on `console`, which has just been opened, and on others like it. Returns a
 * new {steps, ram_bytes, readable_memory, answers_buttons, repeatable_boots, exact_restore,
 * frames_per_second}, with a `note` if the core cannot save. */
json_t *cw_core_trial(cw_console *console, size_t steps, cw_error *error);

#endif
