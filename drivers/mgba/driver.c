/* The libmgba driver, as far as it is the same for every system. The rest is in gb/ and gba/. */
#include "drivers/mgba/fault.h"

#include <mgba-util/memory.h>
#include <mgba-util/vfs.h>
#include <mgba/core/log.h>
#include <mgba/core/serialize.h>
#include <mgba/core/version.h>

static const char *const TESTED_VERSIONS[] = {"0.10.1", NULL};

/* libmgba fills tables and installs its logger in process-wide variables as cores are made. */
static GMutex creation_lock;

typedef struct saved_clock {
    int64_t start;
    uint64_t frames;
} saved_clock;

static void drop_message(struct mLogger *logger, int category, enum mLogLevel level,
                         const char *format, va_list arguments) {
    (void)logger, (void)category, (void)level, (void)format, (void)arguments;
}

static time_t tell_time(struct mRTCSource *source) {
    return cw_mgba_now((cw_mgba *)((char *)source - offsetof(cw_mgba, clock)));
}

static size_t screen_bytes(const cw_mgba *machine) {
    return sizeof *machine->pixels * machine->system->width * machine->system->height;
}

static void refresh_regions(cw_mgba *machine) {
    machine->core.region_count = 0;
    machine->system->list_regions(machine);
}

static bool accepts(const cw_core_options *options) {
    return options->core ? g_ascii_strcasecmp(options->core, "mgba") == 0
                         : options->image->system != CW_SYSTEM_OTHER;
}

static void close_core(cw_core *core) {
    cw_mgba *machine = (cw_mgba *)core;
    if (machine->system->close)
        machine->system->close(machine);
    mCoreConfigDeinit(&machine->mcore->config);
    machine->mcore->deinit(machine->mcore);
    if (machine->rom_view)
        mappedMemoryFree(machine->rom_view, machine->rom_view_size);
    cw_mgba_free_probes(machine);
    g_free(machine->pixels);
    g_free(machine);
}

static cw_mgba *new_machine(const cw_mgba_system *system, const cw_core_options *options) {
    cw_mgba *machine = g_malloc0(system->size);
    machine->system = system;
    machine->image = options->image;
    machine->speed = options->speed;
    machine->hints = options->hints;
    machine->tested_version = g_strv_contains(TESTED_VERSIONS, projectVersion);
    machine->pixels = g_malloc0(screen_bytes(machine));
    machine->clock.unixTime = tell_time;
    machine->clock_start = options->clock_unix;
    machine->core = (cw_core){
        .driver = &cw_mgba_driver,
        .name = "mgba",
        .buttons = system->buttons,
        .players = 1,
        .frames_per_second = (double)system->cycles_per_second / system->cycles_per_frame,
        .screen = {(const uint8_t *)machine->pixels, system->width, system->height},
    };
    g_strlcpy(machine->core.version, projectVersion, sizeof machine->core.version);
    return machine;
}

static bool power_on(cw_mgba *machine, const cw_core_options *options, cw_error *error) {
    static struct mLogger silence = {.log = drop_message};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&creation_lock);
    (void)locker;
    if (mLogGetContext() != &silence)
        mLogSetDefaultLogger(&silence);
    struct mCore *mcore = machine->mcore = mCoreCreate(machine->system->platform);
    if (!mcore->init(mcore))
        g_error("out of memory");
    mCoreInitConfig(mcore, NULL);
    mCoreSetRTC(mcore, &machine->clock);
    mcore->setVideoBuffer(mcore, machine->pixels, machine->system->width);
    return machine->system->open(machine, options, error);
}

static void blacken(cw_mgba *machine) {
    memset(machine->pixels, 0, screen_bytes(machine));
    cw_mgba_make_opaque(machine);
    machine->has_shown = false;
}

static cw_core *open_core(const cw_core_options *options, cw_error *error) {
    cw_system system = options->image->system;
    if (system == CW_SYSTEM_OTHER) {
        cw_error_set(error, CW_ROM_INVALID,
                     "The mgba core plays Game Boy, Game Boy Color and Game Boy Advance ROMs, and "
                     "this is none of them. Name another core.");
        return NULL;
    }
    cw_mgba *machine = new_machine(system == CW_SYSTEM_GBA ? &cw_mgba_gba : &cw_mgba_gb, options);
    if (!power_on(machine, options, error)) {
        close_core(&machine->core);
        return NULL;
    }
    blacken(machine);
    refresh_regions(machine);
    return &machine->core;
}

