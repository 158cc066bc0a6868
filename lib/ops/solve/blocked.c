/* A solve with n over XD_SOLVE_LEAF. It is halved until the solve kernel takes the pieces, and the
 * generic GEMM does the updates between them. Every cut depends on the sizes alone, and so do the
 * bits. */
#include "lib/ops/solve/solve.h"

#include "lib/tiers/chains.h"
#include "lib/tiers/cpu/generic.h"

enum {
    LU_PANEL = 16,     /* the most columns of a tall piece that is factored without a GEMM */
    INVERSE_ROWS = 64, /* of the identity, which skip their leading zeros together */
};

typedef struct {
    const xd_solve_kernel_t *kernel;
    xd_data_t type;
    int64_t size; /* of an element */
    bool serial;
} context_t;

/* A column-major matrix, or its transpose. */
typedef struct {
    char *data;
    int ld;
    bool transposed;
} view_t;

static view_t at(const context_t *c, view_t x, int64_t row, int64_t col) {
    x.data += (x.transposed ? col + row * x.ld : row + col * x.ld) * c->size;
    return x;
}

static view_t transposed(view_t x) {
    x.transposed = !x.transposed;
    return x;
}

/* The size of the first half, which is whole vectors of any type. */
static int half_of(int n) {
    return (int)xd_round_up(n / 2, 16);
}

/* to = beta to - x y, where `to` is m x n. */
static void subtract_product(const context_t *c, view_t to, double beta, view_t x, view_t y, int m,
                             int n, int k) {
    const view_t a = to.transposed ? transposed(y) : x, b = to.transposed ? transposed(x) : y;
    const xd_gemm_shape_t shape =
        xd_shape(c->type, a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', to.transposed ? n : m,
                 to.transposed ? m : n, k, a.ld, b.ld, to.ld, -1, beta);
    const xd_gemm_config_t config =
        xd_config(&shape, NULL, &xd_own_chains[XD_ACCURACY_REPRODUCIBLE], NULL);
    (c->serial ? xd_generic_serial : xd_generic_call)(&config, a.data, b.data, to.data);
}

// NOLINTBEGIN(misc-no-recursion): each call halves n

/* Solves T X = B in place, where `x` is n x nrhs. It ignores how.transposed. */
static void sweep(const context_t *c, view_t t, xd_sweep_t how, view_t x, int n, int nrhs) {
    if (n <= (nrhs == 1 ? XD_LONG_LEAF : XD_SOLVE_LEAF)) {
        const xd_solve_steps_t steps = {.sweep_count = 1,
                                        .sweeps = {{t.transposed, how.backward, how.unit}},
                                        .by_rows = x.transposed};
        c->kernel->substitute(
            &(xd_substitution_t){&steps, n, nrhs, t.data, t.ld, NULL, x.data, x.ld, .items = 1});
        return;
    }
    const int starts[] = {0, half_of(n)}, sizes[] = {starts[1], n - starts[1]};
    const int first = how.backward, second = !how.backward;
    const view_t solved = at(c, x, starts[first], 0), rest = at(c, x, starts[second], 0);
    sweep(c, at(c, t, starts[first], starts[first]), how, solved, sizes[first], nrhs);
    subtract_product(c, rest, 1, at(c, t, starts[second], starts[first]), solved, sizes[second],
                     nrhs, sizes[first]);
    sweep(c, at(c, t, starts[second], starts[second]), how, rest, sizes[second], nrhs);
}

/* The product is formed apart, since the other triangle must not be touched. */
__attribute__((noinline)) static void subtract_small_square(const context_t *c, view_t to, view_t x,
                                                            int n, int k) {
    _Alignas(XD_CACHE_LINE) char sums[XD_SOLVE_LEAF * XD_SOLVE_LEAF * sizeof(double)];
    subtract_product(c, (view_t){sums, XD_SOLVE_LEAF, false}, 0, x, transposed(x), n, n, k);
    const xd_sums_t triangle = {
        sums, NULL, XD_SOLVE_LEAF, n, n, to.transposed ? -n : 0, to.transposed ? 0 : n};
    xd_cpu_kernel(c->type)->merge(&triangle, &(xd_scalars_t){.alpha = 1, .beta = 1}, to.data,
                                  to.ld);
}

/* Subtracts x x' from the lower triangle of `to`, where x is n x k. */
static void subtract_square(const context_t *c, view_t to, view_t x, int n, int k) {
    if (n <= XD_SOLVE_LEAF) {
        subtract_small_square(c, to, x, n, k);
        return;
    }
    const int half = half_of(n);
    subtract_square(c, to, x, half, k);
    subtract_product(c, at(c, to, half, 0), 1, at(c, x, half, 0), transposed(x), n - half, half, k);
    subtract_square(c, at(c, to, half, half), at(c, x, half, 0), n - half, k);
}

