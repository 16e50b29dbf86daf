#include "runtime/front/http/watch.h"

#include "runtime/commands/command.h"
#include "runtime/console/picture.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    KEPT_EVENTS = 64,
    TICK_US = G_USEC_PER_SEC / 30,
    FRAMES_A_TICK = 2,
    TICKS_A_STATE = 6,
    HURRY_FRAMES = 600, /* each further backlog of this size adds real time to the pace once more */
    MAX_PACE = 8,
    MAX_BACKLOG_FRAMES = 3600,
    NICENESS = 5,
};

/* A state to go on from, with how to open a console for it. */
typedef struct jump {
    cw_snapshot *snapshot;
    uint64_t start; /* which start of the console it belongs to */
    cw_rom *rom;
    char *core, *profile;
    bool draft, turbo;
} jump;

/* What viewers get only the newest of. */
typedef struct latest {
    json_t *message;
    uint64_t number;
} latest;

struct cw_watch {
    GMutex lock; /* over all of this, and never held while a console runs or a socket is written */
    GCond news;
    atomic_int viewers;
    bool showing, ended;
    int threads; /* one that is showing, and those that are closing their consoles */
    uint64_t starts;

    jump *jump;     /* comes before the inputs */
    GArray *inputs; /* of cw_input, not shown yet */
    uint32_t backlog_frames;

    json_t *events[KEPT_EVENTS];
    uint64_t event_count;
    latest summary, state;
    GBytes *picture;
    uint64_t picture_number;
};

static void free_jump(jump *to) {
    if (!to)
        return;
    cw_snapshot_free(to->snapshot);
    cw_rom_close(to->rom);
    g_free(to->core);
    g_free(to->profile);
    g_free(to);
}

cw_watch *cw_watch_new(void) {
    cw_watch *watch = g_new0(cw_watch, 1);
    g_mutex_init(&watch->lock);
    g_cond_init(&watch->news);
    watch->inputs = g_array_new(false, false, sizeof(cw_input));
    return watch;
}

static void set_jump(cw_watch *watch, jump *to) {
    free_jump(watch->jump);
    watch->jump = to;
    g_array_set_size(watch->inputs, watch->backlog_frames = 0);
}

static void replace(latest *kept, json_t *message) {
    json_decref(kept->message);
    *kept = (latest){message, kept->number + 1};
}

void cw_watch_jump(cw_watch *watch, cw_play *play) {
    g_autoptr(cw_snapshot) snapshot = watch->viewers ? cw_snapshot_new() : NULL;
    if (!snapshot || !cw_play_snapshot(play, snapshot, NULL))
        return;
    jump to = {.snapshot = g_steal_pointer(&snapshot),
               .start = watch->starts,
               .rom = cw_rom_keep(play->console->rom),
               .core = g_strdup(play->console->core_option),
               .profile = g_strdup(play->profile ? play->profile->sandbox->dir : "none"),
               .draft = play->profile && !play->profile->verified,
               .turbo = play->console->speed == CW_SPEED_TURBO};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    set_jump(watch, g_memdup2(&to, sizeof to));
}

void cw_watch_follow(cw_watch *watch, cw_play *play) {
    if (!watch->viewers)
        return;
    const cw_spending *spent = &play->spent;
    g_mutex_lock(&watch->lock);
    bool repeats = spent->frames > 0 && watch->backlog_frames <= MAX_BACKLOG_FRAMES;
    if (repeats) {
        g_array_append_vals(watch->inputs, spent->inputs->data, spent->inputs->len);
        watch->backlog_frames += spent->frames;
    }
    g_mutex_unlock(&watch->lock);
    if (!repeats)
        cw_watch_jump(watch, play);
}

void cw_watch_begin(cw_watch *watch, cw_play *play) {
    g_mutex_lock(&watch->lock);
    watch->starts++;
    for (size_t i = 0; i < KEPT_EVENTS; i++)
        g_clear_pointer(&watch->events[i], json_decref);
    g_mutex_unlock(&watch->lock);
    cw_watch_jump(watch, play);
}

