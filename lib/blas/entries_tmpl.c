/* The exported routines, compiled once for each type and each width of integers. XD_LOWER and
 * XD_UPPER are the type's letter, XD_TYPE its datatype and XD_SIZE the bytes of an element. XD_PART
 * is the C type of a real or imaginary part, and XD_REAL is defined for a real type. XD_WIDE is 1
 * for 64-bit integers. Each routine has one name here; meson.build lists its other spellings. The
 * lengths that Fortran appends for its strings are not needed. */
#include "lib/blas/calls.h"

#include <limits.h>
#include <string.h>
#include <xd/unstable/blas.h>

#define PASTE_(x, y, z) x##y##z
#define PASTE(x, y, z) PASTE_(x, y, z)
#define TEXT_(x) #x
#define TEXT(x) TEXT_(x)

#if XD_WIDE
typedef int64_t integer_t;
#define FORTRAN(name) PASTE(XD_LOWER, name, 64_)
#define CBLAS(name) PASTE(PASTE(cblas_, XD_LOWER, name), 64_, )
#else
typedef int integer_t;
#define FORTRAN(name) PASTE(, XD_LOWER, name)
#define CBLAS(name) PASTE(cblas_, XD_LOWER, name)
#endif
/* NOLINTBEGIN(bugprone-macro-parentheses): the names are literals, to be joined */
#define IN_FORTRAN(name) ((xd_callee_t){TEXT(XD_UPPER) name, 0, XD_WIDE})
#define IN_CBLAS(name, layout)                                                                     \
    ((xd_callee_t){"cblas_" TEXT(XD_LOWER) name, (layout) ? (layout) : -1, XD_WIDE})
/* NOLINTEND(bugprone-macro-parentheses) */

/* CBLAS passes a real scalar by value, and a complex one by its address. */
#ifdef XD_REAL
typedef XD_PART scalar_t;
#define ADDRESS(scalar) &(scalar)
#else
typedef const void *scalar_t;
#define ADDRESS(scalar) (scalar)
#endif

static char transpose_of(int constant) {
    return (char)(constant >= 111 && constant <= 113 ? "NTC"[constant - 111] : '?');
}

static char triangle_of(int constant) {
    return (char)(constant == 121 ? 'U' : constant == 122 ? 'L' : '?');
}

/* Whether libxd can take the integers as they are. Only then are the quick tries below made, which
 * narrow them. A negative one counts as too large, and is left to the checks. */
XD_BLAS_INLINE bool has_ints(const xd_arguments_t x) {
    return !XD_WIDE || (uint64_t)(x.m | x.n | x.k | x.lda | x.ldb | x.ldc) <= INT_MAX;
}

