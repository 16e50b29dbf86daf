#include "runtime/profile/lua_json.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_DEPTH = 32, MAX_VALUES = 1000000, MAX_TEXT_SIZE = 16 * 1024 * 1024 };

static const char REFUSAL[] = "cartwright.refusal";

typedef struct conversion {
    lua_State *lua;
    size_t values, text_size;
    cw_error *error;
} conversion;

static json_t *convert(conversion *job, int index, int depth);

static json_t *unfit(conversion *job, const char *what) {
    cw_error_set(job->error, CW_INVALID_ARGUMENT, "%s cannot be passed on as JSON.", what);
    return NULL;
}

/* Converts and pops the value on top. */
static json_t *convert_top(conversion *job, int depth) {
    json_t *value = convert(job, lua_gettop(job->lua), depth + 1);
    lua_pop(job->lua, 1);
    return value;
}

static json_t *convert_list(conversion *job, int index, size_t count, int depth) {
    json_auto_t *list = json_array();
    for (size_t i = 1; i <= count; i++) {
        if (lua_rawgeti(job->lua, index, (lua_Integer)i) == LUA_TNIL) {
            lua_pop(job->lua, 1);
            return unfit(job, "A list with a gap");
        }
        if (json_array_append_new(list, convert_top(job, depth)) != 0)
            return NULL;
    }
    return json_incref(list);
}

typedef struct member {
    const char *key;
    json_t *value;
} member;

static int by_key(const void *a, const void *b) {
    return strcmp(((const member *)a)->key, ((const member *)b)->key);
}

