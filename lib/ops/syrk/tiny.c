/* Updates whose C is so small that tiles do not serve it: finding a tile's kernel would take longer
 * than the arithmetic, or the tile would wait on a chain of dependent multiply-adds. */
#include "lib/ops/syrk/syrk.h"

enum { REAL_ROWS = 6, COMPLEX_ROWS = 16 }; /* the most that C may have */

static void run_real(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) char sums[2][sizeof(double) * REAL_ROWS * REAL_ROWS];
    const xd_gemm_shape_t *s = &call->config->shape;
    const xd_cpu_kernel_t *kernel = xd_syrk_kernel(s);
    xd_product_t product;
    xd_set_block(&product, s->n, s->n, s->k, xd_syrk_strides(call, 0),
                 xd_transposed(xd_syrk_strides(call, call->tiling.terms - 1)), REAL_ROWS);
    kernel->multiply(&product, 1, 0, call->operand[0], call->operand[1], sums[0]);
    xd_syrk_merge_square(call, kernel, sums[0], sums[1], REAL_ROWS, call->scalars);
}

/* Not inlined, since its frame is large enough to need probes of the stack. */
__attribute__((noinline)) static void run_complex(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) double sums[2][2 * COMPLEX_ROWS * COMPLEX_ROWS];
    const xd_gemm_shape_t *s = &call->config->shape;
    xd_multiply_shallow(
        s->datatype,
        &(xd_complex_gemm_t){s->n, s->n, s->k, call->operand[0], call->operand[1], sums[0],
                             xd_syrk_strides(call, 0),
                             xd_transposed(xd_syrk_strides(call, call->tiling.terms - 1)), s->n,
                             .scalars = {.alpha = 1}});
    xd_syrk_merge_square(call, xd_syrk_kernel(s), (char *)sums[0], (char *)sums[1], s->n,
                         call->scalars);
}

/* Whether run_real or run_complex can sum all of a call. */
static bool is_one_square(const xd_gemm_shape_t *s) {
    enum { MOST_STEPS = 64, FEWEST_ROWS = 2, MOST_COMPLEX_VOLUME = 400 };
    if (!xd_is_complex(s->datatype))
        return s->n <= REAL_ROWS && s->k <= (s->n <= FEWEST_ROWS ? XD_KC : MOST_STEPS);
    return s->k <= XD_SHALLOW_STEPS && s->n * s->n * s->k <= MOST_COMPLEX_VOLUME;
}

bool xd_syrk_if_tiny(const xd_syrk_call_t *call) {
    const xd_gemm_shape_t *s = &call->config->shape;
    if (s->n > COMPLEX_ROWS)
        return false;
    const bool complex_type = xd_is_complex(s->datatype), square = is_one_square(s);
    /* run_real transposes one operand where xd_syrk_shallow would transpose both. */
    if ((!square || complex_type || s->transa == 'N') && xd_syrk_is_shallow(call))
        return xd_syrk_shallow(call, true);
    if (square) {
        (complex_type ? run_complex : run_real)(call);
        xd_set_last_tier(xd_generic_tier.name);
    }
    return square;
}

/* The GEMV of `rows` rows of A from `row` on with row `col` of B, or of A in a SYRK. */
static void run_gemv(const xd_syrk_call_t *call, int64_t row, int rows, int64_t col, void *y,
                     xd_scalars_t scalars) {
    const xd_gemm_shape_t *s = &call->config->shape;
    const int other = call->tiling.terms - 1;
    const bool by_rows = s->transa != 'N';
    const xd_gemv_t column = {
        s->datatype,
        rows,
        s->k,
        (uintptr_t)xd_syrk_operand_at(call, 0, row, 0),
        xd_syrk_strides(call, 0),
        false,
        {(uintptr_t)xd_syrk_operand_at(call, other, col, 0), xd_syrk_strides(call, other).col},
        {(uintptr_t)y, 1},
        scalars};
    xd_gemv_kernel(&column, by_rows)->gemv(&column, by_rows);
}

/* A SYR2K sums all of A B', whose transpose is its other term. */
void xd_syrk_by_gemv(const xd_syrk_call_t *call) {
    _Alignas(XD_CACHE_LINE) double sums[2][2 * XD_GEMV_ROWS * XD_GEMV_ROWS];
    const xd_gemm_shape_t *s = &call->config->shape;
    for (int col = 0; col < s->n; col++) {
        const int row = call->upper ? 0 : col;
        if (call->tiling.terms == 1)
            run_gemv(call, row, call->upper ? col + 1 : s->n - col, col,
                     xd_syrk_c_at(call, row, col), call->scalars);
        else
            run_gemv(call, 0, s->n, col, (char *)sums[0] + col * s->n * xd_type_size(s->datatype),
                     (xd_scalars_t){.alpha = 1});
    }
    if (call->tiling.terms == 2)
        xd_syr2k_merge_square(call, xd_syrk_kernel(s), (char *)sums[0], (char *)sums[1], s->n,
                              call->scalars);
    xd_set_last_tier(xd_generic_tier.name);
}
