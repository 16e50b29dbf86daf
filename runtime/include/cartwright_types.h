/* The plain values of Cartwright's public API. Programs include cartwright.h. */
#ifndef CARTWRIGHT_TYPES_H
#define CARTWRIGHT_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CW_API __attribute__((visibility("default")))

/* Why a call failed. New values are added at the end. */
typedef enum cw_status {
    CW_OK,
    CW_INVALID_ARGUMENT,
    CW_BOUND_EXCEEDED,
    CW_SEMANTIC_STATE_UNAVAILABLE,
    CW_STATE_IN_TRANSITION,
    CW_WRONG_SCENE,
    CW_NO_PATH,
    CW_UNSUPPORTED_MECHANIC,
    CW_ADDRESS_UNAVAILABLE,
    CW_PROFILE_ERROR,
    CW_CHECKPOINT_CORRUPT,
    CW_CHECKPOINT_MISMATCH,
    CW_STORE_FAILED,
    CW_CORE_CRASHED,
    CW_NOT_PERMITTED,
    CW_OPERATOR_HAS_CONTROL,
    CW_ROM_INVALID,
    CW_CORE_UNAVAILABLE,
    CW_RUN_IN_USE,
    CW_UNKNOWN_COMMAND,
    CW_RESET_NEEDED,
    CW_CONNECTION_FAILED,
} cw_status;

/* The stable name of a status, such as "no_path": a refusal's `data.code`. */
CW_API const char *cw_status_code(cw_status status);

/* Filled by a call that fails. The message is UTF-8, and names the cause and the remedy. */
typedef struct cw_error {
    cw_status status;
    char message[1024];
} cw_error;

typedef enum cw_speed {
    CW_SPEED_DEFAULT,   /* a resumed run's own, otherwise exact */
    CW_SPEED_REFERENCE, /* the core as shipped, drawing and mixing every frame */
    CW_SPEED_EXACT,     /* skips host work; RAM and pixels are those of reference */
    CW_SPEED_TURBO,     /* also skips the guest work that the profile names */
} cw_speed;

/* One bit a button. The first ten are in the order of the GBA's key register. */
typedef enum cw_button {
    CW_BUTTON_A = 1 << 0,
    CW_BUTTON_B = 1 << 1,
    CW_BUTTON_SELECT = 1 << 2,
    CW_BUTTON_START = 1 << 3,
    CW_BUTTON_RIGHT = 1 << 4,
    CW_BUTTON_LEFT = 1 << 5,
    CW_BUTTON_UP = 1 << 6,
    CW_BUTTON_DOWN = 1 << 7,
    CW_BUTTON_R = 1 << 8,
    CW_BUTTON_L = 1 << 9,
    CW_BUTTON_X = 1 << 10,
    CW_BUTTON_Y = 1 << 11,
} cw_button;

enum { CW_BUTTON_COUNT = 12, CW_MAX_PLAYERS = 2 };

/* What each player holds for a number of frames. */
typedef struct cw_input {
    uint16_t buttons[CW_MAX_PLAYERS];
    uint32_t frames;
} cw_input;

/* Rows without padding. Each pixel is four bytes: red, green, blue, 255. */
typedef struct cw_screen {
    const uint8_t *rgba;
    int width;
    int height;
} cw_screen;

typedef enum cw_region_kind {
    CW_REGION_RAM,    /* work, high and cartridge RAM: what the RAM digest covers */
    CW_REGION_ROM,    /* the cartridge's image */
    CW_REGION_DEVICE, /* video memory, palettes, sprites and I/O registers */
} cw_region_kind;

/* A window of the console's address space, with all the banks that can appear in it.
 * Bank `first_bank + n` begins at `data + n * size`. */
typedef struct cw_region {
    const char *name; /* "wram", "hram", "sram", "rom", "vram", ...; two windows may share one */
    cw_region_kind kind;
    uint32_t address; /* where the window begins */
    uint32_t size;    /* of the window, and so of one bank */
    int first_bank;
    int bank_count;  /* 1 for a window that never switches */
    int mapped_bank; /* the bank that the CPU sees now, or -1 if the core does not tell */
    const uint8_t *data;
} cw_region;

#ifdef __cplusplus
}
#endif

#endif
