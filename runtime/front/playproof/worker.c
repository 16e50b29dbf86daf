/* cartwright playproof: the transport. {id, method, params} comes in, and {id, ok, result} or
 * {id, ok, error} goes out, a line each. */
#include "runtime/front/playproof/session.h"
#include "runtime/front/subcommands.h"

#include <errno.h>
#include <sys/stat.h>

enum { MAX_LINE_MIB = 128 }; /* a request can hold the largest state of a core, in base64 */

/* The client waits for the file `ready`, and then opens both pipes in this order. */
static bool connect_pipes(const char *in, const char *out, cw_error *error) {
    g_autofree char *folder = g_path_get_dirname(in);
    g_autofree char *ready = g_build_filename(folder, "ready", NULL);
    FILE *sign = mkfifo(in, 0600) == 0 && mkfifo(out, 0600) == 0 ? fopen(ready, "ae") : NULL;
    return (sign && fclose(sign) == 0 && freopen(in, "re", stdin) && freopen(out, "we", stdout)) ||
           cw_fail(error, CW_INVALID_ARGUMENT, "Cannot make the pipes %s and %s: %s.", in, out,
                   g_strerror(errno));
}

/* False once the client has asked to shut down. The line is NULL if it was too long. */
static bool answer(cw_playproof *session, const char *line) {
    json_auto_t *request = line ? json_loads(line, 0, NULL) : NULL;
    const char *method = cw_json_text(request, "method");
    bool leaves = g_strcmp0(method, "shutdown") == 0;
    cw_error error = {CW_INVALID_ARGUMENT, "A request is one line of JSON, with a `method`."};
    json_t *result = NULL;
    if (!line) {
        cw_error_set(&error, CW_BOUND_EXCEEDED, "A request has %d MiB at most.", MAX_LINE_MIB);
    } else if (leaves) {
        cw_playproof_clear(session); /* now, as the client kills us once it has the answer */
        result = json_pack("{sb}", "bye", true);
    } else if (method) {
        result = cw_playproof_call(session, method, json_object_get(request, "params"), &error);
    }
    json_auto_t *reply =
        json_pack("{sO? sb so}", "id", json_object_get(request, "id"), "ok", result != NULL,
                  result ? "result" : "error",
                  result ?: json_sprintf("%s: %s", cw_status_code(error.status), error.message));
    cw_print_json(reply);
    return fflush(stdout) == 0 && !leaves;
}

static bool is_cut_off(const char *line, int room) {
    return strcspn(line, "\n") == (size_t)room - 1;
}

static int serve_playproof(cw_invocation *call) {
    if (call->argument_count == 1)
        cw_error_set(&call->error, CW_INVALID_ARGUMENT, "Give both pipes, or neither.");
    if (call->argument_count == 1 ||
        (call->argument_count &&
         !connect_pipes(call->arguments[0], call->arguments[1], &call->error)))
        return CW_EXIT_BAD_INPUT;
    cw_playproof session = {0};
    const int room = (MAX_LINE_MIB << 20) + sizeof "\n";
    g_autofree char *line = g_malloc(room);
    for (bool goes_on = true; goes_on && fgets(line, room, stdin);) {
        bool fits = !is_cut_off(line, room);
        while (is_cut_off(line, room) && fgets(line, room, stdin))
            continue;
        goes_on = (fits && !*g_strstrip(line)) || answer(&session, fits ? line : NULL);
    }
    cw_playproof_clear(&session);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_playproof_subcommand = {
    .name = "playproof",
    .arguments = "[IN OUT]",
    .max_arguments = 2,
    .summary = "Be Playproof's RetroArch worker, on two new named pipes or on stdio. With "
               "PLAYPROOF_PYTHON=cartwright, its client starts this itself.",
    .example = "cartwright playproof < requests.jsonl",
    .run = serve_playproof,
};
