/* One HTTP request: the checks that every one passes, and where it goes. CivetWeb is left nothing
 * to serve by itself but the WebSocket handshake. */
#include "runtime/front/http/http.h"
#include "runtime/front/http/wall.h"
#include "runtime/front/rpc.h"

#include <civetweb.h>
#include <openssl/crypto.h>

enum { CHUNK_SIZE = 16 * 1024, MAX_DRAINED_SIZE = 16 * CW_MIB, MAX_QUERY_VALUE_SIZE = 256 };

/* Scripts and styles come only from here, so that no text of a game's can become either. */
static const char page_headers[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\nReferrer-Policy: no-referrer\r\n";

typedef struct exchange {
    cw_http *http;
    struct mg_connection *connection;
    const struct mg_request_info *request;
    cw_guest guest;
    char console[MAX_QUERY_VALUE_SIZE];
    cw_error error;
} exchange;

static cw_http *http_of(const struct mg_connection *connection) {
    return mg_get_user_data(mg_get_context(connection));
}

/* A connection within the limit is marked with the server. */
int cw_http_on_connect(const struct mg_connection *connection, void **data) {
    cw_http *http = http_of(connection);
    *data = ++http->connections <= http->max_connections ? http : NULL;
    if (!*data)
        http->connections--;
    return 0;
}

void cw_http_on_close(const struct mg_connection *connection) {
    if (mg_get_user_connection_data(connection))
        http_of(connection)->connections--;
}

static const char *header(const exchange *job, const char *name) {
    return mg_get_header(job->connection, name);
}

static bool is_method(const exchange *job, const char *method) {
    return strcmp(job->request->request_method, method) == 0;
}

/* One write, so that the client is woken once. */
static int respond(exchange *job, int status, const char *type, const char *headers,
                   const char *body) {
    size_t size = strlen(body);
    g_autoptr(GString) out = g_string_sized_new(size + 512);
    g_string_printf(out,
                    "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n%s\r\n",
                    status, mg_get_response_code_text(job->connection, status), type, size,
                    headers);
    g_string_append_len(out, body, is_method(job, "HEAD") ? 0 : (gssize)size);
    mg_write(job->connection, out->str, out->len);
    return status;
}

/* The body is read afterwards, since a client that cannot finish sending hears no answer. */
static int refuse(exchange *job, int status) {
    g_autoptr(GString) body = g_string_new("");
    cw_rpc_refuse(&job->error, body);
    respond(job, status, "application/json",
            status == 401 ? "Connection: close\r\nWWW-Authenticate: Bearer\r\n"
                          : "Connection: close\r\n",
            body->str);
    char chunk[CHUNK_SIZE];
    for (int left = MAX_DRAINED_SIZE;
         left > 0 && mg_read(job->connection, chunk, sizeof chunk) > 0;)
        left -= CHUNK_SIZE;
    mg_disable_connection_keep_alive(job->connection);
    return status;
}

#define REFUSE(job, status, ...) (cw_error_set(&(job)->error, __VA_ARGS__), refuse(job, status))

/* A page elsewhere can point a name of its own at this address, but cannot make it one of ours. */
static bool is_our_host(const exchange *job) {
    g_autofree char *url = g_strconcat("http://", header(job, "Host"), NULL);
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL) || !*host)
        return false;
    for (char **name = job->http->host_names; *name; name++)
        if (g_ascii_strcasecmp(*name, host) == 0)
            return true;
    return cw_is_loopback(host) || (!job->http->on_loopback && g_hostname_is_ip_address(host));
}

/* Either scheme, since a proxy in front may speak HTTPS. */
static bool is_our_origin(const exchange *job) {
    const char *origin = header(job, "Origin"), *authority = origin ? strstr(origin, "://") : NULL;
    return !origin || (authority && g_ascii_strcasecmp(authority + 3, header(job, "Host")) == 0);
}

static bool read_query(const exchange *job, const char *name, char value[MAX_QUERY_VALUE_SIZE]) {
    const char *query = job->request->query_string ?: "";
    return mg_get_var(query, strlen(query), name, value, MAX_QUERY_VALUE_SIZE) != -1;
}

/* A browser cannot give a WebSocket a header, so there the token may be in the query. */
static bool identify(exchange *job, bool is_socket) {
    static const char scheme[] = "Bearer ";
    const char *given = header(job, "Authorization");
    char in_query[MAX_QUERY_VALUE_SIZE] = "";
    if (is_socket)
        read_query(job, "token", in_query);
    bool is_bearer = given && g_ascii_strncasecmp(given, scheme, strlen(scheme)) == 0;
    const char *token = is_bearer ? given + strlen(scheme) : in_query;
    for (cw_role role = CW_ROLE_VIEWER; role <= CW_ROLE_OPERATOR; role++) {
        const char *ours = job->http->tokens[role];
        if (strlen(token) != strlen(ours) || CRYPTO_memcmp(token, ours, strlen(ours)) != 0)
            continue;
        bool lowered = g_strcmp0(header(job, CW_ROLE_HEADER), cw_role_name(CW_ROLE_AGENT)) == 0;
        job->guest = (cw_guest){{lowered ? MIN(role, CW_ROLE_AGENT) : role, job->http->grants},
                                read_query(job, "console", job->console) ? job->console : NULL,
                                header(job, CW_PROFILE_HEADER),
                                header(job, CW_CLIENT_HEADER)};
        return true;
    }
    return false;
}

