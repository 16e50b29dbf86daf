/* Whole SM83 instructions, run on the core's machine until the lane's deadline.
 *
 * Each handler takes its opcode as a constant. It either retires the instruction, or returns false
 * having changed nothing, and the core runs it instead. */
#include "drivers/mgba/gb/registers.h"

typedef struct run {
    registers r;
    uintptr_t ip;  /* where the instruction lies in the host: `lane->code_base` plus its address */
    uintptr_t end; /* of the window that holds it */
    int cycles_left;
    cw_gb_lane *lane;
} run;

INLINE unsigned pc_of(const run *s) {
    return s->ip - s->lane->code_base;
}

INLINE void enter(run *s, cw_gb_code code, unsigned pc) {
    s->lane->code_base = code.base;
    s->ip = code.base + pc;
    s->end = code.end;
}

INLINE uint8_t code_byte(const run *s, int offset) {
    return *cw_gb_byte_at(s->ip, offset);
}

INLINE uint16_t code_word(const run *s) {
    return code_byte(s, 1) | code_byte(s, 2) << 8;
}

INLINE bool retire(run *s, int bytes, int cycles) {
    s->ip += bytes;
    s->cycles_left -= cycles;
    return true;
}

/* A jump into or out of RAM finds an empty window here, and the right one before the next fetch. */
INLINE bool jump(run *s, int bytes, int cycles, uint16_t target) {
    cw_gb_code code = s->lane->rom_code[target / GB_SIZE_CART_BANK0];
    s->lane->jumped_from = pc_of(s) + bytes;
    enter(s, code, target);
    s->cycles_left -= cycles;
    return true;
}

INLINE bool is_hram(unsigned address) {
    return address - GB_BASE_HRAM < GB_SIZE_HRAM;
}

INLINE uint8_t *hram_at(const run *s, unsigned address) {
    return cw_gb_byte_at(s->lane->hram_base, address);
}

INLINE uintptr_t readable_page(const run *s, uint16_t address) {
    return s->lane->readable[address >> CW_GB_PAGE_BITS];
}

/* A read in the cycle after the instruction's `bytes` bytes: the value, or -1. */
INLINE int load_unmapped(run *s, uint16_t address, int bytes) {
    if (is_hram(address))
        return *hram_at(s, address);
    s->lane->cycles_left = s->cycles_left;
    int value = cw_gb_read(s->lane, address, bytes, pc_of(s) + bytes);
    s->cycles_left = s->lane->cycles_left;
    return value;
}

INLINE int load(run *s, uint16_t address, int bytes) {
    uintptr_t page = readable_page(s, address);
    return G_LIKELY(page) ? *cw_gb_byte_at(page, address) : load_unmapped(s, address, bytes);
}

INLINE bool store_unmapped(run *s, uint16_t address, uint8_t value, int cycle) {
    if (is_hram(address)) {
        *hram_at(s, address) = value;
        return true;
    }
    s->lane->cycles_left = s->cycles_left;
    bool stored = cw_gb_write(s->lane, address, value, cycle);
    s->cycles_left = s->lane->cycles_left;
    if (G_UNLIKELY(s->lane->remapped)) /* the bank under the running code may have changed */
        s->end = 0;
    return stored;
}

INLINE bool store(run *s, uint16_t address, uint8_t value, int cycle) {
    uintptr_t page = s->lane->writable[address >> CW_GB_PAGE_BITS];
    if (G_UNLIKELY(!page))
        return store_unmapped(s, address, value, cycle);
    *cw_gb_byte_at(page, address) = value;
    return true;
}

/* Two neighbouring bytes of plain memory, or NULL. */
INLINE uint8_t *word_at(const run *s, uintptr_t page, uint16_t address) {
    if (G_LIKELY(page && (address + 1) % (1 << CW_GB_PAGE_BITS) != 0))
        return cw_gb_byte_at(page, address);
    return is_hram(address) && is_hram(address + 1) ? hram_at(s, address) : NULL;
}

INLINE bool store_word(run *s, uint16_t address, uint16_t value) {
    uint8_t *word = word_at(s, s->lane->writable[address >> CW_GB_PAGE_BITS], address);
    if (word)
        memcpy(word, &value, sizeof value);
    return word;
}

INLINE bool push_word(run *s, uint16_t value) {
    if (!store_word(s, s->r.sp - 2, value))
        return false;
    s->r.sp = (uint16_t)(s->r.sp - 2);
    return true;
}

