/* A parser of ours, as something to feed arbitrary bytes. README.md says how the targets run. */
#ifndef CW_FUZZ_TARGET_H
#define CW_FUZZ_TARGET_H

#include "runtime/play/play.h"

#define CARTS CW_TESTS_DIR "/carts/"

typedef struct fuzz_target {
    const char *name;
    /* Adds good inputs, as GBytes. */
    void (*seed)(GPtrArray *seeds);
    /* Whether the parser accepted the input. Aborts if a property does not hold. */
    bool (*feed)(GBytes *input);
    uint32_t rounds; /* how many mutations the property test has time for */
} fuzz_target;

extern const fuzz_target fuzz_movie, fuzz_bk2, fuzz_checkpoint, fuzz_state_gb, fuzz_state_gba,
    fuzz_state_gambatte, fuzz_state_nestopia, fuzz_symbols, fuzz_request, fuzz_request_on_map,
    fuzz_contract, fuzz_trace;

/* Ending in NULL. */
extern const fuzz_target *const fuzz_targets[];

/* The target's good inputs, and what fuzzing once found, from found/NAME/. */
GPtrArray *fuzz_seeds(const fuzz_target *target);
GPtrArray *fuzz_findings(const fuzz_target *target);

void fuzz_add_text(GPtrArray *seeds, const char *text);
void fuzz_add_file(GPtrArray *seeds, const char *path);

/* A folder that is removed at the exit. */
const char *fuzz_folder(void);
/* Writes a file there, and returns its path to free. */
char *fuzz_write(const char *name, GBytes *contents);

/* A play of one of our cartridges that has run a little. `core` and `profile` may be NULL. */
cw_play *fuzz_open(const char *cart, const char *core, const char *profile);

/* Aborts unless the error is one that a user can be shown. Returns false. */
bool fuzz_refused(const cw_error *error);

#endif