static json_t *call_host(void *context, cw_rpc_call *call) {
    exchange *job = context;
    return cw_host_call(&job->http->host, &job->guest, call->method, call->params, &call->error);
}

static bool read_body(exchange *job, GString *body) {
    char chunk[CHUNK_SIZE];
    if (job->request->content_length > CW_MAX_MESSAGE_SIZE)
        return false;
    if (header(job, "Expect"))
        mg_printf(job->connection, "HTTP/1.1 100 Continue\r\n\r\n");
    for (int size; body->len <= CW_MAX_MESSAGE_SIZE &&
                   (size = mg_read(job->connection, chunk, sizeof chunk)) > 0;)
        g_string_append_len(body, chunk, size);
    return body->len <= CW_MAX_MESSAGE_SIZE;
}

static int answer_rpc(exchange *job) {
    g_autoptr(GString) body = g_string_new(""), out = g_string_sized_new(1024);
    if (!read_body(job, body))
        return REFUSE(job, 413, CW_BOUND_EXCEEDED, "The body is too long: the limit is 1 MiB.");
    size_t mark = cw_bom_size(body->str, body->len);
    job->http->answering++;
    cw_rpc_answer(body->str + mark, body->len - mark, call_host, job, out);
    int status = respond(job, out->len ? 200 : 204, "application/json", "", out->str);
    job->http->answering--;
    return status;
}

static int answer_description(exchange *job) {
    json_auto_t *document = call_host(job, &(cw_rpc_call){.method = "rpc.discover"});
    g_autoptr(GString) out = g_string_new("");
    cw_json_append(out, document);
    return respond(job, 200, "application/json", "", out->str);
}

/* null from a server that is not fuzzing. */
static int answer_wall(exchange *job) {
    char known[MAX_QUERY_VALUE_SIZE] = "";
    read_query(job, "known", known);
    json_auto_t *wall = cw_wall_describe(g_ascii_strtoull(known, NULL, 10)) ?: json_null();
    g_autoptr(GString) out = g_string_new("");
    cw_json_append(out, wall);
    return respond(job, 200, "application/json", "", out->str);
}

static int open_socket(exchange *job) {
    cw_station *station = cw_host_find(&job->http->host, job->guest.console, &job->error);
    if (!station)
        return refuse(job, 404);
    cw_socket_prepare(job->connection, job->http, station, job->guest.rights.role);
    return 0;
}

static int route(exchange *job) {
    const char *path = job->request->local_uri ?: "";
    bool gets = is_method(job, "GET") || is_method(job, "HEAD");
    /* The page's own files hold nothing about any game, and its token never reaches them. */
    for (const cw_asset *asset = cw_page_assets; gets && asset->path; asset++)
        if (strcmp(asset->path, path) == 0)
            return respond(job, 200, asset->type, page_headers, asset->text);
    bool is_socket = gets && strcmp(path, "/ws") == 0 && header(job, "Sec-WebSocket-Key");
    if (!identify(job, is_socket))
        return REFUSE(job, 401, CW_NOT_PERMITTED,
                      "The token is missing or wrong. Send one that the server printed, as "
                      "\"Authorization: Bearer TOKEN\".");
    if (is_socket)
        return open_socket(job);
    if (is_method(job, "POST") && strcmp(path, "/rpc") == 0)
        return answer_rpc(job);
    if (gets && strcmp(path, "/openrpc.json") == 0)
        return answer_description(job);
    if (gets && strcmp(path, "/wall") == 0)
        return answer_wall(job);
    return REFUSE(job, 404, CW_INVALID_ARGUMENT,
                  "This server has POST /rpc, GET /openrpc.json, a WebSocket at /ws, and GET /.");
}

int cw_http_on_request(struct mg_connection *connection) {
    exchange job = {http_of(connection), connection, .request = mg_get_request_info(connection)};
    if (!mg_get_user_connection_data(connection))
        return REFUSE(&job, 503, CW_BOUND_EXCEEDED,
                      "%" PRId64 " connections are open, which is the limit. Close one, or raise "
                      "--max-connections.",
                      job.http->max_connections);
    if (!is_our_host(&job))
        return REFUSE(&job, 403, CW_NOT_PERMITTED,
                      "The Host header does not name this server. --allow-host adds a name.");
    if (!is_our_origin(&job))
        return REFUSE(&job, 403, CW_NOT_PERMITTED,
                      "Pages of another Origin may not call this server.");
    return route(&job);
}
