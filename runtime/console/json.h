/* Shorthands over Jansson for reading and filling objects. All of them accept NULL to read. */
#ifndef CW_JSON_H
#define CW_JSON_H

#include "drivers/probes.h"

#include <jansson.h>

static inline const char *cw_json_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline int64_t cw_json_int(const json_t *object, const char *key, int64_t otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static inline bool cw_json_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline void cw_json_set_int(json_t *object, const char *key, int64_t value) {
    json_object_set_new_nocheck(object, key, json_integer(value));
}

static inline void cw_json_set_flag(json_t *object, const char *key, bool value) {
    json_object_set_new_nocheck(object, key, json_boolean(value));
}

/* Any bytes, such as a path, as a JSON string. NULL gives null. */
json_t *cw_json_string(const char *text);

static inline void cw_json_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new_nocheck(object, key, cw_json_string(text));
}

/* Whether a list holds this text. */
bool cw_json_lists(const json_t *list, const char *text);

/* "a, b, c" from a list of strings or, with `key`, of objects. The caller frees it. */
char *cw_json_join(const json_t *list, const char *key);

/* A new object of their values by name. */
json_t *cw_json_registers(const cw_registers *registers);

/* Appends the value as one line, without the line's end. */
void cw_json_append(GString *out, const json_t *value);

#endif
