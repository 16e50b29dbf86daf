/* An agent's way to its console: one of its own, one that is also served, or one elsewhere. */
#ifndef CW_LINK_H
#define CW_LINK_H

#include "runtime/front/http/http.h"
#include "runtime/front/http/remote.h"

/* clang-format off */
#define CW_AGENT_OPTIONS \
    {"assist", "LEVEL", "what the agent gets: raw, state or full (the default)"}, \
    {"grant", "NAME,...", "let the agent use these of the operator's, such as restore,hidden"}
/* clang-format on */

typedef enum cw_link_use { CW_LINK_STDIO, CW_LINK_SCRIPT, CW_LINK_MCP } cw_link_use;

typedef struct cw_link {
    /* One of these three is set. */
    cw_play *play;
    cw_station *station;
    cw_remote *remote;

    cw_http *http; /* that serves the station */
    cw_rights rights;
    bool shut_down; /* by the command */
    int64_t pace;   /* a script's, in multiples of real time; zero is no limit */
    int64_t due_us; /* when the frames spent so far have had their time */
} cw_link;

/* `rom_path` may be NULL with --connect. */
cw_link *cw_link_open(cw_invocation *call, const char *rom_path, cw_link_use use);
void cw_link_close(cw_link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_link, cw_link_close)

/* As cw_command_call. */
json_t *cw_link_call(cw_link *link, const char *method, const json_t *params, cw_error *error);
/* The same for a script: it waits while the operator has control, and keeps to the pace. */
json_t *cw_link_call_patiently(cw_link *link, const char *method, const json_t *params,
                               cw_error *error);
/* The result, or NULL if the call is refused. Takes `params`. */
json_t *cw_link_ask(cw_link *link, const char *method, json_t *params);
/* As cw_commands_describe, or NULL. */
json_t *cw_link_commands(cw_link *link, cw_error *error);
/* As cw_play_interrupt, but not for a signal handler. */
void cw_link_interrupt(cw_link *link);

/* Reads --assist into the play's options, and returns --grant's names to free; or NULL. */
char **cw_read_agent_options(cw_invocation *call);

/* Opens a play for a client that may come back: every action is synced and, unless the options
 * name a run or want none, the run is named after the ROM, the assist level and `suffix`. */
cw_play *cw_open_lasting_play(cw_rom *rom, cw_play_options options, const char *suffix,
                              cw_error *error);

/* ---- pipeline.c ---- */

/* Answers JSON-RPC on stdio, until the input ends, a signal comes or the console shuts down. */
void cw_link_serve_stdio(cw_link *link);

#endif
