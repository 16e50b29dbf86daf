/* One game's Lua description, loaded for one ROM. */
#ifndef CW_PROFILE_H
#define CW_PROFILE_H

#include "runtime/console/rom.h"
#include "runtime/profile/fields.h"

/* The functions that a profile may give: those of `observe`, then those of `world`. */
typedef enum cw_hook {
    CW_HOOK_SCENE,
    CW_HOOK_OVERWORLD,
    CW_HOOK_DIALOG,
    CW_HOOK_MENU,
    CW_HOOK_KEYBOARD,
    CW_HOOK_PARTY,
    CW_HOOK_INVENTORY,
    CW_HOOK_BATTLE,
    CW_HOOK_PLAYER,
    CW_HOOK_MAP,
    CW_HOOK_PEOPLE,
    CW_HOOK_CAMERA,
    CW_HOOK_COUNT,
} cw_hook;

typedef struct cw_kept_answer cw_kept_answer;

typedef struct cw_profile {
    cw_sandbox *sandbox;
    cw_fields *fields;
    const char *id;
    int version;
    char digest[CW_SHA256_HEX_SIZE]; /* of all that it loaded */
    bool lists_rom;                  /* false only for a draft, which then uses its first entry */
    char *same_title_sha256;         /* a listed ROM with this ROM's title, or NULL */
    int rom_number;                  /* of the entry that it uses, from 1 */
    bool verified;

    int hooks[CW_HOOK_COUNT]; /* registry references, or LUA_NOREF */
    int table, rom_entry;
    json_t *legend;  /* further tiles, by their character */
    json_t *actions; /* name to {help, params, scenes} */
    int hold_frames, release_frames, calm_frames;
    cw_speed_hints hints;
    cw_kept_answer **kept;
    GPtrArray *paths; /* what cw_profile_field has handed out */
} cw_profile;

/* Runs `dir`/profile.lua and finds the ROM's entry in it. No field is declared yet. */
cw_profile *cw_profile_load(const char *dir, const cw_rom *rom, cw_error *error);
/* Declares the fields against a console's memory, and ends the loading. */
bool cw_profile_declare(cw_profile *profile, const cw_memory *memory, cw_error *error);
void cw_profile_free(cw_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_profile, cw_profile_free)

const char *cw_hook_name(cw_hook hook);
/* CW_HOOK_COUNT if there is none of that name. */
cw_hook cw_hook_named(const char *name);

/* A console's `mode` under this profile: "ram", "screen" or, for NULL, "visual". */
const char *cw_profile_mode(const cw_profile *profile);

/* Accepts NULL, which has nothing. */
static inline bool cw_profile_has(const cw_profile *profile, cw_hook hook) {
    return profile && profile->hooks[hook] != LUA_NOREF;
}

/* ---- hooks.c ---- */

/* The answer of `hook(m, argument)`; `argument` may be NULL. The caller owns a reference, and must
 * not change it: later callers may get the same. A nil is refused with wrong_scene. */
json_t *cw_profile_ask(cw_profile *profile, const cw_memory *memory, cw_hook hook,
                       const char *argument, cw_error *error);
void cw_profile_forget_answers(cw_profile *profile);

/* ---- field_values.c ---- */

/* A handle for the number at a path such as "party[1].hp", or -1. */
int cw_profile_field(cw_profile *profile, const char *path, cw_error *error);
bool cw_profile_read_fields(cw_profile *profile, const cw_memory *memory, const int *handles,
                            size_t count, int64_t *values, bool *valid, cw_error *error);

/* Fills `values` with the top-level fields in `names` or, if that is NULL, with every small one
 * in RAM. Those that are not valid now are listed in `in_transition` instead. */
bool cw_profile_dump_fields(cw_profile *profile, const cw_memory *memory, const json_t *names,
                            bool with_hidden, json_t *values, json_t *in_transition,
                            cw_error *error);

#endif
