/* Walking the tree of fields over a memory, and decoding what lies there. */
#include "runtime/profile/fields.h"

G_NORETURN static void refuse_transition(lua_State *lua, const cw_field *field, const char *why) {
    cw_lua_refuse(lua, CW_STATE_IN_TRANSITION,
                  "The field %s %s at this moment. Advance a few frames and ask again.",
                  field->path, why);
}

/* For a reading that depends on more than bytes of memory. */
static void spoil_footprint(const cw_fields *fields) {
    if (fields->footprint)
        fields->footprint->spoiled = true;
}

G_NORETURN static void refuse_outside(lua_State *lua, const cw_fields *fields,
                                      const cw_field *field, const char *why) {
    spoil_footprint(fields);
    refuse_transition(lua, field, why);
}

static void check_proven(lua_State *lua, const cw_fields *fields, const cw_field *field) {
    if (fields->gated && !field->proven)
        cw_lua_refuse(lua, CW_SEMANTIC_STATE_UNAVAILABLE,
                      "The field %s was not proven on this ROM, so it is not served.", field->path);
}

static void report(const cw_fields *fields, const cw_place *place, int64_t value) {
    if (fields->watcher)
        fields->watcher(place, value, fields->watcher_context);
}

cw_place cw_place_root(const cw_fields *fields, const cw_memory *memory) {
    return (cw_place){.field = fields->root, .memory = memory, .bank = CW_BANK_MAPPED};
}

bool cw_field_valid(lua_State *lua, cw_fields *fields, const cw_memory *memory,
                    const cw_field *field) {
    cw_guard *guard = field->guard;
    if (!guard || (guard->memory == memory && guard->reading == fields->reading))
        return !guard || guard->holds;
    luaL_checkstack(lua, 4, "fields depend on each other too deeply");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, guard->function);
    cw_fields_push_view(lua, fields, memory);
    /* It holds while it is being asked, so that it can read the fields that it guards. */
    *guard = (cw_guard){guard->function, memory, fields->reading, true};
    int status = lua_pcall(lua, 1, 1, 0);
    guard->holds = status == LUA_OK && lua_toboolean(lua, -1);
    if (status != LUA_OK && cw_lua_refusal_status(lua, -1) != CW_STATE_IN_TRANSITION) {
        guard->memory = NULL;
        lua_error(lua);
    }
    lua_pop(lua, 1);
    return guard->holds;
}

cw_place cw_place_member(lua_State *lua, cw_fields *fields, const cw_place *holder,
                         const cw_field *member) {
    if (!cw_field_valid(lua, fields, holder->memory, member))
        refuse_transition(lua, member, "is not valid");
    return (cw_place){.field = member,
                      .memory = holder->memory,
                      .address = holder->address + member->layout.offset,
                      .bank = member->layout.bank >= 0 ? member->layout.bank : holder->bank,
                      .is_array = member->count > 0};
}

cw_place cw_place_element(const cw_place *array, uint32_t index) {
    cw_place element = *array;
    element.address += index * array->field->layout.stride;
    element.is_array = false;
    return element;
}

static int64_t decode_bcd(lua_State *lua, const cw_field *field, uint64_t raw) {
    int64_t value = 0;
    for (int shift = field->layout.width * 8 - 4; shift >= 0; shift -= 4) {
        if ((raw >> shift & 15) > 9)
            refuse_transition(lua, field, "holds no decimal number");
        value = value * 10 + (int64_t)(raw >> shift & 15);
    }
    return value;
}

int64_t cw_place_number(lua_State *lua, const cw_fields *fields, const cw_place *place) {
    const cw_field *field = place->field;
    check_proven(lua, fields, field);
    uint8_t spanning[4];
    size_t width = (size_t)field->layout.width, left = 0;
    const uint8_t *bytes = cw_memory_at(place->memory, place->address, place->bank, &left);
    if (left < width) {
        if (cw_memory_read(place->memory, place->address, place->bank, spanning, width) < width)
            refuse_outside(lua, fields, field, "lies outside memory");
        bytes = spanning;
    }
    if (fields->footprint)
        cw_footprint_add(fields->footprint, place->address, place->bank, bytes, width);
    uint64_t raw = 0;
    for (size_t i = 0; i < width; i++)
        raw = raw << 8 | bytes[field->big_endian ? i : width - 1 - i];

    int bits = field->bit_count ?: (int)width * 8;
    int64_t value = (int64_t)(raw >> field->layout.low_bit & ((UINT64_C(1) << bits) - 1));
    if (field->is_bcd)
        value = decode_bcd(lua, field, raw);
    else if (field->layout.is_signed && value >> (bits - 1))
        value -= INT64_C(1) << bits;
    report(fields, place, value);
    return value;
}

void cw_place_push_text(lua_State *lua, const cw_fields *fields, const cw_place *place) {
    const cw_field *field = place->field;
    check_proven(lua, fields, field);
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    const uint8_t *byte = NULL;
    for (size_t i = 0, left = 0; i < field->size; i++, byte++, left--) {
        if (!left &&
            !(byte = cw_memory_at(place->memory, place->address + (uint32_t)i, place->bank, &left)))
            refuse_outside(lua, fields, field, "lies outside memory");
        if (fields->footprint)
            cw_footprint_add(fields->footprint, place->address + (uint32_t)i, place->bank, byte, 1);
        if (*byte == field->terminator)
            break;
        if (field->charset)
            luaL_addstring(&text, field->charset[*byte] ?: CW_UNKNOWN_CHARACTER);
        else if (g_ascii_isprint(*byte) || *byte == '\n')
            luaL_addchar(&text, (char)*byte);
        else
            luaL_addstring(&text, CW_UNKNOWN_CHARACTER);
    }
    luaL_pushresult(&text);
    report(fields, place, g_str_hash(lua_tostring(lua, -1)));
}

void cw_place_push_sight(lua_State *lua, const cw_fields *fields, const cw_place *place) {
    check_proven(lua, fields, place->field);
    spoil_footprint(fields);
    report(fields, place,
           cw_sight_push(lua, place->field->sight, place->memory->screen, fields->gated));
}

void cw_place_push_derived(lua_State *lua, cw_fields *fields, const cw_place *place) {
    check_proven(lua, fields, place->field);
    luaL_checkstack(lua, 4, "fields depend on each other too deeply");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, place->field->derive);
    cw_fields_push_view(lua, fields, place->memory);
    lua_call(lua, 1, 1);
    report(fields, place, 0);
}

bool cw_place_follow(lua_State *lua, const cw_fields *fields, cw_place *place, int given_bank) {
    const cw_field *pointer = place->field, *target = pointer->target;
    uint32_t address = (uint32_t)cw_place_number(lua, fields, place);
    if (address == 0 && pointer->nullable)
        return false;
    const cw_region *region = cw_memory_region(place->memory, address);
    if (address == 0 || !region || strcmp(region->name, pointer->region) != 0)
        refuse_outside(lua, fields, pointer, "points outside its region");

    int bank = target->layout.bank;
    if (bank == CW_BANK_GIVEN)
        bank = given_bank;
    else if (bank == CW_BANK_INHERITED)
        bank = region == cw_memory_region(place->memory, place->address) ? place->bank
                                                                         : CW_BANK_MAPPED;
    *place =
        (cw_place){target, place->memory, address + target->layout.offset, bank, target->count > 0};
    return true;
}
