/* Like problem.h, but for GEMMs of any type and with any options. A typed_t owns its matrices until
 * typed_free, and serves one thread at a time. Any error fails the running test. */
#ifndef XD_TESTS_SUPPORT_GEMM_TYPED_H
#define XD_TESTS_SUPPORT_GEMM_TYPED_H

#include "tests/support/gemm/problem.h"

typedef struct {
    xd_gemm_desc_t desc;
    matrix_t a, b, c, before;
} typed_t;

/* 2 for a complex type, and otherwise 1. */
int parts_of(xd_data_t type);

/* The real type in which products of `type` are summed: f64, f32 or i32. */
xd_data_t lane_of(xd_data_t type);

/* A descriptor with alpha = 1, beta = 0 and the accuracy under test. `trans` and `pad` are as for
 * shape_of. */
xd_gemm_desc_t typed_desc(xd_data_t type, const char *trans, int m, int n, int k, int pad);

/* A descriptor with random transposes, padding and scalars. */
xd_gemm_desc_t vary_desc(xd_data_t type, int m, int n, int k);

/* The narrow output that goes with `type`, or XD_OUTPUT_SUMS if it has none. For i8 it is signed or
 * unsigned at random. */
xd_output_t narrow_output(xd_data_t type);

/* The real type in which an operand is stored. `operand` is 0 for A, 1 for B and 2 for C. */
xd_data_t stored_type(const xd_gemm_desc_t *desc, int operand);

typed_t typed_create(xd_gemm_desc_t desc, placement_t placement);
void typed_free(typed_t *t);

/* Restores C and runs the config. */
void typed_call(typed_t *t, const xd_gemm_config_t *config);

/* Checks that C(i, j), of a product without an epilogue, lies within the error bound and, if
 * `exact`, has the bits of the documented order. */
void expect_typed_element(const typed_t *t, int i, int j, bool exact);

/* Writes the parts of C(i, j) as the documented order gives them, before any epilogue. */
void typed_in_order(const typed_t *t, int i, int j, double parts[2]);

/* expect_typed_element for all of a small C, and for a sample of a large one. */
void expect_typed_right(const typed_t *t, bool exact);

#endif
