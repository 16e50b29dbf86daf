/* What each op does. A shape is the code for a family of instructions, and a handler is a shape
 * with its constants filled in. */
#include "drivers/mgba/gba/lane/ops.h"

#define R(field) (lane->cpu.r[op->field])
#define SHAPE(name, ...) CW_INLINE cw_stop name(cw_lane *lane, cw_op *op, int32_t left, __VA_ARGS__)
#define PLAIN_HANDLER(name) static cw_stop name(cw_lane *lane, cw_op *op, int32_t left)
#define HANDLER(name, shape, ...)                                                                  \
    PLAIN_HANDLER(name) {                                                                          \
        return shape(lane, op, left, __VA_ARGS__);                                                 \
    }
/* The same for a shape that reaches memory, which is told where to look and what to try next. */
#define ACCESS(name, shape, ...)                                                                   \
    __attribute__((noinline)) HANDLER(name##_anywhere, shape, ANYWHERE, foreign, __VA_ARGS__)      \
        HANDLER(name, shape, COMMON, name##_anywhere, __VA_ARGS__)
#define ACCESS_SHAPE(name, ...) SHAPE(name, reach where, cw_op_handler *otherwise, __VA_ARGS__)

CW_INLINE cw_stop run(cw_lane *lane, cw_op *op, int32_t left) {
    if (CW_SELDOM(left < 0))
        return cw_lane_meet_events(lane, op, left);
    return op->run(lane, op, left);
}

CW_INLINE cw_stop next(cw_lane *lane, cw_op *op, int32_t left) {
    return run(lane, op + 1, left - lane->fetch_cycles);
}

PLAIN_HANDLER(foreign) {
    return stop_at(lane, place_of(lane, op), left, CW_STOP_FOREIGN);
}

SHAPE(guard, condition test) {
    if (!holds(&lane->cpu, test))
        return next(lane, op + 1, left);
    lane->cpu.r[ARM_PC] = op->pc;
    return op[1].run(lane, op + 1, left);
}
#define DEFINE_GUARD(test) HANDLER(only_if_##test, guard, test)
#define LIST_GUARD(test) only_if_##test,
EACH_CONDITION(DEFINE_GUARD)

/* Jumps */

/* Finds the target of a fixed jump, and runs the op again. */
__attribute__((noinline)) PLAIN_HANDLER(link_target) {
    op->target = cw_lane_ops_at(lane, op->value);
    if (!op->target)
        return stop_at(lane, place_of(lane, op), left, CW_STOP_PAUSE);
    return op->run(lane, op, left);
}

PLAIN_HANDLER(bridge) {
    if (CW_SELDOM(!op->target))
        return link_target(lane, op, left);
    return op->target->run(lane, op->target, left);
}

PLAIN_HANDLER(detour) {
    cw_op *target = cw_lane_ops_at(lane, op->value);
    return target ? target->run(lane, target, left) : stop_at(lane, op->value, left, CW_STOP_PAUSE);
}

CW_INLINE cw_stop jump_near(cw_lane *lane, cw_op *target, int32_t left) {
    lane->prefetched = 0;
    return run(lane, target, left - lane->jump_cycles);
}

SHAPE(jump_far, uint32_t place) {
    lane->target = place;
    return stop_at(lane, place_of(lane, op), left - lane->fetch_cycles, CW_STOP_FAR);
}

/* To a computed place, which is near if it is in the same region and instruction set. */
SHAPE(jump, uint32_t place) {
    cw_code *block = known_block(lane, place);
    if (CW_SELDOM(!block || (place ^ (op->pc | lane->thumb)) & 0xFF000001 || block->trapped))
        return jump_far(lane, op, left, place);
    return jump_near(lane, block->ops, left);
}

/* To a computed address in the same instruction set. */
SHAPE(jump_within_set, uint32_t address) {
    return jump(lane, op, left, (address & ~1U) | lane->thumb);
}

CW_INLINE void set_return_place(cw_lane *lane, const cw_op *op) {
    lane->cpu.r[ARM_LR] = op->pc - (lane->thumb ? 1 : WORD_SIZE_ARM);
}

SHAPE(branch, condition test, bool calls) {
    if (!holds(&lane->cpu, test))
        return next(lane, op, left);
    if (CW_SELDOM(!op->target))
        return link_target(lane, op, left);
    if (calls)
        set_return_place(lane, op);
    return jump_near(lane, op->target, left);
}
#define DEFINE_BRANCH(test) HANDLER(branch_if_##test, branch, test, false)
#define LIST_BRANCH(test) branch_if_##test,
EACH_CONDITION(DEFINE_BRANCH)
HANDLER(call, branch, AL, true)
HANDLER(branch_far, jump_far, op->value)

PLAIN_HANDLER(call_far) {
    set_return_place(lane, op);
    return jump_far(lane, op, left, op->value);
}

PLAIN_HANDLER(call_through_lr) {
    uint32_t address = lane->cpu.r[ARM_LR] + op->value;
    set_return_place(lane, op);
    return jump_within_set(lane, op, left, address);
}

HANDLER(exchange, jump, R(rm) + op->value)

/* Arithmetic */

CW_INLINE shifted second_operand(const cw_lane *lane, const cw_op *op, form from) {
    switch (from) {
    case PLAIN: return (shifted){R(rm), lane->cpu.carry};
    case SMALL: return (shifted){op->value, lane->cpu.carry};
    case ROTATED: return (shifted){op->value, op->value >> 31};
    case BY_REGISTER: return shift_by_register(&lane->cpu, op->detail, R(rm), R(amount));
    default: return shift_past((shift_kind)from, R(rm), op->amount);
    }
}

CW_INLINE uint32_t calculate(cw_lane *lane, const cw_op *op, operation what, form from,
                             shifted second, effects sets) {
    if (sets != FLAGS_ONLY)
        lane->cpu.shifted_out = second.out;
    uint32_t value = operate(&lane->cpu, what, R(rn), second.value, sets != SHIFTER);
    if (sets != SHIFTER && is_logical(what) && from != PLAIN && from != SMALL)
        lane->cpu.carry = second.out & 1;
    return value;
}

SHAPE(process, operation what, form from, shifted second, effects sets) {
    uint32_t value = calculate(lane, op, what, from, second, sets);
    if (!is_comparison(what))
        R(rd) = value;
    return next(lane, op, left - (from == BY_REGISTER));
}

// clang-format off
#define EACH_FORM(X, what, flags)                                                                  \
    X(what, BY_LSL, flags) X(what, BY_LSR, flags) X(what, BY_ASR, flags) X(what, BY_ROT, flags)    \
    X(what, PLAIN, flags) X(what, SMALL, flags) X(what, ROTATED, flags) X(what, BY_REGISTER, flags)
#define EACH_WRITING(X, flags)                                                                     \
    EACH_FORM(X, AND, flags) EACH_FORM(X, EOR, flags) EACH_FORM(X, SUB, flags)                     \
    EACH_FORM(X, RSB, flags) EACH_FORM(X, ADD, flags) EACH_FORM(X, ADC, flags)                     \
    EACH_FORM(X, SBC, flags) EACH_FORM(X, RSC, flags) EACH_FORM(X, ORR, flags)                     \
    EACH_FORM(X, MOV, flags) EACH_FORM(X, BIC, flags) EACH_FORM(X, MVN, flags)
#define EACH_COMMON_FORM(X, what) X(what, PLAIN, 2) X(what, SMALL, 2)
#define EACH_PROCESS(X)                                                                            \
    EACH_WRITING(X, 0) EACH_WRITING(X, 1)                                                          \
    EACH_FORM(X, TST, 1) EACH_FORM(X, TEQ, 1) EACH_FORM(X, CMP, 1) EACH_FORM(X, CMN, 1)            \
    EACH_COMMON_FORM(X, ADD) EACH_COMMON_FORM(X, SUB) EACH_COMMON_FORM(X, CMP)                     \
    EACH_COMMON_FORM(X, MOV) X(AND, PLAIN, 2) X(ORR, PLAIN, 2)                                     \
    X(MOV, BY_LSL, 2) X(MOV, BY_LSR, 2) X(MOV, BY_ASR, 2)
// clang-format on
#define DEFINE_PROCESS(what, from, flags)                                                          \
    HANDLER(what##_##from##_##flags, process, what, from, second_operand(lane, op, from), flags)
#define LIST_PROCESS(what, from, flags) [what][from][flags] = what##_##from##_##flags,
EACH_PROCESS(DEFINE_PROCESS)

/* What the core makes of V when it negates the least integer depends on its compiler. */
PLAIN_HANDLER(negate_thumb) {
    if (CW_SELDOM(R(rn) == 1U << 31))
        return foreign(lane, op, left);
    return process(lane, op, left, RSB, SMALL, (shifted){0, 0}, FLAGS_ONLY);
}

/* These two are rare, and so are told their operation as they run. */
HANDLER(process_into_pc, jump_within_set,
        calculate(lane, op, op->detail % 16, PLAIN, second_operand(lane, op, op->detail / 16),
                  SHIFTER))
HANDLER(through_carry, process, op->detail % 16, BY_ROT,
        (shifted){(uint32_t)lane->cpu.carry << 31 | R(rm) >> 1, R(rm)}, op->detail / 16)

/* Multiplication has `rd` and `rn` the other way round, and its multiplier in `amount`. */
SHAPE(multiply, bool adds, bool sets_nz, bool sets_carry) {
    left -= busy_cycles(lane, op->pc, multiplier_cycles(R(amount), true) + adds);
    uint32_t value = R(rm) * R(amount) + (adds ? R(rd) : 0);
    R(rn) = sets_nz ? set_nz(&lane->cpu, value) : value;
    if (sets_carry)
        lane->cpu.carry = lane->cpu.shifted_out & 1;
    return next(lane, op, left);
}
HANDLER(mul, multiply, false, false, false)
HANDLER(muls, multiply, false, true, true)
HANDLER(mla, multiply, true, false, false)
HANDLER(mlas, multiply, true, true, true)
HANDLER(mul_thumb, multiply, false, true, false)

SHAPE(multiply_long, bool is_signed, bool adds) {
    left -= busy_cycles(lane, op->pc, multiplier_cycles(R(amount), is_signed) + 1 + adds);
    uint64_t value = is_signed ? (uint64_t)((int64_t)(int32_t)R(rm) * (int32_t)R(amount))
                               : (uint64_t)R(rm) * R(amount);
    if (adds)
        value += (uint64_t)R(rn) << 32 | R(rd);
    R(rd) = value;
    R(rn) = value >> 32;
    if (op->detail)
        set_nz(&lane->cpu, R(rn) | (R(rd) != 0));
    return next(lane, op, left);
}
HANDLER(umull, multiply_long, false, false)
HANDLER(umlal, multiply_long, false, true)
HANDLER(smull, multiply_long, true, false)
HANDLER(smlal, multiply_long, true, true)

/* Loads and stores */

CW_INLINE uint32_t offset_of(const cw_lane *lane, const cw_op *op, offset_form from) {
    if (from == CONSTANT)
        return op->value;
    return op->value * (from == SCALED ? R(rm) : shift_past(op->detail, R(rm), op->amount).value);
}

ACCESS_SHAPE(access_one, access_kind kind, unsigned size, indexing when, offset_form from) {
    uint32_t base = R(rn), moved = base + offset_of(lane, op, from);
    uint32_t address = when == AFTER ? base : moved, value = R(rd);
    if (CW_SELDOM(kind == STORE ? !store(lane, op, &left, where, address, size, value)
                                : !load(lane, op, &left, where, address, size, &value)))
        return otherwise(lane, op, left);
    if (when != OFFSET)
        R(rn) = moved;
    if (kind != STORE)
        R(rd) = kind == LOAD_SIGNED ? sign_extend(value, 8 * size) : value;
    return next(lane, op, left);
}

// clang-format off
#define EACH_INDEXING(X, kind, size, from)                                                         \
    X(kind, size, OFFSET, from) X(kind, size, BEFORE, from) X(kind, size, AFTER, from)
#define EACH_OFFSET(X, kind, size)                                                                 \
    EACH_INDEXING(X, kind, size, CONSTANT) EACH_INDEXING(X, kind, size, SCALED)
#define EACH_ACCESS(X)                                                                             \
    EACH_OFFSET(X, STORE, 1) EACH_OFFSET(X, STORE, 2) EACH_OFFSET(X, STORE, 4)                     \
    EACH_OFFSET(X, LOAD, 1) EACH_OFFSET(X, LOAD, 2) EACH_OFFSET(X, LOAD, 4)                        \
    EACH_OFFSET(X, LOAD_SIGNED, 1) EACH_OFFSET(X, LOAD_SIGNED, 2)                                  \
    EACH_INDEXING(X, STORE, 1, ANY_SHIFT) EACH_INDEXING(X, STORE, 4, ANY_SHIFT)                    \
    EACH_INDEXING(X, LOAD, 1, ANY_SHIFT) EACH_INDEXING(X, LOAD, 4, ANY_SHIFT)
// clang-format on
#define DEFINE_ACCESS(kind, size, when, from)                                                      \
    ACCESS(kind##size##_##when##_##from, access_one, kind, size, when, from)
#define LIST_ACCESS(kind, size, when, from)                                                        \
    [kind][(size) / 2][when][from] = kind##size##_##when##_##from,
EACH_ACCESS(DEFINE_ACCESS)

SHAPE(set_register, uint32_t value, int32_t more_cycles) {
    R(rd) = value;
    return next(lane, op, left - more_cycles);
}
HANDLER(load_known, set_register, op->value, lane->rom_cycles[1])

ACCESS_SHAPE(load_pc, offset_form from) {
    uint32_t address;
    if (!load(lane, op, &left, where, R(rn) + offset_of(lane, op, from), 4, &address))
        return otherwise(lane, op, left);
    return jump_within_set(lane, op, left, address);
}
ACCESS(load_pc_constant, load_pc, CONSTANT)
ACCESS(load_pc_scaled, load_pc, SCALED)

ACCESS_SHAPE(move_block, block_kind kind) {
    uint32_t lowest = R(rn) + ((int32_t)op->value >> 16);
    if (CW_SELDOM(!transfer_block(lane, op, &left, where, kind, lowest, bits(op->value, 0, 16),
                                  op->detail)))
        return otherwise(lane, op, left);
    R(rn) += sign_extend(op->amount, 8);
    return kind == LOAD_BLOCK_WITH_PC ? jump_within_set(lane, op, left, lane->cpu.r[ARM_PC])
                                      : next(lane, op, left);
}
ACCESS(stm, move_block, STORE_BLOCK)
ACCESS(ldm, move_block, LOAD_BLOCK)
ACCESS(ldm_with_pc, move_block, LOAD_BLOCK_WITH_PC)

/* Common pairs. The first goes on to the second directly, which saves the host a guess. */

SHAPE(process_then, operation what, form from, effects sets, cw_op_handler *second) {
    uint32_t value = calculate(lane, op, what, from, second_operand(lane, op, from), sets);
    if (!is_comparison(what))
        R(rd) = value;
    left -= lane->fetch_cycles;
    return CW_SELDOM(left < 0) ? cw_lane_meet_events(lane, op + 1, left)
                               : second(lane, op + 1, left);
}

// clang-format off
#define BEFORE_BRANCHES(X, ...)                                                                    \
    X(__VA_ARGS__, branch_if_EQ) X(__VA_ARGS__, branch_if_NE) X(__VA_ARGS__, branch_if_CS)         \
    X(__VA_ARGS__, branch_if_CC) X(__VA_ARGS__, branch_if_HI) X(__VA_ARGS__, branch_if_LS)         \
    X(__VA_ARGS__, branch_if_GE) X(__VA_ARGS__, branch_if_LT) X(__VA_ARGS__, branch_if_GT)         \
    X(__VA_ARGS__, branch_if_LE)
#define EACH_PAIR(X)                                                                               \
    BEFORE_BRANCHES(X, CMP, SMALL, 2) BEFORE_BRANCHES(X, CMP, PLAIN, 2)                            \
    BEFORE_BRANCHES(X, CMP, SMALL, 1) BEFORE_BRANCHES(X, CMP, PLAIN, 1)                            \
    BEFORE_BRANCHES(X, SUB, SMALL, 1) X(SUB, SMALL, 2, branch_if_NE) X(MOV, SMALL, 0, call)        \
    X(MOV, BY_LSL, 2, MOV_BY_LSR_2) X(MOV, BY_LSL, 2, MOV_BY_ASR_2) X(MOV, BY_LSL, 2, ADD_PLAIN_2) \
    X(MOV, SMALL, 2, AND_PLAIN_2) X(MOV, SMALL, 2, MOV_BY_LSL_2) X(ADD, PLAIN, 2, MOV_BY_LSL_2)
// clang-format on
#define DEFINE_PAIR(what, from, sets, second)                                                      \
    __attribute__((flatten))                                                                       \
    HANDLER(what##_##from##_##sets##_##second, process_then, what, from, sets, second)
#define LIST_PAIR(what, from, sets, second)                                                        \
    {what##_##from##_##sets, second, what##_##from##_##sets##_##second},
EACH_PAIR(DEFINE_PAIR)

/* A subtraction and a branch back to it, which is how programs and the BIOS let time pass. */
PLAIN_HANDLER(count_down) {
    uint32_t turn_cycles = lane->fetch_cycles + lane->jump_cycles;
    uint32_t turns = MIN(R(rd) ? (R(rd) - 1) / op->value : 0, left / turn_cycles);
    if (turns) {
        lane->prefetched = 0;
        lane->cpu.carry = 1;
    }
    R(rd) -= turns * op->value;
    return SUB_SMALL_1(lane, op, left - (int32_t)(turns * turn_cycles));
}

void cw_lane_join(uint32_t place, cw_op *first) {
    static const struct { cw_op_handler *first, *second, *both; } pairs[] = {EACH_PAIR(LIST_PAIR)};
    const cw_op *second = first + 1;
    if ((first->run == SUB_SMALL_1 || first->run == SUB_SMALL_2) && first->rd == first->rn &&
        first->value && (second->run == branch_if_NE || second->run == branch_if_HI) &&
        second->value == place) {
        first->run = count_down;
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i].second == second->run && pairs[i].first == first->run)
            first->run = pairs[i].both;
}

const cw_op_handlers cw_ops = {
    .process = {[RSB][SMALL][FLAGS_ONLY] = negate_thumb, EACH_PROCESS(LIST_PROCESS)},
    .process_into_pc = process_into_pc,
    .through_carry = through_carry,
    .multiply = {mul, muls, mla, mlas, [8] = umull, umull, umlal, umlal, smull, smull, smlal,
                 smlal},
    .multiply_thumb = mul_thumb,
    .access = {EACH_ACCESS(LIST_ACCESS)},
    .load_known = load_known,
    .load_pc = {load_pc_constant, load_pc_scaled},
    .store_block = stm,
    .load_block = ldm,
    .load_block_with_pc = ldm_with_pc,
    .branch = {EACH_CONDITION(LIST_BRANCH)},
    .call = call,
    .branch_far = branch_far,
    .call_far = call_far,
    .guard = {EACH_CONDITION(LIST_GUARD)},
    .bridge = bridge,
    .detour = detour,
    .call_through_lr = call_through_lr,
    .exchange = exchange,
    .foreign = foreign,
};
