/* Elements of a product, worked out with none of the library's code. */
#ifndef XD_TESTS_SUPPORT_GEMM_ORACLE_H
#define XD_TESTS_SUPPORT_GEMM_ORACLE_H

#include "tests/support/gemm/problem.h"

typedef struct {
    long double value, bound;
    long double magnitude; /* of all that alpha multiplies, with no cancellation */
} estimate_t;

/* In long double, with the bound that any order of summation keeps to. */
estimate_t oracle_precise(const problem_t *problem, int i, int j);
bool oracle_accepts(estimate_t estimate, double result);

/* By the letter of docs/numerics.md. */
double oracle_ordered(const problem_t *problem, int i, int j);
double oracle_ordered_syrk(const problem_t *problem, int terms, int i, int j);

/* But for a NaN's sign and payload. */
/* a b + c as this CPU's kernels round it. */
double fused(xd_data_t type, double a, double b, double c);

bool same_bits(double x, double y);

/* Whether to check this element: all of a small C, and the far edges and a sample of a large one.
 */
bool is_sampled(const xd_gemm_shape_t *shape, int i, int j);

#endif
