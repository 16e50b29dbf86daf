/* Loops that only wait.
 *
 * If the processor comes back to an address with the same registers, and memory has not changed, it
 * will go round in the same number of cycles until an event changes something that it reads. Whole
 * turns up to that event are skipped. The last part of a turn is run, so the event finds the
 * processor at the instruction where the core would have it.
 */
#include "drivers/mgba/gba/lane/lane.h"

enum {
    CALM_ENOUGH = 128, /* cycles without a change in memory, before a search begins */
    PATIENCE = 4096,   /* further such cycles after a search in vain */
    JUMPS_A_SEARCH = 24,
};

void cw_lane_consider_waiting(cw_lane *lane, int32_t cycles) {
    cw_lane_wait *wait = &lane->wait;
    wait->calm_cycles = lane->changed ? 0 : MIN(wait->calm_cycles + cycles, CALM_ENOUGH);
    wait->marked = false;
    lane->changed = 0;
    if (wait->calm_cycles < CALM_ENOUGH)
        wait->jumps_left = 0;
    else if (wait->jumps_left == 0)
        wait->jumps_left = JUMPS_A_SEARCH;
}

/* Returns whether there was time for any. */
static bool skip_turns(cw_lane *lane, int32_t turn_cycles) {
    cw_gba *board = lane->board;
    struct ARMCore *cpu = board->cpu;
    int32_t until = cw_gba_quiet_until(board, lane->watched);
    int32_t tick = (int32_t)(lane->next_tick - lane->gba->timing.masterCycles);
    /* A tick is no event, so nothing would then replace what a skipped event leaves on the bus. */
    if (lane->watched & CW_WATCH_TIMER && tick < until)
        until = MIN(tick, cpu->nextEvent);
    int32_t room = until - 1 - cpu->cycles;
    if (room < turn_cycles)
        return false;
    cpu->cycles += room - room % turn_cycles;
    cw_gba_coast(board, cpu->cycles);
    cpu->nextEvent = cpu->cycles + mTimingNextEvent(&lane->gba->timing);
    return true;
}

void cw_lane_note_jump(cw_lane *lane) {
    cw_lane_wait *wait = &lane->wait;
    int32_t now = lane->board->cpu->cycles;
    lane->cpu.r[ARM_PC] = 0;
    bool returned = wait->marked && lane->place == wait->head;
    if (returned && !lane->changed && wait->halt_pending == lane->gba->haltPending &&
        wait->prefetched == lane->prefetched &&
        memcmp(&wait->registers, &lane->cpu, sizeof lane->cpu) == 0) {
        wait->jumps_left = skip_turns(lane, now - wait->cycles) ? JUMPS_A_SEARCH : 0;
        wait->marked = false;
        return;
    }
    /* A turn that ends differently may still have been the first of a wait. */
    wait->jumps_left -= returned ? JUMPS_A_SEARCH / 3 : 1;
    if (wait->jumps_left <= 0 || lane->changed) {
        wait->jumps_left = 0;
        wait->calm_cycles = -PATIENCE;
    } else if (returned || !wait->marked) {
        wait->marked = true;
        wait->head = lane->place;
        wait->cycles = now;
        wait->prefetched = lane->prefetched;
        wait->halt_pending = lane->gba->haltPending;
        wait->registers = lane->cpu;
        lane->watched = 0;
    }
}
