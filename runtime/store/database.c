#include "runtime/store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x43575255 /* "CWRU" */, BUSY_TIMEOUT_MS = 10000 };

/* Documented in docs/formats.md. A released step never changes: add another. */
static const char *const run_steps[] = {
    "CREATE TABLE meta(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE blobs(id INTEGER PRIMARY KEY, sha256 BLOB NOT NULL UNIQUE, zstd BLOB NOT NULL);"
    "CREATE TABLE journal(seq INTEGER PRIMARY KEY, frame INTEGER NOT NULL, method TEXT NOT NULL,"
    "  params TEXT NOT NULL, result TEXT NOT NULL, actor TEXT, action_id TEXT, side TEXT,"
    "  inputs BLOB, blob BLOB, digests BLOB, chain BLOB NOT NULL);"
    "CREATE UNIQUE INDEX journal_action ON journal(action_id) WHERE action_id IS NOT NULL;"
    "CREATE INDEX journal_blob ON journal(blob) WHERE blob IS NOT NULL;"
    "CREATE TABLE checkpoints(id INTEGER PRIMARY KEY AUTOINCREMENT, seq INTEGER,"
    "  kind TEXT NOT NULL, prunable INTEGER NOT NULL, label TEXT, info TEXT NOT NULL,"
    "  state BLOB NOT NULL, save BLOB, picture BLOB);"
    "CREATE INDEX checkpoints_label ON checkpoints(label) WHERE label IS NOT NULL;"
    "CREATE INDEX checkpoints_prunable ON checkpoints(id) WHERE prunable;"
    "CREATE INDEX checkpoints_state ON checkpoints(state);"
    "CREATE INDEX checkpoints_save ON checkpoints(save);"
    "CREATE INDEX checkpoints_picture ON checkpoints(picture);",
};

const cw_schema cw_run_schema = {run_steps, G_N_ELEMENTS(run_steps)};

/* How many forks lie between the first process and this one. */
static unsigned generation;

static void count_fork(void) {
    generation++;
}

__attribute__((constructor)) static void count_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

bool cw_database_is_inherited(const cw_database *database) {
    return database->generation != generation;
}

static bool check_owner(const cw_database *database, cw_error *error) {
    return !cw_database_is_inherited(database) ||
           cw_fail(error, CW_STORE_FAILED,
                   "The run %s was opened before this process was forked, and stays with the "
                   "parent. Open a console of its own in each process.",
                   database->path);
}

static bool failed(const cw_database *database, cw_error *error) {
    int code = sqlite3_errcode(database->sqlite), cause = sqlite3_system_errno(database->sqlite);
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is damaged, or is not a run: %s.",
                       database->path, sqlite3_errmsg(database->sqlite));
    bool has_cause = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    return cw_fail(error, CW_STORE_FAILED, "The store failed on %s: %s%s%s.", database->path,
                   sqlite3_errmsg(database->sqlite), has_cause ? ": " : "",
                   has_cause ? g_strerror(cause) : "");
}

static bool execute(cw_database *database, const char *sql, cw_error *error) {
    return check_owner(database, error) &&
           (sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL) == SQLITE_OK ||
            failed(database, error));
}

cw_query *cw_database_query(cw_database *database, cw_error *error, const char *sql,
                            const char *types, ...) {
    if (!check_owner(database, error))
        return NULL;
    cw_query *query = g_hash_table_lookup(database->statements, sql);
    if (!query) {
        if (sqlite3_prepare_v3(database->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &query,
                               NULL) != SQLITE_OK) {
            failed(database, error);
            return NULL;
        }
        g_hash_table_insert(database->statements, (char *)sql, query);
    }
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i') {
            sqlite3_bind_int64(query, i + 1, va_arg(arguments, int64_t));
        } else if (types[i] == 't') {
            sqlite3_bind_text(query, i + 1, va_arg(arguments, const char *), -1, SQLITE_STATIC);
        } else {
            const void *data = va_arg(arguments, const void *);
            sqlite3_bind_blob64(query, i + 1, data, va_arg(arguments, size_t), SQLITE_STATIC);
        }
    }
    va_end(arguments);
    return query;
}

bool cw_query_step(cw_database *database, cw_query *query, bool *has_row, cw_error *error) {
    int status = query ? sqlite3_step(query) : SQLITE_ERROR;
    *has_row = status == SQLITE_ROW;
    return query && (*has_row || status == SQLITE_DONE || failed(database, error));
}

bool cw_query_finish(cw_database *database, cw_query *query, cw_error *error) {
    g_autoptr(cw_query) scoped = query;
    bool has_row;
    return cw_query_step(database, scoped, &has_row, error);
}

