/* ARM instructions. Each is decoded once into a slot, which names a function made for its exact
 * form. Any slot can hold any instruction, so a run of instructions simply uses a run of slots. */
#include "drivers/mgba/gba/lane/bus.h"

enum { WIDTH = 4 };

#define INSTRUCTION(name)                                                                          \
    static cw_lane_stop name(cw_lane *lane, uint32_t pc, int32_t left, cw_arm_op *op)
/* One of a family of instructions, which differ in the constants that `shape` is given. */
#define VARIANT(name, shape, ...)                                                                  \
    INSTRUCTION(name) {                                                                            \
        return shape(lane, pc, left, op, __VA_ARGS__);                                             \
    }
#define SHAPE(name, ...)                                                                           \
    CW_INLINE cw_lane_stop name(cw_lane *lane, uint32_t pc, int32_t left, cw_arm_op *op,           \
                                __VA_ARGS__)
/* The same for one that reaches memory. Its shape is told where to look and what to call next. */
#define ACCESS(name, shape, ...)                                                                   \
    __attribute__((noinline)) VARIANT(name##_anywhere, shape, ANYWHERE, foreign, __VA_ARGS__)      \
        VARIANT(name, shape, COMMON, name##_anywhere, __VA_ARGS__)
#define ACCESS_SHAPE(name, ...) SHAPE(name, reach where, cw_arm_handler *otherwise, __VA_ARGS__)
#define R(field) (lane->cpu.r[op->field])

static cw_arm_handler decode_and_run;

CW_INLINE cw_arm_op *slot_of(const cw_lane *lane, uint32_t pc) {
    return &lane->slots[pc / WIDTH & lane->slot_mask];
}

CW_INLINE cw_lane_stop run_at(cw_lane *lane, uint32_t pc, int32_t left, cw_arm_op *op) {
    if (G_UNLIKELY(left < 0))
        return stop(lane, pc, left, CW_LANE_DUE);
    if (G_UNLIKELY(op->opcode != fetch(lane, pc, WIDTH)))
        return decode_and_run(lane, pc, left, op);
    return op->run(lane, pc, left, op);
}

CW_INLINE cw_lane_stop next(cw_lane *lane, uint32_t pc, int32_t left, cw_arm_op *op) {
    return run_at(lane, pc + WIDTH, left - lane->fetch_cycles, op + 1);
}

CW_INLINE cw_lane_stop jump(cw_lane *lane, uint32_t pc, int32_t left, uint32_t target) {
    left -= lane->fetch_cycles;
    if (G_UNLIKELY(!is_near(lane, target) || target & 2))
        return stop_to_jump(lane, pc, left, target);
    lane->prefetched = 0;
    return run_at(lane, target, left - lane->refill_cycles, slot_of(lane, target));
}

INSTRUCTION(foreign) {
    (void)op;
    return stop(lane, pc, left, CW_LANE_FOREIGN);
}

INSTRUCTION(back_to_first_slot) {
    (void)op;
    return run_at(lane, pc, left, slot_of(lane, pc));
}

/* Goes in front of an instruction that has a condition or reads the program counter. */
SHAPE(only_if, condition test) {
    if (!holds(&lane->cpu, test))
        return next(lane, pc, left, op);
    lane->cpu.r[ARM_PC] = pc + 2 * WIDTH;
    return op->body(lane, pc, left, op);
}
#define DEFINE_GUARD(test) VARIANT(only_if_##test, only_if, test)
#define LIST_GUARD(test) only_if_##test,
EACH_CONDITION(DEFINE_GUARD)
DEFINE_GUARD(AL)
static cw_arm_handler *const GUARDS[] = {EACH_CONDITION(LIST_GUARD) only_if_AL};

/* Arithmetic */

/* The forms of the second operand. The first four are a register shifted by a constant. */
typedef enum form {
    BY_LSL,
    BY_LSR,
    BY_ASR,
    BY_ROR,
    PLAIN,
    SMALL,
    ROTATED,
    BY_REGISTER,
    FORMS
} form;

CW_INLINE shifted second_operand(const cw_lane *lane, const cw_arm_op *op, form from) {
    switch (from) {
    case PLAIN: return (shifted){R(rm), lane->cpu.carry};
    case SMALL: return (shifted){op->value, lane->cpu.carry};
    case ROTATED: return (shifted){op->value, op->value >> 31};
    case BY_REGISTER: return shift_by_register(&lane->cpu, op->shift, R(rm), R(rs));
    default: return shift_past((shift_kind)from, R(rm), op->amount);
    }
}

CW_INLINE uint32_t calculate(cw_lane *lane, const cw_arm_op *op, operation what, shifted second,
                             bool flags) {
    lane->cpu.shifted_out = second.out;
    uint32_t value = operate(&lane->cpu, what, R(rn), second.value, flags);
    if (flags && is_logical(what))
        lane->cpu.carry = second.out & 1;
    return value;
}

SHAPE(process, operation what, form from, bool flags) {
    uint32_t value = calculate(lane, op, what, second_operand(lane, op, from), flags);
    if (!is_comparison(what))
        R(rd) = value;
    return next(lane, pc, left - (from == BY_REGISTER), op);
}

// clang-format off
#define EACH_FORM(X, what, flags)                                                                  \
    X(what, BY_LSL, flags) X(what, BY_LSR, flags) X(what, BY_ASR, flags) X(what, BY_ROR, flags)    \
    X(what, PLAIN, flags) X(what, SMALL, flags) X(what, ROTATED, flags) X(what, BY_REGISTER, flags)
#define EACH_WRITING(X, flags)                                                                     \
    EACH_FORM(X, AND, flags) EACH_FORM(X, EOR, flags) EACH_FORM(X, SUB, flags)                     \
    EACH_FORM(X, RSB, flags) EACH_FORM(X, ADD, flags) EACH_FORM(X, ADC, flags)                     \
    EACH_FORM(X, SBC, flags) EACH_FORM(X, RSC, flags) EACH_FORM(X, ORR, flags)                     \
    EACH_FORM(X, MOV, flags) EACH_FORM(X, BIC, flags) EACH_FORM(X, MVN, flags)
#define EACH_PROCESS(X)                                                                            \
    EACH_WRITING(X, 0) EACH_WRITING(X, 1)                                                          \
    EACH_FORM(X, TST, 1) EACH_FORM(X, TEQ, 1) EACH_FORM(X, CMP, 1) EACH_FORM(X, CMN, 1)
// clang-format on
#define DEFINE_PROCESS(what, from, flags)                                                          \
    VARIANT(what##_##from##_##flags, process, what, from, flags)
#define LIST_PROCESS(what, from, flags) [what][from][flags] = what##_##from##_##flags,
EACH_PROCESS(DEFINE_PROCESS)
static cw_arm_handler *const PROCESSES[16][FORMS][2] = {EACH_PROCESS(LIST_PROCESS)};

/* The rare cases, in one function that is told the operation and form as it runs. */
INSTRUCTION(process_into_pc) {
    shifted second = second_operand(lane, op, op->count);
    return jump(lane, pc, left, calculate(lane, op, bits(op->opcode, 21, 4), second, false) & ~1U);
}

INSTRUCTION(process_through_carry) {
    operation what = bits(op->opcode, 21, 4);
    shifted second = {(uint32_t)lane->cpu.carry << 31 | R(rm) >> 1, R(rm)};
    uint32_t value = calculate(lane, op, what, second, bits(op->opcode, 20, 1));
    if (!is_comparison(what))
        R(rd) = value;
    return next(lane, pc, left, op);
}

SHAPE(multiply, bool adds, bool flags) {
    left -= busy_cycles(lane, pc, WIDTH, multiplier_cycles(R(rs), true) + adds);
    uint32_t value = R(rm) * R(rs) + (adds ? R(rd) : 0);
    R(rn) = value; /* multiplication has its registers the other way round */
    if (flags) {
        set_nz(&lane->cpu, value);
        lane->cpu.carry = lane->cpu.shifted_out & 1;
    }
    return next(lane, pc, left, op);
}
VARIANT(mul, multiply, false, false)
VARIANT(muls, multiply, false, true)
VARIANT(mla, multiply, true, false)
VARIANT(mlas, multiply, true, true)

SHAPE(multiply_long, bool is_signed, bool adds) {
    left -= busy_cycles(lane, pc, WIDTH, multiplier_cycles(R(rs), is_signed) + 1 + adds);
    uint64_t value =
        is_signed ? (uint64_t)((int64_t)(int32_t)R(rm) * (int32_t)R(rs)) : (uint64_t)R(rm) * R(rs);
    if (adds)
        value += (uint64_t)R(rn) << 32 | R(rd);
    R(rd) = value;
    R(rn) = value >> 32;
    if (bits(op->opcode, 20, 1))
        set_nz(&lane->cpu, R(rn) | (R(rd) != 0));
    return next(lane, pc, left, op);
}
VARIANT(umull, multiply_long, false, false)
VARIANT(umlal, multiply_long, false, true)
VARIANT(smull, multiply_long, true, false)
VARIANT(smlal, multiply_long, true, true)

/* Loads and stores */

typedef enum indexing { OFFSET, BEFORE, AFTER } indexing; /* when the base register moves */
typedef enum offset_form { CONSTANT, SCALED, ANY_SHIFT } offset_form;

/* `value` is the constant, or else the sign that the register is multiplied by. */
CW_INLINE uint32_t offset_of(const cw_lane *lane, const cw_arm_op *op, offset_form from) {
    if (from == CONSTANT)
        return op->value;
    return op->value * (from == SCALED ? R(rm) : shift_past(op->shift, R(rm), op->amount).value);
}

ACCESS_SHAPE(access_one, access_kind kind, unsigned size, indexing when, offset_form from) {
    uint32_t base = R(rn), moved = base + offset_of(lane, op, from);
    uint32_t address = when == AFTER ? base : moved;
    if (G_UNLIKELY(!transfer(lane, pc, WIDTH, &left, where, kind, size, address, &R(rd))))
        return otherwise(lane, pc, left, op);
    if (when != OFFSET)
        R(rn) = moved;
    return next(lane, pc, left, op);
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
static cw_arm_handler *const ACCESSES[3][3][3][3] = {EACH_ACCESS(LIST_ACCESS)};

ACCESS_SHAPE(load_pc, offset_form from) {
    uint32_t target;
    if (!load(lane, pc, WIDTH, &left, where, R(rn) + offset_of(lane, op, from), 4, &target))
        return otherwise(lane, pc, left, op);
    return jump(lane, pc, left, target & ~1U);
}
ACCESS(load_pc_constant, load_pc, CONSTANT)
ACCESS(load_pc_scaled, load_pc, SCALED)

/* `value` leads from the base to the lowest address, and `amount` is the base's signed change. */
ACCESS_SHAPE(move_block, bool loads, bool jumps) {
    uint32_t lowest = R(rn) + op->value;
    unsigned list = bits(op->opcode, 0, 16);
    if (G_UNLIKELY(!transfer_block(lane, pc, WIDTH, &left, where, loads, lowest, list, op->count)))
        return otherwise(lane, pc, left, op);
    R(rn) += sign_extend(op->amount, 8);
    return jumps ? jump(lane, pc, left, lane->cpu.r[ARM_PC] & ~1U) : next(lane, pc, left, op);
}
ACCESS(stm, move_block, false, false)
ACCESS(ldm, move_block, true, false)
ACCESS(ldm_with_pc, move_block, true, true)

/* Jumps */

SHAPE(branch_if, condition test) {
    if (!holds(&lane->cpu, test))
        return next(lane, pc, left, op);
    return jump(lane, pc, left, pc + op->value);
}
#define DEFINE_BRANCH(test) VARIANT(branch_if_##test, branch_if, test)
#define LIST_BRANCH(test) branch_if_##test,
EACH_CONDITION(DEFINE_BRANCH)
DEFINE_BRANCH(AL)
static cw_arm_handler *const BRANCHES[] = {EACH_CONDITION(LIST_BRANCH) branch_if_AL};

INSTRUCTION(call) {
    lane->cpu.r[ARM_LR] = pc + WIDTH;
    return jump(lane, pc, left, pc + op->value);
}

INSTRUCTION(branch_and_exchange) {
    if (R(rm) & 1)
        return stop_to_jump(lane, pc, left - lane->fetch_cycles, R(rm));
    return jump(lane, pc, left, R(rm));
}

/* Decoding. Each function fills what its instructions need, and returns NULL for the core's. */

static bool is_set(const cw_arm_op *op, unsigned bit) {
    return bits(op->opcode, bit, 1);
}

static bool shifts_by_zero(const cw_arm_op *op, shift_kind kind) {
    return op->shift == kind && bits(op->opcode, 7, 5) == 0;
}

static form decode_form(cw_arm_op *op) {
    if (is_set(op, 25)) {
        op->value = rotate_right(bits(op->opcode, 0, 8), 2 * op->rs);
        return op->rs ? ROTATED : SMALL;
    }
    return is_set(op, 4) ? BY_REGISTER : shifts_by_zero(op, LSL) ? PLAIN : (form)op->shift;
}

static cw_arm_handler *decode_process(cw_arm_op *op) {
    operation what = bits(op->opcode, 21, 4);
    bool flags = is_set(op, 20);
    form from = decode_form(op);
    bool through_carry = from == BY_ROR && shifts_by_zero(op, ROT);
    if (is_comparison(what) && !flags)
        return NULL;
    if (from == BY_REGISTER &&
        (op->rd == ARM_PC || op->rn == ARM_PC || op->rm == ARM_PC || op->rs == ARM_PC))
        return NULL;
    if (op->rd != ARM_PC)
        return through_carry ? process_through_carry : PROCESSES[what][from][flags];
    op->count = from;
    return flags || through_carry ? NULL : process_into_pc;
}

static cw_arm_handler *decode_multiply(const cw_arm_op *op) {
    static cw_arm_handler *const by_bits_20_to_23[16] = {
        mul, muls, mla, mlas, [8] = umull, umull, umlal, umlal, smull, smull, smlal, smlal};
    if (op->rd == ARM_PC || op->rn == ARM_PC || op->rm == ARM_PC || op->rs == ARM_PC ||
        (is_set(op, 23) && op->rd == op->rn))
        return NULL;
    return by_bits_20_to_23[bits(op->opcode, 20, 4)];
}

static cw_arm_handler *decode_access(cw_arm_op *op, access_kind kind, unsigned size,
                                     offset_form from) {
    indexing when = !is_set(op, 24) ? AFTER : is_set(op, 21) ? BEFORE : OFFSET;
    if (!is_set(op, 23))
        op->value = -op->value;
    if (when == AFTER && is_set(op, 21))
        return NULL;
    if (when != OFFSET && (op->rn == ARM_PC || (op->rn == op->rd && kind != STORE)))
        return NULL;
    if (op->rd != ARM_PC)
        return ACCESSES[kind][size / 2][when][from];
    if (kind != LOAD || size != 4 || when != OFFSET || from == ANY_SHIFT)
        return NULL;
    return from == CONSTANT ? load_pc_constant : load_pc_scaled;
}

static cw_arm_handler *decode_word_or_byte(cw_arm_op *op) {
    offset_form from = !is_set(op, 25) ? CONSTANT : op->shift == LSL ? SCALED : ANY_SHIFT;
    if (from != CONSTANT && (is_set(op, 4) || shifts_by_zero(op, ROT)))
        return NULL;
    op->value = from == CONSTANT ? bits(op->opcode, 0, 12)
                : from == SCALED ? 1U << bits(op->opcode, 7, 5)
                                 : 1;
    return decode_access(op, is_set(op, 20) ? LOAD : STORE, is_set(op, 22) ? 1 : 4, from);
}

static cw_arm_handler *decode_half_or_signed(cw_arm_op *op) {
    bool loads = is_set(op, 20), is_signed = is_set(op, 6), constant = is_set(op, 22);
    if (is_signed && !loads)
        return NULL;
    op->value = constant ? op->rs << 4 | op->rm : 1;
    return decode_access(op,
                         is_signed ? LOAD_SIGNED
                         : loads   ? LOAD
                                   : STORE,
                         is_set(op, 5) ? 2 : 1, constant ? CONSTANT : SCALED);
}

static cw_arm_handler *decode_block(cw_arm_op *op) {
    bool loads = is_set(op, 20), up = is_set(op, 23), jumps = is_set(op, ARM_PC);
    op->count = __builtin_popcount(bits(op->opcode, 0, 16));
    int size = 4 * op->count;
    bool moves_base = is_set(op, 21) && !(loads && is_set(op, op->rn));
    op->value = (up ? 0 : -size) + (is_set(op, 24) == up ? 4 : 0);
    op->amount = !moves_base ? 0 : up ? size : -size;
    if (size == 0 || is_set(op, 22) || op->rn == ARM_PC)
        return NULL;
    return loads ? (jumps ? ldm_with_pc : ldm) : jumps ? NULL : stm;
}

static cw_arm_handler *decode_body(cw_arm_op *op) {
    switch (bits(op->opcode, 25, 3)) {
    case 0:
        if ((op->opcode & 0x0FFFFFF0) == 0x012FFF10)
            return branch_and_exchange;
        if (bits(op->opcode, 4, 4) == 9)
            return is_set(op, 24) ? NULL : decode_multiply(op);
        return is_set(op, 4) && is_set(op, 7) ? decode_half_or_signed(op) : decode_process(op);
    case 1: return decode_process(op);
    case 2:
    case 3: return decode_word_or_byte(op);
    case 4: return decode_block(op);
    case 5:
        op->value = 2 * WIDTH + WIDTH * sign_extend(op->opcode, 24);
        return is_set(op, 24) ? call : branch_if_AL;
    default: return NULL;
    }
}

static bool may_read_pc(const cw_arm_op *op) {
    unsigned group = bits(op->opcode, 25, 3);
    bool has_rm = group == 0 || group == 3;
    if (op->body == branch_and_exchange)
        return op->rm == ARM_PC;
    return group < 4 && (op->rn == ARM_PC || (has_rm && op->rm == ARM_PC));
}

static void decode(cw_arm_op *op, uint32_t opcode) {
    condition test = opcode >> 28;
    *op = (cw_arm_op){
        .opcode = opcode,
        .rd = bits(opcode, 12, 4),
        .rn = bits(opcode, 16, 4),
        .rm = bits(opcode, 0, 4),
        .rs = bits(opcode, 8, 4),
        .shift = bits(opcode, 5, 2),
        .amount = bits(opcode - (1 << 7), 7, 5), /* one less, as shift_past takes it */
    };
    op->body = decode_body(op);
    if (!op->body)
        op->body = foreign;
    if (test > AL)
        op->run = foreign;
    else if (op->body == branch_if_AL)
        op->run = BRANCHES[test];
    else
        op->run = test != AL || may_read_pc(op) ? GUARDS[test] : op->body;
}

__attribute__((noinline, cold)) INSTRUCTION(decode_and_run) {
    if (op->run != back_to_first_slot)
        decode(op, fetch(lane, pc, WIDTH));
    return op->run(lane, pc, left, op);
}

void cw_arm_choose_slots(cw_lane *lane, int region) {
    lane->slots = lane->all_slots;
    lane->slot_mask = CW_IWRAM_SLOTS - 1;
    if (region == REGION_WORKING_IRAM)
        return;
    lane->slots += CW_IWRAM_SLOTS + 1;
    lane->slot_mask = CW_BIOS_SLOTS - 1;
    if (region == REGION_BIOS)
        return;
    lane->slots += CW_BIOS_SLOTS + 1;
    lane->slot_mask = CW_OTHER_SLOTS - 1;
}

void cw_arm_prepare_slots(cw_lane *lane) {
    const int regions[] = {REGION_WORKING_IRAM, REGION_BIOS, REGION_CART0};
    cw_arm_op zero;
    decode(&zero, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++) {
        cw_arm_choose_slots(lane, regions[i]);
        for (uint32_t slot = 0; slot <= lane->slot_mask; slot++)
            lane->slots[slot] = zero;
        lane->slots[lane->slot_mask + 1].run = back_to_first_slot;
    }
}

cw_lane_stop cw_arm_run(cw_lane *lane) {
    return run_at(lane, lane->pc, lane->left, slot_of(lane, lane->pc));
}
