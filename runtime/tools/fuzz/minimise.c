/* Delta debugging on a finding's inputs. Each pass goes from the front to the back, with the seat's
 * mark at the input that it has come to, so that a trial plays only what follows. */
#include "runtime/tools/fuzz/search.h"

enum {
    /* The budget is so many trials, within these bounds of frames. */
    TRIALS = 300,
    MIN_BUDGET = 60 * 1000,
    MAX_BUDGET = 500 * 1000,
    LESSER_SHARE = 5, /* for what is not the goal, and where loading a state is slow */
    SLACK_FRAMES = 2,
    APPEARING_FRAMES = 30,
    CRASH_FRAMES = 2000, /* what starting a core again is charged */
};

typedef struct minimising {
    cw_worker *worker;
    cw_seat *seat;
    const cw_claim *claim;
    GArray *inputs, *trial;
    guint marked; /* the inputs before the seat's mark */
    uint64_t first_cost;
    int trials;
    bool shrunk;
} minimising;

/* Writes into the trial what is to replace `count` inputs. False if that would be no change. */
typedef bool edit(const cw_input *inputs, guint count, GArray *trial);

static bool remove_all(const cw_input *inputs, guint count, GArray *trial) {
    (void)inputs, (void)count, (void)trial;
    return true;
}

static bool release(const cw_input *inputs, guint count, GArray *trial, uint16_t first_keeps) {
    bool changed = false;
    for (guint i = 0; i < count; i++) {
        cw_input input = {{inputs[i].buttons[0] & first_keeps}, inputs[i].frames};
        changed |= memcmp(&input, &inputs[i], sizeof input) != 0;
        g_array_append_val(trial, input);
    }
    return changed;
}

static bool release_all(const cw_input *inputs, guint count, GArray *trial) {
    return release(inputs, count, trial, 0);
}

static bool release_second(const cw_input *inputs, guint count, GArray *trial) {
    return release(inputs, count, trial, UINT16_MAX);
}

static bool release_first(const cw_input *inputs, guint count, GArray *trial) {
    bool changed = false;
    for (guint i = 0; i < count; i++) {
        changed |= inputs[i].buttons[0] && inputs[i].buttons[1];
        g_array_append_vals(trial, &(cw_input){{0, inputs[i].buttons[1]}, inputs[i].frames}, 1);
    }
    return changed;
}

/* By a power of two, which keeps later presses in step with a game that polls every few frames. */
static bool shorten(const cw_input *inputs, guint count, GArray *trial, uint32_t divisor) {
    bool changed = false;
    for (guint i = 0; i < count; i++) {
        cw_input input = inputs[i];
        if (input.frames >= divisor) {
            input.frames -= 1U << (g_bit_storage(input.frames / divisor) - 1);
            changed = true;
        }
        g_array_append_val(trial, input);
    }
    return changed;
}

static bool halve(const cw_input *inputs, guint count, GArray *trial) {
    return shorten(inputs, count, trial, 2);
}

static bool trim(const cw_input *inputs, guint count, GArray *trial) {
    return shorten(inputs, count, trial, 6);
}

static uint64_t cost_so_far(const cw_seat *seat) {
    return seat->frames_run + seat->state_frames;
}

static bool is_spent(const minimising *job) {
    int share = job->claim->kind != CW_FINDING_GOAL || job->seat->loads_slowly ? LESSER_SHARE : 1;
    uint64_t cost = (cost_so_far(job->seat) - job->first_cost) * share;
    return cost >= (job->trials * share < TRIALS ? MAX_BUDGET : MIN_BUDGET) ||
           job->worker->fuzz->stopping;
}

/* Plays the trial from the mark. If the claim holds, the trial is cut where it first does. */
static bool play_trial(minimising *job, bool *holds) {
    cw_error *error = &job->worker->error;
    cw_finding_kind kind = job->claim->kind;
    *holds = false;
    job->trials++;
    if (!cw_seat_rewind(job->seat, error))
        return false;
    for (guint i = 0; i < job->trial->len && !*holds; i++) {
        bool is_last = i + 1 == job->trial->len;
        bool ended = cw_seat_run(job->seat, cw_inputs_at(job->trial, i), 1,
                                 is_last && kind == CW_FINDING_SCENE, error);
        if ((!ended || is_last || kind == CW_FINDING_GOAL) &&
            !cw_claim_check(job->claim, job->seat, ended, holds, error))
            return false;
        if (*holds)
            g_array_set_size(job->trial, i + 1);
        if (!ended) {
            job->seat->state_frames += CRASH_FRAMES;
            break;
        }
    }
    return true;
}

static bool move_mark(minimising *job, guint to) {
    cw_error *error = &job->worker->error;
    if (to < job->marked) {
        job->marked = 0;
        if (!cw_seat_unpack(job->seat, job->worker->fuzz->power_on, (cw_reach){0}, error))
            return false;
    }
    guint from = job->marked;
    job->marked = to;
    return to == from ||
           (cw_seat_rewind(job->seat, error) &&
            cw_seat_run(job->seat, cw_inputs_at(job->inputs, from), to - from, false, error) &&
            cw_seat_mark(job->seat, error));
}

