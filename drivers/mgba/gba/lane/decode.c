/* From an opcode to an op. Most Thumb instructions are first widened to the ARM ones that they
 * stand for, as the processor itself does. The functions that return a handler return NULL for an
 * instruction that is left to the core. */
#include "drivers/mgba/gba/lane/ops.h"

typedef struct decoding {
    const cw_lane *lane;
    uint32_t place;
    uint32_t opcode; /* ARM */
    cw_op *op;
    bool jumps;
    bool guarded; /* whether it has a condition or reads the program counter */
} decoding;

static bool is_set(const decoding *in, unsigned bit) {
    return bits(in->opcode, bit, 1);
}

static uint8_t shift_register(const decoding *in) {
    return bits(in->opcode, 8, 4);
}

static bool names_pc(const decoding *in) {
    const cw_op *op = in->op;
    return op->rd == ARM_PC || op->rn == ARM_PC || op->rm == ARM_PC || shift_register(in) == ARM_PC;
}

static bool shifts_by_zero(const decoding *in, shift_kind kind) {
    return bits(in->opcode, 4, 8) == (uint32_t)kind << 1;
}

static form decode_form(decoding *in) {
    cw_op *op = in->op;
    if (is_set(in, 25)) {
        unsigned rotation = 2 * bits(in->opcode, 8, 4);
        op->value = rotate_right(bits(in->opcode, 0, 8), rotation);
        return rotation ? ROTATED : SMALL;
    }
    in->guarded |= op->rm == ARM_PC;
    if (!is_set(in, 4))
        return shifts_by_zero(in, LSL) ? PLAIN : (form)op->detail;
    op->amount = shift_register(in);
    return BY_REGISTER;
}

static cw_op_handler *decode_process(decoding *in) {
    cw_op *op = in->op;
    operation what = bits(in->opcode, 21, 4);
    bool flags = is_set(in, 20);
    form from = decode_form(in);
    in->guarded |= op->rn == ARM_PC;
    if ((is_comparison(what) && !flags) || (from == BY_REGISTER && names_pc(in)))
        return NULL;
    if (from == BY_ROT && shifts_by_zero(in, ROT)) {
        op->detail = what + 16 * flags;
        return op->rd == ARM_PC ? NULL : cw_ops.through_carry;
    }
    if (op->rd != ARM_PC) {
        cw_op_handler *for_thumb = cw_ops.process[what][from][FLAGS_ONLY];
        return in->place & 1 && flags && for_thumb ? for_thumb : cw_ops.process[what][from][flags];
    }
    in->jumps = true;
    op->detail = what + 16 * from;
    return flags ? NULL : cw_ops.process_into_pc;
}

static cw_op_handler *decode_multiply(decoding *in) {
    cw_op *op = in->op;
    op->amount = shift_register(in);
    op->detail = is_set(in, 20);
    if (names_pc(in) || (is_set(in, 23) && op->rd == op->rn))
        return NULL;
    return in->place & 1 ? cw_ops.multiply_thumb : cw_ops.multiply[bits(in->opcode, 20, 4)];
}

/* Thumb rounds the program counter down to a word where it adds a constant to it. */
static uint32_t pc_as_base(const decoding *in) {
    return in->op->pc & ~3U;
}

static cw_op_handler *decode_access(decoding *in, access_kind kind, unsigned size,
                                    offset_form from) {
    cw_op *op = in->op;
    indexing when = !is_set(in, 24) ? AFTER : is_set(in, 21) ? BEFORE : OFFSET;
    if ((when == AFTER && is_set(in, 21)) || (when != OFFSET && op->rn == ARM_PC))
        return NULL;
    if (!is_set(in, 23))
        op->value = -op->value;
    if (op->rn == ARM_PC && from == CONSTANT) {
        op->rn = CW_ZERO_REGISTER;
        op->value += pc_as_base(in);
    }
    in->guarded |= op->rn == ARM_PC || (from != CONSTANT && op->rm == ARM_PC);
    bool loads_word = kind == LOAD && size == 4;
    if (op->rd == ARM_PC) {
        in->jumps = true;
        return loads_word && when == OFFSET && from != ANY_SHIFT ? cw_ops.load_pc[from] : NULL;
    }
    bool known = loads_word && op->rn == CW_ZERO_REGISTER && op->value % 4 == 0 &&
                 op->value - BASE_CART0 < SIZE_CART0 && cw_lane_code_at(in->lane, op->value, 4);
    if (!known)
        return cw_ops.access[kind][size / 2][when][from];
    op->value = peek(cw_lane_code_at(in->lane, op->value, 4), 4);
    return cw_ops.load_known;
}

