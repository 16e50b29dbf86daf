#include "runtime/profile/profile.h"

#include "runtime/profile/symbols.h"

static const char *const hook_names[CW_HOOK_COUNT] = {
    "scene",     "overworld", "dialog", "menu", "keyboard", "party",
    "inventory", "battle",    "player", "map",  "people",   "camera"};

const char *cw_hook_name(cw_hook hook) {
    return hook_names[hook];
}

cw_hook cw_hook_named(const char *name) {
    cw_hook hook = 0;
    while (hook < CW_HOOK_COUNT && strcmp(name, hook_names[hook]) != 0)
        hook++;
    return hook;
}

const char *cw_profile_mode(const cw_profile *profile) {
    return !profile ? "visual" : profile->fields->of_screen ? "screen" : "ram";
}

typedef struct loading {
    cw_profile *profile;
    const cw_rom *rom;
    const cw_memory *memory;
} loading;

/* Pushes the table under `key`, or an empty one. */
static cw_declaration open_section(const cw_declaration *holder, const char *key,
                                   const char *keys) {
    if (!cw_declaration_push(holder, key, LUA_TTABLE))
        lua_newtable(holder->lua);
    return cw_declaration_open(holder->lua, key, keys);
}

static void read_hints(cw_speed_hints *hints, const cw_declaration *entry) {
    lua_State *lua = entry->lua;
    cw_declaration turbo = open_section(entry, "turbo", "idle_loop skip");
    hints->idle_loop = (uint32_t)cw_declaration_int(&turbo, "idle_loop", 1, UINT32_MAX, 0);
    if (!cw_declaration_push(&turbo, "skip", LUA_TTABLE))
        return;
    for (int i = 0; lua_rawgeti(lua, -1, i + 1) != LUA_TNIL; i++, lua_pop(lua, 1)) {
        if (i == CW_MAX_SKIPPED_ROUTINES || !lua_isinteger(lua, -1))
            cw_declaration_fail(&turbo, "`skip` lists up to %d addresses", CW_MAX_SKIPPED_ROUTINES);
        hints->skip[i] = (uint32_t)lua_tointeger(lua, -1);
    }
}

static cw_declaration open_rom_entry(lua_State *lua) {
    return cw_declaration_open(lua, "roms", "sha256 title name addresses symbols constants turbo");
}

static void choose_rom_entry(const loading *job, const cw_declaration *table) {
    lua_State *lua = table->lua;
    cw_profile *profile = job->profile;
    cw_declaration roms = open_section(table, "roms", NULL);
    int chosen = 1;
    for (int i = 1; lua_rawgeti(lua, roms.index, i) != LUA_TNIL; i++, lua_pop(lua, 1)) {
        cw_declaration entry = open_rom_entry(lua);
        const char *sha256 = cw_declaration_text(&entry, "sha256") ?: "";
        const char *title = cw_declaration_text(&entry, "title");
        if (!cw_is_sha256_hex(sha256))
            cw_declaration_fail(&entry, "`sha256` must be the 64 digits of `cartwright info ROM`");
        bool same_title = title && *title && strcmp(title, job->rom->title) == 0;
        if (g_ascii_strcasecmp(sha256, job->rom->sha256) == 0) {
            profile->lists_rom = true;
            chosen = i;
        } else if (same_title && !profile->same_title_sha256) {
            profile->same_title_sha256 = g_ascii_strdown(sha256, -1);
            chosen = profile->lists_rom ? chosen : i;
        }
    }
    if (lua_rawgeti(lua, roms.index, chosen) == LUA_TNIL)
        cw_declaration_fail(&roms, "list at least one ROM, as { { sha256 = \"...\" } }");
    cw_declaration entry = open_rom_entry(lua);
    profile->rom_number = chosen;
    read_hints(&profile->hints, &entry);
    lua_pushvalue(lua, entry.index);
    profile->rom_entry = luaL_ref(lua, LUA_REGISTRYINDEX);
}

static cw_declaration open_profile_table(lua_State *lua) {
    return cw_declaration_open(lua, "the table that it returns",
                               "id version name mode roms fields observe world actions input");
}

static void load_body(lua_State *lua, void *context) {
    const loading *job = context;
    cw_profile *profile = job->profile;
    const char *dir = profile->sandbox->dir;
    cw_fields_open_views(lua, profile->fields);
    /* An edit to the proof voids the receipt too. It is compiled only when it is run. */
    const char *proof_path = lua_pushfstring(lua, "%s/proof.lua", dir);
    if (g_file_test(proof_path, G_FILE_TEST_EXISTS))
        cw_sandbox_push_text(lua, proof_path, "proof.lua");
    cw_sandbox_push_chunk(lua, lua_pushfstring(lua, "%s/profile.lua", dir), "profile.lua");
    lua_call(lua, 0, 1);

    cw_declaration table = open_profile_table(lua);
    cw_declaration_require(&table, "id");
    cw_declaration_require(&table, "version");
    profile->id = cw_declaration_text(&table, "id");
    if (!*profile->id || profile->id[strspn(profile->id, G_CSET_a_2_z G_CSET_DIGITS "_-")])
        cw_declaration_fail(&table, "`id` may hold only lower-case letters, digits, - and _");
    profile->version = (int)cw_declaration_int(&table, "version", 1, INT32_MAX, 0);
    const char *mode = cw_declaration_text(&table, "mode") ?: "ram";
    profile->fields->of_screen = strcmp(mode, "screen") == 0;
    if (strcmp(mode, cw_profile_mode(profile)) != 0)
        cw_declaration_fail(&table, "`mode` must be \"ram\" or \"screen\"");
    choose_rom_entry(job, &table);
    lua_pushvalue(lua, table.index);
    profile->table = luaL_ref(lua, LUA_REGISTRYINDEX);
}

