#include "registry/problem/gemm.h"

#include <stdio.h>

xd_product_t xd_gemm_product(const xd_gemm_shape_t *shape, const xd_kernel_options_t *options) {
    const xd_dot_id_t dot = xd_is_plain(shape->datatype)
                                ? XD_DOT_NONE
                                : xd_dot_choose(options->isa, shape->datatype, options->accuracy);
    xd_product_t product = xd_product_with(shape, options->epilogue, dot);
    if (options->sequential)
        product.order = (xd_order_t){XD_KC, 1};
    return product;
}

static xd_status_t check(const xd_problem_t *problem) {
    return xd_shape_check(&problem->gemm.shape);
}

static xd_key_t key(const xd_problem_t *problem, bool exact) {
    return xd_gemm_key(&problem->gemm.shape, 0, exact);
}

static xd_cost_t cost(const xd_problem_t *problem) {
    const xd_product_t *p = &problem->gemm.product;
    return (xd_cost_t){xd_product_cost(p), xd_product_flops(p), xd_product_bytes(p)};
}

static void describe(const xd_problem_t *problem, char *text, size_t size) {
    const xd_gemm_shape_t *s = &problem->gemm.shape;
    snprintf(text, size, "type=%s trans=%c%c mnk=%dx%dx%d ld=%d,%d,%d alpha=%g beta=%g",
             xd_type(s->datatype)->name, s->transa, s->transb, s->m, s->n, s->k, s->lda, s->ldb,
             s->ldc, s->alpha, s->beta);
}

const xd_problem_kind_t xd_gemm_kind = {XD_KIND_GEMM, check, key, cost, describe};
