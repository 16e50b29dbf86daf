#include "runtime/front/link.h"
#include "runtime/front/subcommands.h"

#include <poll.h>

static int serve_http(cw_invocation *call, const char *rom_path) {
    g_auto(GStrv) grants = cw_read_agent_options(call);
    g_autoptr(cw_rom) rom = grants && rom_path ? cw_rom_open(rom_path, &call->error) : NULL;
    cw_play *play = rom ? cw_open_lasting_play(rom, call->play, NULL, &call->error) : NULL;
    cw_http *http =
        grants && (play || !rom_path) ? cw_http_start(call, rom_path, play, grants, stdout) : NULL;
    if (!http)
        return cw_exit_for_error(call);
    struct pollfd ends[] = {{cw_stop_descriptor(), POLLIN, 0}, {http->host.finished, POLLIN, 0}};
    while (poll(ends, G_N_ELEMENTS(ends), -1) <= 0)
        continue;
    cw_http_finish(http);
    return CW_EXIT_DONE;
}

static int serve(cw_invocation *call) {
    cw_stop_on_signals(NULL, NULL);
    const char *rom_path = call->argument_count ? call->arguments[0] : NULL;
    if (cw_option_text(call, "listen") && (rom_path || cw_option_text(call, "roms")))
        return serve_http(call, rom_path);
    g_autoptr(cw_link) link = cw_link_open(call, rom_path, CW_LINK_STDIO);
    if (!link)
        return cw_exit_for_error(call);
    cw_stop_on_signals(link->play, NULL);
    cw_link_serve_stdio(link);
    cw_stop_on_signals(NULL, NULL);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_serve_subcommand = {
    .name = "serve",
    .arguments = "ROM",
    .max_arguments = 1,
    .summary =
        "Answer JSON-RPC 2.0 on standard input and output, one message a line. With --listen, "
        "answer it over HTTP instead, host several consoles, and serve the watch page.",
    .example = "echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"status\"}' | "
               "cartwright serve game.gb",
    .takes = CW_BOOTS,
    .options = (const cw_option[]){CW_AGENT_OPTIONS, CW_LISTEN_OPTIONS, {0}},
    .run = serve,
};
