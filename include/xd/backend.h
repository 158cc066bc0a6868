/* Kernels of other libraries (MKL's JIT, LIBXSMM 2, a BLAS), which the caller supplies and libxd
 * never links. They run only for an _rt dispatch, or where XD_GEMM_BACKEND or XD_REQUIRE_TIER asks
 * for them. Such a library is called a provider. xd promises nothing about the bits of its results,
 * or about which memory it reads. */
#ifndef XD_BACKEND_H
#define XD_BACKEND_H

#include <xd/gemm.h>

#if defined(__MKL)
#include <mkl.h>
#endif
#if defined(__LIBXSMM)
#include <libxsmm.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The Fortran BLAS, with 32-bit integers. */
typedef void (*xd_gemm_dblas_t)(const char *transa, const char *transb, const int *m, const int *n,
                                const int *k, const double *alpha, const double *a, const int *lda,
                                const double *b, const int *ldb, const double *beta, double *c,
                                const int *ldc);
typedef void (*xd_gemm_sblas_t)(const char *transa, const char *transb, const int *m, const int *n,
                                const int *k, const float *alpha, const float *a, const int *lda,
                                const float *b, const int *ldb, const float *beta, float *c,
                                const int *ldc);

/* MKL's JIT. A jit_create function gets CBLAS constants, and returns 0 or 1 if it has made a
 * handle. A jit_get function returns the handle's kernel. */
typedef int (*xd_jit_create_dgemm_t)(void **jitter, int layout, int transa, int transb, int m,
                                     int n, int k, double alpha, int lda, int ldb, double beta,
                                     int ldc);
typedef int (*xd_jit_create_sgemm_t)(void **jitter, int layout, int transa, int transb, int m,
                                     int n, int k, float alpha, int lda, int ldb, float beta,
                                     int ldc);
typedef void *(*xd_jit_get_dgemm_t)(void *jitter);
typedef void *(*xd_jit_get_sgemm_t)(void *jitter);
typedef int (*xd_jit_destroy_t)(void *jitter);
typedef void (*xd_gemm_djit_t)(void *jitter, const double *a, const double *b, double *c);
typedef void (*xd_gemm_sjit_t)(void *jitter, const float *a, const float *b, float *c);

/* libxsmm_dispatch_gemm. The types are 0 for f64 and 1 for f32; the flags are 1 for a transposed A,
 * 2 for a transposed B and 4 for beta = 0. It is asked only for alpha = 1 with beta 0 or 1, and
 * returns NULL to decline. Its kernel takes an xd_gemm_param_t, with the operands in a[0], b[0] and
 * c[0]. */
typedef struct xd_xgemm_shape_t {
    int m, n, k, lda, ldb, ldc;
    int a_in_type, b_in_type, out_type, comp_type;
} xd_xgemm_shape_t;
typedef struct xd_gemm_param_t {
    void *op[4];
    const void *a[6], *b[6];
    void *c[6];
} xd_gemm_param_t;
typedef void (*xd_gemm_xfn_t)(const void *param);
typedef xd_gemm_xfn_t (*xd_xgemm_dispatch_t)(xd_xgemm_shape_t shape, unsigned gemm_flags,
                                             unsigned prefetch_flags);

/* Any member may be NULL. The functions that make kernels are called on xd's worker thread, and
 * must not call xd. */
typedef struct xd_gemm_backend_t {
    xd_jit_create_dgemm_t jit_create_dgemm;
    xd_jit_get_dgemm_t jit_get_dgemm;
    xd_jit_create_sgemm_t jit_create_sgemm;
    xd_jit_get_sgemm_t jit_get_sgemm;
    xd_xgemm_dispatch_t xgemm_dispatch;
    xd_gemm_dblas_t dgemm_blas;
    xd_gemm_sblas_t sgemm_blas;
    xd_jit_destroy_t jit_destroy; /* if NULL and the JIT is MKL's own, mkl_jit_destroy */
} xd_gemm_backend_t;

