#include "runtime/store/run.h"

#include "runtime/console/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

char *cw_store_dir(const char *store) {
    return store ? g_canonicalize_filename(store, NULL) : cw_user_path("savestates", "savestates");
}

char *cw_run_path(const char *store, const char *name) {
    char digest[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(name, strlen(name), digest);
    g_autofree char *dir = cw_store_dir(store);
    return g_strdup_printf("%s/%.32s.run", dir, digest);
}

bool cw_check_name(const char *name, const char *what, cw_error *error) {
    if (strlen(name) > CW_MAX_NAME_SIZE)
        return cw_fail(error, CW_BOUND_EXCEEDED, "%s may have at most %d bytes.", what,
                       CW_MAX_NAME_SIZE);
    bool is_text = *name && g_utf8_validate(name, -1, NULL);
    for (const char *at = name; is_text && *at; at = g_utf8_next_char(at))
        is_text = !g_unichar_iscntrl(g_utf8_get_char(at));
    return is_text ||
           cw_fail(error, CW_INVALID_ARGUMENT,
                   "%s must be UTF-8 text, not empty, with no control characters.", what);
}

static char *lock_path_of(const char *path) {
    return g_strconcat(path, ".lock", NULL);
}

char *cw_run_holder(const char *path) {
    g_autofree char *lock_path = lock_path_of(path);
    int fd = open(lock_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct flock lock = {.l_type = F_WRLCK};
    char text[256] = "";
    bool held = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    bool named = held && read(fd, text, sizeof text - 1) > 0;
    close(fd);
    return held ? g_utf8_make_valid(named ? text : "a process that is just starting", -1) : NULL;
}

static bool still_named(int fd, const char *path) {
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* The kernel drops the lock when its process dies, however that happens. A holder deletes the
 * file before it lets go, so a lock on a file that has lost its name is tried again. */
static bool take_lock(cw_run *run, const char *path, cw_error *error) {
    g_autofree char *dir = g_path_get_dirname(path);
    run->lock_path = lock_path_of(path);
    for (int fd; run->lock < 0;) {
        if (g_mkdir_with_parents(dir, 0777) != 0 ||
            (fd = open(run->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
            return cw_fail(error, CW_STORE_FAILED,
                           "Cannot write to the store %s: %s. Choose another with --store.", dir,
                           g_strerror(errno));
        bool locked = fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
        if (locked && still_named(fd, run->lock_path))
            run->lock = fd;
        else
            close(fd);
        if (!locked) {
            g_autofree char *holder = cw_run_holder(path);
            return cw_fail(error, CW_RUN_IN_USE,
                           "The run \"%s\" is in use by %s. Stop it, or fork the run.", run->name,
                           holder ?: "another process");
        }
    }
    if (ftruncate(run->lock, 0) == 0)
        dprintf(run->lock, "process %d (%s) on %s", (int)getpid(), program_invocation_short_name,
                g_get_host_name());
    return true;
}

bool cw_run_rewind(cw_run *run, cw_error *error) {
    cw_database_rollback(run->database);
    g_autoptr(cw_query) query = cw_database_query(
        run->database, error, "SELECT seq, chain FROM journal ORDER BY seq DESC LIMIT 1", "");
    bool has_row;
    if (!cw_query_step(run->database, query, &has_row, error))
        return false;
    run->head = has_row ? sqlite3_column_int64(query, 0) : -1;
    memset(run->chain, 0, sizeof run->chain);
    if (has_row && sqlite3_column_bytes(query, 1) == CW_SHA256_SIZE)
        memcpy(run->chain, sqlite3_column_blob(query, 1), CW_SHA256_SIZE);
    return true;
}

static cw_run *new_run(void) {
    cw_run *run = g_new0(cw_run, 1);
    run->lock = -1;
    return run;
}

static bool attach(cw_run *run, const char *path, bool writable, cw_error *error) {
    run->database = cw_database_open(path, &cw_run_schema, writable, error);
    return run->database && cw_run_rewind(run, error);
}

bool cw_run_refuse_unknown(const char *store, const char *name, cw_error *error) {
    g_autofree char *dir = cw_store_dir(store);
    return cw_fail(error, CW_INVALID_ARGUMENT,
                   "There is no run \"%s\" in %s. `cartwright runs list` shows those there are.",
                   name, dir);
}

static bool open_named(cw_run *run, const char *store, cw_access access, cw_error *error) {
    g_autofree char *path = cw_run_path(store, run->name);
    if (access == CW_LOCK_ONLY)
        return take_lock(run, path, error);
    if (access != CW_CREATE_OR_WRITE && !g_file_test(path, G_FILE_TEST_EXISTS))
        return cw_run_refuse_unknown(store, run->name, error);
    return (access == CW_READ || take_lock(run, path, error)) &&
           attach(run, path, access != CW_READ, error) &&
           (run->head >= 0 || access == CW_CREATE_OR_WRITE ||
            cw_run_refuse_unknown(store, run->name, error));
}

cw_run *cw_run_open(const char *store, const char *name, cw_access access, cw_error *error) {
    g_autoptr(cw_run) run = new_run();
    run->name = g_strdup(name);
    if (!cw_check_name(name, "A run's name", error) || !open_named(run, store, access, error))
        return NULL;
    return g_steal_pointer(&run);
}

cw_run *cw_run_open_file(const char *path, bool writable, cw_error *error) {
    g_autoptr(cw_run) run = new_run();
    run->is_loose = true;
    json_auto_t *name = attach(run, path, writable, error) ? cw_run_meta(run, "name", error) : NULL;
    if (!name)
        return NULL;
    run->name = g_strdup(json_string_value(name));
    if (run->name && run->head >= 0)
        return g_steal_pointer(&run);
    cw_error_set(error, CW_CHECKPOINT_CORRUPT, "%s holds no run.", path);
    return NULL;
}

/* The last connection to close deletes the log. SQLite tells the last by a lock that the writer
 * loses if anything in its process so much as reads the file, so ours is asked as well. */
static void leave_log_to_writer(const cw_run *run) {
    g_autofree char *holder = cw_run_holder(run->database->path);
    sqlite3_db_config(run->database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, holder != NULL,
                      NULL);
}

void cw_run_close(cw_run *run) {
    if (!run || (run->database && cw_database_is_inherited(run->database)))
        return;
    if (run->database && run->lock < 0)
        leave_log_to_writer(run);
    bool never_began = run->lock >= 0 && run->database && cw_run_rewind(run, NULL) && run->head < 0;
    g_autofree char *unused_file = never_began ? g_strdup(run->database->path) : NULL;
    cw_database_close(run->database);
    if (unused_file)
        cw_database_unlink(unused_file);
    if (run->lock >= 0) {
        unlink(run->lock_path);
        close(run->lock);
    }
    g_free(run->lock_path);
    g_free(run->name);
    g_free(run);
}

json_t *cw_run_meta(cw_run *run, const char *key, cw_error *error) {
    if (run->is_loose && strcmp(key, "local") == 0)
        return json_null();
    g_autoptr(cw_query) query =
        cw_database_query(run->database, error, "SELECT value FROM meta WHERE key = ?", "t", key);
    bool has_row;
    if (!cw_query_step(run->database, query, &has_row, error))
        return NULL;
    json_t *value =
        has_row ? json_loads(cw_query_text(query, 0), JSON_DECODE_ANY, NULL) : json_null();
    if (!value)
        cw_error_set(error, CW_CHECKPOINT_CORRUPT, "The run's %s record is damaged.", key);
    return value;
}

bool cw_run_set_meta(cw_run *run, const char *key, const json_t *value, cw_error *error) {
    g_autoptr(GString) text = g_string_new("");
    cw_json_append(text, value);
    return cw_database_run(run->database, error, "REPLACE INTO meta VALUES(?, ?)", "tt", key,
                           text->str);
}
