#include "runtime/console/console.h"

#include "runtime/console/clock.h"

#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* the widest vector unit that this processor has */
#endif

static const cw_driver *const drivers[] = {&cw_mgba_driver, &cw_libretro_driver};

static const char *const speed_names[] = {
    [CW_SPEED_REFERENCE] = "reference", [CW_SPEED_EXACT] = "exact", [CW_SPEED_TURBO] = "turbo"};

const char *cw_speed_name(cw_speed speed) {
    return speed_names[speed];
}

cw_speed cw_speed_named(const char *name) {
    for (cw_speed speed = CW_SPEED_REFERENCE; speed <= CW_SPEED_TURBO; speed++)
        if (name && g_ascii_strcasecmp(name, speed_names[speed]) == 0)
            return speed;
    return CW_SPEED_DEFAULT;
}

/* Follows every call into the core: `done` is the call's result, and `failure` its error. */
static bool after_call(cw_console *console, bool done, const cw_error *failure, cw_error *error) {
    cw_core *core = console->core;
    console->memory = (cw_memory){core->regions, core->region_count, core->screen};
    if (done)
        return true;
    if (failure->status == CW_CORE_CRASHED)
        console->crash = *failure;
    if (error)
        *error = *failure;
    return false;
}

static bool after_change(cw_console *console, bool done, const cw_error *failure, cw_error *error) {
    console->ram_digest_current = console->screen_digest_current = false;
    return after_call(console, done, failure, error);
}

static cw_core *open_core(const cw_console *console, int64_t clock_unix, const uint8_t *save,
                          size_t save_size, cw_error *error) {
    cw_core_options options = {.image = &console->rom->image,
                               .core = console->core_option,
                               .speed = console->speed,
                               .hints = console->hints,
                               .clock_unix = clock_unix,
                               .save = save,
                               .save_size = save_size,
                               .hardware = console->hardware};
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        if (drivers[i]->accepts(&options))
            return drivers[i]->open(&options, error);
    cw_error_set(error, CW_CORE_UNAVAILABLE, "The core %s does not play %s.",
                 options.core ?: "that is installed", console->rom->path);
    return NULL;
}

static bool replace_core(cw_console *console, cw_core *core) {
    if (!core)
        return false;
    if (console->core)
        console->core->driver->close(console->core);
    console->core = core;
    console->crash.status = CW_OK;
    if (console->probes)
        core->driver->probe(core, console->probes);
    return after_change(console, true, NULL, NULL);
}

/* A Game Boy cartridge has a counter, not a calendar. Unless the save says where that stood, it
 * has been running since midnight, so that the game sees the time of day. */
static bool boot(cw_console *console, int64_t clock_unix, GBytes *save, cw_error *error) {
    size_t size = 0;
    const uint8_t *bytes = save ? g_bytes_get_data(save, &size) : NULL;
    cw_system system = console->rom->image.system;
    bool counts = (system == CW_SYSTEM_GB || system == CW_SYSTEM_GBC) && !cw_save_footer_size(size);
    int64_t counted = counts ? clock_unix % (G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND) : 0;
    return replace_core(console, open_core(console, clock_unix - counted, bytes, size, error)) &&
           (!counted || cw_console_advance_clock(console, counted, error));
}

cw_console *cw_console_open(cw_rom *rom, const cw_console_options *options, cw_error *error) {
    g_autoptr(cw_console) console = g_new0(cw_console, 1);
    console->rom = cw_rom_keep(rom);
    console->core_option = g_strdup(options->core);
    console->speed = options->speed ?: CW_SPEED_EXACT;
    console->hints = options->hints;
    console->hardware = options->hardware;
    int64_t clock_unix = options->clock_unix ?: cw_clock_of_save(options->save);
    return boot(console, clock_unix, options->save, error) ? g_steal_pointer(&console) : NULL;
}

bool cw_console_boot_save(cw_console *console, GBytes *save, cw_error *error) {
    return boot(console, cw_clock_of_save(save), save, error);
}

void cw_console_close(cw_console *console) {
    if (!console)
        return;
    if (console->core)
        console->core->driver->close(console->core);
    cw_rom_close(console->rom);
    g_free(console->core_option);
    g_free(console);
}

bool cw_console_alive(const cw_console *console, cw_error *error) {
    if (console->crash.status != CW_OK && error)
        *error = console->crash;
    return console->crash.status == CW_OK;
}

