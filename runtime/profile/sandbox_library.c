/* The globals that a profile sees: Lua's own, less whatever reaches outside, differs between
 * processes, or can run long without the instruction count noticing. */
#include "runtime/profile/sandbox.h"

#include <lualib.h>
#include <stdio.h>

static int call_original(lua_State *lua) {
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

/* Matching backtracks: at worst it tries every way to share the text among the repetitions. */
static int guarded_match(lua_State *lua) {
    size_t text_size, pattern_size;
    luaL_checklstring(lua, 1, &text_size);
    const char *pattern = luaL_checklstring(lua, 2, &pattern_size);
    double steps = *pattern == '^' ? 1 : (double)text_size;
    for (size_t i = 0, repetitions = 1; i < pattern_size; i++)
        if (pattern[i] == '%')
            i++;
        else if (pattern[i] == '[')
            i += strcspn(pattern + i, "]");
        else if (pattern[i] == '?')
            steps *= 2;
        else if (pattern[i] && strchr("*+-", pattern[i]))
            steps *= 1 + (double)text_size / (double)++repetitions;
    if (steps > 1e9)
        return luaL_error(lua, "this pattern could backtrack for too long on a text of this size");
    return call_original(lua);
}

static int guarded_rep(lua_State *lua) {
    cw_sandbox_charge(lua, CLAMP(luaL_checkinteger(lua, 2), 0, INT32_MAX) / 8);
    return call_original(lua);
}

static int guarded_shift(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (lua_rawlen(lua, 1) > CW_SANDBOX_MEMORY / 16)
        return luaL_error(lua, "the table is too long");
    return call_original(lua);
}

/* Finalizers run with the instruction count off, and a false length makes library loops endless. */
static int guarded_setmetatable(lua_State *lua) {
    static const char *const forbidden[] = {"__gc", "__len", "__mode"};
    for (size_t i = 0; lua_istable(lua, 2) && i < G_N_ELEMENTS(forbidden); i++) {
        lua_pushstring(lua, forbidden[i]);
        if (lua_rawget(lua, 2) != LUA_TNIL)
            return luaL_error(lua, "a profile may not use %s", forbidden[i]);
        lua_pop(lua, 1);
    }
    return call_original(lua);
}

static int print_to_stderr(lua_State *lua) {
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        fprintf(stderr, "%s%s", i > 1 ? "\t" : "", luaL_tolstring(lua, i, NULL));
        lua_pop(lua, 1);
    }
    fputc('\n', stderr);
    return 0;
}

/* refuse(code, message, fields) */
static int refuse(lua_State *lua) {
    static const char *const codes[] = {"state_in_transition",
                                        "wrong_scene",
                                        "semantic_state_unavailable",
                                        "unsupported_mechanic",
                                        "invalid_argument",
                                        "no_path",
                                        "bound_exceeded",
                                        NULL};
    cw_status status = cw_status_named(codes[luaL_checkoption(lua, 1, NULL, codes)]);
    const char *message = luaL_checkstring(lua, 2);
    lua_settop(lua, 3);
    lua_newtable(lua);
    if (lua_istable(lua, 3))
        for (lua_pushnil(lua); lua_next(lua, 3); lua_rawset(lua, 4)) {
            lua_pushvalue(lua, -2);
            lua_insert(lua, -2);
        }
    cw_lua_make_refusal(lua, status, message);
    return lua_error(lua);
}

/* Pushes the path of a module: in the profile's folder, in its base's, beside it, or among those
 * that ship. */
static const char *find_module(lua_State *lua, const char *file) {
    const cw_sandbox *sandbox = cw_sandbox_of(lua);
    const char *dirs[] = {sandbox->dir, sandbox->base_dir ?: sandbox->dir,
                          lua_tostring(lua, lua_upvalueindex(1)),
                          lua_tostring(lua, lua_upvalueindex(2))};
    for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++) {
        const char *path = lua_pushfstring(lua, "%s/%s", dirs[i], file);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path;
        lua_pop(lua, 1);
    }
    luaL_error(lua, "there is no %s in the profile's folder or beside it", file);
    return NULL;
}

static const char *check_module_name(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    if (name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")] || *name == '.' ||
        strstr(name, ".."))
        luaL_error(lua, "\"%s\" is no module name; write one such as \"lib.text\"", name);
    return name;
}

