/* verified.json: for each ROM, the digest of the profile that was proven on it, and the fields. */
#ifndef CW_RECEIPT_H
#define CW_RECEIPT_H

#include "runtime/profile/profile.h"

/* The gate. If the receipt covers this ROM and the profile as loaded, marks the profile verified
 * and its listed fields proven. Otherwise says why not, as semantic_state_unavailable. */
bool cw_receipt_apply(cw_profile *profile, const cw_rom *rom, cw_error *error);

/* Records the fields that are marked proven, beside the entries of other ROMs. */
bool cw_receipt_write(const cw_profile *profile, const cw_rom *rom, cw_error *error);

/* Takes this ROM's entry out, after a proof has failed. */
bool cw_receipt_withdraw(const cw_profile *profile, const cw_rom *rom, cw_error *error);

#endif
