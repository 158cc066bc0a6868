#include "registry/product.h"

xd_product_t xd_product_with(const xd_gemm_shape_t *shape, xd_steps_t epilogue) {
    xd_product_t p = {.type = shape->datatype,
                      .m = shape->m,
                      .n = shape->n,
                      .k = xd_shape_needs(shape, XD_OPERAND_A) ? shape->k : 0,
                      .a = xd_strides(shape->transa, shape->lda),
                      .b = xd_strides(shape->transb, shape->ldb),
                      .c = xd_strides('N', shape->ldc),
                      .alpha = xd_scalar_class(shape->alpha),
                      .beta = xd_scalar_class(shape->beta),
                      .order = xd_order(shape),
                      .epilogue = epilogue};
    if (p.m == 0 || p.n == 0 || (p.k == 0 && p.beta == XD_SCALAR_ONE && !xd_steps_code(epilogue)))
        p.m = p.n = 0;
    if (p.k == 0) {
        p.order = (xd_order_t){XD_KC, 1};
    } else if (p.m == 1 && p.n > 1) {
        const xd_strides_t a = p.a;
        p.a = xd_transposed(p.b);
        p.b = xd_transposed(a);
        p.c = xd_transposed(p.c);
        p.m = p.n;
        p.n = 1;
        p.swapped = true;
        if (epilogue.bias != XD_BIAS_NONE)
            p.epilogue.bias = epilogue.bias == XD_BIAS_BY_ROW ? XD_BIAS_BY_COLUMN : XD_BIAS_BY_ROW;
    }
    if (p.m == 1) /* the stride is never taken, and a unit one needs no packing */
        p.a.row = 1;
    return p;
}

double xd_product_intensity(const xd_product_t *product) {
    return product->k ? xd_product_flops(product) / xd_product_bytes(product) : 0;
}

double xd_product_cost(const xd_product_t *product) {
    /* A call's overhead, its arithmetic, and its bytes from the caches. */
    return 20 + xd_flops_cost(product->type, xd_product_flops(product)) +
           xd_product_bytes(product) / 64;
}
