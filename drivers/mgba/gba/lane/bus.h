/* The lane's loads and stores, and the cycles that the core charges for them.
 *
 * Each takes the instruction's address `pc` and its `width` in bytes. It either does the access and
 * takes its cost from `*left`, or returns false and has changed nothing.
 */
#ifndef CW_MGBA_GBA_BUS_H
#define CW_MGBA_GBA_BUS_H

#include "drivers/mgba/gba/lane/alu.h"

/* What an instruction costs beyond its fetch if it keeps off the cartridge's bus for `busy` cycles.
 * A prefetcher uses that time to fetch up to eight halfwords ahead, which then cost nothing. */
CW_INLINE int32_t busy_cycles(cw_lane *lane, uint32_t pc, unsigned width, int32_t busy) {
    if (!lane->prefetching)
        return busy + lane->break_cycles;
    uint32_t fetching = pc + 2 * width, lead = lane->prefetched - fetching;
    lead = lead < 16 ? lead : 0;
    if (__builtin_constant_p(busy) && busy <= 2) {
        lane->prefetched = fetching + lead;
        return 0;
    }
    int32_t more = MAX(busy - 2, 0) >> lane->prefetch_bits, room = 7 - (int32_t)lead / 2;
    more = MIN(more, room);
    lane->prefetched = fetching + lead + 2 * more;
    return MAX(busy - 1 - ((more + 1) << lane->prefetch_bits), 0);
}

CW_INLINE int32_t wait_states(const cw_lane *lane, uint32_t address, unsigned size) {
    const struct GBAMemory *memory = &lane->gba->memory;
    return (size == 4 ? memory->waitstatesNonseq32 : memory->waitstatesNonseq16)[address >> 24];
}

/* The wait states and bus cycles of `count` words in a row. */
CW_INLINE int32_t burst_cycles(const cw_lane *lane, uint32_t address, unsigned count) {
    int32_t each = (uint8_t)lane->gba->memory.waitstatesSeq32[address >> 24];
    return each - wait_states(lane, address, 4) + (int32_t)count * (each + 1);
}

/* The `size` bytes at `address` in a memory that repeats, unless they run over its end. */
CW_INLINE uint8_t *within_mirror(void *memory, uint32_t memory_size, uint32_t address,
                                 unsigned size) {
    uint32_t offset = address & (memory_size - 1);
    bool aligned_unit = __builtin_constant_p(size) && size <= 4;
    return aligned_unit || offset + size <= memory_size ? (uint8_t *)memory + offset : NULL;
}

