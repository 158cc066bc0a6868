#include "jit/llvm/emit/product.h"

#include "jit/llvm/emit/dot.h"
#include "jit/llvm/emit/fold.h"
#include "jit/llvm/emit/pack.h"
#include "jit/llvm/emit/slices.h"
#include "jit/llvm/emit/tile.h"
#include "registry/problem/gemm/config.h"

/* Whether gathering and scattering a column of C with gaps would hold up its sums: every few steps
 * of k merge into it, or its elements are so many, and all in one set of the caches, that dot
 * products would evict each between its load and its store. */
static bool waits_for_gaps(const xd_product_t *p) {
    enum { PAGE = 4096, CACHED_PAGES = 128 };
    return (p->order.kc == XD_KC_STREAM && p->k > p->order.kc) ||
           (p->m > CACHED_PAGES && p->order.lanes > 1 &&
            p->c.row * xd_type_size(p->type) % PAGE == 0);
}

/* What dot products take, or else panels and running sums. */
static int64_t operand_lanes(const xd_plan_t *plan) {
    return plan->product.order.lanes > 1 ? xd_dot_lanes(plan)
                                         : xd_panel_lanes(plan) + xd_running_lanes(plan);
}

/* Whether such a column is copied to the stack, after the operand_lanes. */
static bool copies_c(const xd_plan_t *plan) {
    const xd_product_t *p = &plan->product;
    return p->c.row != 1 && p->n == 1 && waits_for_gaps(p) && !xd_epilogue_code(p->epilogue) &&
           (operand_lanes(plan) + p->m) * xd_type_size(p->type) <= XD_STACK_PANEL;
}

void xd_emit_prologue(xd_ir_t *ir) {
    const xd_plan_t *plan = ir->plan;
    if (plan->masked) {
        const xd_row_span_t span = xd_masked_span(plan);
        ir->mask = xd_ir_mask(ir, (1U << (span.lanes - span.idle)) - 1, span.lanes);
    }
    xd_prepare_folding(ir);
    const int64_t bytes = (operand_lanes(plan) + (copies_c(plan) ? plan->product.m : 0)) * ir->size;
    assert(bytes <= xd_panel_room(&plan->product, plan->lanes));
    ir->stack = bytes ? xd_ir_allocate(ir, bytes) : NULL;
}

/* The product's operand `role`, which is the caller's `operand`. */
static xd_matrix_t matrix_of(xd_ir_t *ir, const xd_value_t operands[XD_OPERANDS], xd_operand_t role,
                             xd_strides_t strides) {
    static const int64_t ld_offsets[XD_OPERANDS] = {offsetof(xd_gemm_config_t, shape.lda),
                                                    offsetof(xd_gemm_config_t, shape.ldb),
                                                    offsetof(xd_gemm_config_t, shape.ldc)};
    const xd_product_t *p = &ir->plan->product;
    const unsigned operand = role == XD_OPERAND_C ? role : role ^ p->swapped;
    const xd_matrix_t matrix = {operands[operand],
                                strides,
                                xd_stride_unit(p, role),
                                role == XD_OPERAND_A && xd_parts(p) == 2,
                                NULL,
                                ld_offsets[operand]};
    return p->any_ld ? xd_ir_load_ld(ir, matrix) : matrix;
}

xd_matrices_t xd_ir_matrices(xd_ir_t *ir, const xd_value_t operands[XD_OPERANDS]) {
    const xd_product_t *p = &ir->plan->product;
    const xd_matrix_t a = matrix_of(ir, operands, XD_OPERAND_A, p->a);
    const xd_matrix_t b = matrix_of(ir, operands, XD_OPERAND_B, p->b);
    return (xd_matrices_t){a, b, matrix_of(ir, operands, XD_OPERAND_C, p->c)};
}

/* The edge comes first, so that its few chains of sums overlap with the tiles above it. Those do
 * all the prefetching. */
