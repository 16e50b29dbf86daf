/* cartwright profile new, and profile discover: the two ways to begin a profile. */
#include "runtime/front/subcommands.h"
#include "runtime/tools/draft.h"

static bool write_new(cw_invocation *call, const cw_draft *draft) {
    const char *base = cw_option_text(call, "from");
    bool of_screen = cw_option_flag(call, "screen");
    if (of_screen && (base || draft->symbols))
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "--screen goes with neither --from nor --symbols.");
    return base ? cw_draft_write_inherited(draft, base, &call->error)
                : cw_draft_write_empty(draft, of_screen, &call->error);
}

static int begin_profile(cw_invocation *call) {
    g_autoptr(cw_rom) rom = cw_rom_open(call->arguments[0], &call->error);
    if (!rom)
        return cw_exit_for_error(call);
    g_autofree char *dir = call->arguments[1] ? g_strdup(call->arguments[1]) : cw_draft_name(rom);
    if (!write_new(call, &(cw_draft){rom, dir, cw_option_text(call, "symbols")}))
        return cw_exit_for_error(call);
    return cw_finish(call, json_pack("{so}", "dir", cw_json_string(dir)),
                     "Wrote profile.lua and proof.lua in %s. Try them with `cartwright profile "
                     "watch`, and prove them with `cartwright profile verify`.",
                     dir);
}

const cw_subcommand cw_profile_new_subcommand = {
    .name = "profile new",
    .arguments = "ROM [DIR]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary =
        "Write a profile and a proof to start from. The folder is named after the ROM by default.",
    .example = "cartwright profile new hack.gba --from firered --symbols hack.elf",
    .options =
        (const cw_option[]){
            {"from", "NAME", "inherit that profile's declarations, to prove them again"},
            {"symbols", "FILE", "take the names of addresses from a .sym or ELF file"},
            {"screen", NULL, "a screen profile, which reads pixels and no memory"},
            {0}},
    .run = begin_profile,
};

static void print_discovery(const json_t *report) {
    size_t i;
    json_t *item;
    printf("Play begins after: %s\n\n%-4s %-12s %-16s %-4s %5s %6s  %s\n",
           cw_json_text(report, "opening"), "RANK", "ROLE", "ADDRESS", "TYPE", "SCORE", "VALUE",
           "EVIDENCE");
    json_array_foreach(json_object_get(report, "candidates"), i, item) {
        g_autofree char *place = cw_ram_format(item);
        printf("%-4zu %-12s %-16s %-4s %5.2f %6" PRId64 "  %s\n", i + 1, cw_json_text(item, "role"),
               place, cw_json_text(item, "type"), json_real_value(json_object_get(item, "score")),
               cw_json_int(item, "value", 0), cw_json_text(item, "evidence"));
    }
    json_array_foreach(json_object_get(report, "channels"), i, item)
        printf("Playproof's %s %s here.\n", cw_json_text(item, "id"),
               cw_json_flag(item, "confirmed") ? "counts up" : "does not count up");
    if (cw_json_text(report, "dir"))
        printf("\nWrote a draft and its proof in %s.\n", cw_json_text(report, "dir"));
}

static json_t *describe_discovery(const cw_discovery *found, json_t *channels, const char *dir) {
    json_t *candidates = json_array();
    for (guint i = 0; i < found->candidates->len; i++)
        json_array_append_new(
            candidates,
            cw_candidate_describe(found, &g_array_index(found->candidates, cw_candidate, i)));
    g_autofree char *opening = cw_steps_format(found->opening);
    return json_pack("{ss si so sO* so}", "opening", opening, "trials", found->trials, "candidates",
                     candidates, "channels", channels, "dir", cw_json_string(dir));
}

static bool experiment(cw_invocation *call, cw_discovery *found) {
    const char *steps = cw_option_text(call, "play");
    bool opened =
        steps ? cw_steps_parse(steps, found->console->core->buttons, found->opening, &call->error)
              : call->play.start || cw_discovery_find_opening(found, &call->error);
    return opened && cw_discovery_run(found, &call->error);
}

static bool write_results(cw_invocation *call, const cw_discovery *found, json_t *channels,
                          const char *dir) {
    const char *path = cw_option_text(call, "write-playproof");
    if (path || channels) {
        json_auto_t *document = cw_playproof_document(found, channels, &call->error);
        g_autofree char *text = json_dumps(document, JSON_COMPACT);
        if (!text || (path && !cw_file_write(path, text, strlen(text), &call->error)))
            return false;
    }
    bool from_power_on = !call->play.start && !call->play.save && !call->play.clock;
    return !dir || cw_draft_write_discovered(&(cw_draft){.rom = found->console->rom, .dir = dir},
                                             found, channels, from_power_on, &call->error);
}

static int discover(cw_invocation *call) {
    const char *dir = call->arguments[1], *given = cw_option_text(call, "read-playproof");
    const char *output = cw_option_text(call, "write-playproof");
    int64_t seed = 1;
    call->play.profile = "none";
    if (!cw_option_int(call, "seed", 0, UINT32_MAX, &seed) ||
        (dir && !cw_draft_check_dir(dir, &call->error)) ||
        (output && !cw_check_output(call, output)))
        return CW_EXIT_BAD_INPUT;
    g_autoptr(cw_play) play = cw_open_play(call, call->arguments[0]);
    g_autoptr(cw_discovery) found =
        play ? cw_discovery_new(play->console, (uint32_t)seed, &call->error) : NULL;
    json_auto_t *channels = found && given ? cw_playproof_read(found, given, &call->error) : NULL;
    if (!found || (given && !channels) || !experiment(call, found))
        return cw_exit_for_error(call);
    if (!found->trials) {
        cw_error_set(&call->error, CW_WRONG_SCENE,
                     "The screen never answered a direction. Lead the game into play with --play; "
                     "`cartwright profile watch` prints the steps that you take.");
        return CW_EXIT_FAILED;
    }
    if (!write_results(call, found, channels, dir))
        return cw_exit_for_error(call);
    json_auto_t *report = describe_discovery(found, channels, dir);
    (call->json ? cw_print_json : print_discovery)(report);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_profile_discover_subcommand = {
    .name = "profile discover",
    .arguments = "ROM [DIR]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Find the position, counters and scene by trying inputs. With DIR it writes a draft "
               "profile and its proof there.",
    .example = "cartwright profile discover game.gb game --play 'wait 300; press start 8 120'",
    .takes = CW_TAKES_CORE | CW_TAKES_START | CW_TAKES_STORE | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){
            {"play", "STEPS", "how to reach play; by default it tries start and A"},
            {"seed", "N", "another number gives other trials (1)"},
            {"read-playproof", "FILE", "test the channels of a Playproof discovery document"},
            {"write-playproof", "FILE", "write what counts up as such a document"},
            {0}},
    .run = discover,
};
