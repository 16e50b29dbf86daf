#include "runtime/tools/trace/writer.h"

#include "runtime/console/buttons.h"
#include "runtime/console/picture.h"
#include "runtime/tools/trace/fields.h"
#include "runtime/tools/wav.h"

#include <errno.h>
#include <stdio.h>

enum {
    SKIPPED_AT_ONCE = 600, /* frames before the window */
    BRIDGED_BYTES = 6,     /* unchanged ones cost less than beginning a new stretch */
    AUDIO_DIGITS = 16,
};

struct cw_tracer {
    cw_play *play;
    const cw_trace_options *options;
    FILE *file;
    cw_wav *wav;
    int64_t frame, lines;
    GArray *ram;
    uint8_t screen_digest[CW_DIGEST_SIZE];
    json_t *events; /* since the last frame */
    GString *text;
};

cw_tracer *cw_tracer_new(cw_play *play, const cw_trace_options *options, cw_error *error) {
    unsigned needed = (options->audio || options->wav ? CW_PROBE_SOUND : 0) |
                      (options->registers ? CW_PROBE_REGISTERS : 0);
    unsigned missing = needed & ~cw_console_probe(play->console, needed | CW_PROBE_PLAIN_COLORS);
    if (missing) {
        cw_error_set(error, CW_UNSUPPORTED_MECHANIC, "The core %s does not show its %s.",
                     play->console->core->name, missing & CW_PROBE_SOUND ? "sound" : "registers");
        return NULL;
    }
    cw_tracer *tracer = g_new(cw_tracer, 1);
    *tracer = (cw_tracer){.play = play,
                          .options = options,
                          .wav = options->wav ? cw_wav_new(options->wav) : NULL,
                          .ram = cw_trace_ram_new(),
                          .events = json_array(),
                          .text = g_string_new("")};
    return tracer;
}

void cw_tracer_free(cw_tracer *tracer) {
    if (!tracer)
        return;
    if (tracer->file && tracer->options->path)
        fclose(tracer->file);
    cw_wav_free(tracer->wav);
    g_array_unref(tracer->ram);
    json_decref(tracer->events);
    g_string_free(tracer->text, true);
    g_free(tracer);
}

static void add_stretch(json_t *list, uint32_t address, int bank, const uint8_t *bytes,
                        size_t size) {
    g_autofree char *hex = g_malloc(2 * size + 1);
    cw_hex(bytes, size, hex);
    json_t *stretch = json_array();
    json_array_append_new(stretch, json_integer(address));
    json_array_append_new(stretch, json_integer(bank));
    json_array_append_new(stretch, json_stringn_nocheck(hex, 2 * size));
    json_array_append_new(list, stretch);
}

static size_t next_change(const uint8_t *before, const uint8_t *now, size_t at, size_t size) {
    enum { LEAP = 32 };
    while (size - at >= LEAP && memcmp(before + at, now + at, LEAP) == 0)
        at += LEAP;
    while (at < size && before[at] == now[at])
        at++;
    return at;
}

static void add_changes(json_t *list, cw_trace_bank *known, const uint8_t *now, size_t size) {
    for (size_t start = next_change(known->bytes, now, 0, size), next; start < size; start = next) {
        size_t end = start + 1;
        while ((next = next_change(known->bytes, now, end, size)) < size &&
               next - end <= BRIDGED_BYTES)
            end = next + 1;
        add_stretch(list, known->address + start, known->bank, now + start, end - start);
        memcpy(known->bytes + start, now + start, end - start);
    }
}

static void add_bank(json_t *list, GArray *ram, const cw_region *region, int index) {
    const uint8_t *now = region->data + (size_t)index * region->size;
    int bank = region->first_bank + index;
    cw_trace_bank *known = cw_trace_ram_find(ram, region->address, bank);
    if (known && known->address == region->address && known->size >= region->size) {
        add_changes(list, known, now, region->size);
        return;
    }
    uint8_t *place = cw_trace_ram_place(ram, region->address, bank, region->size);
    if (place)
        memcpy(place, now, region->size);
    add_stretch(list, region->address, bank, now, region->size);
}

static json_t *describe_ram(GArray *ram, const cw_memory *memory) {
    json_t *list = json_array();
    for (int i = 0; i < memory->region_count; i++) {
        const cw_region *region = &memory->regions[i];
        for (int bank = 0; region->kind == CW_REGION_RAM && bank < region->bank_count; bank++)
            add_bank(list, ram, region, bank);
    }
    return list;
}

static json_t *describe_screen(cw_tracer *tracer) {
    cw_console *console = tracer->play->console;
    const uint8_t *digest = cw_console_screen_digest(console);
    if (tracer->lines && memcmp(digest, tracer->screen_digest, CW_DIGEST_SIZE) == 0)
        return json_string_nocheck("same");
    memcpy(tracer->screen_digest, digest, CW_DIGEST_SIZE);
    g_autoptr(GBytes) png = cw_screen_png(console->memory.screen, 1);
    g_autofree char *text = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    return json_string_nocheck(text);
}

