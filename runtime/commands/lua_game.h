/* The commands as a Lua table, `game`: the same for agent scripts, proofs and a profile's actions.
 *
 *     game.press("a")    game.walk_to(3, 4, { max_frames = 600 })    game.advance({ frames = 60 })
 *
 * Each returns the result, or nil and the refusal.
 */
#ifndef CW_LUA_GAME_H
#define CW_LUA_GAME_H

#include "runtime/profile/lua_json.h"

/* Embedded first in the caller's own struct. */
typedef struct cw_caller {
    /* As cw_command_call, with `params` as a list. It does not raise. */
    json_t *(*call)(struct cw_caller *caller, const char *method, const json_t *params,
                    cw_error *error);
    /* Runs after each call, and may raise to end the Lua code; or NULL. */
    void (*after)(struct cw_caller *caller, lua_State *lua);
} cw_caller;

/* Pushes the table. Returns where it keeps the caller, which lasts as long as the table: set it to
 * NULL if the caller ends first. */
cw_caller **cw_lua_push_game(lua_State *lua, cw_caller *caller);

#endif
