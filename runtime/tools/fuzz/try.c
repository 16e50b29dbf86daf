/* One try of a worker: its steps, and what is kept or found along them. */
#include "runtime/tools/fuzz/search.h"

enum {
    TELLING_SPREAD = 6, /* a sooner way into a byte of so few values is always kept */
    TELLING_TAP_SPREAD = 40,
    KEEP_SPACING = 240, /* frames between two states of a try that win nothing telling */
    SCENERY_SPACING = 400,
    SCENERY_SETTLING = 20,
    LOCKUP_SHARE = 25, /* at most one frame in so many goes to testing for lock-ups */
    MAX_COUNTED = 1 << 20,
};

static bool found(cw_worker *worker, cw_finding_kind kind, const char *name) {
    cw_claim claim = {.kind = kind};
    g_strlcpy(claim.scenery.name, name, sizeof claim.scenery.name);
    return cw_finding_report(worker, &claim);
}

bool cw_try_play(cw_worker *worker, bool watched) {
    GArray *step = worker->step;
    uint64_t before = worker->seat.frames_run;
    bool done =
        cw_seat_run(&worker->seat, cw_inputs_at(step, 0), step->len, watched, &worker->error);
    worker->frames += worker->seat.frames_run - before;
    g_array_append_vals(worker->pending, step->data, step->len);
    g_array_set_size(step, 0);
    return done || (worker->error.status == CW_CORE_CRASHED &&
                    found(worker, CW_FINDING_CRASH, worker->error.message));
}

void cw_try_add_wait(cw_worker *worker, uint32_t frames) {
    g_array_append_vals(worker->step, &(cw_input){.frames = frames}, 1);
}

static void extend_trail(cw_worker *worker) {
    cw_trail *before = worker->trail;
    worker->trail = cw_trail_new(before, cw_inputs_at(worker->pending, 0), worker->pending->len,
                                 &worker->fuzz->archive.shared_bytes);
    cw_trail_drop(before);
    g_array_set_size(worker->pending, 0);
}

bool cw_try_keep(cw_worker *worker, size_t key_count, bool on_seed) {
    cw_seat *seat = &worker->seat;
    if (!cw_seat_pack(seat, &worker->error))
        return false;
    extend_trail(worker);
    worker->kept_at = seat->reach.frames;
    cw_foothold state = {seat->desk.paged, worker->trail, seat->reach, worker->seed_frame};
    size_t entered;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->fuzz->lock);
    cw_archive_keep(&worker->fuzz->archive, &state, cw_seat_entered(seat, &entered), key_count,
                    on_seed);
    cw_archive_trim(&worker->fuzz->archive);
    return true;
}

bool cw_fuzz_knows_scene(cw_fuzz *fuzz, const cw_scenery *scenery) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    return cw_scenery_among(scenery, fuzz->known[CW_FINDING_SCENE]);
}

/* A scene must last, or every moment of a wipe would be one. A new one ends the turn. */
static bool check_scene(cw_worker *worker) {
    cw_claim first = {.kind = CW_FINDING_SCENE}, settled = first;
    if (!cw_scenery_read(worker->seat.play, &first.scenery) ||
        cw_fuzz_knows_scene(worker->fuzz, &first.scenery))
        return true;
    cw_try_add_wait(worker, SCENERY_SETTLING);
    if (!cw_try_play(worker, true))
        return false;
    if (!worker->over && cw_scenery_read(worker->seat.play, &settled.scenery) &&
        cw_scenery_same(&first.scenery, &settled.scenery))
        return cw_finding_report(worker, &settled);
    return worker->over = true;
}

