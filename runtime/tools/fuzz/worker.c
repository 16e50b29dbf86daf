/* A worker's turn: one kept state, and a few tries from it. Nothing here reads the clock, so one
 * worker alone does the same from the same seed. */
#include "runtime/tools/fuzz/search.h"

enum {
    TURN_FRAMES = 400,
    LONGEST_TRY = 4, /* look-aheads, however much it keeps finding */
    DROUGHT_FRAMES = 10000,
    DRY_PRICE = 16,     /* what a frame then counts for, against its queue's share */
    MOST_DOUBLINGS = 5, /* of the look-ahead */
    MAPPING_ROUNDS = 2, /* the short turns of a place on the frontier */
    RELEASE_FRAMES = 4,
    TRAILING_FRAMES = 2,
    IDLE_SPACING = 16000, /* frames; the first spells come sooner */
    IDLE_SAMPLE_FRAMES = 17,
    SEED_STEP_FRAMES = 8,
    SEED_SPACING = 60,
    SEED_STATES = 512,
    RANDOM_EPISODE_TURNS = 9,
};

/* The cells of fields are mostly places, whose new neighbours are a few steps away or none. */
static bool is_mapping(const cw_worker *worker) {
    return !worker->seat.ram_is_novel &&
           (worker->queue == CW_QUEUE_RARE || worker->round < MAPPING_ROUNDS);
}

/* Plays until `patience` frames have brought nothing new. */
static bool wander(cw_worker *worker, uint32_t patience, bool follows) {
    const cw_fuzz *fuzz = worker->fuzz;
    const cw_seat *seat = &worker->seat;
    const cw_reach *now = &seat->reach;
    cw_mutator *mutator = &worker->mutator;
    cw_repertoire *proven = &worker->proven[is_mapping(worker) ? CW_QUEUE_RARE : worker->queue];
    uint32_t longest = MAX(patience, fuzz->options.mutation.look_ahead_frames);
    uint32_t last = now->frames + longest * (worker->queue == CW_QUEUE_FAR ? LONGEST_TRY : 1);
    uint32_t restyle_at = 0;
    do {
        if (now->frames >= restyle_at) {
            cw_mutator_choose_style(mutator, proven);
            restyle_at = now->frames + (TURN_FRAMES << cw_mutator_below(mutator, 3));
        }
        if (follows)
            cw_mutator_follow(mutator, &fuzz->guide, &worker->seed_frame, worker->step);
        else
            cw_mutator_improvise(mutator, worker->step);
        uint32_t stage = now->stage;
        if (!cw_try_advance(worker))
            return false;
        if (proven == &worker->proven[CW_QUEUE_FAR] ? now->stage > stage
                                                    : worker->rewarded_at == worker->frames)
            cw_mutator_praise_style(mutator, proven);
    } while (!worker->over && !fuzz->stopping && now->frames - worker->novel_at < patience &&
             now->frames < last);
    return cw_try_end(worker);
}

/* Presses nothing, to learn which bytes change by themselves. */
static bool idle(cw_worker *worker) {
    const cw_seat *seat = &worker->seat;
    worker->idle_at = worker->frames + MIN(worker->frames / 4, IDLE_SPACING);
    memset(worker->idle_changes, 0, seat->ram->size);
    for (int sample = 0; sample < CW_IDLE_SAMPLES && !worker->over; sample++) {
        cw_try_add_wait(worker, IDLE_SAMPLE_FRAMES);
        if (!cw_try_advance(worker))
            return false;
        for (size_t i = 0; i < seat->changed_count; i++)
            worker->idle_changes[cw_cell_index(seat->keys[i])]++;
    }
    g_mutex_lock(&worker->fuzz->lock);
    cw_cells_learn_noise(&worker->fuzz->archive.cells, worker->idle_changes);
    g_mutex_unlock(&worker->fuzz->lock);
    return cw_try_end(worker);
}

/* Presses nothing for a while. If the state is then still in the cell, the next tries begin there;
 * otherwise the try begins again. */
