/* The core's clock. The dynamic linker finds these functions before the C library's, so whatever
 * asks for the time of day in this process gets the emulated time. */
#include "drivers/libretro/worker/host.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int64_t cw_clock_now(void) {
    const cw_retro_shared *shared = cw_host.shared;
    if (!shared)
        return 0;
    cw_retro_clock now = shared->clock;
    if (cw_host_is_gambatte())
        now.start_unix = CW_GAMBATTE_EPOCH;
    return cw_retro_clock_unix(&now, MAX(shared->frames_per_second, 1)); /* zero while loading */
}

/* The C library's headers name these parameters with reserved words. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CW_API time_t time(time_t *out) {
    time_t now = cw_clock_now();
    if (out)
        *out = now;
    return now;
}

CW_API int gettimeofday(struct timeval *restrict out, void *restrict zone) {
    (void)zone;
    *out = (struct timeval){.tv_sec = cw_clock_now()};
    return 0;
}

CW_API int clock_gettime(clockid_t id, struct timespec *out) {
    if (id != CLOCK_REALTIME && id != CLOCK_REALTIME_COARSE)
        return syscall(SYS_clock_gettime, id, out);
    *out = (struct timespec){.tv_sec = cw_clock_now()};
    return 0;
}

/* Cores seed their power-on noise with this. */
CW_API clock_t clock(void) {
    return cw_host.shared ? cw_host.shared->clock.frames * (CLOCKS_PER_SEC / 60) : 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
