#include "jit/llvm/plan/solve.h"

#include "registry/base/arith.h"

_Static_assert(sizeof(xd_solve_plan_t) == 14 * sizeof(int) + 8 * sizeof(bool), "it has no padding");

/* The most elements of B that are unrolled together. They are registers beside those of A. */
enum { MOST_OF_B = 16 };

/* Sides are taken together so that short columns, or the short rows of a B that is solved by rows,
 * move in whole vectors. An inverse has constants for its B, and so cannot loop. */
static int sides_of(const xd_solve_problem_t *p) {
    if (p->steps.inverts || p->nrhs == 0)
        return p->nrhs;
    const int most = p->steps.by_rows ? 8 : (int)xd_max(1, MOST_OF_B / xd_max(1, p->n));
    int sides = (int)xd_min(p->nrhs, most);
    while (p->nrhs % sides != 0)
        sides--;
    return sides;
}

xd_solve_plan_t xd_plan_solve(const xd_solve_problem_t *p, const xd_isa_t *isa) {
    const int size = xd_solve_element_size(p), widest = xd_isa_lanes(isa, size);
    const int items = p->grouped ? widest : 1;
    const int lanes =
        p->grouped || p->steps.part != XD_PART_ALL ? items : (int)xd_min(widest, 16 / size);
    return (xd_solve_plan_t){XD_EMITTER_SOLVE, p->type,    p->n,    p->nrhs,
                             p->lda,           p->ldb,     items,   lanes,
                             sides_of(p),      isa->fused, p->steps};
}

/* What an exchange of two elements counts for: two choices, or two branches if they are scalars. */
static int exchange_instructions(const xd_solve_plan_t *plan) {
    return plan->lanes == 1 ? 8 : 2;
}

int64_t xd_side_instructions(const xd_solve_plan_t *plan) {
    const int64_t pairs = plan->n * (plan->n - 1) / 2;
    return plan->steps.sweep_count * (pairs + plan->n) +
           (plan->steps.swaps == XD_SWAPS_NONE ? 0 : exchange_instructions(plan) * pairs);
}

int64_t xd_solve_instructions(const xd_solve_plan_t *plan) {
    const xd_solve_steps_t *steps = &plan->steps;
    const int64_t n = plan->n, pairs = n * (n - 1) / 2;
    const int64_t of_a = steps->part == XD_PART_ALL ? n * n : pairs + n, of_b = n * plan->sides;
    /* To bring one vector in or out: a transposition has its loads or stores, and shuffles. Those
     * of 16 lanes are slow to compile. */
    const int64_t move = plan->items == 1 ? 1 : plan->items == 16 ? 11 : 2 + plan->items * 3 / 8;
    int64_t moved = steps->inverts ? of_a + of_b : of_a + 2 * of_b, count = 4 * n;
    if (steps->factor != XD_FACTOR_NONE && !steps->inverts)
        moved += of_a;
    if (steps->factor == XD_FACTOR_CHOLESKY)
        count += n * n * n / 6 + 2 * pairs;
    else if (steps->factor == XD_FACTOR_LU)
        count += n * n * n / 3 + pairs * (6 + exchange_instructions(plan) * n);
    if (steps->part == XD_PART_ALL && !steps->inverts)
        moved += n;
    if (steps->swaps != XD_SWAPS_NONE)
        count += pairs;
    return count + moved * move + xd_side_instructions(plan) * plan->sides;
}
