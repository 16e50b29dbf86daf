/* What the driver and its worker process share.
 *
 * The driver starts `cartwright-libretro CORE EXTENSION FOLDER` with the descriptors below. It
 * writes a request into the shared memory and sends one byte, the operation; the worker answers
 * with one byte, whether it succeeded. Only the side whose turn it is touches the memory, except
 * that the driver watches `heartbeat`.
 */
#ifndef CW_LIBRETRO_PROTOCOL_H
#define CW_LIBRETRO_PROTOCOL_H

#include "drivers/driver.h"

#include <stdatomic.h>

enum { CW_RETRO_SOCKET_FD = 3, CW_RETRO_SHARED_FD, CW_RETRO_IMAGE_FD, CW_RETRO_FD_END };

typedef enum cw_retro_operation {
    CW_RETRO_OPEN,        /* request: the battery save */
    CW_RETRO_RUN,         /* request: cw_input[] */
    CW_RETRO_SAVE_STATE,  /* fills `state` */
    CW_RETRO_LOAD_STATE,  /* request: what `state` once held; `requested_clock` */
    CW_RETRO_EXPORT_SAVE, /* the answer replaces the request */
} cw_retro_operation;

enum {
    CW_RETRO_MAX_PIXELS = 2048 * 2048,
    CW_RETRO_MAX_BYTES = 64 << 20, /* of a state, a request, or all the regions */
};

typedef struct cw_retro_clock {
    int64_t start_unix;
    int64_t added_seconds;
    int64_t frames;
} cw_retro_clock;

static inline int64_t cw_retro_clock_unix(const cw_retro_clock *clock, double frames_per_second) {
    return clock->start_unix + clock->added_seconds +
           (int64_t)((double)clock->frames / frames_per_second);
}

typedef struct cw_retro_region {
    cw_region shape; /* without its pointers */
    char name[8];
    size_t offset; /* from the start of cw_retro_shared or, for CW_REGION_ROM, of the image */
} cw_retro_region;

typedef struct cw_retro_bytes {
    size_t size;
    _Alignas(64) uint8_t data[CW_RETRO_MAX_BYTES];
} cw_retro_bytes;

/* Only the pages in use take up memory. */
typedef struct cw_retro_shared {
    pid_t parent;
    cw_system system;
    cw_hardware hardware;
    unsigned probes; /* the cw_probe bits that are asked for */

    char library[64]; /* the core's own name for itself, in lower case */
    char version[64];
    char extensions[256];
    uint16_t buttons;
    int players;
    double frames_per_second;
    int sample_rate;
    bool has_registers;

    atomic_uint heartbeat; /* goes up with every frame, replayed ones too */
    cw_retro_clock clock;
    cw_retro_clock requested_clock;
    bool state_is_current; /* CW_RETRO_SAVE_STATE would change nothing */
    uint32_t frames_to_anchor;
    int width;
    int height;
    int region_count;
    cw_retro_region regions[CW_MAX_REGIONS];
    cw_registers registers;

    cw_error error;
    bool other_system; /* opening failed because this core is not for such images */
    bool wants_gpu;
    char complaint[256]; /* the core's latest warning or error */

    cw_retro_bytes request;
    cw_retro_bytes state;
    cw_retro_bytes memory;
    cw_retro_bytes sound; /* of the last CW_RETRO_RUN */
    _Alignas(64) uint8_t rgba[CW_RETRO_MAX_PIXELS * 4];
} cw_retro_shared;

#endif
