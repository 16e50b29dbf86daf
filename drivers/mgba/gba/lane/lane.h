/* The lane: our own interpreter for plain ARM and Thumb instructions on plain memory.
 *
 * It gives the registers, memory and cycle counts that the core would, and meets each event at the
 * same instruction boundary. An instruction that it does not know, or that reaches a device, is
 * handed to the core before it has had any effect. Nothing that the lane remembers from one call to
 * the next can change a result, so none of it is saved.
 *
 * Each op is a small function that ends by calling the next. An optimising compiler makes these
 * calls jumps; otherwise they nest, until cw_lane_meet_events finds the stack too deep.
 *
 *     run.c      takes turns with the core, and makes the jumps that need its help
 *     cache.c    decoded blocks of instructions, and the writes that outdate them
 *     decode.c   from an opcode to an op
 *     ops.c      what each op does, with alu.h for arithmetic and bus.h for memory
 *     waiting.c  skips whole turns of loops that only wait
 */
#ifndef CW_MGBA_GBA_LANE_H
#define CW_MGBA_GBA_LANE_H

#include "drivers/mgba/gba/board.h"

/* GLib's macros wrap the condition in a way that makes GCC lose the hint. */
#define CW_USUALLY(condition) __builtin_expect(!!(condition), 1)
#define CW_SELDOM(condition) __builtin_expect(!!(condition), 0)
#define CW_INLINE static inline __attribute__((always_inline))

typedef struct cw_lane cw_lane;
typedef struct cw_op cw_op;

/* Why the ops have returned. A place is an address, plus one for Thumb. */
typedef enum cw_stop {
    CW_STOP_PAUSE,   /* the lane goes on at `lane->place` */
    CW_STOP_EVENT,   /* an event for the core comes first */
    CW_STOP_FOREIGN, /* the instruction at `lane->place` is the core's */
    CW_STOP_FAR,     /* the one at `lane->place` is done, but for its jump to `lane->target` */
} cw_stop;

/* `left` counts cycles, and turns negative when an event is due. */
typedef cw_stop cw_op_handler(cw_lane *lane, cw_op *op, int32_t left);

/* A decoded instruction of either set, a guard in front of one, or the end of a block. */
struct cw_op {
    cw_op_handler *run;
    uint32_t value;
    uint32_t pc; /* as the instruction reads it: two instructions on */
    union {
        struct {
            uint8_t rd, rn, rm;
            uint8_t amount; /* of a shift, or its register; or how far a base moves */
            uint8_t detail; /* what else a handler needs: a kind of shift, a count of registers */
        };
        cw_op *target; /* of a jump to the place `value`, once it is known */
    };
};

enum { CW_BLOCK_INSTRUCTIONS = 24 };

/* Instructions that follow each other, up to a jump that is always taken. */
typedef struct cw_code {
    uint32_t place;
    uint8_t count;
    bool trapped; /* whether a jump to it is never near */
    bool outdated;
    struct cw_code *same_hash;
    struct cw_code *older_in_ram;
    const uint8_t *source; /* a copy of the instructions if they are in RAM, or NULL */
    cw_op ops[];
} cw_code;

enum { CW_ZERO_REGISTER = 16 };

/* What plain instructions can change in the processor. */
typedef struct cw_lane_registers {
    uint32_t r[18]; /* r[15] is set only for an instruction that reads it; r[16] stays zero */
    int64_t result; /* N is its sign, and Z is whether its low half is zero */
    uint8_t carry, overflow;
    uint16_t unused;
    uint32_t shifted_out; /* bit 0 is the last shifter carry, which the core's MULS copies to C */
} cw_lane_registers;

/* The search for a loop that only waits. */
typedef struct cw_lane_wait {
    int32_t calm_cycles; /* since memory last changed; negative after a search in vain */
    int jumps_left;      /* in the present search, if there is one */
    bool marked;         /* whether the rest describes an earlier visit of `head` */
    bool halt_pending;
    uint32_t head, prefetched;
    int32_t cycles;
    cw_lane_registers registers;
} cw_lane_wait;

enum {
    CW_HASH_BITS = 14,
    CW_BLOCK_MEMORY = 3 << 19,
    /* Added to the cycles of every jump during a search for a waiting loop, so that it is seen. */
    CW_SEARCH_TOLL = 1 << 24,
};

