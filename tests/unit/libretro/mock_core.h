/* A libretro core for tests, with the bad habits of real ones. Its images end in .mock. */
#ifndef CW_TESTS_MOCK_CORE_H
#define CW_TESTS_MOCK_CORE_H

#include <stdint.h>

typedef enum mock_trait {
    MOCK_PLAIN,      /* shows RAM without a map */
    MOCK_MAPPED,     /* has a memory map, with a mirror and with banks */
    MOCK_OPAQUE,     /* shows no memory, names no buttons and cannot save */
    MOCK_NEEDS_GPU,  /* refuses to load without one */
    MOCK_NEEDS_BIOS, /* refuses to load without mock.bios */
    MOCK_CRASHES,    /* these three do it in frame MOCK_FATAL_FRAME */
    MOCK_HANGS,
    MOCK_EXITS,
    MOCK_FORGETS,  /* its states leave out a counter */
    MOCK_DRIFTS,   /* each process plays differently */
    MOCK_WARMS_UP, /* cannot save before its third frame, in which its sample rate halves */
    MOCK_VAST,     /* the rest of its image is the RAM that it shows, and part of its states */
} mock_trait;

enum { MOCK_FATAL_FRAME = 10 };

typedef struct mock_image {
    uint8_t trait;
    uint8_t pixel_format;
} mock_image;

/* Its RAM. The screen is 4 by 2, or 8 by 3 while A is held, and repeats while B is held. Its
 * first pixels are red, green, blue and white. */
typedef struct mock_ram {
    uint32_t frames;
    uint32_t mix; /* of all inputs, all times, and every save and load */
    int64_t unix_time;
    uint16_t pads[2]; /* a bit for each RETRO_DEVICE_ID_JOYPAD */
    uint32_t local_hour;
    char option[8];
} mock_ram;

#endif
