/* Gambatte's savestate: five bytes of header, then for each field its label, a NUL, three bytes
 * of size, and the value. Sizes and numbers are big-endian. */
#include "drivers/libretro/worker/gambatte.h"

#include <string.h>

enum { HEADER_SIZE = 5, MAX_FIELDS = 256 };

static uint8_t *model;
static size_t model_size;
static cw_gambatte_field fields[MAX_FIELDS];
static size_t field_count;
static GHashTable *field_by_label;

static uint32_t read_number(const uint8_t *bytes, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* Moves `field` on to the next one and returns its label, or NULL if no whole field follows. */
static const char *next_field(const uint8_t *state, size_t size, cw_gambatte_field *field) {
    size_t at = MAX(field->offset + field->size, HEADER_SIZE);
    if (at >= size)
        return NULL;
    const char *label = (const char *)state + at;
    at += strnlen(label, size - at) + 1 + 3;
    if (at > size)
        return NULL;
    *field = (cw_gambatte_field){at, read_number(state + at - 3, 3)};
    return field->size <= size - at ? label : NULL;
}

bool cw_gambatte_index_fields(const uint8_t *state, size_t size) {
    model = g_memdup2(state, size);
    model_size = size;
    field_by_label = g_hash_table_new(g_str_hash, g_str_equal);
    cw_gambatte_field field = {0};
    for (const char *label;
         field_count < MAX_FIELDS && (label = next_field(model, size, &field));) {
        fields[field_count] = field;
        g_hash_table_insert(field_by_label, (char *)label, &fields[field_count++]);
    }
    return field.offset + field.size == size;
}

void cw_gambatte_upgrade_state(GByteArray *state) {
    size_t size = cw_host.core.serialize_size();
    if (size == state->len)
        return;
    g_autofree uint8_t *upgraded = g_malloc0(size);
    cw_host.core.serialize(upgraded, size);
    if (!model)
        cw_gambatte_index_fields(upgraded, size);
    cw_gambatte_field old = {0};
    for (const char *label; (label = next_field(state->data, state->len, &old));) {
        const cw_gambatte_field *field = g_hash_table_lookup(field_by_label, label);
        if (field && field->size == old.size)
            memcpy(upgraded + field->offset, state->data + old.offset, old.size);
        else if (field)
            return; /* unchanged, so that the core refuses it */
    }
    g_byte_array_append(g_byte_array_set_size(state, 0), upgraded, size);
}

bool cw_gambatte_has_same_fields(const uint8_t *state, size_t size) {
    if (size != model_size)
        return false;
    for (size_t i = 0, at = 0; i < field_count; at = fields[i].offset + fields[i].size, i++)
        if (memcmp(state + at, model + at, fields[i].offset - at) != 0)
            return false;
    return true;
}

cw_gambatte_field cw_gambatte_field_named(const char *label) {
    const cw_gambatte_field *field = g_hash_table_lookup(field_by_label, label);
    g_assert(field);
    return *field;
}

uint32_t cw_gambatte_get(const uint8_t *state, const char *label) {
    cw_gambatte_field field = cw_gambatte_field_named(label);
    return read_number(state + field.offset, field.size);
}

void cw_gambatte_set(uint8_t *state, const char *label, uint32_t value) {
    cw_gambatte_field field = cw_gambatte_field_named(label);
    for (size_t i = field.size; i-- > 0; value >>= 8)
        state[field.offset + i] = value;
}