static bool run(cw_core *core, const cw_input *inputs, size_t count, uint32_t *frames_run,
                cw_error *error) {
    (void)error;
    cw_mgba *machine = (cw_mgba *)core;
    uint64_t left = 0;
    for (size_t i = 0; i < count; i++)
        left += inputs[i].frames;
    *frames_run = left;
    left += core->unwatched;
    machine->has_shown |= !core->unwatched;
    if (core->readings.probes)
        cw_mgba_clear_readings(machine);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t frame = 0; frame < inputs[i].frames; frame++) {
            machine->system->run_frame(machine, inputs[i].buttons[0], --left);
            machine->frames++;
        }
    }
    if (core->readings.probes)
        cw_mgba_show_readings(machine);
    refresh_regions(machine);
    return true;
}

static bool save_state(cw_core *core, GByteArray *out, cw_error *error) {
    (void)error;
    cw_mgba *machine = (cw_mgba *)core;
    saved_clock clock = {machine->clock_start, machine->frames};
    cw_blocks_begin(out);
    cw_blocks_add(out, "CLCK", 1, &clock, sizeof clock);
    cw_blocks_add(out, "SCRN", 1, machine->pixels, core->unwatched ? 0 : screen_bytes(machine));
    machine->system->save(machine, out);
    return true;
}

/* A screen of no bytes is black. */
static bool require_screen(const cw_mgba *machine, const cw_blocks *blocks, cw_block *screen,
                           cw_error *error) {
    bool is_empty = cw_blocks_find(blocks, "SCRN", screen) && screen->size == 0;
    return cw_blocks_require(blocks, "SCRN", 1, is_empty ? 0 : screen_bytes(machine), screen,
                             error);
}

static bool load_state(cw_core *core, const uint8_t *state, size_t size, cw_error *error) {
    cw_mgba *machine = (cw_mgba *)core;
    cw_blocks blocks;
    cw_block clock_block, screen;
    saved_clock clock;
    if (!cw_blocks_open(&blocks, state, size, error) ||
        !cw_blocks_require(&blocks, "CLCK", 1, sizeof clock, &clock_block, error) ||
        !require_screen(machine, &blocks, &screen, error) ||
        !machine->system->load(machine, &blocks, error))
        return false;
    memcpy(&clock, clock_block.data, sizeof clock);
    machine->clock_start = clock.start;
    machine->frames = clock.frames;
    memcpy(machine->pixels, screen.data, screen.size);
    if (screen.size)
        machine->has_shown = true;
    else if (machine->has_shown)
        blacken(machine);
    refresh_regions(machine);
    return true;
}

/* A PNG savestate's picture may have a Super Game Boy's border, of which the core takes a corner.
 */
static bool is_picture_of_screen(const cw_mgba *machine, const uint8_t *file) {
    enum { PNG_WIDTH_AT = 16 };
    const uint32_t size[] = {GUINT32_TO_BE(machine->system->width),
                             GUINT32_TO_BE(machine->system->height)};
    return memcmp(file + PNG_WIDTH_AT, size, sizeof size) == 0;
}

/* The core passes over extras that are cut short, such as the battery save, without a word. */
static bool has_whole_extras(cw_mgba *machine, struct VFile *source) {
    if ((size_t)source->size(source) == machine->mcore->stateSize(machine->mcore))
        return true;
    struct mStateExtdata extras;
    mStateExtdataInit(&extras);
    source->seek(source, 0, SEEK_SET);
    bool whole = mCoreExtractExtdata(machine->mcore, source, &extras);
    mStateExtdataDeinit(&extras);
    return whole;
}

