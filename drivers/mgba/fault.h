/* A core that crashes or hangs in our own process fails its console, and nothing else.
 *
 * This is the second line. The first is that no state whose values would lead the core out of its
 * own memory gets to run (see soundness.c), since a stray write cannot be taken back. */
#ifndef CW_MGBA_FAULT_H
#define CW_MGBA_FAULT_H

#include "drivers/mgba/machine.h"

#include <setjmp.h>

sigjmp_buf *cw_mgba_enter(cw_mgba *machine);
/* Returns `done`, unless the machine has failed. */
bool cw_mgba_leave(cw_mgba *machine, bool done, cw_error *error);

/* The result of `call`, or false with CW_CORE_CRASHED once the machine has a fault. */
#define CW_MGBA_CONTAINED(machine, error, call)                                                    \
    ({                                                                                             \
        volatile bool done = false;                                                                \
        if (!(machine)->fault) {                                                                   \
            if (sigsetjmp(*cw_mgba_enter(machine), false) == 0)                                    \
                done = (call);                                                                     \
        }                                                                                          \
        cw_mgba_leave(machine, done, error);                                                       \
    })

#endif
