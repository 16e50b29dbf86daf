/* The little that every layer needs, down to the drivers: failing, and finding our own files. */
#ifndef CW_SUPPORT_H
#define CW_SUPPORT_H

#include "cartwright_types.h"

#include <glib.h>
#include <inttypes.h>

/* Fills `error`, which may be NULL. The message is cut to fit and made valid UTF-8. */
void cw_error_set(cw_error *error, cw_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* cw_error_set as an expression that is false: `return cw_fail(error, ...);`. */
#define cw_fail(...) (cw_error_set(__VA_ARGS__), cw_false())
static inline bool cw_false(void) {
    return false;
}

/* The folder of the executable or shared library that holds this code. */
const char *cw_binary_dir(void);
/* A program or a library of ours that users do not run, built or installed. The caller frees it. */
char *cw_helper_path(const char *name);

#endif
