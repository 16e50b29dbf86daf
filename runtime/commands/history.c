/* An agent's memory of its run: the journal, and its own notes. */
#include "runtime/commands/command.h"

static bool list_entry(const cw_entry *entry, void *list, cw_error *error) {
    (void)error;
    json_t *item = json_object();
    cw_json_set_int(item, "seq", entry->seq);
    cw_json_set_int(item, "frame", (int64_t)entry->frame);
    cw_json_set_text(item, "method", entry->method);
    json_object_set_new(item, "params", json_loads(entry->params, 0, NULL));
    json_object_set_new(item, "result", json_loads(entry->result, 0, NULL));
    if (entry->actor)
        cw_json_set_text(item, "actor", entry->actor);
    if (entry->action_id)
        cw_json_set_text(item, "action_id", entry->action_id);
    json_array_append_new(list, item);
    return true;
}

static bool history(cw_call *call) {
    cw_run *run = call->play->run;
    int64_t total = run ? run->head : 0, limit = cw_json_int(call->params, "limit", 0);
    int64_t last = MIN(cw_json_int(call->params, "before", INT64_MAX) - 1, total);
    int64_t first = cw_json_int(call->params, "after", MAX(last - limit, 0)) + 1;
    json_auto_t *entries = json_array();
    if (run && !cw_journal_read(run, first, MIN(last, first + limit - 1), list_entry, entries,
                                call->error))
        return false;
    json_object_set(call->result, "entries", entries);
    cw_json_set_int(call->result, "total", total);
    return true;
}

#define MAX_SEQ (INT64_C(1) << 53)

const cw_command cw_history_command = {
    .name = "history",
    .help = "A page of what was done in this run, oldest first. By default the last page.",
    .returns = "`entries`, a list of `{seq, frame, method, params, result}`; `total`.",
    .params =
        (const cw_param[]){
            {"limit", CW_PARAM_INTEGER, "How many entries at most.", .min = 1, .max = 1000,
             .otherwise = 20},
            {"before", CW_PARAM_INTEGER, "The page that ends before this `seq`.", .max = MAX_SEQ},
            {"after", CW_PARAM_INTEGER, "The page that begins after this `seq`.", .max = MAX_SEQ},
            {0}},
    .without_core = true,
    .handle = history,
};

static bool notes(cw_call *call) {
    cw_play *play = call->play;
    json_t *text = json_object_get(call->params, "text");
    if (text)
        cw_play_set_side(play, "notes", json_string_length(text) ? json_incref(text) : NULL);
    cw_json_set_text(call->result, "notes", cw_json_text(play->side, "notes") ?: "");
    return true;
}

const cw_command cw_notes_command = {
    .name = "notes",
    .help = "Read or replace your own notes. They survive restarts, and go back with a restore.",
    .returns = "`notes`.",
    .params = (const cw_param[]){{"text", CW_PARAM_TEXT, "The new notes. Without it, only read.",
                                  .max = CW_MAX_NOTES_SIZE},
                                 {0}},
    .kind = CW_ACTION,
    .role = CW_ROLE_AGENT,
    .acts_with = "text",
    .needs_run = true,
    .handle = notes,
};
