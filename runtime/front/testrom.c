/* cartwright testrom. */
#include "runtime/console/picture.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/terminal.h"
#include "runtime/tools/testrom/trial.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { DRAWING_US = 100000 };

static const char *const verdict_names[] = {[CW_NO_REPORT] = "timed out",
                                            [CW_PASSED] = "passed",
                                            [CW_FAILED] = "failed",
                                            [CW_NOT_JUDGED] = "not judged"};

static void draw(const cw_console *console) {
    static gint64 due;
    struct winsize size;
    if (g_get_monotonic_time() < due || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ||
        size.ws_row < 2 || size.ws_col < 20)
        return;
    due = g_get_monotonic_time() + DRAWING_US;
    g_autofree char *text = g_strdup_printf("frame %" PRIu64, console->frame);
    g_autoptr(GString) drawing = g_string_new("");
    cw_terminal_draw(drawing, console->memory.screen, text, size.ws_col, size.ws_row - 1);
    fprintf(stderr, "%s\n", drawing->str);
}

/* ---- The files. Each gives NULL if the core or the trial has nothing of the kind. ---- */

static GBytes *serial_log(const cw_trial *trial) {
    const GByteArray *sent = trial->evidence.serial;
    return trial->console->core->readings.probes & CW_PROBE_SERIAL
               ? g_bytes_new(sent->data, sent->len)
               : NULL;
}

static GBytes *cartridge_ram(const cw_trial *trial) {
    const cw_region *ram = cw_cartridge_ram(trial->console);
    if (ram)
        return g_bytes_new(ram->data, cw_region_bytes(ram));
    return trial->console->rom->image.system == CW_SYSTEM_OTHER ? NULL : g_bytes_new(NULL, 0);
}

static void add_progress(json_t *object, const cw_trial *trial) {
    json_object_set_new(object, "core", cw_settings_core(trial->console->core));
    cw_json_set_int(object, "frames", (int64_t)trial->console->frame);
    if (cw_trial_cycles(trial) >= 0)
        cw_json_set_int(object, "cycles", cw_trial_cycles(trial));
}

static GBytes *state(const cw_trial *trial) {
    const cw_registers *now = &trial->console->core->readings.registers;
    const cw_registers *earlier = &trial->evidence.breakpoint;
    json_auto_t *object =
        json_pack("{so* so*}", "registers", now->count ? cw_json_registers(now) : NULL,
                  "breakpoint", earlier->count ? cw_json_registers(earlier) : NULL);
    add_progress(object, trial);
    char digest[CW_DIGEST_HEX_SIZE];
    cw_hex(cw_console_digests(trial->console)->ram, CW_DIGEST_SIZE, digest);
    cw_json_set_text(object, "ram", digest);
    GString *text = g_string_new("");
    cw_json_append(text, object);
    return g_string_free_to_bytes(g_string_append_c(text, '\n'));
}

static GBytes *last_screen(const cw_trial *trial) {
    return cw_screen_png(trial->evidence.screen, 1);
}

static GBytes *breakpoint_screen(const cw_trial *trial) {
    return trial->stopped_at_breakpoint ? last_screen(trial) : NULL;
}

static const struct {
    const char *option;
    GBytes *(*make)(const cw_trial *trial);
} outputs[] = {
    {"serial-log", serial_log},
    {"cart-ram-out", cartridge_ram},
    {"state-out", state},
    {"screenshot", last_screen},
    {"screenshot-on-breakpoint", breakpoint_screen},
};

static bool check_outputs(cw_invocation *call, bool is_one_rom) {
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        const char *path = cw_option_text(call, outputs[i].option);
        if (path && !is_one_rom)
            return cw_fail(&call->error, CW_INVALID_ARGUMENT, "--%s is for one ROM at a time.",
                           outputs[i].option);
        if (path && !cw_check_output(call, path))
            return false;
    }
    return true;
}

static bool write_outputs(cw_invocation *call, const cw_trial *trial, json_t *unwritten) {
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        const char *path = cw_option_text(call, outputs[i].option);
        g_autoptr(GBytes) bytes = path && trial->console ? outputs[i].make(trial) : NULL;
        if (bytes && !cw_file_write_bytes(path, bytes, &call->error))
            return false;
        if (path && !bytes) {
            fprintf(stderr, "cartwright: There is nothing to write for --%s.\n", outputs[i].option);
            json_array_append_new(unwritten, json_string(outputs[i].option));
        }
    }
    return true;
}