/* inherit(name): another profile's table. Its files can then be loaded as this profile's own. */
static int inherit(lua_State *lua) {
    cw_sandbox *sandbox = cw_sandbox_of(lua);
    const char *file = lua_pushfstring(lua, "%s/profile.lua", check_module_name(lua));
    if (sandbox->base_dir)
        return luaL_error(lua, "a profile inherits once, from one that does not inherit");
    const char *path = find_module(lua, file);
    sandbox->base_dir = g_path_get_dirname(path);
    cw_sandbox_push_chunk(lua, path, file);
    lua_call(lua, 0, 1);
    return 1;
}

static int require_module(lua_State *lua) {
    const char *name = check_module_name(lua);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, "cartwright.modules");
    int modules = lua_gettop(lua);
    if (lua_getfield(lua, modules, name) != LUA_TNIL)
        return 1;
    const char *file = lua_pushfstring(lua, "%s.lua", luaL_gsub(lua, name, ".", "/"));
    cw_sandbox_push_chunk(lua, find_module(lua, file), file);
    lua_call(lua, 0, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, modules, name);
    return 1;
}

static void add_require(lua_State *lua) {
    g_autofree char *parent = g_path_get_dirname(cw_sandbox_of(lua)->dir);
    g_autofree char *shipped = cw_data_path("profiles");
    lua_pushglobaltable(lua);
    lua_pushstring(lua, parent);
    lua_pushstring(lua, shipped);
    luaL_setfuncs(lua, (const luaL_Reg[]){{"require", require_module}, {"inherit", inherit}, {0}},
                  2);
    lua_pop(lua, 1);
}

/* Lua's own order of keys differs from one process to the next. */
static const char ORDERED_PAIRS[] =
    "local next, type, sort = next, type, table.sort\n"
    "local function before(a, b)\n"
    "  if type(a) ~= type(b) then return type(a) < type(b) end\n"
    "  if type(a) == 'boolean' then return b and not a end\n"
    "  return a < b\n"
    "end\n"
    "function pairs(t)\n"
    "  if type(t) ~= 'table' then error('pairs needs a table, not ' .. type(t), 2) end\n"
    "  local keys, at = {}, 0\n"
    "  for key in next, t do keys[#keys + 1] = key end\n"
    "  sort(keys, before)\n"
    "  return function()\n"
    "    at = at + 1\n"
    "    if keys[at] ~= nil then return keys[at], t[keys[at]] end\n"
    "  end\n"
    "end\n";

/* A function without a guard is removed. */
static const struct {
    const char *library, *name;
    lua_CFunction guard;
} changes[] = {
    {"_G", "dofile", NULL},
    {"_G", "loadfile", NULL},
    {"_G", "load", NULL},
    {"_G", "collectgarbage", NULL},
    {"_G", "warn", NULL},
    {"_G", "xpcall", NULL}, /* its handler would run with the instruction count off */
    {"_G", "print", print_to_stderr},
    {"_G", "refuse", refuse},
    {"_G", "setmetatable", guarded_setmetatable},
    {"math", "random", NULL},
    {"math", "randomseed", NULL},
    {"string", "dump", NULL},
    {"string", "find", guarded_match},
    {"string", "match", guarded_match},
    {"string", "gmatch", guarded_match},
    {"string", "gsub", guarded_match},
    {"string", "rep", guarded_rep},
    {"table", "move", NULL},
    {"table", "insert", guarded_shift},
    {"table", "remove", guarded_shift},
    {"table", "sort", guarded_shift},
};

void cw_sandbox_open_library(lua_State *lua) {
    static const luaL_Reg libraries[] = {{"_G", luaopen_base},
                                         {"table", luaopen_table},
                                         {"string", luaopen_string},
                                         {"math", luaopen_math},
                                         {"utf8", luaopen_utf8}};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        lua_getglobal(lua, changes[i].library);
        if (changes[i].guard) {
            lua_getfield(lua, -1, changes[i].name);
            lua_pushcclosure(lua, changes[i].guard, 1);
        } else {
            lua_pushnil(lua);
        }
        lua_setfield(lua, -2, changes[i].name);
        lua_pop(lua, 1);
    }
    add_require(lua);
    if (luaL_loadbufferx(lua, ORDERED_PAIRS, sizeof ORDERED_PAIRS - 1, "=pairs", "t") != LUA_OK)
        lua_error(lua);
    lua_call(lua, 0, 0);
}
