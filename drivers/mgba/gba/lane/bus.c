#include "drivers/mgba/gba/lane/bus.h"

const uint8_t cw_lane_io_kinds[SIZE_IO / 2] = {
    [REG_DISPCNT / 2] = IO_LIVE,
    [REG_DISPSTAT / 2] = IO_LIVE | CW_WATCH_HBLANK,
    [REG_VCOUNT / 2] = IO_LIVE | CW_WATCH_LINE,
    [REG_BG0CNT / 2 ... REG_BG3CNT / 2] = IO_STEADY,
    [REG_SOUNDCNT_X / 2] = IO_LIVE,
    [REG_DMA0CNT_HI / 2] = IO_LIVE,
    [REG_DMA1CNT_HI / 2] = IO_LIVE,
    [REG_DMA2CNT_HI / 2] = IO_LIVE,
    [REG_DMA3CNT_HI / 2] = IO_LIVE,
    [REG_KEYINPUT / 2] = IO_STEADY,
    [REG_KEYCNT / 2] = IO_STEADY,
    [REG_IE / 2] = IO_STEADY,
    [REG_IF / 2] = IO_LIVE,
    [REG_IME / 2] = IO_LIVE,
};

bool cw_lane_store_many_in_video(cw_lane *lane, uint32_t address, unsigned list, unsigned count) {
    uint8_t *bytes = find_in_video(lane, address, 4 * count);
    if (!bytes || address + 4 * count >= BASE_CART0)
        return false;
    /* Outside VRAM this gives up at the first word that differs, before it has written any. */
    for (; list; list &= list - 1, address += 4, bytes += 4) {
        uint32_t value = lane->cpu.r[__builtin_ctz(list)];
        if (peek(bytes, 4) == value)
            continue;
        if (address >> 24 != REGION_VRAM)
            return false;
        poke(lane, bytes, 4, value);
        cw_gba_note_vram(lane->board, address - BASE_VRAM);
    }
    return true;
}
