/* Finds the libretro cores on this machine. */
#ifndef CW_LIBRETRO_CATALOG_H
#define CW_LIBRETRO_CATALOG_H

#include "drivers/driver.h"

/* The absolute path of the core that a user named by short name or by path, to be freed. */
char *cw_retro_find_core(const char *name, cw_error *error);

/* The paths of all installed cores, the likeliest for this extension first. */
GPtrArray *cw_retro_installed_cores(const char *extension);

/* The short name by which a core's file is found, to be freed; NULL if it has none. */
char *cw_retro_short_name(const char *path);

/* Says that no installed core takes this extension, and which package would. */
void cw_retro_refuse_extension(const char *extension, cw_error *error);

#endif
