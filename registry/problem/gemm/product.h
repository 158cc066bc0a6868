/* A product is a valid shape as kernels see it: transposes have become strides, and each scalar has
 * become its xd_scalar_t. It is a plain value that owns nothing. The functions here are pure and
 * cannot fail; those that take a shape need it normalised and checked. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_PRODUCT_H
#define XD_REGISTRY_PROBLEM_GEMM_PRODUCT_H

#include "registry/problem/gemm/epilogue.h"
#include "registry/problem/gemm/order.h"
#include "registry/target/dot.h"

/* The most that a CPU kernel copies to the stack: it fits L1, and a thread with a 64 KiB stack. */
enum { XD_STACK_PANEL = 24 << 10 };

/* Stands for any leading dimension, in a product that has `any_ld`. No other stride is a multiple
 * of it, and it crowds no set of a cache. */
enum { XD_ANY_LD = 1049 };

/* Elements from one row, and from one column, to the next. */
typedef struct {
    int64_t row, col;
} xd_strides_t;

typedef struct {
    double alpha, beta, alpha_imaginary, beta_imaginary;
} xd_scalars_t;

XD_INLINE double xd_scalar_part(xd_data_t type, const void *scalar, int part, double absent) {
    if (!scalar || part >= xd_type(type)->parts || (unsigned)type > XD_DATATYPE_I8)
        return absent;
    switch (xd_type(type)->lane) {
    case XD_DATATYPE_F64: return ((const double *)scalar)[part];
    case XD_DATATYPE_F32: return ((const float *)scalar)[part];
    default: return *(const int32_t *)scalar;
    }
}

/* Reads the caller's alpha and beta, which point to values of the type of the sums. NULL alpha is
 * 1, and NULL beta is 0. */
XD_INLINE xd_scalars_t xd_read_scalars(xd_data_t type, const void *alpha, const void *beta) {
    return (xd_scalars_t){xd_scalar_part(type, alpha, 0, 1), xd_scalar_part(type, beta, 0, 0),
                          xd_scalar_part(type, alpha, 1, 0), xd_scalar_part(type, beta, 1, 0)};
}

/* How operands of types other than f64 and f32 become the words that a product multiplies. A word
 * holds `group` steps along k. A complex element x + iy of A becomes the four words (x, -y; y, x),
 * and one of B or C the two (x; y), so that the product is one of real numbers. */
typedef struct {
    xd_data_t type;
    int size;         /* of an element, or of one part of it */
    int parts, group; /* both 0 for plain operands */
    int steps;        /* the caller's k */
    bool conjugate_a, conjugate_b;
} xd_lowering_t;

typedef struct {
    xd_data_t type; /* of its lanes */
    /* M counts lanes, and k words. k is 0 if alpha is 0; m, n and k are all 0 if C stays as it
     * is. */
    int m, n, k;
    xd_dot_id_t dot;
    xd_lowering_t lowering;
    /* The strides count elements or, for a complex type, real and imaginary parts. For a complex A
     * they hold only between even rows and between even words, and for a complex B only between
     * even words. */
    xd_strides_t a, b, c;
    xd_scalar_t alpha, beta;
    xd_order_t order;
    xd_epilogue_kind_t epilogue; /* its bias goes by this product's own rows or columns */
    /* C is computed as its transpose, which vectorises better if it has few rows. A single row
     * always is, and more may be in a generated kernel. The caller's
     * B is then this product's A and its A this product's B. Only then can c.row differ from 1. */
    bool swapped;
    /* Only for generated code: where a stride is a multiple of XD_ANY_LD, the kernel takes that
     * multiple of the leading dimension in its config. */
    bool any_ld;
} xd_product_t;

/* The product for a shape and an epilogue kind, on the instruction `dot`. f64 and f32 ignore
 * `dot`. */
xd_product_t xd_product_with(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                             xd_dot_id_t dot);

/* The product for operands that are packed into words, as those of an xd_family_t are. The caller
 * sets `type`, `size`, `parts` and `group` in `lowering`. */
xd_product_t xd_lowered_product(const xd_gemm_shape_t *shape, xd_epilogue_kind_t epilogue,
                                xd_lowering_t lowering);

/* The product with no epilogue and no dot-product instruction. */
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

