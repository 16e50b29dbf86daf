/* The SQLite file that holds one run: opening, upgrading, and statements whose failures become
 * store_failed. Users' text reaches a query only as a bound value. */
#ifndef CW_DATABASE_H
#define CW_DATABASE_H

#include "drivers/support.h"

#include <sqlite3.h>

typedef struct cw_database {
    sqlite3 *sqlite;
    char *path;
    GHashTable *statements; /* by the address of their text */
    bool syncs;             /* commits reach the disk */
    unsigned generation;    /* of the process that opened it */
} cw_database;

/* Step n turns format n into format n + 1, and so the first makes a new file. */
typedef struct cw_schema {
    const char *const *steps;
    int count;
} cw_schema;

extern const cw_schema cw_run_schema;

/* With `writable`, creates the file or upgrades it after a backup. A later format is refused. */
cw_database *cw_database_open(const char *path, const cw_schema *schema, bool writable,
                              cw_error *error);
void cw_database_close(cw_database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_database, cw_database_close)

/* A forked process has none of its parent's locks, so it may neither use nor close its files. */
bool cw_database_is_inherited(const cw_database *database);

/* A statement that is reset when it goes out of scope. */
typedef sqlite3_stmt cw_query;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_query, sqlite3_reset)

/* Prepares `sql`, which must be a literal, and binds one argument for each letter of `types`:
 * i an int64_t, t a text or NULL, b a pointer or NULL and then a size_t. They are borrowed. */
cw_query *cw_database_query(cw_database *database, cw_error *error, const char *sql,
                            const char *types, ...);

/* Steps a query, which may be NULL after a failure. `*has_row` is false at the end. */
bool cw_query_step(cw_database *database, cw_query *query, bool *has_row, cw_error *error);

/* cw_database_query for a statement that returns no rows, run to its end. */
#define cw_database_run(database, error, ...)                                                      \
    cw_query_finish(database, cw_database_query(database, error, __VA_ARGS__), error)
bool cw_query_finish(cw_database *database, cw_query *query, cw_error *error);

static inline const char *cw_query_text(cw_query *query, int column) {
    return (const char *)sqlite3_column_text(query, column);
}

/* Says whether the next commit is synced. Inside a transaction the earlier choice stands. */
bool cw_database_set_sync(cw_database *database, bool syncs, cw_error *error);
/* Opens a transaction unless one is open. */
bool cw_database_begin(cw_database *database, bool syncs, cw_error *error);
/* These do nothing outside a transaction. */
bool cw_database_commit(cw_database *database, cw_error *error);
void cw_database_rollback(cw_database *database);

/* Writes a consistent copy to a new file, also while another process writes. */
bool cw_database_copy(cw_database *database, const char *path, cw_error *error);
/* Deletes the file with its write-ahead log. */
void cw_database_unlink(const char *path);

#endif