CW_INLINE const uint8_t *find_in_rom(const cw_lane *lane, uint32_t address, unsigned size) {
    uint32_t offset = address & (SIZE_CART0 - 1);
    bool plain = address - BASE_CART0 < BASE_CART2_EX - BASE_CART0 - size;
    return plain && offset + size <= lane->rom_size ? lane->rom + offset : NULL;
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

/* The I/O registers that read as what the core has stored for them. Reading a live one also tells
 * the core that the game is not in its idle loop. */
enum { IO_STEADY = 1 << 2, IO_LIVE = 1 << 3 };
extern const uint8_t cw_lane_io_kinds[SIZE_IO / 2];

CW_INLINE const uint8_t *find_in_io(cw_lane *lane, uint32_t address, unsigned size) {
    struct GBA *gba = lane->gba;
    uint32_t offset = address - BASE_IO;
    unsigned first = cw_lane_io_kinds[offset / 2], last = cw_lane_io_kinds[(offset + size - 1) / 2];
    if (!first || !last)
        return NULL;
    lane->watched |= first | last;
    if ((first | last) & IO_LIVE)
        gba->haltPending = false;
    if (offset / 2 == REG_KEYINPUT / 2)
        CW_IO(gba, KEYINPUT) = ~gba->keysActive & 0x3FF;
    return (const uint8_t *)gba->memory.io + offset;
}

CW_INLINE const uint8_t *find_in_other(cw_lane *lane, uint32_t address, unsigned size) {
    if (address - BASE_IO < SIZE_IO)
        return find_in_io(lane, address, size);
    if (address < SIZE_BIOS && lane->gba->memory.activeRegion == REGION_BIOS)
        return lane->code + address;
    return find_in_video(lane, address, size);
}

CW_INLINE bool load(cw_lane *lane, uint32_t pc, unsigned width, int32_t *left, uint32_t address,
                    unsigned size, uint32_t *value) {
    const uint8_t *bytes;
    if (G_UNLIKELY(address & (size - 1)))
        return false;
    if (address >> 24 == REGION_WORKING_IRAM) {
        bytes = within_mirror(lane->iwram, SIZE_WORKING_IRAM, address, size);
        *left -= busy_cycles(lane, pc, width, 2);
    } else if (address >= BASE_CART0) {
        bytes = find_in_rom(lane, address, size);
        if (G_UNLIKELY(!bytes))
            return false;
        *left -= wait_states(lane, address, size) + 2 + lane->break_cycles;
    } else {
        if (G_LIKELY(address >> 24 == REGION_WORKING_RAM))
            bytes = within_mirror(lane->ewram, SIZE_WORKING_RAM, address, size);
        else if (!(bytes = find_in_other(lane, address, size)))
            return false;
        *left -= busy_cycles(lane, pc, width, wait_states(lane, address, size) + 2);
    }
    *value = peek(bytes, size);
    return true;
}

/* Whether a store might touch the two instructions after this one, which the processor has already
 * fetched. It compares offsets within the smaller RAM, which catches every mirror. */
CW_INLINE bool hits_pipeline(uint32_t pc, uint32_t address, unsigned size) {
    const unsigned reach = 3 * 4;
    return ((address + size - 1 - pc) & (SIZE_WORKING_IRAM - 1)) < reach + size - 1;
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

CW_INLINE bool store(cw_lane *lane, uint32_t pc, unsigned width, int32_t *left, uint32_t address,
                     unsigned size, uint32_t value) {
    address &= -size;
    if (G_UNLIKELY(hits_pipeline(pc, address, size)))
        return false;
    if (address >> 24 == REGION_WORKING_IRAM) {
        poke(lane, within_mirror(lane->iwram, SIZE_WORKING_IRAM, address, size), size, value);
        *left -= busy_cycles(lane, pc, width, 1);
        return true;
    }
    if (G_LIKELY(address >> 24 == REGION_WORKING_RAM))
        poke(lane, within_mirror(lane->ewram, SIZE_WORKING_RAM, address, size), size, value);
    else if (!store_in_video(lane, address, size, value))
        return false;
    *left -= busy_cycles(lane, pc, width, wait_states(lane, address, size) + 1);
    return true;
}

typedef enum access_kind { STORE, LOAD, LOAD_SIGNED } access_kind;

/* Moves one value between memory and the register `data`. */
CW_INLINE bool transfer(cw_lane *lane, uint32_t pc, unsigned width, int32_t *left, access_kind kind,
                        unsigned size, uint32_t address, uint32_t *data) {
    uint32_t value;
    if (kind == STORE)
        return store(lane, pc, width, left, address, size, *data);
    if (!load(lane, pc, width, left, address, size, &value))
        return false;
    *data = kind == LOAD_SIGNED ? sign_extend(value, 8 * size) : value;
    return true;
}

CW_INLINE uint8_t *find_in_ram(cw_lane *lane, uint32_t address, unsigned size) {
    if (G_LIKELY(address >> 24 == REGION_WORKING_IRAM))
        return within_mirror(lane->iwram, SIZE_WORKING_IRAM, address, size);
    if (address >> 24 == REGION_WORKING_RAM)
        return within_mirror(lane->ewram, SIZE_WORKING_RAM, address, size);
    return NULL;
}

/* Loads the `count` registers of `list`, from `address` upwards. */
CW_INLINE bool load_many(cw_lane *lane, uint32_t pc, unsigned width, int32_t *left,
                         uint32_t address, unsigned list, unsigned count) {
    unsigned size = 4 * count;
    address &= ~3U;
    const uint8_t *bytes = find_in_ram(lane, address, size);
    if (!bytes && !(bytes = find_in_rom(lane, address, size)) &&
        !(bytes = find_in_video(lane, address, size)))
        return false;
    int32_t busy = burst_cycles(lane, address, count) + 1;
    if (G_UNLIKELY(address + size >= BASE_CART0))
        *left -= busy + lane->break_cycles;
    else
        *left -= busy_cycles(lane, pc, width, busy);
    for (; list; list &= list - 1, bytes += 4)
        lane->cpu.r[__builtin_ctz(list)] = peek(bytes, 4);
    return true;
}

bool cw_lane_store_many_in_video(cw_lane *lane, uint32_t address, unsigned list, unsigned count);

CW_INLINE bool store_many(cw_lane *lane, uint32_t pc, unsigned width, int32_t *left,
                          uint32_t address, unsigned list, unsigned count) {
    address &= ~3U;
    uint8_t *bytes = find_in_ram(lane, address, 4 * count);
    if (G_UNLIKELY(hits_pipeline(pc, address, 4 * count)))
        return false;
    if (G_LIKELY(bytes)) {
        uint32_t changed = 0;
        for (; list; list &= list - 1, bytes += 4) {
            uint32_t value = lane->cpu.r[__builtin_ctz(list)];
            changed |= peek(bytes, 4) ^ value;
            memcpy(bytes, &value, 4);
        }
        lane->changed |= changed;
    } else if (!cw_lane_store_many_in_video(lane, address, list, count)) {
        return false;
    }
    *left -= busy_cycles(lane, pc, width, burst_cycles(lane, address, count));
    return true;
}

#endif
