#include "runtime/tools/trace/diff.h"

#include "runtime/console/buttons.h"
#include "runtime/tools/pixels.h"
#include "runtime/tools/trace/fields.h"

/* One part of one frame, in that part's units: bytes, fields, pixels, registers or frames. */
typedef struct tally {
    int64_t compared, differing;
} tally;

typedef struct comparing {
    cw_trace *a, *b;
    cw_trace_fields fields;
    cw_pixel_rule rule;
    int64_t frames, unshared_bytes;
    tally now;
    json_t *found; /* gets the part's first difference, or is NULL once that is known */
} comparing;

/* Counts `differing` of `compared` units. Returns whether the caller is to describe them. */
static bool count(comparing *job, int64_t compared, int64_t differing) {
    bool is_first = differing && !job->now.differing && job->found;
    job->now.compared += compared;
    job->now.differing += differing;
    return is_first;
}

static void note_values(const comparing *job, json_t *first, json_t *second) {
    json_object_set_new(job->found, "values", json_pack("[oo]", first, second));
}

static void compare_inputs(comparing *job) {
    const uint16_t *a = job->a->buttons, *b = job->b->buttons;
    int player = a[0] == b[0];
    if (!count(job, 1, a[player] != b[player]))
        return;
    cw_json_set_int(job->found, "player", player + 1);
    note_values(job, cw_buttons_to_json(a[player]), cw_buttons_to_json(b[player]));
}

/* The other trace's bank at the same place, or NULL. */
static const cw_trace_bank *twin_of(const comparing *job, const cw_trace_bank *bank) {
    const cw_trace_bank *twin = cw_trace_ram_find(job->b->ram, bank->address, bank->bank);
    return twin && twin->address == bank->address ? twin : NULL;
}

static void note_byte(const comparing *job, const cw_trace_bank *bank, uint32_t offset) {
    cw_json_set_int(job->found, "address", bank->address + offset);
    if (bank->bank)
        cw_json_set_int(job->found, "bank", bank->bank);
    note_values(job, json_integer(bank->bytes[offset]),
                json_integer(twin_of(job, bank)->bytes[offset]));
}

/* Whether the field's own bits differ in its byte at `offset` of its bank. */
static bool differs_at(const cw_trace_field *field, const cw_trace_bank *twin, uint32_t offset) {
    uint32_t index = offset - field->offset;
    uint8_t mask = field->mask && index < sizeof field->mask ? field->mask >> 8 * index : 0xFF;
    return index < field->size && offset < twin->size &&
           (field->bank->bytes[offset] ^ twin->bytes[offset]) & mask;
}

static void note_field(comparing *job, const cw_trace_bank *bank, uint32_t offset) {
    cw_trace_fields_locate(&job->fields, job->a->ram);
    for (guint i = 0; i < job->fields.located->len; i++) {
        const cw_trace_field *field = &g_array_index(job->fields.located, cw_trace_field, i);
        if (field->bank == bank && differs_at(field, twin_of(job, bank), offset)) {
            cw_json_set_text(job->found, "field", field->path);
            return;
        }
    }
}

static uint32_t count_differing(const uint8_t *a, const uint8_t *b, uint32_t size) {
    enum { RUN = 64 }; /* a fixed inner loop, which compilers turn into vector code */
    uint32_t differing = 0, at = 0;
    if (memcmp(a, b, size) == 0)
        return 0;
    for (; size - at >= RUN; at += RUN) {
        uint8_t in_run = 0;
        for (size_t i = 0; i < RUN; i++)
            in_run += a[at + i] != b[at + i];
        differing += in_run;
    }
    for (; at < size; at++)
        differing += a[at] != b[at];
    return differing;
}

static void compare_ram(comparing *job) {
    for (guint i = 0; i < job->a->ram->len; i++) {
        const cw_trace_bank *bank = &g_array_index(job->a->ram, cw_trace_bank, i);
        const cw_trace_bank *twin = twin_of(job, bank);
        uint32_t size = twin ? MIN(bank->size, twin->size) : 0, offset = 0;
        if (!size || !count(job, size, count_differing(bank->bytes, twin->bytes, size)))
            continue;
        while (bank->bytes[offset] == twin->bytes[offset])
            offset++;
        note_byte(job, bank, offset);
        note_field(job, bank, offset);
    }
    job->unshared_bytes =
        (int64_t)(cw_trace_ram_size(job->a->ram) + cw_trace_ram_size(job->b->ram)) -
        2 * job->now.compared;
}

