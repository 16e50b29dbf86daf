/* The cartridge: its ROM, its clock chip, and the debug-print window.
 *
 * The core writes into its ROM buffer: the clock's pins, and a development cartridge's print
 * window. It runs on a copy-on-write view, so a console pays only for the pages that it writes.
 */
#include "drivers/mgba/gba/board.h"

#include <mgba-util/memory.h>

#include <errno.h>
#include <sys/mman.h>

/* The core repeats some small ROMs to fill a larger space. */
static bool map_mirrors(cw_gba *board, cw_error *error) {
    const cw_image *image = board->base.image;
    size_t space = board->gba->memory.romSize;
    for (size_t at = image->size; space < SIZE_CART0 && at < space; at += image->size)
        if (mmap(board->base.rom_view + at, image->size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED, image->fd, 0) == MAP_FAILED)
            return cw_fail(error, CW_CORE_UNAVAILABLE, "Cannot map the ROM: %s.",
                           g_strerror(errno));
    return true;
}

/* Gives up the copy that the core makes of a ROM of odd size, and keeps it from making one later.
 */
static bool run_on_view(cw_gba *board, cw_error *error) {
    struct GBAMemory *memory = &board->gba->memory;
    uint8_t *view = board->base.rom_view;
    if ((uint8_t *)memory->rom != view)
        mappedMemoryFree(memory->rom, SIZE_CART0);
    memory->rom = (uint32_t *)view;
    memory->hw.gpioBase = (uint16_t *)(view + GPIO_REG_DATA);
    board->gba->isPristine = false;
    madvise(view, SIZE_CART0, MADV_DONTNEED); /* the core has read it all, for a checksum */
    return map_mirrors(board, error);
}

static uint8_t decimal_digits(int value) {
    return value / 10 % 10 << 4 | value % 10;
}

void cw_gba_read_clock(const cw_gba *board, uint8_t registers[7]) {
    const int64_t first = -62135596800, last = 253402300799; /* the years 1 to 9999 */
    int64_t now = cw_mgba_now(&board->base);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(CLAMP(now, first, last));
    int hours_a_dial = RTCControlIsHour24(board->gba->memory.hw.rtc.control) ? 24 : 12;
    const int fields[7] = {
        g_date_time_get_year(date),
        g_date_time_get_month(date),
        g_date_time_get_day_of_month(date),
        g_date_time_get_day_of_week(date) % 7,
        g_date_time_get_hour(date) % hours_a_dial,
        g_date_time_get_minute(date),
        g_date_time_get_second(date),
    };
    for (int i = 0; i < 7; i++)
        registers[i] = decimal_digits(fields[i]);
}

/* The core turns the time into a date in the host's zone. So it is told nothing, and the date is
 * put right as soon as the write that asked for it has returned. */
static time_t note_latch(struct mRTCSource *source) {
    CW_OWNER(source, cw_gba, clock)->clock_latched = true;
    return 0;
}

static void store16_with_clock(struct ARMCore *cpu, uint32_t address, int16_t value, int *cycles) {
    cw_gba *board = cw_gba_of_cpu(cpu);
    board->stock.memory.store16(cpu, address, value, cycles);
    if (G_UNLIKELY(board->clock_latched)) {
        board->clock_latched = false;
        cw_gba_read_clock(board, board->gba->memory.hw.rtc.time);
    }
}

bool cw_gba_insert_cartridge(cw_gba *board, cw_error *error) {
    size_t size = board->base.image->size;
    if (size < sizeof(struct GBACartridge) || size > SIZE_CART0)
        return cw_fail(error, CW_ROM_INVALID,
                       "A Game Boy Advance ROM has from %zu bytes to 32 MiB, and this one has %zu.",
                       sizeof(struct GBACartridge), size);
    board->clock.unixTime = note_latch;
    board->gba->rtcSource = &board->clock;
    board->cpu->memory.store16 = store16_with_clock;
    if (!cw_mgba_load_rom(&board->base, size, SIZE_CART0, error))
        return false;
    /* A multiboot program is copied into RAM, and leaves the slot empty. */
    return !board->gba->memory.rom || run_on_view(board, error);
}

