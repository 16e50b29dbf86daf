/* What a core shows only on request: its sound, its registers, and what test ROMs report through.
 * Asking changes no RAM and no timing, and costs nothing to those who do not ask. */
#ifndef CW_PROBES_H
#define CW_PROBES_H

#include "drivers/support.h"

typedef enum cw_probe {
    CW_PROBE_SOUND = 1,
    CW_PROBE_REGISTERS = 2,
    CW_PROBE_SERIAL = 4,
    CW_PROBE_BREAKPOINTS = 8, /* the Game Boy's LD B,B */
    /* The palette's own colours, from a core that imitates an LCD's. It may take a frame. */
    CW_PROBE_PLAIN_COLORS = 16,
} cw_probe;

enum { CW_MAX_REGISTERS = 17 };

typedef struct cw_registers {
    int count;
    struct {
        char name[8]; /* lower case; "pc" is the address of the next instruction */
        uint32_t value;
    } each[CW_MAX_REGISTERS];
} cw_registers;

static inline void cw_registers_add(cw_registers *registers, const char *name, uint32_t value) {
    g_strlcpy(registers->each[registers->count].name, name, sizeof registers->each->name);
    registers->each[registers->count++].value = value;
}

typedef struct cw_sound {
    const int16_t (*samples)[2]; /* left and right */
    size_t count;
    int rate;
} cw_sound;

/* What the probes caught during the last `run`. The pointers last until the next call. */
typedef struct cw_readings {
    unsigned probes; /* of the cw_probe bits that were asked for, those that this core serves */
    cw_sound sound;
    const uint8_t *serial; /* the bytes that were sent */
    size_t serial_size;
    cw_registers registers;  /* at the end */
    cw_registers breakpoint; /* at the last one; `count` is zero if there was none */
} cw_readings;

typedef enum cw_model { CW_MODEL_BY_HEADER, CW_MODEL_DMG, CW_MODEL_CGB } cw_model;

/* Hardware other than what the cartridge's header asks for. No run records it. */
typedef struct cw_hardware {
    cw_model model; /* of Game Boy. A core that cannot be it refuses with unsupported_mechanic. */
    bool battery;   /* for a NES cartridge's RAM, which cores show only if it has one */
} cw_hardware;

#endif
