#include "runtime/store/checkpoint.h"

enum { BLOB_COUNT = 3 };

void cw_checkpoint_free(cw_checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    g_free(checkpoint->kind);
    g_free(checkpoint->label);
    json_decref(checkpoint->info);
    g_bytes_unref(checkpoint->state);
    g_bytes_unref(checkpoint->save);
    g_bytes_unref(checkpoint->picture);
    g_free(checkpoint);
}

json_t *cw_checkpoint_id(int64_t id) {
    return json_sprintf("cp-%" PRId64, id);
}

int64_t cw_checkpoint_number(const char *id) {
    guint64 number;
    return g_str_has_prefix(id, "cp-") &&
                   g_ascii_string_to_unsigned(id + 3, 10, 0, INT64_MAX, &number, NULL)
               ? (int64_t)number
               : -1;
}

bool cw_check_label(const char *label, cw_error *error) {
    return cw_check_name(label, "A label", error) &&
           (cw_checkpoint_number(label) < 0 ||
            cw_fail(error, CW_INVALID_ARGUMENT, "The label \"%s\" would be taken for an id.",
                    label));
}

bool cw_checkpoint_add(cw_run *run, cw_checkpoint *checkpoint, cw_error *error) {
    GBytes *blobs[BLOB_COUNT] = {checkpoint->state, checkpoint->save, checkpoint->picture};
    uint8_t digests[BLOB_COUNT][CW_SHA256_SIZE];
    for (int i = 0; i < BLOB_COUNT; i++)
        if (blobs[i] && !cw_blob_put(run, blobs[i], digests[i], error))
            return false;
    g_autoptr(GString) info = g_string_new("");
    cw_json_append(info, checkpoint->info);
    size_t size = CW_SHA256_SIZE;
    if (!cw_database_run(run->database, error,
                         "INSERT INTO checkpoints(seq, kind, prunable, label, info, state, save,"
                         "  picture) VALUES(nullif(?1, -1), ?2, ?2 = 'auto', ?3, ?4, ?5, ?6, ?7)",
                         "itttbbb", checkpoint->seq, checkpoint->kind, checkpoint->label, info->str,
                         digests[0], size, blobs[1] ? digests[1] : NULL, size,
                         blobs[2] ? digests[2] : NULL, size))
        return false;
    checkpoint->id = sqlite3_last_insert_rowid(run->database->sqlite);
    return true;
}

#define SELECT                                                                                     \
    "SELECT id, ifnull(seq, -1), kind, label, info, state, save, picture FROM checkpoints"
enum { FIRST_BLOB_COLUMN = 5 };

static cw_query *select_named(cw_run *run, const char *name, cw_error *error) {
    if (!name)
        return cw_database_query(run->database, error,
                                 SELECT " WHERE seq IS NOT NULL ORDER BY id DESC LIMIT 1", "");
    int64_t id = cw_checkpoint_number(name);
    return id >= 0
               ? cw_database_query(run->database, error, SELECT " WHERE id = ?", "i", id)
               : cw_database_query(run->database, error,
                                   SELECT " WHERE label = ? ORDER BY id DESC LIMIT 1", "t", name);
}

static json_t *read_info(cw_query *row) {
    return json_loads(cw_query_text(row, 4) ?: "", 0, NULL) ?: json_object();
}

static const uint8_t *blob_digest(cw_query *row, int column) {
    const void *digest = sqlite3_column_blob(row, column);
    return sqlite3_column_bytes(row, column) == CW_SHA256_SIZE ? digest : NULL;
}

cw_checkpoint *cw_checkpoint_load(cw_run *run, const char *name, cw_error *error) {
    g_autoptr(cw_query) row = select_named(run, name, error);
    bool has_row;
    if (!cw_query_step(run->database, row, &has_row, error))
        return NULL;
    if (!has_row || !blob_digest(row, FIRST_BLOB_COLUMN)) {
        cw_error_set(error, name && !has_row ? CW_INVALID_ARGUMENT : CW_CHECKPOINT_CORRUPT,
                     "The run \"%s\" has no checkpoint \"%.200s\". `checkpoints` lists them.",
                     run->name, name ?: "to resume from");
        return NULL;
    }
    g_autoptr(cw_checkpoint) checkpoint = g_new0(cw_checkpoint, 1);
    checkpoint->id = sqlite3_column_int64(row, 0);
    checkpoint->seq = sqlite3_column_int64(row, 1);
    checkpoint->kind = g_strdup(cw_query_text(row, 2));
    checkpoint->label = g_strdup(cw_query_text(row, 3));
    checkpoint->info = read_info(row);
    GBytes **blobs[BLOB_COUNT] = {&checkpoint->state, &checkpoint->save, &checkpoint->picture};
    for (int i = 0; i < BLOB_COUNT; i++) {
        const uint8_t *digest = blob_digest(row, FIRST_BLOB_COLUMN + i);
        if (digest && !(*blobs[i] = cw_blob_get(run, digest, error)))
            return NULL;
    }
    return g_steal_pointer(&checkpoint);
}

static json_t *describe(cw_query *row) {
    json_auto_t *info = read_info(row);
    json_t *item = json_pack("{so}", "id", cw_checkpoint_id(sqlite3_column_int64(row, 0)));
    cw_json_set_text(item, "label", cw_query_text(row, 3));
    cw_json_set_text(item, "kind", cw_query_text(row, 2));
    json_object_set(item, "frame", json_object_get(info, "frame"));
    json_object_set(item, "created", json_object_get(info, "created"));
    if (sqlite3_column_int64(row, 1) >= 0)
        cw_json_set_int(item, "seq", sqlite3_column_int64(row, 1));
    return item;
}

json_t *cw_checkpoint_list(cw_run *run, int64_t before, int64_t limit, cw_error *error) {
    g_autoptr(cw_query) rows = cw_database_query(
        run->database, error,
        "SELECT * FROM (" SELECT " WHERE id < ? ORDER BY id DESC LIMIT ?) ORDER BY id", "ii",
        before, limit);
    json_auto_t *list = json_array();
    for (bool has_row; cw_query_step(run->database, rows, &has_row, error);) {
        if (!has_row)
            return json_incref(list);
        json_array_append_new(list, describe(rows));
    }
    return NULL;
}

bool cw_checkpoint_keep(cw_run *run, int64_t id, cw_error *error) {
    return cw_database_run(run->database, error,
                           "UPDATE checkpoints SET prunable = 0 WHERE id = ? AND prunable", "i",
                           id);
}

bool cw_checkpoint_prune(cw_run *run, int64_t keep, int64_t *removed, cw_error *error) {
    /* SQLite has deleted every row by the time that it returns the first. */
    g_autoptr(cw_query) rows =
        cw_database_query(run->database, error,
                          "DELETE FROM checkpoints WHERE id IN (SELECT id FROM checkpoints WHERE"
                          "  prunable ORDER BY id DESC LIMIT -1 OFFSET ?)"
                          "  RETURNING state, save, picture",
                          "i", keep);
    for (bool has_row; cw_query_step(run->database, rows, &has_row, error);) {
        if (!has_row)
            return true;
        for (int i = 0; i < BLOB_COUNT; i++)
            if (blob_digest(rows, i) && !cw_blob_release(run, blob_digest(rows, i), error))
                return false;
        if (removed)
            ++*removed;
    }
    return false;
}
