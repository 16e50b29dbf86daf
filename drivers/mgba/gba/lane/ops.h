/* The handlers that the decoder chooses from. Each is made for one form of instruction. */
#ifndef CW_MGBA_GBA_OPS_H
#define CW_MGBA_GBA_OPS_H

#include "drivers/mgba/gba/lane/bus.h"

/* The forms of a second operand. The first four are `rm` shifted by one more than `amount`. */
typedef enum form {
    BY_LSL,
    BY_LSR,
    BY_ASR,
    BY_ROT,
    PLAIN,
    SMALL,       /* `value` */
    ROTATED,     /* `value`, whose top bit is also the carry */
    BY_REGISTER, /* `rm` shifted as `detail` says, by the register `amount` */
    FORMS
} form;

/* What an operation sets besides its result. Thumb has handlers of its own for common forms only.
 */
typedef enum effects { SHIFTER, SHIFTER_AND_FLAGS, FLAGS_ONLY } effects;

/* When a load or store moves its base register. */
typedef enum indexing { OFFSET, BEFORE, AFTER } indexing;
/* Its offset is `value`, `value` times `rm`, or `value` times `rm` shifted as `detail` says. */
typedef enum offset_form { CONSTANT, SCALED, ANY_SHIFT } offset_form;

typedef struct cw_op_handlers {
    cw_op_handler *process[16][FORMS][3]; /* by operation, form and effects */
    cw_op_handler *process_into_pc;       /* `detail` is the operation, plus 16 times the form */
    cw_op_handler *through_carry;         /* RRX. `detail` is the operation, plus 16 for flags */
    cw_op_handler *multiply[16];          /* by bits 20 to 23 of the opcode */
    cw_op_handler *multiply_thumb;
    cw_op_handler *access[3][3][3][3]; /* by kind, half the size, indexing and offset form */
    cw_op_handler *load_known;         /* `value` is the word, which is in ROM */
    cw_op_handler *load_pc[2];         /* by offset form */
    /* `value` is the list, and above it the signed distance from the base to the lowest address */
    cw_op_handler *store_block, *load_block, *load_block_with_pc;
    cw_op_handler *branch[AL + 1];        /* by condition, to the near place `value` */
    cw_op_handler *call;                  /* the same */
    cw_op_handler *branch_far, *call_far; /* to any place `value` */
    cw_op_handler *call_through_lr;       /* the second half of Thumb's BL, from anywhere */
    cw_op_handler *exchange;
    cw_op_handler *guard[AL + 1]; /* by condition. It also sets r15 for the op after it. */
    cw_op_handler *bridge;        /* to the place `value`, in no time */
    cw_op_handler *detour;        /* the same, looking the place up each time */
    cw_op_handler *foreign;
} cw_op_handlers;

extern const cw_op_handlers cw_ops;

/* Gives an op that has no guard a faster handler, if there is one for it and the op after it. */
void cw_lane_join(uint32_t place, cw_op *first);

#endif
