/* Commands as tools. */
#include "runtime/front/mcp/mcp.h"

enum { IMAGE_SCALE = 2 };

static const char image_option[] = "screenshot";

static const char stuck_notice[] =
    "You seem to be stuck: the same action has led to the same state several times now. Look at "
    "the screen, and try something else.";

static bool is_kind(const json_t *command, const char *kind) {
    return g_strcmp0(cw_json_text(command, "kind"), kind) == 0;
}

/* Whether the result tells what the game shows afterwards. */
static bool shows_game(const json_t *command) {
    static const char *const others[] = {"notes", "checkpoint", "advance_clock", NULL};
    const char *name = cw_json_text(command, "name") ?: "";
    return strcmp(name, "status") == 0 ||
           (!is_kind(command, "query") && !g_strv_contains(others, name));
}

/* Some models' APIs take no list of types. */
static void spell_out_unions(json_t *properties) {
    const char *name;
    json_t *schema;
    json_object_foreach(properties, name, schema) {
        const json_t *types = json_object_get(schema, "type");
        if (!json_is_array(types))
            continue;
        json_t *choices = json_array();
        for (size_t i = 0; i < json_array_size(types); i++)
            json_array_append_new(choices, json_pack("{sO}", "type", json_array_get(types, i)));
        json_object_set_new(schema, "anyOf", choices);
        json_object_del(schema, "type");
    }
}

/* Offers only the buttons and controllers that this system has. */
static void fit_to_system(json_t *press, const json_t *status) {
    json_t *buttons = json_object_get(status, "buttons");
    if (buttons)
        json_object_set(json_object_get(json_object_get(press, "buttons"), "items"), "enum",
                        buttons);
    if (cw_json_int(status, "players", 0) == 1)
        json_object_del(press, "player");
}

static json_t *describe_tool(const cw_mcp *mcp, const json_t *command) {
    json_t *schema = json_deep_copy(json_object_get(command, "params"));
    json_t *properties = json_object_get(schema, "properties");
    spell_out_unions(properties);
    if (g_strcmp0(cw_json_text(command, "name"), "press") == 0) {
        json_auto_t *status = cw_link_ask(mcp->link, "status", NULL);
        fit_to_system(properties, status);
    }
    if (shows_game(command))
        json_object_set_new(properties, image_option,
                            json_pack("{ss ss sb}", "type", "boolean", "description",
                                      "Also send the screen.", "default", mcp->images));
    return json_pack("{sO ss so s{sb sb sb}}", "name", json_object_get(command, "name"),
                     "description", cw_json_text(command, "help") ?: "", "inputSchema", schema,
                     "annotations", "readOnlyHint", is_kind(command, "query"), "destructiveHint",
                     false, "openWorldHint", false);
}

static bool learn_commands(cw_mcp *mcp, cw_error *error) {
    json_decref(mcp->commands);
    return (mcp->commands = cw_link_commands(mcp->link, error));
}

json_t *cw_mcp_list_tools(cw_mcp *mcp, cw_rpc_call *call) {
    if (!learn_commands(mcp, &call->error))
        return NULL;
    json_t *tools = json_array();
    for (size_t i = 0; i < json_array_size(mcp->commands); i++)
        json_array_append_new(tools, describe_tool(mcp, json_array_get(mcp->commands, i)));
    return json_pack("{so}", "tools", tools);
}

static const json_t *command_named(cw_mcp *mcp, const char *name) {
    if (!mcp->commands)
        learn_commands(mcp, &(cw_error){0});
    for (size_t i = 0; i < json_array_size(mcp->commands); i++)
        if (g_strcmp0(cw_json_text(json_array_get(mcp->commands, i), "name"), name) == 0)
            return json_array_get(mcp->commands, i);
    return NULL;
}

typedef struct cancellable {
    cw_link *link;
    const json_t *id;
} cancellable;

