#include "runtime/tools/trace/reader.h"

#include "runtime/console/buttons.h"
#include "runtime/tools/trace/writer.h"

#include <errno.h>

enum { MAX_LINE_SIZE = 144 * CW_MIB };

static bool malformed(const cw_trace *trace, const char *why, cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT, "The trace %s is malformed at line %" PRId64 ": %s",
                   trace->path, trace->line_number, why);
}

/* Reads up to the next line that is not blank. `text` is empty at the end of the file. */
static bool read_text(cw_trace *trace, cw_error *error) {
    GString *text = trace->text;
    int byte;
    do {
        g_string_truncate(text, 0);
        trace->line_number++;
        while ((byte = getc_unlocked(trace->file)) > 0 && byte != '\n' && text->len < MAX_LINE_SIZE)
            g_string_append_c(text, (char)byte);
        if (ferror(trace->file))
            return cw_fail(error, CW_INVALID_ARGUMENT, "Cannot read the trace %s: %s.", trace->path,
                           g_strerror(errno));
        if (byte == 0)
            return malformed(trace, "it is not UTF-8 text.", error);
        if (byte != EOF && byte != '\n')
            return cw_fail(error, CW_BOUND_EXCEEDED,
                           "Line %" PRId64 " of the trace %s is longer than %d MiB.",
                           trace->line_number, trace->path, MAX_LINE_SIZE / CW_MIB);
        if (trace->line_number == 1)
            g_string_erase(text, 0, (gssize)cw_bom_size(text->str, text->len));
        if (!text->str[strspn(text->str, " \t\r")])
            g_string_truncate(text, 0);
    } while (!text->len && byte != EOF);
    return true;
}

static bool read_about(cw_trace *trace, cw_error *error) {
    trace->about = json_incref(json_object_get(trace->line, "trace"));
    int64_t format = cw_json_int(trace->about, "format", 0);
    if (format > CW_TRACE_FORMAT)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The trace %s has format %" PRId64 ", and this Cartwright reads format %d. "
                       "Upgrade it.",
                       trace->path, format, CW_TRACE_FORMAT);
    return (format == CW_TRACE_FORMAT && cw_is_sha256_hex(cw_trace_rom(trace, "sha256") ?: "") &&
            cw_json_text(json_object_get(trace->about, "core"), "name")) ||
           malformed(trace, "the first line needs `trace`, with `format`, `rom` and `core`.",
                     error);
}

static bool read_frame_number(cw_trace *trace, cw_error *error) {
    int64_t frame = cw_json_int(trace->line, "frame", 0);
    if (frame < 1 || (trace->frame && frame - 1 != trace->frame))
        return malformed(trace, "`frame` must be positive, and go up by one with each line.",
                         error);
    trace->frame = frame;
    return true;
}

static bool read_buttons(cw_trace *trace, cw_error *error) {
    for (int player = 0; player < CW_MAX_PLAYERS; player++) {
        const json_t *names = json_object_get(trace->line, player ? "inputs_2" : "inputs");
        cw_error why;
        if (!json_is_array(names) && (names || !player))
            return malformed(trace, "`inputs` must be a list of buttons.", error);
        if (!cw_buttons_from_json(names, (1 << CW_BUTTON_COUNT) - 1, &trace->buttons[player], &why))
            return malformed(trace, why.message, error);
    }
    return true;
}

static bool is_within(const json_t *number, int64_t most) {
    return json_is_integer(number) && json_integer_value(number) >= 0 &&
           json_integer_value(number) <= most;
}

static bool read_stretch(GArray *ram, const json_t *stretch) {
    const json_t *address = json_array_get(stretch, 0), *bank = json_array_get(stretch, 1);
    const char *hex = json_string_value(json_array_get(stretch, 2));
    size_t digits = json_string_length(json_array_get(stretch, 2));
    if (!is_within(address, UINT32_MAX) || !is_within(bank, INT_MAX) || !digits || digits % 2)
        return false;
    uint8_t *place = cw_trace_ram_place(ram, json_integer_value(address),
                                        (int)json_integer_value(bank), digits / 2);
    for (size_t i = 0; place && i < digits; i += 2) {
        int high = g_ascii_xdigit_value(hex[i]), low = g_ascii_xdigit_value(hex[i + 1]);
        if (high < 0 || low < 0)
            return false;
        place[i / 2] = high << 4 | low;
    }
    return place;
}

static bool read_ram(cw_trace *trace, cw_error *error) {
    const json_t *list = json_object_get(trace->line, "ram");
    bool sound = json_is_array(list);
    for (size_t i = 0; sound && i < json_array_size(list); i++)
        sound = read_stretch(trace->ram, json_array_get(list, i));
    trace->ram_changed = json_array_size(list);
    return sound || malformed(trace,
                              "`ram` must be a list of [address, bank, hex], each within one bank, "
                              "of 1,024 banks and 64 MiB at most.",
                              error);
}

