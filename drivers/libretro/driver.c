/* The libretro driver. A libretro core keeps its state in globals, so each console is a worker
 * process; this file turns the driver's calls into requests, and shows what the worker shares. */
#include "drivers/libretro/catalog.h"
#include "drivers/libretro/process.h"

#include <string.h>
#include <xxhash.h>

typedef struct retro_core {
    cw_core core;
    const cw_image *image;
    cw_retro_process *process;
    cw_retro_shared *shared;
    char library[64];
    char region_names[CW_MAX_REGIONS][8];
} retro_core;

/* A state is this header, the worker's bytes, and the picture. Numbers are little-endian. */
typedef struct state_header {
    char magic[4];
    uint32_t format;
    uint64_t checksum; /* XXH3 of all that follows it */
    char library[64];
    cw_retro_clock clock;
    uint32_t width;
    uint32_t height;
    uint64_t machine_size;
} state_header;

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN && sizeof(state_header) == 120);

enum { STATE_FORMAT = 1, CHECKED_FROM = offsetof(state_header, library) };
static const char state_magic[4] = {'C', 'W', 'L', 'R'};

static bool is_picture_size(int64_t width, int64_t height) {
    return width > 0 && height > 0 && width <= CW_RETRO_MAX_PIXELS / height;
}

static bool show_region(retro_core *self, int index) {
    cw_retro_region shared = self->shared->regions[index];
    bool in_image = shared.shape.kind == CW_REGION_ROM;
    size_t limit = in_image ? self->image->size : sizeof *self->shared;
    if (shared.shape.bank_count < 1 || shared.offset > limit ||
        (uint64_t)shared.shape.size * shared.shape.bank_count > limit - shared.offset)
        return false;
    memcpy(self->region_names[index], shared.name, sizeof shared.name - 1);
    shared.shape.name = self->region_names[index];
    shared.shape.data = (in_image ? self->image->data : (uint8_t *)self->shared) + shared.offset;
    self->core.regions[index] = shared.shape;
    return true;
}

static bool show_readings(retro_core *self) {
    const cw_retro_shared *shared = self->shared;
    cw_readings *readings = &self->core.readings;
    readings->sound.samples = (const void *)shared->sound.data;
    readings->sound.count = shared->sound.size / sizeof *readings->sound.samples;
    readings->sound.rate = shared->sample_rate > 0 ? shared->sample_rate : readings->sound.rate;
    readings->registers = shared->registers;
    for (int i = 0; i < CW_MAX_REGISTERS; i++)
        readings->registers.each[i].name[sizeof readings->registers.each->name - 1] = 0;
    return shared->sound.size <= CW_RETRO_MAX_BYTES &&
           (unsigned)readings->registers.count <= CW_MAX_REGISTERS;
}

/* A core's stray write can reach the shared memory, so nothing in it may lead us out of bounds. */
static bool show_machine(retro_core *self, cw_error *error) {
    const cw_retro_shared *shared = self->shared;
    bool sound = is_picture_size(shared->width, shared->height) &&
                 (unsigned)shared->region_count <= CW_MAX_REGIONS &&
                 MAX(shared->state.size, shared->request.size) <= CW_RETRO_MAX_BYTES;
    for (int i = 0; sound && i < shared->region_count; i++)
        sound = show_region(self, i);
    if (!sound || (self->core.readings.probes && !show_readings(self)))
        return cw_retro_process_abandon(self->process, "overwrote its host's memory", error);
    self->core.screen = (cw_screen){shared->rgba, shared->width, shared->height};
    self->core.region_count = shared->region_count;
    self->core.frames_to_anchor = shared->frames_to_anchor;
    return true;
}

