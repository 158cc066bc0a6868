/* What libxdblas needs beyond the public API.
 *
 * THIS HEADER IS OUTSIDE THE COMPATIBILITY PROMISE. <xd/xd.h> does not include it. */
#ifndef XD_UNSTABLE_BLAS_H
#define XD_UNSTABLE_BLAS_H

#include <stdbool.h>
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

/* The rest of this header looks up a small GEMM at XD_ACCURACY_FULL that one-shot calls have run
 * very often, or that has been promoted. It is inline to save a call. */

/* The sizes of a call, in three of xd_blas_pair, so that they fit the registers. */
typedef struct {
    uint64_t mn, k_lda, ldb_ldc;
} xd_blas_sizes_t;

static inline uint64_t xd_blas_pair(int first, int second) {
    return (uint32_t)first | (uint64_t)(uint32_t)second << 32;
}

/* Only libxd writes an entry, and only once. */
typedef struct {
    uint32_t form; /* from xd_blas_form; 0 until the rest has been written */
    xd_blas_sizes_t sizes;
    uint64_t alpha, beta; /* the bits of the real scalars, as f64 */
    const void *slot;
    const xd_gemm_config_t *config;
} xd_blas_entry_t;

enum { XD_BLAS_PLACE_BITS = 11, XD_BLAS_PLACES = 1 << XD_BLAS_PLACE_BITS };

__attribute__((visibility("default"))) extern xd_blas_entry_t xd_blas_table[XD_BLAS_PLACES + 1];

/* It is never 0. The transposes may be in either case. */
static inline uint32_t xd_blas_form(xd_data_t datatype, char transa, char transb) {
    return (uint32_t)datatype << 16 | (uint32_t)(uint8_t)transa << 8 | (uint8_t)transb | 0x2020U;
}

/* The first of a shape's two places in the table; the other is the next. */
static inline size_t xd_blas_place(xd_blas_sizes_t s, uint32_t form) {
    return ((s.mn + ((uint64_t)form << 8)) * 0x9e3779b97f4a7c15 +
            (s.k_lda + (s.ldb_ldc << 12)) * 0xc8764d7edb5586af) >>
           (64 - XD_BLAS_PLACE_BITS);
}

static inline __attribute__((always_inline)) bool xd_blas_matches(const xd_blas_entry_t *entry,
                                                                  xd_blas_sizes_t s, uint32_t form,
                                                                  uint64_t alpha, uint64_t beta) {
    return __atomic_load_n(&entry->form, __ATOMIC_ACQUIRE) == form && entry->sizes.mn == s.mn &&
           entry->sizes.k_lda == s.k_lda && entry->sizes.ldb_ldc == s.ldb_ldc &&
           entry->alpha == alpha && entry->beta == beta;
}

/* The entry for these arguments, which need not be valid, or NULL. */
static inline __attribute__((always_inline)) const xd_blas_entry_t *
xd_blas_find(xd_blas_sizes_t s, uint32_t form, uint64_t alpha, uint64_t beta) {
    const xd_blas_entry_t *entry = &xd_blas_table[xd_blas_place(s, form)];
    if (__builtin_expect(xd_blas_matches(entry, s, form, alpha, beta), 1))
        return entry;
    return xd_blas_matches(entry + 1, s, form, alpha, beta) ? entry + 1 : NULL;
}

/* Runs an entry's product on operands that are not NULL, and sets xd_last_tier. It cannot fail, and
 * uses no other thread. */
XD_API xd_status_t xd_blas_run(const xd_blas_entry_t *entry, const void *a, const void *b, void *c);

#ifdef __cplusplus
}
#endif
#endif
