#include "drivers/libretro/process.h"

#include "drivers/libretro/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_PATIENCE_MS = 20000,
    WATCH_MS = 100,
    FD_COUNT = CW_RETRO_FD_END - CW_RETRO_SOCKET_FD,
};

static int patience_ms(void) {
    const char *text = g_getenv("CARTWRIGHT_CORE_TIMEOUT");
    double seconds = text ? g_ascii_strtod(text, NULL) : 0;
    return seconds > 0 ? (int)(MIN(seconds, 86400) * 1000) : DEFAULT_PATIENCE_MS;
}

/* Returns an errno value. The worker gets a session of its own, so that what the terminal sends
 * to the caller's process group does not reach it. */
static int spawn(pid_t *pid, char *const arguments[], const int fds[FD_COUNT]) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int copies[FD_COUNT]; /* out of the way of the numbers that they will take */
    int failure = 0;
    for (int i = 0; i < FD_COUNT; i++) {
        copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, CW_RETRO_FD_END);
        if (copies[i] < 0)
            failure = errno;
        posix_spawn_file_actions_adddup2(&actions, copies[i], CW_RETRO_SOCKET_FD + i);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, CW_RETRO_FD_END);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    bool show_log = g_getenv("CARTWRIGHT_CORE_LOG");
    posix_spawn_file_actions_adddup2(&actions, show_log ? STDERR_FILENO : STDIN_FILENO,
                                     STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    if (!failure)
        failure = posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environ);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < FD_COUNT; i++)
        if (copies[i] >= 0)
            close(copies[i]);
    return failure;
}

static bool fail_to_start(const char *what, int number, cw_error *error) {
    return cw_fail(error, CW_CORE_UNAVAILABLE, "Cannot start the libretro worker: %s: %s.", what,
                   g_strerror(number));
}

static bool launch(cw_retro_process *process, int shared_fd, const cw_image *image,
                   cw_error *error) {
    struct rlimit limit; /* going past it would raise SIGXFSZ in the caller */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(cw_retro_shared))
        return fail_to_start("shared memory, under the limit that ulimit -f sets", EFBIG, error);
    void *memory =
        ftruncate(shared_fd, sizeof(cw_retro_shared)) != 0
            ? MAP_FAILED
            : mmap(NULL, sizeof(cw_retro_shared), PROT_READ | PROT_WRITE, MAP_SHARED, shared_fd, 0);
    if (memory == MAP_FAILED)
        return fail_to_start("shared memory", errno, error);
    process->shared = memory;
    process->shared->parent = getpid();
    process->shared->system = image->system;

    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_to_start("socket", errno, error);
    process->socket = sockets[0];

    g_autofree char *program = cw_helper_path("cartwright-libretro");
    char *arguments[] = {program, process->core_path, (char *)image->extension, process->folder,
                         NULL};
    int failure = spawn(&process->pid, arguments, (int[]){sockets[1], shared_fd, image->fd});
    close(sockets[1]);
    return !failure || fail_to_start(program, failure, error);
}

