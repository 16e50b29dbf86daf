/* States from outside. A damaged one can hang or crash a core, so a child process tries it first.
 */
#include "runtime/play/play.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRIAL_FRAMES = 120, TRIAL_LIMIT_MS = 5000 };

/* `state` is NULL for a savestate of the core's own emulator. */
static bool load(cw_play *play, GBytes *file, GBytes *state, cw_error *error) {
    return state ? cw_play_load(play, state, error)
                 : cw_console_import_state(play->console, file, error);
}

G_NORETURN static void try_as_child(cw_play *play, GBytes *file, GBytes *state, int report) {
    cw_error error = {CW_OK, ""};
    if (load(play, file, state, &error))
        cw_console_run(play->console, &(cw_input){.frames = TRIAL_FRAMES}, 1, &error);
    _exit(write(report, &error, sizeof error) != sizeof error);
}

static bool try_in_child(cw_play *play, GBytes *file, GBytes *state, const char *name,
                         cw_error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cw_fail(error, CW_BOUND_EXCEEDED, "Cannot try %s: %s.", name, g_strerror(errno));
    pid_t child = fork();
    if (child == 0)
        try_as_child(play, file, state, ends[1]);
    close(ends[1]);
    cw_error verdict;
    struct pollfd answer = {ends[0], POLLIN, 0};
    bool in_time = TEMP_FAILURE_RETRY(poll(&answer, 1, TRIAL_LIMIT_MS)) > 0;
    bool answered = in_time && read(ends[0], &verdict, sizeof verdict) == sizeof verdict;
    close(ends[0]);
    if (child < 0)
        return cw_fail(error, CW_BOUND_EXCEEDED, "Cannot start a process to try %s.", name);
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    if (!answered)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is damaged: in a trial it %s the core.",
                       name, in_time ? "crashed" : "hung");
    if (verdict.status == CW_CORE_CRASHED)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is damaged: in a trial it ended the core.",
                       name);
    return verdict.status == CW_OK ||
           cw_fail(error, verdict.status, "Cannot load %s. %s", name, verdict.message);
}

bool cw_play_import(cw_play *play, GBytes *file, const char *name, cw_error *error) {
    /* A core that has no savestates of its own to import is in a worker process already. */
    bool in_process = play->console->core->driver->import_state;
    g_autoptr(cw_checkpoint) checkpoint = NULL;
    if ((!in_process || cw_checkpoint_is_file(file)) &&
        !(checkpoint = cw_checkpoint_decode(file, name, error)))
        return false;
    GBytes *state = checkpoint ? checkpoint->state : NULL;
    return (!in_process || try_in_child(play, file, state, name, error)) &&
           load(play, file, state, error);
}