bool cw_console_run(cw_console *console, const cw_input *inputs, size_t count, cw_error *error) {
    cw_error failure;
    uint32_t frames_run = 0;
    bool done = console->core->driver->run(console->core, inputs, count, &frames_run, &failure);
    console->frame += frames_run;
    return after_change(console, done, &failure, error);
}

unsigned cw_console_probe(cw_console *console, unsigned probes) {
    console->probes = probes;
    console->core->driver->probe(console->core, probes);
    return console->core->readings.probes;
}

bool cw_console_reset(cw_console *console, cw_error *error) {
    g_autoptr(GByteArray) save = g_byte_array_new();
    return cw_console_export_save(console, save, error) &&
           replace_core(console, open_core(console, cw_console_clock(console), save->data,
                                           save->len, error));
}

int64_t cw_console_clock(const cw_console *console) {
    return console->core->driver->clock_unix(console->core);
}

bool cw_console_advance_clock(cw_console *console, int64_t seconds, cw_error *error) {
    if (seconds > CW_CLOCK_LAST - cw_console_clock(console))
        return cw_fail(error, CW_BOUND_EXCEEDED, "A cartridge clock cannot pass the year 2099.");
    cw_error failure;
    bool done = console->core->driver->advance_clock(console->core, seconds, &failure);
    return after_change(console, done, &failure, error);
}

bool cw_console_save_state(cw_console *console, GByteArray *out, cw_error *error) {
    cw_error failure;
    bool done = console->core->driver->save_state(console->core, out, &failure);
    return after_call(console, done, &failure, error);
}

bool cw_console_export_save(cw_console *console, GByteArray *out, cw_error *error) {
    cw_error failure;
    bool done = console->core->driver->export_save(console->core, out, &failure);
    return after_call(console, done, &failure, error);
}

/* The dead core stays until a new one has taken the state, so that a refusal revives nothing. */
static bool load_into_new_core(cw_console *console, const uint8_t *state, size_t size,
                               cw_error *error) {
    cw_core *core = open_core(console, CW_CLOCK_DEFAULT, NULL, 0, error);
    if (core && !core->driver->load_state(core, state, size, error)) {
        core->driver->close(core);
        return false;
    }
    return replace_core(console, core);
}

bool cw_console_load_state(cw_console *console, const uint8_t *state, size_t size, uint64_t frame,
                           cw_error *error) {
    cw_error failure;
    bool done = cw_console_alive(console, NULL)
                    ? console->core->driver->load_state(console->core, state, size, &failure)
                    : load_into_new_core(console, state, size, &failure);
    if (done)
        console->frame = frame;
    return after_change(console, done, &failure, error);
}

bool cw_console_import_state(cw_console *console, GBytes *file, cw_error *error) {
    cw_core *core = console->core;
    if (!core->driver->import_state)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH, "Savestates cannot be imported into %s.",
                       core->name);
    cw_error failure;
    bool done = core->driver->import_state(core, g_bytes_get_data(file, NULL),
                                           g_bytes_get_size(file), &failure);
    return after_change(console, done, &failure, error);
}

const uint8_t *cw_console_screen_digest(cw_console *console) {
    if (!console->screen_digest_current) {
        cw_screen screen = console->memory.screen;
        XXH128_canonicalFromHash((XXH128_canonical_t *)console->digests.screen,
                                 XXH3_128bits(screen.rgba, cw_screen_bytes(screen)));
        console->screen_digest_current = true;
    }
    return console->digests.screen;
}

static int by_address(const void *a, const void *b) {
    uint32_t first = ((const cw_region *)a)->address, second = ((const cw_region *)b)->address;
    return (first > second) - (first < second);
}

/* In address order, so that two cores that hold the same bytes give the same digest. */
static void digest_ram(const cw_memory *memory, uint8_t out[CW_DIGEST_SIZE]) {
    cw_region regions[CW_MAX_REGIONS];
    memcpy(regions, memory->regions, (size_t)memory->region_count * sizeof *regions);
    qsort(regions, (size_t)memory->region_count, sizeof *regions, by_address);
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    for (int i = 0; i < memory->region_count; i++)
        if (regions[i].kind == CW_REGION_RAM)
            XXH3_128bits_update(state, regions[i].data, cw_region_bytes(&regions[i]));
    XXH128_canonicalFromHash((XXH128_canonical_t *)out, XXH3_128bits_digest(state));
    XXH3_freeState(state);
}

const cw_digests *cw_console_digests(cw_console *console) {
    if (!console->ram_digest_current)
        digest_ram(&console->memory, console->digests.ram);
    console->ram_digest_current = true;
    cw_console_screen_digest(console);
    return &console->digests;
}
