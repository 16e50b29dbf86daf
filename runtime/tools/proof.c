#include "runtime/tools/proof.h"

#include "runtime/commands/command.h"
#include "runtime/commands/lua_game.h"
#include "runtime/commands/observe.h"

#include <xxhash.h>

enum { MAX_MARKS = 2000, MAX_CHECKS = 10000, MAX_FRAMES = 5000000, CALL_INSTRUCTIONS = 5000 };

typedef struct cw_proving {
    cw_caller caller;
    cw_proof *proof;
    bool in_check, spent_frames;
} cw_proving;

static cw_proof *proof_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(1));
}

static const cw_memory *mark_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(2));
}

static json_t *call_game(cw_caller *caller, const char *method, const json_t *params,
                         cw_error *error) {
    cw_proving *proving = (cw_proving *)caller;
    cw_play *play = proving->proof->play;
    if (proving->in_check) {
        cw_error_set(error, CW_NOT_PERMITTED, "A check reads marks; it cannot call `game`.");
        return json_object();
    }
    play->spent.frames = 0;
    json_t *answer =
        cw_command_call(play, &(cw_request){method, params, .sandbox = CW_IN_PROOF}, error);
    play->profile->fields->reading++;
    proving->proof->frames += play->spent.frames;
    proving->spent_frames = play->spent.frames > 0;
    return answer;
}

static void after_call(cw_caller *caller, lua_State *lua) {
    cw_proving *proving = (cw_proving *)caller;
    if (proving->proof->frames > MAX_FRAMES)
        luaL_error(lua, "a proof may play at most %d frames", MAX_FRAMES);
    if (proving->spent_frames)
        cw_sandbox_refill(cw_sandbox_of(lua));
    cw_sandbox_charge(lua, CALL_INSTRUCTIONS);
}

/* mark.observe(kind): the observation's data, or nil and the refusal. */
static int observe_mark(lua_State *lua) {
    const char *kind = luaL_checkstring(lua, 1);
    json_t **data = cw_lua_new_json_box(lua);
    cw_error error;
    *data = cw_observe(proof_of(lua)->play->profile, mark_of(lua), kind, &error);
    cw_lua_push_json(lua, *data);
    if (*data)
        return 1;
    lua_newtable(lua);
    cw_lua_make_refusal(lua, error.status, error.message);
    return 2;
}

/* The arguments x, y, width, height as a part of the screen; returns its first pixel. */
static const uint8_t *check_area(lua_State *lua, cw_screen screen, int *width, int *height) {
    lua_Integer x = luaL_checkinteger(lua, 1), y = luaL_checkinteger(lua, 2);
    lua_Integer across = luaL_optinteger(lua, 3, 1), down = luaL_optinteger(lua, 4, 1);
    if (x < 0 || y < 0 || across < 1 || down < 1 || across > screen.width - x ||
        down > screen.height - y)
        luaL_error(lua, "that is not on the screen of %d by %d", screen.width, screen.height);
    *width = (int)across;
    *height = (int)down;
    return screen.rgba + (y * screen.width + x) * 4;
}

/* mark.pixel(x, y): 0xRRGGBB. */
static int read_pixel(lua_State *lua) {
    int width, height;
    const uint8_t *pixel = check_area(lua, mark_of(lua)->screen, &width, &height);
    lua_pushinteger(lua, pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
    return 1;
}

/* mark.area(x, y, width, height): a number that is equal for equal pixels. */
static int hash_area(lua_State *lua) {
    int width, height;
    cw_screen screen = mark_of(lua)->screen;
    const uint8_t *row = check_area(lua, screen, &width, &height);
    uint64_t hash = 0;
    for (int y = 0; y < height; y++, row += (size_t)screen.width * 4)
        hash = XXH3_64bits_withSeed(row, (size_t)width * 4, hash);
    lua_pushinteger(lua, (lua_Integer)hash);
    return 1;
}

static void check_playing(lua_State *lua, bool within_limit, const char *what, int limit) {
    if (proof_of(lua)->proving->in_check)
        luaL_error(lua, "a check cannot make %s", what);
    if (!within_limit)
        luaL_error(lua, "a proof may make at most %d %s", limit, what);
}

/* proof.mark(): the memory and the screen as they are now. */
static int make_mark(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"observe", observe_mark}, {"pixel", read_pixel}, {"area", hash_area}, {0}};
    cw_proof *proof = proof_of(lua);
    const cw_console *console = proof->play->console;
    check_playing(lua, proof->marks->len < MAX_MARKS, "marks", MAX_MARKS);
    cw_memory *memory = cw_memory_record(&console->memory, &console->rom->image);
    g_ptr_array_add(proof->marks, memory);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, proof);
    lua_pushlightuserdata(lua, memory);
    luaL_setfuncs(lua, functions, 2);
    cw_fields_push_view(lua, proof->play->profile->fields, memory);
    lua_setfield(lua, -2, "fields");
    lua_pushinteger(lua, (lua_Integer)console->frame);
    lua_setfield(lua, -2, "frame");
    return 1;
}

/* proof.check(label, function) */
static int add_check(lua_State *lua) {
    cw_proof *proof = proof_of(lua);
    const char *label = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    check_playing(lua, proof->checks->len < MAX_CHECKS, "checks", MAX_CHECKS);
    lua_settop(lua, 2);
    cw_check check = {.function = luaL_ref(lua, LUA_REGISTRYINDEX)};
    check.label = g_utf8_make_valid(label, -1);
    g_array_append_val(proof->checks, check);
    return 0;
}