INLINE bool pop_word(run *s, uint16_t *value) {
    const uint8_t *word = word_at(s, readable_page(s, s->r.sp), s->r.sp);
    if (!word)
        return false;
    memcpy(value, word, sizeof *value);
    s->r.sp = (uint16_t)(s->r.sp + 2);
    return true;
}

/* The fields of an opcode: xxyyyzzz, with yyy also read as pp and one more bit. */
#define Y(op) ((op) >> 3 & 7)
#define Z(op) ((op)&7)
#define PAIR(op) ((op) >> 4 & 3)

INLINE int get_operand(run *s, int reg, int bytes) {
    return reg == AT_HL ? load(s, s->r.hl, bytes) : get_register(&s->r, reg);
}

INLINE bool set_operand(run *s, int reg, uint8_t value, int cycle) {
    if (reg == AT_HL)
        return store(s, s->r.hl, value, cycle);
    set_register(&s->r, reg, value);
    return true;
}

/* For an operand that will be written back, which must then not fail. */
INLINE int get_operand_to_modify(run *s, int reg, int bytes) {
    if (reg == AT_HL && s->r.hl >= GB_BASE_IO && !is_hram(s->r.hl) && !cw_gb_always_writes(s->r.hl))
        return -1;
    return get_operand(s, reg, bytes);
}

INLINE bool move(run *s, int op) {
    if (op == CW_GB_BREAKPOINT && s->lane->watcher)
        return false;
    int value = get_operand(s, Z(op), 1);
    return value >= 0 && set_operand(s, Y(op), value, 1) &&
           retire(s, 1, Y(op) == AT_HL || Z(op) == AT_HL ? 2 : 1);
}

INLINE bool set_byte(run *s, int op) {
    return set_operand(s, Y(op), code_byte(s, 1), 2) && retire(s, 2, Y(op) == AT_HL ? 3 : 2);
}

INLINE bool transfer_a(run *s, bool loads, uint16_t address, int bytes, bool is_high_page) {
    if (loads) {
        int value = is_high_page ? load_unmapped(s, address, bytes) : load(s, address, bytes);
        if (value < 0)
            return false;
        s->r.a = value;
    } else if (!(is_high_page ? store_unmapped(s, address, s->r.a, bytes)
                              : store(s, address, s->r.a, bytes))) {
        return false;
    }
    return retire(s, bytes, bytes + 1);
}

/* Between A and (BC), (DE), (HL+) or (HL-). */
INLINE bool indirect(run *s, int op) {
    if (!transfer_a(s, op & 8, get_pair(&s->r, MIN(PAIR(op), PAIR_HL)), 1, false))
        return false;
    if (PAIR(op) >= PAIR_HL)
        set_pair(&s->r, PAIR_HL, s->r.hl + (PAIR(op) == PAIR_HL ? 1 : -1));
    return true;
}

INLINE bool high(run *s, int op) {
    return transfer_a(s, op & 0x10, GB_BASE_IO | code_byte(s, 1), 2, true);
}

INLINE bool high_c(run *s, int op) {
    return transfer_a(s, op & 0x10, GB_BASE_IO | get_register(&s->r, REG_C), 1, true);
}

INLINE bool absolute(run *s, int op) {
    return transfer_a(s, op & 0x10, code_word(s), 3, false);
}

INLINE bool alu(run *s, int op) {
    int operand = get_operand(s, Z(op), 1);
    if (operand < 0)
        return false;
    calculate(&s->r, Y(op), operand);
    return retire(s, 1, Z(op) == AT_HL ? 2 : 1);
}

INLINE bool alu_byte(run *s, int op) {
    calculate(&s->r, Y(op), code_byte(s, 1));
    return retire(s, 2, 2);
}

INLINE bool count_byte(run *s, int op) {
    int value = get_operand_to_modify(s, Y(op), 1);
    return value >= 0 && set_operand(s, Y(op), count(&s->r, op & 1, value), 2) &&
           retire(s, 1, Y(op) == AT_HL ? 3 : 1);
}

/* RLCA, RRCA, RLA, RRA, DAA, CPL, SCF, CCF */
INLINE bool adjust_a(run *s, int op) {
    registers *r = &s->r;
    if (Y(op) <= RR) {
        r->a = shift(r, Y(op), r->a);
        r->nonzero = 1;
    } else if (op == 0x27) {
        adjust_decimal(r);
    } else if (op == 0x2F) {
        r->a ^= 0xFF;
        r->n_and_h = FLAG_N | FLAG_H;
    } else {
        r->carry = op == 0x37 || !r->carry;
        r->n_and_h = 0;
    }
    return retire(s, 1, 1);
}

