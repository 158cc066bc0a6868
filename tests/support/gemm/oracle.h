/* Reference values for single elements of C, computed with none of the library's code. They read a
 * problem's a, b and before, and change nothing, so any thread may call. */
#ifndef XD_TESTS_SUPPORT_GEMM_ORACLE_H
#define XD_TESTS_SUPPORT_GEMM_ORACLE_H

#include "tests/support/gemm/problem.h"

/* An element's value, and how far from it a correct result may lie. */
typedef struct {
    long double value, bound;
    long double magnitude; /* |alpha| times the sum of the products' absolute values */
} estimate_t;

/* Computes C(i, j) in long double, with the error bound that holds for any order of summation. */
estimate_t oracle_precise(const problem_t *problem, int i, int j);

/* Whether `result` is within the bound, or is the same infinity, or both are NaN. */
bool oracle_accepts(estimate_t estimate, double result);

/* C(i, j) of a GEMM, summed in the order that docs/numerics.md prescribes. */
double oracle_ordered(const problem_t *problem, int i, int j);

/* C(i, j) of a SYRK (`terms` is 1) or SYR2K (2), in the order that docs/numerics.md prescribes. */
double oracle_ordered_syrk(const problem_t *problem, int terms, int i, int j);

/* a b + c as this CPU's kernels round it: once with FMA, and twice without. */
double fused(xd_data_t type, double a, double b, double c);

/* Whether x and y have the same bits. Any two NaNs count as the same. */
bool same_bits(double x, double y);

/* Whether to check C(i, j). True for all of a small C, and for the last row, the last column and a
 * random sample of a large one. */
bool is_sampled(const xd_gemm_shape_t *shape, int i, int j);

#endif
