/* A valid shape as kernels see it: transposes have become strides, and scalars their classes. */
#ifndef XD_REGISTRY_PRODUCT_H
#define XD_REGISTRY_PRODUCT_H

#include "registry/epilogue.h"
#include "registry/order.h"

/* The most that a CPU kernel copies to the stack: it fits L1, and a thread with a 64 KiB stack. */
enum { XD_STACK_PANEL = 24 << 10 };

/* Elements from one row, and from one column, to the next. */
typedef struct {
    int64_t row, col;
} xd_strides_t;

typedef struct {
    xd_data_t type;
    int m, n, k; /* k is 0 if alpha is; all three are 0 if C stays as it is */
    xd_strides_t a, b, c;
    xd_scalar_t alpha, beta;
    xd_order_t order;
    xd_steps_t epilogue; /* its bias goes by this product's own rows or columns */
    /* A single row of C is computed as a column of its transpose, which vectorises: the caller's
     * B is then this product's A and its A this product's B. Only then can c.row differ from 1. */
    bool swapped;
} xd_product_t;

xd_product_t xd_product_with(const xd_gemm_shape_t *shape, xd_steps_t epilogue);

static inline xd_product_t xd_product(const xd_gemm_shape_t *shape) {
    return xd_product_with(shape, (xd_steps_t){.mapped = false});
}

/* Flops for each byte of the operands. */
double xd_product_intensity(const xd_product_t *product);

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
