/* The Lua state that a profile lives in: no files, processes, bytecode or memory writes, and a
 * budget of instructions and memory. Every use of the state goes through cw_sandbox_run. */
#ifndef CW_SANDBOX_H
#define CW_SANDBOX_H

#include "runtime/console/files.h"
#include "runtime/console/hash.h"
#include "runtime/profile/lua_json.h"

enum {
    CW_SANDBOX_INSTRUCTIONS = 20 * 1000 * 1000, /* per call, or between two frames of an action */
    CW_SANDBOX_MEMORY = 64 * CW_MIB,
    CW_SANDBOX_FILE_SIZE = 4 * CW_MIB,
};

/* U+FFFD, for a byte or a glyph that the profile does not know: never a guess. */
#define CW_UNKNOWN_CHARACTER "\xEF\xBF\xBD"

/* The line that made a table, and the line that called its function. A file may be NULL. */
typedef struct cw_origin {
    const char *file, *caller_file;
    int line, caller_line;
} cw_origin;

typedef struct cw_sandbox {
    lua_State *lua;
    char *dir;
    char *base_dir; /* of the profile that this one inherits from, or NULL */
    /* While the profile loads: where each table was made, as a cw_origin by its address. */
    GHashTable *origins;
    GTree *loaded;   /* what the profile has loaded: name to the SHA-256 of its contents */
    bool sealed;     /* loading is over: nothing more may join `loaded` */
    json_t *details; /* the further fields of the refusal that the last call ended in, or NULL */
    size_t memory_used;
    int64_t instructions_left;
    int64_t cpu_deadline_us;
    int depth;
} cw_sandbox;

/* `dir` is the profile's folder, where `require` looks first. */
cw_sandbox *cw_sandbox_new(const char *dir, cw_error *error);
void cw_sandbox_free(cw_sandbox *sandbox);

static inline cw_sandbox *cw_sandbox_of(lua_State *lua) {
    return *(cw_sandbox **)lua_getextraspace(lua);
}

/* Calls `body` under protection, with an empty stack. A refusal that it raises becomes `error`;
 * any other Lua error is a profile_error with its place. Nested calls share one budget. */
typedef void cw_sandbox_body(lua_State *lua, void *context);
bool cw_sandbox_run(cw_sandbox *sandbox, cw_sandbox_body *body, void *context, cw_error *error);

/* Counts work done in C against the budget, and raises if that spends it. */
void cw_sandbox_charge(lua_State *lua, int64_t instructions);
/* A fresh budget, for a caller that bounds the Lua code by frames instead. */
void cw_sandbox_refill(cw_sandbox *sandbox);

/* Notes that the profile depends on these bytes, under a name that does not change with its
 * folder. Raises once the sandbox is sealed. */
void cw_sandbox_note_loaded(lua_State *lua, const char *name, const void *data, size_t size);
/* The digest of all that was noted. */
void cw_sandbox_digest(const cw_sandbox *sandbox, char out[CW_SHA256_HEX_SIZE]);

/* Notes the text file at `path` as `name`, and pushes its text or its compiled chunk. May raise. */
void cw_sandbox_push_text(lua_State *lua, const char *path, const char *name);
void cw_sandbox_push_chunk(lua_State *lua, const char *path, const char *name);

/* Ends the loading. */
void cw_sandbox_seal(cw_sandbox *sandbox);

/* The path of a file in the profile's folder or else in its base's; NULL if it is in neither, or
 * the name leads out of them. The caller frees it. */
char *cw_sandbox_find(const cw_sandbox *sandbox, const char *name);

/* Fills the globals. Only sandbox.c calls it. */
void cw_sandbox_open_library(lua_State *lua);

#endif
