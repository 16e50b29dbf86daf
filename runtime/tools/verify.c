/* A field is proven when the checks that read it pass where it is declared, and at least one of
 * them fails at each nearby address or, on the screen, with each other picture in its place. Checks
 * run on recorded memory, so nothing is played twice. */
#include "runtime/tools/verify.h"

#include "runtime/profile/receipt.h"
#include "runtime/tools/proof.h"

enum { READINGS_SHOWN = 8 };

/* What the checks saw of one field. */
typedef struct evidence {
    GArray *checks; /* of guint, in order */
    int64_t first_value;
    uint64_t trace; /* a hash of all the values, in order */
    bool varied, in_ram;
} evidence;

typedef struct verifying {
    cw_proof *proof;
    GHashTable *evidence; /* by field */
    guint check;          /* the one that is being evaluated */
    struct {
        const cw_field *field;
        int64_t value;
    } readings[READINGS_SHOWN]; /* its last, as a ring */
    guint reading_count;
} verifying;

static void free_evidence(void *pointer) {
    g_array_unref(((evidence *)pointer)->checks);
    g_free(pointer);
}

static void watch(const cw_place *place, int64_t value, void *context) {
    verifying *job = context;
    /* What a check reads from the live console is not recorded, and so proves nothing. */
    if (place->memory == &job->proof->play->console->memory)
        return;
    if (place->field->type == CW_FIELD_NUMBER) { /* the others' values are hashes */
        job->readings[job->reading_count % READINGS_SHOWN].field = place->field;
        job->readings[job->reading_count++ % READINGS_SHOWN].value = value;
    }
    evidence *seen = g_hash_table_lookup(job->evidence, place->field);
    if (!seen) {
        const cw_region *region = cw_memory_region(place->memory, place->address);
        seen = g_new(evidence, 1);
        *seen = (evidence){g_array_new(false, false, sizeof(guint)), value,
                           .in_ram = region && region->kind != CW_REGION_ROM};
        g_hash_table_insert(job->evidence, (void *)place->field, seen);
    }
    seen->trace = seen->trace * 1000003 + (uint64_t)value;
    seen->varied |= value != seen->first_value;
    if (!seen->checks->len ||
        g_array_index(seen->checks, guint, seen->checks->len - 1) != job->check)
        g_array_append_val(seen->checks, job->check);
}

static const char *label_of(const verifying *job, guint check) {
    return g_array_index(job->proof->checks, cw_check, check).label;
}

static void add_failure(json_t *failures, const char *check, const char *reason) {
    json_array_append_new(failures, json_pack("{ss ss}", "check", check, "reason", reason));
}

static void add_failed_check(const verifying *job, json_t *failures, const char *label,
                             const char *why) {
    g_autoptr(GString) reason = g_string_new(why);
    guint first = job->reading_count - MIN(job->reading_count, READINGS_SHOWN);
    for (guint i = first; i < job->reading_count; i++)
        g_string_append_printf(reason, "%s %s = %" PRId64 "%s",
                               i > first ? ""
                               : first   ? " It last read"
                                         : " It read",
                               job->readings[i % READINGS_SHOWN].field->path,
                               job->readings[i % READINGS_SHOWN].value,
                               i + 1 < job->reading_count ? "," : ".");
    add_failure(failures, label, reason->str);
}

static void run_checks(verifying *job, const char *setting, json_t *failures) {
    cw_proof *proof = job->proof;
    cw_fields *fields = proof->play->profile->fields;
    fields->watcher = watch;
    fields->watcher_context = job;
    for (job->check = 0; job->check < proof->checks->len; job->check++) {
        cw_error why;
        g_autofree char *label = g_strconcat(label_of(job, job->check), setting, NULL);
        job->reading_count = 0;
        if (!cw_proof_check(proof, job->check, &why))
            add_failed_check(job, failures, label, why.message);
    }
    fields->watcher = NULL;
    g_autofree char *whole = g_strconcat("the proof", setting, NULL);
    if (proof->stopped.status != CW_OK)
        add_failure(failures, whole, proof->stopped.message);
    else if (proof->checks->len == 0)
        add_failure(failures, whole, "It checks nothing. Call proof.check.");
}

