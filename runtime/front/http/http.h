/* The HTTP server: JSON-RPC at /rpc, frames and events at /ws, and the watch page at /. */
#ifndef CW_HTTP_H
#define CW_HTTP_H

#include "runtime/front/http/host.h"

/* clang-format off */
#define CW_ADDRESS_OPTIONS \
    {"listen", "ADDR", "serve HTTP and the watch page: a port on loopback, or HOST:PORT"}, \
    {"allow-host", "NAME,...", "further names by which clients reach this server"}, \
    {"tls-cert", "FILE", "serve HTTPS with this PEM certificate, or chain"}, \
    {"tls-key", "FILE", "its private key, if that is in another file"}
#define CW_LISTEN_OPTIONS \
    CW_ADDRESS_OPTIONS, \
    {"roms", "DIR", "the folder in which `start` may name ROMs"}, \
    {"max-consoles", "N", "how many consoles may run at once (32)"}, \
    {"max-connections", "N", "how many connections may be open at once (256)"}
/* clang-format on */

/* A client may lower its role, name the profile that it has checked, and name itself so that it can
 * interrupt its own action. */
#define CW_ROLE_HEADER "Cartwright-Role"
#define CW_PROFILE_HEADER "Cartwright-Profile"
#define CW_CLIENT_HEADER "Cartwright-Client"

enum { CW_ROLE_COUNT = CW_ROLE_OPERATOR + 1 };

struct mg_connection;
struct mg_context;

typedef struct cw_http {
    cw_host host;
    struct mg_context *context;
    char *url;
    char *tokens[CW_ROLE_COUNT];
    char **grants, **host_names;
    bool on_loopback;
    int64_t max_connections;
    atomic_int connections;
    atomic_int answering; /* threads with something left to send */
} cw_http;

/* ---- listen.c ---- */

/* Listens as the options say, with `play` as the main console, and prints the URL and the tokens on
 * `out`. It takes the play, which may be NULL, also if it fails. A process has one server. */
cw_http *cw_http_start(cw_invocation *call, const char *rom_path, cw_play *play, char **grants,
                       FILE *out);
/* Closes every run, and lets the last answers leave. The process is expected to end. */
void cw_http_finish(cw_http *http);
/* Refuses options that mean nothing without --listen. */
bool cw_http_check_unused(cw_invocation *call);
bool cw_is_loopback(const char *host);

/* ---- ipv6.c ---- */

/* A listening socket, or -1. A `*port` of zero becomes the one that was picked. */
int cw_ipv6_listen(const char *host, int *port, cw_error *error);
/* Makes CivetWeb accept from `listener`, which it takes, and no longer at its own port. */
void cw_ipv6_take_over(int listener, int spare_port);

/* ---- routes.c: CivetWeb's callbacks ---- */

int cw_http_on_request(struct mg_connection *connection);
int cw_http_on_connect(const struct mg_connection *connection, void **data);
void cw_http_on_close(const struct mg_connection *connection);

/* ---- socket.c ---- */

/* Makes the WebSocket that this request opens a viewer of the console. */
void cw_socket_prepare(struct mg_connection *connection, cw_http *http, cw_station *station,
                       cw_role role);
void cw_socket_add_handlers(struct mg_context *context);

/* ---- ../page/assets.c ---- */

typedef struct cw_asset {
    const char *path, *type, *text;
} cw_asset;

/* Ending in one without a path. */
extern const cw_asset cw_page_assets[];

#endif
