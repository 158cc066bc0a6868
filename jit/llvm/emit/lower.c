/* From an operand's elements to words. */
#include "jit/llvm/emit/emit.h"

enum { UNROLLED_WORDS = 8 }; /* vectors of a run of B that are written out */

static xd_value_t as_words(xd_ir_t *ir, xd_operand_t operand, xd_value_t bits, int lanes) {
    bits = LLVMBuildBitCast(ir->builder, bits, xd_ir_integers(ir, 4, lanes), "");
    if (operand == XD_OPERAND_B && ir->plan->dot.offset)
        bits = LLVMBuildXor(ir->builder, bits, xd_ir_words(ir, XD_OFFSET_ZEROS, lanes), "");
    return LLVMBuildBitCast(ir->builder, bits, xd_ir_vector(ir, lanes), "");
}

/* Each element as its share of a word. */
static xd_value_t shares_of(xd_ir_t *ir, xd_value_t x, int count) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    if (l->group == 1 && xd_is_half(l->type))
        return xd_emit_widened(ir, x, l->type, count);
    return LLVMBuildSExtOrBitCast(ir->builder, x, xd_ir_integers(ir, 4 / l->group, count), "");
}

/* The columns (x; y) and (-y; x) of x + iy. To conjugate B is to negate the second. */
static xd_value_t expanded(xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int word) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    xd_value_t x = xd_ir_load(ir, a, span, word & ~1);
    if (word % 2 == 0)
        return xd_ir_negate_parts(ir, x, false, l->conjugate_a);
    return xd_ir_negate_parts(ir, xd_ir_swap_pairs(ir, x), l->conjugate_a == l->conjugate_b,
                              l->conjugate_b);
}

xd_value_t xd_emit_across(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, xd_row_span_t span,
                          int word, int steps) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    if (l->parts != 1)
        return l->parts == 2 ? expanded(ir, lines, span, word) : xd_ir_load(ir, lines, span, word);
    lines.strides.col /= l->group;
    xd_value_t bits = NULL;
    for (int q = 0; q < l->group && word * l->group + q < steps; q++) {
        xd_value_t share =
            shares_of(ir, xd_ir_load(ir, lines, span, word * l->group + q), span.lanes);
        share = LLVMBuildZExtOrBitCast(ir->builder, share, xd_ir_integers(ir, 4, span.lanes), "");
        if (bits) {
            xd_value_t shift = xd_ir_words(ir, (uint32_t)(q * 32 / l->group), span.lanes);
            share = LLVMBuildOr(ir->builder, bits, LLVMBuildShl(ir->builder, share, shift, ""), "");
        }
        bits = share;
    }
    return as_words(ir, operand, bits, span.lanes);
}

xd_value_t xd_emit_along(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, int line, int word,
                         int count) {
    const int group = ir->plan->product.lowering.group;
    if (group == 0)
        return xd_ir_load(ir, xd_ir_transposed(lines), xd_span(word, count), line);
    lines = xd_ir_at(ir, lines, line, word);
    lines.strides.row = 1;
    xd_value_t x = xd_ir_load(ir, lines, xd_span(0, count * group), 0);
    return as_words(ir, operand, shares_of(ir, x, count * group), count);
}

/* A run of B's words that are contiguous at both ends. */
typedef struct {
    xd_matrix_t from, to; /* lines by words, and the run as a column */
    bool along;
    int length; /* in whole words */
    int steps;  /* of k, from the run's first word on */
} run_t;

static void lower_piece(xd_ir_t *ir, const run_t *run, int first, int lanes) {
    const xd_row_span_t span = xd_span(first, lanes);
    xd_ir_store(ir,
                run->along ? xd_emit_along(ir, XD_OPERAND_B, run->from, 0, first, lanes)
                           : xd_emit_across(ir, XD_OPERAND_B, run->from, span, 0, run->steps),
                run->to, span, 0);
}

/* The last piece overlaps its neighbour. */
static void lower_run(xd_ir_t *ir, run_t run) {
    const int group = ir->plan->product.lowering.group;
    int lanes = ir->plan->lanes;
    while (lanes > 1 && lanes > run.length)
        lanes /= 2;
    if (run.along && run.length * group < run.steps)
        xd_ir_store(
            ir, xd_emit_across(ir, XD_OPERAND_B, run.from, xd_span(0, 1), run.length, run.steps),
            run.to, xd_span(run.length, 1), 0);
    if (run.length % lanes)
        lower_piece(ir, &run, run.length - lanes, lanes);
    const int pieces = run.length / lanes,
              unroll = pieces <= UNROLLED_WORDS ? pieces : UNROLLED_WORDS / 2;
    if (pieces == 0)
        return;
    xd_loop_t loop = {0};
    xd_loop_carry(&loop, &run.from.base);
    xd_loop_carry(&loop, &run.to.base);
    xd_loop_begin(ir, &loop, xd_ir_int(ir, pieces / unroll));
    for (int i = 0; i < unroll; i++)
        lower_piece(ir, &run, i * lanes, lanes);
    const int64_t done = (int64_t)unroll * lanes;
    run.from = xd_ir_at(ir, run.from, run.along ? 0 : done, run.along ? done : 0);
    run.to = xd_ir_at(ir, run.to, done, 0);
    xd_loop_end(ir, &loop);
    for (int i = 0; i < pieces % unroll; i++)
        lower_piece(ir, &run, i * lanes, lanes);
}

static void lower_runs(xd_ir_t *ir, run_t *run, int count) {
    if (count == 0)
        return;
    xd_loop_t loop = {0};
    xd_loop_carry(&loop, &run->from.base);
    xd_loop_carry(&loop, &run->to.base);
    xd_loop_begin(ir, &loop, xd_ir_int(ir, count));
    lower_run(ir, *run);
    run->from = xd_ir_at(ir, run->from, run->along, !run->along);
    run->to = xd_ir_at(ir, run->to, 0, 1);
    xd_loop_end(ir, &loop);
}

/* It keeps its orientation, since tiles read B with any strides. */
xd_matrix_t xd_emit_lowered_b(xd_ir_t *ir, xd_matrix_t b) {
    const xd_product_t *p = &ir->plan->product;
    const int group = p->lowering.group, steps = p->lowering.steps, whole = steps / group;
    const bool along = p->b.row == group;
    const xd_matrix_t to = xd_ir_matrix(ir, ir->stack, (xd_strides_t){1, along ? p->k : p->n});
    run_t run = {xd_ir_transposed(b), to, along, along ? whole : p->n, steps};
    if (along && p->b.col == (int64_t)whole * group) { /* its columns make one run */
        run.length *= p->n;
        run.steps *= p->n;
        lower_run(ir, run);
    } else if (along) {
        lower_runs(ir, &run, p->n);
    } else {
        lower_runs(ir, &run, whole);
        run.steps = steps % group;
        lower_runs(ir, &run, p->k - whole);
    }
    return along ? to : xd_ir_transposed(to);
}
