/* Gambatte leaves its timer and its noise generator behind while nobody looks at them, and a save
 * brings them up to date one period at a time. We undo every save, so the next would start from
 * the same place and take ever longer: milliseconds, after a quiet minute. Here a save runs of
 * which just those two results are kept. For the timer, that is what a read of TIMA does. */
#include "drivers/libretro/worker/gambatte.h"

typedef struct timer_unit {
    uintptr_t updated_cycle;
    uintptr_t reload_cycle; /* or NEVER */
    uint8_t counter;
    uint8_t modulo;
    uint8_t control;
} timer_unit;

typedef struct noise_unit {
    uintptr_t next_sample;
    uint16_t bits;
} noise_unit;

#define NEVER UINT32_MAX
enum { TIMER_ON = 0x04, TIMER_MARK = 0x1234567, NOISE_MARK = 0x7654321 };

static const uintptr_t *cpu_cycle;
static timer_unit *timer;
static noise_unit *noise;

bool cw_gambatte_find_idle_units(const uint8_t *state, size_t size) {
    g_autofree uint8_t *marked = g_memdup2(state, size);
    cw_gambatte_set(marked, "ltimaup", TIMER_MARK);
    cw_gambatte_set(marked, "lfsrctr", NOISE_MARK);
    cw_host.core.unserialize(marked, size);
    cpu_cycle = cw_gambatte_find_word(cw_gambatte_get(state, "cc"));
    timer = cw_gambatte_find_word(TIMER_MARK);
    noise = cw_gambatte_find_word(NOISE_MARK);
    return cpu_cycle && timer && timer->reload_cycle == NEVER && noise &&
           noise->bits == cw_gambatte_get(state, "lfsrreg");
}

void cw_gambatte_update_idle_units(void) {
    cw_gambatte_hold_machine();
    cw_host.core.serialize_size(); /* a save that writes nothing */
    timer_unit new_timer = *timer;
    noise_unit new_noise = *noise;
    uintptr_t rebased_cycle = *cpu_cycle; /* a save also moves the origin of the cycle count */
    cw_gambatte_put_machine_back();

    noise->next_sample = new_noise.next_sample;
    noise->bits = new_noise.bits;
    if (timer->control & TIMER_ON) {
        uintptr_t shift = *cpu_cycle - rebased_cycle;
        timer->updated_cycle = new_timer.updated_cycle + shift;
        timer->reload_cycle =
            new_timer.reload_cycle + (new_timer.reload_cycle == NEVER ? 0 : shift);
        timer->counter = new_timer.counter;
    }
}
