/* One message a line on stdio. Pipelined requests share a write, but no answer waits long. */
#include "runtime/front/cli.h"
#include "runtime/front/rpc.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { CHUNK_SIZE = 64 * 1024, FLUSH_AFTER_US = 4000 };

/* What was read from standard input, and how much of that has been taken into lines. */
static GString *unread;
static size_t taken;

typedef struct server {
    cw_line_handler *handle;
    cw_line_finisher *finish;
    void *context;
    GString *line, *out;
    bool oversized; /* the line that is being read is dropped */
    int64_t flushed_at;
} server;

void cw_end_line(GString *out) {
    if (out->len && out->str[out->len - 1] != '\n')
        g_string_append_c(out, '\n');
}

static bool flush(server *job) {
    if (job->finish)
        job->finish(job->context, job->out);
    for (size_t done = 0; done < job->out->len;) {
        ssize_t written = write(STDOUT_FILENO, job->out->str + done, job->out->len - done);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
        else if (written < 0)
            return false;
        done += (size_t)MAX(written, 0);
    }
    g_string_truncate(job->out, 0);
    job->flushed_at = g_get_monotonic_time();
    return true;
}

static bool end_line(server *job) {
    const char *text = job->line->str + cw_bom_size(job->line->str, job->line->len);
    text += strspn(text, " \t\r");
    size_t size = job->line->len - (size_t)(text - job->line->str);
    bool goes_on = true;
    if (job->oversized) {
        goes_on = flush(job);
        cw_rpc_refuse_oversized(job->out);
    } else if (size > 0) {
        goes_on = job->handle(job->context, text, size, job->out);
    }
    cw_end_line(job->out);
    g_string_truncate(job->line, 0);
    job->oversized = false;
    return goes_on && !cw_stop_signal() &&
           (g_get_monotonic_time() - job->flushed_at < FLUSH_AFTER_US || flush(job));
}

static bool take_unread(server *job) {
    while (taken < unread->len) {
        const char *chunk = unread->str + taken;
        const char *newline = memchr(chunk, '\n', unread->len - taken);
        size_t part = newline ? (size_t)(newline - chunk) : unread->len - taken;
        job->oversized |= job->line->len + part > CW_MAX_MESSAGE_SIZE;
        if (!job->oversized)
            g_string_append_len(job->line, chunk, (gssize)part);
        taken += part + (newline != NULL);
        if (newline && !end_line(job))
            return false;
    }
    g_string_truncate(unread, taken = 0);
    return true;
}

/* False at the end of the input, and once `stop` is readable. */
static bool read_more(int stop) {
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {stop, POLLIN, 0}};
    for (size_t had = unread->len;;) {
        if (poll(sources, 2, -1) <= 0)
            continue;
        if (sources[1].revents)
            return false;
        g_string_set_size(unread, had + CHUNK_SIZE);
        ssize_t size = read(STDIN_FILENO, unread->str + had, CHUNK_SIZE);
        g_string_truncate(unread, had + (size_t)MAX(size, 0));
        if (size >= 0 || (errno != EINTR && errno != EAGAIN))
            return size > 0;
    }
}

void cw_serve_lines(cw_line_handler *handle, cw_line_finisher *finish, void *context) {
    g_autoptr(GString) line = g_string_new(""), out = g_string_new("");
    unread = g_string_new("");
    server job = {handle, finish, context, .line = line, .out = out};
    bool goes_on = true;
    while (goes_on && read_more(cw_stop_descriptor())) {
        job.flushed_at = g_get_monotonic_time();
        goes_on = take_unread(&job) && flush(&job);
    }
    if (goes_on && !cw_stop_signal())
        end_line(&job);
    flush(&job);
    g_string_free(unread, true);
}

static void *look_out(void *context) {
    cw_lookout *lookout = context;
    size_t seen = taken;
    do {
        const char *end;
        while (!lookout->alarmed && (end = memchr(unread->str + seen, '\n', unread->len - seen))) {
            size_t size = (size_t)(end - unread->str) - seen;
            lookout->alarmed = lookout->glance(lookout->context, unread->str + seen, size);
            seen += size + 1;
        }
    } while (!lookout->alarmed && unread->len < CW_MAX_MESSAGE_SIZE && read_more(lookout->stop));
    while (lookout->alarmed && poll(&(struct pollfd){lookout->stop, POLLIN, 0}, 1, 1) <= 0)
        lookout->alarm(lookout->context);
    return NULL;
}

void cw_lookout_start(cw_lookout *lookout) {
    lookout->stop = eventfd(0, EFD_CLOEXEC);
    lookout->thread = g_thread_new("lookout", look_out, lookout);
}

void cw_lookout_stop(cw_lookout *lookout) {
    eventfd_write(lookout->stop, 1);
    g_thread_join(lookout->thread);
    close(lookout->stop);
}