INLINE bool set_wide(run *s, int op) {
    set_pair(&s->r, PAIR(op), code_word(s));
    return retire(s, 3, 3);
}

INLINE bool count_wide(run *s, int op) {
    set_pair(&s->r, PAIR(op), get_pair(&s->r, PAIR(op)) + (op & 8 ? -1 : 1));
    return retire(s, 1, 2);
}

INLINE bool add_wide(run *s, int op) {
    add_to_hl(&s->r, get_pair(&s->r, PAIR(op)));
    return retire(s, 1, 2);
}

INLINE bool add_sp(run *s, int op) {
    set_pair(&s->r, op == 0xE8 ? PAIR_SP : PAIR_HL, offset_sp(&s->r, code_byte(s, 1)));
    return retire(s, 2, op == 0xE8 ? 4 : 3);
}

INLINE bool push(run *s, int op) {
    const registers *r = &s->r;
    return push_word(s, PAIR(op) == PAIR_AF ? r->a << 8 | get_flags(r) : get_pair(r, PAIR(op))) &&
           retire(s, 1, 4);
}

INLINE bool pop(run *s, int op) {
    uint16_t value;
    if (!pop_word(s, &value))
        return false;
    if (PAIR(op) == PAIR_AF) {
        s->r.a = value >> 8;
        set_flags(&s->r, value);
    } else {
        set_pair(&s->r, PAIR(op), value);
    }
    return retire(s, 1, 3);
}

/* After a jump back over `size` bytes, all in one window. */
INLINE void come_round(run *s, int size, int jump_cycles) {
    cw_gb_lane *lane = s->lane;
    const registers *r = &s->r;
    if (G_LIKELY((unsigned)size > CW_GB_LONGEST_WAIT || s->ip + size == lane->wait.working_jump))
        return;
    lane->cycles_left = s->cycles_left;
    cw_gb_skip_waiting(lane, s->ip, size, jump_cycles,
                       (uint64_t)(r->a << 8 | get_flags(r)) << 48 | (uint64_t)r->bc << 32 |
                           r->de << 16 | r->hl);
    s->cycles_left = lane->cycles_left;
}

/* Within a page, the window stays the same. Of the last page, only high RAM has one. */
INLINE bool jump_nearby(run *s, int bytes, int cycles, unsigned target) {
    const unsigned last_page = GB_REGION_OTHER << CW_GB_PAGE_BITS, pc = pc_of(s);
    if (G_UNLIKELY((pc ^ target) >> CW_GB_PAGE_BITS ||
                   (target >= last_page && target < GB_BASE_HRAM)))
        return jump(s, bytes, cycles, target);
    retire(s, (int)(target - pc), cycles);
    come_round(s, (int)(pc - target), cycles);
    return true;
}

INLINE bool branch(run *s, int op) {
    if (op != 0x18 && !holds(&s->r, Y(op)))
        return retire(s, 2, 2);
    return jump_nearby(s, 2, 3, pc_of(s) + 2 + (int8_t)code_byte(s, 1));
}

/* Of the remaining jumps, those with an odd opcode have no condition. */
INLINE bool is_taken(const run *s, int op) {
    return op & 1 || holds(&s->r, Y(op));
}

INLINE bool jump_to(run *s, int op) {
    return is_taken(s, op) ? jump_nearby(s, 3, 4, code_word(s)) : retire(s, 3, 3);
}

INLINE bool call(run *s, int op) {
    if (!is_taken(s, op))
        return retire(s, 3, 3);
    uint16_t target = code_word(s);
    return push_word(s, pc_of(s) + 3) && jump(s, 3, 6, target);
}

INLINE bool restart(run *s, int op) {
    return push_word(s, pc_of(s) + 1) && jump(s, 1, 4, 8 * Y(op));
}

INLINE bool ret(run *s, int op) {
    uint16_t target;
    if (!is_taken(s, op))
        return retire(s, 1, 2);
    /* A stack in the cartridge would leave its own byte on the bus. */
    return s->r.sp >= GB_BASE_WORKING_RAM_BANK0 && pop_word(s, &target) &&
           jump(s, 1, op & 1 ? 4 : 5, target);
}

