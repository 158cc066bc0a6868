#include "jit/llvm/emit/load.h"

xd_value_t xd_emit_widened(xd_ir_t *ir, xd_value_t x, xd_data_t type, int lanes) {
    assert(xd_is_half(type));
    LLVMTypeRef floats = xd_ir_lanes(ir->f32, lanes), halves = xd_ir_lanes(ir->f16, lanes);
    if (type == XD_DATATYPE_F16)
        return LLVMBuildFPExt(ir->builder, xd_ir_cast(ir, x, halves), floats, "");
    x = LLVMBuildZExt(ir->builder, x, xd_ir_integers(ir, 4, lanes), "");
    return xd_ir_cast(ir, LLVMBuildShl(ir->builder, x, xd_ir_words(ir, 16, lanes), ""), floats);
}

/* Reinterprets packed fields as the kernel's lanes, adding 128 to B's bytes if the plan says so. */
static xd_value_t as_words(xd_ir_t *ir, xd_operand_t operand, xd_value_t bits, int lanes) {
    bits = xd_ir_cast(ir, bits, xd_ir_integers(ir, 4, lanes));
    if (operand == XD_OPERAND_B && ir->plan->dot.offset)
        bits = LLVMBuildXor(ir->builder, bits, xd_ir_words(ir, XD_OFFSET_ZEROS, lanes), "");
    return xd_ir_cast(ir, bits, xd_ir_vector(ir, lanes));
}

/* Widens each element to its field of a word, which has 32 / group bits. */
static xd_value_t as_fields(xd_ir_t *ir, xd_value_t x, int count) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    if (l->group == 1 && xd_is_half(l->type))
        return xd_emit_widened(ir, x, l->type, count);
    return LLVMBuildSExtOrBitCast(ir->builder, x, xd_ir_integers(ir, 4 / l->group, count), "");
}

/* An element x + iy of A is (x; y) in an even word and (-y; x) in an odd word. Negating the odd
 * word has the effect of conjugating B. */
static xd_value_t expanded(xd_ir_t *ir, xd_value_t x, int word) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    if (word % 2 == 0)
        return xd_ir_negate_parts(ir, x, false, l->conjugate_a);
    return xd_ir_negate_parts(ir, xd_ir_swap_pairs(ir, x), l->conjugate_a == l->conjugate_b,
                              l->conjugate_b);
}

xd_value_t xd_load_across(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, xd_row_span_t span,
                          int word, int steps) {
    const xd_lowering_t *l = &ir->plan->product.lowering;
    if (l->parts != 1)
        return l->parts == 2 ? expanded(ir, xd_ir_load(ir, lines, span, word & ~1), word)
                             : xd_ir_load(ir, lines, span, word);
    lines.strides.col /= l->group;
    xd_value_t bits = NULL;
    for (int q = 0; q < l->group && word * l->group + q < steps; q++) {
        xd_value_t field =
            as_fields(ir, xd_ir_load(ir, lines, span, word * l->group + q), span.lanes);
        field = LLVMBuildZExtOrBitCast(ir->builder, field, xd_ir_integers(ir, 4, span.lanes), "");
        if (bits) {
            xd_value_t shift = xd_ir_words(ir, (uint32_t)(q * 32 / l->group), span.lanes);
            field = LLVMBuildOr(ir->builder, bits, LLVMBuildShl(ir->builder, field, shift, ""), "");
        }
        bits = field;
    }
    return as_words(ir, operand, bits, span.lanes);
}

xd_value_t xd_load_along(xd_ir_t *ir, xd_operand_t operand, xd_matrix_t lines, int line, int word,
                         int count) {
    const int group = ir->plan->product.lowering.group;
    if (group == 0)
        return xd_ir_load(ir, xd_ir_transposed(lines), xd_span(word, count), line);
    lines = xd_ir_at(ir, lines, line, word);
    lines.strides.row = 1;
    xd_value_t x = xd_ir_load(ir, lines, xd_span(0, count * group), 0);
    return as_words(ir, operand, as_fields(ir, x, count * group), count);
}

