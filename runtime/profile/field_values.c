/* Fields for callers outside the profile: numbers by handle, and whole values as JSON. */
#include "runtime/profile/profile.h"

enum { MAX_STEPS = 32, SMALL_FIELD_VALUES = 128, MAX_DUMPED_VALUES = 65536 };

/* A member to enter or, where that is NULL, an element. Pointers are followed on the way. */
typedef struct path {
    size_t count;
    struct {
        const cw_field *member;
        size_t element; /* as wide as the rest, so that paths compare as bytes */
    } steps[MAX_STEPS];
} path;

static bool is_served(const cw_fields *fields, const cw_field *field) {
    return !fields->gated || field->proven || !cw_field_needs_proof(field);
}

static bool is_followed(const cw_field *field, bool is_array) {
    return !is_array && field->target && field->target->layout.bank != CW_BANK_GIVEN;
}

/* Parses one step from `*text`, and moves `*field` and `*is_array` along it. */
static bool parse_step(const char **text, const cw_field **field, bool *is_array, path *steps) {
    if (*is_array) {
        char *end;
        int64_t index = **text == '[' ? g_ascii_strtoll(*text + 1, &end, 10) : INT64_MIN;
        if (index < (*field)->first || index >= (*field)->first + (int64_t)(*field)->count ||
            *end != ']')
            return false;
        steps->steps[steps->count++].element = (uint32_t)(index - (*field)->first);
        *text = end + 1;
        *is_array = false;
        return true;
    }
    if (!(*field)->members || (steps->count > 0 && *(*text)++ != '.'))
        return false;
    g_autofree char *name = g_strndup(*text, strcspn(*text, ".["));
    *text += strlen(name);
    *field = steps->steps[steps->count++].member =
        g_hash_table_lookup((*field)->member_named, name);
    *is_array = *field && (*field)->count;
    return *field;
}

static bool parse_path(const cw_fields *fields, const char *whole, path *steps, cw_error *error) {
    const cw_field *field = fields->root;
    bool is_array = false, served = true;
    for (const char *text = whole; *text;) {
        if (steps->count == MAX_STEPS || !parse_step(&text, &field, &is_array, steps))
            return cw_fail(error, CW_INVALID_ARGUMENT, "The profile has no field \"%s\".", whole);
        for (; is_followed(field, is_array); is_array = field->count) {
            served &= is_served(fields, field);
            field = field->target;
        }
    }
    if (is_array || (field->type != CW_FIELD_NUMBER && field->type != CW_FIELD_DERIVED))
        return cw_fail(error, CW_INVALID_ARGUMENT, "The field \"%s\" is not one number.", whole);
    return (served && is_served(fields, field)) ||
           cw_fail(error, CW_SEMANTIC_STATE_UNAVAILABLE,
                   "The field \"%s\" was not proven on this ROM, so it is not served.", whole);
}

int cw_profile_field(cw_profile *profile, const char *path_text, cw_error *error) {
    path steps;
    memset(&steps, 0, sizeof steps);
    if (!parse_path(profile->fields, path_text, &steps, error))
        return -1;
    for (guint i = 0; i < profile->paths->len; i++)
        if (memcmp(profile->paths->pdata[i], &steps, sizeof steps) == 0)
            return (int)i;
    g_ptr_array_add(profile->paths, g_memdup2(&steps, sizeof steps));
    return (int)profile->paths->len - 1;
}

typedef struct reading {
    cw_profile *profile;
    const cw_memory *memory;
    const int *handles;
    size_t next, count;
    int64_t *values;
    bool *valid;
} reading;

static bool read_derived(lua_State *lua, cw_fields *fields, const cw_place *place, int64_t *value) {
    cw_place_push_derived(lua, fields, place);
    int is_whole = lua_isboolean(lua, -1);
    *value = is_whole ? lua_toboolean(lua, -1) : lua_tointegerx(lua, -1, &is_whole);
    if (!is_whole && !lua_isnil(lua, -1))
        cw_lua_refuse(lua, CW_INVALID_ARGUMENT, "The field \"%s\" is not one number.",
                      place->field->path);
    lua_pop(lua, 1);
    return is_whole;
}

static bool read_path(lua_State *lua, const reading *job, const path *steps, int64_t *value) {
    cw_fields *fields = job->profile->fields;
    cw_place place = cw_place_root(fields, job->memory);
    for (size_t i = 0; i < steps->count; i++) {
        const cw_field *member = steps->steps[i].member;
        if (member && !cw_field_valid(lua, fields, job->memory, member))
            return false;
        place = member ? cw_place_member(lua, fields, &place, member)
                       : cw_place_element(&place, (uint32_t)steps->steps[i].element);
        while (is_followed(place.field, place.is_array))
            if (!cw_place_follow(lua, fields, &place, 0))
                return false;
    }
    if (place.field->type == CW_FIELD_DERIVED)
        return read_derived(lua, fields, &place, value);
    *value = cw_place_number(lua, fields, &place);
    return true;
}

static void read_body(lua_State *lua, void *context) {
    reading *job = context;
    while (job->next < job->count) {
        size_t i = job->next++;
        job->values[i] = job->valid[i] = 0;
        const path *steps = job->profile->paths->pdata[job->handles[i]];
        job->valid[i] = read_path(lua, job, steps, &job->values[i]);
    }
}

