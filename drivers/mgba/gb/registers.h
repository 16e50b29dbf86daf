/* The SM83's registers in the interpreter's own form, and its arithmetic. Everything here is
 * inlined with constant operand numbers, so that the struct lives in the host's registers. */
#ifndef CW_MGBA_GB_REGISTERS_H
#define CW_MGBA_GB_REGISTERS_H

#include "drivers/mgba/gb/lane.h"

#define INLINE static inline __attribute__((always_inline))

enum { FLAG_Z = 0x80, FLAG_N = 0x40, FLAG_H = 0x20, FLAG_C = 0x10 };

/* Operands as instructions number them. */
enum { REG_B, REG_C, REG_D, REG_E, REG_H, REG_L, AT_HL, REG_A };
enum { PAIR_BC, PAIR_DE, PAIR_HL, PAIR_SP, PAIR_AF = PAIR_SP };
enum { ADD, ADC, SUB, SBC, AND, XOR, OR, CP };
enum { RLC, RRC, RL, RR, SLA, SRA, SWAP, SRL };

/* Each is a whole word of the host, whose upper bits stay zero. */
typedef struct registers {
    unsigned a;
    unsigned nonzero; /* Z is set when this is zero */
    unsigned carry;   /* 0 or 1 */
    unsigned n_and_h; /* as in F */
    unsigned bc, de, hl, sp;
} registers;

INLINE uint8_t get_flags(const registers *r) {
    return (r->nonzero ? 0 : FLAG_Z) | r->n_and_h | r->carry * FLAG_C;
}

INLINE void set_flags(registers *r, uint8_t flags) {
    r->nonzero = ~flags & FLAG_Z;
    r->n_and_h = flags & (FLAG_N | FLAG_H);
    r->carry = (flags & FLAG_C) != 0;
}

INLINE unsigned get_pair(const registers *r, int pair) {
    return pair == PAIR_BC ? r->bc : pair == PAIR_DE ? r->de : pair == PAIR_HL ? r->hl : r->sp;
}

INLINE void set_pair(registers *r, int pair, uint16_t value) {
    switch (pair) {
    case PAIR_BC: r->bc = value; break;
    case PAIR_DE: r->de = value; break;
    case PAIR_HL: r->hl = value; break;
    default: r->sp = value; break;
    }
}

INLINE uint8_t get_register(const registers *r, int reg) {
    return reg == REG_A ? r->a : get_pair(r, reg / 2) >> (reg % 2 ? 0 : 8);
}

INLINE void set_register(registers *r, int reg, uint8_t value) {
    unsigned pair = get_pair(r, reg / 2);
    if (reg == REG_A)
        r->a = value;
    else
        set_pair(r, reg / 2, reg % 2 ? (pair & 0xFF00) | value : (pair & 0xFF) | value << 8);
}

/* NZ, Z, NC, C */
INLINE bool holds(const registers *r, int condition) {
    return (condition & 2 ? r->carry != 0 : r->nonzero == 0) == (condition & 1);
}

/* H, from a sum or difference and its two operands. */
INLINE uint8_t half_carry(unsigned left, unsigned right, unsigned result) {
    return (left ^ right ^ result) << 1 & FLAG_H;
}

INLINE void calculate(registers *r, int operation, uint8_t operand) {
    unsigned carry = operation == ADC || operation == SBC ? r->carry : 0, result;
    if (operation == AND || operation == XOR || operation == OR) {
        result = operation == AND  ? r->a & operand
                 : operation == OR ? r->a | operand
                                   : r->a ^ operand;
        r->n_and_h = operation == AND ? FLAG_H : 0;
    } else {
        bool subtracts = operation >= SUB;
        result = subtracts ? r->a - operand - carry : r->a + operand + carry;
        r->n_and_h = (subtracts ? FLAG_N : 0) | half_carry(r->a, operand, result);
    }
    r->carry = result > 0xFF;
    r->nonzero = (uint8_t)result;
    if (operation != CP)
        r->a = r->nonzero;
}

INLINE uint8_t count(registers *r, bool down, uint8_t value) {
    uint8_t result = down ? value - 1 : value + 1;
    r->n_and_h = (down ? FLAG_N : 0) | half_carry(value, 0, result);
    return r->nonzero = result;
}

INLINE uint8_t shift(registers *r, int operation, uint8_t value) {
    uint8_t top = value >> 7, bottom = value & 1, result;
    switch (operation) {
    case RLC: result = value << 1 | top; break;
    case RRC: result = value >> 1 | bottom << 7; break;
    case RL: result = value << 1 | r->carry; break;
    case RR: result = value >> 1 | r->carry << 7; break;
    case SLA: result = value << 1; break;
    case SRA: result = value >> 1 | top << 7; break;
    case SWAP: result = value << 4 | value >> 4; break;
    default: result = value >> 1; break;
    }
    r->carry = operation == SWAP ? 0 : operation % 2 ? bottom : top;
    r->n_and_h = 0;
    return r->nonzero = result;
}

INLINE void add_to_hl(registers *r, uint16_t operand) {
    unsigned sum = r->hl + operand;
    r->n_and_h = half_carry(r->hl >> 8, operand >> 8, sum >> 8);
    r->carry = sum > 0xFFFF;
    r->hl = (uint16_t)sum;
}

INLINE uint16_t offset_sp(registers *r, uint8_t offset) {
    unsigned low_sum = (r->sp & 0xFF) + offset;
    r->n_and_h = half_carry(r->sp, offset, low_sum);
    r->carry = low_sum > 0xFF;
    r->nonzero = 1;
    return r->sp + (int8_t)offset;
}

INLINE void adjust_decimal(registers *r) {
    bool subtracted = r->n_and_h & FLAG_N;
    bool low = r->n_and_h & FLAG_H || (!subtracted && (r->a & 0xF) > 9);
    r->carry |= !subtracted && r->a > 0x99;
    uint8_t correction = low * 0x06 + r->carry * 0x60;
    r->nonzero = r->a = (uint8_t)(subtracted ? r->a - correction : r->a + correction);
    r->n_and_h &= FLAG_N;
}

#endif
