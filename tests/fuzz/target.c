#include "tests/fuzz/target.h"

#include "drivers/libretro/folder.h"

#include <stdio.h>

const fuzz_target *const fuzz_targets[] = {&fuzz_movie,
                                           &fuzz_bk2,
                                           &fuzz_checkpoint,
                                           &fuzz_state_gb,
                                           &fuzz_state_gba,
                                           &fuzz_state_gambatte,
                                           &fuzz_state_nestopia,
                                           &fuzz_symbols,
                                           &fuzz_request,
                                           &fuzz_request_on_map,
                                           &fuzz_contract,
                                           &fuzz_trace,
                                           NULL};

/* A target keeps its console open, and LeakSanitizer does not look into the pages that libmgba maps
 * for a machine, which hold the only pointers to the core's own allocations. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
CW_API const char *__lsan_default_suppressions(void) {
    return "leak:libmgba.so";
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
CW_API const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}

GPtrArray *fuzz_seeds(const fuzz_target *target) {
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    target->seed(seeds);
    return seeds;
}

GPtrArray *fuzz_findings(const fuzz_target *target) {
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *folder = g_build_filename(CW_TESTS_DIR "/fuzz/found", target->name, NULL);
    g_autoptr(GPtrArray) paths = cw_folder_list(folder, NULL);
    for (guint i = 0; i < paths->len; i++)
        fuzz_add_file(findings, paths->pdata[i]);
    return findings;
}

void fuzz_add_text(GPtrArray *seeds, const char *text) {
    g_ptr_array_add(seeds, g_bytes_new(text, strlen(text)));
}

void fuzz_add_file(GPtrArray *seeds, const char *path) {
    GBytes *contents = cw_file_read(path, "input", CW_MIB, NULL);
    g_assert(contents);
    g_ptr_array_add(seeds, contents);
}

static void remove_folder(void) {
    cw_retro_remove_folder(fuzz_folder());
}

const char *fuzz_folder(void) {
    static char *folder;
    if (!folder) {
        folder = g_dir_make_tmp("cartwright-fuzz-XXXXXX", NULL);
        g_assert(folder);
        atexit(remove_folder);
    }
    return folder;
}

char *fuzz_write(const char *name, GBytes *contents) {
    char *path = g_build_filename(fuzz_folder(), name, NULL);
    remove(path); /* GLib would sync a file that it replaces, or leave its old end */
    size_t size;
    const char *data = g_bytes_get_data(contents, &size);
    if (!g_file_set_contents_full(path, data ?: "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                  NULL))
        g_error("Cannot write %s", path);
    return path;
}

cw_play *fuzz_open(const char *cart, const char *core, const char *profile) {
    enum { TITLE_FRAMES = 92 };
    cw_error error;
    g_autoptr(cw_rom) rom = cw_rom_open(cart, &error);
    cw_play_options options = {.core = core, .profile = profile, .store = fuzz_folder()};
    cw_play *play = rom ? cw_play_open(rom, &options, &error) : NULL;
    if (!play || !cw_play_step(play, &(cw_input){.frames = TITLE_FRAMES}, 1, &error))
        g_error("%s", error.message);
    return play;
}

bool fuzz_refused(const cw_error *error) {
    g_assert(error->status != CW_OK && *error->message);
    g_assert(g_utf8_validate(error->message, -1, NULL));
    return false;
}