static bool call(retro_core *self, cw_retro_operation operation, const void *request, size_t size,
                 cw_error *error) {
    if (size > CW_RETRO_MAX_BYTES)
        return cw_fail(error, CW_BOUND_EXCEEDED, "A libretro core takes %d MiB at most in a call.",
                       CW_RETRO_MAX_BYTES >> 20);
    if (size)
        memcpy(self->shared->request.data, request, size);
    self->shared->request.size = size;
    return cw_retro_process_call(self->process, operation, error) && show_machine(self, error);
}

static void retro_close(cw_core *core) {
    retro_core *self = (retro_core *)core;
    cw_retro_process_free(self->process);
    g_free(self);
}

static void describe(retro_core *self, const char *path) {
    const cw_retro_shared *shared = self->shared;
    memcpy(self->library, shared->library, sizeof self->library - 1);
    memcpy(self->core.version, shared->version, sizeof self->core.version - 1);
    g_autofree char *short_name = cw_retro_short_name(path);
    const char *name = short_name ? short_name : self->library;
    /* The name must lead back to this core, and "mgba" leads to the other driver. */
    g_strlcpy(self->core.name, g_str_equal(name, "mgba") ? "mgba_libretro" : name,
              sizeof self->core.name);
    self->core.path = self->process->core_path;
    self->core.buttons = shared->buttons;
    self->core.players = shared->players;
    self->core.frames_per_second = shared->frames_per_second;
}

/* `*passed` tells a core that is of no use for such images from one that failed on this image. */
static cw_core *open_path(const char *path, const cw_core_options *options, bool *passed,
                          cw_error *error) {
    *passed = false;
    cw_retro_process *process = cw_retro_process_start(path, options->image, error);
    if (!process)
        return NULL;
    retro_core *self = g_new0(retro_core, 1);
    self->core.driver = &cw_libretro_driver;
    self->image = options->image;
    self->process = process;
    self->shared = process->shared;
    self->shared->clock.start_unix = options->clock_unix;
    self->shared->hardware = options->hardware;
    if (!call(self, CW_RETRO_OPEN, options->save, options->save_size, error)) {
        *passed = self->shared->other_system;
        retro_close(&self->core);
        return NULL;
    }
    describe(self, path);
    return &self->core;
}

static cw_core *retro_open(const cw_core_options *options, cw_error *error) {
    bool passed;
    if (options->core) {
        g_autofree char *path = cw_retro_find_core(options->core, error);
        return path ? open_path(path, options, &passed, error) : NULL;
    }
    g_autoptr(GPtrArray) paths = cw_retro_installed_cores(options->image->extension);
    for (unsigned i = 0; i < paths->len; i++) {
        cw_core *core = open_path(paths->pdata[i], options, &passed, error);
        if (!passed)
            return core;
    }
    cw_retro_refuse_extension(options->image->extension, error);
    return NULL;
}

/* Which cores take an image is known only once they are loaded, so `open` gives that refusal. */
static bool retro_accepts(const cw_core_options *options) {
    return !options->core || g_ascii_strcasecmp(options->core, "mgba") != 0;
}

static bool retro_run(cw_core *core, const cw_input *inputs, size_t count, uint32_t *frames_run,
                      cw_error *error) {
    retro_core *self = (retro_core *)core;
    int64_t before = self->shared->clock.frames;
    bool done = call(self, CW_RETRO_RUN, inputs, count * sizeof *inputs, error);
    *frames_run = self->shared->clock.frames - before;
    return done;
}

static void retro_probe(cw_core *core, unsigned probes) {
    cw_retro_shared *shared = ((retro_core *)core)->shared;
    unsigned served = CW_PROBE_PLAIN_COLORS | (shared->sample_rate > 0 ? CW_PROBE_SOUND : 0) |
                      (shared->has_registers ? CW_PROBE_REGISTERS : 0);
    shared->probes = probes & served;
    shared->sound.size = 0;
    core->readings = (cw_readings){.probes = probes & served, .sound.rate = shared->sample_rate};
}

