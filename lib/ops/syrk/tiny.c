/* Updates whose C is so small that tiles do not serve it: finding a tile's kernel would take longer
 * than the arithmetic, or the tile would wait on a chain of dependent multiply-adds. */
#include "lib/ops/syrk/syrk.h"

static void run_real(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) char sums[2][sizeof(double) * XD_TINY_ROWS * XD_TINY_ROWS];
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_cpu_kernel_t *kernel = xd_cpu_kernel(s->datatype);
    xd_product_t product;
    xd_set_block(&product, s->n, s->n, s->k, xd_syrk_strides(call, 0),
                 xd_transposed(xd_syrk_strides(call, call->tiling.terms - 1)), XD_TINY_ROWS);
    kernel->multiply(&product, 1, 0, call->operand[0], call->operand[1], sums[0]);
    xd_syrk_merge_square(call, kernel, sums[0], sums[1], XD_TINY_ROWS, call->scalars);
}

/* Not inlined, since its frame is large enough to need probes of the stack. */
__attribute__((noinline)) static void run_complex(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) double sums[2][2 * XD_TINY_COMPLEX_ROWS * XD_TINY_COMPLEX_ROWS];
    const xd_gemm_shape_t *s = &call->config->shape;
    xd_multiply_shallow(
        s->datatype,
        &(xd_complex_gemm_t){s->n, s->n, s->k, call->operand[0], call->operand[1], sums[0],
                             xd_syrk_strides(call, 0),
                             xd_transposed(xd_syrk_strides(call, call->tiling.terms - 1)), s->n,
                             .scalars = {.alpha = 1}});
    xd_syrk_merge_square(call, xd_cpu_kernel(s->datatype), (char *)sums[0], (char *)sums[1], s->n,
                         call->scalars);
}

void xd_syrk_tiny(const xd_syrk_call_t *call) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const bool complex_type = xd_is_complex(s->datatype);
    /* run_real transposes one operand where xd_syrk_shallow would transpose both. */
    if (!xd_syrk_is_one_square(s) ||
        ((complex_type || s->transa == 'N') && xd_syrk_is_shallow(call))) {
        xd_syrk_shallow(call, true);
        return;
    }
    (complex_type ? run_complex : run_real)(call);
    xd_set_last_tier(xd_generic_tier.name);
}

void xd_syrk_by_gemv(const xd_syrk_call_t *call) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const int last = call->tiling.terms - 1;
    for (int64_t col = 0; col < s->n; col++)
        for (int term = 0; term <= last; term++) {
            const int64_t row = call->upper ? 0 : col;
            const int own = xd_syrk_row_operand(call, term) != 0, other = last && !own;
            const xd_gemv_t column = {s->datatype,
                                      (int)(call->upper ? col + 1 : s->n - col),
                                      s->k,
                                      (uintptr_t)xd_syrk_operand_at(call, own, row, 0),
                                      xd_syrk_strides(call, own),
                                      false,
                                      {(uintptr_t)xd_syrk_operand_at(call, other, col, 0),
                                       xd_syrk_strides(call, other).col},
                                      {(uintptr_t)xd_syrk_c_at(call, row, col), 1},
                                      xd_syrk_scalars(call, term == 0)};
            xd_cpu_kernel(s->datatype)->gemv(&column, false);
        }
    xd_set_last_tier(xd_generic_tier.name);
}