/* The label of one of these checks that fails as things now are, or NULL. */
static const char *first_failing(const verifying *job, const GArray *checks) {
    for (guint i = 0; i < checks->len; i++)
        if (!cw_proof_check(job->proof, g_array_index(checks, guint, i), NULL))
            return label_of(job, g_array_index(checks, guint, i));
    return NULL;
}

/* The label of a check that fails with the field laid out otherwise, or NULL. */
static const char *tells_apart(const verifying *job, cw_field *field, const evidence *seen,
                               cw_layout other) {
    cw_layout declared = field->layout;
    field->layout = other;
    const char *label = first_failing(job, seen->checks);
    field->layout = declared;
    return label;
}

static bool reject(json_t *report, json_t *reason) {
    json_object_set_new(report, "reason", reason);
    return false;
}

/* Says in the report why a field is not proven, or by which check it is. */
static bool judge_address(const verifying *job, cw_field *field, const evidence *seen,
                          json_t *report) {
    static const int moves[] = {1, -1, 2, -2, 4, -4};
    const char *by = label_of(job, g_array_index(seen->checks, guint, 0));
    for (size_t i = 0; i < G_N_ELEMENTS(moves) && field->type != CW_FIELD_DERIVED; i++) {
        cw_layout moved = field->layout;
        moved.offset += (uint32_t)moves[i];
        const char *label = tells_apart(job, field, seen, moved);
        by = i == 0 ? label : by;
        if (!label)
            return reject(
                report,
                json_sprintf("Its checks still pass when its address is moved by %+d.", moves[i]));
    }
    for (int step = -1; field->bit_count && step <= 1; step += 2) {
        cw_layout moved = field->layout;
        moved.low_bit += step;
        if (moved.low_bit >= 0 && moved.low_bit + field->bit_count <= moved.width * 8 &&
            !tells_apart(job, field, seen, moved))
            return reject(report,
                          json_string("Its checks still pass when it is moved by one bit."));
    }
    cw_json_set_text(report, "by", by);
    return true;
}

static const char *tells_sight_apart(const verifying *job, cw_field *field, const evidence *seen,
                                     const cw_bitmap *template, cw_forced forced) {
    cw_sight declared = *field->sight;
    field->sight->template = template;
    field->sight->forced = forced;
    const char *label = first_failing(job, seen->checks);
    *field->sight = declared;
    return label;
}

static bool judge_sight(const verifying *job, cw_field *field, const evidence *seen,
                        json_t *report) {
    const cw_bitmap *own = field->sight->template;
    const char *by = tells_sight_apart(job, field, seen, own, CW_NEVER_SEEN);
    if (!by)
        return reject(report, json_string("Its checks still pass when it is never recognised."));
    if (own && !tells_sight_apart(job, field, seen, own, CW_ALWAYS_SEEN))
        return reject(report, json_string("Its checks still pass when it matches everywhere. "
                                          "Check a frame that does not show it."));
    const GPtrArray *all = job->proof->play->profile->fields->all;
    for (guint i = 0; own && i < all->len; i++) {
        const cw_field *other = all->pdata[i];
        const cw_bitmap *swapped = other->sight ? other->sight->template : NULL;
        if (swapped && swapped != own && !tells_sight_apart(job, field, seen, swapped, CW_AS_SEEN))
            return reject(
                report, json_sprintf("Its checks still pass with the picture of %s.", other->path));
    }
    cw_json_set_text(report, "by", by);
    return true;
}

