#include "runtime/profile/receipt.h"

#include <stdlib.h>

enum { RECEIPT_FORMAT = 1 };

static char *receipt_path(const cw_profile *profile) {
    return g_build_filename(profile->sandbox->dir, "verified.json", NULL);
}

/* NULL if there is none, or none that can be read. */
static json_t *read_receipt(const cw_profile *profile) {
    g_autofree char *path = receipt_path(profile);
    g_autoptr(GString) text = cw_file_read_text(path, "receipt", CW_SANDBOX_FILE_SIZE, NULL);
    json_auto_t *receipt = text ? json_loads(text->str, 0, NULL) : NULL;
    bool fit = cw_json_int(receipt, "format", 0) == RECEIPT_FORMAT &&
               json_is_object(json_object_get(receipt, "roms"));
    return fit ? json_incref(receipt) : NULL;
}

static const char *fault_of(const cw_profile *profile, const json_t *receipt, const json_t *entry) {
    if (!receipt)
        return "it has no readable verified.json";
    if (!entry)
        return "its receipt does not cover this ROM";
    if (g_strcmp0(cw_json_text(entry, "profile_sha256"), profile->digest) != 0)
        return "it was edited after its proof passed";
    return NULL;
}

/* A sheet's entry has a 1 for each glyph that was proven, and a 0 for each other. */
static void apply_glyphs(void *name, void *sheet, void *entries) {
    cw_font *font = sheet;
    const char *marks = cw_json_text(entries, name) ?: "";
    for (guint i = 0; i < font->texts->len && marks[i]; i++)
        font->proven[i] = marks[i] == '1';
}

static void record_glyphs(void *name, void *sheet, void *entries) {
    const cw_font *font = sheet;
    char marks[CW_MAX_GLYPHS + 1] = "";
    for (guint i = 0; i < font->texts->len; i++)
        marks[i] = font->proven[i] ? '1' : '0';
    json_object_set_new(entries, name, json_string(marks));
}

bool cw_receipt_apply(cw_profile *profile, const cw_rom *rom, cw_error *error) {
    json_auto_t *receipt = read_receipt(profile);
    const json_t *entry = json_object_get(json_object_get(receipt, "roms"), rom->sha256);
    const char *fault = fault_of(profile, receipt, entry);
    if (fault)
        return cw_fail(error, CW_SEMANTIC_STATE_UNAVAILABLE,
                       "The profile %s in %s is not verified: %s. Run `cartwright profile verify`, "
                       "or pass --draft.",
                       profile->id, profile->sandbox->dir, fault);

    g_autoptr(GHashTable) proven = g_hash_table_new(g_str_hash, g_str_equal);
    const json_t *paths = json_object_get(entry, "fields");
    for (size_t i = 0; i < json_array_size(paths); i++)
        g_hash_table_add(proven, (char *)json_string_value(json_array_get(paths, i)) ?: "");
    for (guint i = 0; i < profile->fields->all->len; i++) {
        cw_field *field = profile->fields->all->pdata[i];
        field->proven = g_hash_table_contains(proven, field->path);
    }
    g_hash_table_foreach(profile->fields->gallery.fonts, apply_glyphs,
                         json_object_get(entry, "glyphs"));
    profile->fields->gated = profile->verified = true;
    return true;
}

static bool write_receipt(const cw_profile *profile, const json_t *receipt, cw_error *error) {
    g_autofree char *path = receipt_path(profile);
    g_autofree char *json = json_dumps(receipt, JSON_INDENT(2) | JSON_SORT_KEYS);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    return cw_file_write(path, text, strlen(text), error);
}

bool cw_receipt_write(const cw_profile *profile, const cw_rom *rom, cw_error *error) {
    json_t *paths = json_array();
    for (guint i = 0; i < profile->fields->all->len; i++) {
        const cw_field *field = profile->fields->all->pdata[i];
        if (field->proven)
            json_array_append_new(paths, json_string(field->path));
    }
    json_auto_t *receipt =
        read_receipt(profile) ?: json_pack("{si s{}}", "format", RECEIPT_FORMAT, "roms");
    json_t *entry = json_pack("{ss so}", "profile_sha256", profile->digest, "fields", paths);
    json_auto_t *glyphs = json_object();
    g_hash_table_foreach(profile->fields->gallery.fonts, record_glyphs, glyphs);
    if (json_object_size(glyphs))
        json_object_set(entry, "glyphs", glyphs);
    json_object_set_new(json_object_get(receipt, "roms"), rom->sha256, entry);
    return write_receipt(profile, receipt, error);
}

bool cw_receipt_withdraw(const cw_profile *profile, const cw_rom *rom, cw_error *error) {
    json_auto_t *receipt = read_receipt(profile);
    return json_object_del(json_object_get(receipt, "roms"), rom->sha256) != 0 ||
           write_receipt(profile, receipt, error);
}
