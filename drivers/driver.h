/* The one table of functions behind which every emulator core stands.
 *
 * A core is a function of its options and inputs: it never reads the host's clock or time zone,
 * prints nothing, writes none of the user's files, and does not disturb another core. One thread
 * uses a core at a time, though not always the same one. Bounds and button masks are checked
 * above this layer.
 */
#ifndef CW_DRIVER_H
#define CW_DRIVER_H

#include "drivers/probes.h"

typedef enum cw_system { CW_SYSTEM_OTHER, CW_SYSTEM_GB, CW_SYSTEM_GBC, CW_SYSTEM_GBA } cw_system;

/* A cartridge's bytes, which outlive every core made from them. */
typedef struct cw_image {
    const uint8_t *data;
    size_t size;
    int fd; /* a sealed memfd with the same bytes, for MAP_PRIVATE views and worker processes */
    cw_system system;
    const char *extension; /* lower case, no dot: by content where the system is known */
} cw_image;

enum { CW_MAX_SKIPPED_ROUTINES = 8 };

/* Guest work that CW_SPEED_TURBO may leave out. An address of zero names nothing. */
typedef struct cw_speed_hints {
    uint32_t idle_loop;                     /* a loop that only waits for an interrupt */
    uint32_t skip[CW_MAX_SKIPPED_ROUTINES]; /* routines that return at once */
} cw_speed_hints;

typedef struct cw_core_options {
    const cw_image *image;
    const char *core; /* as the user named it: "mgba", "gambatte", a name, a path; or NULL */
    cw_speed speed;   /* never CW_SPEED_DEFAULT */
    cw_speed_hints hints;
    int64_t clock_unix;  /* the instant, in UTC, at which the first frame begins */
    const uint8_t *save; /* a battery save as emulators write it, with or without a clock */
    size_t save_size;    /* footer; borrowed for the call. Zero means a blank cartridge. */
    cw_hardware hardware;
} cw_core_options;

/* In the first player's input, for a system that has a reset button: press it before each frame. */
enum { CW_INPUT_RESET = 1 << 15 };

enum { CW_MAX_REGIONS = 16, CW_PIECE = 1024 };

/* What a driver shows of its machine; a driver's own struct begins with this one.
 * `screen` and `regions` are current after `open` and after every later call that succeeds.
 * Their pointers last until the next call. The screen is black until a frame has run. */
typedef struct cw_core {
    const struct cw_driver *driver;
    char name[64]; /* lower case: "mgba", "gambatte" */
    char version[64];
    const char *path; /* of a libretro core's file, or NULL */
    uint16_t buttons; /* the cw_button bits that the system has */
    int players;
    double frames_per_second;
    cw_screen screen;
    cw_region regions[CW_MAX_REGIONS];
    int region_count;
    /* Where loading replays frames: how many frames on a state would load fastest. Otherwise 0. */
    uint32_t frames_to_anchor;
    /* Set by a caller that does not look: `run` may leave the screen stale, and `save_state` black.
     */
    bool unwatched;
    /* The data of a large region, or NULL; and for each CW_PIECE bytes of it a flag, which any
     * write or load sets, and a caller may clear. */
    const uint8_t *tracked_ram;
    bool *written;
    cw_readings readings;
} cw_core;

typedef struct cw_driver {
    /* Whether this driver answers to `options->core` or, if that is NULL, plays the image. */
    bool (*accepts)(const cw_core_options *options);
    /* Powers a machine on. A power cycle is export_save, clock, and a new open. */
    cw_core *(*open)(const cw_core_options *options, cw_error *error);
    void (*close)(cw_core *core);

    /* Runs the inputs in order and shows the last frame. How frames are grouped into calls
     * changes neither the machine nor the picture. `*frames_run` is set on failure too. */
    bool (*run)(cw_core *core, const cw_input *inputs, size_t count, uint32_t *frames_run,
                cw_error *error);
    /* From now on `run` fills `readings` for these cw_probe bits, as far as the core can. Sound is
     * held for the whole of a call, so keep those under a minute of play. */
    void (*probe)(cw_core *core, unsigned probes);

    /* Appends all that the future depends on (machine, cartridge RAM, clock) and the visible
     * frame. Saving changes nothing, and equal histories give equal bytes. These bytes are stored
     * for years: they carry a version, hold no pointer, and load under a newer core. */
    bool (*save_state)(cw_core *core, GByteArray *out, cw_error *error);
    /* Makes any core of the same image, at either of reference and exact speed, go on as the
     * saved one would have. Refuses with CW_CHECKPOINT_CORRUPT and leaves the machine as it was. */
    bool (*load_state)(cw_core *core, const uint8_t *state, size_t size, cw_error *error);
    /* Loads a savestate file that the core's own emulator wrote, or is NULL. A damaged file can
     * hang or crash the caller, so call it in a process that can be thrown away. */
    bool (*import_state)(cw_core *core, const uint8_t *file, size_t size, cw_error *error);

    /* Appends the battery save as other emulators load it, with a footer if the cartridge has a
     * clock, or nothing if it has no battery. It changes nothing. */
    bool (*export_save)(cw_core *core, GByteArray *out, cw_error *error);

    /* The emulated instant: the start, plus the frames run, plus what was added below. */
    int64_t (*clock_unix)(const cw_core *core);
    bool (*advance_clock)(cw_core *core, int64_t seconds, cw_error *error);
} cw_driver;

/* From now on a core in this process that crashes or hangs fails with CW_CORE_CRASHED, as one in a
 * worker does. It takes the signals for faults and SIGVTALRM, so it is the program's to call. */
void cw_contain_core_faults(void);

extern const cw_driver cw_mgba_driver;
extern const cw_driver cw_libretro_driver;

const char *cw_mgba_version(void);

typedef struct cw_installed_core {
    char name[64], version[64];
    char path[4096];
    char extensions[256]; /* "nes|fds" */
    cw_error problem;     /* CW_OK if it loads */
} cw_installed_core;

/* A new array of the libretro cores on this machine, the likeliest for this extension first. */
GArray *cw_installed_cores(const char *extension);

#endif
