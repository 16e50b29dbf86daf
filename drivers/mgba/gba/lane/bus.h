/* The lane's loads and stores, and the cycles that the core charges for them.
 *
 * Each either does the access and takes its cost from `*left`, or returns false and has changed
 * nothing.
 */
#ifndef CW_MGBA_GBA_BUS_H
#define CW_MGBA_GBA_BUS_H

#include "drivers/mgba/gba/lane/alu.h"

/* Each access is compiled twice. The first try covers the common places, with so little code that
 * it needs no stack frame. The second is for all that the lane knows. */
typedef enum reach { COMMON, ANYWHERE } reach;

/* What an instruction costs beyond its fetch if it keeps off the cartridge's bus for `busy` cycles.
 * A prefetcher uses that time to fetch up to eight halfwords ahead, which then cost nothing. */
CW_INLINE int32_t busy_cycles(cw_lane *lane, uint32_t fetching, int32_t busy) {
    if (!lane->prefetching)
        return busy + lane->break_cycles;
    uint32_t lead = lane->prefetched - fetching;
    if (__builtin_constant_p(busy) && busy <= 2) {
        lane->prefetched = lead < 16 ? lane->prefetched : fetching;
        return 0;
    }
    lead = lead < 16 ? lead & ~1U : 0;
    int32_t more = MAX(busy - 2, 0) >> lane->prefetch_bits, room = 7 - (int32_t)(lead / 2);
    more = MIN(more, room);
    lane->prefetched = fetching + lead + 2 * more;
    return MAX(busy - 1 - ((more + 1) << lane->prefetch_bits), 0);
}

CW_INLINE int32_t wait_states(const cw_lane *lane, uint32_t address, unsigned size) {
    const struct GBAMemory *memory = &lane->gba->memory;
    return (size == 4 ? memory->waitstatesNonseq32 : memory->waitstatesNonseq16)[address >> 24];
}

/* The `size` bytes at `address` in a memory that repeats, unless they run over its end. */
CW_INLINE uint8_t *within_mirror(void *memory, uint32_t memory_size, uint32_t address,
                                 unsigned size) {
    uint32_t offset = address & (memory_size - 1);
    bool aligned_unit = __builtin_constant_p(size) && size <= 4;
    return aligned_unit || offset + size <= memory_size ? (uint8_t *)memory + offset : NULL;
}

CW_INLINE uint8_t *find_in_video(const cw_lane *lane, uint32_t address, unsigned size) {
    enum { MODE_AND_LAYERS = 0x0C07, BOTH_AFFINE_LAYERS = 0x0C02 }; /* these lock the CPU out */
    struct GBA *gba = lane->gba;
    if (address - BASE_VRAM <= SIZE_VRAM - size) {
        bool locked =
            (CW_IO(gba, DISPCNT) & MODE_AND_LAYERS) == BOTH_AFFINE_LAYERS && gba->video.shouldStall;
        return locked ? NULL : (uint8_t *)gba->video.vram + (address - BASE_VRAM);
    }
    if (address >> 24 == REGION_OAM)
        return within_mirror(gba->video.oam.raw, SIZE_OAM, address, size);
    if (address >> 24 == REGION_PALETTE_RAM)
        return within_mirror(gba->video.palette, SIZE_PALETTE_RAM, address, size);
    return NULL;
}

/* The `size` bytes at an aligned `address` of any memory or register that can be read without the
 * core, or NULL. */
const uint8_t *cw_lane_find_readable(cw_lane *lane, uint32_t address, unsigned size, int32_t left);

CW_INLINE bool load(cw_lane *lane, const cw_op *op, int32_t *left, reach where, uint32_t address,
                    unsigned size, uint32_t *value) {
    const uint8_t *bytes;
    if (CW_SELDOM(address & (size - 1)))
        return false;
    if (where == ANYWHERE) {
        if (!(bytes = cw_lane_find_readable(lane, address, size, *left)))
            return false;
        int32_t busy = wait_states(lane, address, size) + 2;
        *left -= address < BASE_CART0 ? busy_cycles(lane, op->pc, busy) : busy + lane->break_cycles;
    } else if (address >> 24 == REGION_WORKING_IRAM) {
        bytes = within_mirror(lane->iwram, SIZE_WORKING_IRAM, address, size);
        *left -= busy_cycles(lane, op->pc, 2);
    } else if (address - BASE_CART0 < lane->rom_size) {
        bytes = lane->rom + (address - BASE_CART0);
        *left -= lane->rom_cycles[size / 4];
    } else if (CW_USUALLY(address >> 24 == REGION_WORKING_RAM)) {
        bytes = within_mirror(lane->ewram, SIZE_WORKING_RAM, address, size);
        *left -= busy_cycles(lane, op->pc, lane->ewram_waits[size / 4] + 2);
    } else {
        return false;
    }
    *value = peek(bytes, size);
    return true;
}

