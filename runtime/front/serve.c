#include "runtime/front/link.h"
#include "runtime/front/rpc.h"
#include "runtime/front/subcommands.h"

static json_t *call_link(void *link, cw_rpc_call *call) {
    return cw_link_call(link, call->method, call->params, &call->error);
}

static bool answer_line(void *link, const char *line, size_t size, GString *out) {
    cw_rpc_answer(line, size, call_link, link, out);
    return !((cw_link *)link)->shut_down;
}

static int serve(cw_invocation *call) {
    cw_stop_on_signals(NULL, NULL);
    g_autoptr(cw_link) link = cw_link_open(call, call->arguments[0], CW_LINK_STDIO);
    if (!link)
        return cw_exit_for_error(call);
    cw_stop_on_signals(link->play, NULL);
    cw_serve_lines(answer_line, link);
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
    .options = (const cw_option[]){CW_AGENT_OPTIONS, {0}},
    .run = serve,
};
