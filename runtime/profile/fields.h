/* Declared fields: the only way in which a profile reads memory, or the screen.
 *
 * The declarations form a tree. A place is a field together with where it lies at this moment,
 * found by walking from the root through members, elements and pointers.
 */
#ifndef CW_FIELDS_H
#define CW_FIELDS_H

#include "runtime/profile/footprint.h"
#include "runtime/profile/sight.h"

typedef enum cw_field_type {
    CW_FIELD_NUMBER,
    CW_FIELD_TEXT,
    CW_FIELD_POINTER,
    CW_FIELD_STRUCT,
    CW_FIELD_DERIVED,
    CW_FIELD_TEMPLATE,
    CW_FIELD_GLYPHS,
} cw_field_type;

enum {
    CW_BANK_INHERITED = -2, /* that of whatever holds the field */
    CW_BANK_GIVEN = -3,     /* a pointer's target: the profile passes it at each read */
};

/* Where a field lies and how its bytes are read: what the verifier varies. */
typedef struct cw_layout {
    uint32_t offset; /* from the start of what holds it; at the top level, the address */
    int bank;
    int width; /* in bytes */
    bool is_signed;
    int low_bit;
    uint32_t stride;
} cw_layout;

/* A `valid` function, shared by the fields that name it. Its answer is kept for one reading. */
typedef struct cw_guard {
    int function;
    const cw_memory *memory;
    uint64_t reading;
    bool holds;
} cw_guard;

typedef struct cw_field {
    char *path; /* "party.hp" */
    const char *name;
    cw_field_type type;
    cw_layout layout;
    uint32_t size;  /* of one element */
    uint32_t count; /* elements, or zero if it is no array */
    int first;      /* the index of the first element */
    bool proven;
    bool hidden;      /* a player cannot see it */
    bool is_progress; /* its new highs are a contract's milestones */
    cw_guard *guard;

    int bit_count; /* a number; zero for all of its bits */
    bool is_flag, is_bcd, big_endian;
    int terminator; /* a text; -1 for none */
    const char **charset;
    struct cw_field *target; /* a pointer */
    const char *region;
    bool nullable;
    GPtrArray *members; /* a struct, sorted by name */
    GHashTable *member_named;
    int derive;      /* a derived field's function */
    cw_sight *sight; /* a template or glyphs */
} cw_field;

typedef struct cw_place {
    const cw_field *field;
    const cw_memory *memory;
    uint32_t address;
    int bank;
    bool is_array; /* the whole array, and not yet one element */
} cw_place;

/* Told of each value that is read, while a proof's checks run. */
typedef void cw_field_watcher(const cw_place *place, int64_t value, void *context);

typedef struct cw_fields {
    cw_field *root;
    GPtrArray *all; /* every field below the root, parents first */
    GHashTable *guards, *charsets;
    cw_gallery gallery;
    bool of_screen;          /* they are a screen profile's, and read no memory */
    bool gated;              /* only proven fields are served */
    uint64_t reading;        /* raised whenever memory may have changed */
    cw_footprint *footprint; /* takes what is read, or is NULL */
    cw_field_watcher *watcher;
    void *watcher_context;
} cw_fields;

/* Structs have no bytes of their own to prove. */
static inline bool cw_field_needs_proof(const cw_field *field) {
    return field->type != CW_FIELD_STRUCT;
}

static inline bool cw_field_has_address(const cw_field *field) {
    return field->type != CW_FIELD_DERIVED && !field->sight;
}

/* ---- fields_declare.c ---- */

cw_fields *cw_fields_new(void);
void cw_fields_free(cw_fields *fields);

/* Reads the table of declarations on top of the stack. Names of addresses are looked up in the
 * table at `addresses`, and every address must lie in `memory`. May raise. */
void cw_fields_declare(cw_fields *fields, lua_State *lua, int addresses, const cw_memory *memory);

/* ---- fields_read.c: all of these may raise a refusal ---- */

cw_place cw_place_root(const cw_fields *fields, const cw_memory *memory);
/* Refuses with state_in_transition while the member's `valid` function says no. */
cw_place cw_place_member(lua_State *lua, cw_fields *fields, const cw_place *holder,
                         const cw_field *member);
/* `index` counts from zero, and is within the array. */
cw_place cw_place_element(const cw_place *array, uint32_t index);
/* A number, or the address that a pointer holds. */
int64_t cw_place_number(lua_State *lua, const cw_fields *fields, const cw_place *place);
void cw_place_push_text(lua_State *lua, const cw_fields *fields, const cw_place *place);
void cw_place_push_sight(lua_State *lua, const cw_fields *fields, const cw_place *place);
void cw_place_push_derived(lua_State *lua, cw_fields *fields, const cw_place *place);
/* Moves to the pointer's target. False if the pointer is null and may be. */
bool cw_place_follow(lua_State *lua, const cw_fields *fields, cw_place *place, int given_bank);
/* Whether the member's `valid` function holds. */
bool cw_field_valid(lua_State *lua, cw_fields *fields, const cw_memory *memory,
                    const cw_field *field);

/* ---- fields_view.c ---- */

/* Registers the views. `fields` must outlive the Lua state's last call. */
void cw_fields_open_views(lua_State *lua, cw_fields *fields);
/* Pushes `m`, through which Lua reads the fields from `memory`. */
void cw_fields_push_view(lua_State *lua, const cw_fields *fields, const cw_memory *memory);
/* Pushes the value at a place: a number, a text, or a view of a struct or an array. */
void cw_place_push(lua_State *lua, cw_fields *fields, cw_place place);

#endif