bool cw_profile_read_fields(cw_profile *profile, const cw_memory *memory, const int *handles,
                            size_t count, int64_t *values, bool *valid, cw_error *error) {
    for (size_t i = 0; i < count; i++)
        if ((guint)handles[i] >= profile->paths->len)
            return cw_fail(error, CW_INVALID_ARGUMENT, "%d is no field's handle.", handles[i]);
    profile->fields->reading++;
    reading job = {profile, memory, handles, 0, count, values, valid};
    cw_error failure;
    /* A field in transition ends one call, and the next goes on behind it. */
    while (!cw_sandbox_run(profile->sandbox, read_body, &job, &failure))
        if (failure.status != CW_STATE_IN_TRANSITION)
            return cw_fail(error, failure.status, "%s", failure.message);
    return true;
}

typedef struct dump {
    cw_fields *fields;
    const cw_memory *memory;
    bool with_hidden;
    const cw_field *field;
    json_t *value;
} dump;

static bool is_dumped(const dump *job, const cw_field *field) {
    return is_served(job->fields, field) && (job->with_hidden || !field->hidden) &&
           (!field->target || (is_followed(field, false) && is_dumped(job, field->target)));
}

static size_t count_values(const cw_field *field) {
    size_t each = field->target ? count_values(field->target) : !field->members;
    for (guint i = 0; field->members && i < field->members->len; i++)
        each += count_values(field->members->pdata[i]);
    return MIN(each * MAX(field->count, 1), MAX_DUMPED_VALUES + 1);
}

static void push_whole(lua_State *lua, const dump *job, cw_place place) {
    const cw_field *field = place.field;
    luaL_checkstack(lua, 4, NULL);
    if (place.is_array) {
        lua_createtable(lua, (int)field->count, 0);
        for (uint32_t i = 0; i < field->count; i++) {
            push_whole(lua, job, cw_place_element(&place, i));
            lua_rawseti(lua, -2, i + 1);
        }
    } else if (field->members) {
        lua_newtable(lua);
        for (guint i = 0; i < field->members->len; i++) {
            const cw_field *member = field->members->pdata[i];
            if (!is_dumped(job, member) || !cw_field_valid(lua, job->fields, job->memory, member))
                continue;
            push_whole(lua, job, cw_place_member(lua, job->fields, &place, member));
            lua_setfield(lua, -2, member->name);
        }
    } else if (!field->target) {
        cw_place_push(lua, job->fields, place);
    } else if (cw_place_follow(lua, job->fields, &place, 0)) {
        push_whole(lua, job, place);
    } else {
        lua_pushboolean(lua, false); /* a null pointer; nil would leave a gap in a list */
    }
}

static void dump_body(lua_State *lua, void *context) {
    dump *job = context;
    cw_place root = cw_place_root(job->fields, job->memory);
    push_whole(lua, job, cw_place_member(lua, job->fields, &root, job->field));
    cw_error error;
    if (!(job->value = cw_lua_to_json(lua, -1, &error)))
        luaL_error(lua, "in the field %s: %s", job->field->path, error.message);
}

static bool is_small_state(const dump *job, const cw_field *field) {
    const cw_region *region = cw_memory_region(job->memory, field->layout.offset);
    bool in_rom = cw_field_has_address(field) && region && region->kind == CW_REGION_ROM;
    return !in_rom && count_values(field) <= SMALL_FIELD_VALUES && is_dumped(job, field);
}

static bool check_named(const dump *job, const char *name, cw_error *error) {
    if (!job->field)
        return cw_fail(error, CW_INVALID_ARGUMENT, "The profile has no field \"%s\".", name);
    if (job->field->hidden && !job->with_hidden)
        return cw_fail(error, CW_NOT_PERMITTED, "A player cannot see the field %s.", name);
    if (!is_dumped(job, job->field))
        return cw_fail(error, CW_SEMANTIC_STATE_UNAVAILABLE, "The field %s is not served.", name);
    return count_values(job->field) <= MAX_DUMPED_VALUES ||
           cw_fail(error, CW_BOUND_EXCEEDED, "The field %s holds more than %d values.", name,
                   MAX_DUMPED_VALUES);
}

bool cw_profile_dump_fields(cw_profile *profile, const cw_memory *memory, const json_t *names,
                            bool with_hidden, json_t *values, json_t *in_transition,
                            cw_error *error) {
    const cw_field *root = profile->fields->root;
    dump job = {.fields = profile->fields, .memory = memory, .with_hidden = with_hidden};
    profile->fields->reading++;
    for (size_t i = 0; i < (names ? json_array_size(names) : root->members->len); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        job.field = name ? g_hash_table_lookup(root->member_named, name) : root->members->pdata[i];
        if (name && !check_named(&job, name, error))
            return false;
        if (!name && !is_small_state(&job, job.field))
            continue;
        cw_error failure;
        if (cw_sandbox_run(profile->sandbox, dump_body, &job, &failure))
            json_object_set_new_nocheck(values, job.field->name, job.value);
        else if (failure.status == CW_STATE_IN_TRANSITION || failure.status == CW_WRONG_SCENE)
            json_array_append_new(in_transition, json_string(job.field->name));
        else if (name || failure.status != CW_SEMANTIC_STATE_UNAVAILABLE)
            return cw_fail(error, failure.status, "%s", failure.message);
    }
    return true;
}
