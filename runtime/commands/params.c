/* Checking a request's parameters against the table, and describing them as JSON Schema. */
#include "runtime/commands/command.h"

#include <math.h>

enum { DEFAULT_TEXT_SIZE = 1024, DEFAULT_LIST_SIZE = 256 };

/* A composite has all of these, and any other action the last. */
static const cw_param common[] = {
    {"max_frames", CW_PARAM_INTEGER, "The most frames to spend, waiting included.", .min = 1,
     .max = CW_MAX_STEP_FRAMES, .otherwise = CW_DEFAULT_MAX_FRAMES},
    {"max_inputs", CW_PARAM_INTEGER, "The most button presses to spend.", .min = 1,
     .max = CW_CEILING_MAX_INPUTS, .otherwise = CW_DEFAULT_MAX_INPUTS},
    {"action_id", CW_PARAM_ID,
     "Any id of yours. A retry with the same one does not act again, and gets the first result.",
     .max = CW_MAX_NAME_SIZE},
};

const cw_param *cw_command_param(const cw_command *command, size_t index) {
    static const size_t first_common[] = {[CW_QUERY] = 3, [CW_ACTION] = 2, [CW_COMPOSITE] = 0};
    for (const cw_param *param = command->params; param && param->name; param++, index--)
        if (index == 0)
            return param;
    index += first_common[command->kind];
    return index < G_N_ELEMENTS(common) ? &common[index] : NULL;
}

static const cw_param *param_named(const cw_command *command, const char *name) {
    const cw_param *param;
    for (size_t i = 0; (param = cw_command_param(command, i)) && strcmp(param->name, name) != 0;)
        i++;
    return param;
}

static json_t *wrong_type(const cw_param *param, cw_error *error) {
    static const char *const names[] = {
        [CW_PARAM_INTEGER] = "a whole number",
        [CW_PARAM_FLAG] = "true or false",
        [CW_PARAM_TEXT] = "a string",
        [CW_PARAM_TEXTS] = "a list of one or more strings",
        [CW_PARAM_ID] = "a string or a whole number",
        [CW_PARAM_ADDRESS] = "a whole number, or a string such as \"0xC000\"",
    };
    cw_error_set(error, CW_INVALID_ARGUMENT, "`%s` must be %s.", param->name, names[param->type]);
    return NULL;
}

static bool is_whole(const json_t *value) {
    return json_is_number(value) && json_number_value(value) == trunc(json_number_value(value));
}

static json_t *check_range(const cw_param *param, double value, json_t *details, cw_error *error) {
    if (value >= (double)param->min && value <= (double)param->max)
        return json_integer((json_int_t)value);
    cw_json_set_int(details, "min", param->min);
    cw_json_set_int(details, "max", param->max);
    cw_error_set(error, CW_BOUND_EXCEEDED,
                 "`%s` must be from %" PRId64 " to %" PRId64 ", not %.15g.", param->name,
                 param->min, param->max, value);
    return NULL;
}

static json_t *check_address(const cw_param *param, const char *text, json_t *details,
                             cw_error *error) {
    size_t prefix = *text == '$' ? 1 : g_ascii_strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    guint64 address;
    /* Without a prefix, "8000" could be either decimal or hex. */
    return prefix && g_ascii_string_to_unsigned(text + prefix, 16, 0, UINT64_MAX, &address, NULL)
               ? check_range(param, (double)address, details, error)
               : wrong_type(param, error);
}

static json_t *check_choice(const cw_param *param, const char *text, cw_error *error) {
    for (const char *const *choice = param->choices; *choice; choice++)
        if (g_ascii_strcasecmp(text, *choice) == 0)
            return json_string_nocheck(*choice);
    g_autofree char *choices = g_strjoinv(", ", (char **)param->choices);
    cw_error_set(error, CW_INVALID_ARGUMENT, "Unknown value \"%.64s\" in `%s`. It takes: %s.", text,
                 param->name, choices);
    return NULL;
}

static size_t most(const cw_param *param) {
    return (size_t)param->max
               ?: param->type == CW_PARAM_TEXTS ? DEFAULT_LIST_SIZE
                                                : DEFAULT_TEXT_SIZE;
}

static json_t *too_long(const cw_param *param, size_t limit, const char *unit, cw_error *error) {
    cw_error_set(error, CW_BOUND_EXCEEDED, "`%s` may hold at most %zu %s.", param->name, limit,
                 unit);
    return NULL;
}

static json_t *check_text(const cw_param *param, json_t *value, size_t limit, cw_error *error) {
    if (!json_is_string(value) || strlen(json_string_value(value)) != json_string_length(value))
        return wrong_type(param, error);
    if (json_string_length(value) > limit)
        return too_long(param, limit, "bytes", error);
    return param->choices ? check_choice(param, json_string_value(value), error)
                          : json_incref(value);
}

static json_t *check_texts(const cw_param *param, const json_t *list, cw_error *error) {
    if (json_array_size(list) == 0)
        return wrong_type(param, error);
    if (json_array_size(list) > most(param))
        return too_long(param, most(param), "items", error);
    json_auto_t *checked = json_array();
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_array_append_new(
                checked, check_text(param, json_array_get(list, i), DEFAULT_TEXT_SIZE, error)))
            return NULL;
    return json_incref(checked);
}

