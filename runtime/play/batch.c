/* Resetting, stepping and observing a batch's environments. */
#include "runtime/play/batch.h"

enum { ASKING_INTERVAL_US = 100000 };

/* One reset or step of the whole batch. */
typedef struct batch_call {
    cw_batch *batch;
    const cw_batch_output *output;
    const cw_reset *resets;
    GBytes **starts; /* those of `resets` */
    const int64_t *actions;
    atomic_bool stopped;
    cw_error *error;
} batch_call;

typedef struct outcome {
    double reward;
    bool terminated, truncated;
} outcome;

bool cw_batch_may_go_on(cw_batch *batch, cw_error *error) {
    if (!batch->options.may_go_on)
        return true;
    int64_t now = g_get_monotonic_time();
    if (now - batch->asked_at < ASKING_INTERVAL_US)
        return true;
    batch->asked_at = now;
    return batch->options.may_go_on(batch->options.context) ||
           cw_fail(error, CW_BOUND_EXCEEDED, "The call was interrupted.");
}

/* ---- Observing ---- */

static void draw(const cw_batch *batch, const cw_play *play, uint8_t *out) {
    const cw_batch_shape *shape = &batch->shape;
    cw_screen_convert(cw_play_screen(play), shape->width, shape->height, shape->channels, out);
}

static void copy_slot(const cw_batch *batch, const cw_observations *from, size_t from_slot,
                      const cw_observations *to, size_t to_slot) {
    size_t screen = cw_batch_screen_size(batch), fields = batch->shape.field_count;
    if (from->screens && to->screens)
        memcpy(to->screens + to_slot * screen, from->screens + from_slot * screen, screen);
    if (to->values)
        memcpy(to->values + to_slot * fields, from->values + from_slot * fields,
               fields * sizeof *to->values);
    if (to->valid)
        memcpy(to->valid + to_slot * fields, from->valid + from_slot * fields, fields);
}

/* Reads the fields, and puts them and the screen on top of the stack. */
static bool look(const cw_batch *batch, cw_environment *environment) {
    if (batch->read_count &&
        !cw_play_read_fields(environment->play, environment->handles, batch->read_count,
                             environment->values, environment->valid, &environment->fault))
        return false;
    int slot = environment->newest = (environment->newest + 1) % batch->shape.frame_stack;
    cw_observations readings = {NULL, environment->values, environment->valid};
    copy_slot(batch, &readings, 0, &environment->stack, slot);
    if (environment->stack.screens)
        draw(batch, environment->play,
             environment->stack.screens + slot * cw_batch_screen_size(batch));
    return true;
}

static void blank_out(const cw_batch *batch, size_t index, const cw_observations *out) {
    size_t screens = batch->shape.frame_stack * cw_batch_screen_size(batch);
    size_t fields = (size_t)batch->shape.frame_stack * batch->shape.field_count;
    if (out->screens)
        memset(out->screens + index * screens, 0, screens);
    if (out->values)
        memset(out->values + index * fields, 0, fields * sizeof *out->values);
    if (out->valid)
        memset(out->valid + index * fields, 0, fields);
}

static void observe(const cw_batch *batch, size_t index, const cw_observations *out,
                    uint64_t *frames) {
    const cw_environment *environment = &batch->environments[index];
    size_t depth = batch->shape.frame_stack;
    if (frames)
        frames[index] = cw_play_frame(environment->play);
    if (environment->blank) {
        blank_out(batch, index, out);
        return;
    }
    for (size_t age = 0; age < depth; age++)
        copy_slot(batch, &environment->stack, (environment->newest + 1 + age) % depth, out,
                  index * depth + age);
    if (depth == 1 && out->screens && batch->shape.channels)
        draw(batch, environment->play, out->screens + index * cw_batch_screen_size(batch));
}

static void report(const batch_call *call, int index, outcome result) {
    const cw_batch_output *output = call->output;
    observe(call->batch, index, &output->observations, output->frames);
    if (output->rewards)
        output->rewards[index] = result.reward;
    if (output->terminated)
        output->terminated[index] = result.terminated;
    if (output->truncated)
        output->truncated[index] = result.truncated;
}

/* ---- One environment ---- */

/* Keeps an episode that has ended, and empties the place of the present one. */
static void retire_episode(cw_environment *environment) {
    cw_episode present = environment->episode;
    if (present.start && !environment->running) {
        environment->episode = environment->finished;
        environment->finished = present;
    }
    g_clear_pointer(&environment->episode.start, g_bytes_unref);
    g_byte_array_set_size(environment->episode.actions, 0);
}

/* `start` may be NULL. */
static bool begin_episode(const cw_batch *batch, cw_environment *environment, GBytes *start) {
    cw_episode *episode = &environment->episode;
    retire_episode(environment);
    start = start
                ?: batch->starts
                       ->pdata[g_rand_int_range(environment->random, 0, (int)batch->starts->len)];
    episode->noop_frames = g_rand_int_range(environment->random, 0, batch->options.noop_max + 1);
    environment->running = cw_play_load(environment->play, start, &environment->fault) &&
                           cw_episode_wait(episode, environment->play, &environment->fault) &&
                           look(batch, environment);
    environment->blank = !environment->running;
    if (environment->blank)
        return false;
    episode->start = g_bytes_ref(start);
    for (int slot = 0; slot < batch->shape.frame_stack; slot++)
        if (slot != environment->newest)
            copy_slot(batch, &environment->stack, environment->newest, &environment->stack, slot);
    int observed = batch->shape.field_count;
    cw_scorer_begin(environment->scorer, environment->values + observed,
                    environment->valid + observed);
    return true;
}

