/* Choosing a ROM's profile, by its digest. */
#ifndef CW_CATALOG_H
#define CW_CATALOG_H

#include "runtime/profile/profile.h"

typedef struct cw_choice {
    cw_profile *profile; /* loaded, with no field declared yet; or NULL */
    cw_error reason;     /* why there is none: profile_error or semantic_state_unavailable */
    bool from_user;      /* it is from the user's own folder of profiles */
} cw_choice;

/* `wanted` is a folder, "none", or NULL to search the user's profiles and then those that ship.
 * Fails only on bad input: a folder without a profile, or two profiles that claim the ROM.
 * A profile that does not load is a reason, so that raw play goes on. */
bool cw_catalog_choose(const cw_rom *rom, const char *wanted, bool draft, cw_choice *choice,
                       cw_error *error);

#endif
