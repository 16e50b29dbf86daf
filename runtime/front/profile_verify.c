#include "runtime/front/subcommands.h"
#include "runtime/tools/verify.h"

static size_t print_fields(const json_t *fields) {
    size_t proven = 0;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        bool is_proven = cw_json_flag(field, "proven");
        g_autofree char *alike = cw_json_join(json_object_get(field, "indistinguishable"), NULL);
        printf("%-10s %-32s %s%s%s%s\n", is_proven ? "proven" : "NOT PROVEN",
               cw_json_text(field, "path"), cw_json_text(field, is_proven ? "by" : "reason"),
               *alike ? " (cannot tell: " : "", alike, *alike ? ")" : "");
        proven += is_proven;
    }
    return proven;
}

static void print_report(const json_t *report) {
    const json_t *fields = json_object_get(report, "fields");
    size_t proven = print_fields(fields), i;
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(report, "indistinguishable"), path, item) {
        g_autofree char *alike = cw_json_join(item, NULL);
        printf("%-10s %-32s (cannot tell: %s)\n", "note", path, alike);
    }
    json_array_foreach(json_object_get(report, "failures"), i, item)
        printf("FAILED     %s: %s\n", cw_json_text(item, "check"), cw_json_text(item, "reason"));
    const json_t *second = json_object_get(report, "second_core");
    g_autofree char *differing = cw_json_join(json_object_get(second, "disagreements"), NULL);
    if (second)
        printf("The cores %s and %s %s%s.\n", cw_json_text(json_object_get(report, "core"), "name"),
               cw_json_text(second, "name"), *differing ? "disagree on: " : "agree on every field",
               differing);
    printf("%" PRId64 " checks over %" PRId64 " frames; ", cw_json_int(report, "checks", 0),
           cw_json_int(report, "frames", 0));
    if (json_array_size(json_object_get(report, "failures")))
        puts("no field is judged until all pass. There is no receipt.");
    else
        printf("%zu of %zu fields proven. %s\n", proven, json_array_size(fields),
               cw_json_flag(report, "receipt") ? "The receipt serves those."
                                               : "There is no receipt.");
}

/* Gives the profile's one ROM the digest of a new build. */
static bool adopt_rom(const char *dir, const cw_rom *rom, cw_error *error) {
    g_autofree char *path = g_build_filename(dir, "profile.lua", NULL);
    g_autoptr(GBytes) file = cw_file_read(path, "profile", CW_SANDBOX_FILE_SIZE, error);
    if (!file)
        return false;
    size_t size = g_bytes_get_size(file);
    g_autoptr(GString) text = g_string_new_len(g_bytes_get_data(file, NULL), (gssize)size);
    g_autoptr(GRegex) digest =
        g_regex_new("sha256\\s*=\\s*[\"']([[:xdigit:]]{64})", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match(digest, text->str, 0, &match) ||
        !g_match_info_fetch_pos(match, 1, &start, NULL) || g_match_info_next(match, NULL))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "--rebuilt needs a profile that lists one ROM. Write this ROM's digest, %s, "
                       "into %s yourself.",
                       rom->sha256, path);
    g_string_overwrite(text, (size_t)start, rom->sha256);
    return cw_file_write(path, text->str, size, error);
}

static int verify(cw_invocation *call) {
    call->play.profile = call->arguments[0];
    g_autoptr(cw_rom) rom = cw_rom_open(call->arguments[1], &call->error);
    if (!rom ||
        (cw_option_flag(call, "rebuilt") && !adopt_rom(call->play.profile, rom, &call->error)))
        return cw_exit_for_error(call);
    json_auto_t *report =
        cw_verify(rom, &call->play, cw_option_text(call, "second-core"), &call->error);
    if (!report)
        return call->error.status == CW_PROFILE_ERROR ||
                       call->error.status == CW_SEMANTIC_STATE_UNAVAILABLE
                   ? CW_EXIT_FAILED
                   : cw_exit_for_error(call);
    (call->json ? cw_print_json : print_report)(report);
    return cw_json_flag(report, "verified") ? CW_EXIT_DONE : CW_EXIT_FAILED;
}

const cw_subcommand cw_profile_verify_subcommand = {
    .name = "profile verify",
    .arguments = "DIR ROM",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Play a profile's proof, say which fields it proves, and write their receipt.",
    .example = "cartwright profile verify profiles/libbet libbet.gb",
    .takes = CW_TAKES_CORE,
    .options =
        (const cw_option[]){
            {"second-core", "NAME", "play the proof there too, and name the fields that differ"},
            {"rebuilt", NULL, "first make this ROM the one that the profile lists"},
            {0}},
    .run = verify,
};
