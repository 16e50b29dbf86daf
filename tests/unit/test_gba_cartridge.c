/* GBA save chips, their files, the clock, and the debug-print window. */
#include "tests/unit/gba_program.h"

#include <stdlib.h>
#include <time.h>

enum { KIB = 1024, FOOTER = 16, END_OF_FRAME = 161 };
enum { PINS = GBA_ROM + 0xC4, PIN_DIRECTIONS = PINS + 2, PINS_READABLE = PINS + 4 };

static void assert_restores_exactly(const cw_image *image, int frames) {
    for (lockstep_mode mode = LOCKSTEP_SAVE; mode <= LOCKSTEP_REWIND; mode++)
        assert_true(gba_agrees(image, mode, frames, 1, 1));
}

static GByteArray *exported(cw_core *core) {
    GByteArray *save = g_byte_array_new();
    assert_true(core->driver->export_save(core, save, NULL));
    return save;
}

static GByteArray *patterned_save(size_t size) {
    GByteArray *save = g_byte_array_set_size(g_byte_array_new(), size);
    for (size_t i = 0; i < size; i++)
        save->data[i] = i % 251;
    return save;
}

/* A frame ends in the middle of every command. */
static void flash_command(GByteArray *rom, uint32_t offset, uint8_t command) {
    gba_store(rom, 1, GBA_SRAM + 0x5555, 0xAA);
    gba_store(rom, 1, GBA_SRAM + 0x2AAA, 0x55);
    gba_await_line(rom, END_OF_FRAME);
    gba_store(rom, 1, GBA_SRAM + offset, command);
}

static void flash_is_found_and_grows(void **state) {
    (void)state;
    GByteArray *rom = gba_program();
    gba_await_line(rom, END_OF_FRAME);
    flash_command(rom, 0x5555, 0xA0);
    gba_store(rom, 1, GBA_SRAM + 7, 0x11);
    flash_command(rom, 0x5555, 0xB0);
    gba_store(rom, 1, GBA_SRAM, 1);
    flash_command(rom, 0x5555, 0xA0);
    gba_store(rom, 1, GBA_SRAM + 7, 0x22);
    flash_command(rom, 0x5555, 0x80);
    gba_store(rom, 1, GBA_SRAM + 0x5555, 0xAA);
    gba_store(rom, 1, GBA_SRAM + 0x2AAA, 0x55);
    gba_await_line(rom, 158);
    gba_store(rom, 1, GBA_SRAM + 0x3000, 0x30); /* an erase that outlasts the frame */
    gba_await_line(rom, END_OF_FRAME);
    gba_copy(rom, 1, GBA_SRAM + 0x3000, GBA_EWRAM);
    cw_image *image = gba_image(rom, 0);

    cw_core *core = gba_open(image, CW_SPEED_EXACT, NULL);
    gba_run(core, 1);
    assert_null(gba_region(core, "sram"));
    g_autoptr(GByteArray) nothing = exported(core);
    assert_int_equal(nothing->len, 0);
    gba_run(core, 2);
    assert_int_equal(gba_region(core, "sram")->bank_count, 1);
    gba_run(core, 6);
    const cw_region *flash = gba_region(core, "sram");
    assert_int_equal(flash->bank_count, 2);
    assert_int_equal(flash->mapped_bank, 1);
    assert_int_equal(gba_region(core, "ewram")->data[0], 0x5F); /* still busy */
    g_autoptr(GByteArray) save = exported(core);
    assert_int_equal(save->len, 128 * KIB);
    assert_memory_equal(save->data + 6, "\xFF\x11\xFF", 3);
    assert_memory_equal(save->data + 64 * KIB + 6, "\xFF\x22\xFF", 3);
    core->driver->close(core);

    assert_restores_exactly(image, 9);
    fixture_image_free(image);
}

