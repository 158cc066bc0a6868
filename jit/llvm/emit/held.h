/* All of a C that is one tile, held from one item of a batch to the next, for XD_LOOP_KEEPS_C. The
 * contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_HELD_H
#define XD_JIT_LLVM_EMIT_HELD_H

#include "jit/llvm/emit/ir.h"

/* C is held as vectors, span by span, and folded as the sums are. The last plan->stacked_c of them
 * are on the stack. */
typedef struct {
    xd_matrix_t c;                  /* where it belongs */
    int count;                      /* of `values` */
    xd_value_t values[XD_MAX_SUMS]; /* the vectors that are in registers */
    xd_value_t stack;               /* the others; NULL if there are none */
} xd_held_c_t;

/* Begins to hold `c`, once in a function. */
xd_held_c_t xd_hold_c(xd_ir_t *ir, xd_matrix_t c);

/* Holds `c` in place of the one that is held, which it does not store. */
void xd_load_held_c(xd_ir_t *ir, xd_held_c_t *held, xd_matrix_t c);

void xd_store_held_c(xd_ir_t *ir, const xd_held_c_t *held);

/* Emits the whole product, with `held` in place of x.c. */
void xd_emit_held_tile(xd_ir_t *ir, xd_matrices_t x, xd_held_c_t *held);

#endif
