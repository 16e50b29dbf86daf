/* The turns that the lane and the core take within a frame. */
#include "drivers/mgba/gba/lane/bus.h"

static unsigned width_of(const cw_lane *lane) {
    return lane->thumb ? WORD_SIZE_THUMB : WORD_SIZE_ARM;
}

/* What the core would fetch from `address`, which may lie past the end of the stretch of code. */
static uint32_t fetch_as_core(const cw_lane *lane, uint32_t address) {
    const struct ARMMemory *fetching = &lane->board->cpu->memory;
    return peek((const uint8_t *)fetching->activeRegion + (address & fetching->activeMask),
                width_of(lane));
}

/* The stretch of code around `pc`: one mirror of a memory, up to the traps on either side. */
static void find_code(cw_lane *lane) {
    const struct ARMMemory *fetching = &lane->board->cpu->memory;
    uint32_t size = MIN((fetching->activeMask | 3) + 1, 1U << BASE_OFFSET);
    uint32_t first = lane->pc & -size, last = first + size - 1;
    lane->origin = (uintptr_t)fetching->activeRegion + (first & fetching->activeMask) - first;
    for (int i = 0; i < lane->trap_count; i++) {
        if (lane->traps[i] < lane->pc)
            first = MAX(first, lane->traps[i] + 1);
        else if (lane->traps[i] > lane->pc)
            last = MIN(last, lane->traps[i] - 1);
        else
            last = first = lane->pc;
    }
    /* Code can run on into another region or past the ROM, but a jump there is another matter. */
    bool astray = (int)(lane->pc >> BASE_OFFSET) != lane->gba->memory.activeRegion ||
                  (lane->pc >= BASE_CART0 && lane->pc % SIZE_CART0 >= lane->rom_size);
    lane->code_start = astray ? lane->pc : first;
    lane->code_size = astray ? 1 : last - first + 1;
}

/* Sets how long the next run of instructions may be, and where it may jump. No instruction checks
 * for the end of the code, but each takes a cycle: so the run is kept too short to get there. */
static int32_t allow_run(cw_lane *lane, int32_t cycles) {
    if (G_UNLIKELY(lane->pc - lane->code_start >= lane->code_size))
        find_code(lane);
    uint32_t ahead = lane->code_size - (lane->pc - lane->code_start);
    cycles = MIN(cycles, (int32_t)(ahead / (2 * WORD_SIZE_ARM)) + 1);
    uint32_t margin = WORD_SIZE_ARM * cycles;
    lane->near_size =
        lane->wait.jumps_left || margin > lane->code_size ? 0 : lane->code_size - margin;
    return cycles;
}

/* Takes over where and how fast the core fetches. Fails for code in video memory or nowhere. */
static bool adopt_code(cw_lane *lane) {
    const struct ARMMemory *fetching = &lane->board->cpu->memory;
    int region = lane->gba->memory.activeRegion;
    if (region < 0 || (region > REGION_WORKING_IRAM && region < REGION_CART0) ||
        (lane->pc | fetching->activeMask) % width_of(lane))
        return false;
    int32_t sequential = lane->thumb ? fetching->activeSeqCycles16 : fetching->activeSeqCycles32;
    int32_t first = lane->thumb ? fetching->activeNonseqCycles16 : fetching->activeNonseqCycles32;
    find_code(lane);
    lane->fetch_cycles = 1 + sequential;
    lane->refill_cycles = 2 + first + sequential;
    lane->break_cycles = first - sequential;
    for (unsigned word = 0; word < 2; word++) {
        lane->rom_cycles[word] = wait_states(lane, BASE_CART0, 4 * word) + 2 + lane->break_cycles;
        lane->ewram_waits[word] = wait_states(lane, BASE_WORKING_RAM, 4 * word);
    }
    lane->prefetching = region >= REGION_CART0 && lane->gba->memory.prefetch;
    lane->prefetch_bits = __builtin_ctz(fetching->activeSeqCycles16 | 8);
    if (!lane->thumb)
        cw_arm_choose_slots(lane, region);
    return true;
}

/* The lane reads each instruction from memory as it comes to it, so it cannot start while the
 * core's pipeline holds instructions that have since been overwritten. */
static bool enter(cw_lane *lane) {
    const struct ARMCore *cpu = lane->board->cpu;
    lane->thumb = cpu->executionMode == MODE_THUMB;
    unsigned width = width_of(lane);
    lane->pc = cpu->gprs[ARM_PC] - width;
    if (!adopt_code(lane) || cpu->prefetch[0] != fetch_as_core(lane, lane->pc) ||
        cpu->prefetch[1] != fetch_as_core(lane, lane->pc + width))
        return false;
    memcpy(lane->cpu.r, cpu->gprs, sizeof lane->cpu.r);
    lane->cpu.result = (cpu->cpsr.n ? INT64_MIN : 0) | !cpu->cpsr.z;
    lane->cpu.carry = cpu->cpsr.c;
    lane->cpu.overflow = cpu->cpsr.v;
    lane->cpu.shifted_out = cpu->shifterCarryOut;
    lane->prefetched = lane->gba->memory.lastPrefetchedPc;
    return true;
}

