/* The consoles of one server, and the methods that start, stop and describe them. */
#ifndef CW_HOST_H
#define CW_HOST_H

#include "runtime/front/cli.h"
#include "runtime/front/http/station.h"

#define CW_MAIN_CONSOLE "main"

typedef struct cw_host {
    GMutex lock;         /* over `stations` */
    GPtrArray *stations; /* they last as long as the process, stopped or not */
    GMutex starting;     /* held through a start, and over `closed` */
    bool closed;
    cw_play_options options;
    const char *rom_path; /* that the options were given for, or NULL */
    char *roms;           /* the real path of the folder that `start` may name ROMs in, or NULL */
    int64_t max_consoles;
    int finished; /* an eventfd: `shutdown` has stopped the last console */
} cw_host;

/* Who is calling, and what their request says outside its JSON. */
typedef struct cw_guest {
    cw_rights rights;
    const char *console;          /* the one that is meant if the parameters name none, or NULL */
    const char *expected_profile; /* see cw_station_call */
    const char *client;           /* the same */
} cw_guest;

/* Reads --roms and --max-consoles. The invocation must last until cw_host_close. */
bool cw_host_init(cw_host *host, cw_invocation *call, const char *rom_path);
/* Adds a console, and takes its play. */
cw_station *cw_host_add(cw_host *host, const char *name, cw_play *play);
/* Stops every console for good. Calls that come afterwards are refused. */
void cw_host_close(cw_host *host);

/* NULL names the main console. */
cw_station *cw_host_find(cw_host *host, const char *name, cw_error *error);
/* As cw_command_call, for a console's commands and the host's own. */
json_t *cw_host_call(cw_host *host, const cw_guest *guest, const char *method, const json_t *params,
                     cw_error *error);

/* ---- openrpc.c ---- */

/* A new OpenRPC document, from a list such as cw_commands_describe gives. */
json_t *cw_openrpc_document(const json_t *commands);

#endif
