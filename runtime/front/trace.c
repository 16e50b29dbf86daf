/* cartwright trace. */
#include "runtime/front/subcommands.h"
#include "runtime/tools/steps.h"
#include "runtime/tools/trace/reader.h"
#include "runtime/tools/trace/writer.h"

enum { DEFAULT_FRAMES = 600, MAX_STEPS_SIZE = 16 * CW_MIB };

static bool add_steps(const char *line, const cw_console *console, GArray *inputs,
                      cw_error *error) {
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(cw_step));
    if (!cw_steps_parse(line, console->core->buttons, steps, error))
        return false;
    for (guint i = 0; i < steps->len; i++) {
        cw_step step = g_array_index(steps, cw_step, i);
        cw_input parts[] = {{{step.buttons}, step.hold_frames}, {.frames = step.settle_frames}};
        g_array_append_vals(inputs, parts, G_N_ELEMENTS(parts));
    }
    return true;
}

static bool add_steps_file(const char *path, const cw_console *console, GArray *inputs,
                           cw_error *error) {
    g_autoptr(GString) text = cw_file_read_text(path, "file of steps", MAX_STEPS_SIZE, error);
    if (!text)
        return false;
    char *rest = text->str, *line;
    cw_error why;
    for (int number = 1; (line = strsep(&rest, "\n")); number++)
        if (!add_steps(line, console, inputs, &why))
            return cw_fail(error, why.status, "%s, line %d: %s", path, number, why.message);
    return true;
}

static bool add_traced(const char *path, const cw_console *console, GArray *inputs,
                       cw_error *error) {
    g_autoptr(cw_trace) trace = cw_trace_open(path, error);
    if (!trace || !cw_trace_check_rom(trace, console->rom->sha256, console->rom->path, error) ||
        !cw_trace_read_inputs(trace, inputs, error))
        return false;
    for (guint i = 0; i < inputs->len; i++) {
        const uint16_t *held = g_array_index(inputs, cw_input, i).buttons;
        if ((held[0] | held[1]) & ~console->core->buttons ||
            (held[1] && console->core->players < 2))
            return cw_fail(error, CW_INVALID_ARGUMENT,
                           "Frame %u of the trace %s has a button or a player that %s lacks.",
                           i + 1, path, console->core->name);
    }
    return true;
}

static bool read_inputs(cw_invocation *call, const cw_console *console, GArray *inputs) {
    const char *line = cw_option_text(call, "play"), *file = cw_option_text(call, "steps");
    const char *traced = cw_option_text(call, "inputs");
    return (!line || add_steps(line, console, inputs, &call->error)) &&
           (!file || add_steps_file(file, console, inputs, &call->error)) &&
           (!traced || add_traced(traced, console, inputs, &call->error));
}

static bool read_options(cw_invocation *call, cw_trace_options *options) {
    *options = (cw_trace_options){.path = cw_option_text(call, "out"),
                                  .wav = cw_option_text(call, "wav"),
                                  .screen = cw_option_flag(call, "screen"),
                                  .registers = cw_option_flag(call, "registers"),
                                  .audio = cw_option_flag(call, "audio"),
                                  .first = 1,
                                  .last = INT64_MAX};
    const cw_play_options *play = &call->play;
    int sources = !!cw_option_text(call, "play") + !!cw_option_text(call, "steps") +
                  !!cw_option_text(call, "inputs") + !!play->run;
    if (sources > 1)
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "Give only one of --play, --steps, --inputs and --run.");
    if (play->run && (play->clock || play->save || play->start))
        return cw_fail(&call->error, CW_INVALID_ARGUMENT,
                       "A run brings its own clock, save and start; give none with --run.");
    options->last = sources ? options->last : DEFAULT_FRAMES;
    return cw_option_int(call, "frames", 1, UINT32_MAX, &options->last) &&
           cw_option_int(call, "from", 1, MIN(options->last, UINT32_MAX), &options->first) &&
           (!options->path || cw_check_output(call, options->path)) &&
           (!options->wav || cw_check_output(call, options->wav));
}

/* Nothing is held between the end of the inputs and the last frame that was asked for. */
static bool play_inputs(cw_invocation *call, cw_tracer *tracer, const cw_console *console,
                        const cw_trace_options *options) {
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(cw_input));
    if (!read_inputs(call, console, inputs))
        return false;
    if (options->last != INT64_MAX)
        g_array_append_vals(inputs, &(cw_input){.frames = options->last}, 1);
    return cw_tracer_play(tracer, (const cw_input *)inputs->data, inputs->len, &call->error);
}

static int trace(cw_invocation *call) {
    cw_trace_options options;
    if (!read_options(call, &options))
        return CW_EXIT_BAD_INPUT;
    const char *name = g_steal_pointer(&call->play.run);
    g_autoptr(cw_play) fresh = cw_open_play(call, call->arguments[0]);
    g_autoptr(cw_run) run = fresh && name ? cw_open_run_or_file(call, name) : NULL;
    g_autoptr(cw_play) recorded =
        run ? cw_play_open_like(run, fresh->console->rom, &call->play, true, &call->error) : NULL;
    cw_play *play = name ? recorded : fresh;
    if (!play)
        return cw_exit_for_error(call);
    options.profile = fresh->profile;
    g_autoptr(cw_tracer) tracer = cw_tracer_new(play, &options, &call->error);
    int64_t lines;
    if (!tracer ||
        !(run ? cw_tracer_play_run(tracer, run, &call->error)
              : play_inputs(call, tracer, play->console, &options)) ||
        !cw_tracer_finish(tracer, &lines, &call->error))
        return cw_exit_for_error(call);
    if (!options.path)
        return CW_EXIT_DONE;
    return cw_finish(call,
                     json_pack("{so sI}", "file", cw_json_string(options.path), "frames", lines),
                     "Traced %" PRId64 " frames into %s.", lines, options.path);
}

const cw_subcommand cw_trace_subcommand = {
    .name = "trace",
    .arguments = "ROM",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Write a line of JSON for each frame: inputs, RAM, and more on request.",
    .example = "cartwright trace game.gb --play 'wait 200; press start' --screen --out a.jsonl",
    .takes = CW_TAKES_CORE | CW_TAKES_STORE | CW_TAKES_GAME | CW_TAKES_FORCE,
    .options =
        (const cw_option[]){
            {"play", "STEPS", "press BUTTONS [HOLD [SETTLE]]; wait FRAMES; ..."},
            {"steps", "FILE", "such steps, from a file"},
            {"inputs", "TRACE", "the inputs of another trace"},
            {"run", "NAME", "the inputs of a run or exported file, which is only read"},
            {"frames", "N", "the last frame (that of the inputs, or 600)"},
            {"from", "N", "the first frame to write (1)"},
            {"screen", NULL, "add the screen"},
            {"registers", NULL, "add the processor's registers"},
            {"audio", NULL, "add a digest of the sound"},
            {"wav", "FILE", "also write the sound of these frames"},
            {"out", "FILE", "write the trace here, and not to stdout"},
            {0}},
    .run = trace,
};
