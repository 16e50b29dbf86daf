#include "drivers/libretro/catalog.h"

#include <string.h>

#define SUFFIX "_libretro.so"

/* Debian's cores, for advice and to choose among several. Others work without a row here. */
static const struct packaged_core {
    const char *name;
    const char *package;
    const char *extensions[5]; /* those for which it is the first choice */
} packaged_cores[] = {
    {"gambatte", "libretro-gambatte", {"gb", "gbc"}},
    {"nestopia", "libretro-nestopia", {"nes", "fds", "unf", "unif"}},
    {"bsnes_mercury_balanced", "libretro-bsnes-mercury-balanced", {"sfc", "smc"}},
    {"bsnes_mercury_accuracy", "libretro-bsnes-mercury-accuracy", {NULL}},
    {"bsnes_mercury_performance", "libretro-bsnes-mercury-performance", {NULL}},
    {"desmume", "libretro-desmume", {"nds"}},
    {"mednafen_pce_fast", "libretro-beetle-pce-fast", {"pce"}},
    {"mednafen_vb", "libretro-beetle-vb", {"vb"}},
    {"mednafen_wswan", "libretro-beetle-wswan", {"ws", "wsc"}},
};

static const struct packaged_core *packaged_core_for(const char *extension) {
    for (size_t i = 0; i < G_N_ELEMENTS(packaged_cores); i++)
        if (g_strv_contains(packaged_cores[i].extensions, extension))
            return &packaged_cores[i];
    return NULL;
}

static const char *search_path(void) {
    const char *path = g_getenv("CARTWRIGHT_CORES");
    return path && *path ? path
                         : "/usr/lib/" CW_LIBRARY_ARCHITECTURE
                           "/libretro:/usr/lib/libretro:/usr/local/lib/libretro";
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_cores_in(const char *folder, GPtrArray *paths) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (const char *file; listing && (file = g_dir_read_name(listing));)
        if (g_str_has_suffix(file, SUFFIX))
            g_ptr_array_add(found, g_build_filename(absolute, file, NULL));
    g_ptr_array_sort(found, compare_paths);
    g_ptr_array_extend_and_steal(paths, found);
}

static GPtrArray *list_cores(void) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) folders = g_strsplit(search_path(), ":", -1);
    for (char **folder = folders; *folder; folder++)
        add_cores_in(*folder, paths);
    return paths;
}

/* "Bsnes-Mercury-Balanced" and "bsnes_mercury_balanced_libretro.so" name one core. */
static char *normalize(const char *name) {
    GString *text = g_string_ascii_down(g_string_new(name));
    g_strdelimit(text->str, "-", '_');
    if (g_str_has_suffix(text->str, ".so"))
        g_string_truncate(text, text->len - strlen(".so"));
    if (g_str_has_suffix(text->str, "_libretro"))
        g_string_truncate(text, text->len - strlen("_libretro"));
    return g_string_free(text, FALSE);
}

char *cw_retro_short_name(const char *path) {
    g_autofree char *file = g_path_get_basename(path);
    return g_str_has_suffix(file, SUFFIX) ? normalize(file) : NULL;
}

static gboolean is_named(const void *path, const void *name) {
    g_autofree char *own = cw_retro_short_name(path);
    return g_strcmp0(own, name) == 0;
}

GPtrArray *cw_retro_installed_cores(const char *extension) {
    GPtrArray *paths = list_cores();
    const struct packaged_core *first = packaged_core_for(extension);
    unsigned index;
    if (first && g_ptr_array_find_with_equal_func(paths, first->name, is_named, &index))
        g_ptr_array_insert(paths, 0, g_ptr_array_steal_index(paths, index));
    return paths;
}

static void refuse_name(const char *name, const GPtrArray *paths, cw_error *error) {
    for (size_t i = 0; i < G_N_ELEMENTS(packaged_cores); i++) {
        if (g_str_equal(packaged_cores[i].name, name)) {
            cw_error_set(error, CW_CORE_UNAVAILABLE,
                         "The core \"%s\" is not in %s. Install the package %s.", name,
                         search_path(), packaged_cores[i].package);
            return;
        }
    }
    g_autoptr(GString) names = g_string_new("mgba");
    for (unsigned i = 0; i < paths->len; i++) {
        g_autofree char *other = cw_retro_short_name(paths->pdata[i]);
        g_string_append_printf(names, ", %s", other);
    }
    cw_error_set(error, CW_CORE_UNAVAILABLE,
                 "No core is named \"%s\". Give the path of a libretro core, or one of: %s.", name,
                 names->str);
}

char *cw_retro_find_core(const char *name, cw_error *error) {
    bool exists = g_file_test(name, G_FILE_TEST_IS_REGULAR);
    if (strchr(name, '/') || (exists && g_str_has_suffix(name, ".so"))) {
        if (exists)
            return g_canonicalize_filename(name, NULL);
        cw_error_set(error, CW_CORE_UNAVAILABLE, "There is no core file at %s.", name);
        return NULL;
    }
    g_autoptr(GPtrArray) paths = list_cores();
    g_autofree char *wanted = normalize(name);
    unsigned index;
    if (g_ptr_array_find_with_equal_func(paths, wanted, is_named, &index))
        return g_ptr_array_steal_index(paths, index);
    refuse_name(wanted, paths, error);
    return NULL;
}

void cw_retro_refuse_extension(const char *extension, cw_error *error) {
    const struct packaged_core *core = packaged_core_for(extension);
    if (core)
        cw_error_set(error, CW_ROM_INVALID,
                     "No installed core takes .%s files. Install the package %s.", extension,
                     core->package);
    else
        cw_error_set(error, CW_ROM_INVALID,
                     "This file is not a Game Boy or GBA ROM, and no installed core takes %s%s. "
                     "If it is a ROM, give it its system's extension and install a libretro core "
                     "for that system.",
                     *extension ? "files ending in ." : "files without an extension", extension);
}
