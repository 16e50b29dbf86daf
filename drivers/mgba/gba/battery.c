/* The save chip, and its file.
 *
 * The core finds out which chip a game has when the game first uses it, and lets the chip grow
 * when the game reaches further. All the while its bytes stay in one buffer of ours, which is as
 * large as the largest chip and erased beyond what is in use.
 */
#include "drivers/mgba/gba/board.h"

enum { ERASED = 0xFF, BANK = SIZE_CART_FLASH512, FOOTER = sizeof(struct GBASavedataRTCBuffer) };

typedef struct chip {
    enum SavedataType type;
    const char *name;
    const char *marker; /* what the official library for this chip leaves in a ROM */
    size_t least, size; /* of its files: emulators write a chip as small as they last saw it */
} chip;

static const chip CHIPS[] = {
    {SAVEDATA_EEPROM, "an EEPROM of 512 bytes or 8 KiB", "EEPROM_V", 512, SIZE_CART_EEPROM},
    {SAVEDATA_EEPROM512, "an EEPROM of 512 bytes or 8 KiB", NULL, 512, SIZE_CART_EEPROM},
    {SAVEDATA_SRAM, "32 KiB of SRAM", "SRAM_V", SIZE_CART_SRAM, SIZE_CART_SRAM},
    {SAVEDATA_SRAM, "32 KiB of SRAM", "SRAM_F_V", SIZE_CART_SRAM, SIZE_CART_SRAM},
    {SAVEDATA_SRAM512, "64 KiB of SRAM", NULL, SIZE_CART_SRAM, SIZE_CART_SRAM512},
    {SAVEDATA_FLASH512, "64 KiB of flash", "FLASH_V", BANK, BANK},
    {SAVEDATA_FLASH512, "64 KiB of flash", "FLASH512_V", BANK, BANK},
    {SAVEDATA_FLASH1M, "128 KiB of flash", "FLASH1M_V", BANK, SIZE_CART_FLASH1M},
    {SAVEDATA_FORCE_NONE, "no save chip", NULL, SIZE_MAX, 0},
};

/* The core takes the buffer for a file of full size. It also tries to read and write a clock
 * footer, which comes to nothing. */
static bool file_close(struct VFile *file) {
    (void)file;
    return true;
}

static off_t file_seek(struct VFile *file, off_t offset, int whence) {
    (void)file, (void)whence;
    return offset;
}

static ssize_t file_read(struct VFile *file, void *buffer, size_t size) {
    (void)file, (void)buffer, (void)size;
    return 0;
}

static void *file_map(struct VFile *file, size_t size, int flags) {
    (void)size, (void)flags;
    return CW_OWNER(file, cw_gba_battery, file)->bytes;
}

static void file_unmap(struct VFile *file, void *memory, size_t size) {
    (void)file, (void)memory, (void)size;
}

static ssize_t file_size(struct VFile *file) {
    (void)file;
    return SIZE_CART_FLASH1M;
}

static bool file_sync(struct VFile *file, void *buffer, size_t size) {
    (void)file, (void)buffer, (void)size;
    return false;
}

static ssize_t file_write(struct VFile *file, const void *buffer, size_t size) {
    (void)file, (void)buffer;
    return (ssize_t)size;
}

void cw_gba_connect_battery(cw_gba *board) {
    cw_gba_battery *battery = &board->battery;
    memset(battery->bytes, ERASED, sizeof battery->bytes);
    battery->file = (struct VFile){
        .close = file_close,
        .seek = file_seek,
        .read = file_read,
        .write = file_write,
        .map = file_map,
        .unmap = file_unmap,
        .size = file_size,
        .sync = file_sync,
    };
    board->base.mcore->loadSave(board->base.mcore, &battery->file);
}

static size_t without_footer(size_t size) {
    return size % SIZE_CART_EEPROM512 == FOOTER ? size - FOOTER : size;
}

/* Some emulators pad a file to the size of a larger chip, with one byte or with copies. */
static bool chip_holds(const chip *chip, const uint8_t *bytes, size_t size) {
    if (size <= chip->size || size < chip->least)
        return size >= chip->least;
    const uint8_t *rest = bytes + chip->size;
    size_t excess = size - chip->size;
    return memcmp(rest, rest + 1, excess - 1) == 0 || memcmp(rest, bytes, excess) == 0;
}

