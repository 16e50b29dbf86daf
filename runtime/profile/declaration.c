#include "runtime/profile/declaration.h"

void cw_declaration_fail(const cw_declaration *declaration, const char *format, ...) {
    lua_State *lua = declaration->lua;
    va_list arguments;
    va_start(arguments, format);
    const char *problem = lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    cw_lua_refuse(lua, CW_PROFILE_ERROR, "%s/profile.lua: %s: %s.", cw_sandbox_of(lua)->dir,
                  declaration->place, problem);
}

static bool listed(const char *keys, const char *key) {
    size_t size = strlen(key);
    for (const char *at = keys; size && (at = strstr(at, key)); at++)
        if ((at == keys || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
            return true;
    return false;
}

int cw_declaration_push_names(const cw_declaration *declaration) {
    lua_State *lua = declaration->lua;
    int count = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, declaration->index); lua_rawseti(lua, -3, ++count)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            cw_declaration_fail(declaration, "every entry needs a name, as in `name = ...`");
        lua_copy(lua, -2, -1);
    }
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getfield(lua, -1, "table");
    lua_getfield(lua, -1, "sort");
    lua_pushvalue(lua, -4);
    lua_call(lua, 1, 0);
    lua_pop(lua, 2);
    return count;
}

cw_declaration cw_declaration_open(lua_State *lua, const char *place, const char *keys) {
    cw_declaration declaration = {lua, lua_gettop(lua), place};
    luaL_checkstack(lua, 12, "the declarations are nested too deeply");
    if (!lua_istable(lua, -1))
        cw_declaration_fail(&declaration, "it must be a table, not %s", luaL_typename(lua, -1));
    for (lua_pushnil(lua); keys && lua_next(lua, declaration.index); lua_pop(lua, 1))
        if (lua_type(lua, -2) != LUA_TSTRING || !listed(keys, lua_tostring(lua, -2)))
            cw_declaration_fail(&declaration, "unknown key `%s`; the keys here are: %s",
                                luaL_tolstring(lua, -2, NULL), keys);
    lua_settop(lua, declaration.index);
    return declaration;
}

bool cw_declaration_push(const cw_declaration *declaration, const char *key, int type) {
    lua_State *lua = declaration->lua;
    int found = lua_getfield(lua, declaration->index, key);
    if (found == LUA_TNIL)
        lua_pop(lua, 1);
    else if (found != type)
        cw_declaration_fail(declaration, "`%s` must be a %s, not a %s", key,
                            lua_typename(lua, type), lua_typename(lua, found));
    return found != LUA_TNIL;
}

void cw_declaration_require(const cw_declaration *declaration, const char *key) {
    if (lua_getfield(declaration->lua, declaration->index, key) == LUA_TNIL)
        cw_declaration_fail(declaration, "`%s` is missing; add it", key);
    lua_pop(declaration->lua, 1);
}

int64_t cw_declaration_int(const cw_declaration *declaration, const char *key, int64_t min,
                           int64_t max, int64_t otherwise) {
    if (!cw_declaration_push(declaration, key, LUA_TNUMBER))
        return otherwise;
    int is_whole;
    lua_Integer value = lua_tointegerx(declaration->lua, -1, &is_whole);
    if (!is_whole || value < min || value > max)
        cw_declaration_fail(declaration, "`%s` must be a whole number from %I to %I", key,
                            (lua_Integer)min, (lua_Integer)max);
    lua_pop(declaration->lua, 1);
    return value;
}

bool cw_declaration_flag(const cw_declaration *declaration, const char *key) {
    if (!cw_declaration_push(declaration, key, LUA_TBOOLEAN))
        return false;
    bool value = lua_toboolean(declaration->lua, -1);
    lua_pop(declaration->lua, 1);
    return value;
}

const char *cw_declaration_text(const cw_declaration *declaration, const char *key) {
    lua_State *lua = declaration->lua;
    if (!cw_declaration_push(declaration, key, LUA_TSTRING))
        return NULL;
    /* Anchored, since a metatable may have made the text up. */
    const char *text = lua_tostring(lua, -1);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    return text;
}

int cw_declaration_function(const cw_declaration *declaration, const char *key) {
    return cw_declaration_push(declaration, key, LUA_TFUNCTION)
               ? luaL_ref(declaration->lua, LUA_REGISTRYINDEX)
               : LUA_NOREF;
}
