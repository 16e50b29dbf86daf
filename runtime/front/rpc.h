/* JSON-RPC 2.0: one message in, at most one out, whatever carries them. */
#ifndef CW_RPC_H
#define CW_RPC_H

#include "runtime/console/json.h"

enum { CW_MAX_MESSAGE_SIZE = 1024 * 1024 };

/* As cw_command_call. */
typedef json_t *cw_rpc_handler(void *context, const char *method, const json_t *params,
                               cw_error *error);

/* Appends the answer to a request or a batch. A notification gets none. */
void cw_rpc_answer(const char *message, size_t size, cw_rpc_handler *handle, void *context,
                   GString *out);

/* Appends the error for a message that is over the limit. */
void cw_rpc_refuse_oversized(GString *out);

/* ---- lines.c ---- */

/* Appends its answer to one line, if it has one. Returns false to stop serving. */
typedef bool cw_line_handler(void *context, const char *line, size_t size, GString *out);

/* Answers standard input's lines on standard output, until its end or a signal. */
void cw_serve_lines(cw_line_handler *handle, void *context);

#endif
