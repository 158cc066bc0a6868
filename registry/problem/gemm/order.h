/* The order in which an element of C is summed. Every CPU kernel follows it, and so they all give
 * the same bits; docs/numerics.md states it for users.
 *
 *   for each block of kc steps along k, in order:
 *       s[0 .. lanes) = +0
 *       for each step p of the block, counted from 0:  s[p % lanes] = fma(a, b, s[p % lanes])
 *       for h = lanes / 2, lanes / 4, ..., 1:          s[i] += s[i + h] for all i < h
 *       c = beta == 0 ? alpha * s[0] : fma(alpha, s[0], beta * c);  beta = 1
 *
 * Types other than f64 and f32 have one lane. In their xd_product_t, kc counts words. */
#ifndef XD_REGISTRY_PROBLEM_GEMM_ORDER_H
#define XD_REGISTRY_PROBLEM_GEMM_ORDER_H

#include <xd/gemm.h>

enum {
    XD_KC = 256,                /* a panel of A of this depth stays in a 32 KB cache */
    XD_KC_STREAM = 8,           /* as many columns as prefetchers follow at once */
    XD_KC_FEW = 32,             /* two blocks of a few sums fit the reorder window */
    XD_KC_DOT = 1024,           /* two vectors of this length can be gathered on a small stack */
    XD_DOT_BYTES = 64,          /* the partial sums of a dot product fill the widest vector */
    XD_SHORT_COLUMN_BYTES = 16, /* XD_KC_DOT columns of A of this length fill that stack */
};

typedef struct {
    int kc, lanes;
} xd_order_t;

/* The order for a normalised shape. It is a pure function of the datatype, the
 * transposes, m, n and k. */
xd_order_t xd_order(const xd_gemm_shape_t *shape);

/* The order of most shapes of a type: one running sum, over blocks of XD_KC words. */
xd_order_t xd_usual_order(xd_data_t type);

#endif