bool cw_try_advance(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    cw_seat *seat = &worker->seat;
    cw_error *error = &worker->error;
    if (!cw_try_play(worker, false) || worker->over)
        return worker->over;
    bool at_goal = false;
    cw_cell_key counted = 0;
    if (!cw_seat_look(seat, error) || (seat->goal && !cw_goal_check(seat->goal, &at_goal, error)) ||
        (!cw_field_set_is_empty(&seat->counted) &&
         !cw_seat_read(seat, &seat->counted, &counted, error)))
        return false;
    if (at_goal)
        return found(worker, CW_FINDING_GOAL, "");

    size_t count;
    const cw_cell_key *keys = cw_seat_entered(seat, &count);
    g_mutex_lock(&fuzz->lock);
    int wins =
        cw_archive_visit(&fuzz->archive, keys, count, seat->reach,
                         worker->queue == CW_QUEUE_TAPS ? TELLING_TAP_SPREAD : TELLING_SPREAD);
    if (counted && g_hash_table_size(fuzz->counted) < MAX_COUNTED)
        g_hash_table_add(fuzz->counted, GUINT_TO_POINTER(counted));
    g_mutex_unlock(&fuzz->lock);

    if (wins & CW_WINS_FIRST)
        worker->rewarded_at = worker->frames;
    if (wins & (CW_WINS_FIRST | (worker->queue == CW_QUEUE_FAR ? CW_WINS_FURTHER : 0)))
        worker->novel_at = seat->reach.frames;
    bool worth_it =
        wins & CW_WINS_TELLING || (wins && seat->reach.frames - worker->kept_at >= KEEP_SPACING);
    if (!worth_it || fuzz->options.random || seat->reach.frames > CW_MAX_MOVIE_FRAMES)
        return true;
    bool may_be_new =
        wins & CW_WINS_FIRST && worker->seeks_scenes && cw_scenery_is_named(seat->play);
    return cw_try_keep(worker, count, false) && (!may_be_new || check_scene(worker));
}

bool cw_try_begin(cw_worker *worker) {
    cw_trail_drop(worker->trail);
    worker->trail = cw_trail_hold(worker->base.trail);
    g_array_set_size(worker->pending, 0);
    worker->seed_frame = worker->base.seed_frame;
    worker->kept_at = worker->novel_at = worker->base.reach.frames;
    return cw_seat_rewind(&worker->seat, &worker->error);
}

bool cw_try_rebase(cw_worker *worker) {
    extend_trail(worker);
    cw_trail_drop(worker->base.trail);
    worker->base.trail = cw_trail_hold(worker->trail);
    worker->base.reach = worker->seat.reach;
    return cw_seat_mark(&worker->seat, &worker->error);
}

/* ---- Lock-ups and scenes ---- */

static bool has_lost_a_pulse(const cw_worker *worker) {
    const cw_seat *seat = &worker->seat;
    int beating = 0;
    for (size_t i = 0; i < seat->changed_count && beating < worker->pulse_count; i++)
        beating += cw_cell_index(seat->keys[i]) == worker->pulses[beating];
    return beating < worker->pulse_count || seat->changed_count == 0;
}

/* A test takes many frames only if it succeeds, so some are made without any suspicion. */
bool cw_try_end(cw_worker *worker) {
    uint64_t allowed = worker->frames / LOCKUP_SHARE / (has_lost_a_pulse(worker) ? 1 : 4);
    if (worker->over || !worker->fuzz->options.finds[CW_FINDING_LOCKUP] ||
        worker->lockup_frames > allowed)
        return true;
    cw_seat *seat = &worker->seat;
    uint64_t before = seat->frames_run;
    bool locked = false;
    if (!cw_seat_is_locked_up(seat, false, &locked, &worker->error))
        return worker->over = worker->error.status == CW_CORE_CRASHED;
    worker->frames += seat->frames_run - before;
    worker->lockup_frames += (seat->frames_run - before) * (locked ? 1 : 2); /* drawing costs */
    if (!locked)
        return true;
    cw_claim claim = {.kind = CW_FINDING_LOCKUP};
    cw_scenery_of_picture(seat->console->memory.screen, &claim.scenery);
    return cw_finding_report(worker, &claim);
}

bool cw_try_look_for_scene(cw_worker *worker) {
    worker->scenery_at = worker->frames + SCENERY_SPACING;
    cw_try_add_wait(worker, 1);
    return cw_try_begin(worker) && cw_try_play(worker, true) &&
           (worker->over || check_scene(worker));
}
