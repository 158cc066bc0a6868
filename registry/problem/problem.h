/* What can be asked of xd. A problem has a kind, such as GEMM or the FFT, and the sizes and options
 * that a kernel may be built for, but no operands. The registry treats all kinds alike, through
 * their xd_problem_kind_t; docs/internals.md has the steps to add one.
 *
 * A problem is a plain value that owns nothing. Any thread may call a kind's functions. They do not
 * allocate, and for a valid problem they raise no floating-point exception. */
#ifndef XD_REGISTRY_PROBLEM_PROBLEM_H
#define XD_REGISTRY_PROBLEM_PROBLEM_H

#include "registry/base/error.h"
#include "registry/problem/bound.h"
#include "registry/problem/fft_plan.h"
#include "registry/problem/gemm/product.h"
#include "registry/problem/key.h"
#include "registry/problem/solve.h"

/* Keeps the keys of different kinds apart. A kind that a test defines takes XD_KIND_COUNT. */
typedef enum {
    XD_KIND_GEMM,
    XD_KIND_SYRK,
    XD_KIND_GEMV,
    XD_KIND_REDUCTION,
    XD_KIND_FFT,
    XD_KIND_SOLVE,
    XD_KIND_BOUND,
    XD_KIND_COUNT
} xd_kind_id_t;

typedef struct {
    xd_gemm_shape_t shape; /* normalised by xd_shape */
    xd_product_t product;  /* the same as kernels see it; only `cost` and the tiers read it */
} xd_gemm_problem_t;

typedef struct {
    xd_gemm_shape_t shape; /* of the GEMM op(A) op(B)', with alpha = 1 and beta = 0 */
    int terms;             /* 1 for SYRK, 2 for SYR2K */
} xd_syrk_problem_t;

/* y = alpha op(A) x + beta y, where A is stored as m x n. */
typedef struct {
    xd_data_t type;
    char trans; /* normalised by xd_transpose_letter */
    int m, n, lda, incx, incy;
} xd_gemv_problem_t;

/* A dot product or a norm. */
typedef struct {
    xd_data_t type;
    bool norm;
    int n, incx, incy; /* a norm's `incy` is 1 */
} xd_reduction_problem_t;

typedef struct {
    int n;
    xd_fft_plan_t *(*create_plan)(int n); /* for a tier's probe; returns NULL without memory */
} xd_fft_problem_t;

typedef struct {
    const struct xd_problem_kind *kind;
    union {
        xd_gemm_problem_t gemm;
        xd_syrk_problem_t syrk;
        xd_gemv_problem_t gemv;
        xd_reduction_problem_t reduction;
        xd_fft_problem_t fft;
        xd_solve_problem_t solve;
        xd_bound_problem_t bound;
        int64_t other[XD_KEY_WORDS]; /* for a kind that has no member here, such as a test's */
    };
} xd_problem_t;

/* Rough figures for one call. */
typedef struct {
    /* On one core. It decides when a problem is hot, and how many threads it gets. */
    double nanoseconds;
    double flops, bytes;
} xd_cost_t;

typedef struct xd_problem_kind {
    xd_kind_id_t id;
    /* Returns XD_OK, or sets the last error with xd_fail. Entry points call it; `key`, `cost`,
     * `describe` and the registry take only problems that have passed it. */
    xd_status_t (*check)(const xd_problem_t *problem);
    /* Fills in the words, and leaves the header to xd_problem_key. Problems with equal keys share a
     * kernel. If `exact`, that kernel has even the values of any scalars built in. */
    xd_key_t (*key)(const xd_problem_t *problem, bool exact);
    xd_cost_t (*cost)(const xd_problem_t *problem);
    /* Writes key=value pairs for the trace, as snprintf does. */
    void (*describe)(const xd_problem_t *problem, char *text, size_t size);
} xd_problem_kind_t;

extern const xd_problem_kind_t xd_gemm_kind, xd_syrk_kind, xd_gemv_kind, xd_reduction_kind,
    xd_fft_kind, xd_solve_kind, xd_bound_kind;

/* `chain` is the number of a chain. */
static inline xd_key_t xd_problem_key(const xd_problem_t *problem, int chain, bool exact) {
    xd_key_t key = problem->kind->key(problem, exact);
    key.header = xd_key_header((int)problem->kind->id, chain, 0);
    return key;
}

/* Flops for each byte of the operands. The division may raise FE_INEXACT. */
static inline double xd_problem_intensity(const xd_problem_t *problem) {
    const xd_cost_t cost = problem->kind->cost(problem);
    return cost.flops > 0 ? cost.flops / cost.bytes : 0;
}

#endif