static cw_op_handler *decode_word_or_byte(decoding *in) {
    offset_form from = !is_set(in, 25) ? CONSTANT : in->op->detail == LSL ? SCALED : ANY_SHIFT;
    if (from != CONSTANT && (is_set(in, 4) || shifts_by_zero(in, ROT)))
        return NULL;
    in->op->value = from == CONSTANT ? bits(in->opcode, 0, 12)
                    : from == SCALED ? 1U << bits(in->opcode, 7, 5)
                                     : 1;
    return decode_access(in, is_set(in, 20) ? LOAD : STORE, is_set(in, 22) ? 1 : 4, from);
}

static cw_op_handler *decode_half_or_signed(decoding *in) {
    bool loads = is_set(in, 20), is_signed = is_set(in, 6), constant = is_set(in, 22);
    if (is_signed && !loads)
        return NULL;
    in->op->value = constant ? bits(in->opcode, 8, 4) << 4 | bits(in->opcode, 0, 4) : 1;
    return decode_access(in,
                         is_signed ? LOAD_SIGNED
                         : loads   ? LOAD
                                   : STORE,
                         is_set(in, 5) ? 2 : 1, constant ? CONSTANT : SCALED);
}

static cw_op_handler *decode_block(decoding *in) {
    cw_op *op = in->op;
    bool loads = is_set(in, 20), up = is_set(in, 23);
    bool moves_base = is_set(in, 21) && !(loads && is_set(in, op->rn));
    uint32_t list = bits(in->opcode, 0, 16), size = 4 * __builtin_popcount(list);
    uint32_t to_lowest = (up ? 0 : -size) + (is_set(in, 24) == up ? 4 : 0);
    op->value = to_lowest << 16 | list;
    op->detail = size / 4;
    op->amount = !moves_base ? 0 : up ? size : -size;
    in->jumps = is_set(in, ARM_PC);
    if (list == 0 || is_set(in, 22) || op->rn == ARM_PC)
        return NULL;
    if (loads)
        return in->jumps ? cw_ops.load_block_with_pc : cw_ops.load_block;
    return in->jumps ? NULL : cw_ops.store_block;
}

static cw_op_handler *decode_branch(decoding *in, uint32_t address, bool calls) {
    in->jumps = true;
    in->op->value = address | (in->place & 1);
    in->op->target = NULL;
    if (!cw_lane_is_near(in->lane, in->place, in->op->value))
        return calls ? cw_ops.call_far : cw_ops.branch_far;
    in->guarded &= calls; /* a near branch tests its own condition */
    return calls ? cw_ops.call : cw_ops.branch[in->opcode >> 28];
}

static cw_op_handler *decode_exchange(decoding *in) {
    in->jumps = true;
    if (in->op->rm == ARM_PC) {
        in->op->rm = CW_ZERO_REGISTER;
        in->op->value = in->op->pc;
    }
    return in->op->value % 4 ? NULL : cw_ops.exchange;
}

/* Fills in what most instructions have in the same bits. */
static void take_fields(decoding *in, uint32_t opcode) {
    cw_op *op = in->op;
    in->opcode = opcode;
    op->rd = bits(opcode, 12, 4);
    op->rn = bits(opcode, 16, 4);
    op->rm = bits(opcode, 0, 4);
    op->detail = bits(opcode, 5, 2);
    op->amount = bits(opcode - (1 << 7), 7, 5); /* zero places mean 32 */
    in->guarded = opcode >> 28 != AL;
}

static cw_op_handler *decode_arm(decoding *in, uint32_t opcode) {
    if (opcode >> 28 > AL)
        return NULL;
    take_fields(in, opcode);
    switch (bits(opcode, 25, 3)) {
    case 0:
        if (bits(opcode, 4, 24) == 0x12FFF1)
            return decode_exchange(in);
        if (bits(opcode, 4, 4) == 9)
            return is_set(in, 24) ? NULL : decode_multiply(in);
        return is_set(in, 4) && is_set(in, 7) ? decode_half_or_signed(in) : decode_process(in);
    case 1: return decode_process(in);
    case 2:
    case 3: return decode_word_or_byte(in);
    case 4: return decode_block(in);
    case 5: return decode_branch(in, in->op->pc + 4 * sign_extend(opcode, 24), is_set(in, 24));
    default: return NULL;
    }
}

