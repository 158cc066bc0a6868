/* The operations of <xd/solve.h> as a kind of problem: what is asked, the steps that it comes to,
 * the order of their arithmetic, and the contract of a generated kernel.
 *
 * Every kernel follows this order for n up to XD_SOLVE_LEAF, and so they all give the same bits.
 * docs/numerics.md states it for users, with that of larger problems.
 *
 *   reduce(s, x, y):  for each p in turn:  s = fma(-x[p], y[p], s)
 *   over(s, d):       s * (1 / d) if |d| is from the least normal number to its reciprocal; else s
 * / d
 *
 *   Cholesky  l(j,j) = sqrt(reduce(a(j,j), l(j,:j), l(j,:j)))
 *             l(i,j) = over(reduce(a(i,j), l(i,:j), l(j,:j)), l(j,j))
 *   LU        u(i,j) = reduce(a(i,j), l(i,:i), u(:i,j))
 *             l(i,j) = over(reduce(a(i,j), l(i,:j), u(:j,j)), u(j,j))
 *             The pivot is the first candidate that no later one exceeds in magnitude.
 *   Sweep     x(i) = over(reduce(b(i), t(i,p), x(p)), t(i,i)), with p in the order of the sweep */
#ifndef XD_REGISTRY_PROBLEM_SOLVE_H
#define XD_REGISTRY_PROBLEM_SOLVE_H

#include <stdbool.h>
#include <xd/solve.h>

enum {
    XD_SOLVE_LEAF = 32,      /* a larger n is cut into blocks, with GEMMs between them */
    XD_SOLVE_MAX_LANES = 16, /* the most items in a group */
};

typedef enum { XD_FACTOR_NONE, XD_FACTOR_CHOLESKY, XD_FACTOR_LU } xd_factor_t;

/* The elements of A that are referenced. */
typedef enum { XD_PART_ALL, XD_PART_LOWER, XD_PART_UPPER } xd_part_t;

/* When a right-hand side has its elements exchanged as the pivots say: before the sweeps, from the
 * first pivot on, or after them, from the last. */
typedef enum { XD_SWAPS_NONE, XD_SWAPS_BEFORE, XD_SWAPS_AFTER } xd_swaps_t;

/* A substitution that solves T x = b for each right-hand side. */
typedef struct {
    bool transposed; /* T(i, p) is A(p, i) */
    bool backward;   /* T is upper triangular, so the sweep begins with the last element */
    bool unit;       /* T has ones on its diagonal, whatever A has there */
} xd_sweep_t;

/* What an operation does with its letters applied: a factorisation, then sweeps, or only one of
 * them. */
typedef struct {
    xd_factor_t factor;
    xd_part_t part;
    xd_swaps_t swaps;
    int sweep_count;
    xd_sweep_t sweeps[2];
    bool by_rows; /* the right-hand sides are the rows of B, not its columns */
    /* B starts as the identity and ends up in place of A, and the factors are not stored. */
    bool inverts;
} xd_solve_steps_t;

/* From xd_solve_read_desc. Letters are in upper case, and those that `op` ignores have their
 * defaults. Without a B, nrhs and ldb are 0, except that an inverse has n and lda there. */
typedef struct {
    xd_solve_op_t op;
    xd_data_t type;
    int n, nrhs, lda, ldb;
    char uplo, trans, diag, side;
    /* Its kernel runs a group of a batch, and not a single call. The two are problems of their own,
     * so that a program compiles only the one that it uses. */
    bool grouped;
    xd_solve_steps_t steps;
} xd_solve_problem_t;

/* Checks and normalises a descriptor of any release. On failure it sets the last error. */
xd_status_t xd_solve_read_desc(const xd_solve_desc_t *desc, xd_solve_problem_t *problem,
                               xd_placement_t *placement);

/* Such as "potrf". */
const char *xd_solve_op_name(xd_solve_op_t op);

static inline int xd_solve_element_size(const xd_solve_problem_t *p) {
    return p->type == XD_DATATYPE_F64 ? 8 : 4;
}

/* Whether there is nothing to factor and nothing to substitute. */
static inline bool xd_solve_is_empty(const xd_solve_problem_t *p) {
    return p->n == 0 || (p->steps.factor == XD_FACTOR_NONE && p->nrhs == 0);
}

static inline bool xd_solve_has_b(const xd_solve_problem_t *p) {
    return p->nrhs > 0 && !p->steps.inverts;
}

static inline bool xd_solve_has_ipiv(const xd_solve_problem_t *p) {
    return p->steps.part == XD_PART_ALL && !p->steps.inverts;
}

/* Whether the diagonal of A is referenced. */
static inline bool xd_solve_has_diagonal(const xd_solve_steps_t *steps) {
    return steps->sweep_count != 1 || !steps->sweeps[0].unit;
}

/* The referenced rows of one column of A. */
typedef struct {
    int first, count;
} xd_column_part_t;

static inline xd_column_part_t xd_solve_column(const xd_solve_steps_t *steps, int n, int column) {
    const int skipped = !xd_solve_has_diagonal(steps);
    if (steps->part == XD_PART_LOWER)
        return (xd_column_part_t){column + skipped, n - column - skipped};
    return (xd_column_part_t){0, steps->part == XD_PART_UPPER ? column + 1 - skipped : n};
}

/* A group has one item in each lane of a vector. These are the distances in bytes from the arrays
 * of its first item to those of each lane. A lane without an item of its own repeats the last one,
 * so it raises no other exception, and stores the same values to the same places. */
typedef struct {
    int64_t a[XD_SOLVE_MAX_LANES], ipiv[XD_SOLVE_MAX_LANES], b[XD_SOLVE_MAX_LANES];
} xd_lane_offsets_t;

/* XD_ENTRY_CALL of a generated kernel. If the problem is `grouped`, it runs a group as wide as the
 * ISA's vectors; otherwise it runs one item, and ignores `offsets`. It returns 1, or else 0 with
 * nothing written if an item is irregular: if it has a divisor that is zero, subnormal or NaN, if
 * it is not positive definite where it must be, or if a given pivot lies above its own row. */
typedef int xd_solve_fn(void *a, int ipiv[], void *b, const xd_lane_offsets_t *offsets);

#endif
