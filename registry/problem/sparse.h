/* A constant sparse matrix S, as the table that drives Y = alpha S X + beta Y. The table is one
 * block of bytes with no pointer and no padding, so it can be copied, hashed and compared as such.
 * It never changes, and any thread may read it.
 *
 * Rows of S that have the same pattern form a group, and share each load of X. A group has a
 * segment for each block of k in which it has entries, or one empty segment if it has none. A
 * segment has a step for each of its columns, in ascending order, which keeps the order of
 * summation of registry/problem/gemm/order.h. */
#ifndef XD_REGISTRY_PROBLEM_SPARSE_H
#define XD_REGISTRY_PROBLEM_SPARSE_H

#include "registry/problem/gemm/order.h"
#include "registry/problem/gemm/shape.h"

enum { XD_GROUP_ROWS = 4 };

typedef struct {
    int32_t steps;
    int16_t rows;     /* of its group; 1 if the order has several lanes */
    bool first, last; /* among the segments of its group, which are adjacent */
    int32_t row[XD_GROUP_ROWS];
} xd_row_segment_t;

/* The segments follow this header. After them come the steps' columns, the used columns in
 * ascending order, and then the steps' values, one for each row of the segment. */
typedef struct {
    int64_t bytes; /* of the whole table; a multiple of 8 */
    int64_t segments, steps, entries;
    xd_data_t type; /* f64 or f32 */
    int rows, cols;
    xd_order_t order;
    int used_cols; /* those that have an entry */
} xd_sparse_t;

/* As with strchr, the results of these four may be written only if the table may. */

XD_INLINE xd_row_segment_t *xd_sparse_segments(const xd_sparse_t *s) {
    return (xd_row_segment_t *)(s + 1);
}

XD_INLINE int32_t *xd_sparse_columns(const xd_sparse_t *s) {
    return (int32_t *)(xd_sparse_segments(s) + s->segments);
}

XD_INLINE int32_t *xd_sparse_used_columns(const xd_sparse_t *s) {
    return xd_sparse_columns(s) + s->steps;
}

XD_INLINE void *xd_sparse_values(const xd_sparse_t *s) {
    return xd_sparse_columns(s) + xd_round_up(s->steps + s->used_cols, 2);
}

#endif
