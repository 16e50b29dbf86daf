/* Game Boy cartridges made inside a test. */
#ifndef CW_TESTS_GB_PROGRAM_H
#define CW_TESTS_GB_PROGRAM_H

#include "tests/unit/fixtures.h"

typedef struct gb_header {
    uint8_t mapper;   /* the cartridge type at 0x147 */
    uint8_t ram_size; /* the code at 0x149 */
    bool color;
} gb_header;

/* A 32 KiB cartridge that runs `code` from 0x150. */
cw_image *gb_program(gb_header header, const uint8_t *code, size_t size);

/* A cartridge of random instructions that keep running: it uses interrupts, the timer, both kinds
 * of DMA, sound, the serial port, the LCD's switch, banks, double speed and code in RAM, and it
 * logs what it reads to work RAM. */
cw_image *gb_random_program(uint32_t seed);

/* A cartridge of random bytes with this header, of any size from 0x150. */
cw_image *gb_noise(gb_header header, size_t size, uint32_t seed);

#endif