/* Sends the low `count` bits of each number by DMA, highest first, as games do. */
static void eeprom_send(GByteArray *rom, unsigned command, unsigned address_bits, unsigned address,
                        unsigned data_bits, uint64_t data) {
    uint32_t count = 0;
    const uint64_t fields[][2] = {{command, 2}, {address, address_bits}, {data, data_bits}, {0, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        for (int bit = (int)fields[i][1] - 1; bit >= 0; bit--)
            gba_store(rom, 2, GBA_IWRAM + 2 * count++, fields[i][0] >> bit & 1);
    gba_await_line(rom, 159);
    for (int delay = 0; delay < 120; delay++) /* so that the frame ends during the transfer */
        gba_arm(rom, 0xE1A00000);
    gba_dma(rom, 3, GBA_IWRAM, GBA_EEPROM, count, 0);
}

static void eeprom_is_found_in_both_sizes(void **state) {
    (void)state;
    for (unsigned address_bits = 6; address_bits <= 14; address_bits += 8) {
        unsigned block = address_bits == 6 ? 3 : 900;
        GByteArray *rom = gba_program();
        eeprom_send(rom, 2, address_bits, block, 64, 0xC123456789ABCDEF);
        eeprom_send(rom, 3, address_bits, block, 0, 0);
        gba_await_line(rom, END_OF_FRAME);
        gba_dma(rom, 3, GBA_EEPROM, GBA_EWRAM, 68, 0);
        cw_image *image = gba_image(rom, 0);

        cw_core *core = gba_open(image, CW_SPEED_EXACT, NULL);
        gba_run(core, 5);
        assert_memory_equal(gba_region(core, "ewram")->data + 2 * 4, "\1\0\1\0\0\0", 6);
        g_autoptr(GByteArray) save = exported(core);
        assert_int_equal(save->len, address_bits == 6 ? 512 : 8 * KIB);
        assert_int_equal(gba_region(core, "eeprom")->size, save->len);
        assert_memory_equal(save->data + 8 * block - 1, "\xFF\xC1\x23\x45\x67\x89\xAB\xCD\xEF\xFF",
                            10);
        core->driver->close(core);

        assert_restores_exactly(image, 5);
        fixture_image_free(image);
    }
}

static void saves_go_in_and_out_whole(void **state) {
    (void)state;
    cw_image *image = gba_image(gba_program(), 0);
    const size_t sizes[] = {512, 8 * KIB, 32 * KIB, 64 * KIB, 128 * KIB};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GByteArray) given = patterned_save(sizes[i / 2] + i % 2 * FOOTER);
        cw_core *core = gba_open(image, CW_SPEED_EXACT, given);
        gba_run(core, 1);
        g_autoptr(GByteArray) moved = gba_state(core);
        core->driver->close(core);
        core = gba_open(image, CW_SPEED_EXACT, NULL);
        assert_true(core->driver->load_state(core, moved->data, moved->len, NULL));
        g_autoptr(GByteArray) taken = exported(core);
        assert_int_equal(taken->len, sizes[i / 2]);
        assert_memory_equal(taken->data, given->data, taken->len);
        core->driver->close(core);
    }
    fixture_image_free(image);
}

static void assert_refused(const cw_image *image, size_t size, const char *cause) {
    g_autoptr(GByteArray) save = patterned_save(size);
    cw_core_options options = {
        .image = image, .speed = CW_SPEED_EXACT, .save = save->data, .save_size = size};
    cw_error error;
    assert_null(cw_mgba_driver.open(&options, &error));
    assert_int_equal(error.status, CW_INVALID_ARGUMENT);
    assert_non_null(strstr(error.message, cause));
}

static void a_save_must_fit_the_chip(void **state) {
    (void)state;
    GByteArray *rom = gba_program();
    gba_text(rom, "SRAM_V113");
    gba_copy(rom, 1, GBA_SRAM + 300, GBA_EWRAM);
    cw_image *image = gba_image(rom, 0);
    assert_refused(image, 32 * KIB - 1, "32767 bytes");
    assert_refused(image, FOOTER, "16 bytes");
    assert_refused(image, 8 * KIB, "32 KiB of SRAM");
    assert_refused(image, 64 * KIB, "32 KiB of SRAM");

    g_autoptr(GByteArray) padded = patterned_save(64 * KIB);
    memset(padded->data + 32 * KIB, 0xFF, 32 * KIB);
    cw_core *core = gba_open(image, CW_SPEED_EXACT, padded);
    gba_run(core, 1);
    assert_int_equal(gba_region(core, "ewram")->data[0], padded->data[300]);
    assert_int_equal(gba_region(core, "sram")->size, 32 * KIB);
    core->driver->close(core);
    fixture_image_free(image);
}

