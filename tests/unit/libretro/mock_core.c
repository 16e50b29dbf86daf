#include "tests/unit/libretro/mock_core.h"

#include <libretro.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static retro_environment_t environment;
static retro_video_refresh_t refresh;
static retro_input_state_t input_state;
static retro_audio_sample_t play_sample;
static mock_image image;
static mock_ram ram;
static uint8_t battery[1024];
static uint8_t fast_ram[16], hidden_ram[32];
static uint8_t vast_ram[65 << 20];
static size_t vast_size;

unsigned retro_api_version(void) {
    return RETRO_API_VERSION;
}

void retro_get_system_info(struct retro_system_info *info) {
    *info = (struct retro_system_info){"Mock", "1.0", "MOCK|mck", .need_fullpath = true};
}

void retro_get_system_av_info(struct retro_system_av_info *info) {
    *info = (struct retro_system_av_info){{4, 2, 8, 3, 0}, {50, 44100}};
}

void retro_set_environment(retro_environment_t callback) {
    environment = callback;
    environment(RETRO_ENVIRONMENT_SET_VARIABLES,
                (struct retro_variable[]){{"mock_flavour", "Flavour; mint|lime"}, {0}});
}

void retro_set_video_refresh(retro_video_refresh_t callback) {
    refresh = callback;
}

void retro_set_input_state(retro_input_state_t callback) {
    input_state = callback;
}

void retro_set_audio_sample(retro_audio_sample_t callback) {
    play_sample = callback;
}

void retro_set_audio_sample_batch(retro_audio_sample_batch_t callback) {
    (void)callback;
}

void retro_set_input_poll(retro_input_poll_t callback) {
    (void)callback;
}

void retro_set_controller_port_device(unsigned port, unsigned device) {
    (void)port, (void)device;
}

void retro_init(void) {
    puts("noise on stdout");
    fputs("noise on stderr\n", stderr);
}

static FILE *open_in(unsigned folder_command, const char *name, const char *mode) {
    const char *folder = NULL;
    char path[4096];
    environment(folder_command, &folder);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, mode);
}

static void describe(void) {
    static struct retro_input_descriptor buttons[] = {
        {0, RETRO_DEVICE_JOYPAD, 0, RETRO_DEVICE_ID_JOYPAD_A, "A"},
        {0, RETRO_DEVICE_JOYPAD, 0, RETRO_DEVICE_ID_JOYPAD_B, "B"},
        {1, RETRO_DEVICE_JOYPAD, 0, RETRO_DEVICE_ID_JOYPAD_Y, "Y"},
        {0},
    };
    static const struct retro_memory_descriptor map[] = {
        {.ptr = fast_ram, .start = 0x1000, .len = sizeof fast_ram},
        {.ptr = hidden_ram, .start = 0x1000, .len = sizeof hidden_ram},
        {.ptr = fast_ram, .start = 0x2000, .len = sizeof fast_ram},
        {.ptr = battery, .start = 0x7F00, .len = sizeof battery},
        {.ptr = &ram, .start = 0x8000, .len = sizeof ram},
        {.ptr = &image, .start = 0xF000, .len = sizeof image, .flags = RETRO_MEMDESC_CONST},
    };
    if (image.trait != MOCK_OPAQUE)
        environment(RETRO_ENVIRONMENT_SET_INPUT_DESCRIPTORS, buttons);
    if (image.trait == MOCK_MAPPED)
        environment(RETRO_ENVIRONMENT_SET_MEMORY_MAPS,
                    &(struct retro_memory_map){map, sizeof map / sizeof *map});
}

bool retro_load_game(const struct retro_game_info *game) {
    FILE *file = fopen(game->path, "rb");
    if (!file || fread(&image, sizeof image, 1, file) != 1)
        return false;
    if (image.trait == MOCK_VAST)
        vast_size = fread(vast_ram, 1, sizeof vast_ram, file);
    if (image.trait == MOCK_NEEDS_GPU)
        return environment(RETRO_ENVIRONMENT_SET_HW_RENDER, &(struct retro_hw_render_callback){0});
    if (image.trait == MOCK_NEEDS_BIOS &&
        !open_in(RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY, "mock.bios", "rb"))
        return false;
    struct retro_variable option = {.key = "mock_flavour"};
    if (environment(RETRO_ENVIRONMENT_GET_VARIABLE, &option))
        snprintf(ram.option, sizeof ram.option, "%s", option.value);
    describe();
    if (image.trait == MOCK_WARMS_UP)
        environment(RETRO_ENVIRONMENT_SET_SERIALIZATION_QUIRKS,
                    &(uint64_t){RETRO_SERIALIZATION_QUIRK_MUST_INITIALIZE});
    return open_in(RETRO_ENVIRONMENT_GET_SAVE_DIRECTORY, "litter", "wb") &&
           environment(RETRO_ENVIRONMENT_SET_PIXEL_FORMAT,
                       &(enum retro_pixel_format){image.pixel_format});
}