static json_t *convert_object(conversion *job, int index, size_t count, int depth) {
    g_autofree member *members = g_new(member, count);
    size_t filled = 0;
    for (lua_pushnil(job->lua); lua_next(job->lua, index); filled++) {
        members[filled].key = lua_tostring(job->lua, -2);
        if (!(members[filled].value = convert_top(job, depth))) {
            lua_pop(job->lua, 1);
            break;
        }
    }
    qsort(members, filled, sizeof *members, by_key);
    json_auto_t *object = json_object();
    for (size_t i = 0; i < filled; i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return filled == count ? json_incref(object) : NULL;
}

static json_t *convert_table(conversion *job, int index, int depth) {
    if (depth > MAX_DEPTH || !lua_checkstack(job->lua, 4))
        return unfit(job, "A table that holds itself, or is nested too deeply,");
    size_t count = 0, named = 0;
    for (lua_pushnil(job->lua); lua_next(job->lua, index); lua_pop(job->lua, 1)) {
        count++;
        named += lua_type(job->lua, -2) == LUA_TSTRING;
    }
    if (named == 0)
        return convert_list(job, index, count, depth);
    return named == count ? convert_object(job, index, count, depth)
                          : unfit(job, "A table with both names and numbers as keys");
}

static json_t *convert_number(conversion *job, int index) {
    lua_Number number = lua_tonumber(job->lua, index);
    int is_whole;
    lua_Integer whole = lua_tointegerx(job->lua, index, &is_whole);
    if (is_whole)
        return json_integer(whole);
    return isfinite(number) ? json_real(number) : unfit(job, "A number that is not finite");
}

static json_t *convert_string(conversion *job, int index) {
    size_t size;
    const char *text = lua_tolstring(job->lua, index, &size);
    if ((job->text_size += size) > MAX_TEXT_SIZE)
        return unfit(job, "More than 16 MiB of text");
    if (g_utf8_validate_len(text, size, NULL))
        return json_stringn_nocheck(text, size);
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
    return json_string(valid);
}

static json_t *convert(conversion *job, int index, int depth) {
    if (++job->values > MAX_VALUES)
        return unfit(job, "More than a million values");
    switch (lua_type(job->lua, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return json_null();
    case LUA_TBOOLEAN: return json_boolean(lua_toboolean(job->lua, index));
    case LUA_TNUMBER: return convert_number(job, index);
    case LUA_TSTRING: return convert_string(job, index);
    case LUA_TTABLE: return convert_table(job, index, depth);
    case LUA_TFUNCTION: return unfit(job, "A function");
    default: return unfit(job, "A struct or array of fields, as opposed to its values,");
    }
}

json_t *cw_lua_to_json(lua_State *lua, int index, cw_error *error) {
    return convert(&(conversion){.lua = lua, .error = error}, lua_absindex(lua, index), 0);
}

static void push_list(lua_State *lua, const json_t *list) {
    lua_createtable(lua, (int)json_array_size(list), 0);
    for (size_t i = 0; i < json_array_size(list); i++) {
        cw_lua_push_json(lua, json_array_get(list, i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}

static void push_object(lua_State *lua, const json_t *object) {
    lua_createtable(lua, 0, (int)json_object_size(object));
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        cw_lua_push_json(lua, value);
        lua_setfield(lua, -2, key);
    }
}

void cw_lua_push_json(lua_State *lua, const json_t *value) {
    luaL_checkstack(lua, 3, "JSON is nested too deeply");
    switch (value ? json_typeof(value) : JSON_NULL) {
    case JSON_OBJECT: push_object(lua, value); break;
    case JSON_ARRAY: push_list(lua, value); break;
    case JSON_STRING:
        lua_pushlstring(lua, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER: lua_pushinteger(lua, json_integer_value(value)); break;
    case JSON_REAL: lua_pushnumber(lua, json_real_value(value)); break;
    case JSON_NULL: lua_pushnil(lua); break;
    default: lua_pushboolean(lua, json_is_true(value));
    }
}

static int release_box(lua_State *lua) {
    json_decrefp(lua_touserdata(lua, 1));
    return 0;
}

json_t **cw_lua_new_json_box(lua_State *lua) {
    json_t **box = lua_newuserdatauv(lua, sizeof(json_t *), 0);
    *box = NULL;
    if (luaL_newmetatable(lua, "cartwright.json")) {
        lua_pushcfunction(lua, release_box);
        lua_setfield(lua, -2, "__close");
    }
    lua_setmetatable(lua, -2);
    lua_toclose(lua, -1);
    return box;
}

static int refusal_to_string(lua_State *lua) {
    lua_getfield(lua, 1, "code");
    lua_getfield(lua, 1, "message");
    lua_pushfstring(lua, "%s: %s", lua_tostring(lua, -2), lua_tostring(lua, -1));
    return 1;
}

void cw_lua_make_refusal(lua_State *lua, cw_status status, const char *message) {
    lua_pushstring(lua, cw_status_code(status));
    lua_setfield(lua, -2, "code");
    lua_pushstring(lua, message);
    lua_setfield(lua, -2, "message");
    if (luaL_newmetatable(lua, REFUSAL)) {
        lua_pushcfunction(lua, refusal_to_string);
        lua_setfield(lua, -2, "__tostring");
        lua_pushstring(lua, REFUSAL);
        lua_setfield(lua, -2, "__metatable");
    }
    lua_setmetatable(lua, -2);
}

void cw_lua_refuse(lua_State *lua, cw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    lua_createtable(lua, 0, 2);
    cw_lua_make_refusal(lua, status, message);
    lua_error(lua);
    abort(); /* lua_error does not return */
}

cw_status cw_status_named(const char *code) {
    for (cw_status status = CW_OK; code && cw_status_code(status); status++)
        if (strcmp(code, cw_status_code(status)) == 0)
            return status;
    return CW_OK;
}

cw_status cw_lua_refusal_status(lua_State *lua, int index) {
    if (!lua_istable(lua, index) || !lua_getmetatable(lua, index))
        return CW_OK;
    luaL_getmetatable(lua, REFUSAL);
    bool is_refusal = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    if (!is_refusal)
        return CW_OK;
    cw_status status = lua_getfield(lua, index, "code") == LUA_TSTRING
                           ? cw_status_named(lua_tostring(lua, -1))
                           : CW_OK;
    lua_pop(lua, 1);
    return status;
}
