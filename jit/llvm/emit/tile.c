/* A tile forms its sums (sums.h), and finishes them into C (finish.h). Tiles of equal size share
 * their code, as the body of a loop. */
#include "jit/llvm/emit/tile.h"

#include "jit/llvm/emit/finish.h"
#include "jit/llvm/emit/flatten.h"
#include "jit/llvm/emit/fold.h"
#include "jit/llvm/emit/pack.h"
#include "jit/llvm/emit/slices.h"
#include "jit/llvm/emit/sums.h"

/* Whether a tile prefetches its part of C. In a block-sparse program C is seldom in the cache, and
 * from this k on the processor no longer reaches its loads by itself while the sums are formed. A
 * loop over a batch prefetches whole items instead. */
static bool prefetches_c(const xd_plan_t *plan) {
    enum { LEAST_DEPTH = 12 };
    const xd_product_t *p = &plan->product;
    return plan->role == XD_ROLE_BLOCK
               ? p->k > plan->unroll
               : plan->role == XD_ROLE_CALL && p->k >= LEAST_DEPTH && p->k <= p->order.kc &&
                     p->beta != XD_SCALAR_ZERO && p->c.row == 1;
}

/* Issued before the loop over k, so that the tile's part of C arrives while that loop runs. Columns
 * that lie close together are taken as one. */
static void prefetch_c(xd_ir_t *ir, const xd_tile_t *tile, xd_matrix_t c) {
    const int line = XD_CACHE_LINE / c.size;
    const bool as_one = !c.ld && c.strides.row == 1 && c.strides.col < tile->strip->rows + line;
    const int64_t rows = tile->strip->rows + as_one * (tile->columns - 1) * c.strides.col;
    for (int j = 0; j < (as_one ? 1 : tile->columns); j++)
        for (int64_t row = 0; row < rows + line - 1; row += line)
            xd_ir_prefetch(ir, xd_ir_at(ir, c, xd_min(row, rows - 1), j).base);
}

static void emit_staggered(xd_ir_t *ir, xd_tile_t *tile, xd_matrices_t x) {
    const int steps = xd_staggered_steps(ir->plan);
    x = xd_emit_sums(ir, tile, x, ir->plan->product.k - steps);
    xd_ir_prefetch_streams(ir, steps);
    for (int first = 0, columns = tile->columns / 2; first < tile->columns;
         first += columns, columns = tile->columns - first) {
        xd_tile_t half = {.strip = tile->strip, .columns = columns, .elements = INT32_MAX};
        memcpy((void *)half.sums, (const void *)(tile->sums + first),
               (size_t)columns * sizeof *half.sums);
        const xd_matrices_t part = {x.a, xd_ir_at(ir, x.b, 0, first), xd_ir_at(ir, x.c, 0, first)};
        for (int p = 0; p < steps; p++)
            xd_emit_step(ir, &half, &part, p);
        xd_emit_finish_tile(ir, half.sums, half.strip, columns, part.c);
    }
}

static void emit_tile(xd_ir_t *ir, xd_tile_t tile, xd_matrices_t x) {
    const xd_strip_t *strip = tile.strip;
    const int columns = tile.columns;
    assert(columns <= XD_MAX_COLUMNS && strip->span_count <= XD_MAX_SPANS);
    if (prefetches_c(ir->plan) && !ir->suspends)
        prefetch_c(ir, &tile, x.c);
    /* The addresses of such a C's rows take all the registers. A leading dimension that had to
     * outlive them would be spilled, and reloaded at each step of k. */
    if (x.c.ld && x.c.strides.row != 1) {
        x.a = x.a.ld ? xd_ir_load_ld(ir, x.a) : x.a;
        x.b = x.b.ld ? xd_ir_load_ld(ir, x.b) : x.b;
    }
    if (ir->plan->staggers && !strip->folded && xd_is_wide_tile(strip, columns)) {
        emit_staggered(ir, &tile, x);
        return;
    }
    if (ir->running_sums)
        xd_resume_sums(ir, &tile);
    xd_emit_sums(ir, &tile, x, ir->plan->product.k);
    if (ir->running_sums)
        xd_leave_sums(ir, &tile);
    if (ir->suspends)
        return;
    xd_unfold(ir, tile.sums, strip, columns);
    xd_emit_finish_tile(ir, tile.sums, strip, columns, x.c);
}

