#include "runtime/tools/steps.h"

#include "runtime/console/buttons.h"

enum { MAX_HOLD_FRAMES = 240, MAX_SETTLE_FRAMES = 600, MAX_WAIT_FRAMES = 3600 };

static GStrv split(const char *text, const char *separators) {
    g_auto(GStrv) parts = g_strsplit_set(text, separators, 0);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            g_strv_builder_add(kept, *part);
    return g_strv_builder_end(kept);
}

GStrv cw_steps_split(const char *line) {
    g_autofree char *code = g_strdup(line);
    for (char *comment = code; (comment = strchr(comment, '#'));)
        memset(comment, ' ', strcspn(comment, "\n"));
    return split(code, ";\n");
}

static bool parse_frames(const char *word, uint32_t min, uint32_t max, uint32_t *frames,
                         cw_error *error) {
    guint64 value = *frames;
    if (word && !g_ascii_string_to_unsigned(word, 10, min, max, &value, NULL))
        return cw_fail(error, CW_INVALID_ARGUMENT, "Give %u to %u frames, not \"%s\".", min, max,
                       word);
    *frames = (uint32_t)value;
    return true;
}

bool cw_step_parse(const char *text, uint16_t available, cw_step *step, cw_error *error) {
    g_auto(GStrv) words = split(text, " \t");
    guint count = g_strv_length(words);
    *step = (cw_step){0};
    if (count == 2 && g_ascii_strcasecmp(words[0], "wait") == 0)
        return parse_frames(words[1], 1, MAX_WAIT_FRAMES, &step->settle_frames, error);
    if (count < 2 || count > 4 || g_ascii_strcasecmp(words[0], "press") != 0)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "\"%s\" is no step. Write `press BUTTONS [HOLD [SETTLE]]` or `wait FRAMES`, "
                       "with ; between steps.",
                       text);
    *step = (cw_step){.hold_frames = 8, .settle_frames = 16};
    return cw_buttons_from_text(words[1], available, &step->buttons, error) &&
           parse_frames(words[2], 1, MAX_HOLD_FRAMES, &step->hold_frames, error) &&
           parse_frames(count > 3 ? words[3] : NULL, 0, MAX_SETTLE_FRAMES, &step->settle_frames,
                        error);
}

bool cw_steps_parse(const char *line, uint16_t available, GArray *steps, cw_error *error) {
    g_auto(GStrv) parts = cw_steps_split(line);
    for (char **part = parts; *part; part++) {
        cw_step step;
        if (!cw_step_parse(*part, available, &step, error))
            return false;
        g_array_append_val(steps, step);
    }
    return true;
}

void cw_steps_add_frame(GArray *steps, uint16_t buttons) {
    cw_step *last = steps->len ? &g_array_index(steps, cw_step, steps->len - 1) : NULL;
    if (last && !buttons &&
        last->settle_frames < (last->buttons ? MAX_SETTLE_FRAMES : MAX_WAIT_FRAMES))
        last->settle_frames++;
    else if (last && buttons && last->buttons == buttons && !last->settle_frames &&
             last->hold_frames < MAX_HOLD_FRAMES)
        last->hold_frames++;
    else
        g_array_append_vals(steps, &(cw_step){buttons, buttons != 0, buttons == 0}, 1);
}

char *cw_step_buttons(cw_step step, const char *separator) {
    json_auto_t *names = cw_buttons_to_json(step.buttons);
    GString *text = g_string_new("");
    for (size_t i = 0; i < json_array_size(names); i++)
        g_string_append_printf(text, "%s%s", i ? separator : "",
                               json_string_value(json_array_get(names, i)));
    return g_string_free(text, false);
}

char *cw_steps_format(const GArray *steps) {
    GString *line = g_string_new("");
    for (guint i = 0; i < steps->len; i++) {
        cw_step step = g_array_index(steps, cw_step, i);
        g_autofree char *chord = cw_step_buttons(step, "+");
        g_string_append(line, i ? "; " : "");
        if (step.buttons)
            g_string_append_printf(line, "press %s %u %u", chord, step.hold_frames,
                                   step.settle_frames);
        else
            g_string_append_printf(line, "wait %u", step.settle_frames);
    }
    return g_string_free(line, false);
}

bool cw_step_run(cw_console *console, cw_step step, cw_error *error) {
    cw_input inputs[] = {{{step.buttons}, step.hold_frames}, {.frames = step.settle_frames}};
    size_t first = !step.hold_frames, end = step.settle_frames ? 2 : 1;
    return cw_console_run(console, inputs + first, end - first, error);
}
