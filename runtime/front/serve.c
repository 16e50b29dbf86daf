#include "runtime/commands/command.h"
#include "runtime/front/rpc.h"
#include "runtime/front/subcommands.h"

static json_t *call_play(void *play, const char *method, const json_t *params, cw_error *error) {
    return cw_command_call(play, &(cw_request){.method = method, .params = params}, error);
}

static bool answer_line(void *play, const char *line, size_t size, GString *out) {
    cw_rpc_answer(line, size, call_play, play, out);
    return !cw_commands_of(play)->shutting_down;
}

static int serve(cw_invocation *call) {
    cw_stop_on_signals(NULL, NULL);
    g_autoptr(cw_play) play = cw_open_play(call, call->arguments[0]);
    if (!play)
        return cw_exit_for_error(call);
    cw_stop_on_signals(play, NULL);
    cw_serve_lines(answer_line, play);
    cw_stop_on_signals(NULL, NULL);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_serve_subcommand = {
    .name = "serve",
    .arguments = "ROM",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Answer JSON-RPC 2.0 on standard input and output, one message a line.",
    .example = "echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"status\"}' | "
               "cartwright serve game.gb",
    .takes = CW_BOOTS,
    .run = serve,
};
