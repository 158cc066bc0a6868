#include "jit/llvm/emit/finish.h"

#include "jit/llvm/emit/epilogue.h"
#include "jit/llvm/emit/load.h"

/* Returns scalar * x + addend, where the scalar is beta if `beta` is true and otherwise alpha.
 * `addend` may be NULL. */
static xd_value_t times(xd_ir_t *ir, bool beta, xd_value_t x, xd_value_t addend, int lanes) {
    const xd_product_t *p = &ir->plan->product;
    xd_value_t result = NULL;
    if ((beta ? p->beta : p->alpha) == XD_SCALAR_ONE) {
        result = addend ? xd_ir_add(ir, x, addend) : x;
    } else {
        const int64_t offset =
            beta ? offsetof(xd_gemm_config_t, shape.beta) : offsetof(xd_gemm_config_t, shape.alpha);
        xd_value_t scalar = xd_emit_scalar(ir, offset, lanes);
        result = addend ? xd_ir_fma(ir, scalar, x, addend) : xd_ir_multiply(ir, scalar, x);
    }
    if (!(beta ? p->epilogue.imaginary_beta : p->epilogue.imaginary_alpha))
        return result;
    return xd_ir_fma(ir, xd_ir_negate_parts(ir, xd_emit_pair(ir, beta, lanes), true, false),
                     xd_ir_swap_pairs(ir, x), result);
}

xd_value_t xd_emit_merge(xd_ir_t *ir, xd_value_t sum, xd_value_t old, int lanes) {
    old = old ? times(ir, true, old, NULL, lanes) : NULL;
    return ir->plan->product.k > 0 ? times(ir, false, sum, old, lanes) : old ? old : sum;
}

/* Returns alpha * sum + beta * C, after the epilogue. C is not read if beta is 0. */
static xd_value_t finished(xd_ir_t *ir, xd_value_t sum, xd_row_span_t span, xd_matrix_t c,
                           int col) {
    const xd_product_t *p = &ir->plan->product;
    xd_value_t old = NULL;
    if (p->beta != XD_SCALAR_ZERO) {
        old = xd_ir_load(ir, c, span, col);
        if (p->epilogue.output != XD_OUTPUT_SUMS)
            old = xd_emit_widened(ir, old, p->lowering.type, span.lanes);
    }
    return xd_emit_epilogue(ir, xd_emit_merge(ir, sum, old, span.lanes), span, col);
}

/* The widest vector of up to `lanes` lanes that so many rows fill, or 1 for a scalar. */
static int widest_piece(const xd_ir_t *ir, int lanes, int rows) {
    while (lanes > rows)
        lanes /= 2;
    return lanes * ir->size < XD_MIN_VECTOR_BYTES ? 1 : lanes;
}

/* Finishes the rows of a span from `row` on, in pieces that do not overlap. */
static void finish_disjoint(xd_ir_t *ir, xd_value_t sum, xd_row_span_t span, int row, xd_matrix_t c,
                            int col) {
    const int end = xd_span_row(span, span.lanes - 1) + 1;
    for (int lanes; row < end; row += lanes) {
        lanes = widest_piece(ir, span.lanes, end - row);
        int picks[XD_MAX_LANES] = {0};
        for (int i = 0; i < lanes; i++)
            picks[i] = xd_span_lane(span, row + i);
        xd_value_t piece = lanes == 1 || lanes == span.lanes
                               ? xd_ir_slice(ir, sum, picks[0], lanes)
                               : xd_ir_shuffle(ir, sum, NULL, picks, lanes);
        xd_ir_store(ir, finished(ir, piece, xd_span(row, lanes), c, col), c, xd_span(row, lanes),
                    col);
    }
}

/* Without disjoint_c, a span that overlaps the next is stored only after that has loaded its part
 * of C. Any other is stored at once, which spreads the stores. */
void xd_emit_finish(xd_ir_t *ir, const xd_value_t sums[], const xd_row_span_t spans[], int count,
                    xd_matrix_t c, int col) {
    if (col == 0)
        xd_emit_epilogue_addresses(ir, c);
    if (ir->plan->disjoint_c) {
        for (int i = 0, row = 0; i < count; i++) {
            finish_disjoint(ir, sums[i], spans[i], row, c, col);
            row = xd_span_row(spans[i], spans[i].lanes - 1) + 1;
        }
        return;
    }
    xd_value_t results[XD_MAX_SPANS];
    for (int i = 0, stored = 0; i < count; i++) {
        results[i] = finished(ir, sums[i], spans[i], c, col);
        if (i + 1 < count && spans[i + 1].first <= xd_span_row(spans[i], spans[i].lanes - 1))
            continue;
        for (; stored <= i; stored++)
            xd_ir_store(ir, results[stored], c, spans[stored], col);
    }
}

/* Finishes the rows of span number `span` of a tile, from `row` on, in a C with contiguous rows and
 * no epilogue. Each row is covered with spans, as a column is otherwise, and the sums are
 * transposed into those. Returns the row after the span. */