static bool read_screen(cw_trace *trace, cw_error *error) {
    const json_t *given = json_object_get(trace->line, "screen");
    const char *text = json_string_value(given) ?: "";
    trace->screen_changed = given && !(trace->screen && g_str_equal(text, "same"));
    if (!trace->screen_changed)
        return true;
    size_t size;
    void *data = g_base64_decode(text, &size);
    g_autoptr(GBytes) png = g_bytes_new_take(data, size);
    g_free(trace->screen);
    cw_bitmap *screen = trace->screen = cw_bitmap_decode(png, trace->path, NULL);
    return (screen && cw_bitmap_count_shown(screen, cw_bitmap_whole(screen)) ==
                          screen->width * screen->height) ||
           malformed(trace, "`screen` must be an opaque PNG in base64, or \"same\" after one.",
                     error);
}

static bool read_readings(cw_trace *trace, cw_error *error) {
    json_t *registers = json_object_get(trace->line, "registers"), *value;
    const json_t *audio = json_object_get(trace->line, "audio");
    bool sound = (!registers || json_is_object(registers)) && (!audio || json_is_string(audio));
    const char *name;
    json_object_foreach(registers, name, value) {
        sound = sound && is_within(value, UINT32_MAX);
    }
    trace->registers = registers;
    trace->audio = json_string_value(audio);
    return sound ||
           malformed(trace, "`registers` must give numbers by name, and `audio` be a text.", error);
}

static bool has_same_parts(const json_t *line, const json_t *before) {
    static const char *const optional[] = {"screen", "registers", "audio"};
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        if (!json_object_get(line, optional[i]) != !json_object_get(before, optional[i]))
            return false;
    return true;
}

bool cw_trace_next(cw_trace *trace, cw_error *error) {
    if (!read_text(trace, error))
        return false;
    if ((trace->ended = !trace->text->len))
        return true;
    json_error_t failure;
    json_auto_t *before = trace->line;
    trace->line = json_loadb(trace->text->str, trace->text->len, JSON_REJECT_DUPLICATES, &failure);
    if (!trace->line) {
        g_autofree char *why =
            g_strdup_printf("it is not one whole JSON object (%s).", failure.text);
        return malformed(trace, why, error);
    }
    if (before && !has_same_parts(trace->line, before))
        return malformed(trace, "`screen`, `registers` and `audio` go on every line or on none.",
                         error);
    return (before || read_about(trace, error)) && read_frame_number(trace, error) &&
           read_buttons(trace, error) && read_ram(trace, error) && read_screen(trace, error) &&
           read_readings(trace, error);
}

cw_trace *cw_trace_open(const char *path, cw_error *error) {
    g_autoptr(cw_trace) trace = g_new(cw_trace, 1);
    *trace =
        (cw_trace){.path = g_strdup(path), .text = g_string_new(""), .ram = cw_trace_ram_new()};
    if (!(trace->file = fopen(path, "re")))
        cw_error_set(error, CW_INVALID_ARGUMENT, "Cannot read the trace %s: %s.", path,
                     g_strerror(errno));
    else if (cw_trace_next(trace, error) &&
             (!trace->ended || cw_fail(error, CW_INVALID_ARGUMENT, "The trace %s is empty.", path)))
        return g_steal_pointer(&trace);
    return NULL;
}

void cw_trace_close(cw_trace *trace) {
    if (!trace)
        return;
    if (trace->file)
        fclose(trace->file);
    g_free(trace->path);
    g_string_free(trace->text, true);
    json_decref(trace->about);
    json_decref(trace->line);
    g_array_unref(trace->ram);
    g_free(trace->screen);
    g_free(trace);
}

const char *cw_trace_rom(const cw_trace *trace, const char *key) {
    return cw_json_text(json_object_get(trace->about, "rom"), key);
}

bool cw_trace_check_rom(const cw_trace *trace, const char *sha256, const char *other,
                        cw_error *error) {
    const char *own = cw_trace_rom(trace, "sha256");
    return g_str_equal(own, sha256) ||
           cw_fail(error, CW_CHECKPOINT_MISMATCH,
                   "The trace %s is of another ROM: its SHA-256 is %s, and %s has %s.", trace->path,
                   own, other, sha256);
}

bool cw_trace_read_inputs(cw_trace *trace, GArray *inputs, cw_error *error) {
    if (trace->frame != 1)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The trace %s begins at frame %" PRId64 ", so it lacks the inputs before.",
                       trace->path, trace->frame);
    while (!trace->ended) {
        if (json_object_get(trace->line, "after"))
            return cw_fail(error, CW_INVALID_ARGUMENT,
                           "The trace %s has a restore, a reset or a change of the clock before "
                           "frame %" PRId64 ", which buttons cannot repeat. Trace its run instead.",
                           trace->path, trace->frame);
        cw_input input = {{trace->buttons[0], trace->buttons[1]}, 1};
        g_array_append_val(inputs, input);
        if (!cw_trace_next(trace, error))
            return false;
    }
    return true;
}
