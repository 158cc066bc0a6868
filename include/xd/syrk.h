/* Symmetric updates of one triangle of the n x n matrix C, with A and B n x k:
 *
 *   SYRK    C = alpha A A' + beta C
 *   SYR2K   C = alpha (A B' + B A') + beta C
 *
 * In the transposed forms A and B are k x n, and A' A or A' B + B' A takes the products' place. The
 * types are f64, f32 and the complex ones, of which nothing is conjugated. The
 * other triangle is neither read nor written. The rules of <xd/gemm.h> hold, and the bits depend
 * neither on promotion nor on the number of tasks. xd_gemm_promote, xd_gemm_tier and
 * xd_gemm_config_cpy take these configs too; the other GEMM calls refuse them. */
#ifndef XD_SYRK_H
#define XD_SYRK_H

#include <xd/backend.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The registry's config, or NULL on error. Either config serves both xd_syrk and xd_syr2k, but is
 * promoted for the operation that it was dispatched for. In a config from xd_syrk_dispatch, ldb
 * equals lda. */
XD_API xd_gemm_config_t *xd_syrk_dispatch(xd_data_t datatype, int n, int k, int lda, int ldc,
                                          xd_registry_t *registry);
XD_API xd_gemm_config_t *xd_syr2k_dispatch(xd_data_t datatype, int n, int k, int lda, int ldb,
                                           int ldc, xd_registry_t *registry);

/* These fill the caller's config and return 1, or leave it untouched and return 0. */
XD_API int xd_syrk_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, int n, int k, int lda,
                                int ldc, xd_registry_t *registry);
XD_API int xd_syr2k_dispatch_cpy(xd_gemm_config_t *config, xd_data_t datatype, int n, int k,
                                 int lda, int ldb, int ldc, xd_registry_t *registry);

/* The tiles run on these providers, as with xd_gemm_dispatch_rt. */
XD_API xd_gemm_config_t *xd_syrk_dispatch_rt(xd_data_t datatype, int n, int k, int lda, int ldc,
                                             const xd_gemm_backend_t *backend,
                                             xd_registry_t *registry);
XD_API xd_gemm_config_t *xd_syr2k_dispatch_rt(xd_data_t datatype, int n, int k, int lda, int ldb,
                                              int ldc, const xd_gemm_backend_t *backend,
                                              xd_registry_t *registry);

/* From the descriptor's datatype, n, k, lda, ldc and, for SYR2K, ldb. Its `transa` is 'N', or 'T'
 * (for a real type also 'C') for the transposed form. The rest of its shape is ignored. Of its
 * options, only the accuracy may be set. */
XD_API xd_gemm_config_t *xd_syrk_dispatch_desc(const xd_gemm_desc_t *desc, xd_registry_t *registry);
XD_API xd_gemm_config_t *xd_syr2k_dispatch_desc(const xd_gemm_desc_t *desc,
                                                xd_registry_t *registry);
XD_API int xd_syrk_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                                     xd_registry_t *registry);
XD_API int xd_syr2k_dispatch_desc_cpy(xd_gemm_config_t *config, const xd_gemm_desc_t *desc,
                                      xd_registry_t *registry);

/* `uplo` is 'U' or 'L', in either case. The scalars are rounded to the datatype. A large call uses
 * several threads. */
XD_API xd_status_t xd_syrk(const xd_gemm_config_t *config, char uplo, double alpha, double beta,
                           const void *a, void *c);
XD_API xd_status_t xd_syr2k(const xd_gemm_config_t *config, char uplo, double alpha, double beta,
                            const void *a, const void *b, void *c);

/* These run share `tid` of `ntasks` on the calling thread. The shares write disjoint parts of C;
 * for a small problem, share 0 does all the work. */
XD_API xd_status_t xd_syrk_task(const xd_gemm_config_t *config, char uplo, double alpha,
                                double beta, const void *a, void *c, int tid, int ntasks);
XD_API xd_status_t xd_syr2k_task(const xd_gemm_config_t *config, char uplo, double alpha,
                                 double beta, const void *a, const void *b, void *c, int tid,
                                 int ntasks);

/* As xd_syrk, xd_syr2k and their _task forms, with complex scalars, each a real and then an
 * imaginary part. For a real type the imaginary part must be 0. */
XD_API xd_status_t xd_syrk_complex(const xd_gemm_config_t *config, char uplo, const double alpha[2],
                                   const double beta[2], const void *a, void *c);
XD_API xd_status_t xd_syr2k_complex(const xd_gemm_config_t *config, char uplo,
                                    const double alpha[2], const double beta[2], const void *a,
                                    const void *b, void *c);
XD_API xd_status_t xd_syrk_complex_task(const xd_gemm_config_t *config, char uplo,
                                        const double alpha[2], const double beta[2], const void *a,
                                        void *c, int tid, int ntasks);
XD_API xd_status_t xd_syr2k_complex_task(const xd_gemm_config_t *config, char uplo,
                                         const double alpha[2], const double beta[2], const void *a,
                                         const void *b, void *c, int tid, int ntasks);

#ifdef __cplusplus
}
#endif
#endif
