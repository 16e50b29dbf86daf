/* The parts of a batch. During a reset or a step, a thread writes only to the environment that it
 * has claimed and to that one's share of the output. */
#ifndef CW_BATCH_H
#define CW_BATCH_H

#include "cartwright_batch.h"
#include "runtime/play/play.h"

/* ---- batch_pool.c ---- */

typedef struct cw_pool cw_pool;
/* `on_caller` says that this is the thread that called cw_pool_run. */
typedef void cw_pool_job(void *context, int index, bool on_caller);

/* The caller counts as one of the threads. */
cw_pool *cw_pool_new(int threads, int job_count, cw_error *error);
void cw_pool_free(cw_pool *pool);
/* Runs the job once for each index, and returns when all have ended. */
void cw_pool_run(cw_pool *pool, cw_pool_job *job, void *context);

/* ---- batch_task.c ---- */

/* One environment's account of a task. */
typedef struct cw_scorer cw_scorer;

/* Appends the paths that the task reads. The scorer takes readings in that order. */
bool cw_task_list_fields(const cw_task *task, GPtrArray *paths, cw_error *error);
cw_scorer *cw_scorer_new(const cw_task *task);
void cw_scorer_free(cw_scorer *scorer);
/* Forgets the last episode. The first readings are paid nothing. */
void cw_scorer_begin(cw_scorer *scorer, const int64_t *values, const bool *valid);
double cw_scorer_step(cw_scorer *scorer, const int64_t *values, const bool *valid, bool *ended);

/* ---- batch_open.c, batch.c and batch_episode.c ---- */

/* All that is needed to play an episode again. */
typedef struct cw_episode {
    GBytes *start; /* NULL if there is no episode */
    uint32_t noop_frames;
    GByteArray *actions; /* those that took effect */
} cw_episode;

typedef struct cw_environment {
    cw_play *play;
    GRand *random;
    cw_scorer *scorer;
    cw_episode episode, finished;
    bool running; /* its episode has begun, and not ended */
    bool blank;   /* it has failed, and has nothing to observe */
    cw_error fault;

    /* The observed fields, then the task's. */
    int *handles;
    int64_t *values;
    bool *valid;
    /* The last `frame_stack` steps, as a ring. A lone screen is not kept here. */
    cw_observations stack;
    int newest;
} cw_environment;

struct cw_batch {
    cw_batch_options options; /* with the defaults filled in, and without what was borrowed */
    cw_batch_shape shape;
    char *core, *profile;
    char **action_names;
    uint16_t chords[CW_MAX_ACTIONS];
    GPtrArray *starts; /* of GBytes */
    size_t read_count; /* of an environment's handles */
    cw_environment *environments;
    cw_pool *pool;
    bool is_reset;
    int64_t asked_at; /* when `may_go_on` was last called */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cw_batch, cw_batch_close)

static inline size_t cw_batch_screen_size(const cw_batch *batch) {
    return (size_t)batch->shape.height * batch->shape.width * batch->shape.channels;
}

/* A copy of a snapshot's bytes. */
GBytes *cw_batch_copy_start(cw_snapshot *snapshot);
/* Asks the caller's `may_go_on`, if it is time to. */
bool cw_batch_may_go_on(cw_batch *batch, cw_error *error);

/* The two things that an episode is made of, after its start is loaded. */
bool cw_episode_wait(const cw_episode *episode, cw_play *play, cw_error *error);
bool cw_episode_act(const cw_batch *batch, cw_play *play, uint8_t action, cw_error *error);

#endif
