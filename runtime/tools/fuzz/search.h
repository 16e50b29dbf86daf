/* The parts of a search, as they see each other. */
#ifndef CW_FUZZ_SEARCH_H
#define CW_FUZZ_SEARCH_H

#include "runtime/tools/fuzz/archive.h"
#include "runtime/tools/fuzz/mutator.h"
#include "runtime/tools/fuzz/scenery.h"
#include "runtime/tools/fuzz/seat.h"

typedef struct cw_worker {
    cw_fuzz *fuzz;
    GThread *thread;
    cw_seat seat;
    cw_mutator mutator;
    cw_repertoire proven[CW_QUEUES];
    cw_error error;

    cw_foothold base; /* where its tries begin */
    /* The try under way. */
    cw_trail *trail;
    GArray *pending, *step; /* the inputs since the trail's end; those of the next step */
    uint32_t seed_frame;
    uint32_t kept_at, novel_at; /* the frames of its last kept state, and its last new cell */
    bool over;                  /* a finding has ended the turn */
    bool seeks_scenes;
    uint32_t round; /* how often its state has had one before */
    cw_queue queue; /* of the turn */

    uint64_t turns, frames;
    uint64_t rewarded_at;             /* when it last found a new cell */
    uint64_t frames_told;             /* to the search's own count */
    uint64_t queue_frames[CW_QUEUES]; /* with its states */
    uint64_t lockup_frames, scenery_at, idle_at;
    uint32_t pulses[CW_MAX_PULSES];
    int pulse_count;
    uint8_t *idle_changes;

    /* For the wall, under the search's lock. */
    const char *deed;
    atomic_bool picture_wanted;
    cw_screen picture;
    cw_reach shown;
} cw_worker;

typedef struct cw_moment {
    double seconds;
    uint64_t frames, cells, noisy_bytes;
} cw_moment;

struct cw_fuzz {
    cw_fuzz_options options;
    cw_guide guide;
    cw_worker *workers;
    json_t *identity; /* what two searches must have in common to share states */
    char *archive_path;
    int folder_lock;
    cw_paged power_on;
    uint64_t last_frame; /* of its budget */
    int64_t started_us, save_at_us;
    double earlier_seconds;
    bool resumed;

    _Atomic uint64_t frames;
    atomic_bool stopping, seeded;
    atomic_bool goal_in_hand; /* one worker is confirming it, and the others wait */

    GMutex lock; /* over all that follows */
    GCond changed;
    cw_archive archive;
    int running;
    cw_error failure;
    GHashTable *counted;
    GArray *known[CW_FINDING_KINDS]; /* of cw_scenery: what is no news */
    int claimed[CW_FINDING_KINDS];
    json_t *findings;
    int unconfirmed;
    uint64_t imported;
    bool goal_found, save_due;
    GArray *history; /* of cw_moment */
};

/* A false result of any function of a worker leaves `worker->error` set. */

/* ---- try.c ---- */

/* Goes back to the base. */
bool cw_try_begin(cw_worker *worker);
void cw_try_add_wait(cw_worker *worker, uint32_t frames);
/* Runs the step, and takes it into the try. A crash ends the turn. */
bool cw_try_play(cw_worker *worker, bool watched);
/* Plays the step, and keeps the state that it ends in if that wins a cell. */
bool cw_try_advance(cw_worker *worker);
/* Keeps the present state for the first so many of the cells that it entered. */
bool cw_try_keep(cw_worker *worker, size_t key_count, bool on_seed);
/* Makes the present the base. */
bool cw_try_rebase(cw_worker *worker);
/* Perhaps tests for a lock-up. */
bool cw_try_end(cw_worker *worker);
/* A try that only looks whether the base shows a new scene. */
bool cw_try_look_for_scene(cw_worker *worker);
bool cw_fuzz_knows_scene(cw_fuzz *fuzz, const cw_scenery *scenery);

/* ---- survey.c ---- */

/* From the base, at which the seat has just looked. If that is not at rest, it only gets there. */
bool cw_survey(cw_worker *worker);

/* ---- worker.c ---- */

/* Plays the seed movie into the archive. */
bool cw_worker_sow(cw_worker *worker);
/* Picks a kept state, and plays on from it a few times. */
bool cw_worker_take_turn(cw_worker *worker);
/* Says what it is doing, and shows its screen if that is wanted. The console may move on. */
bool cw_worker_show(cw_worker *worker, const char *deed);

/* ---- finding.c ---- */

typedef struct cw_claim {
    cw_finding_kind kind;
    cw_scenery scenery; /* of a scene or a lock-up; for a crash, its message as the name */
    bool is_hasty;      /* a lock-up gets a brief test, and must show this scenery instead */
} cw_claim;

/* Unless it is known already: minimises the inputs of the try under way, confirms the claim from
 * power-on, and saves it. The worker's turn is over. */
bool cw_finding_report(cw_worker *worker, const cw_claim *claim);
/* Whether the seat shows what is claimed, now that its last run has `ended` well or in `error`.
 * This can move the console on. */
bool cw_claim_check(const cw_claim *claim, cw_seat *seat, bool ended, bool *holds, cw_error *error);

/* ---- minimise.c ---- */

/* Makes the inputs fewer and shorter, as long as the claim holds and a budget of frames lasts. */
bool cw_minimise(cw_worker *worker, const cw_claim *claim, GArray *inputs);

/* ---- folder.c ---- */

/* Locks the folder, and reads the search that it holds, if any. */
bool cw_folder_open(cw_fuzz *fuzz, cw_error *error);
bool cw_folder_save(cw_fuzz *fuzz, cw_error *error);
bool cw_folder_import(cw_fuzz *fuzz, cw_error *error);
bool cw_folder_export(cw_fuzz *fuzz, cw_error *error);

/* ---- report.c and plot.c: under the lock ---- */

double cw_fuzz_seconds(const cw_fuzz *fuzz);
cw_moment cw_fuzz_moment(const cw_fuzz *fuzz);
json_t *cw_fuzz_describe(const cw_fuzz *fuzz);
/* Cells over time as an SVG picture, from a description. The caller frees it. */
char *cw_fuzz_plot(const json_t *report);

#endif
