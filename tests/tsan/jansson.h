/* Stands before Jansson's header, whose reference counting the sanitizer misjudges: it peeks at an
 * atomic count with a plain read, and drops a container's children inside the library. */
#ifndef CW_TSAN_JANSSON_H
#define CW_TSAN_JANSSON_H

struct json_t;
__attribute__((no_sanitize_thread)) static inline struct json_t *json_incref(struct json_t *json);
__attribute__((no_sanitize_thread)) static inline void jansson_decref(struct json_t *json);

#define json_decref jansson_decref
#define json_decrefp jansson_decrefp
#include_next <jansson.h>
#undef json_decref
#undef json_decrefp

/* In ordering.c. */
void json_decref(json_t *json);

static inline void json_decrefp(json_t **json) {
    json_decref(*json);
}

#endif
