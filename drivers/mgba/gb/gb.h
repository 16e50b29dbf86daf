/* The Game Boy side of the libmgba driver: the machine, its cartridge and its saved states. */
#ifndef CW_MGBA_GB_H
#define CW_MGBA_GB_H

#include "drivers/mgba/machine.h"

#include <mgba/internal/gb/gb.h>
#include <mgba/internal/gb/io.h>
#include <mgba/internal/gb/renderers/software.h>
#include <mgba/internal/sm83/sm83.h>

enum { CW_GB_MBC2_CELLS = 512, CW_GB_BREAKPOINT = 0x40 /* LD B,B */ };

typedef struct cw_gb {
    cw_mgba base;
    struct GB *gb;
    struct SM83Core *cpu;
    struct cw_gb_lane *lane; /* NULL where the core does all the work */

    struct mTimingEvent watchdog; /* ends a frame that the LCD never ends */
    uint32_t frame_at_start;      /* the core's frame counter when this frame began */
    bool frame_cut_short;

    uint8_t mbc2_cells[CW_GB_MBC2_CELLS];
    struct GBSIODriver serial_port;
} cw_gb;

static inline bool cw_gb_is_color(const struct GB *gb) {
    return gb->model >= GB_MODEL_CGB;
}

static inline struct GBVideoSoftwareRenderer *cw_gb_renderer(const struct GB *gb) {
    return (struct GBVideoSoftwareRenderer *)gb->video.renderer;
}

/* Whether the core fetches straight from a bank of the ROM, and not as it reads data. */
static inline bool cw_gb_fetch_is_direct(const struct SM83Core *cpu) {
    return cpu->memory.cpuLoad8 != cpu->memory.load8;
}

/* Whether instruction fetches read 0xFF. The core decides that at each jump, by whether an OAM
 * DMA then holds the cartridge's bus, and keeps to it until the next one. */
static inline bool cw_gb_fetch_is_blocked(const struct SM83Core *cpu) {
    return cw_gb_fetch_is_direct(cpu) && cpu->memory.activeMask == 0;
}

/* Whether an HDMA is copying from cartridge RAM, which may be absent: it then copies the last byte
 * that crossed the cartridge's bus. */
static inline bool cw_gb_hdma_reads_open_bus(const struct GB *gb) {
    return gb->memory.isHdma && gb->memory.hdmaSource >> 13 == GB_BASE_EXTERNAL_RAM >> 13;
}

/* cartridge.c */

/* Loads the ROM, resets the core, and puts the battery save into the cartridge. */
bool cw_gb_insert_cartridge(cw_gb *self, const cw_core_options *options, cw_error *error);
void cw_gb_export_save(cw_mgba *machine, GByteArray *out);
/* The cartridge's RAM as the CPU reads it, and its size. */
const uint8_t *cw_gb_cartridge_ram(cw_gb *self, size_t *size);

/* plausible.c */

struct GBSerializedState;
bool cw_gb_is_plausible(const struct GBSerializedState *state);

/* probes.c */

void cw_gb_probe(cw_mgba *machine);
cw_registers cw_gb_registers(const cw_mgba *machine);
/* The core's SM83Tick and its runFrame, which also note breakpoints. */
void cw_gb_tick_watching(cw_gb *self);
void cw_gb_run_frame_watching(cw_gb *self);

/* state.c */

void cw_gb_save(cw_mgba *machine, GByteArray *out);
bool cw_gb_load(cw_mgba *machine, const cw_blocks *blocks, cw_error *error);
bool cw_gb_import(cw_mgba *machine, const cw_mgba_import *file, cw_error *error);

#endif
