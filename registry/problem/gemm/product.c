#include "registry/problem/gemm/product.h"

/* A purely imaginary scalar is not zero. */
static xd_scalar_t class_of(double real_part, bool imaginary) {
    return imaginary && xd_is_zero(real_part) ? XD_SCALAR_OTHER : xd_scalar_class(real_part);
}

static xd_product_t as_given(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue) {
    xd_product_t p = {.type = xd_type(shape->datatype)->lane,
                      .m = shape->m,
                      .n = shape->n,
                      .k = xd_shape_needs(shape, epilogue.imaginary_alpha, XD_OPERAND_A) ? shape->k
                                                                                         : 0,
                      .a = xd_strides(shape->transa, shape->lda),
                      .b = xd_strides(shape->transb, shape->ldb),
                      .c = xd_strides('N', shape->ldc),
                      .alpha = class_of(shape->alpha, epilogue.imaginary_alpha),
                      .beta = class_of(shape->beta, epilogue.imaginary_beta),
                      .order = {XD_KC, 1},
                      .epilogue = epilogue};
    if (p.k == 0)
        p.epilogue.imaginary_alpha = false;
    if (p.m == 0 || p.n == 0 ||
        (p.k == 0 && p.beta == XD_SCALAR_ONE && !xd_epilogue_code(p.epilogue)))
        p.m = p.n = 0;
    return p;
}

xd_product_t xd_lowered_product(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                                xd_lowering_t lowering) {
    xd_product_t p = as_given(shape, epilogue);
    p.lowering = lowering;
    p.lowering.steps = p.k;
    p.lowering.conjugate_a = shape->transa == 'C';
    p.lowering.conjugate_b = shape->transb == 'C';
    p.m *= lowering.parts;
    p.k = (int)xd_ceil_div((int64_t)p.k * lowering.parts, lowering.group);
    p.a.col *= lowering.group;
    p.b.row *= lowering.group;
    p.b.col *= lowering.parts;
    p.c.col *= lowering.parts;
    return p;
}

static xd_product_t plain_product(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue) {
    xd_product_t p = as_given(shape, epilogue);
    if (p.k > 0)
        p.order = xd_order(shape);
    if (p.k > 0 && p.m == 1 && p.n > 1)
        p = xd_swapped(&p);
    if (p.m == 1) /* with one row this stride is unused, and a stride of 1 avoids packing */
        p.a.row = 1;
    return p;
}

xd_product_t xd_product_with(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                             xd_dot_id_t dot) {
    if (xd_is_plain(shape->datatype))
        return plain_product(shape, epilogue);
    const xd_type_t *type = xd_type(shape->datatype);
    xd_product_t p =
        xd_lowered_product(shape, epilogue,
                           (xd_lowering_t){shape->datatype, type->size / type->parts, type->parts,
                                           .group = xd_dot_row(dot)->group});
    p.dot = dot;
    p.order.kc = xd_order(shape).kc * type->parts;
    if (type->parts == 2 && shape->m == 1) /* as in plain_product */
        p.a.row = 1;
    return p;
}

bool xd_is_crowded(const xd_product_t *p) {
    const int64_t strides[] = {p->a.row, p->a.col, p->b.row, p->b.col, p->c.row, p->c.col};
    bool crowded = false;
    for (size_t i = 0; i < XD_COUNT(strides); i++)
        crowded |= xd_is_crowding(p, strides[i]);
    return crowded;
}

double xd_product_cost(const xd_product_t *product) {
    /* A call's overhead, its arithmetic, and its bytes from the caches. */
    return 20 + xd_flops_cost(product->type, xd_product_flops(product)) +
           xd_product_bytes(product) / 64;
}
