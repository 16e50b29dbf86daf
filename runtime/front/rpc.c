#include "runtime/front/rpc.h"

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    REFUSED = -32000,
    MAX_BATCH = 1000,
    MAX_BATCH_ANSWER_SIZE = 32 * 1024 * 1024,
};

static void begin_answer(GString *out, const json_t *id, const char *key) {
    g_string_append(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    cw_json_append(out, id ?: json_null());
    g_string_append(out, key);
}

static void append_error(GString *out, const json_t *id, int code, const cw_error *error,
                         json_t *data) {
    json_auto_t *plain = json_pack("{ss}", "code", cw_status_code(error->status));
    json_auto_t *body =
        json_pack("{si ss sO}", "code", code, "message", error->message, "data", data ?: plain);
    begin_answer(out, id, ",\"error\":");
    cw_json_append(out, body);
    g_string_append_c(out, '}');
}

static void append_invalid(GString *out, const json_t *id, int code, const char *problem,
                           const char *detail) {
    cw_error error;
    cw_error_set(&error, CW_INVALID_ARGUMENT, "%s%s.", problem, detail);
    append_error(out, id, code, &error, NULL);
}

void cw_rpc_refuse(const cw_error *error, GString *out) {
    append_error(out, NULL, INVALID_REQUEST, error, NULL);
}

void cw_rpc_refuse_oversized(GString *out) {
    cw_error error;
    cw_error_set(&error, CW_BOUND_EXCEEDED, "The message is too long: the limit is 1 MiB.");
    cw_rpc_refuse(&error, out);
}

static const char *fault_in(const json_t *request) {
    const json_t *version = json_object_get(request, "jsonrpc");
    if (!json_is_object(request))
        return "it is not an object";
    if (version && g_strcmp0(json_string_value(version), "2.0") != 0)
        return "`jsonrpc` must be \"2.0\"";
    return cw_json_text(request, "method") ? NULL : "`method` must be a string";
}

static void answer_one(const json_t *request, cw_rpc_handler *handle, void *context, GString *out) {
    const json_t *id = json_object_get(request, "id");
    bool bad_id = json_is_object(id) || json_is_array(id) || json_is_boolean(id);
    const char *fault = bad_id ? "`id` must be a string or a number" : fault_in(request);
    if (fault) {
        append_invalid(out, bad_id ? NULL : id, INVALID_REQUEST,
                       "The message is not a JSON-RPC request: ", fault);
        return;
    }
    cw_rpc_call call = {cw_json_text(request, "method"), json_object_get(request, "params"),
                        .id = id};
    json_auto_t *answer = handle(context, &call);
    if (call.id && call.error.status != CW_OK) {
        int usual = call.error.status == CW_UNKNOWN_COMMAND ? METHOD_NOT_FOUND : REFUSED;
        append_error(out, id, call.code ?: usual, &call.error, answer);
    } else if (call.id) {
        begin_answer(out, id, ",\"result\":");
        cw_json_append(out, answer);
        g_string_append_c(out, '}');
    }
}

static json_t *refuse_rest(void *context, cw_rpc_call *call) {
    (void)context;
    cw_error_set(
        &call->error, CW_BOUND_EXCEEDED,
        "This batch's answers have reached 32 MiB, which is the limit. Send the rest again.");
    return NULL;
}

static void answer_batch(const json_t *batch, cw_rpc_handler *handle, void *context, GString *out) {
    size_t start = out->len;
    for (size_t i = 0; i < json_array_size(batch); i++) {
        size_t before = out->len;
        g_string_append_c(out, before == start ? '[' : ',');
        answer_one(json_array_get(batch, i),
                   before - start < MAX_BATCH_ANSWER_SIZE ? handle : refuse_rest, context, out);
        if (out->len == before + 1)
            g_string_truncate(out, before);
    }
    if (out->len > start)
        g_string_append_c(out, ']');
}

json_t *cw_rpc_parse(const char *message, size_t size, GString *out) {
    json_error_t malformed;
    json_t *parsed =
        json_loadb(message, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &malformed);
    if (!parsed)
        append_invalid(out, NULL, PARSE_ERROR, "The message is not valid JSON: ", malformed.text);
    return parsed;
}

void cw_rpc_answer_parsed(const json_t *parsed, cw_rpc_handler *handle, void *context,
                          GString *out) {
    if (json_array_size(parsed) > MAX_BATCH)
        append_invalid(out, NULL, INVALID_REQUEST, "A batch holds at most 1000 requests", "");
    else if (json_array_size(parsed) > 0)
        answer_batch(parsed, handle, context, out);
    else
        answer_one(parsed, handle, context, out);
}

void cw_rpc_answer(const char *message, size_t size, cw_rpc_handler *handle, void *context,
                   GString *out) {
    json_auto_t *parsed = cw_rpc_parse(message, size, out);
    if (parsed)
        cw_rpc_answer_parsed(parsed, handle, context, out);
}
