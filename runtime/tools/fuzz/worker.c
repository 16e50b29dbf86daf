/* A worker's turn: one kept state, and a few tries from it. Nothing here reads the clock, so one
 * worker alone does the same from the same seed. A false result leaves `worker->error` set. */
#include "runtime/profile/scene.h"
#include "runtime/tools/fuzz/search.h"

enum {
    TURN_FRAMES = 400,
    LONGEST_TRY = 4,    /* look-aheads, however much it keeps finding */
    TELLING_SPREAD = 6, /* a sooner way into a byte of so few values is always kept */
    TELLING_TAP_SPREAD = 40,
    KEEP_SPACING = 240, /* frames between two states of a try that win nothing telling */
    LONGEST_EVENT = 10000,
    DROUGHT_FRAMES = 10000,
    MOST_DOUBLINGS = 5,  /* of the look-ahead */
    MAPPING_ROUNDS = 2,  /* the short turns of a place on the frontier */
    STOPPED_FRAMES = 24, /* in which a walker would have left its place */
    RELEASE_FRAMES = 4,
    TRAILING_FRAMES = 2,
    IDLE_SPACING = 16000, /* frames; the first spells come sooner */
    IDLE_SAMPLE_FRAMES = 17,
    SEED_STEP_FRAMES = 8,
    SEED_SPACING = 60,
    SEED_STATES = 512,
    SCENERY_SPACING = 400,
    SCENERY_SETTLING = 20,
    LOCKUP_SHARE = 25, /* at most one frame in so many goes to testing for lock-ups */
    RANDOM_EPISODE_TURNS = 9,
    MAX_COUNTED = 1 << 20,
};

static bool found(cw_worker *worker, cw_finding_kind kind, const char *name) {
    cw_claim claim = {.kind = kind};
    g_strlcpy(claim.scenery.name, name, sizeof claim.scenery.name);
    return cw_finding_report(worker, &claim);
}

/* Runs the step, and takes it into the try. A crash ends the turn. */
static bool play(cw_worker *worker, bool watched) {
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

static void add_wait(cw_worker *worker, uint32_t frames) {
    g_array_append_vals(worker->step, &(cw_input){.frames = frames}, 1);
}

static void extend_trail(cw_worker *worker) {
    cw_trail *before = worker->trail;
    worker->trail = cw_trail_new(before, cw_inputs_at(worker->pending, 0), worker->pending->len,
                                 &worker->fuzz->archive.trail_bytes);
    cw_trail_drop(before);
    g_array_set_size(worker->pending, 0);
}

static bool keep(cw_worker *worker, size_t key_count, bool on_seed) {
    cw_seat *seat = &worker->seat;
    g_autoptr(GBytes) packed = cw_seat_pack(seat, &worker->error);
    if (!packed)
        return false;
    extend_trail(worker);
    worker->kept_at = seat->reach.frames;
    cw_foothold state = {packed, worker->trail, seat->reach, worker->seed_frame};
    size_t entered;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->fuzz->lock);
    cw_archive_keep(&worker->fuzz->archive, &state, cw_seat_entered(seat, &entered), key_count,
                    on_seed);
    cw_archive_trim(&worker->fuzz->archive);
    return true;
}

static bool is_known_scene(cw_fuzz *fuzz, const cw_scenery *scenery) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fuzz->lock);
    return cw_scenery_among(scenery, fuzz->known[CW_FINDING_SCENE]);
}

/* A scene must last, or every moment of a wipe would be one. A new one ends the turn. */
static bool check_scene(cw_worker *worker) {
    cw_claim first = {.kind = CW_FINDING_SCENE}, settled = first;
    if (!cw_scenery_read(worker->seat.play, &first.scenery) ||
        is_known_scene(worker->fuzz, &first.scenery))
        return true;
    add_wait(worker, SCENERY_SETTLING);
    if (!play(worker, true))
        return false;
    if (!worker->over && cw_scenery_read(worker->seat.play, &settled.scenery) &&
        cw_scenery_same(&first.scenery, &settled.scenery))
        return cw_finding_report(worker, &settled);
    return worker->over = true;
}

/* Plays the step, and keeps the state that it ends in if that wins a cell. */
static bool advance(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    cw_seat *seat = &worker->seat;
    cw_error *error = &worker->error;
    if (!play(worker, false) || worker->over)
        return worker->over;
    bool at_goal = false;
    cw_cell_key counted = 0;
    if (!cw_seat_look(seat, error) || (seat->goal && !cw_goal_check(seat->goal, &at_goal, error)) ||
        (seat->counted.count && !cw_seat_read(seat, &seat->counted, &counted, error)))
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
    bool worth_it = wins & CW_WINS_TELLING || (wins && !seat->ram_is_novel) ||
                    (wins && seat->reach.frames - worker->kept_at >= KEEP_SPACING);
    if (!worth_it || fuzz->options.random || seat->reach.frames > CW_MAX_MOVIE_FRAMES)
        return true;
    bool may_be_new =
        wins & CW_WINS_FIRST && worker->seeks_scenes && cw_scenery_is_named(seat->play);
    return keep(worker, count, false) && (!may_be_new || check_scene(worker));
}

