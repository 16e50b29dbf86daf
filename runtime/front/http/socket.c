/* A viewer's WebSocket: JSON for events and state, and each picture as a binary PNG. It only
 * sends, from a thread of its own, so a viewer that stalls holds up nobody else. */
#include "runtime/front/http/http.h"

#include <civetweb.h>

enum { OPCODE_MASK = 0x0F };

typedef struct watcher {
    struct mg_connection *connection;
    cw_http *http;
    cw_station *station;
    cw_role role;
    cw_viewer viewer;
    GThread *sender;
} watcher;

/* CivetWeb serves a connection on one thread from its request to its end. */
static _Thread_local watcher present;

void cw_socket_prepare(struct mg_connection *connection, cw_http *http, cw_station *station,
                       cw_role role) {
    present = (watcher){connection, http, station, .role = role};
}

static bool has_type(const json_t *message, const char *type) {
    return g_strcmp0(cw_json_text(message, "type"), type) == 0;
}

/* The message as this role may see it: new, or NULL. */
static json_t *censor(const watcher *self, json_t *message) {
    if (self->role == CW_ROLE_OPERATOR)
        return json_incref(message);
    bool by_operator = json_object_get(message, "actor");
    if (by_operator && has_type(message, "refusal"))
        return NULL;
    if (!cw_station_is_raw(self->station, self->role))
        return json_incref(message);
    json_t *copy = json_deep_copy(message);
    if (has_type(copy, "action"))
        cw_strip_entry(copy);
    if (has_type(copy, "console"))
        json_object_set_new(copy, "profile", json_null());
    json_object_del(copy, "decoded");
    return copy;
}

static bool send_data(const watcher *self, int opcode, const void *data, size_t size) {
    return mg_websocket_write(self->connection, opcode, data, size) == (int)size;
}

static bool send_json(const watcher *self, json_t *message) {
    g_autoptr(GString) text = g_string_sized_new(1024);
    cw_json_append(text, message);
    json_decref(message);
    return !text->len || send_data(self, MG_WEBSOCKET_OPCODE_TEXT, text->str, text->len);
}

static bool send_news(watcher *self) {
    g_autoptr(GBytes) picture = NULL;
    json_auto_t *messages = cw_watch_wait(self->station->watch, &self->viewer, &picture);
    bool open = messages;
    for (size_t i = 0; open && i < json_array_size(messages); i++)
        open = send_json(self, censor(self, json_array_get(messages, i)));
    return open &&
           (!picture || send_data(self, MG_WEBSOCKET_OPCODE_BINARY, g_bytes_get_data(picture, NULL),
                                  g_bytes_get_size(picture)));
}

static void say_goodbye(struct mg_connection *connection) {
    static const char normal_closure[] = {1000 >> 8, (char)(1000 & 0xFF)};
    mg_websocket_write(connection, MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE, normal_closure,
                       sizeof normal_closure);
}

static void *send_all(void *context) {
    watcher *self = context;
    bool open =
        send_json(self, json_pack("{ss ss}", "type", "hello", "role", cw_role_name(self->role)));
    while (open)
        open = send_news(self);
    say_goodbye(self->connection);
    self->http->answering--;
    return NULL;
}

static void on_ready(struct mg_connection *connection, void *unused) {
    (void)connection, (void)unused;
    cw_station *station = present.station;
    cw_play *play = cw_station_take_turn(station);
    if (cw_watch_join(station->watch) && play)
        cw_watch_jump(station->watch, play);
    cw_station_end_turn(station);
    present.http->answering++;
    present.sender = g_thread_new("viewer", send_all, &present);
}

/* Commands go to /rpc, so anything but a ping or a pong ends the connection. */
static int on_data(struct mg_connection *connection, int bits, char *data, size_t size,
                   void *unused) {
    (void)connection, (void)data, (void)size, (void)unused;
    return (bits & OPCODE_MASK) >= MG_WEBSOCKET_OPCODE_PING;
}

static void on_close(const struct mg_connection *connection, void *unused) {
    (void)connection, (void)unused;
    if (!present.sender)
        return;
    cw_watch_leave(present.station->watch, &present.viewer);
    g_thread_join(g_steal_pointer(&present.sender));
}

void cw_socket_add_handlers(struct mg_context *context) {
    mg_set_websocket_handler(context, "/ws", NULL, on_ready, on_data, on_close, NULL);
}
