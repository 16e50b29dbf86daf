#include "runtime/profile/declaration.h"

/* Where the table was made or, for one that has no line, the nearest table that holds it. */
static cw_origin origin_of(const cw_declaration *declaration) {
    lua_State *lua = declaration->lua;
    GHashTable *origins = cw_sandbox_of(lua)->origins;
    for (int i = declaration->index; origins && i > 0; i--) {
        const cw_origin *origin =
            lua_istable(lua, i) ? g_hash_table_lookup(origins, lua_topointer(lua, i)) : NULL;
        if (origin)
            return *origin;
    }
    return (cw_origin){0};
}

/* Lua knows only where a table begins. */
static int line_of_key(cw_origin origin, const char *key) {
    g_autoptr(GString) text = cw_file_read_text(origin.file, "file", CW_SANDBOX_FILE_SIZE, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text->str : "", "\n", 0);
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    g_autofree char *escaped = g_regex_escape_string(valid, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\s*=[^=]", escaped);
    for (int i = 0; lines[i]; i++)
        if (i + 1 >= origin.line && g_regex_match_simple(pattern, lines[i], 0, 0))
            return i + 1;
    return origin.line;
}

G_NORETURN static void fail_at(const cw_declaration *declaration, cw_origin origin,
                               const char *problem) {
    lua_State *lua = declaration->lua;
    const char *where = origin.file
                            ? lua_pushfstring(lua, "%s:%d", origin.file, origin.line)
                            : lua_pushfstring(lua, "%s/profile.lua", cw_sandbox_of(lua)->dir);
    if (origin.caller_file)
        where = lua_pushfstring(lua, "%s:%d, through %s", origin.caller_file, origin.caller_line,
                                where);
    cw_lua_refuse(lua, CW_PROFILE_ERROR, "%s: %s: %s%s", where, declaration->place, problem,
                  g_str_has_suffix(problem, ".") ? "" : ".");
}

G_NORETURN static void fail_on_key(const cw_declaration *declaration, const char *key,
                                   const char *keys) {
    cw_origin origin = origin_of(declaration);
    origin.line = origin.file ? line_of_key(origin, key) : 0;
    fail_at(
        declaration, origin,
        lua_pushfstring(declaration->lua, "unknown key `%s`; the keys here are: %s", key, keys));
}

const char *cw_declaration_file(const cw_declaration *declaration, const char *name) {
    char path[PATH_MAX];
    char *found = cw_sandbox_find(cw_sandbox_of(declaration->lua), name);
    if (!found)
        cw_declaration_fail(declaration,
                            "there is no file %s in the profile's folder; put it there", name);
    g_strlcpy(path, found, sizeof path);
    g_free(found);
    return lua_pushstring(declaration->lua, path);
}

void cw_declaration_fail(const cw_declaration *declaration, const char *format, ...) {
    lua_State *lua = declaration->lua;
    va_list arguments;
    va_start(arguments, format);
    const char *problem = lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    fail_at(declaration, origin_of(declaration), problem);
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
            fail_on_key(&declaration, luaL_tolstring(lua, -2, NULL), keys);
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
