#include "runtime/tools/discover.h"

enum {
    OPENING_STEPS = 90,
    WALK_STEPS = 72,
    RANDOM_STEPS = 500,
    HOLD_FRAMES = 16,
    SETTLE_FRAMES = 32,
    FIGURE_PIXELS = 150, /* a moving figure changes at least so many, and a cursor fewer */
};

static const uint16_t tried_buttons[CW_TRIES] = {CW_BUTTON_RIGHT, CW_BUTTON_LEFT, CW_BUTTON_DOWN,
                                                 CW_BUTTON_UP, CW_BUTTON_A};

static bool save(const cw_discovery *job, GByteArray *state, cw_error *error) {
    return cw_console_save_state(job->console, g_byte_array_set_size(state, 0), error);
}

bool cw_discovery_load(const cw_discovery *discovery, const GByteArray *state, cw_error *error) {
    return cw_console_load_state(discovery->console, state->data, state->len, 0, error);
}

static uint8_t *copy_ram(const cw_discovery *job, uint8_t *row) {
    return cw_ram_copy(job->ram, &job->console->memory, row);
}

cw_discovery *cw_discovery_new(cw_console *console, uint32_t seed, cw_error *error) {
    cw_ram *ram = cw_ram_new(&console->memory, error);
    if (!ram)
        return NULL;
    g_autoptr(cw_discovery) job = g_new(cw_discovery, 1);
    *job = (cw_discovery){
        .console = console,
        .ram = ram,
        .seed = seed,
        .opening = g_array_new(false, false, sizeof(cw_step)),
        .walk = g_array_new(false, false, sizeof(cw_step)),
        .random = g_array_new(false, false, sizeof(cw_step)),
        .first_state = g_byte_array_new(),
        .start_state = g_byte_array_new(),
        .tallies = {g_new0(cw_tally, ram->size), g_new0(cw_tally, ram->size)},
        .candidates = g_array_new(false, false, sizeof(cw_candidate)),
    };
    return save(job, job->first_state, error) ? g_steal_pointer(&job) : NULL;
}

void cw_discovery_free(cw_discovery *discovery) {
    if (!discovery)
        return;
    g_array_unref(discovery->opening);
    g_array_unref(discovery->walk);
    g_array_unref(discovery->random);
    g_array_unref(discovery->candidates);
    g_byte_array_unref(discovery->first_state);
    g_byte_array_unref(discovery->start_state);
    g_free(discovery->tallies[0]);
    g_free(discovery->tallies[1]);
    g_free(discovery->start);
    g_free(discovery->on_stack);
    g_free(discovery->ram);
    g_free(discovery);
}

bool cw_discovery_try(const cw_discovery *discovery, cw_step step, uint8_t *control, uint8_t *tried,
                      cw_error *error) {
    g_autoptr(GByteArray) state = g_byte_array_new();
    cw_step nothing = {.settle_frames = step.hold_frames + step.settle_frames};
    return save(discovery, state, error) && cw_step_run(discovery->console, nothing, error) &&
           copy_ram(discovery, control) && cw_discovery_load(discovery, state, error) &&
           cw_step_run(discovery->console, step, error) && copy_ram(discovery, tried);
}

/* ---- One trial: each input from the same state, against doing nothing ---- */

typedef struct outcome {
    uint8_t *ram;
    int pixels; /* that differ from the control's, and from the opposite direction's */
    GBytes *sprites;
} outcome;

typedef struct trial {
    GByteArray *state;
    uint8_t *control, *control_midway; /* a jump is judged while the button is down */
    outcome tried[CW_TRIES];
} trial;

