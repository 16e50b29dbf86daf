/* Whole SM83 instructions, run on the core's machine until the lane's deadline.
 *
 * Each handler takes its opcode as a constant. It either retires the instruction, or returns false
 * having changed nothing, and the core runs it instead. */
#include "drivers/mgba/gb/registers.h"

typedef struct run {
    registers r;
    unsigned pc;
    int cycles_left;
    cw_gb_code code;
    cw_gb_lane *lane;
    uint8_t *hram;
} run;

INLINE uint8_t code_byte(const run *s, int offset) {
    return *cw_gb_byte_at(s->code.base, s->pc + offset);
}

INLINE uint16_t code_word(const run *s) {
    return code_byte(s, 1) | code_byte(s, 2) << 8;
}

INLINE bool retire(run *s, int bytes, int cycles) {
    s->pc += bytes;
    s->cycles_left -= cycles;
    return true;
}

/* Code in RAM gets an empty window here, and its own before the next fetch. */
INLINE bool jump(run *s, int bytes, int cycles, uint16_t target) {
    s->lane->jumped_from = s->pc + bytes;
    s->code = s->lane->rom_code[target / GB_SIZE_CART_BANK0];
    s->pc = target;
    s->cycles_left -= cycles;
    return true;
}

INLINE bool is_hram(unsigned address) {
    return address - GB_BASE_HRAM < GB_SIZE_HRAM;
}

/* Code in RAM reads the cartridge through the core, which remembers the byte on its bus. */
INLINE uintptr_t readable_page(const run *s, uint16_t address) {
    if (G_UNLIKELY(s->pc >= GB_BASE_VRAM) && address < GB_BASE_WORKING_RAM_BANK0)
        return 0;
    return s->lane->readable[address >> CW_GB_PAGE_BITS];
}

/* A read in the cycle after the instruction's `bytes` bytes: the value, or -1. */
INLINE int load_unmapped(run *s, uint16_t address, int bytes) {
    if (is_hram(address))
        return s->hram[address - GB_BASE_HRAM];
    s->lane->cycles_left = s->cycles_left;
    int value = cw_gb_read(s->lane, address, bytes, s->pc + bytes);
    s->cycles_left = s->lane->cycles_left;
    return value;
}

INLINE int load(run *s, uint16_t address, int bytes) {
    uintptr_t page = readable_page(s, address);
    return G_LIKELY(page) ? *cw_gb_byte_at(page, address) : load_unmapped(s, address, bytes);
}

INLINE bool store_unmapped(run *s, uint16_t address, uint8_t value, int cycle) {
    if (is_hram(address)) {
        s->hram[address - GB_BASE_HRAM] = value;
        return true;
    }
    s->lane->cycles_left = s->cycles_left;
    bool stored = cw_gb_write(s->lane, address, value, cycle);
    s->cycles_left = s->lane->cycles_left;
    /* The bank under the running code may have changed. */
    s->code.base =
        s->pc < GB_BASE_HRAM ? s->lane->readable[s->pc >> CW_GB_PAGE_BITS] : s->code.base;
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
    return is_hram(address) && is_hram(address + 1) ? &s->hram[address - GB_BASE_HRAM] : NULL;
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
    s->r.sp -= 2;
    return true;
}

INLINE bool pop_word(run *s, uint16_t *value) {
    const uint8_t *word = word_at(s, readable_page(s, s->r.sp), s->r.sp);
    if (!word)
        return false;
    memcpy(value, word, sizeof *value);
    s->r.sp += 2;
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
    int value = get_operand(s, Z(op), 1);
    return value >= 0 && set_operand(s, Y(op), value, 1) &&
           retire(s, 1, Y(op) == AT_HL || Z(op) == AT_HL ? 2 : 1);
}

