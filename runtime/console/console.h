/* One emulated machine with a ROM in it: its core, its frame count and its digests. */
#ifndef CW_CONSOLE_H
#define CW_CONSOLE_H

#include "runtime/console/memory.h"
#include "runtime/console/rom.h"

typedef struct cw_console_options {
    const char *core; /* or NULL for the first that plays the ROM */
    cw_speed speed;
    cw_speed_hints hints;
    int64_t clock_unix;
    GBytes *save; /* or NULL */
    cw_hardware hardware;
} cw_console_options;

/* XXH3-128, in canonical byte order. */
enum { CW_DIGEST_SIZE = 16, CW_DIGEST_HEX_SIZE = 2 * CW_DIGEST_SIZE + 1 };
typedef struct cw_digests {
    uint8_t ram[CW_DIGEST_SIZE];
    uint8_t screen[CW_DIGEST_SIZE];
} cw_digests;

/* Other layers read these members, and change the console through the functions below. */
typedef struct cw_console {
    cw_rom *rom;
    cw_core *core;
    cw_memory memory; /* always the present one */
    uint64_t frame;
    cw_speed speed;
    cw_speed_hints hints;
    cw_hardware hardware;
    unsigned probes;
    char *core_option;
    cw_error crash; /* CW_OK while the core lives */
    cw_digests digests;
    bool ram_digest_current, screen_digest_current;
} cw_console;

cw_console *cw_console_open(cw_rom *rom, const cw_console_options *options, cw_error *error);
void cw_console_close(cw_console *console);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_console, cw_console_close)

/* Refuses with core_crashed if the core is gone. Only loading a state brings it back. */
bool cw_console_alive(const cw_console *console, cw_error *error);

/* Runs the inputs and draws the last frame. On failure `frame` counts those that did run. */
bool cw_console_run(cw_console *console, const cw_input *inputs, size_t count, cw_error *error);

/* From now on each cw_console_run fills `core->readings` for these cw_probe bits. Returns those
 * that the core serves. */
unsigned cw_console_probe(cw_console *console, unsigned probes);

/* A power cycle that keeps the battery save, the clock and the frame count. */
bool cw_console_reset(cw_console *console, cw_error *error);

/* Powers on afresh with this battery save, at the instant where its clock stood. */
bool cw_console_boot_save(cw_console *console, GBytes *save, cw_error *error);

int64_t cw_console_clock(const cw_console *console);
bool cw_console_advance_clock(cw_console *console, int64_t seconds, cw_error *error);

/* These append to `out`, and change nothing. */
bool cw_console_save_state(cw_console *console, GByteArray *out, cw_error *error);
bool cw_console_export_save(cw_console *console, GByteArray *out, cw_error *error);

bool cw_console_load_state(cw_console *console, const uint8_t *state, size_t size, uint64_t frame,
                           cw_error *error);
/* Loads a savestate of the core's own emulator. A damaged one can hang or crash the process. */
bool cw_console_import_state(cw_console *console, GBytes *file, cw_error *error);

/* Borrowed until the console next changes. */
const uint8_t *cw_console_screen_digest(cw_console *console);
const cw_digests *cw_console_digests(cw_console *console);

/* "reference", "exact" or "turbo", and back: CW_SPEED_DEFAULT for any other name. */
const char *cw_speed_name(cw_speed speed);
cw_speed cw_speed_named(const char *name);

#endif
