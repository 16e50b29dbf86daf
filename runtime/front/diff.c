/* cartwright diff. */
#include "runtime/tools/trace/diff.h"
#include "runtime/front/subcommands.h"
#include "runtime/tools/ram.h"

/* As JSON, which keeps a trace's own texts from steering the terminal. */
static void append_member(GString *text, const char *before, const json_t *value) {
    if (!value)
        return;
    g_string_append(text, before);
    cw_json_append(text, value);
}

static void append_difference(GString *text, const json_t *found) {
    g_string_append_printf(text, "\n    first in frame %" PRId64, cw_json_int(found, "frame", 0));
    if (json_object_get(found, "address")) {
        g_autofree char *address = cw_ram_format(found);
        g_string_append_printf(text, ", at %s", address);
    }
    append_member(text, ", field ", json_object_get(found, "field"));
    append_member(text, ", register ", json_object_get(found, "register"));
    append_member(text, ", player ", json_object_get(found, "player"));
    append_member(text, ", pixel ", json_object_get(found, "x"));
    append_member(text, ",", json_object_get(found, "y"));
    append_member(text, ": ", json_array_get(json_object_get(found, "values"), 0));
    append_member(text, " and ", json_array_get(json_object_get(found, "values"), 1));
}

static void append_part(GString *text, const char *name, const json_t *part) {
    g_string_append_printf(text, "\n%-9s agrees in %" PRId64 " frames, and in %.4f%% of %s", name,
                           cw_json_int(part, "frames_agreeing", 0),
                           100 * json_real_value(json_object_get(part, "share")),
                           cw_json_text(part, "unit"));
    if (json_object_get(part, "first_difference"))
        append_difference(text, json_object_get(part, "first_difference"));
}

static GString *describe(const json_t *report) {
    GString *text = g_string_new("");
    const json_t *first = json_object_get(report, "first_difference");
    g_string_printf(text, "Of %" PRId64 " frames in common, ", cw_json_int(report, "frames", 0));
    if (first)
        g_string_append_printf(text, "frame %" PRId64 " is the first to differ.",
                               cw_json_int(first, "frame", 0));
    else
        g_string_append(text, "none differs.");
    const char *name;
    json_t *part;
    json_object_foreach(json_object_get(report, "parts"), name, part) {
        append_part(text, name, part);
    }
    for (size_t i = 0; i < 2; i++) {
        int64_t more =
            json_integer_value(json_array_get(json_object_get(report, "unshared_frames"), i));
        if (more)
            g_string_append_printf(text, "\nThe %s trace has %" PRId64 " frames more.",
                                   i ? "second" : "first", more);
    }
    if (cw_json_int(report, "unshared_bytes", 0))
        g_string_append_printf(text, "\nOnly one trace shows a further %" PRId64 " bytes of RAM.",
                               cw_json_int(report, "unshared_bytes", 0));
    return text;
}

static int diff(cw_invocation *call) {
    const char *path = cw_option_text(call, "picture");
    int64_t from = 1;
    if (!cw_option_int(call, "from", 1, INT64_MAX, &from) || (path && !cw_check_output(call, path)))
        return CW_EXIT_BAD_INPUT;
    g_autoptr(cw_trace) first = cw_trace_open(call->arguments[0], &call->error);
    g_autoptr(cw_trace) second = first ? cw_trace_open(call->arguments[1], &call->error) : NULL;
    g_autofree cw_bitmap *picture = NULL;
    json_auto_t *report =
        second ? cw_trace_diff(first, second, from, path ? &picture : NULL, &call->error) : NULL;
    if (!report || (path && !cw_bitmap_write(picture, path, &call->error)))
        return CW_EXIT_BAD_INPUT;
    g_autoptr(GString) text = describe(report);
    cw_finish(call, json_incref(report), "%s", text->str);
    return cw_json_flag(report, "identical") ? CW_EXIT_DONE : CW_EXIT_FAILED;
}

const cw_subcommand cw_diff_subcommand = {
    .name = "diff",
    .arguments = "TRACE TRACE",
    .min_arguments = 2,
    .max_arguments = 2,
    .summary =
        "Compare two traces: the first frame, address and pixel that differ, and what agrees.",
    .example = "cartwright diff mgba.jsonl gambatte.jsonl --picture difference.png",
    .takes = CW_TAKES_FORCE,
    .options =
        (const cw_option[]){{"from", "N", "the first frame to compare, such as one after power-on"},
                            {"picture", "FILE", "write the two screens side by side, as PNG"},
                            {0}},
    .run = diff,
};