static void leave(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    unsigned width = width_of(lane);
    uint32_t flags = holds(&lane->cpu, MI) << 3 | holds(&lane->cpu, EQ) << 2 |
                     lane->cpu.carry << 1 | lane->cpu.overflow;
    memcpy(cpu->gprs, lane->cpu.r, sizeof cpu->gprs);
    cpu->gprs[ARM_PC] = (int32_t)(lane->pc + width);
    cpu->cpsr.packed = (int32_t)(bits(cpu->cpsr.packed, 0, 28) | flags << 28);
    cpu->shifterCarryOut = (int32_t)lane->cpu.shifted_out & 1;
    lane->gba->memory.lastPrefetchedPc = lane->prefetched;
    cpu->prefetch[0] = fetch_as_core(lane, lane->pc);
    cpu->prefetch[1] = fetch_as_core(lane, lane->pc + width);
}

static bool is_skipped(const cw_lane *lane, uint32_t address) {
    for (int i = 1; i < lane->trap_count; i++)
        if (lane->traps[i] == address)
            return true;
    return false;
}

/* Finishes a jump out of the stretch of code, with the core's help. Returns whether the lane can go
 * on. */
static bool jump_far(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    bool thumb = lane->target & 1;
    /* The BIOS remembers what was last fetched from it. */
    cpu->prefetch[1] = fetch_as_core(lane, lane->pc + 2 * width_of(lane));
    if (thumb != lane->thumb) {
        cpu->cpsr.t = lane->thumb = thumb;
        cpu->executionMode = thumb ? MODE_THUMB : MODE_ARM;
        cpu->memory.activeMask = (cpu->memory.activeMask & ~2U) | thumb << 1;
        cpu->nextEvent = cpu->cycles; /* the core looks for events whenever it changes sets */
    }
    lane->pc = lane->target & ~1U;
    lane->prefetched = 0;
    const struct ARMMemory *fetching = &cpu->memory;
    fetching->setActiveRegion(cpu, lane->pc);
    cpu->cycles +=
        2 + (int32_t)(thumb ? fetching->activeNonseqCycles16 + fetching->activeSeqCycles16
                            : fetching->activeNonseqCycles32 + fetching->activeSeqCycles32);
    return !cpu->halted && !is_skipped(lane, lane->pc) && adopt_code(lane);
}

static bool finish_jump(cw_lane *lane) {
    uint32_t target = lane->target - lane->thumb;
    if (target % width_of(lane) == 0 && target - lane->code_start < lane->code_size &&
        lane->code_size > 1) {
        lane->pc = target;
        lane->prefetched = 0;
        lane->board->cpu->cycles += lane->refill_cycles;
    } else if (!jump_far(lane)) {
        return false;
    }
    if (lane->wait.jumps_left)
        cw_lane_note_jump(lane);
    return true;
}

/* Whenever the core looks for events, it leaves the last fetch on the open bus. */
static bool pass_events(cw_lane *lane) {
    uint32_t fetched = fetch_as_core(lane, lane->pc + width_of(lane));
    lane->gba->bus = lane->thumb ? fetched << 16 | fetched : fetched;
    cw_lane_consider_waiting(lane, lane->board->cpu->cycles);
    return cw_gba_pass_quiet_events(lane->board);
}

/* Runs until the core is needed. Returns whether that is for the next instruction. */
static bool run_lane(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    cw_lane_consider_waiting(lane, 0);
    for (;;) {
        if (cpu->cycles >= cpu->nextEvent && !pass_events(lane))
            return false;
        lane->left = allow_run(lane, cpu->nextEvent - cpu->cycles) - 1;
        int32_t last_cycle = cpu->cycles + lane->left;
        lane->last_cycle = lane->gba->timing.masterCycles + last_cycle;
        cw_lane_stop why = lane->thumb ? cw_thumb_run(lane) : cw_arm_run(lane);
        cpu->cycles = last_cycle - lane->left;
        if (why == CW_LANE_FOREIGN)
            return true;
        if (why == CW_LANE_JUMP && !finish_jump(lane))
            return false;
    }
}

/* After a jump to a routine that turbo leaves out, the first instruction becomes `bx lr`. */
static void return_if_skipped(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    if (is_skipped(lane, lane->gba->lastJump))
        cpu->prefetch[0] = cpu->executionMode == MODE_THUMB ? 0x4770 : 0xE12FFF1E;
}

void cw_gba_run_in_lane(cw_gba *board) {
    cw_lane *lane = board->lane;
    struct ARMCore *cpu = board->cpu;
    board->gba->lastJump = 0;
    bool foreign = true;
    if (enter(lane)) {
        foreign = run_lane(lane);
        leave(lane);
    }
    if (foreign) {
        ARMRun(cpu);
        lane->changed = 1;
    }
    return_if_skipped(lane);
}

void cw_gba_open_lane(cw_gba *board) {
    cw_lane *lane = board->lane = g_new0(cw_lane, 1);
    struct GBA *gba = board->gba;
    const cw_speed_hints *hints = &board->base.hints;
    bool turbo = board->base.speed == CW_SPEED_TURBO;
    lane->board = board;
    lane->gba = gba;
    lane->iwram = (uint8_t *)gba->memory.iwram;
    lane->ewram = (uint8_t *)gba->memory.wram;
    lane->rom = (const uint8_t *)gba->memory.rom;
    lane->rom_size = gba->memory.romSize;
    cw_arm_prepare_slots(lane);
    if (turbo && hints->idle_loop)
        gba->idleLoop = hints->idle_loop & ~1U;
    lane->traps[lane->trap_count++] = gba->idleLoop;
    for (int i = 0; turbo && i < CW_MAX_SKIPPED_ROUTINES; i++)
        if (hints->skip[i] & ~1U)
            lane->traps[lane->trap_count++] = hints->skip[i] & ~1U;
}
