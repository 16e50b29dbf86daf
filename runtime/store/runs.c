#include "runtime/store/runs.h"

#include "runtime/store/checkpoint.h"
#include "runtime/store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool add_totals(cw_run *run, json_t *item, cw_error *error) {
    g_autoptr(cw_query) query =
        cw_database_query(run->database, error,
                          "SELECT (SELECT frame FROM journal ORDER BY seq DESC LIMIT 1),"
                          "  (SELECT count(*) FROM checkpoints), page_count * page_size"
                          "  FROM pragma_page_count, pragma_page_size",
                          "");
    bool has_row;
    if (!cw_query_step(run->database, query, &has_row, error))
        return false;
    cw_json_set_int(item, "frame", sqlite3_column_int64(query, 0));
    cw_json_set_int(item, "actions", run->head);
    cw_json_set_int(item, "checkpoints", sqlite3_column_int64(query, 1));
    cw_json_set_int(item, "bytes", sqlite3_column_int64(query, 2));
    return true;
}

static json_t *describe(const char *path) {
    cw_error error;
    json_t *item = json_object();
    g_autoptr(cw_run) run = cw_run_open_file(path, false, &error);
    json_auto_t *settings = run ? cw_run_meta(run, "settings", &error) : NULL;
    g_autofree char *holder = cw_run_holder(path);
    cw_json_set_text(item, "name", run ? run->name : NULL);
    if (!settings || !add_totals(run, item, &error))
        cw_json_set_text(item, "error", error.message);
    json_object_update_missing(item, settings);
    cw_json_set_text(item, "in_use_by", holder);
    cw_json_set_text(item, "file", path);
    return item;
}

static int by_name(const void *a, const void *b) {
    return g_strcmp0(cw_json_text(*(json_t *const *)a, "name"),
                     cw_json_text(*(json_t *const *)b, "name"));
}

json_t *cw_runs_list(const char *store) {
    g_autofree char *dir = cw_store_dir(store);
    g_autoptr(GPtrArray) files = cw_folder_list(dir, NULL);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        if (g_str_has_suffix(files->pdata[i], ".run"))
            g_ptr_array_add(items, describe(files->pdata[i]));
    g_ptr_array_sort(items, by_name);
    json_t *list = json_array();
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(list, items->pdata[i]);
    return list;
}

/* What is changed in a copy before it takes its place. */
typedef struct changes {
    const char *name;
    const cw_checkpoint *end; /* or NULL */
    bool keeps_paths;
} changes;

static bool cut_after(cw_database *database, const cw_checkpoint *end, cw_error *error) {
    return cw_database_run(database, error, "DELETE FROM journal WHERE seq > ?", "i", end->seq) &&
           cw_database_run(database, error, "DELETE FROM checkpoints WHERE id > ?", "i", end->id) &&
           cw_database_run(database, error,
                           "DELETE FROM blobs WHERE sha256 NOT IN (SELECT blob FROM journal WHERE"
                           "  blob IS NOT NULL UNION SELECT state FROM checkpoints UNION SELECT"
                           "  ifnull(save, state) FROM checkpoints UNION SELECT"
                           "  ifnull(picture, state) FROM checkpoints)",
                           "");
}

static bool change_copy(const char *path, const changes *wanted, cw_error *error) {
    g_autoptr(cw_run) copy = cw_run_open_file(path, true, error);
    json_auto_t *name = json_string(wanted->name);
    return copy && cw_database_run(copy->database, error, "PRAGMA secure_delete=ON", "") &&
           cw_database_begin(copy->database, true, error) &&
           cw_run_set_meta(copy, "name", name, error) &&
           (wanted->keeps_paths || cw_run_set_meta(copy, "local", json_null(), error)) &&
           (!wanted->end || cut_after(copy->database, wanted->end, error)) &&
           cw_database_commit(copy->database, error) &&
           cw_database_run(copy->database, error, "PRAGMA journal_mode=DELETE", "");
}

