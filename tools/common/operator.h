/* A constant matrix of a solver, with its zeros. */
#ifndef XD_TOOLS_COMMON_OPERATOR_H
#define XD_TOOLS_COMMON_OPERATOR_H

#include <stdint.h>

typedef struct {
    int rows, cols;
    double *values; /* row by row; from malloc */
} operator_t;

static inline int64_t count_nonzeros(const operator_t *matrix) {
    int64_t count = 0;
    for (int64_t i = 0; i < (int64_t)matrix->rows * matrix->cols; i++)
        count += matrix->values[i] != 0;
    return count;
}

#endif
