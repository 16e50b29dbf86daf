/* What the two sides of the libmgba driver share: a machine, and the table that each side fills.
 * Include this before any header of libmgba, whose struct layouts depend on mgba/flags.h. */
#ifndef CW_MGBA_MACHINE_H
#define CW_MGBA_MACHINE_H

#include <mgba/flags.h>

#include "drivers/driver.h"
#include "drivers/mgba/blocks.h"

#include <mgba/core/core.h>
#include <mgba/internal/gb/audio.h>

typedef struct cw_mgba_probes {
    struct mAVStream stream; /* the core has it while someone listens */
    int left, right, summed; /* of the sample in the making */
    GArray *samples;
    GByteArray *serial;
} cw_mgba_probes;

/* A side's own struct begins with this one. */
typedef struct cw_mgba {
    cw_core core;
    const struct cw_mgba_system *system;
    struct mCore *mcore;
    const cw_image *image;
    cw_speed speed;
    cw_speed_hints hints;
    /* Whether this libmgba is one whose internals the fast paths were tested against. */
    bool tested_version;

    uint8_t *rom_view; /* this core's own copy-on-write view of the image */
    size_t rom_view_size;
    uint32_t *pixels; /* the core draws here, and `core.screen` shows it */
    bool has_shown;   /* a watched frame, since they were last black */

    struct mRTCSource clock; /* tells cw_mgba_now to the cartridge */
    int64_t clock_start;     /* the instant of frame zero, moved on by advance_clock */
    uint64_t frames;         /* finished since `open`, or as the loaded state says */

    const char *fault; /* what ended the core, or NULL while it lives */
    cw_mgba_probes probes;
} cw_mgba;

/* An mGBA savestate file, taken apart. Its ROM checksum has been found right. */
typedef struct cw_mgba_import {
    const void *state; /* of mcore->stateSize bytes */
    const uint8_t *save;
    size_t save_size; /* zero if the file has no battery save */
} cw_mgba_import;

typedef struct cw_mgba_system {
    enum mPlatform platform;
    size_t size; /* of the side's struct, which starts out zeroed */
    int width, height;
    uint16_t buttons;
    uint32_t cycles_per_frame, cycles_per_second;
    size_t state_crc_offset; /* where mGBA's savestate has the ROM's CRC-32 */

    /* Gets a core that is initialised and has its video buffer. Loads the ROM (see
     * cw_mgba_load_rom) and the save, and resets. Runs under the lock that creation takes. */
    bool (*open)(cw_mgba *machine, const cw_core_options *options, cw_error *error);
    /* Runs before the core is destroyed, also after a failed `open`. May be NULL. */
    void (*close)(cw_mgba *machine);

    /* Runs one frame. `frames_left` more follow before anyone looks at the machine. */
    void (*run_frame)(cw_mgba *machine, uint16_t buttons, uint64_t frames_left);
    /* Lists the regions with cw_mgba_add_region, after every call that changed the machine. */
    void (*list_regions)(cw_mgba *machine);

    /* Appends and reads the side's blocks. The clock and the screen are in blocks of their own,
     * which are checked before `load` and applied after it has succeeded. */
    void (*save)(cw_mgba *machine, GByteArray *out);
    bool (*load)(cw_mgba *machine, const cw_blocks *blocks, cw_error *error);
    bool (*import)(cw_mgba *machine, const cw_mgba_import *file, cw_error *error);
    void (*export_save)(cw_mgba *machine, GByteArray *out);

    unsigned probes;                 /* the cw_probe bits that the side serves */
    void (*probe)(cw_mgba *machine); /* follows a change of `core.readings.probes` */
    int (*mixing_rate)(const cw_mgba *machine);
    cw_registers (*registers)(const cw_mgba *machine);
} cw_mgba_system;

extern const cw_mgba_system cw_mgba_gb;
extern const cw_mgba_system cw_mgba_gba;

/* Maps `rom_view`: the image, then zeroes up to `view_size`. */
bool cw_mgba_map_rom(cw_mgba *machine, size_t view_size, cw_error *error);
/* Maps `rom_view`, and gives the core its first `rom_size` bytes. */
bool cw_mgba_load_rom(cw_mgba *machine, size_t rom_size, size_t view_size, cw_error *error);

/* See soundness.c. */
#define CW_MGBA_UNSOUND "was given values that no machine can have" /* as a `fault` */
bool cw_mgba_is_sound(const cw_mgba *machine);
bool cw_mgba_tones_are_sound(const struct GBAudioSquareChannel *first,
                             const struct GBAudioSquareChannel *second,
                             const struct GBAudioWaveChannel *wave,
                             const struct GBAudioNoiseChannel *noise);

/* For a bool that was loaded as a byte. */
static inline bool cw_is_bool(const void *flag) {
    return *(const uint8_t *)flag <= 1;
}

static inline bool cw_within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}

/* The emulated instant at which the present frame began. */
int64_t cw_mgba_now(const cw_mgba *machine);

void cw_mgba_add_region(cw_mgba *machine, cw_region region);
/* Adds a region that has one bank. */
void cw_mgba_add_flat_region(cw_mgba *machine, const char *name, cw_region_kind kind,
                             uint32_t address, size_t size, const void *data);

/* Sets the alpha of `pixels`, where the core's renderers leave zero or flags of their own. */
void cw_mgba_make_opaque(cw_mgba *machine);

/* probes.c */
void cw_mgba_probe(cw_core *core, unsigned wanted);
/* These go before and after the frames of a call, while any probe is on. */
void cw_mgba_clear_readings(cw_mgba *machine);
void cw_mgba_show_readings(cw_mgba *machine);
void cw_mgba_free_probes(cw_mgba *machine);
/* After a load: tells the tone channels' mixer what NR50 and NR51 hold. */
void cw_mgba_route_tones(struct GBAudio *tones, uint8_t volumes, uint8_t routes);

#endif
