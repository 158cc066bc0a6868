#include "jit/llvm/emit/held.h"

#include "jit/llvm/emit/finish.h"
#include "jit/llvm/emit/flatten.h"
#include "jit/llvm/emit/fold.h"
#include "jit/llvm/emit/pack.h"
#include "jit/llvm/emit/sums.h"

static xd_value_t get_vector(xd_ir_t *ir, const xd_held_c_t *held, int index, int lanes) {
    return index < held->count ? held->values[index]
                               : xd_ir_load(ir, xd_ir_vectors_at(ir, held->stack),
                                            xd_span(0, lanes), index - held->count);
}

static void set_vector(xd_ir_t *ir, xd_held_c_t *held, int index, int lanes, xd_value_t vector) {
    if (index < held->count)
        held->values[index] = vector;
    else
        xd_ir_store(ir, vector, xd_ir_vectors_at(ir, held->stack), xd_span(0, lanes),
                    index - held->count);
}

xd_held_c_t xd_hold_c(xd_ir_t *ir, xd_matrix_t c) {
    const xd_plan_t *plan = ir->plan;
    xd_held_c_t held = {.count = xd_tile_sums(xd_only_strip(plan), xd_only_width(plan)) -
                                 plan->stacked_c};
    if (plan->stacked_c)
        held.stack = xd_ir_allocate(ir, (int64_t)plan->stacked_c * plan->lanes * ir->size);
    xd_load_held_c(ir, &held, c);
    return held;
}

void xd_load_held_c(xd_ir_t *ir, xd_held_c_t *held, xd_matrix_t c) {
    const xd_strip_t *strip = xd_only_strip(ir->plan);
    held->c = c;
    for (int i = 0, next = 0; i < strip->span_count; i++) {
        const int lanes = xd_sum_lanes(strip, i);
        xd_folding_t folding = {.columns = xd_only_width(ir->plan)};
        for (int j = 0; j < folding.columns; j++) {
            xd_value_t column = xd_ir_repeat(ir, xd_ir_load(ir, c, strip->spans[i], j), lanes);
            xd_value_t vector = xd_fold_column(ir, &folding, column, j, xd_fold(strip, i));
            if (vector)
                set_vector(ir, held, next++, lanes, vector);
        }
    }
}

void xd_store_held_c(xd_ir_t *ir, const xd_held_c_t *held) {
    const xd_strip_t *strip = xd_only_strip(ir->plan);
    const int columns = xd_only_width(ir->plan);
    xd_value_t vectors[XD_MAX_COLUMNS][XD_MAX_SPANS] = {{NULL}};
    for (int i = 0, next = 0; i < strip->span_count; i++)
        for (int j = 0; j < columns; j += xd_fold(strip, i))
            vectors[j][i] = get_vector(ir, held, next++, xd_sum_lanes(strip, i));
    xd_unfold(ir, vectors, strip, columns);
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < strip->span_count; i++)
            xd_ir_store(ir, vectors[j][i], held->c, strip->spans[i], j);
}

void xd_emit_held_tile(xd_ir_t *ir, xd_matrices_t x, xd_held_c_t *held) {
    const xd_strip_t *strip = xd_only_strip(ir->plan);
    xd_tile_t tile = {.strip = strip, .columns = xd_only_width(ir->plan)};
    if (ir->plan->pack_a)
        x.a = xd_emit_panel(ir, xd_first_panel(ir), x.a, strip);
    if (ir->plan->flattened.count)
        xd_emit_flattened_sums(ir, x, tile.sums[0]);
    else
        xd_emit_sums(ir, &tile, x, ir->plan->product.k);
    for (int i = 0, next = 0; i < strip->span_count; i++) {
        const int lanes = xd_sum_lanes(strip, i);
        for (int j = 0; j < tile.columns; j += xd_fold(strip, i), next++)
            set_vector(
                ir, held, next, lanes,
                xd_emit_merge(ir, tile.sums[j][i], get_vector(ir, held, next, lanes), lanes));
    }
}
