#include "registry/problem/gemm.h"

#include <stdio.h>

xd_product_t xd_gemm_product(const xd_gemm_shape_t *shape, const xd_kernel_options_t *options) {
    const xd_dot_id_t dot = xd_is_plain(shape->datatype)
                                ? XD_DOT_NONE
                                : xd_dot_choose(options->isa, shape->datatype, options->accuracy);
    xd_product_t product = xd_product_with(shape, options->epilogue, dot);
    if (options->sequential && shape->k <= XD_KC)
        product.order = (xd_order_t){XD_KC, 1};
    return product;
}

/* A leading dimension of 1 stays, as it makes a vector contiguous. A kernel finds a bias or a scale
 * by dividing an offset in C by a constant, and a map needs the problem's own slot, so no epilogue
 * is possible. */
bool xd_with_any_ld(const xd_gemm_problem_t *problem, xd_gemm_problem_t *general) {
    const xd_product_t *p = &problem->product;
    xd_epilogue_kind_t epilogue = p->epilogue;
    epilogue.imaginary_alpha = epilogue.imaginary_beta = false;
    if (p->m == 0 || p->k == 0 || xd_epilogue_code(epilogue))
        return false;
    xd_gemm_shape_t nominal = general->shape = problem->shape;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        if (*xd_shape_ld(&nominal, x) > 1) {
            *xd_shape_ld(&nominal, x) = XD_ANY_LD;
            *xd_shape_ld(&general->shape, x) = 0;
        }
    general->product = xd_product_with(&nominal, p->epilogue, p->dot);
    general->product.order = p->order;
    general->product.any_ld = true;
    return true;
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