static json_t *describe_sound(cw_sound sound) {
    char digest[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(sound.samples, sound.count * sizeof *sound.samples, digest);
    return json_stringn_nocheck(digest, AUDIO_DIGITS);
}

static json_t *describe_trace(const cw_tracer *tracer) {
    const cw_console *console = tracer->play->console;
    const cw_profile *profile = tracer->options->profile;
    return json_pack("{si so so so*}", "format", CW_TRACE_FORMAT, "rom",
                     cw_settings_rom(console->rom), "core", cw_settings_core(console->core),
                     "fields", profile ? cw_trace_fields_describe(profile) : NULL);
}

static json_t *describe_frame(cw_tracer *tracer, const cw_input *input) {
    const cw_trace_options *options = tracer->options;
    const cw_console *console = tracer->play->console;
    json_t *line = json_object();
    cw_json_set_int(line, "frame", tracer->frame);
    if (!tracer->lines)
        json_object_set_new(line, "trace", describe_trace(tracer));
    if (input->buttons[0] & CW_INPUT_RESET)
        json_array_append_new(tracer->events, json_string("reset_button"));
    if (json_array_size(tracer->events))
        json_object_set_new(line, "after", json_copy(tracer->events));
    json_object_set_new(line, "inputs", cw_buttons_to_json(input->buttons[0]));
    if (input->buttons[1])
        json_object_set_new(line, "inputs_2", cw_buttons_to_json(input->buttons[1]));
    if (options->registers)
        json_object_set_new(line, "registers",
                            cw_json_registers(&console->core->readings.registers));
    if (options->audio)
        json_object_set_new(line, "audio", describe_sound(console->core->readings.sound));
    json_object_set_new(line, "ram", describe_ram(tracer->ram, &console->memory));
    if (options->screen)
        json_object_set_new(line, "screen", describe_screen(tracer));
    return line;
}

static bool failed(const cw_tracer *tracer, cw_error *error) {
    return cw_fail(error, CW_INVALID_ARGUMENT, "Cannot write %s: %s.",
                   tracer->options->path ?: "the trace", g_strerror(errno));
}

static bool write_frame(cw_tracer *tracer, const cw_input *input, cw_error *error) {
    const char *path = tracer->options->path;
    if (!tracer->file && !(tracer->file = path ? fopen(path, "we") : stdout))
        return failed(tracer, error);
    json_auto_t *line = describe_frame(tracer, input);
    cw_json_append(g_string_truncate(tracer->text, 0), line);
    g_string_append_c(tracer->text, '\n');
    if (fwrite(tracer->text->str, tracer->text->len, 1, tracer->file) != 1)
        return failed(tracer, error);
    tracer->lines++;
    return !tracer->wav ||
           cw_wav_add(tracer->wav, tracer->play->console->core->readings.sound, error);
}

bool cw_tracer_play(cw_tracer *tracer, const cw_input *inputs, size_t count, cw_error *error) {
    const cw_trace_options *options = tracer->options;
    for (size_t i = 0; i < count; i++) {
        cw_input part = inputs[i];
        for (int64_t left = part.frames; left && tracer->frame < options->last;
             left -= part.frames) {
            int64_t skipped = MIN(options->first - 1 - tracer->frame, SKIPPED_AT_ONCE);
            part.frames = CLAMP(skipped, 1, left);
            tracer->frame += part.frames;
            if (!cw_console_run(tracer->play->console, &part, 1, error) ||
                (tracer->frame >= options->first && !write_frame(tracer, &part, error)))
                return false;
            json_array_clear(tracer->events);
        }
    }
    return true;
}

typedef struct following {
    cw_tracer *tracer;
    cw_run *run;
    cw_chain chain;
} following;

static bool follow_entry(const cw_entry *entry, void *context, cw_error *error) {
    following *job = context;
    cw_tracer *tracer = job->tracer;
    if (!cw_chain_follow(&job->chain, entry, error))
        return false;
    if (entry->seq == 0 || tracer->frame >= tracer->options->last)
        return true;
    if (!entry->blob && entry->input_count)
        return cw_tracer_play(tracer, entry->inputs, entry->input_count, error);
    if (entry->blob || g_str_equal(entry->method, "reset") ||
        g_str_equal(entry->method, "advance_clock"))
        json_array_append_new(tracer->events, cw_json_string(entry->method));
    return cw_play_apply(tracer->play, job->run, entry, NULL, NULL, error);
}

bool cw_tracer_play_run(cw_tracer *tracer, cw_run *run, cw_error *error) {
    return cw_journal_read(run, INT64_MIN, run->head, follow_entry,
                           &(following){.tracer = tracer, .run = run}, error);
}

bool cw_tracer_finish(cw_tracer *tracer, int64_t *lines, cw_error *error) {
    *lines = tracer->lines;
    if (!tracer->lines)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "There is no frame %" PRId64 " to trace: play ends after %" PRId64 ".",
                       tracer->options->first, tracer->frame);
    return (fflush(tracer->file) == 0 || failed(tracer, error)) &&
           (!tracer->wav || cw_wav_finish(tracer->wav, error));
}
