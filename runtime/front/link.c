#include "runtime/front/link.h"

enum { PATIENCE_US = 100 * 1000 };

cw_play *cw_open_lasting_play(cw_rom *rom, cw_play_options options, const char *suffix,
                              cw_error *error) {
    g_autofree char *title = g_ascii_strdown(*rom->title ? rom->title : "rom", -1);
    g_strcanon(title, G_CSET_a_2_z G_CSET_DIGITS, '-');
    g_autoptr(GString) name = g_string_new(title);
    g_string_append_printf(name, "-%.12s", rom->sha256);
    if (options.assist && strcmp(options.assist, cw_assist_name(CW_ASSIST_FULL)) != 0)
        g_string_append_printf(name, "-%.8s", options.assist);
    if (suffix)
        g_string_append_printf(name, "@%s", suffix);
    options.run = options.run ?: options.record ? name->str : NULL;
    options.durable = true;
    return cw_play_open(rom, &options, error);
}

static bool read_grants(cw_invocation *call, cw_rights *rights) {
    rights->grants = g_strsplit(cw_option_text(call, "grant") ?: "", ",", -1);
    for (char **grant = rights->grants; *grant; grant++)
        g_strstrip(*grant);
    return cw_grants_check(rights->grants, &call->error);
}

static bool open_own(cw_link *link, cw_invocation *call, const char *rom_path, cw_link_use use) {
    g_autoptr(cw_rom) rom = cw_rom_open(rom_path, &call->error);
    if (!rom)
        return false;
    link->play = use == CW_LINK_MCP ? cw_open_lasting_play(rom, call->play, NULL, &call->error)
                                    : cw_play_open(rom, &call->play, &call->error);
    /* Whoever starts a script or a pipe owns it, unless they or the run speak of an agent. */
    if (link->play && use != CW_LINK_MCP && !call->play.assist && !*link->rights.grants &&
        cw_settings_assist(link->play->settings) == CW_ASSIST_FULL)
        link->rights.role = CW_ROLE_OPERATOR;
    return link->play;
}

cw_link *cw_link_open(cw_invocation *call, const char *rom_path, cw_link_use use) {
    g_autoptr(cw_link) link = g_new0(cw_link, 1);
    link->rights.role = CW_ROLE_AGENT;
    call->play.assist = cw_option_text(call, "assist");
    bool opened = read_grants(call, &link->rights) && open_own(link, call, rom_path, use);
    return opened ? g_steal_pointer(&link) : NULL;
}

void cw_link_close(cw_link *link) {
    cw_play_close(link->play);
    g_strfreev(link->rights.grants);
    g_free(link);
}

json_t *cw_link_call(cw_link *link, const char *method, const json_t *params, cw_error *error) {
    cw_request request = {method, params, .rights = &link->rights};
    json_t *answer = cw_command_call(link->play, &request, error);
    link->shut_down |= error->status == CW_OK && strcmp(method, cw_shutdown_command.name) == 0;
    return answer;
}

json_t *cw_link_call_patiently(cw_link *link, const char *method, const json_t *params,
                               cw_error *error) {
    for (bool told = false;; told = true) {
        json_t *answer = cw_link_call(link, method, params, error);
        if (error->status != CW_OPERATOR_HAS_CONTROL || cw_stop_signal())
            return answer;
        json_decref(answer);
        if (!told)
            fprintf(stderr, "cartwright: %s\n", error->message);
        g_usleep(PATIENCE_US);
    }
}

json_t *cw_link_ask(cw_link *link, const char *method, json_t *params) {
    cw_error error;
    json_auto_t *answer = cw_link_call(link, method, params, &error);
    json_decref(params);
    return error.status == CW_OK ? json_incref(answer) : NULL;
}

json_t *cw_link_commands(cw_link *link, cw_error *error) {
    (void)error;
    return cw_commands_describe(link->play, &link->rights);
}

void cw_link_interrupt(cw_link *link) {
    cw_play_interrupt(link->play);
}
