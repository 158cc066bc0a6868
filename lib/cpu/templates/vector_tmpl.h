/* Part of every generic kernel for products: the types and vector operations that the other parts
 * share. */

enum { LANES = VECTOR_BYTES / sizeof(real) };

/* A vector at any address. With memcpy in its place, GCC may pass a vector through the stack. */
typedef vector unaligned_t __attribute__((aligned(1), may_alias));

/* A product of one block of k, whose C has contiguous columns. */
typedef struct {
    int m, n, k;
    const real *a, *b;
    real *c;
    xd_strides_t as, bs;
    int64_t ldc;
    real alpha, beta;
    xd_scalar_t alpha_class, beta_class;
} block_t;

/* A scalar of 0 or 1 is never multiplied, as in generated code: even 1 would flush a subnormal
 * number. The class goes by the bits, so that a subnormal scalar never passes for 0. */
XD_INLINE xd_scalar_t class_of(double scalar) {
    return xd_is_zero(scalar) ? XD_SCALAR_ZERO : xd_scalar_class(scalar);
}

XD_INLINE block_t block_of(const xd_product_t *p, double alpha, double beta, const void *a,
                           const void *b, void *c) {
    /* A stride at a time: a wider load would wait for the caller's stores of them. */
    const xd_strides_t as = {p->a.row, p->a.col}, bs = {p->b.row, p->b.col};
    return (block_t){p->m,
                     p->n,
                     p->k,
                     a,
                     b,
                     c,
                     as,
                     bs,
                     p->c.col,
                     (real)alpha,
                     (real)beta,
                     class_of(alpha),
                     class_of(beta)};
}

/* Loads `width` elements. The remaining lanes repeat them, and so raise no floating-point exception
 * that the data itself does not. */
XD_INLINE vector load(const real *from, const int width) {
    if (width < LANES)
        return load_repeated(from, width * (int)sizeof(real));
    return *(const unaligned_t *)from;
}

XD_INLINE void store(real *to, vector v, const int width) {
    if (width >= LANES)
        *(unaligned_t *)to = v;
    else
        memcpy(to, &v, (size_t)width * sizeof(real));
}

/* Returns alpha sum + beta old, rounded as registry/problem/gemm/order.h prescribes. `beta` is the
 * class of x->beta; if it is zero, `old` is ignored. */
XD_INLINE vector merge_with(vector sum, vector old, const block_t *x, const xd_scalar_t beta) {
    const vector alpha = load(&x->alpha, 1);
    if (beta == XD_SCALAR_ZERO)
        return x->alpha_class == XD_SCALAR_ONE ? sum : alpha * sum;
    return fmadd(alpha, sum, beta == XD_SCALAR_ONE ? old : load(&x->beta, 1) * old);
}

/* The same with `width` elements of C, which are not read if beta is zero. */
XD_INLINE vector merge(vector sum, const real *c, const int width, const block_t *x,
                       const xd_scalar_t beta) {
    return merge_with(sum, beta == XD_SCALAR_ZERO ? sum : load(c, width), x, beta);
}
