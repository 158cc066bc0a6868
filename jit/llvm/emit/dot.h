/* A product with one column, as a dot product for each row. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_DOT_H
#define XD_JIT_LLVM_EMIT_DOT_H

#include "jit/llvm/emit/ir.h"

/* The lanes of stack that a plan of dot products takes, for a gathered operand and for the sums
 * that wait between passes. */
int64_t xd_dot_lanes(const xd_plan_t *plan);

/* Emits the whole product, for a plan whose product.order.lanes is above 1. */
void xd_emit_dots(xd_ir_t *ir, xd_matrices_t x);

#endif
