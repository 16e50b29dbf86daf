#include "runtime/front/http/host.h"

static json_t *describe_method(const json_t *command) {
    const json_t *schema = json_object_get(command, "params");
    json_t *params = json_array(), *optional = json_array(), *param;
    const char *name;
    json_object_foreach(json_object_get(schema, "properties"), name, param) {
        bool required = cw_json_lists(json_object_get(schema, "required"), name);
        json_array_append_new(
            required ? params : optional,
            json_pack("{ss sb sO}", "name", name, "required", required, "schema", param));
    }
    json_array_extend(params, optional);
    json_decref(optional);
    json_array_append_new(params,
                          json_pack("{ss}", "$ref", "#/components/contentDescriptors/console"));
    return json_pack("{sO sO ss so s{ss sO s{}}}", "name", json_object_get(command, "name"),
                     "description", json_object_get(command, "help"), "paramStructure", "by-name",
                     "params", params, "result", "name", "result", "description",
                     json_object_get(command, "returns"), "schema");
}

json_t *cw_openrpc_document(const json_t *commands) {
    json_t *methods = json_array();
    for (size_t i = 0; i < json_array_size(commands); i++)
        json_array_append_new(methods, describe_method(json_array_get(commands, i)));
    json_t *console =
        json_pack("{ss ss s{ss ss}}", "name", "console", "description", "Which console.", "schema",
                  "type", "string", "default", CW_MAIN_CONSOLE);
    return json_pack("{ss s{ss ss} s[{ss ss}] so s{s{so}}}", "openrpc", "1.3.2", "info", "title",
                     "Cartwright", "version", cw_version(), "servers", "name", "this", "url",
                     "/rpc", "methods", methods, "components", "contentDescriptors", "console",
                     console);
}
