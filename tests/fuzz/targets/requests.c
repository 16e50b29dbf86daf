/* A JSON-RPC message, through to the commands. The answer is JSON, and a refusal changes nothing.
 */
#include "runtime/commands/command.h"
#include "runtime/front/rpc.h"
#include "tests/fuzz/target.h"

/* Past this a message's further calls are not made, or a batch could play for hours. */
enum { FRAMES_A_MESSAGE = 600 };

typedef struct session {
    bool on_map; /* or else at the title */
    cw_play *play;
    cw_snapshot *start;
    uint64_t frames;
    bool refused;
} session;

static json_t *handle(void *context, cw_rpc_call *call) {
    session *self = context;
    cw_console *console = self->play->console;
    if (self->frames > FRAMES_A_MESSAGE)
        return json_object();
    uint64_t frame = console->frame;
    cw_digests before = *cw_console_digests(console);
    json_t *answer = cw_command_call(
        self->play, &(cw_request){.method = call->method, .params = call->params}, &call->error);
    g_assert(answer);
    self->frames += console->frame > frame ? console->frame - frame : 1;
    if (call->error.status != CW_OK) {
        self->refused = !fuzz_refused(&call->error);
        g_assert(console->frame == frame);
        g_assert_cmpmem(&before, sizeof before, cw_console_digests(console), sizeof before);
    }
    return answer;
}

static void begin_game(cw_play *play) {
    static const char *const calls[][2] = {{"press", "{\"buttons\":[\"start\"]}"},
                                           {"select_menu_entry", "{\"entry\":\"NEW GAME\"}"},
                                           {"enter_text", "{\"text\":\"Robin\"}"},
                                           {"advance_dialog", "{}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        cw_error error;
        cw_play_call(play, calls[i][0], calls[i][1], &error);
        g_assert(error.status == CW_OK);
    }
}

/* A play that has begun a run or holds snapshots is not as the next input expects it. */
static void rewind_session(session *self) {
    if (self->play && (self->play->run || cw_commands_of(self->play)->last_snapshot_id))
        g_clear_pointer(&self->play, cw_play_close);
    if (!self->play)
        self->play = fuzz_open(CARTS "lanternfall.gb", NULL, NULL);
    if (!self->start && self->on_map)
        begin_game(self->play);
    if (!self->start)
        cw_play_snapshot(self->play, self->start = cw_snapshot_new(), NULL);
    cw_play_restore(self->play, self->start, NULL);
    self->frames = 0;
    self->refused = false;
}

static bool feed(session *self, GBytes *input) {
    rewind_session(self);
    g_autoptr(GString) out = g_string_new("");
    cw_rpc_answer(g_bytes_get_data(input, NULL) ?: "", g_bytes_get_size(input), handle, self, out);
    json_auto_t *answer = json_loadb(out->str, out->len, 0, NULL);
    g_assert(out->len == 0 || (answer && !strchr(out->str, '\n')));
    return !self->refused && !json_object_get(answer, "error");
}

static bool feed_at_title(GBytes *input) {
    static session self;
    return feed(&self, input);
}

static bool feed_on_map(GBytes *input) {
    static session self = {.on_map = true};
    return feed(&self, input);
}

#define CALL(method, params) "{\"id\":1,\"method\":\"" method "\",\"params\":" params "}"

static void seed_at_title(GPtrArray *seeds) {
    static const char *const messages[] = {
        "{\"jsonrpc\":\"2.0\",\"id\":\"a\",\"method\":\"status\"}",
        CALL("press", "{\"buttons\":[\"a\",\"UP\"],\"hold_frames\":2,\"settle_frames\":0,"
                      "\"repeat\":1,\"player\":1}"),
        CALL("read_memory", "{\"address\":\"0xC100\",\"length\":16}"),
        CALL("read_memory", "[49408,1]"),
        CALL("observe", "{\"kind\":\"fields\"}"),
        CALL("screenshot", "{\"scale\":1}"),
        CALL("notes", "{\"text\":\"a\\nb\"}"),
        CALL("checkpoints", "{\"limit\":2}"),
        CALL("advance_clock", "{\"seconds\":60}"),
        "[" CALL("advance", "[1]") ",{\"method\":\"digest\"}," CALL("history", "{}") "]",
        "[" CALL("snapshot", "{}") "," CALL("reset", "{}") "," CALL("restore_snapshot", "[1]") "]",
        "[" CALL("checkpoint", "{\"label\":\"é\",\"notes\":\"n\",\"action_id\":\"x\"}") "," CALL(
            "restore", "[\"é\"]") "]",
        "[" CALL("press", "[[\"start\"]]") "," CALL(
            "select_menu_entry",
            "{\"entry\":\"NEW GAME\"}") "," CALL("enter_text",
                                                 "{\"text\":\"A\",\"max_frames\":99}") "]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        fuzz_add_text(seeds, messages[i]);
}

const fuzz_target fuzz_request = {"request", seed_at_title, feed_at_title, 1500};

static void seed_on_map(GPtrArray *seeds) {
    static const char *const messages[] = {
        CALL("walk_to", "{\"x\":6,\"y\":4,\"max_inputs\":9}"),
        CALL("walk_to", "{\"map\":\"home\",\"x\":3,\"y\":3,\"max_frames\":300}"),
        CALL("talk_to", "{\"x\":2,\"y\":0,\"max_frames\":200}"),
        CALL("observe", "[\"overworld\"]"),
        CALL("observe", "[\"inventory\"]"),
        CALL("observe", "{\"kind\":\"fields\",\"names\":[\"money\"],\"hidden\":false}"),
        CALL("screenshot", "{\"scale\":1,\"grid\":true}"),
        "[" CALL("press", "[[\"start\"]]") "," CALL("select_menu_entry", "[1]") "]",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        fuzz_add_text(seeds, messages[i]);
}

const fuzz_target fuzz_request_on_map = {"request_on_map", seed_on_map, feed_on_map, 500};