/* The viewers are woken by the next tick, at no cost to the run. */
void cw_watch_add_event(cw_watch *watch, json_t *event) {
    g_mutex_lock(&watch->lock);
    json_t **slot = &watch->events[watch->event_count++ % KEPT_EVENTS];
    json_auto_t *oldest = *slot;
    *slot = event;
    g_mutex_unlock(&watch->lock);
}

void cw_watch_set_summary(cw_watch *watch, json_t *summary) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    replace(&watch->summary, summary);
}

/* ---- The second console ---- */

typedef struct shadow {
    cw_play *play;
    uint64_t start;
    cw_error error; /* set until a jump succeeds */
    uint8_t screen[CW_DIGEST_SIZE];
    bool state_is_stale;
} shadow;

static void land(shadow *self, const jump *to) {
    if (!self->play || self->start != to->start) {
        cw_play_close(self->play);
        cw_play_options options = {.core = to->core,
                                   .profile = to->profile,
                                   .draft = to->draft,
                                   .speed = to->turbo ? CW_SPEED_TURBO : CW_SPEED_EXACT};
        self->play = cw_play_open(to->rom, &options, &self->error);
        self->start = to->start;
    }
    if (self->play && cw_play_restore(self->play, to->snapshot, &self->error))
        self->error.status = CW_OK;
}

static size_t take_inputs(cw_watch *watch, cw_input out[FRAMES_A_TICK * MAX_PACE]) {
    uint32_t pace = MIN(1 + watch->backlog_frames / HURRY_FRAMES, MAX_PACE);
    uint32_t left = MIN(FRAMES_A_TICK * pace, watch->backlog_frames);
    size_t count = 0;
    for (watch->backlog_frames -= left; left > 0; count++) {
        cw_input *first = &g_array_index(watch->inputs, cw_input, 0);
        out[count] = *first;
        out[count].frames = MIN(first->frames, left);
        left -= out[count].frames;
        if ((first->frames -= out[count].frames) == 0)
            g_array_remove_index(watch->inputs, 0);
    }
    return count;
}

static json_t *describe_state(shadow *self, uint32_t backlog_frames) {
    static const char *const kinds[] = {"scene", "overworld", "dialog", "menu",
                                        "party", "inventory", "battle", "fields"};
    json_t *state = json_pack("{ss si}", "type", "state", "behind", (int)backlog_frames);
    if (self->error.status != CW_OK) {
        cw_json_set_text(state, "error", self->error.message);
        return state;
    }
    json_t *decoded = json_object();
    for (size_t i = 0; self->play->profile && i < G_N_ELEMENTS(kinds); i++) {
        cw_error refusal;
        json_auto_t *params = json_pack("[s]", kinds[i]);
        json_auto_t *answer =
            cw_command_call(self->play, &(cw_request){"observe", .params = params}, &refusal);
        if (refusal.status == CW_OK)
            json_object_set(decoded, kinds[i], json_object_get(answer, "data"));
    }
    cw_json_set_int(state, "frame", (int64_t)cw_play_frame(self->play));
    json_object_set_new(state, "decoded", decoded);
    return state;
}

static GBytes *draw_if_changed(shadow *self) {
    const uint8_t *digest = cw_console_screen_digest(self->play->console);
    if (memcmp(digest, self->screen, CW_DIGEST_SIZE) == 0)
        return NULL;
    memcpy(self->screen, digest, CW_DIGEST_SIZE);
    return cw_screen_png(cw_play_screen(self->play), 1);
}

