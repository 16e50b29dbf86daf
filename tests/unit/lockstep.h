/* Plays two cores of any driver side by side on seeded random input, and compares them after
 * every step: every region but the ROM, the mapped banks, the pixels and the clock. */
#ifndef CW_TESTS_LOCKSTEP_H
#define CW_TESTS_LOCKSTEP_H

#include "tests/unit/fixtures.h"

/* What happens to the second core after each step. The first one only plays. */
typedef enum lockstep_mode {
    LOCKSTEP_PLAY,         /* nothing */
    LOCKSTEP_SAVE,         /* its state is saved and thrown away */
    LOCKSTEP_MOVE,         /* its state moves into a fresh core */
    LOCKSTEP_SWITCH_SPEED, /* the same, alternating between the two speeds */
    LOCKSTEP_REWIND,       /* it saves, plays on with other buttons, and loads */
} lockstep_mode;

typedef struct lockstep_plan {
    const cw_driver *driver;
    cw_core_options options; /* `speed` is the second core's; zero means exact */
    cw_speed first_speed;    /* zero means reference */
    lockstep_mode mode;
    int steps;
    int max_step_frames; /* a step is 1 to this many frames; zero means 24 */
    uint32_t seed;
    bool ram_only;         /* leaves out the device regions */
    bool same_states;      /* also compares the bytes of save_state */
    unsigned probes;       /* cw_probe bits for the second core */
    unsigned first_probes; /* and for the first. What both have is compared. */
    const char *name;      /* for the message */
} lockstep_plan;

/* Whether the cores agreed throughout. If not, it prints the first difference. */
bool lockstep_agrees(const lockstep_plan *plan);

/* What first differs between two cores, to be freed; or NULL. */
char *lockstep_difference(const cw_core *first, const cw_core *second, bool ram_only);

/* Runs `plan` on every outside ROM for `system` (CW_SYSTEM_GB covers GBC too) under the folders
 * of $CARTWRIGHT_ROMS that match the glob `folders`, and fails the test if any disagrees.
 * It skips the test unless CARTWRIGHT_HEAVY=1. CARTWRIGHT_ONLY=text keeps the paths with that
 * text. Call it last in a test: skipping does not return. */
void lockstep_outside_roms(const lockstep_plan *plan, cw_system system, const char *folders);

#endif
