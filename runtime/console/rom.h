/* A ROM: read from a plain or zipped file, checked against its header, and named by its digest. */
#ifndef CW_ROM_H
#define CW_ROM_H

#include "cartwright.h"
#include "runtime/console/files.h"
#include "runtime/console/hash.h"
#include "runtime/console/header.h"

enum { CW_MAX_ROM_SIZE = 256 * CW_MIB };

struct cw_rom {
    cw_image image; /* its extension is also the system's name in `status` */
    char title[17];
    char sha256[CW_SHA256_HEX_SIZE];
    char *path; /* absolute */
};

/* Takes a further reference, which cw_rom_close gives up. */
cw_rom *cw_rom_keep(cw_rom *rom);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_rom, cw_rom_close)

/* The one ROM in a zip archive, and in `*name` its file name. `path` is for messages. */
GBytes *cw_rom_unzip(GBytes *file, const char *path, char **name, cw_error *error);

/* A file name's extension in lower case, or "". The caller frees it. */
char *cw_rom_extension(const char *name);

#endif
