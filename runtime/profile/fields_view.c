/* Fields as Lua sees them: `m.party[1].hp`. A view of a struct or an array reads nothing until it
 * is indexed, and pointers are followed on the way. */
#include "runtime/profile/fields.h"

static const char VIEW[] = "cartwright.view";

static cw_fields *fields_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(1));
}

static void push_view(lua_State *lua, cw_place place) {
    *(cw_place *)lua_newuserdatauv(lua, sizeof place, 0) = place;
    lua_rawgetp(lua, LUA_REGISTRYINDEX, VIEW);
    lua_setmetatable(lua, -2);
}

void cw_fields_push_view(lua_State *lua, const cw_fields *fields, const cw_memory *memory) {
    push_view(lua, cw_place_root(fields, memory));
}

static void push_target(lua_State *lua, cw_fields *fields, cw_place pointer, int bank) {
    if (cw_place_follow(lua, fields, &pointer, bank))
        cw_place_push(lua, fields, pointer);
    else
        lua_pushnil(lua);
}

/* A pointer whose target's bank is "given" reads as a function of the bank. */
static int follow_in_bank(lua_State *lua) {
    const cw_place *pointer = lua_touserdata(lua, lua_upvalueindex(2));
    push_target(lua, fields_of(lua), *pointer, (int)CLAMP(luaL_checkinteger(lua, 1), 0, INT16_MAX));
    return 1;
}

void cw_place_push(lua_State *lua, cw_fields *fields, cw_place place) {
    const cw_field *field = place.field;
    if (place.is_array || field->type == CW_FIELD_STRUCT) {
        push_view(lua, place);
    } else if (field->type == CW_FIELD_TEXT) {
        cw_place_push_text(lua, fields, &place);
    } else if (field->type == CW_FIELD_DERIVED) {
        cw_place_push_derived(lua, fields, &place);
    } else if (field->sight) {
        cw_place_push_sight(lua, fields, &place);
    } else if (field->is_flag) {
        lua_pushboolean(lua, cw_place_number(lua, fields, &place) != 0);
    } else if (field->type == CW_FIELD_NUMBER) {
        lua_pushinteger(lua, cw_place_number(lua, fields, &place));
    } else if (field->target->layout.bank != CW_BANK_GIVEN) {
        push_target(lua, fields, place, 0);
    } else {
        lua_pushlightuserdata(lua, fields);
        push_view(lua, place);
        lua_pushcclosure(lua, follow_in_bank, 2);
    }
}

/* The arguments (array, from, count) of a method: the array, moved to its element `from`. */
static cw_place check_range(lua_State *lua, uint32_t *count) {
    cw_place array = *(cw_place *)luaL_checkudata(lua, 1, VIEW);
    luaL_argcheck(lua, array.is_array, 1, "not an array");
    const cw_field *field = array.field;
    lua_Integer from = luaL_optinteger(lua, 2, field->first);
    lua_Integer skipped = CLAMP(from, INT32_MIN, INT32_MAX) - field->first;
    lua_Integer wanted = luaL_optinteger(lua, 3, field->count - skipped);
    if (skipped < 0 || wanted < 0 || wanted > field->count - skipped)
        luaL_error(lua, "%I elements from %I are not all in %s", wanted, from, field->path);
    cw_sandbox_charge(lua, wanted);
    *count = (uint32_t)wanted;
    return cw_place_element(&array, (uint32_t)skipped);
}

/* array:list(from, count): the elements as a Lua list. */
static int array_list(lua_State *lua) {
    uint32_t count;
    cw_place start = check_range(lua, &count);
    lua_createtable(lua, (int)count, 0);
    for (uint32_t i = 0; i < count; i++) {
        cw_place_push(lua, fields_of(lua), cw_place_element(&start, i));
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

/* array:bytes(from, count): the elements' low bytes as a string. */
static int array_bytes(lua_State *lua) {
    uint32_t count;
    cw_place start = check_range(lua, &count);
    luaL_argcheck(lua, start.field->type == CW_FIELD_NUMBER, 1, "not an array of numbers");
    luaL_Buffer bytes;
    char *out = luaL_buffinitsize(lua, &bytes, count);
    for (uint32_t i = 0; i < count; i++) {
        cw_place element = cw_place_element(&start, i);
        out[i] = (char)cw_place_number(lua, fields_of(lua), &element);
    }
    luaL_pushresultsize(&bytes, count);
    return 1;
}

static int index_array(lua_State *lua, const cw_place *array) {
    const cw_field *field = array->field;
    int is_whole;
    lua_Integer index = lua_tointegerx(lua, 2, &is_whole);
    if (!is_whole) {
        if (lua_rawget(lua, lua_upvalueindex(2)) == LUA_TNIL)
            return luaL_error(lua, "%s is an array: index it by a whole number", field->path);
    } else if (index < field->first || index >= field->first + (lua_Integer)field->count) {
        lua_pushnil(lua);
    } else {
        cw_place_push(lua, fields_of(lua),
                      cw_place_element(array, (uint32_t)(index - field->first)));
    }
    return 1;
}

static const cw_field *check_member(lua_State *lua, const cw_place *holder) {
    const char *name = luaL_checkstring(lua, 2), *path = holder->field->path;
    const cw_field *member =
        holder->is_array ? NULL : g_hash_table_lookup(holder->field->member_named, name);
    if (!member)
        luaL_error(lua, "no field %s%s%s is declared", path, *path ? "." : "", name);
    return member;
}

static int index_view(lua_State *lua) {
    const cw_place *place = lua_touserdata(lua, 1);
    if (place->is_array)
        return index_array(lua, place);
    cw_fields *fields = fields_of(lua);
    cw_place_push(lua, fields, cw_place_member(lua, fields, place, check_member(lua, place)));
    return 1;
}

static int view_length(lua_State *lua) {
    const cw_place *place = lua_touserdata(lua, 1);
    lua_pushinteger(lua, place->is_array ? place->field->count : 0);
    return 1;
}

static int refuse_write(lua_State *lua) {
    return luaL_error(lua, "a profile cannot write to memory");
}

/* is_valid(m, name) */
static int is_valid(lua_State *lua) {
    const cw_place *place = luaL_checkudata(lua, 1, VIEW);
    const cw_field *member = check_member(lua, place);
    lua_pushboolean(lua, cw_field_valid(lua, fields_of(lua), place->memory, member));
    return 1;
}

void cw_fields_open_views(lua_State *lua, cw_fields *fields) {
    static const luaL_Reg methods[] = {{"list", array_list}, {"bytes", array_bytes}, {0}};
    static const luaL_Reg events[] = {
        {"__index", index_view}, {"__len", view_length}, {"__newindex", refuse_write}, {0}};
    luaL_newmetatable(lua, VIEW);
    lua_pushlightuserdata(lua, fields);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, fields);
    luaL_setfuncs(lua, methods, 1);
    luaL_setfuncs(lua, events, 2);
    lua_pushstring(lua, VIEW);
    lua_setfield(lua, -2, "__metatable");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, VIEW);

    lua_pushlightuserdata(lua, fields);
    lua_pushcclosure(lua, is_valid, 1);
    lua_setglobal(lua, "is_valid");
}
