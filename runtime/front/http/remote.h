/* A console on another Cartwright server.
 *
 * Decoded state means what its profile's id and version say it means. Unless a profile on this
 * machine has the pair that the server announces, the console is treated as having none.
 */
#ifndef CW_REMOTE_H
#define CW_REMOTE_H

#include "runtime/front/cli.h"

/* clang-format off */
#define CW_CONNECT_OPTIONS \
    {"connect", "URL", "play on a server, by a URL that it printed; ROM is then optional"}, \
    {"console", "NAME", "which of that server's consoles (main)"}, \
    {"tls-ca", "FILE", "trust this PEM certificate for that server"}
/* clang-format on */

typedef struct cw_remote cw_remote;

/* With `rom_path`, it refuses a console that has another ROM. `as_agent` gives up the rights of an
 * operator's token. */
cw_remote *cw_remote_open(cw_invocation *call, const char *rom_path, bool as_agent);
void cw_remote_close(cw_remote *remote);

/* As cw_command_call. `commands` is a method too. */
json_t *cw_remote_call(cw_remote *remote, const char *method, const json_t *params,
                       cw_error *error);

/* Ends the composite action that another thread is waiting for. */
void cw_remote_interrupt(cw_remote *remote);

/* ---- client.c: JSON-RPC over HTTP ---- */

typedef struct cw_client cw_client;

/* Clients of one `name` can interrupt each other's actions. */
cw_client *cw_client_open(cw_invocation *call, bool as_agent, const char *name);
void cw_client_close(cw_client *client);
/* As cw_command_call. `profile` is the pair that the server must still have, or NULL. */
json_t *cw_client_call(cw_client *client, const char *method, const json_t *params,
                       const char *profile, cw_error *error);

#endif
