#include "runtime/front/http/wall.h"

enum { FAREWELL_US = 1500 * 1000 };

static GMutex lock;
static cw_fuzz *shown;
static int64_t asked_at;
static bool ended;

void cw_wall_show(cw_fuzz *fuzz) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    shown = fuzz;
}

void cw_wall_end(void) {
    g_mutex_lock(&lock);
    ended = true;
    bool watched = asked_at && g_get_monotonic_time() - asked_at < 2 * FAREWELL_US;
    g_mutex_unlock(&lock);
    if (watched)
        g_usleep(FAREWELL_US);
    cw_wall_show(NULL);
}

json_t *cw_wall_describe(size_t known_findings) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!shown)
        return NULL;
    json_t *wall = cw_fuzz_wall(shown, known_findings);
    cw_json_set_flag(wall, "ended", ended);
    asked_at = g_get_monotonic_time();
    return wall;
}