/* Thumb */

static const uint32_t ALWAYS = (uint32_t)AL << 28, UNDEFINED = 0xFFFFFFFF;
enum {
    FLAGS = 1 << 20,
    LOADS = 1 << 20,
    IMMEDIATE = 1 << 25,
    WORDS = IMMEDIATE | 15 << 8, /* an immediate that counts in fours */
};

static uint32_t arm_process(operation what, uint32_t rd, uint32_t rn, uint32_t operand) {
    return ALWAYS | what << 21 | rn << 16 | rd << 12 | operand;
}

static uint32_t widen_low_registers(unsigned code, uint32_t rd, uint32_t rs) {
    enum { SHIFT_LEFT = 2, SHIFT_RIGHT, SHIFT_SIGNED, ROTATE = 7, NEGATE = 9, MULTIPLY = 13 };
    shift_kind kind = code == ROTATE ? ROT : code - SHIFT_LEFT;
    switch (code) {
    case SHIFT_LEFT:
    case SHIFT_RIGHT:
    case SHIFT_SIGNED:
    case ROTATE: return arm_process(MOV, rd, 0, FLAGS | rs << 8 | kind << 5 | 1 << 4 | rd);
    case NEGATE: return arm_process(RSB, rd, rs, FLAGS | IMMEDIATE);
    case MULTIPLY: return ALWAYS | FLAGS | rd << 16 | rd << 8 | 0x90 | rs;
    default: return arm_process(code, rd, rd, FLAGS | rs); /* the rest are numbered as in ARM */
    }
}

static uint32_t widen_any_registers(uint32_t half) {
    uint32_t rd = bits(half, 0, 3) | bits(half, 7, 1) << 3, rm = bits(half, 3, 4);
    switch (bits(half, 8, 2)) {
    case 0: return arm_process(ADD, rd, rd, rm);
    case 1: return arm_process(CMP, 0, rd, FLAGS | rm);
    case 2: return arm_process(MOV, rd, 0, rm);
    default: return bits(half, 7, 1) ? UNDEFINED : 0xE12FFF10 | rm;
    }
}

static uint32_t widen_stack(uint32_t half) {
    uint32_t list = bits(half, 0, 8), extra = bits(half, 8, 1);
    switch (bits(half, 8, 4)) {
    case 0: return arm_process(half & 0x80 ? SUB : ADD, ARM_SP, ARM_SP, WORDS | bits(half, 0, 7));
    case 4:
    case 5: return 0xE92D0000 | extra << ARM_LR | list; /* stmdb sp! */
    case 12:
    case 13: return 0xE8BD0000 | extra << ARM_PC | list; /* ldmia sp! */
    default: return UNDEFINED;
    }
}

static uint32_t widen(uint32_t half) {
    static const operation with_byte[] = {MOV, CMP, ADD, SUB};
    static const uint32_t indexed[] = {
        0xE7800000, 0xE18000B0, 0xE7C00000, 0xE19000D0, /* str, strh, strb, ldrsb */
        0xE7900000, 0xE19000B0, 0xE7D00000, 0xE19000F0, /* ldr, ldrh, ldrb, ldrsh */
    };
    uint32_t rd = bits(half, 0, 3), rs = bits(half, 3, 3), third = bits(half, 6, 3);
    uint32_t five = bits(half, 6, 5), upper = bits(half, 8, 3), byte = bits(half, 0, 8);
    uint32_t loads = half & 1 << 11 ? LOADS : 0, pair = rs << 16 | rd << 12;
    switch (half >> 12) {
    case 0:
    case 1:
        if (bits(half, 11, 2) != 3)
            return arm_process(MOV, rd, 0, FLAGS | five << 7 | bits(half, 11, 2) << 5 | rs);
        return arm_process(half & 1 << 9 ? SUB : ADD, rd, rs,
                           FLAGS | (half & 1 << 10 ? IMMEDIATE : 0) | third);
    case 2:
    case 3:
        return arm_process(with_byte[bits(half, 11, 2)], upper, upper, FLAGS | IMMEDIATE | byte);
    case 4:
        if (loads)
            return 0xE59F0000 | upper << 12 | 4 * byte; /* ldr [pc] */
        return half & 1 << 10 ? widen_any_registers(half)
                              : widen_low_registers(bits(half, 6, 4), rd, rs);
    case 5: return indexed[bits(half, 9, 3)] | pair | third;
    case 6: return 0xE5800000 | loads | pair | 4 * five;                     /* str */
    case 7: return 0xE5C00000 | loads | pair | five;                         /* strb */
    case 8: return 0xE1C000B0 | loads | pair | five / 8 << 8 | five % 8 * 2; /* strh */
    case 9: return 0xE58D0000 | loads | upper << 12 | 4 * byte;              /* str [sp] */
    case 10: return arm_process(ADD, upper, ARM_SP, WORDS | byte);
    case 11: return widen_stack(half);
    case 12: return 0xE8A00000 | loads | upper << 16 | byte; /* stmia ! */
    default: return UNDEFINED;
    }
}

