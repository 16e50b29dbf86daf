/* What the readers of zip archives share. */
#ifndef CW_ZIP_H
#define CW_ZIP_H

#include "drivers/support.h"

#include <archive.h>
#include <archive_entry.h>

enum { CW_MAX_ZIP_ENTRIES = 1000 };

typedef struct archive archive;
typedef struct archive_entry archive_entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_entry, archive_entry_free)

/* Whether the bytes begin as a zip archive does, also an empty one. */
bool cw_is_zip(GBytes *file);

/* archive_read_next_header, with the entry's name in UTF-8 whatever the locale is. */
int cw_zip_next(archive *zip, archive_entry **entry);

#endif