static void compare_fields(comparing *job) {
    cw_trace_fields_locate(&job->fields, job->a->ram);
    const cw_trace_bank *bank = NULL, *twin = NULL;
    for (guint i = 0; i < job->fields.located->len; i++) {
        const cw_trace_field *field = &g_array_index(job->fields.located, cw_trace_field, i);
        if (field->bank != bank)
            twin = twin_of(job, bank = field->bank);
        uint32_t offset = field->offset, end = offset + field->size;
        while (twin && offset < end && !differs_at(field, twin, offset))
            offset++;
        if (twin && count(job, 1, offset < end)) {
            note_byte(job, bank, offset);
            cw_json_set_text(job->found, "field", field->path);
        }
    }
}

static json_t *color_at(const cw_bitmap *screen, int x, int y) {
    const uint8_t *pixel = screen->rgba + 4 * ((size_t)y * screen->width + x);
    return json_sprintf("#%02x%02x%02x", pixel[0], pixel[1], pixel[2]);
}

static void compare_screens(comparing *job) {
    const cw_bitmap *a = job->a->screen, *b = job->b->screen;
    if (!a || !b)
        return;
    cw_pixel_difference found = cw_pixels_compare(cw_bitmap_view(a), cw_bitmap_view(b), job->rule);
    if (!count(job, found.total, found.count))
        return;
    cw_json_set_int(job->found, "x", found.x);
    cw_json_set_int(job->found, "y", found.y);
    cw_json_set_int(job->found, "pixels", found.count);
    note_values(job, color_at(a, found.x, found.y), color_at(b, found.x, found.y));
}

static void compare_registers(comparing *job) {
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)job->a->registers, name, value) {
        json_t *other = json_object_get(job->b->registers, name);
        if (other && count(job, 1, !json_equal(value, other))) {
            cw_json_set_text(job->found, "register", name);
            note_values(job, json_incref(value), json_incref(other));
        }
    }
}

static void compare_audio(comparing *job) {
    const char *a = job->a->audio, *b = job->b->audio;
    if (a && b && count(job, 1, !g_str_equal(a, b)))
        note_values(job, json_string(a), json_string(b));
}

enum { INPUTS, RAM, FIELDS, SCREEN, REGISTERS, AUDIO, PART_COUNT };

static const struct {
    const char *name, *unit;
    void (*compare)(comparing *job);
} parts[PART_COUNT] = {
    [INPUTS] = {"inputs", "frames", compare_inputs},
    [RAM] = {"ram", "bytes", compare_ram},
    [FIELDS] = {"fields", "values", compare_fields},
    [SCREEN] = {"screen", "pixels", compare_screens},
    [REGISTERS] = {"registers", "values", compare_registers},
    [AUDIO] = {"audio", "frames", compare_audio},
};

typedef struct score {
    tally last, total;
    int64_t frames_differing;
    json_t *first;
} score;

static bool is_unchanged(const comparing *job, int part) {
    if (part == RAM || part == FIELDS)
        return !job->a->ram_changed && !job->b->ram_changed;
    return part == SCREEN && !job->a->screen_changed && !job->b->screen_changed;
}

/* Returns whether the part differs for the first time. */
static bool score_part(comparing *job, int part, score *score) {
    json_auto_t *found = score->first ? NULL : json_pack("{sI}", "frame", job->a->frame);
    if (!job->frames || !is_unchanged(job, part)) {
        job->found = found;
        job->now = (tally){0};
        parts[part].compare(job);
        score->last = job->now;
    }
    score->total.compared += score->last.compared;
    score->total.differing += score->last.differing;
    score->frames_differing += score->last.differing > 0;
    if (!found || !score->last.differing)
        return false;
    score->first = json_incref(found);
    return true;
}

static void take_picture(const comparing *job, cw_bitmap **picture) {
    if (!picture)
        return;
    g_free(*picture);
    *picture = cw_pixels_side_by_side(cw_bitmap_view(job->a->screen),
                                      cw_bitmap_view(job->b->screen), job->rule);
}

/* Reads on to `frame` or the end, and counts the frames that it passes. */
static bool pass_until(cw_trace *trace, int64_t frame, int64_t *passed, cw_error *error) {
    for (; !trace->ended && trace->frame <= frame; ++*passed)
        if (!cw_trace_next(trace, error))
            return false;
    return true;
}

