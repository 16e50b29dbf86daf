/* JSON-RPC 2.0: one message in, at most one out, whatever carries them. */
#ifndef CW_RPC_H
#define CW_RPC_H

#include "runtime/console/json.h"

enum { CW_MAX_MESSAGE_SIZE = 1024 * 1024 };

typedef struct cw_rpc_call {
    const char *method;
    const json_t *params, *id; /* either may be NULL; a handler clears `id` to send no answer */
    cw_error error;
    int code; /* a refusal's JSON-RPC code, if it is not the usual one */
} cw_rpc_call;

/* Returns what cw_command_call does. */
typedef json_t *cw_rpc_handler(void *context, cw_rpc_call *call);

/* Appends the answer to a request or a batch. A notification gets none. */
void cw_rpc_answer(const char *message, size_t size, cw_rpc_handler *handle, void *context,
                   GString *out);
/* Its two halves. The first returns NULL for what is not JSON, having appended the error. */
json_t *cw_rpc_parse(const char *message, size_t size, GString *out);
void cw_rpc_answer_parsed(const json_t *parsed, cw_rpc_handler *handle, void *context,
                          GString *out);

/* Appends the error for a message that is over the limit. */
void cw_rpc_refuse_oversized(GString *out);
/* Appends the error for a message that was not read. */
void cw_rpc_refuse(const cw_error *error, GString *out);

/* ---- lines.c ---- */

/* Appends its answer to one line, if it has one. Returns false to stop serving. */
typedef bool cw_line_handler(void *context, const char *line, size_t size, GString *out);

/* May still change the answers that have not been written. */
typedef void cw_line_finisher(void *context, GString *out);

/* Answers standard input's lines on standard output, until its end or a signal. `finish`, unless
 * it is NULL, is called before each write. */
void cw_serve_lines(cw_line_handler *handle, cw_line_finisher *finish, void *context);
/* Ends the last answer's line, if there is one. */
void cw_end_line(GString *out);

/* Shows the lines that follow the one being answered to `glance`, on a thread of its own, without
 * consuming them. Once that has returned true, `alarm` is called every millisecond. */
typedef struct cw_lookout {
    bool (*glance)(void *context, const char *line, size_t size);
    void (*alarm)(void *context);
    void *context;
    bool alarmed;
    int stop;
    GThread *thread;
} cw_lookout;

/* Both from inside a line's handler. */
void cw_lookout_start(cw_lookout *lookout);
void cw_lookout_stop(cw_lookout *lookout);

#endif