static bool wait_in(cw_worker *worker, cw_cell_key cell, uint32_t frames, bool *lasted) {
    if ((*lasted = frames == 0))
        return true;
    cw_try_add_wait(worker, frames);
    if (!cw_try_advance(worker))
        return false;
    *lasted = !worker->over && (!cell || cw_seat_is_in(&worker->seat, cell));
    return worker->over || (*lasted ? cw_try_rebase(worker) : cw_try_begin(worker));
}

/* Where loading a state replays frames, short tries are better made from the next anchor. */
static bool wait_for_anchor(cw_worker *worker, cw_cell_key cell, bool *loads_fast) {
    return wait_in(worker, cell, worker->seat.console->core->frames_to_anchor, loads_fast);
}

/* Taps each button once, so that no step of a sequence is left to luck. Later rounds tap pairs,
 * hurry in case there is a time limit, and hold. A cell that is gone as soon as the buttons are up
 * waits for its second round. */
static bool sweep(cw_worker *worker, cw_cell_key cell, uint32_t round) {
    static const struct {
        uint8_t hold;
        bool in_pairs, hurries;
    } kinds[] = {{4, false, false}, {4, true, false}, {2, false, true}, {40, false, false}};
    size_t kind = round % G_N_ELEMENTS(kinds);
    bool lasted, loads_fast = false;
    if (!wait_in(worker, cell, RELEASE_FRAMES, &lasted) ||
        (lasted && !kinds[kind].hurries && !wait_for_anchor(worker, cell, &loads_fast)))
        return false;
    bool in_pairs = kinds[kind].in_pairs && loads_fast;
    for (int i = 0; (lasted || round > 0) && !worker->over &&
                    cw_mutator_tap(&worker->mutator, i, in_pairs, kinds[kind].hold, worker->step);
         i++) {
        if ((i > 0 && !cw_try_begin(worker)) || !cw_try_advance(worker))
            return false;
        if (worker->over)
            break;
        cw_try_add_wait(worker, TRAILING_FRAMES);
        if (!cw_try_advance(worker) || !cw_try_end(worker))
            return false;
    }
    return true;
}

static uint32_t choose_patience(cw_worker *worker) {
    uint32_t patience = worker->fuzz->options.mutation.look_ahead_frames;
    if (is_mapping(worker))
        return patience / 10;
    uint32_t draw = cw_mutator_below(&worker->mutator, 8);
    return draw < 2                                    ? patience
           : draw < 5 || worker->queue == CW_QUEUE_FAR ? patience / 2
                                                       : patience / 10;
}

static bool improvise(cw_worker *worker) {
    bool is_brief = is_mapping(worker) && !worker->seat.loads_slowly;
    for (uint64_t end = worker->frames + TURN_FRAMES / (is_brief ? 4 : 1);;) {
        uint64_t before = worker->frames;
        if (!wander(worker, choose_patience(worker), false))
            return false;
        if (worker->over || worker->fuzz->stopping || worker->frames >= end ||
            worker->frames == before)
            return true;
        if (!cw_try_begin(worker))
            return false;
    }
}

static bool build_on(cw_worker *worker, cw_cell_key cell) {
    uint32_t look_ahead = worker->fuzz->options.mutation.look_ahead_frames, round = worker->round;
    if (worker->queue == CW_QUEUE_TAPS)
        return sweep(worker, cell, round);
    if (worker->queue == CW_QUEUE_MAP)
        return cw_seat_look(&worker->seat, &worker->error) && cw_survey(worker);
    if (worker->frames >= worker->idle_at && worker->queue == CW_QUEUE_RARE)
        return idle(worker);
    if (worker->seed_frame < worker->fuzz->guide.movie->frames &&
        cw_mutator_below(&worker->mutator, worker->queue == CW_QUEUE_RARE ? 2 : 4) == 0)
        return wander(worker, look_ahead, true);
    bool has_fields_frontier = worker->queue == CW_QUEUE_FAR && cell & CW_FIELDS_CELL;
    uint32_t first_long = has_fields_frontier ? MAPPING_ROUNDS : 1;
    /* Nothing better has come from this state of the frontier, so it looks further. */
    if (worker->queue == CW_QUEUE_FAR && round >= first_long)
        return wander(worker, look_ahead << MIN(round - first_long, MOST_DOUBLINGS), false);
    bool loads_fast;
    if (!wait_for_anchor(worker, cell, &loads_fast) || worker->over)
        return worker->over;
    if (loads_fast && has_fields_frontier && worker->seat.seeks_rest) {
        if (!cw_seat_look(&worker->seat, &worker->error))
            return false;
        if (worker->seat.scene.mode != CW_MODE_UNKNOWN)
            return cw_survey(worker);
    }
    return loads_fast ? improvise(worker) : wander(worker, look_ahead, false);
}

