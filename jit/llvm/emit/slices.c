#include "jit/llvm/emit/slices.h"

#include "jit/llvm/emit/fold.h"

xd_value_t xd_clear_running_sums(xd_ir_t *ir) {
    const int lanes = ir->plan->lanes;
    xd_value_t first = xd_ir_offset(ir, ir->stack, xd_panel_lanes(ir->plan) * ir->size),
               unused = first;
    xd_matrix_t sums = xd_ir_vectors_at(ir, first);
    xd_loop_t loop = {0};
    xd_loop_begin(ir, &loop, xd_ir_int(ir, xd_running_lanes(ir->plan) / lanes), &sums.base,
                  &unused);
    xd_ir_store(ir, LLVMConstNull(xd_ir_vector(ir, lanes)), sums, xd_span(0, lanes), 0);
    sums.base = xd_ir_at(ir, sums, 0, 1).base;
    xd_loop_end(ir, &loop);
    return first;
}

void xd_resume_sums(xd_ir_t *ir, xd_tile_t *tile) {
    const xd_strip_t *strip = tile->strip;
    for (int i = 0, next = 0; i < strip->span_count; i++)
        for (int j = 0; j < tile->columns; j += xd_fold(strip, i))
            tile->sums[j][i] = xd_ir_load(ir, xd_ir_vectors_at(ir, ir->running_sums),
                                          xd_span(0, xd_sum_lanes(strip, i)), next++);
}

void xd_leave_sums(xd_ir_t *ir, const xd_tile_t *tile) {
    const xd_strip_t *strip = tile->strip;
    const xd_matrix_t sums = xd_ir_vectors_at(ir, ir->running_sums);
    for (int i = 0, next = 0; i < strip->span_count && ir->suspends; i++)
        for (int j = 0; j < tile->columns; j += xd_fold(strip, i))
            xd_ir_store(ir, tile->sums[j][i], sums, xd_span(0, xd_sum_lanes(strip, i)), next++);
    ir->running_sums = xd_ir_at(ir, sums, 0, xd_tile_sums(strip, tile->columns)).base;
}
