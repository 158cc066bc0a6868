/* A valid shape as kernels see it: transposes have become strides, and scalars their classes. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_PRODUCT_H
#define XD_REGISTRY_PROBLEM_GEMM_PRODUCT_H

#include "registry/problem/gemm/epilogue.h"
#include "registry/problem/gemm/order.h"
#include "registry/target/dot.h"

/* The most that a CPU kernel copies to the stack: it fits L1, and a thread with a 64 KiB stack. */
enum { XD_STACK_PANEL = 24 << 10 };

/* Elements from one row, and from one column, to the next. */
typedef struct {
    int64_t row, col;
} xd_strides_t;

typedef struct {
    double alpha, beta, alpha_imaginary, beta_imaginary;
} xd_scalars_t;

/* From values of the type of the sums. NULL alpha is 1, and NULL beta is 0. */
xd_scalars_t xd_read_scalars(xd_data_t type, const void *alpha, const void *beta);

/* How operands that are not plain become the words that a product multiplies. A word holds `group`
 * steps along k. A complex element x + iy of A becomes the four words (x, -y; y, x), and one of B
 * or C the two (x; y), so that the product is one of real numbers. */
typedef struct {
    xd_data_t type;
    int size;         /* of an element, or of one part of it */
    int parts, group; /* both 0 for plain operands */
    int steps;        /* the caller's k */
    bool conjugate_a, conjugate_b;
} xd_lowering_t;

typedef struct {
    xd_data_t type; /* of its lanes */
    int m, n, k; /* in lanes and words. k is 0 if alpha is; all three are 0 if C stays as it is */
    xd_dot_id_t dot;
    xd_lowering_t lowering;
    /* They count elements, or parts. Those of a complex A hold from one even row or word to the
     * next, and those of B from one even word to the next. */
    xd_strides_t a, b, c;
    xd_scalar_t alpha, beta;
    xd_order_t order;
    xd_epilogue_kind_t epilogue; /* its bias goes by this product's own rows or columns */
    /* A single row of C is computed as a column of its transpose, which vectorises: the caller's
     * B is then this product's A and its A this product's B. Only then can c.row differ from 1. */
    bool swapped;
} xd_product_t;

xd_product_t xd_product_with(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                             xd_dot_id_t dot);

/* The same for any operands, of which `lowering` has the type, the size, the parts and the group.
 */
xd_product_t xd_lowered_product(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                                xd_lowering_t lowering);

static inline xd_product_t xd_product(const xd_gemm_shape_t *shape) {
    return xd_product_with(shape, (xd_epilogue_kind_t){.mapped = false}, XD_DOT_NONE);
}

static inline bool xd_is_lowered(const xd_product_t *product) {
    return product->lowering.group != 0;
}

/* The lanes of one element of C. */
static inline int xd_parts(const xd_product_t *product) {
    return product->lowering.parts == 2 ? 2 : 1;
}

/* The bytes that an operand's strides count. */
static inline int xd_stride_unit(const xd_product_t *p, xd_operand_t operand) {
    if (operand == XD_OPERAND_C)
        return xd_type_size(xd_output_type(p->type, p->epilogue.output));
    return xd_is_lowered(p) ? p->lowering.size : xd_type_size(p->type);
}

/* Rough guesses at nanoseconds on one core, good for thresholds only. They divide by powers of two,
 * so that they do not raise FE_INEXACT in a call whose own arithmetic is exact. */
double xd_product_cost(const xd_product_t *product);

static inline double xd_flops_cost(xd_data_t type, double flops) {
    return flops * xd_type_size(type) / 256;
}

static inline double xd_product_flops(const xd_product_t *p) {
    return 2.0 * p->m * p->n * p->k;
}

static inline double xd_product_bytes(const xd_product_t *p) {
    return xd_type_size(p->type) *
           ((double)p->m * p->k + (double)p->k * p->n + (double)p->m * p->n);
}

/* Whether a CPU kernel should finish a few columns of C before it starts on the next, and so read
 * all of A many times, rather than a few rows, and read all of B many times. */
static inline bool xd_walks_columns(int64_t m, int64_t n, int64_t k, int64_t element_size) {
    return m * k * element_size <= XD_STACK_PANEL && m * n * element_size > XD_STACK_PANEL;
}

static inline xd_strides_t xd_strides(char transpose, int ld) {
    return transpose == 'N' ? (xd_strides_t){1, ld} : (xd_strides_t){ld, 1};
}

static inline xd_strides_t xd_transposed(xd_strides_t strides) {
    return (xd_strides_t){strides.col, strides.row};
}

#endif
