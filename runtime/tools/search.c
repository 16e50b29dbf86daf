#include "runtime/tools/search.h"

static const struct {
    const char *name;
    cw_number_type type;
} types[] = {
    {"u8", {.width = 1}},
    {"s8", {1, .is_signed = true}},
    {"u16", {.width = 2}},
    {"s16", {2, .is_signed = true}},
    {"u32", {.width = 4}},
    {"s32", {4, .is_signed = true}},
    {"u16be", {2, .big_endian = true}},
    {"s16be", {2, .is_signed = true, .big_endian = true}},
    {"u32be", {4, .big_endian = true}},
    {"s32be", {4, .is_signed = true, .big_endian = true}},
    {"bcd1", {1, .is_bcd = true}},
    {"bcd2", {2, .is_bcd = true}},
    {"bcd3", {3, .is_bcd = true}},
    {"bcd4", {4, .is_bcd = true}},
    {"bcd2be", {2, .is_bcd = true, .big_endian = true}},
    {"bcd3be", {3, .is_bcd = true, .big_endian = true}},
    {"bcd4be", {4, .is_bcd = true, .big_endian = true}},
};

struct cw_search {
    const cw_memory *memory;
    cw_ram *ram;
    uint8_t *marked;
    uint32_t *kept, *kept_before; /* for each byte, one bit for each of `types` */
};

static bool parse_types(const char *list, uint32_t *wanted, cw_error *error) {
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", 0);
    for (char **name = names; *name; name++) {
        uint32_t named = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
            if (g_ascii_strcasecmp(g_strstrip(*name), types[i].name) == 0 ||
                g_ascii_strcasecmp(*name, "all") == 0)
                named |= 1U << i;
        if (!named)
            return cw_fail(error, CW_INVALID_ARGUMENT,
                           "Unknown type \"%s\". The types are all, u8, s8, u16, s16, u32, s32 and "
                           "bcd1 to bcd4; the wider ones take `be` for big-endian, as in u16be.",
                           *name);
        *wanted |= named;
    }
    return true;
}

cw_search *cw_search_new(const cw_memory *memory, const char *list, cw_error *error) {
    uint32_t wanted = 0;
    cw_ram *ram = parse_types(list, &wanted, error) ? cw_ram_new(memory, error) : NULL;
    if (!ram)
        return NULL;
    uint32_t *kept = g_new0(uint32_t, ram->size);
    for (size_t at = 0; at < ram->size; at++)
        for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
            if (wanted >> i & 1 && cw_ram_fits(ram, at, types[i].type.width))
                kept[at] |= 1U << i;
    cw_search search = {memory, ram, cw_ram_copy(ram, memory, NULL), kept,
                        g_memdup2(kept, ram->size * sizeof *kept)};
    return g_memdup2(&search, sizeof search);
}

void cw_search_free(cw_search *search) {
    if (!search)
        return;
    g_free(search->ram);
    g_free(search->marked);
    g_free(search->kept);
    g_free(search->kept_before);
    g_free(search);
}

void cw_search_mark(cw_search *search) {
    cw_ram_copy(search->ram, search->memory, search->marked);
}

static bool holds(cw_number_type type, const uint8_t *marked, const uint8_t *present,
                  cw_comparison comparison, int64_t operand) {
    int64_t before = 0, now;
    if (!cw_number_decode(type, present, &now) ||
        (comparison != CW_EQUALS && !cw_number_decode(type, marked, &before)))
        return false;
    switch (comparison) {
    case CW_CHANGED: return now != before;
    case CW_UNCHANGED: return now == before;
    case CW_UP: return now > before;
    case CW_DOWN: return now < before;
    default: return now - before == operand;
    }
}

void cw_search_keep(cw_search *search, cw_comparison comparison, int64_t operand) {
    uint8_t *present = cw_ram_copy(search->ram, search->memory, NULL);
    memcpy(search->kept_before, search->kept, search->ram->size * sizeof *search->kept);
    for (size_t at = 0; at < search->ram->size; at++)
        for (size_t i = 0; search->kept[at] >> i; i++)
            if (search->kept[at] >> i & 1 &&
                !holds(types[i].type, search->marked + at, present + at, comparison, operand))
                search->kept[at] &= ~(1U << i);
    g_free(search->marked);
    search->marked = present;
}

void cw_search_undo(cw_search *search) {
    memcpy(search->kept, search->kept_before, search->ram->size * sizeof *search->kept);
}

size_t cw_search_count(const cw_search *search) {
    size_t count = 0;
    for (size_t at = 0; at < search->ram->size; at++)
        count += search->kept[at] != 0;
    return count;
}

json_t *cw_search_list(const cw_search *search, size_t limit) {
    g_autofree uint8_t *present = cw_ram_copy(search->ram, search->memory, NULL);
    json_t *list = json_array();
    for (size_t at = 0; at < search->ram->size && json_array_size(list) < limit; at++) {
        if (!search->kept[at])
            continue;
        json_t *entry = cw_ram_describe(search->ram, at), *values = json_object();
        for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
            int64_t value;
            if (search->kept[at] >> i & 1 && cw_number_decode(types[i].type, present + at, &value))
                cw_json_set_int(values, types[i].name, value);
        }
        json_object_set_new(entry, "values", values);
        json_array_append_new(list, entry);
    }
    return list;
}
