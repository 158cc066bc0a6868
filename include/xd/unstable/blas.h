/* What libxdblas needs beyond the public API.
 *
 * THIS HEADER IS OUTSIDE THE COMPATIBILITY PROMISE. <xd/xd.h> does not include it. */
#ifndef XD_UNSTABLE_BLAS_H
#define XD_UNSTABLE_BLAS_H

#include <xd/gemm.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Between xd_blas_enter and xd_blas_leave, the calls of this thread also obey OPENBLAS_NUM_THREADS,
 * MKL_NUM_THREADS and BLIS_NUM_THREADS. Pass what xd_blas_enter returns to xd_blas_leave, so that
 * pairs can nest. */
XD_API int xd_blas_enter(void);
XD_API void xd_blas_leave(int outer);

/* A single call whose sizes are all below this never gets threads, and so needs no xd_blas_enter
 * and xd_blas_leave. */
enum { XD_BLAS_TINY = 32 };

/* xd_dgemm and xd_sgemm at XD_ACCURACY_FULL, as if between xd_blas_enter and xd_blas_leave. They
 * exist because filling in a descriptor for xd_gemm, and reading it back, takes as long as a tiny
 * product. */
XD_API xd_status_t xd_dgemm_full(char transa, char transb, int m, int n, int k, double alpha,
                                 const double *a, int lda, const double *b, int ldb, double beta,
                                 double *c, int ldc);
XD_API xd_status_t xd_sgemm_full(char transa, char transb, int m, int n, int k, float alpha,
                                 const float *a, int lda, const float *b, int ldb, float beta,
                                 float *c, int ldc);

#ifdef __cplusplus
}
#endif
#endif
