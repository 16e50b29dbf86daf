/* Thumb instructions. Their fields are so cheap to take apart that nothing is cached. */
#include "drivers/mgba/gba/lane/bus.h"

enum { WIDTH = 2 };

typedef cw_lane_stop handler(cw_lane *lane, uint32_t pc, int32_t left, uint32_t opcode);
static handler *const HANDLERS[1 << 10]; /* by the top ten bits */

#define INSTRUCTION(name)                                                                          \
    static cw_lane_stop name(cw_lane *lane, uint32_t pc, int32_t left, uint32_t opcode)
/* One of a family of instructions, which differ in the constants that `shape` is given. */
#define VARIANT(name, shape, ...)                                                                  \
    INSTRUCTION(name) {                                                                            \
        return shape(lane, pc, left, opcode, __VA_ARGS__);                                         \
    }
#define SHAPE(name, ...)                                                                           \
    CW_INLINE cw_lane_stop name(cw_lane *lane, uint32_t pc, int32_t left, uint32_t opcode,         \
                                __VA_ARGS__)
/* The same for one that reaches memory. Its shape is told where to look and what to call next. */
#define ACCESS(name, shape, ...)                                                                   \
    __attribute__((noinline)) VARIANT(name##_anywhere, shape, ANYWHERE, foreign, __VA_ARGS__)      \
        VARIANT(name, shape, COMMON, name##_anywhere, __VA_ARGS__)
#define ACCESS_SHAPE(name, ...) SHAPE(name, reach where, handler *otherwise, __VA_ARGS__)
/* The low register that three bits of the opcode name. */
#define LOW(first_bit) (lane->cpu.r[bits(opcode, first_bit, 3)])

CW_INLINE cw_lane_stop run_at(cw_lane *lane, uint32_t pc, int32_t left) {
    if (G_UNLIKELY(left < 0))
        return stop(lane, pc, left, CW_LANE_DUE);
    uint32_t opcode = fetch(lane, pc, WIDTH);
    return HANDLERS[opcode >> 6](lane, pc, left, opcode);
}

CW_INLINE cw_lane_stop next(cw_lane *lane, uint32_t pc, int32_t left) {
    return run_at(lane, pc + WIDTH, left - lane->fetch_cycles);
}

CW_INLINE cw_lane_stop jump(cw_lane *lane, uint32_t pc, int32_t left, uint32_t target) {
    left -= lane->fetch_cycles;
    if (G_UNLIKELY(!is_near(lane, target)))
        return stop_to_jump(lane, pc, left, target | 1);
    lane->prefetched = 0;
    return run_at(lane, target, left - lane->refill_cycles);
}

INSTRUCTION(foreign) {
    (void)opcode;
    return stop(lane, pc, left, CW_LANE_FOREIGN);
}

/* Arithmetic */

SHAPE(shift_by_constant, shift_kind kind) {
    shifted result = shift_past(kind, LOW(3), bits(opcode - (1 << 6), 6, 5)); /* 0 means 32 */
    lane->cpu.carry = result.out & 1;
    LOW(0) = set_nz(&lane->cpu, result.value);
    return next(lane, pc, left);
}
VARIANT(lsl_constant, shift_by_constant, LSL)
VARIANT(lsr_constant, shift_by_constant, LSR)
VARIANT(asr_constant, shift_by_constant, ASR)

INSTRUCTION(move_low) {
    LOW(0) = set_nz(&lane->cpu, LOW(3));
    return next(lane, pc, left);
}

SHAPE(three_operands, operation what, bool constant) {
    LOW(0) = operate(&lane->cpu, what, LOW(3), constant ? bits(opcode, 6, 3) : LOW(6), true);
    return next(lane, pc, left);
}
VARIANT(add_registers, three_operands, ADD, false)
VARIANT(sub_registers, three_operands, SUB, false)
VARIANT(add_small, three_operands, ADD, true)
VARIANT(sub_small, three_operands, SUB, true)

CW_INLINE void operate_in_place(cw_lane *lane, operation what, uint32_t *first, uint32_t second) {
    uint32_t value = operate(&lane->cpu, what, *first, second, true);
    if (!is_comparison(what))
        *first = value;
}

SHAPE(with_byte, operation what) {
    operate_in_place(lane, what, &LOW(8), bits(opcode, 0, 8));
    return next(lane, pc, left);
}
VARIANT(mov_byte, with_byte, MOV)
VARIANT(cmp_byte, with_byte, CMP)
VARIANT(add_byte, with_byte, ADD)
VARIANT(sub_byte, with_byte, SUB)

SHAPE(with_register, operation what) {
    operate_in_place(lane, what, &LOW(0), LOW(3));
    return next(lane, pc, left);
}
VARIANT(and_low, with_register, AND)
VARIANT(eor_low, with_register, EOR)
VARIANT(adc_low, with_register, ADC)
VARIANT(sbc_low, with_register, SBC)
VARIANT(tst_low, with_register, TST)
VARIANT(cmp_low, with_register, CMP)
VARIANT(cmn_low, with_register, CMN)
VARIANT(orr_low, with_register, ORR)
VARIANT(bic_low, with_register, BIC)
VARIANT(mvn_low, with_register, MVN)

SHAPE(shift_by_low, shift_kind kind) {
    shifted result = shift_by_register(&lane->cpu, kind, LOW(0), LOW(3));
    lane->cpu.carry = result.out & 1;
    LOW(0) = set_nz(&lane->cpu, result.value);
    return next(lane, pc, left - 1);
}
VARIANT(lsl_low, shift_by_low, LSL)
VARIANT(lsr_low, shift_by_low, LSR)
VARIANT(asr_low, shift_by_low, ASR)
VARIANT(ror_low, shift_by_low, ROT)

INSTRUCTION(negate) {
    LOW(0) = subtract(&lane->cpu, 0, LOW(3));
    return next(lane, pc, left);
}

INSTRUCTION(multiply) {
    left -= busy_cycles(lane, pc, WIDTH, multiplier_cycles(LOW(0), true));
    LOW(0) = set_nz(&lane->cpu, LOW(0) * LOW(3));
    return next(lane, pc, left);
}

SHAPE(with_any_registers, operation what) {
    uint32_t *r = lane->cpu.r;
    unsigned rd = bits(opcode, 0, 3) | bits(opcode, 7, 1) << 3;
    r[ARM_PC] = pc + 2 * WIDTH;
    uint32_t value = operate(&lane->cpu, what, r[rd], r[bits(opcode, 3, 4)], what == CMP);
    if (what != CMP && G_UNLIKELY(rd == ARM_PC))
        return jump(lane, pc, left, value & ~1U);
    if (what != CMP)
        r[rd] = value;
    return next(lane, pc, left);
}
VARIANT(add_any, with_any_registers, ADD)
VARIANT(cmp_any, with_any_registers, CMP)
VARIANT(mov_any, with_any_registers, MOV)

CW_INLINE uint32_t words_past_pc(uint32_t pc, uint32_t opcode) {
    return ((pc + 2 * WIDTH) & ~3U) + 4 * bits(opcode, 0, 8);
}

CW_INLINE uint32_t words_past_sp(const cw_lane *lane, uint32_t opcode) {
    return lane->cpu.r[ARM_SP] + 4 * bits(opcode, 0, 8);
}

INSTRUCTION(address_from_pc) {
    LOW(8) = words_past_pc(pc, opcode);
    return next(lane, pc, left);
}

INSTRUCTION(address_from_sp) {
    LOW(8) = words_past_sp(lane, opcode);
    return next(lane, pc, left);
}

SHAPE(move_sp, int32_t step) {
    lane->cpu.r[ARM_SP] += step * (int32_t)bits(opcode, 0, 7);
    return next(lane, pc, left);
}
VARIANT(raise_sp, move_sp, 4)
VARIANT(lower_sp, move_sp, -4)

/* Loads and stores */

ACCESS_SHAPE(access_at, access_kind kind, unsigned size, uint32_t address, uint32_t *data) {
    if (G_UNLIKELY(!transfer(lane, pc, WIDTH, &left, where, kind, size, address, data)))
        return otherwise(lane, pc, left, opcode);
    return next(lane, pc, left);
}
#define ACCESS_AT(...) access_at(lane, pc, left, opcode, where, otherwise, __VA_ARGS__)

ACCESS_SHAPE(at_constant_offset, access_kind kind, unsigned size) {
    return ACCESS_AT(kind, size, LOW(3) + size * bits(opcode, 6, 5), &LOW(0));
}
ACCESS(str_offset, at_constant_offset, STORE, 4)
ACCESS(ldr_offset, at_constant_offset, LOAD, 4)
ACCESS(strb_offset, at_constant_offset, STORE, 1)
ACCESS(ldrb_offset, at_constant_offset, LOAD, 1)
ACCESS(strh_offset, at_constant_offset, STORE, 2)
ACCESS(ldrh_offset, at_constant_offset, LOAD, 2)

ACCESS_SHAPE(at_index, access_kind kind, unsigned size) {
    return ACCESS_AT(kind, size, LOW(3) + LOW(6), &LOW(0));
}
ACCESS(str_index, at_index, STORE, 4)
ACCESS(strh_index, at_index, STORE, 2)
ACCESS(strb_index, at_index, STORE, 1)
ACCESS(ldrsb_index, at_index, LOAD_SIGNED, 1)
ACCESS(ldr_index, at_index, LOAD, 4)
ACCESS(ldrh_index, at_index, LOAD, 2)
ACCESS(ldrb_index, at_index, LOAD, 1)
ACCESS(ldrsh_index, at_index, LOAD_SIGNED, 2)

ACCESS_SHAPE(words_past, access_kind kind, bool from_pc) {
    return ACCESS_AT(kind, 4, from_pc ? words_past_pc(pc, opcode) : words_past_sp(lane, opcode),
                     &LOW(8));
}
ACCESS(str_stack, words_past, STORE, false)
ACCESS(ldr_stack, words_past, LOAD, false)
ACCESS(ldr_literal, words_past, LOAD, true)

/* The bits set in a byte. A processor without an instruction for this would call a function. */
CW_INLINE unsigned count_low(uint32_t opcode) {
    static const uint8_t in_nibble[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return in_nibble[bits(opcode, 0, 4)] + in_nibble[bits(opcode, 4, 4)];
}

ACCESS_SHAPE(push, bool with_lr) {
    unsigned list = bits(opcode, 0, 8) | with_lr << ARM_LR, count = count_low(opcode) + with_lr;
    uint32_t lowest = lane->cpu.r[ARM_SP] - 4 * count;
    if (G_UNLIKELY(!list ||
                   !transfer_block(lane, pc, WIDTH, &left, where, false, lowest, list, count)))
        return otherwise(lane, pc, left, opcode);
    lane->cpu.r[ARM_SP] = lowest;
    return next(lane, pc, left);
}
ACCESS(push_low, push, false)
ACCESS(push_with_lr, push, true)

ACCESS_SHAPE(pop, bool with_pc) {
    unsigned list = bits(opcode, 0, 8) | with_pc << ARM_PC, count = count_low(opcode) + with_pc;
    uint32_t lowest = lane->cpu.r[ARM_SP];
    if (G_UNLIKELY(!list ||
                   !transfer_block(lane, pc, WIDTH, &left, where, true, lowest, list, count)))
        return otherwise(lane, pc, left, opcode);
    lane->cpu.r[ARM_SP] = lowest + 4 * count;
    return with_pc ? jump(lane, pc, left, lane->cpu.r[ARM_PC] & ~1U) : next(lane, pc, left);
}
ACCESS(pop_low, pop, false)
ACCESS(pop_with_pc, pop, true)

ACCESS_SHAPE(move_block, bool loads) {
    unsigned list = bits(opcode, 0, 8), count = count_low(opcode);
    if (G_UNLIKELY(!list ||
                   !transfer_block(lane, pc, WIDTH, &left, where, loads, LOW(8), list, count)))
        return otherwise(lane, pc, left, opcode);
    if (!loads || !bits(list, bits(opcode, 8, 3), 1))
        LOW(8) += 4 * count;
    return next(lane, pc, left);
}
ACCESS(stmia, move_block, false)
ACCESS(ldmia, move_block, true)

/* Jumps */

SHAPE(branch_if, condition test) {
    if (!holds(&lane->cpu, test))
        return next(lane, pc, left);
    return jump(lane, pc, left, pc + 2 * WIDTH + 2 * sign_extend(opcode, 8));
}
#define DEFINE_BRANCH(test) VARIANT(branch_if_##test, branch_if, test)
EACH_CONDITION(DEFINE_BRANCH)

INSTRUCTION(branch) {
    return jump(lane, pc, left, pc + 2 * WIDTH + 2 * sign_extend(opcode, 11));
}

INSTRUCTION(call_second_half) {
    uint32_t target = lane->cpu.r[ARM_LR] + 2 * bits(opcode, 0, 11);
    lane->cpu.r[ARM_LR] = (pc + WIDTH) | 1;
    return jump(lane, pc, left, target & ~1U);
}

INSTRUCTION(call_first_half) {
    lane->cpu.r[ARM_LR] = pc + 2 * WIDTH + (sign_extend(opcode, 11) << 12);
    return next(lane, pc, left);
}

INSTRUCTION(branch_and_exchange) {
    lane->cpu.r[ARM_PC] = (pc + 2 * WIDTH) & ~3U;
    uint32_t target = lane->cpu.r[bits(opcode, 3, 4)];
    if (target & 1)
        return jump(lane, pc, left, target - 1);
    return stop_to_jump(lane, pc, left - lane->fetch_cycles, target);
}

#define FROM(first, last) [(first) >> 6 ...(last) >> 6]
#define AT(first) [(first) >> 6]
#define LIST_BRANCH(test) FROM(0xD000 + (test)*0x100, 0xD0FF + (test)*0x100) = branch_if_##test,

// clang-format off
static handler *const HANDLERS[1 << 10] = {
    AT(0x0000) = move_low,                  FROM(0x0040, 0x07FF) = lsl_constant,
    FROM(0x0800, 0x0FFF) = lsr_constant,    FROM(0x1000, 0x17FF) = asr_constant,
    FROM(0x1800, 0x19FF) = add_registers,   FROM(0x1A00, 0x1BFF) = sub_registers,
    FROM(0x1C00, 0x1DFF) = add_small,       FROM(0x1E00, 0x1FFF) = sub_small,
    FROM(0x2000, 0x27FF) = mov_byte,        FROM(0x2800, 0x2FFF) = cmp_byte,
    FROM(0x3000, 0x37FF) = add_byte,        FROM(0x3800, 0x3FFF) = sub_byte,
    AT(0x4000) = and_low, eor_low, lsl_low, lsr_low, asr_low, adc_low,  sbc_low, ror_low,
    AT(0x4200) = tst_low, negate,  cmp_low, cmn_low, orr_low, multiply, bic_low, mvn_low,
    FROM(0x4400, 0x44FF) = add_any,         FROM(0x4500, 0x45FF) = cmp_any,
    FROM(0x4600, 0x46FF) = mov_any,         FROM(0x4700, 0x477F) = branch_and_exchange,
    FROM(0x4780, 0x47FF) = foreign,         FROM(0x4800, 0x4FFF) = ldr_literal,
    FROM(0x5000, 0x51FF) = str_index,       FROM(0x5200, 0x53FF) = strh_index,
    FROM(0x5400, 0x55FF) = strb_index,      FROM(0x5600, 0x57FF) = ldrsb_index,
    FROM(0x5800, 0x59FF) = ldr_index,       FROM(0x5A00, 0x5BFF) = ldrh_index,
    FROM(0x5C00, 0x5DFF) = ldrb_index,      FROM(0x5E00, 0x5FFF) = ldrsh_index,
    FROM(0x6000, 0x67FF) = str_offset,      FROM(0x6800, 0x6FFF) = ldr_offset,
    FROM(0x7000, 0x77FF) = strb_offset,     FROM(0x7800, 0x7FFF) = ldrb_offset,
    FROM(0x8000, 0x87FF) = strh_offset,     FROM(0x8800, 0x8FFF) = ldrh_offset,
    FROM(0x9000, 0x97FF) = str_stack,       FROM(0x9800, 0x9FFF) = ldr_stack,
    FROM(0xA000, 0xA7FF) = address_from_pc, FROM(0xA800, 0xAFFF) = address_from_sp,
    FROM(0xB000, 0xB07F) = raise_sp,        FROM(0xB080, 0xB0FF) = lower_sp,
    FROM(0xB100, 0xB3FF) = foreign,         FROM(0xB400, 0xB4FF) = push_low,
    FROM(0xB500, 0xB5FF) = push_with_lr,    FROM(0xB600, 0xBBFF) = foreign,
    FROM(0xBC00, 0xBCFF) = pop_low,         FROM(0xBD00, 0xBDFF) = pop_with_pc,
    FROM(0xBE00, 0xBFFF) = foreign,         FROM(0xC000, 0xC7FF) = stmia,
    FROM(0xC800, 0xCFFF) = ldmia,           EACH_CONDITION(LIST_BRANCH)
    FROM(0xDE00, 0xDFFF) = foreign,         FROM(0xE000, 0xE7FF) = branch,
    FROM(0xE800, 0xEFFF) = foreign,         FROM(0xF000, 0xF7FF) = call_first_half,
    FROM(0xF800, 0xFFFF) = call_second_half,
};
// clang-format on

cw_lane_stop cw_thumb_run(cw_lane *lane) {
    return run_at(lane, lane->pc, lane->left);
}
