#include "runtime/tools/testrom/trial.h"

enum {
    DEFAULT_SECONDS = 120,
    /* A report counts once it has stood this long, with nothing more sent. A status may be read
     * before it is first written, and a screen be right on its way to being wrong. */
    SETTLE_FRAMES = 8,
    LONGEST_REPORT_FRAMES = 120, /* of a ROM that never stops sending */
};

static int64_t cycles_per_frame(const cw_console *console) {
    const cw_image *image = &console->rom->image;
    if (image->system != CW_SYSTEM_OTHER)
        return image->system == CW_SYSTEM_GBA ? 280896 : 70224;
    if (g_str_equal(image->extension, "nes"))
        return console->core->frames_per_second > 55 ? 29781 : 33248;
    return 0;
}

int64_t cw_trial_cycles(const cw_trial *trial) {
    int64_t each = cycles_per_frame(trial->console);
    return each ? each * (int64_t)trial->console->frame : -1;
}

static bool find_limit(const cw_console *console, const cw_trial_options *options, uint64_t *frames,
                       cw_error *error) {
    int64_t each = cycles_per_frame(console);
    if (options->max_cycles && !each)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The cycles of a .%s system are not known. Use --max-frames.",
                       console->rom->image.extension);
    *frames = options->max_frames ?: INT64_MAX;
    if (options->max_cycles)
        *frames = MIN(*frames, (uint64_t)(options->max_cycles - 1) / each + 1);
    else if (!options->max_frames)
        *frames = (uint64_t)(DEFAULT_SECONDS * console->core->frames_per_second);
    return true;
}

static void conclude(cw_trial *trial, cw_verdict verdict, const char *message) {
    trial->finding.verdict = verdict;
    trial->finding.judge = trial->evidence.judge;
    g_strlcpy(trial->finding.message, message, sizeof trial->finding.message);
}

static void conclude_lacking(cw_trial *trial, const char *what) {
    g_autofree char *message =
        g_strdup_printf("The core %s does not show %s here.", trial->console->core->name, what);
    conclude(trial, CW_NOT_JUDGED, message);
}

static void keep_screen(cw_trial *trial) {
    cw_screen screen = trial->console->memory.screen;
    g_free(trial->previous_screen);
    trial->previous_screen = cw_bitmap_new(screen.width, screen.height);
    memcpy(trial->previous_screen->rgba, screen.rgba, cw_screen_bytes(screen));
}

/* For how many looks each thing has been so. While one of them counts, a look follows each frame.
 */
typedef struct progress {
    cw_verdict standing;
    int stood, quiet, asked_for_reset;
} progress;

/* A report that has begun by the limit is heard out, so that the limit cannot cut one short. */
static bool goes_on(const progress *so_far, uint64_t frame, uint64_t limit) {
    if (!so_far->standing)
        return frame < limit;
    return MIN(so_far->stood, so_far->quiet) < SETTLE_FRAMES &&
           so_far->stood < LONGEST_REPORT_FRAMES && frame < limit + LONGEST_REPORT_FRAMES;
}

static cw_input next_input(const cw_console *console, const progress *so_far, uint64_t limit) {
    bool has_reset_button = console->rom->image.system == CW_SYSTEM_OTHER;
    if (has_reset_button && so_far->asked_for_reset == SETTLE_FRAMES)
        return (cw_input){{CW_INPUT_RESET}, 1};
    bool is_idle = !so_far->standing && !so_far->asked_for_reset;
    return (cw_input){.frames = is_idle ? MIN(limit - console->frame, SETTLE_FRAMES) : 1};
}

static void take_stock(progress *so_far, const cw_evidence *evidence) {
    cw_verdict verdict = cw_evidence_weigh(evidence, false).verdict;
    so_far->stood = verdict == so_far->standing ? so_far->stood + 1 : 0;
    so_far->standing = verdict;
    so_far->quiet = evidence->console->core->readings.serial_size ? 0 : so_far->quiet + 1;
    so_far->asked_for_reset =
        cw_evidence_asks_for_reset(evidence) ? so_far->asked_for_reset + 1 : 0;
}

