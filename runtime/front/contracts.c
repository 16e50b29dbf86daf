/* cartwright contract ..., and cartwright runs verify. */
#include "runtime/front/subcommands.h"
#include "runtime/tools/contract.h"

#define PROFILE_OPTION                                                                             \
    { "profile", "DIR", "a profile's folder; by default chosen by digest" }
#define START_OPTION                                                                               \
    { "start", "STATE", "your own copy of the start state, if there is one" }

static void print_milestones(const json_t *milestones) {
    for (size_t i = 0; i < json_array_size(milestones); i++) {
        const json_t *milestone = json_array_get(milestones, i);
        const json_t *earned = json_object_get(milestone, "earned");
        g_autofree char *text = cw_milestone_describe(milestone);
        printf("%3zu  %s", i + 1, text);
        if (json_is_true(earned))
            printf("  (earned at frame %" PRId64 ")", cw_json_int(milestone, "frame", 0));
        puts(json_is_false(earned) ? "  (not earned)" : "");
    }
}

static void print_audit(const json_t *report) {
    const json_t *used = json_object_get(report, "used");
    int64_t composites = 0;
    const char *method;
    json_t *times;
    json_object_foreach(json_object_get(used, "composite_actions"), method, times)
        composites += json_integer_value(times);
    printf("Played %" PRId64 " entries and %" PRId64 " frames on %s; RAM and screen compared after "
           "%" PRId64 ".\nChain %s.\n",
           cw_json_int(report, "entries", 0), cw_json_int(report, "frames", 0),
           cw_json_text(json_object_get(report, "core"), "name"),
           cw_json_int(report, "entries_compared", 0), cw_json_text(report, "chain"));
    if (cw_json_text(json_object_get(report, "start"), "save_sha256"))
        puts("It began with a battery save.");
    printf("Used: restores %" PRId64 ", resets %" PRId64 ", seconds added to the clock %" PRId64
           ", operator inputs %" PRId64 ", composite actions %" PRId64 ", assist level %s.\n",
           cw_json_int(used, "restores", 0), cw_json_int(used, "resets", 0),
           cw_json_int(used, "clock_seconds", 0), cw_json_int(used, "operator_inputs", 0),
           composites, cw_json_text(used, "assist"));
}

static void print_calibration(const json_t *report) {
    int64_t frames = cw_json_int(report, "calibrated_frames", -1);
    if (frames == 0)
        puts("The contract is not calibrated: a trivial policy may earn it.");
    else if (frames > 0 && frames < cw_json_int(report, "frames", 0))
        printf("The run is longer than the %" PRId64 " frames that trivial policies were given.\n",
               frames);
}

/* Takes the report, which is NULL after a failure. */
static int give_verdict(const cw_invocation *call, json_t *report) {
    if (!report)
        return cw_exit_for_error(call);
    if (!call->json && json_object_get(report, "used")) {
        print_milestones(json_object_get(report, "milestones"));
        print_audit(report);
        print_calibration(report);
    }
    const json_t *rejected = json_object_get(report, "rejected");
    bool is_bare = !json_object_get(report, "milestones") &&
                   cw_json_int(report, "entries_compared", 0) < cw_json_int(report, "entries", 0);
    if (!rejected)
        return cw_finish(call, report, "Accepted%s.",
                         is_bare ? " as inputs only: not all that it recorded could be compared"
                                 : "");
    cw_finish(call, report, "Rejected (%s). %s", cw_json_text(rejected, "code"),
              cw_json_text(rejected, "message"));
    return CW_EXIT_FAILED;
}

static int verify_run(cw_invocation *call) {
    g_autoptr(cw_run) run = cw_open_run_or_file(call, call->arguments[0]);
    g_autoptr(cw_rom) rom = run ? cw_open_rom_of(call, run, call->arguments[1]) : NULL;
    return give_verdict(
        call,
        rom ? cw_audit(run, rom, &(cw_audit_options){.play = call->play}, &call->error) : NULL);
}

const cw_subcommand cw_runs_verify_subcommand = {
    .name = "runs verify",
    .arguments = "RUN [ROM]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Play a stranger's run by its inputs alone, and say what help it used. None of its "
               "states is loaded.",
    .example = "cartwright runs verify claim.cwrun game.gb",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE,
    .options = (const cw_option[]){PROFILE_OPTION, START_OPTION, {0}},
    .run = verify_run,
};

static int verify_contract(cw_invocation *call) {
    g_autoptr(cw_run) run = cw_open_run_or_file(call, call->arguments[1]);
    g_autoptr(cw_rom) rom = run ? cw_open_rom_of(call, run, call->arguments[2]) : NULL;
    json_auto_t *contract = rom ? cw_contract_read(call->arguments[0], rom, &call->error) : NULL;
    return give_verdict(
        call, contract ? cw_contract_verify(contract, run, rom, &call->play, &call->error) : NULL);
}

