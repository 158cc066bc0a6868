/* The dot product and the norm as a kind of problem. It has no slot of its own, since its kernels
 * serve every size. */
#include "registry/problem/gemv.h"

#include <stdio.h>

static xd_status_t check(const xd_problem_t *problem) {
    const xd_reduction_problem_t *r = &problem->reduction;
    return xd_check_vectors(r->type, XD_DATATYPE_F32, r->n, r->incx, r->incy);
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    const xd_reduction_problem_t *r = &problem->reduction;
    return (void)exact, (xd_key_t){.word = {xd_key_pair(r->n, (int)r->type),
                                            xd_key_pair(r->incx, r->incy), r->norm}};
}

/* A norm reads its one vector twice. */
static xd_cost_t cost(const xd_problem_t *problem) {
    const double flops = 2.0 * problem->reduction.n,
                 bytes = flops * xd_type_size(problem->reduction.type);
    return (xd_cost_t){bytes / 32, flops, bytes};
}

static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const xd_reduction_problem_t *r = &problem->reduction;
    snprintf(text, size, "kind=%s type=%s n=%d", r->norm ? "norm" : "dot", xd_type(r->type)->name,
             r->n);
}

const xd_problem_kind_t xd_reduction_kind = {XD_KIND_REDUCTION, check, key, cost, describe};
