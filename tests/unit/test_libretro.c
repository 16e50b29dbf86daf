/* The libretro driver with any core, and the life of its worker processes. */
#include "tests/unit/driving.h"
#include "tests/unit/libretro/mock_core.h"
#include "tests/unit/lockstep.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <libretro-common/libretro.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const cw_driver *const driver = &cw_libretro_driver;

enum { START = 1700000000, START_HOUR = 22 };

static char *mock_folder;
static char *mock_path;
static char *temporary_folder;
static cw_image *image; /* the one of the running test */

static cw_core_options options_for(const void *bytes, size_t size, const char *extension,
                                   const char *core) {
    g_clear_pointer(&image, fixture_image_free);
    image = fixture_image(bytes, size, CW_SYSTEM_OTHER);
    image->extension = extension;
    return (cw_core_options){
        .image = image, .core = core, .speed = CW_SPEED_EXACT, .clock_unix = START};
}

static cw_core_options mock_options(mock_trait trait, int pixel_format) {
    return options_for(&(mock_image){trait, pixel_format}, sizeof(mock_image), "mock", mock_path);
}

static cw_core *open_mock(mock_trait trait) {
    cw_core_options options = mock_options(trait, RETRO_PIXEL_FORMAT_RGB565);
    return drive_open(driver, &options);
}

static mock_ram ram_of(const cw_core *core) {
    mock_ram ram;
    memcpy(&ram, drive_memory(core, 0), sizeof ram);
    return ram;
}

static void assert_error(const cw_error *error, cw_status status, const char *words) {
    if (error->status != status || !strstr(error->message, words))
        fail_msg("expected \"%s\", got %s: %s", words, cw_status_code(error->status),
                 error->message);
}

static void assert_refused(cw_core_options options, cw_status status, const char *words) {
    cw_error error;
    assert_true(driver->accepts(&options));
    assert_null(driver->open(&options, &error));
    assert_error(&error, status, words);
}

static int count_entries(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count;
}

static void every_pixel_format_becomes_rgba(void **state) {
    (void)state;
    for (int format = 0; format <= RETRO_PIXEL_FORMAT_RGB565; format++) {
        cw_core_options options = mock_options(MOCK_PLAIN, format);
        cw_core *core = drive_open(driver, &options);
        assert_memory_equal(core->screen.rgba, "\0\0\0\xFF", 4);
        drive_run(core, 0, 1);
        assert_memory_equal(core->screen.rgba,
                            "\xFF\0\0\xFF\0\xFF\0\xFF\0\0\xFF\xFF\xFF\xFF\xFF\xFF", 16);
        driver->close(core);
    }
}

static void the_screen_changes_size_and_repeats(void **state) {
    (void)state;
    cw_core *core = open_mock(MOCK_PLAIN);
    drive_run(core, 0, 1);
    g_autoptr(GByteArray) small = drive_save(core);
    uint32_t frames;
    assert_true(
        driver->run(core, (cw_input[]){{{CW_BUTTON_A}, 1}, {{CW_BUTTON_B}, 3}}, 2, &frames, NULL));
    assert_int_equal(frames, 4);
    assert_int_equal(ram_of(core).frames, 5);
    assert_true(core->screen.width == 8 && core->screen.height == 3);
    assert_true(driver->load_state(core, small->data, small->len, NULL));
    assert_true(core->screen.width == 4 && core->screen.height == 2);
    driver->close(core);
}

static void buttons_players_and_options_come_from_the_core(void **state) {
    (void)state;
    cw_core *core = open_mock(MOCK_PLAIN);
    assert_string_equal(core->name, "mock");
    assert_string_equal(core->version, "1.0");
    assert_int_equal(core->buttons, CW_BUTTON_A | CW_BUTTON_B | CW_BUTTON_Y);
    assert_int_equal(core->players, 2);
    uint32_t frames;
    assert_true(driver->run(core, &(cw_input){{CW_BUTTON_A, CW_BUTTON_Y}, 1}, 1, &frames, NULL));
    mock_ram ram = ram_of(core);
    assert_int_equal(ram.pads[0], 1 << RETRO_DEVICE_ID_JOYPAD_A);
    assert_int_equal(ram.pads[1], 1 << RETRO_DEVICE_ID_JOYPAD_Y);
    assert_string_equal(ram.option, "mint");
    driver->close(core);
}

