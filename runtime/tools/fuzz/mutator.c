#include "runtime/tools/fuzz/mutator.h"

#include "runtime/tools/fuzz/trail.h"

enum {
    DIRECTIONS = CW_BUTTON_UP | CW_BUTTON_DOWN | CW_BUTTON_LEFT | CW_BUTTON_RIGHT,
    HORIZONTAL = CW_BUTTON_LEFT | CW_BUTTON_RIGHT,
    VERTICAL = CW_BUTTON_UP | CW_BUTTON_DOWN,
    LONGEST_GAP = 6,
    LONGEST_STEP = 14, /* a longer hold takes several, or what it passes would go unseen */
    MIN_FOLLOWED = 4,
    MAX_FOLLOWED = 24,
};

void cw_guide_init(cw_guide *guide, const cw_movie *movie) {
    *guide = (cw_guide){movie, g_new(uint32_t, movie->inputs->len)};
    for (uint32_t i = 0, end = 0; i < movie->inputs->len; i++)
        guide->ends[i] = end += cw_inputs_at(movie->inputs, i)->frames;
}

void cw_guide_copy(const cw_guide *guide, uint32_t *frame, uint32_t frames, GArray *step) {
    guint index = 0, count = guide->movie->inputs->len;
    for (guint above = count; index < above;) {
        guint middle = (index + above) / 2;
        if (guide->ends[middle] <= *frame)
            index = middle + 1;
        else
            above = middle;
    }
    for (; frames > 0 && index < count; index++) {
        cw_input input = *cw_inputs_at(guide->movie->inputs, index);
        input.frames = MIN(frames, guide->ends[index] - *frame);
        g_array_append_val(step, input);
        frames -= input.frames;
        *frame += input.frames;
    }
}

static bool chance(cw_mutator *mutator, uint32_t percent) {
    return cw_mutator_below(mutator, 100) < percent;
}

static bool may_play(const cw_mutator *mutator, int player) {
    return player < mutator->players &&
           (!mutator->allowed.player || mutator->allowed.player == player + 1);
}

static uint16_t nth_button(uint16_t buttons, int number) {
    while (number-- > 0)
        buttons &= buttons - 1;
    return buttons & -buttons;
}

static uint16_t any_button(cw_mutator *mutator, uint16_t buttons) {
    return nth_button(buttons, (int)cw_mutator_below(mutator, __builtin_popcount(buttons)));
}

static uint16_t some_buttons(cw_mutator *mutator) {
    static const struct {
        uint16_t buttons, percent;
    } groups[] = {{DIRECTIONS, 80},      {CW_BUTTON_A, 65},      {CW_BUTTON_B, 50},
                  {CW_BUTTON_START, 15}, {CW_BUTTON_SELECT, 15}, {CW_BUTTON_L, 25},
                  {CW_BUTTON_R, 25},     {CW_BUTTON_X, 40},      {CW_BUTTON_Y, 40}};
    uint16_t buttons = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        buttons |= chance(mutator, groups[i].percent) ? groups[i].buttons : 0;
    buttons &= mutator->allowed.buttons;
    return buttons && chance(mutator, 80) ? buttons : mutator->allowed.buttons;
}

/* Half of the tries leave the second controller alone, since it can upset a game for one. */
static void invent_style(cw_mutator *mutator) {
    static const uint8_t hands[] = {1, 1, 2, 3};
    bool both = may_play(mutator, 0) && may_play(mutator, 1);
    int playing = both ? hands[cw_mutator_below(mutator, G_N_ELEMENTS(hands))] : 3;
    for (int player = 0; player < CW_MAX_PLAYERS; player++)
        mutator->style.buttons[player] =
            may_play(mutator, player) && playing >> player & 1 ? some_buttons(mutator) : 0;
    uint16_t buttons = mutator->style.buttons[0] | mutator->style.buttons[1];
    mutator->style.favourite = chance(mutator, 40)   ? 0
                               : chance(mutator, 40) ? buttons & CW_BUTTON_A
                                                     : any_button(mutator, buttons);
    mutator->style.longest_hold = 6 << cw_mutator_below(mutator, 4);
    mutator->style.repeat_percent = 25 * (int)cw_mutator_below(mutator, 3);
}

void cw_mutator_choose_style(cw_mutator *mutator, const cw_repertoire *proven) {
    mutator->last = (cw_input){0};
    mutator->frames_to_hold = 0;
    if (proven->count && chance(mutator, 65))
        mutator->style =
            proven->styles[cw_mutator_below(mutator, MIN(proven->count, CW_PROVEN_STYLES))];
    else
        invent_style(mutator);
}

void cw_mutator_praise_style(const cw_mutator *mutator, cw_repertoire *proven) {
    proven->styles[proven->count++ % CW_PROVEN_STYLES] = mutator->style;
}

void cw_mutator_drop_style(cw_mutator *mutator) {
    mutator->style = (cw_style){.longest_hold = 24};
    for (int player = 0; player < CW_MAX_PLAYERS; player++)
        mutator->style.buttons[player] = may_play(mutator, player) ? mutator->allowed.buttons : 0;
}

/* No pad lets opposite directions be held together. */
static uint16_t add_button(uint16_t chord, uint16_t button) {
    uint16_t axis = button & HORIZONTAL ? HORIZONTAL : button & VERTICAL ? VERTICAL : 0;
    return (chord & ~axis) | button;
}

