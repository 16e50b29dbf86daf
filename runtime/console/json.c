#include "runtime/console/json.h"

json_t *cw_json_string(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *cw_json_registers(const cw_registers *registers) {
    json_t *object = json_object();
    for (int i = 0; i < registers->count; i++)
        json_object_set_new(object, registers->each[i].name,
                            json_integer(registers->each[i].value));
    return object;
}

bool cw_json_lists(const json_t *list, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_strcmp0(json_string_value(json_array_get(list, i)), text) == 0)
            return true;
    return false;
}

char *cw_json_join(const json_t *list, const char *key) {
    GString *text = g_string_new("");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *part = key ? cw_json_text(item, key) : json_string_value(item);
        g_string_append_printf(text, "%s%s", i ? ", " : "", part ?: "?");
    }
    return g_string_free(text, false);
}

static int append_part(const char *part, size_t size, void *out) {
    g_string_append_len(out, part, (gssize)size);
    return 0;
}

void cw_json_append(GString *out, const json_t *value) {
    json_dump_callback(value, append_part, out, JSON_COMPACT | JSON_ENCODE_ANY);
}