static cw_queue choose_queue(const cw_worker *worker, bool is_surveying) {
    static const int of_ram[] = {
        [CW_QUEUE_TAPS] = 7, [CW_QUEUE_RARE] = 4, [CW_QUEUE_FAR] = 9, [CW_QUEUE_MAP] = 40};
    static const int of_fields[] = {
        [CW_QUEUE_TAPS] = 1, [CW_QUEUE_RARE] = 4, [CW_QUEUE_FAR] = 5, [CW_QUEUE_MAP] = 30};
    const int *shares = worker->seat.ram_is_novel ? of_ram : of_fields;
    cw_queue chosen = CW_QUEUE_FAR;
    for (cw_queue queue = 0; queue < (is_surveying ? CW_QUEUES : CW_QUEUE_MAP); queue++)
        if (worker->queue_frames[queue] * shares[chosen] <
            worker->queue_frames[chosen] * shares[queue])
            chosen = queue;
    return chosen;
}

/* Once every reachable cell of the fields is known, only the frontier and its surveys can open
 * more. The surveys run dry too, but much later. */
static bool is_dry(const cw_worker *worker) {
    if (worker->queue == CW_QUEUE_MAP)
        return cw_archive_map_is_dry(&worker->fuzz->archive);
    return !worker->seat.ram_is_novel && worker->queue != CW_QUEUE_FAR &&
           worker->frames - worker->rewarded_at > DROUGHT_FRAMES;
}

/* The frontier starts a survey only when the last has ended, or none would ever cross the map. */
static bool seeks_rest(const cw_worker *worker, bool is_surveying) {
    const cw_seat *seat = &worker->seat;
    if (is_surveying || cw_field_set_is_empty(&seat->novel))
        return worker->queue == CW_QUEUE_MAP;
    return worker->queue == CW_QUEUE_FAR &&
           (!seat->ram_is_novel || !cw_archive_map_is_dry(&worker->fuzz->archive) ||
            worker->turns % DRY_PRICE == 0);
}

static void take_base(cw_worker *worker, const cw_kept *kept) {
    const cw_cells *cells = &worker->fuzz->archive.cells;
    cw_foothold_clear(&worker->base);
    worker->base = cw_foothold_copy(&kept->state);
    worker->pulse_count = cells->pulse_count;
    memcpy(worker->pulses, cells->pulses, sizeof worker->pulses);
}

static bool load_base(cw_worker *worker) {
    return cw_seat_unpack(&worker->seat, worker->base.packed, worker->base.reach, &worker->error);
}

static bool search(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    static const char *const deeds[] = {"tapping each button", "around a rare cell",
                                        "at the frontier", "across the map"};
    uint64_t before = worker->frames + worker->seat.state_frames;
    g_mutex_lock(&fuzz->lock);
    bool is_surveying = cw_archive_offers(&fuzz->archive, CW_QUEUE_MAP);
    cw_queue queue = worker->queue = choose_queue(worker, is_surveying);
    worker->seat.seeks_rest = seeks_rest(worker, is_surveying);
    const cw_kept *kept = cw_archive_pick(&fuzz->archive, queue, &worker->round);
    take_base(worker, kept);
    int price = is_dry(worker) ? DRY_PRICE : 1;
    cw_cell_key cell = kept->leads[queue];
    worker->seeks_scenes = fuzz->options.finds[CW_FINDING_SCENE] &&
                           fuzz->claimed[CW_FINDING_SCENE] < fuzz->options.max_findings;
    g_mutex_unlock(&fuzz->lock);

    bool done = load_base(worker) &&
                (!worker->seeks_scenes || worker->frames < worker->scenery_at ||
                 cw_try_look_for_scene(worker)) &&
                (worker->over || (cw_try_begin(worker) && build_on(worker, cell)));
    worker->queue_frames[queue] += (worker->frames + worker->seat.state_frames - before) * price;
    return done && cw_worker_show(worker, deeds[queue]);
}