static void a_memory_map_gives_regions_without_mirrors(void **state) {
    (void)state;
    cw_core *core = open_mock(MOCK_MAPPED);
    drive_run(core, 0, 7);
    assert_int_equal(core->region_count, 3);
    assert_string_equal(drive_region(core, 0x1000)->name, "ram");
    assert_int_equal(drive_region(core, 0x1000)->size, 16); /* of the first to claim it */
    assert_string_equal(drive_region(core, 0x8000)->name, "wram");
    assert_int_equal(*drive_memory(core, 0x8000), 7);
    const cw_region *banked = drive_region(core, 0x7F00);
    assert_string_equal(banked->name, "sram");
    assert_true(banked->size == 0x100 && banked->bank_count == 4 && banked->mapped_bank == -1);
    driver->close(core);
}

static void a_core_that_must_warm_up_saves_at_once_and_is_heard_at_its_new_rate(void **state) {
    (void)state;
    cw_core *core = open_mock(MOCK_WARMS_UP);
    g_autoptr(GByteArray) saved = drive_save(core);
    drive_run(core, 0, 5);
    assert_true(driver->load_state(core, saved->data, saved->len, NULL));
    driver->probe(core, CW_PROBE_SOUND | CW_PROBE_SERIAL);
    drive_run(core, 0, 2);
    cw_sound sound = core->readings.sound;
    assert_int_equal(core->readings.probes, CW_PROBE_SOUND);
    assert_true(sound.rate == 22050 && sound.count == 2);
    assert_memory_equal(sound.samples, ((int16_t[]){4, -1, 5, -1}), 2 * sizeof *sound.samples);
    driver->close(core);
}

static void a_core_that_shows_nothing_still_plays(void **state) {
    (void)state;
    cw_core *core = open_mock(MOCK_OPAQUE);
    drive_run(core, CW_BUTTON_A, 200);
    assert_int_equal(core->screen.width, 8);
    assert_int_equal(core->region_count, 0);
    assert_int_equal(core->buttons, 0xFFF);
    g_autoptr(GByteArray) out = g_byte_array_new();
    cw_error error;
    assert_true(driver->export_save(core, out, &error));
    assert_false(driver->save_state(core, out, &error));
    assert_error(&error, CW_CORE_UNAVAILABLE, "cannot save");
    assert_int_equal(out->len, 0);
    driver->close(core);
}

static void a_core_whose_saves_disturb_it_restores_exactly(void **state) {
    (void)state;
    lockstep_plan plan = {.driver = driver,
                          .options = mock_options(MOCK_PLAIN, RETRO_PIXEL_FORMAT_XRGB8888),
                          .steps = 30};
    for (plan.mode = LOCKSTEP_SAVE; plan.mode <= LOCKSTEP_REWIND; plan.mode++) {
        plan.same_states = plan.mode != LOCKSTEP_SAVE;
        assert_true(lockstep_agrees(&plan));
    }
}

static void the_core_sees_emulated_time_in_utc(void **state) {
    (void)state;
    g_setenv("TZ", "XYZ-9", TRUE);
    cw_core *core = open_mock(MOCK_PLAIN);
    drive_run(core, 0, 101);
    assert_int_equal(ram_of(core).unix_time, START + 2);
    assert_int_equal(ram_of(core).local_hour, START_HOUR);
    assert_true(driver->advance_clock(core, 3600, NULL));
    drive_run(core, 0, 3);
    assert_true(driver->advance_clock(core, 5, NULL));
    mock_ram before = ram_of(core);
    assert_int_equal(before.unix_time, START + 3602);

    g_autoptr(GByteArray) saved = drive_save(core);
    driver->close(core);
    core = open_mock(MOCK_PLAIN);
    assert_true(driver->load_state(core, saved->data, saved->len, NULL));
    assert_int_equal(ram_of(core).mix, before.mix);
    assert_int_equal(driver->clock_unix(core), START + 3607);
    driver->close(core);
}

