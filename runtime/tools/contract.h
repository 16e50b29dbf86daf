/* Milestone contracts: ordered conditions on valid numbers, which a run earns or does not.
 * A contract is held as the JSON of its file, which docs/contracts.md describes. */
#ifndef CW_CONTRACT_H
#define CW_CONTRACT_H

#include "runtime/tools/audit.h"
#include "runtime/tools/gauges.h"

enum { CW_CONTRACT_FORMAT = 1, CW_MAX_MILESTONES = 256, CW_MAX_CONTRACT_FRAMES = 100000000 };

/* ---- contract.c ---- */

/* Checks the whole file, and that it is for this ROM. */
json_t *cw_contract_read(const char *path, const cw_rom *rom, cw_error *error);
bool cw_contract_write(const json_t *contract, const char *path, cw_error *error);
/* "score >= 3". The caller frees it. */
char *cw_milestone_describe(const json_t *milestone);

/* A milestone is reached when its condition comes true: it must have been false or invalid before,
 * so that what lies in memory at power-on earns nothing. */
typedef struct cw_progress {
    size_t earned;
    bool armed[CW_MAX_MILESTONES], reached[CW_MAX_MILESTONES];
    uint64_t frames[CW_MAX_MILESTONES];
} cw_progress;

/* The onlooker that awards milestones. */
typedef struct cw_referee {
    cw_onlooker onlooker;
    const json_t *contract;
    bool in_any_order;
    cw_gauges *gauges;
    size_t count;
    int64_t least[CW_MAX_MILESTONES], most[CW_MAX_MILESTONES];
    cw_progress now, best; /* along the present line of play; along the one that got furthest */
} cw_referee;

cw_referee *cw_referee_new(const json_t *contract, bool in_any_order);
void cw_referee_free(cw_referee *referee);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_referee, cw_referee_free)

/* cw_audit's report, with `earned`, `of`, `milestones` and `calibrated_frames`. It is accepted only
 * if all are earned. */
json_t *cw_contract_verify(const json_t *contract, cw_run *run, cw_rom *rom,
                           const cw_play_options *options, cw_error *error);

/* ---- contract_derive.c ---- */

typedef struct cw_derive_options {
    cw_play_options play;
    const char *discovery;     /* the path of Playproof's document, in place of the profile */
    char **counters, **places; /* names, ending in NULL; either may be NULL */
} cw_derive_options;

/* cw_audit's report, with a `contract` if it is accepted. That may have no milestone. */
json_t *cw_contract_derive(cw_run *run, cw_rom *rom, const cw_derive_options *options,
                           cw_error *error);

/* ---- contract_calibrate.c ---- */

/* Plays each trivial policy for `frames`, and moves what any of them reaches from the contract's
 * `milestones` to its `calibration`. */
bool cw_contract_calibrate(json_t *contract, cw_rom *rom, const cw_play_options *options,
                           int64_t frames, cw_error *error);

#endif
