/* From a profile's `fields` table to the tree of fields. */
#include "runtime/profile/fields.h"

#include <stdio.h>

enum { MAX_DEPTH = 16, MAX_FIELDS = 4096, MAX_COUNT = 1 << 20, MAX_TEXT_LENGTH = 4096 };

typedef struct declaring {
    cw_fields *fields;
    lua_State *lua;
    int addresses;
    const cw_memory *memory;
} declaring;

typedef enum position { AT_TOP, IN_STRUCT, BEHIND_POINTER } position;

static const struct {
    const char *name;
    cw_field_type type;
    int width;
    bool is_signed;
    const char *keys;
} types[] = {
#define NUMBER_KEYS "bit bits big_endian"
    {"u8", CW_FIELD_NUMBER, 1, false, NUMBER_KEYS},
    {"s8", CW_FIELD_NUMBER, 1, true, NUMBER_KEYS},
    {"u16", CW_FIELD_NUMBER, 2, false, NUMBER_KEYS},
    {"s16", CW_FIELD_NUMBER, 2, true, NUMBER_KEYS},
    {"u24", CW_FIELD_NUMBER, 3, false, NUMBER_KEYS},
    {"u32", CW_FIELD_NUMBER, 4, false, NUMBER_KEYS},
    {"s32", CW_FIELD_NUMBER, 4, true, NUMBER_KEYS},
    {"bcd", CW_FIELD_NUMBER, 0, false, "length big_endian"},
    {"text", CW_FIELD_TEXT, 0, false, "length charset terminator"},
    {"pointer", CW_FIELD_POINTER, 0, false, "length region to nullable"},
    {"struct", CW_FIELD_STRUCT, 0, false, "members size"},
    {"derived", CW_FIELD_DERIVED, 0, false, "read"},
    {"template", CW_FIELD_TEMPLATE, 0, false, "file x y width height step tolerance misses"},
    {"glyphs", CW_FIELD_GLYPHS, 0, false,
     "sheet x y columns rows column_width line_height tolerance"},
};

static cw_field *declare(const declaring *job, const char *path, position where, int depth);

static void free_field(void *pointer) {
    cw_field *field = pointer;
    g_clear_pointer(&field->members, g_ptr_array_unref);
    g_clear_pointer(&field->member_named, g_hash_table_unref);
    g_free(field->sight);
    g_free(field->path);
    g_free(field);
}

cw_fields *cw_fields_new(void) {
    cw_fields *fields = g_new0(cw_fields, 1);
    fields->root = g_new0(cw_field, 1);
    fields->root->type = CW_FIELD_STRUCT;
    fields->root->path = g_strdup("");
    fields->root->members = g_ptr_array_new();
    fields->root->member_named = g_hash_table_new(g_str_hash, g_str_equal);
    fields->all = g_ptr_array_new_with_free_func(free_field);
    fields->guards = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    fields->charsets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    fields->gallery = cw_gallery_new();
    return fields;
}

void cw_fields_free(cw_fields *fields) {
    if (!fields)
        return;
    free_field(fields->root);
    g_ptr_array_unref(fields->all);
    g_hash_table_unref(fields->guards);
    g_hash_table_unref(fields->charsets);
    cw_gallery_clear(&fields->gallery);
    g_free(fields);
}

static void declare_number(cw_field *field, const cw_declaration *table) {
    lua_State *lua = table->lua;
    if (!field->layout.width) {
        cw_declaration_require(table, "length");
        field->is_bcd = true;
        field->layout.width = (int)cw_declaration_int(table, "length", 1, 4, 0);
    }
    field->size = (uint32_t)field->layout.width;
    field->big_endian = cw_declaration_flag(table, "big_endian");
    int bits = field->layout.width * 8;
    int bit = (int)cw_declaration_int(table, "bit", 0, bits - 1, -1);
    if (bit >= 0) {
        field->is_flag = true;
        field->layout.low_bit = bit;
        field->bit_count = 1;
    } else if (cw_declaration_push(table, "bits", LUA_TTABLE)) {
        lua_Integer low = lua_rawgeti(lua, -1, 1) == LUA_TNUMBER ? lua_tointeger(lua, -1) : -1;
        lua_Integer high = lua_rawgeti(lua, -2, 2) == LUA_TNUMBER ? lua_tointeger(lua, -1) : -1;
        if (low < 0 || high < low || high >= bits)
            cw_declaration_fail(table, "`bits` must be {lowest, highest}, from 0 to %d", bits - 1);
        field->layout.low_bit = (int)low;
        field->bit_count = (int)(high - low) + 1;
    }
}