static bool import_parts(cw_mgba *machine, const uint8_t *state, struct mStateExtdata *extras,
                         bool with_picture, cw_error *error) {
    uint32_t ours, theirs;
    machine->mcore->checksum(machine->mcore, &ours, mCHECKSUM_CRC32);
    memcpy(&theirs, state + machine->system->state_crc_offset, sizeof theirs);
    if (ours != theirs)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH,
                       "The savestate was made with another ROM: its CRC-32 is %08x, and this "
                       "ROM's is %08x.",
                       theirs, ours);

    struct mStateExtdataItem save = {0}, picture = {0};
    mStateExtdataGet(extras, EXTDATA_SAVEDATA, &save);
    mStateExtdataGet(extras, EXTDATA_SCREENSHOT, &picture);
    cw_mgba_import file = {state, save.data, save.data ? save.size : 0};
    if (!machine->system->import(machine, &file, error))
        return false;
    blacken(machine);
    if (with_picture && picture.data && (size_t)picture.size == screen_bytes(machine))
        memcpy(machine->pixels, picture.data, picture.size);
    cw_mgba_make_opaque(machine);
    machine->has_shown = true;
    refresh_regions(machine);
    return true;
}

static bool import_state(cw_core *core, const uint8_t *file, size_t size, cw_error *error) {
    cw_mgba *machine = (cw_mgba *)core;
    struct mStateExtdata extras;
    mStateExtdataInit(&extras);
    struct VFile *source = VFileFromConstMemory(file, size);
    uint8_t *state = source ? mCoreExtractState(machine->mcore, source, &extras) : NULL;
    bool imported =
        state && has_whole_extras(machine, source)
            ? import_parts(machine, state, &extras, is_picture_of_screen(machine, file), error)
            : cw_fail(error, CW_CHECKPOINT_CORRUPT,
                      "This is not a whole mGBA savestate of this system.");
    if (state)
        mappedMemoryFree(state, machine->mcore->stateSize(machine->mcore));
    if (source)
        source->close(source);
    mStateExtdataDeinit(&extras);
    return imported;
}

static bool export_save(cw_core *core, GByteArray *out, cw_error *error) {
    (void)error;
    cw_mgba *machine = (cw_mgba *)core;
    machine->system->export_save(machine, out);
    return true;
}

static int64_t clock_unix(const cw_core *core) {
    return cw_mgba_now((const cw_mgba *)core);
}

static bool advance_clock(cw_core *core, int64_t seconds, cw_error *error) {
    (void)error;
    ((cw_mgba *)core)->clock_start += seconds;
    return true;
}

/* The core has taken the values by now, so it is the machine that fails and not just the load. */
static bool check_loaded(cw_mgba *machine) {
    if (!cw_mgba_is_sound(machine))
        machine->fault = CW_MGBA_UNSOUND;
    return true;
}

static bool run_contained(cw_core *core, const cw_input *inputs, size_t count, uint32_t *frames_run,
                          cw_error *error) {
    cw_mgba *machine = (cw_mgba *)core;
    uint64_t before = machine->frames;
    bool ran = CW_MGBA_CONTAINED(machine, error, run(core, inputs, count, frames_run, error));
    *frames_run = machine->frames - before;
    return ran;
}

static bool save_contained(cw_core *core, GByteArray *out, cw_error *error) {
    return CW_MGBA_CONTAINED((cw_mgba *)core, error, save_state(core, out, error));
}

static bool load_contained(cw_core *core, const uint8_t *state, size_t size, cw_error *error) {
    cw_mgba *machine = (cw_mgba *)core;
    return CW_MGBA_CONTAINED(machine, error,
                             load_state(core, state, size, error) && check_loaded(machine));
}

static bool import_contained(cw_core *core, const uint8_t *file, size_t size, cw_error *error) {
    cw_mgba *machine = (cw_mgba *)core;
    return CW_MGBA_CONTAINED(machine, error,
                             import_state(core, file, size, error) && check_loaded(machine));
}

static bool export_contained(cw_core *core, GByteArray *out, cw_error *error) {
    return CW_MGBA_CONTAINED((cw_mgba *)core, error, export_save(core, out, error));
}

const char *cw_mgba_version(void) {
    return projectVersion;
}

const cw_driver cw_mgba_driver = {
    .accepts = accepts,
    .open = open_core,
    .close = close_core,
    .run = run_contained,
    .save_state = save_contained,
    .load_state = load_contained,
    .import_state = import_contained,
    .export_save = export_contained,
    .probe = cw_mgba_probe,
    .clock_unix = clock_unix,
    .advance_clock = advance_clock,
};