static void emit_tiles_and_edge(xd_ir_t *ir, xd_matrices_t x) {
    const xd_plan_t *whole = ir->plan, above = xd_plan_above_edge(whole),
                    edge = xd_plan_of_edge(whole);
    const int first = above.product.m, streams = ir->stream_count;
    ir->plan = &edge;
    ir->stream_count = 0;
    xd_emit_tiles(ir, (xd_matrices_t){xd_ir_transposed(x.b),
                                      xd_ir_transposed(xd_ir_at(ir, x.a, first, 0)),
                                      xd_ir_transposed(xd_ir_at(ir, x.c, first, 0))});
    ir->plan = &above;
    ir->stream_count = streams;
    xd_emit_tiles(ir, x);
    ir->plan = whole;
}

/* All slices but the last share their code. */
static void emit_slices(xd_ir_t *ir, xd_matrices_t x) {
    const xd_plan_t *whole = ir->plan;
    const int earlier = (whole->product.k - 1) / whole->slice;
    xd_value_t sums = xd_clear_running_sums(ir);
    xd_plan_t plan = *whole;
    ir->plan = &plan;
    plan.product.k = whole->slice;
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, xd_ir_int(ir, earlier), &x.a.base, &x.b.base);
    ir->running_sums = sums;
    ir->suspends = true;
    xd_emit_tiles(ir, x);
    x.a = xd_ir_at(ir, x.a, 0, whole->slice);
    x.b = xd_ir_at(ir, x.b, whole->slice, 0);
    xd_loop_end(ir, &loop);
    plan.product.k = whole->product.k - earlier * whole->slice;
    ir->running_sums = sums;
    ir->suspends = false;
    xd_emit_tiles(ir, x);
    ir->running_sums = NULL;
    ir->plan = whole;
}

static void emit_with_tiles(xd_ir_t *ir, xd_matrices_t x) {
    const xd_plan_t *plan = ir->plan;
    ir->steps = xd_tile_count(plan) * plan->product.k;
    if (plan->edge.rows)
        emit_tiles_and_edge(ir, x);
    else if (plan->slice && plan->product.k > plan->slice)
        emit_slices(ir, x);
    else
        xd_emit_tiles(ir, x);
}

/* Emits a product of one block of k. */
static void emit_block(xd_ir_t *ir, xd_matrices_t x) {
    if (ir->plan->b_words)
        x.b = xd_emit_lowered_b(ir, x.b);
    if (ir->plan->product.order.lanes > 1)
        xd_emit_dots(ir, x);
    else if (ir->plan->flattened.count)
        xd_emit_flattened(ir, x);
    else
        emit_with_tiles(ir, x);
}

/* Has a block of k prefetch the next one's part of an operand, which is `next`, if that is too
 * large for the caches and its steps are `lines` adjacent elements with little between them. Tiles
 * cross more such steps than the hardware's prefetchers follow, unless a block has only
 * XD_KC_STREAM. `next` has a column for each step.
 */
static void prefetch_next_block(xd_ir_t *ir, xd_matrix_t next, int64_t lines, int k) {
    enum { LEAST_BYTES = 4 << 20 };
    const xd_product_t *p = &ir->plan->product;
    const int64_t step = next.strides.col * next.size;
    if (!p->any_ld && p->order.kc != XD_KC_STREAM && next.strides.row == 1 &&
        next.strides.col <= lines + lines / 4 && k * step > LEAST_BYTES)
        ir->streams[ir->stream_count++] = (xd_stream_t){next.base, p->k * step};
}

/* Emits `count` consecutive blocks of k, each a product like `block`, and advances x past them. */
static void emit_blocks(xd_ir_t *ir, xd_matrices_t *x, xd_product_t block, int count) {
    if (count == 0)
        return;
    const xd_plan_t *whole = ir->plan;
    xd_plan_t plan = *whole;
    plan.product = block;
    ir->plan = &plan;
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, xd_ir_int(ir, count), &x->a.base, &x->b.base);
    const xd_matrix_t next_a = xd_ir_at(ir, x->a, 0, block.k),
                      next_b = xd_ir_at(ir, x->b, block.k, 0);
    prefetch_next_block(ir, next_a, block.m, whole->product.k);
    if (!xd_is_lowered(&block))
        prefetch_next_block(ir, xd_ir_transposed(next_b), block.n, whole->product.k);
    emit_block(ir, *x);
    ir->stream_count = 0;
    x->a = next_a;
    x->b = next_b;
    xd_loop_end(ir, &loop);
    ir->plan = whole;
}

