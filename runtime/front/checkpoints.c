/* cartwright checkpoint ... */
#include "runtime/front/subcommands.h"

static cw_run *open_run(cw_invocation *call, cw_access access) {
    return cw_run_open(call->play.store, call->arguments[0], access, &call->error);
}

static void print_checkpoints(const json_t *list) {
    printf("%-10s %-9s %12s  %-21s %s\n", "ID", "KIND", "FRAME", "CREATED", "LABEL");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        printf("%-10s %-9s %12" PRId64 "  %-21s %s\n", cw_json_text(item, "id"),
               cw_json_text(item, "kind") ?: "", cw_json_int(item, "frame", 0),
               cw_json_text(item, "created") ?: "", cw_json_text(item, "label") ?: "");
    }
}

static int list_checkpoints(cw_invocation *call) {
    g_autoptr(cw_run) run = open_run(call, CW_READ);
    json_auto_t *list = run ? cw_checkpoint_list(run, INT64_MAX, -1, &call->error) : NULL;
    if (!list)
        return cw_exit_for_error(call);
    (call->json ? cw_print_json : print_checkpoints)(list);
    return CW_EXIT_DONE;
}

const cw_subcommand cw_checkpoint_list_subcommand = {
    .name = "checkpoint list",
    .arguments = "RUN",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "List a run's checkpoints.",
    .example = "cartwright checkpoint list marathon",
    .takes = CW_TAKES_STORE,
    .run = list_checkpoints,
};

static cw_play *open_like(cw_invocation *call, cw_run *run) {
    g_autoptr(cw_rom) rom = cw_open_rom_of(call, run, cw_option_text(call, "rom"));
    return rom ? cw_play_open_like(run, rom, &call->play, false, &call->error) : NULL;
}

/* The state after the last action. Only a run that is in use, or was killed, needs its core. */
static cw_checkpoint *load_latest(cw_invocation *call, cw_run *run) {
    g_autoptr(cw_checkpoint) newest = cw_checkpoint_load(run, NULL, &call->error);
    if (!newest || newest->seq >= run->head)
        return g_steal_pointer(&newest);
    g_autoptr(cw_play) play = open_like(call, run);
    if (play && cw_play_catch_up(play, run, NULL, &call->error))
        return cw_play_capture(play, "manual", &call->error);
    cw_error cause = call->error;
    cw_error_set(&call->error, cause.status, "%s The checkpoint cp-%" PRId64 " needs no core.",
                 cause.message, newest->id);
    return NULL;
}

static cw_checkpoint *load_named(cw_invocation *call) {
    const char *name = call->arguments[1];
    g_autoptr(cw_run) run = open_run(call, CW_READ);
    /* One transaction, so that a live run's pruning cannot come between the reads. */
    if (!run || !cw_database_run(run->database, &call->error, "BEGIN", ""))
        return NULL;
    cw_checkpoint *named = cw_checkpoint_load(run, name, &call->error);
    if (named || call->error.status != CW_INVALID_ARGUMENT || strcmp(name, "latest") != 0)
        return named;
    return load_latest(call, run);
}

/* What --as asks for or, without it, what the file's extension suggests. */
static GBytes *choose_part(cw_invocation *call, const cw_checkpoint *checkpoint, const char *file) {
    g_autofree char *extension = cw_rom_extension(file);
    bool is_save = strcmp(extension, "sav") == 0 || strcmp(extension, "srm") == 0;
    const char *part = cw_option_text(call, "as")
                           ?: is_save                     ? "save"
                          : strcmp(extension, "png") == 0 ? "png"
                                                          : "checkpoint";
    if (strcmp(part, "checkpoint") == 0)
        return cw_checkpoint_encode(checkpoint);
    GBytes *bytes = strcmp(part, "save") == 0  ? checkpoint->save
                    : strcmp(part, "png") == 0 ? checkpoint->picture
                                               : NULL;
    if (bytes)
        return g_bytes_ref(bytes);
    cw_error_set(&call->error, CW_INVALID_ARGUMENT, "%s",
                 strcmp(part, "save") == 0 ? "This cartridge has no battery save."
                                           : "--as is checkpoint, save or png.");
    return NULL;
}

static int export_checkpoint(cw_invocation *call) {
    const char *file = call->arguments[2];
    g_autoptr(cw_checkpoint) checkpoint = cw_check_output(call, file) ? load_named(call) : NULL;
    g_autoptr(GBytes) bytes = checkpoint ? choose_part(call, checkpoint, file) : NULL;
    if (!bytes || !cw_file_write_bytes(file, bytes, &call->error))
        return cw_exit_for_error(call);
    int64_t frame = cw_json_int(checkpoint->info, "frame", 0);
    return cw_finish(call,
                     json_pack("{so sI}", "file", cw_json_string(file), "frame", (json_int_t)frame),
                     "Wrote %s, from frame %" PRId64 ".", file, frame);
}

#define ROM_OPTION                                                                                 \
    { "rom", "FILE", "the ROM, if it has moved" }

