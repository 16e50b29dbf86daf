#include "runtime/profile/catalog.h"

static void explain_other_rom(const cw_profile *profile, const cw_rom *rom, cw_error *reason) {
    if (profile->same_title_sha256)
        cw_error_set(reason, CW_SEMANTIC_STATE_UNAVAILABLE,
                     "This is another revision of the game that the profile %s describes: the "
                     "ROM's SHA-256 is %s, and the profile's is %s.",
                     profile->id, rom->sha256, profile->same_title_sha256);
    else
        cw_error_set(reason, CW_SEMANTIC_STATE_UNAVAILABLE,
                     "The profile %s does not list this ROM, whose SHA-256 is %s.", profile->id,
                     rom->sha256);
}

/* A profile spells out its ROMs' digests and titles, so others need not be run at all. */
static bool mentions(const char *path, const cw_rom *rom, bool *by_digest) {
    g_autoptr(GBytes) file = cw_file_read(path, "profile", CW_SANDBOX_FILE_SIZE, NULL);
    if (!file)
        return false;
    const char *text = g_bytes_get_data(file, NULL) ?: "";
    *by_digest = strcasestr(text, rom->sha256);
    return *by_digest || (*rom->title && strstr(text, rom->title));
}

/* `claimants` holds a RAM profile and a screen profile: one of each may list a ROM. */
static bool consider(const char *path, const cw_rom *rom, cw_profile *claimants[2],
                     cw_error *reason, cw_error *error) {
    bool by_digest;
    if (!mentions(path, rom, &by_digest))
        return true;
    g_autofree char *dir = g_path_get_dirname(path);
    g_autoptr(cw_profile) profile = cw_profile_load(dir, rom, by_digest ? reason : NULL);
    if (!profile)
        return true;
    cw_profile **claimant = &claimants[profile->fields->of_screen];
    if (profile->lists_rom && *claimant)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "Two profiles claim this ROM: %s and %s. Remove one, or name one with "
                       "--profile.",
                       (*claimant)->sandbox->dir, dir);
    if (profile->lists_rom)
        *claimant = g_steal_pointer(&profile);
    else if (profile->same_title_sha256 && reason->status != CW_PROFILE_ERROR)
        explain_other_rom(profile, rom, reason);
    return true;
}

static bool search(const char *folder, const cw_rom *rom, cw_choice *choice, cw_error *error) {
    g_autoptr(GPtrArray) paths = cw_folder_list(folder, "profile.lua");
    cw_profile *claimants[2] = {NULL, NULL};
    bool clear = true;
    for (guint i = 0; i < paths->len && clear; i++)
        clear = consider(paths->pdata[i], rom, claimants, &choice->reason, error);
    /* The screen profile does not stand in for a RAM profile that is broken: that is reported. */
    bool by_screen = !claimants[0] && choice->reason.status != CW_PROFILE_ERROR;
    if (clear)
        choice->profile = g_steal_pointer(&claimants[by_screen]);
    cw_profile_free(claimants[0]);
    cw_profile_free(claimants[1]);
    return clear;
}

static bool choose_named(const cw_rom *rom, const char *dir, bool draft, cw_choice *choice,
                         cw_error *error) {
    g_autofree char *path = g_build_filename(dir, "profile.lua", NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "There is no profile.lua in %s. Give a profile's folder, or \"none\".", dir);
    choice->profile = cw_profile_load(dir, rom, &choice->reason);
    if (choice->profile && !choice->profile->lists_rom && !draft) {
        explain_other_rom(choice->profile, rom, &choice->reason);
        g_clear_pointer(&choice->profile, cw_profile_free);
    }
    return true;
}

bool cw_catalog_choose(const cw_rom *rom, const char *wanted, bool draft, cw_choice *choice,
                       cw_error *error) {
    *choice = (cw_choice){0};
    if (g_strcmp0(wanted, "none") == 0) {
        cw_error_set(&choice->reason, CW_SEMANTIC_STATE_UNAVAILABLE, "Profiles are switched off.");
        return true;
    }
    if (wanted)
        return choose_named(rom, wanted, draft, choice, error);

    cw_error_set(&choice->reason, CW_SEMANTIC_STATE_UNAVAILABLE,
                 "No profile lists this ROM, whose SHA-256 is %s.", rom->sha256);
    g_autofree char *users = cw_user_path(NULL, "profiles");
    g_autofree char *shipped = cw_data_path("profiles");
    if (!search(users, rom, choice, error))
        return false;
    choice->from_user = choice->profile || choice->reason.status == CW_PROFILE_ERROR;
    return choice->from_user || search(shipped, rom, choice, error);
}
