#include "runtime/store/run.h"

#include <zstd.h>

#define DIGEST(sha256) sha256, (size_t)CW_SHA256_SIZE

GBytes *cw_pack(GBytes *plain) {
    size_t size;
    const void *data = g_bytes_get_data(plain, &size);
    size_t bound = ZSTD_compressBound(size);
    void *packed = g_malloc(bound);
    size_t packed_size = ZSTD_compress(packed, bound, data, size, 1);
    if (ZSTD_isError(packed_size))
        g_error("zstd: %s", ZSTD_getErrorName(packed_size));
    return g_bytes_new_take(packed, packed_size);
}

GBytes *cw_unpack(const void *packed, size_t size) {
    unsigned long long plain_size = ZSTD_getFrameContentSize(packed, size);
    if (plain_size > CW_MAX_BLOB_SIZE)
        return NULL;
    g_autofree void *plain = g_malloc(plain_size);
    if (ZSTD_decompress(plain, plain_size, packed, size) != plain_size)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&plain), plain_size);
}

static bool is_stored(cw_run *run, const uint8_t *sha256, bool *stored, cw_error *error) {
    g_autoptr(cw_query) query = cw_database_query(
        run->database, error, "SELECT 1 FROM blobs WHERE sha256 = ?", "b", DIGEST(sha256));
    return cw_query_step(run->database, query, stored, error);
}

bool cw_blob_put(cw_run *run, GBytes *bytes, uint8_t sha256[CW_SHA256_SIZE], cw_error *error) {
    cw_sha256(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), sha256);
    bool stored;
    if (!is_stored(run, sha256, &stored, error))
        return false;
    g_autoptr(GBytes) packed = stored ? NULL : cw_pack(bytes);
    return stored || cw_database_run(
                         run->database, error, "INSERT INTO blobs(sha256, zstd) VALUES(?, ?)", "bb",
                         DIGEST(sha256), g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

GBytes *cw_blob_get(cw_run *run, const uint8_t sha256[CW_SHA256_SIZE], cw_error *error) {
    g_autoptr(cw_query) query = cw_database_query(
        run->database, error, "SELECT zstd FROM blobs WHERE sha256 = ?", "b", DIGEST(sha256));
    bool has_row;
    if (!cw_query_step(run->database, query, &has_row, error))
        return NULL;
    const void *packed = has_row ? sqlite3_column_blob(query, 0) : NULL;
    g_autoptr(GBytes) bytes =
        packed ? cw_unpack(packed, (size_t)sqlite3_column_bytes(query, 0)) : NULL;
    uint8_t found[CW_SHA256_SIZE];
    if (bytes)
        cw_sha256(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), found);
    if (bytes && memcmp(found, sha256, CW_SHA256_SIZE) == 0)
        return g_steal_pointer(&bytes);
    cw_error_set(error, CW_CHECKPOINT_CORRUPT, "A stored state of the run \"%s\" is %s.", run->name,
                 has_row ? "damaged: it does not match its digest" : "missing");
    return NULL;
}

bool cw_blob_release(cw_run *run, const uint8_t sha256[CW_SHA256_SIZE], cw_error *error) {
    return cw_database_run(run->database, error,
                           "DELETE FROM blobs WHERE sha256 = ?1"
                           "  AND NOT EXISTS(SELECT 1 FROM journal WHERE blob = ?1)"
                           "  AND NOT EXISTS(SELECT 1 FROM checkpoints"
                           "    WHERE state = ?1 OR save = ?1 OR picture = ?1)",
                           "b", DIGEST(sha256));
}
