/* Agent scripts: the user's own Lua programs, with all of Lua and the commands in `game`. */
#include "runtime/commands/lua_game.h"
#include "runtime/front/link.h"
#include "runtime/front/subcommands.h"

#include <lualib.h>

enum { MAX_SCRIPT_SIZE = 64 * CW_MIB, EXIT_SIGNALLED = 128 };

#define PACE_OPTION                                                                                \
    { "pace", "N", "play at N times real time, or with 0 at full speed (0; 1 with --listen)" }

typedef struct script {
    cw_caller caller;
    cw_invocation *call;
    cw_link *link;
    const char *path;
    const GString *source;
    const char *const *arguments;
    bool exiting; /* by os.exit or shutdown, which unwind as an error */
    int status;
} script;

static _Atomic(lua_State *) running;

static void stop_script(lua_State *lua, lua_Debug *where) {
    (void)where;
    luaL_error(lua, "stopped");
}

/* From here on every instruction raises, so that no pcall keeps the script alive. A call does not,
 * since that could be the one which frees an answer. */
static void stop_soon(void) {
    lua_State *lua = running;
    if (lua)
        lua_sethook(lua, stop_script, LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static script *script_of(lua_State *lua) {
    return *(script **)lua_getextraspace(lua);
}

static json_t *call_play(cw_caller *caller, const char *method, const json_t *params,
                         cw_error *error) {
    return cw_link_call_patiently(((script *)caller)->link, method, params, error);
}

static int leave(lua_State *lua, int status) {
    script_of(lua)->exiting = true;
    script_of(lua)->status = status;
    stop_soon();
    return luaL_error(lua, "stopped");
}

static void after_call(cw_caller *caller, lua_State *lua) {
    if (cw_stop_signal() || ((script *)caller)->link->shut_down)
        leave(lua, CW_EXIT_DONE);
}

/* os.exit, but the run is closed first. */
static int exit_script(lua_State *lua) {
    return leave(lua, lua_isboolean(lua, 1) ? !lua_toboolean(lua, 1)
                                            : (int)luaL_optinteger(lua, 1, CW_EXIT_DONE));
}

/* As JSON, if it is a table that JSON can hold and that has no text of its own. */
static const char *push_text(lua_State *lua, int index, size_t *size) {
    int top = lua_gettop(lua);
    bool is_plain =
        lua_istable(lua, index) && luaL_getmetafield(lua, index, "__tostring") == LUA_TNIL;
    lua_settop(lua, top);
    json_t *value = is_plain ? cw_lua_to_json(lua, index, NULL) : NULL;
    if (!value)
        return luaL_tolstring(lua, index, size);
    g_autoptr(GString) text = g_string_new(NULL);
    cw_json_append(text, value);
    json_decref(value);
    *size = text->len;
    return lua_pushlstring(lua, text->str, text->len);
}

/* With --json, standard output holds the result alone. */
static int print_line(lua_State *lua) {
    FILE *out = script_of(lua)->call->json ? stderr : stdout;
    for (int i = 1, count = lua_gettop(lua); i <= count; i++, lua_pop(lua, 1)) {
        size_t size;
        const char *text = push_text(lua, i, &size);
        fputs(i > 1 ? "\t" : "", out);
        fwrite(text, 1, size, out);
    }
    fputc('\n', out);
    fflush(out);
    return 0;
}

static bool write_png(const char *base64, const char *path, cw_error *error) {
    size_t size;
    g_autofree void *png = g_base64_decode(base64, &size);
    return cw_file_write(path, png, size, error);
}

/* game.save_screenshot(path, params) */
static int save_screenshot(lua_State *lua) {
    if (lua_istable(lua, 1))
        lua_remove(lua, 1);
    const char *path = luaL_checkstring(lua, 1);
    lua_settop(lua, 2);
    lua_getfield(lua, lua_upvalueindex(1), "screenshot");
    lua_pushvalue(lua, 2);
    lua_call(lua, 1, 2);
    if (lua_isnil(lua, -2))
        return 2;
    cw_error error;
    lua_getfield(lua, -2, "png_base64");
    if (write_png(luaL_checkstring(lua, -1), path, &error)) {
        lua_pushboolean(lua, true);
        return 1;
    }
    lua_pushnil(lua);
    lua_newtable(lua);
    cw_lua_make_refusal(lua, error.status, error.message);
    return 2;
}

static void add_game(lua_State *lua, script *job) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    cw_lua_push_game(lua, &job->caller);
    lua_pushvalue(lua, -1);
    lua_pushcclosure(lua, save_screenshot, 1);
    lua_setfield(lua, -2, "save_screenshot");
    lua_pushvalue(lua, -1);
    lua_setglobal(lua, "game");
    lua_setfield(lua, -2, "cartwright");
}

/* `require` also looks beside the script. */
static int require_beside(lua_State *lua) {
    const char *path = script_of(lua)->path, *slash = strrchr(path, '/');
    const char *dir = lua_pushlstring(lua, path, slash ? (size_t)(slash + 1 - path) : 0);
    const char *name = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
    const char *file = lua_pushfstring(lua, "%s%s.lua", dir, name);
    int status = luaL_loadfile(lua, file);
    if (status != LUA_OK && status != LUA_ERRFILE)
        return lua_error(lua);
    return 1;
}

static void prepare_globals(lua_State *lua, script *job) {
    luaL_openlibs(lua);
    add_game(lua, job);
    lua_register(lua, "print", print_line);
    lua_getglobal(lua, "os");
    lua_pushcfunction(lua, exit_script);
    lua_setfield(lua, -2, "exit");
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, "searchers");
    lua_pushcfunction(lua, require_beside);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    lua_settop(lua, 0);
}

