/* A stack of matrices with any strides, as NumPy hands it to a loop, and copies between such
 * stacks. Any thread may call these functions, with or without the GIL. They cannot fail. */
#ifndef XD_LIB_PYTHON_VIEW_H
#define XD_LIB_PYTHON_VIEW_H

#include "lib/blas/arguments.h"

typedef struct {
    char *data;
    xd_data_t type;
    int64_t rows, columns;
    int64_t item_step, row_step, column_step; /* in bytes; any may be zero or negative */
} xd_view_t;

static inline xd_view_t xd_transposed_view(xd_view_t x) {
    return (xd_view_t){x.data, x.type, x.columns, x.rows, x.item_step, x.column_step, x.row_step};
}

/* The items from `first` on. */
static inline xd_view_t xd_view_from(xd_view_t x, int64_t first) {
    x.data += first * x.item_step;
    return x;
}

/* Column-major matrices that lie in `buffer` without gaps. */
static inline xd_view_t xd_dense_view(void *buffer, xd_data_t type, int64_t rows, int64_t columns) {
    const int64_t size = xd_bytes_of_type(type);
    return (xd_view_t){buffer, type, rows, columns, rows * columns * size, size, rows * size};
}

/* Copies the first `count` items of `from` into `to`, which has the same sizes and does not overlap
 * it. Their types are equal, or are F32 and F64. With `lower`, they are square, and only that
 * triangle is copied; the other must hold zeros in `to`, and keeps them. */
void xd_copy_view(xd_view_t to, xd_view_t from, int64_t count, bool lower);

#endif
