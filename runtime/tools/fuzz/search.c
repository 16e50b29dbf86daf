/* A search's life: its workers' threads, and the thread that tends them. */
#include "runtime/tools/fuzz/search.h"

#include <unistd.h>

enum {
    TEND_US = 100 * 1000,
    SAVE_US = 2 * G_USEC_PER_SEC,
    SAVE_SHARE = 100, /* at most one second in so many goes to saving */
    MOMENTS = 240,
};

static bool check_mutation(cw_mutation *mutation, const cw_core *core, cw_error *error) {
    mutation->buttons = mutation->buttons ?: core->buttons;
    if (mutation->buttons & ~core->buttons)
        return cw_fail(error, CW_INVALID_ARGUMENT, "--buttons names one that this system lacks.");
    return mutation->player <= core->players ||
           cw_fail(error, CW_INVALID_ARGUMENT, "This system has no controller %d.",
                   mutation->player);
}

static bool open_worker(cw_fuzz *fuzz, cw_worker *worker, cw_error *error) {
    *worker = (cw_worker){.fuzz = fuzz,
                          .pending = cw_inputs_new(),
                          .step = cw_inputs_new(),
                          .mutator.random = g_rand_new(),
                          .deed = "starting"};
    if (!cw_seat_open(&worker->seat, &fuzz->options, error) ||
        !check_mutation(&fuzz->options.mutation, worker->seat.console->core, error))
        return false;
    cw_desk_init(&worker->seat.desk, &fuzz->archive.shared_bytes);
    worker->mutator.allowed = fuzz->options.mutation;
    worker->mutator.players = MIN(worker->seat.console->core->players, CW_MAX_PLAYERS);
    worker->idle_changes = g_malloc(worker->seat.ram->size);
    return true;
}

static void close_worker(cw_worker *worker) {
    cw_seat_close(&worker->seat);
    cw_foothold_clear(&worker->base);
    cw_trail_drop(worker->trail);
    g_array_unref(worker->pending);
    g_array_unref(worker->step);
    g_rand_free(worker->mutator.random);
    g_free(worker->idle_changes);
    g_free((void *)worker->picture.rgba);
}

static bool open_archive(cw_fuzz *fuzz, cw_error *error) {
    cw_seat *seat = &fuzz->workers[0].seat;
    cw_archive_init(&fuzz->archive, seat->ram->size, fuzz->options.memory);
    if (!cw_seat_pack(seat, error))
        return false;
    fuzz->power_on = cw_paged_hold(seat->desk.paged);
    return cw_archive_bytes(&fuzz->archive) + 2 * (size_t)fuzz->power_on.size <=
               fuzz->options.memory ||
           cw_fail(error, CW_BOUND_EXCEEDED, "--memory is too small for this game's states.");
}

cw_fuzz *cw_fuzz_open(const cw_fuzz_options *options, cw_error *error) {
    g_autoptr(cw_fuzz) fuzz = g_new(cw_fuzz, 1);
    *fuzz = (cw_fuzz){.options = *options,
                      .workers = g_new0(cw_worker, options->workers),
                      .folder_lock = -1,
                      .counted = g_hash_table_new(NULL, NULL),
                      .findings = json_array(),
                      .history = g_array_new(false, false, sizeof(cw_moment))};
    g_mutex_init(&fuzz->lock);
    g_cond_init(&fuzz->changed);
    cw_guide_init(&fuzz->guide, options->seed);
    for (int kind = 0; kind < CW_FINDING_KINDS; kind++)
        fuzz->known[kind] = g_array_new(false, false, sizeof(cw_scenery));
    for (int i = 0; i < options->workers; i++)
        if (!open_worker(fuzz, &fuzz->workers[i], error))
            return NULL;
    if (!open_archive(fuzz, error) || !cw_folder_open(fuzz, error))
        return NULL;
    fuzz->last_frame = options->max_frames ? fuzz->frames + options->max_frames : UINT64_MAX;
    for (int i = 0; i < options->workers; i++) {
        const guint32 seed[] = {options->random_seed, (guint32)i, (guint32)fuzz->frames};
        g_rand_set_seed_array(fuzz->workers[i].mutator.random, seed, G_N_ELEMENTS(seed));
    }
    fuzz->started_us = g_get_monotonic_time();
    return g_steal_pointer(&fuzz);
}