INLINE bool move_immediate(run *s, int op) {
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
INLINE bool move_indirect(run *s, int op) {
    if (!transfer_a(s, op & 8, get_pair(&s->r, MIN(PAIR(op), PAIR_HL)), 1, false))
        return false;
    s->r.hl += PAIR(op) == PAIR_HL ? 1 : PAIR(op) > PAIR_HL ? -1 : 0;
    return true;
}

INLINE bool move_high(run *s, int op) {
    return transfer_a(s, op & 0x10, GB_BASE_IO | code_byte(s, 1), 2, true);
}

INLINE bool move_high_at_c(run *s, int op) {
    return transfer_a(s, op & 0x10, GB_BASE_IO | get_register(&s->r, REG_C), 1, true);
}

INLINE bool move_absolute(run *s, int op) {
    return transfer_a(s, op & 0x10, code_word(s), 3, false);
}

INLINE bool arithmetic(run *s, int op) {
    int operand = get_operand(s, Z(op), 1);
    if (operand < 0)
        return false;
    calculate(&s->r, Y(op), operand);
    return retire(s, 1, Z(op) == AT_HL ? 2 : 1);
}

INLINE bool arithmetic_immediate(run *s, int op) {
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
        r->a = ~r->a;
        r->n_and_h = FLAG_N | FLAG_H;
    } else {
        r->carry = op == 0x37 || !r->carry;
        r->n_and_h = 0;
    }
    return retire(s, 1, 1);
}

INLINE bool move_pair_immediate(run *s, int op) {
    set_pair(&s->r, PAIR(op), code_word(s));
    return retire(s, 3, 3);
}

INLINE bool count_pair(run *s, int op) {
    set_pair(&s->r, PAIR(op), get_pair(&s->r, PAIR(op)) + (op & 8 ? -1 : 1));
    return retire(s, 1, 2);
}

INLINE bool add_pair(run *s, int op) {
    add_to_hl(&s->r, get_pair(&s->r, PAIR(op)));
    return retire(s, 1, 2);
}

