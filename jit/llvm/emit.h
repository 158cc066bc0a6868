/* Turns plans into functions of IR. */
#ifndef XD_JIT_LLVM_EMIT_H
#define XD_JIT_LLVM_EMIT_H

#include "jit/llvm/ir.h"

typedef struct {
    xd_matrix_t a, b, c;
} xd_matrices_t;

/* Adds a function of the plan's role to the module. */
void xd_emit_function(LLVMModuleRef module, const char *name, const xd_plan_t *plan);

/* The whole product, as register tiles or as dot products. */
void xd_emit_tiles(xd_ir_t *ir, xd_matrices_t x);
void xd_emit_dots(xd_ir_t *ir, xd_matrices_t x);

/* Copies a strip of A, k columns long, to the stack, where its columns are contiguous. */
xd_matrix_t xd_emit_panel(xd_ir_t *ir, xd_matrix_t a, const xd_strip_t *strip);

/* A panel's spans stand apart, so that each load is forwarded from a single store. */
static inline xd_span_t xd_panel_span(const xd_strip_t *strip, int span) {
    return xd_span(span * strip->spans[0].lanes, strip->spans[span].lanes);
}

/* Applies the last line of the summation order, and the epilogue, to one column of a tile of C. A
 * tile's columns come in order. */
void xd_emit_merge(xd_ir_t *ir, const xd_value_t sums[], const xd_span_t spans[], int count,
                   xd_matrix_t c, int col);

/* A double of the config, in every lane. */
xd_value_t xd_emit_scalar(xd_ir_t *ir, int64_t offset, int lanes);

/* The first comes before the second for each tile. */
void xd_emit_bias_origin(xd_ir_t *ir, xd_matrix_t tile);
xd_value_t xd_emit_epilogue(xd_ir_t *ir, xd_value_t x, xd_span_t span, int col);

/* Prefetches the part of a later item that falls to this many steps along k. */
void xd_emit_prefetches(xd_ir_t *ir, int steps);

#endif