static void draw(void) {
    static uint16_t narrow[][3][16] = {
        [RETRO_PIXEL_FORMAT_0RGB1555] = {{0x7C00, 0x03E0, 0x001F, 0x7FFF}},
        [RETRO_PIXEL_FORMAT_RGB565] = {{0xF800, 0x07E0, 0x001F, 0xFFFF}},
    };
    static uint32_t wide[3][8] = {{0xFF0000, 0x00FF00, 0x0000FF, 0xFFFFFF}};
    bool large = ram.pads[0] & 1 << RETRO_DEVICE_ID_JOYPAD_A;
    void *pixels = image.pixel_format == RETRO_PIXEL_FORMAT_XRGB8888
                       ? (void *)wide
                       : (void *)narrow[image.pixel_format];
    memcpy((char *)pixels + sizeof *wide, &ram.mix, sizeof ram.mix);
    refresh(ram.pads[0] & 1 << RETRO_DEVICE_ID_JOYPAD_B ? NULL : pixels, large ? 8 : 4,
            large ? 3 : 2, sizeof *wide);
}

static void misbehave(void) {
    if (image.trait == MOCK_CRASHES)
        raise(SIGABRT);
    if (image.trait == MOCK_EXITS)
        _exit(3);
    while (image.trait == MOCK_HANGS)
        pause();
}

void retro_reset(void) {
}

void retro_run(void) {
    if (++ram.frames == MOCK_FATAL_FRAME)
        misbehave();
    time_t now = time(NULL);
    ram.unix_time = now;
    ram.local_hour = localtime(&now)->tm_hour;
    for (unsigned port = 0; port < 2; port++) {
        ram.pads[port] = 0;
        for (unsigned id = 0; id < 16; id++)
            ram.pads[port] |= input_state(port, RETRO_DEVICE_JOYPAD, 0, id) << id;
    }
    ram.mix = ram.mix * 31 + ram.pads[0] + ram.pads[1] + now;
    static uint32_t unsaved;
    ram.mix += image.trait == MOCK_FORGETS ? ++unsaved : 0;
    ram.mix += image.trait == MOCK_DRIFTS ? getpid() : 0;
    if (image.trait == MOCK_WARMS_UP && ram.frames == 3)
        environment(RETRO_ENVIRONMENT_SET_SYSTEM_AV_INFO,
                    &(struct retro_system_av_info){{4, 2, 8, 3, 0}, {50, 22050}});
    play_sample((int16_t)ram.frames, -1);
    draw();
}

size_t retro_serialize_size(void) {
    return image.trait == MOCK_OPAQUE ? 0 : sizeof ram + sizeof battery + vast_size;
}

bool retro_serialize(void *data, size_t size) {
    if (image.trait == MOCK_WARMS_UP && ram.frames < 3)
        return false;
    memcpy(data, &ram, sizeof ram);
    memcpy((char *)data + sizeof ram, battery, sizeof battery);
    memcpy((char *)data + size - vast_size, vast_ram, vast_size);
    ram.mix += 1;
    return true;
}

bool retro_unserialize(const void *data, size_t size) {
    memcpy(&ram, data, sizeof ram);
    memcpy(battery, (const char *)data + sizeof ram, size - sizeof ram - vast_size);
    ram.mix += 2;
    return true;
}

void *retro_get_memory_data(unsigned id) {
    if (image.trait == MOCK_OPAQUE)
        return NULL;
    if (id == RETRO_MEMORY_SYSTEM_RAM && vast_size)
        return vast_ram;
    return id == RETRO_MEMORY_SYSTEM_RAM ? (void *)&ram
           : id == RETRO_MEMORY_SAVE_RAM ? battery
                                         : NULL;
}

size_t retro_get_memory_size(unsigned id) {
    if (id == RETRO_MEMORY_SYSTEM_RAM && vast_size)
        return vast_size;
    return id == RETRO_MEMORY_SYSTEM_RAM ? sizeof ram : sizeof battery;
}
