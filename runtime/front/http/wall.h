/* What GET /wall answers while this process fuzzes. The server's threads outlive the search. */
#ifndef CW_WALL_H
#define CW_WALL_H

#include "runtime/tools/fuzz/fuzz.h"

void cw_wall_show(cw_fuzz *fuzz);
/* Lets go of the search, after a moment in which a page that is watching learns how it ended. */
void cw_wall_end(void);
/* As cw_fuzz_wall, with `ended`; or NULL if there is no search. */
json_t *cw_wall_describe(size_t known_findings);

#endif
