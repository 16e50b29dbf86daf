/* Transfers between plain memories, in bulk.
 *
 * The core moves one unit of a transfer per event. Nothing can tell when a unit moved unless
 * another event comes between, so the units that precede the next other event move at once.
 */
#include "drivers/mgba/gba/board.h"

/* The bytes that a run of units reads or writes. */
typedef struct span {
    uint8_t *bytes;
    int32_t step;
    uint32_t units; /* how many fit before the memory ends */
} span;

static span span_in(void *memory, size_t size, uint32_t offset, int32_t step, uint32_t width) {
    if (offset >= size)
        return (span){0};
    size_t room = step > 0 ? (size - offset) / width : step < 0 ? offset / width + 1 : UINT32_MAX;
    return (span){(uint8_t *)memory + offset, step, room};
}

static span find_span(struct GBA *gba, uint32_t address, int32_t step, uint32_t width) {
    struct GBAMemory *memory = &gba->memory;
    uint32_t offset = address & OFFSET_MASK & -width;
    switch (address >> BASE_OFFSET) {
    case REGION_WORKING_RAM: return span_in(memory->wram, SIZE_WORKING_RAM, offset, step, width);
    case REGION_WORKING_IRAM: return span_in(memory->iwram, SIZE_WORKING_IRAM, offset, step, width);
    case REGION_PALETTE_RAM:
        return span_in(gba->video.palette, SIZE_PALETTE_RAM, offset, step, width);
    case REGION_VRAM: return span_in(gba->video.vram, SIZE_VRAM, offset, step, width);
    case REGION_OAM: return span_in(gba->video.oam.raw, SIZE_OAM, offset, step, width);
    case REGION_CART0:
        return span_in(memory->rom, MIN(memory->romSize, SIZE_CART0 / 2), offset, step, width);
    default: return (span){0};
    }
}

static int32_t step_of(unsigned control, uint32_t width) {
    return control == GBA_DMA_FIXED       ? 0
           : control == GBA_DMA_DECREMENT ? -(int32_t)width
                                          : (int32_t)width;
}

static bool feeds_sound(const struct GBADMA *dma, uint32_t width, int32_t step) {
    return width == 4 && step == 0 &&
           (dma->nextDest == (BASE_IO | REG_FIFO_A_LO) ||
            dma->nextDest == (BASE_IO | REG_FIFO_B_LO));
}

/* Returns the last unit, as the bus carries it. A unit that changes video memory, or is a sound
 * sample, is written by the core, whose devices want to hear of it. */
G_ALWAYS_INLINE static inline uint32_t
move_units(cw_gba *board, span from, span to, uint32_t address, uint32_t count, uint32_t width) {
    bool device = address >= BASE_IO;
    uint32_t unit = 0;
    for (ptrdiff_t i = 0; i < count; i++, address += to.step) {
        memcpy(&unit, from.bytes + i * from.step, width);
        if (!device)
            memcpy(to.bytes + i * to.step, &unit, width);
        else if (to.bytes && memcmp(to.bytes + i * to.step, &unit, width) == 0)
            continue;
        else if (width == 4)
            board->stock.memory.store32(board->cpu, address, (int32_t)unit, NULL);
        else
            board->stock.memory.store16(board->cpu, address, (int16_t)unit, NULL);
    }
    return width == 4 ? unit : unit << 16 | unit;
}

static bool is_under_way(const struct GBADMA *dma) {
    return GBADMARegisterIsEnable(dma->reg) && dma->nextCount;
}

/* How many units of `channel` start before anything else happens. */
static uint32_t undisturbed_units(const struct GBA *gba, int channel, uint32_t unit_cycles) {
    const struct GBADMA *dma = &gba->memory.dma[channel];
    const struct mTimingEvent *other = gba->timing.root;
    if (other != &gba->memory.dmaEvent)
        return 0;
    for (int urgent = 0; urgent < channel; urgent++)
        if (is_under_way(&gba->memory.dma[urgent]))
            return 0;
    int32_t room = (int32_t)(other->next->when - dma->when);
    return room > 0 ? MIN((room - 1) / unit_cycles + 1, (uint32_t)dma->nextCount) : 0;
}

/* Channels that wait go on when this one lets go of the bus, which takes two cycles more. */
static void finish_units(struct GBA *gba, struct GBADMA *dma, uint32_t count, uint32_t cycles) {
    dma->when += count * cycles;
    dma->nextCount -= (int32_t)count;
    for (struct GBADMA *other = gba->memory.dma; other < gba->memory.dma + 4; other++)
        if (is_under_way(other) && (int32_t)(other->when - dma->when) < 0)
            other->when = dma->when;
    if (dma->nextCount == 0) {
        dma->nextCount = INT32_MIN; /* the core's mark of a transfer that only has to end */
        dma->when += 2;
    }
    GBADMAUpdate(gba);
}

void cw_gba_hurry_transfer(cw_gba *board, int channel) {
    struct GBA *gba = board->gba;
    struct GBAMemory *memory = &gba->memory;
    struct GBADMA *dma = &memory->dma[channel];
    if (memory->activeDMA != channel || !gba->cpuBlocked || gba->earlyExit || dma->nextCount <= 0 ||
        dma->nextCount >= dma->count || dma->nextDest >= BASE_CART0)
        return;
    uint32_t width = 2U << GBADMARegisterGetWidth(dma->reg);
    int32_t from_step = dma->nextSource >= BASE_CART0
                            ? (int32_t)width
                            : step_of(GBADMARegisterGetSrcControl(dma->reg), width);
    int32_t to_step = step_of(GBADMARegisterGetDestControl(dma->reg), width);
    span from = find_span(gba, dma->nextSource, from_step, width);
    span to = feeds_sound(dma, width, to_step) ? (span){.units = UINT32_MAX}
                                               : find_span(gba, dma->nextDest, to_step, width);
    const char *waits = width == 4 ? memory->waitstatesSeq32 : memory->waitstatesSeq16;
    uint32_t cycles =
        2 + waits[dma->nextSource >> BASE_OFFSET] + waits[dma->nextDest >> BASE_OFFSET];
    uint32_t count = undisturbed_units(gba, channel, cycles);
    count = MIN(count, MIN(from.units, to.units));
    if (count == 0 || (dma->nextSource | dma->nextDest) % width)
        return;
    gba->bus = memory->dmaTransferRegister =
        width == 4 ? move_units(board, from, to, dma->nextDest, count, 4)
                   : move_units(board, from, to, dma->nextDest, count, 2);
    if (dma->nextDest < BASE_IO)
        cw_gba_note_ram(board, dma->nextDest + MIN(to_step, 0) * (count - 1),
                        abs(to_step) * (count - 1) + width);
    dma->nextSource += count * from_step;
    dma->nextDest += count * to_step;
    finish_units(gba, dma, count, cycles);
}
