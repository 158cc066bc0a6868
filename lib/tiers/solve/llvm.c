#include "lib/tiers/solve/llvm.h"

#include "jit/llvm/plan/solve.h"
#include "lib/cpu/kernel.h"
#include "lib/tiers/cpu/flat.h"
#include "lib/tiers/cpu/llvm.h"

/* In nanoseconds. A busy machine takes up to half as long again, and no compile is to take 50 ms.
 */
enum { LONGEST_COMPILE = 31000000 };

static xd_solve_plan_t plan_of(const xd_request_t *request) {
    return xd_plan_solve(&request->problem.solve, xd_cpu_isa());
}

/* As measured on a Zen 5. Scalar code without pivots takes LLVM less for each instruction, until
 * most of a factor has to be spilled. */
static int64_t compile_time(const xd_solve_plan_t *plan) {
    const bool plain = plan->items == 1 && plan->steps.part != XD_PART_ALL && plan->n <= 16;
    return XD_COMPILE_COST / 4 + xd_solve_instructions(plan) * (plain ? 18000 : 24000);
}

/* A generated single call takes its right-hand sides in turn, where the generic kernel takes a
 * vector of them at once. Its set-up and its moves are weighed here as instructions, by their times
 * on a Zen 5. */
static bool has_too_many_sides(const xd_solve_problem_t *p, const xd_solve_plan_t *plan) {
    const int lanes = xd_isa_lanes(xd_cpu_isa(), xd_solve_element_size(p));
    const int64_t each = xd_side_instructions(plan), moves = (p->steps.by_rows ? 4 : 16) * p->n;
    const int64_t set_up = 250 + (p->steps.factor == XD_FACTOR_NONE ? 12 : 48) * p->n;
    return !p->grouped && p->nrhs * each > set_up + xd_ceil_div(p->nrhs, lanes) * (each + moves);
}

/* The limit on the size is no speed gate, and so it holds for a pinned chain too. */
static bool accept(const xd_request_t *request, xd_reason_t *reason) {
    const xd_solve_problem_t *p = &request->problem.solve;
    if (!XD_LLVM)
        return xd_decline(reason, "xd was built without LLVM");
    if (xd_solve_is_empty(p))
        return xd_decline(reason, "the solve is empty");
    const xd_solve_plan_t plan = plan_of(request);
    if (p->n > XD_MOST_UNROLLED || compile_time(&plan) > LONGEST_COMPILE)
        return xd_decline(reason, "the kernel of a %s would be too long to compile quickly",
                          p->grouped ? "batch" : "single call");
    if (!request->chain->tiers.pinned && has_too_many_sides(p, &plan))
        return xd_decline(reason, "a single call with so many right-hand sides would be no faster");
    return xd_request_passes_gate(request, reason);
}

static bool build(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason) {
    const xd_solve_problem_t *p = &request->problem.solve;
    const xd_solve_plan_t plan = plan_of(request);
    char name[128];
    snprintf(name, sizeof name, "xd_%s_%s_%c%c%c%c_%dx%d_ld%d_%d%s", xd_type(p->type)->name,
             xd_solve_op_name(p->op), p->uplo, p->trans, p->diag, p->side, p->n, p->nrhs, p->lda,
             p->ldb, p->grouped ? "_batch" : "");
    return xd_build_flat(request, (xd_flat_plan_t){&plan, sizeof plan}, name, kernel, reason);
}

/* The generic kernel's loops cost about as much again as the work itself, at these sizes. */
static xd_estimate_t estimate(const xd_request_t *request, int place) {
    const xd_solve_plan_t plan = plan_of(request);
    (void)place;
    return (xd_estimate_t){(float)compile_time(&plan),
                           (float)request->problem.kind->cost(&request->problem).nanoseconds,
                           xd_flat_kernel_id(&request->problem)};
}

static bool describe(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                     xd_reason_t *reason) {
    const xd_solve_plan_t plan = plan_of(request);
    (void)tier, (void)reason;
    if (request->problem.solve.grouped)
        fprintf(out, "a batch: %d item%s at a time", plan.items, plan.items > 1 ? "s" : "");
    else
        fprintf(out, "a single call");
    fprintf(out, ", unrolled into about %d instructions", (int)xd_solve_instructions(&plan));
    if (plan.sides < plan.nrhs)
        fprintf(out, ", with a loop over the right-hand sides");
    return true;
}

static bool list(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                 char **code, xd_reason_t *reason) {
    const xd_solve_plan_t plan = plan_of(request);
    (void)tier;
    return xd_list_flat((xd_flat_plan_t){&plan, sizeof plan}, listing, code, reason);
}

const xd_tier_t xd_llvm_solve_tier = {.name = "llvm",
                                      .accept = accept,
                                      .open = xd_open_llvm_tier,
                                      .build = build,
                                      .estimate = estimate,
                                      .discard = xd_discard_flat,
                                      .describe = describe,
                                      .list = list};
