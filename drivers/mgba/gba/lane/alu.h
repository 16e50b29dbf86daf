/* The arithmetic of the ARM7TDMI, which both instruction sets use. Callers pass constants for the
 * operation, so each switch folds to one case. */
#ifndef CW_MGBA_GBA_ALU_H
#define CW_MGBA_GBA_ALU_H

#include "drivers/mgba/gba/lane/lane.h"

/* These three are in the order of their encodings. */
typedef enum operation {
    AND,
    EOR,
    SUB,
    RSB,
    ADD,
    ADC,
    SBC,
    RSC,
    TST,
    TEQ,
    CMP,
    CMN,
    ORR,
    MOV,
    BIC,
    MVN
} operation;
typedef enum shift_kind { LSL, LSR, ASR, ROT } shift_kind;
typedef enum condition { EQ, NE, CS, CC, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE, AL } condition;

#define EACH_CONDITION(X)                                                                          \
    X(EQ) X(NE) X(CS) X(CC) X(MI) X(PL) X(VS) X(VC) X(HI) X(LS) X(GE) X(LT) X(GT) X(LE) X(AL)

CW_INLINE uint32_t bits(uint32_t word, unsigned first, unsigned count) {
    return word >> first & ((1U << count) - 1);
}

CW_INLINE uint32_t sign_extend(uint32_t value, unsigned count) {
    return (int32_t)(value << (32 - count)) >> (32 - count);
}

CW_INLINE uint32_t rotate_right(uint32_t value, unsigned amount) {
    return value >> (amount & 31) | value << (-amount & 31);
}

CW_INLINE bool holds(const cw_lane_registers *cpu, condition test) {
    bool zero = (uint32_t)cpu->result == 0, negative = cpu->result < 0;
    bool met;
    switch (test & ~1) {
    case EQ: met = zero; break;
    case CS: met = cpu->carry; break;
    case MI: met = negative; break;
    case VS: met = cpu->overflow; break;
    case HI: met = cpu->carry && !zero; break;
    case GE: met = negative == cpu->overflow; break;
    case GT: met = !zero && negative == cpu->overflow; break;
    default: met = true; break;
    }
    return met != (test & 1);
}

/* The flags as the four bits NZCV. */
CW_INLINE uint32_t flags_of(const cw_lane_registers *cpu) {
    return 8 * holds(cpu, MI) + 4 * holds(cpu, EQ) + 2 * cpu->carry + cpu->overflow;
}

CW_INLINE void set_flags(cw_lane_registers *cpu, uint32_t flags) {
    cpu->result = (flags & 8 ? INT64_MIN : 0) | !(flags & 4);
    cpu->carry = flags >> 1 & 1;
    cpu->overflow = flags & 1;
}

CW_INLINE uint32_t set_nz(cw_lane_registers *cpu, uint32_t value) {
    cpu->result = (int32_t)value;
    return value;
}

CW_INLINE uint32_t add(cw_lane_registers *cpu, uint32_t a, uint32_t b) {
    int32_t sum;
    cpu->overflow = __builtin_add_overflow((int32_t)a, (int32_t)b, &sum);
    cpu->carry = (uint32_t)sum < a;
    return set_nz(cpu, sum);
}

CW_INLINE uint32_t subtract(cw_lane_registers *cpu, uint32_t a, uint32_t b) {
    int32_t difference;
    cpu->carry = a >= b;
    cpu->overflow = __builtin_sub_overflow((int32_t)a, (int32_t)b, &difference);
    return set_nz(cpu, difference);
}

CW_INLINE uint32_t add_with_carry(cw_lane_registers *cpu, uint32_t a, uint32_t b, bool flags) {
    uint64_t wide = (uint64_t)a + b + cpu->carry;
    uint32_t sum = wide;
    if (!flags)
        return sum;
    cpu->carry = wide >> 32;
    cpu->overflow = ((a ^ sum) & (b ^ sum)) >> 31;
    return set_nz(cpu, sum);
}

CW_INLINE bool is_logical(operation what) {
    return what < SUB || what == TST || what == TEQ || what >= ORR;
}

CW_INLINE bool is_comparison(operation what) {
    return what >= TST && what <= CMN;
}

/* A logical operation leaves C to the caller, whose shifter decides it. */
CW_INLINE uint32_t operate(cw_lane_registers *cpu, operation what, uint32_t a, uint32_t b,
                           bool flags) {
    uint32_t value;
    switch (what) {
    case SUB:
    case CMP: return flags ? subtract(cpu, a, b) : a - b;
    case RSB: return flags ? subtract(cpu, b, a) : b - a;
    case ADD:
    case CMN: return flags ? add(cpu, a, b) : a + b;
    case ADC: return add_with_carry(cpu, a, b, flags);
    case SBC: return add_with_carry(cpu, a, ~b, flags);
    case RSC: return add_with_carry(cpu, b, ~a, flags);
    case AND:
    case TST: value = a & b; break;
    case EOR:
    case TEQ: value = a ^ b; break;
    case ORR: value = a | b; break;
    case MOV: value = b; break;
    case BIC: value = a & ~b; break;
    default: value = ~b; break;
    }
    return flags ? set_nz(cpu, value) : value;
}

typedef struct shifted {
    uint32_t value;
    uint32_t out; /* bit 0 is the carry */
} shifted;

/* Shifts by 1 to 32 places, given as one less. The bit that the last place drops is the carry. */
CW_INLINE shifted shift_past(shift_kind kind, uint32_t value, unsigned places_before) {
    switch (kind) {
    case LSL: value <<= places_before; return (shifted){value << 1, value >> 31};
    case LSR: value >>= places_before; return (shifted){value >> 1, value};
    case ASR: value = (int32_t)value >> places_before; return (shifted){(int32_t)value >> 1, value};
    default:
        value = rotate_right(value, places_before);
        return (shifted){rotate_right(value, 1), value};
    }
}

CW_INLINE shifted shift_by_register(const cw_lane_registers *cpu, shift_kind kind, uint32_t value,
                                    uint8_t places) {
    if (places == 0)
        return (shifted){value, cpu->carry};
    if (places <= 32 || kind == ROT)
        return shift_past(kind, value, (places - 1) & 31);
    return kind == ASR ? shift_past(ASR, value, 31) : (shifted){0, 0};
}

/* The multiplier takes a cycle for each byte of its operand that is more than a sign. */
CW_INLINE int32_t multiplier_cycles(uint32_t operand, bool is_signed) {
    if (is_signed)
        operand ^= (int32_t)operand >> 31;
    return CW_USUALLY(operand <= 0xFF) ? 1 : 2 + (operand > 0xFFFF) + (operand > 0xFFFFFF);
}

#endif
