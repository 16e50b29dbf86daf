/* From a worker's claim to a finding: minimised, confirmed from power-on, and saved. */
#include "runtime/console/picture.h"
#include "runtime/store/runs.h"
#include "runtime/tools/fuzz/search.h"

enum { MAX_UNCONFIRMED_GOALS = 5 };

const char *const cw_finding_names[] = {"goal", "crash", "lockup", "scene", NULL};

static bool check_lockup(const cw_claim *claim, cw_seat *seat, bool *holds, cw_error *error) {
    if (!cw_seat_is_locked_up(seat, claim->is_hasty, holds, error)) {
        *holds = false;
        return error->status == CW_CORE_CRASHED;
    }
    if (*holds && claim->is_hasty) {
        cw_scenery now;
        cw_scenery_of_picture(seat->console->memory.screen, &now);
        *holds = cw_scenery_same(&now, &claim->scenery);
    }
    return true;
}

bool cw_claim_check(const cw_claim *claim, cw_seat *seat, bool ended, bool *holds,
                    cw_error *error) {
    cw_scenery now;
    *holds = !ended && claim->kind == CW_FINDING_CRASH;
    if (!ended)
        return error->status == CW_CORE_CRASHED;
    switch (claim->kind) {
    case CW_FINDING_GOAL: return cw_goal_check(seat->goal, holds, error);
    case CW_FINDING_LOCKUP: return check_lockup(claim, seat, holds, error);
    case CW_FINDING_SCENE:
        *holds = cw_scenery_read(seat->play, &now) && cw_scenery_same(&now, &claim->scenery);
        return true;
    default: return true;
    }
}

static bool is_known(const cw_fuzz *fuzz, const cw_claim *claim) {
    const GArray *known = fuzz->known[claim->kind];
    if (claim->kind == CW_FINDING_SCENE)
        return cw_scenery_among(&claim->scenery, known);
    for (guint i = 0; i < known->len; i++)
        if (cw_scenery_same(&claim->scenery, &g_array_index(known, cw_scenery, i)))
            return true;
    return false;
}

/* The finding's number among its kind, or zero if it is not wanted. */
static int take_up(cw_fuzz *fuzz, const cw_claim *claim) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    if (fuzz->stopping || !fuzz->options.finds[claim->kind])
        return 0;
    if (claim->kind == CW_FINDING_GOAL)
        return atomic_exchange(&fuzz->goal_in_hand, true) ? 0 : ++fuzz->claimed[claim->kind];
    if (fuzz->claimed[claim->kind] >= fuzz->options.max_findings || is_known(fuzz, claim))
        return 0;
    g_array_append_val(fuzz->known[claim->kind], claim->scenery);
    return ++fuzz->claimed[claim->kind];
}

typedef struct trial {
    cw_fuzz *fuzz;
    const cw_claim *claim;
    cw_movie *movie;
    char *run;
    GBytes *picture;
    bool confirmed;
} trial;

/* A new console at reference speed plays the movie into a new run, which stays if the claim holds.
 * The check can play on, which the run must not see. */
static bool confirm(trial *job, cw_error *error) {
    cw_fuzz_options options = job->fuzz->options;
    options.seed = job->movie;
    options.play.speed = CW_SPEED_REFERENCE;
    options.play.record = true;
    cw_seat seat;
    bool done = cw_seat_open(&seat, &options, error);
    if (done) {
        bool ended = cw_movie_play(job->movie, seat.play, 0, job->movie->frames, error);
        job->run = g_strdup(seat.play->run->name);
        job->picture = cw_screen_png(seat.console->memory.screen, 2);
        if (ended)
            cw_movie_note_ending(job->movie, seat.console);
        cw_play_autosave(seat.play);
        seat.play->astray = true;
        done = cw_claim_check(job->claim, &seat, ended, &job->confirmed, error);
    }
    cw_seat_close(&seat);
    if (job->run && !job->confirmed)
        cw_runs_delete(options.play.store, job->run, NULL);
    return done;
}

