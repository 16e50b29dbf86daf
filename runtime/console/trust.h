/* What `cartwright cores` measured of a core with a ROM, kept for `status`. A record counts only
 * for the same ROM, core file, speed and Cartwright. */
#ifndef CW_TRUST_H
#define CW_TRUST_H

#include "runtime/console/console.h"
#include "runtime/console/json.h"

bool cw_trust_keep(const cw_console *console, const json_t *measured, cw_error *error);
/* A new copy of what was kept, or JSON null. */
json_t *cw_trust_recall(const cw_console *console);

#endif