void cw_fuzz_free(cw_fuzz *fuzz) {
    if (!fuzz)
        return;
    for (int i = 0; i < fuzz->options.workers && fuzz->workers[i].fuzz; i++)
        close_worker(&fuzz->workers[i]);
    cw_archive_clear(&fuzz->archive);
    for (int kind = 0; kind < CW_FINDING_KINDS; kind++)
        g_array_unref(fuzz->known[kind]);
    if (fuzz->folder_lock >= 0)
        close(fuzz->folder_lock);
    g_free(fuzz->workers);
    g_free(fuzz->guide.ends);
    g_free(fuzz->archive_path);
    cw_paged_clear(&fuzz->power_on);
    json_decref(fuzz->identity);
    json_decref(fuzz->findings);
    g_hash_table_unref(fuzz->counted);
    g_array_unref(fuzz->history);
    g_mutex_clear(&fuzz->lock);
    g_cond_clear(&fuzz->changed);
    g_free(fuzz);
}

/* ---- The workers' threads ---- */

static bool prepare(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    if (!(fuzz->resumed || cw_worker_sow(worker)) || !cw_folder_import(fuzz, &worker->error))
        return false;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    fuzz->seeded = fuzz->resumed || !fuzz->stopping; /* half a seed is nothing to go on from */
    g_cond_broadcast(&fuzz->changed);
    return true;
}

static bool may_go_on(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    fuzz->frames += worker->frames - worker->frames_told;
    worker->frames_told = worker->frames;
    while (!fuzz->stopping && (!fuzz->seeded || fuzz->goal_in_hand))
        g_cond_wait(&fuzz->changed, &fuzz->lock);
    return !fuzz->stopping && fuzz->frames < fuzz->last_frame;
}

static void *work(void *context) {
    cw_worker *worker = context;
    cw_fuzz *fuzz = worker->fuzz;
    bool well = worker != fuzz->workers || prepare(worker);
    while (well && may_go_on(worker))
        well = cw_worker_take_turn(worker);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    if (!well && fuzz->failure.status == CW_OK) {
        fuzz->failure = worker->error;
        fuzz->stopping = true;
    }
    fuzz->running--;
    g_cond_broadcast(&fuzz->changed);
    return NULL;
}

void cw_fuzz_start(cw_fuzz *fuzz) {
    fuzz->stopping = fuzz->goal_found;
    fuzz->running = fuzz->options.workers;
    fuzz->save_at_us = g_get_monotonic_time() + SAVE_US;
    for (int i = 0; i < fuzz->options.workers; i++)
        fuzz->workers[i].thread = g_thread_new("fuzz", work, &fuzz->workers[i]);
}

/* ---- Tending ---- */

/* Moments come ever more seldom and are thinned, so that a week's history is as short as a
 * minute's. */
static void note_moment(cw_fuzz *fuzz) {
    GArray *history = fuzz->history;
    double seconds = cw_fuzz_seconds(fuzz);
    double last = history->len ? g_array_index(history, cw_moment, history->len - 1).seconds : 0;
    if (seconds - last < seconds * 2 / MOMENTS)
        return;
    for (guint i = 1; history->len > MOMENTS / 2 && i + 1 < history->len; i++)
        if (g_array_index(history, cw_moment, i).seconds -
                g_array_index(history, cw_moment, i - 1).seconds <
            seconds / MOMENTS)
            g_array_remove_index(history, i--);
    cw_moment now = cw_fuzz_moment(fuzz);
    g_array_append_val(history, now);
}

bool cw_fuzz_tend(cw_fuzz *fuzz) {
    int64_t until = g_get_monotonic_time() + TEND_US;
    g_mutex_lock(&fuzz->lock);
    while (fuzz->running && g_cond_wait_until(&fuzz->changed, &fuzz->lock, until))
        continue;
    note_moment(fuzz);
    bool running = fuzz->running, due = fuzz->save_due || until >= fuzz->save_at_us;
    g_mutex_unlock(&fuzz->lock);
    if (!running || !due)
        return running;
    cw_error error;
    int64_t began = g_get_monotonic_time();
    bool saved = cw_folder_save(fuzz, &error);
    fuzz->save_at_us = began + MAX(SAVE_US, SAVE_SHARE * (g_get_monotonic_time() - began));
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    if (!saved)
        fuzz->failure = error;
    return saved;
}

bool cw_fuzz_finish(cw_fuzz *fuzz, cw_error *error) {
    g_mutex_lock(&fuzz->lock);
    fuzz->stopping = true;
    g_cond_broadcast(&fuzz->changed);
    g_mutex_unlock(&fuzz->lock);
    for (int i = 0; i < fuzz->options.workers; i++)
        g_thread_join(fuzz->workers[i].thread);
    bool saved = cw_folder_save(fuzz, error) && cw_folder_export(fuzz, error);
    if (fuzz->failure.status != CW_OK)
        *error = fuzz->failure;
    return saved && fuzz->failure.status == CW_OK;
}
