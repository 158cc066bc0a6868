/* Copies operands to ir->stack as words: first the lowered B, if the plan has one, and after it one
 * panel of A. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_PACK_H
#define XD_JIT_LLVM_EMIT_PACK_H

#include "jit/llvm/emit/ir.h"

/* Lowers all of B, and returns the copy. */
xd_matrix_t xd_emit_lowered_b(xd_ir_t *ir, xd_matrix_t b);

/* Copies a strip of A, k words long, over the previous panel. The columns of the copy are
 * contiguous. */
xd_matrix_t xd_emit_panel(xd_ir_t *ir, xd_matrix_t a, const xd_strip_t *strip);

/* Where span number `span` of a strip lies in its panel. Spans do not overlap there, so that the
 * CPU can forward each load from a single store. */
static inline xd_row_span_t xd_panel_span(const xd_strip_t *strip, int span) {
    return xd_span(span * strip->spans[0].lanes, strip->spans[span].lanes);
}

#endif
