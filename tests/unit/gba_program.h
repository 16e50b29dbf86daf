/* Game Boy Advance cartridges that tests assemble for themselves, and cores to run them. */
#ifndef CW_TESTS_GBA_PROGRAM_H
#define CW_TESTS_GBA_PROGRAM_H

#include "tests/unit/lockstep.h"

enum {
    GBA_EWRAM = 0x02000000,
    GBA_IWRAM = 0x03000000,
    GBA_IO = 0x04000000,
    GBA_PALETTE = 0x05000000,
    GBA_VRAM = 0x06000000,
    GBA_OAM = 0x07000000,
    GBA_ROM = 0x08000000,
    GBA_EEPROM = 0x0D000000,
    GBA_SRAM = 0x0E000000,
    GBA_CLOCK_START = 1709210096, /* Thursday 2024-02-29 12:34:56 UTC */
};

/* A ROM with a header, which goes on with the ARM instructions that are appended. */
GByteArray *gba_program(void);
/* Ends the program in an endless loop, pads it to `size` if that is more, and frees it. */
cw_image *gba_image(GByteArray *rom, size_t size);

void gba_arm(GByteArray *rom, uint32_t opcode);
void gba_thumb(GByteArray *rom, uint16_t opcode);
/* A branch with an ARM condition, to an offset in the ROM. */
void gba_branch(GByteArray *rom, unsigned condition, size_t target);
/* Puts text into the ROM, where the program steps over it. */
void gba_text(GByteArray *rom, const char *text);

/* These use r0 and r1. Sizes are 1, 2 or 4 bytes. */
void gba_set(GByteArray *rom, unsigned reg, uint32_t value);
void gba_store(GByteArray *rom, unsigned size, uint32_t address, uint32_t value);
void gba_load(GByteArray *rom, unsigned size, uint32_t address); /* into r0 */
void gba_copy(GByteArray *rom, unsigned size, uint32_t from, uint32_t to);
void gba_dma(GByteArray *rom, unsigned channel, uint32_t from, uint32_t to, uint16_t count,
             uint16_t control);
/* Waits for the next start of a line, so from 160 on for the end of a frame. */
void gba_await_line(GByteArray *rom, unsigned line);

/* Fails the test if the core does not open. `save` may be NULL. */
cw_core *gba_open(const cw_image *image, cw_speed speed, const GByteArray *save);
void gba_run(cw_core *core, uint32_t frames);
const cw_region *gba_region(const cw_core *core, const char *name); /* or NULL */
GByteArray *gba_state(cw_core *core);
/* Whether exact and reference agree, down to the bytes of their states. */
bool gba_agrees(const cw_image *image, lockstep_mode mode, int steps, int max_step_frames,
                uint32_t seed);

#endif
