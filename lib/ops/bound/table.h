/* Makes the table of registry/problem/sparse.h from a dense matrix. Any thread may call these
 * functions after xd_cpu_select, and they keep no pointer. */
#ifndef XD_LIB_OPS_BOUND_TABLE_H
#define XD_LIB_OPS_BOUND_TABLE_H

#include "registry/problem/gemm/product.h"
#include "registry/problem/sparse.h"

/* A matrix of f64 or f32, of which one stride is 1. */
typedef struct {
    const void *data;
    xd_data_t type;
    int rows, cols;
    xd_strides_t strides;
} xd_dense_t;

/* A zero is +0 or -0, and never a subnormal number. */
int64_t xd_count_nonzeros(const xd_dense_t *matrix);

/* The rule of <xd/packed.h> for skipping zeros. At half, the table's kernel is about level with the
 * dense one. */
static inline bool xd_is_sparse(const xd_dense_t *matrix, int64_t nonzeros) {
    return 2 * nonzeros <= (int64_t)matrix->rows * matrix->cols;
}

/* Returns a table from malloc, or NULL without memory. Its entries are the matrix's nonzeros or,
 * with `keeps_zeros`, all its elements. */
xd_sparse_t *xd_make_table(const xd_dense_t *matrix, xd_order_t order, bool keeps_zeros);

uint64_t xd_table_hash(const xd_sparse_t *table);

#endif
