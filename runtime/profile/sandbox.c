#include "runtime/profile/sandbox.h"

#include <stdlib.h>
#include <time.h>

enum {
    HOOK_INSTRUCTIONS = 4096,
    MAX_ORIGINS = 65536,
    BYTES_PER_INSTRUCTION = 64,
    /* The instruction count misses time spent inside one, such as comparing huge strings. */
    CPU_LIMIT_US = 10 * G_USEC_PER_SEC,
};

/* The count hook keeps every function's position current, so this holds inside the allocator. */
static const char *line_at(lua_State *lua, int level, int *line) {
    lua_Debug where;
    if (!lua_getstack(lua, level, &where) || !lua_getinfo(lua, "Sl", &where) ||
        *where.source != '@')
        return NULL;
    *line = where.currentline;
    return g_intern_string(where.source + 1);
}

static void note_origin(cw_sandbox *sandbox, void *table) {
    cw_origin origin = {0};
    if (g_hash_table_size(sandbox->origins) < MAX_ORIGINS &&
        (origin.file = line_at(sandbox->lua, 0, &origin.line))) {
        origin.caller_file = line_at(sandbox->lua, 1, &origin.caller_line);
        g_hash_table_insert(sandbox->origins, table, g_memdup2(&origin, sizeof origin));
    } else {
        g_hash_table_remove(sandbox->origins, table);
    }
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    cw_sandbox *sandbox = context;
    size_t used = sandbox->memory_used - (block ? old_size : 0);
    bool is_new_table = !block && old_size == LUA_TTABLE;
    if (size == 0) {
        free(block);
        sandbox->memory_used = used;
        return NULL;
    }
    if (size > CW_SANDBOX_MEMORY - used || !(block = realloc(block, size)))
        return NULL;
    sandbox->memory_used = used + size;
    sandbox->instructions_left -= (int64_t)(size / BYTES_PER_INSTRUCTION);
    if (is_new_table && sandbox->origins)
        note_origin(sandbox, block);
    return block;
}

static bool out_of_time(cw_sandbox *sandbox) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    int64_t now_us = time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
    if (!sandbox->cpu_deadline_us)
        sandbox->cpu_deadline_us = now_us + CPU_LIMIT_US;
    return now_us > sandbox->cpu_deadline_us;
}

static void count_instructions(lua_State *lua, lua_Debug *where) {
    (void)where;
    cw_sandbox *sandbox = cw_sandbox_of(lua);
    if (out_of_time(sandbox))
        sandbox->instructions_left = 0;
    cw_sandbox_charge(lua, HOOK_INSTRUCTIONS);
}

void cw_sandbox_charge(lua_State *lua, int64_t instructions) {
    cw_sandbox *sandbox = cw_sandbox_of(lua);
    if ((sandbox->instructions_left -= instructions) >= 0)
        return;
    /* From here on every instruction raises, so that a loop around pcall cannot go on. */
    sandbox->instructions_left = -1;
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, 1);
    luaL_where(lua, 0);
    bool is_late = out_of_time(sandbox);
    lua_pushfstring(lua, "%sran past its budget of %d %s; is a loop endless?",
                    lua_tostring(lua, -1),
                    is_late ? CPU_LIMIT_US / G_USEC_PER_SEC : (int)CW_SANDBOX_INSTRUCTIONS,
                    is_late ? "s of CPU" : "instructions");
    lua_error(lua);
}