struct cw_lane {
    cw_lane_registers cpu;
    int32_t fetch_cycles;   /* of an instruction that does nothing else */
    int32_t jump_cycles;    /* of a near jump, with the toll */
    int32_t break_cycles;   /* that a break in the sequence of fetches adds */
    int32_t rom_cycles[2];  /* that a load of less than a word, and of a word, adds */
    int32_t ewram_waits[2]; /* likewise */
    uint32_t prefetch_bits; /* the cartridge's prefetcher takes 2^this cycles a halfword */
    uint32_t prefetched;    /* the address that it has reached */
    bool prefetching, thumb;
    uint32_t changed;   /* not zero once a store has changed memory */
    unsigned watched;   /* cw_gba_watch bits of the registers that were read */
    uint32_t next_tick; /* when a timer that was read will read otherwise, at the earliest */
    uint32_t rom_size;
    const uint8_t *rom;
    uint8_t *iwram, *ewram;
    struct GBA *gba;
    cw_gba *board;

    uint32_t place, target;
    int32_t left, toll;
    cw_op *interrupted; /* where to go on after an event, if that leaves the processor at `place` */
    uintptr_t stack_top;
    cw_lane_wait wait;
    uint32_t traps[CW_MAX_SKIPPED_ROUTINES + 1]; /* addresses to which a jump has effects */
    int trap_count;

    struct ARMMemory unwatched;           /* the stores in front of which ours stand */
    uint32_t written_first, written_last; /* the code that the core may have overwritten */
    size_t block_memory_used;
    cw_code *newest_in_ram;
    cw_code *by_hash[1 << CW_HASH_BITS];
    /* For each word of RAM, whether a block depends on it. */
    bool iwram_code[SIZE_WORKING_IRAM / 4 + 8], ewram_code[SIZE_WORKING_RAM / 4 + 8];
    bool ewram_written[SIZE_WORKING_RAM / CW_PIECE]; /* the core's `written` */
    _Alignas(cw_code) uint8_t block_memory[CW_BLOCK_MEMORY];
};

static inline void note_ewram(cw_lane *lane, uint32_t address) {
    lane->ewram_written[address % SIZE_WORKING_RAM / CW_PIECE] = true;
}

CW_INLINE unsigned width_at(uint32_t place) {
    return place & 1 ? WORD_SIZE_THUMB : WORD_SIZE_ARM;
}

CW_INLINE uint32_t hash_of(uint32_t place) {
    return place * 0x9E3779B1U >> (32 - CW_HASH_BITS);
}

CW_INLINE cw_stop stop_at(cw_lane *lane, uint32_t place, int32_t left, cw_stop why) {
    lane->place = place;
    lane->left = left;
    return why;
}

CW_INLINE uint32_t place_of(const cw_lane *lane, const cw_op *op) {
    return op->pc - 2 * width_at(lane->thumb) + lane->thumb;
}

CW_INLINE cw_code *known_block(const cw_lane *lane, uint32_t place) {
    cw_code *block = lane->by_hash[hash_of(place)];
    while (block && block->place != place)
        block = block->same_hash;
    return block;
}

/* What `cpu->cycles` is when an op is given `left`. */
CW_INLINE int32_t cycles_at(const struct ARMCore *cpu, int32_t left) {
    return cpu->nextEvent - 1 - left;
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

/* run.c */
/* Stands in for `op` when the cycles have run out, and goes on with it if the events are quiet. */
cw_op_handler cw_lane_meet_events;

/* cache.c */
void cw_lane_watch_stores(cw_lane *lane);
/* Where the `size` bytes at `address` are, if they are in memory that the lane can take code from:
 * the first mirror of the BIOS or a RAM, or a part of the ROM that the core never writes. */
const uint8_t *cw_lane_code_at(const cw_lane *lane, uint32_t address, unsigned size);
/* Whether a jump from `from` to `target` does no more than move the program counter. */
bool cw_lane_is_near(const cw_lane *lane, uint32_t from, uint32_t target);
/* The ops for `place`, decoded if need be, or NULL if there is no room for them. */
cw_op *cw_lane_ops_at(cw_lane *lane, uint32_t place);
/* Drops all blocks unless there is room for two more. No op may be running. */
void cw_lane_make_room(cw_lane *lane);
/* Drops the blocks whose memory the core has changed. */
void cw_lane_drop_overwritten(cw_lane *lane);

/* decode.c */
/* Adds one or two ops at `*next` to the block that begins at `start`. Returns whether the block can
 * go on. */
bool cw_lane_decode(const cw_lane *lane, uint32_t place, const cw_op *start, cw_op **next);
/* Makes an op that takes no time, and goes on at `place`. */
void cw_lane_decode_bridge(uint32_t place, bool lasting, cw_op *op);

/* waiting.c */
/* Decides, after `cycles` in the lane, whether to look for a waiting loop. While it looks, each
 * near jump is reported to cw_lane_note_jump, which may move the processor's clock on. */
void cw_lane_consider_waiting(cw_lane *lane, int32_t cycles);
void cw_lane_note_jump(cw_lane *lane);

#endif
