/* A product with one column, as a dot product for each row. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_DOT_H
#define XD_JIT_LLVM_EMIT_DOT_H

#include "jit/llvm/emit/ir.h"

/* The lanes of ir->stack that xd_emit_dots needs for a product. */
int64_t xd_gathered_lanes(const xd_product_t *product);

/* Emits the whole product, for a plan whose product.order.lanes is above 1. */
void xd_emit_dots(xd_ir_t *ir, xd_matrices_t x);

#endif