static int run_chunk(lua_State *lua) {
    script *job = script_of(lua);
    prepare_globals(lua, job);
    const char *text = job->source->str;
    text += *text == '#' ? strcspn(text, "\n") : 0;
    job->status = CW_EXIT_BAD_INPUT;
    if (luaL_loadbuffer(lua, text, strlen(text), lua_pushfstring(lua, "@%s", job->path)) != LUA_OK)
        return lua_error(lua);
    job->status = CW_EXIT_FAILED;

    int count = (int)g_strv_length((char **)job->arguments);
    luaL_checkstack(lua, count + 2, "too many arguments");
    lua_createtable(lua, count, 1);
    for (int i = 0; i <= count; i++) {
        lua_pushstring(lua, i ? job->arguments[i - 1] : job->path);
        lua_rawseti(lua, -2, i);
    }
    lua_setglobal(lua, "arg");
    for (int i = 0; i < count; i++)
        lua_pushstring(lua, job->arguments[i]);
    lua_call(lua, count, 1);
    job->status = CW_EXIT_DONE;
    return 1;
}

static int add_traceback(lua_State *lua) {
    lua_sethook(lua, NULL, 0, 0);
    luaL_traceback(lua, lua, luaL_tolstring(lua, 1, NULL), 1);
    return 1;
}

static void report(script *job, lua_State *lua, bool returned) {
    cw_error unfit;
    json_t *result = returned && job->call->json ? cw_lua_to_json(lua, -1, &unfit) : json_null();
    if (!result) {
        lua_pushfstring(lua, "The script ended, but its result is lost. %s", unfit.message);
        job->status = CW_EXIT_FAILED;
        returned = false;
    }
    bool failed = !returned && !job->exiting && !cw_stop_signal();
    if (failed)
        fprintf(stderr, "cartwright: %s\n", lua_tostring(lua, -1));
    if (cw_stop_signal())
        job->status = EXIT_SIGNALLED + cw_stop_signal();
    json_t *summary = json_pack("{sb}", "ok", job->status == CW_EXIT_DONE);
    json_auto_t *status = job->call->json ? cw_link_ask(job->link, "status", NULL) : NULL;
    json_object_set(summary, "run", json_object_get(status, "run"));
    json_object_set(summary, "frame", json_object_get(status, "frame"));
    if (returned)
        json_object_set_new(summary, "result", result);
    else if (failed)
        cw_json_set_text(summary, "error", lua_tostring(lua, -1));
    cw_finish(job->call, summary, NULL);
}

static int run_script(cw_invocation *call, const char *path, const char *rom,
                      const char *const *arguments) {
    g_autoptr(GString) source = cw_file_read_text(path, "script", MAX_SCRIPT_SIZE, &call->error);
    g_autoptr(cw_link) link = source ? cw_link_open(call, rom, CW_LINK_SCRIPT) : NULL;
    if (!link)
        return cw_exit_for_error(call);
    script job = {{call_play, after_call}, call, link, path, source, .arguments = arguments};
    lua_State *lua = luaL_newstate();
    running = lua;
    *(script **)lua_getextraspace(lua) = &job;
    cw_stop_on_signals(link->play, stop_soon);
    lua_pushcfunction(lua, add_traceback);
    lua_pushcfunction(lua, run_chunk);
    bool returned = lua_pcall(lua, 0, 1, 1) == LUA_OK;
    cw_stop_on_signals(NULL, NULL);
    running = NULL;
    report(&job, lua, returned);
    lua_close(lua);
    return job.status;
}

static int run(cw_invocation *call) {
    const char *path = call->arguments[0], *rom = call->arguments[1];
    if (rom && g_str_has_suffix(rom, ".lua") && !g_str_has_suffix(path, ".lua")) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "The script comes before the ROM: cartwright run %s %s", rom, path);
        return CW_EXIT_BAD_INPUT;
    }
    return run_script(call, path, rom, call->passed_on);
}

const cw_subcommand cw_run_subcommand = {
    .name = "run",
    .arguments = "SCRIPT.lua ROM",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Run a Lua agent script, which plays through the table `game`.",
    .example = "cartwright run scripts/play/libbet.lua libbet.gb -- --floors 2",
    .takes = CW_BOOTS,
    .passes_on = true,
    .options =
        (const cw_option[]){
            PACE_OPTION, CW_AGENT_OPTIONS, CW_LISTEN_OPTIONS, CW_CONNECT_OPTIONS, {0}},
    .run = run,
};

static int demo(cw_invocation *call) {
    const char *system = cw_option_text(call, "system") ?: call->play.core ? "gb" : "gba";
    if (strcmp(system, "gb") != 0 && strcmp(system, "gba") != 0) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT, "--system is gb or gba, not \"%s\".",
                     system);
        return CW_EXIT_BAD_INPUT;
    }
    g_autofree char *image = g_strconcat("tests/carts/lanternfall.", system, NULL);
    g_autofree char *rom = cw_data_path(image);
    g_autofree char *path = cw_data_path("scripts/play/lanternfall.lua");
    const char *arguments[] = {"--picture",
                               cw_option_text(call, "picture") ?: "lanternfall-ending.png", NULL};
    call->play.record = call->play.run;
    return run_script(call, path, rom, arguments);
}

const cw_subcommand cw_demo_subcommand = {
    .name = "demo",
    .arguments = "",
    .summary = "Play the bundled game, Lanternfall, from power-on to its ending.",
    .example = "cartwright demo --system gb --core gambatte",
    .takes = CW_BOOTS,
    .options =
        (const cw_option[]){{"system", "SYSTEM", "gba or gb; by default gba, or gb with --core"},
                            {"picture", "FILE", "where the ending goes (lanternfall-ending.png)"},
                            PACE_OPTION,
                            CW_LISTEN_OPTIONS,
                            {0}},
    .run = demo,
};
