/* The turns that the lane and the core take within a frame. */
#include "drivers/mgba/gba/lane/bus.h"

#include <mgba-util/memory.h>

enum { DEEPEST_STACK = 32 << 10 };

/* What the core fetches `distance` instructions after `place`. */
static uint32_t fetch(const struct ARMCore *cpu, uint32_t place, unsigned distance) {
    uint32_t address = (place & ~1U) + distance * width_at(place);
    return peek((const uint8_t *)cpu->memory.activeRegion + (address & cpu->memory.activeMask),
                width_at(place));
}

/* Takes over how fast the core fetches, if it fetches from where the lane would. */
static bool adopt_code(cw_lane *lane) {
    const struct ARMMemory *fetching = &lane->board->cpu->memory;
    const struct GBAMemory *memory = &lane->gba->memory;
    uint32_t address = lane->place & ~1U, width = width_at(lane->place);
    if ((int)(address >> BASE_OFFSET) != memory->activeRegion || address % width ||
        (fetching->activeMask & 3) != (-width & 3) ||
        cw_lane_code_at(lane, address, 3 * width) !=
            (const uint8_t *)fetching->activeRegion + (address & fetching->activeMask))
        return false;
    int32_t sequential = lane->thumb ? fetching->activeSeqCycles16 : fetching->activeSeqCycles32;
    int32_t first = lane->thumb ? fetching->activeNonseqCycles16 : fetching->activeNonseqCycles32;
    lane->fetch_cycles = 1 + sequential;
    lane->jump_cycles = lane->fetch_cycles + 2 + first + sequential + lane->toll;
    lane->break_cycles = first - sequential;
    for (unsigned word = 0; word < 2; word++) {
        lane->rom_cycles[word] = wait_states(lane, BASE_CART0, 4 * word) + 2 + lane->break_cycles;
        lane->ewram_waits[word] = wait_states(lane, BASE_WORKING_RAM, 4 * word);
    }
    lane->prefetching = address >= BASE_CART0 && memory->prefetch;
    lane->prefetch_bits = __builtin_ctz(fetching->activeSeqCycles16 | 8);
    return true;
}

/* The lane runs what is in memory, so it cannot start while the core's pipeline holds instructions
 * that have since been overwritten. */
static bool enter(cw_lane *lane) {
    const struct ARMCore *cpu = lane->board->cpu;
    uint32_t left_at = lane->place;
    lane->thumb = cpu->executionMode == MODE_THUMB;
    lane->place = cpu->gprs[ARM_PC] - width_at(lane->thumb) + lane->thumb;
    if (lane->place != left_at || lane->written_last)
        lane->interrupted = NULL;
    if (cpu->gprs[ARM_PC] & 1 || !adopt_code(lane) ||
        cpu->prefetch[0] != fetch(cpu, lane->place, 0) ||
        cpu->prefetch[1] != fetch(cpu, lane->place, 1))
        return false;
    if (lane->written_last)
        cw_lane_drop_overwritten(lane);
    memcpy(lane->cpu.r, cpu->gprs, sizeof cpu->gprs);
    set_flags(&lane->cpu, bits(cpu->cpsr.packed, 28, 4));
    lane->cpu.shifted_out = cpu->shifterCarryOut;
    lane->prefetched = lane->gba->memory.lastPrefetchedPc;
    return true;
}

/* The core's Thumb instructions leave its shifter alone, and the lane's do not. */
static void hand_back_shifter(cw_lane *lane) {
    if (!lane->thumb)
        lane->board->cpu->shifterCarryOut = (int32_t)lane->cpu.shifted_out & 1;
}

static void leave(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    memcpy(cpu->gprs, lane->cpu.r, sizeof cpu->gprs);
    cpu->gprs[ARM_PC] = (int32_t)((lane->place & ~1U) + width_at(lane->place));
    cpu->cpsr.packed = (int32_t)(bits(cpu->cpsr.packed, 0, 28) | flags_of(&lane->cpu) << 28);
    cpu->prefetch[0] = fetch(cpu, lane->place, 0);
    cpu->prefetch[1] = fetch(cpu, lane->place, 1);
    hand_back_shifter(lane);
    lane->gba->memory.lastPrefetchedPc = lane->prefetched;
}

static bool is_skipped(const cw_lane *lane, uint32_t address) {
    for (int i = 1; i < lane->trap_count; i++)
        if (lane->traps[i] == address)
            return true;
    return false;
}

static void change_instruction_set(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    hand_back_shifter(lane);
    lane->cpu.shifted_out = cpu->shifterCarryOut;
    lane->thumb = !lane->thumb;
    cpu->cpsr.t = lane->thumb;
    cpu->executionMode = lane->thumb ? MODE_THUMB : MODE_ARM;
    cpu->memory.activeMask ^= WORD_SIZE_THUMB;
    cpu->nextEvent = cpu->cycles; /* the core looks for events whenever it changes sets */
}

/* Finishes a jump with the core's help. Returns whether the lane can go on. */
static bool jump_far(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    const struct ARMMemory *fetching = &cpu->memory;
    cpu->prefetch[1] = fetch(cpu, lane->place, 2); /* the BIOS remembers its last fetch */
    if ((lane->target & 1) != lane->thumb)
        change_instruction_set(lane);
    lane->place = lane->target;
    lane->prefetched = 0;
    fetching->setActiveRegion(cpu, lane->place & ~1U);
    uint32_t waits = lane->thumb ? fetching->activeNonseqCycles16 + fetching->activeSeqCycles16
                                 : fetching->activeNonseqCycles32 + fetching->activeSeqCycles32;
    cpu->cycles += 2 + (int32_t)waits;
    return !cpu->halted && !is_skipped(lane, lane->place & ~1U) && adopt_code(lane);
}

