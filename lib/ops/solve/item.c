/* One item on the generic kernel. Every irregular item comes here, whichever kernel has met it. */
#include "lib/ops/solve/solve.h"

/* A is factored in a copy, so that a singular one stays as it is. */
__attribute__((noinline)) static int invert(const xd_solve_problem_t *p, char *a) {
    _Alignas(XD_CACHE_LINE) char factors[XD_SOLVE_LEAF * XD_SOLVE_LEAF * sizeof(double)];
    int ipiv[XD_SOLVE_LEAF];
    const xd_solve_kernel_t *kernel = xd_own_solve_kernel(p);
    const int info = kernel->lu(a, p->lda, p->n, p->n, ipiv, factors);
    if (info == 0)
        kernel->substitute(&(xd_substitution_t){&p->steps, p->n, p->n, factors, XD_SOLVE_LEAF, ipiv,
                                                a, p->lda, .items = 1});
    return info;
}

int xd_solve_item(const xd_solve_problem_t *p, const xd_solve_item_t *item) {
    if (p->n > XD_SOLVE_LEAF)
        return xd_solve_blocked(p, item);
    if (p->steps.inverts)
        return invert(p, item->a);
    const xd_solve_kernel_t *kernel = xd_own_solve_kernel(p);
    int info = 0;
    if (p->steps.factor == XD_FACTOR_CHOLESKY)
        info = kernel->cholesky(item->a, p->lda, p->n, p->steps.part == XD_PART_UPPER);
    else if (p->steps.factor == XD_FACTOR_LU)
        info = kernel->lu(item->a, p->lda, p->n, p->n, item->ipiv, NULL);
    if (info == 0 && p->nrhs > 0)
        kernel->substitute(&(xd_substitution_t){&p->steps, p->n, p->nrhs, item->a, p->lda,
                                                item->ipiv, item->b, p->ldb, .items = 1});
    return info;
}