void cw_gba_eject_cartridge(cw_gba *board) {
    if ((uint8_t *)board->gba->memory.rom == board->base.rom_view)
        board->gba->memory.rom = NULL;
}

bool cw_gba_rom_contains(const cw_gba *board, const char *text) {
    const cw_image *image = board->base.image;
    return memmem(image->data, image->size, text, strlen(text)) != NULL;
}

void cw_gba_fit_clock(cw_gba *board) {
    struct GBACartridgeHardware *hardware = &board->gba->memory.hw;
    if (hardware->gpioBase && !(hardware->devices & HW_RTC) &&
        cw_gba_rom_contains(board, "SIIRTC_V"))
        GBAHardwareInitRTC(hardware);
}

/* Debug prints land in a buffer of the core's, and in 128 KiB near the end of either half of the
 * ROM. A state lists the pieces of these that differ from a new cartridge. */
enum {
    PIECE = 1024,
    BUFFER_PIECES = SIZE_AGB_PRINT / PIECE,
    WINDOW_PIECES = 2 * BUFFER_PIECES,
    PRINT_PIECES = BUFFER_PIECES + 2 * WINDOW_PIECES,
};

typedef struct saved_piece {
    uint32_t index;
    uint8_t bytes[PIECE];
} saved_piece;

/* Where a piece is, or NULL, and what it held at power-on. `spare` may be used for the latter. */
static uint8_t *find_piece(const cw_gba *board, uint32_t index, uint8_t spare[PIECE],
                           const uint8_t **original) {
    static const uint8_t zeroes[PIECE];
    const struct GBAMemory *memory = &board->gba->memory;
    const cw_image *image = board->base.image;
    *original = zeroes;
    if (index < BUFFER_PIECES)
        return memory->agbPrintBuffer ? (uint8_t *)memory->agbPrintBuffer + index * PIECE : NULL;
    index -= BUFFER_PIECES;
    size_t at =
        index / WINDOW_PIECES * (SIZE_CART0 / 2) + AGB_PRINT_BASE + index % WINDOW_PIECES * PIECE;
    if (at + PIECE <= image->size) {
        *original = image->data + at;
    } else if (at < image->size) {
        *original = memset(spare, 0, PIECE);
        memcpy(spare, image->data + at, image->size - at);
    }
    return at < memory->romSize ? (uint8_t *)memory->rom + at : NULL;
}

void cw_gba_save_prints(const cw_gba *board, GByteArray *out) {
    uint32_t changed[PRINT_PIECES], count = 0;
    uint8_t spare[PIECE];
    const uint8_t *original;
    for (uint32_t index = 0; board->gba->memory.agbPrintBuffer && index < PRINT_PIECES; index++) {
        const uint8_t *piece = find_piece(board, index, spare, &original);
        if (piece && memcmp(piece, original, PIECE) != 0)
            changed[count++] = index;
    }
    uint8_t *next = cw_blocks_reserve(out, "PRNT", 1, count * sizeof(saved_piece));
    for (uint32_t i = 0; i < count; i++, next += sizeof(saved_piece)) {
        memcpy(next, &changed[i], sizeof *changed);
        memcpy(next + sizeof *changed, find_piece(board, changed[i], spare, &original), PIECE);
    }
}

bool cw_gba_prints_valid(const cw_block *block) {
    return block->size % sizeof(saved_piece) == 0;
}

void cw_gba_load_prints(cw_gba *board, const cw_block *block) {
    const uint8_t *next = block->data, *end = block->data + block->size;
    uint8_t spare[PIECE];
    for (uint32_t index = 0; index < PRINT_PIECES; index++) {
        const uint8_t *wanted;
        uint8_t *piece = find_piece(board, index, spare, &wanted);
        if (next < end && memcmp(next, &index, sizeof index) == 0) {
            wanted = next + sizeof index;
            next += sizeof(saved_piece);
        }
        /* Comparing first keeps shared pages shared. */
        if (piece && memcmp(piece, wanted, PIECE) != 0)
            memcpy(piece, wanted, PIECE);
    }
}
