/* Where two traces of one ROM part, and how much of them agrees. */
#ifndef CW_TRACE_DIFF_H
#define CW_TRACE_DIFF_H

#include "runtime/tools/trace/reader.h"

/* Compares both from the frame `from` on, and returns a new report: see docs/traces.md.
 *
 * Unless `picture` is NULL, it gets the two screens side by side, for g_free: of the first frame in
 * which they differ or, if they never do, in which anything does, or else of the last. */
json_t *cw_trace_diff(cw_trace *first, cw_trace *second, int64_t from, cw_bitmap **picture,
                      cw_error *error);

#endif
