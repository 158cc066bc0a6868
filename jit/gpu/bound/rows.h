/* The entries of a constant matrix S, row by row and in ascending columns. They lie in one block of
 * memory, which is also the table of a kernel of the form XD_OPERATOR_SPARSE. */
#ifndef XD_JIT_GPU_BOUND_ROWS_H
#define XD_JIT_GPU_BOUND_ROWS_H

#include "registry/problem/sparse.h"

typedef struct {
    const xd_sparse_t *table; /* borrowed, for its type, sizes and order */
    int64_t *starts;          /* of each row, and the end of the last; the block begins here */
    void *values;
    int32_t *cols;
    size_t bytes;
} xd_rows_t;

/* Returns false without memory. Otherwise the caller frees rows->starts. */
bool xd_sort_into_rows(const xd_sparse_t *table, xd_rows_t *rows);

#endif
