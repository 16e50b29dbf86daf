/* Decoded blocks of instructions, and the writes that outdate them.
 *
 * The words of RAM that a block came from are marked, with the two instructions after it, which the
 * processor has fetched by then. The lane leaves a store to a marked word to the core. Whatever the
 * core writes there is noted, and the blocks are compared with memory before the lane runs again.
 */
#include "drivers/mgba/gba/lane/lane.h"

enum {
    LONGEST = (CW_BLOCK_INSTRUCTIONS + 2) * WORD_SIZE_ARM
}; /* bytes that one block can depend on */

/* The memory that one block can take. */
enum { LARGEST = sizeof(cw_code) + (2 * CW_BLOCK_INSTRUCTIONS + 1) * sizeof(cw_op) + LONGEST };

static bool is_rewritten_rom(uint32_t offset, unsigned size) {
    uint32_t in_half = offset & OFFSET_MASK;
    return offset < GPIO_REG_CONTROL + 2 ||
           (in_half + size > AGB_PRINT_BASE && in_half < AGB_PRINT_TOP + SIZE_AGB_PRINT);
}

const uint8_t *cw_lane_code_at(const cw_lane *lane, uint32_t address, unsigned size) {
    uint32_t offset = address & OFFSET_MASK, end = offset + size;
    switch (address >> BASE_OFFSET) {
    case REGION_BIOS:
        return end <= SIZE_BIOS ? (const uint8_t *)lane->gba->memory.bios + offset : NULL;
    case REGION_WORKING_RAM: return end <= SIZE_WORKING_RAM ? lane->ewram + offset : NULL;
    case REGION_WORKING_IRAM: return end <= SIZE_WORKING_IRAM ? lane->iwram + offset : NULL;
    default: break;
    }
    offset = address % SIZE_CART0;
    bool plain = address >= BASE_CART0 && address < BASE_CART_SRAM && end <= OFFSET_MASK &&
                 offset + size <= lane->rom_size && !is_rewritten_rom(offset, size);
    return plain ? lane->rom + offset : NULL;
}

bool cw_lane_is_near(const cw_lane *lane, uint32_t from, uint32_t target) {
    for (int i = 0; i < lane->trap_count; i++)
        if (lane->traps[i] == (target & ~1U))
            return false;
    return (from ^ target) >> BASE_OFFSET == 0 && cw_lane_code_at(lane, target & ~1U, 1);
}

/* The mark of a word in the first mirror of a RAM, or NULL. */
static bool *mark_of(cw_lane *lane, uint32_t address) {
    if (address - BASE_WORKING_IRAM < SIZE_WORKING_IRAM)
        return &lane->iwram_code[(address - BASE_WORKING_IRAM) / 4];
    if (address - BASE_WORKING_RAM < SIZE_WORKING_RAM)
        return &lane->ewram_code[(address - BASE_WORKING_RAM) / 4];
    return NULL;
}

static void set_marks(cw_lane *lane, uint32_t first, uint32_t last, bool value) {
    bool *mark;
    for (uint32_t word = first & ~3U; word <= last && (mark = mark_of(lane, word)); word += 4)
        *mark = value;
}

static void mark_block(cw_lane *lane, const cw_code *block) {
    uint32_t first = block->place & ~1U;
    set_marks(lane, first, first + (block->count + 2) * width_at(block->place) - 1, true);
}

static void keep_source(cw_lane *lane, cw_code *block, uint8_t *room) {
    size_t size = block->count * width_at(block->place);
    const uint8_t *bytes = cw_lane_code_at(lane, block->place & ~1U, size);
    if (!bytes)
        return; /* it is at the very end of its memory, and all the core's */
    block->source = memcpy(room, bytes, size);
    lane->block_memory_used += (size + 7) & ~7U;
    block->older_in_ram = lane->newest_in_ram;
    lane->newest_in_ram = block;
    mark_block(lane, block);
}

cw_op *cw_lane_ops_at(cw_lane *lane, uint32_t place) {

    cw_code *block = known_block(lane, place), **chain = &lane->by_hash[hash_of(place)];
    if (block)
        return block->ops;
    if (lane->block_memory_used + LARGEST > CW_BLOCK_MEMORY)
        return NULL;
    block = (cw_code *)(lane->block_memory + lane->block_memory_used);
    *block = (cw_code){place, .trapped = !cw_lane_is_near(lane, place, place), .same_hash = *chain};
    *chain = block;
    cw_op *next = block->ops;
    for (bool more = true; more && block->count < CW_BLOCK_INSTRUCTIONS;
         place += width_at(place), block->count++)
        more = cw_lane_decode(lane, place, block->ops, &next);
    cw_lane_decode_bridge(place, true, next++);
    lane->block_memory_used = (uint8_t *)next - lane->block_memory;
    if (mark_of(lane, block->place & ~1U))
        keep_source(lane, block, (uint8_t *)next);
    return block->ops;
}

void cw_lane_make_room(cw_lane *lane) {
    if (lane->block_memory_used + 2 * LARGEST <= CW_BLOCK_MEMORY)
        return;
    lane->block_memory_used = 0;
    lane->newest_in_ram = NULL;
    memset(lane->by_hash, 0, sizeof lane->by_hash);
    memset(lane->iwram_code, 0, sizeof lane->iwram_code);
    memset(lane->ewram_code, 0, sizeof lane->ewram_code);
}

