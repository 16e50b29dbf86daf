#include "tests/unit/fixtures.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

cw_image *fixture_image(const void *bytes, size_t size, cw_system system) {
    static const char *const extensions[] = {"bin", "gb", "gbc", "gba"};
    cw_image *image = g_new0(cw_image, 1);
    image->fd = memfd_create("rom", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    assert_int_equal(write(image->fd, bytes, size), size);
    assert_int_equal(fcntl(image->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK), 0);
    image->data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, image->fd, 0);
    image->size = size;
    image->system = system;
    image->extension = extensions[system];
    return image;
}

cw_image *fixture_image_from_file(const char *path, cw_system system) {
    g_autofree char *bytes = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return fixture_image(bytes, size, system);
}

void fixture_image_free(cw_image *image) {
    munmap((void *)image->data, image->size);
    close(image->fd);
    g_free(image);
}

uint32_t fixture_seed_count(uint32_t usual) {
    const char *asked = g_getenv("CARTWRIGHT_SEEDS");
    return asked ? g_ascii_strtoull(asked, NULL, 10) : usual;
}
