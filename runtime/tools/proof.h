/* Running a profile's proof.lua, which plays the game, records marks, and states checks on them. */
#ifndef CW_PROOF_H
#define CW_PROOF_H

#include "runtime/play/play.h"

typedef struct cw_check {
    char *label;
    int function; /* a reference in the profile's sandbox */
} cw_check;

typedef struct cw_proof {
    cw_play *play;    /* with the profile as a draft */
    GPtrArray *marks; /* of cw_memory */
    GArray *checks;   /* of cw_check */
    uint64_t frames;  /* played */
    cw_error stopped; /* why the script did not reach its end, or CW_OK */
    struct cw_proving *proving;
} cw_proof;

/* Plays the proof of the profile in `options->profile`. Fails if the profile does not load, does
 * not list the ROM or has no proof; a script that stops early is reported in `stopped`. */
cw_proof *cw_proof_play(cw_rom *rom, const cw_play_options *options, cw_error *error);
void cw_proof_free(cw_proof *proof);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_proof, cw_proof_free)

/* Evaluates a check on its marks, with the fields laid out as they are now. `why` may be NULL. */
bool cw_proof_check(cw_proof *proof, guint index, cw_error *why);

#endif
