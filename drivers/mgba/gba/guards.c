/* Bounds on what a damaged ROM can make the core do. They hold at every speed. */
#include "drivers/mgba/gba/board.h"

#include <mgba/internal/gba/bios.h>

/* The core carries out some BIOS calls at once, for as long as their arguments say, and a Huffman
 * tree without leaves never ends. A frame's calls get this many memory accesses, which unpack all
 * of a console's RAM several times over. Beyond that, they return unfinished. */
enum { BIOS_ACCESSES_A_FRAME = 1 << 23 };

static const struct ARMMemory *spend_access(struct ARMCore *cpu) {
    cw_gba *board = cw_gba_of_cpu(cpu);
    if (board->bios_accesses_left == 0)
        longjmp(board->bios_escape, 1);
    board->bios_accesses_left--;
    return &board->uncounted;
}

static uint32_t counted_load8(struct ARMCore *cpu, uint32_t address, int *cycles) {
    return spend_access(cpu)->load8(cpu, address, cycles);
}

static uint32_t counted_load16(struct ARMCore *cpu, uint32_t address, int *cycles) {
    return spend_access(cpu)->load16(cpu, address, cycles);
}

static void counted_store8(struct ARMCore *cpu, uint32_t address, int8_t value, int *cycles) {
    spend_access(cpu)->store8(cpu, address, value, cycles);
}

/* Every loop of these calls goes through one of the three functions above. */
static void call_bios_within_bounds(struct ARMCore *cpu, int number) {
    cw_gba *board = cw_gba_of_cpu(cpu);
    board->uncounted = cpu->memory;
    cpu->memory.load8 = counted_load8;
    cpu->memory.load16 = counted_load16;
    cpu->memory.store8 = counted_store8;
    if (setjmp(board->bios_escape) == 0)
        GBASwi16(cpu, number);
    cpu->memory.load8 = board->uncounted.load8;
    cpu->memory.load16 = board->uncounted.load16;
    cpu->memory.store8 = board->uncounted.store8;
}

static void call_bios_from_thumb(struct ARMCore *cpu, int number) {
    if (number <= GBA_SWI_REGISTER_RAM_RESET)
        cw_gba_note_all_ram(cw_gba_of_cpu(cpu));
    if (number >= GBA_SWI_BG_AFFINE_SET && number <= GBA_SWI_DIFF_16BIT_UNFILTER)
        call_bios_within_bounds(cpu, number);
    else
        GBASwi16(cpu, number);
}

static void call_bios_from_arm(struct ARMCore *cpu, int comment) {
    call_bios_from_thumb(cpu, comment >> 16);
}

/* A transfer that is cancelled as it starts leaves its event behind, and the core would then
 * serve channel -1. */
static void transfer(struct mTiming *timing, void *context, uint32_t cycles_late) {
    struct GBA *gba = context;
    cw_gba *board = cw_gba_of(gba);
    int channel = gba->memory.activeDMA;
    if (channel < 0)
        return;
    board->stock.transfer(timing, context, cycles_late);
    if (board->fast)
        cw_gba_hurry_transfer(board, channel);
}

/* Under some wait states the core counts SWP and LDM as taking less than no time, and a loop of
 * them would never reach the next event. No other program has more turns in a frame than it has
 * cycles. */
void cw_gba_keep_time_moving(cw_gba *board) {
    struct ARMCore *cpu = board->cpu;
    if (board->turns_left > 0)
        board->turns_left--;
    else
        cpu->cycles = MAX(cpu->cycles, cpu->nextEvent);
}

static void jump_in_core(struct ARMCore *cpu, uint32_t address) {
    cw_gba *board = cw_gba_of_cpu(cpu);
    if (cpu->nextEvent <= VIDEO_HORIZONTAL_LENGTH) /* and so not while the core serves events */
        cw_gba_keep_time_moving(board);
    board->stock.memory.setActiveRegion(cpu, address);
}

/* A load looks up the wait states of the code's region, which is -1 after a jump to nowhere. */
enum { REGION_WITHOUT_WAITS = 0xFF };

static void jump_in_load(struct ARMCore *cpu, uint32_t address) {
    cw_gba *board = cw_gba_of_cpu(cpu);
    board->stock.memory.setActiveRegion(cpu, address);
    if (board->gba->memory.activeRegion < 0)
        board->gba->memory.activeRegion = REGION_WITHOUT_WAITS;
}

bool cw_gba_load_guarded(cw_gba *board, const void *state) {
    void (*jump)(struct ARMCore *, uint32_t) = board->cpu->memory.setActiveRegion;
    board->cpu->memory.setActiveRegion = jump_in_load;
    bool loaded = board->base.mcore->loadState(board->base.mcore, state);
    board->cpu->memory.setActiveRegion = jump;
    if (board->gba->memory.activeRegion == REGION_WITHOUT_WAITS)
        board->gba->memory.activeRegion = -1;
    return loaded;
}

void cw_gba_install_guards(cw_gba *board) {
    if (!board->fast)
        board->cpu->memory.setActiveRegion = jump_in_core;
    board->cpu->irqh.swi16 = call_bios_from_thumb;
    board->cpu->irqh.swi32 = call_bios_from_arm;
    board->stock.transfer = board->gba->memory.dmaEvent.callback;
    board->gba->memory.dmaEvent.callback = transfer;
}

void cw_gba_renew_guards(cw_gba *board) {
    board->bios_accesses_left = BIOS_ACCESSES_A_FRAME;
    board->turns_left = 2 * VIDEO_TOTAL_LENGTH;
}
