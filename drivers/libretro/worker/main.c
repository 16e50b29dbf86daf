/* cartwright-libretro: holds one libretro core for the driver that started it. See protocol.h. */
#include "drivers/libretro/folder.h"
#include "drivers/libretro/worker/machine.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const cw_retro_machine *machine;

static G_GNUC_NORETURN void leave(void) {
    cw_retro_remove_folder(cw_host.folder);
    _exit(0);
}

/* Ends the worker with its parent, even while the core hangs. The kernel's signal also comes when
 * only the thread that started us ends; then the parent's process id is still the same. */
static void *watch_parent(void *signals) {
    pid_t parent = cw_host.shared->parent;
    while (getppid() == parent)
        sigwaitinfo(signals, NULL);
    leave();
}

static void bind_to_parent(void) {
    /* A signal to all of a service's processes must leave the parent time to stop cleanly. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    static sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGRTMAX - 1);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGRTMAX - 1);
    g_thread_unref(g_thread_new("watch-parent", watch_parent, &signals));
}

static bool map_descriptors(void) {
    struct stat image;
    if (fstat(CW_RETRO_IMAGE_FD, &image) != 0)
        return false;
    cw_host.image_size = image.st_size;
    /* Writable, because some cores patch the image that they are given. */
    cw_host.image =
        mmap(NULL, image.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, CW_RETRO_IMAGE_FD, 0);
    cw_host.shared = mmap(NULL, sizeof *cw_host.shared, PROT_READ | PROT_WRITE, MAP_SHARED,
                          CW_RETRO_SHARED_FD, 0);
    return cw_host.image != MAP_FAILED && cw_host.shared != MAP_FAILED;
}

static bool show(void) {
    cw_host.shared->region_count = 0;
    cw_host.shared->state_is_current = machine->show();
    return true;
}

static bool open_console(cw_error *error) {
    if (!cw_host_load_core(error) || !cw_probes_fit_hardware(error))
        return false;
    machine = cw_gambatte_is_known() ? &cw_gambatte_machine : &cw_any_core_machine;
    return machine->power_on(&cw_host.shared->request, error) && show();
}

static bool run(const cw_input *inputs, size_t count, cw_error *error) {
    if (cw_host.shared->probes)
        cw_host.shared->sound.size = 0;
    uint64_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += inputs[i].frames;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t frame = 0; frame < inputs[i].frames; frame++) {
            machine->run_frame(inputs[i].buttons, --left == 0);
            if (cw_host.has_quit)
                return cw_fail(error, CW_CORE_CRASHED, "shut itself down");
        }
    }
    if (!cw_video_show())
        return cw_fail(error, CW_CORE_CRASHED, "drew more than %d pixels", CW_RETRO_MAX_PIXELS);
    return show();
}

static bool load_state(const cw_retro_bytes *state, cw_error *error) {
    const cw_machine_header *header = cw_machine_header_of(state);
    if (state->size < sizeof *header || header->extra_size > state->size ||
        state->size != sizeof *header + header->core_size + header->extra_size)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state's parts do not add up.");
    cw_probes_note_load();
    return machine->load_state(state, cw_host.shared->requested_clock, error) && show();
}

static bool serve(cw_retro_operation operation, cw_retro_bytes *request, cw_error *error) {
    if (!machine)
        return operation == CW_RETRO_OPEN && open_console(error);
    switch (operation) {
    case CW_RETRO_RUN:
        return run((const cw_input *)request->data, request->size / sizeof(cw_input), error);
    case CW_RETRO_SAVE_STATE: return machine->save_state(error);
    case CW_RETRO_LOAD_STATE: return load_state(request, error);
    case CW_RETRO_EXPORT_SAVE: machine->export_save(request); return true;
    default: return false;
    }
}

int main(int argc, char **argv) {
    const char *bios = g_getenv("CARTWRIGHT_BIOS");
    cw_host.bios_folder = bios && *bios ? g_canonicalize_filename(bios, NULL) : NULL;
    if (argc != 4 || !map_descriptors() || chdir(argv[3]) != 0) {
        fputs("cartwright-libretro is Cartwright's own worker. Run cartwright instead.\n", stderr);
        return 2;
    }
    cw_host.core_path = argv[1];
    cw_host.extension = argv[2];
    cw_host.folder = argv[3];
    g_setenv("HOME", cw_host.folder, TRUE);
    g_setenv("TZ", "UTC0", TRUE);
    tzset();
    setvbuf(stdout, NULL, _IONBF, 0);
    bind_to_parent();

    uint8_t byte;
    while (TEMP_FAILURE_RETRY(read(CW_RETRO_SOCKET_FD, &byte, 1)) == 1) {
        byte = serve(byte, &cw_host.shared->request, &cw_host.shared->error);
        if (TEMP_FAILURE_RETRY(write(CW_RETRO_SOCKET_FD, &byte, 1)) != 1)
            break;
    }
    leave();
}
