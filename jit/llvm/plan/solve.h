/* The plan of a generated solve: a flat plan, as jit/llvm/plan/flat.h describes. These functions
 * are pure. */
#ifndef XD_JIT_LLVM_PLAN_SOLVE_H
#define XD_JIT_LLVM_PLAN_SOLVE_H

#include "jit/llvm/plan/flat.h"
#include "registry/problem/solve.h"
#include "registry/target/isa.h"

/* The emitter has room for this n, and for as many `sides`. */
enum { XD_MOST_UNROLLED = 24 };

typedef struct {
    xd_emitter_t emitter;
    xd_data_t type;
    int n, nrhs, lda, ldb;
    int items; /* that one call runs */
    /* Of its vectors. It is `items`, except that a single item with pivots fills a short vector,
     * since LLVM would turn a choice between scalars into a branch. */
    int lanes;
    int sides; /* the right-hand sides that are unrolled together; it divides nrhs */
    int fused; /* as in xd_isa_t */
    xd_solve_steps_t steps;
} xd_solve_plan_t;

xd_solve_plan_t xd_plan_solve(const xd_solve_problem_t *problem, const xd_isa_t *isa);

/* Estimates for n up to XD_MOST_UNROLLED: the function's length, and the arithmetic of one
 * right-hand side. */
int64_t xd_solve_instructions(const xd_solve_plan_t *plan);
int64_t xd_side_instructions(const xd_solve_plan_t *plan);

#endif
