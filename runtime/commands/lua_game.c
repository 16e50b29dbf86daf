#include "runtime/commands/lua_game.h"

enum { CALLER = 1, METHOD, GAME };

/* The arguments as a list. `game:press()` means `game.press()`, and a table at the end that has no
 * items holds named parameters. */
static json_t *collect_arguments(lua_State *lua, int count, cw_error *error) {
    json_auto_t *list = json_array();
    for (int i = lua_rawequal(lua, 1, lua_upvalueindex(GAME)) ? 2 : 1; i <= count; i++) {
        json_t *value = cw_lua_to_json(lua, i, error);
        if (json_array_append_new(list, value) != 0)
            return NULL;
        if (i == count && json_is_array(value) && json_array_size(value) == 0)
            json_array_remove(list, json_array_size(list) - 1);
    }
    return json_incref(list);
}

static json_t *call_with_arguments(lua_State *lua, cw_caller *caller, int count, cw_error *error) {
    json_auto_t *params = collect_arguments(lua, count, error);
    const char *method = lua_tostring(lua, lua_upvalueindex(METHOD));
    return params ? caller->call(caller, method, params, error) : json_object();
}

static int call_command(lua_State *lua) {
    cw_caller *caller = *(cw_caller **)lua_touserdata(lua, lua_upvalueindex(CALLER));
    if (!caller)
        return luaL_error(lua, "this `game` belongs to an action that has ended");
    int count = lua_gettop(lua);
    json_t **answer = cw_lua_new_json_box(lua);
    cw_error error;
    *answer = call_with_arguments(lua, caller, count, &error);
    if (caller->after)
        caller->after(caller, lua);
    lua_pushnil(lua);
    cw_lua_push_json(lua, *answer);
    if (error.status == CW_OK)
        return 1;
    cw_lua_make_refusal(lua, error.status, error.message);
    return 2;
}

/* Any name is a command: the table alone knows which there are. */
static int bind_command(lua_State *lua) {
    luaL_checktype(lua, 2, LUA_TSTRING);
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, lua_upvalueindex(CALLER));
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, 1);
    lua_pushcclosure(lua, call_command, GAME);
    lua_copy(lua, -1, 2);
    lua_rawset(lua, 1);
    return 1;
}

cw_caller **cw_lua_push_game(lua_State *lua, cw_caller *caller) {
    lua_newtable(lua);
    lua_createtable(lua, 0, 2);
    cw_caller **slot = lua_newuserdatauv(lua, sizeof(cw_caller *), 0);
    *slot = caller;
    lua_pushcclosure(lua, bind_command, 1);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    return slot;
}