static bool pass(minimising *job, guint first, guint width, edit *change) {
    for (guint at = first; at < job->inputs->len && !is_spent(job);) {
        guint count = MIN(width, job->inputs->len - at), after = at + count;
        bool holds = false;
        if (change(cw_inputs_at(job->inputs, at), count, g_array_set_size(job->trial, 0))) {
            g_array_append_vals(job->trial, cw_inputs_at(job->inputs, after),
                                job->inputs->len - after);
            if (job->trial->len == 0 && cw_inputs_frames(cw_inputs_at(job->inputs, at), count) > 1)
                g_array_append_vals(job->trial, &(cw_input){.frames = 1}, 1); /* one to be drawn */
            if (!move_mark(job, at) || !play_trial(job, &holds))
                return false;
        }
        if (holds)
            g_array_append_vals(g_array_set_size(job->inputs, at), job->trial->data,
                                job->trial->len);
        job->shrunk |= holds;
        at = holds ? at : after;
    }
    return true;
}

/* The widest edits come first, as they gain most for their frames. */
static bool shrink_from(minimising *job, guint first) {
    static edit *const edits[] = {remove_all,  release_second, release_first,
                                  release_all, halve,          trim};
    guint count = job->inputs->len - MIN(first, job->inputs->len);
    for (guint width = 1U << (g_bit_storage(count) - 1); width > 0; width /= 2)
        for (size_t i = 0; i < G_N_ELEMENTS(edits); i++)
            if ((i == 0 || width == 1 || g_bit_storage(width) % 2) &&
                !pass(job, first, width, edits[i]))
                return false;
    return true;
}

/* Makes equal neighbours one input. */
static void join(minimising *job) {
    g_autoptr(cw_movie) movie = cw_movie_new(job->seat->console);
    cw_movie_append(movie, cw_inputs_at(job->inputs, 0), job->inputs->len);
    g_array_append_vals(g_array_set_size(job->inputs, 0), movie->inputs->data, movie->inputs->len);
    job->marked = G_MAXUINT;
}

static guint count_seed_inputs(const minimising *job) {
    const GArray *seed = job->worker->fuzz->guide.movie->inputs;
    guint same = 0;
    while (same < MIN(seed->len, job->inputs->len) &&
           memcmp(cw_inputs_at(seed, same), cw_inputs_at(job->inputs, same), sizeof(cw_input)) == 0)
        same++;
    return same;
}

static bool holds_with_waits(minimising *job, uint32_t before, uint32_t after, bool *holds) {
    cw_error *error = &job->worker->error;
    GArray *trial = g_array_set_size(job->trial, 0);
    g_array_append_vals(trial, &(cw_input){.frames = before}, 1);
    g_array_append_vals(trial, job->inputs->data, job->inputs->len);
    g_array_append_vals(trial, &(cw_input){.frames = after}, 1);
    if (!move_mark(job, 0) || !cw_seat_rewind(job->seat, error))
        return false;
    bool ended = cw_seat_run(job->seat, cw_inputs_at(trial, 0), trial->len, true, error);
    return cw_claim_check(job->claim, job->seat, ended, holds, error);
}

/* The shortest movie presses its first button in the first frame that counts, and ends before the
 * picture shows anything. Another emulator's start can be a frame or two off, so it gets slack at
 * both ends if the goal allows that. */
static bool add_slack(minimising *job) {
    bool holds = true;
    for (uint32_t before = 1; holds && before <= 2 * SLACK_FRAMES; before++)
        if (!holds_with_waits(job, before, SLACK_FRAMES, &holds))
            return false;
    cw_input slack = {.frames = SLACK_FRAMES};
    if (holds)
        g_array_append_val(g_array_prepend_val(job->inputs, slack), slack);
    return true;
}

static bool shrink(minimising *job) {
    job->first_cost = cost_so_far(job->seat);
    job->trials = 0;
    join(job);
    guint own = count_seed_inputs(job); /* what the search added is the cheapest to try */
    if (own > 0 && !shrink_from(job, own))
        return false;
    do {
        job->shrunk = false;
        join(job);
        if (!shrink_from(job, 0))
            return false;
    } while (job->shrunk && !is_spent(job));
    return true;
}

/* The whole test of a lock-up is too long for every trial. But the brief one can stray to a screen
 * that merely waits, and then it must be done the slow way. */
static bool shrink_lockup(minimising *job) {
    g_autoptr(GArray) original = g_array_copy(job->inputs);
    const cw_claim *claim = job->claim;
    cw_claim hasty = *claim;
    hasty.is_hasty = true;
    job->claim = &hasty;
    bool done = shrink(job), holds = false;
    job->claim = claim;
    if (!done || !holds_with_waits(job, 0, 0, &holds))
        return false;
    if (!holds)
        g_array_append_vals(g_array_set_size(job->inputs, 0), original->data, original->len);
    return holds || shrink(job);
}

/* A profile names a scene before the game has drawn it. */
static bool let_scene_appear(minimising *job) {
    bool holds;
    if (!holds_with_waits(job, 0, APPEARING_FRAMES, &holds))
        return false;
    if (holds)
        g_array_append_vals(job->inputs, &(cw_input){.frames = APPEARING_FRAMES}, 1);
    return true;
}

bool cw_minimise(cw_worker *worker, const cw_claim *claim, GArray *inputs) {
    g_autoptr(GArray) trial = cw_inputs_new();
    minimising job = {worker, &worker->seat, claim, inputs, .trial = trial};
    switch (claim->kind) {
    case CW_FINDING_GOAL: return shrink(&job) && add_slack(&job);
    case CW_FINDING_LOCKUP: return shrink_lockup(&job);
    case CW_FINDING_SCENE: return shrink(&job) && let_scene_appear(&job);
    default: return shrink(&job);
    }
}
