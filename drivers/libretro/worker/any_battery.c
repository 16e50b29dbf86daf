/* The battery save of any core: its save RAM or, for a core that shows none, a file of its own. */
#include "drivers/libretro/worker/machine.h"

#include <stdio.h>
#include <string.h>

static const struct save_file {
    const char *library;
    const char *name;
    const char *ending; /* the core silently discards a file that ends otherwise */
} save_files[] = {
    {"desmume", CW_HOST_GAME "dsv", "|-DESMUME SAVE-|"},
};

static const struct save_file *save_file(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(save_files); i++)
        if (g_str_equal(save_files[i].library, cw_host.shared->library))
            return &save_files[i];
    return NULL;
}

static bool import_file(const struct save_file *file, const cw_retro_bytes *save, cw_error *error) {
    size_t length = strlen(file->ending);
    if (save->size < length || memcmp(save->data + save->size - length, file->ending, length) != 0)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The core %s takes only saves in its own %s format. Convert this one.",
                       file->library, strrchr(file->name, '.'));
    return cw_host_write_file(file->name, save->data, save->size, error);
}

static bool import_ram(const cw_retro_bytes *save, cw_error *error) {
    void *memory = cw_host.core.get_memory_data(RETRO_MEMORY_SAVE_RAM);
    size_t size = memory ? cw_host.core.get_memory_size(RETRO_MEMORY_SAVE_RAM) : 0;
    /* A core may offer the most that a cartridge could have, so a whole smaller chip fits too. */
    bool is_chip_size = save->size >= 512 && (save->size & (save->size - 1)) == 0;
    if (!memory || save->size > size || (save->size < size && !is_chip_size))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The save has %zu bytes, but the core %s takes %zu for this cartridge.",
                       save->size, cw_host.shared->library, size);
    memcpy(memory, save->data, save->size);
    return true;
}

bool cw_battery_load_game(const cw_retro_bytes *save, cw_error *error) {
    if (!save->size)
        return cw_host_load_game(error);
    if (save_file())
        return import_file(save_file(), save, error) && cw_host_load_game(error);
    return cw_host_load_game(error) && import_ram(save, error);
}

void cw_battery_export(cw_retro_bytes *out) {
    const void *save = cw_host.core.get_memory_data(RETRO_MEMORY_SAVE_RAM);
    size_t size = cw_host.core.get_memory_size(RETRO_MEMORY_SAVE_RAM);
    g_autofree char *contents = NULL;
    if (save_file()) {
        fflush(NULL);
        g_file_get_contents(save_file()->name, &contents, &size, NULL);
        save = contents;
    }
    out->size = save && size <= sizeof out->data ? size : 0;
    if (out->size)
        memcpy(out->data, save, out->size);
}
