/* cartwright runs ..., and cartwright replay. */
#include "runtime/store/runs.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/replay.h"

static void print_runs(const json_t *runs) {
    printf("%-40s %-16s %-10s %10s %12s\n", "NAME", "GAME", "CORE", "ACTIONS", "FRAME");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const char *holder = cw_json_text(run, "in_use_by");
        if (cw_json_text(run, "error"))
            printf("%s\n", cw_json_text(run, "error"));
        else
            printf("%-40s %-16s %-10s %10" PRId64 " %12" PRId64 "%s%s\n", cw_json_text(run, "name"),
                   cw_json_text(json_object_get(run, "rom"), "title") ?: "",
                   cw_json_text(json_object_get(run, "core"), "name") ?: "",
                   cw_json_int(run, "actions", 0), cw_json_int(run, "frame", 0),
                   holder ? "  in use by " : "", holder ?: "");
    }
}

static int list_runs(cw_invocation *call) {
    json_auto_t *runs = cw_runs_list(call->play.store);
    g_autofree char *dir = cw_store_dir(call->play.store);
    if (call->json || json_array_size(runs))
        (call->json ? cw_print_json : print_runs)(runs);
    else
        printf("There are no runs in %s. --store names another folder.\n", dir);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_runs_list_subcommand = {
    .name = "runs list",
    .arguments = "",
    .summary = "List the runs in the store.",
    .example = "cartwright runs list",
    .takes = CW_TAKES_STORE,
    .run = list_runs,
};

static json_t *about_run(const char *name, const char *file) {
    return json_pack("{so so*}", "run", cw_json_string(name), "file",
                     file ? cw_json_string(file) : NULL);
}

static int export_run(cw_invocation *call) {
    const char *name = call->arguments[0], *file = call->arguments[1];
    if (!cw_check_output(call, file) || !cw_runs_export(call->play.store, name, file, &call->error))
        return cw_exit_for_error(call);
    return cw_finish(call, about_run(name, file), "Exported the run \"%s\" to %s.", name, file);
}

const cw_subcommand cw_runs_export_subcommand = {
    .name = "runs export",
    .arguments = "RUN FILE",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Write a run, with its journal and checkpoints, as one file. It may be in use.",
    .example = "cartwright runs export marathon marathon.cwrun",
    .takes = CW_TAKES_STORE | CW_TAKES_FORCE,
    .run = export_run,
};

static int import_run(cw_invocation *call) {
    g_autofree char *name =
        cw_runs_import(call->play.store, call->arguments[0], call->arguments[1], &call->error);
    return name ? cw_finish(call, about_run(name, NULL), "Imported the run \"%s\".", name)
                : cw_exit_for_error(call);
}

const cw_subcommand cw_runs_import_subcommand = {
    .name = "runs import",
    .arguments = "FILE [NAME]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Check an exported run and add it to the store, under its own name or another.",
    .example = "cartwright runs import marathon.cwrun",
    .takes = CW_TAKES_STORE,
    .run = import_run,
};

static int fork_run(cw_invocation *call) {
    const char *name = call->arguments[0], *new_name = call->arguments[1];
    if (!cw_runs_fork(call->play.store, name, new_name, cw_option_text(call, "at"), &call->error))
        return cw_exit_for_error(call);
    return cw_finish(call, about_run(new_name, NULL), "Forked \"%s\" as \"%s\".", name, new_name);
}

const cw_subcommand cw_runs_fork_subcommand = {
    .name = "runs fork",
    .arguments = "RUN NEW_NAME",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Copy a run, which may be in use, under a new name.",
    .example = "cartwright runs fork marathon second-try --at before-boss",
    .takes = CW_TAKES_STORE,
    .options = (const cw_option[]){{"at", "CHECKPOINT", "end the copy at this id or label"}, {0}},
    .run = fork_run,
};

static int delete_run(cw_invocation *call) {
    const char *name = call->arguments[0];
    return cw_runs_delete(call->play.store, name, &call->error)
               ? cw_finish(call, about_run(name, NULL), "Deleted the run \"%s\".", name)
               : cw_exit_for_error(call);
}

const cw_subcommand cw_runs_delete_subcommand = {
    .name = "runs delete",
    .arguments = "RUN",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Delete a run with its journal and checkpoints.",
    .example = "cartwright runs delete second-try",
    .takes = CW_TAKES_STORE,
    .run = delete_run,
};

cw_run *cw_open_run_or_file(cw_invocation *call, const char *name) {
    g_autofree char *stored = cw_run_path(call->play.store, name);
    return !g_file_test(stored, G_FILE_TEST_EXISTS) && g_file_test(name, G_FILE_TEST_IS_REGULAR)
               ? cw_run_open_file(name, false, &call->error)
               : cw_run_open(call->play.store, name, CW_READ, &call->error);
}

static int replay(cw_invocation *call) {
    cw_replay_options options = {call->play, cw_option_text(call, "video"), .last = INT64_MAX,
                                 .wav = cw_option_text(call, "wav")};
    int64_t scale = 2;
    bool records = options.video || options.wav;
    if (!cw_option_applies(call, "scale", options.video, "--video") ||
        !cw_option_applies(call, "from", records, "--video or --wav") ||
        !cw_option_applies(call, "to", records, "--video or --wav") ||
        !cw_option_int(call, "scale", 1, 8, &scale) ||
        !cw_option_int(call, "from", 0, INT64_MAX, &options.first) ||
        !cw_option_int(call, "to", options.first, INT64_MAX, &options.last) ||
        (options.video && !cw_check_output(call, options.video)) ||
        (options.wav && !cw_check_output(call, options.wav)))
        return CW_EXIT_BAD_INPUT;
    options.scale = (int)scale;
    g_autoptr(cw_run) run = cw_open_run_or_file(call, call->arguments[0]);
    g_autoptr(cw_rom) rom =
        run ? cw_open_rom_of(call, run, call->arguments[1] ?: cw_option_text(call, "rom")) : NULL;
    json_t *report = rom ? cw_replay(run, rom, &options, &call->error) : NULL;
    if (!report)
        return cw_exit_for_error(call);
    call->error.status = CW_OK;
    const json_t *difference = json_object_get(report, "first_difference");
    if (!difference)
        return cw_finish(call, report,
                         "The run replays identically: %" PRId64 " entries, %" PRId64
                         " frames, chain %s.",
                         cw_json_int(report, "entries", 0), cw_json_int(report, "frames", 0),
                         cw_json_text(report, "chain"));
    cw_finish(call, report, "Entry %" PRId64 " (%s, frame %" PRId64 ") differs. %s",
              cw_json_int(difference, "seq", 0), cw_json_text(difference, "method"),
              cw_json_int(difference, "frame", 0), cw_json_text(difference, "message"));
    return CW_EXIT_FAILED;
}

const cw_subcommand cw_replay_subcommand = {
    .name = "replay",
    .arguments = "RUN [ROM]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Play a run or an exported file again, and report the first entry that differs.",
    .example = "cartwright replay marathon --video marathon.mp4",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_FORCE,
    .options = (const cw_option[]){{"rom", "FILE", "the ROM, if it has moved"},
                                   {"video", "FILE", "also write a video or a GIF, through ffmpeg"},
                                   {"wav", "FILE", "also write the sound"},
                                   {"scale", "N", "how much to enlarge the video (2)"},
                                   {"from", "SEQ", "the first entry in the video and the sound"},
                                   {"to", "SEQ", "the last entry in them"},
                                   {0}},
    .run = replay,
};
