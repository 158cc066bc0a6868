/* Copies operands to ir->stack as words: first the lowered B, if the plan has one, and after it
 * panels of A. The contract of ir.h applies. */
#ifndef XD_JIT_LLVM_EMIT_PACK_H
#define XD_JIT_LLVM_EMIT_PACK_H

#include "jit/llvm/emit/ir.h"

/* Lowers all of B, and returns the copy. */
xd_matrix_t xd_emit_lowered_b(xd_ir_t *ir, xd_matrix_t b);

/* Where the first panel begins. */
xd_value_t xd_first_panel(xd_ir_t *ir);

/* The panel of a strip that begins at `base`. Its columns are contiguous. */
static inline xd_matrix_t xd_panel_at(const xd_ir_t *ir, xd_value_t base, const xd_strip_t *strip) {
    return xd_ir_matrix(ir, base, (xd_strides_t){1, xd_panel_height(strip)});
}

/* Copies a strip of A, k words long, to the panel at `base`, and returns that. */
xd_matrix_t xd_emit_panel(xd_ir_t *ir, xd_value_t base, xd_matrix_t a, const xd_strip_t *strip);

/* Copies all strips of A to panels that follow each other, from xd_first_panel on. */
void xd_emit_panels(xd_ir_t *ir, xd_matrix_t a);

/* Where span number `span` of a strip lies in its panel. Spans do not overlap there, so that the
 * CPU can forward each load from a single store. */
static inline xd_row_span_t xd_panel_span(const xd_strip_t *strip, int span) {
    return xd_span(span * strip->spans[0].lanes, strip->spans[span].lanes);
}

#endif
