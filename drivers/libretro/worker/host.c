/* Loads the core and its game, and feeds it frames of input. */
#include "drivers/libretro/worker/host.h"

#include <dlfcn.h>
#include <string.h>

cw_retro_host cw_host;

static uint16_t held[CW_MAX_PLAYERS];

uint16_t cw_host_button(unsigned id) {
    static const uint16_t buttons[] = {
        [RETRO_DEVICE_ID_JOYPAD_B] = CW_BUTTON_B,
        [RETRO_DEVICE_ID_JOYPAD_Y] = CW_BUTTON_Y,
        [RETRO_DEVICE_ID_JOYPAD_SELECT] = CW_BUTTON_SELECT,
        [RETRO_DEVICE_ID_JOYPAD_START] = CW_BUTTON_START,
        [RETRO_DEVICE_ID_JOYPAD_UP] = CW_BUTTON_UP,
        [RETRO_DEVICE_ID_JOYPAD_DOWN] = CW_BUTTON_DOWN,
        [RETRO_DEVICE_ID_JOYPAD_LEFT] = CW_BUTTON_LEFT,
        [RETRO_DEVICE_ID_JOYPAD_RIGHT] = CW_BUTTON_RIGHT,
        [RETRO_DEVICE_ID_JOYPAD_A] = CW_BUTTON_A,
        [RETRO_DEVICE_ID_JOYPAD_X] = CW_BUTTON_X,
        [RETRO_DEVICE_ID_JOYPAD_L] = CW_BUTTON_L,
        [RETRO_DEVICE_ID_JOYPAD_R] = CW_BUTTON_R,
    };
    return id < G_N_ELEMENTS(buttons) ? buttons[id] : 0;
}

static int16_t input_state(unsigned port, unsigned device, unsigned index, unsigned id) {
    (void)index;
    return port < CW_MAX_PLAYERS && (device & RETRO_DEVICE_MASK) == RETRO_DEVICE_JOYPAD &&
           (held[port] & cw_host_button(id));
}

static void input_poll(void) {
}

static bool bind_functions(cw_error *error) {
    void *library = dlopen(cw_host.core_path, RTLD_NOW);
    bool found = library;
#define BIND(name) found = found && (cw_host.core.name = dlsym(library, "retro_" #name));
    CW_RETRO_FUNCTIONS(BIND)
#undef BIND
    if (!found)
        return cw_fail(error, CW_CORE_UNAVAILABLE,
                       "%s is not a libretro core that loads here (%s).", cw_host.core_path,
                       dlerror());
    if (cw_host.core.api_version() != RETRO_API_VERSION)
        return cw_fail(error, CW_CORE_UNAVAILABLE, "%s needs version %u of the libretro API.",
                       cw_host.core_path, cw_host.core.api_version());
    return true;
}

static bool check_extension(cw_error *error) {
    const char *listed = cw_host.info.valid_extensions ? cw_host.info.valid_extensions : "";
    g_autofree char *lower = g_ascii_strdown(listed, -1);
    g_strlcpy(cw_host.shared->extensions, lower, sizeof cw_host.shared->extensions);
    g_auto(GStrv) extensions = g_strsplit(lower, "|", -1);
    if (*cw_host.extension && g_strv_contains((const char *const *)extensions, cw_host.extension))
        return true;
    g_autofree char *list = g_strjoinv(", .", extensions);
    return cw_fail(error, CW_ROM_INVALID,
                   "The core %s is for another system: it takes .%s, and this is a .%s image. "
                   "Name another core, or none.",
                   cw_host.shared->library, list, cw_host.extension);
}

bool cw_host_load_core(cw_error *error) {
    cw_retro_shared *shared = cw_host.shared;
    shared->other_system = true;
    if (!bind_functions(error))
        return false;
    cw_host.core.get_system_info(&cw_host.info);
    const char *name = cw_host.info.library_name, *version = cw_host.info.library_version;
    g_autofree char *lower = g_ascii_strdown(name ? name : "unnamed", -1);
    g_autofree char *valid_name = g_utf8_make_valid(lower, -1);
    g_autofree char *valid_version = g_utf8_make_valid(version ? version : "", -1);
    g_strlcpy(shared->library, valid_name, sizeof shared->library);
    g_strlcpy(shared->version, g_strstrip(valid_version), sizeof shared->version);
    shared->other_system = !check_extension(error);
    return !shared->other_system;
}

