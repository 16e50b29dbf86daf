/* Skips the turns of a loop in which a program only waits.
 *
 * If a short loop stores nothing, and a whole turn has left the registers as they were, every
 * further turn does the same until something that it reads changes. Memory changes only in an
 * interrupt handler, and so not before the deadline. A device says how long its value holds. */
#include "drivers/mgba/gb/lane.h"

typedef struct instruction {
    int bytes; /* zero for one that has no place in such a loop */
    bool reads;
} instruction;

/* Loads and tests. Each takes a cycle for each of its bytes, and one more if it reads. */
static instruction decode(const uint8_t *code) {
    enum { AT_HL = 6 };
    uint8_t op = code[0];
    if (op >= 0x40 && op < 0xC0)
        return (instruction){op >> 3 != (0x70 >> 3), op % 8 == AT_HL};
    if ((op & 0xC7) == 0xC6 || ((op & 0xC7) == 0x06 && op != 0x36))
        return (instruction){2, false};
    switch (op) {
    case 0x00: /* nop */
    case 0x07: /* rlca, rrca, rla, rra, cpl, inc a, dec a */
    case 0x0F:
    case 0x17:
    case 0x1F:
    case 0x2F:
    case 0x3C:
    case 0x3D: return (instruction){1, false};
    case 0x0A: /* ld a, (bc); ld a, (de); ldh a, (c) */
    case 0x1A:
    case 0xF2: return (instruction){1, true};
    case 0xF0: return (instruction){2, true};  /* ldh a, (n) */
    case 0xFA: return (instruction){3, true};  /* ld a, (nn) */
    case 0x21: return (instruction){3, false}; /* ld hl, nn */
    case 0xCB: return (instruction){code[1] >> 6 == 1 ? 2 : 0, code[1] % 8 == AT_HL}; /* bit */
    default: return (instruction){0};
    }
}

/* The cycles that the loop's body takes, or -1 if it does more than wait. */
static int body_cycles(const uint8_t *body, int size) {
    int at = 0, reads = 0;
    bool idle = true;
    while (at < size) {
        instruction next = decode(body + at);
        if (!next.bytes)
            return -1;
        idle &= body[at] == 0x00;
        at += next.bytes;
        reads += next.reads;
    }
    return at == size && (reads || idle) ? size + reads : -1;
}

static int turns_to_skip(const cw_gb_lane *lane, cw_tick now, int turn_cycles) {
    int steady_cycles = (int32_t)(lane->wait.steady_until - now) >> lane->cycle_shift;
    return MAX(0, MIN(steady_cycles, lane->cycles_left)) / turn_cycles;
}

void cw_gb_skip_waiting(cw_gb_lane *lane, uintptr_t body, int size, int jump_cycles,
                        uint64_t registers) {
    cw_gb_wait *wait = &lane->wait;
    bool again = wait->body == body && wait->size == size;
    cw_tick now = cw_gb_now(lane);
    if (again && now - wait->turn_began == (cw_tick)wait->cycles << lane->cycle_shift) {
        if (wait->registers == registers)
            lane->cycles_left -= wait->cycles * turns_to_skip(lane, now, wait->cycles);
    } else {
        int cycles = body_cycles(cw_gb_byte_at(body, 0), size);
        if (cycles < 0) {
            wait->working_jump = body + size;
            return;
        }
        wait->cycles = cycles + jump_cycles;
    }
    wait->size = size;
    wait->body = body;
    wait->registers = registers;
    wait->turn_began = cw_gb_now(lane);
    wait->steady_until = now + CW_GB_FAR;
}