static bool may_have(const cw_gba *board, const chip *chip) {
    enum SavedataType known = board->gba->memory.savedata.type;
    if (known != SAVEDATA_AUTODETECT)
        return chip->type == known;
    return chip->marker && cw_gba_rom_contains(board, chip->marker);
}

bool cw_gba_battery_fits(const cw_gba *board, const uint8_t *file, size_t size, cw_error *error) {
    size_t bare = without_footer(size);
    if (bare != SIZE_CART_EEPROM512 && bare != SIZE_CART_EEPROM && bare != SIZE_CART_SRAM &&
        bare != SIZE_CART_FLASH512 && bare != SIZE_CART_FLASH1M)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The save has %zu bytes. A Game Boy Advance battery save has 512 bytes or "
                       "8, 32, 64 or 128 KiB, and 16 bytes more with a clock. Is it a savestate?",
                       size);
    const chip *expected = NULL;
    for (const chip *each = CHIPS; each < CHIPS + G_N_ELEMENTS(CHIPS); each++) {
        if (!may_have(board, each))
            continue;
        if (chip_holds(each, file, bare))
            return true;
        expected = each;
    }
    return !expected || cw_fail(error, CW_INVALID_ARGUMENT,
                                "The save has %zu bytes, and this cartridge has %s. Is it another "
                                "game's save?",
                                size, expected->name);
}

void cw_gba_fill_battery(cw_gba *board, const uint8_t *file, size_t size) {
    cw_gba_battery *battery = &board->battery;
    size_t bare = without_footer(size);
    /* 1 is no value of the control register: some dumpers write it as a filler. */
    uint8_t control = bare < size ? file[bare + offsetof(struct GBASavedataRTCBuffer, control)] : 1;
    if (control != 1)
        board->gba->memory.hw.rtc.control = control;
    battery->given_size = MIN(bare, sizeof battery->bytes);
    memset(battery->bytes, ERASED, sizeof battery->bytes);
    memcpy(battery->bytes, file, battery->given_size);
}

static size_t detected_size(const cw_gba *board) {
    const struct GBASavedata *savedata = &board->gba->memory.savedata;
    return savedata->type == SAVEDATA_AUTODETECT ? 0 : GBASavedataSize(savedata);
}

size_t cw_gba_battery_size(const cw_gba *board) {
    return MAX(detected_size(board), board->battery.given_size);
}

void cw_gba_list_battery(cw_gba *board) {
    const struct GBASavedata *savedata = &board->gba->memory.savedata;
    const uint8_t *bytes = board->battery.bytes;
    size_t size = cw_gba_battery_size(board);
    if (savedata->type == SAVEDATA_EEPROM || savedata->type == SAVEDATA_EEPROM512)
        size = MIN(size, SIZE_CART_EEPROM);
    else if (savedata->type == SAVEDATA_FLASH512)
        size = MAX(size, BANK);
    else if (savedata->type != SAVEDATA_AUTODETECT)
        size = detected_size(board);
    if (size == 0)
        return;
    cw_region region = {"sram", CW_REGION_RAM, BASE_CART_SRAM, MIN(size, BANK), 0, 1, 0, bytes};
    if (size <= SIZE_CART_EEPROM) {
        /* An EEPROM is read a bit at a time through this window. It is shown laid out flat. */
        region.name = "eeprom";
        region.address = BASE_CART2_EX;
    } else if (size > BANK) {
        region.bank_count = 2;
        region.mapped_bank =
            savedata->type == SAVEDATA_FLASH1M && savedata->currentBank == bytes + BANK;
    }
    cw_mgba_add_region(&board->base, region);
}

void cw_gba_export_battery(cw_mgba *machine, GByteArray *out) {
    const cw_gba *board = (cw_gba *)machine;
    const struct GBACartridgeHardware *hardware = &board->gba->memory.hw;
    size_t size = cw_gba_battery_size(board);
    g_byte_array_append(out, board->battery.bytes, size);
    if (size == 0 || !(hardware->devices & HW_RTC))
        return;
    struct GBASavedataRTCBuffer footer = {.control = hardware->rtc.control,
                                          .lastLatch = cw_mgba_now(machine)};
    cw_gba_read_clock(board, footer.time);
    g_byte_array_append(out, (const uint8_t *)&footer, sizeof footer);
}
