/* The verifier: which of a profile's fields its proof really proves. */
#ifndef CW_VERIFY_H
#define CW_VERIFY_H

#include "runtime/play/play.h"

/* Plays the proof of `options->profile`, judges each field, and writes the receipt for those that
 * are proven, or withdraws it if a check fails. Returns a new report:
 *
 *     {verified, profile, rom, core, frames, checks, failures: [{check, reason}],
 *      fields: [{path, proven, by | reason, indistinguishable}], receipt}
 *
 * `verified` is true when every check passed and every field is proven. A glyph sheet counts
 * as a field. With `second_core`, which may be NULL, the checks must pass there too, and the report
 * has `second_core`: {name, disagreements}, the fields that the checks saw otherwise on it. */
json_t *cw_verify(cw_rom *rom, const cw_play_options *options, const char *second_core,
                  cw_error *error);

#endif
