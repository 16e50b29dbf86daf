/* Both kinds of DMA in bulk. The core makes an event of every byte. */
#include "drivers/mgba/gb/lane.h"

enum { HDMA_BYTE_TICKS = 4 };

/* The loop `dec r; jr nz, -3` takes four cycles a turn, and an OAM DMA copies a byte a cycle. */
enum { TURN_CYCLES = 4, DEC = 0x05, JR_NZ = 0x20, BACK_TO_DEC = 0xFD };

/* Work RAM at `address`, up to the end of its 4 KiB page; or NULL. */
static const uint8_t *work_ram_at(const struct GBMemory *memory, unsigned address) {
    switch (address >> CW_GB_PAGE_BITS) {
    case GB_REGION_WORKING_RAM_BANK0: return memory->wram + address % GB_SIZE_WORKING_RAM_BANK0;
    case GB_REGION_WORKING_RAM_BANK1: return memory->wramBank + address % GB_SIZE_WORKING_RAM_BANK0;
    default: return NULL;
    }
}

/* The register that the loop at the CPU's `pc` counts down, or NULL if there is no such loop. */
static uint8_t *wait_counter(struct GB *gb) {
    struct SM83Core *cpu = gb->cpu;
    if (cpu->pc < GB_BASE_HRAM || cpu->pc > GB_BASE_IE - 3 || cpu->irqPending)
        return NULL;
    const uint8_t *code = &gb->memory.hram[cpu->pc - GB_BASE_HRAM];
    if ((code[0] & 0xC7) != DEC || code[1] != JR_NZ || code[2] != BACK_TO_DEC)
        return NULL;
    uint8_t *registers[] = {&cpu->b, &cpu->c, &cpu->d, &cpu->e, &cpu->h, &cpu->l, NULL, &cpu->a};
    return registers[code[0] >> 3];
}

bool cw_gb_dma_is_awaited(struct GB *gb) {
    const uint8_t *counter = wait_counter(gb);
    return counter && *counter > 1 && work_ram_at(&gb->memory, gb->memory.dmaSource) &&
           gb->memory.dmaSource % 0x100 == gb->memory.dmaDest;
}

cw_tick cw_gb_dma_skip_wait(cw_gb_lane *lane, cw_tick now, cw_tick limit) {
    struct GB *gb = lane->gb;
    struct GBMemory *memory = &gb->memory;
    int cycle = 4 * gb->cpu->tMultiplier;
    uint8_t *counter = wait_counter(gb);
    /* The LCD must not read the sprites on the way. */
    if (cw_gb_lcd_is_on(gb))
        limit = cw_tick_earlier(limit, cw_gb_video_next_sprite_read(gb));
    cw_tick last_byte = memory->dmaEvent.when + (memory->dmaRemaining - 1) * cycle;
    limit = cw_tick_earlier(limit, last_byte);
    /* The core takes the next turn's `dec`, which sets the flags that these would have. */
    int turns = MIN(*counter - 1, ((int32_t)(limit - now) - cycle - 1) / (TURN_CYCLES * cycle));
    if (turns <= 0)
        return 0;

    cw_tick skipped = turns * TURN_CYCLES * cycle;
    int bytes = (int32_t)(now + skipped - memory->dmaEvent.when) / cycle + 1;
    memcpy(&gb->video.oam.raw[memory->dmaDest], work_ram_at(memory, memory->dmaSource), bytes);
    cw_gb_painter_sprites_changed(lane->painter);
    memory->dmaSource += bytes;
    memory->dmaDest += bytes;
    memory->dmaRemaining -= bytes;
    memory->dmaEvent.when += bytes * cycle;
    *counter -= turns;
    return skipped;
}

static const uint8_t *hdma_source(const struct GBMemory *memory) {
    unsigned address = memory->hdmaSource;
    if (address < GB_BASE_CART_BANK1)
        return memory->romBase + address;
    if (address < GB_BASE_VRAM)
        return memory->romBank + (address - GB_BASE_CART_BANK1);
    return work_ram_at(memory, address);
}

/* How many bytes can be copied at once, leaving one for the core to copy before any other event. */
static int hdma_bulk_size(const struct GB *gb) {
    const struct GBMemory *memory = &gb->memory;
    const int page = 1 << CW_GB_PAGE_BITS;
    if (memory->dmaRemaining || !hdma_source(memory) || memory->hdmaDest < GB_BASE_VRAM)
        return 0;
    int bytes = ((int32_t)(gb->timing.root->when - memory->hdmaEvent.when) - 1) / HDMA_BYTE_TICKS;
    bytes = MIN(bytes, memory->hdmaRemaining - 1);
    bytes = MIN(bytes, page - 1 - memory->hdmaSource % page);
    return MIN(bytes, GB_BASE_EXTERNAL_RAM - memory->hdmaDest);
}

/* The CPU stands still during an HDMA, so bytes copied early are seen by nobody. */
static void copy_hdma(struct mTiming *timing, void *context, uint32_t late) {
    cw_gb_lane *lane = context;
    struct GB *gb = lane->gb;
    struct GBMemory *memory = &gb->memory;
    int bytes = late ? 0 : hdma_bulk_size(gb);
    if (bytes <= 0) {
        lane->copy_hdma_byte(timing, gb, late);
        return;
    }
    if (gb->video.mode != 3)
        cw_gb_painter_write_vram(lane->painter, memory->hdmaDest - GB_BASE_VRAM,
                                 hdma_source(memory), bytes);
    memory->hdmaSource += bytes;
    memory->hdmaDest += bytes;
    memory->hdmaRemaining -= bytes;
    mTimingSchedule(timing, &memory->hdmaEvent, bytes * HDMA_BYTE_TICKS);
}

void cw_gb_dma_install(cw_gb_lane *lane) {
    lane->copy_hdma_byte = lane->gb->memory.hdmaEvent.callback;
    lane->gb->memory.hdmaEvent.callback = copy_hdma;
    lane->gb->memory.hdmaEvent.context = lane;
}