INLINE bool reti(run *s, int op) {
    cw_gb_lane *lane = s->lane;
    if (!ret(s, op))
        return false;
    lane->gb->memory.ime = true;
    if (cw_gb_interrupt_is_requested(lane->gb)) {
        lane->cpu->irqPending = true;
        lane->cycles_left = s->cycles_left;
        cw_gb_lane_aim(lane);
        s->cycles_left = lane->cycles_left;
    }
    return true;
}

/* EI and HALT are simple only if no interrupt is waiting, and none comes before they end. */
INLINE bool is_calm(const run *s) {
    return s->cycles_left > 1 && !cw_gb_interrupt_is_requested(s->lane->gb);
}

INLINE bool set_ime(run *s, int op) {
    bool enabled = op == 0xFB;
    if (enabled ? !is_calm(s) : s->lane->cpu->irqPending)
        return false;
    s->lane->gb->memory.ime = enabled;
    return retire(s, 1, 1);
}

/* Retires the instruction, and still returns false: the lane sees that the CPU is halted. */
INLINE bool halt(run *s, int op G_GNUC_UNUSED) {
    cw_gb_lane *lane = s->lane;
    if (is_calm(s) && lane->may_halt && cw_gb_halt_is_punctual(lane->gb))
        lane->cpu->halted = retire(s, 1, 1);
    return false;
}

/* The instructions after 0xCB. Only the operand is a constant here. */
INLINE bool bits(run *s, int reg, int op) {
    enum { SHIFT, TEST, RESET, SET };
    uint8_t bit = 1 << Y(op);
    int value = op >> 6 == TEST ? get_operand(s, reg, 2) : get_operand_to_modify(s, reg, 2);
    if (value < 0)
        return false;
    switch (op >> 6) {
    case TEST:
        s->r.nonzero = value & bit;
        s->r.n_and_h = FLAG_H;
        return retire(s, 2, reg == AT_HL ? 3 : 2);
    case SHIFT: value = shift(&s->r, Y(op), value); break;
    case RESET: value &= ~bit; break;
    default: value |= bit; break;
    }
    return set_operand(s, reg, value, 3) && retire(s, 2, reg == AT_HL ? 4 : 2);
}

INLINE bool prefixed(run *s, int op) {
    op = code_byte(s, 1);
    switch (Z(op)) {
    case REG_B: return bits(s, REG_B, op);
    case REG_C: return bits(s, REG_C, op);
    case REG_D: return bits(s, REG_D, op);
    case REG_E: return bits(s, REG_E, op);
    case REG_H: return bits(s, REG_H, op);
    case REG_L: return bits(s, REG_L, op);
    case AT_HL: return bits(s, AT_HL, op);
    default: return bits(s, REG_A, op);
    }
}

INLINE bool nop(run *s, int op G_GNUC_UNUSED) {
    return retire(s, 1, 1);
}

INLINE bool store_sp(run *s, int op G_GNUC_UNUSED) {
    return store_word(s, code_word(s), s->r.sp) && retire(s, 3, 5);
}

INLINE bool set_sp(run *s, int op G_GNUC_UNUSED) {
    s->r.sp = s->r.hl;
    return retire(s, 1, 2);
}

INLINE bool jump_hl(run *s, int op G_GNUC_UNUSED) {
    return jump(s, 1, 1, s->r.hl);
}

/* STOP, and the opcodes that lock the CPU. */
INLINE bool refuse(run *s G_GNUC_UNUSED, int op G_GNUC_UNUSED) {
    return false;
}

