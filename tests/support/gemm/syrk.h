/* A SYRK or SYR2K with its operands. */
#ifndef XD_TESTS_SUPPORT_GEMM_SYRK_H
#define XD_TESTS_SUPPORT_GEMM_SYRK_H

#include "tests/support/gemm/problem.h"

typedef struct {
    problem_t p; /* the GEMM op(A) op(B)'; the other triangle of its C holds signalling NaNs */
    int terms;
    char uplo;
} syrk_problem_t;

/* From a shape's type, transa, n, k, padding of A and scalars. */
syrk_problem_t syrk_problem_create(xd_gemm_shape_t shape, int terms, char uplo,
                                   placement_t placement);
void syrk_problem_free(syrk_problem_t *update);

const xd_gemm_config_t *syrk_problem_dispatch(const syrk_problem_t *update,
                                              xd_registry_t *registry);

/* Starts from the remembered C. 0 tasks stands for the plain form; others run as threads. */
void syrk_problem_call(syrk_problem_t *update, const xd_gemm_config_t *config, int ntasks);

bool syrk_problem_holds(const syrk_problem_t *update, int row, int col);

/* As expect_right, and the other triangle is as it was. */
void expect_syrk_right(const syrk_problem_t *update);

#endif