/* Reads the date and time into EWRAM, a bit a byte, over two frames, again and again. */
static cw_image *clock_reader(void) {
    enum { CLOCK = 1, DATA = 2, SELECT = 4, READ_DATE = 0x65 };
    GByteArray *rom = gba_program();
    gba_text(rom, "SIIRTC_V001");
    gba_store(rom, 1, GBA_SRAM, 1);
    gba_store(rom, 2, PINS_READABLE, 1);
    size_t again = rom->len;
    gba_store(rom, 2, PIN_DIRECTIONS, CLOCK | DATA | SELECT);
    gba_store(rom, 2, PINS, CLOCK);
    gba_store(rom, 2, PINS, CLOCK | SELECT);
    for (int bit = 7; bit >= 0; bit--) {
        gba_store(rom, 2, PINS, SELECT | (READ_DATE >> bit & 1) * DATA);
        gba_store(rom, 2, PINS, SELECT | (READ_DATE >> bit & 1) * DATA | CLOCK);
    }
    gba_store(rom, 2, PIN_DIRECTIONS, CLOCK | SELECT);
    for (int bit = 0; bit < 56; bit++) {
        gba_store(rom, 2, PINS, SELECT);
        gba_store(rom, 2, PINS, SELECT | CLOCK);
        if (bit % 28 == 11)
            gba_await_line(rom, END_OF_FRAME);
        gba_copy(rom, 1, PINS, GBA_EWRAM + bit);
    }
    gba_branch(rom, 14, again);
    return gba_image(rom, 0);
}

static void assert_game_reads(cw_core *core, const char date[7]) {
    uint8_t read[7] = {0};
    gba_run(core, 6);
    for (int bit = 0; bit < 56; bit++)
        read[bit / 8] |= (gba_region(core, "ewram")->data[bit] >> 1 & 1) << bit % 8;
    assert_memory_equal(read, date, sizeof read);
}

static void the_clock_is_in_utc_wherever_the_host_is(void **state) {
    (void)state;
    cw_image *image = clock_reader();
    const char *const zones[] = {"UTC0", "EAST-13:45", "WEST8SUMMER,J59/12,J300"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        setenv("TZ", zones[i], true);
        tzset();
        cw_core *core = gba_open(image, i % 2 ? CW_SPEED_REFERENCE : CW_SPEED_EXACT, NULL);
        assert_game_reads(core, "\x24\x02\x29\x04\x12\x34\x56");
        assert_true(core->driver->advance_clock(core, 3 * 86400 + 4, NULL));
        assert_game_reads(core, "\x24\x03\x03\x00\x12\x35\x00");
        assert_string_equal(getenv("TZ"), zones[i]);

        g_autoptr(GByteArray) save = exported(core);
        int64_t now = core->driver->clock_unix(core);
        assert_int_equal(save->len, 32 * KIB + FOOTER);
        assert_memory_equal(save->data + 32 * KIB, "\x24\x03\x03\x00\x12\x35\x00\x40", 8);
        assert_memory_equal(save->data + 32 * KIB + 8, &now, 8);
        core->driver->close(core);
    }
    assert_restores_exactly(image, 5);
    fixture_image_free(image);
}

static void debug_prints_are_restored_and_private(void **state) {
    (void)state;
    enum { PROTECT = 0x09FE2FFE, BANK = 0x09FE20FA, TEXT = 0x09FD0010, WAITCNT = GBA_IO + 0x204 };
    GByteArray *rom = gba_program();
    gba_await_line(rom, END_OF_FRAME);
    gba_copy(rom, 2, TEXT, GBA_EWRAM);
    gba_store(rom, 2, PROTECT, 0x20);
    gba_store(rom, 2, BANK, 0xFD);
    gba_store(rom, 2, TEXT, 0x6948);
    gba_await_line(rom, END_OF_FRAME);
    gba_copy(rom, 2, TEXT, GBA_EWRAM + 2);
    gba_store(rom, 2, WAITCNT, 0x1800); /* brings the core's own buffer into view */
    gba_await_line(rom, END_OF_FRAME);
    gba_copy(rom, 2, TEXT + 0x10000, GBA_EWRAM + 4);
    cw_image *image = gba_image(rom, 5000); /* an odd size, which the core takes for 32 MiB */

    cw_core *core = gba_open(image, CW_SPEED_EXACT, NULL);
    g_autoptr(GByteArray) start = gba_state(core);
    for (int round = 0; round < 2; round++) {
        gba_run(core, 5);
        assert_memory_equal(gba_region(core, "ewram")->data, "\0\0HiHi", 6);
        assert_true(core->driver->load_state(core, start->data, start->len, NULL));
    }
    core->driver->close(core);
    assert_restores_exactly(image, 5);
    fixture_image_free(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flash_is_found_and_grows),
        cmocka_unit_test(eeprom_is_found_in_both_sizes),
        cmocka_unit_test(saves_go_in_and_out_whole),
        cmocka_unit_test(a_save_must_fit_the_chip),
        cmocka_unit_test(the_clock_is_in_utc_wherever_the_host_is),
        cmocka_unit_test(debug_prints_are_restored_and_private),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
