/* The turns that the lane and the core take within a frame. */
#include "drivers/mgba/gba/lane/alu.h"

static unsigned width_of(const cw_lane *lane) {
    return lane->thumb ? WORD_SIZE_THUMB : WORD_SIZE_ARM;
}

/* The addresses around `pc` to which the core would jump with no further effect. */
static void find_near(cw_lane *lane) {
    uint32_t region = lane->gba->memory.activeRegion;
    uint32_t first = region << BASE_OFFSET, end = first + (1U << BASE_OFFSET);
    if (region >= REGION_CART0)
        end = MIN(end, (first & -SIZE_CART0) + (uint32_t)lane->rom_size);
    for (int i = 0; i < lane->trap_count; i++) {
        if (lane->traps[i] < lane->pc)
            first = MAX(first, lane->traps[i] + 1);
        else
            end = MIN(end, lane->traps[i]);
    }
    lane->near = first;
    lane->near_size = lane->wait.jumps_left || end < first ? 0 : end - first;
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
    lane->code = (const uint8_t *)fetching->activeRegion;
    lane->code_mask = fetching->activeMask;
    lane->fetch_cycles = 1 + sequential;
    lane->refill_cycles = 2 + first + sequential;
    lane->break_cycles = first - sequential;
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
    if (!adopt_code(lane) || cpu->prefetch[0] != fetch(lane, lane->pc, width) ||
        cpu->prefetch[1] != fetch(lane, lane->pc + width, width))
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
    for (int i = 0; i < 2; i++)
        cpu->prefetch[i] = peek((const uint8_t *)cpu->memory.activeRegion +
                                    ((lane->pc + i * width) & cpu->memory.activeMask),
                                width);
}

static bool is_skipped(const cw_lane *lane, uint32_t address) {
    for (int i = 1; i < lane->trap_count; i++)
        if (lane->traps[i] == address)
            return true;
    return false;
}

/* Finishes a jump that is not near, with the core's help. Returns whether the lane can go on. */
static bool jump_far(cw_lane *lane) {
    struct ARMCore *cpu = lane->board->cpu;
    bool thumb = lane->target & 1;
    /* The BIOS remembers what was last fetched from it. */
    cpu->prefetch[1] = fetch(lane, lane->pc + 2 * width_of(lane), width_of(lane));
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
    if (cpu->halted || is_skipped(lane, lane->pc) || !adopt_code(lane))
        return false;
    if (lane->wait.jumps_left)
        cw_lane_note_jump(lane);
    return true;
}

/* Whenever the core looks for events, it leaves the last fetch on the open bus. */
static bool pass_events(cw_lane *lane) {
    uint32_t fetched = fetch(lane, lane->pc + width_of(lane), width_of(lane));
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
        find_near(lane);
        lane->left = cpu->nextEvent - cpu->cycles;
        cw_lane_stop why = lane->thumb ? cw_thumb_run(lane) : cw_arm_run(lane);
        cpu->cycles = cpu->nextEvent - lane->left;
        if (why == CW_LANE_FOREIGN)
            return true;
        if (why == CW_LANE_JUMP && !jump_far(lane))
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
