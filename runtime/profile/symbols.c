#include "runtime/profile/symbols.h"

#include <gelf.h>

enum { MAX_FILE_SIZE = 256 * CW_MIB, NO_BANK = -1 };

static const char SYMBOLS[] = "cartwright.symbols";

typedef struct symbol {
    uint32_t address;
    int bank;
    bool ambiguous; /* the file gives the name to several addresses */
} symbol;

/* Owned by Lua, so that nothing leaks when an error passes by. */
typedef struct symbols {
    GHashTable *named;
    GBytes *contents;
} symbols;

static void add(GHashTable *named, const char *name, uint32_t address, int bank) {
    symbol *known = g_hash_table_lookup(named, name);
    if (known)
        known->ambiguous |= known->address != address || known->bank != bank;
    else
        g_hash_table_insert(named, g_strdup(name),
                            g_memdup2(&(symbol){address, bank, false}, sizeof(symbol)));
}

static void read_symbol_table(GHashTable *named, Elf *elf, Elf_Scn *section, size_t names) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, names, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info);
        /* The lowest bit of a function's value says that it is Thumb code. */
        if (name && *name && entry.st_shndx != SHN_UNDEF && type <= STT_FUNC)
            add(named, name, (uint32_t)entry.st_value & (type == STT_FUNC ? ~1U : ~0U), NO_BANK);
    }
}

static void read_elf(symbols *table) {
    size_t size;
    char *bytes = (char *)g_bytes_get_data(table->contents, &size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(bytes, size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_symbol_table(table->named, elf, section, header.sh_link);
    elf_end(elf);
}

/* RGBDS gives every address a bank. In a program that never switches, it calls bank 1 bank 0. */
static int game_boy_bank(int bank, uint32_t address) {
    if ((address >= 0x4000 && address < 0x8000) || (address >= 0xD000 && address < 0xE000))
        return MAX(bank, 1);
    return address >= 0x8000 && address < 0xC000 ? bank : NO_BANK;
}

/* "01:4000 name" from RGBDS, "02000000 g 00000004 name" from pret, "02000000 name" from no$gba. */
static bool read_line(GHashTable *named, char *line) {
    line[strcspn(line, ";")] = '\0';
    if (!*g_strstrip(g_strdelimit(line, "\t", ' ')) || *line == '[')
        return true;
    char *end;
    uint64_t address = g_ascii_strtoull(line, &end, 16), bank = address;
    bool banked = end > line && *end == ':';
    if (banked)
        address = g_ascii_strtoull(end + 1, &end, 16);
    if (!g_ascii_isxdigit(*line) || *end != ' ' || address > UINT32_MAX ||
        (banked && bank > INT16_MAX))
        return g_str_has_prefix(line, "BOOT:");
    add(named, strrchr(end, ' ') + 1, (uint32_t)address,
        banked ? game_boy_bank((int)bank, (uint32_t)address) : NO_BANK);
    return true;
}

static bool read_sym(symbols *table, const char *path, cw_error *error) {
    GString *text = cw_file_read_text(path, "symbol file", MAX_FILE_SIZE, error);
    if (!text)
        return false;
    g_autofree char *copy = g_strdup(text->str);
    g_bytes_unref(table->contents);
    table->contents = g_string_free_to_bytes(text);
    char *rest = copy;
    for (int number = 1; rest; number++)
        if (!read_line(table->named, strsep(&rest, "\n")))
            return cw_fail(error, CW_PROFILE_ERROR,
                           "%s:%d is no symbol. Write lines such as \"00:C000 name\" or "
                           "\"02000000 name\"",
                           path, number);
    return true;
}

static bool read_symbols(symbols *table, const char *path, cw_error *error) {
    if (!(table->contents = cw_file_read(path, "symbol file", MAX_FILE_SIZE, error)))
        return false;
    if (cw_bytes_begin(table->contents, ELFMAG))
        read_elf(table);
    else if (!read_sym(table, path, error))
        return false;
    return g_hash_table_size(table->named) ||
           cw_fail(error, CW_PROFILE_ERROR,
                   "%s holds no symbols. Give one that is whole and not stripped", path);
}

static int free_symbols(lua_State *lua) {
    symbols *table = lua_touserdata(lua, 1);
    g_clear_pointer(&table->named, g_hash_table_unref);
    g_clear_pointer(&table->contents, g_bytes_unref);
    return 0;
}

/* The symbol whose name is at `index`, or NULL. */
static const symbol *find(lua_State *lua, const symbols *table, int index) {
    return lua_type(lua, index) == LUA_TSTRING
               ? g_hash_table_lookup(table->named, lua_tostring(lua, index))
               : NULL;
}

static int index_addresses(lua_State *lua) {
    const symbol *found = find(lua, lua_touserdata(lua, lua_upvalueindex(1)), 2);
    if (!found)
        return 0;
    if (found->ambiguous) {
        lua_pushboolean(lua, false);
    } else if (found->bank == NO_BANK) {
        lua_pushinteger(lua, found->address);
    } else {
        lua_createtable(lua, 2, 0);
        lua_pushinteger(lua, found->bank);
        lua_rawseti(lua, -2, 1);
        lua_pushinteger(lua, found->address);
        lua_rawseti(lua, -2, 2);
    }
    return 1;
}

static const symbols *push_symbols(const cw_declaration *entry, const char *name) {
    lua_State *lua = entry->lua;
    const char *path = cw_declaration_file(entry, name);
    symbols *table = lua_newuserdatauv(lua, sizeof *table, 0);
    *table = (symbols){0};
    luaL_newmetatable(lua, SYMBOLS);
    lua_pushcfunction(lua, free_symbols);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    table->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    cw_error error;
    if (!read_symbols(table, path, &error))
        cw_declaration_fail(entry, "%s", error.message);
    cw_sandbox_note_loaded(lua, name, g_bytes_get_data(table->contents, NULL),
                           g_bytes_get_size(table->contents));
    g_clear_pointer(&table->contents, g_bytes_unref);
    return table;
}

void cw_symbols_attach(const cw_declaration *entry) {
    lua_State *lua = entry->lua;
    const char *name = cw_declaration_text(entry, "symbols");
    if (!name)
        return;
    const symbols *table = push_symbols(entry, name);
    lua_newtable(lua);
    int addresses = lua_gettop(lua);
    lua_createtable(lua, 0, 1);
    lua_pushvalue(lua, addresses - 1);
    lua_pushcclosure(lua, index_addresses, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, addresses);
    if (cw_declaration_push(entry, "addresses", LUA_TTABLE))
        for (lua_pushnil(lua); lua_next(lua, addresses + 1); lua_settop(lua, addresses + 2)) {
            const symbol *found = find(lua, table, -2);
            if (found && !found->ambiguous)
                continue;
            lua_pushvalue(lua, -2);
            lua_insert(lua, -2);
            lua_rawset(lua, addresses);
        }
    lua_settop(lua, addresses);
    lua_setfield(lua, entry->index, "addresses");
}
