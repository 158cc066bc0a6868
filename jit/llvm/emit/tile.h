/* A product as register tiles. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_TILE_H
#define XD_JIT_LLVM_EMIT_TILE_H

#include "jit/llvm/emit/ir.h"

/* Emits the whole product, for a plan whose product.order.lanes is 1. */
void xd_emit_tiles(xd_ir_t *ir, xd_matrices_t x);

/* The same for a plan that is `flattened`. */
void xd_emit_flattened(xd_ir_t *ir, xd_matrices_t x);

#endif