static bool make_folder(cw_retro_process *process, cw_error *error) {
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *folder = g_build_filename(parent, "cartwright-core-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return fail_to_start(folder, errno, error);
    process->folder = g_steal_pointer(&folder);
    return true;
}

cw_retro_process *cw_retro_process_start(const char *core_path, const cw_image *image,
                                         cw_error *error) {
    int shared_fd = memfd_create("cartwright-core", MFD_CLOEXEC);
    if (shared_fd < 0) {
        fail_to_start("shared memory", errno, error);
        return NULL;
    }
    cw_retro_process *process = g_new0(cw_retro_process, 1);
    process->socket = -1;
    process->core_path = g_strdup(core_path);
    process->patience_ms = patience_ms();
    if (!make_folder(process, error) || !launch(process, shared_fd, image, error))
        g_clear_pointer(&process, cw_retro_process_free);
    close(shared_fd);
    return process;
}

/* Returns the worker's wait status, or -1 if the caller's own SIGCHLD handling took it. */
static int end_worker(cw_retro_process *process) {
    int status = -1;
    if (process->pid && waitpid(process->pid, &status, WNOHANG) == 0) {
        kill(process->pid, SIGKILL);
        (void)TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
    }
    process->pid = 0;
    /* A forked copy of the caller leaves the folder to the worker's real parent. */
    if (process->folder && (!process->shared || process->shared->parent == getpid()))
        cw_retro_remove_folder(process->folder);
    g_clear_pointer(&process->folder, g_free);
    return status;
}

void cw_retro_process_free(cw_retro_process *process) {
    end_worker(process);
    if (process->socket >= 0)
        close(process->socket);
    if (process->shared)
        munmap(process->shared, sizeof *process->shared);
    g_free(process->core_path);
    g_free(process);
}

static bool report_death(const cw_retro_process *process, cw_error *error) {
    if (error)
        *error = process->death;
    return false;
}

bool cw_retro_process_abandon(cw_retro_process *process, const char *what, cw_error *error) {
    end_worker(process);
    const char *complaint = process->shared->complaint;
    g_autofree char *file = g_path_get_basename(process->core_path);
    const char *remedy = process->shared->wants_gpu
                             ? "It needs a GPU. Use a core that renders in software"
                             : "Open the console again, or resume its run";
    cw_error_set(&process->death, CW_CORE_CRASHED, "The core %s %s. %s.%s%.*s", file, what, remedy,
                 *complaint ? " Its last complaint: " : "", (int)sizeof process->shared->complaint,
                 complaint);
    return report_death(process, error);
}

static bool explain_death(cw_retro_process *process, cw_error *error) {
    int status = end_worker(process);
    g_autofree char *what = status == -1 ? g_strdup("crashed")
                            : WIFSIGNALED(status)
                                ? g_strdup_printf("crashed (%s)", g_strsignal(WTERMSIG(status)))
                                : g_strdup_printf("quit with status %d", WEXITSTATUS(status));
    return cw_retro_process_abandon(process, what, error);
}

static int poll_worker(const cw_retro_process *process, int timeout_ms) {
    return poll(&(struct pollfd){.fd = process->socket, .events = POLLIN}, 1, timeout_ms);
}

bool cw_retro_process_check(cw_retro_process *process, cw_error *error) {
    if (!process->pid)
        return report_death(process, error);
    return poll_worker(process, 0) <= 0 || explain_death(process, error);
}

/* False if the worker finishes no frame for too long. A wait counts for no more than was asked,
 * so that a suspended machine or a stopped container is not taken for a hang. */
static bool await_answer(const cw_retro_process *process) {
    unsigned heartbeat = process->shared->heartbeat;
    for (int64_t silent_us = 0; silent_us < process->patience_ms * INT64_C(1000);) {
        int64_t began = g_get_monotonic_time();
        if (poll_worker(process, WATCH_MS) > 0)
            return true;
        int64_t waited = g_get_monotonic_time() - began;
        unsigned latest = process->shared->heartbeat;
        silent_us = latest == heartbeat ? silent_us + MIN(waited, WATCH_MS * 1000) : 0;
        heartbeat = latest;
    }
    return false;
}

bool cw_retro_process_call(cw_retro_process *process, cw_retro_operation operation,
                           cw_error *error) {
    if (!process->pid)
        return report_death(process, error);
    uint8_t byte = operation;
    if (TEMP_FAILURE_RETRY(send(process->socket, &byte, 1, MSG_NOSIGNAL)) != 1)
        return explain_death(process, error);
    if (!await_answer(process)) {
        g_autofree char *what =
            g_strdup_printf("hung, and was stopped after %g seconds", process->patience_ms / 1e3);
        return cw_retro_process_abandon(process, what, error);
    }
    if (TEMP_FAILURE_RETRY(recv(process->socket, &byte, 1, 0)) != 1)
        return explain_death(process, error);
    const cw_error *refusal = &process->shared->error;
    if (!byte && refusal->status == CW_CORE_CRASHED) {
        g_autofree char *what = g_strndup(refusal->message, sizeof refusal->message);
        return cw_retro_process_abandon(process, what, error);
    }
    return byte ||
           cw_fail(error, refusal->status, "%.*s", (int)sizeof refusal->message, refusal->message);
}
