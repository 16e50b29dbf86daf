/* The first console plays straight through, and is timed. The second plays the same steps and saves
 * on the way. The third, which has played nothing, loads those states from the last to the first,
 * and must go on from each as the second did. A fourth presses nothing. */
#include "runtime/tools/core_trial.h"

enum { HOLD_FRAMES = 8, SAVES = 8 };

typedef struct trial {
    size_t steps, stretch; /* a stretch is the steps from one save to the next */
    uint16_t *buttons;
    cw_digests *first, *second; /* after each step */
    GPtrArray *states;          /* of GByteArray */
    cw_error cannot_save;
} trial;

/* Start and A, which get most games going, take turns with any button but select. */
static uint16_t *choose_buttons(size_t steps, uint16_t available) {
    uint16_t *buttons = g_new0(uint16_t, steps);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < steps; i++) {
        uint16_t any = (uint16_t)(1 << g_rand_int_range(random, 0, CW_BUTTON_COUNT));
        uint16_t opener = i % 4 ? CW_BUTTON_A : CW_BUTTON_START;
        buttons[i] = (i % 2 ? any : opener) & available & ~CW_BUTTON_SELECT;
    }
    return buttons;
}

static bool play_step(cw_console *console, uint16_t buttons, cw_digests *after, cw_error *error) {
    cw_input inputs[] = {{{buttons}, HOLD_FRAMES}, {.frames = CW_TRIAL_STEP_FRAMES - HOLD_FRAMES}};
    if (!cw_console_run(console, inputs, G_N_ELEMENTS(inputs), error))
        return false;
    *after = *cw_console_digests(console);
    return true;
}

static cw_console *open_twin(const cw_console *console, cw_error *error) {
    cw_console_options options = {.core = console->core->path ?: console->core_option,
                                  .speed = console->speed};
    return cw_console_open(console->rom, &options, error);
}

static bool play_and_save(trial *job, cw_console *console, cw_error *error) {
    for (size_t i = 0; i < job->steps; i++) {
        if (i % job->stretch == 0 && job->cannot_save.status == CW_OK) {
            GByteArray *state = g_byte_array_new();
            g_ptr_array_add(job->states, state);
            cw_console_save_state(console, state, &job->cannot_save);
        }
        if (!play_step(console, job->buttons[i], &job->second[i], error))
            return false;
    }
    return true;
}

static bool same(const cw_digests *a, const cw_digests *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* A state that is refused, or that crashes the core, is a finding and no failure of the trial. */
static bool restores_exactly(const trial *job, cw_console *console) {
    bool exact = job->cannot_save.status == CW_OK;
    for (guint saved = job->states->len; exact && saved-- > 0;) {
        const GByteArray *state = job->states->pdata[saved];
        size_t from = saved * job->stretch, to = MIN(from + job->stretch, job->steps);
        exact = cw_console_load_state(console, state->data, state->len, 0, NULL) &&
                (from == 0 || same(cw_console_digests(console), &job->second[from - 1]));
        cw_digests after;
        for (size_t i = from; exact && i < to; i++)
            exact =
                play_step(console, job->buttons[i], &after, NULL) && same(&after, &job->second[i]);
    }
    return exact;
}

/* Sets `*differs` at the first step at which a console that is left alone is not as the first. */
static bool idle(const trial *job, cw_console *console, bool *differs, cw_error *error) {
    cw_digests after;
    for (size_t i = 0; i < job->steps && !*differs; i++) {
        if (!play_step(console, 0, &after, error))
            return false;
        *differs = !same(&after, &job->first[i]);
    }
    return true;
}

static int64_t count_ram(const cw_memory *memory) {
    size_t bytes = 0;
    for (int i = 0; i < memory->region_count; i++)
        if (memory->regions[i].kind == CW_REGION_RAM)
            bytes += cw_region_bytes(&memory->regions[i]);
    return (int64_t)bytes;
}

static json_t *run_trial(trial *job, cw_console *console, cw_error *error) {
    cw_digests at_boot = *cw_console_digests(console);
    bool ram_changes = false, differs = false;
    int64_t began = g_get_monotonic_time();
    for (size_t i = 0; i < job->steps; i++) {
        if (!play_step(console, job->buttons[i], &job->first[i], error))
            return NULL;
        ram_changes |= memcmp(at_boot.ram, job->first[i].ram, CW_DIGEST_SIZE) != 0;
    }
    int64_t spent_us = MAX(g_get_monotonic_time() - began, 1);
    g_autoptr(cw_console) second = open_twin(console, error);
    g_autoptr(cw_console) third = second ? open_twin(console, error) : NULL;
    g_autoptr(cw_console) idler = third ? open_twin(console, error) : NULL;
    if (!idler || !play_and_save(job, second, error) || !idle(job, idler, &differs, error))
        return NULL;
    bool repeats = memcmp(job->first, job->second, job->steps * sizeof(cw_digests)) == 0;
    /* Where two boots differ anyway, a difference says nothing about the buttons. */
    return json_pack("{sI sI sb so sb sb sI ss*}", "steps", (json_int_t)job->steps, "ram_bytes",
                     (json_int_t)count_ram(&console->memory), "readable_memory", ram_changes,
                     "answers_buttons", repeats ? json_boolean(differs) : json_null(),
                     "repeatable_boots", repeats, "exact_restore", restores_exactly(job, third),
                     "frames_per_second", (json_int_t)(console->frame * G_USEC_PER_SEC / spent_us),
                     "note", job->cannot_save.status ? job->cannot_save.message : NULL);
}

json_t *cw_core_trial(cw_console *console, size_t steps, cw_error *error) {
    g_autofree uint16_t *buttons = choose_buttons(steps, console->core->buttons);
    g_autofree cw_digests *digests = g_new(cw_digests, 2 * steps);
    g_autoptr(GPtrArray) states =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    trial job = {steps,           (steps + SAVES - 1) / SAVES, buttons, digests, digests + steps,
                 .states = states};
    return run_trial(&job, console, error);
}
