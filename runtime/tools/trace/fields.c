#include "runtime/tools/trace/fields.h"

enum { MAX_VISITS = 1 << 16, MAX_DEPTH = 40, MAX_NAME_SIZE = 64 };

static json_t *describe_members(const cw_fields *fields, const cw_field *holder);

static uint32_t mask_of(const cw_field *field) {
    uint32_t mask = (uint32_t)(((UINT64_C(1) << field->bit_count) - 1) << field->layout.low_bit);
    return field->big_endian ? GUINT32_SWAP_LE_BE(mask) >> 8 * (4 - field->layout.width) : mask;
}

/* NULL for a field that has no bytes, or is not served. */
static json_t *describe(const cw_fields *fields, const cw_field *field) {
    if (!cw_field_has_address(field) || field->layout.bank == CW_BANK_GIVEN ||
        (fields->gated && cw_field_needs_proof(field) && !field->proven))
        return NULL;
    json_t *node = json_object();
    cw_json_set_text(node, "name", field->name);
    cw_json_set_int(node, "offset", field->layout.offset);
    if (field->layout.bank >= 0)
        cw_json_set_int(node, "bank", field->layout.bank);
    if (field->count) {
        cw_json_set_int(node, "count", field->count);
        cw_json_set_int(node, "first", field->first);
        cw_json_set_int(node, "stride", field->layout.stride);
    }
    if (field->type == CW_FIELD_STRUCT) {
        json_object_set_new(node, "members", describe_members(fields, field));
        return node;
    }
    cw_json_set_int(node, "size", field->size);
    if (field->bit_count)
        cw_json_set_int(node, "mask", mask_of(field));
    if (field->type == CW_FIELD_POINTER && !field->big_endian)
        json_object_set_new(node, "target", describe(fields, field->target));
    return node;
}

static json_t *describe_members(const cw_fields *fields, const cw_field *holder) {
    json_t *list = json_array();
    for (guint i = 0; i < holder->members->len; i++)
        json_array_append_new(list, describe(fields, holder->members->pdata[i]));
    return list;
}

json_t *cw_trace_fields_describe(const cw_profile *profile) {
    return describe_members(profile->fields, profile->fields->root);
}

typedef struct walking {
    const GArray *ram;
    GArray *located;
    GString *path;
    int visits_left, depth;
} walking;

static bool walk_field(walking *walk, const json_t *node, uint32_t base, int bank);

static bool walk_members(walking *walk, const json_t *members, uint32_t base, int bank) {
    size_t length = walk->path->len;
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        g_string_append(walk->path, length ? "." : "");
        const char *name = cw_json_text(member, "name") ?: "?";
        g_string_append_len(walk->path, name, (gssize)strnlen(name, MAX_NAME_SIZE));
        if (!walk_field(walk, member, base, bank))
            return false;
        g_string_truncate(walk->path, length);
    }
    return true;
}

static uint32_t target_of(const cw_trace_field *pointer) {
    uint32_t target = 0;
    memcpy(&target, pointer->bank->bytes + pointer->offset, MIN(pointer->size, sizeof target));
    return target;
}

static bool walk_element(walking *walk, const json_t *node, uint32_t address, int bank) {
    const json_t *members = json_object_get(node, "members");
    if (members)
        return walk_members(walk, members, address, bank);
    const cw_trace_bank *home = cw_trace_ram_find(walk->ram, address, bank)
                                    ?: cw_trace_ram_find(walk->ram, address, CW_BANK_MAPPED);
    if (!home)
        return true;
    const json_t *target = json_object_get(node, "target");
    cw_trace_field field = {.path = g_strdup(walk->path->str),
                            .bank = home,
                            .offset = address - home->address,
                            .mask = (uint32_t)cw_json_int(node, "mask", 0),
                            .is_pointer = target};
    field.size = MIN((uint32_t)cw_json_int(node, "size", 1), home->size - field.offset);
    field.target = target ? target_of(&field) : 0;
    g_array_append_val(walk->located, field);
    return !field.target || walk_field(walk, target, field.target, bank);
}

static bool walk_field(walking *walk, const json_t *node, uint32_t base, int bank) {
    uint32_t address = base + (uint32_t)cw_json_int(node, "offset", 0);
    uint32_t count = cw_json_int(node, "count", 0);
    size_t length = walk->path->len;
    bank = (int)cw_json_int(node, "bank", bank);
    bool going = ++walk->depth <= MAX_DEPTH;
    /* An array outside RAM is passed over whole: tables in the ROM are many and long. */
    bool in_ram = !count || cw_trace_ram_find(walk->ram, address, CW_BANK_MAPPED);
    for (uint32_t i = 0; going && in_ram && i < MAX(count, 1); i++) {
        if (count)
            g_string_append_printf(walk->path, "[%" PRIu32 "]",
                                   (uint32_t)cw_json_int(node, "first", 0) + i);
        going = walk->visits_left-- > 0 && walk_element(walk, node, address, bank);
        address += (uint32_t)cw_json_int(node, "stride", 0);
        g_string_truncate(walk->path, length);
    }
    walk->depth--;
    return going;
}

static bool has_moved(const GArray *located) {
    for (guint i = 0; i < located->len; i++) {
        const cw_trace_field *field = &g_array_index(located, cw_trace_field, i);
        if (field->is_pointer && field->target != target_of(field))
            return true;
    }
    return false;
}

static void clear_field(void *field) {
    g_free(((cw_trace_field *)field)->path);
}

void cw_trace_fields_locate(cw_trace_fields *fields, const GArray *ram) {
    if (!fields->located) {
        fields->located = g_array_new(FALSE, FALSE, sizeof(cw_trace_field));
        g_array_set_clear_func(fields->located, clear_field);
    }
    /* RAM of another size has its banks elsewhere. */
    if (fields->ram_size == cw_trace_ram_size(ram) && !has_moved(fields->located))
        return;
    fields->ram_size = cw_trace_ram_size(ram);
    g_autoptr(GString) path = g_string_new("");
    walking walk = {ram, g_array_set_size(fields->located, 0), path, MAX_VISITS, 0};
    walk_members(&walk, fields->described, 0, CW_BANK_MAPPED);
}