/* Dispatches on these providers, which are part of the config's key; NULL is a plain dispatch. A
 * cold shape runs on the BLAS, or else on the generic kernel. A hot one moves to MKL's JIT, or else
 * to LIBXSMM, or else, if there is no BLAS, to LLVM. NULL on error.
 *
 * With a `kernel_shape`, the config's key and its `shape` member are still `shape`, but its calls
 * run `kernel_shape`, on the kernel of that shape's own config. */
XD_API xd_gemm_config_t *xd_gemm_dispatch_rt(const xd_gemm_shape_t *shape,
                                             const xd_gemm_shape_t *kernel_shape,
                                             const xd_gemm_backend_t *backend,
                                             xd_registry_t *registry);

/* Makes the members that are not NULL the process's providers, which every other call uses if
 * XD_GEMM_BACKEND or XD_REQUIRE_TIER asks for them. They must stay loaded. NULL does nothing. */
XD_API void xd_gemm_backend_offer(const xd_gemm_backend_t *backend);

#if defined(mkl_jit_create_dgemm) && !defined(MKL_ILP64)
#define XD_BACKEND_MKL_JIT
#endif
#if (defined(__BLAS) || defined(_MKL_H_) || defined(MKL_H)) && !defined(MKL_ILP64)
#define XD_BACKEND_BLAS
/* Declared under other C names, so that they cannot conflict with the program's own prototypes of
 * dgemm_ and sgemm_. */
void xd_linked_dgemm(void) __asm__("dgemm_");
void xd_linked_sgemm(void) __asm__("sgemm_");
#endif

/* Fills in the providers that this file is compiled with: MKL if mkl.h was included first or __MKL
 * is defined, LIBXSMM likewise with libxsmm.h or __LIBXSMM, and a BLAS with MKL or __BLAS. */
static inline void xd_gemm_backend_init(xd_gemm_backend_t *backend) {
    const xd_gemm_backend_t none = {NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL};
    if (!backend)
        return;
    *backend = none;
#ifdef XD_BACKEND_MKL_JIT
    backend->jit_create_dgemm = (xd_jit_create_dgemm_t)(void (*)(void))mkl_jit_create_dgemm;
    backend->jit_get_dgemm = (xd_jit_get_dgemm_t)(void (*)(void))mkl_jit_get_dgemm_ptr;
    backend->jit_create_sgemm = (xd_jit_create_sgemm_t)(void (*)(void))mkl_jit_create_sgemm;
    backend->jit_get_sgemm = (xd_jit_get_sgemm_t)(void (*)(void))mkl_jit_get_sgemm_ptr;
    backend->jit_destroy = (xd_jit_destroy_t)(void (*)(void))mkl_jit_destroy;
#endif
#ifdef LIBXSMM_H
    backend->xgemm_dispatch = (xd_xgemm_dispatch_t)(void (*)(void))libxsmm_dispatch_gemm;
#endif
#ifdef XD_BACKEND_BLAS
    /* Volatile, or a compiler takes these for other functions than the program's dgemm_. */
    void (*volatile const linked[2])(void) = {xd_linked_dgemm, xd_linked_sgemm};
    backend->dgemm_blas = (xd_gemm_dblas_t)linked[0];
    backend->sgemm_blas = (xd_gemm_sblas_t)linked[1];
#endif
}

/* Offers the providers that this file is compiled with, so that XD_GEMM_BACKEND or XD_REQUIRE_TIER
 * can select them with no change to the program. */
#if defined(XD_BACKEND_MKL_JIT) || defined(LIBXSMM_H) || defined(XD_BACKEND_BLAS)
__attribute__((constructor)) static void xd_gemm_backend_offer_detected(void) {
    xd_gemm_backend_t backend;
    xd_gemm_backend_init(&backend);
    xd_gemm_backend_offer(&backend);
}
#endif

#ifdef __cplusplus
}
#endif
#endif