static bool move_into_place(const char *from, const char *to, cw_error *error) {
    if (rename(from, to) != 0)
        return cw_fail(error, CW_STORE_FAILED, "Cannot write %s: %s.", to, g_strerror(errno));
    g_autofree char *dir = g_path_get_dirname(to);
    int fd = open(dir, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    return true;
}

/* `path` appears whole, or not at all. */
static bool copy_to(cw_run *run, const char *path, const changes *wanted, cw_error *error) {
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *partial = g_strdup_printf("%s.%d.partial", whole, (int)getpid());
    bool done = cw_database_copy(run->database, partial, error) &&
                change_copy(partial, wanted, error) && move_into_place(partial, whole, error);
    cw_database_unlink(partial);
    return done;
}

bool cw_runs_export(const char *store, const char *name, const char *path, cw_error *error) {
    g_autoptr(cw_run) run = cw_run_open(store, name, CW_READ, error);
    return run && copy_to(run, path, &(changes){.name = name}, error);
}

static bool copy_as_new(cw_run *run, const char *store, const changes *wanted, cw_error *error) {
    g_autoptr(cw_run) lock = cw_run_open(store, wanted->name, CW_LOCK_ONLY, error);
    g_autofree char *path = cw_run_path(store, wanted->name);
    if (lock && g_file_test(path, G_FILE_TEST_EXISTS))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The store already has a run \"%s\". Choose another name.", wanted->name);
    if (lock)
        cw_database_unlink(path); /* a log left by a run of that name would be played into it */
    return lock && copy_to(run, path, wanted, error);
}

typedef struct checking {
    cw_run *run;
    cw_chain chain;
} checking;

static bool check_entry(const cw_entry *entry, void *context, cw_error *error) {
    checking *job = context;
    if (!cw_chain_follow(&job->chain, entry, error))
        return false;
    g_autoptr(GBytes) blob = entry->blob ? cw_blob_get(job->run, entry->blob, error) : NULL;
    return blob || !entry->blob;
}

static bool check_whole(cw_run *run, cw_error *error) {
    json_auto_t *checkpoints = cw_checkpoint_list(run, INT64_MAX, -1, error);
    for (size_t i = 0; i < json_array_size(checkpoints); i++) {
        const char *id = cw_json_text(json_array_get(checkpoints, i), "id");
        g_autoptr(cw_checkpoint) checkpoint = cw_checkpoint_load(run, id, error);
        if (!checkpoint)
            return false;
        if (checkpoint->seq > run->head)
            return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                           "The journal was cut short: it ends before the checkpoint %s.", id);
    }
    return checkpoints &&
           cw_journal_read(run, INT64_MIN, INT64_MAX, check_entry, &(checking){.run = run}, error);
}

char *cw_runs_import(const char *store, const char *path, const char *name, cw_error *error) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "There is no file %s.", path);
        return NULL;
    }
    g_autoptr(cw_run) run = cw_run_open_file(path, false, error);
    if (!run || !check_whole(run, error) ||
        !copy_as_new(run, store, &(changes){.name = name ?: run->name}, error))
        return NULL;
    return g_strdup(name ?: run->name);
}

bool cw_runs_fork(const char *store, const char *name, const char *new_name, const char *at,
                  cw_error *error) {
    g_autoptr(cw_run) run = cw_run_open(store, name, CW_READ, error);
    g_autoptr(cw_checkpoint) end = run && at ? cw_checkpoint_load(run, at, error) : NULL;
    if (!run || (at && !end))
        return false;
    if (end && end->seq < 0)
        return cw_fail(
            error, CW_INVALID_ARGUMENT,
            "The checkpoint %s was imported, so it has no place in the journal. Fork the "
            "whole run and restore it there.",
            at);
    return copy_as_new(run, store, &(changes){new_name, end, true}, error);
}

bool cw_runs_delete(const char *store, const char *name, cw_error *error) {
    g_autofree char *path = cw_run_path(store, name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return cw_run_refuse_unknown(store, name, error);
    g_autoptr(cw_run) lock = cw_run_open(store, name, CW_LOCK_ONLY, error);
    if (!lock)
        return false;
    cw_database_unlink(path);
    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           cw_fail(error, CW_STORE_FAILED, "Cannot delete %s.", path);
}
