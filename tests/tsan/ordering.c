/* Tells ThreadSanitizer the orderings that it cannot see, so that nothing need be suppressed.
 *
 * GLib's locks are futexes and its reference counts are atomics, in a library that is not
 * instrumented. The linker sends our calls through here (see tests/tsan/CMakeLists.txt). Each
 * wrapper states only what the real function guarantees. */
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

#define WRAPPED(name)                                                                              \
    __attribute__((visibility("default"))) __typeof__(name) __real_##name, __wrap_##name

WRAPPED(g_mutex_lock);
void __wrap_g_mutex_lock(GMutex *mutex) {
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

WRAPPED(g_mutex_unlock);
void __wrap_g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAPPED(g_cond_wait);
void __wrap_g_cond_wait(GCond *cond, GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_cond_wait(cond, mutex);
    __tsan_acquire(mutex);
}

WRAPPED(g_cond_wait_until);
gboolean __wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time) {
    __tsan_release(mutex);
    gboolean woken = __real_g_cond_wait_until(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return woken;
}

/* A pool's task comes after its push, and before the wait for the pool. */
typedef struct pool_work {
    GFunc run;
    void *context;
} pool_work;

static void run_task(void *task, void *context) {
    pool_work *work = context;
    __tsan_acquire(task);
    work->run(task, work->context);
    __tsan_release(work);
}

WRAPPED(g_thread_pool_new);
GThreadPool *__wrap_g_thread_pool_new(GFunc run, void *context, int threads, gboolean exclusive,
                                      GError **error) {
    pool_work work = {run, context};
    return __real_g_thread_pool_new(run_task, g_memdup2(&work, sizeof work), threads, exclusive,
                                    error);
}

WRAPPED(g_thread_pool_push);
gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *task, GError **error) {
    __tsan_release(task);
    /* All that it can see in here is GLib allocating a link, which GLib hands over under a lock. */
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    gboolean pushed = __real_g_thread_pool_push(pool, task, error);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    return pushed;
}

WRAPPED(g_thread_pool_free);
void __wrap_g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait) {
    pool_work *work = pool->user_data;
    __real_g_thread_pool_free(pool, immediate, wait);
    if (wait) {
        __tsan_acquire(work);
        g_free(work);
    }
}

/* Whoever drops the last reference comes after all who dropped one before. That order is fixed
 * inside the call, so the calls take turns, at a lock that the sanitizer does not see. */
#define DROP(order, object, call)                                                                  \
    do {                                                                                           \
        static GMutex turn;                                                                        \
        __real_g_mutex_lock(&turn);                                                                \
        order(object);                                                                             \
        call;                                                                                      \
        __real_g_mutex_unlock(&turn);                                                              \
    } while (0)

static void order_drop(void *object) {
    __tsan_acquire(object);
    __tsan_release(object);
}

WRAPPED(g_atomic_rc_box_release_full);
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear) {
    DROP(order_drop, box, __real_g_atomic_rc_box_release_full(box, clear));
}

WRAPPED(g_bytes_unref);
void __wrap_g_bytes_unref(GBytes *bytes) {
    if (bytes)
        DROP(order_drop, bytes, __real_g_bytes_unref(bytes));
}

static void order_json_drop(json_t *json) {
    if (!json || json_is_null(json) || json_is_boolean(json)) /* these are not counted */
        return;
    bool is_last = __atomic_load_n(&json->refcount, __ATOMIC_RELAXED) == 1;
    order_drop(json);
    if (!is_last)
        return;
    for (size_t i = 0; i < json_array_size(json); i++)
        order_json_drop(json_array_get(json, i));
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        order_json_drop(json_object_iter_value(at));
}

void json_decref(json_t *json) {
    DROP(order_json_drop, json, jansson_decref(json));
}