static bool begin_try(cw_worker *worker) {
    cw_trail_drop(worker->trail);
    worker->trail = cw_trail_hold(worker->base.trail);
    g_array_set_size(worker->pending, 0);
    worker->seed_frame = worker->base.seed_frame;
    worker->kept_at = worker->novel_at = worker->base.reach.frames;
    return cw_seat_rewind(&worker->seat, &worker->error);
}

/* Makes the present the place where the next tries begin. */
static bool rebase(cw_worker *worker) {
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
static bool end_try(cw_worker *worker) {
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

static bool look_for_scene(cw_worker *worker) {
    worker->scenery_at = worker->frames + SCENERY_SPACING;
    add_wait(worker, 1);
    return begin_try(worker) && play(worker, true) && (worker->over || check_scene(worker));
}

/* ---- Kinds of turn ---- */

/* The cells of fields are mostly places, whose new neighbours are a few steps away or none. */
static bool is_mapping(const cw_worker *worker) {
    return !worker->seat.ram_is_novel &&
           (worker->queue == CW_QUEUE_RARE || worker->round < MAPPING_ROUNDS);
}

/* What a try over fields has met. */
typedef struct outing {
    cw_cell_key place;
    uint32_t moved_at;
    int talks;
    bool is_talking;
    bool is_held; /* by an event, whose outcome may show only at its very end */
} outing;

/* The frontier examines what stops it, since that is how stories go on. */
static void examine(cw_worker *worker, outing *past) {
    const cw_seat *seat = &worker->seat;
    bool is_stopped = seat->fields_key == past->place;
    if (is_stopped && seat->reach.frames - past->moved_at < STOPPED_FRAMES)
        return;
    past->place = seat->fields_key;
    past->moved_at = seat->reach.frames;
    if (is_stopped && worker->queue == CW_QUEUE_FAR && cw_mutator_below(&worker->mutator, 2))
        cw_mutator_hurry(&worker->mutator, 0, worker->step);
}

/* Text and battles move no field of a map. Where the profile tells of one, the frontier presses
 * through it, and a try that is only mapping gives up. False for that. */
static bool heed_scene(cw_worker *worker, outing *past) {
    cw_seat *seat = &worker->seat;
    cw_scene scene;
    cw_scene_read(seat->play->profile, &seat->console->memory, &scene, NULL);
    bool fights = scene.mode == CW_MODE_BATTLE, chooses = scene.mode == CW_MODE_MENU;
    past->is_held = false;
    if (scene.mode == CW_MODE_OVERWORLD && scene.input_ready) {
        past->talks += past->is_talking;
        past->is_talking = false;
    }
    if (scene.mode == CW_MODE_OVERWORLD)
        examine(worker, past);
    if (scene.mode == CW_MODE_UNKNOWN || scene.mode == CW_MODE_OVERWORLD ||
        scene.mode == CW_MODE_NAMING)
        return true;
    if (is_mapping(worker) && (fights || (worker->queue == CW_QUEUE_RARE && scene.input_ready)))
        return false;
    if (chooses && cw_mutator_below(&worker->mutator, 3) == 0)
        return true;
    past->is_talking |= scene.mode == CW_MODE_DIALOG;
    past->is_held = !chooses && !fights && worker->queue == CW_QUEUE_FAR &&
                    seat->reach.frames - worker->base.reach.frames < LONGEST_EVENT;
    if (!chooses && past->talks == 0)
        worker->novel_at = seat->reach.frames;
    cw_mutator_hurry(&worker->mutator, fights ? 10 : 40, worker->step);
    return true;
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
    outing past = {0};
    do {
        if (now->frames >= restyle_at) {
            cw_mutator_choose_style(mutator, proven);
            restyle_at = now->frames + (TURN_FRAMES << cw_mutator_below(mutator, 3));
        }
        if (follows)
            cw_mutator_follow(mutator, &fuzz->guide, &worker->seed_frame, worker->step);
        else if (!seat->ram_is_novel && !heed_scene(worker, &past))
            break;
        else if (worker->step->len == 0)
            cw_mutator_improvise(mutator, worker->step);
        uint32_t stage = now->stage;
        if (!advance(worker))
            return false;
        if (proven == &worker->proven[CW_QUEUE_FAR] ? now->stage > stage
                                                    : worker->rewarded_at == worker->frames)
            cw_mutator_praise_style(mutator, proven);
    } while (!worker->over && !fuzz->stopping &&
             (past.is_held || (now->frames - worker->novel_at < patience && now->frames < last)));
    return end_try(worker);
}

/* Presses nothing, to learn which bytes change by themselves. */
static bool idle(cw_worker *worker) {
    const cw_seat *seat = &worker->seat;
    worker->idle_at = worker->frames + MIN(worker->frames / 4, IDLE_SPACING);
    memset(worker->idle_changes, 0, seat->ram->size);
    for (int sample = 0; sample < CW_IDLE_SAMPLES && !worker->over; sample++) {
        add_wait(worker, IDLE_SAMPLE_FRAMES);
        if (!advance(worker))
            return false;
        for (size_t i = 0; i < seat->changed_count; i++)
            worker->idle_changes[cw_cell_index(seat->keys[i])]++;
    }
    g_mutex_lock(&worker->fuzz->lock);
    cw_cells_learn_noise(&worker->fuzz->archive.cells, worker->idle_changes);
    g_mutex_unlock(&worker->fuzz->lock);
    return end_try(worker);
}

/* Presses nothing for a while. If the state is then still in the cell, the next tries begin there;
 * otherwise the try begins again. */
static bool wait_in(cw_worker *worker, cw_cell_key cell, uint32_t frames, bool *lasted) {
    if ((*lasted = frames == 0))
        return true;
    add_wait(worker, frames);
    if (!advance(worker))
        return false;
    *lasted = !worker->over && (!cell || cw_seat_is_in(&worker->seat, cell));
    return worker->over || (*lasted ? rebase(worker) : begin_try(worker));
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
        if ((i > 0 && !begin_try(worker)) || !advance(worker))
            return false;
        if (worker->over)
            break;
        add_wait(worker, TRAILING_FRAMES);
        if (!advance(worker) || !end_try(worker))
            return false;
    }
    return true;
}

/* Goes each way once, and examines what is in the way, so that a new stage misses nobody. */
static bool survey(cw_worker *worker, cw_cell_key place) {
    const cw_seat *seat = &worker->seat;
    const cw_mutation *allowed = &worker->mutator.allowed;
    int player = allowed->player ? allowed->player - 1 : 0;
    for (uint16_t way = CW_BUTTON_RIGHT; way <= CW_BUTTON_DOWN && !worker->over; way <<= 1) {
        cw_input walk = {.frames = STOPPED_FRAMES / 2}, press = {.frames = RELEASE_FRAMES};
        walk.buttons[player] = way & allowed->buttons;
        press.buttons[player] = CW_BUTTON_A & allowed->buttons;
        if (way != CW_BUTTON_RIGHT && !begin_try(worker))
            return false;
        for (int i = 0; i < 2 && !worker->over; i++) {
            g_array_append_val(worker->step, walk);
            if (!advance(worker))
                return false;
        }
        bool is_stopped = seat->fields_key == place;
        if (worker->over || (!is_stopped && worker->novel_at == worker->base.reach.frames))
            continue;
        if (is_stopped) {
            add_wait(worker, RELEASE_FRAMES);
            g_array_append_val(worker->step, press);
            add_wait(worker, STOPPED_FRAMES / 2);
        }
        if ((is_stopped && !advance(worker)) ||
            (!worker->over && !wander(worker, STOPPED_FRAMES * 2, false)))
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
        if (!begin_try(worker))
            return false;
    }
}

static bool build_on(cw_worker *worker, cw_cell_key cell) {
    uint32_t look_ahead = worker->fuzz->options.mutation.look_ahead_frames, round = worker->round;
    if (worker->queue == CW_QUEUE_TAPS)
        return sweep(worker, cell, round);
    if (worker->frames >= worker->idle_at && worker->queue == CW_QUEUE_RARE)
        return idle(worker);
    if (worker->seed_frame < worker->fuzz->guide.movie->frames &&
        cw_mutator_below(&worker->mutator, worker->queue == CW_QUEUE_RARE ? 2 : 4) == 0)
        return wander(worker, look_ahead, true);
    uint32_t first_long = worker->seat.ram_is_novel ? 1 : MAPPING_ROUNDS;
    /* Nothing better has come from this state of the frontier, so it looks further. */
    if (worker->queue == CW_QUEUE_FAR && round >= first_long)
        return wander(worker, look_ahead << MIN(round - first_long, MOST_DOUBLINGS), false);
    bool loads_fast;
    if (!wait_for_anchor(worker, cell, &loads_fast) || worker->over)
        return worker->over;
    if (loads_fast && is_mapping(worker) && worker->queue == CW_QUEUE_FAR && round == 0)
        return survey(worker, cell);
    return loads_fast ? improvise(worker) : wander(worker, look_ahead, false);
}

static cw_queue choose_queue(const cw_worker *worker) {
    static const int of_ram[] = {[CW_QUEUE_TAPS] = 7, [CW_QUEUE_RARE] = 4, [CW_QUEUE_FAR] = 9};
    static const int of_fields[] = {[CW_QUEUE_TAPS] = 1, [CW_QUEUE_RARE] = 20, [CW_QUEUE_FAR] = 19};
    const int *shares = worker->seat.ram_is_novel ? of_ram : of_fields;
    cw_queue chosen = CW_QUEUE_FAR;
    for (cw_queue queue = 0; queue < CW_QUEUES; queue++)
        if (worker->queue_frames[queue] * shares[chosen] <
            worker->queue_frames[chosen] * shares[queue])
            chosen = queue;
    return chosen;
}

/* Once every reachable cell of the fields is known, only the frontier can open more. */
static void charge(cw_worker *worker, uint64_t frames) {
    bool is_dry = !worker->seat.ram_is_novel && worker->queue != CW_QUEUE_FAR &&
                  worker->frames - worker->rewarded_at > DROUGHT_FRAMES;
    worker->queue_frames[worker->queue] += frames * (is_dry ? 16 : 1);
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
                                        "at the frontier"};
    uint64_t before = worker->frames + worker->seat.state_frames;
    cw_queue queue = worker->queue = choose_queue(worker);
    g_mutex_lock(&fuzz->lock);
    const cw_kept *kept = cw_archive_pick(&fuzz->archive, queue, &worker->round);
    take_base(worker, kept);
    cw_cell_key cell = kept->leads[queue];
    worker->seeks_scenes = fuzz->options.finds[CW_FINDING_SCENE] &&
                           fuzz->claimed[CW_FINDING_SCENE] < fuzz->options.max_findings;
    g_mutex_unlock(&fuzz->lock);

    bool done =
        load_base(worker) &&
        (!worker->seeks_scenes || worker->frames < worker->scenery_at || look_for_scene(worker)) &&
        (worker->over || (begin_try(worker) && build_on(worker, cell)));
    charge(worker, worker->frames + worker->seat.state_frames - before);
    return done && cw_worker_show(worker, deeds[queue]);
}

