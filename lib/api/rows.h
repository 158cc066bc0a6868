/* Checks the arguments of the row-major calls of <xd/best.h>. It keeps no state, so any thread may
 * call it. A bad argument sets the last error, under the name that the caller knows it by. */
#ifndef XD_LIB_API_ROWS_H
#define XD_LIB_API_ROWS_H

#include "registry/base/error.h"
#include "registry/problem/gemm/shape.h"

typedef struct {
    const char *sizes[3];    /* the caller's names for `rows`, `cols` and `depth` */
    const char *operands[3]; /* its names for `a`, `b` and `c` */
} xd_row_names_t;

static const xd_row_names_t xd_gemm_names = {{"m", "n", "k"}, {"a", "b", "c"}},
                            xd_gemv_names = {{"m", "", "n"}, {"a", "x", "y"}},
                            xd_distance_names = {{"n", "m", "p"}, {"a", "b", "d"}};

/* The output `c` is rows x cols, and each of its elements is a sum of `depth` terms. All operands
 * may be NULL if the output is empty, and `a` and `b` also if `depth` is 0. */
XD_INLINE xd_status_t xd_check_rows(const xd_row_names_t *names, int rows, int cols, int depth,
                                    const void *a, const void *b, const void *c) {
    const int sizes[] = {rows, cols, depth};
    const void *const operands[] = {a, b, c};
    for (int i = 0; i < 3; i++)
        if (sizes[i] < 0)
            return xd_refuse_size(names->sizes[i], sizes[i]);
    for (int i = depth ? 0 : 2; i < 3 && rows && cols; i++)
        if (!operands[i])
            return xd_fail_null(names->operands[i]);
    return XD_OK;
}

#endif
