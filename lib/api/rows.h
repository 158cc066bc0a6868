/* The check of a row-major call: a rows x cols output from sums of `depth` terms. */
#ifndef XD_LIB_API_ROWS_H
#define XD_LIB_API_ROWS_H

#include "registry/base/error.h"
#include "registry/problem/gemm/shape.h"

typedef struct {
    const char *sizes[3];    /* what the caller calls the rows, the columns and the depth */
    const char *operands[3]; /* and the two inputs and the output */
} xd_row_names_t;

static const xd_row_names_t xd_gemm_names = {{"m", "n", "k"}, {"a", "b", "c"}},
                            xd_gemv_names = {{"m", "", "n"}, {"a", "x", "y"}},
                            xd_distance_names = {{"n", "m", "p"}, {"a", "b", "d"}};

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