/* The size in bytes of the unit in which an operand's strides are counted. */
static inline int xd_stride_unit(const xd_product_t *p, xd_operand_t operand) {
    if (operand == XD_OPERAND_C)
        return xd_type_size(xd_output_type(p->type, p->epilogue.output));
    return xd_is_lowered(p) ? p->lowering.size : xd_type_size(p->type);
}

/* Whether one of the product's strides puts what it separates into only a few sets of L1. One that
 * misses such a multiple by an element takes many steps to leave a set. */
static inline bool xd_is_crowding(const xd_product_t *p, int64_t stride) {
    enum { MULTIPLE = 1024, NEAR = 8 };
    const int64_t bytes = stride * xd_type_size(p->type) + NEAR;
    return bytes >= MULTIPLE && bytes % MULTIPLE <= 2 * (int64_t)NEAR;
}

/* Whether any of its strides does. */
bool xd_is_crowded(const xd_product_t *p);

/* A rough estimate of the nanoseconds on one core, good for thresholds only. It divides only by
 * powers of two, so that it does not raise FE_INEXACT in a call whose own arithmetic is exact. */
double xd_product_cost(const xd_product_t *product);

/* The part of xd_product_cost that is arithmetic. */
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

/* Whether the product is summed as dot products over several blocks of k, with a B so narrow that
 * reading it again costs little, as it need not be gathered. */
static inline bool xd_has_long_rows(const xd_product_t *p) {
    enum { MOST_COLUMNS = 4 }; /* one tile */
    return p->order.lanes > 1 && p->k > p->order.kc && p->n <= MOST_COLUMNS && p->b.row == 1;
}

/* Whether a CPU kernel should take a few such rows through all blocks of k before it starts on the
 * next. Beyond L2, many rows are slow to read a block at a time. */
static inline bool xd_streams_rows(const xd_product_t *p) {
    enum { FEW_ROWS = 8, CACHED_BYTES = 1 << 20 };
    return xd_has_long_rows(p) && p->m > FEW_ROWS && xd_product_bytes(p) > CACHED_BYTES;
}

/* Whether a CPU kernel should finish a few columns of C before it starts on the next, and so read
 * all of A many times, rather than a few rows, and read all of B many times. */
static inline bool xd_walks_columns(int64_t m, int64_t n, int64_t k, int64_t element_size) {
    return m * k * element_size <= XD_STACK_PANEL && m * n * element_size > XD_STACK_PANEL;
}

/* Whether tiles of `vector_bytes` should read an A with contiguous columns from a packed copy,
 * where the steps of A and B are so many bytes apart. Over short steps the hardware also fetches
 * the lines between a strip's, and once those overfill L1, vectors that straddle two lines take a
 * third longer. Measured with AVX2, on Zen 3. */
static inline bool xd_straddles_beyond_l1(int64_t a_step, int64_t b_step, int n, int k,
                                          int vector_bytes) {
    enum { AVX2_BYTES = 32, LONG_STEP = 512, LEAST_COLUMNS = 24, L1_BYTES = 40 << 10 };
    return vector_bytes == AVX2_BYTES && n >= LEAST_COLUMNS && a_step % AVX2_BYTES &&
           a_step > 4 * AVX2_BYTES && a_step < LONG_STEP &&
           k * (a_step + (b_step < LONG_STEP ? b_step : XD_CACHE_LINE)) > L1_BYTES;
}

static inline xd_strides_t xd_strides(char transpose, int ld) {
    return transpose == 'N' ? (xd_strides_t){1, ld} : (xd_strides_t){ld, 1};
}

static inline xd_strides_t xd_transposed(xd_strides_t strides) {
    return (xd_strides_t){strides.col, strides.row};
}

/* The same work on the transpose of C, for a product of f64 or f32 that is not `swapped`. */
static inline xd_product_t xd_swapped(const xd_product_t *product) {
    xd_product_t p = *product;
    p.a = xd_transposed(product->b);
    p.b = xd_transposed(product->a);
    p.c = xd_transposed(product->c);
    p.m = product->n;
    p.n = product->m;
    p.swapped = true;
    p.epilogue.bias = xd_transposed_bias(p.epilogue.bias);
    return p;
}

#endif
