/* A real GEMM of which one operand is sparse and bound. Any error fails the running test. */
#ifndef XD_TESTS_LIB_BOUND_FIXTURE_H
#define XD_TESTS_LIB_BOUND_FIXTURE_H

#include "tests/support/gemm/problem.h"

typedef struct {
    problem_t p;
    bool left; /* A is bound; otherwise B */
} bound_t;

/* The operand to be bound keeps about `percent` of its elements, and at most a third if that is
 * below
 * 34. Its rows often repeat a pattern, and its values are often few. */
bound_t bound_create(xd_gemm_shape_t shape, bool left, int percent);

/* A sparse one of f64 with beta = 0, whose matrix is rows x cols and meets `width` columns. */
bound_t plain_bound(int rows, int cols, int width, bool left);

/* A sparse one with random sizes, type, transposes, padding and scalars. It covers every order of
 * summation. */
bound_t random_bound(void);

static inline matrix_t *fixed_of(bound_t *b) {
    return b->left ? &b->p.a : &b->p.b;
}

static inline matrix_t *other_of(bound_t *b) {
    return b->left ? &b->p.b : &b->p.a;
}

/* Never NULL. `flags` go into the config. */
xd_gemm_packed_t *bind_with(bound_t *b, int flags, xd_registry_t *registry);

/* Restores C from `before`, and calls xd_gemm_call_packed. */
void bound_call(bound_t *b, const xd_gemm_packed_t *packed);

/* Checks that C has the bits that docs/numerics.md prescribes for the dense call, but for the sign
 * of a zero, and that nothing around it was written. */
void expect_dense_bits(bound_t *b);

/* Checks that a strided call on `count` items gives the bits of a loop over xd_gemm_call_packed.
 * With `ntasks` above 0, it runs that many shares, last to first. The strides count blocks, and may
 * be 0 or negative. Returns the tier that the strided call ran on. */
const char *expect_batch_as_loop(const xd_gemm_packed_t *packed, const xd_gemm_shape_t *shape,
                                 bool left, int count, int other_stride, int c_stride, int ntasks);

#endif
