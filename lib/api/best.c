/* The calls of <xd/best.h> that use the best tier. A row-major matrix is its own transpose in
 * column-major order, so a row-major C = A B runs as the column-major C' = B' A'. */
#include <xd/best.h>

#include "jit/gpu/ops/fft.h"
#include "lib/api/rows.h"
#include "lib/api/runtime.h"
#include "lib/ops/distances.h"
#include "lib/ops/fft.h"

/* Zeroes an output that is empty, or whose sums have no terms. This needs no tier, so it succeeds
 * even if a pinned one is missing. */
static xd_status_t clear(void *c, int rows, int cols, xd_data_t type) {
    if (rows > 0 && cols > 0)
        memset(c, 0, (size_t)rows * (size_t)cols * (size_t)xd_type_size(type));
    xd_set_last_tier("generic");
    return XD_OK;
}

static xd_status_t multiply(const xd_row_names_t *names, xd_data_t type,
                            const xd_call_options_t *options, int m, int n, int k, const void *a,
                            const void *b, void *c) {
    const xd_status_t status = xd_check_rows(names, m, n, k, a, b, c);
    if (status != XD_OK || m == 0 || n == 0 || k == 0)
        return status ? status : clear(c, m, n, type);
    return xd_one_shot(&(xd_gemm_shape_t){type, 'N', 'N', n, m, k, n, k, n, 1, 0}, options, b, a,
                       c);
}

static xd_status_t gemm(xd_data_t type, const xd_call_options_t *options, int m, int n, int k,
                        const void *a, const void *b, void *c) {
    return multiply(&xd_gemm_names, type, options, m, n, k, a, b, c);
}

xd_status_t xd_gemm_f32(int m, int n, int k, const float *a, const float *b, float *c) {
    return gemm(XD_DATATYPE_F32, NULL, m, n, k, a, b, c);
}

xd_status_t xd_gemm_f64(int m, int n, int k, const double *a, const double *b, double *c) {
    return gemm(XD_DATATYPE_F64, NULL, m, n, k, a, b, c);
}

xd_status_t xd_gemm_f32_tc(int m, int n, int k, const float *a, const float *b, float *c) {
    return gemm(XD_DATATYPE_F32, NULL, m, n, k, a, b, c);
}

xd_status_t xd_gemm_f32_tc_reduced(int m, int n, int k, const float *a, const float *b, float *c) {
    return gemm(XD_DATATYPE_F32, &(xd_call_options_t){.accuracy = XD_ACCURACY_REDUCED}, m, n, k, a,
                b, c);
}

xd_status_t xd_gemm_f64_df64(int m, int n, int k, const double *a, const double *b, double *c) {
    return gemm(XD_DATATYPE_F64, &(xd_call_options_t){.tier = "vulkan-df64"}, m, n, k, a, b, c);
}

xd_status_t xd_gemm_f32_tc_coopmat(int m, int n, int k, const float *a, const float *b, float *c) {
    return gemm(XD_DATATYPE_F32, &(xd_call_options_t){.tier = "vulkan-coopmat"}, m, n, k, a, b, c);
}

xd_status_t xd_gemm_tc_cuda(int m, int n, int k, const float *a, const float *b, float *c) {
    return gemm(XD_DATATYPE_F32,
                &(xd_call_options_t){.accuracy = XD_ACCURACY_REDUCED, .tier = "cuda-wmma"}, m, n, k,
                a, b, c);
}

xd_status_t xd_gemv_f32(int m, int n, const float *a, const float *x, float *y) {
    return multiply(&xd_gemv_names, XD_DATATYPE_F32, NULL, m, 1, n, a, x, y);
}

xd_status_t xd_gemv_f64(int m, int n, const double *a, const double *x, double *y) {
    return multiply(&xd_gemv_names, XD_DATATYPE_F64, NULL, m, 1, n, a, x, y);
}

xd_status_t xd_pairwise_sq_dist_f64(int n, int m, int p, const double *a, const double *b,
                                    double *d) {
    const xd_status_t status = xd_check_rows(&xd_distance_names, n, m, p, a, b, d);
    if (status != XD_OK || n == 0 || m == 0 || p == 0)
        return status ? status : clear(d, n, m, XD_DATATYPE_F64);
    return xd_find_distances(&(xd_distances_t){n, m, p, a, b, d});
}

xd_status_t xd_fft_f32(int n, const float *in, float *out) {
    const xd_problem_t problem = {&xd_fft_kind, .fft = {n, xd_fft_plan_create}};
    const xd_call_options_t options = {.purpose = XD_FOR_FFT,
                                       .fallback = (xd_entry_fn *)xd_fft_call};
    xd_chain_t *chain = NULL;
    xd_status_t status = xd_fft_kind.check(&problem);
    if (status != XD_OK || n == 0)
        return status;
    if (!in || !out)
        return xd_fail_null(in ? "out" : "in");
    if ((status = xd_start()) != XD_OK ||
        (status = xd_chain_for(options, XD_DATATYPE_C32, &chain)) != XD_OK)
        return status;
    if (chain->tiers.pinned && n > XD_GPU_LONGEST_FFT)
        return xd_refuse_pin("a GPU takes no FFT of more than 2^26 numbers");
    xd_fft_plan_t *plan = xd_fft_plan_take(n);
    if (!plan)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for the plan of an FFT of %d numbers", n);
    xd_slot_t *slot = chain->tiers.pinned || xd_fft_passes_gates(n)
                          ? xd_registry_slot_if_hot(&xd_default_registry, chain, &problem, 1)
                          : NULL;
    status =
        xd_note_use(&(xd_use_t){"fft", &xd_default_registry, chain, slot, &problem, .items = 1});
    if (status == XD_OK) {
        const xd_kernel_t *kernel = xd_active_kernel(chain, slot);
        xd_set_last_tier(kernel->tier->name);
        status = ((xd_fft_call_fn *)xd_entry_point(kernel, XD_ENTRY_CALL))(slot, plan, in, out);
    }
    xd_fft_plan_return(plan);
    return status;
}
