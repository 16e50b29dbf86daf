/* From a batch's options to its environments. */
#include "runtime/play/batch.h"

#include "runtime/console/buttons.h"

#include <sched.h>

enum { DEFAULT_FRAMES = 24, DEFAULT_HOLD_FRAMES = 8 };

static int usable_processors(void) {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

static void fill_defaults(cw_batch_options *options) {
    options->count = options->count ?: 1;
    options->threads = options->threads ?: usable_processors();
    options->frames = options->frames ?: DEFAULT_FRAMES;
    options->hold_frames = options->hold_frames ?: MIN(DEFAULT_HOLD_FRAMES, options->frames);
    options->downscale = options->downscale ?: 1;
    options->frame_stack = options->frame_stack ?: 1;
}

static bool check_range(const char *what, int64_t value, int64_t min, int64_t max,
                        cw_error *error) {
    return (value >= min && value <= max) ||
           cw_fail(error, CW_BOUND_EXCEEDED,
                   "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64 ".", what, min, max,
                   value);
}

static bool check_options(const cw_batch_options *options, cw_error *error) {
    if (options->play.run || options->play.record || options->play.draft)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "An environment records no run, and reads no draft profile.");
    if (!(options->sticky >= 0 && options->sticky <= 1))
        return cw_fail(error, CW_BOUND_EXCEEDED,
                       "The chance of a repeated action must be from 0 to 1, not %g.",
                       options->sticky);
    if (options->start_count && (options->play.save || options->play.clock || options->play.start))
        return cw_fail(
            error, CW_INVALID_ARGUMENT,
            "A start state brings its own battery save and clock; give neither with it.");
    return check_range("The number of environments", options->count, 1, CW_MAX_ENVIRONMENTS,
                       error) &&
           check_range("The number of threads", options->threads, 1, CW_MAX_BATCH_THREADS, error) &&
           check_range("The frames of a step", options->frames, 1, CW_MAX_BATCH_FRAMES, error) &&
           check_range("hold_frames", options->hold_frames, 1, options->frames, error) &&
           check_range("The number of actions", (int64_t)options->action_count,
                       options->actions != NULL, options->actions ? CW_MAX_ACTIONS : 0, error) &&
           check_range("noop_max", options->noop_max, 0, CW_MAX_BATCH_FRAMES, error) &&
           check_range("The steps of an episode", options->max_steps, 0, INT32_MAX, error) &&
           check_range("autoreset", options->autoreset, 0, CW_AUTORESET_DISABLED, error) &&
           check_range("frame_stack", options->frame_stack, 1, CW_MAX_FRAME_STACK, error);
}

static char **default_actions(const cw_play *play) {
    json_auto_t *buttons = cw_buttons_to_json(cw_play_buttons(play));
    char **names = g_new0(char *, json_array_size(buttons) + 2);
    names[0] = g_strdup("noop");
    for (size_t i = 0; i < json_array_size(buttons); i++)
        names[i + 1] = g_strdup(json_string_value(json_array_get(buttons, i)));
    return names;
}

static bool read_actions(cw_batch *batch, const cw_play *play, cw_error *error) {
    const cw_batch_options *options = &batch->options;
    char **names =
        options->actions ? g_new0(char *, options->action_count + 1) : default_actions(play);
    for (size_t i = 0; options->actions && i < options->action_count; i++)
        names[i] = g_strdup(options->actions[i]);
    batch->action_names = names;
    batch->shape.actions = (const char *const *)names;
    batch->shape.action_count = (int)g_strv_length(names);
    for (int i = 0; names[i]; i++)
        if (!cw_play_chord(play, names[i], &batch->chords[i], error))
            return false;
    return true;
}

GBytes *cw_batch_copy_start(cw_snapshot *snapshot) {
    size_t size;
    const uint8_t *bytes = cw_snapshot_bytes(snapshot, &size);
    return g_bytes_new(bytes, size);
}

/* Each is tried now, so that a wrong one does not wait for the episode that draws it. */
static bool read_starts(cw_batch *batch, cw_play *play, cw_error *error) {
    for (size_t i = 0; i < batch->options.start_count; i++) {
        g_ptr_array_add(batch->starts, cw_batch_copy_start(batch->options.starts[i]));
        if (!cw_play_load(play, batch->starts->pdata[i], error))
            return false;
    }
    if (batch->starts->len)
        return true;
    if (!cw_play_snapshot(play, play->scratch, error))
        return false;
    g_ptr_array_add(batch->starts, cw_batch_copy_start(play->scratch));
    return true;
}

static bool measure_screen(cw_batch *batch, cw_screen screen, cw_error *error) {
    const cw_batch_options *options = &batch->options;
    cw_batch_shape *shape = &batch->shape;
    if (options->without_screen)
        return true;
    bool is_sized = options->width || options->height;
    if (!check_range("downscale", options->downscale, 1,
                     is_sized ? 1 : MIN(screen.width, screen.height), error))
        return false;
    shape->width = is_sized ? options->width : screen.width / options->downscale;
    shape->height = is_sized ? options->height : screen.height / options->downscale;
    shape->channels = options->grayscale ? 1 : 3;
    return check_range("The width", shape->width, 1, CW_MAX_OBSERVED_SIDE, error) &&
           check_range("The height", shape->height, 1, CW_MAX_OBSERVED_SIDE, error);
}