/* Called with the lock held, which it lets go of while it works. */
static void tick(cw_watch *watch, shadow *self, bool with_state) {
    cw_input inputs[FRAMES_A_TICK * MAX_PACE];
    jump *to = g_steal_pointer(&watch->jump);
    size_t count = self->play || to ? take_inputs(watch, inputs) : 0;
    uint32_t backlog_frames = watch->backlog_frames;
    g_mutex_unlock(&watch->lock);

    if (to)
        land(self, to);
    if (count && self->error.status == CW_OK)
        cw_play_step(self->play, inputs, count, &self->error);
    self->state_is_stale |= to || count;
    GBytes *picture = (to || count) && self->error.status == CW_OK ? draw_if_changed(self) : NULL;
    json_t *state =
        with_state && self->state_is_stale ? describe_state(self, backlog_frames) : NULL;
    self->state_is_stale &= !state;
    free_jump(to);

    g_mutex_lock(&watch->lock);
    if (state)
        replace(&watch->state, state);
    if (picture) {
        g_bytes_unref(watch->picture);
        watch->picture = picture;
        watch->picture_number++;
    }
    g_cond_broadcast(&watch->news);
}

static void *show(void *context) {
    cw_watch *watch = context;
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + NICENESS);
    shadow self = {0};
    g_mutex_lock(&watch->lock);
    for (int64_t due = 0, ticks = 0; watch->viewers; ticks++) {
        bool is_last = watch->ended;
        tick(watch, &self, is_last || ticks % TICKS_A_STATE == 0);
        if (is_last)
            break;
        due = MAX(due + TICK_US, g_get_monotonic_time());
        while (g_cond_wait_until(&watch->news, &watch->lock, due))
            continue;
    }
    set_jump(watch, NULL);
    if (!watch->ended) { /* the next viewer must not see these as the present */
        g_clear_pointer(&watch->picture, g_bytes_unref);
        g_clear_pointer(&watch->state.message, json_decref);
    }
    watch->showing = false;
    g_mutex_unlock(&watch->lock);
    cw_play_close(self.play);
    malloc_trim(0); /* the next such thread may be given another of the allocator's arenas */

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    watch->threads--;
    g_cond_broadcast(&watch->news);
    return NULL;
}

void cw_watch_end(cw_watch *watch) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    watch->ended = true;
    while (watch->threads)
        g_cond_wait(&watch->news, &watch->lock);
}

/* ---- Viewers ---- */

bool cw_watch_join(cw_watch *watch) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    if (!watch->showing && !watch->ended) {
        watch->showing = true;
        watch->threads++;
        g_thread_unref(g_thread_new("show", show, watch));
    }
    return watch->viewers++ == 0;
}

void cw_watch_leave(cw_watch *watch, cw_viewer *viewer) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    watch->viewers--;
    viewer->left = true;
    g_cond_broadcast(&watch->news);
}

static void add_if_new(json_t *messages, const latest *kept, uint64_t *had) {
    if (*had != kept->number)
        json_array_append(messages, kept->message);
    *had = kept->number;
}

json_t *cw_watch_wait(cw_watch *watch, cw_viewer *viewer, GBytes **picture) {
    json_auto_t *messages = json_array();
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watch->lock);
    for (; !viewer->left; g_cond_wait(&watch->news, &watch->lock)) {
        add_if_new(messages, &watch->summary, &viewer->summary);
        if (watch->event_count - viewer->events > KEPT_EVENTS)
            viewer->events = watch->event_count - KEPT_EVENTS;
        for (; viewer->events < watch->event_count; viewer->events++)
            json_array_append(messages, watch->events[viewer->events % KEPT_EVENTS]);
        add_if_new(messages, &watch->state, &viewer->state);
        bool has_picture = watch->picture && viewer->picture != watch->picture_number;
        *picture = has_picture ? g_bytes_ref(watch->picture) : NULL;
        viewer->picture = watch->picture_number;
        if (has_picture || json_array_size(messages))
            return json_incref(messages);
        if (watch->ended && !watch->threads)
            break;
    }
    return NULL;
}
