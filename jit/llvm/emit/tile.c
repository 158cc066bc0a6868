/* Register tiles, and the loops that walk them over C. Equal tiles share their code. */
#include "jit/llvm/emit/emit.h"

typedef struct {
    const xd_strip_t *strip;
    int columns;
    bool of_zeros; /* it multiplies by the offset zeros, and not by B */
    xd_value_t sums[XD_MAX_COLUMNS][XD_MAX_SPANS];
} tile_t;

/* The parts of a complex element are adjacent, however B lies. */
static xd_value_t load_b(xd_ir_t *ir, xd_matrix_t b, int p, int j) {
    const int part = p % xd_parts(&ir->plan->product);
    b = xd_ir_at(ir, b, p - part, j);
    b.strides.row = 1;
    return xd_ir_load(ir, b, xd_span(part, 1), 0);
}

/* Step p. The tile's shorter side is loaded first and held, and the longer one streams past it. */
static void emit_step(xd_ir_t *ir, tile_t *tile, const xd_matrices_t *x, int p) {
    const xd_row_span_t *spans = tile->strip->spans;
    const int height = tile->strip->span_count;
    const bool hold_a = height <= tile->columns;
    xd_value_t a[XD_MAX_SPANS] = {0}, b[XD_MAX_COLUMNS] = {0};
    for (int n = 0; n < height * tile->columns; n++) {
        const int i = hold_a ? n % height : n / tile->columns;
        const int j = hold_a ? n / height : n % tile->columns;
        if (!a[i])
            a[i] = ir->plan->pack_a
                       ? xd_ir_load(ir, x->a, xd_panel_span(tile->strip, i), p)
                       : xd_emit_across(ir, XD_OPERAND_A, x->a, spans[i], p, INT32_MAX);
        if (!b[j])
            b[j] = tile->of_zeros ? xd_ir_words(ir, XD_OFFSET_ZEROS, spans[0].lanes)
                                  : xd_ir_splat(ir, load_b(ir, x->b, p, j), spans[0].lanes);
        tile->sums[j][i] =
            xd_ir_accumulate(ir, a[i], xd_ir_slice(ir, b[j], 0, spans[i].lanes), tile->sums[j][i]);
    }
}

static void emit_steps(xd_ir_t *ir, tile_t *tile, xd_matrices_t *x, int steps) {
    if (!tile->of_zeros)
        xd_emit_prefetches(ir, steps);
    for (int p = 0; p < steps; p++)
        emit_step(ir, tile, x, p);
    x->a = xd_ir_at(ir, x->a, 0, steps);
    x->b = xd_ir_at(ir, x->b, steps, 0);
}

/* It arrives while the tile sums. */
static void prefetch_c(xd_ir_t *ir, const tile_t *tile, xd_matrix_t c) {
    const int rows = tile->strip->rows, line = XD_CACHE_LINE / ir->size;
    for (int j = 0; j < tile->columns; j++)
        for (int row = 0; row < rows + line - 1; row += line)
            xd_ir_prefetch(ir, xd_ir_at(ir, c, xd_min(row, rows - 1), j).base);
}

static void emit_sums(xd_ir_t *ir, tile_t *tile, xd_matrices_t x) {
    const int k = ir->plan->product.k, unroll = ir->plan->unroll;
    const xd_strip_t *strip = tile->strip;
    xd_loop_t loop = {0};
    for (int j = 0; j < tile->columns; j++)
        for (int i = 0; i < strip->span_count; i++) {
            tile->sums[j][i] = ir->plan->dot.offset && !tile->of_zeros
                                   ? ir->starts[i]
                                   : LLVMConstNull(xd_ir_vector(ir, strip->spans[i].lanes));
            xd_loop_carry(&loop, &tile->sums[j][i]);
        }
    if (k >= unroll) {
        xd_loop_carry(&loop, &x.a.base);
        xd_loop_carry(&loop, &x.b.base);
        xd_loop_begin(ir, &loop, xd_ir_int(ir, k / unroll));
        emit_steps(ir, tile, &x, unroll);
        xd_loop_end(ir, &loop);
    }
    if (k % unroll)
        emit_steps(ir, tile, &x, k % unroll);
}

