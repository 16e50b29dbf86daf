/* One message a line on stdio. Pipelined requests share a write, but no answer waits long. */
#include "runtime/front/cli.h"
#include "runtime/front/rpc.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { CHUNK_SIZE = 64 * 1024, FLUSH_AFTER_US = 2000 };

typedef struct server {
    cw_line_handler *handle;
    void *context;
    GString *line, *out;
    bool oversized; /* the line that is being read is dropped */
    int64_t flushed_at;
} server;

static bool flush(server *job) {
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
    const char *text = job->line->str + (g_str_has_prefix(job->line->str, "\xEF\xBB\xBF") ? 3 : 0);
    text += strspn(text, " \t\r");
    size_t size = job->line->len - (size_t)(text - job->line->str), before = job->out->len;
    bool goes_on = true;
    if (job->oversized)
        cw_rpc_refuse_oversized(job->out);
    else if (size > 0)
        goes_on = job->handle(job->context, text, size, job->out);
    if (job->out->len > before)
        g_string_append_c(job->out, '\n');
    g_string_truncate(job->line, 0);
    job->oversized = false;
    return goes_on && !cw_stop_signal() &&
           (g_get_monotonic_time() - job->flushed_at < FLUSH_AFTER_US || flush(job));
}

static bool take_chunk(server *job, const char *chunk, size_t size) {
    for (const char *end = chunk + size; chunk < end;) {
        const char *newline = memchr(chunk, '\n', (size_t)(end - chunk));
        size_t part = (size_t)((newline ?: end) - chunk);
        job->oversized |= job->line->len + part > CW_MAX_MESSAGE_SIZE;
        if (!job->oversized)
            g_string_append_len(job->line, chunk, (gssize)part);
        if (!newline)
            break;
        if (!end_line(job))
            return false;
        chunk = newline + 1;
    }
    return true;
}

/* Zero at the end of the input, and after a signal. */
static ssize_t read_chunk(char *chunk) {
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {cw_stop_descriptor(), POLLIN, 0}};
    while (!cw_stop_signal()) {
        if (poll(sources, 2, -1) <= 0 || !sources[0].revents)
            continue;
        ssize_t size = read(STDIN_FILENO, chunk, CHUNK_SIZE);
        if (size >= 0 || (errno != EINTR && errno != EAGAIN))
            return MAX(size, 0);
    }
    return 0;
}

void cw_serve_lines(cw_line_handler *handle, void *context) {
    g_autoptr(GString) line = g_string_new(""), out = g_string_new("");
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    server job = {.handle = handle, .context = context, .line = line, .out = out};
    ssize_t size;
    while ((size = read_chunk(chunk)) > 0) {
        job.flushed_at = g_get_monotonic_time();
        if (!take_chunk(&job, chunk, (size_t)size) || !flush(&job))
            break;
    }
    if (size == 0 && !cw_stop_signal())
        end_line(&job);
    flush(&job);
}
