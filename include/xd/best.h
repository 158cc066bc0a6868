/* ROW-MAJOR and contiguous, unlike the rest of xd: single calls that need no config, and run on
 * whatever this machine does best. Their operands lie on the host, and an output overlaps no input.
 *
 * An empty output needs no data, and a sum of no terms is 0. A negative size or a missing operand
 * fails the call, with the output untouched. xd_last_tier tells where a call ran, except for the
 * _cpu_ functions and an empty FFT. Any number of threads may call at once. */
#ifndef XD_BEST_H
#define XD_BEST_H

#include <xd/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* C (m x n) = A (m x k) B (k x n), in the precision of the type. */
XD_API xd_status_t xd_gemm_f32(int m, int n, int k, const float *a, const float *b, float *c);
XD_API xd_status_t xd_gemm_f64(int m, int n, int k, const double *a, const double *b, double *c);

/* The same product, on tensor cores where they are fastest, with the CPU as the fallback. It keeps
 * f32's precision, and so has the same tiers as xd_gemm_f32. */
XD_API xd_status_t xd_gemm_f32_tc(int m, int n, int k, const float *a, const float *b, float *c);
/* As xd_gemm_f32_tc, but it may round A and B to f16. */
XD_API xd_status_t xd_gemm_f32_tc_reduced(int m, int n, int k, const float *a, const float *b,
                                          float *c);

/* Each of these three runs on one tier only: xd_gemm_f64_df64 on vulkan-df64;
 * xd_gemm_f32_tc_coopmat on vulkan-coopmat, in f32's precision; and xd_gemm_tc_cuda on cuda-wmma,
 * with A and B rounded to f16. They take any size, and wait for a new shape's kernel. They return
 * XD_ERROR_UNAVAILABLE if the tier is unavailable, or if it declines the data. */
XD_API xd_status_t xd_gemm_f64_df64(int m, int n, int k, const double *a, const double *b,
                                    double *c);
XD_API xd_status_t xd_gemm_f32_tc_coopmat(int m, int n, int k, const float *a, const float *b,
                                          float *c);
XD_API xd_status_t xd_gemm_tc_cuda(int m, int n, int k, const float *a, const float *b, float *c);

/* y (m) = A (m x n) x (n). */
XD_API xd_status_t xd_gemv_f32(int m, int n, const float *a, const float *x, float *y);
XD_API xd_status_t xd_gemv_f64(int m, int n, const double *a, const double *x, double *y);

/* D (n x m): the squared distance from each row of A (n x p) to each row of B (m x p). It is never
 * negative, 0 for equal rows, and accurate relative to itself, wherever the points lie. */
XD_API xd_status_t xd_pairwise_sq_dist_f64(int n, int m, int p, const double *a, const double *b,
                                           double *d);

/* out[k] = the sum over j of in[j] exp(-2 pi i j k / n), for n complex numbers, each a real and
 * then an imaginary part. `out` may be `in`. Returns XD_ERROR_MEMORY if there is no memory for a
 * new plan. */
XD_API xd_status_t xd_fft_f32(int n, const float *in, float *out);

/* Plain loops on one thread of the CPU, to check the others against. They sum in index order, in
 * double. */
XD_API xd_status_t xd_gemm_cpu_f32(int m, int n, int k, const float *a, const float *b, float *c);
XD_API xd_status_t xd_gemm_cpu_f64(int m, int n, int k, const double *a, const double *b,
                                   double *c);
XD_API xd_status_t xd_gemv_cpu_f32(int m, int n, const float *a, const float *x, float *y);
XD_API xd_status_t xd_gemv_cpu_f64(int m, int n, const double *a, const double *x, double *y);
XD_API xd_status_t xd_pairwise_sq_dist_cpu_f64(int n, int m, int p, const double *a,
                                               const double *b, double *d);

#ifdef __cplusplus
}
#endif
#endif
