/* The fast lane: it runs a Game Boy between the moments that need the core.
 *
 * The core's structs stay the only copy of the machine. The lane runs whole instructions on them
 * while three of the core's events fall behind (video, timer and sound), and brings each
 * up to date by arithmetic when a program is about to notice. Two kinds of moment interrupt it:
 *
 *   - A signal is a video step that may raise the STAT interrupt. The lane has the core take that
 *     step, and carries on.
 *   - A barrier is any other event, such as vblank or the timer's overflow. Their outcome depends
 *     on the clock edge within an instruction, so the lane stops short of one, catches everything
 *     up, and the core runs until it has passed.
 *
 * Time is in the core's ticks, 2^23 a second, and wraps. A machine cycle is 8 ticks, or 4 at double
 * speed. An access in the cycle that begins at `at` sees the events up to and including `at`.
 */
#ifndef CW_MGBA_GB_LANE_H
#define CW_MGBA_GB_LANE_H

#include "drivers/mgba/gb/painter.h"

typedef uint32_t cw_tick;

/* Further off than anything that is planned, and near enough to compare. */
enum { CW_GB_FAR = 1 << 24 };

static inline bool cw_tick_before(cw_tick a, cw_tick b) {
    return (int32_t)(a - b) < 0;
}

static inline cw_tick cw_tick_earlier(cw_tick a, cw_tick b) {
    return cw_tick_before(a, b) ? a : b;
}

/* Memory that instructions can be fetched from: the byte at `pc` is at `base + pc`, while that is
 * below `end`. */
typedef struct cw_gb_code {
    uintptr_t base;
    uintptr_t end;
} cw_gb_code;

/* Adding a whole address to a base saves masking it, but a base is no pointer into anything. */
static inline uint8_t *cw_gb_byte_at(uintptr_t base, unsigned address) {
    return (uint8_t *)(base + address); // NOLINT(performance-no-int-to-ptr)
}

typedef void (*cw_gb_handler)(struct mTiming *timing, void *context, uint32_t late);

enum { CW_GB_PAGE_BITS = 12, CW_GB_PAGE_COUNT = 16 };

/* The short loop that the interpreter last came round in. */
typedef struct cw_gb_wait {
    uintptr_t working_jump; /* ends a loop that is known to do more than wait */
    uintptr_t body;
    int size;
    int cycles; /* of one turn */
    uint64_t registers;
    cw_tick turn_began;
    cw_tick steady_until; /* what this turn has read from devices holds until then */
} cw_gb_wait;

typedef struct cw_gb_lane {
    struct GB *gb;
    struct SM83Core *cpu;

    cw_tick deadline; /* an instruction boundary at which the interpreter returns */
    int cycles_left;  /* until then; negative once an instruction has run past it */
    int cycle_shift;  /* ticks in a machine cycle, as a power of two */
    cw_tick signal;
    cw_tick barrier;
    bool may_halt; /* whether the events of a halt can be skipped */

    /* Plain memory by 4 KiB page, each less its page's address; zero where it is not plain. */
    uintptr_t readable[CW_GB_PAGE_COUNT];
    uintptr_t writable[CW_GB_PAGE_COUNT];
    uintptr_t hram_base;
    uintptr_t code_base; /* of the running code */
    bool code_in_ram;
    bool remapped;          /* since cw_gb_find_code */
    cw_gb_code rom_code[4]; /* by quarter of the address space; the upper two are empty */
    unsigned jumped_from;   /* the address after the last jump */
    cw_gb_wait wait;

    cw_gb_handler end_of_mode[4]; /* the core's own */
    cw_gb_handler copy_hdma_byte;
    cw_gb_handler mix_block;
    cw_gb_painter *painter;
    cw_gb *watcher; /* if set, breakpoints are left to the core and noted there */
} cw_gb_lane;

static inline cw_tick cw_gb_now(const cw_gb_lane *lane) {
    return lane->deadline - ((cw_tick)lane->cycles_left << lane->cycle_shift);
}

/* Sets the time that the core's functions see. */
static inline void cw_gb_set_core_time(struct GB *gb, cw_tick time) {
    gb->cpu->cycles = (int32_t)(time - gb->timing.masterCycles);
}

static inline cw_tick cw_gb_core_time(const struct GB *gb) {
    return gb->timing.masterCycles + gb->cpu->cycles;
}

