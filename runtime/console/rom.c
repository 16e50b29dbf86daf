#include "runtime/console/rom.h"

#include "runtime/console/zip.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

char *cw_rom_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    return g_ascii_strdown(dot && !strchr(dot, '/') ? dot + 1 : "", -1);
}

static bool check(const cw_header *header, size_t size, const char *extension, const char *path,
                  cw_error *error) {
    static const char *const with_header[] = {"gb", "gbc", "gba", "nes", "", NULL};
    if (size == 0)
        return cw_fail(error, CW_ROM_INVALID, "The ROM %s is empty.", path);
    if (!header->name && g_strv_contains(with_header, extension))
        return cw_fail(error, CW_ROM_INVALID, "%s is not a ROM: it has no cartridge header.", path);
    if (size < header->min_size)
        return cw_fail(error, CW_ROM_INVALID,
                       "The ROM %s is truncated: it has %zu bytes, and its header says %zu.", path,
                       size, header->min_size);
    if (header->max_size && size > header->max_size)
        return cw_fail(
            error, CW_ROM_INVALID,
            "The ROM %s is too large: %zu bytes, and a %s cartridge holds at most %zu MiB.", path,
            size, header->name, header->max_size / CW_MIB);
    return true;
}

/* Sealed, so that no core can change what another sees, whatever happens to the user's file. */
static bool seal(cw_image *image, const uint8_t *data, size_t size, cw_error *error) {
    image->fd = memfd_create("rom", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *view = MAP_FAILED;
    if (image->fd >= 0 && write(image->fd, data, size) == (ssize_t)size &&
        fcntl(image->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) == 0)
        view = mmap(NULL, size, PROT_READ, MAP_PRIVATE, image->fd, 0);
    if (view == MAP_FAILED)
        return cw_fail(error, CW_BOUND_EXCEEDED, "Cannot hold the ROM in memory: %s.",
                       g_strerror(errno));
    image->data = view;
    image->size = size;
    return true;
}

static GBytes *read_image(const char *path, char **name, cw_error *error) {
    g_autoptr(GBytes) file = cw_file_read(path, "ROM", CW_MAX_ROM_SIZE, error);
    if (!file)
        return NULL;
    if (cw_is_zip(file))
        return cw_rom_unzip(file, path, name, error);
    *name = g_strdup(path);
    return g_steal_pointer(&file);
}

cw_rom *cw_rom_open(const char *path, cw_error *error) {
    g_autofree char *name = NULL;
    g_autoptr(GBytes) bytes = read_image(path, &name, error);
    if (!bytes)
        return NULL;
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    cw_header header = cw_header_read(data, size);
    g_autofree char *extension = cw_rom_extension(name);
    if (!check(&header, size, extension, path, error))
        return NULL;

    g_autoptr(cw_rom) rom = g_atomic_rc_box_new0(cw_rom);
    if (!seal(&rom->image, data, size, error))
        return NULL;
    rom->image.system = header.system;
    rom->image.extension = g_utf8_make_valid(header.name ? header.name : extension, -1);
    rom->path = g_canonicalize_filename(path, NULL);
    g_strlcpy(rom->title, header.title, sizeof rom->title);
    cw_sha256_hex(data, size, rom->sha256);
    return g_steal_pointer(&rom);
}

static void clear(void *box) {
    cw_rom *rom = box;
    if (rom->image.data)
        munmap((void *)rom->image.data, rom->image.size);
    if (rom->image.fd >= 0)
        close(rom->image.fd);
    g_free((char *)rom->image.extension);
    g_free(rom->path);
}

cw_rom *cw_rom_keep(cw_rom *rom) {
    return g_atomic_rc_box_acquire(rom);
}

void cw_rom_close(cw_rom *rom) {
    if (rom)
        g_atomic_rc_box_release_full(rom, clear);
}

const char *cw_rom_sha256(const cw_rom *rom) {
    return rom->sha256;
}
