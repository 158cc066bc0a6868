/* A GEMM whose A or B is a constant sparse matrix. Kernels see it as Y = alpha S X + beta Y:
 *
 *     bound operand    S         X         Y
 *     A                op(A)     op(B)     C
 *     B                op(B)'    op(A)'    C'
 *
 * Their vectors run along the rows of X and Y. These functions are pure. */
#ifndef XD_REGISTRY_PROBLEM_BOUND_H
#define XD_REGISTRY_PROBLEM_BOUND_H

#include "registry/problem/gemm/product.h"
#include "registry/problem/sparse.h"

enum { XD_MOST_COMPILED_ENTRIES = 4096 };

/* The code of a larger table would not fit a core's caches. */
static inline bool xd_may_compile(const xd_sparse_t *table) {
    return table->entries <= XD_MOST_COMPILED_ENTRIES && table->rows <= XD_MOST_COMPILED_ENTRIES;
}

typedef struct {
    xd_gemm_shape_t shape; /* the bound operand has its least leading dimension */
    xd_operand_t operand;
    int64_t entries;
    uint64_t hash; /* of the table */
    /* For the tiers, so it must outlast the problem's slot. On the host, it is NULL unless
     * xd_may_compile. */
    const xd_sparse_t *table;
} xd_bound_problem_t;

/* One of X and Y. */
typedef struct {
    int rows;
    xd_strides_t strides;
    bool copied; /* its rows are not contiguous, so kernels work on a copy of each panel */
    int64_t ld;  /* elements from one row to the next, as kernels see it */
} xd_side_t;

/* Whether the columns of a side are contiguous and nearly adjacent, so that a panel is best
 * prefetched as one run of memory. */
static inline bool xd_is_compact(xd_strides_t strides, int rows) {
    return strides.row == 1 && strides.col < 2 * (int64_t)rows;
}

/* How X and Y are cut into panels of `panel` columns. The last panel may be narrower. */
typedef struct {
    xd_side_t x, y;
    int64_t width;
    int panel;
    int size;           /* of an element */
    int64_t copy_bytes; /* for the copies of one panel; that of X comes first */
} xd_layout_t;

/* Whether the table's kernel comes near a compiled one: it needs no copy, and has several vectors
 * to spend each step on. */
static inline bool xd_suits_table(const xd_layout_t *layout) {
    return !layout->copy_bytes && layout->width * layout->size >= 2 * (int64_t)XD_CACHE_LINE;
}

/* For sides of which only `rows` and `strides` are set. At least one stride of each must be 1. */
xd_layout_t xd_cut_into_panels(xd_side_t x, xd_side_t y, int64_t width, int size);

/* For a shape of f64 or f32 that has no size of 0. */
xd_layout_t xd_bound_layout(const xd_gemm_shape_t *shape, xd_operand_t operand);

/* The strides of S in the caller's A or B. */
xd_strides_t xd_bound_strides(const xd_gemm_shape_t *shape, xd_operand_t operand);

#endif