static json_t *check_value(const cw_param *param, json_t *value, json_t *details, cw_error *error) {
    if (param->type == CW_PARAM_ADDRESS && json_is_string(value))
        return check_address(param, json_string_value(value), details, error);
    switch (param->type) {
    case CW_PARAM_INTEGER:
    case CW_PARAM_ADDRESS:
        return is_whole(value) ? check_range(param, json_number_value(value), details, error)
                               : wrong_type(param, error);
    case CW_PARAM_FLAG: return json_is_boolean(value) ? value : wrong_type(param, error);
    case CW_PARAM_TEXTS: return check_texts(param, value, error);
    default:
        return param->type == CW_PARAM_ID && json_is_integer(value)
                   ? json_incref(value)
                   : check_text(param, value, most(param), error);
    }
}

/* `name` is NULL for a value past the last parameter. */
static bool refuse_unknown(const cw_command *command, const char *name, cw_error *error) {
    g_autoptr(GString) names = g_string_new("");
    const cw_param *param;
    for (size_t i = 0; (param = cw_command_param(command, i)); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", param->name);
    return cw_fail(error, CW_INVALID_ARGUMENT,
                   name ? "%s has no parameter `%.64s`. It takes: %s."
                        : "%s got too many values.%s It takes: %s.",
                   command->name, name ?: "", names->len ? names->str : "none");
}

/* In order, with one text for a list of one, and an object at the end for the rest by name. */
static json_t *name_positions(const cw_command *command, const json_t *list, cw_error *error) {
    json_auto_t *named = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *value = json_array_get(list, i);
        const cw_param *param = cw_command_param(command, i);
        if (json_is_object(value) && i + 1 == json_array_size(list))
            json_object_update(named, value);
        else if (param && param->type == CW_PARAM_TEXTS && json_is_string(value))
            json_object_set_new(named, param->name, json_pack("[O]", value));
        else if (param)
            json_object_set(named, param->name, value);
        else if (!refuse_unknown(command, NULL, error))
            return NULL;
    }
    return json_incref(named);
}

static json_t *default_of(const cw_param *param) {
    if (!param->otherwise)
        return NULL;
    return param->type == CW_PARAM_FLAG ? json_true() : json_integer(param->otherwise);
}

static bool add_checked(const cw_command *command, const cw_param *param, json_t *value,
                        json_t *checked, json_t *details, cw_error *error) {
    if (value && !json_is_null(value))
        return json_object_set_new_nocheck(checked, param->name,
                                           check_value(param, value, details, error)) == 0;
    if (param->required)
        return cw_fail(error, CW_INVALID_ARGUMENT, "%s needs `%s`: %s", command->name, param->name,
                       param->help);
    json_object_set_new_nocheck(checked, param->name, default_of(param));
    return true;
}

json_t *cw_params_check(const cw_command *command, const json_t *given, json_t *details,
                        cw_error *error) {
    json_auto_t *by_name = json_is_array(given) ? name_positions(command, given, error) : NULL;
    if (json_is_array(given) && !(given = by_name))
        return NULL;
    if (given && !json_is_object(given) && !json_is_null(given)) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "`params` must be an object or a list.");
        return NULL;
    }
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)given, name, value) {
        if (!param_named(command, name) && !refuse_unknown(command, name, error)) {
            cw_json_set_text(details, "parameter", name);
            return NULL;
        }
    }
    json_auto_t *checked = json_object();
    const cw_param *param;
    for (size_t i = 0; (param = cw_command_param(command, i)); i++)
        if (!add_checked(command, param, json_object_get(given, param->name), checked, details,
                         error)) {
            cw_json_set_text(details, "parameter", param->name);
            return NULL;
        }
    return json_incref(checked);
}

static json_t *text_schema(const cw_param *param) {
    json_t *schema = json_pack("{ss}", "type", "string");
    if (!param->choices)
        return schema;
    json_t *choices = json_array();
    for (const char *const *choice = param->choices; *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    json_object_set_new(schema, "enum", choices);
    return schema;
}

static json_t *type_schema(const cw_param *param) {
    switch (param->type) {
    case CW_PARAM_INTEGER:
        return json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)param->min,
                         "maximum", (json_int_t)param->max);
    case CW_PARAM_FLAG: return json_pack("{ss}", "type", "boolean");
    case CW_PARAM_TEXT: return text_schema(param);
    case CW_PARAM_TEXTS:
        return json_pack("{ss so si}", "type", "array", "items", text_schema(param), "minItems", 1);
    default: return json_pack("{s[ss]}", "type", "string", "integer");
    }
}

json_t *cw_params_schema(const cw_command *command) {
    json_t *properties = json_object(), *required = json_array();
    const cw_param *param;
    for (size_t i = 0; (param = cw_command_param(command, i)); i++) {
        json_t *schema = type_schema(param);
        cw_json_set_text(schema, "description", param->help);
        json_object_set_new(schema, "default", default_of(param));
        json_object_set_new(properties, param->name, schema);
        if (param->required)
            json_array_append_new(required, json_string(param->name));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}
