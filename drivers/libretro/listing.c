/* What each installed core says of itself. A worker asks it, and stops at an image of no system. */
#include "drivers/libretro/catalog.h"
#include "drivers/libretro/process.h"

#include <sys/mman.h>
#include <unistd.h>

static void ask(const char *path, const cw_image *nothing, cw_installed_core *core) {
    cw_retro_process *process = cw_retro_process_start(path, nothing, &core->problem);
    if (!process)
        return;
    cw_retro_process_call(process, CW_RETRO_OPEN, &core->problem);
    const cw_retro_shared *shared = process->shared;
    if (core->problem.status == CW_ROM_INVALID)
        core->problem.status = CW_OK;
    memcpy(core->version, shared->version, sizeof core->version - 1);
    memcpy(core->extensions, shared->extensions, sizeof core->extensions - 1);
    cw_retro_process_free(process);
}

GArray *cw_installed_cores(const char *extension) {
    GArray *cores = g_array_new(FALSE, FALSE, sizeof(cw_installed_core));
    g_autoptr(GPtrArray) paths = cw_retro_installed_cores(extension);
    cw_image nothing = {.fd = memfd_create("cartwright-nothing", MFD_CLOEXEC), .extension = ""};
    nothing.size = write(nothing.fd, "", 1) == 1;
    for (unsigned i = 0; i < paths->len; i++) {
        cw_installed_core core = {0};
        g_autofree char *name = cw_retro_short_name(paths->pdata[i]);
        g_strlcpy(core.name, g_str_equal(name, "mgba") ? "mgba_libretro" : name, sizeof core.name);
        g_strlcpy(core.path, paths->pdata[i], sizeof core.path);
        ask(core.path, &nothing, &core);
        g_array_append_val(cores, core);
    }
    close(nothing.fd);
    return cores;
}
