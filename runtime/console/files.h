/* Reading the user's files within a limit, and finding the files that ship with Cartwright. */
#ifndef CW_FILES_H
#define CW_FILES_H

#include "drivers/support.h"

enum { CW_MIB = 1024 * 1024 };

/* How many bytes at the start of a text are UTF-8's byte-order mark. */
static inline size_t cw_bom_size(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

/* Whether the bytes begin with this text, such as a format's magic. */
bool cw_bytes_begin(GBytes *bytes, const char *text);

/* The whole of a regular file. `what` names it in a refusal: "ROM", "battery save". */
GBytes *cw_file_read(const char *path, const char *what, size_t limit, cw_error *error);

/* A UTF-8 text file without its byte-order mark, and with "\n" ending every line. */
GString *cw_file_read_text(const char *path, const char *what, size_t limit, cw_error *error);

/* Replaces the file at `path` in one step, and syncs it. */
bool cw_file_write(const char *path, const void *data, size_t size, cw_error *error);
bool cw_file_write_bytes(const char *path, GBytes *bytes, cw_error *error);

/* The sorted paths of a folder's entries, each followed by `below` unless that is NULL. */
GPtrArray *cw_folder_list(const char *folder, const char *below);

/* A shipped file by its path in the checkout, such as "profiles". The caller frees it. */
char *cw_data_path(const char *relative);

/* Where the user's own things go: `in_checkout` for a binary in its build tree (unless NULL),
 * otherwise `name` under the XDG data folder. The caller frees it. */
char *cw_user_path(const char *in_checkout, const char *name);

#endif
