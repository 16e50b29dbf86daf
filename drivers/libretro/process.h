/* One worker process, from the driver's side: start it, call it, end it. */
#ifndef CW_LIBRETRO_PROCESS_H
#define CW_LIBRETRO_PROCESS_H

#include "drivers/libretro/protocol.h"

typedef struct cw_retro_process {
    cw_retro_shared *shared; /* readable until the process is freed, even if the worker died */
    pid_t pid;               /* zero once the worker is gone */
    int socket;
    char *folder;
    char *core_path;
    int patience_ms;
    cw_error death; /* what every call answers once the worker is gone */
} cw_retro_process;

cw_retro_process *cw_retro_process_start(const char *core_path, const cw_image *image,
                                         cw_error *error);
void cw_retro_process_free(cw_retro_process *process);

/* Fails with CW_CORE_CRASHED if the worker is gone. It costs no round trip. */
bool cw_retro_process_check(cw_retro_process *process, cw_error *error);

bool cw_retro_process_call(cw_retro_process *process, cw_retro_operation operation,
                           cw_error *error);

/* Ends a worker that can no longer be trusted, and fails. `what` it did completes "The core". */
bool cw_retro_process_abandon(cw_retro_process *process, const char *what, cw_error *error);

#endif
