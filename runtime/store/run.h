/* A run in the store: one database file, named by a hash of the run's name, and a lock beside it.
 * One process writes to a run, and any number read. */
#ifndef CW_RUN_H
#define CW_RUN_H

#include "runtime/console/hash.h"
#include "runtime/console/json.h"
#include "runtime/store/database.h"

enum { CW_MAX_NAME_SIZE = 200 }; /* of a run's name, a label or an action_id */

/* CW_LOCK_ONLY leaves the file unopened, so it need not be there, or be whole. */
typedef enum cw_access { CW_READ, CW_WRITE, CW_CREATE_OR_WRITE, CW_LOCK_ONLY } cw_access;

typedef struct cw_run {
    cw_database *database;
    char *name;
    char *lock_path;
    int lock;      /* -1 for a reader */
    bool is_loose; /* opened by its path: it may be a stranger's, so its "local" reads as null */
    /* The newest entry of the journal; -1 and zeros in a run that has not begun. */
    int64_t head;
    uint8_t chain[CW_SHA256_SIZE];
} cw_run;

/* The folder `store` or, if that is NULL, the default one. The caller frees it. */
char *cw_store_dir(const char *store);
/* The file of the run with this name. The caller frees it. */
char *cw_run_path(const char *store, const char *name);
/* Refuses what cannot be a name or a label. `what` is for the message. */
bool cw_check_name(const char *name, const char *what, cw_error *error);

cw_run *cw_run_open(const char *store, const char *name, cw_access access, cw_error *error);
/* A run's file by its path: an exported one, or one found in a store. It takes no lock. */
cw_run *cw_run_open_file(const char *path, bool writable, cw_error *error);
/* A run that never began leaves no file. */
void cw_run_close(cw_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_run, cw_run_close)

/* Says that the store has no such run. Returns false. */
bool cw_run_refuse_unknown(const char *store, const char *name, cw_error *error);

/* Undoes what is not committed, and reads the journal's head again. */
bool cw_run_rewind(cw_run *run, cw_error *error);

/* Who has the run open for writing, as text to free, or NULL. */
char *cw_run_holder(const char *path);

/* "name"; "settings", the run's identity as it is now; and "local", the paths on this machine.
 * A key that is not set reads as JSON null. */
json_t *cw_run_meta(cw_run *run, const char *key, cw_error *error);
bool cw_run_set_meta(cw_run *run, const char *key, const json_t *value, cw_error *error);

/* ---- blobs.c: states, saves and pictures, compressed and stored once ---- */

enum { CW_MAX_BLOB_SIZE = 256 * 1024 * 1024 };

GBytes *cw_pack(GBytes *plain);
/* NULL if the bytes are damaged or unpack beyond CW_MAX_BLOB_SIZE. */
GBytes *cw_unpack(const void *packed, size_t size);

bool cw_blob_put(cw_run *run, GBytes *bytes, uint8_t sha256[CW_SHA256_SIZE], cw_error *error);
/* Refuses with checkpoint_corrupt unless the bytes have that digest. */
GBytes *cw_blob_get(cw_run *run, const uint8_t sha256[CW_SHA256_SIZE], cw_error *error);
/* Deletes the blob unless a checkpoint or the journal names it. */
bool cw_blob_release(cw_run *run, const uint8_t sha256[CW_SHA256_SIZE], cw_error *error);

#endif