bool cw_database_set_sync(cw_database *database, bool syncs, cw_error *error) {
    if (syncs == database->syncs || !sqlite3_get_autocommit(database->sqlite))
        return true;
    if (!execute(database, syncs ? "PRAGMA synchronous=FULL" : "PRAGMA synchronous=NORMAL", error))
        return false;
    database->syncs = syncs;
    return true;
}

bool cw_database_begin(cw_database *database, bool syncs, cw_error *error) {
    return !sqlite3_get_autocommit(database->sqlite) ||
           (cw_database_set_sync(database, syncs, error) &&
            cw_database_run(database, error, "BEGIN IMMEDIATE", ""));
}

bool cw_database_commit(cw_database *database, cw_error *error) {
    return sqlite3_get_autocommit(database->sqlite) ||
           cw_database_run(database, error, "COMMIT", "");
}

void cw_database_rollback(cw_database *database) {
    if (!sqlite3_get_autocommit(database->sqlite))
        execute(database, "ROLLBACK", NULL);
}

bool cw_database_copy(cw_database *database, const char *path, cw_error *error) {
    if (!cw_database_run(database, error, "VACUUM INTO ?", "t", path))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = fd >= 0 && fsync(fd) == 0;
    if (!synced)
        cw_error_set(error, CW_STORE_FAILED, "Cannot write %s: %s.", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return synced;
}

void cw_database_unlink(const char *path) {
    static const char *const endings[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *file = g_strconcat(path, endings[i], NULL);
        unlink(file);
    }
}

static bool read_format(cw_database *database, int *format, cw_error *error) {
    g_autoptr(cw_query) query = cw_database_query(
        database, error,
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
        "  FROM pragma_user_version, pragma_application_id",
        "");
    bool has_row;
    if (!cw_query_step(database, query, &has_row, error))
        return false;
    *format = sqlite3_column_int(query, 0);
    bool is_blank = *format == 0 && sqlite3_column_int(query, 2) == 0;
    return is_blank || (*format > 0 && sqlite3_column_int(query, 1) == APPLICATION_ID) ||
           cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s is not a Cartwright run.", database->path);
}

static bool upgrade(cw_database *database, const cw_schema *schema, int format, cw_error *error) {
    g_autofree char *backup = g_strdup_printf("%s.format-%d", database->path, format);
    if (format > 0) {
        unlink(backup); /* of an upgrade that did not finish */
        if (!cw_database_copy(database, backup, error))
            return false;
    }
    g_autoptr(GString) sql = g_string_new("BEGIN IMMEDIATE;");
    for (int step = format; step < schema->count; step++)
        g_string_append(sql, schema->steps[step]);
    g_string_append_printf(sql, ";PRAGMA application_id=%d; PRAGMA user_version=%d; COMMIT",
                           APPLICATION_ID, schema->count);
    return execute(database, sql->str, error);
}

static bool prepare(cw_database *database, const cw_schema *schema, bool writable,
                    cw_error *error) {
    /* A run may come from a stranger, so nothing in its schema gets to run. */
    sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_busy_timeout(database->sqlite, BUSY_TIMEOUT_MS);
    int format;
    if (!execute(database, "PRAGMA cell_size_check=ON", error) ||
        !read_format(database, &format, error))
        return false;
    if (format > schema->count)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "%s has format %d, and this Cartwright reads up to format %d. Upgrade it.",
                       database->path, format, schema->count);
    if (!writable)
        return format > 0 ||
               cw_fail(error, CW_CHECKPOINT_CORRUPT, "%s holds no run.", database->path);
    /* A run mostly appends, so a larger cache would only make each console grow for hours. A
     * long read by another process makes the log grow, and without a limit it never shrinks. */
    return execute(database,
                   "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-256;"
                   "PRAGMA journal_size_limit=16777216",
                   error) &&
           (format == schema->count || upgrade(database, schema, format, error));
}

static void finalize(void *query) {
    sqlite3_finalize(query);
}

cw_database *cw_database_open(const char *path, const cw_schema *schema, bool writable,
                              cw_error *error) {
    g_autoptr(cw_database) database = g_new0(cw_database, 1);
    database->path = g_canonicalize_filename(path, NULL); /* so that it is never read as a URI */
    database->generation = generation;
    database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    /* A reader opens it for writing too, where it may: only then does it clear the log away. */
    int flags = SQLITE_OPEN_READWRITE | (writable ? SQLITE_OPEN_CREATE : 0);
    bool opened = sqlite3_open_v2(database->path, &database->sqlite, flags | SQLITE_OPEN_NOMUTEX,
                                  NULL) == SQLITE_OK;
    if (opened ? !prepare(database, schema, writable, error) : !failed(database, error))
        return NULL;
    return g_steal_pointer(&database);
}

void cw_database_close(cw_database *database) {
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->sqlite);
    g_free(database->path);
    g_free(database);
}
