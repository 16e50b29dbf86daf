/* Finding the one ROM in a zip archive that may also hold a readme, a manual or a save. */
#include "runtime/console/rom.h"

#include "runtime/console/zip.h"

enum { CHUNK_SIZE = 64 * 1024 };

/* Systems whose ROMs have no header that we know, and so are told by their names. */
static bool named_like_a_rom(const char *name) {
    static const char *const extensions[] = {"sfc", "smc", "nds", "md",  "gen", "smd",
                                             "sms", "gg",  "a26", "pce", "fds", NULL};
    g_autofree char *extension = cw_rom_extension(name);
    return g_strv_contains(extensions, extension);
}

/* Appends from the current entry until it ends or `out` holds `limit` bytes or more. */
static bool read_up_to(archive *zip, GByteArray *out, size_t limit) {
    uint8_t chunk[CHUNK_SIZE];
    la_ssize_t got = 1;
    while (out->len < limit && (got = archive_read_data(zip, chunk, sizeof chunk)) > 0)
        g_byte_array_append(out, chunk, (guint)got);
    return got >= 0;
}

static bool is_rom(const GByteArray *start, const char *name) {
    if (cw_header_read(start->data, start->len).name)
        return true;
    /* The name alone would take README.md, and the "._" files that macOS adds. */
    return named_like_a_rom(name) && !strstr(name, "__MACOSX/") &&
           !g_utf8_validate_len((const char *)start->data, MIN(start->len, 2048), NULL) &&
           start->len >= 2048 && memchr(start->data, 0, start->len);
}

static bool damaged(archive *zip, const char *path, cw_error *error) {
    return cw_fail(error, CW_ROM_INVALID, "Cannot unpack the zip archive %s: %s.", path,
                   archive_error_string(zip));
}

/* Reads the current entry. If it is a ROM, it becomes `*rom`. */
static bool take_entry(archive *zip, const char *entry_name, const char *path, GByteArray **rom,
                       char **name, cw_error *error) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!read_up_to(zip, bytes, CHUNK_SIZE))
        return damaged(zip, path, error);
    if (!is_rom(bytes, entry_name))
        return true;
    if (*rom)
        return cw_fail(
            error, CW_ROM_INVALID,
            "The zip archive %s holds more than one ROM (%s, %s). Unpack the one to play.", path,
            *name, entry_name);
    size_t limit = cw_header_read(bytes->data, bytes->len).max_size ?: CW_MAX_ROM_SIZE;
    if (!read_up_to(zip, bytes, limit + 1))
        return damaged(zip, path, error);
    if (bytes->len > limit)
        return cw_fail(error, CW_ROM_INVALID,
                       "The ROM %s in %s is too large: the limit is %zu MiB.", entry_name, path,
                       limit / CW_MIB);
    *rom = g_steal_pointer(&bytes);
    *name = g_strdup(entry_name);
    return true;
}

static bool find_rom(archive *zip, const char *path, GByteArray **rom, char **name,
                     cw_error *error) {
    archive_entry *entry;
    int status;
    for (int count = 0; (status = cw_zip_next(zip, &entry)) != ARCHIVE_EOF; count++) {
        if (status < ARCHIVE_WARN)
            return damaged(zip, path, error);
        if (count == CW_MAX_ZIP_ENTRIES)
            return cw_fail(error, CW_BOUND_EXCEEDED, "The zip archive %s has more than %d entries.",
                           path, CW_MAX_ZIP_ENTRIES);
        const char *entry_name = archive_entry_pathname(entry) ?: "(unnamed)";
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !take_entry(zip, entry_name, path, rom, name, error))
            return false;
    }
    return *rom || cw_fail(error, CW_ROM_INVALID, "The zip archive %s holds no ROM.", path);
}

GBytes *cw_rom_unzip(GBytes *file, const char *path, char **name, cw_error *error) {
    g_autoptr(archive) zip = archive_read_new();
    g_autoptr(GByteArray) rom = NULL;
    archive_read_support_format_zip_seekable(zip);
    if (archive_read_open_memory(zip, g_bytes_get_data(file, NULL), g_bytes_get_size(file))) {
        damaged(zip, path, error);
        return NULL;
    }
    if (!find_rom(zip, path, &rom, name, error))
        return NULL;
    return g_byte_array_free_to_bytes(g_steal_pointer(&rom));
}