static void clear_trial(trial *made) {
    g_byte_array_unref(made->state);
    g_free(made->control);
    g_free(made->control_midway);
    for (int i = 0; i < CW_TRIES; i++) {
        g_free(made->tried[i].ram);
        g_bytes_unref(made->tried[i].sprites);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, clear_trial)

static GBytes *copy_sprites(const cw_memory *memory) {
    for (int i = 0; i < memory->region_count; i++)
        if (strcmp(memory->regions[i].name, "oam") == 0)
            return g_bytes_new(memory->regions[i].data, memory->regions[i].size);
    return g_bytes_new(NULL, 0);
}

static GBytes *copy_screen(const cw_console *console) {
    return g_bytes_new(console->memory.screen.rgba, cw_screen_bytes(console->memory.screen));
}

static int count_differing_pixels(GBytes *control, cw_screen screen) {
    const uint8_t *pixels = g_bytes_get_data(control, NULL);
    int count = 0;
    for (size_t i = 0; i < MIN(g_bytes_get_size(control), cw_screen_bytes(screen)); i += 4)
        count += memcmp(pixels + i, screen.rgba + i, 4) != 0;
    return count;
}

/* Leaves the console as it found it. */
static bool make_trial(const cw_discovery *job, trial *made, cw_error *error) {
    cw_console *console = job->console;
    if (!save(job, made->state, error) ||
        !cw_step_run(console, (cw_step){.settle_frames = HOLD_FRAMES}, error))
        return false;
    made->control_midway = copy_ram(job, made->control_midway);
    g_autoptr(GBytes) screen_midway = copy_screen(console);
    if (!cw_step_run(console, (cw_step){.settle_frames = SETTLE_FRAMES}, error))
        return false;
    made->control = copy_ram(job, made->control);
    g_autoptr(GBytes) screen = copy_screen(console);
    g_autoptr(GBytes) opposite = NULL;
    for (int i = 0; i < CW_TRIES; i++) {
        cw_step step = {tried_buttons[i], HOLD_FRAMES, i == CW_TRY_A ? 0 : SETTLE_FRAMES};
        if (!cw_discovery_load(job, made->state, error) || !cw_step_run(console, step, error))
            return false;
        outcome *seen = &made->tried[i];
        g_bytes_unref(seen->sprites);
        *seen = (outcome){
            copy_ram(job, seen->ram),
            count_differing_pixels(i == CW_TRY_A ? screen_midway : screen, console->memory.screen),
            copy_sprites(&console->memory)};
        if (i % 2) { /* "press any key" answers every direction, but all alike */
            int apart = count_differing_pixels(opposite, console->memory.screen);
            seen[0].pixels = MIN(seen[0].pixels, apart);
            seen[-1].pixels = MIN(seen[-1].pixels, apart);
        }
        g_bytes_unref(opposite);
        opposite = copy_screen(console);
    }
    return cw_discovery_load(job, made->state, error);
}

/* From 0 to 4: how many directions move something as large as a figure. Up and down count
 * less, since most menus answer those. */
static double liveliness(const trial *made) {
    double sum = 0;
    for (int i = 0; i < CW_DIRECTIONS; i++)
        sum += MIN(made->tried[i].pixels, FIGURE_PIXELS) * (i < CW_TRY_DOWN ? 1.25 : 0.75) /
               FIGURE_PIXELS;
    return sum;
}

bool cw_discovery_find_opening(cw_discovery *discovery, cw_error *error) {
    static const uint16_t pattern[] = {
        0, CW_BUTTON_START, CW_BUTTON_A, CW_BUTTON_A, CW_BUTTON_START, CW_BUTTON_A, CW_BUTTON_A};
    g_auto(trial) made = {.state = g_byte_array_new()};
    double best = 0;
    guint best_length = 0;
    for (guint i = 0; i < OPENING_STEPS && best < 3.5; i++) {
        uint16_t buttons = pattern[i % G_N_ELEMENTS(pattern)];
        cw_step step = {buttons, buttons ? 8 : 0, 72};
        g_array_append_val(discovery->opening, step);
        if (!cw_step_run(discovery->console, step, error) || !make_trial(discovery, &made, error))
            return false;
        if (liveliness(&made) > best + 0.4) {
            best = liveliness(&made);
            best_length = i + 1;
        }
    }
    g_array_set_size(discovery->opening, best_length);
    return true;
}

/* The first index from `at` on where the rows differ in a number of 16 bits, or the size. */
static size_t next_difference(const cw_discovery *job, const uint8_t *a, const uint8_t *b,
                              size_t at) {
    while (at + 64 < job->ram->size && memcmp(a + at, b + at, 65) == 0)
        at += 64;
    while (at < job->ram->size && a[at] == b[at] && a[at + 1] == b[at + 1])
        at++;
    return at;
}

#define EACH_DIFFERENCE(at, job, a, b)                                                             \
    for (size_t at = next_difference(job, a, b, 0); (at) < (job)->ram->size;                       \
         (at) = next_difference(job, a, b, (at) + 1))

static void count_change(cw_changes *changes, int difference) {
    changes->rises += difference > 0;
    changes->falls += difference < 0;
}

static bool is_sprite(const outcome *seen, size_t at) {
    size_t size;
    const uint8_t *sprites = g_bytes_get_data(seen->sprites, &size);
    for (size_t i = 0; i + 4 <= size; i += 4)
        if (memcmp(sprites + i, seen->ram + at / 4 * 4, 4) == 0)
            return true;
    return false;
}

static void tally_direction(cw_tally *tally, int direction, const outcome *seen, size_t at,
                            int difference) {
    cw_changes so_far = tally->tried[direction];
    if (so_far.rises + so_far.falls == 0)
        tally->after[direction] = seen->ram[at];
    tally->unlike_after += tally->after[direction] != seen->ram[at];
    tally->distance += (uint32_t)ABS(difference);
    tally->values |= UINT64_C(1) << (seen->ram[at] % 61);
    tally->in_sprites += is_sprite(seen, at);
}

static void tally_trial(cw_discovery *job, const trial *made) {
    job->trials++;
    for (int i = 0; i < CW_TRIES; i++) {
        const outcome *seen = &made->tried[i];
        const uint8_t *control = i == CW_TRY_A ? made->control_midway : made->control;
        EACH_DIFFERENCE(at, job, control, seen->ram)
        for (int width = 1; width <= 2; width++) {
            cw_tally *tally = &job->tallies[width - 1][at];
            int difference = cw_row_difference(control, seen->ram, at, width);
            if (difference && i != CW_TRY_A)
                tally_direction(tally, i, seen, at, difference);
            count_change(&tally->tried[i], difference);
        }
    }
    job->play_samples++;
    EACH_DIFFERENCE(at, job, job->start, made->control)
    job->tallies[0][at].strays += job->start[at] != made->control[at];
}

/* Keeps its direction half of the time, so as to get somewhere. A clears what is in the way. */
static uint16_t choose_next(const trial *made, GRand *dice, int *direction, int *stuck) {
    static const uint16_t ways_out[] = {CW_BUTTON_A, CW_BUTTON_A, CW_BUTTON_B, CW_BUTTON_A,
                                        CW_BUTTON_START};
    if (liveliness(made) == 0)
        return ways_out[(*stuck)++ % G_N_ELEMENTS(ways_out)];
    *stuck = 0;
    for (bool keep = g_rand_boolean(dice); !keep || !made->tried[*direction].pixels; keep = true)
        *direction = g_rand_int_range(dice, 0, CW_DIRECTIONS);
    return tried_buttons[*direction];
}

static bool walk(cw_discovery *job, GRand *dice, cw_error *error) {
    g_auto(trial) made = {.state = g_byte_array_new()};
    for (int i = 0, direction = 0, stuck = 0; i < WALK_STEPS; i++) {
        if (!make_trial(job, &made, error))
            return false;
        if (liveliness(&made) > 0)
            tally_trial(job, &made);
        cw_step step = {choose_next(&made, dice, &direction, &stuck), HOLD_FRAMES, SETTLE_FRAMES};
        g_array_append_val(job->walk, step);
        if (!cw_step_run(job->console, step, error))
            return false;
    }
    return true;
}

/* ---- What counts, and what marks play ---- */

typedef enum pass { BEFORE_PLAY, RANDOM_PLAY, NO_INPUT } pass;

static void tally_moment(cw_discovery *job, pass kind, const uint8_t *before, const uint8_t *now) {
    EACH_DIFFERENCE(at, job, before, now)
    for (int width = 1; width <= 2; width++) {
        cw_tally *tally = &job->tallies[width - 1][at];
        int difference = cw_row_value(now, at, width) - cw_row_value(before, at, width);
        if (kind == BEFORE_PLAY) {
            tally->changes += difference != 0;
        } else if (kind == NO_INPUT) {
            count_change(&tally->idle, cw_row_difference(before, now, at, width));
        } else {
            count_change(&tally->played, difference);
            tally->largest_rise = MAX(tally->largest_rise, difference);
        }
    }
    if (kind != BEFORE_PLAY)
        return;
    job->outside_samples++;
    EACH_DIFFERENCE(at, job, job->start, now)
    job->tallies[0][at].outside += job->start[at] != now[at];
}

static bool follow(cw_discovery *job, pass kind, cw_error *error) {
    const GArray *steps = kind == BEFORE_PLAY ? job->opening : job->random;
    if (!cw_discovery_load(job, kind == BEFORE_PLAY ? job->first_state : job->start_state, error))
        return false;
    g_autofree uint8_t *before = copy_ram(job, NULL), *now = copy_ram(job, NULL);
    for (guint i = 0; i + (kind == BEFORE_PLAY) < steps->len; i++) {
        cw_step step = g_array_index(steps, cw_step, i);
        step.buttons = kind == NO_INPUT ? 0 : step.buttons;
        if (!cw_step_run(job->console, step, error))
            return false;
        tally_moment(job, kind, before, copy_ram(job, now));
        memcpy(before, now, job->ram->size);
    }
    return true;
}

bool cw_discovery_run(cw_discovery *discovery, cw_error *error) {
    g_autoptr(GRand) dice = g_rand_new_with_seed(discovery->seed);
    bool played = cw_discovery_load(discovery, discovery->first_state, error);
    for (guint i = 0; played && i < discovery->opening->len; i++)
        played =
            cw_step_run(discovery->console, g_array_index(discovery->opening, cw_step, i), error);
    discovery->start = copy_ram(discovery, NULL);
    if (!played || !save(discovery, discovery->start_state, error) || !walk(discovery, dice, error))
        return false;
    for (int i = discovery->random->len ? RANDOM_STEPS : 0; i < RANDOM_STEPS; i++) {
        cw_step step = cw_playproof_step(tried_buttons[g_rand_int_range(dice, 0, CW_TRIES)]);
        g_array_append_val(discovery->random, step);
    }
    if (!follow(discovery, BEFORE_PLAY, error) || !follow(discovery, RANDOM_PLAY, error) ||
        !follow(discovery, NO_INPUT, error))
        return false;
    cw_discovery_rank(discovery);
    return true;
}