/* Jumps that were linked to an outdated block are led on from there to its successor. */
static bool still_holds(cw_lane *lane, cw_code *block) {
    size_t size = block->count * width_at(block->place);
    if (block->outdated ||
        memcmp(cw_lane_code_at(lane, block->place & ~1U, size), block->source, size) == 0)
        return !block->outdated;
    cw_code **link = &lane->by_hash[hash_of(block->place)];
    while (*link != block)
        link = &(*link)->same_hash;
    *link = block->same_hash;
    block->outdated = true;
    cw_lane_decode_bridge(block->place, false, block->ops);
    return false;
}

/* After a small write, words that no block needs any more also lose their marks. */
static void check_around(cw_lane *lane, uint32_t first, uint32_t last) {
    set_marks(lane, first, last, false);
    for (uint32_t place = first - LONGEST; place <= last; place++) {
        cw_code *block = place % WORD_SIZE_ARM == 2 ? NULL : known_block(lane, place);
        if (block && block->source && still_holds(lane, block))
            mark_block(lane, block);
    }
}

static void check_all(cw_lane *lane) {
    for (cw_code **link = &lane->newest_in_ram; *link;) {
        if (still_holds(lane, *link))
            link = &(*link)->older_in_ram;
        else
            *link = (*link)->older_in_ram;
    }
}

void cw_lane_drop_overwritten(cw_lane *lane) {
    if (lane->written_last - lane->written_first < LONGEST)
        check_around(lane, lane->written_first & ~3U, lane->written_last | 3);
    else
        check_all(lane);
    lane->written_first = lane->written_last = 0;
}

static void note_written(cw_lane *lane, uint32_t first, uint32_t last) {
    lane->written_first = lane->written_last ? MIN(lane->written_first, first) : first;
    lane->written_last = MAX(lane->written_last, last);
}

static void note_store(cw_lane *lane, uint32_t address) {
    if (address >> BASE_OFFSET == REGION_WORKING_IRAM)
        address = BASE_WORKING_IRAM + address % SIZE_WORKING_IRAM;
    if (address >> BASE_OFFSET == REGION_WORKING_RAM) {
        address = BASE_WORKING_RAM + address % SIZE_WORKING_RAM;
        note_ewram(lane, address);
    }
    const bool *mark = mark_of(lane, address);
    if (mark && *mark)
        note_written(lane, address, address);
}

void cw_gba_note_ram(cw_gba *board, uint32_t address, uint32_t size) {
    for (uint32_t at = address & -CW_PIECE; at < MIN(address + size, BASE_WORKING_IRAM);
         at += CW_PIECE)
        note_ewram(board->lane, at);
    const bool *mark = mark_of(board->lane, address);
    if (mark && memchr(mark, true, (address % 4 + size + 3) / 4))
        note_written(board->lane, address, address + size - 1);
}

void cw_gba_note_all_ram(cw_gba *board) {
    if (!board->lane)
        return;
    note_written(board->lane, BASE_WORKING_RAM, BASE_IO - 1);
    memset(board->lane->ewram_written, true, sizeof board->lane->ewram_written);
}

static const struct ARMMemory *noting(struct ARMCore *cpu, uint32_t address) {
    cw_lane *lane = cw_gba_of_cpu(cpu)->lane;
    note_store(lane, address);
    return &lane->unwatched;
}

static void watched_store8(struct ARMCore *cpu, uint32_t address, int8_t value, int *cycles) {
    noting(cpu, address)->store8(cpu, address, value, cycles);
}

static void watched_store16(struct ARMCore *cpu, uint32_t address, int16_t value, int *cycles) {
    noting(cpu, address)->store16(cpu, address, value, cycles);
}

static void watched_store32(struct ARMCore *cpu, uint32_t address, int32_t value, int *cycles) {
    noting(cpu, address)->store32(cpu, address, value, cycles);
}

/* The core keeps to the region of the lowest address, and an empty list stores one word. */
static uint32_t watched_store_many(struct ARMCore *cpu, uint32_t base, int list,
                                   enum LSMDirection direction, int *cycles) {
    cw_lane *lane = cw_gba_of_cpu(cpu)->lane;
    uint32_t size = 4 * __builtin_popcount(list);
    uint32_t lowest = base - (direction & LSM_D ? size : 0) +
                      (direction == LSM_IB || direction == LSM_DA ? 4 : 0);
    for (uint32_t offset = 0; offset < MAX(size, 4); offset += 4)
        note_store(lane, (lowest & ~OFFSET_MASK) | ((lowest + offset) & OFFSET_MASK));
    return lane->unwatched.storeMultiple(cpu, base, list, direction, cycles);
}

void cw_lane_watch_stores(cw_lane *lane) {
    struct ARMMemory *memory = &lane->board->cpu->memory;
    lane->unwatched = *memory;
    memory->store8 = watched_store8;
    memory->store16 = watched_store16;
    memory->store32 = watched_store32;
    memory->storeMultiple = watched_store_many;
}