const cw_subcommand cw_checkpoint_export_subcommand = {
    .name = "checkpoint export",
    .arguments = "RUN CHECKPOINT FILE",
    .min_arguments = 3,
    .max_arguments = 3,
    .summary = "Write a checkpoint (an id, a label, or `latest`) as one file, or its battery save.",
    .example = "cartwright checkpoint export marathon latest game.sav",
    .takes = CW_TAKES_STORE | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){
            {"as", "PART", "checkpoint, save or png; by default as FILE ends (.sav, .png)"},
            ROM_OPTION,
            {0}},
    .run = export_checkpoint,
};

static cw_checkpoint *read_for_run(cw_invocation *call, cw_run *run) {
    const char *name = call->arguments[1];
    g_autoptr(GBytes) file = cw_checkpoint_read(call->play.store, name, &call->error);
    g_autoptr(cw_play) play = file ? open_like(call, run) : NULL;
    if (!play || !cw_play_import(play, file, name, &call->error))
        return NULL;
    return cw_checkpoint_is_file(file) ? cw_checkpoint_decode(file, name, &call->error)
                                       : cw_play_capture(play, "imported", &call->error);
}

static int import_checkpoint(cw_invocation *call) {
    const char *label = cw_option_text(call, "label");
    g_autoptr(cw_run) run = open_run(call, CW_WRITE);
    g_autoptr(cw_checkpoint) checkpoint = run ? read_for_run(call, run) : NULL;
    if (checkpoint && label) {
        g_free(checkpoint->label);
        checkpoint->label = g_strdup(label);
    }
    if (!checkpoint || (checkpoint->label && !cw_check_label(checkpoint->label, &call->error)) ||
        !cw_database_begin(run->database, true, &call->error) ||
        !cw_checkpoint_add(run, checkpoint, &call->error) ||
        !cw_database_commit(run->database, &call->error))
        return cw_exit_for_error(call);
    return cw_finish(call, json_pack("{so}", "id", cw_checkpoint_id(checkpoint->id)),
                     "Imported as cp-%" PRId64 ". Use `restore` to go there.", checkpoint->id);
}

const cw_subcommand cw_checkpoint_import_subcommand = {
    .name = "checkpoint import",
    .arguments = "RUN FILE",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary = "Add a checkpoint file or an mGBA savestate to a run, after a trial. To begin a new "
               "run\nfrom one, use --start.",
    .example = "cartwright checkpoint import marathon game.ss1 --label from-mgba",
    .takes = CW_TAKES_STORE,
    .options = (const cw_option[]){{"label", "LABEL", "a label for it"}, ROM_OPTION, {0}},
    .run = import_checkpoint,
};

static cw_checkpoint *load_file(cw_invocation *call) {
    g_autoptr(GBytes) file = cw_checkpoint_read(call->play.store, call->arguments[0], &call->error);
    return file ? cw_checkpoint_decode(file, call->arguments[0], &call->error) : NULL;
}

static int pin_checkpoint(cw_invocation *call) {
    g_autoptr(cw_checkpoint) checkpoint =
        call->argument_count == 1 ? load_file(call) : load_named(call);
    char sha256[CW_SHA256_HEX_SIZE];
    if (!checkpoint || !cw_checkpoint_pin(call->play.store, checkpoint, sha256, &call->error))
        return cw_exit_for_error(call);
    return cw_finish(call, json_pack("{ss}", "sha256", sha256), "%s", sha256);
}

const cw_subcommand cw_checkpoint_pin_subcommand = {
    .name = "checkpoint pin",
    .arguments = "RUN CHECKPOINT | FILE",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Keep a checkpoint in the store as a start state, and print its digest for --start.",
    .example = "cartwright checkpoint pin marathon before-boss",
    .takes = CW_TAKES_STORE,
    .options = (const cw_option[]){ROM_OPTION, {0}},
    .run = pin_checkpoint,
};

static int prune_checkpoints(cw_invocation *call) {
    int64_t keep = 1, removed = 0;
    g_autoptr(cw_run) run =
        cw_option_int(call, "keep", 1, INT32_MAX, &keep) ? open_run(call, CW_WRITE) : NULL;
    if (!run || !cw_database_begin(run->database, true, &call->error) ||
        !cw_checkpoint_prune(run, keep, &removed, &call->error) ||
        !cw_database_commit(run->database, &call->error) ||
        !cw_database_run(run->database, &call->error, "VACUUM", ""))
        return cw_exit_for_error(call);
    return cw_finish(call, json_pack("{sI}", "removed", (json_int_t)removed),
                     "Removed %" PRId64 " autosaves.", removed);
}

const cw_subcommand cw_checkpoint_prune_subcommand = {
    .name = "checkpoint prune",
    .arguments = "RUN",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Delete a run's older autosaves. Every other checkpoint stays.",
    .example = "cartwright checkpoint prune marathon --keep 3",
    .takes = CW_TAKES_STORE,
    .options = (const cw_option[]){{"keep", "N", "how many autosaves to keep (1)"}, {0}},
    .run = prune_checkpoints,
};
