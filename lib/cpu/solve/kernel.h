/* The generic kernels of solves, for each element type and ISA. They take their sizes at run time,
 * and follow the order of operations in registry/problem/solve.h.
 *
 * Any thread may call them. They expect checked arguments with n from 1 to XD_SOLVE_LEAF, unless
 * a comment allows more. They allocate
 * nothing, and take little more of the stack than XD_GROUP_BYTES. */
#ifndef XD_LIB_CPU_SOLVE_KERNEL_H
#define XD_LIB_CPU_SOLVE_KERNEL_H

#include "registry/problem/solve.h"
#include "registry/target/isa.h"

/* The room for a group's matrices, which leaves a third of a stack of 64 KiB to the callers. */
enum { XD_GROUP_BYTES = 42 << 10 };

/* The most n of a substitution with a single right-hand side. Up to here, the GEMVs between shorter
 * ones would cost more than they save. */
enum { XD_LONG_LEAF = 96 };

/* The swaps and sweeps of `steps`, with one factor for all right-hand sides of `items` items. */
typedef struct {
    const xd_solve_steps_t *steps;
    int n, nrhs;
    const void *a;
    int64_t lda;
    const int *ipiv; /* each from 1 to n */
    void *b;
    int64_t ldb;
    int64_t items, stride_b; /* the stride is in elements */
} xd_substitution_t;

typedef struct {
    int lanes;
    /* As a grouped xd_solve_fn, for a problem that passes xd_group_fits. Unless `ahead`
     * is 0, it prefetches the group whose `a` lies that many bytes further on. */
    bool (*run_group)(const xd_solve_problem_t *problem, void *a, int ipiv[], void *b,
                      const xd_lane_offsets_t *offsets, int64_t ahead);
    /* The others take irregular items too. This has a right-hand side in each lane. */
    void (*substitute)(const xd_substitution_t *job);
    /* These factor one matrix, with vectors down its columns, and return LAPACK's `info`. `lu`
     * takes any number of `rows` from n up. If it has at most XD_SOLVE_LEAF, it can leave `a` alone
     * and put the factors in `copy`, whose leading dimension is XD_SOLVE_LEAF. `copy` may be NULL.
     */
    int (*cholesky)(void *a, int64_t lda, int n, bool upper);
    int (*lu)(void *a, int64_t lda, int rows, int n, int ipiv[], void *copy);
    /* Exchanges row k of `cols` columns with row ipiv[k] - 1, for k from `first` in steps of `step`
     * until `end`. Rows are `row_stride` elements apart, and there may be any number of them. */
    void (*swap_rows)(void *b, int64_t row_stride, int64_t col_stride, int cols, const int ipiv[],
                      int first, int end, int step);
} xd_solve_kernel_t;

/* The vectors that hold a group's A. A triangle is packed. */
static inline int xd_group_matrix(const xd_solve_problem_t *p) {
    return p->steps.part == XD_PART_ALL ? p->n * p->n : p->n * (p->n + 1) / 2;
}

/* The vectors that a group has left for right-hand sides, beside its A, reciprocals and pivots. */
static inline int xd_group_room(const xd_solve_problem_t *p, int vector_bytes) {
    return (XD_GROUP_BYTES >> __builtin_ctz((unsigned)vector_bytes)) - xd_group_matrix(p) -
           2 * p->n;
}

static inline bool xd_group_fits(const xd_solve_problem_t *p, int vector_bytes) {
    return xd_group_room(p, vector_bytes) >= p->n;
}

/* The kernel for f64 or f32. This CPU must have the ISA. */
const xd_solve_kernel_t *xd_solve_kernel(xd_isa_id_t isa, xd_data_t type);

#endif
