/* The lane: our own interpreter for plain ARM and Thumb instructions on plain memory.
 *
 * It gives the registers, memory and cycle counts that the core would, and stops at the same
 * instruction boundaries for events. An instruction that it does not know, or that reaches a
 * device, is handed to the core before it has had any effect.
 *
 * Each instruction is a small function that ends by calling the next one. An optimising compiler
 * makes these calls jumps; without one they nest no deeper than a scanline has cycles.
 *
 *     run.c      takes turns with the core, and makes the jumps that need its help
 *     thumb.c    Thumb, dispatched on the opcode
 *     arm.c      ARM, dispatched through a cache of decoded instructions
 *     waiting.c  skips whole turns of loops that only wait
 *     alu.h      arithmetic and flags
 *     bus.h      memory, and what it costs
 */
#ifndef CW_MGBA_GBA_LANE_H
#define CW_MGBA_GBA_LANE_H

#include "drivers/mgba/gba/board.h"

#define CW_INLINE static inline __attribute__((always_inline))

typedef struct cw_lane cw_lane;

/* Why a run of instructions ended. `pc` and `left` say where and when. */
typedef enum cw_lane_stop {
    CW_LANE_DUE,     /* the cycles ran out before the instruction at `pc` */
    CW_LANE_FOREIGN, /* the instruction at `pc` is the core's */
    CW_LANE_JUMP,    /* the instruction at `pc` is done, but for its jump to `target` */
} cw_lane_stop;

/* What plain instructions can change in the processor. */
typedef struct cw_lane_registers {
    uint32_t r[16]; /* r[15] is set only for an instruction that reads it */
    int64_t result; /* N is its sign, and Z is whether its low half is zero */
    uint8_t carry, overflow;
    uint16_t unused;
    uint32_t shifted_out; /* bit 0 is ARM's last shifter carry, which the core's MULS copies to C */
} cw_lane_registers;

typedef struct cw_arm_op cw_arm_op;
typedef cw_lane_stop cw_arm_handler(cw_lane *lane, uint32_t pc, int32_t left, cw_arm_op *op);

/* A decoded ARM instruction. It does not depend on its address, and is compared with memory before
 * each use, so no write or restore has to invalidate it. */
struct cw_arm_op {
    cw_arm_handler *run;
    cw_arm_handler *body; /* what `run` calls if it only tests the condition */
    uint32_t opcode;
    uint32_t value;
    uint8_t rd, rn, rm, rs;
    uint8_t shift, amount, count;
};

/* IWRAM has a slot for each of its words. Each part is followed by a slot that leads back. */
enum { CW_IWRAM_SLOTS = 8192, CW_BIOS_SLOTS = 512, CW_OTHER_SLOTS = 4096 };

/* The search for a loop that only waits. */
typedef struct cw_lane_wait {
    int32_t calm_cycles; /* since memory last changed; negative after a search in vain */
    int jumps_left;      /* in the present search, if there is one */
    bool marked;         /* whether the rest describes an earlier visit of `head` */
    bool halt_pending;
    uint32_t head;
    int32_t cycles;
    cw_lane_registers registers;
} cw_lane_wait;

struct cw_lane {
    cw_lane_registers cpu;
    uintptr_t origin; /* plus an address in the present stretch of code gives its place */
    uint32_t code_start, code_size; /* of that stretch */
    int32_t rom_cycles[2];          /* that a load of less than a word, and of a word, adds */
    int32_t ewram_waits[2];
    int32_t fetch_cycles;   /* of an instruction that does nothing else */
    int32_t refill_cycles;  /* that a jump adds */
    int32_t break_cycles;   /* that a break in the sequence of fetches adds */
    uint32_t near_size;     /* of its first part, to which a jump needs no help */
    uint32_t prefetch_bits; /* the cartridge's prefetcher takes 2^this cycles a halfword */
    bool prefetching, thumb;
    uint32_t prefetched; /* the address that the prefetcher has reached */
    uint32_t changed;    /* not zero once a store has changed memory */
    unsigned watched;    /* cw_gba_watch bits of the registers that were read */
    uint32_t next_tick;  /* when a timer that was read will read otherwise, at the earliest */
    uint8_t *iwram, *ewram;
    const uint8_t *rom;
    uint32_t rom_size;
    struct GBA *gba;
    cw_gba *board;
    cw_arm_op *slots;
    uint32_t slot_mask;

    uint32_t pc, target; /* bit 0 of `target` says Thumb */
    int32_t left;        /* an instruction starts only while this count of cycles is not negative */
    uint32_t last_cycle; /* the instant at which `left` is zero */
    cw_lane_wait wait;
    uint32_t traps[CW_MAX_SKIPPED_ROUTINES + 1]; /* addresses to which a jump has effects */
    int trap_count;
    cw_arm_op all_slots[CW_IWRAM_SLOTS + CW_BIOS_SLOTS + CW_OTHER_SLOTS + 3];
};

/* Run instructions from `lane->pc`, while `lane->left` lasts. */
cw_lane_stop cw_thumb_run(cw_lane *lane);
cw_lane_stop cw_arm_run(cw_lane *lane);

void cw_arm_prepare_slots(cw_lane *lane);
/* Picks the slots for code in one of the 16 MiB regions of the address space. */
void cw_arm_choose_slots(cw_lane *lane, int region);

/* Decides, after `cycles` in the lane, whether to look for a waiting loop. While it looks, every
 * jump is reported to cw_lane_note_jump, which may move the processor's clock on. */
void cw_lane_consider_waiting(cw_lane *lane, int32_t cycles);
void cw_lane_note_jump(cw_lane *lane);

CW_INLINE cw_lane_stop stop(cw_lane *lane, uint32_t pc, int32_t left, cw_lane_stop why) {
    lane->pc = pc;
    lane->left = left;
    return why;
}

CW_INLINE cw_lane_stop stop_to_jump(cw_lane *lane, uint32_t pc, int32_t left, uint32_t target) {
    lane->target = target;
    return stop(lane, pc, left, CW_LANE_JUMP);
}

CW_INLINE bool is_near(const cw_lane *lane, uint32_t target) {
    return target - lane->code_start < lane->near_size;
}

/* The little-endian number of `size` bytes at `bytes`. */
CW_INLINE uint32_t peek(const uint8_t *bytes, unsigned size) {
    uint16_t half;
    uint32_t word;
    if (size == 1)
        return *bytes;
    if (size == 2)
        return memcpy(&half, bytes, 2), half;
    return memcpy(&word, bytes, 4), word;
}

CW_INLINE uint32_t fetch(const cw_lane *lane, uint32_t pc, unsigned size) {
    return peek((const uint8_t *)(lane->origin + pc), size); // NOLINT(performance-no-int-to-ptr)
}

#endif
