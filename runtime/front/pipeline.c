/* `serve` on stdio. Raw actions whose answers go out in one write also share one commit. */
#include "runtime/front/link.h"
#include "runtime/front/rpc.h"

typedef struct pipeline {
    cw_link *link;
    json_t *group;      /* the messages whose actions are not committed yet */
    size_t group_start; /* where their answers begin */
    GString *complaint;
} pipeline;

static json_t *call_link(void *link, cw_rpc_call *call) {
    return cw_link_call(link, call->method, call->params, &call->error);
}

static bool can_join_group(const json_t *message) {
    for (size_t i = 0; i < json_array_size(message); i++)
        if (!can_join_group(json_array_get(message, i)))
            return false;
    const cw_command *command = cw_command_built_in(cw_json_text(message, "method"));
    return json_is_array(message) || (command && command->shares_commit);
}

/* If the store refuses the group, its messages are answered again, with a commit for each. */
static void commit_group(void *context, GString *out) {
    pipeline *job = context;
    if (json_array_size(job->group) && !cw_play_close_group(job->link->play)) {
        g_string_truncate(out, job->group_start);
        for (size_t i = 0; i < json_array_size(job->group); i++) {
            cw_rpc_answer_parsed(json_array_get(job->group, i), call_link, job->link, out);
            cw_end_line(out);
        }
    }
    json_array_clear(job->group);
}

static bool answer_line(void *context, const char *line, size_t size, GString *out) {
    pipeline *job = context;
    json_auto_t *message = cw_rpc_parse(line, size, g_string_truncate(job->complaint, 0));
    if (job->link->play && can_join_group(message) && cw_play_open_group(job->link->play)) {
        job->group_start = json_array_size(job->group) ? job->group_start : out->len;
        json_array_append(job->group, message);
    } else {
        commit_group(job, out);
    }
    if (message)
        cw_rpc_answer_parsed(message, call_link, job->link, out);
    else
        g_string_append(out, job->complaint->str);
    return !job->link->shut_down;
}

void cw_link_serve_stdio(cw_link *link) {
    json_auto_t *group = json_array();
    g_autoptr(GString) complaint = g_string_new("");
    cw_serve_lines(answer_line, commit_group,
                   &(pipeline){.link = link, .group = group, .complaint = complaint});
}
