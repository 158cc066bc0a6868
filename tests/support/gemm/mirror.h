/* Copies of a problem's matrices on a device. */
#ifndef XD_TESTS_SUPPORT_GEMM_MIRROR_H
#define XD_TESTS_SUPPORT_GEMM_MIRROR_H

#include "tests/support/gemm/problem.h"

#define OK(call) expect_ok(call, #call)
void expect_ok(xd_status_t status, const char *call);

/* The bytes from a matrix's first element to just past its last. */
size_t extent_of(const matrix_t *matrix);

/* A buffer that ends with the matrix, gaps included, and begins `skew` elements before it. */
typedef struct {
    char *buffer, *data;
} mirror_t;

mirror_t mirror(const matrix_t *matrix, xd_placement_t placement, int skew);

/* Reads it back, gaps included, and frees it. */
void unmirror(mirror_t mirror, matrix_t *matrix);

/* problem_call for a config that is placed on this device. */
void problem_call_on(problem_t *problem, const xd_gemm_config_t *config, xd_placement_t placement,
                     int skew);

/* `count` dense items with blocks of their own, in the columns of a problem's matrices. */
problem_t pool_create(xd_gemm_shape_t shape, int count);

/* One of its items, as a problem that needs no freeing. */
problem_t pool_item(const problem_t *pool, int item);

#endif
