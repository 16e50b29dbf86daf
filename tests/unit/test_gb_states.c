/* Game Boy states on the mgba driver: ours, damaged ones, and the files that mGBA writes. */
#include <mgba/flags.h>

#include "tests/unit/driving.h"
#include "tests/unit/gb_program.h"
#include "tests/unit/lockstep.h"

#include <mgba-util/vfs.h>
#include <mgba/core/core.h>
#include <mgba/core/serialize.h>
#include <mgba/internal/gb/gb.h>
#include <mgba/internal/gb/serialize.h>

enum { PIXELS = 160 * 144 };

/* Our game on the driver, and on libmgba as its own front end would run it. */
typedef struct pair {
    cw_image *image;
    cw_core *ours;
    struct mCore *stock;
    uint32_t stock_pixels[PIXELS];
} pair;

static cw_core *open_exact(const cw_image *image) {
    return drive_open(&cw_mgba_driver, &(cw_core_options){.image = image, .speed = CW_SPEED_EXACT});
}

static int set_up(void **state) {
    pair *p = *state = g_new0(pair, 1);
    p->image = fixture_image_from_file(GAME_GB, CW_SYSTEM_GB);
    p->ours = open_exact(p->image);
    p->stock = mCoreCreate(mPLATFORM_GB);
    p->stock->init(p->stock);
    mCoreInitConfig(p->stock, NULL);
    p->stock->setVideoBuffer(p->stock, p->stock_pixels, 160);
    p->stock->loadROM(p->stock, VFileFromConstMemory(p->image->data, p->image->size));
    p->stock->rtc.override = RTC_FAKE_EPOCH;
    p->stock->reset(p->stock);
    return 0;
}

static int tear_down(void **state) {
    pair *p = *state;
    mCoreConfigDeinit(&p->stock->config);
    p->stock->deinit(p->stock);
    cw_mgba_driver.close(p->ours);
    fixture_image_free(p->image);
    g_free(p);
    return 0;
}

/* Presses A now and then, which leads from the title into the game. */
static uint16_t buttons_at(int frame) {
    return frame % 20 < 5 ? CW_BUTTON_A : 0;
}

static void play_stock(pair *p, int frames) {
    for (int i = 0; i < frames; i++) {
        p->stock->setKeys(p->stock, buttons_at(i));
        p->stock->runFrame(p->stock);
    }
}

static void play_ours(pair *p, int frames) {
    for (int i = 0; i < frames; i++)
        drive_run(p->ours, buttons_at(i), 1);
}

static void assert_same_picture(pair *p) {
    for (int i = 0; i < PIXELS; i++)
        p->stock_pixels[i] |= 0xFF000000;
    assert_memory_equal(p->ours->screen.rgba, p->stock_pixels, sizeof p->stock_pixels);
}

static void assert_same_ram(const pair *p) {
    const struct GB *gb = p->stock->board;
    assert_memory_equal(drive_memory(p->ours, 0xC000), gb->memory.wram, 0x1000);
    assert_memory_equal(drive_memory(p->ours, 0xD000), gb->memory.wramBank, 0x1000);
    assert_memory_equal(drive_region(p->ours, 0xA000)->data, gb->memory.sram, gb->sramSize);
}

static GByteArray *stock_savestate(const pair *p, int flags) {
    struct VFile *file = VFileMemChunk(NULL, 0);
    assert_true(mCoreSaveStateNamed(p->stock, file, flags));
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), file->size(file));
    file->seek(file, 0, SEEK_SET);
    assert_int_equal(file->read(file, bytes->data, bytes->len), bytes->len);
    file->close(file);
    return bytes;
}

typedef bool (*loader)(cw_core *core, const uint8_t *bytes, size_t size, cw_error *error);

static void assert_refused(cw_core *core, loader load, const uint8_t *bytes, size_t size,
                           cw_status status) {
    g_autoptr(GByteArray) before = drive_save(core);
    g_autofree uint8_t *exactly = g_memdup2(bytes, size); /* so that a sanitizer sees overreads */
    cw_error error;
    assert_false(load(core, exactly, size, &error));
    assert_int_equal(error.status, status);
    g_autoptr(GByteArray) after = drive_save(core);
    assert_int_equal(memcmp(before->data, after->data, before->len), 0);
}

