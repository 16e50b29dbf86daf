/* Reading the tables that a profile declares. Each function raises a profile_error that names the
 * file, the line, the place, such as `fields.party.hp`, and the remedy. */
#ifndef CW_DECLARATION_H
#define CW_DECLARATION_H

#include "runtime/profile/sandbox.h"

typedef struct cw_declaration {
    lua_State *lua;
    int index; /* of the table, counted from the bottom of the stack */
    const char *place;
} cw_declaration;

/* The table on top of the stack. Its keys must be among `keys`, a list with spaces between the
 * names, unless that is NULL. `place` must outlive the declaration. */
cw_declaration cw_declaration_open(lua_State *lua, const char *place, const char *keys);

/* The format is lua_pushfstring's. */
G_NORETURN void cw_declaration_fail(const cw_declaration *declaration, const char *format, ...);

/* Pushes the value if it is there, which must then be of the Lua type `type`. */
bool cw_declaration_push(const cw_declaration *declaration, const char *key, int type);
void cw_declaration_require(const cw_declaration *declaration, const char *key);

int64_t cw_declaration_int(const cw_declaration *declaration, const char *key, int64_t min,
                           int64_t max, int64_t otherwise);
bool cw_declaration_flag(const cw_declaration *declaration, const char *key);
/* Lasts as long as the sandbox; NULL if the key is absent. */
const char *cw_declaration_text(const cw_declaration *declaration, const char *key);
/* A registry reference to the function, or LUA_NOREF. */
int cw_declaration_function(const cw_declaration *declaration, const char *key);

/* Pushes and returns the path of a file that the table names, in the profile's folder. */
const char *cw_declaration_file(const cw_declaration *declaration, const char *name);

/* Pushes the table's keys as a sorted list, and returns how many there are. All must be names. */
int cw_declaration_push_names(const cw_declaration *declaration);

#endif