/* What the first console decides for all. */
static bool learn_from(cw_batch *batch, cw_play *play, cw_error *error) {
    batch->shape.steps_per_second = play->console->core->frames_per_second / batch->options.frames;
    return read_actions(batch, play, error) && read_starts(batch, play, error) &&
           measure_screen(batch, cw_play_screen(play), error);
}

static bool equip(const cw_batch *batch, cw_environment *environment, const GPtrArray *paths,
                  cw_error *error) {
    size_t depth = batch->shape.frame_stack, observed = depth * batch->shape.field_count;
    size_t screens = depth > 1 ? depth * cw_batch_screen_size(batch) : 0;
    environment->random = g_rand_new();
    environment->scorer = cw_scorer_new(&batch->options.task);
    environment->episode.actions = g_byte_array_new();
    environment->finished.actions = g_byte_array_new();
    environment->handles = g_new(int, paths->len);
    environment->values = g_new0(int64_t, paths->len + 1);
    environment->valid = g_new0(bool, paths->len + 1);
    environment->stack = (cw_observations){g_try_malloc(screens), g_new0(int64_t, observed + 1),
                                           g_new0(bool, observed + 1)};
    if (screens && !environment->stack.screens)
        return cw_fail(error, CW_BOUND_EXCEEDED, "The stacked screens do not fit in memory.");
    for (guint i = 0; i < paths->len; i++)
        if ((environment->handles[i] = cw_play_field(environment->play, paths->pdata[i], error)) <
            0)
            return false;
    return true;
}

static bool open_environments(cw_batch *batch, cw_rom *rom, cw_error *error) {
    const cw_batch_options *options = &batch->options;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; i < options->field_count; i++)
        g_ptr_array_add(paths, (void *)options->fields[i]);
    if (!cw_task_list_fields(&options->task, paths, error))
        return false;
    batch->read_count = paths->len;
    /* The others take their state from the starts, and need a profile only to read fields. */
    cw_play_options plain = {
        .core = options->play.core, .profile = options->play.profile, .speed = options->play.speed};
    if (paths->len == 0 && plain.speed != CW_SPEED_TURBO)
        plain.profile = "none";
    for (int i = 0; i < options->count; i++) {
        cw_environment *environment = &batch->environments[i];
        if (!(environment->play = cw_play_open(rom, i ? &plain : &options->play, error)) ||
            (i == 0 && !learn_from(batch, environment->play, error)) ||
            !equip(batch, environment, paths, error) || !cw_batch_may_go_on(batch, error))
            return false;
    }
    return true;
}

static void forget_borrowed(cw_batch *batch) {
    cw_batch_options *options = &batch->options;
    batch->core = g_strdup(options->play.core);
    batch->profile = g_strdup(options->play.profile);
    options->play = (cw_play_options){
        .core = batch->core, .profile = batch->profile, .speed = options->play.speed};
    options->task = (cw_task){0};
    options->actions = options->fields = NULL;
    options->starts = NULL;
}

cw_batch *cw_batch_open(cw_rom *rom, const cw_batch_options *options, cw_error *error) {
    g_autoptr(cw_batch) batch = g_new0(cw_batch, 1);
    batch->starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    batch->options = *options;
    options = &batch->options;
    fill_defaults(&batch->options);
    if (!check_options(options, error))
        return NULL;
    batch->shape = (cw_batch_shape){options->count, options->frame_stack,
                                    .field_count = (int)options->field_count};
    batch->environments = g_new0(cw_environment, options->count);
    if (!open_environments(batch, rom, error) ||
        !(batch->pool = cw_pool_new(MIN(options->threads, options->count), options->count, error)))
        return NULL;
    forget_borrowed(batch);
    return g_steal_pointer(&batch);
}

static void clear_episode(cw_episode *episode) {
    g_bytes_unref(episode->start);
    g_clear_pointer(&episode->actions, g_byte_array_unref);
}

static void clear_environment(cw_environment *environment) {
    cw_play_close(environment->play);
    g_clear_pointer(&environment->random, g_rand_free);
    cw_scorer_free(environment->scorer);
    clear_episode(&environment->episode);
    clear_episode(&environment->finished);
    g_free(environment->handles);
    g_free(environment->values);
    g_free(environment->valid);
    g_free(environment->stack.screens);
    g_free(environment->stack.values);
    g_free(environment->stack.valid);
}

void cw_batch_close(cw_batch *batch) {
    if (!batch)
        return;
    cw_pool_free(batch->pool);
    for (int i = 0; i < batch->shape.count; i++)
        clear_environment(&batch->environments[i]);
    g_free(batch->environments);
    g_ptr_array_unref(batch->starts);
    g_strfreev(batch->action_names);
    g_free(batch->core);
    g_free(batch->profile);
    g_free(batch);
}

const cw_batch_shape *cw_batch_shape_of(const cw_batch *batch) {
    return &batch->shape;
}

cw_play *cw_batch_play(cw_batch *batch, int index, cw_error *error) {
    return check_range("An environment's index", index, 0, batch->shape.count - 1, error)
               ? batch->environments[index].play
               : NULL;
}