static void the_driver_plays_as_libmgba_does(void **state) {
    pair *p = *state;
    play_stock(p, 300);
    play_ours(p, 300);
    assert_same_ram(p);
    assert_same_picture(p);
}

static void raw_and_png_savestates_go_on_as_in_mgba(void **state) {
    pair *p = *state;
    for (int with_picture = 0; with_picture <= 1; with_picture++) {
        ((struct GB *)p->stock->board)->memory.sram[0x1F00] = 77 + with_picture;
        play_stock(p, 100);
        g_autoptr(GByteArray) file = stock_savestate(
            p, with_picture ? SAVESTATE_ALL : SAVESTATE_ALL & ~SAVESTATE_SCREENSHOT);
        assert_int_equal(memcmp(file->data, "\x89PNG", 4) == 0, with_picture);
        assert_true(cw_mgba_driver.import_state(p->ours, file->data, file->len, NULL));
        assert_same_ram(p);
        if (with_picture)
            assert_same_picture(p);
        play_stock(p, 60);
        play_ours(p, 60);
        assert_same_ram(p);
        assert_same_picture(p);
    }
}

static void a_savestate_from_within_a_frame_runs_the_same_at_both_speeds(void **state) {
    pair *p = *state;
    cw_core_options options = {.image = p->image, .speed = CW_SPEED_REFERENCE};
    cw_core *reference = drive_open(&cw_mgba_driver, &options);
    play_stock(p, 50);
    for (int i = 0; i < 40; i++) {
        for (int step = 0; step < 97; step++)
            p->stock->step(p->stock);
        g_autoptr(GByteArray) file = stock_savestate(p, SAVESTATE_SAVEDATA);
        assert_true(cw_mgba_driver.import_state(reference, file->data, file->len, NULL));
        g_autoptr(GByteArray) imported = drive_save(reference);
        assert_true(cw_mgba_driver.load_state(p->ours, imported->data, imported->len, NULL));
        drive_run(reference, 0, 1 + i % 2);
        drive_run(p->ours, 0, 1 + i % 2);
        assert_null(lockstep_difference(reference, p->ours, false));
    }
    cw_mgba_driver.close(reference);
}

static void a_super_game_boy_savestate_becomes_a_plain_one(void **state) {
    pair *p = *state;
    const uint8_t code[] = {0x3E, 0xAA, 0xE0, 0x47, 0x18, 0xFE}; /* makes all dark grey */
    cw_image *image = gb_program((gb_header){0}, code, sizeof code);
    struct GB *gb = p->stock->board;
    p->stock->loadROM(p->stock, VFileFromConstMemory(image->data, image->size));
    gb->model = GB_MODEL_SGB;
    g_autofree uint32_t *bordered = g_new0(uint32_t, 256 * 224);
    p->stock->setVideoBuffer(p->stock, bordered, 256);
    p->stock->reset(p->stock);
    play_stock(p, 2);
    bordered[0] = 0x123456;
    g_autoptr(GByteArray) file = stock_savestate(p, SAVESTATE_ALL);
    p->stock->unloadROM(p->stock);

    cw_core *core = open_exact(image);
    assert_true(cw_mgba_driver.import_state(core, file->data, file->len, NULL));
    assert_memory_equal(core->screen.rgba, "\0\0\0\xFF", 4);
    drive_run(core, 0, 1);
    assert_memory_equal(core->screen.rgba, "\x52\x52\x52\xFF", 4);
    assert_refused(p->ours, cw_mgba_driver.import_state, file->data, file->len,
                   CW_CHECKPOINT_MISMATCH);
    cw_mgba_driver.close(core);
    fixture_image_free(image);
}

