/* Threads for rounds of short jobs. A GThreadPool sleeps between rounds and hands jobs to any
 * thread, which costs a tenth of a round of two milliseconds. Here a thread spins briefly before it
 * sleeps, and begins with the same jobs each round, whose memory is then still in its cache.
 *
 * A round waits for its jobs and never for a thread, so it also ends in a forked process. */
#include "runtime/play/batch.h"

#include <unistd.h>

enum { SPIN_US = 300 };

typedef struct worker {
    cw_pool *pool;
    GThread *thread;
    int first_job;
} worker;

struct cw_pool {
    int job_count, worker_count;
    worker *workers;
    pid_t owner;
    cw_pool_job *job; /* read only by a thread that has claimed a job of the round */
    void *context;
    _Atomic uint64_t round, ended_round;
    _Atomic uint64_t *claimed; /* for each job, the last round in which it was taken */
    atomic_int unfinished;
    atomic_bool closing;
    GMutex lock;
    GCond changed;
};

static void advance(cw_pool *pool, _Atomic uint64_t *counter) {
    g_mutex_lock(&pool->lock);
    ++*counter;
    g_mutex_unlock(&pool->lock);
    g_cond_broadcast(&pool->changed);
}

static void await_change(cw_pool *pool, const _Atomic uint64_t *counter, uint64_t from) {
    for (int64_t end = g_get_monotonic_time() + SPIN_US; g_get_monotonic_time() < end;)
        if (*counter != from)
            return;
    g_mutex_lock(&pool->lock);
    while (*counter == from)
        g_cond_wait(&pool->changed, &pool->lock);
    g_mutex_unlock(&pool->lock);
}

static void take_jobs(cw_pool *pool, uint64_t round, int first_job, bool on_caller) {
    for (int i = 0; i < pool->job_count; i++) {
        int index = (first_job + i) % pool->job_count;
        uint64_t unclaimed = round - 1;
        if (pool->claimed[index] != unclaimed ||
            !atomic_compare_exchange_strong(&pool->claimed[index], &unclaimed, round))
            continue;
        pool->job(pool->context, index, on_caller);
        if (--pool->unfinished == 0)
            advance(pool, &pool->ended_round);
    }
}

static void *work(void *data) {
    const worker *self = data;
    cw_pool *pool = self->pool;
    for (uint64_t round = 0;;) {
        await_change(pool, &pool->round, round);
        round = pool->round;
        if (pool->closing)
            return NULL;
        take_jobs(pool, round, self->first_job, false);
    }
}

cw_pool *cw_pool_new(int threads, int job_count, cw_error *error) {
    cw_pool *pool = g_new0(cw_pool, 1);
    pool->job_count = job_count;
    pool->claimed = g_malloc0_n(job_count, sizeof *pool->claimed);
    pool->workers = g_new0(worker, threads);
    pool->owner = getpid();
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->changed);
    for (; pool->worker_count < threads - 1; pool->worker_count++) {
        worker *next = &pool->workers[pool->worker_count];
        *next = (worker){pool, NULL, (pool->worker_count + 1) * job_count / threads};
        g_autoptr(GError) failure = NULL;
        if (!(next->thread = g_thread_try_new("cartwright", work, next, &failure))) {
            cw_error_set(error, CW_BOUND_EXCEEDED, "Cannot start %d threads: %s.", threads,
                         failure->message);
            cw_pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

void cw_pool_free(cw_pool *pool) {
    if (!pool)
        return;
    if (pool->owner == getpid()) {
        pool->closing = true;
        advance(pool, &pool->round);
        for (int i = 0; i < pool->worker_count; i++)
            g_thread_join(pool->workers[i].thread);
    }
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->changed);
    g_free((void *)pool->claimed);
    g_free(pool->workers);
    g_free(pool);
}

void cw_pool_run(cw_pool *pool, cw_pool_job *job, void *context) {
    if (pool->worker_count == 0) {
        for (int index = 0; index < pool->job_count; index++)
            job(context, index, true);
        return;
    }
    uint64_t last = pool->round;
    pool->job = job;
    pool->context = context;
    pool->unfinished = pool->job_count;
    advance(pool, &pool->round);
    take_jobs(pool, last + 1, 0, true);
    await_change(pool, &pool->ended_round, last);
}
