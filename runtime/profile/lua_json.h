/* Values between Lua and JSON, and refusals as Lua values. */
#ifndef CW_LUA_JSON_H
#define CW_LUA_JSON_H

#include "runtime/console/json.h"

#include <lauxlib.h>

/* The value at `index` as new JSON; never raises. A table with the keys 1 to n, or with none, is
 * a list. An object's keys are sorted, so the text is the same in every process. */
json_t *cw_lua_to_json(lua_State *lua, int index, cw_error *error);

/* Pushes a borrowed value, null as nil. May raise. */
void cw_lua_push_json(lua_State *lua, const json_t *value);

/* Pushes an owner for one JSON value, which Lua releases even if an error passes by. */
json_t **cw_lua_new_json_box(lua_State *lua);

/* Makes the table on top of the stack a refusal: sets its `code` and `message`, and gives it a
 * text form, so that `assert` and `error` show it. */
void cw_lua_make_refusal(lua_State *lua, cw_status status, const char *message);

/* Raises a refusal. The format is lua_pushfstring's. */
G_NORETURN void cw_lua_refuse(lua_State *lua, cw_status status, const char *format, ...);

/* The status of the refusal at `index`, or CW_OK if the value is none. */
cw_status cw_lua_refusal_status(lua_State *lua, int index);

/* The status whose code this is, or CW_OK. */
cw_status cw_status_named(const char *code);

#endif