static void a_damaged_savestate_is_refused(void **state) {
    pair *p = *state;
    loader import = cw_mgba_driver.import_state;
    play_stock(p, 10);
    g_autoptr(GByteArray) png = stock_savestate(p, SAVESTATE_ALL);
    g_autoptr(GByteArray) raw = stock_savestate(p, 0);
    g_autoptr(GByteArray) with_save = stock_savestate(p, SAVESTATE_SAVEDATA);
    assert_refused(p->ours, import, with_save->data, with_save->len - 1, CW_CHECKPOINT_CORRUPT);
    assert_refused(p->ours, import, png->data, png->len / 2, CW_CHECKPOINT_CORRUPT);
    assert_refused(p->ours, import, raw->data, raw->len - 1, CW_CHECKPOINT_CORRUPT);
    assert_refused(p->ours, import, raw->data, 0, CW_CHECKPOINT_CORRUPT);
    ((struct GBSerializedState *)raw->data)->timer.nextDiv = INT32_MAX;
    assert_refused(p->ours, import, raw->data, raw->len, CW_CHECKPOINT_CORRUPT);
}

static size_t block_at(const GByteArray *state, const char *tag) {
    const uint8_t *found = memmem(state->data, state->len, tag, 4);
    assert_non_null(found);
    return found - state->data;
}

static void a_damaged_state_is_refused(void **state) {
    pair *p = *state;
    loader load = cw_mgba_driver.load_state;
    play_ours(p, 30);
    g_autoptr(GByteArray) saved = drive_save(p->ours);
    play_ours(p, 30);
    for (size_t size = 0; size < saved->len; size += size < 40 ? 1 : 9973)
        assert_refused(p->ours, load, saved->data, size, CW_CHECKPOINT_CORRUPT);

    /* The format, then a block's tag, version, size and first bytes. */
    const size_t core = block_at(saved, "CORE"), more = block_at(saved, "MORE");
    const size_t places[] = {4,         core,      core + 5, core + 8,
                             core + 12, core + 60, more + 5, more + 12};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        saved->data[places[i]] ^= 0x10;
        assert_refused(p->ours, load, saved->data, saved->len, CW_CHECKPOINT_CORRUPT);
        saved->data[places[i]] ^= 0x10;
    }
}

static void a_state_of_another_rom_is_refused(void **state) {
    pair *p = *state;
    g_autofree uint8_t *revision = g_memdup2(p->image->data, p->image->size);
    revision[p->image->size - 1] ^= 1;
    cw_image *image = fixture_image(revision, p->image->size, CW_SYSTEM_GB);
    cw_core *other = open_exact(image);
    g_autoptr(GByteArray) saved = drive_save(other);
    assert_refused(p->ours, cw_mgba_driver.load_state, saved->data, saved->len,
                   CW_CHECKPOINT_CORRUPT);
    cw_mgba_driver.close(other);
    fixture_image_free(image);
}

static void a_state_from_before_the_first_frame_and_with_a_later_block_loads(void **state) {
    pair *p = *state;
    g_autoptr(GByteArray) saved = drive_save(p->ours);
    g_byte_array_append(saved, (const uint8_t *)"NEXT\1\0\0\0\2\0\0\0ab", 14);
    play_ours(p, 30);
    assert_true(cw_mgba_driver.load_state(p->ours, saved->data, saved->len, NULL));
    assert_memory_equal(p->ours->screen.rgba, "\0\0\0\xFF", 4);
    play_stock(p, 40);
    play_ours(p, 40);
    assert_same_ram(p);
    assert_same_picture(p);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_driver_plays_as_libmgba_does),
        TEST(raw_and_png_savestates_go_on_as_in_mgba),
        TEST(a_savestate_from_within_a_frame_runs_the_same_at_both_speeds),
        TEST(a_super_game_boy_savestate_becomes_a_plain_one),
        TEST(a_damaged_savestate_is_refused),
        TEST(a_damaged_state_is_refused),
        TEST(a_state_of_another_rom_is_refused),
        TEST(a_state_from_before_the_first_frame_and_with_a_later_block_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
