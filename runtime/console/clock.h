/* Instants on the emulated clock, as seconds since 1970 in UTC. */
#ifndef CW_CLOCK_H
#define CW_CLOCK_H

#include "drivers/support.h"

/* Cartridge clocks count the years 2000 to 2099. */
#define CW_CLOCK_FIRST INT64_C(946684800)
#define CW_CLOCK_LAST INT64_C(4102444799)
#define CW_CLOCK_DEFAULT INT64_C(1704110400) /* 2024-01-01T12:00:00Z */

/* Reads ISO 8601. A date alone means midnight, and a time without an offset is in UTC. */
bool cw_clock_parse(const char *text, int64_t *instant, cw_error *error);

/* "2024-01-01T12:00:00Z". The caller frees it. */
char *cw_clock_format(int64_t instant);

/* Save memories are multiples of 256 bytes, so what is left over is a clock footer. */
static inline size_t cw_save_footer_size(size_t save_size) {
    return save_size % 256;
}

/* Where the clock of a battery save stood, or the default if it has no clock footer. */
int64_t cw_clock_of_save(GBytes *save);

#endif
