#include "runtime/console/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

bool cw_bytes_begin(GBytes *bytes, const char *text) {
    size_t size, length = strlen(text);
    const char *data = g_bytes_get_data(bytes, &size);
    return size >= length && memcmp(data, text, length) == 0;
}

GBytes *cw_file_read(const char *path, const char *what, size_t limit, cw_error *error) {
    struct stat status;
    g_autoptr(GError) failure = NULL;
    char *data;
    size_t size;
    if (stat(path, &status) != 0)
        cw_error_set(error, CW_INVALID_ARGUMENT, "Cannot read the %s %s: %s.", what, path,
                     g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        cw_error_set(error, CW_INVALID_ARGUMENT, "The %s %s is %s, not a file.", what, path,
                     S_ISDIR(status.st_mode) ? "a folder" : "a device or a pipe");
    else if ((size_t)status.st_size > limit)
        cw_error_set(error, CW_BOUND_EXCEEDED,
                     "The %s %s is too large: %jd bytes, and the limit is %zu MiB.", what, path,
                     (intmax_t)status.st_size, limit / CW_MIB);
    else if (!g_file_get_contents(path, &data, &size, &failure))
        cw_error_set(error, CW_INVALID_ARGUMENT, "Cannot read the %s: %s.", what, failure->message);
    else
        return g_bytes_new_take(data, size);
    return NULL;
}

GString *cw_file_read_text(const char *path, const char *what, size_t limit, cw_error *error) {
    g_autoptr(GBytes) bytes = cw_file_read(path, what, limit, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!g_utf8_validate_len(data, size, NULL)) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "The %s %s is not UTF-8 text. Save it as UTF-8.",
                     what, path);
        return NULL;
    }
    GString *text = g_string_new_len(data, (gssize)size);
    g_string_erase(text, 0, (gssize)cw_bom_size(data, size));
    size = 0; /* in one pass: g_string_replace moves the whole rest at each line */
    for (const char *at = text->str; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            text->str[size++] = *at;
    g_strdelimit(g_string_truncate(text, size)->str, "\r", '\n');
    return text;
}

bool cw_file_write(const char *path, const void *data, size_t size, cw_error *error) {
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, data, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, &failure) ||
           cw_fail(error, CW_INVALID_ARGUMENT, "Cannot write %s: %s.", path, failure->message);
}

bool cw_file_write_bytes(const char *path, GBytes *bytes, cw_error *error) {
    return cw_file_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *cw_folder_list(const char *folder, const char *below) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(folder, name, below, NULL));
    g_ptr_array_sort(paths, by_text);
    return paths;
}

/* The build leaves a link to the checkout beside its binaries. */
static char *checkout_dir(void) {
    g_autofree char *link = g_build_filename(cw_binary_dir(), "checkout", NULL);
    return realpath(link, NULL);
}

char *cw_data_path(const char *relative) {
    g_autofree char *checkout = checkout_dir();
    if (checkout)
        return g_build_filename(checkout, relative, NULL);
    g_autofree char *shared = g_canonicalize_filename("../share/cartwright", cw_binary_dir());
    return g_build_filename(shared, relative, NULL);
}

char *cw_user_path(const char *in_checkout, const char *name) {
    g_autofree char *checkout = in_checkout ? checkout_dir() : NULL;
    return checkout ? g_build_filename(checkout, in_checkout, NULL)
                    : g_build_filename(g_get_user_data_dir(), "cartwright", name, NULL);
}