/* One for each Lua table, which stays anchored so that its address stays its own. */
static const char **declare_charset(const declaring *job, const cw_declaration *table) {
    lua_State *lua = job->lua;
    void *key = (void *)lua_topointer(lua, -1);
    const char **charset = g_hash_table_lookup(job->fields->charsets, key);
    if (charset)
        return charset;
    charset = g_new0(const char *, 256);
    g_hash_table_insert(job->fields->charsets, key, charset);
    for (int byte = 0; byte < 256; byte++) {
        int type = lua_geti(lua, -1, byte);
        if (type != LUA_TSTRING && type != LUA_TNIL)
            cw_declaration_fail(table, "`charset` must map each byte to a text");
        charset[byte] = lua_tostring(lua, -1);
        luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    luaL_ref(lua, LUA_REGISTRYINDEX);
    return charset;
}

static void declare_text(const declaring *job, cw_field *field, const cw_declaration *table) {
    cw_declaration_require(table, "length");
    field->size = (uint32_t)cw_declaration_int(table, "length", 1, MAX_TEXT_LENGTH, 0);
    if (cw_declaration_push(table, "charset", LUA_TTABLE))
        field->charset = declare_charset(job, table);
    field->terminator =
        (int)cw_declaration_int(table, "terminator", 0, 255, field->charset ? -1 : 0);
}

static bool has_region(const cw_memory *memory, const char *name) {
    for (int i = 0; i < memory->region_count; i++)
        if (strcmp(memory->regions[i].name, name) == 0)
            return true;
    return false;
}

G_NORETURN static void fail_with_regions(const declaring *job, const cw_declaration *table,
                                         const char *problem) {
    char regions[512];
    char *described = cw_memory_describe(job->memory);
    g_strlcpy(regions, described, sizeof regions);
    g_free(described);
    cw_declaration_fail(table, "%s; this core shows: %s", problem, regions);
}

static bool has_wide_addresses(const cw_memory *memory) {
    for (int i = 0; i < memory->region_count; i++)
        if (memory->regions[i].address > UINT16_MAX)
            return true;
    return false;
}

static void declare_pointer(const declaring *job, cw_field *field, const cw_declaration *table,
                            int depth) {
    cw_declaration_require(table, "region");
    cw_declaration_require(table, "to");
    field->layout.width =
        (int)cw_declaration_int(table, "length", 2, 4, has_wide_addresses(job->memory) ? 4 : 2);
    field->size = (uint32_t)field->layout.width;
    field->nullable = cw_declaration_flag(table, "nullable");
    field->region = cw_declaration_text(table, "region");
    if (!has_region(job->memory, field->region))
        fail_with_regions(job, table, "`region` names no region");
    const char *path = lua_pushfstring(job->lua, "%s.*", field->path);
    lua_getfield(job->lua, table->index, "to");
    field->target = declare(job, path, BEHIND_POINTER, depth + 1);
}

static uint32_t extent(const cw_field *field) {
    return field->count ? (field->count - 1) * field->layout.stride + field->size : field->size;
}

/* The members of a struct behind the pointer `save` are called "save.money". */
static void declare_members(const declaring *job, cw_field *holder, position where, int depth) {
    lua_State *lua = job->lua;
    size_t prefix_size = strlen(holder->path) - (g_str_has_suffix(holder->path, ".*") ? 2 : 0);
    cw_declaration members =
        cw_declaration_open(lua, *holder->path ? holder->path : "fields", NULL);
    int count = cw_declaration_push_names(&members);
    for (int i = 1; i <= count; i++, lua_settop(lua, members.index + 1)) {
        lua_rawgeti(lua, members.index + 1, i);
        const char *name = lua_tostring(lua, -1);
        if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
            cw_declaration_fail(&members, "the name \"%s\" may hold only letters, digits and _",
                                name);
        const char *prefix = lua_pushlstring(lua, holder->path, prefix_size);
        const char *path = lua_pushfstring(lua, "%s%s%s", prefix, *prefix ? "." : "", name);
        lua_getfield(lua, members.index, name);
        cw_field *member = declare(job, path, where, depth + 1);
        g_ptr_array_add(holder->members, member);
        g_hash_table_insert(holder->member_named, (char *)member->name, member);
    }
}

static void declare_struct(const declaring *job, cw_field *field, const cw_declaration *table,
                           int depth) {
    cw_declaration_require(table, "members");
    field->members = g_ptr_array_new();
    field->member_named = g_hash_table_new(g_str_hash, g_str_equal);
    lua_getfield(job->lua, table->index, "members");
    declare_members(job, field, IN_STRUCT, depth);
    for (guint i = 0; i < field->members->len; i++) {
        const cw_field *member = field->members->pdata[i];
        field->size = MAX(field->size, member->layout.offset + extent(member));
    }
    field->size = (uint32_t)cw_declaration_int(table, "size", field->size, 1 << 24, field->size);
}

static void declare_array(cw_field *field, const cw_declaration *table) {
    field->count = (uint32_t)cw_declaration_int(table, "count", 1, MAX_COUNT, 0);
    field->first = (int)cw_declaration_int(table, "first", -MAX_COUNT, MAX_COUNT, 1);
    field->layout.stride = (uint32_t)cw_declaration_int(table, "stride", 1, 1 << 24, field->size);
    if ((uint64_t)field->count * field->layout.stride > 1 << 28)
        cw_declaration_fail(table, "`count` times `stride` is larger than any memory");
}

/* `address` is a number, or the name of an entry in the ROM's `addresses`: a number, or
 * {bank, address}. */
static void declare_address(const declaring *job, cw_field *field, const cw_declaration *table) {
    lua_State *lua = job->lua;
    cw_declaration_require(table, "address");
    if (lua_getfield(lua, table->index, "address") == LUA_TSTRING) {
        const char *name = lua_tostring(lua, -1);
        if (lua_getfield(lua, job->addresses, name) == LUA_TNIL)
            cw_declaration_fail(table,
                                "unknown symbol \"%s\"; spell it as in this ROM's `symbols` file, "
                                "or add it to its `addresses`",
                                name);
        if (lua_isboolean(lua, -1))
            cw_declaration_fail(table,
                                "the symbol \"%s\" names several addresses; put the right one in "
                                "this ROM's `addresses`",
                                name);
    }
    if (lua_istable(lua, -1)) {
        if (lua_rawgeti(lua, -1, 1) == LUA_TNUMBER && field->layout.bank == CW_BANK_INHERITED)
            field->layout.bank = (int)CLAMP(lua_tointeger(lua, -1), 0, INT16_MAX);
        lua_rawgeti(lua, -2, 2);
    }
    if (!lua_isinteger(lua, -1) || (uint64_t)lua_tointeger(lua, -1) > UINT32_MAX)
        cw_declaration_fail(table, "`address` must be a number, a symbol, or {bank, address}");
    field->layout.offset += (uint32_t)lua_tointeger(lua, -1);
}

static void check_in_memory(const declaring *job, const cw_field *field,
                            const cw_declaration *table) {
    uint32_t ends[] = {field->layout.offset, field->layout.offset + MAX(extent(field), 1) - 1};
    for (size_t i = 0, left; i < G_N_ELEMENTS(ends); i++) {
        const cw_region *region = cw_memory_region(job->memory, ends[i]);
        int bank = field->layout.bank;
        if (region && region->bank_count > 1 && bank < 0)
            cw_declaration_fail(table, "its address is in banked %s; give its `bank`",
                                region->name);
        char problem[64];
        snprintf(problem, sizeof problem, "the address 0x%04X%s is outside memory", ends[i],
                 region ? " in that bank" : "");
        if (!cw_memory_at(job->memory, ends[i], bank, &left))
            fail_with_regions(job, table, problem);
    }
}

static cw_guard *declare_guard(const declaring *job, const cw_declaration *table) {
    if (!cw_declaration_push(table, "valid", LUA_TFUNCTION))
        return NULL;
    void *key = (void *)lua_topointer(job->lua, -1);
    cw_guard *guard = g_hash_table_lookup(job->fields->guards, key);
    if (!guard) {
        guard = g_new0(cw_guard, 1);
        g_hash_table_insert(job->fields->guards, key, guard);
        guard->function = luaL_ref(job->lua, LUA_REGISTRYINDEX);
    }
    return guard;
}

static void declare_position(const declaring *job, cw_field *field, const cw_declaration *table,
                             position where) {
    bool given = where == BEHIND_POINTER &&
                 lua_getfield(job->lua, table->index, "bank") == LUA_TSTRING &&
                 strcmp(lua_tostring(job->lua, -1), "given") == 0;
    field->layout.bank =
        given ? CW_BANK_GIVEN
              : (int)cw_declaration_int(table, "bank", 0, INT16_MAX, CW_BANK_INHERITED);
    if (where == IN_STRUCT)
        cw_declaration_require(table, "offset");
    field->layout.offset = (uint32_t)cw_declaration_int(
        table, "offset", where == IN_STRUCT ? 0 : -(1 << 24), 1 << 24, 0);
    if (where == AT_TOP) {
        cw_declaration_require(table, "source");
        declare_address(job, field, table);
        check_in_memory(job, field, table);
    }
}

/* Reads the type, and opens the declaration with the keys that this type has in this position. */
static cw_declaration open_typed(lua_State *lua, cw_field *field, position where) {
    static const char *const position_keys[] = {
        [AT_TOP] = "address offset bank count first stride source valid hidden progress",
        [IN_STRUCT] = "offset count first stride source valid hidden progress",
        [BEHIND_POINTER] = "offset bank count first stride source",
    };
    cw_declaration table = cw_declaration_open(lua, field->path, NULL);
    const char *name = cw_declaration_text(&table, "type") ?: "";
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        bool unplaced = types[i].type >= CW_FIELD_DERIVED;
        if (strcmp(name, types[i].name) != 0 || (unplaced && where != AT_TOP))
            continue;
        field->type = types[i].type;
        field->layout.width = types[i].width;
        field->layout.is_signed = types[i].is_signed;
        char keys[192];
        snprintf(keys, sizeof keys, "type %s %s", types[i].keys,
                 unplaced ? "source valid hidden progress" : position_keys[where]);
        return cw_declaration_open(lua, field->path, keys);
    }
    cw_declaration_fail(&table,
                        "`type` must be u8, s8, u16, s16, u24, u32, s32, bcd, text, "
                        "pointer, struct or, at the top level, derived, template or glyphs");
}