/* What takes the offset of B's words back out of a strip's sums. */
static void emit_starts(xd_ir_t *ir, const xd_strip_t *strip, xd_matrices_t x) {
    tile_t tile = {.strip = strip, .columns = 1, .of_zeros = true};
    emit_sums(ir, &tile, x);
    for (int i = 0; i < strip->span_count; i++)
        ir->starts[i] = LLVMBuildNeg(ir->builder, tile.sums[0][i], "");
}

static void emit_tile(xd_ir_t *ir, const xd_strip_t *strip, int columns, xd_matrices_t x) {
    tile_t tile = {.strip = strip, .columns = columns};
    if (ir->plan->role == XD_ROLE_LEAF && ir->plan->product.k > ir->plan->unroll)
        prefetch_c(ir, &tile, x.c);
    emit_sums(ir, &tile, x);
    for (int j = 0; j < columns; j++)
        xd_emit_merge(ir, tile.sums[j], strip->spans, strip->span_count, x.c, j);
}

// NOLINTBEGIN(misc-no-recursion): two levels deep
/* Each walk calls the other, or emits a tile if the other has called it. */
static void walk_rows(xd_ir_t *ir, xd_matrices_t x, int columns);

static void walk_columns(xd_ir_t *ir, xd_matrices_t x, const xd_run_t runs[2],
                         const xd_strip_t *strip) {
    for (const xd_run_t *run = runs; run < runs + 2; run++) {
        if (run->count == 0)
            continue;
        xd_loop_t loop = {0};
        xd_loop_carry(&loop, &x.b.base);
        xd_loop_carry(&loop, &x.c.base);
        xd_loop_begin(ir, &loop, xd_ir_int(ir, run->count));
        if (strip)
            emit_tile(ir, strip, run->size, x);
        else
            walk_rows(ir, x, run->size);
        x.b = xd_ir_at(ir, x.b, 0, run->size);
        x.c = xd_ir_at(ir, x.c, 0, run->size);
        xd_loop_end(ir, &loop);
    }
}

static void walk_rows(xd_ir_t *ir, xd_matrices_t x, int columns) {
    for (const xd_strip_t *strip = ir->plan->strips; strip < ir->plan->strips + 2; strip++) {
        if (strip->count == 0)
            continue;
        xd_loop_t loop = {0};
        xd_loop_carry(&loop, &x.a.base);
        xd_loop_carry(&loop, &x.c.base);
        xd_loop_begin(ir, &loop, xd_ir_int(ir, strip->count));
        xd_matrices_t part = x;
        if (ir->plan->pack_a)
            part.a = xd_emit_panel(ir, x.a, strip);
        if (ir->plan->dot.offset)
            emit_starts(ir, strip, part);
        if (columns)
            emit_tile(ir, strip, columns, part);
        else
            walk_columns(ir, part, strip->columns, strip);
        x.a = xd_ir_at(ir, x.a, strip->rows, 0);
        x.c = xd_ir_at(ir, x.c, strip->rows, 0);
        xd_loop_end(ir, &loop);
    }
}
// NOLINTEND(misc-no-recursion)

void xd_emit_tiles(xd_ir_t *ir, xd_matrices_t x) {
    const xd_strip_t *strips = ir->plan->strips;
    for (const xd_strip_t *s = strips; s < strips + 2; s++)
        ir->steps +=
            (int64_t)s->count * (s->columns[0].count + s->columns[1].count) * ir->plan->product.k;
    if (ir->plan->columns_outermost)
        walk_columns(ir, x, strips[strips[0].count == 0].columns, NULL);
    else
        walk_rows(ir, x, 0);
}