/* The two parts of a complex element are adjacent, whatever B's strides. */
xd_value_t xd_load_words_of_b(xd_ir_t *ir, xd_matrix_t b, int p, int j, int count) {
    const int part = p % xd_parts(&ir->plan->product);
    const xd_matrix_t words =
        xd_ir_matrix(ir, xd_ir_at(ir, b, p - part, j).base, (xd_strides_t){1, 0});
    xd_value_t load = xd_ir_load(ir, words, xd_span(part, count), 0);
    LLVMSetAlignment(load, (unsigned)b.size);
    return load;
}

xd_value_t xd_load_b(xd_ir_t *ir, xd_matrix_t b, int p, int j, int steps) {
    const int group = ir->size / b.size;
    return group > 1 && (p + 1) * group > steps
               ? xd_load_across(ir, XD_OPERAND_B, xd_ir_transposed(b), xd_span(j, 1), p, steps)
               : xd_load_words_of_b(ir, b, p, j, 1);
}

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

/* Exchanges the odd runs of `run` lanes in *x with the even ones in *y. */
static void exchange_runs(xd_ir_t *ir, xd_value_t *x, xd_value_t *y, int lanes, int run) {
    int picks[2][XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        picks[0][lane] = lane & run ? lanes + lane - run : lane;
        picks[1][lane] = lane & run ? lanes + lane : lane + run;
    }
    xd_value_t first = xd_ir_shuffle(ir, *x, *y, picks[0], lanes);
    *y = xd_ir_shuffle(ir, *x, *y, picks[1], lanes);
    *x = first;
}

/* The cheapest shuffles stay within the narrowest vector. They transpose squares of that size, and
 * others then move those squares. */
void xd_transpose_squares(xd_ir_t *ir, xd_value_t v[], int depth, int lanes) {
    const int small = (int)xd_min(depth, XD_MIN_VECTOR_BYTES / ir->size);
    xd_value_t next[XD_MAX_SIDE];
    for (int round = 1; round < small; round *= 2) {
        for (int i = 0; i < depth; i++) {
            const int from = i - i % small + i % small / 2;
            next[i] = interleave(ir, v[from], v[from + small / 2], lanes, small, i % 2);
        }
        memcpy((void *)v, (const void *)next, (size_t)depth * sizeof(xd_value_t));
    }
    for (int run = small; run < depth; run *= 2)
        for (int i = 0; i < depth; i++)
            if (!(i & run))
                exchange_runs(ir, &v[i], &v[i + run], lanes, run);
}

/* load_transposed for a complex A, whose squares are of whole elements. */
static void load_complex_transposed(xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int first,
                                    int depth, xd_value_t v[]) {
    xd_value_t pieces[XD_MAX_LANES] = {NULL};
    for (int i = 0; i < depth; i += 2) {
        for (int piece = 0; piece < span.lanes / depth; piece++) {
            xd_value_t row = xd_ir_at(ir, a, xd_span_row(span, piece * depth + i), first).base;
            pieces[piece] =
                xd_ir_load(ir, xd_ir_matrix(ir, row, (xd_strides_t){1, 0}), xd_span(0, depth), 0);
        }
        v[i] = xd_ir_join(ir, pieces, span.lanes / depth);
    }
    for (int run = 2; run < depth; run *= 2)
        for (int i = 0; i < depth; i += 2)
            if (!(i & run))
                exchange_runs(ir, &v[i], &v[i + run], span.lanes, run);
    for (int word = depth - 1; word >= 0; word--)
        v[word] = expanded(ir, v[word & ~1], word);
}

/* Sets *x to the even runs of `run` lanes in *x and *y, laid end to end, and *y to the odd ones. */
static void deal_runs(xd_ir_t *ir, xd_value_t *x, xd_value_t *y, int lanes, int run) {
    int picks[2][XD_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        picks[0][lane] = lane / run * 2 * run + lane % run;
        picks[1][lane] = picks[0][lane] + run;
    }
    xd_value_t first = xd_ir_shuffle(ir, *x, *y, picks[0], lanes);
    *y = xd_ir_shuffle(ir, *x, *y, picks[1], lanes);
    *x = first;
}