/* The handlers of all opcodes, eight to a row. A row's number is their first two octal digits. */
#define OPCODES(ROW)                                                                               \
    ROW(00, nop, set_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)       \
    ROW(01, store_sp, add_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)  \
    ROW(02, refuse, set_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)    \
    ROW(03, branch, add_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)    \
    ROW(04, branch, set_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)    \
    ROW(05, branch, add_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)    \
    ROW(06, branch, set_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)    \
    ROW(07, branch, add_wide, indirect, count_wide, count_byte, count_byte, set_byte, adjust_a)    \
    ROW(10, move, move, move, move, move, move, move, move)                                        \
    ROW(11, move, move, move, move, move, move, move, move)                                        \
    ROW(12, move, move, move, move, move, move, move, move)                                        \
    ROW(13, move, move, move, move, move, move, move, move)                                        \
    ROW(14, move, move, move, move, move, move, move, move)                                        \
    ROW(15, move, move, move, move, move, move, move, move)                                        \
    ROW(16, move, move, move, move, move, move, halt, move)                                        \
    ROW(17, move, move, move, move, move, move, move, move)                                        \
    ROW(20, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(21, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(22, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(23, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(24, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(25, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(26, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(27, alu, alu, alu, alu, alu, alu, alu, alu)                                                \
    ROW(30, ret, pop, jump_to, jump_to, call, push, alu_byte, restart)                             \
    ROW(31, ret, ret, jump_to, prefixed, call, call, alu_byte, restart)                            \
    ROW(32, ret, pop, jump_to, refuse, call, push, alu_byte, restart)                              \
    ROW(33, ret, reti, jump_to, refuse, call, refuse, alu_byte, restart)                           \
    ROW(34, high, pop, high_c, refuse, refuse, push, alu_byte, restart)                            \
    ROW(35, add_sp, jump_hl, absolute, refuse, refuse, refuse, alu_byte, restart)                  \
    ROW(36, high, pop, high_c, set_ime, refuse, push, alu_byte, restart)                           \
    ROW(37, add_sp, set_sp, absolute, set_ime, refuse, refuse, alu_byte, restart)

#define ADDRESSES(row, ...)                                                                        \
    &&op##row##0, &&op##row##1, &&op##row##2, &&op##row##3, &&op##row##4, &&op##row##5,            \
        &&op##row##6, &&op##row##7,

/* Whether the instruction's purpose is, as a rule, to set Z for a jump. */
INLINE bool is_test(int op) {
    bool is_logic = (op >> 6 == 2 || (op >> 6 == 3 && Z(op) == 6)) && (Y(op) == AND || Y(op) >= OR);
    return is_logic || op == 0xCB || (op >> 6 == 0 && Z(op) == 5);
}

/* Each instruction jumps straight to the next, which the host predicts better than one switch.
 * A plain branch is cheaper still, so the usual successors are tried first. */
#define NEXT(op)                                                                                   \
    if (G_UNLIKELY(s.cycles_left <= 0 || s.ip >= s.end))                                           \
        goto pause;                                                                                \
    if (is_test(op) && code_byte(&s, 0) == 0040)                                                   \
        goto op040;                                                                                \
    if (is_test(op) && code_byte(&s, 0) == 0050)                                                   \
        goto op050;                                                                                \
    goto *HANDLERS[code_byte(&s, 0)];

#define HANDLE(octal, handler)                                                                     \
    op##octal : if (G_UNLIKELY(!handler(&s, 0##octal))) goto refused;                              \
    NEXT(0##octal)

#define BODIES(row, h0, h1, h2, h3, h4, h5, h6, h7)                                                \
    HANDLE(row##0, h0)                                                                             \
    HANDLE(row##1, h1)                                                                             \
    HANDLE(row##2, h2)                                                                             \
    HANDLE(row##3, h3) HANDLE(row##4, h4) HANDLE(row##5, h5) HANDLE(row##6, h6) HANDLE(row##7, h7)

INLINE run begin(cw_gb_lane *lane) {
    const struct SM83Core *cpu = lane->cpu;
    run s = {.r = {.a = cpu->a, .bc = cpu->bc, .de = cpu->de, .hl = cpu->hl, .sp = cpu->sp},
             .cycles_left = lane->cycles_left,
             .lane = lane};
    set_flags(&s.r, cpu->f.packed);
    lane->wait.body = 0; /* a turn that the deadline cut in two proves nothing */
    enter(&s, cw_gb_find_code(lane, cpu->pc), cpu->pc);
    return s;
}

INLINE void finish(const run *s) {
    struct SM83Core *cpu = s->lane->cpu;
    cpu->a = s->r.a;
    cpu->f.packed = get_flags(&s->r);
    cpu->bc = s->r.bc;
    cpu->de = s->r.de;
    cpu->hl = s->r.hl;
    cpu->sp = s->r.sp;
    cpu->pc = pc_of(s);
    s->lane->cycles_left = s->cycles_left;
}

bool cw_gb_interpret(cw_gb_lane *lane) {
    static const void *const HANDLERS[256] = {OPCODES(ADDRESSES)};
    run s = begin(lane);
    NEXT(0);
    OPCODES(BODIES)
pause:
    if (s.ip >= s.end)
        enter(&s, cw_gb_find_code(lane, pc_of(&s)), pc_of(&s));
    if (s.cycles_left <= 0) {
        finish(&s);
        return true;
    }
    if (s.ip < s.end)
        goto *HANDLERS[code_byte(&s, 0)];
refused:
    finish(&s);
    return false;
}