static void a_battery_save_goes_in_and_out(void **state) {
    (void)state;
    const uint8_t save[1024] = {1, 2, [1023] = 3};
    cw_core_options options = mock_options(MOCK_PLAIN, 0);
    options.save = save;
    options.save_size = sizeof save;
    cw_core *core = drive_open(driver, &options);
    g_autoptr(GByteArray) exported = g_byte_array_new();
    assert_true(driver->export_save(core, exported, NULL));
    assert_int_equal(exported->len, sizeof save);
    assert_memory_equal(exported->data, save, sizeof save);
    driver->close(core);
    options.save_size = 1000;
    assert_refused(options, CW_INVALID_ARGUMENT, "1000 bytes");
}

static void the_image_or_a_name_chooses_the_core(void **state) {
    (void)state;
    g_setenv("CARTWRIGHT_CORES", mock_folder, TRUE);
    cw_core_options options = mock_options(MOCK_PLAIN, 0);
    const char *const names[] = {NULL, "mock", "Mock", "mock_libretro.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        options.core = names[i];
        cw_core *core = drive_open(driver, &options);
        assert_string_equal(core->name, "mock");
        driver->close(core);
    }
    assert_refused(options_for("?", 1, "gb", "gambatte"), CW_CORE_UNAVAILABLE, "libretro-gambatte");
    assert_refused(options_for("?", 1, "gb", "moc"), CW_CORE_UNAVAILABLE, "one of: mgba, mock.");
    assert_refused(options_for("?", 1, "nes", NULL), CW_ROM_INVALID, "libretro-nestopia");
    assert_refused(options_for("?", 1, "txt", NULL), CW_ROM_INVALID, "no installed core takes");
    assert_refused(options_for("?", 1, "", NULL), CW_ROM_INVALID, "without an extension");
}

static void what_cannot_play_is_refused_by_name(void **state) {
    (void)state;
    assert_refused(options_for("?", 1, "gb", "/no/such.so"), CW_CORE_UNAVAILABLE, "/no/such.so");
    assert_refused(options_for("?", 1, "gb", CW_TESTS_DIR "/CMakeLists.txt"), CW_CORE_UNAVAILABLE,
                   "CMakeLists.txt is not a libretro core");
    assert_refused(options_for("?", 1, "gba", "gambatte"), CW_ROM_INVALID,
                   "gambatte is for another system");
    assert_refused(options_for("?", 1, "mock", mock_path), CW_ROM_INVALID, "cannot load");
    assert_refused(mock_options(MOCK_NEEDS_GPU, 0), CW_CORE_UNAVAILABLE, "needs a GPU");
}

static void a_missing_bios_is_named_and_can_be_given(void **state) {
    (void)state;
    assert_refused(mock_options(MOCK_NEEDS_BIOS, 0), CW_ROM_INVALID, "mock.bios");
    g_autofree char *bios = g_build_filename(temporary_folder, "mock.bios", NULL);
    assert_true(g_file_set_contents(bios, "BIOS", -1, NULL));
    g_setenv("CARTWRIGHT_BIOS", temporary_folder, TRUE);
    driver->close(open_mock(MOCK_NEEDS_BIOS));
    assert_int_equal(g_remove(bios), 0);
}

