/* One whole product, inside a function that is being emitted. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_PRODUCT_H
#define XD_JIT_LLVM_EMIT_PRODUCT_H

#include "jit/llvm/emit/ir.h"

/* Sets ir->stack and ir->mask, if the plan needs them. Call it once before xd_emit_product, outside
 * any loop. */
void xd_emit_prologue(xd_ir_t *ir);

/* The product's matrices at these addresses, which are in the caller's order. */
xd_matrices_t xd_ir_matrices(xd_ir_t *ir, const xd_value_t operands[XD_OPERANDS]);

void xd_emit_product(xd_ir_t *ir, xd_matrices_t x);

#endif