static void check_source(const declaring *job, const cw_field *field, const cw_declaration *table) {
    bool of_screen = field->type > CW_FIELD_DERIVED;
    if (field->type != CW_FIELD_DERIVED && of_screen != job->fields->of_screen)
        cw_declaration_fail(
            table,
            of_screen
                ? "only a screen profile reads pixels; give the profile `mode = \"screen\"`"
                : "a screen profile reads no memory; take out this field, or the profile's `mode`");
}

/* Reads the declaration on top of the stack, and leaves the stack untidy. */
static cw_field *declare(const declaring *job, const char *path, position where, int depth) {
    cw_field *field = g_new0(cw_field, 1);
    g_ptr_array_add(job->fields->all, field);
    field->path = g_strdup(path);
    field->name = strrchr(field->path, '.') ? strrchr(field->path, '.') + 1 : field->path;
    cw_declaration table = open_typed(job->lua, field, where);
    if (depth > MAX_DEPTH || job->fields->all->len > MAX_FIELDS)
        cw_declaration_fail(&table, "a profile has at most %d fields, nested at most %d deep",
                            MAX_FIELDS, MAX_DEPTH);
    check_source(job, field, &table);
    field->hidden = cw_declaration_flag(&table, "hidden");
    field->is_progress = cw_declaration_flag(&table, "progress");
    field->guard = declare_guard(job, &table);
    switch (field->type) {
    case CW_FIELD_NUMBER: declare_number(field, &table); break;
    case CW_FIELD_TEXT: declare_text(job, field, &table); break;
    case CW_FIELD_POINTER: declare_pointer(job, field, &table, depth); break;
    case CW_FIELD_STRUCT: declare_struct(job, field, &table, depth); break;
    case CW_FIELD_TEMPLATE:
    case CW_FIELD_GLYPHS:
        field->sight = g_new0(cw_sight, 1);
        (field->type == CW_FIELD_GLYPHS ? cw_sight_declare_glyphs : cw_sight_declare_template)(
            field->sight, &table, &job->fields->gallery, job->memory->screen);
        return field;
    case CW_FIELD_DERIVED:
        cw_declaration_require(&table, "read");
        field->derive = cw_declaration_function(&table, "read");
        return field;
    }
    declare_array(field, &table);
    declare_position(job, field, &table, where);
    return field;
}

void cw_fields_declare(cw_fields *fields, lua_State *lua, int addresses, const cw_memory *memory) {
    int top = lua_gettop(lua);
    declare_members(&(declaring){fields, lua, addresses, memory}, fields->root, AT_TOP, 0);
    lua_settop(lua, top);
}
