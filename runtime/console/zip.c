#include "runtime/console/zip.h"

#include "runtime/console/files.h"

#include <locale.h>

bool cw_is_zip(GBytes *file) {
    return cw_bytes_begin(file, "PK\3\4") || cw_bytes_begin(file, "PK\5\6");
}

static void *new_utf8_locale(void *unused) {
    (void)unused;
    return newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* libarchive drops a name that the thread's locale cannot spell. */
int cw_zip_next(archive *zip, archive_entry **entry) {
    static GOnce once = G_ONCE_INIT;
    locale_t usual = uselocale(g_once(&once, new_utf8_locale, NULL));
    int status = archive_read_next_header(zip, entry);
    uselocale(usual);
    return status;
}
