/* Products of any type and with any options, and their oracles. */
#ifndef XD_TESTS_SUPPORT_GEMM_TYPED_H
#define XD_TESTS_SUPPORT_GEMM_TYPED_H

#include "tests/support/gemm/problem.h"

typedef struct {
    xd_gemm_desc_t desc;
    matrix_t a, b, c, before;
} typed_t;

int parts_of(xd_data_t type);
xd_data_t lane_of(xd_data_t type);

/* With alpha = 1 and beta = 0, and the accuracy under test. */
xd_gemm_desc_t typed_desc(xd_data_t type, const char *trans, int m, int n, int k, int pad);

/* Random transposes, padding and scalars. */
xd_gemm_desc_t vary_desc(xd_data_t type, int m, int n, int k);

/* The narrow C that goes with a type, if there is one. */
xd_output_t narrow_output(xd_data_t type);

/* Of the parts of an operand's elements. */
xd_data_t stored_type(const xd_gemm_desc_t *desc, int operand);

typed_t typed_create(xd_gemm_desc_t desc, placement_t placement);
void typed_free(typed_t *t);

/* Restores C and runs the config. */
void typed_call(typed_t *t, const xd_gemm_config_t *config);

/* Element (i, j) of a C without an epilogue lies within the error bound, and if `exact`
 * has the bits of the documented order. */
void expect_typed_element(const typed_t *t, int i, int j, bool exact);
void expect_typed_right(const typed_t *t, bool exact);

#endif