static void assert_stays_crashed(cw_core *core, const GByteArray *saved, const char *words) {
    g_autoptr(GByteArray) out = g_byte_array_new();
    cw_error errors[5];
    uint32_t frames = 1;
    assert_false(driver->save_state(core, out, &errors[0]));
    assert_false(driver->load_state(core, saved->data, saved->len, &errors[1]));
    assert_false(driver->export_save(core, out, &errors[2]));
    assert_false(driver->advance_clock(core, 1, &errors[3]));
    assert_false(driver->run(core, &(cw_input){{0}, 1}, 1, &frames, &errors[4]));
    assert_int_equal(frames, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        assert_error(&errors[i], CW_CORE_CRASHED, words);
}

static void assert_dies(mock_trait trait, const char *words) {
    cw_core *core = open_mock(trait);
    drive_run(core, 0, 2);
    g_autoptr(GByteArray) saved = drive_save(core);
    cw_error error;
    uint32_t frames;
    assert_false(driver->run(core, &(cw_input){{0}, 50}, 1, &frames, &error));
    assert_error(&error, CW_CORE_CRASHED, words);
    assert_int_equal(2 + frames, MOCK_FATAL_FRAME - 1);
    assert_stays_crashed(core, saved, words);
    assert_int_equal(ram_of(core).frames, 2);
    assert_int_equal(core->screen.rgba[0], 0xFF);
    driver->close(core);
}

static void a_worker_that_dies_or_hangs_stays_dead(void **state) {
    (void)state;
    assert_dies(MOCK_CRASHES, "crashed (");
    assert_dies(MOCK_EXITS, "status 3");
    g_setenv("CARTWRIGHT_CORE_TIMEOUT", "1", TRUE);
    assert_dies(MOCK_HANGS, "hung");
}

/* The one child of this thread. */
static pid_t worker_pid(void) {
    g_autofree char *children = NULL;
    assert_true(g_file_get_contents("/proc/thread-self/children", &children, NULL, NULL));
    pid_t pid = g_ascii_strtoll(children, NULL, 10);
    assert_true(pid > 0);
    return pid;
}

static void a_worker_killed_between_calls_raises_no_sigpipe(void **state) {
    (void)state;
    cw_core *core = open_mock(MOCK_PLAIN);
    g_autoptr(GByteArray) saved = drive_save(core);
    pid_t worker = worker_pid();
    kill(worker, SIGKILL);
    waitid(P_PID, worker, &(siginfo_t){0}, WEXITED | WNOWAIT);
    assert_stays_crashed(core, saved, "crashed (");
    driver->close(core);
}

static void *open_in_thread(void *options) {
    return driver->open(options, NULL);
}

static void a_worker_outlives_its_thread_and_the_terminals_signals(void **state) {
    (void)state;
    cw_core_options options = mock_options(MOCK_PLAIN, 0);
    cw_core *core = g_thread_join(g_thread_new("opener", open_in_thread, &options));
    assert_non_null(core);
    g_usleep(20000);
    drive_run(core, 0, 1);
    driver->close(core);

    core = drive_open(driver, &options);
    pid_t worker = worker_pid();
    assert_int_not_equal(getpgid(worker), getpgrp());
    kill(worker, SIGINT);
    kill(worker, SIGTERM);
    drive_run(core, 0, 1);
    driver->close(core);
}

static void even_a_hanging_worker_dies_with_its_parent(void **state) {
    (void)state;
    cw_core_options options = mock_options(MOCK_HANGS, 0);
    int opened[2];
    assert_int_equal(pipe(opened), 0);
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); /* the orphan becomes our child */
    pid_t parent = fork();
    if (parent == 0) {
        cw_core *core = driver->open(&options, NULL);
        if (core && write(opened[1], "", 1) == 1)
            driver->run(core, &(cw_input){{0}, 50}, 1, &(uint32_t){0}, NULL);
        _exit(1);
    }
    close(opened[1]);
    assert_int_equal(read(opened[0], &(char){0}, 1), 1);
    close(opened[0]);
    g_usleep(50000);
    kill(parent, SIGKILL);
    assert_int_equal(waitpid(parent, NULL, 0), parent);
    alarm(30);
    assert_true(wait(NULL) > 0);
    alarm(0);
}

static void the_core_prints_nothing_on_our_streams(void **state) {
    (void)state;
    cw_core_options options = mock_options(MOCK_PLAIN, 0);
    int capture = memfd_create("capture", 0), out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
    dup2(capture, STDOUT_FILENO);
    dup2(capture, STDERR_FILENO);
    cw_core *core = driver->open(&options, NULL);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    assert_non_null(core);
    driver->close(core);
    assert_int_equal(lseek(capture, 0, SEEK_END), 0);
    close(capture);
    close(out);
    close(err);
}

