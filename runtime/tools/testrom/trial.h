/* One test ROM, run until it reports or its time is up. */
#ifndef CW_TESTROM_TRIAL_H
#define CW_TESTROM_TRIAL_H

#include "runtime/tools/testrom/judges.h"

typedef struct cw_trial_options {
    cw_console_options console;
    cw_judge judge;
    const cw_bitmap *reference; /* for CW_JUDGE_SCREEN */
    int tolerance;
    int64_t max_cycles, max_frames; /* zero for none; with neither, two minutes of play */
    bool stops_at_breakpoint;
    /* Sees the console every few frames. May be NULL. */
    void (*watch)(const cw_console *console);
} cw_trial_options;

typedef struct cw_trial {
    cw_console *console; /* NULL if the core cannot be the hardware that was asked for */
    cw_evidence evidence;
    cw_finding finding;
    bool stopped_at_breakpoint; /* `evidence.screen` is then the last whole frame before it */
    cw_bitmap *previous_screen;
} cw_trial;

/* Fails for a ROM or options that are unfit. A core that crashes has failed the test. */
cw_trial *cw_trial_run(cw_rom *rom, const cw_trial_options *options, cw_error *error);
void cw_trial_free(cw_trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_trial, cw_trial_free)

/* The frames that ran, in cycles of the processor at its normal speed; or -1 if that is unknown. */
int64_t cw_trial_cycles(const cw_trial *trial);

#endif