/* Beta belongs to the first block of k, and the epilogue to the last. The other blocks share their
 * code, and so do those two if they do not differ from them. */
static void emit_chain(xd_ir_t *ir, xd_matrices_t x) {
    const xd_product_t *p = &ir->plan->product;
    const int kc = p->order.kc, blocks = (int)xd_ceil_div(p->k, kc);
    xd_product_t first = *p, last = *p;
    first.k = kc;
    first.epilogue = (xd_epilogue_kind_t){.imaginary_alpha = p->epilogue.imaginary_alpha,
                                          .imaginary_beta = p->epilogue.imaginary_beta};
    xd_product_t middle = first;
    middle.beta = last.beta = XD_SCALAR_ONE;
    middle.epilogue.imaginary_beta = last.epilogue.imaginary_beta = false;
    last.k = p->k - (blocks - 1) * kc;
    const bool own_first = first.beta != middle.beta || first.epilogue.imaginary_beta;
    const bool own_last =
        last.k != kc || xd_epilogue_code(last.epilogue) != xd_epilogue_code(middle.epilogue);
    emit_blocks(ir, &x, first, own_first);
    emit_blocks(ir, &x, middle, blocks - own_first - own_last);
    emit_blocks(ir, &x, last, own_last);
}

/* Takes each strip through all blocks of k. */
static void emit_chain_by_strips(xd_ir_t *ir, xd_matrices_t x) {
    const xd_plan_t *whole = ir->plan;
    xd_plan_t plan = *whole;
    plan.strips[1].count = 0;
    ir->plan = &plan;
    for (const xd_strip_t *strip = whole->strips; strip < whole->strips + 2; strip++) {
        if (strip->count == 0)
            continue;
        plan.product.m = strip->rows;
        plan.strips[0] = *strip;
        plan.strips[0].count = 1;
        xd_loop_t loop = {0};
        xd_loop_begin(ir, &loop, xd_ir_int(ir, strip->count), &x.a.base, &x.c.base);
        emit_chain(ir, x);
        x.a = xd_ir_at(ir, x.a, strip->rows, 0);
        x.c = xd_ir_at(ir, x.c, strip->rows, 0);
        xd_loop_end(ir, &loop);
    }
    ir->plan = whole;
}

static void emit_all_blocks(xd_ir_t *ir, xd_matrices_t x) {
    const xd_product_t *p = &ir->plan->product;
    (xd_streams_rows(p)   ? emit_chain_by_strips
     : p->k > p->order.kc ? emit_chain
                          : emit_block)(ir, x);
}

static void emit_column_copy(xd_ir_t *ir, xd_matrix_t to, xd_matrix_t from) {
    const xd_row_span_t one = xd_span(0, 1);
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, xd_ir_int(ir, ir->plan->product.m), &to.base, &from.base);
    xd_ir_store(ir, xd_ir_load(ir, from, one, 0), to, one, 0);
    to.base = xd_ir_at(ir, to, 1, 0).base;
    from.base = xd_ir_at(ir, from, 1, 0).base;
    xd_loop_end(ir, &loop);
}

static void emit_on_copy_of_c(xd_ir_t *ir, xd_matrices_t x) {
    const xd_plan_t *given = ir->plan;
    xd_plan_t plan = *given;
    plan.product.c = (xd_strides_t){1, 1};
    const xd_matrix_t copy = xd_ir_matrix(
        ir, xd_ir_offset(ir, ir->stack, operand_lanes(given) * ir->size), plan.product.c);
    if (plan.product.beta != XD_SCALAR_ZERO)
        emit_column_copy(ir, copy, x.c);
    ir->plan = &plan;
    emit_all_blocks(ir, (xd_matrices_t){x.a, x.b, copy});
    ir->plan = given;
    emit_column_copy(ir, x.c, copy);
}

void xd_emit_product(xd_ir_t *ir, xd_matrices_t x) {
    ir->c = x.c.base;
    if (copies_c(ir->plan))
        emit_on_copy_of_c(ir, x);
    else
        emit_all_blocks(ir, x);
}
