/* Where a profile's fields lie, as a trace carries it, so that a difference can be named without
 * the profile or the ROM. */
#ifndef CW_TRACE_FIELDS_H
#define CW_TRACE_FIELDS_H

#include "runtime/console/json.h"
#include "runtime/profile/profile.h"
#include "runtime/tools/trace/ram.h"

/* A new list of the fields that are served and have an address. */
json_t *cw_trace_fields_describe(const cw_profile *profile);

typedef struct cw_trace_field {
    char *path; /* "party[2].hp" */
    const cw_trace_bank *bank;
    uint32_t offset, size; /* within the bank */
    uint32_t mask;         /* of its bits in the first four bytes, little-endian; zero for all */
    bool is_pointer;
    uint32_t target; /* as it was followed */
} cw_trace_field;

/* The fields that lie in a trace's RAM. Start with zeros and `described`, which may be any JSON. */
typedef struct cw_trace_fields {
    const json_t *described;
    GArray *located; /* of cw_trace_field; the caller frees it */
    size_t ram_size;
} cw_trace_fields;

/* Brings `located` up to date with the pointers in `ram`. It stops at 65,536 fields and elements.
 */
void cw_trace_fields_locate(cw_trace_fields *fields, const GArray *ram);

#endif
