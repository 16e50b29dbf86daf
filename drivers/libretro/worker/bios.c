/* BIOS files. Libretro gives a core no way to say that it needs one, so we stand in for fopen and
 * note what it looks for in vain. */
#include "drivers/libretro/worker/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool provided;
static char missing[256];

/* The core gets copies, because it may write to what it finds in its system folder. */
void cw_bios_provide(void) {
    const char *source = provided ? NULL : cw_host.bios_folder;
    provided = true;
    g_autoptr(GDir) listing = source ? g_dir_open(source, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(source, name, NULL);
        g_autofree char *contents = NULL;
        size_t size;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_prefix(name, CW_HOST_GAME) &&
            g_file_get_contents(path, &contents, &size, NULL))
            cw_host_write_file(name, contents, size, NULL);
    }
}

char *cw_bios_advice(void) {
    if (!provided)
        return g_strdup("");
    return g_strdup_printf(
        " Or it needs a BIOS file%s%s: put that in a folder, and name the folder "
        "in CARTWRIGHT_BIOS.",
        *missing ? ", as the core looked in vain for " : "", missing);
}

static void note_missing(const char *path) {
    const char *name = strrchr(path, '/') + 1;
    if (g_str_has_prefix(name, CW_HOST_GAME) || strstr(missing, name))
        return;
    g_strlcat(missing, *missing ? ", " : "", sizeof missing);
    g_strlcat(missing, name, sizeof missing);
}

CW_API FILE *cw_fopen(const char *path, const char *mode) __asm__("fopen");
CW_API FILE *cw_fopen64(const char *path, const char *mode) __asm__("fopen64");

FILE *cw_fopen(const char *path, const char *mode) {
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
    FILE *file = real(path, mode);
    if (!file && errno == ENOENT && provided && g_str_has_prefix(path, cw_host.folder))
        note_missing(path);
    return file;
}

FILE *cw_fopen64(const char *path, const char *mode) {
    return cw_fopen(path, mode);
}