/* A glyph is proven when a check fails once it is given the text of another. */
static json_t *judge_font(const verifying *job, const char *name, cw_font *font) {
    const GPtrArray *all = job->proof->play->profile->fields->all;
    g_autoptr(GArray) checks = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < all->len; i++) {
        const cw_field *field = all->pdata[i];
        const evidence *seen = g_hash_table_lookup(job->evidence, field);
        if (seen && field->sight && field->sight->font == font)
            g_array_append_vals(checks, seen->checks->data, seen->checks->len);
    }
    json_auto_t *unproven = json_array();
    const char *by = NULL;
    for (font->misread = 0; font->misread < (int)font->texts->len; font->misread++) {
        const char *label = first_failing(job, checks);
        by = by ?: label;
        font->proven[font->misread] = label;
        if (!label)
            json_array_append_new(
                unproven, json_sprintf("\"%s\"", (char *)font->texts->pdata[font->misread]));
    }
    font->misread = CW_NO_GLYPH;
    json_t *report =
        json_pack("{so sb}", "path", cw_json_string(name), "proven", !json_array_size(unproven));
    g_autofree char *list = cw_json_join(unproven, NULL);
    if (*list)
        reject(report, json_sprintf("The checks still pass when these glyphs are swapped for "
                                    "others, so they read as unknown: %s.",
                                    list));
    else
        cw_json_set_text(report, "by", by);
    return report;
}

/* What else the declaration could say, for all that the proof shows. */
static json_t *list_lookalikes(const verifying *job, cw_field *field, const evidence *seen) {
    cw_layout declared = field->layout;
    bool is_number = field->type == CW_FIELD_NUMBER && !field->bit_count;
    struct {
        const char *name;
        bool applies;
        cw_layout layout;
    } others[] = {{"wider", is_number && declared.width < 4, declared},
                  {"narrower", is_number && declared.width > 1, declared},
                  {"sign", is_number && !field->is_bcd, declared},
                  {"stride", field->count > 1, declared},
                  {"bank", cw_field_has_address(field) && declared.bank >= 0, declared}};
    others[0].layout.width++;
    others[1].layout.width--;
    others[2].layout.is_signed ^= true;
    others[3].layout.stride++;
    others[4].layout.bank += declared.bank > 1 ? -1 : 1;
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i].applies && !tells_apart(job, field, seen, others[i].layout))
            json_array_append_new(names, json_string(others[i].name));
    return names;
}

static json_t *judge(const verifying *job, cw_field *field) {
    json_t *report = json_pack("{ss}", "path", field->path);
    const evidence *seen = g_hash_table_lookup(job->evidence, field);
    if (!seen)
        cw_json_set_text(report, "reason", "No check reads it from a mark.");
    else if (field->type == CW_FIELD_NUMBER && seen->in_ram && !seen->varied)
        cw_json_set_text(report, "reason", "The checks see one value only. Make it change.");
    else if (field->sight)
        field->proven = judge_sight(job, field, seen, report);
    else if ((field->proven = judge_address(job, field, seen, report)))
        json_object_set_new(report, "indistinguishable", list_lookalikes(job, field, seen));
    cw_json_set_flag(report, "proven", field->proven);
    return report;
}

/* A struct has no bytes of its own, but its stride and bank can be wrong: its members' checks
 * speak for it. */
static void judge_holder(const verifying *job, cw_field *holder, json_t *reports) {
    g_autoptr(GArray) checks = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < holder->members->len; i++) {
        const evidence *seen = g_hash_table_lookup(job->evidence, holder->members->pdata[i]);
        if (seen)
            g_array_append_vals(checks, seen->checks->data, seen->checks->len);
    }
    json_auto_t *names = list_lookalikes(job, holder, &(evidence){.checks = checks});
    if (checks->len && json_array_size(names))
        json_object_set(reports, holder->path, names);
}

static GHashTable *new_evidence(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, free_evidence);
}

/* Both proofs loaded the same files, so their fields are in the same order. */
static void list_disagreements(const verifying *first, const verifying *second, json_t *paths) {
    const GPtrArray *ours = first->proof->play->profile->fields->all;
    const GPtrArray *theirs = second->proof->play->profile->fields->all;
    for (guint i = 0; i < MIN(ours->len, theirs->len); i++) {
        const evidence *here = g_hash_table_lookup(first->evidence, ours->pdata[i]);
        const evidence *there = g_hash_table_lookup(second->evidence, theirs->pdata[i]);
        if (here && there ? here->trace != there->trace : here != there)
            json_array_append_new(paths, json_string(((cw_field *)ours->pdata[i])->path));
    }
}

