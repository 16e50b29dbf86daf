/* Checkpoints: in a run, as a file of their own, and pinned in a store by that file's digest. */
#ifndef CW_CHECKPOINT_H
#define CW_CHECKPOINT_H

#include "runtime/store/run.h"

enum { CW_KEPT_AUTOSAVES = 16 };

typedef struct cw_checkpoint {
    int64_t id;  /* users write it "cp-12" */
    int64_t seq; /* the journal entry that it follows; -1 for one from elsewhere */
    char *kind;  /* "start", "manual", "auto", "left" (by a restore or reset), "imported" */
    char *label;
    json_t *info;    /* frame, created, rom, core */
    GBytes *state;   /* a snapshot */
    GBytes *save;    /* the battery save, which outlives the core; or NULL */
    GBytes *picture; /* PNG, or NULL */
} cw_checkpoint;

void cw_checkpoint_free(cw_checkpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_checkpoint, cw_checkpoint_free)

/* New "cp-12". */
json_t *cw_checkpoint_id(int64_t id);
bool cw_check_label(const char *label, cw_error *error);

/* Stores it in the open transaction, and sets its id. */
bool cw_checkpoint_add(cw_run *run, cw_checkpoint *checkpoint, cw_error *error);

/* By id, or the newest with that label; with NULL, the newest of the run's own. Whole and checked.
 */
cw_checkpoint *cw_checkpoint_load(cw_run *run, const char *name, cw_error *error);

/* A new list, oldest first, of the newest `limit` whose id is below `before`. */
json_t *cw_checkpoint_list(cw_run *run, int64_t before, int64_t limit, cw_error *error);
/* The number in an id such as "cp-12", or -1. */
int64_t cw_checkpoint_number(const char *id);

/* Exempts an autosave from pruning, because the journal is about to name it. */
bool cw_checkpoint_keep(cw_run *run, int64_t id, cw_error *error);
/* Deletes all but the newest `keep` autosaves. `removed` may be NULL. */
bool cw_checkpoint_prune(cw_run *run, int64_t keep, int64_t *removed, cw_error *error);

/* ---- checkpoint_file.c ---- */

GBytes *cw_checkpoint_encode(const cw_checkpoint *checkpoint);
bool cw_checkpoint_is_file(GBytes *bytes);
/* Checks the whole file. `name` is for messages. */
cw_checkpoint *cw_checkpoint_decode(GBytes *file, const char *name, cw_error *error);

/* Keeps a checkpoint in the store under the digest of its file. */
bool cw_checkpoint_pin(const char *store, const cw_checkpoint *checkpoint,
                       char sha256[CW_SHA256_HEX_SIZE], cw_error *error);
/* The bytes of a file, given by its path or as the digest of a pinned checkpoint. */
GBytes *cw_checkpoint_read(const char *store, const char *path_or_digest, cw_error *error);

#endif