static bool save_file(const trial *job, json_t *finding, const char *key, const char *extension,
                      GBytes *bytes, cw_error *error) {
    g_autofree char *name = g_strconcat(cw_json_text(finding, "name"), ".", extension, NULL);
    g_autofree char *path = g_build_filename(job->fuzz->options.folder, name, NULL);
    cw_json_set_text(finding, key, bytes ? name : NULL);
    return !bytes ||
           cw_file_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

/* Some systems have no movie format. Their findings are still runs. */
static json_t *save(const trial *job, int number, cw_error *error) {
    const cw_claim *claim = job->claim;
    const char *kind = cw_finding_names[claim->kind], *extension = cw_movie_extension(job->movie);
    g_autofree char *name = g_strdup_printf("%s-%d", kind, number);
    json_auto_t *finding = json_pack("{ss ss sI ss}", "name", name, "kind", kind, "frames",
                                     (json_int_t)job->movie->frames, "run", job->run);
    cw_json_set_text(finding, "detail",
                     claim->kind == CW_FINDING_GOAL ? job->fuzz->options.goal
                                                    : claim->scenery.name);
    cw_error reason;
    g_autoptr(GBytes) movie = cw_movie_encode(job->movie, extension, &reason);
    if (!movie)
        cw_json_set_text(finding, "no_movie", reason.message);
    return save_file(job, finding, "movie", extension, movie, error) &&
                   save_file(job, finding, "picture", "png", job->picture, error)
               ? json_incref(finding)
               : NULL;
}

/* Takes the finding, or NULL for a claim that a replay did not bear out. */
static bool settle(cw_fuzz *fuzz, cw_finding_kind kind, json_t *finding, cw_error *error) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    fuzz->unconfirmed += !finding;
    fuzz->save_due = true;
    if (finding)
        json_array_append_new(fuzz->findings, finding);
    if (kind != CW_FINDING_GOAL)
        return true;
    fuzz->goal_in_hand = fuzz->goal_found = finding;
    fuzz->stopping |= fuzz->goal_found;
    g_cond_broadcast(&fuzz->changed);
    return finding || fuzz->unconfirmed < MAX_UNCONFIRMED_GOALS ||
           cw_fail(
               error, CW_INVALID_ARGUMENT,
               "The goal is reached, but not again in a replay from power-on. It must depend on "
               "the game's state alone, and the core must restore its states exactly.");
}

bool cw_finding_report(cw_worker *worker, const cw_claim *claim) {
    cw_fuzz *fuzz = worker->fuzz;
    int number = take_up(fuzz, claim);
    if (!number)
        return worker->over = true;
    uint64_t searched = fuzz->seeded ? fuzz->frames + worker->frames - worker->frames_told : 0;
    g_autoptr(GArray) inputs = cw_trail_inputs(worker->trail);
    g_array_append_vals(inputs, worker->pending->data, worker->pending->len);
    uint64_t first_frames = cw_inputs_frames(cw_inputs_at(inputs, 0), inputs->len);
    if (!cw_worker_show(worker, "minimising a finding") || !cw_minimise(worker, claim, inputs))
        return false;

    const cw_movie *seed = fuzz->options.seed;
    g_autoptr(cw_movie) movie = cw_movie_new(worker->seat.console);
    movie->save = seed->save ? g_bytes_ref(seed->save) : NULL;
    movie->clock_unix = seed->clock_unix;
    cw_movie_append(movie, cw_inputs_at(inputs, 0), inputs->len);
    trial job = {fuzz, claim, .movie = movie};
    json_t *finding = NULL;
    bool done = confirm(&job, &worker->error) &&
                (!job.confirmed || (finding = save(&job, number, &worker->error)));
    g_free(job.run);
    g_bytes_unref(job.picture);
    if (finding) {
        cw_json_set_int(finding, "frames_before_minimising", (int64_t)first_frames);
        cw_json_set_int(finding, "frames_searched", (int64_t)searched);
    }
    return worker->over = done && settle(fuzz, claim->kind, finding, &worker->error);
}
