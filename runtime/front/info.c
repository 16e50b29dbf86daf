#include "runtime/commands/command.h"
#include "runtime/front/subcommands.h"

static const char *nested(const json_t *object, const char *outer, const char *key) {
    return cw_json_text(json_object_get(object, outer), key);
}

static int info(cw_invocation *call) {
    g_autoptr(cw_play) play = cw_open_play(call, call->arguments[0]);
    if (!play)
        return cw_exit_for_error(call);
    json_t *status = cw_command_call(play, &(cw_request){.method = "status"}, &call->error);
    const cw_console *console = play->console;
    json_object_del(status, "run");
    json_object_del(status, "resumed");
    cw_json_set_int(json_object_get(status, "rom"), "size", (int64_t)console->rom->image.size);
    g_autofree char *memory = cw_memory_describe(&console->memory);
    g_autofree char *buttons = cw_json_join(json_object_get(status, "buttons"), NULL);
    cw_json_set_text(status, "memory", memory);
    return cw_finish(call, status,
                     "title    %s\nsystem   %s\nsize     %zu bytes\nsha256   %s\ncore     %s %s\n"
                     "buttons  %s\nmemory   %s\nmode     %s\n         %s",
                     console->rom->title, nested(status, "rom", "system"), console->rom->image.size,
                     console->rom->sha256, console->core->name, console->core->version, buttons,
                     memory, cw_json_text(status, "mode"), cw_json_text(status, "mode_reason"));
}

const cw_subcommand cw_info_subcommand = {
    .name = "info",
    .arguments = "ROM",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Say what a ROM is, which core plays it, and which profile it gets or why none.",
    .example = "cartwright info game.gba",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_GAME,
    .run = info,
};
