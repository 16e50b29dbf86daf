/* Environments for reinforcement learning: many consoles of one ROM, stepped together on a pool of
 * threads. What an environment does depends on its seed and its actions alone, whatever the size
 * of the batch and the number of threads. One thread uses a cw_batch at a time.
 */
#ifndef CARTWRIGHT_BATCH_H
#define CARTWRIGHT_BATCH_H

#include "cartwright.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CW_MAX_ENVIRONMENTS = 4096,
    CW_MAX_BATCH_THREADS = 1024,
    CW_MAX_BATCH_FRAMES = 3600, /* of a step, and of a no-op start */
    CW_MAX_ACTIONS = 256,
    CW_MAX_FRAME_STACK = 64,
    CW_MAX_OBSERVED_SIDE = 2048,
    CW_MAX_TERM_FIELDS = 8,
};

/* ---- Tasks ---- */

/* What a term pays for. It compares a valid reading with the episode's last valid one. */
typedef enum cw_term_kind {
    CW_TERM_CHANGE,   /* the difference, in either direction */
    CW_TERM_INCREASE, /* the size of a rise */
    CW_TERM_DECREASE, /* the size of a fall */
    CW_TERM_RECORD,   /* how far the reading passes the episode's highest */
    CW_TERM_NOVELTY,  /* 1 for a combination of values that the episode has not seen */
} cw_term_kind;

/* A part of the reward. But for novelty, the reading is the sum of the fields. */
typedef struct cw_term {
    cw_term_kind kind;
    const char *fields[CW_MAX_TERM_FIELDS]; /* the unused ones are NULL */
    double scale;
} cw_term;

/* The results of a comparison that end the episode. They combine: CW_ABOVE | CW_EQUAL. */
enum { CW_BELOW = 1, CW_EQUAL = 2, CW_ABOVE = 4 };

typedef struct cw_condition {
    const char *field;
    int comparison;
    int64_t value;
} cw_condition;

/* Ends the episode after a step at which all its conditions hold on valid readings. */
typedef struct cw_ending {
    cw_condition conditions[CW_MAX_TERM_FIELDS]; /* the unused ones have no field */
    double reward;
} cw_ending;

typedef struct cw_task {
    const cw_term *terms;
    size_t term_count;
    const cw_ending *endings; /* the first that holds is paid */
    size_t ending_count;
    double step_reward; /* added at every step */
} cw_task;

/* ---- Opening ---- */

typedef enum cw_autoreset {
    CW_AUTORESET_NEXT_STEP, /* the step after the last one resets, and ignores its action */
    CW_AUTORESET_SAME_STEP, /* the last step resets; its own observation goes to `final` */
    CW_AUTORESET_DISABLED,  /* a step is refused until the caller has reset */
} cw_autoreset;

/* Zero means the default. Nothing that these point to is needed after cw_batch_open. */
typedef struct cw_batch_options {
    cw_play_options play; /* without `run`, `record` and `draft` */
    int count;            /* of environments: 1 */
    int threads;          /* one for each processor that the process may use */

    int frames;      /* of a step: 24 */
    int hold_frames; /* how many of them the buttons are down: 8, or all of a shorter step */
    /* Chords such as "up+a", or "noop". By default "noop" and each button of the system. */
    const char *const *actions;
    size_t action_count;
    double sticky; /* the chance that a step repeats the last action in place of its own */

    cw_snapshot *const *starts; /* an episode draws one; by default the state as opened */
    size_t start_count;
    int noop_max;      /* an episode first waits from 0 to this many frames */
    int64_t max_steps; /* after which an episode is truncated: no limit */
    cw_autoreset autoreset;
    cw_task task;

    bool without_screen;
    bool grayscale;
    int downscale;     /* divides the screen's width and height: 1 */
    int width, height; /* instead of `downscale` */
    const char *const *fields;
    size_t field_count;
    int frame_stack; /* how many steps an observation shows: 1 */

    /* Asked about ten times a second in a long call, on the caller's thread. If it says no, the
     * call fails with CW_BOUND_EXCEEDED, and a reset or a step leaves the batch needing a reset. */
    bool (*may_go_on)(void *context);
    void *context; /* this one must outlive the batch */
} cw_batch_options;

typedef struct cw_batch cw_batch;

CW_API cw_batch *cw_batch_open(cw_rom *rom, const cw_batch_options *options, cw_error *error);
/* Accepts NULL. */
CW_API void cw_batch_close(cw_batch *batch);

typedef struct cw_batch_shape {
    int count, frame_stack;
    int height, width, channels; /* zero without the screen */
    int field_count;
    int action_count;
    const char *const *actions;
    double steps_per_second; /* in the game's own time */
} cw_batch_shape;

/* Borrowed from the batch. */
CW_API const cw_batch_shape *cw_batch_shape_of(const cw_batch *batch);

/* ---- Stepping ---- */

/* The caller's arrays. Stacks go from the oldest step to the newest. */
typedef struct cw_observations {
    uint8_t *screens; /* [count][frame_stack][height][width][channels] */
    int64_t *values;  /* [count][frame_stack][field_count]; 0 where a field is in transition */
    bool *valid;      /* likewise */
} cw_observations;

/* Any array may be NULL. */
typedef struct cw_batch_output {
    cw_observations observations;
    uint64_t *frames; /* [count], as are the next three */
    double *rewards;
    bool *terminated, *truncated;
    /* Written only for an environment that CW_AUTORESET_SAME_STEP resets. */
    cw_observations final;
    uint64_t *final_frames;
} cw_batch_output;

/* How one environment is reset. */
typedef struct cw_reset {
    bool skip; /* it goes on with its episode, and is only observed */
    bool seeded;
    uint64_t seed;      /* without one, its random numbers go on; at first from the system's */
    cw_snapshot *start; /* instead of one of the batch's */
} cw_reset;

/* `resets` has one for each environment, or is NULL. */
CW_API bool cw_batch_reset(cw_batch *batch, const cw_reset *resets, const cw_batch_output *output,
                           cw_error *error);
/* `actions` has an index for each environment. If one is refused, nothing is stepped. */
CW_API bool cw_batch_step(cw_batch *batch, const int64_t *actions, const cw_batch_output *output,
                          cw_error *error);

/* Why an environment failed in the last reset or step, or NULL. Such a failure, a crashed core for
 * one, does not fail the call: it truncates that episode, whose observation is then zero. */
CW_API const cw_error *cw_batch_fault(const cw_batch *batch, int index);

/* An environment's console, to look at and to snapshot. Changing it spoils the episode. */
CW_API cw_play *cw_batch_play(cw_batch *batch, int index, cw_error *error);

/* Plays an episode again into a new run: the present one or, with `finished`, the last one that
 * ended. `store` may be NULL. */
CW_API bool cw_batch_save_episode(cw_batch *batch, int index, bool finished, const char *store,
                                  const char *run, cw_error *error);

/* Writes a screen as `height` rows of `width` pixels, each the mean of those that it covers.
 * `channels` is 3 for red, green and blue, or 1 for gray. */
CW_API void cw_screen_convert(cw_screen screen, int width, int height, int channels, uint8_t *out);

#ifdef __cplusplus
}
#endif

#endif
