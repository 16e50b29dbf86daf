#include "runtime/front/link.h"

#include <poll.h>

enum { PATIENCE_MS = 100, HANDOVER_MS = 2000, FRAME_US = 16743, MAX_PACE = 1000 };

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

char **cw_read_agent_options(cw_invocation *call) {
    call->play.assist = cw_option_text(call, "assist");
    g_auto(GStrv) grants = g_strsplit(cw_option_text(call, "grant") ?: "", ",", -1);
    for (char **grant = grants; *grant; grant++)
        g_strstrip(*grant);
    return cw_grants_check(grants, &call->error) ? g_steal_pointer(&grants) : NULL;
}

static void nap(int64_t milliseconds) {
    if (milliseconds > 0)
        poll(&(struct pollfd){cw_stop_descriptor(), POLLIN, 0}, 1, (int)milliseconds);
}

/* A client that restarts its server may not wait for the old one to close the run. */
static cw_play *open_after_restart(cw_rom *rom, cw_invocation *call) {
    for (int waited_ms = 0;; waited_ms += PATIENCE_MS) {
        cw_play *play = cw_open_lasting_play(rom, call->play, NULL, &call->error);
        if (play || call->error.status != CW_RUN_IN_USE || waited_ms >= HANDOVER_MS)
            return play;
        nap(PATIENCE_MS);
    }
}

static bool open_own(cw_link *link, cw_invocation *call, const char *rom_path, cw_link_use use) {
    if (!cw_option_applies(call, "console", false, "--connect") ||
        !cw_option_applies(call, "tls-ca", false, "--connect"))
        return false;
    if (!rom_path)
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "Too few arguments: the ROM is missing. See --help.");
    g_autoptr(cw_rom) rom = cw_rom_open(rom_path, &call->error);
    if (!rom)
        return false;
    link->play = use == CW_LINK_MCP ? open_after_restart(rom, call)
                                    : cw_play_open(rom, &call->play, &call->error);
    return link->play;
}

/* Whoever starts a script or a pipe owns it, unless they or the run speak of an agent. */
static bool is_owner(const cw_link *link, const cw_invocation *call, cw_link_use use) {
    return use != CW_LINK_MCP && !call->play.assist && !*link->rights.grants &&
           cw_settings_assist(link->play->settings) == CW_ASSIST_FULL;
}

static bool serve_beside(cw_link *link, cw_invocation *call, const char *rom_path) {
    link->http =
        cw_http_start(call, rom_path, g_steal_pointer(&link->play), link->rights.grants, stderr);
    link->station = link->http ? cw_host_find(&link->http->host, NULL, NULL) : NULL;
    if (link->http && link->pace)
        fputs("The script is paced for watching. --pace 0 lets it run at full speed.\n", stderr);
    return link->http;
}

static bool open_link(cw_link *link, cw_invocation *call, const char *rom_path, cw_link_use use) {
    bool listens = call->play.durable = cw_option_text(call, "listen");
    link->pace = listens && use == CW_LINK_SCRIPT;
    if (!(link->rights.grants = cw_read_agent_options(call)) ||
        !cw_option_int(call, "pace", 0, MAX_PACE, &link->pace) ||
        (!listens && !cw_http_check_unused(call)))
        return false;
    if (cw_option_text(call, "connect"))
        return (link->remote = cw_remote_open(call, rom_path, use == CW_LINK_MCP));
    if (!open_own(link, call, rom_path, use))
        return false;
    link->rights.role = is_owner(link, call, use) ? CW_ROLE_OPERATOR : CW_ROLE_AGENT;
    return !listens || serve_beside(link, call, rom_path);
}

cw_link *cw_link_open(cw_invocation *call, const char *rom_path, cw_link_use use) {
    g_autoptr(cw_link) link = g_new0(cw_link, 1);
    return open_link(link, call, rom_path, use) ? g_steal_pointer(&link) : NULL;
}

void cw_link_close(cw_link *link) {
    if (link->http)
        cw_http_finish(link->http);
    cw_remote_close(link->remote);
    cw_play_close(link->play);
    g_strfreev(link->rights.grants);
    g_free(link);
}

json_t *cw_link_call(cw_link *link, const char *method, const json_t *params, cw_error *error) {
    cw_request request = {method, params, .rights = &link->rights};
    json_t *answer = link->play      ? cw_command_call(link->play, &request, error)
                     : link->station ? cw_station_call(link->station, &request, NULL, NULL, error)
                                     : cw_remote_call(link->remote, method, params, error);
    link->shut_down |= error->status == CW_OK && strcmp(method, cw_shutdown_command.name) == 0;
    return answer;
}

static void keep_pace(cw_link *link, int64_t frames) {
    int64_t now = g_get_monotonic_time();
    link->due_us = MAX(link->due_us, now - FRAME_US) + frames * FRAME_US / link->pace;
    nap((link->due_us - now) / 1000);
}

json_t *cw_link_call_patiently(cw_link *link, const char *method, const json_t *params,
                               cw_error *error) {
    for (bool told = false;; told = true) {
        json_t *answer = cw_link_call(link, method, params, error);
        if (link->pace)
            keep_pace(link, CLAMP(cw_json_int(answer, "frames_used", 0), 0, CW_MAX_STEP_FRAMES));
        if (error->status != CW_OPERATOR_HAS_CONTROL || cw_stop_signal() ||
            g_strcmp0(cw_json_text(answer, "control"), "stopped") == 0)
            return answer;
        json_decref(answer);
        if (!told)
            fprintf(stderr, "cartwright: the script waits. %s\n", error->message);
        nap(PATIENCE_MS);
    }
}

json_t *cw_link_ask(cw_link *link, const char *method, json_t *params) {
    cw_error error;
    json_auto_t *answer = cw_link_call(link, method, params, &error);
    json_decref(params);
    return error.status == CW_OK ? json_incref(answer) : NULL;
}

json_t *cw_link_commands(cw_link *link, cw_error *error) {
    if (link->play)
        return cw_commands_describe(link->play, &link->rights);
    if (link->station)
        return cw_station_commands(link->station, &link->rights, error);
    json_auto_t *list = cw_remote_call(link->remote, "commands", NULL, error);
    return error->status == CW_OK ? json_incref(list) : NULL;
}

void cw_link_interrupt(cw_link *link) {
    if (link->play)
        cw_play_interrupt(link->play);
    if (link->station)
        cw_station_interrupt(link->station, NULL);
    if (link->remote)
        cw_remote_interrupt(link->remote);
}
