/* Updates whose C is so small that tiles do not serve it: finding a tile's kernel would take longer
 * than the arithmetic, or the tile would wait on a chain of dependent multiply-adds. */
#include "lib/ops/syrk/syrk.h"

void xd_syrk_tiny(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) char sums[2][sizeof(double) * XD_TINY_ROWS * XD_TINY_ROWS];
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_cpu_kernel_t *kernel = xd_cpu_kernel(s->datatype);
    xd_product_t product;
    xd_set_block(&product, s->n, s->n, s->k, xd_strides(s->transa, s->lda),
                 xd_strides(s->transb, call->tiling.terms == 2 ? s->ldb : s->lda), XD_TINY_ROWS);
    kernel->multiply(&product, 1, 0, call->operand[0], call->operand[1], sums[0]);
    xd_syrk_merge_square(call, kernel, sums[0], sums[1], XD_TINY_ROWS, call->scalars);
    xd_set_last_tier(xd_generic_tier.name);
}

void xd_syrk_by_gemv(const xd_syrk_call_t *call) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const int last = call->tiling.terms - 1;
    const xd_strides_t strides[2] = {xd_strides(s->transa, s->lda),
                                     xd_strides(s->transa, last ? s->ldb : s->lda)};
    const int64_t size = xd_type_size(s->datatype);
    for (int64_t col = 0; col < s->n; col++)
        for (int term = 0; term <= last; term++) {
            const int64_t row = call->upper ? 0 : col;
            const int own = xd_syrk_row_operand(call, term) != 0, other = last && !own;
            const xd_gemv_t column = {
                s->datatype,
                (int)(call->upper ? col + 1 : s->n - col),
                s->k,
                (uintptr_t)(call->operand[own] + row * strides[own].row * size),
                strides[own],
                false,
                {(uintptr_t)(call->operand[other] + col * strides[other].row * size),
                 strides[other].col},
                {(uintptr_t)(call->c + (row + col * s->ldc) * size), 1},
                xd_syrk_scalars(call, term == 0)};
            xd_cpu_kernel(s->datatype)->gemv(&column, false);
        }
    xd_set_last_tier(xd_generic_tier.name);
}