CW_INLINE void poke(cw_lane *lane, uint8_t *bytes, unsigned size, uint32_t value) {
    if (size < 4)
        value = bits(value, 0, 8 * size);
    lane->changed |= peek(bytes, size) ^ value;
    memcpy(bytes, &value, size);
}

/* The renderer must hear of a change at once, except in VRAM. */
CW_INLINE bool store_in_video(cw_lane *lane, uint32_t address, unsigned size, uint32_t value) {
    uint8_t *bytes = size > 1 ? find_in_video(lane, address, size) : NULL;
    if (!bytes || memcmp(bytes, &value, size) == 0)
        return bytes;
    if (address >> 24 != REGION_VRAM)
        return false;
    poke(lane, bytes, size, value);
    cw_gba_note_vram(lane->board, address - BASE_VRAM);
    return true;
}

CW_INLINE bool store(cw_lane *lane, const cw_op *op, int32_t *left, reach where, uint32_t address,
                     unsigned size, uint32_t value) {
    address &= -size;

    if (where == ANYWHERE) {
        if (!store_in_video(lane, address, size, value))
            return false;
        *left -= busy_cycles(lane, op->pc, wait_states(lane, address, size) + 1);
    } else if (CW_USUALLY(address >> 24 == REGION_WORKING_IRAM)) {
        if (CW_SELDOM(lane->iwram_code[address % SIZE_WORKING_IRAM / 4]))
            return false;
        poke(lane, within_mirror(lane->iwram, SIZE_WORKING_IRAM, address, size), size, value);
        *left -= busy_cycles(lane, op->pc, 1);
    } else if (CW_USUALLY(address >> 24 == REGION_WORKING_RAM)) {
        if (CW_SELDOM(lane->ewram_code[address % SIZE_WORKING_RAM / 4]))
            return false;
        note_ewram(lane, address);
        poke(lane, within_mirror(lane->ewram, SIZE_WORKING_RAM, address, size), size, value);
        *left -= busy_cycles(lane, op->pc, lane->ewram_waits[size / 4] + 1);
    } else {
        return false;
    }
    return true;
}

typedef enum access_kind { STORE, LOAD, LOAD_SIGNED } access_kind;

/* Whether `count` words, from the one with this mark, hold code. Marks are read eight at a time. */
CW_INLINE bool holds_code(const bool *marks, unsigned count) {
    uint64_t eights[2] = {0};
    memcpy(&eights[0], marks, 8);
    if (count > 8)
        memcpy(&eights[1], marks + count - 8, 8);
    else
        eights[0] <<= 64 - 8 * count;
    return eights[0] | eights[1];
}

CW_INLINE void load_words(cw_lane *lane, const uint8_t *bytes, unsigned list) {
    do {
        lane->cpu.r[__builtin_ctz(list)] = peek(bytes, 4);
        bytes += 4;
    } while (list &= list - 1);
}

CW_INLINE void store_words(cw_lane *lane, uint8_t *bytes, unsigned list) {
    do {
        poke(lane, bytes, 4, lane->cpu.r[__builtin_ctz(list)]);
        bytes += 4;
    } while (list &= list - 1);
}

/* Moves a block outside IWRAM, and returns the cycles for which that keeps the bus, or -1. */
int32_t cw_lane_transfer_block(cw_lane *lane, bool loads, uint32_t address, unsigned list,
                               unsigned count);

typedef enum block_kind { STORE_BLOCK, LOAD_BLOCK, LOAD_BLOCK_WITH_PC } block_kind;

/* Moves the `count` registers of `list`, which is not empty, from `address` upwards. */
CW_INLINE bool transfer_block(cw_lane *lane, const cw_op *op, int32_t *left, reach where,
                              block_kind kind, uint32_t address, unsigned list, unsigned count) {
    bool loads = kind != STORE_BLOCK;
    int32_t busy = (int32_t)count + loads;
    uint32_t offset = (address & ~3U) - BASE_WORKING_IRAM;
    if (where == ANYWHERE) {
        if ((busy = cw_lane_transfer_block(lane, loads, address & ~3U, list, count)) < 0)
            return false;
    } else if (CW_SELDOM(offset > SIZE_WORKING_IRAM - 4 * count ||
                         (!loads && holds_code(&lane->iwram_code[offset / 4], count)))) {
        return false;
    } else if (loads) {
        load_words(lane, lane->iwram + offset, list);
    } else {
        store_words(lane, lane->iwram + offset, list);
    }
    /* The core measures the prefetcher's lead from a program counter that it has just loaded. */
    uint32_t pc = kind == LOAD_BLOCK_WITH_PC ? lane->cpu.r[ARM_PC] : op->pc;
    *left -= where == COMMON || address < BASE_CART0 ? busy_cycles(lane, pc, busy)
                                                     : busy + lane->break_cycles;
    return true;
}

#endif