static bool play(cw_trial *trial, const cw_trial_options *options, uint64_t limit,
                 cw_error *error) {
    cw_console *console = trial->console;
    for (progress so_far = {0}; goes_on(&so_far, console->frame, limit);) {
        cw_input input = next_input(console, &so_far, limit);
        if (options->stops_at_breakpoint) {
            keep_screen(trial);
            input.frames = 1;
        }
        if (!cw_console_run(console, &input, 1, error))
            return false;
        cw_evidence_gather(&trial->evidence);
        if (options->watch)
            options->watch(console);
        if (options->stops_at_breakpoint && console->core->readings.breakpoint.count) {
            trial->stopped_at_breakpoint = true;
            trial->evidence.screen = cw_bitmap_view(trial->previous_screen);
            break;
        }
        /* The picture that counts is then the breakpoint's, and no earlier one. */
        if (!options->stops_at_breakpoint || options->judge != CW_JUDGE_SCREEN)
            take_stock(&so_far, &trial->evidence);
    }
    return true;
}

static void reach_verdict(cw_trial *trial, const cw_trial_options *options) {
    const cw_evidence *evidence = &trial->evidence;
    trial->finding = cw_evidence_weigh(evidence, true);
    if (options->stops_at_breakpoint && !trial->stopped_at_breakpoint &&
        (!trial->finding.verdict || evidence->judge == CW_JUDGE_SCREEN))
        conclude(trial, CW_NO_REPORT, "The ROM reached no breakpoint within the limit.");
    else if (trial->finding.verdict)
        return;
    else if (cw_evidence_lack(evidence))
        conclude_lacking(trial, cw_evidence_lack(evidence));
    else if (trial->stopped_at_breakpoint)
        conclude(trial, CW_NOT_JUDGED, "The ROM reached a breakpoint, and reported nothing.");
    else
        conclude(trial, CW_NO_REPORT, "The ROM reported nothing within the limit.");
}

static bool hold(cw_trial *trial, const cw_trial_options *options, cw_error *error) {
    cw_console *console = trial->console;
    uint64_t limit;
    if (!find_limit(console, options, &limit, error))
        return false;
    unsigned served = cw_console_probe(console, CW_PROBE_REGISTERS | CW_PROBE_SERIAL |
                                                    CW_PROBE_BREAKPOINTS | CW_PROBE_PLAIN_COLORS);
    trial->evidence.console = console;
    trial->evidence.screen = console->memory.screen;
    /* Another judge may yet get a report, and cartridge RAM may yet appear. */
    bool hopeless = options->judge != CW_JUDGE_ANY && options->judge != CW_JUDGE_RAM &&
                    cw_evidence_lack(&trial->evidence);
    cw_error failure;
    if (options->stops_at_breakpoint && !(served & CW_PROBE_BREAKPOINTS))
        conclude_lacking(trial, "breakpoints");
    else if (hopeless || play(trial, options, limit, &failure))
        reach_verdict(trial, options);
    else
        conclude(trial, CW_FAILED, failure.message);
    return true;
}

static cw_likeness likeness_of(const cw_rom *rom, cw_model model) {
    bool is_grey = model ? model == CW_MODEL_DMG : rom->image.system == CW_SYSTEM_GB;
    return is_grey ? CW_ALIKE_IN_SHADE : CW_ALIKE_IN_COLOR;
}

cw_trial *cw_trial_run(cw_rom *rom, const cw_trial_options *options, cw_error *error) {
    cw_console_options console = options->console;
    cw_model model = console.hardware.model;
    if (model && rom->image.system != CW_SYSTEM_GB && rom->image.system != CW_SYSTEM_GBC) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "--mode is for Game Boy ROMs, and %s is none.",
                     rom->path);
        return NULL;
    }
    g_autoptr(cw_trial) trial = g_new0(cw_trial, 1);
    trial->evidence = (cw_evidence){.judge = options->judge,
                                    .serial = g_byte_array_new(),
                                    .reference = options->reference,
                                    .rule = {likeness_of(rom, model), options->tolerance}};
    console.hardware.battery = true;
    cw_error failure;
    if ((trial->console = cw_console_open(rom, &console, &failure)))
        return hold(trial, options, error) ? g_steal_pointer(&trial) : NULL;
    if (failure.status != CW_UNSUPPORTED_MECHANIC) {
        *error = failure;
        return NULL;
    }
    conclude(trial, CW_NOT_JUDGED, failure.message);
    return g_steal_pointer(&trial);
}

void cw_trial_free(cw_trial *trial) {
    if (!trial)
        return;
    cw_console_close(trial->console);
    g_byte_array_unref(trial->evidence.serial);
    g_free(trial->previous_screen);
    g_free(trial);
}
