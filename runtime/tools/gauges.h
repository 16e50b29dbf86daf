/* The numbers that a contract speaks of: a profile's fields, or a discovery document's channels. */
#ifndef CW_GAUGES_H
#define CW_GAUGES_H

#include "runtime/play/play.h"

typedef struct cw_gauges {
    size_t count;
    int64_t *values;
    bool *valid;
    int *fields;                 /* the profile's handles, or NULL */
    struct cw_channel *channels; /* or NULL */
} cw_gauges;

/* `names` is a list of texts. They are keys of `channels` or, if that is NULL, paths of fields. */
cw_gauges *cw_gauges_new(cw_play *play, const json_t *names, const json_t *channels,
                         cw_error *error);
void cw_gauges_free(cw_gauges *gauges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_gauges, cw_gauges_free)

/* Fills `values` and `valid`. */
bool cw_gauges_read(cw_gauges *gauges, cw_play *play, cw_error *error);

/* A new list of the paths of the numbers that the profile marks as `progress` or, if there are
 * none, of all that could be. `*marked` says which. */
json_t *cw_gauges_of_profile(cw_play *play, bool *marked);

#endif
