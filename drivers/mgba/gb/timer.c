/* DIV and TIMA, by arithmetic.
 *
 * Both come from one counter, which the core advances in batches: an event at each count that
 * changes DIV or TIMA. The counter also clocks the sound's sequencer. */
#include "drivers/mgba/gb/lane.h"

enum { COUNTS_PER_DIV = 16, COUNTS_PER_SEQUENCER_STEP = 512 };

static cw_tick ticks_per_count(const struct GB *gb) {
    return GB_DMG_DIV_PERIOD * gb->cpu->tMultiplier;
}

static uint32_t batch_size(const struct GBTimer *timer) {
    return timer->timaPeriod ? MIN(timer->timaPeriod, COUNTS_PER_DIV) : COUNTS_PER_DIV;
}

static uint32_t sequencer_period(const struct GB *gb) {
    return COUNTS_PER_SEQUENCER_STEP << gb->doubleSpeed;
}

/* All periods are powers of two. */
static uint32_t next_multiple(uint32_t count, uint32_t period) {
    return (count | (period - 1)) + 1;
}

static cw_tick time_of_count(const struct GB *gb, uint32_t count) {
    const struct GBTimer *timer = &gb->timer;
    uint32_t at_event = next_multiple(timer->internalDiv, batch_size(timer));
    return timer->event.when + (count - at_event) * ticks_per_count(gb);
}

/* The first batch after a write to the timer or a change of speed may be of another length. */
static bool batch_is_regular(const struct GB *gb) {
    const struct GBTimer *timer = &gb->timer;
    uint32_t counts = next_multiple(timer->internalDiv, batch_size(timer)) - timer->internalDiv;
    return (cw_tick)timer->nextDiv == counts * ticks_per_count(gb);
}

cw_tick cw_gb_timer_next_barrier(const struct GB *gb, bool including_sound) {
    const struct GBTimer *timer = &gb->timer;
    if (!batch_is_regular(gb))
        return timer->event.when;
    cw_tick barrier = timer->event.when + CW_GB_FAR;
    if (timer->timaPeriod) {
        uint32_t until_overflow = (0xFF - gb->memory.io[GB_REG_TIMA]) * timer->timaPeriod;
        barrier = time_of_count(gb, next_multiple(timer->internalDiv, timer->timaPeriod) +
                                        until_overflow);
    }
    if (!including_sound)
        return barrier;
    uint32_t step = next_multiple(timer->internalDiv, sequencer_period(gb));
    return cw_tick_earlier(barrier, time_of_count(gb, step));
}

/* The core sees an event on the first of the CPU's clock edges that is not before it. */
static void step_sequencer_until(struct GB *gb, uint32_t last_count, cw_tick edge) {
    uint32_t period = sequencer_period(gb);
    for (uint32_t count = next_multiple(gb->timer.internalDiv, period);
         (int32_t)(last_count - count) >= 0; count += period) {
        cw_tick time = time_of_count(gb, count);
        cw_gb_sound_step_sequencer(gb, time + ((edge - time) & (gb->cpu->tMultiplier - 1)));
    }
}

void cw_gb_timer_catch_up(struct GB *gb, cw_tick time) {
    struct GBTimer *timer = &gb->timer;
    if (cw_tick_before(time, timer->event.when))
        return;
    uint32_t batch = batch_size(timer), first = timer->internalDiv;
    uint32_t overdue = (time - timer->event.when) / GB_DMG_DIV_PERIOD >> !gb->doubleSpeed;
    uint32_t last = next_multiple(first, batch) + (overdue & ~(batch - 1));

    step_sequencer_until(gb, last, time);
    if (timer->timaPeriod)
        gb->memory.io[GB_REG_TIMA] +=
            (last - (first & ~(timer->timaPeriod - 1))) / timer->timaPeriod;
    gb->memory.io[GB_REG_DIV] = last / COUNTS_PER_DIV;
    timer->event.when = time_of_count(gb, last + batch);
    timer->nextDiv = (int32_t)(batch * ticks_per_count(gb));
    timer->internalDiv = last;
}
