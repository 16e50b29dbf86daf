#include "runtime/tools/fuzz/goal.h"

#include "runtime/tools/ram.h"

enum { BOOT_FRAMES = 30 };

struct cw_goal {
    cw_play *play;
    cw_sandbox *sandbox; /* the profile's, if there is one */
    char *text;
    int function, view; /* registry references */
    bool holds;
};

static cw_goal *goal_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* u8(address, bank) and its kin. */
static int read_number(lua_State *lua) {
    const cw_memory *memory = &goal_of(lua)->play->console->memory;
    const cw_number_type *type = lua_touserdata(lua, lua_upvalueindex(2));
    lua_Integer address = luaL_checkinteger(lua, 1);
    int bank = (int)CLAMP(luaL_optinteger(lua, 2, CW_BANK_MAPPED), CW_BANK_MAPPED, INT16_MAX);
    uint8_t bytes[4];
    if (address != (uint32_t)address ||
        cw_memory_read(memory, (uint32_t)address, bank, bytes, type->width) < (size_t)type->width) {
        char message[512], *windows = cw_memory_describe(memory);
        g_snprintf(message, sizeof message, "0x%llX is not in memory, which has %s", address,
                   windows);
        g_free(windows);
        return luaL_error(lua, "%s", message);
    }
    int64_t value;
    cw_number_decode(*type, bytes, &value);
    lua_pushinteger(lua, value);
    return 1;
}

/* A name that the goal has not set: `frame`, a field, or one of Lua's own. */
static int look_up(lua_State *lua) {
    const cw_goal *goal = goal_of(lua);
    const cw_profile *profile = goal->play->profile;
    const char *name = luaL_checkstring(lua, 2);
    if (profile && g_hash_table_contains(profile->fields->root->member_named, name)) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, goal->view);
        lua_getfield(lua, -1, name);
    } else if (strcmp(name, "frame") == 0) {
        lua_pushinteger(lua, (lua_Integer)goal->play->console->frame);
    } else if (lua_getglobal(lua, name) == LUA_TNIL) {
        return luaL_error(lua, "there is no field \"%s\"%s", name,
                          profile ? "" : ", as this ROM has no profile; u8(ADDRESS) reads RAM");
    }
    return 1;
}

/* The goal's globals are its own, so that the profile gets no way to read undeclared memory. */
static void push_globals(lua_State *lua, cw_goal *goal) {
    static const struct {
        const char *name;
        cw_number_type type;
    } readers[] = {{"u8", {.width = 1}},  {"s8", {.width = 1, .is_signed = true}},
                   {"u16", {.width = 2}}, {"s16", {.width = 2, .is_signed = true}},
                   {"u32", {.width = 4}}, {"s32", {.width = 4, .is_signed = true}}};
    lua_newtable(lua);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        lua_pushlightuserdata(lua, goal);
        lua_pushlightuserdata(lua, (void *)&readers[i].type);
        lua_pushcclosure(lua, read_number, 2);
        lua_setfield(lua, -2, readers[i].name);
    }
    if (goal->play->profile) {
        cw_fields_push_view(lua, goal->play->profile->fields, &goal->play->console->memory);
        lua_pushvalue(lua, -1);
        goal->view = luaL_ref(lua, LUA_REGISTRYINDEX);
        lua_setfield(lua, -2, "m");
    }
    lua_newtable(lua);
    lua_pushlightuserdata(lua, goal);
    lua_pushcclosure(lua, look_up, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

static bool load(lua_State *lua, const char *text) {
    return luaL_loadbufferx(lua, text, strlen(text), "=goal", "t") == LUA_OK;
}

/* Text without `return` must be an expression, so that `x = 1` is an error and not never true. */
static void compile(lua_State *lua, void *context) {
    cw_goal *goal = context;
    if (!load(lua, lua_pushfstring(lua, "return %s", goal->text)) &&
        (!strstr(goal->text, "return") || !load(lua, goal->text)))
        lua_error(lua);
    push_globals(lua, goal);
    lua_setupvalue(lua, -2, 1);
    goal->function = luaL_ref(lua, LUA_REGISTRYINDEX);
}

static bool refuse(const cw_error *failure, cw_error *error) {
    static const char prefix[] = "The profile failed: ";
    size_t skipped = g_str_has_prefix(failure->message, prefix) ? strlen(prefix) : 0;
    return cw_fail(error, CW_INVALID_ARGUMENT, "The goal failed: %s", failure->message + skipped);
}

cw_goal *cw_goal_new(cw_play *play, const char *text, cw_error *error) {
    g_autoptr(GString) file = NULL;
    g_autofree char *extension = cw_rom_extension(text);
    if (g_str_equal(extension, "lua") &&
        !(file = cw_file_read_text(text, "goal", CW_SANDBOX_FILE_SIZE, error)))
        return NULL;
    cw_goal *goal = g_new(cw_goal, 1);
    cw_error failure;
    *goal = (cw_goal){play, play->profile ? play->profile->sandbox : cw_sandbox_new(".", &failure),
                      g_strdup(file ? file->str : text), .view = LUA_NOREF};
    if (goal->sandbox && cw_sandbox_run(goal->sandbox, compile, goal, &failure))
        return goal;
    refuse(&failure, error);
    cw_goal_free(goal);
    return NULL;
}

void cw_goal_free(cw_goal *goal) {
    if (!goal)
        return;
    if (!goal->play->profile)
        cw_sandbox_free(goal->sandbox);
    g_free(goal->text);
    g_free(goal);
}

const char *cw_goal_source(const cw_goal *goal) {
    return goal->text;
}

static int call(lua_State *lua, const cw_goal *goal) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, goal->function);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, goal->view);
    lua_call(lua, 1, 1);
    return lua_type(lua, -1);
}

static void evaluate(lua_State *lua, void *context) {
    cw_goal *goal = context;
    int type = call(lua, goal);
    if (type == LUA_TFUNCTION) {
        lua_rawseti(lua, LUA_REGISTRYINDEX, goal->function);
        type = call(lua, goal);
    }
    if (type != LUA_TBOOLEAN && type != LUA_TNIL)
        luaL_error(lua, "it gives a %s, not true or false; compare it with something",
                   lua_typename(lua, type));
    goal->holds = lua_toboolean(lua, -1);
}

bool cw_goal_check(cw_goal *goal, bool *holds, cw_error *error) {
    *holds = goal->holds = false;
    if (goal->play->console->frame < BOOT_FRAMES)
        return true;
    if (goal->play->profile)
        goal->play->profile->fields->reading++;
    cw_error failure;
    if (!cw_sandbox_run(goal->sandbox, evaluate, goal, &failure) &&
        failure.status != CW_STATE_IN_TRANSITION && failure.status != CW_WRONG_SCENE)
        return refuse(&failure, error);
    *holds = goal->holds;
    return true;
}