/* Factors the lower triangle of `a`, and returns `info`. */
static int cholesky(const context_t *c, view_t a, int n) {
    if (n <= XD_SOLVE_LEAF)
        return c->kernel->cholesky(a.data, a.ld, n, a.transposed);
    const int half = half_of(n), info = cholesky(c, a, half);
    if (info != 0)
        return info;
    const view_t below = at(c, a, half, 0), rest = at(c, a, half, half);
    sweep(c, a, (xd_sweep_t){.backward = false}, transposed(below), half, n - half);
    subtract_square(c, rest, below, n - half, half);
    const int later = cholesky(c, rest, n - half);
    return later ? half + later : 0;
}

/* Factors the first n columns of `a`, which is not transposed, and returns `info`. */
static int lu(const context_t *c, view_t a, int rows, int n, int ipiv[]) {
    if (n <= LU_PANEL || rows <= XD_SOLVE_LEAF)
        return c->kernel->lu(a.data, a.ld, rows, n, ipiv, NULL);
    const int half = half_of(n), info = lu(c, a, rows, half, ipiv);
    const view_t right = at(c, a, 0, half), rest = at(c, a, half, half);
    c->kernel->swap_rows(right.data, 1, a.ld, n - half, ipiv, 0, half, 1);
    sweep(c, a, (xd_sweep_t){.unit = true}, right, half, n - half);
    subtract_product(c, rest, 1, at(c, a, half, 0), right, rows - half, n - half, half);
    const int later = lu(c, rest, rows - half, n - half, ipiv + half);
    for (int k = half; k < n; k++)
        ipiv[k] += half;
    c->kernel->swap_rows(a.data, 1, a.ld, half, ipiv, half, n, 1);
    return info || !later ? info : half + later;
}

// NOLINTEND(misc-no-recursion)

/* An odd number of cache lines, so that the columns spread over the sets of a cache. */
static int64_t workspace_ld(const xd_solve_problem_t *p) {
    const int64_t line = XD_CACHE_LINE / xd_solve_element_size(p);
    return (xd_ceil_div(p->n, line) | 1) * line;
}

/* The workspace holds the n columns of the factors, and one more column for the pivots. */
size_t xd_solve_workspace(const xd_solve_problem_t *p) {
    if (!p->steps.inverts || p->n <= XD_SOLVE_LEAF)
        return 0;
    size_t bytes;
    return p->n >= 1 << 30 || __builtin_mul_overflow(workspace_ld(p) * xd_solve_element_size(p),
                                                     p->n + 1, &bytes)
               ? SIZE_MAX
               : bytes;
}

static int invert(const context_t *c, const xd_solve_problem_t *p, const xd_solve_item_t *item) {
    const int n = p->n;
    const size_t column = (size_t)(n * c->size);
    const view_t a = {item->a, p->lda, false},
                 factors = {item->workspace, (int)workspace_ld(p), false};
    int *ipiv = (void *)at(c, factors, 0, n).data;
    for (int j = 0; j < n; j++)
        memcpy(at(c, factors, 0, j).data, at(c, a, 0, j).data, column);
    const int info = lu(c, factors, n, n, ipiv);
    if (info != 0)
        return info;
    const void *one = c->type == XD_DATATYPE_F64 ? (const void *)&(double){1} : &(float){1};
    for (int j = 0; j < n; j++) {
        memset(at(c, a, 0, j).data, 0, column);
        memcpy(at(c, a, j, j).data, one, (size_t)c->size);
    }
    for (int i = 0; i < n; i += INVERSE_ROWS)
        sweep(c, transposed(at(c, factors, i, i)), p->steps.sweeps[0], transposed(at(c, a, i, i)),
              n - i, (int)xd_min(INVERSE_ROWS, n - i));
    sweep(c, transposed(factors), p->steps.sweeps[1], transposed(a), n, n);
    c->kernel->swap_rows(a.data, a.ld, 1, n, ipiv, n - 1, -1, -1);
    return 0;
}

int xd_solve_blocked(const xd_solve_problem_t *p, const xd_solve_item_t *item) {
    const context_t c = {xd_own_solve_kernel(p), p->type, xd_solve_element_size(p), item->serial};
    const xd_solve_steps_t *steps = &p->steps;
    if (steps->inverts)
        return invert(&c, p, item);
    int info = 0;
    if (steps->factor == XD_FACTOR_CHOLESKY)
        info = cholesky(&c, (view_t){item->a, p->lda, steps->part == XD_PART_UPPER}, p->n);
    else if (steps->factor == XD_FACTOR_LU)
        info = lu(&c, (view_t){item->a, p->lda, false}, p->n, p->n, item->ipiv);
    if (info != 0 || p->nrhs == 0)
        return info;
    if (steps->swaps == XD_SWAPS_BEFORE)
        c.kernel->swap_rows(item->b, 1, p->ldb, p->nrhs, item->ipiv, 0, p->n, 1);
    for (int i = 0; i < steps->sweep_count; i++)
        sweep(&c, (view_t){item->a, p->lda, steps->sweeps[i].transposed}, steps->sweeps[i],
              (view_t){item->b, p->ldb, steps->by_rows}, p->n, p->nrhs);
    if (steps->swaps == XD_SWAPS_AFTER)
        c.kernel->swap_rows(item->b, 1, p->ldb, p->nrhs, item->ipiv, p->n - 1, -1, -1);
    return 0;
}