static outcome take_action(const cw_batch *batch, cw_environment *environment, uint8_t action) {
    GByteArray *taken = environment->episode.actions;
    if (taken->len && g_rand_double(environment->random) < batch->options.sticky)
        action = taken->data[taken->len - 1];
    outcome result = {0};
    environment->blank = !cw_episode_act(batch, environment->play, action, &environment->fault) ||
                         !look(batch, environment);
    if (!environment->blank) {
        int observed = batch->shape.field_count;
        g_byte_array_append(taken, &action, 1);
        result.reward = cw_scorer_step(environment->scorer, environment->values + observed,
                                       environment->valid + observed, &result.terminated);
    }
    result.truncated = environment->blank || taken->len == (batch->options.max_steps ?: INT32_MAX);
    environment->running = !result.terminated && !result.truncated;
    return result;
}

/* ---- The whole batch ---- */

/* The environment, with its last fault forgotten; or NULL once the call is stopped. */
static cw_environment *take_up(batch_call *call, int index, bool on_caller) {
    if (on_caller && !call->stopped && !cw_batch_may_go_on(call->batch, call->error))
        call->stopped = true;
    call->batch->environments[index].fault.status = CW_OK;
    return call->stopped ? NULL : &call->batch->environments[index];
}

static void reset_job(void *context, int index, bool on_caller) {
    batch_call *call = context;
    cw_environment *environment = take_up(call, index, on_caller);
    if (!environment)
        return;
    cw_reset reset = call->resets ? call->resets[index] : (cw_reset){0};
    if (reset.seeded && !reset.skip)
        g_rand_set_seed_array(environment->random, (uint32_t[]){reset.seed, reset.seed >> 32}, 2);
    bool begun = reset.skip || begin_episode(call->batch, environment, call->starts[index]);
    report(call, index, (outcome){.truncated = !begun});
}

static void step_job(void *context, int index, bool on_caller) {
    batch_call *call = context;
    const cw_batch *batch = call->batch;
    cw_environment *environment = take_up(call, index, on_caller);
    if (!environment)
        return;
    outcome result = environment->running
                         ? take_action(batch, environment, call->actions[index])
                         : (outcome){.truncated = !begin_episode(batch, environment, NULL)};
    if (!environment->running && batch->options.autoreset == CW_AUTORESET_SAME_STEP) {
        observe(batch, index, &call->output->final, call->output->final_frames);
        begin_episode(batch, environment, NULL);
    }
    report(call, index, result);
}

static bool run(batch_call *call, cw_pool_job *job) {
    /* A call that is over within the interval never asks, and so is never left half done. */
    call->batch->asked_at = g_get_monotonic_time();
    cw_pool_run(call->batch->pool, job, call);
    return call->batch->is_reset = !call->stopped;
}

static bool check_is_reset(const cw_batch *batch, cw_error *error) {
    return batch->is_reset ||
           cw_fail(error, CW_RESET_NEEDED,
                   "No episode is under way. Reset every environment first, as also after an "
                   "interrupted call.");
}

bool cw_batch_reset(cw_batch *batch, const cw_reset *resets, const cw_batch_output *output,
                    cw_error *error) {
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < batch->shape.count; i++) {
        if (resets && resets[i].skip && !check_is_reset(batch, error))
            return false;
        bool has_start = resets && resets[i].start && !resets[i].skip;
        g_ptr_array_add(starts, has_start ? cw_batch_copy_start(resets[i].start) : NULL);
    }
    batch_call call = {batch, output, resets, (GBytes **)starts->pdata, .error = error};
    return run(&call, reset_job);
}

static bool check_action(const cw_batch *batch, int index, int64_t action, cw_error *error) {
    if (action < 0 || action >= batch->shape.action_count)
        return cw_fail(error, CW_INVALID_ARGUMENT, "An action is from 0 to %d, not %" PRId64 ".",
                       batch->shape.action_count - 1, action);
    return batch->environments[index].running ||
           batch->options.autoreset != CW_AUTORESET_DISABLED ||
           cw_fail(error, CW_RESET_NEEDED,
                   "The episode of environment %d has ended. Reset it before the next step.",
                   index);
}

bool cw_batch_step(cw_batch *batch, const int64_t *actions, const cw_batch_output *output,
                   cw_error *error) {
    if (!check_is_reset(batch, error))
        return false;
    for (int i = 0; i < batch->shape.count; i++)
        if (!check_action(batch, i, actions[i], error))
            return false;
    return run(&(batch_call){batch, output, .actions = actions, .error = error}, step_job);
}

const cw_error *cw_batch_fault(const cw_batch *batch, int index) {
    bool failed = index >= 0 && index < batch->shape.count &&
                  batch->environments[index].fault.status != CW_OK;
    return failed ? &batch->environments[index].fault : NULL;
}