static cw_input any_chord(cw_mutator *mutator) {
    const cw_style *style = &mutator->style;
    cw_input input = {0};
    for (int player = 0; player < CW_MAX_PLAYERS; player++)
        for (bool more = chance(mutator, 95); more; more = chance(mutator, 20)) {
            uint16_t favourite = style->favourite & style->buttons[player];
            bool favours = favourite && chance(mutator, favourite & DIRECTIONS ? 30 : 70);
            input.buttons[player] =
                add_button(input.buttons[player],
                           favours ? favourite : any_button(mutator, style->buttons[player]));
        }
    return input;
}

static void choose_press(cw_mutator *mutator, GArray *step) {
    bool repeats = mutator->last.frames && chance(mutator, mutator->style.repeat_percent);
    cw_input input = repeats ? mutator->last : any_chord(mutator);
    /* The game sees a press only after a release, but a direction can stay down meanwhile. */
    cw_input gap = {.frames = 1 + cw_mutator_below(mutator, LONGEST_GAP)};
    bool stays_down = chance(mutator, 50);
    for (int player = 0; stays_down && player < CW_MAX_PLAYERS; player++)
        gap.buttons[player] = input.buttons[player] & mutator->last.buttons[player] & DIRECTIONS;
    if (chance(mutator, 85))
        g_array_append_val(step, gap);
    bool walks = (input.buttons[0] | input.buttons[1]) & DIRECTIONS || chance(mutator, 25);
    input.frames = 1 + cw_mutator_below(mutator, walks ? mutator->style.longest_hold : 12);
    mutator->last = input;
    mutator->frames_to_hold = input.frames;
}

void cw_mutator_improvise(cw_mutator *mutator, GArray *step) {
    if (mutator->frames_to_hold == 0)
        choose_press(mutator, step);
    cw_input input = mutator->last;
    input.frames = MIN(mutator->frames_to_hold, LONGEST_STEP);
    mutator->frames_to_hold -= input.frames;
    g_array_append_val(step, input);
}

/* Up and left lead a cursor back to the first entry, which is mostly the way on. */
void cw_mutator_hurry(cw_mutator *mutator, uint32_t cancel_percent, GArray *step) {
    uint16_t allowed = mutator->allowed.buttons;
    uint16_t buttons = chance(mutator, cancel_percent) ? CW_BUTTON_B
                       : chance(mutator, 75)           ? CW_BUTTON_A
                       : chance(mutator, 90)           ? CW_BUTTON_UP | CW_BUTTON_LEFT
                                                       : allowed;
    cw_input inputs[] = {{.frames = 2}, {.frames = 4 + cw_mutator_below(mutator, 8)}};
    inputs[1].buttons[!may_play(mutator, 0)] = any_button(mutator, buttons & allowed ?: allowed);
    g_array_append_vals(step, inputs, G_N_ELEMENTS(inputs));
    mutator->frames_to_hold = 0;
}

static void toggle_button(cw_mutator *mutator, GArray *step, guint first) {
    int player =
        mutator->style.buttons[0] && (!mutator->style.buttons[1] || chance(mutator, 50)) ? 0 : 1;
    uint16_t button = any_button(mutator, mutator->style.buttons[player]);
    for (guint i = first; i < step->len; i++) {
        uint16_t *held = &cw_inputs_at(step, i)->buttons[player];
        *held = *held & button ? *held & ~button : add_button(*held, button);
    }
}

void cw_mutator_follow(cw_mutator *mutator, const cw_guide *guide, uint32_t *frame, GArray *step) {
    enum { UNCHANGED = -1, TOGGLE, REPLACE, INSERT, SKIP, CHANGES };
    uint32_t frames = MIN_FOLLOWED + cw_mutator_below(mutator, MAX_FOLLOWED - MIN_FOLLOWED + 1);
    guint first = step->len;
    int change = g_rand_double(mutator->random) < mutator->allowed.rate
                     ? (int)cw_mutator_below(mutator, CHANGES)
                     : UNCHANGED;
    if (change == SKIP)
        *frame += 1 + cw_mutator_below(mutator, frames);
    if (change != INSERT)
        cw_guide_copy(guide, frame, frames, step);
    if (step->len == first) {
        cw_mutator_improvise(mutator, step);
    } else if (change == TOGGLE) {
        toggle_button(mutator, step, first);
    } else if (change == REPLACE) {
        cw_input chord = any_chord(mutator);
        for (guint i = first; i < step->len; i++)
            for (int player = 0; player < CW_MAX_PLAYERS; player++) {
                uint16_t *held = &cw_inputs_at(step, i)->buttons[player];
                if (mutator->style.buttons[player])
                    *held = (*held & ~mutator->allowed.buttons) | chord.buttons[player];
            }
    }
}

bool cw_mutator_tap(const cw_mutator *mutator, int number, bool in_pairs, uint32_t frames,
                    GArray *step) {
    uint16_t allowed = mutator->allowed.buttons;
    for (int player = 0; player < CW_MAX_PLAYERS; player++)
        for (uint16_t firsts = may_play(mutator, player) ? allowed : 0; firsts;
             firsts &= firsts - 1)
            for (uint16_t seconds = firsts; seconds; seconds &= seconds - 1) {
                cw_input input = {.frames = frames};
                input.buttons[player] = add_button(nth_button(firsts, 0), nth_button(seconds, 0));
                bool is_pair = __builtin_popcount(input.buttons[player]) == 2;
                if ((in_pairs ? is_pair : seconds == firsts) && number-- == 0) {
                    g_array_append_val(step, input);
                    return true;
                }
            }
    return false;
}