static inline bool cw_gb_lcd_is_on(const struct GB *gb) {
    return GBRegisterLCDCIsEnable(gb->memory.io[GB_REG_LCDC]);
}

static inline bool cw_gb_interrupt_is_requested(const struct GB *gb) {
    return gb->memory.ie & gb->memory.io[GB_REG_IF] & 0x1F;
}

/* While this holds, the core handles each event of a halt on time and returns only when woken.
 * Otherwise it returns after each one, and handles some of them a few ticks late. */
static inline bool cw_gb_halt_is_punctual(const struct GB *gb) {
    return gb->memory.ime && gb->memory.ie;
}

/* lane.c */

/* NULL if the cartridge's mapper watches reads or splits its banks. Free it before the core. */
cw_gb_lane *cw_gb_lane_new(struct GB *gb);
void cw_gb_lane_free(cw_gb_lane *lane);
void cw_gb_lane_run_frame(cw_gb_lane *lane, bool shown);
/* Sets the deadline again, after the signal or the barrier has moved or an interrupt has come. */
void cw_gb_lane_aim(cw_gb_lane *lane);

/* interpreter.c */

/* Returns false if the CPU has halted, or stands before an instruction that is the core's. */
bool cw_gb_interpret(cw_gb_lane *lane);

/* waiting.c */

enum { CW_GB_LONGEST_WAIT = 10 };

/* Call it after a jump back over the `size` bytes at `body`. It may take from `cycles_left`. */
void cw_gb_skip_waiting(cw_gb_lane *lane, uintptr_t body, int size, int jump_cycles,
                        uint64_t registers);

/* bus.c: all that is not plain memory. `cycle` counts from the start of the instruction. */

void cw_gb_map_memory(cw_gb_lane *lane);
/* The window that holds `pc`, or an empty one. It adapts the map to code in ROM or in RAM. */
cw_gb_code cw_gb_find_code(cw_gb_lane *lane, unsigned pc);
/* The byte, or -1 if the instruction is the core's to run. `pc` is the next instruction's. */
int cw_gb_read(cw_gb_lane *lane, unsigned address, int cycle, unsigned pc);
/* False, with nothing done, if the instruction is the core's to run. */
bool cw_gb_write(cw_gb_lane *lane, unsigned address, uint8_t value, int cycle);
/* Whether cw_gb_write takes every value at this address. */
bool cw_gb_always_writes(unsigned address);

/* video.c */

void cw_gb_video_install(cw_gb_lane *lane);
void cw_gb_video_advance(cw_gb_lane *lane, cw_tick time);
/* The first three may be early, and never late. */
cw_tick cw_gb_video_next_signal(const struct GB *gb, cw_tick now);
cw_tick cw_gb_video_next_barrier(const struct GB *gb, cw_tick now);
cw_tick cw_gb_video_next_sprite_read(const struct GB *gb);
/* When LY next changes. */
cw_tick cw_gb_video_next_line(const struct GB *gb);

static inline void cw_gb_video_catch_up(cw_gb_lane *lane, cw_tick time) {
    if (!cw_tick_before(time, lane->gb->video.modeEvent.when) && cw_gb_lcd_is_on(lane->gb))
        cw_gb_video_advance(lane, time);
}

/* timer.c */

/* `time` is one of the CPU's clock edges. */
void cw_gb_timer_catch_up(struct GB *gb, cw_tick time);
/* The next overflow or, if asked for, step of the sound's sequencer. */
cw_tick cw_gb_timer_next_barrier(const struct GB *gb, bool including_sound);

/* sound.c */

/* Call it again when someone begins or ceases to listen. */
void cw_gb_sound_install(cw_gb_lane *lane);
void cw_gb_sound_catch_up(struct GB *gb, cw_tick time);
/* Takes the samples up to `time` and sets the core's time to it. Call this just before anything
 * that makes the core run the channels, and only then. */
void cw_gb_sound_prepare(struct GB *gb, cw_tick time);
void cw_gb_sound_step_sequencer(struct GB *gb, cw_tick time);

/* dma.c */

void cw_gb_dma_install(cw_gb_lane *lane);
/* Whether the CPU is at the top of the usual loop that waits for an OAM DMA. */
bool cw_gb_dma_is_awaited(struct GB *gb);
/* Skips turns of that loop, none of them past `limit`. Returns the ticks skipped. */
cw_tick cw_gb_dma_skip_wait(cw_gb_lane *lane, cw_tick now, cw_tick limit);

#endif