/* The baseline: random buttons with no feedback, from power-on or from places in the seed. */
static bool play_at_random(cw_worker *worker, bool starts_over) {
    cw_fuzz *fuzz = worker->fuzz;
    if (starts_over || !worker->base.packed || worker->base.reach.frames > CW_MAX_MOVIE_FRAMES ||
        (fuzz->guide.movie->frames && worker->turns % RANDOM_EPISODE_TURNS == 0)) {
        g_mutex_lock(&fuzz->lock);
        take_base(worker, cw_archive_pick_seed(&fuzz->archive));
        g_mutex_unlock(&fuzz->lock);
        if (!load_base(worker))
            return false;
    }
    if (!begin_try(worker))
        return false;
    cw_mutator_drop_style(&worker->mutator);
    for (uint64_t end = worker->frames + TURN_FRAMES; !worker->over && worker->frames < end;) {
        cw_mutator_improvise(&worker->mutator, worker->step);
        if (!advance(worker))
            return false;
    }
    return worker->over ||
           (rebase(worker) && end_try(worker) && cw_worker_show(worker, "random play"));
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

/* A pass of its own, since states pack far better while nothing has been drawn. */
static bool learn_seed_scenes(cw_worker *worker) {
    cw_fuzz *fuzz = worker->fuzz;
    if (!begin_try(worker))
        return false;
    while (worker->seed_frame < fuzz->guide.movie->frames && !worker->over && !fuzz->stopping) {
        cw_scenery scenery;
        cw_guide_copy(&fuzz->guide, &worker->seed_frame, SEED_STEP_FRAMES, worker->step);
        if (!play(worker, true))
            return false;
        if (cw_scenery_read(worker->seat.play, &scenery) && !is_known_scene(fuzz, &scenery)) {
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
    if (!cw_seat_mark(&worker->seat, &worker->error) || !keep(worker, 0, true))
        return false;
    for (uint32_t next = spacing;
         worker->seed_frame < frames && !worker->over && !fuzz->stopping;) {
        cw_guide_copy(&fuzz->guide, &worker->seed_frame, SEED_STEP_FRAMES, worker->step);
        if (!advance(worker))
            return false;
        if (worker->over || worker->seed_frame < MIN(next, frames))
            continue;
        next += spacing;
        if (!keep(worker, 0, true))
            return false;
    }
    bool done = worker->over || !fuzz->options.finds[CW_FINDING_SCENE] || learn_seed_scenes(worker);
    worker->frames = worker->rewarded_at = worker->lockup_frames = 0;
    return done;
}