/* A NES cartridge that keeps both pads at 0 and 1, counts at 2, and tints the screen by pad 1. */
static cw_core_options nes_options(void) {
    // clang-format off
    static const uint8_t program[] = {
        0xA9, 0x01, 0x8D, 0x16, 0x40, 0xA9, 0x00, 0x8D, 0x16, 0x40, /* strobe the pads */
        0xA2, 0x08,                                                 /* eight times: */
        0xAD, 0x16, 0x40, 0x4A, 0x26, 0x10,                         /*   a bit of pad 1 into 10 */
        0xAD, 0x17, 0x40, 0x4A, 0x26, 0x11,                         /*   and of pad 2 into 11 */
        0xCA, 0xD0, 0xF1,
        0xA5, 0x11, 0x85, 0x01, 0xA5, 0x10, 0x85, 0x00,             /* keep them */
        0x29, 0xE0, 0x8D, 0x01, 0x20,                               /* tint */
        0xE6, 0x02, 0x4C, 0x00, 0xC0,                               /* count, and again */
    };
    // clang-format on
    static uint8_t rom[16 + 0x4000] = {'N', 'E', 'S', 0x1A, 1, [16 + 0x3FFD] = 0xC0};
    memcpy(rom + 16, program, sizeof program);
    return options_for(rom, sizeof rom, "nes", NULL);
}

static void nestopia_plays_and_restores_a_nes_cartridge(void **state) {
    (void)state;
    cw_core_options options = nes_options();
    cw_core *core = drive_open(driver, &options);
    assert_string_equal(core->name, "nestopia");
    assert_false(core->buttons & (CW_BUTTON_X | CW_BUTTON_Y)); /* its turbo buttons */
    uint32_t frames;
    assert_true(driver->run(core, &(cw_input){{CW_BUTTON_A, CW_BUTTON_UP}, 5}, 1, &frames, NULL));
    assert_memory_equal(drive_memory(core, 0), "\x80\x08", 2);
    driver->close(core);
    lockstep_plan plan = {.driver = driver, .options = options, .steps = 8, .max_step_frames = 40};
    for (plan.mode = LOCKSTEP_SWITCH_SPEED; plan.mode <= LOCKSTEP_REWIND; plan.mode++)
        assert_true(lockstep_agrees(&plan));
}

static int open_descriptors;

static int note_descriptors(void **state) {
    (void)state;
    open_descriptors = count_entries("/proc/self/fd");
    return 0;
}

/* Every test ends with no descriptor, child or file left. */
static int check_for_leaks(void **state) {
    (void)state;
    g_clear_pointer(&image, fixture_image_free);
    g_unsetenv("CARTWRIGHT_CORES");
    g_unsetenv("CARTWRIGHT_CORE_TIMEOUT");
    g_unsetenv("CARTWRIGHT_BIOS");
    assert_int_equal(count_entries("/proc/self/fd"), open_descriptors);
    assert_true(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    assert_int_equal(count_entries(temporary_folder), 0);
    return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, note_descriptors, check_for_leaks)

int main(void) {
    temporary_folder = g_mkdtemp(g_strdup("/tmp/cartwright-test-XXXXXX"));
    g_setenv("TMPDIR", temporary_folder, TRUE);
    g_unsetenv("CARTWRIGHT_CORE_LOG");
    mock_folder = g_build_filename(cw_binary_dir(), "test-cores", NULL);
    mock_path = g_build_filename(mock_folder, "mock_libretro.so", NULL);
    const struct CMUnitTest tests[] = {
        TEST(every_pixel_format_becomes_rgba),
        TEST(the_screen_changes_size_and_repeats),
        TEST(buttons_players_and_options_come_from_the_core),
        TEST(a_memory_map_gives_regions_without_mirrors),
        TEST(a_core_that_must_warm_up_saves_at_once_and_is_heard_at_its_new_rate),
        TEST(a_core_that_shows_nothing_still_plays),
        TEST(a_core_whose_saves_disturb_it_restores_exactly),
        TEST(the_core_sees_emulated_time_in_utc),
        TEST(a_battery_save_goes_in_and_out),
        TEST(the_image_or_a_name_chooses_the_core),
        TEST(what_cannot_play_is_refused_by_name),
        TEST(a_missing_bios_is_named_and_can_be_given),
        TEST(a_worker_that_dies_or_hangs_stays_dead),
        TEST(a_worker_killed_between_calls_raises_no_sigpipe),
        TEST(a_worker_outlives_its_thread_and_the_terminals_signals),
        TEST(even_a_hanging_worker_dies_with_its_parent),
        TEST(the_core_prints_nothing_on_our_streams),
        TEST(nestopia_plays_and_restores_a_nes_cartridge),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_rmdir(temporary_folder);
    return failures;
}