/* Loads put the rows' pieces in place, so that the shuffles that remain are cheap ones. Where a
 * vector is four of the narrowest, they are placed for deal_runs, which needs no vector of indices.
 */
static void load_transposed(xd_ir_t *ir, xd_matrix_t from, xd_row_span_t span, int first, int depth,
                            xd_value_t v[]) {
    const int small = XD_MIN_VECTOR_BYTES / ir->size;
    const bool deals = depth == 2 * small && span.lanes == 2 * depth;
    xd_value_t pieces[XD_MAX_LANES] = {NULL};
    for (int i = 0; i < depth; i++) {
        for (int piece = 0; piece < span.lanes / depth; piece++) {
            const int lane =
                deals ? i / small * depth + piece * small + i % small : piece * depth + i;
            pieces[piece] =
                xd_load_along(ir, XD_OPERAND_A, from, xd_span_row(span, lane), first, depth);
        }
        v[i] = xd_ir_join(ir, pieces, span.lanes / depth);
    }
    const int side = deals ? small : depth;
    for (int i = 0; i < depth; i += side)
        xd_transpose_squares(ir, v + i, side, span.lanes);
    for (int i = 0; deals && i < small; i++)
        deal_runs(ir, &v[i], &v[i + small], span.lanes, small);
}

/* Whether the rows of a span are so short, and so close together, that it is cheapest to load them
 * as one run. For each word, that takes a shuffle of each pair of loads, and blends of those. */
static bool is_one_run(const xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int words) {
    return xd_are_widest(&ir->plan->product, ir->plan->lanes) &&
           !xd_is_lowered(&ir->plan->product) && a.strides.row == words &&
           span.second == span.first + span.lanes / 2 &&
           words <= xd_max(span.lanes / 4 + 1, span.lanes / 2 - 1);
}

void xd_load_run(xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int words, xd_value_t v[]) {
    const int lanes = span.lanes;
    const xd_matrix_t run =
        xd_ir_matrix(ir, xd_ir_at(ir, a, span.first, 0).base, (xd_strides_t){1, lanes});
    xd_value_t loads[XD_MAX_SIDE];
    for (int i = 0; i < words; i++)
        loads[i] = xd_ir_load(ir, run, xd_span(0, lanes), i);
    for (int p = 0; p < words; p++) {
        xd_value_t parts[XD_MAX_SIDE] = {NULL};
        int picks[XD_MAX_LANES];
        for (int i = 0; i < words; i += 2) {
            for (int row = 0; row < lanes; row++) {
                const int at = row * words + p - i * lanes;
                picks[row] = at >= 0 && at < 2 * lanes ? at : 0;
            }
            parts[i] = xd_ir_shuffle(ir, loads[i], loads[xd_min(i + 1, words - 1)], picks, lanes);
        }
        v[p] = parts[0];
        for (int i = 2; i < words; i += 2) {
            for (int row = 0; row < lanes; row++)
                picks[row] = row * words + p >= i * lanes ? lanes + row : row;
            v[p] = xd_ir_shuffle(ir, v[p], parts[i], picks, lanes);
        }
    }
}

int xd_load_rows(xd_ir_t *ir, xd_matrix_t a, xd_row_span_t span, int first, int end,
                 xd_value_t v[]) {
    if (first == 0 && end > 1 && is_one_run(ir, a, span, end)) {
        xd_load_run(ir, a, span, end, v);
        return end;
    }
    int side = (int)xd_min(span.lanes, xd_square_side(ir->plan->lanes, ir->size));
    while (first + side > end)
        side /= 2;
    if (side == 1)
        v[0] = xd_load_across(ir, XD_OPERAND_A, a, span, first, INT32_MAX);
    else
        (a.pairs ? load_complex_transposed : load_transposed)(ir, a, span, first, side, v);
    return side;
}
