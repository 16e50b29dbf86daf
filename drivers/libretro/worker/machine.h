/* What the worker does beyond the libretro API: states that restore exactly, memory, and battery
 * saves. One table needs nothing but that API; the other knows gambatte's insides. */
#ifndef CW_LIBRETRO_MACHINE_H
#define CW_LIBRETRO_MACHINE_H

#include "drivers/libretro/worker/host.h"

typedef struct cw_retro_machine {
    /* Loads the game. */
    bool (*power_on)(const cw_retro_bytes *battery_save, cw_error *error);
    void (*run_frame)(const uint16_t buttons[CW_MAX_PLAYERS], bool is_last);
    /* Brings the shared regions up to date, and says whether the shared state is too. */
    bool (*show)(void);
    bool (*save_state)(cw_error *error); /* NULL if `show` always does it */
    /* On success the shared clock is `clock`. */
    bool (*load_state)(const cw_retro_bytes *state, cw_retro_clock clock, cw_error *error);
    void (*export_save)(cw_retro_bytes *out);
} cw_retro_machine;

extern const cw_retro_machine cw_any_core_machine;
extern const cw_retro_machine cw_gambatte_machine;

/* Whether the core is the gambatte whose insides we know. */
bool cw_gambatte_is_known(void);

/* A machine's state begins with this header, then has the core's own state, then the extra bytes
 * that make it exact. The first is all that another machine or build needs to carry on. */
typedef struct cw_machine_header {
    uint32_t kind;
    uint32_t core_size;
    uint64_t extra_size;
} cw_machine_header;

enum { CW_MACHINE_ANY_CORE = 1, CW_MACHINE_GAMBATTE };

static inline const uint8_t *cw_machine_core_state(const cw_retro_bytes *state) {
    return state->data + sizeof(cw_machine_header);
}

static inline const cw_machine_header *cw_machine_header_of(const cw_retro_bytes *state) {
    return (const cw_machine_header *)state->data;
}

/* Completes a state whose two parts are in place. */
static inline void cw_machine_seal(cw_retro_bytes *state, cw_machine_header header) {
    *(cw_machine_header *)state->data = header;
    state->size = sizeof header + header.core_size + header.extra_size;
}

/* any_battery.c: the battery save of any core, which is its save RAM or a file that it keeps. */
bool cw_battery_load_game(const cw_retro_bytes *save, cw_error *error);
void cw_battery_export(cw_retro_bytes *out);

/* memory_map.c: the regions of any core. */
void cw_memory_map_show(void);

#endif
