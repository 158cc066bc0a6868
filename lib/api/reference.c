/* The _cpu calls of <xd/best.h>: plain loops to compare the other calls with. They check their
 * arguments as those calls do, but use no tier. */
#include <xd/best.h>

#include "lib/api/rows.h"

XD_INLINE xd_status_t multiply(const xd_row_names_t *names, const xd_data_t type, int m, int n,
                               int k, const void *a, const void *b, void *c) {
    const xd_status_t status = xd_check_rows(names, m, n, k, a, b, c);
    for (int64_t i = 0; status == XD_OK && i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            double sum = 0;
            for (int64_t p = 0; p < k; p++)
                sum += xd_number_at(type, a, i * k + p) * xd_number_at(type, b, p * n + j);
            xd_put_number(type, c, i * n + j, sum);
        }
    return status;
}

xd_status_t xd_gemm_cpu_f32(int m, int n, int k, const float *a, const float *b, float *c) {
    return multiply(&xd_gemm_names, XD_DATATYPE_F32, m, n, k, a, b, c);
}

xd_status_t xd_gemv_cpu_f32(int m, int n, const float *a, const float *x, float *y) {
    return multiply(&xd_gemv_names, XD_DATATYPE_F32, m, 1, n, a, x, y);
}

xd_status_t xd_gemm_cpu_f64(int m, int n, int k, const double *a, const double *b, double *c) {
    return multiply(&xd_gemm_names, XD_DATATYPE_F64, m, n, k, a, b, c);
}

xd_status_t xd_gemv_cpu_f64(int m, int n, const double *a, const double *x, double *y) {
    return multiply(&xd_gemv_names, XD_DATATYPE_F64, m, 1, n, a, x, y);
}

xd_status_t xd_pairwise_sq_dist_cpu_f64(int n, int m, int p, const double *a, const double *b,
                                        double *d) {
    const xd_status_t status = xd_check_rows(&xd_distance_names, n, m, p, a, b, d);
    for (int64_t i = 0; status == XD_OK && i < n; i++)
        for (int64_t j = 0; j < m; j++) {
            double sum = 0;
            for (int64_t q = 0; q < p; q++)
                sum += (a[i * p + q] - b[j * p + q]) * (a[i * p + q] - b[j * p + q]);
            d[i * m + j] = sum;
        }
    return status;
}
