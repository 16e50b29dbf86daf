/* Whether a saved Game Boy's model and clocks are what a running one's can be.
 *
 * The core catches up with an overdue event one period at a time, waits for ever on a transfer that
 * is not under way, and ties its queue into a loop if it schedules an event that is in it already.
 */
#include "drivers/mgba/gb/gb.h"

#include <mgba/internal/gb/serialize.h>

typedef struct GBSerializedState core_state;

/* In ticks. SOON is twice the timer's longest batch, and too short for TIMA to run over twice. */
enum { SOON = 1024, FRAME = 2 * GB_VIDEO_TOTAL_LENGTH, TWO_CYCLES = 16, SOUND_BLOCK = 2048 };
enum { LONGEST_HDMA = 0x800 };

static bool is_due_by(uint32_t ticks_left, int32_t latest) {
    return cw_within((int32_t)ticks_left, -SOON, latest);
}

static bool video_is_plausible(const core_state *state) {
    GBSerializedVideoFlags flags = state->video.flags;
    int mode = GBSerializedVideoFlagsGetMode(flags);
    if ((mode == 1) != (state->video.ly >= GB_VIDEO_VERTICAL_PIXELS))
        return false;
    bool runs = !GBSerializedVideoFlagsIsNotModeEventScheduled(flags);
    if (!GBSerializedVideoFlagsIsNotFrameEventScheduled(flags) &&
        !is_due_by(state->video.nextFrame, FRAME))
        return false;
    if (!GBRegisterLCDCIsEnable(state->io[GB_REG_LCDC]))
        return !runs && mode != 3;
    return runs && is_due_by(state->video.nextMode, 2 * GB_VIDEO_HORIZONTAL_LENGTH);
}

/* TIMA must not run over again before its interrupt has come. It has just done so, and only a write
 * at the last moment leaves it high. */
static bool timer_is_plausible(const core_state *state) {
    int32_t interrupt_by =
        state->io[GB_REG_TIMA] < 0x10 ? TWO_CYCLES : MIN((int32_t)state->timer.nextEvent, 2);
    return is_due_by(state->timer.nextDiv, SOON) && is_due_by(state->timer.nextEvent, SOON) &&
           (!GBSerializedTimerFlagsIsIrqPending(state->timer.flags) ||
            is_due_by(state->timer.nextIRQ, interrupt_by));
}

static bool transfers_are_plausible(const core_state *state) {
    bool copying = state->memory.hdmaRemaining;
    bool begun = copying || GBSerializedMemoryFlagsIsIsHdma(state->memory.flags);
    return (!state->memory.dmaRemaining || is_due_by(state->memory.dmaNext, TWO_CYCLES)) &&
           (!copying || is_due_by(state->memory.hdmaNext, TWO_CYCLES)) &&
           copying == !!GBSerializedCpuFlagsIsBlocked(state->cpu.flags) &&
           state->memory.hdmaRemaining <= LONGEST_HDMA &&
           (!begun || cw_within(state->memory.hdmaDest, GB_BASE_VRAM, GB_BASE_WORKING_RAM_BANK0));
}

bool cw_gb_is_plausible(const core_state *state) {
    return (state->model == GB_MODEL_DMG || state->model == GB_MODEL_CGB) &&
           video_is_plausible(state) && timer_is_plausible(state) &&
           transfers_are_plausible(state) && is_due_by(state->audio.nextSample, SOUND_BLOCK) &&
           (!GBSerializedCpuFlagsIsEiPending(state->cpu.flags) ||
            is_due_by(state->cpu.eiPending, TWO_CYCLES)) &&
           cw_within(state->cpu.cycles, 0, 2 * SOON) &&
           cw_within(state->cpu.nextEvent, -SOON, FRAME);
}
