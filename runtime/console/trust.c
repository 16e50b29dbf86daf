#include "runtime/console/trust.h"

#include <glib/gstdio.h>

enum { MAX_RECORD_SIZE = 4096 };

static char *record_path(const cw_console *console) {
    const cw_core *core = console->core;
    GStatBuf file = {0};
    if (core->path)
        g_stat(core->path, &file);
    g_autofree char *identity =
        g_strdup_printf("%s\n%s\n%s\n%s\n%jd %jd %d\n%s", console->rom->sha256, core->name,
                        core->version, core->path ?: "", (intmax_t)file.st_size,
                        (intmax_t)file.st_mtime, console->speed, cw_version());
    char digest[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(identity, strlen(identity), digest);
    g_autofree char *folder = cw_user_path(NULL, "measured-cores");
    return g_strdup_printf("%s/%.32s.json", folder, digest);
}

bool cw_trust_keep(const cw_console *console, const json_t *measured, cw_error *error) {
    g_autofree char *path = record_path(console), *folder = g_path_get_dirname(path);
    g_autoptr(GString) text = g_string_new("");
    cw_json_append(text, measured);
    g_mkdir_with_parents(folder, 0777); /* a failure shows in the writing */
    return cw_file_write(path, text->str, text->len, error);
}

json_t *cw_trust_recall(const cw_console *console) {
    g_autofree char *path = record_path(console);
    g_autoptr(GString) text = cw_file_read_text(path, "record", MAX_RECORD_SIZE, NULL);
    return (text ? json_loads(text->str, 0, NULL) : NULL) ?: json_null();
}