/* ---- The options ---- */

static bool read_model(cw_invocation *call, cw_model *model) {
    const char *name = cw_option_text(call, "mode");
    *model = !name                                  ? CW_MODEL_BY_HEADER
             : g_ascii_strcasecmp(name, "dmg") == 0 ? CW_MODEL_DMG
             : g_ascii_strcasecmp(name, "cgb") == 0 ? CW_MODEL_CGB
                                                    : CW_MODEL_BY_HEADER;
    return !name || *model ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT, "--mode is dmg or cgb, not \"%s\".", name);
}

static bool read_judge(cw_invocation *call, cw_judge *judge) {
    const char *name = cw_option_text(call, "judge");
    bool has_reference = cw_option_text(call, "reference");
    *judge = name ? cw_judge_named(name) : has_reference ? CW_JUDGE_SCREEN : CW_JUDGE_ANY;
    if (name && *judge == CW_JUDGE_ANY)
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "--judge is serial, ram, registers or screen, not \"%s\".", name);
    return has_reference == (*judge == CW_JUDGE_SCREEN) ||
           cw_fail(&call->error, CW_INVALID_ARGUMENT,
                   "--reference goes with --judge screen, and with no other judge.");
}

static bool read_options(cw_invocation *call, cw_trial_options *options) {
    *options = (cw_trial_options){
        .console = {.core = call->play.core, .speed = call->play.speed},
        .stops_at_breakpoint = cw_option_text(call, "screenshot-on-breakpoint"),
        .watch = cw_option_flag(call, "headless") || !isatty(STDERR_FILENO) ? NULL : draw};
    int64_t tolerance = 0;
    bool read =
        read_model(call, &options->console.hardware.model) && read_judge(call, &options->judge) &&
        cw_option_int(call, "max-cycles", 1, INT64_MAX, &options->max_cycles) &&
        cw_option_int(call, "max-frames", 1, UINT32_MAX, &options->max_frames) &&
        cw_option_applies(call, "tolerance", options->judge == CW_JUDGE_SCREEN, "--reference") &&
        cw_option_int(call, "tolerance", 0, 127, &tolerance);
    options->tolerance = (int)tolerance;
    return read;
}

/* ---- The ROMs ---- */

static void list_roms(const char *path, int depth, GPtrArray *roms) {
    static const char *const extensions[] = {"gb", "gbc", "gba", "nes", NULL};
    g_autofree char *extension = cw_rom_extension(path);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        if (depth == 0 || g_strv_contains(extensions, extension))
            g_ptr_array_add(roms, g_strdup(path));
    } else if (depth == 0 || !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        g_autoptr(GPtrArray) entries = cw_folder_list(path, NULL);
        for (guint i = 0; i < entries->len; i++)
            list_roms(entries->pdata[i], depth + 1, roms);
    }
}

/* Returns a new result. `*done` is whether the ROM passed, or only a picture was wanted of it. */
static json_t *try_rom(cw_invocation *call, const char *path, const cw_trial_options *options,
                       bool *done) {
    g_autoptr(cw_rom) rom = cw_rom_open(path, &call->error);
    g_autoptr(cw_trial) trial = rom ? cw_trial_run(rom, options, &call->error) : NULL;
    json_auto_t *unwritten = json_array();
    if (!trial || !write_outputs(call, trial, unwritten))
        return NULL;
    const cw_finding *finding = &trial->finding;
    *done = finding->verdict == CW_PASSED ||
            (finding->verdict == CW_NOT_JUDGED && trial->stopped_at_breakpoint);
    json_t *result =
        json_pack("{so ss ss ss? so sO*}", "rom", cw_json_string(path), "sha256", rom->sha256,
                  "verdict", verdict_names[finding->verdict], "judge",
                  cw_judge_name(finding->judge), "message", cw_json_string(finding->message),
                  "unwritten", json_array_size(unwritten) ? unwritten : NULL);
    if (trial->console)
        add_progress(result, trial);
    return result;
}