static bool retro_save_state(cw_core *core, GByteArray *out, cw_error *error) {
    retro_core *self = (retro_core *)core;
    const cw_retro_shared *shared = self->shared;
    if (shared->state_is_current ? !cw_retro_process_check(self->process, error)
                                 : !call(self, CW_RETRO_SAVE_STATE, NULL, 0, error))
        return false;
    state_header header = {.format = STATE_FORMAT,
                           .clock = shared->clock,
                           .width = core->screen.width,
                           .height = core->screen.height,
                           .machine_size = shared->state.size};
    memcpy(header.magic, state_magic, sizeof header.magic);
    memcpy(header.library, self->library, sizeof header.library);

    size_t start = out->len;
    g_byte_array_append(out, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(out, shared->state.data, header.machine_size);
    g_byte_array_append(out, core->screen.rgba, header.width * header.height * 4);
    header.checksum =
        XXH3_64bits(out->data + start + CHECKED_FROM, out->len - start - CHECKED_FROM);
    memcpy(out->data + start, &header, sizeof header);
    return true;
}

static bool read_header(const retro_core *self, const uint8_t *state, size_t size,
                        state_header *header, cw_error *error) {
    if (size < sizeof *header || memcmp(state, state_magic, sizeof state_magic) != 0)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "This is not the state of a libretro core.");
    memcpy(header, state, sizeof *header);
    if (header->format != STATE_FORMAT)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT,
                       "The state has format %u, and this Cartwright reads format %d. Upgrade it.",
                       header->format, STATE_FORMAT);
    if (!is_picture_size(header->width, header->height) ||
        header->machine_size > CW_RETRO_MAX_BYTES ||
        size != sizeof *header + header->machine_size + header->width * header->height * 4 ||
        header->checksum != XXH3_64bits(state + CHECKED_FROM, size - CHECKED_FROM))
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state is truncated or altered.");
    if (memcmp(header->library, self->library, sizeof header->library) != 0)
        return cw_fail(error, CW_CHECKPOINT_CORRUPT, "The state is from the core %.63s, not %s.",
                       header->library, self->library);
    return true;
}

static bool retro_load_state(cw_core *core, const uint8_t *state, size_t size, cw_error *error) {
    retro_core *self = (retro_core *)core;
    state_header header;
    if (!cw_retro_process_check(self->process, error) ||
        !read_header(self, state, size, &header, error))
        return false;
    const uint8_t *machine = state + sizeof header;
    self->shared->requested_clock = header.clock;
    if (!call(self, CW_RETRO_LOAD_STATE, machine, header.machine_size, error))
        return false;
    core->screen.width = self->shared->width = header.width;
    core->screen.height = self->shared->height = header.height;
    memcpy(self->shared->rgba, machine + header.machine_size, header.width * header.height * 4);
    return true;
}

static bool retro_export_save(cw_core *core, GByteArray *out, cw_error *error) {
    retro_core *self = (retro_core *)core;
    if (!call(self, CW_RETRO_EXPORT_SAVE, NULL, 0, error))
        return false;
    g_byte_array_append(out, self->shared->request.data, self->shared->request.size);
    return true;
}

static int64_t retro_clock_unix(const cw_core *core) {
    return cw_retro_clock_unix(&((const retro_core *)core)->shared->clock, core->frames_per_second);
}

static bool retro_advance_clock(cw_core *core, int64_t seconds, cw_error *error) {
    retro_core *self = (retro_core *)core;
    if (!cw_retro_process_check(self->process, error))
        return false;
    self->shared->clock.added_seconds += seconds;
    return true;
}

const cw_driver cw_libretro_driver = {
    .accepts = retro_accepts,
    .open = retro_open,
    .close = retro_close,
    .run = retro_run,
    .probe = retro_probe,
    .save_state = retro_save_state,
    .load_state = retro_load_state,
    .export_save = retro_export_save,
    .clock_unix = retro_clock_unix,
    .advance_clock = retro_advance_clock,
};
