/* libretro_host CORE.so ROM STEPS RESULT: the same steps on a bare host in this process, which only
 * calls retro_run, and through libcartwright. They take turns, so that both meet the same machine.
 * Writes to RESULT the seconds of processor and of wall time: the bare host's, then ours. */
#include "cartwright.h"

#include <dlfcn.h>
#include <glib.h>
#include <libretro-common/libretro.h>
#include <stdio.h>
#include <time.h>

enum { HOLD = 8, SETTLE = 16, BOOT_STEPS = 30 };

static const struct {
    unsigned id;
    uint16_t button;
} pad[] = {
    {RETRO_DEVICE_ID_JOYPAD_START, CW_BUTTON_START},
    {RETRO_DEVICE_ID_JOYPAD_A, CW_BUTTON_A},
    {RETRO_DEVICE_ID_JOYPAD_UP, CW_BUTTON_UP},
    {RETRO_DEVICE_ID_JOYPAD_DOWN, CW_BUTTON_DOWN},
    {RETRO_DEVICE_ID_JOYPAD_LEFT, CW_BUTTON_LEFT},
    {RETRO_DEVICE_ID_JOYPAD_RIGHT, CW_BUTTON_RIGHT},
};

static GHashTable *options;
static int held = -1;
static bool drawn;

static void declare(const struct retro_variable *variable) {
    for (; variable->key; variable++) {
        const char *choices = strstr(variable->value, "; ") + 2;
        if (!g_hash_table_contains(options, variable->key))
            g_hash_table_insert(options, g_strdup(variable->key),
                                g_strndup(choices, strcspn(choices, "|")));
    }
}

static bool environment(unsigned command, void *data) {
    struct retro_variable *variable = data;
    switch (command) {
    case RETRO_ENVIRONMENT_SET_VARIABLES: declare(variable); return true;
    case RETRO_ENVIRONMENT_GET_VARIABLE:
        return (variable->value = g_hash_table_lookup(options, variable->key));
    case RETRO_ENVIRONMENT_GET_CAN_DUPE: return *(bool *)data = true;
    case RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY:
    case RETRO_ENVIRONMENT_GET_SAVE_DIRECTORY: *(const char **)data = "."; return true;
    default: return command == RETRO_ENVIRONMENT_SET_PIXEL_FORMAT;
    }
}

static void video(const void *pixels, G_GNUC_UNUSED unsigned width, G_GNUC_UNUSED unsigned height,
                  G_GNUC_UNUSED size_t pitch) {
    drawn = pixels;
}

static void sample(G_GNUC_UNUSED int16_t left, G_GNUC_UNUSED int16_t right) {
}

static size_t samples(G_GNUC_UNUSED const int16_t *data, size_t frames) {
    return frames;
}

static void poll_input(void) {
}

static int16_t input(unsigned port, unsigned device, G_GNUC_UNUSED unsigned index, unsigned id) {
    return port == 0 && device == RETRO_DEVICE_JOYPAD && (int)id == held;
}

#define RETRO(name) ((__typeof__(retro_##name) *)dlsym(core, "retro_" #name))

static void *open_bare(const char *path, const char *rom) {
    static struct retro_game_info game;
    options = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(options, "desmume_cpu_mode", "interpreter"); /* as our host has it */
    g_hash_table_insert(options, "desmume_num_cores", "1");
    void *core = dlopen(path, RTLD_NOW);
    if (!core || !g_file_get_contents(game.path = rom, (char **)&game.data, &game.size, NULL))
        return NULL;
    RETRO(set_environment)(environment);
    RETRO(init)();
    RETRO(set_video_refresh)(video);
    RETRO(set_audio_sample)(sample);
    RETRO(set_audio_sample_batch)(samples);
    RETRO(set_input_poll)(poll_input);
    RETRO(set_input_state)(input);
    if (!RETRO(load_game)(&game))
        return NULL;
    RETRO(set_controller_port_device)(0, RETRO_DEVICE_JOYPAD);
    return core;
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static clockid_t clock_of_worker(void) {
    g_autofree char *children = NULL;
    clockid_t clock;
    if (!g_file_get_contents("/proc/thread-self/children", &children, NULL, NULL) ||
        clock_getcpuclockid((pid_t)g_ascii_strtoll(children, NULL, 10), &clock) != 0)
        g_error("Cannot find the worker's process.");
    return clock;
}

/* Adds the time since the last call to `sums`, unless that is NULL. */
static void lap(clockid_t worker, double sums[2]) {
    static double last[2];
    double now[] = {seconds(CLOCK_THREAD_CPUTIME_ID) + seconds(worker), seconds(CLOCK_MONOTONIC)};
    for (int i = 0; i < 2; i++) {
        if (sums)
            sums[i] += now[i] - last[i];
        last[i] = now[i];
    }
}

int main(int count, char **words) {
    cw_error error = {CW_OK, "Usage: libretro_host CORE.so ROM STEPS RESULT"};
    cw_rom *rom = count == 5 ? cw_rom_open(words[2], &error) : NULL;
    cw_play *play =
        rom ? cw_play_open(rom, &(cw_play_options){words[1], .profile = "none"}, &error) : NULL;
    void *core = play ? open_bare(words[1], words[2]) : NULL;
    if (!core)
        g_error("%s", play ? "The bare host cannot load the game." : error.message);
    void (*run)(void) = RETRO(run);
    bool skips = strstr(words[1], "gambatte"); /* a call without a picture emulated nothing */
    clockid_t worker = clock_of_worker();
    double bare[2] = {0}, ours[2] = {0};
    g_random_set_seed(1);
    for (int64_t step = -BOOT_STEPS; step < g_ascii_strtoll(words[3], NULL, 10); step++) {
        int choice = step < 0 ? (int)(step & 1) : g_random_int_range(1, G_N_ELEMENTS(pad));
        for (int frame = 0; frame < HOLD + SETTLE; frame += drawn || !skips) {
            held = frame < HOLD ? (int)pad[choice].id : -1;
            run();
        }
        lap(worker, step < 0 ? NULL : bare);
        if (!cw_play_step(play, (cw_input[]){{{pad[choice].button}, HOLD}, {{0}, SETTLE}}, 2,
                          &error))
            g_error("%s", error.message);
        lap(worker, step < 0 ? NULL : ours);
    }
    cw_play_close(play);
    g_autofree char *line = g_strdup_printf("%f %f %f %f\n", bare[0], bare[1], ours[0], ours[1]);
    return !g_file_set_contents(words[4], line, -1, NULL);
}