static bool compare_frames(comparing *job, score *scores, json_t *report, cw_bitmap **picture,
                           cw_error *error) {
    cw_trace *a = job->a, *b = job->b;
    int64_t before = MAX(a->frame, b->frame) - 1, only_a = 0, only_b = 0;
    if (!pass_until(a, before, &only_a, error) || !pass_until(b, before, &only_b, error))
        return false;
    if (a->ended || b->ended)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The traces %s and %s share no frame to compare.", a->path, b->path);
    for (; !a->ended && !b->ended; job->frames++) {
        for (int part = 0; part < PART_COUNT; part++) {
            if (!score_part(job, part, &scores[part]))
                continue;
            bool is_first = !json_object_get(report, "first_difference");
            if (is_first)
                json_object_set_new(
                    report, "first_difference",
                    json_pack("{sI ss}", "frame", a->frame, "part", parts[part].name));
            if (is_first || part == SCREEN)
                take_picture(job, picture);
        }
        if (!cw_trace_next(a, error) || !cw_trace_next(b, error))
            return false;
    }
    if (picture && !*picture)
        take_picture(job, picture);
    if (!pass_until(a, INT64_MAX, &only_a, error) || !pass_until(b, INT64_MAX, &only_b, error))
        return false;
    cw_json_set_flag(report, "identical",
                     !only_a && !only_b && !json_object_get(report, "first_difference"));
    cw_json_set_int(report, "frames", job->frames);
    json_object_set_new(report, "unshared_frames", json_pack("[II]", only_a, only_b));
    cw_json_set_int(report, "unshared_bytes", job->unshared_bytes);
    return true;
}

/* Rounded down, so that only what agrees throughout has the share 1. */
static double share_of(tally total) {
    return (double)(int64_t)(1e6L * (total.compared - total.differing) / total.compared) / 1e6;
}

static json_t *describe_scores(const comparing *job, const score *scores) {
    json_t *described = json_object();
    for (int part = 0; part < PART_COUNT; part++) {
        const score *score = &scores[part];
        if (score->total.compared)
            json_object_set_new(
                described, parts[part].name,
                json_pack("{sI ss sI sI sf sO*}", "frames_agreeing",
                          job->frames - score->frames_differing, "unit", parts[part].unit,
                          "compared", score->total.compared, "differing", score->total.differing,
                          "share", share_of(score->total), "first_difference", score->first));
    }
    return described;
}

static cw_likeness likeness_of(const cw_trace *a, const cw_trace *b) {
    if (json_equal(json_object_get(a->about, "core"), json_object_get(b->about, "core")))
        return CW_ALIKE_IN_BYTES;
    return g_strcmp0(cw_trace_rom(a, "system"), "gb") == 0 ? CW_ALIKE_IN_SHADE : CW_ALIKE_IN_COLOR;
}

json_t *cw_trace_diff(cw_trace *first, cw_trace *second, int64_t from, cw_bitmap **picture,
                      cw_error *error) {
    if (!cw_trace_check_rom(second, cw_trace_rom(first, "sha256"), first->path, error))
        return NULL;
    if (picture && !(first->screen && second->screen)) {
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "The trace %s has no screens for a picture. Trace again with --screen.",
                     first->screen ? second->path : first->path);
        return NULL;
    }
    int64_t skipped = 0;
    if (!pass_until(first, from - 1, &skipped, error) ||
        !pass_until(second, from - 1, &skipped, error))
        return NULL;
    comparing job = {.a = first,
                     .b = second,
                     .fields.described = json_object_get(first->about, "fields")
                                             ?: json_object_get(second->about, "fields"),
                     .rule.likeness = likeness_of(first, second)};
    score scores[PART_COUNT] = {0};
    json_auto_t *report =
        json_pack("{sb s[OO]}", "identical", false, "cores", json_object_get(first->about, "core"),
                  json_object_get(second->about, "core"));
    bool compared = compare_frames(&job, scores, report, picture, error);
    if (compared)
        json_object_set_new(report, "parts", describe_scores(&job, scores));
    for (int part = 0; part < PART_COUNT; part++)
        json_decref(scores[part].first);
    g_clear_pointer(&job.fields.located, g_array_unref);
    return compared ? json_incref(report) : NULL;
}