/* Whenever the core looks for events, it leaves the last fetch on the open bus. */
static bool pass_events(cw_lane *lane) {
    const struct ARMCore *cpu = lane->board->cpu;
    uint32_t fetched = fetch(cpu, lane->place, 1);
    lane->gba->bus = lane->thumb ? fetched << 16 | fetched : fetched;
    cw_lane_consider_waiting(lane, cpu->cycles);
    return cw_gba_pass_quiet_events(lane->board);
}

/* The cycles that are left for the ops, which pay the toll if a search is on. */
static int32_t resume(cw_lane *lane) {
    const struct ARMCore *cpu = lane->board->cpu;
    int32_t toll = lane->wait.jumps_left ? CW_SEARCH_TOLL : 0;
    lane->jump_cycles += toll - lane->toll;
    lane->toll = toll;
    return cpu->nextEvent - cpu->cycles - 1;
}

static cw_stop attend(cw_lane *lane, const cw_op *op, int32_t left) {
    struct ARMCore *cpu = lane->board->cpu;
    bool tolled = left < -CW_SEARCH_TOLL / 2;
    lane->place = place_of(lane, op);
    cpu->cycles = cycles_at(cpu, tolled ? left + CW_SEARCH_TOLL : left);
    if (tolled)
        cw_lane_note_jump(lane);
    bool loud = cpu->cycles >= cpu->nextEvent && !pass_events(lane);
    lane->left = resume(lane);
    return loud ? CW_STOP_EVENT : CW_STOP_PAUSE;
}

cw_stop cw_lane_meet_events(cw_lane *lane, cw_op *op, int32_t left) {
    cw_stop why = attend(lane, op, left);
    if (why == CW_STOP_EVENT)
        lane->interrupted = op;
    if (why == CW_STOP_EVENT ||
        lane->stack_top - (uintptr_t)__builtin_frame_address(0) > DEEPEST_STACK)
        return why;
    return op->run(lane, op, lane->left);
}

/* Runs until the core is needed. Returns whether that is for the next instruction. */
static bool run_lane(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    lane->stack_top = (uintptr_t)__builtin_frame_address(0);
    cw_lane_consider_waiting(lane, 0);
    for (;;) {
        cw_op *op = g_steal_pointer(&lane->interrupted);
        if (!op) {
            cw_lane_make_room(lane);
            op = cw_lane_ops_at(lane, lane->place);
        }
        cw_stop why = op->run(lane, op, resume(lane));
        cpu->cycles = cycles_at(cpu, lane->left);
        if (why == CW_STOP_FOREIGN || why == CW_STOP_EVENT)
            return why == CW_STOP_FOREIGN;
        if (why == CW_STOP_FAR &&
            (!jump_far(lane) || (cpu->cycles >= cpu->nextEvent && !pass_events(lane))))
            return false;
    }
}

/* After a jump to a routine that turbo leaves out, the first instruction becomes `bx lr`. */
static void return_if_skipped(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    if (is_skipped(lane, lane->gba->lastJump))
        cpu->prefetch[0] = cpu->executionMode == MODE_THUMB ? 0x4770 : 0xE12FFF1E;
}

static void take_turn(cw_lane *lane) {
    lane->gba->lastJump = 0;
    bool foreign = true;
    if (enter(lane)) {
        foreign = run_lane(lane);
        leave(lane);
    }
    if (foreign) {
        ARMRun(lane->board->cpu);
        cw_gba_keep_time_moving(lane->board);
        lane->changed = 1;
        lane->interrupted = NULL;
    }
    return_if_skipped(lane);
}

void cw_gba_run_frame_in_lane(cw_gba *board) {
    struct ARMCore *cpu = board->cpu;
    uint32_t frame = board->gba->video.frameCounter;
    while (board->gba->video.frameCounter == frame) {
        if (cpu->cycles < cpu->nextEvent)
            take_turn(board->lane);
        else
            cpu->irqh.processEvents(cpu);
    }
}

void cw_gba_open_lane(cw_gba *board) {
    /* Fresh pages, which cost nothing until they are used. */
    cw_lane *lane = board->lane = anonymousMemoryMap(sizeof *lane);
    struct GBA *gba = board->gba;
    const cw_speed_hints *hints = &board->base.hints;
    bool turbo = board->base.speed == CW_SPEED_TURBO;
    lane->board = board;
    lane->gba = gba;
    lane->iwram = (uint8_t *)gba->memory.iwram;
    lane->ewram = (uint8_t *)gba->memory.wram;
    board->base.core.tracked_ram = lane->ewram;
    board->base.core.written = lane->ewram_written;
    lane->rom = (const uint8_t *)gba->memory.rom;
    lane->rom_size = gba->memory.romSize;
    cw_lane_watch_stores(lane);
    if (turbo && hints->idle_loop)
        gba->idleLoop = hints->idle_loop & ~1U;
    lane->traps[lane->trap_count++] = gba->idleLoop;
    for (int i = 0; turbo && i < CW_MAX_SKIPPED_ROUTINES; i++)
        if (hints->skip[i] & ~1U)
            lane->traps[lane->trap_count++] = hints->skip[i] & ~1U;
}

void cw_gba_close_lane(cw_gba *board) {
    if (board->lane)
        mappedMemoryFree(board->lane, sizeof *board->lane);
}
