/* Checked operations on vectors, as the CPU and the devices take them. These are plain values that
 * borrow the caller's memory. The functions are pure. */
#ifndef XD_REGISTRY_PROBLEM_VECTOR_H
#define XD_REGISTRY_PROBLEM_VECTOR_H

#include "registry/problem/gemm/product.h"

typedef struct {
    uintptr_t first; /* the address of element 0 */
    int64_t step;    /* in elements, of either sign */
} xd_vector_t;

/* y = alpha A x + beta y, where y is not empty. A is `rows` x `steps`, and `steps` is 0 if alpha is
 * 0. */
typedef struct {
    xd_data_t type;
    int rows, steps;
    uintptr_t a;
    xd_strides_t strides; /* of A, of either sign */
    bool conjugate;
    xd_vector_t x, y;
    xd_scalars_t scalars;
} xd_gemv_t;

/* Makes a vector from the BLAS's form, in which `data` is the lowest address even if `inc` is
 * negative. */
static inline xd_vector_t xd_vector(const void *data, int64_t count, int64_t inc, xd_data_t type) {
    const int64_t before = inc < 0 && count > 0 ? (1 - count) * inc : 0;
    return (xd_vector_t){(uintptr_t)data + (uintptr_t)(before * xd_type_size(type)), inc};
}

static inline xd_vector_t xd_vector_from(xd_vector_t x, int64_t index, xd_data_t type) {
    x.first += (uintptr_t)(index * x.step * xd_type_size(type));
    return x;
}

/* The part of a GEMV with up to `rows` rows from `row` on, and up to `steps` columns from `step`
 * on. Only the part with `step` = 0 applies beta; later parts add to y. */
static inline xd_gemv_t xd_gemv_part(xd_gemv_t g, int64_t row, int64_t rows, int64_t step,
                                     int64_t steps) {
    g.a += (uintptr_t)((row * g.strides.row + step * g.strides.col) * xd_type_size(g.type));
    g.rows = (int)xd_min(rows, g.rows - row);
    g.steps = (int)xd_min(steps, g.steps - step);
    g.x = xd_vector_from(g.x, step, g.type);
    g.y = xd_vector_from(g.y, row, g.type);
    if (step > 0)
        g.scalars = (xd_scalars_t){g.scalars.alpha, 1, g.scalars.alpha_imaginary, 0};
    return g;
}

/* The power of two by which a norm's elements are divided, given the largest, which is finite. Both
 * it and its inverse are normal numbers of the type. */
static inline int xd_norm_exponent(xd_data_t type, double largest) {
    const int64_t most = type == XD_DATATYPE_F64 ? 1020 : 124;
    return (int)xd_max(-most, xd_min(most, (int64_t)(xd_bits(largest) >> 52) - 1023));
}

#endif