const cw_subcommand cw_contract_verify_subcommand = {
    .name = "contract verify",
    .arguments = "CONTRACT RUN [ROM]",
    .min_arguments = 2,
    .max_arguments = 3,
    .summary = "Play a run or an exported file by its inputs alone, and give the milestones that "
               "it earns.",
    .example = "cartwright contract verify goal.json claim.cwrun game.gb --core gambatte",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE,
    .options = (const cw_option[]){PROFILE_OPTION, START_OPTION, {0}},
    .run = verify_contract,
};

static GStrv split_option(const cw_invocation *call, const char *name) {
    const char *text = cw_option_text(call, name);
    return text ? g_strsplit(text, ",", -1) : NULL;
}

/* A contract without a milestone would accept anything, so it is not written. */
static int write_contract(cw_invocation *call, json_t *contract, const char *path,
                          const char *if_empty) {
    const json_t *milestones = json_object_get(contract, "milestones");
    size_t count = json_array_size(milestones);
    if (count && !cw_contract_write(contract, path, &call->error))
        return cw_exit_for_error(call);
    if (!call->json)
        print_milestones(milestones);
    if (count)
        return cw_finish(call, json_incref(contract), "Wrote %s.", path);
    fprintf(stderr, "cartwright: %s Nothing was written.\n", if_empty);
    cw_finish(call, json_incref(contract), NULL);
    return CW_EXIT_FAILED;
}

static int derive(cw_invocation *call) {
    const char *path = call->arguments[0];
    g_auto(GStrv) counters = split_option(call, "fields"), places = split_option(call, "visits");
    cw_derive_options options = {call->play, cw_option_text(call, "discovery"), counters, places};
    g_autoptr(cw_run) run =
        cw_check_output(call, path) ? cw_open_run_or_file(call, call->arguments[1]) : NULL;
    g_autoptr(cw_rom) rom = run ? cw_open_rom_of(call, run, call->arguments[2]) : NULL;
    json_auto_t *report = rom ? cw_contract_derive(run, rom, &options, &call->error) : NULL;
    json_t *contract = json_object_get(report, "contract");
    if (!contract)
        return give_verdict(call, json_incref(report));
    if (cw_json_flag(report, "guessed"))
        fputs("The profile marks no field as `progress`, so every number that only rose counts. "
              "Some may be luck: choose with --fields.\n",
              stderr);
    return write_contract(call, contract, path, "No field shows any progress in this run.");
}

const cw_subcommand cw_contract_derive_subcommand = {
    .name = "contract derive",
    .arguments = "CONTRACT RUN [ROM]",
    .min_arguments = 2,
    .max_arguments = 3,
    .summary = "Write a reference run's progress as a contract of ordered milestones.",
    .example = "cartwright contract derive goal.json reference",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){
            {"fields", "A,B", "numbers whose new highs count; by default the profile's choice"},
            {"visits", "A,B", "numbers whose new values count, such as a map's"},
            {"discovery", "FILE", "read the channels of a discovery document, not a profile"},
            PROFILE_OPTION,
            START_OPTION,
            {0}},
    .run = derive,
};

static int calibrate(cw_invocation *call) {
    const char *path = call->arguments[0], *output = cw_option_text(call, "output");
    g_autoptr(cw_rom) rom = cw_rom_open(call->arguments[1], &call->error);
    json_auto_t *contract = rom ? cw_contract_read(path, rom, &call->error) : NULL;
    int64_t frames = cw_json_int(json_object_get(contract, "reference"), "frames", 0);
    size_t before = json_array_size(json_object_get(contract, "milestones"));
    if (!contract || (output && !cw_check_output(call, output)) ||
        !cw_option_int(call, "frames", 1, CW_MAX_CONTRACT_FRAMES, &frames) ||
        !cw_contract_calibrate(contract, rom, &call->play, frames, &call->error))
        return cw_exit_for_error(call);
    const json_t *dropped = json_object_get(json_object_get(contract, "calibration"), "dropped");
    size_t count = before - json_array_size(json_object_get(contract, "milestones"));
    for (size_t i = json_array_size(dropped) - count; !call->json && count-- > 0; i++) {
        g_autofree char *text = cw_milestone_describe(json_array_get(dropped, i));
        printf("Dropped %s: \"%s\" earns it.\n", text,
               cw_json_text(json_array_get(dropped, i), "earned_by"));
    }
    return write_contract(call, contract, output ?: path,
                          "Trivial policies earn every milestone. Use a run that gets further.");
}

const cw_subcommand cw_contract_calibrate_subcommand = {
    .name = "contract calibrate",
    .arguments = "CONTRACT ROM",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Drop the milestones that a trivial policy earns. These are: nothing, one button, "
               "round robin and random.",
    .example = "cartwright contract calibrate goal.json game.gb",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){{"frames", "N", "each policy's time; by default the reference's"},
                            {"output", "FILE", "write there, and leave CONTRACT as it is"},
                            {"save", "FILE", "the battery save, if the contract has one"},
                            PROFILE_OPTION,
                            START_OPTION,
                            {0}},
    .run = calibrate,
};
