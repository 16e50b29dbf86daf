#include "drivers/mgba/fault.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* A thread's timer counts its own CPU time, so a busy machine is never taken for a hung core. */
enum { TICK_MS = 500, TICKS_A_FRAME = 4, TICK_SIGNAL = SIGVTALRM };

static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

static struct sigaction former_actions[NSIG];
static atomic_bool containing;

static _Thread_local struct {
    cw_mgba *volatile machine; /* while the thread is in its core */
    sigjmp_buf escape;
    uint64_t frame; /* at the last tick */
    volatile int ticks;
    bool has_timer;
    timer_t timer;
} inside;

G_NORETURN static void escape(const char *fault) {
    inside.machine->fault = fault;
    siglongjmp(inside.escape, 1);
}

static void on_crash(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    bool was_sent = info->si_code <= 0;
    if (inside.machine && !was_sent)
        escape("crashed");
    sigaction(signal_number, &former_actions[signal_number], NULL); /* and it happens again */
    if (was_sent)
        raise(signal_number);
}

static void on_tick(int signal_number) {
    (void)signal_number;
    const cw_mgba *machine = inside.machine;
    if (!machine)
        return;
    inside.ticks = machine->frames == inside.frame ? inside.ticks + 1 : 1;
    inside.frame = machine->frames;
    if (inside.ticks > TICKS_A_FRAME)
        escape("hung");
}

/* The handlers leave by a jump that does not restore the signal mask, hence SA_NODEFER. */
void cw_contain_core_faults(void) {
    struct sigaction crash = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_NODEFER};
    struct sigaction tick = {.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_NODEFER};
    for (size_t i = 0; i < G_N_ELEMENTS(CRASH_SIGNALS); i++)
        sigaction(CRASH_SIGNALS[i], &crash, &former_actions[CRASH_SIGNALS[i]]);
    sigaction(TICK_SIGNAL, &tick, NULL);
    containing = true;
}

static void delete_timer(void *timer) {
    timer_delete(*(timer_t *)timer);
}

static void start_timer(void) {
    static GPrivate at_thread_end = G_PRIVATE_INIT(delete_timer);
    const struct timespec tick = {0, TICK_MS * 1000000L};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &inside.timer) != 0)
        return;
    timer_settime(inside.timer, 0, &(struct itimerspec){tick, tick}, NULL);
    g_private_set(&at_thread_end, &inside.timer);
    inside.has_timer = true;
}

sigjmp_buf *cw_mgba_enter(cw_mgba *machine) {
    if (!inside.has_timer && containing)
        start_timer();
    inside.ticks = 0;
    inside.machine = machine;
    return &inside.escape;
}

bool cw_mgba_leave(cw_mgba *machine, bool done, cw_error *error) {
    inside.machine = NULL;
    return !machine->fault
               ? done
               : cw_fail(error, CW_CORE_CRASHED,
                         "The mgba core %s: the ROM or the state is damaged. Restore a checkpoint.",
                         machine->fault);
}
