/* Keeping the console's state and going back to it: checkpoints, snapshots and the power cycle. */
#include "runtime/commands/command.h"

enum { MAX_SNAPSHOT_BYTES = 1024 * CW_MIB, DEFAULT_LISTED = 1000, MAX_LISTED = 100000 };

static void add_frame(cw_call *call) {
    cw_json_set_int(call->result, "frame", (int64_t)call->play->console->frame);
}

static bool checkpoint(cw_call *call) {
    const char *label = cw_json_text(call->params, "label");
    json_t *notes = json_object_get(call->params, "notes");
    if ((label && !cw_check_label(label, call->error)) ||
        !cw_console_alive(call->play->console, call->error))
        return false;
    if (notes)
        cw_play_set_side(call->play, "notes", json_incref(notes));
    int64_t id;
    if (!cw_play_checkpoint(call->play, "manual", label, &id, call->error))
        return false;
    json_object_set_new(call->result, "id", cw_checkpoint_id(id));
    add_frame(call);
    return true;
}

const cw_command cw_checkpoint_command = {
    .name = "checkpoint",
    .help = "Store the whole state durably: machine, cartridge RAM, clock, screen and notes.",
    .returns = "`id`, `frame`.",
    .params =
        (const cw_param[]){
            {"label", CW_PARAM_TEXT, "A name for it. A reused label means its newest checkpoint.",
             .max = CW_MAX_NAME_SIZE},
            {"notes", CW_PARAM_TEXT, "Replaces the notes first.", .max = CW_MAX_NOTES_SIZE},
            {0}},
    .kind = CW_ACTION,
    .role = CW_ROLE_AGENT,
    .needs_run = true,
    .handle = checkpoint,
};

static bool checkpoints(cw_call *call) {
    const char *before = cw_json_text(call->params, "before");
    int64_t end = before ? cw_checkpoint_number(before) : INT64_MAX;
    if (end < 0)
        return cw_fail(call->error, CW_INVALID_ARGUMENT, "`before` must be an id such as cp-12.");
    cw_run *run = call->play->run;
    json_t *list =
        run ? cw_checkpoint_list(run, end, cw_json_int(call->params, "limit", 0), call->error)
            : json_array();
    if (list) {
        json_decref(call->result);
        call->result = list;
    }
    return list;
}

const cw_command cw_checkpoints_command = {
    .name = "checkpoints",
    .help = "The run's newest checkpoints, oldest first.",
    .returns = "A list of `{id, label, kind, frame, created, seq}`.",
    .params =
        (const cw_param[]){{"limit", CW_PARAM_INTEGER, "How many at most.", .min = 1,
                            .max = MAX_LISTED, .otherwise = DEFAULT_LISTED},
                           {"before", CW_PARAM_TEXT, .help = "Only those older than this id."},
                           {0}},
    .without_core = true,
    .handle = checkpoints,
};

/* A crashed core has no state to keep. */
static bool keep_what_is_left(cw_call *call) {
    int64_t id;
    if (!call->play->run || !cw_console_alive(call->play->console, NULL))
        return true;
    if (!cw_play_checkpoint(call->play, "left", NULL, &id, call->error))
        return false;
    json_object_set_new(call->result, "left", cw_checkpoint_id(id));
    return true;
}

static bool restore(cw_call *call) {
    cw_play *play = call->play;
    g_autoptr(cw_checkpoint) target =
        cw_checkpoint_load(play->run, cw_json_text(call->params, "id"), call->error);
    if (!target || !keep_what_is_left(call) ||
        !cw_database_begin(play->run->database, true, call->error) ||
        !cw_checkpoint_keep(play->run, target->id, call->error) ||
        !cw_play_load(play, target->state, call->error)) {
        json_object_clear(call->result);
        return false;
    }
    call->loaded = g_bytes_ref(target->state);
    json_object_set_new(call->result, "id", cw_checkpoint_id(target->id));
    add_frame(call);
    json_object_set(call->result, "notes", json_object_get(play->side, "notes"));
    return true;
}

const cw_command cw_restore_command = {
    .name = "restore",
    .help = "Go back to a checkpoint, after keeping the present state as another.",
    .returns = "`id`; `frame`, which goes back to the checkpoint's; `left`, the id of the state "
               "that was left; the checkpoint's `notes`, if any.",
    .params = (const cw_param[]){{"id", CW_PARAM_TEXT, "A checkpoint's id or label.", true,
                                  .max = CW_MAX_NAME_SIZE},
                                 {0}},
    .kind = CW_ACTION,
    .role = CW_ROLE_OPERATOR,
    .needs_run = true,
    .without_core = true,
    .handle = restore,
};

