/* The items of a stack, whose blocks are dense. These are pure functions, and check nothing. */
#ifndef XD_REGISTRY_PROBLEM_STACK_ITEM_H
#define XD_REGISTRY_PROBLEM_STACK_ITEM_H

#include "registry/problem/gemm/shape.h"

#include <xd/stack.h>

/* Gives `shape` the item's sizes, and the least leading dimensions. */
XD_INLINE void xd_set_item_sizes(xd_gemm_shape_t *shape, const xd_gemm_item_t *item) {
    const int m = item->m, n = item->n, k = item->k;
    shape->m = m;
    shape->n = n;
    shape->k = k;
    shape->lda = (int)xd_max(1, shape->transa == 'N' ? m : k);
    shape->ldb = (int)xd_max(1, shape->transb == 'N' ? k : n);
    shape->ldc = (int)xd_max(1, m);
}

/* A copy of `shape` after xd_set_item_sizes. */
static inline xd_gemm_shape_t xd_item_shape(xd_gemm_shape_t shape, const xd_gemm_item_t *item) {
    xd_set_item_sizes(&shape, item);
    return shape;
}

static inline int64_t xd_item_offset(const xd_gemm_item_t *item, xd_operand_t operand) {
    return operand == XD_OPERAND_A ? item->a : operand == XD_OPERAND_B ? item->b : item->c;
}

/* The elements in one of the item's blocks. */
static inline int64_t xd_item_elements(const xd_gemm_item_t *item, xd_operand_t operand) {
    return (int64_t)(operand == XD_OPERAND_B ? item->k : item->m) *
           (operand == XD_OPERAND_A ? item->k : item->n);
}

#endif