static cw_op_handler *set_constant(decoding *in, uint32_t rd, uint32_t value) {
    take_fields(in, arm_process(MOV, rd, 0, 0));
    in->op->value = value;
    return cw_ops.process[MOV][SMALL][false];
}

/* `earlier` is the halfword before, if that is in the same block, or else zero. */
static cw_op_handler *decode_thumb(decoding *in, uint32_t half, uint32_t earlier) {
    enum { ADDRESS = 0x14, IF = 0x1A, IF_MORE, BRANCH, CALL_HIGH = 0x1E, CALL_LOW };
    uint32_t pc = in->op->pc, low_offset = 2 * bits(half, 0, 11);
    switch (half >> 11) {
    case ADDRESS: return set_constant(in, bits(half, 8, 3), pc_as_base(in) + 4 * bits(half, 0, 8));
    case IF:
    case IF_MORE:
        if (bits(half, 8, 4) >= AL)
            return NULL;
        take_fields(in, bits(half, 8, 4) << 28);
        return decode_branch(in, pc + 2 * sign_extend(half, 8), false);
    case BRANCH:
        take_fields(in, ALWAYS);
        return decode_branch(in, pc + 2 * sign_extend(half, 11), false);
    case CALL_HIGH: return set_constant(in, ARM_LR, pc + (sign_extend(half, 11) << 12));
    case CALL_LOW:
        take_fields(in, ALWAYS);
        if (earlier >> 11 == CALL_HIGH)
            return decode_branch(in, pc - 2 + (sign_extend(earlier, 11) << 12) + low_offset, true);
        in->jumps = true;
        in->op->value = low_offset;
        return cw_ops.call_through_lr;
    default: return decode_arm(in, widen(half));
    }
}

bool cw_lane_decode(const cw_lane *lane, uint32_t place, const cw_op *start, cw_op **next) {
    bool first = *next == start;
    unsigned width = width_at(place);
    uint32_t address = place & ~1U;
    const uint8_t *bytes = cw_lane_code_at(lane, address, 3 * width);
    cw_op op = {.pc = address + 2 * width};
    decoding in = {lane, place, ALWAYS, .op = &op};
    if (bytes && place & 1)
        op.run = decode_thumb(&in, peek(bytes, 2), first ? 0 : peek(bytes - 2, 2));
    else if (bytes)
        op.run = decode_arm(&in, peek(bytes, 4));
    condition test = in.opcode >> 28;
    bool ends = !op.run || in.jumps;
    if (!op.run)
        op.run = cw_ops.foreign;
    if (in.guarded)
        *(*next)++ = (cw_op){cw_ops.guard[test], .pc = op.pc};
    *(*next)++ = op;
    if (!first && !in.guarded) {
        cw_op *before = *next - 2;
        if (before == start || before[-1].pc != before->pc)
            cw_lane_join(place - width, before);
    }
    return !ends || test != AL;
}

void cw_lane_decode_bridge(uint32_t place, bool lasting, cw_op *op) {
    *op = (cw_op){lasting ? cw_ops.bridge : cw_ops.detour, place,
                  (place & ~1U) + 2 * width_at(place), .target = NULL};
}