static int finish_rows(xd_ir_t *ir, xd_value_t sums[][XD_MAX_SPANS], const xd_strip_t *strip,
                       int span, int columns, xd_matrix_t c, int row) {
    const xd_row_span_t rows = strip->spans[span];
    const int side = xd_square_side(ir->plan->lanes, ir->size);
    xd_row_span_t pieces[XD_MAX_SPANS];
    xd_value_t squares[XD_MAX_SPANS][XD_MAX_SIDE] = {{NULL}};
    int count = 0;
    for (int first = 0; first < columns; first += side, count++) {
        const xd_row_span_t piece = pieces[count] =
            first + side <= columns
                ? xd_span(first, side)
                : xd_last_span(columns, xd_lanes_for(columns - first, ir->size));
        const int lanes = (int)xd_max(rows.lanes, piece.lanes);
        for (int i = 0; i < piece.lanes; i++)
            squares[count][i] = xd_ir_repeat(ir, sums[xd_span_row(piece, i)][span], lanes);
        xd_transpose_squares(ir, squares[count], piece.lanes, lanes);
    }
    for (; row <= xd_span_row(rows, rows.lanes - 1); row++) {
        const int lane = xd_span_lane(rows, row);
        xd_value_t values[XD_MAX_SPANS];
        for (int i = 0; i < count; i++) {
            const int within = lane % pieces[i].lanes;
            values[i] = xd_ir_slice(ir, squares[i][within], lane - within, pieces[i].lanes);
        }
        xd_emit_finish(ir, values, pieces, count, xd_ir_transposed(c), row);
    }
    return row;
}

/* The last span of a strip that begins at `row` or above it, and so holds it. */
static int span_holding(const xd_strip_t *strip, int row) {
    int span = strip->span_count - 1;
    while (strip->spans[span].first > row)
        span--;
    return span;
}

/* Collects the sums of `lanes` consecutive elements of a tile, counted down its columns, from
 * element `first` on. */
static xd_value_t collect(xd_ir_t *ir, xd_value_t sums[][XD_MAX_SPANS], const xd_strip_t *strip,
                          int first, int lanes) {
    xd_value_t run = NULL;
    for (int done = 0, end; done < lanes; done = end) {
        const int col = (first + done) / strip->rows, row = (first + done) % strip->rows,
                  number = span_holding(strip, row);
        const xd_row_span_t span = strip->spans[number];
        const int last_row = xd_span_row(span, span.lanes - 1 - span.idle);
        end = (int)xd_min(lanes, done + last_row + 1 - row);
        int picks[XD_MAX_LANES] = {0}, blend[XD_MAX_LANES];
        for (int i = 0; i < lanes; i++) {
            picks[i] = xd_span_lane(span, row + (int)xd_max(0, xd_min(i, end - 1) - done));
            blend[i] = i < done ? i : lanes + i;
        }
        xd_value_t x = sums[col][number];
        x = lanes == 1        ? xd_ir_slice(ir, x, picks[0], 1)
            : span.lanes == 1 ? xd_ir_splat(ir, x, lanes)
                              : xd_ir_shuffle(ir, x, NULL, picks, lanes);
        run = run ? xd_ir_shuffle(ir, run, x, blend, lanes) : x;
    }
    return run;
}

/* For `joins_columns`. No piece overlaps another or needs a mask, so a later load of any of them is
 * forwarded from its store. */
static void finish_joined(xd_ir_t *ir, xd_value_t sums[][XD_MAX_SPANS], const xd_strip_t *strip,
                          int columns, xd_matrix_t c) {
    const int end = ir->plan->product.m * columns;
    for (int first = 0, lanes; first < end; first += lanes) {
        lanes = widest_piece(ir, ir->plan->lanes, end - first);
        const xd_row_span_t piece = xd_span(first, lanes);
        xd_ir_store(ir, finished(ir, collect(ir, sums, strip, first, lanes), piece, c, 0), c, piece,
                    0);
    }
}

/* A masked store holds up a later load of any of its vector's bytes, even of those that it leaves
 * alone, and those are the next column's. So all loads come first. */
static void finish_masked(xd_ir_t *ir, xd_value_t sums[][XD_MAX_SPANS], xd_row_span_t span,
                          int columns, xd_matrix_t c) {
    for (int col = 0; col < columns; col++)
        sums[col][0] = finished(ir, sums[col][0], span, c, col);
    for (int col = 0; col < columns; col++)
        xd_ir_store(ir, sums[col][0], c, span, col);
}

void xd_emit_finish_tile(xd_ir_t *ir, xd_value_t sums[][XD_MAX_SPANS], const xd_strip_t *strip,
                         int columns, xd_matrix_t c) {
    if (ir->plan->joins_columns) {
        finish_joined(ir, sums, strip, columns, c);
        return;
    }
    if (strip->spans[0].idle) {
        finish_masked(ir, sums, strip->spans[0], columns, c);
        return;
    }
    if (c.strides.row != 1 && c.strides.col == 1 && columns > 1 && ir->plan->lanes > 1)
        for (int span = 0, row = 0; span < strip->span_count; span++)
            row = finish_rows(ir, sums, strip, span, columns, c, row);
    else
        for (int col = 0; col < columns; col++)
            xd_emit_finish(ir, sums[col], strip->spans, strip->span_count, c, col);
}