static bool cancels(void *context, const char *line, size_t size) {
    json_auto_t *message = json_loadb(line, size, 0, NULL);
    return g_strcmp0(cw_json_text(message, "method"), "notifications/cancelled") == 0 &&
           json_equal(json_object_get(json_object_get(message, "params"), "requestId"),
                      ((cancellable *)context)->id);
}

static void interrupt(void *context) {
    cw_link_interrupt(((cancellable *)context)->link);
}

/* A cancelled action is journaled as far as it got, and not answered. */
static json_t *call_cancellably(cw_mcp *mcp, cw_rpc_call *call, const char *name,
                                const json_t *arguments, cw_error *error) {
    cw_lookout lookout = {cancels, interrupt, .context = &(cancellable){mcp->link, call->id}};
    cw_lookout_start(&lookout);
    json_t *answer = cw_link_call(mcp->link, name, arguments, error);
    cw_lookout_stop(&lookout);
    if (lookout.alarmed)
        call->id = NULL;
    return answer;
}

static json_t *take_image(json_t *screenshot) {
    json_t *image = json_pack("{ss sO ss}", "type", "image", "data",
                              json_object_get(screenshot, "png_base64"), "mimeType", "image/png");
    json_object_del(screenshot, "png_base64");
    return image;
}

static json_t *image_of_screen(cw_mcp *mcp) {
    json_auto_t *screenshot =
        cw_link_ask(mcp->link, "screenshot", json_pack("{si}", "scale", IMAGE_SCALE));
    return take_image(screenshot);
}

static json_t *report(cw_mcp *mcp, const char *name, const json_t *arguments, json_t *answer,
                      const cw_error *error, bool with_image) {
    const json_t *command = command_named(mcp, name);
    bool waits = error->status == CW_OPERATOR_HAS_CONTROL;
    bool shows = command && shows_game(command) && !waits, stuck = false;
    if (error->status != CW_OK)
        cw_json_set_text(answer, "message", error->message);
    if (shows)
        cw_mcp_add_view(mcp, answer);
    if (shows && !is_kind(command, "query"))
        stuck = cw_mcp_is_stuck(mcp, name, arguments, answer);
    json_t *image = shows && with_image ? image_of_screen(mcp) : take_image(answer);
    g_autofree char *text = cw_mcp_render(mcp, name, answer, stuck ? stuck_notice : NULL);
    json_t *content = json_pack("[{ss so}]", "type", "text", "text", json_string_nocheck(text));
    json_array_append_new(content, image);
    return json_pack("{so sb}", "content", content, "isError", error->status != CW_OK);
}

json_t *cw_mcp_call_tool(cw_mcp *mcp, cw_rpc_call *call) {
    const char *name = cw_json_text(call->params, "name");
    json_t *given = json_object_get(call->params, "arguments");
    call->code = CW_MCP_INVALID_PARAMS;
    if (!name || (given && !json_is_object(given) && !json_is_null(given))) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "tools/call takes a `name`, and `arguments` as an object.");
        return NULL;
    }
    json_auto_t *arguments = json_is_object(given) ? json_copy(given) : json_object();
    const json_t *wish = json_object_get(arguments, image_option);
    bool with_image = json_is_boolean(wish) ? json_is_true(wish) : mcp->images;
    if (json_is_boolean(wish) || json_is_null(wish))
        json_object_del(arguments, image_option);

    cw_error error;
    json_auto_t *answer = is_kind(command_named(mcp, name), "composite")
                              ? call_cancellably(mcp, call, name, arguments, &error)
                              : cw_link_call(mcp->link, name, arguments, &error);
    if (error.status == CW_UNKNOWN_COMMAND)
        call->error = error;
    if (error.status == CW_UNKNOWN_COMMAND || !call->id)
        return NULL;
    json_auto_t *fields =
        json_is_object(answer) ? json_copy(answer) : json_pack("{sO}", name, answer);
    return report(mcp, name, arguments, fields, &error, with_image);
}