/* Runs the strip's `packing_tile`, and returns the operands of the tiles after it. */
static xd_matrices_t emit_packing_tile(xd_ir_t *ir, const xd_strip_t *strip, xd_matrices_t x) {
    const xd_plan_t *whole = ir->plan;
    const xd_matrix_t panel = xd_panel_at(ir, xd_first_panel(ir), strip);
    xd_plan_t plan = *whole;
    plan.pack_a = plan.staggers = false;
    plan.transposes_a = xd_packing_transposes(&plan.product);
    if (plan.transposes_a && plan.unroll < plan.product.k)
        plan.unroll = XD_SHARED_STEPS;
    xd_strip_t plain = *strip;
    plain.permutes_b = false;
    ir->plan = &plan;
    emit_tile(ir, (xd_tile_t){.strip = &plain, .columns = strip->packing_tile, .panel = panel}, x);
    ir->plan = whole;
    return (xd_matrices_t){panel, xd_ir_at(ir, x.b, 0, strip->packing_tile),
                           xd_ir_at(ir, x.c, 0, strip->packing_tile)};
}

static xd_loop_t loop_over_tiles(xd_ir_t *ir) {
    xd_loop_t loop = {0};
    if (ir->running_sums)
        xd_loop_carry(&loop, &ir->running_sums);
    return loop;
}

// NOLINTBEGIN(misc-no-recursion): two levels deep
/* The loops over strips of rows. As the outer loop it gets 0 for `columns`, and calls walk_columns;
 * as the inner loop it emits tiles of that many columns. */
static void walk_rows(xd_ir_t *ir, xd_matrices_t x, int columns);

/* The loops over columns. As the outer loop it gets NULL for `strip`, and calls walk_rows; as the
 * inner loop it emits the tiles of that strip. */
static void walk_columns(xd_ir_t *ir, xd_matrices_t x, const xd_run_t runs[2],
                         const xd_strip_t *strip) {
    for (const xd_run_t *run = runs; run < runs + 2; run++) {
        if (run->count == 0)
            continue;
        xd_loop_t loop = loop_over_tiles(ir);
        xd_loop_begin(ir, &loop, xd_ir_int(ir, run->count), &x.b.base, &x.c.base);
        if (strip)
            emit_tile(ir, (xd_tile_t){.strip = strip, .columns = run->size}, x);
        else
            walk_rows(ir, x, run->size);
        if (ir->plan->chains_tiles && x.c.strides.row == 1)
            x.c = xd_ir_after_reading(ir, x.c, 0, run->size - 1);
        x.b = xd_ir_at(ir, x.b, 0, run->size);
        x.c = xd_ir_at(ir, x.c, 0, run->size);
        xd_loop_end(ir, &loop);
    }
}

static void walk_rows(xd_ir_t *ir, xd_matrices_t x, int columns) {
    for (const xd_strip_t *strip = ir->plan->strips; strip < ir->plan->strips + 2; strip++) {
        if (strip->count == 0)
            continue;
        xd_loop_t loop = loop_over_tiles(ir);
        xd_loop_begin(ir, &loop, xd_ir_int(ir, strip->count), &x.a.base, &x.c.base);
        xd_matrices_t part = x;
        const bool packed_before = ir->plan->pack_a && columns;
        if (packed_before)
            part.a = xd_panel_at(ir, x.a.base, strip);
        else if (strip->packing_tile)
            part = emit_packing_tile(ir, strip, x);
        else if (ir->plan->pack_a)
            part.a = xd_emit_panel(ir, xd_first_panel(ir), x.a, strip);
        if (ir->plan->dot.offset)
            xd_emit_initial_sums(ir, strip, part);
        if (columns)
            emit_tile(ir, (xd_tile_t){.strip = strip, .columns = columns}, part);
        else
            walk_columns(ir, part, strip->columns, strip);
        x.a = packed_before ? xd_ir_at(ir, part.a, 0, ir->plan->product.k)
                            : xd_ir_at(ir, x.a, strip->rows, 0);
        if (ir->plan->chains_tiles && x.c.strides.row != 1)
            x.c = xd_ir_after_reading(ir, x.c, strip->rows - 1, 0);
        x.c = xd_ir_at(ir, x.c, strip->rows, 0);
        xd_loop_end(ir, &loop);
    }
}
// NOLINTEND(misc-no-recursion)

void xd_emit_flattened(xd_ir_t *ir, xd_matrices_t x) {
    const xd_strip_t *strip = &ir->plan->flattened;
    xd_value_t sums[XD_MAX_SPANS];
    ir->steps = 1;
    xd_ir_prefetch_streams(ir, 1);
    xd_emit_flattened_sums(ir, x, sums);
    xd_emit_finish(ir, sums, strip->spans, strip->span_count, x.c, 0);
}

void xd_emit_tiles(xd_ir_t *ir, xd_matrices_t x) {
    if (ir->plan->columns_outermost && ir->plan->pack_a) {
        xd_emit_panels(ir, x.a);
        x.a.base = xd_first_panel(ir);
    }
    if (ir->plan->columns_outermost)
        walk_columns(ir, x, xd_first_strip(ir->plan)->columns, NULL);
    else
        walk_rows(ir, x, 0);
}