void cw_sandbox_refill(cw_sandbox *sandbox) {
    sandbox->instructions_left = CW_SANDBOX_INSTRUCTIONS;
    sandbox->cpu_deadline_us = 0;
    lua_sethook(sandbox->lua, count_instructions, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

typedef struct job {
    cw_sandbox_body *body;
    void *context;
    cw_error failure;
} job;

static int run_body(lua_State *lua) {
    job *work = lua_touserdata(lua, 1);
    lua_pop(lua, 1);
    work->body(lua, work->context);
    return 0;
}

static void take_refusal(lua_State *lua, cw_status status, cw_error *error) {
    json_t *fields = cw_lua_to_json(lua, -1, NULL);
    cw_error_set(error, status, "%s", cw_json_text(fields, "message") ?: "The profile refused.");
    json_object_del(fields, "code");
    json_object_del(fields, "message");
    cw_sandbox_of(lua)->details = fields;
}

/* Protected as well: reading the error value can allocate. */
static int describe_error(lua_State *lua) {
    job *work = lua_touserdata(lua, 1);
    cw_status status = cw_lua_refusal_status(lua, 2);
    if (status != CW_OK)
        take_refusal(lua, status, &work->failure);
    else
        cw_error_set(&work->failure, CW_PROFILE_ERROR, "The profile failed: %s",
                     lua_isstring(lua, 2) ? lua_tostring(lua, 2) : "it raised a value, not a text");
    return 0;
}

bool cw_sandbox_run(cw_sandbox *sandbox, cw_sandbox_body *body, void *context, cw_error *error) {
    lua_State *lua = sandbox->lua;
    if (!lua_checkstack(lua, 4))
        return cw_fail(error, CW_PROFILE_ERROR, "The profile's calls are nested too deeply.");
    if (sandbox->depth++ == 0)
        cw_sandbox_refill(sandbox);
    g_clear_pointer(&sandbox->details, json_decref);

    job work;
    work.body = body;
    work.context = context;
    int top = lua_gettop(lua);
    lua_pushcfunction(lua, describe_error);
    lua_pushlightuserdata(lua, &work);
    lua_pushcfunction(lua, run_body);
    lua_pushlightuserdata(lua, &work);
    int status = lua_pcall(lua, 1, 0, 0);
    if (status != LUA_OK) {
        g_clear_pointer(&sandbox->details, json_decref);
        if (status == LUA_ERRMEM || lua_pcall(lua, 2, 0, 0) != LUA_OK)
            cw_error_set(&work.failure, CW_PROFILE_ERROR,
                         "The profile failed: it ran past its budget of %d MiB of memory.",
                         CW_SANDBOX_MEMORY / CW_MIB);
        if (error)
            *error = work.failure;
    }
    lua_settop(lua, top);
    sandbox->depth--;
    return status == LUA_OK;
}

static void open_library(lua_State *lua, void *unused) {
    (void)unused;
    cw_sandbox_open_library(lua);
}

static int by_name(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

cw_sandbox *cw_sandbox_new(const char *dir, cw_error *error) {
    cw_sandbox *sandbox = g_new0(cw_sandbox, 1);
    sandbox->dir = g_canonicalize_filename(dir, NULL);
    sandbox->loaded = g_tree_new_full(by_name, NULL, g_free, g_free);
    sandbox->lua = lua_newstate(allocate, sandbox);
    if (!sandbox->lua)
        g_error("out of memory");
    *(cw_sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    sandbox->origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!cw_sandbox_run(sandbox, open_library, NULL, error))
        g_clear_pointer(&sandbox, cw_sandbox_free);
    return sandbox;
}

void cw_sandbox_free(cw_sandbox *sandbox) {
    if (!sandbox)
        return;
    cw_sandbox_seal(sandbox);
    lua_close(sandbox->lua);
    g_tree_unref(sandbox->loaded);
    json_decref(sandbox->details);
    g_free(sandbox->dir);
    g_free(sandbox->base_dir);
    g_free(sandbox);
}

void cw_sandbox_seal(cw_sandbox *sandbox) {
    sandbox->sealed = true;
    g_clear_pointer(&sandbox->origins, g_hash_table_unref);
}

char *cw_sandbox_find(const cw_sandbox *sandbox, const char *name) {
    const char *dirs[] = {sandbox->dir, sandbox->base_dir};
    for (size_t i = 0; i < G_N_ELEMENTS(dirs) && dirs[i] && !strstr(name, ".."); i++) {
        g_autofree char *path = g_build_filename(dirs[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

void cw_sandbox_note_loaded(lua_State *lua, const char *name, const void *data, size_t size) {
    cw_sandbox *sandbox = cw_sandbox_of(lua);
    if (sandbox->sealed)
        luaL_error(lua, "%s is loaded too late for the receipt to cover it; load it at the top",
                   name);
    char *digest = g_malloc(CW_SHA256_HEX_SIZE);
    cw_sha256_hex(data, size, digest);
    g_tree_replace(sandbox->loaded, g_strdup(name), digest);
}

static gboolean list_file(void *name, void *digest, void *list) {
    g_string_append_printf(list, "%s  %s\n", (char *)digest, (char *)name);
    return false;
}

void cw_sandbox_digest(const cw_sandbox *sandbox, char out[CW_SHA256_HEX_SIZE]) {
    g_autoptr(GString) list = g_string_new("");
    g_tree_foreach(sandbox->loaded, list_file, list);
    cw_sha256_hex(list->str, list->len, out);
}

static int push_string(lua_State *lua) {
    const GString *text = lua_touserdata(lua, 1);
    lua_pushlstring(lua, text->str, text->len);
    return 1;
}

void cw_sandbox_push_text(lua_State *lua, const char *path, const char *name) {
    cw_error error;
    GString *text = cw_file_read_text(path, "file", CW_SANDBOX_FILE_SIZE, &error);
    if (!text)
        cw_lua_refuse(lua, CW_PROFILE_ERROR, "%s", error.message);
    lua_pushcfunction(lua, push_string);
    lua_pushlightuserdata(lua, text);
    int status = lua_pcall(lua, 1, 1, 0);
    g_string_free(text, true);
    if (status != LUA_OK)
        lua_error(lua);
    cw_sandbox_note_loaded(lua, name, lua_tostring(lua, -1), lua_rawlen(lua, -1));
}

void cw_sandbox_push_chunk(lua_State *lua, const char *path, const char *name) {
    cw_sandbox_push_text(lua, path, name);
    const char *label = lua_pushfstring(lua, "@%s", path);
    if (luaL_loadbufferx(lua, lua_tostring(lua, -2), lua_rawlen(lua, -2), label, "t") != LUA_OK)
        lua_error(lua);
    lua_rotate(lua, -3, 1);
    lua_pop(lua, 2);
}