static bool reset(cw_call *call) {
    if (!cw_console_alive(call->play->console, call->error) || !keep_what_is_left(call) ||
        !cw_play_reset(call->play, call->error)) {
        json_object_clear(call->result);
        return false;
    }
    add_frame(call);
    return true;
}

const cw_command cw_reset_command = {
    .name = "reset",
    .help = "Switch off and on again. The battery save, the clock and the frame count go on.",
    .returns = "`frame`; in a run also `left`, the checkpoint of the state before.",
    .kind = CW_ACTION,
    .role = CW_ROLE_OPERATOR,
    .sandbox = CW_IN_PROOF,
    .handle = reset,
};

static size_t size_of(cw_snapshot *snapshot) {
    size_t size;
    cw_snapshot_bytes(snapshot, &size);
    return size;
}

static bool snapshot(cw_call *call) {
    cw_commands *commands = cw_commands_of(call->play);
    if (commands->snapshot_bytes >= MAX_SNAPSHOT_BYTES)
        return cw_fail(call->error, CW_BOUND_EXCEEDED,
                       "The snapshots fill %d MiB, which is the limit. Use drop_snapshot.",
                       MAX_SNAPSHOT_BYTES / CW_MIB);
    g_autoptr(cw_snapshot) taken = cw_snapshot_new();
    if (!cw_play_snapshot(call->play, taken, call->error))
        return false;
    commands->snapshot_bytes += size_of(taken);
    g_hash_table_insert(commands->snapshots, GINT_TO_POINTER(++commands->last_snapshot_id),
                        g_steal_pointer(&taken));
    cw_json_set_int(call->result, "id", commands->last_snapshot_id);
    add_frame(call);
    return true;
}

const cw_command cw_snapshot_command = {
    .name = "snapshot",
    .help = "Keep the whole state in memory, until it is dropped or the process ends.",
    .returns = "`id`, `frame`.",
    .role = CW_ROLE_OPERATOR,
    .sandbox = CW_IN_PROOF,
    .handle = snapshot,
};

static void *snapshot_key(const cw_call *call) {
    return GINT_TO_POINTER(cw_json_int(call->params, "id", 0));
}

static cw_snapshot *named_snapshot(cw_call *call) {
    cw_snapshot *found =
        g_hash_table_lookup(cw_commands_of(call->play)->snapshots, snapshot_key(call));
    if (!found)
        cw_error_set(call->error, CW_INVALID_ARGUMENT, "There is no snapshot %d in this process.",
                     GPOINTER_TO_INT(snapshot_key(call)));
    return found;
}

static const cw_param snapshot_id[] = {
    {"id", CW_PARAM_INTEGER, "What `snapshot` returned.", true, 1, .max = INT32_MAX}, {0}};

static bool restore_snapshot(cw_call *call) {
    cw_snapshot *target = named_snapshot(call);
    if (!target || !cw_play_load(call->play, call->loaded = cw_snapshot_view(target), call->error))
        return false;
    add_frame(call);
    return true;
}

const cw_command cw_restore_snapshot_command = {
    .name = "restore_snapshot",
    .help = "Go back to a snapshot. In a run, its state is stored with the journal's entry.",
    .returns = "`frame`.",
    .params = snapshot_id,
    .kind = CW_ACTION,
    .role = CW_ROLE_OPERATOR,
    .sandbox = CW_IN_PROOF,
    .without_core = true,
    .handle = restore_snapshot,
};

static bool drop_snapshot(cw_call *call) {
    cw_commands *commands = cw_commands_of(call->play);
    cw_snapshot *target = named_snapshot(call);
    if (!target)
        return false;
    commands->snapshot_bytes -= size_of(target);
    return g_hash_table_remove(commands->snapshots, snapshot_key(call));
}

const cw_command cw_drop_snapshot_command = {
    .name = "drop_snapshot",
    .help = "Free a snapshot's memory.",
    .returns = "Nothing.",
    .params = snapshot_id,
    .role = CW_ROLE_OPERATOR,
    .sandbox = CW_IN_PROOF,
    .handle = drop_snapshot,
};
