/* What a cartridge's own header says about it. File names play no part. */
#ifndef CW_HEADER_H
#define CW_HEADER_H

#include "drivers/driver.h"

enum { CW_HEADER_PROBE_SIZE = 0x200 }; /* enough of a file to recognise it */

typedef struct cw_header {
    cw_system system;
    const char *name; /* "gb", "gbc", "gba", "nes", "nds"; NULL if there is no known header */
    char title[17];   /* printable ASCII */
    size_t min_size;
    size_t max_size; /* zero if the system has no limit of its own */
} cw_header;

cw_header cw_header_read(const uint8_t *data, size_t size);

#endif
