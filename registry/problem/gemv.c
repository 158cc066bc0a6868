/* GEMV as a kind of problem. It has no slot of its own: a real one on the host runs as a GEMM of
 * one row, and the kernels of the others serve every size. */
#include "registry/problem/gemv.h"

#include <stdio.h>

static xd_status_t check(const xd_problem_t *problem) {
    const xd_gemv_problem_t g = problem->gemv;
    const xd_status_t status = xd_check_vectors(g.type, XD_DATATYPE_C32, g.n, g.incx, g.incy);
    if (status != XD_OK)
        return status;
    if (g.trans != 'N' && g.trans != 'T' && g.trans != 'C')
        return xd_refuse_letter("trans", g.trans, "'N', 'T', 'C' or 'R'");
    if (g.m < 0)
        return xd_refuse_size("m", g.m);
    if (g.lda < 1 || g.lda < g.m)
        return xd_fail(XD_ERROR_ARGUMENT,
                       "lda is %d, but must be at least %d: a is stored as %d x %d", g.lda,
                       (int)xd_max(1, g.m), g.m, g.n);
    return XD_OK;
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    const xd_gemv_problem_t *g = &problem->gemv;
    return (void)exact, (xd_key_t){.word = {xd_key_pair(g->m, g->n), xd_key_pair(g->incx, g->incy),
                                            xd_key_pair(g->lda, (int)g->type << 8 | g->trans)}};
}

static xd_cost_t cost(const xd_problem_t *problem) {
    const xd_type_t *type = xd_type(problem->gemv.type);
    const double elements = (double)problem->gemv.m * problem->gemv.n,
                 bytes = elements * type->size;
    return (xd_cost_t){xd_gemv_nanoseconds(problem->gemv.type, problem->gemv.m, problem->gemv.n),
                       2 * elements * type->parts * type->parts, bytes};
}

static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const xd_gemv_problem_t *g = &problem->gemv;
    snprintf(text, size, "kind=gemv type=%s trans=%c m=%d n=%d", xd_type(g->type)->name, g->trans,
             g->m, g->n);
}

const xd_problem_kind_t xd_gemv_kind = {XD_KIND_GEMV, check, key, cost, describe};