static bool boot_pinned_save(cw_play *play, const char *name, const char *sha256, cw_error *error) {
    g_autofree char *path = cw_sandbox_find(play->profile->sandbox, name);
    if (!path)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "There is no battery save %s in the profile's folder.", name);
    g_autoptr(GBytes) save = cw_file_read(path, "battery save", CW_MAX_SAVE_SIZE, error);
    if (!save)
        return false;
    char found[CW_SHA256_HEX_SIZE];
    cw_sha256_hex(g_bytes_get_data(save, NULL), g_bytes_get_size(save), found);
    if (g_ascii_strcasecmp(found, sha256) != 0)
        return cw_fail(error, CW_CHECKPOINT_MISMATCH, "The save %s has the SHA-256 %s, not %.64s.",
                       path, found, sha256);
    return cw_console_boot_save(play->console, save, error);
}

/* proof.boot_save(file, sha256): powers on with a battery save from the profile's folder. */
static int boot_save(lua_State *lua) {
    cw_play *play = proof_of(lua)->play;
    cw_error error;
    check_playing(lua, true, "a console boot", 0);
    cw_sandbox_charge(lua, CW_SANDBOX_INSTRUCTIONS / 100);
    if (!boot_pinned_save(play, luaL_checkstring(lua, 1), luaL_checkstring(lua, 2), &error))
        cw_lua_refuse(lua, error.status, "%s", error.message);
    play->profile->fields->reading++;
    return 0;
}

static void play_body(lua_State *lua, void *context) {
    static const luaL_Reg functions[] = {
        {"mark", make_mark}, {"check", add_check}, {"boot_save", boot_save}, {0}};
    cw_proof *proof = context;
    cw_profile *profile = proof->play->profile;
    profile->sandbox->sealed = false; /* the digest is taken; the proof may load its own helpers */
    cw_sandbox_push_chunk(lua, lua_pushfstring(lua, "%s/proof.lua", profile->sandbox->dir),
                          "proof.lua");
    lua_call(lua, 0, 1);
    if (!lua_isfunction(lua, -1))
        luaL_error(lua, "proof.lua must return a function(game, proof)");
    cw_lua_push_game(lua, &proof->proving->caller);
    cw_fields_push_view(lua, profile->fields, &proof->play->console->memory);
    lua_setfield(lua, -2, "fields");
    lua_newtable(lua);
    lua_pushlightuserdata(lua, proof);
    luaL_setfuncs(lua, functions, 1);
    lua_call(lua, 2, 0);
}

static void clear_check(void *check) {
    g_free(((cw_check *)check)->label);
}

static bool check_provable(cw_play *play, cw_error *error) {
    cw_commands_of(play);
    if (!play->profile)
        return cw_fail(error, CW_PROFILE_ERROR, "%s", play->mode_reason.message);
    const cw_profile *profile = play->profile;
    g_autofree char *path = g_build_filename(profile->sandbox->dir, "proof.lua", NULL);
    if (!profile->lists_rom)
        return cw_fail(error, CW_SEMANTIC_STATE_UNAVAILABLE,
                       "The profile %s does not list this ROM. Add { sha256 = \"%s\" } to its "
                       "`roms`, with that ROM's addresses.",
                       profile->id, play->console->rom->sha256);
    return g_file_test(path, G_FILE_TEST_EXISTS) ||
           cw_fail(error, CW_PROFILE_ERROR, "There is no %s to verify the profile by.", path);
}

cw_proof *cw_proof_play(cw_rom *rom, const cw_play_options *options, cw_error *error) {
    g_autoptr(cw_proof) proof = g_new0(cw_proof, 1);
    proof->marks = g_ptr_array_new_with_free_func(g_free);
    proof->checks = g_array_new(false, false, sizeof(cw_check));
    g_array_set_clear_func(proof->checks, clear_check);
    proof->proving = g_new(cw_proving, 1);
    *proof->proving = (cw_proving){{call_game, after_call}, .proof = proof};
    cw_play_options as_draft = {
        .core = options->core, .profile = options->profile, .draft = true, .speed = options->speed};
    if (!(proof->play = cw_play_open(rom, &as_draft, error)) || !check_provable(proof->play, error))
        return NULL;
    cw_sandbox_run(proof->play->profile->sandbox, play_body, proof, &proof->stopped);
    proof->proving->in_check = true;
    return g_steal_pointer(&proof);
}

void cw_proof_free(cw_proof *proof) {
    if (!proof)
        return;
    cw_play_close(proof->play);
    g_ptr_array_unref(proof->marks);
    g_array_unref(proof->checks);
    g_free(proof->proving);
    g_free(proof);
}

static void check_body(lua_State *lua, void *check) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, ((const cw_check *)check)->function);
    lua_call(lua, 0, 1);
    if (!lua_isboolean(lua, -1) || !lua_toboolean(lua, -1))
        cw_lua_refuse(lua, CW_PROFILE_ERROR, "It returned %s, not true.",
                      lua_isboolean(lua, -1) ? "false" : luaL_typename(lua, -1));
}

bool cw_proof_check(cw_proof *proof, guint index, cw_error *why) {
    cw_profile *profile = proof->play->profile;
    profile->fields->reading++;
    return cw_sandbox_run(profile->sandbox, check_body,
                          &g_array_index(proof->checks, cw_check, index), why);
}
