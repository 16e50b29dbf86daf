#include "runtime/front/cli.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

static _Atomic(cw_play *) watched;
static _Atomic(void (*)(void)) listener;
static atomic_int received;
static int descriptor = -1;

static void handle(int signal_number) {
    int saved = errno;
    received = signal_number;
    cw_play *play = watched;
    void (*notify)(void) = listener;
    if (play)
        cw_play_interrupt(play);
    if (notify)
        notify();
    eventfd_write(descriptor, 1);
    errno = saved;
}

void cw_stop_on_signals(cw_play *play, void (*notify)(void)) {
    watched = play;
    listener = notify;
    if (descriptor >= 0)
        return;
    descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    /* A second signal ends the process at once, which loses nothing either. */
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int cw_stop_signal(void) {
    return received;
}

int cw_stop_descriptor(void) {
    return descriptor;
}