INLINE bool add_to_sp(run *s, int op) {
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

INLINE bool jump_relative(run *s, int op) {
    if (op != 0x18 && !holds(&s->r, Y(op)))
        return retire(s, 2, 2);
    return jump(s, 2, 3, s->pc + 2 + (int8_t)code_byte(s, 1));
}

/* Of the remaining jumps, those with an odd opcode have no condition. */
INLINE bool is_taken(const run *s, int op) {
    return op & 1 || holds(&s->r, Y(op));
}

INLINE bool jump_absolute(run *s, int op) {
    return is_taken(s, op) ? jump(s, 3, 4, code_word(s)) : retire(s, 3, 3);
}

INLINE bool call(run *s, int op) {
    if (!is_taken(s, op))
        return retire(s, 3, 3);
    uint16_t target = code_word(s);
    return push_word(s, s->pc + 3) && jump(s, 3, 6, target);
}

INLINE bool restart(run *s, int op) {
    return push_word(s, s->pc + 1) && jump(s, 1, 4, 8 * Y(op));
}

INLINE bool return_from_call(run *s, int op) {
    uint16_t target;
    if (!is_taken(s, op))
        return retire(s, 1, 2);
    /* A stack in the cartridge would leave its own byte on the bus. */
    return s->r.sp >= GB_BASE_WORKING_RAM_BANK0 && pop_word(s, &target) &&
           jump(s, 1, op & 1 ? 4 : 5, target);
}

INLINE bool return_from_interrupt(run *s) {
    cw_gb_lane *lane = s->lane;
    if (!return_from_call(s, 0xC9))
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

INLINE bool set_interrupts(run *s, bool enabled) {
    if (enabled ? !is_calm(s) : s->lane->cpu->irqPending)
        return false;
    s->lane->gb->memory.ime = enabled;
    return retire(s, 1, 1);
}

/* Retires the instruction, and still returns false: the lane sees that the CPU is halted. */
INLINE bool halt(run *s) {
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

INLINE bool prefixed(run *s) {
    int op = code_byte(s, 1);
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

/* Cases for one, two, four or eight opcodes that lie `step` apart. */
#define ONE(op, handler)                                                                           \
    case (op):                                                                                     \
        return handler(s, (op))
#define TWO(op, step, handler)                                                                     \
    ONE(op, handler);                                                                              \
    ONE((op) + (step), handler)
#define FOUR(op, step, handler)                                                                    \
    TWO(op, step, handler);                                                                        \
    TWO((op) + 2 * (step), step, handler)
#define EIGHT(op, step, handler)                                                                   \
    FOUR(op, step, handler);                                                                       \
    FOUR((op) + 4 * (step), step, handler)
#define SIXTEEN(op, handler)                                                                       \
    EIGHT(op, 1, handler);                                                                         \
    EIGHT((op) + 8, 1, handler)

INLINE bool execute(run *s) {
    switch (code_byte(s, 0)) {
        FOUR(0x01, 0x10, move_pair_immediate);
        EIGHT(0x02, 8, move_indirect);
        EIGHT(0x03, 8, count_pair);
        EIGHT(0x04, 8, count_byte);
        EIGHT(0x05, 8, count_byte);
        EIGHT(0x06, 8, move_immediate);
        EIGHT(0x07, 8, adjust_a);
        FOUR(0x09, 0x10, add_pair);
        ONE(0x18, jump_relative);
        FOUR(0x20, 8, jump_relative);
        SIXTEEN(0x40, move);
        SIXTEEN(0x50, move);
        SIXTEEN(0x60, move);
        FOUR(0x70, 1, move);
        TWO(0x74, 1, move);
        ONE(0x77, move);
        EIGHT(0x78, 1, move);
        SIXTEEN(0x80, arithmetic);
        SIXTEEN(0x90, arithmetic);
        SIXTEEN(0xA0, arithmetic);
        SIXTEEN(0xB0, arithmetic);
        FOUR(0xC0, 8, return_from_call);
        ONE(0xC9, return_from_call);
        FOUR(0xC1, 0x10, pop);
        FOUR(0xC2, 8, jump_absolute);
        ONE(0xC3, jump_absolute);
        FOUR(0xC4, 8, call);
        ONE(0xCD, call);
        FOUR(0xC5, 0x10, push);
        EIGHT(0xC6, 8, arithmetic_immediate);
        EIGHT(0xC7, 8, restart);
        TWO(0xE0, 0x10, move_high);
        TWO(0xE2, 0x10, move_high_at_c);
        TWO(0xE8, 0x10, add_to_sp);
        TWO(0xEA, 0x10, move_absolute);
    case 0x00: return retire(s, 1, 1);
    case 0x08: return store_word(s, code_word(s), s->r.sp) && retire(s, 3, 5);
    case 0x76: return halt(s);
    case 0xCB: return prefixed(s);
    case 0xD9: return return_from_interrupt(s);
    case 0xE9: return jump(s, 1, 1, s->r.hl);
    case 0xF3: return set_interrupts(s, false);
    case 0xF9: s->r.sp = s->r.hl; return retire(s, 1, 2);
    case 0xFB: return set_interrupts(s, true);
    default: return false; /* STOP, and the opcodes that lock the CPU */
    }
}

INLINE bool can_fetch(run *s) {
    if (G_LIKELY(s->pc < s->code.end))
        return true;
    s->code = cw_gb_ram_code(s->lane, s->pc);
    return s->pc < s->code.end;
}

bool cw_gb_interpret(cw_gb_lane *lane) {
    struct SM83Core *cpu = lane->cpu;
    run s = {
        .r = {.a = cpu->a, .bc = cpu->bc, .de = cpu->de, .hl = cpu->hl, .sp = cpu->sp},
        .pc = cpu->pc,
        .cycles_left = lane->cycles_left,
        .code = lane->rom_code[cpu->pc / GB_SIZE_CART_BANK0],
        .lane = lane,
        .hram = lane->gb->memory.hram,
    };
    set_flags(&s.r, cpu->f.packed);
    bool running = true;
    while (running && can_fetch(&s) && s.cycles_left > 0)
        running = execute(&s);

    cpu->a = s.r.a;
    cpu->f.packed = get_flags(&s.r);
    cpu->bc = s.r.bc;
    cpu->de = s.r.de;
    cpu->hl = s.r.hl;
    cpu->sp = s.r.sp;
    cpu->pc = s.pc;
    lane->cycles_left = s.cycles_left;
    return running && s.cycles_left <= 0;
}
