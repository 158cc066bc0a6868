/* A product as register tiles. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_TILE_H
#define XD_JIT_LLVM_EMIT_TILE_H

#include "jit/llvm/emit/ir.h"

/* Emits the whole product, for a plan whose product.order.lanes is 1. */
void xd_emit_tiles(xd_ir_t *ir, xd_matrices_t x);

/* The same for a plan that is `flattened`. */
void xd_emit_flattened(xd_ir_t *ir, xd_matrices_t x);

/* All of a C that is one tile, in registers, for XD_LOOP_KEEPS_C. */
typedef struct {
    xd_matrix_t c; /* where it belongs */
    int count;
    xd_value_t values[XD_MAX_SUMS]; /* span by span, and folded as the sums are */
} xd_held_c_t;

xd_held_c_t xd_load_held_c(xd_ir_t *ir, xd_matrix_t c);
void xd_store_held_c(xd_ir_t *ir, const xd_held_c_t *held);

/* Emits the whole product, with `held` in place of x.c. */
void xd_emit_held_tile(xd_ir_t *ir, xd_matrices_t x, xd_held_c_t *held);

#endif
