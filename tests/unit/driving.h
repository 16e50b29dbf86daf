/* Driver calls that fail the test if they fail. */
#ifndef CW_TESTS_DRIVING_H
#define CW_TESTS_DRIVING_H

#include "tests/unit/fixtures.h"

cw_core *drive_open(const cw_driver *driver, const cw_core_options *options);
void drive_run(cw_core *core, uint16_t buttons, uint32_t frames);
GByteArray *drive_save(cw_core *core);
/* Gives an altered state of the mgba driver the checksum that it then needs, if it has its blocks.
 */
void drive_mend_checksum(uint8_t *state, size_t size);

const cw_region *drive_region(const cw_core *core, uint32_t address);
/* The byte that the CPU sees at an address, and those after it. */
const uint8_t *drive_memory(const cw_core *core, uint32_t address);

#endif
