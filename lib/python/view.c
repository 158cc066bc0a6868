#include "lib/python/view.h"

#include <string.h>

/* The items that are copied together. The loop over them is the innermost, since one over the rows
 * of a tiny matrix is too short. More of them would collide in the cache at some strides. */
enum { GROUP = 8 };

/* The sizes are in bytes, and are constants after inlining. */
XD_BLAS_INLINE void copy_element(void *to, size_t to_size, const void *from, size_t from_size) {
    if (to_size == from_size)
        memcpy(to, from, to_size);
    else if (to_size == sizeof(double))
        *(double *)to = *(const float *)from;
    else
        *(float *)to = (float)*(const double *)from;
}

/* Copies `count` items, a constant of at most GROUP. */
XD_BLAS_INLINE void copy_group(xd_view_t to, size_t to_size, xd_view_t from, size_t from_size,
                               int count, bool lower) {
    for (int64_t j = 0; j < from.columns; j++)
        for (int64_t i = lower ? j : 0; i < from.rows; i++) {
            char *target = to.data + i * to.row_step + j * to.column_step;
            const char *source = from.data + i * from.row_step + j * from.column_step;
#pragma GCC unroll 8
            for (int item = 0; item < count; item++)
                copy_element(target + item * to.item_step, to_size, source + item * from.item_step,
                             from_size);
        }
}

/* Whether the elements of the items fill their memory, in order of rows or of columns. */
static bool has_no_gaps(xd_view_t x) {
    const int64_t size = xd_bytes_of_type(x.type);
    return x.item_step == x.rows * x.columns * size &&
           ((x.row_step == size && (x.column_step == x.rows * size || x.columns == 1)) ||
            (x.column_step == size && x.row_step == x.columns * size));
}

/* Asks for the memory of the group that begins at `first`, which may lie past the end. The hardware
 * does not foresee the order in which copy_group takes it. */
XD_BLAS_INLINE void prefetch_group(xd_view_t x, int64_t first) {
    enum { LINE = 64 };
    const char *start = xd_view_from(x, first).data;
    for (int64_t at = 0; at < GROUP * x.item_step; at += LINE)
        __builtin_prefetch(start + at);
}

XD_BLAS_INLINE void copy_items(xd_view_t to, size_t to_size, xd_view_t from, size_t from_size,
                               int64_t count, bool lower) {
    int64_t item = 0;
    for (; item + GROUP <= count; item += GROUP) {
        if (has_no_gaps(from))
            prefetch_group(from, item + GROUP);
        copy_group(xd_view_from(to, item), to_size, xd_view_from(from, item), from_size, GROUP,
                   lower);
    }
    for (; item < count; item++)
        copy_group(xd_view_from(to, item), to_size, xd_view_from(from, item), from_size, 1, lower);
}

/* For square matrices of f64. What lies above the diagonal is the lower triangle of the transpose
 * without its first row and last column. */
static void clear_above_diagonal(xd_view_t x, int64_t count) {
    double zero = 0;
    const xd_view_t zeros = {(char *)&zero, x.type, x.rows - 1, x.rows - 1, 0, 0, 0};
    xd_view_t above = xd_transposed_view(x);
    above.data += above.row_step;
    copy_items(above, sizeof zero, zeros, sizeof zero, count, true);
}

void xd_copy_view(xd_view_t to, xd_view_t from, int64_t count, bool lower) {
    const int64_t to_size = xd_bytes_of_type(to.type), from_size = xd_bytes_of_type(from.type);
    if (to.type == from.type && (!lower || to.type == XD_DATATYPE_F64) &&
        to.row_step == from.row_step && has_no_gaps(to) && has_no_gaps(from)) {
        memcpy(to.data, from.data, (size_t)(count * to.item_step));
        if (lower) /* faster than picking the triangle out of memory */
            clear_above_diagonal(to, count);
    } else if (to_size > from_size)
        copy_items(to, 8, from, 4, count, lower);
    else if (to_size < from_size)
        copy_items(to, 4, from, 8, count, lower);
    else if (to_size == 4)
        copy_items(to, 4, from, 4, count, lower);
    else if (to_size == 8)
        copy_items(to, 8, from, 8, count, lower);
    else
        copy_items(to, 16, from, 16, count, lower);
}