/* The baseline: random buttons with no feedback, from power-on or from places in the seed. */
static bool play_at_random(cw_worker *worker, bool starts_over) {
    cw_fuzz *fuzz = worker->fuzz;
    if (starts_over || !worker->base.packed.size ||
        worker->base.reach.frames > CW_MAX_MOVIE_FRAMES ||
        (fuzz->guide.movie->frames && worker->turns % RANDOM_EPISODE_TURNS == 0)) {
        g_mutex_lock(&fuzz->lock);
        take_base(worker, cw_archive_pick_seed(&fuzz->archive));
        g_mutex_unlock(&fuzz->lock);
        if (!load_base(worker))
            return false;
    }
    if (!cw_try_begin(worker))
        return false;
    cw_mutator_drop_style(&worker->mutator);
    for (uint64_t end = worker->frames + TURN_FRAMES; !worker->over && worker->frames < end;) {
        cw_mutator_improvise(&worker->mutator, worker->step);
        if (!cw_try_advance(worker))
            return false;
    }
    return worker->over ||
           (cw_try_rebase(worker) && cw_try_end(worker) && cw_worker_show(worker, "random play"));
}

bool cw_worker_take_turn(cw_worker *worker) {
    bool was_over = worker->over;
    worker->over = false;
    worker->turns++;
    return worker->fuzz->options.random ? play_at_random(worker, was_over) : search(worker);
}

bool cw_worker_show(cw_worker *worker, const char *deed) {
    cw_seat *seat = &worker->seat;
    if (worker->over || !atomic_exchange(&worker->picture_wanted, false))
        return true;
    if (!cw_seat_run(seat, &(cw_input){.frames = 1}, 1, true, &worker->error))
        return worker->error.status == CW_CORE_CRASHED;
    cw_screen screen = seat->console->memory.screen;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->fuzz->lock);
    g_free((void *)worker->picture.rgba);
    worker->picture = screen;
    worker->picture.rgba = g_memdup2(screen.rgba, cw_screen_bytes(screen));
    worker->shown = seat->reach;
    worker->deed = deed;
    return true;
}

/* ---- The seed ---- */

/* A pass of its own, since the search draws nothing. */
static bool learn_seed_scenes(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    if (!cw_try_begin(worker))
        return false;
    while (worker->seed_frame < fuzz->guide.movie->frames && !worker->over && !fuzz->stopping) {
        cw_scenery scenery;
        cw_guide_copy(&fuzz->guide, &worker->seed_frame, SEED_STEP_FRAMES, worker->step);
        if (!cw_try_play(worker, true))
            return false;
        if (cw_scenery_read(worker->seat.play, &scenery) && !cw_fuzz_knows_scene(fuzz, &scenery)) {
            g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
            g_array_append_val(fuzz->known[CW_FINDING_SCENE], scenery);
        }
    }
    return true;
}

bool cw_worker_sow(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    uint32_t frames = (uint32_t)fuzz->guide.movie->frames;
    uint32_t spacing = MAX(SEED_SPACING, frames / SEED_STATES);
    if (!cw_seat_mark(&worker->seat, &worker->error) || !cw_try_keep(worker, 0, true))
        return false;
    for (uint32_t next = spacing;
         worker->seed_frame < frames && !worker->over && !fuzz->stopping;) {
        cw_guide_copy(&fuzz->guide, &worker->seed_frame, SEED_STEP_FRAMES, worker->step);
        if (!cw_try_advance(worker))
            return false;
        if (worker->over || worker->seed_frame < MIN(next, frames))
            continue;
        next += spacing;
        if (!cw_try_keep(worker, 0, true))
            return false;
    }
    bool done = worker->over || !fuzz->options.finds[CW_FINDING_SCENE] || learn_seed_scenes(worker);
    worker->frames = worker->rewarded_at = worker->lockup_frames = 0;
    return done;
}
