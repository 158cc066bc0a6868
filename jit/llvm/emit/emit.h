/* Turns plans into functions of IR. */
#ifndef XD_JIT_LLVM_EMIT_EMIT_H
#define XD_JIT_LLVM_EMIT_EMIT_H

#include "jit/llvm/emit/ir.h"

typedef struct {
    xd_matrix_t a, b, c;
} xd_matrices_t;

/* Adds a function of the plan's role to the module. */
void xd_emit_function(LLVMModuleRef module, const char *name, const xd_plan_t *plan);

/* The whole product, as register tiles or as dot products. */
void xd_emit_tiles(xd_ir_t *ir, xd_matrices_t x);
void xd_emit_dots(xd_ir_t *ir, xd_matrices_t x);

/* The words of an operand, taken as lines by words: word `word` of a span of its lines, with
 * `steps` left from word 0 on; and `count` whole words of one line whose steps are contiguous. */
xd_value_t xd_emit_across(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, xd_row_span_t span,
                          int word, int steps);
xd_value_t xd_emit_along(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, int line, int word,
                         int count);

/* From the bits of an f16 or a bf16 to f32, and from sums to the bits of C's type. */
xd_value_t xd_emit_widened(xd_ir_t *ir, xd_value_t x, xd_data_t type, int lanes);
xd_value_t xd_emit_narrowed(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col);

/* Lowers all of B to the stack. */
xd_matrix_t xd_emit_lowered_b(xd_ir_t *ir, xd_matrix_t b);

/* Copies a strip of A, k words long, to the stack, where its columns are contiguous. */
xd_matrix_t xd_emit_panel(xd_ir_t *ir, xd_matrix_t a, const xd_strip_t *strip);

/* A panel's spans stand apart, so that each load is forwarded from a single store. */
static inline xd_row_span_t xd_panel_span(const xd_strip_t *strip, int span) {
    return xd_span(span * strip->spans[0].lanes, strip->spans[span].lanes);
}

/* Applies the last line of the summation order, and the epilogue, to one column of a tile of C. A
 * tile's columns come in order. */
void xd_emit_merge(xd_ir_t *ir, const xd_value_t sums[], const xd_row_span_t spans[], int count,
                   xd_matrix_t c, int col);

/* In every lane: a double of the config, and a lane of its XD_CONFIG_PAIR. */
xd_value_t xd_emit_scalar(xd_ir_t *ir, int64_t offset, int lanes);
xd_value_t xd_emit_pair(xd_ir_t *ir, int which, int lanes);

/* The first comes before the second for each tile. */
void xd_emit_origins(xd_ir_t *ir, xd_matrix_t tile);
xd_value_t xd_emit_epilogue(xd_ir_t *ir, xd_value_t x, xd_row_span_t span, int col);

/* Of a span of a tile, from values that go by row or by column and begin with the tile. */
xd_value_t xd_emit_values(xd_ir_t *ir, xd_value_t origin, xd_bias_t kind, xd_row_span_t span,
                          int col);

/* x if it is greater than, or else less than, the bound; and otherwise the bound. */
xd_value_t xd_emit_bounded(xd_ir_t *ir, xd_value_t x, xd_value_t bound, bool from_below);

/* Prefetches the part of a later item that falls to this many steps along k. */
void xd_emit_prefetches(xd_ir_t *ir, int steps);

#endif
