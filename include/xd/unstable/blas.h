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

/* Nor does a GEMV whose matrix has fewer elements than this. */
enum { XD_BLAS_TINY_GEMV = 8192 };

/* xd_dgemm and xd_sgemm at XD_ACCURACY_FULL, as if between xd_blas_enter and xd_blas_leave. They
 * exist because filling in a descriptor for xd_gemm, and reading it back, takes as long as a tiny
 * product. */
XD_API xd_status_t xd_dgemm_full(char transa, char transb, int m, int n, int k, double alpha,
                                 const double *a, int lda, const double *b, int ldb, double beta,
                                 double *c, int ldc);
XD_API xd_status_t xd_sgemm_full(char transa, char transb, int m, int n, int k, float alpha,
                                 const float *a, int lda, const float *b, int ldb, float beta,
                                 float *c, int ldc);

/* Like xd_gemm_dispatch_desc_cpy in the default registry, for a config that runs one batch of
 * `count` items and is then dropped. Its shape takes no entry in the registry until it is hot. */
XD_API int xd_blas_dispatch_batch(xd_gemm_config_t *config, const xd_gemm_desc_t *desc, int count);

/* A whole SYRK, with `terms` = 1, or SYR2K, with 2, at XD_ACCURACY_FULL. Of `shape` it takes the
 * datatype, transa, n, k and the leading dimensions. `alpha` and `beta` point to values of the
 * datatype. Its tiles take no entries in the registry until they are hot. */
XD_API xd_status_t xd_syrk_full(const xd_gemm_shape_t *shape, int terms, char uplo,
                                const void *alpha, const void *a, const void *b, const void *beta,
                                void *c);

typedef struct {
    /* Takes `config`, and operands that are not NULL. It cannot fail, and uses no other thread. */
    xd_status_t (*call)(const xd_gemm_config_t *config, const void *a, const void *b, void *c);
    const xd_gemm_config_t *config;
} xd_blas_kernel_t;

static inline uint64_t xd_blas_pair(int first, int second) {
    return (uint32_t)first | (uint64_t)(uint32_t)second << 32;
}

/* The transposes may be in either case. */
static inline uint64_t xd_blas_form(xd_data_t datatype, char transa, char transb) {
    return ((uint64_t)datatype << 16 | (uint64_t)(uint8_t)transa << 8 | (uint8_t)transb) & ~0x2020U;
}

/* The kernel of a small GEMM at XD_ACCURACY_FULL, if one-shot calls have run it very often or it
 * has been promoted; else `call` is NULL. The arguments need not be valid. They are packed to fit
 * the registers: three of xd_blas_pair, one of xd_blas_form, and the bits of the real scalars as
 * f64. A hit sets xd_last_tier. */
XD_API xd_blas_kernel_t xd_blas_find(uint64_t mn, uint64_t k_lda, uint64_t ldb_ldc, uint64_t form,
                                     uint64_t alpha, uint64_t beta);

#ifdef __cplusplus
}
#endif
#endif