/* Among several, a file that cannot be tried does not keep the others from it. */
static json_t *refusal_of(cw_invocation *call, const char *path) {
    call->error.status = CW_OK;
    return json_pack("{so ss so}", "rom", cw_json_string(path), "verdict", "refused", "message",
                     cw_json_string(call->error.message));
}

static void print_result(const json_t *result) {
    const char *judge = cw_json_text(result, "judge");
    printf("%-10s %s: %s", cw_json_text(result, "verdict"), cw_json_text(result, "rom"),
           cw_json_text(result, "message"));
    if (cw_json_int(result, "frames", 0))
        printf(" (%s%s%" PRId64 " frames)", judge ?: "", judge ? ", " : "",
               cw_json_int(result, "frames", 0));
    putchar('\n');
}

static int try_roms(cw_invocation *call, const GPtrArray *roms, const cw_trial_options *options,
                    bool is_one_rom) {
    json_auto_t *results = json_array();
    int status = CW_EXIT_DONE, passed = 0;
    for (guint i = 0; i < roms->len; i++) {
        bool done = false;
        json_t *result = try_rom(call, roms->pdata[i], options, &done);
        if (!result && is_one_rom)
            return cw_exit_for_error(call);
        status = MAX(status, !result ? CW_EXIT_BAD_INPUT : done ? CW_EXIT_DONE : CW_EXIT_FAILED);
        json_array_append_new(results, result ?: refusal_of(call, roms->pdata[i]));
        passed += done;
        if (!call->json)
            print_result(json_array_get(results, i));
    }
    if (call->json)
        cw_print_json(is_one_rom ? json_array_get(results, 0) : results);
    else if (!is_one_rom)
        printf("%d of %u passed.\n", passed, roms->len);
    return status;
}

static int testrom(cw_invocation *call) {
    bool is_one_rom =
        call->argument_count == 1 && !g_file_test(call->arguments[0], G_FILE_TEST_IS_DIR);
    cw_trial_options options;
    if (!read_options(call, &options) || !check_outputs(call, is_one_rom))
        return CW_EXIT_BAD_INPUT;
    const char *picture = cw_option_text(call, "reference");
    g_autofree cw_bitmap *reference = picture ? cw_bitmap_read(picture, &call->error) : NULL;
    options.reference = reference;
    if (picture && !reference)
        return CW_EXIT_BAD_INPUT;
    if (reference && !cw_bitmap_count_shown(reference, cw_bitmap_whole(reference))) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "The reference %s is all transparent, and any screen would match it.",
                     picture);
        return CW_EXIT_BAD_INPUT;
    }
    g_autoptr(GPtrArray) roms = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < call->argument_count; i++)
        list_roms(call->arguments[i], 0, roms);
    if (!roms->len) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT, "%s holds no .gb, .gbc, .gba or .nes file.",
                     call->arguments[0]);
        return CW_EXIT_BAD_INPUT;
    }
    return try_roms(call, roms, &options, is_one_rom);
}

const cw_subcommand cw_testrom_subcommand = {
    .name = "testrom",
    .arguments = "ROM|FOLDER...",
    .min_arguments = 1,
    .max_arguments = INT_MAX,
    .summary = "Run test ROMs, and judge by serial output, cartridge RAM, registers or a picture.",
    .example = "cartwright testrom cpu_instrs.gb --headless --mode dmg --serial-log serial.txt",
    .takes = CW_TAKES_CORE | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){
            {"headless", NULL, "do not show the screen in the terminal"},
            {"mode", "dmg|cgb", "the model of Game Boy; by default the header chooses"},
            {"max-cycles", "N", "give up after these cycles (two minutes of play)"},
            {"max-frames", "N", "or after these frames"},
            {"judge", "JUDGE", "heed only serial, ram, registers or screen"},
            {"reference", "PNG", "judge by whether the screen comes to be this picture"},
            {"tolerance", "N", "how far red, green and blue may be from it (0)"},
            {"serial-log", "FILE", "write the bytes that went out of the serial port"},
            {"cart-ram-out", "FILE", "write the cartridge's RAM"},
            {"state-out", "FILE", "write the registers, cycles and RAM's digest as JSON"},
            {"screenshot", "PNG", "write the last screen"},
            {"screenshot-on-breakpoint", "PNG", "stop at the first LD B,B, and write the screen"},
            {0}},
    .run = testrom,
};