/* Plays the proof once more with other options. `disagreements` may be NULL. */
static bool check_again(const verifying *first, const cw_play_options *options, const char *setting,
                        json_t *failures, json_t *disagreements, cw_error *error) {
    g_autoptr(cw_proof) proof = cw_proof_play(first->proof->play->console->rom, options, error);
    if (!proof)
        return false;
    g_autoptr(GHashTable) seen = new_evidence();
    verifying job = {.proof = proof, .evidence = seen};
    run_checks(&job, setting, failures);
    if (disagreements)
        list_disagreements(first, &job, disagreements);
    return true;
}

static void check_under_hints(const verifying *job, cw_play_options options, json_t *failures) {
    options.speed = CW_SPEED_TURBO;
    cw_error error;
    if (!check_again(job, &options, ", at turbo speed", failures, NULL, &error))
        add_failure(failures, "the proof, at turbo speed", error.message);
}

static json_t *check_on_core(const verifying *job, cw_play_options options, const char *core,
                             json_t *failures, cw_error *error) {
    options.core = core;
    json_auto_t *disagreements = json_array();
    g_autofree char *name = g_utf8_make_valid(core, -1);
    g_autofree char *setting = g_strconcat(", on ", name, NULL);
    return check_again(job, &options, setting, failures, disagreements, error)
               ? json_pack("{ss sO}", "name", name, "disagreements", disagreements)
               : NULL;
}

static json_t *judge_fields(verifying *job, json_t *holders, guint *proven) {
    const cw_fields *fields = job->proof->play->profile->fields;
    json_t *reports = json_array();
    for (guint i = 0; i < fields->all->len; i++) {
        cw_field *field = fields->all->pdata[i];
        if (cw_field_needs_proof(field))
            json_array_append_new(reports, judge(job, field));
        else
            judge_holder(job, field, holders);
        *proven += field->proven;
    }
    g_autoptr(GList) sheets =
        g_list_sort(g_hash_table_get_keys(fields->gallery.fonts), (GCompareFunc)strcmp);
    for (const GList *name = sheets; name; name = name->next)
        json_array_append_new(
            reports,
            judge_font(job, name->data, g_hash_table_lookup(fields->gallery.fonts, name->data)));
    return reports;
}

static bool all_proven(const json_t *reports) {
    for (size_t i = 0; i < json_array_size(reports); i++)
        if (!cw_json_flag(json_array_get(reports, i), "proven"))
            return false;
    return json_array_size(reports) > 0;
}

json_t *cw_verify(cw_rom *rom, const cw_play_options *options, const char *second_core,
                  cw_error *error) {
    cw_play_options plain = *options;
    plain.speed = options->speed == CW_SPEED_TURBO ? CW_SPEED_EXACT : options->speed;
    g_autoptr(cw_proof) proof = cw_proof_play(rom, &plain, error);
    if (!proof)
        return NULL;
    cw_profile *profile = proof->play->profile;
    g_autoptr(GHashTable) seen = new_evidence();
    verifying job = {.proof = proof, .evidence = seen};
    json_auto_t *failures = json_array();
    json_auto_t *second = NULL;
    run_checks(&job, "", failures);
    if (!json_array_size(failures) && (profile->hints.idle_loop || profile->hints.skip[0]))
        check_under_hints(&job, plain, failures);
    if (second_core && !(second = check_on_core(&job, plain, second_core, failures, error)))
        return NULL;

    guint proven = 0;
    json_auto_t *holders = json_object();
    json_auto_t *fields =
        json_array_size(failures) ? json_array() : judge_fields(&job, holders, &proven);
    if (!(proven ? cw_receipt_write : cw_receipt_withdraw)(profile, rom, error))
        return NULL;
    return json_pack("{sb so so so sO* sI si sO sO sO sb}", "verified", all_proven(fields),
                     "profile", cw_settings_profile(profile), "rom", cw_settings_rom(rom), "core",
                     cw_settings_core(proof->play->console->core), "second_core", second, "frames",
                     (json_int_t)proof->frames, "checks", (int)proof->checks->len, "failures",
                     failures, "fields", fields, "indistinguishable", holders, "receipt",
                     proven > 0);
}
