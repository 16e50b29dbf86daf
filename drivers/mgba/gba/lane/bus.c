/* The less common places that the lane can reach. */
#include "drivers/mgba/gba/lane/bus.h"

/* The I/O registers that the lane can read. Reading a live one also tells the core that the game is
 * not in its idle loop. */
enum { STEADY = 1 << 3, LIVE = 1 << 4 };
static const uint8_t REGISTER_KINDS[SIZE_IO / 2] = {
    [REG_DISPCNT / 2] = LIVE,
    [REG_DISPSTAT / 2] = LIVE | CW_WATCH_HBLANK,
    [REG_VCOUNT / 2] = LIVE | CW_WATCH_LINE,
    [REG_BG0CNT / 2 ... REG_BG3CNT / 2] = STEADY,
    [REG_SOUNDCNT_X / 2] = LIVE,
    [REG_DMA0CNT_HI / 2] = LIVE,
    [REG_DMA1CNT_HI / 2] = LIVE,
    [REG_DMA2CNT_HI / 2] = LIVE,
    [REG_DMA3CNT_HI / 2] = LIVE,
    [REG_TM0CNT_LO / 2] = LIVE | CW_WATCH_TIMER,
    [REG_TM0CNT_HI / 2] = STEADY,
    [REG_TM1CNT_LO / 2] = LIVE | CW_WATCH_TIMER,
    [REG_TM1CNT_HI / 2] = STEADY,
    [REG_TM2CNT_LO / 2] = LIVE | CW_WATCH_TIMER,
    [REG_TM2CNT_HI / 2] = STEADY,
    [REG_TM3CNT_LO / 2] = LIVE | CW_WATCH_TIMER,
    [REG_TM3CNT_HI / 2] = STEADY,
    [REG_KEYINPUT / 2] = STEADY,
    [REG_KEYCNT / 2] = STEADY,
    [REG_IE / 2] = STEADY,
    [REG_IF / 2] = LIVE,
    [REG_IME / 2] = LIVE,
};

/* A read sees a timer as it was two cycles before the instruction began. */
static bool read_timer(cw_lane *lane, int index, int32_t left) {
    const int32_t delay = 2;
    uint32_t now = lane->gba->timing.masterCycles + cycles_at(lane->board->cpu, left), steady_until;
    if (!cw_gba_count_timer(lane->gba, index, now - delay, &steady_until))
        return false;
    steady_until += delay;
    if (!(lane->watched & CW_WATCH_TIMER) || (int32_t)(steady_until - lane->next_tick) < 0)
        lane->next_tick = steady_until;
    return true;
}

static const uint8_t *find_register(cw_lane *lane, uint32_t offset, unsigned size, int32_t left) {
    struct GBA *gba = lane->gba;
    unsigned first = REGISTER_KINDS[offset / 2], last = REGISTER_KINDS[(offset + size - 1) / 2];
    if (!first || !last ||
        (first & CW_WATCH_TIMER && !read_timer(lane, (int)(offset - REG_TM0CNT_LO) / 4, left)))
        return NULL;
    lane->watched |= first | last;
    if ((first | last) & LIVE)
        gba->haltPending = false;
    if (offset / 2 == REG_KEYINPUT / 2)
        CW_IO(gba, KEYINPUT) = ~gba->keysActive & 0x3FF;
    return (const uint8_t *)gba->memory.io + offset;
}

/* The last of the ROM's three windows ends in the EEPROM's. */
static const uint8_t *find_in_rom(const cw_lane *lane, uint32_t address, unsigned size) {
    uint32_t offset = address & (SIZE_CART0 - 1);
    bool plain = address < BASE_CART2_EX - size && (address ^ (address + size - 1)) < SIZE_CART0;
    return plain && offset + size <= lane->rom_size ? lane->rom + offset : NULL;
}

const uint8_t *cw_lane_find_readable(cw_lane *lane, uint32_t address, unsigned size, int32_t left) {
    const struct GBAMemory *memory = &lane->gba->memory;
    if (address - BASE_IO < SIZE_IO)
        return find_register(lane, address - BASE_IO, size, left);
    if (address < SIZE_BIOS && memory->activeRegion == REGION_BIOS)
        return (const uint8_t *)memory->bios + address;
    return address >= BASE_CART0 ? find_in_rom(lane, address, size)
                                 : find_in_video(lane, address, size);
}

/* Outside VRAM this gives up at the first word that differs, and so before it has written any. */
static bool store_words_in_video(cw_lane *lane, uint32_t address, unsigned list) {
    for (; list; list &= list - 1, address += 4)
        if (!store_in_video(lane, address, 4, lane->cpu.r[__builtin_ctz(list)]))
            return false;
    return true;
}

static uint8_t *find_in_ram(cw_lane *lane, uint32_t address, unsigned count, bool stores) {
    bool inner = address >> BASE_OFFSET == REGION_WORKING_IRAM;
    uint32_t size = inner ? SIZE_WORKING_IRAM : SIZE_WORKING_RAM;
    uint8_t *bytes = within_mirror(inner ? lane->iwram : lane->ewram, size, address, 4 * count);
    const bool *marks = (inner ? lane->iwram_code : lane->ewram_code) + address % size / 4;
    if (stores && !inner) {
        note_ewram(lane, address);
        note_ewram(lane, address + 4 * count - 1);
    }
    return bytes && stores && holds_code(marks, count) ? NULL : bytes;
}

int32_t cw_lane_transfer_block(cw_lane *lane, bool loads, uint32_t address, unsigned list,
                               unsigned count) {
    unsigned size = 4 * count;
    int32_t each = (uint8_t)lane->gba->memory.waitstatesSeq32[address >> BASE_OFFSET];
    int32_t busy = each - wait_states(lane, address, 4) + (int32_t)count * (each + 1) + loads;
    if (busy < 0)
        return -1; /* the core really does take time back */
    if (address >= BASE_WORKING_RAM && address < BASE_IO) {
        uint8_t *bytes = find_in_ram(lane, address, count, !loads);
        if (bytes)
            loads ? load_words(lane, bytes, list) : store_words(lane, bytes, list);
        return bytes ? busy : -1;
    }
    const uint8_t *bytes = address < BASE_CART0 - size ? find_in_video(lane, address, size) : NULL;
    if (!loads)
        return bytes && store_words_in_video(lane, address, list) ? busy : -1;
    if (!bytes && (address < BASE_CART0 || !(bytes = find_in_rom(lane, address, size))))
        return -1;
    load_words(lane, bytes, list);
    return busy;
}
