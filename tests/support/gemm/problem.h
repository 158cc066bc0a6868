/* A product with its operands, and two independent judges of its result. */
#ifndef XD_TESTS_SUPPORT_GEMM_PROBLEM_H
#define XD_TESTS_SUPPORT_GEMM_PROBLEM_H

#include "tests/support/matrix.h"
#include "tests/support/subject.h"

typedef struct {
    xd_gemm_shape_t shape;
    matrix_t a, b, c;
    matrix_t before; /* C as it was; problem_remember renews it */
} problem_t;

/* `trans` is two letters. Each leading dimension is `pad` more than it needs to be. A GPU
 * tier under test has its own type instead. */
xd_gemm_shape_t shape_of(xd_data_t type, const char *trans, int m, int n, int k, int pad,
                         double alpha, double beta);

/* f64, untransposed, dense, with both scalars 1. */
xd_gemm_shape_t plain_shape(int m, int n, int k);

/* Any type, transposes, padding and scalars. */
xd_gemm_shape_t vary_shape(int m, int n, int k);
xd_gemm_shape_t random_shape(int most);

/* With the subject's accuracy. */
xd_gemm_desc_t desc_of(xd_gemm_shape_t shape, xd_placement_t placement);

/* These fail the test if the dispatch does. */
xd_gemm_config_t *dispatch_desc(xd_gemm_desc_t desc, xd_registry_t *registry);
xd_gemm_config_t *dispatch(xd_gemm_shape_t shape, xd_registry_t *registry);

problem_t problem_create(xd_gemm_shape_t shape, placement_t placement);
void problem_free(problem_t *problem);
void problem_remember(problem_t *problem);

/* These start from the remembered C, and fail the test unless the call succeeds. */
void problem_call(problem_t *problem, const xd_gemm_config_t *config);
void problem_one_shot(problem_t *problem);

/* C is within the forward error bound of a sum in higher precision, has the very bits that
 * docs/numerics.md prescribes if the subject is exact, and nothing around it was written. Of a
 * large C, this checks the edges and a sample. */
void expect_right(const problem_t *problem);
void expect_right_as(const problem_t *problem, subject_t subject);

/* Runs a config once on fresh operands, and expects the right result. */
void expect_config_right(const xd_gemm_config_t *config);

#endif