bool cw_host_is_gambatte(void) {
    return g_str_equal(cw_host.shared->library, "gambatte");
}

static bool refuse_game(cw_error *error) {
    const char *name = cw_host.shared->library, *complaint = cw_host.shared->complaint;
    if (cw_host.shared->wants_gpu)
        return cw_fail(error, CW_CORE_UNAVAILABLE,
                       "The core %s needs a GPU. Use a core that renders in software.", name);
    g_autofree char *advice = cw_bios_advice();
    return cw_fail(error, CW_ROM_INVALID,
                   "The core %s cannot load this image%s%s%s. It may be damaged, or a kind of "
                   "cartridge that this core lacks.%s",
                   name, *complaint ? " (" : "", complaint, *complaint ? ")" : "", advice);
}

static bool describe_console(cw_error *error) {
    cw_retro_shared *shared = cw_host.shared;
    shared->buttons =
        cw_host.described_buttons ? cw_host.described_buttons : (1 << CW_BUTTON_COUNT) - 1;
    shared->players =
        cw_host.described_players ? MIN(cw_host.described_players, CW_MAX_PLAYERS) : CW_MAX_PLAYERS;
    for (int port = 0; port < shared->players; port++)
        cw_host.core.set_controller_port_device(port, RETRO_DEVICE_JOYPAD);

    struct retro_system_av_info av = {0};
    cw_host.core.get_system_av_info(&av);
    if (!(av.timing.fps >= 1) ||
        !cw_video_show_black(av.geometry.base_width, av.geometry.base_height))
        return cw_fail(error, CW_CORE_UNAVAILABLE,
                       "The core %s announces a screen of %u by %u at %g frames a second.",
                       shared->library, av.geometry.base_width, av.geometry.base_height,
                       av.timing.fps);
    shared->frames_per_second = av.timing.fps;
    cw_probes_set_sample_rate(av.timing.sample_rate);
    return true;
}

bool cw_host_write_file(const char *path, const void *data, size_t size, cw_error *error) {
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, &failure) ||
           cw_fail(error, CW_CORE_UNAVAILABLE, "Cannot give the core its files in %s: %s.",
                   cw_host.folder, failure->message);
}

bool cw_host_load_game(cw_error *error) {
    /* The core may keep this path, and names the files that it writes after it. */
    static struct retro_game_info game;
    game.path = g_strconcat(cw_host.folder, "/" CW_HOST_GAME, cw_host.extension, NULL);
    game.data = cw_host.image;
    game.size = cw_host.image_size;
    if (cw_host.info.need_fullpath && !cw_host_write_file(game.path, game.data, game.size, error))
        return false;

    cw_host.core.set_environment(cw_host_environment);
    cw_host.core.init();
    cw_host.core.set_video_refresh(cw_video_refresh);
    cw_host.core.set_audio_sample(cw_probes_take_sample);
    cw_host.core.set_audio_sample_batch(cw_probes_take_sound);
    cw_host.core.set_input_poll(input_poll);
    cw_host.core.set_input_state(input_state);
    if (!cw_host.core.load_game(&game) || cw_host.has_quit)
        return refuse_game(error);
    return describe_console(error);
}

void cw_host_hold(const uint16_t buttons[CW_MAX_PLAYERS]) {
    memcpy(held, buttons, sizeof held);
}

void cw_host_run_frame(void) {
    if (held[0] & CW_INPUT_RESET)
        cw_host.core.reset();
    /* Gambatte paces its sound by sometimes emulating nothing, on counters that no state holds.
     * From any other core, a frame without a picture is a real frame that looks like the last. */
    do
        cw_host.core.run();
    while (!cw_video_take_arrival() && cw_host_is_gambatte());
    cw_host.shared->clock.frames++;
    cw_host.shared->heartbeat++;
}

void cw_host_show_region(cw_region region) {
    cw_retro_shared *shared = cw_host.shared;
    if (shared->region_count == CW_MAX_REGIONS)
        return;
    cw_retro_region *shown = &shared->regions[shared->region_count++];
    g_strlcpy(shown->name, region.name, sizeof shown->name);
    shown->offset =
        region.data - (region.kind == CW_REGION_ROM ? cw_host.image : (const uint8_t *)shared);
    region.name = NULL;
    region.data = NULL;
    shown->shape = region;
}
