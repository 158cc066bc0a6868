/* Batches of solves for tests. Their arrays lie against guard pages, and every element that the
 * operation must not reference holds a signalling NaN. Any error fails the running test. */
#ifndef XD_TESTS_LIB_SOLVE_FIXTURE_H
#define XD_TESTS_LIB_SOLVE_FIXTURE_H

#include "tests/support/matrix.h"

enum { OPS = XD_SOLVE_TRSM + 1, UNSET = -77 /* what ipiv and info hold before a call */ };

typedef struct {
    xd_solve_desc_t desc; /* with upper-case letters, and defaults for those that are not used */
    int count;
    int64_t stride_a, stride_b; /* a `stride_a` of 0 shares one A */
    matrix_t a, b;              /* each is a single column with all items */
    int *ipiv, *info;
} solves_t;

bool factors(xd_solve_op_t op);
bool has_b(xd_solve_op_t op);
bool has_triangle(xd_solve_op_t op);

/* Draws the letters, and pads the leading dimensions in half the cases. */
xd_solve_desc_t draw_desc(xd_solve_op_t op, xd_data_t type, int n, int nrhs);

/* Regular items with random elements, and pivots for a GETRS. */
solves_t solves_create(xd_solve_desc_t desc, int count, bool shared);
solves_t solves_clone(const solves_t *original);
void solves_free(solves_t *s);

bool is_referenced(const xd_solve_desc_t *desc, int row, int col);

/* The indices in `a` and `b` of an item's elements. That of B is element i of right-hand side j,
 * whichever the side. */
int64_t a_index(const solves_t *s, int item, int row, int col);
int64_t b_index(const solves_t *s, int item, int i, int j);
double get_a(const solves_t *s, int item, int row, int col);
void set_a(solves_t *s, int item, int row, int col, double value); /* if it is referenced */

/* Dispatches, and asserts that it succeeds. */
const xd_solve_config_t *solves_config(const solves_t *s, xd_registry_t *registry);

/* Each runs all items, and passes NULL for the arrays that the operation does not use. */
void run_singly(solves_t *s, const xd_solve_config_t *config);
void run_strided(solves_t *s, const xd_solve_config_t *config);
void run_tasks(solves_t *s, const xd_solve_config_t *config, int ntasks);

/* All arrays have the same bits, but for the sign and payload of a NaN that is no mark. */
void expect_same_solves(const solves_t *s, const solves_t *expected, const char *what);

/* Names the problem in a message. It is valid until the next call. */
const char *solves_text(const solves_t *s);

/* In mirror.c: runs all items in plain C, in the order that docs/numerics.md gives for n up to
 * 32. */
void run_mirror(solves_t *s);

#endif
