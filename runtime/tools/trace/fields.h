/* Where a profile's fields lie, as a trace carries it, so that a difference can be named without
 * the profile or the ROM. */
#ifndef CW_TRACE_FIELDS_H
#define CW_TRACE_FIELDS_H

#include "runtime/console/json.h"
#include "runtime/profile/profile.h"
#include "runtime/tools/trace/ram.h"

/* A new list of the fields that are served and have an address. */
json_t *cw_trace_fields_describe(const cw_profile *profile);

/* A field's bytes as they lie now. `path` lasts for the call. */
typedef struct cw_trace_field {
    const char *path; /* "party[2].hp" */
    const cw_trace_bank *bank;
    uint32_t address, size;
    uint32_t mask; /* of its bits in the first four bytes, little-endian; zero for all */
} cw_trace_field;

/* Returns false to end the walk. */
typedef bool cw_trace_field_visitor(const cw_trace_field *field, void *context);

/* Visits the fields that lie in `ram`, following pointers through it. It takes any JSON, and
 * gives up after 65,536 fields and elements. */
void cw_trace_fields_walk(const json_t *fields, const GArray *ram, cw_trace_field_visitor *visit,
                          void *context);

#endif
