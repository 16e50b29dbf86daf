#ifndef CW_OBSERVE_H
#define CW_OBSERVE_H

#include "runtime/profile/profile.h"

/* The `data` of any observation but `fields`, from live or recorded memory, as new JSON. */
json_t *cw_observe(cw_profile *profile, const cw_memory *memory, const char *kind, cw_error *error);

#endif