cw_profile *cw_profile_load(const char *dir, const cw_rom *rom, cw_error *error) {
    g_autoptr(cw_profile) profile = g_new0(cw_profile, 1);
    for (int i = 0; i < CW_HOOK_COUNT; i++)
        profile->hooks[i] = LUA_NOREF;
    profile->fields = cw_fields_new();
    profile->actions = json_object();
    profile->paths = g_ptr_array_new_with_free_func(g_free);
    if (!(profile->sandbox = cw_sandbox_new(dir, error)) ||
        !cw_sandbox_run(profile->sandbox, load_body, &(loading){profile, rom, NULL}, error))
        return NULL;
    return g_steal_pointer(&profile);
}

/* The value on top of the stack as new JSON. */
static json_t *declared_json(const cw_declaration *declaration) {
    cw_error error;
    json_t *value = cw_lua_to_json(declaration->lua, -1, &error);
    if (!value)
        cw_declaration_fail(declaration, "%s", error.message);
    return value;
}

/* A section is a table, or a function that makes one from the ROM's entry. */
static cw_declaration open_for_rom(const cw_profile *profile, const cw_declaration *table,
                                   const char *key, const char *keys) {
    lua_State *lua = table->lua;
    if (lua_getfield(lua, table->index, key) != LUA_TFUNCTION)
        return open_section(table, key, keys);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, profile->rom_entry);
    lua_call(lua, 1, 1);
    return cw_declaration_open(lua, key, keys);
}

static void read_hooks(cw_profile *profile, const cw_declaration *table) {
    cw_declaration observe = open_for_rom(
        profile, table, "observe", "scene overworld dialog menu keyboard party inventory battle");
    cw_declaration world = open_for_rom(profile, table, "world", "player map people camera legend");
    for (cw_hook hook = 0; hook < CW_HOOK_COUNT; hook++)
        profile->hooks[hook] =
            cw_declaration_function(hook < CW_HOOK_PLAYER ? &observe : &world, hook_names[hook]);
    if (cw_profile_has(profile, CW_HOOK_MAP))
        cw_declaration_require(&world, "player");
    if (cw_declaration_push(&world, "legend", LUA_TTABLE))
        profile->legend = declared_json(&world);
}

/* Their functions go into the registry, under "cartwright.actions". */
static void read_actions(cw_profile *profile, const cw_declaration *table) {
    lua_State *lua = table->lua;
    cw_declaration actions = open_for_rom(profile, table, "actions", NULL);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, "cartwright.actions");
    int functions = lua_gettop(lua), count = cw_declaration_push_names(&actions);
    for (int i = 1; i <= count; i++, lua_settop(lua, functions + 1)) {
        lua_rawgeti(lua, functions + 1, i);
        const char *name = lua_tostring(lua, -1);
        lua_getfield(lua, actions.index, name);
        cw_declaration action = cw_declaration_open(lua, name, "help params scenes run");
        cw_declaration_require(&action, "help");
        cw_declaration_require(&action, "run");
        cw_declaration_push(&action, "run", LUA_TFUNCTION);
        lua_setfield(lua, functions, name);

        json_t *described = json_object();
        if (json_object_set_new(profile->actions, name, described) != 0)
            cw_declaration_fail(&actions, "the name of an action must be UTF-8");
        cw_json_set_text(described, "help", cw_declaration_text(&action, "help"));
        if (cw_declaration_push(&action, "params", LUA_TTABLE))
            json_object_set_new(described, "params", declared_json(&action));
        if (cw_declaration_push(&action, "scenes", LUA_TTABLE))
            json_object_set_new(described, "scenes", declared_json(&action));
    }
}

static void declare_body(lua_State *lua, void *context) {
    const loading *job = context;
    cw_profile *profile = job->profile;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, profile->table);
    cw_declaration table = open_profile_table(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, profile->rom_entry);
    cw_declaration entry = open_rom_entry(lua);
    cw_symbols_attach(&entry);
    cw_declaration addresses = open_section(&entry, "addresses", NULL);
    open_for_rom(profile, &table, "fields", NULL);
    cw_fields_declare(profile->fields, lua, addresses.index, job->memory);
    read_hooks(profile, &table);
    read_actions(profile, &table);

    cw_declaration input = open_section(&table, "input", "hold_frames release_frames calm_frames");
    profile->hold_frames = (int)cw_declaration_int(&input, "hold_frames", 1, 60, 4);
    profile->release_frames = (int)cw_declaration_int(&input, "release_frames", 1, 60, 4);
    profile->calm_frames = (int)cw_declaration_int(&input, "calm_frames", 0, 60, 0);
}

bool cw_profile_declare(cw_profile *profile, const cw_memory *memory, cw_error *error) {
    if (!cw_sandbox_run(profile->sandbox, declare_body, &(loading){profile, NULL, memory}, error))
        return false;
    cw_sandbox_seal(profile->sandbox);
    cw_sandbox_digest(profile->sandbox, profile->digest);
    return true;
}

void cw_profile_free(cw_profile *profile) {
    if (!profile)
        return;
    cw_profile_forget_answers(profile);
    cw_sandbox_free(profile->sandbox);
    cw_fields_free(profile->fields);
    json_decref(profile->legend);
    json_decref(profile->actions);
    g_ptr_array_unref(profile->paths);
    g_free(profile->same_title_sha256);
    g_free(profile);
}
