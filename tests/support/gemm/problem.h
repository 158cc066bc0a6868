/* A real GEMM with its operands, and checks of its result against the oracles of oracle.h. A
 * problem_t owns its matrices until problem_free, and serves one thread at a time. Any error fails
 * the running test. A NULL registry is xd's default one. */
#ifndef XD_TESTS_SUPPORT_GEMM_PROBLEM_H
#define XD_TESTS_SUPPORT_GEMM_PROBLEM_H

#include "tests/support/matrix.h"
#include "tests/support/subject.h"

typedef struct {
    xd_gemm_shape_t shape;
    matrix_t a, b, c;
    matrix_t before; /* C before the call; problem_remember copies c into it */
} problem_t;

/* `trans` is transa and transb, such as "NT". Each leading dimension is `pad` more than it needs to
 * be. If a GPU tier is under test, subject_type replaces `type`. */
xd_gemm_shape_t shape_of(xd_data_t type, const char *trans, int m, int n, int k, int pad,
                         double alpha, double beta);

/* An f64 shape from shape_of: untransposed, dense, and with alpha = beta = 1. */
xd_gemm_shape_t plain_shape(int m, int n, int k);

/* A shape of these sizes in f32 or f64 at random, with random transposes, padding and scalars. */
xd_gemm_shape_t vary_shape(int m, int n, int k);

/* vary_shape, with each size drawn from 1 to `most`. */
xd_gemm_shape_t random_shape(int most);

/* A descriptor that asks for the accuracy under test, subject().accuracy. */
xd_gemm_desc_t desc_of(xd_gemm_shape_t shape, xd_placement_t placement);

/* Never NULL: a failed dispatch fails the test. */
xd_gemm_config_t *dispatch_desc(xd_gemm_desc_t desc, xd_registry_t *registry);

/* dispatch_desc for operands on the host. */
xd_gemm_config_t *dispatch(xd_gemm_shape_t shape, xd_registry_t *registry);

problem_t problem_create(xd_gemm_shape_t shape, placement_t placement);
void problem_free(problem_t *problem);
void problem_remember(problem_t *problem);

/* Restores C from `before` and calls the config, which must succeed. */
void problem_call(problem_t *problem, const xd_gemm_config_t *config);

/* Restores C from `before` and calls xd_dgemm or xd_sgemm, which must succeed. */
void problem_one_shot(problem_t *problem);

/* Checks that C is within the forward error bound of a sum in higher precision, that it has the
 * bits that docs/numerics.md prescribes if subject().exact, and that nothing around it was written.
 * Of a large C, only the elements that is_sampled picks are checked. */
void expect_right(const problem_t *problem);

/* expect_right, by the rules of `subject` rather than of the pinned tier. */
void expect_right_as(const problem_t *problem, subject_t subject);

/* Runs a config once on fresh operands, and expects the right result. */
void expect_config_right(const xd_gemm_config_t *config);

#endif
