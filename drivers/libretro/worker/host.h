/* The worker's side of the libretro API. A process holds one core, and its callbacks carry no
 * context, so the host is one global. */
#ifndef CW_LIBRETRO_HOST_H
#define CW_LIBRETRO_HOST_H

#include "drivers/libretro/protocol.h"

#include <libretro.h>

// clang-format off
#define CW_RETRO_FUNCTIONS(X)                                                                      \
    X(api_version) X(get_system_info) X(set_environment) X(set_video_refresh) X(set_audio_sample)  \
    X(set_audio_sample_batch) X(set_input_poll) X(set_input_state) X(init) X(load_game)            \
    X(get_system_av_info) X(set_controller_port_device) X(run) X(serialize_size) X(serialize)      \
    X(unserialize) X(get_memory_data) X(get_memory_size) X(reset)
// clang-format on

/* How the image and the files named after it begin in the private folder, where we work. */
#define CW_HOST_GAME "game."

typedef struct cw_retro_host {
    cw_retro_shared *shared;
    const char *core_path;
    const char *extension;
    const char *folder;
    const char *bios_folder; /* or NULL */
    uint8_t *image;
    size_t image_size;
    struct {
#define DECLARE(name) __typeof__(retro_##name) *(name);
        CW_RETRO_FUNCTIONS(DECLARE)
#undef DECLARE
    } core;
    struct retro_system_info info;

    /* What the core told the environment. */
    enum retro_pixel_format pixel_format;
    GArray *memory_map; /* of retro_memory_descriptor */
    uint16_t described_buttons;
    unsigned described_players;
    bool saves_only_after_running;
    bool has_quit;
} cw_retro_host;

extern cw_retro_host cw_host;

/* host.c */
bool cw_host_load_core(cw_error *error);
bool cw_host_load_game(cw_error *error);
bool cw_host_write_file(const char *path, const void *data, size_t size, cw_error *error);
bool cw_host_is_gambatte(void);
void cw_host_hold(const uint16_t buttons[CW_MAX_PLAYERS]);
/* Emulates one frame and counts it. */
void cw_host_run_frame(void);
/* The cw_button of a RETRO_DEVICE_ID_JOYPAD, or zero. */
uint16_t cw_host_button(unsigned id);
/* Lists a region after those listed so far. Its data is in the shared memory or the image. */
void cw_host_show_region(cw_region region);

/* environment.c */
bool cw_host_environment(unsigned command, void *data);

/* probes.c */
void cw_probes_set_sample_rate(double rate);
size_t cw_probes_take_sound(const int16_t *samples, size_t count);
void cw_probes_take_sample(int16_t left, int16_t right);
/* What a probe or the choice of hardware makes of a core's option, or NULL. */
const char *cw_probes_option(const char *key);
/* Whether the core must read its options again. A state can bring its own with it. */
bool cw_probes_take_option_change(void);
void cw_probes_note_load(void);
/* Comes between loading the core and loading the game. */
bool cw_probes_fit_hardware(cw_error *error);

/* bios.c */
/* Puts the user's BIOS files in the private folder. */
void cw_bios_provide(void);
/* A sentence, with a space before it, on the files that the core may lack; to be freed. */
char *cw_bios_advice(void);

/* video.c */
void cw_video_refresh(const void *pixels, unsigned width, unsigned height, size_t pitch);
/* Whether frames are copied as they arrive. One that is not cannot be shown. */
void cw_video_keep_frames(bool keep);
/* Whether a picture arrived since the last call. */
bool cw_video_take_arrival(void);
/* The address at which the last picture arrived, or zero. */
uintptr_t cw_video_buffer(void);
/* Shares the latest frame kept since the last call, if any. False if that is too large. */
bool cw_video_show(void);
bool cw_video_show_black(unsigned width, unsigned height);

/* clock.c: what the core takes for the time of day. */
int64_t cw_clock_now(void);
/* The time of day that gambatte sees at power-on. It uses only differences, and its states hold
 * 32 bits of time, so this keeps every start date and a century of play within range. */
enum { CW_GAMBATTE_EPOCH = 1 << 30 };

#endif
