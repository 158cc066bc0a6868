/* The best-path calls. A row-major matrix is its own transpose in column-major order. */
#include <xd/best.h>

#include "jit/gpu/ops/fft.h"
#include "lib/api/rows.h"
#include "lib/api/runtime.h"
#include "lib/ops/distances.h"
#include "lib/ops/fft.h"

/* For an output that is empty, or whose sums are. No tier has to be there for that. */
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
    static const xd_row_names_t names = {{"n", "", ""}, {"in", "in", "out"}};
    xd_chain_t *chain = NULL;
    xd_status_t status = xd_check_rows(&names, n, 1, 1, in, in, out);
    if (status != XD_OK || n == 0 || (status = xd_start()) != XD_OK ||
        (status = xd_chain_for((xd_call_options_t){.use = XD_USE_FFT}, XD_DATATYPE_C32, &chain)) !=
            XD_OK)
        return status;
    if (chain->pinned && n > XD_GPU_LONGEST_FFT)
        return xd_refuse_pin("a GPU takes no FFT of more than 2^26 numbers");
    xd_fft_plan_t *plan = xd_fft_plan_take(n);
    if (!plan)
        return xd_fail(XD_ERROR_MEMORY, "out of memory for the plan of an FFT of %d numbers", n);
    const xd_gemm_shape_t shape = xd_fft_shape(n);
    const xd_gemm_config_t config = chain->pinned || xd_fft_passes_gates(n)
                                        ? xd_registry_warm(&xd_default_registry, chain, &shape)
                                        : xd_config(&shape, &xd_default_registry, chain, NULL);
    status = xd_note_use("fft", &config, 1);
    if (status == XD_OK)
        status = xd_run_active_kernel(&config, plan, in, out);
    xd_fft_plan_return(plan);
    return status;
}
