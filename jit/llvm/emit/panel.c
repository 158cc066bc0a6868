/* Copies a strip of A to the stack, lowering it, and turning it if it is transposed. Packing beats
 * gathering by a quarter or more. */
#include "jit/llvm/emit/emit.h"

enum { SHUFFLE_BYTES = 16, MAX_DEPTH = 4 };

/* The low or the high halves of x and y, interleaved within each group of `depth` lanes. */
static xd_value_t interleave(xd_ir_t *ir, xd_value_t x, xd_value_t y, int lanes, int depth,
                             int high) {
    int picks[XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        const int within = lane % depth;
        picks[lane] = lane - within + within / 2 + high * depth / 2 + within % 2 * lanes;
    }
    return xd_ir_shuffle(ir, x, y, picks, lanes);
}

/* Columns [first, first + depth) of one span. Loads put the rows' pieces in place, so that the
 * shuffles that remain stay within 16 bytes, where they are cheap. */
static void load_turned(xd_ir_t *ir, xd_matrix_t from, xd_row_span_t span, int first, int depth,
                        xd_value_t v[MAX_DEPTH]) {
    xd_value_t next[MAX_DEPTH], pieces[XD_MAX_LANES] = {NULL};
    for (int i = 0; i < depth; i++) {
        for (int piece = 0; piece < span.lanes / depth; piece++)
            pieces[piece] = xd_emit_along(ir, XD_OPERAND_A, from,
                                          xd_span_row(span, piece * depth + i), first, depth);
        v[i] = xd_ir_join(ir, pieces, span.lanes / depth);
    }
    for (int round = 1; round < depth; round *= 2) {
        for (int i = 0; i < depth; i++)
            next[i] = interleave(ir, v[i / 2], v[i / 2 + depth / 2], span.lanes, depth, i % 2);
        memcpy((void *)v, (const void *)next, sizeof next);
    }
}

static void copy_columns(xd_ir_t *ir, xd_matrix_t to, xd_matrix_t from, const xd_strip_t *strip,
                         int cols, int steps) {
    const int whole = (int)xd_min(cols, steps / xd_max(1, ir->plan->product.lowering.group));
    for (int s = 0; s < strip->span_count; s++)
        for (int first = 0, depth; first < cols; first += depth) {
            const xd_row_span_t span = strip->spans[s];
            depth = from.strides.row == 1 || from.pairs
                        ? 1
                        : (int)xd_min(span.lanes, SHUFFLE_BYTES / ir->size);
            while (depth > 1 && first + depth > whole)
                depth /= 2;
            xd_value_t v[MAX_DEPTH];
            if (depth == 1)
                v[0] = xd_emit_across(ir, XD_OPERAND_A, from, span, first, steps);
            else
                load_turned(ir, from, span, first, depth, v);
            for (int i = 0; i < depth; i++)
                xd_ir_store(ir, v[i], to, xd_panel_span(strip, s), first + i);
        }
}

xd_matrix_t xd_emit_panel(xd_ir_t *ir, xd_matrix_t a, const xd_strip_t *strip) {
    const xd_product_t *p = &ir->plan->product;
    const xd_matrix_t panel =
        xd_ir_matrix(ir, xd_ir_offset(ir, ir->stack, (int64_t)ir->plan->b_words * ir->size),
                     (xd_strides_t){1, xd_panel_height(strip)});
    /* Each word of a plain or a complex A counts as a step. */
    const int k = p->k, group = (int)xd_max(1, p->lowering.group),
              steps = group > 1 ? p->lowering.steps : k;
    const int turns = k > ir->plan->unroll ? steps / group / MAX_DEPTH : 0;
    xd_matrix_t to = panel;
    if (turns > 0) {
        xd_loop_t loop = {0};
        xd_loop_carry(&loop, &a.base);
        xd_loop_carry(&loop, &to.base);
        xd_loop_begin(ir, &loop, xd_ir_int(ir, turns));
        copy_columns(ir, to, a, strip, MAX_DEPTH, steps);
        a = xd_ir_at(ir, a, 0, MAX_DEPTH);
        to = xd_ir_at(ir, to, 0, MAX_DEPTH);
        xd_loop_end(ir, &loop);
    }
    copy_columns(ir, to, a, strip, k - turns * MAX_DEPTH, steps - turns * MAX_DEPTH * group);
    return panel;
}