/* The bits of a scalar's real (0) or imaginary (1) part, as an f64. */
XD_BLAS_INLINE uint64_t bits_of(const void *scalar, int part) {
    const double value = part && sizeof(XD_PART) == XD_SIZE ? 0 : ((const XD_PART *)scalar)[part];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The first try for a column-major GEMM, which needs no checks: only valid calls have a kernel in
 * xd_blas_find. Returns whether the product has run. The reference BLAS reads no scalar of an empty
 * product. */
XD_BLAS_INLINE bool runs_hot(const xd_arguments_t x) {
    /* The operands of a block-sparse program are seldom in the TLB or in L1. */
    __builtin_prefetch(x.a);
    __builtin_prefetch(x.b);
    __builtin_prefetch(x.c);
    if (__builtin_expect(
            x.m <= 0 || x.n <= 0 || !has_ints(x) || bits_of(x.alpha, 1) || bits_of(x.beta, 1), 0))
        return false;
    const xd_blas_sizes_t sizes = {xd_blas_pair((int)x.m, (int)x.n),
                                   xd_blas_pair((int)x.k, (int)x.lda),
                                   xd_blas_pair((int)x.ldb, (int)x.ldc)};
    const xd_blas_entry_t *entry = xd_blas_find(sizes, xd_blas_form(XD_TYPE, x.transa, x.transb),
                                                bits_of(x.alpha, 0), bits_of(x.beta, 0));
    if (__builtin_expect(!entry || !x.a || !x.b || !x.c, 0))
        return false;
    xd_blas_run(entry, x.a, x.b, x.c);
    return true;
}

/* The second try, for a real type. xd refuses every call that the reference BLAS refuses, and then
 * writes nothing, so the reference's checks are needed only after this has failed. */
XD_BLAS_INLINE bool runs_at_once(const xd_arguments_t x) {
#ifdef XD_REAL
    return x.m > 0 && x.n > 0 && has_ints(x) &&
           PASTE(xd_, XD_LOWER, gemm_full)(
               x.transa, x.transb, (int)x.m, (int)x.n, (int)x.k, *(const scalar_t *)x.alpha, x.a,
               (int)x.lda, x.b, (int)x.ldb, *(const scalar_t *)x.beta, x.c, (int)x.ldc) == XD_OK;
#else
    (void)x;
    return false;
#endif
}

/* Both tries for a column-major GEMV. A real one is the GEMM of one row that xd_gemv makes of it.
 * The reference BLAS knows no 'R'. */
XD_BLAS_INLINE bool gemv_runs_at_once(const xd_arguments_t x) {
    const bool plain = (x.transa | 0x20) == 'n';
    const xd_arguments_t row = {XD_TYPE,
                                'N',
                                plain ? 'T' : 'N',
                                0,
                                1,
                                plain ? x.m : x.n,
                                plain ? x.n : x.m,
                                x.alpha,
                                x.b,
                                x.a,
                                x.beta,
                                x.c,
                                x.ldb,
                                x.lda,
                                x.ldc};
    const bool as_row = (plain || (x.transa | 0x20) == 't') && sizeof(XD_PART) == XD_SIZE &&
                        x.m > 0 && x.n > 0 && x.ldb > 0 && x.ldc > 0;
    if (as_row && runs_hot(row))
        return true;
    if (!has_ints(x) || x.m * x.n >= (int64_t)XD_BLAS_TINY_GEMV || (x.transa | 0x20) == 'r')
        return false;
    return as_row ? runs_at_once(row)
                  : xd_gemv(XD_PLACEMENT_HOST, XD_TYPE, x.transa, (int)x.m, (int)x.n, x.alpha, x.a,
                            (int)x.lda, x.b, (int)x.ldb, x.beta, x.c, (int)x.ldc) == XD_OK;
}

/* The second try for a tiny SYRK or SYR2K, as in runs_at_once. */
XD_BLAS_INLINE bool syrk_runs_at_once(const xd_arguments_t x, int terms) {
    return x.n > 0 && (uint64_t)(x.n | x.k) < XD_BLAS_TINY && has_ints(x) &&
           xd_syrk_full(&(xd_gemm_shape_t){XD_TYPE, x.transa, .n = (int)x.n, .k = (int)x.k,
                                           .lda = (int)x.lda, .ldb = (int)x.ldb, .ldc = (int)x.ldc},
                        terms, x.uplo, x.alpha, x.a, x.b, x.beta, x.c) == XD_OK;
}

/* A function of its own, so that the first try need not keep its arguments in registers. */
__attribute__((noinline)) static void
gemm_unless_hot(const char *transa, const char *transb, const integer_t *m, const integer_t *n,
                const integer_t *k, const void *alpha, const void *a, const integer_t *lda,
                const void *b, const integer_t *ldb, const void *beta, void *c,
                const integer_t *ldc) {
    const xd_arguments_t x = {XD_TYPE, *transa, *transb, 0, *m,   *n,   *k,  alpha,
                              a,       b,       beta,    c, *lda, *ldb, *ldc};
    if (!runs_at_once(x))
        xd_blas_gemm(IN_FORTRAN("GEMM "), (xd_arguments_t[]){x});
}

XD_API void FORTRAN(gemm_)(const char *transa, const char *transb, const integer_t *m,
                           const integer_t *n, const integer_t *k, const void *alpha, const void *a,
                           const integer_t *lda, const void *b, const integer_t *ldb,
                           const void *beta, void *c, const integer_t *ldc) {
    if (!runs_hot((xd_arguments_t){XD_TYPE, *transa, *transb, 0, *m, *n, *k, alpha, a, b, beta, c,
                                   *lda, *ldb, *ldc}))
        gemm_unless_hot(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

XD_API void CBLAS(gemm)(int layout, int transa, int transb, integer_t m, integer_t n, integer_t k,
                        scalar_t alpha, const void *a, integer_t lda, const void *b, integer_t ldb,
                        scalar_t beta, void *c, integer_t ldc) {
    const xd_arguments_t x = {XD_TYPE,
                              transpose_of(transa),
                              transpose_of(transb),
                              0,
                              m,
                              n,
                              k,
                              ADDRESS(alpha),
                              a,
                              b,
                              ADDRESS(beta),
                              c,
                              lda,
                              ldb,
                              ldc};
    const xd_arguments_t by_columns = layout == XD_ROW_MAJOR ? xd_exchanged(x) : x;
    if ((layout != XD_ROW_MAJOR && layout != XD_COLUMN_MAJOR) ||
        (!runs_hot(by_columns) && !runs_at_once(by_columns)))
        xd_blas_gemm(IN_CBLAS("gemm", layout), (xd_arguments_t[]){x});
}

XD_API void FORTRAN(gemv_)(const char *trans, const integer_t *m, const integer_t *n,
                           const void *alpha, const void *a, const integer_t *lda, const void *x,
                           const integer_t *incx, const void *beta, void *y,
                           const integer_t *incy) {
    const xd_arguments_t given = {XD_TYPE, *trans, 0,    0, *m,   *n,    0,    alpha,
                                  a,       x,      beta, y, *lda, *incx, *incy};
    if (!gemv_runs_at_once(given))
        xd_blas_gemv(IN_FORTRAN("GEMV "), (xd_arguments_t[]){given});
}

XD_API void CBLAS(gemv)(int layout, int trans, integer_t m, integer_t n, scalar_t alpha,
                        const void *a, integer_t lda, const void *x, integer_t incx, scalar_t beta,
                        void *y, integer_t incy) {
    const xd_arguments_t given = {
        XD_TYPE, transpose_of(trans), 0, 0,   m,    n,   0, ADDRESS(alpha), a,
        x,       ADDRESS(beta),       y, lda, incx, incy};
    xd_arguments_t by_columns = given;
    if (layout == XD_ROW_MAJOR) {
        by_columns.transa = (char)(given.transa == 'N' ? 'T' : given.transa == 'T' ? 'N' : '?');
        by_columns.m = n;
        by_columns.n = m;
    }
    if ((layout != XD_ROW_MAJOR && layout != XD_COLUMN_MAJOR) || !gemv_runs_at_once(by_columns))
        xd_blas_gemv(IN_CBLAS("gemv", layout), (xd_arguments_t[]){given});
}

XD_API void FORTRAN(syrk_)(const char *uplo, const char *trans, const integer_t *n,
                           const integer_t *k, const void *alpha, const void *a,
                           const integer_t *lda, const void *beta, void *c, const integer_t *ldc) {
    const xd_arguments_t x = {XD_TYPE, *trans, 0,    *uplo, 0,    *n,   *k,  alpha,
                              a,       a,      beta, c,     *lda, *lda, *ldc};
    if (!syrk_runs_at_once(x, 1))
        xd_blas_syrk(IN_FORTRAN("SYRK "), (xd_arguments_t[]){x}, 1);
}

XD_API void CBLAS(syrk)(int layout, int uplo, int trans, integer_t n, integer_t k, scalar_t alpha,
                        const void *a, integer_t lda, scalar_t beta, void *c, integer_t ldc) {
    xd_blas_syrk(IN_CBLAS("syrk", layout),
                 &(xd_arguments_t){XD_TYPE, transpose_of(trans), 0, triangle_of(uplo), 0, n, k,
                                   ADDRESS(alpha), a, a, ADDRESS(beta), c, lda, lda, ldc},
                 1);
}

XD_API void FORTRAN(syr2k_)(const char *uplo, const char *trans, const integer_t *n,
                            const integer_t *k, const void *alpha, const void *a,
                            const integer_t *lda, const void *b, const integer_t *ldb,
                            const void *beta, void *c, const integer_t *ldc) {
    const xd_arguments_t x = {XD_TYPE, *trans, 0,    *uplo, 0,    *n,   *k,  alpha,
                              a,       b,      beta, c,     *lda, *ldb, *ldc};
    if (!syrk_runs_at_once(x, 2))
        xd_blas_syrk(IN_FORTRAN("SYR2K"), (xd_arguments_t[]){x}, 2);
}

XD_API void CBLAS(syr2k)(int layout, int uplo, int trans, integer_t n, integer_t k, scalar_t alpha,
                         const void *a, integer_t lda, const void *b, integer_t ldb, scalar_t beta,
                         void *c, integer_t ldc) {
    xd_blas_syrk(IN_CBLAS("syr2k", layout),
                 &(xd_arguments_t){XD_TYPE, transpose_of(trans), 0, triangle_of(uplo), 0, n, k,
                                   ADDRESS(alpha), a, b, ADDRESS(beta), c, lda, ldb, ldc},
                 2);
}

XD_API void FORTRAN(gemm_batch_strided_)(const char *transa, const char *transb, const integer_t *m,
                                         const integer_t *n, const integer_t *k, const void *alpha,
                                         const void *a, const integer_t *lda,
                                         const integer_t *stride_a, const void *b,
                                         const integer_t *ldb, const integer_t *stride_b,
                                         const void *beta, void *c, const integer_t *ldc,
                                         const integer_t *stride_c, const integer_t *count) {
    xd_blas_batch(IN_FORTRAN("GEMM_BATCH_STRIDED"),
                  &(xd_arguments_t){XD_TYPE, *transa, *transb, 0, *m, *n, *k, alpha, a, b, beta, c,
                                    *lda, *ldb, *ldc},
                  &(xd_items_t){*count, {*stride_a, *stride_b, *stride_c}, false}, true);
}

XD_API void CBLAS(gemm_batch_strided)(int layout, int transa, int transb, integer_t m, integer_t n,
                                      integer_t k, scalar_t alpha, const void *a, integer_t lda,
                                      integer_t stride_a, const void *b, integer_t ldb,
                                      integer_t stride_b, scalar_t beta, void *c, integer_t ldc,
                                      integer_t stride_c, integer_t count) {
    xd_blas_batch(IN_CBLAS("gemm_batch_strided", layout),
                  &(xd_arguments_t){XD_TYPE, transpose_of(transa), transpose_of(transb), 0, m, n, k,
                                    ADDRESS(alpha), a, b, ADDRESS(beta), c, lda, ldb, ldc},
                  &(xd_items_t){count, {stride_a, stride_b, stride_c}, false}, true);
}

/* The arguments of a grouped batch. `a`, `b` and `c` have an entry for each item, and the other
 * arrays one for each group. */
typedef struct {
    const void *transa, *transb; /* letters or, for CBLAS, constants */
    const integer_t *m, *n, *k;
    const char *alpha, *beta;
    const void *const *a, *const *b;
    void *const *c;
    const integer_t *lda, *ldb, *ldc, *sizes;
} groups_t;

static char letter_at(xd_callee_t routine, const void *list, int64_t index) {
    return (char)(routine.layout ? transpose_of(((const int *)list)[index])
                                 : ((const char *)list)[index]);
}

/* All groups are checked before any runs. */
static void run_groups(xd_callee_t routine, const groups_t *g, integer_t count) {
    if (!xd_blas_accepts_groups(routine, count))
        return;
    for (int run = 0; run < 2; run++)
        for (int64_t i = 0, first = 0; i < count; first += g->sizes[i++]) {
            const xd_arguments_t x = {XD_TYPE,
                                      letter_at(routine, g->transa, i),
                                      letter_at(routine, g->transb, i),
                                      0,
                                      g->m[i],
                                      g->n[i],
                                      g->k[i],
                                      g->alpha + i * XD_SIZE,
                                      (const void *)(g->a + first),
                                      (const void *)(g->b + first),
                                      g->beta + i * XD_SIZE,
                                      (void *)(g->c + first),
                                      g->lda[i],
                                      g->ldb[i],
                                      g->ldc[i]};
            if (!xd_blas_batch(routine, &x, &(xd_items_t){g->sizes[i], .listed = true}, run))
                return;
        }
}

XD_API void FORTRAN(gemm_batch_)(const char *transa, const char *transb, const integer_t *m,
                                 const integer_t *n, const integer_t *k, const void *alpha,
                                 const void *const *a, const integer_t *lda, const void *const *b,
                                 const integer_t *ldb, const void *beta, void *const *c,
                                 const integer_t *ldc, const integer_t *count,
                                 const integer_t *sizes) {
    run_groups(IN_FORTRAN("GEMM_BATCH"),
               &(groups_t){transa, transb, m, n, k, alpha, beta, a, b, c, lda, ldb, ldc, sizes},
               *count);
}

XD_API void CBLAS(gemm_batch)(int layout, const int *transa, const int *transb, const integer_t *m,
                              const integer_t *n, const integer_t *k, const void *alpha,
                              const void *const *a, const integer_t *lda, const void *const *b,
                              const integer_t *ldb, const void *beta, void *const *c,
                              const integer_t *ldc, integer_t count, const integer_t *sizes) {
    run_groups(IN_CBLAS("gemm_batch", layout),
               &(groups_t){transa, transb, m, n, k, alpha, beta, a, b, c, lda, ldb, ldc, sizes},
               count);
}
