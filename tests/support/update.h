/* A SYRK or SYR2K with its operands. */
#ifndef XD_TESTS_UPDATE_H
#define XD_TESTS_UPDATE_H

#include "tests/support/problem.h"

typedef struct {
    problem_t p; /* the GEMM op(A) op(B)'; the other triangle of its C holds signalling NaNs */
    int terms;
    char uplo;
} update_t;

/* From a shape's type, transa, n, k, padding of A and scalars. */
update_t update_create(xd_gemm_shape_t shape, int terms, char uplo, placement_t placement);
void update_free(update_t *update);

const xd_gemm_config_t *update_dispatch(const update_t *update, xd_registry_t *registry);

/* Starts from the remembered C. 0 tasks stands for the plain form; others run as threads. */
void update_call(update_t *update, const xd_gemm_config_t *config, int ntasks);

bool update_holds(const update_t *update, int row, int col);

/* As expect_right, and the other triangle is as it was. */
void expect_update_right(const update_t *update);

#endif
