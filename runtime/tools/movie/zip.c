/* The archives and packed streams in movie files, each within a limit. */
#include "runtime/tools/movie/format.h"

#include "runtime/console/zip.h"

enum { CHUNK_SIZE = 64 * 1024 };

static bool damaged(archive *packed, cw_error *error) {
    g_autofree char *cause = g_strdup(archive_error_string(packed) ?: "unknown cause");
    return cw_movie_refuse(error, "it is truncated or damaged, and does not unpack (%s)",
                           g_strstrip(cause));
}

static bool open_bytes(archive *packed, GBytes *bytes, cw_error *error) {
    return archive_read_open_memory(packed, g_bytes_get_data(bytes, NULL),
                                    g_bytes_get_size(bytes)) == ARCHIVE_OK ||
           damaged(packed, error);
}

/* `before` of the limit's bytes are spent. The entry's stated size only speeds up a refusal. */
static GBytes *unpack(archive *packed, archive_entry *entry, size_t before, size_t limit,
                      cw_error *error) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    uint8_t chunk[CHUNK_SIZE];
    la_ssize_t got = 0;
    bool fits = (uint64_t)archive_entry_size(entry) <= limit - before;
    while (fits && (got = archive_read_data(packed, chunk, sizeof chunk)) > 0) {
        fits = bytes->len + (size_t)got <= limit - before;
        g_byte_array_append(bytes, chunk, fits ? (guint)got : 0);
    }
    if (!fits)
        cw_error_set(error, CW_BOUND_EXCEEDED, "it unpacks beyond the limit of %zu MiB",
                     limit / CW_MIB);
    else if (got < 0)
        damaged(packed, error);
    else
        return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
    return NULL;
}

static bool read_members(archive *zip, cw_member_chooser *choose, GHashTable *members,
                         cw_error *error) {
    archive_entry *entry;
    size_t total = 0;
    int status;
    for (int count = 0; (status = cw_zip_next(zip, &entry)) != ARCHIVE_EOF; count++) {
        if (status < ARCHIVE_WARN)
            return damaged(zip, error);
        if (count == CW_MAX_ZIP_ENTRIES)
            return cw_fail(error, CW_BOUND_EXCEEDED, "it has more than %d entries",
                           CW_MAX_ZIP_ENTRIES);
        const char *key = choose(archive_entry_pathname(entry) ?: "");
        if (!key || archive_entry_filetype(entry) != AE_IFREG)
            continue;
        if (g_hash_table_contains(members, key))
            return cw_movie_refuse(error, "it holds more than one %s", key);
        GBytes *bytes = unpack(zip, entry, total, CW_MAX_MOVIE_SIZE, error);
        if (!bytes)
            return false;
        total += g_bytes_get_size(bytes);
        g_hash_table_insert(members, (char *)key, bytes);
    }
    return true;
}

GHashTable *cw_movie_unzip(GBytes *file, cw_member_chooser *choose, cw_error *error) {
    g_autoptr(archive) zip = archive_read_new();
    g_autoptr(GHashTable) members =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);
    archive_read_support_format_zip_seekable(zip);
    return open_bytes(zip, file, error) && read_members(zip, choose, members, error)
               ? g_steal_pointer(&members)
               : NULL;
}

GBytes *cw_movie_inflate(GBytes *save, cw_error *error) {
    g_autoptr(archive) packed = archive_read_new();
    archive_read_support_filter_gzip(packed);
    archive_read_support_filter_zstd(packed);
    archive_read_support_format_raw(packed);
    archive_read_support_format_empty(packed);
    if (!open_bytes(packed, save, error))
        return NULL;
    archive_entry *entry;
    int status = archive_read_next_header(packed, &entry);
    if (status == ARCHIVE_EOF)
        return g_bytes_new(NULL, 0);
    return status == ARCHIVE_OK || damaged(packed, error)
               ? unpack(packed, entry, 0, CW_MAX_SAVE_SIZE, error)
               : NULL;
}

static la_ssize_t collect(archive *zip, void *out, const void *data, size_t size) {
    (void)zip;
    g_byte_array_append(out, data, (guint)size);
    return (la_ssize_t)size;
}

static bool add_member(archive *zip, const cw_member *member) {
    g_autoptr(archive_entry) entry = archive_entry_new();
    archive_entry_set_pathname(entry, member->name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)member->size);
    return archive_write_header(zip, entry) == ARCHIVE_OK &&
           archive_write_data(zip, member->data, member->size) == (la_ssize_t)member->size;
}

GBytes *cw_movie_zip(const cw_member *members, size_t count, cw_error *error) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += members[i].size;
    if (!cw_movie_check_size(total, error))
        return NULL;
    g_autoptr(GByteArray) out = g_byte_array_new();
    g_autoptr(archive) zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_set_bytes_in_last_block(zip, 1);
    bool written = archive_write_open(zip, out, NULL, collect, NULL) == ARCHIVE_OK;
    for (size_t i = 0; written && i < count; i++)
        written = add_member(zip, &members[i]);
    if (written && archive_write_close(zip) == ARCHIVE_OK)
        return g_byte_array_free_to_bytes(g_steal_pointer(&out));
    cw_error_set(error, CW_STORE_FAILED, "Cannot pack the movie: %s.", archive_error_string(zip));
    return NULL;
}
