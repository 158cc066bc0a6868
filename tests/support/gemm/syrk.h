/* A real SYRK or SYR2K with its operands, which it owns until syrk_problem_free. It serves one
 * thread at a time, and any error fails the running test. */
#ifndef XD_TESTS_SUPPORT_GEMM_SYRK_H
#define XD_TESTS_SUPPORT_GEMM_SYRK_H

#include "tests/support/gemm/problem.h"

typedef struct {
    problem_t p; /* the GEMM op(A) op(B)'; the other triangle of its C holds signalling NaNs */
    int terms;   /* 1 for SYRK, 2 for SYR2K */
    char uplo;
} syrk_problem_t;

/* Takes from `shape` only its type, transa, n, k, the padding of A and the scalars. */
syrk_problem_t syrk_problem_create(xd_gemm_shape_t shape, int terms, char uplo,
                                   placement_t placement);
void syrk_problem_free(syrk_problem_t *syrk);

const xd_gemm_config_t *syrk_problem_dispatch(const syrk_problem_t *syrk, xd_registry_t *registry);

/* Restores C and calls the config: through xd_syrk or xd_syr2k if `ntasks` is 0, and otherwise
 * through the _task form, with a thread for each task. */
void syrk_problem_call(syrk_problem_t *syrk, const xd_gemm_config_t *config, int ntasks);

/* Whether C(row, col) lies in the triangle that the call writes. */
bool syrk_problem_holds(const syrk_problem_t *syrk, int row, int col);

/* Checks the triangle as expect_right does, and that the other triangle is unchanged. */
void expect_syrk_right(const syrk_problem_t *syrk);

#endif
